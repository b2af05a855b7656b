"""Compiled work on polygons: filling them, distances to them, and their crossings."""

import math

import numpy as np

from minsum.arrays import Array
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.jit import inline, kernel


def fill(polygon: Array, shape: tuple[int, int]) -> Array:
    """The pixels whose centres lie on the polygon or are wound round by it."""
    mask = np.zeros(shape, np.bool_)
    _fill(np.array(polygon, np.float64, order="C"), mask)
    return mask


def filled(polygon: Array, shape: tuple[int, int]) -> Mask:
    """As `fill`, in time and memory that follow the polygon's size and not the image's."""
    box = Box.round(polygon) & Box.of_shape(shape)
    return Mask.of(fill(polygon - box.origin, box.shape), box.origin)


@kernel
def _fill(polygon: Array, mask: Array) -> None:
    windings, xs = np.empty(len(polygon), np.int64), np.empty(len(polygon))
    top, bottom = np.inf, -np.inf
    for at in range(len(polygon)):
        top, bottom = min(top, polygon[at, 1]), max(bottom, polygon[at, 1])
    for y in range(max(0, math.ceil(top)), min(len(mask), math.floor(bottom) + 1)):
        count = 0
        for at in range(len(polygon)):
            x0, y0, x1, y1 = polygon[at - 1, 0], polygon[at - 1, 1], polygon[at, 0], polygon[at, 1]
            if y1 == y:
                _paint(mask[y], min(x0, x1) if y0 == y else x1, max(x0, x1) if y0 == y else x1)
            if (y0 <= y) != (y1 <= y):
                x, place = x0 + (y - y0) * (x1 - x0) / (y1 - y0), count
                while place and xs[place - 1] > x:
                    xs[place], windings[place] = xs[place - 1], windings[place - 1]
                    place -= 1
                xs[place], windings[place] = x, 1 if y1 > y0 else -1
                count += 1
        winding = 0
        for at in range(count - 1):
            winding += windings[at]
            if winding:
                _paint(mask[y], xs[at], xs[at + 1])


@inline
def _paint(row: Array, left: float, right: float) -> None:
    span = row[max(0, math.ceil(left - 1e-9)) : max(0, math.floor(right + 1e-9) + 1)]
    for x in range(len(span)):
        span[x] = True


def signed_distances(polygon: Array, shape: tuple[int, int], reach: float) -> Array:
    """Each pixel's distance to the polygon, negative inside, and no more than `reach` either way."""
    distances = np.full(shape, reach * reach, np.float32)
    _measure_distances(polygon, fill(polygon, shape), float(reach), distances)
    return distances


@kernel
def _measure_distances(polygon: Array, inside: Array, reach: float, distances: Array) -> None:
    real = np.float32
    for at in range(len(polygon)):
        x0, y0, x1, y1 = polygon[at - 1, 0], polygon[at - 1, 1], polygon[at, 0], polygon[at, 1]
        dx, dy = real(x1 - x0), real(y1 - y0)
        inverse = real(1 / (dx * dx + dy * dy + 1e-12))
        left = max(0, int(min(x0, x1) - reach))
        # A whole number of vectors is quicker than a shorter row with a remainder.
        right = left + max(0, int(max(x0, x1) + reach) - left + 16) // 16 * 16
        for y in range(max(0, int(min(y0, y1) - reach)), min(len(distances), int(max(y0, y1) + reach) + 1)):
            row, start, down = distances[y, left:right], real(left - x0), real(y - y0)
            for x in range(len(row)):
                across = start + real(np.int32(x))
                share = min(max((across * dx + down * dy) * inverse, real(0)), real(1))
                off_x, off_y = across - share * dx, down - share * dy
                row[x] = min(row[x], off_x * off_x + off_y * off_y)
    for y in range(len(distances)):
        for x in range(distances.shape[1]):
            distance = np.sqrt(distances[y, x])
            distances[y, x] = -distance if inside[y, x] else distance


def crossing_vertices(polygon: Array) -> Array:
    """A mask of the ends of all edges that cross, touch or fold back on another; none if it is simple."""
    ends = np.zeros(len(polygon), np.bool_)
    _find_crossings(polygon, ends)
    return ends


@inline
def _side(polygon: Array, start: int, end: int, point: int) -> float:
    x, y = polygon[start, 0], polygon[start, 1]
    side: float = (polygon[end, 0] - x) * (polygon[point, 1] - y) - (polygon[end, 1] - y) * (polygon[point, 0] - x)
    return side


@inline
def _apart(values: Array, first: int, second: int) -> bool:
    """Whether the edges that end at `first` and `second` cover separate ranges of one coordinate."""
    p, q, r, s = values[first - 1], values[first], values[second - 1], values[second]
    return bool(max(p, q) < min(r, s) or max(r, s) < min(p, q))


@kernel
def _find_crossings(polygon: Array, ends: Array) -> None:
    xs, ys = polygon[:, 0], polygon[:, 1]
    for i in range(len(polygon)):
        onward = (xs[i] - xs[i - 1]) * (xs[i - 1] - xs[i - 2]) + (ys[i] - ys[i - 1]) * (ys[i - 1] - ys[i - 2])
        if onward <= 0 and _side(polygon, i - 2, i - 1, i) == 0:
            ends[i - 2] = ends[i - 1] = ends[i] = True
        for j in range(i + 2, len(polygon) - (i == 0)):
            if (
                not (_apart(xs, i, j) or _apart(ys, i, j))
                and _side(polygon, i - 1, i, j - 1) * _side(polygon, i - 1, i, j) <= 0
                and _side(polygon, j - 1, j, i - 1) * _side(polygon, j - 1, j, i) <= 0
            ):
                ends[i - 1] = ends[i] = ends[j - 1] = ends[j] = True
