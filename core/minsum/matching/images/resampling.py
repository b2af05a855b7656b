"""Redraws an image in another's frame."""

import math

import cv2
import numpy as np

from minsum.arrays import Array
from minsum.matching.images.mapping import Mapping, projected
from minsum.stages import stage

_TILE = 1024
_KNOT = 16  # Pixels between the places where a bend is computed. It is interpolated between them.
_KNOWN_TYPES = (np.uint8, np.uint16, np.int16, np.float32, np.float64)
_MARGIN = 3  # Pixels that cubic interpolation reads beyond a place.
_MOST_SIDE = 32_000  # Of an image that OpenCV can remap.


@stage("resampling")
def resample(image: Array, mapping: Mapping, shape: tuple[int, int], shrink: int = 1) -> tuple[Array, Array]:
    """The image under the mapping, of its own type and zero outside; and which pixels it covers.

    With `shrink`, each pixel of the result stands for a block of that side.
    """
    source = image if image.dtype in _KNOWN_TYPES else image.astype(np.float64)
    along, down = mapping.axes_at(np.array([complex(image.shape[1], image.shape[0]) / 2]))
    size = math.sqrt(abs((along.conj() * down).imag[0])) / shrink
    halvings = max(0, math.floor(0.4 - math.log2(max(size, 1e-4))))  # Or fine detail would alias.
    for _ in range(halvings):
        source = cv2.pyrDown(source)

    height, width = (-(-side // shrink) for side in shape)
    result, covered = np.zeros((height, width, *image.shape[2:]), image.dtype), np.zeros((height, width), np.bool_)
    for top in range(0, height, _TILE):
        for left in range(0, width, _TILE):
            tile = np.s_[top : top + _TILE, left : left + _TILE]
            x, y = _origins(mapping, left, top, covered[tile].shape, shrink)
            inside = (x >= -0.5) & (x <= image.shape[1] - 0.5) & (y >= -0.5) & (y <= image.shape[0] - 0.5)
            if inside.any():
                values = _interpolated(source, x / 2**halvings, y / 2**halvings, inside)
                result[tile] = _as_type(values, image.dtype).reshape(result[tile].shape)
                result[tile][~inside] = 0
                covered[tile] = inside
    return result, covered


def _origins(mapping: Mapping, left: int, top: int, shape: tuple[int, ...], shrink: int) -> tuple[Array, Array]:
    """Where in the image each pixel of a tile comes from. Those beyond the horizon come from nowhere."""
    inverse = np.linalg.inv(mapping.matrix)

    def places(start: int, count: int, step: int) -> Array:
        return (start + np.arange(count) * step + (step - 1) / 2) * shrink + (shrink - 1) / 2

    x, y = places(left, shape[1], 1), places(top, shape[0], 1)[:, None]
    if mapping.modes or mapping.pins:
        rows, columns = (-(-side // _KNOT) + 2 for side in shape)  # One more all round, to interpolate towards.
        knots = (places(left - _KNOT, columns, _KNOT) + 1j * places(top - _KNOT, rows, _KNOT)[:, None]).ravel()
        bend = np.zeros_like(knots)
        for _ in range(8):  # The bend is known at a pixel's origin, which depends on the bend.
            bend = mapping.bend_at(projected(inverse, knots - bend))
        parts: Array = bend.view(np.float64).reshape(rows, columns, 2)
        parts = cv2.resize(parts, None, fx=_KNOT, fy=_KNOT)[_KNOT : _KNOT + shape[0], _KNOT : _KNOT + shape[1]]
        x, y = x - parts[..., 0], y - parts[..., 1]
    across, down, depths = (
        (row[0] * x).astype(np.float32) + (row[1] * y + row[2]).astype(np.float32) for row in inverse
    )
    depths[depths <= 0] = np.nan
    return across / depths, down / depths


def _interpolated(source: Array, x: Array, y: Array, inside: Array) -> Array:
    left = top = 0
    if max(source.shape[:2]) > _MOST_SIDE:
        left, top = (max(0, int(each[inside].min()) - _MARGIN) for each in (x, y))
    part = source[top : top + _MOST_SIDE, left : left + _MOST_SIDE]
    x, y = np.where(inside, x - left, 0), np.where(inside, y - top, 0)
    return cv2.remap(part, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _as_type(values: Array, kind: np.dtype[np.generic]) -> Array:
    if values.dtype == kind or kind.kind == "f":
        return values
    if kind.kind == "b":
        return values > 0.5
    limits = np.iinfo(kind.name)
    return values.round().clip(limits.min, np.nextafter(float(limits.max), 0) if kind.itemsize > 4 else limits.max)
