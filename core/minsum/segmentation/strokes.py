"""Pixels that the user has declared to be object or background."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.errors import InputError
from minsum.segmentation.priors import Conflict


@dataclass(frozen=True)
class Strokes:
    """Each is a list of (x, y), which stays small however large the image is."""

    inside: Array
    outside: Array

    def __bool__(self) -> bool:
        return bool(len(self.inside) or len(self.outside))

    def on_lattice(self, step: int) -> Self:
        return type(self)(self.inside // step, self.outside // step)

    def masks(self, origin: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
        """Within a box. Where a block of the lattice holds both kinds, it is neither."""
        inside, outside = np.zeros((2, *shape), np.bool_)
        for points, mask in ((self.inside, inside), (self.outside, outside)):
            local = points - origin
            xs, ys = local[((local >= 0) & (local < shape[::-1])).all(axis=1)].T
            mask[ys, xs] = True
        return inside & ~outside, outside & ~inside


def stroke_points(stroke: ArrayLike | None, shape: tuple[int, int]) -> Array:
    if stroke is None:
        return np.empty((0, 2), np.int64)
    mask = as_numbers(stroke, "A stroke")
    if mask.shape != shape:
        raise InputError(f"Strokes must be masks of the image's shape {shape}, not {mask.shape}.")
    return np.stack(np.divmod(np.flatnonzero(mask), shape[1])[::-1], axis=1)


def strokes_of_each(foregrounds: list[Array], background: Array, width: int) -> list[Strokes]:
    """One object's foreground is background to all others."""
    places = np.concatenate([background, *foregrounds]) @ (1, width)
    if len(np.unique(places)) < len(places):
        raise Conflict("Some pixels are marked as both object and background, or as two objects.")
    return [
        Strokes(own, np.concatenate([background, *foregrounds[:number], *foregrounds[number + 1 :]]))
        for number, own in enumerate(foregrounds)
    ]
