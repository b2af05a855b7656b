"""Checks a set of points, and finds its own unit of length."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.errors import InputError
from minsum.jit import inline, kernel

MOST_POINTS = 100_000
NEIGHBOURS = 10
_SAMPLES = 32


class Points(NamedTuple):
    distinct: Array  # Ordered by x.
    rows: Array  # Where each first appears in `given`.
    given: Array

    def without(self, rows: Array) -> "Points":
        kept = ~np.isin(self.rows, rows)
        return Points(self.distinct[kept], self.rows[kept], self.given)

    def mirrored(self) -> "Points":
        order = np.argsort(self.distinct.conj())
        return Points(self.distinct.conj()[order], self.rows[order], self.given.conj())


def as_points(points: ArrayLike, name: str) -> Points:
    array = as_numbers(points, f"The {name}")
    if array.size and (array.ndim != 2 or array.shape[1] != 2):
        raise InputError(f"The {name} must be a list of (x, y) points, not of shape {array.shape}.")
    if array.size > 2 * MOST_POINTS:
        raise InputError(f"The {name} has {len(array):,} points; the limit is {MOST_POINTS:,}.")
    given = np.array(array, np.float64, order="C").reshape(-1).view(np.complex128)
    if array.size and not abs(given.view(np.float64)).max() < 1e150:
        raise InputError(f"Point {int(np.argmin(abs(given) < 1e150))} of the {name} is not finite.")
    rows = np.argsort(given.real)
    distinct = given[rows]
    if (distinct.real[1:] == distinct.real[:-1]).any():  # Sorting by x alone is several times as fast.
        distinct, rows = np.unique(given, return_index=True)
    if len(distinct) < 3:
        raise InputError(f"The {name} needs at least 3 different points, and has {len(distinct)}.")
    if abs(distinct[-1] - distinct[0]) < 1e-100 and abs(distinct - distinct[0]).max() < 1e-100:
        raise InputError(f"The {name}'s points are too close together to compute with. Use smaller units.")
    return Points(distinct, rows, given)


@inline
def square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@inline
def insert_sorted(least: Array, value: float) -> None:
    """Keep the smallest values seen, in order."""
    place = len(least) - 1
    if value < least[place]:
        while place and least[place - 1] > value:
            least[place] = least[place - 1]
            place -= 1
        least[place] = value


@kernel
def spacing(points: Array) -> float:
    """The side of the square that each point has to itself.

    It comes from the bounding box, unless near neighbours show that the points are crowded within it.
    """
    count = len(points)
    least, areas = np.empty(min(NEIGHBOURS, count - 1) + 1), np.full(min(_SAMPLES, count), np.inf)
    for sample in range(len(areas)):
        middle = (2 * sample + 1) * count // (2 * len(areas))
        for at in range(len(least)):
            least[at] = np.inf
        for step in (-1, 1):
            other = middle if step > 0 else middle - 1
            while 0 <= other < count and (points[other].real - points[middle].real) ** 2 < least[-1]:
                insert_sorted(least, square(points[other] - points[middle]))
                other += step
        insert_sorted(areas, np.pi * least[-1] / (len(least) - 4 / 3))
    low, high = np.inf, -np.inf
    for point in points:
        low, high = min(low, point.imag), max(high, point.imag)
    boxed, crowded = (
        (points[-1].real - points[0].real) * (high - low) * (count + 1) / (count - 1) ** 2,
        areas[len(areas) // 2],
    )
    return float(np.sqrt(boxed if crowded / 3 < boxed < 1.5 * crowded else crowded))


@kernel
def is_collinear(points: Array) -> bool:
    far = points[0]
    for point in points:
        far = point if square(point - points[0]) > square(far - points[0]) else far
    for point in points:  # noqa: SIM110
        if abs(((point - points[0]) / (far - points[0])).imag) > 1e-7:
            return False
    return True


def as_pairs(points: Array) -> Array:
    """Complex points as (x, y), along a new last axis."""
    return np.stack([points.real, points.imag], axis=-1)
