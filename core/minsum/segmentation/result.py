"""What pixel segmentation returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.inference.model import Solution
from minsum.segmentation.contours import trace
from minsum.segmentation.grid import Grid
from minsum.segmentation.layer import overlap
from minsum.segmentation.snake import Snake


class Patch(NamedTuple):
    """A mask over a box of blocks of `step` × `step` pixels, whose first is block `origin` (x, y)."""

    mask: Array
    origin: Array
    step: int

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
