"""A canvas with a picture behind it."""

from contextlib import suppress
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter

from minsum import InputError
from minsum.arrays import Array
from minsum.formats.images import for_display
from minsum_app.canvas import Canvas
from minsum_app.picture import Picture

_CRISP_ZOOM = 4  # From here on, pixels are shown as squares.


class PictureCanvas(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.clipped = 0.001  # The share of a deep image's pixels that is shown as black, and as white.
        self.deep = False
        self._picture: Picture | None = None
        self._levels: list[QImage] = []

    def show_picture(self, picture: Picture | None, part: QRectF | None = None) -> None:
        self._picture = picture
        self.set_contrast(self.clipped)
        self.set_extent(part or self.picture_box)

    def set_contrast(self, clipped: float) -> None:
        self.clipped, self._levels, self.deep = clipped, [], False
        with suppress(InputError):  # The solver reports an image that can no longer be read.
            if self._picture:
                self.deep = self._picture.pixels.dtype != np.uint8
                self._levels = _pyramid(self._picture, clipped * self.deep)
        self.redraw_backdrop()

    @property
    def picture_box(self) -> QRectF:
        return QRectF(-0.5, -0.5, *self._picture.shape[::-1]) if self._picture else QRectF(0, 0, 1, 1)

    def paint_backdrop(self, painter: QPainter) -> None:
        if not self._levels:
            return
        # Qt interpolates without averaging, so a large image is drawn from a halved copy.
        level = max(0, int(-np.log2(self.zoom * self.devicePixelRatioF())))
        while len(self._levels) <= level:
            half = (self._levels[-1].size() / 2).expandedTo(QSize(1, 1))
            self._levels.append(self._levels[-1].scaled(half, mode=Qt.TransformationMode.SmoothTransformation))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < _CRISP_ZOOM)
        painter.drawImage(self.picture_box, self._levels[level])

    def paint_levels(self, painter: QPainter, levels: Array, step: int) -> None:
        """Grey levels for blocks of pixels, in place of the picture."""
        image = _to_image(levels)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < _CRISP_ZOOM)
        painter.setClipRect(self.picture_box)
        painter.drawImage(_covering(image, step), image)


@lru_cache(maxsize=2)
def _pyramid(picture: Picture, clipped: float) -> list[QImage]:
    """Shared by the canvases that show this picture, which add smaller levels as they need them."""
    return [_to_image(for_display(picture.pixels, clipped))]


def _to_image(pixels: Array) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    layout = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_RGB888
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def _covering(image: QImage, step: int) -> QRectF:
    """Pixel centres lie on whole numbers, so an image starts half a pixel before zero."""
    return QRectF(-0.5, -0.5, image.width() * step, image.height() * step)
