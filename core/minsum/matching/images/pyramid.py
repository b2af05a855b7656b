"""An image in grey, at full size and halved again and again."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers, require_image_size
from minsum.errors import InputError

_LEAST_SIDE = 8
_NO_DATA = np.float64(1e36)  # Values beyond this only mark a gap.
_CLIPPED = 0.002  # The share of pixels at either end that a stretch to 8 bits gives up.


def as_image(image: ArrayLike, name: str) -> Array:
    pixels = as_numbers(image, name)
    if pixels.ndim not in (2, 3) or min(pixels.shape[:2]) < _LEAST_SIDE or pixels.shape[2:] > (4,) or not pixels.size:
        raise InputError(
            f"{name} must be grey (height, width) or colour (height, width, channels), with at least {_LEAST_SIDE} "
            f"pixels each way and at most 4 channels, not of shape {pixels.shape}."
        )
    require_image_size(pixels.shape[1], pixels.shape[0])
    return pixels


class Pyramid:
    """The pixel (x, y) of level k lies at 2**k * (x, y) in the image."""

    def __init__(self, image: ArrayLike, name: str) -> None:
        grey = _grey(as_image(image, name))
        self.height, self.width = grey.shape
        self._levels = [grey]

    @property
    def area(self) -> int:
        return int(self.height * self.width)

    def level(self, number: int) -> Array:
        while len(self._levels) <= number:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        return self._levels[number]

    def paint_over(self, covered: Array, values: Array) -> None:
        """Both are the size of some level."""
        size = self.width, self.height
        opacity = cv2.resize(cv2.blur(covered.astype(np.float32), (5, 5)), size)
        self._levels = [self._levels[0] + opacity * (cv2.resize(values, size) - self._levels[0])]

    def holds(self, points: Array, margin: float = 0.0) -> Array:
        across = (points.real >= margin) & (points.real <= self.width - 1 - margin)
        inside: Array = across & (points.imag >= margin) & (points.imag <= self.height - 1 - margin)
        return inside

    def resized(self, factor: float) -> tuple[Array, Array]:
        """The image at about this size, and the matrix from its pixels to the image's."""
        number = max(0, math.floor(-math.log2(factor) - 0.5))
        source, step = self.level(number), 2**number
        width, height = (max(_LEAST_SIDE, round(side * factor)) for side in (self.width, self.height))
        pixels = cv2.resize(source, (width, height), interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)
        x, y = source.shape[1] / width, source.shape[0] / height
        return pixels, np.array([[step * x, 0, step * (x - 1) / 2], [0, step * y, step * (y - 1) / 2], [0, 0, 1]])


def _grey(pixels: Array) -> Array:
    """In float32. A pixel that holds no number, as at the edge of a mosaic, takes the usual value."""
    if pixels.dtype == np.uint8 and pixels.shape[2:] == (3,):
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    channels = np.atleast_3d(pixels)
    channels = channels[..., : 3 if channels.shape[2] > 2 else 1]
    if pixels.itemsize <= 2 and pixels.dtype.kind != "f":
        grey = channels[..., 0] if channels.shape[2] == 1 else channels.mean(axis=2, dtype=np.float32)
        return np.ascontiguousarray(grey, np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        grey = channels.mean(axis=2, dtype=np.result_type(pixels.dtype, np.float32))
    known = abs(grey) < _NO_DATA
    sample = _sample(grey)[_sample(known)]
    grey = np.where(known, grey - (np.median(sample) if sample.size else 0), 0)
    grey /= abs(grey).max() or 1  # Or very small or large values would not fit.
    return np.ascontiguousarray(grey, np.float32)


def _sample(pixels: Array) -> Array:
    stride = 1 + int(math.sqrt(pixels.size) / 150)
    return pixels[::stride, ::stride]


def quantiles(pixels: Array, shares: list[float]) -> list[float]:
    ordered = np.sort(_sample(pixels), axis=None)
    return [float(ordered[round(share * (len(ordered) - 1))]) for share in shares]


def in_8_bits(pixels: Array) -> Array:
    low, high = quantiles(pixels, [_CLIPPED, 1 - _CLIPPED])
    if low == high:
        low, high = float(pixels.min()), float(pixels.max())
    stretched: Array = ((pixels - low) * (255 / (high - low or 1))).clip(0, 255).astype(np.uint8)
    return stretched
