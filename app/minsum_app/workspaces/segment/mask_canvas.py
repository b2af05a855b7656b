"""A picture with masks lit up on it."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPixmap

from minsum.arrays import Array
from minsum_app.canvas import to_polygon
from minsum_app.picture_canvas import PictureCanvas
from minsum_app.workspaces.segment.refining import Piece

Lit = tuple[Piece, str]  # With its colour.
_paths: WeakKeyDictionary[Piece, QPainterPath] = WeakKeyDictionary()


class MaskCanvas(PictureCanvas):
    """Masks are painted onto a copy of the backdrop, and only those that change are painted again."""

    def __init__(self) -> None:
        super().__init__()
        self.lit: list[Lit] = []
        self._still: tuple[object, set[Lit], QPixmap] | None = None

    def paint_overlay(self, painter: QPainter) -> None:
        self.paint_masks(painter, [])

    def paint_masks(self, painter: QPainter, unmasked: list[QPainterPath]) -> None:
        """`unmasked` are outlines to light up until their masks arrive."""
        if not self.lit and not unmasked:
            return
        lit = set(self.lit)
        view, still, layer = self._still or (None, lit, QPixmap())
        if view is not self.backdrop or not still <= lit or len(lit - still) > 8:
            # Masks that have just changed will likely change again, and stay out of the copy.
            still = lit & still if view is self.backdrop and len(lit - still) <= 8 else lit
            self._still = _, _, layer = self.backdrop, still, self.backdrop.copy()
            with QPainter(layer) as own:
                own.fillRect(self.transform.mapRect(self.picture_box), QColor(8, 12, 16, 96))
                self._paint_lit(own, [each for each in self.lit if each in still])
        painter.drawPixmap(0, 0, layer)
        self.spotlight(painter, [self.transform.map(path) for path in unmasked])
        self._paint_lit(painter, [each for each in self.lit if each not in still])

    def _paint_lit(self, painter: QPainter, lit: list[Lit]) -> None:
        for piece, _ in lit:
            if piece not in _paths:
                _paths[piece] = path_of(piece.loops)
        on_screen = [self.transform.map(_paths[piece]) for piece, _ in lit]
        self.spotlight(painter, on_screen)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for path, (_, colour) in zip(on_screen, lit, strict=True):
            # Qt draws hairlines many times faster than wide lines, so a wide one is made of three.
            painter.setPen(QPen(QColor(colour), 0))
            for shift in (QPointF(-0.4, -0.4), QPointF(0.5, -0.1), QPointF(-0.1, 0.5)):
                painter.drawPath(path.translated(shift))


def path_of(loops: Sequence[Array]) -> QPainterPath:
    path = QPainterPath()
    for loop in loops:
        path.addPolygon(to_polygon(loop))
        path.closeSubpath()
    return path
