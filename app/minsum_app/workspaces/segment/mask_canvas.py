"""A picture with masks lit up on it."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPixmap

from minsum.arrays import Array
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask, painted
from minsum_app.canvas import to_polygon
from minsum_app.picture_canvas import PictureCanvas

_SHADE = QColor(8, 12, 16, 96)
_LEAST_NUMBERED = 14  # Screen pixels across. A number would bury a smaller object.
_HOLDS_OTHERS = 80  # From this size, its number keeps off the objects inside it.
_BLEED = 24  # Screen pixels by which an outline or a number may overhang its mask.
_paths: WeakKeyDictionary[Mask, QPainterPath] = WeakKeyDictionary()


class Lit(NamedTuple):
    mask: Mask
    colour: str
    number: int = 0  # Written on it, unless 0.


class MaskCanvas(PictureCanvas):
    """Masks are painted onto a copy of the backdrop, and only the part where they change is painted again."""

    def __init__(self) -> None:
        super().__init__()
        self.lit: Sequence[Lit] = ()
        self._painted: Sequence[Lit] = ()
        self._painted_on: QPixmap | None = None
        self._layer = QPixmap()

    def paint_overlay(self, painter: QPainter) -> None:
        self.paint_masks(painter, [])

    def paint_masks(self, painter: QPainter, unmasked: list[QPainterPath]) -> None:
        """`unmasked` are outlines to light up until their masks arrive."""
        if not self.lit and not unmasked:
            return
        if self._painted_on is not self.backdrop:
            self._layer = self.backdrop.copy()
            self._paint_layer(QRectF(self.rect()))
        elif self._painted is not self.lit and (changed := set(self.lit) ^ set(self._painted)):
            box = self.on_screen(Box.holding(each.mask.box for each in changed))
            self._paint_layer(box.adjusted(-_BLEED, -_BLEED, _BLEED, _BLEED))
        self._painted, self._painted_on = self.lit, self.backdrop
        painter.drawPixmap(0, 0, self._layer)
        self.spotlight(painter, [self.transform.map(path) for path in unmasked])

    def on_screen(self, box: Box) -> QRectF:
        height, width = box.shape
        return self.transform.mapRect(QRectF(box.left - 0.5, box.top - 0.5, width, height))

    def outline_of(self, mask: Mask) -> QPainterPath:
        """On screen."""
        if mask not in _paths:
            _paths[mask] = path_of(mask.loops)
        return self.transform.map(_paths[mask])

    def _paint_layer(self, area: QRectF) -> None:
        reach = area.adjusted(-_BLEED, -_BLEED, _BLEED, _BLEED)
        (left, top), (right, bottom) = self.to_world(reach.topLeft()), self.to_world(reach.bottomRight())
        in_view = Box(int(left) - 1, int(top) - 1, int(right) + 2, int(bottom) + 2)
        lit = [each for each in self.lit if each.mask.box.meets(in_view)]
        outlines = [self.outline_of(each.mask) for each in lit]
        with QPainter(self._layer) as painter:
            painter.setClipRect(area.toAlignedRect())
            painter.drawPixmap(0, 0, self.backdrop)
            painter.fillRect(self.transform.mapRect(self.picture_box), _SHADE)
            self.spotlight(painter, outlines)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for outline, each in zip(outlines, lit, strict=True):
                draw_bold(painter, outline, QColor(each.colour))
            self._paint_numbers(painter, lit)

    def _paint_numbers(self, painter: QPainter, lit: Sequence[Lit]) -> None:
        font = self.font()
        font.setBold(True)
        font.setPixelSize(10)
        painter.setFont(font)
        for each in lit:
            if each.number and min(each.mask.box.shape) * self.zoom >= _LEAST_NUMBERED:
                text = str(each.number)
                tag = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 5, 12)
                roomy = min(each.mask.box.shape) * self.zoom >= _HOLDS_OTHERS
                tag.moveCenter(self.to_screen(_anchor(each.mask, self.lit if roomy else ())))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(10, 14, 18, 150))
                painter.drawRoundedRect(tag, 3, 3)
                painter.setPen(QColor(each.colour).lighter(130))
                painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)


def draw_bold(painter: QPainter, path: QPainterPath, colour: QColor, spread: float = 1.0) -> None:
    """Qt draws hairlines many times faster than wide lines, so a wide one is made of three."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(colour, 0))
    for shift in (QPointF(-0.4, -0.4), QPointF(0.5, -0.1), QPointF(-0.1, 0.5)):
        painter.drawPath(path.translated(shift * spread))


def path_of(loops: Sequence[Array]) -> QPainterPath:
    path = QPainterPath()
    for loop in loops:
        path.addPolygon(to_polygon(loop))
        path.closeSubpath()
    return path


def _anchor(mask: Mask, others: Sequence[Lit]) -> tuple[float, float]:
    """The middle of its longest free run, in one of a few rows. A ring's centroid is not within it."""
    box = mask.box
    inner = [each.mask for each in others if each.mask.box.meets(box) and each.mask.area < mask.area]
    runs = []
    for share in (0.5, 0.3, 0.7, 0.15, 0.85) if inner or mask.area < box.area / 2 else (0.5,):
        row = box.top + int(share * box.shape[0])
        line = Box(box.left - 1, row, box.right + 1, row + 1)
        ends = np.flatnonzero(np.diff(mask.within(line) & ~painted(inner, line))).reshape(-1, 2).tolist()
        runs += [(last - first, box.left + (first + last - 1) / 2, row) for first, last in ends]
    _, x, y = max(runs, default=(0, box.left, box.top))
    return x, y
