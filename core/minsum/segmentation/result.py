"""What pixel segmentation returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask, paint_labels
from minsum.inference.model import Solution
from minsum.segmentation.pixels.grid import Grid
from minsum.segmentation.snake.problem import Snake


class Patch(NamedTuple):
    """A mask over a box of blocks of `step` × `step` pixels, whose first is block `origin` (x, y)."""

    mask: Array
    origin: Array
    step: int

    @classmethod
    def of(cls, mask: Mask) -> "Patch":
        return cls(mask.pixels, np.array(mask.box.origin), 1)

    def in_pixels(self, shape: tuple[int, int]) -> Mask:
        """Within an image of this shape."""
        pixels = self.mask.repeat(self.step, axis=0).repeat(self.step, axis=1) if self.step > 1 else self.mask
        return Mask.of(pixels, self.origin * self.step).cropped(Box.of_shape(shape))

    def contours(self) -> list[Array]:
        """Closed loops of (x, y) along the pixels' edges: clockwise round the mask, and the other way round holes."""
        return [corners * self.step - 0.5 for corners in Mask.of(self.mask, self.origin).corners]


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

    @classmethod
    def joined(cls, results: Sequence["Segmentation"]) -> "Segmentation":
        """Of models that were solved apart."""
        return cls(
            tuple(patch for each in results for patch in each.patches),
            results[0].shape,
            sum(each.energy for each in results),
            sum(each.bound for each in results),
            max(each.rounds for each in results),
        )

    def __getstate__(self) -> dict[str, object]:
        """Another process gets the masks, without the model that they came from."""
        return vars(self) | {"warm": None}

    @property
    def areas(self) -> list[int]:
        return [int(np.count_nonzero(patch.mask)) * patch.step**2 for patch in self.patches]

    @cached_property
    def labels(self) -> Array:
        """0 for the background, and from 1 for the objects in the order given. One inside another lies on top."""
        labels = np.zeros(self.shape, np.min_scalar_type(len(self.patches)))
        masks = dict(enumerate((patch.in_pixels(self.shape) for patch in self.patches), 1))
        paint_labels(labels, masks.items())
        return labels

    @cached_property
    def mask(self) -> Array:
        """All objects together."""
        return self.labels > 0
