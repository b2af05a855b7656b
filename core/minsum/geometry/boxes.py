"""Upright boxes of whole pixels."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array


class Box(NamedTuple):
    """`right` and `bottom` are one past the last pixel, as in a slice."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of_shape(cls, shape: Sequence[int], origin: Iterable[int] = (0, 0)) -> "Box":
        left, top = map(int, origin)
        return cls(left, top, left + shape[1], top + shape[0])

    @classmethod
    def at(cls, point: Iterable[float]) -> "Box":
        """The one pixel at (x, y)."""
        return cls.of_shape((1, 1), map(round, point))

    @classmethod
    def round(cls, points: Array) -> "Box":
        left, top = points.min(axis=0).tolist()
        right, bottom = points.max(axis=0).tolist()
        return cls(math.floor(left), math.floor(top), math.ceil(right) + 1, math.ceil(bottom) + 1)

    @classmethod
    def holding(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def origin(self) -> tuple[int, int]:
        return self.left, self.top

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def area(self) -> int:
        return math.prod(self.shape)

    def __and__(self, other: "Box") -> "Box":
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, max(left, min(self.right, other.right)), max(top, min(self.bottom, other.bottom)))

    def meets(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def grown(self, margin: float) -> "Box":
        whole = math.ceil(margin)
        return Box(self.left - whole, self.top - whole, self.right + whole, self.bottom + whole)

    def shifted(self, dx: int, dy: int) -> "Box":
        return Box(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)

    def slices(self, origin: tuple[int, int] = (0, 0)) -> tuple[slice, slice]:
        """Its rows and columns in an array whose first pixel is at `origin`."""
        x, y = origin
        return np.s_[self.top - y : self.bottom - y, self.left - x : self.right - x]


def meeting_pairs(boxes: Sequence[Box]) -> list[tuple[int, int]]:
    """The places of every two boxes that overlap. A sweep from the left compares only those that share columns."""
    sides = np.array(boxes, np.int64).reshape(-1, 4)
    order = np.argsort(sides[:, 0], kind="stable")
    lefts, tops, rights, bottoms = sides[order].T
    ends = np.searchsorted(lefts, rights).tolist()
    pairs = []
    for first, end in enumerate(ends):
        if end > first + 1:
            later = slice(first + 1, end)
            met = (tops[later] < bottoms[first]) & (tops[first] < bottoms[later])
            pairs += [(int(order[first]), second) for second in order[later][met].tolist()]
    return pairs
