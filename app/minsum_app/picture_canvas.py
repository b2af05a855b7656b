"""A canvas with a picture behind it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter

from minsum import InputError
from minsum.arrays import Array
from minsum.formats.channels import composite, usual_range
from minsum.formats.images import USUALLY_CLIPPED, for_display
from minsum_app.canvas import Canvas
from minsum_app.picture import Picture

CLIPPED_SHARES = (0, 0.0001, 0.0003, USUALLY_CLIPPED, 0.0035, 0.01, 0.02, 0.05, 0.1, 0.2)
_Ranges = tuple[tuple[float, float] | None, ...]
_CRISP_ZOOM = 4  # From here on, pixels are shown as squares.


class PictureCanvas(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.clipped = USUALLY_CLIPPED
        self.deep = False
        self._picture: Picture | None = None
        self._levels: list[QImage] = []
        self._channel_shares: tuple[float | None, ...] = ()
        self._ranges: _Ranges = ()

    def show_picture(self, picture: Picture | None, part: QRectF | None = None) -> None:
        """Another page of the same stack is shown at the same zoom."""
        before, self._picture = self._picture, picture
        same_stack = before and picture and before.path and (before.path, before.shape) == (picture.path, picture.shape)
        if not (before and picture and before.stack.channels == picture.stack.channels):
            self._channel_shares = ()
        if not same_stack:
            self._ranges = ()
        self.set_contrast(self.clipped)
        if part or not same_stack:
            self.set_extent(part or self.picture_box)

    def set_channel_looks(self, shares: tuple[float | None, ...]) -> None:
        """The share of each channel's pixels that is clipped, or None to hide it."""
        before = self._channel_shares or (USUALLY_CLIPPED,) * len(shares)
        self._ranges = tuple(
            kept if old == new else None for kept, old, new in zip(self._ranges, before, shares, strict=False)
        )
        self._channel_shares = shares
        self.set_contrast(self.clipped)

    def set_contrast(self, clipped: float) -> None:
        self.clipped, self._levels, self.deep = clipped, [], False
        with suppress(InputError):  # The solver reports an image that can no longer be read.
            if self._picture and self._picture.stack.channels:
                self._ranges = tuple(_ranges_of(self._picture.planes, self._channel_shares, self._ranges))
                self._levels = _composite_pyramid(self._picture, self._ranges)
            elif self._picture:
                self.deep = self._picture.pixels.dtype != np.uint8
                self._levels = _pyramid(self._picture, clipped * self.deep)
        self.redraw_backdrop()

    @property
    def picture_box(self) -> QRectF:
        return QRectF(-0.5, -0.5, *self._picture.shape[::-1]) if self._picture else QRectF(0, 0, 1, 1)

    def paint_backdrop(self, painter: QPainter) -> None:
        if self._levels:
            self.paint_halved(painter, self._levels, self.picture_box)

    def paint_halved(self, painter: QPainter, levels: list[QImage], box: QRectF) -> None:
        """Qt interpolates without averaging, so a large image is drawn from a halved copy, which joins `levels`."""
        zoom = math.sqrt(abs(painter.transform().determinant())) * box.width() / levels[0].width()
        level = max(0, int(-math.log2(zoom * self.devicePixelRatioF())))
        while len(levels) <= level:
            half = (levels[-1].size() / 2).expandedTo(QSize(1, 1))
            levels.append(levels[-1].scaled(half, mode=Qt.TransformationMode.SmoothTransformation))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, zoom < _CRISP_ZOOM)
        painter.drawImage(box, levels[level])

    def paint_levels(self, painter: QPainter, levels: Array, step: int) -> None:
        """Grey levels for blocks of pixels, in place of the picture."""
        image = to_image(levels)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < _CRISP_ZOOM)
        painter.setClipRect(self.picture_box)
        painter.drawImage(covering(image, step), image)


@lru_cache(maxsize=3)
def _pyramid(picture: Picture, clipped: float) -> list[QImage]:
    """Shared by the canvases that show this picture, which add smaller levels as they need them."""
    return [to_image(for_display(picture.pixels, clipped))]


@lru_cache(maxsize=2)
def _composite_pyramid(picture: Picture, ranges: _Ranges) -> list[QImage]:
    return [to_image(composite(picture.planes, [each.colour for each in picture.stack.channels], ranges))]


def _ranges_of(
    planes: Array, shares: tuple[float | None, ...], earlier: _Ranges
) -> Iterator[tuple[float, float] | None]:
    """They only widen from page to page, so that fading shows and a brighter page does not burn out."""
    for channel, share in enumerate(shares or [USUALLY_CLIPPED] * planes.shape[2]):
        if share is None:
            yield None
            continue
        low, high = usual_range(planes[..., channel], share, 1 - share)
        least, most = (earlier and earlier[channel]) or (low, high)
        yield min(low, least), max(high, most)


def to_image(pixels: Array) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    layout = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_RGB888
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def covering(image: QImage, step: int) -> QRectF:
    """Pixel centres lie on whole numbers, so an image starts half a pixel before zero."""
    return QRectF(-0.5, -0.5, image.width() * step, image.height() * step)
