"""A picture with masks lit up on it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from minsum.arrays import Array
from minsum.formats.images import for_display
from minsum_app.canvas import Canvas, to_polygon
from minsum_app.workspaces.segment.document import Picture
from minsum_app.workspaces.segment.palette import colour_of
from minsum_app.workspaces.segment.refining import Contours

_CRISP_ZOOM = 4  # From here on, pixels are shown as squares.


class PictureCanvas(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self._levels: list[QImage] = []
        self.paths: list[QPainterPath] = []

    def show_picture(self, picture: Picture, part: QRectF | None = None) -> None:
        self._levels = _pyramid(picture)
        self.set_extent(part or _covering(self._levels[0], 1))

    def set_contours(self, contours: Contours | None) -> None:
        self.paths = [path_of(loops) for loops in contours or ()]

    def paint_backdrop(self, painter: QPainter) -> None:
        if not self._levels:
            return
        # Qt interpolates without averaging, so a large image is drawn from a halved copy.
        level = max(0, int(-np.log2(self.zoom * self.devicePixelRatioF())))
        while len(self._levels) <= level:
            half = (self._levels[-1].size() / 2).expandedTo(QSize(1, 1))
            self._levels.append(self._levels[-1].scaled(half, mode=Qt.TransformationMode.SmoothTransformation))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < _CRISP_ZOOM)
        painter.drawImage(_covering(self._levels[0], 1), self._levels[level])

    def paint_levels(self, painter: QPainter, levels: Array, step: int) -> None:
        """Grey levels for blocks of pixels, in place of the picture."""
        image = _to_image(levels)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < _CRISP_ZOOM)
        painter.setClipRect(_covering(self._levels[0], 1))
        painter.drawImage(_covering(image, step), image)

    def paint_overlay(self, painter: QPainter) -> None:
        self.paint_masks(painter, self.paths)

    def paint_masks(self, painter: QPainter, lit: list[QPainterPath]) -> None:
        if not lit:
            return
        on_screen = [self.transform.map(path) for path in lit]
        self.spotlight(painter, _covering(self._levels[0], 1), on_screen)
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


@lru_cache(maxsize=1)
def _pyramid(picture: Picture) -> list[QImage]:
    """Shared by the canvases that show this picture, which add smaller levels as they need them."""
    return [_to_image(for_display(picture.pixels))]


def _to_image(pixels: Array) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    layout = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_RGB888
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def _covering(image: QImage, step: int) -> QRectF:
    """Pixel centres lie on whole numbers, so an image starts half a pixel before zero."""
    return QRectF(-0.5, -0.5, image.width() * step, image.height() * step)
