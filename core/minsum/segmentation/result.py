"""What pixel segmentation returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.inference.model import Solution
from minsum.segmentation.contours import trace
from minsum.segmentation.geometry import fill
from minsum.segmentation.grid import Grid
from minsum.segmentation.layer import overlap
from minsum.segmentation.snake import Snake


class Patch(NamedTuple):
    """A mask over a box of blocks of `step` × `step` pixels, whose first is block `origin` (x, y)."""

    mask: Array
    origin: Array
    step: int

    @classmethod
    def of_polygon(cls, polygon: Array, shape: tuple[int, int]) -> "Patch":
        """The pixels on or inside it."""
        low, high = np.clip([np.floor(polygon.min(axis=0)), np.ceil(polygon.max(axis=0)) + 1], 0, shape[::-1]).astype(
            np.int64
        )
        width, height = np.maximum(high - low, 1).tolist()
        return cls(fill(polygon - low, (height, width)), low, 1).cropped(shape)

    def cropped(self, shape: tuple[int, int]) -> "Patch":
        """In single pixels, over the least box within an image of this shape."""
        pixels = self.mask.repeat(self.step, axis=0).repeat(self.step, axis=1) if self.step > 1 else self.mask
        _, inside = overlap(np.broadcast_to(False, shape), 0 * self.origin, pixels, self.origin * self.step)
        rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
        if not len(rows):
            return Patch(np.zeros((0, 0), np.bool_), 0 * self.origin, 1)
        corner = np.maximum(self.origin * self.step, 0) + np.array([columns[0], rows[0]])
        return Patch(inside[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], corner, 1)

    def overlaps(self, other: "Patch") -> bool:
        """Both must have the same step."""
        return bool(np.logical_and(*overlap(self.mask, self.origin, other.mask, other.origin)).any())

    def contours(self) -> list[Array]:
        """Closed loops of (x, y) along the pixels' edges: clockwise round the mask, and the other way round holes."""
        return [(corners + self.origin) * self.step - 0.5 for corners in trace(self.mask)]


@dataclass(frozen=True)
class Segmentation:
    """`energy` and `bound` count the free pixels only, with each one's cheaper state at zero."""

    patches: tuple[Patch, ...]
    shape: tuple[int, int]
    energy: float
    bound: float
    rounds: int = 0
    snakes: tuple[Snake, ...] = ()
    warm: tuple[Grid, Solution] | None = field(default=None, repr=False)

    def __getstate__(self) -> dict[str, object]:
        """Another process gets the masks, without the model that they came from."""
        return vars(self) | {"warm": None}

    @property
    def areas(self) -> list[int]:
        return [int(np.count_nonzero(patch.mask)) * patch.step**2 for patch in self.patches]

    @cached_property
    def labels(self) -> Array:
        """0 for the background, and from 1 for the objects in the order given."""
        labels = np.zeros(self.shape, np.min_scalar_type(len(self.patches)))
        for number, (mask, origin, step) in enumerate(self.patches, 1):
            pixels = mask.repeat(step, axis=0).repeat(step, axis=1) if step > 1 else mask
            target, source = overlap(labels, 0 * origin, pixels, origin * step)
            target[source] = number
        return labels

    @cached_property
    def mask(self) -> Array:
        """All objects together."""
        return self.labels > 0
