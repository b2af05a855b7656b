"""A picture with masks lit up on it."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from minsum.arrays import Array
from minsum_app.canvas import to_polygon
from minsum_app.picture_canvas import PictureCanvas
from minsum_app.workspaces.segment.palette import colour_of
from minsum_app.workspaces.segment.refining import Contours


class MaskCanvas(PictureCanvas):
    def __init__(self) -> None:
        super().__init__()
        self.paths: list[QPainterPath] = []

    def set_contours(self, contours: Contours | None) -> None:
        self.paths = [path_of(loops) for loops in contours or ()]

    def paint_overlay(self, painter: QPainter) -> None:
        self.paint_masks(painter, self.paths)

    def paint_masks(self, painter: QPainter, lit: list[QPainterPath]) -> None:
        if not lit:
            return
        on_screen = [self.transform.map(path) for path in lit]
        self.spotlight(painter, self.picture_box, on_screen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for index, path in enumerate(on_screen if self.paths else ()):
            # Qt draws hairlines many times faster than wide lines, so a wide one is made of three.
            painter.setPen(QPen(QColor(colour_of(index)), 0))
            for shift in (QPointF(-0.4, -0.4), QPointF(0.5, -0.1), QPointF(-0.1, 0.5)):
                painter.drawPath(path.translated(shift))


def path_of(loops: Sequence[Array]) -> QPainterPath:
    path = QPainterPath()
    for loop in loops:
        path.addPolygon(to_polygon(loop))
        path.closeSubpath()
    return path
