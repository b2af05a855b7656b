"""What the formats are given, and what they give back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array


class Rough(NamedTuple):
    """A polygon that was read. Pixel centres are on whole numbers."""

    points: Array
    name: str = ""
    colour: str = ""
    page: int | None = None
    extras: str = ""  # labelme's other fields, as JSON.


class Measures(NamedTuple):
    area: int = 0
    perimeter: float = 0.0
    x: float = math.nan
    y: float = math.nan


class Outlined(NamedTuple):
    name: str
    colour: str  # #rrggbb
    mask: Array  # Over a box within the image.
    origin: tuple[int, int]
    loops: Sequence[Array]  # As `Patch.contours` gives them.
    extras: str = ""

    @property
    def box(self) -> tuple[slice, slice]:
        (left, top), (height, width) = self.origin, self.mask.shape
        return np.s_[top : top + height, left : left + width]

    @property
    def corners(self) -> list[Array]:
        """The loops with the image's top left corner at zero, where COCO and ImageJ have it."""
        return [(loop + 0.5).astype(np.int64) for loop in self.loops]


@dataclass(frozen=True)
class Annotated:
    name: str
    path: Path | None
    page: int | None  # Only in a stack.
    shape: tuple[int, int]
    pixels: Callable[[], Array]  # As shown, in 8 bits.
    objects: Sequence[Outlined]

    def labels(self) -> Array:
        """Where objects overlap, the smaller one lies on top."""
        labels = np.zeros(self.shape, np.uint8 if len(self.objects) < 256 else np.uint16)
        for number, each in sorted(enumerate(self.objects, 1), key=lambda pair: -measure(pair[1].loops).area):
            labels[each.box][each.mask] = number
        return labels


def measure(loops: Sequence[Array]) -> Measures:
    """Area and centroid are exact. The perimeter is Crofton's, from crossings in four directions."""
    if not loops:
        return Measures()
    starts, ends = np.concatenate(loops), np.concatenate([np.roll(loop, -1, axis=0) for loop in loops])
    twice = starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]
    x, y = twice @ (starts + ends) / (3 * twice.sum())
    straight = abs(ends - starts).sum()
    diagonal = 2 * straight - len(starts)
    return Measures(
        round(twice.sum() / 2), float(math.pi / 8 * (straight + diagonal / math.sqrt(2))), float(x), float(y)
    )
