"""A set of pixels as a value: small, immutable, and equal to any other with the same pixels."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from minsum.arrays import MOST_PIXELS, Array
from minsum.errors import InputError
from minsum.geometry.boxes import Box
from minsum.geometry.contours import trace
from minsum.geometry.polygons import Point, signed_area

_PLACE = np.dtype("<u4")
_LARGEST_BOX = 8 * MOST_PIXELS


class Measures(NamedTuple):
    area: int = 0
    perimeter: float = 0.0
    x: float = math.nan  # The centroid.
    y: float = math.nan


@dataclass(frozen=True)
class Mask:
    """Make one with `Mask.of`. It is stored as runs, so its size follows its outline and not its area."""

    box: Box = Box(0, 0, 0, 0)  # noqa: RUF009 (The least that holds it.)
    runs: bytes = b""  # Where each run starts and ends, counting the box's pixels row by row.

    @classmethod
    def of(cls, pixels: Array, origin: Iterable[int] = (0, 0)) -> "Mask":
        """From an array whose first pixel is at `origin` (x, y)."""
        rows = np.flatnonzero(pixels.any(axis=1))
        if not len(rows):
            return EMPTY
        columns = np.flatnonzero(pixels.any(axis=0))
        cropped = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        padded = np.zeros(cropped.size + 2, np.bool_)
        padded[1:-1].reshape(cropped.shape)[:] = cropped
        places = np.flatnonzero(padded[1:] != padded[:-1])
        x, y = origin
        return cls(Box.of_shape(cropped.shape, (x + columns[0], y + rows[0])), places.astype(_PLACE).tobytes())

    @classmethod
    def union(cls, masks: Iterable["Mask"]) -> "Mask":
        present = [mask for mask in masks if mask]
        if len(present) < 2:
            return present[0] if present else EMPTY
        box = Box.holding(mask.box for mask in present)
        return cls.of(painted(present, box), box.origin)

    def __post_init__(self) -> None:
        """A project's masks come from a file, which may be damaged."""
        if len(self.runs) % (2 * _PLACE.itemsize) or min(self.box.shape) < 0 or self.box.area > _LARGEST_BOX:
            raise InputError("A mask has no proper size.")
        places = np.frombuffer(self.runs, _PLACE)
        if len(places) and (places[-1] > self.box.area or (places[1:] < places[:-1]).any()):
            raise InputError("A mask's runs do not fit its box.")

    def __bool__(self) -> bool:
        return bool(self.runs)

    @property
    def _places(self) -> Array:
        return np.frombuffer(self.runs, _PLACE).astype(np.int64)

    @cached_property
    def area(self) -> int:
        places = self._places
        return int(places[1::2].sum() - places[::2].sum())

    @property
    def pixels(self) -> Array:
        """Over its own box."""
        return self._rows(self.box.top, self.box.bottom)

    def holds(self, point: Point) -> bool:
        """Whether it has the pixel at (x, y)."""
        return bool(self.within(Box.at(point)).any())

    def in_image(self, shape: Sequence[int]) -> Array:
        """Its pixels over a whole image of this shape."""
        return self.within(Box.of_shape(shape))

    def within(self, box: Box) -> Array:
        pixels = np.zeros(box.shape, np.bool_)
        self.paint(pixels, True, box.origin)
        return pixels

    def paint(self, canvas: Array, value: object, origin: tuple[int, int] = (0, 0)) -> None:
        """Set its pixels in an array whose first pixel is at `origin`."""
        shared = self.box & Box.of_shape(canvas.shape, origin)
        if shared.area:
            _, columns = shared.slices(self.box.origin)
            canvas[shared.slices(origin)][self._rows(shared.top, shared.bottom)[:, columns]] = value

    def _rows(self, top: int, bottom: int) -> Array:
        width = self.box.shape[1]
        first, end = (top - self.box.top) * width, (bottom - self.box.top) * width
        bounds = np.concatenate([[first], np.minimum(np.maximum(self._places, first), end), [end]])
        on = np.arange(len(bounds) - 1) % 2 == 1
        return np.asarray(on.repeat(bounds[1:] - bounds[:-1]).reshape(bottom - top, width))

    def __or__(self, other: "Mask") -> "Mask":
        return Mask.union([self, other])

    def __and__(self, other: "Mask") -> "Mask":
        shared = self.box & other.box
        return Mask.of(self.within(shared) & other.within(shared), shared.origin) if shared.area else EMPTY

    def __sub__(self, other: "Mask") -> "Mask":
        """This very object, if they share no pixel."""
        if not self.overlaps(other):
            return self
        pixels = self.pixels
        other.paint(pixels, False, self.box.origin)
        return Mask.of(pixels, self.box.origin)

    def overlaps(self, other: "Mask") -> bool:
        shared = self.box & other.box
        return bool(shared.area and (self.within(shared) & other.within(shared)).any())

    def cropped(self, box: Box) -> "Mask":
        shared = self.box & box
        return self if shared == self.box else Mask.of(self.within(shared), shared.origin)

    def shifted(self, dx: int, dy: int) -> "Mask":
        return replace(self, box=self.box.shifted(dx, dy)) if self else self

    @cached_property
    def corners(self) -> list[Array]:
        """Its outlines with the image's top left corner at zero, where COCO and ImageJ have it."""
        return [loop + self.box.origin for loop in trace(self.pixels)]

    @property
    def loops(self) -> list[Array]:
        """Closed outlines along the pixels' edges: clockwise round the mask, and the other way round holes."""
        return [loop - 0.5 for loop in self.corners]

    @cached_property
    def holes(self) -> "Mask":
        from scipy import ndimage

        if all(signed_area(loop) > 0 for loop in self.corners):
            return EMPTY
        pixels = self.pixels
        return Mask.of(ndimage.binary_fill_holes(pixels) & ~pixels, self.box.origin)

    @cached_property
    def measures(self) -> Measures:
        """Area and centroid are exact."""
        if not self:
            return Measures()
        loops = self.loops
        starts = np.concatenate(loops)
        ends = np.concatenate([part for loop in loops for part in (loop[1:], loop[:1])])
        twice_areas = starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]
        x, y = twice_areas @ (starts + ends) / (6 * self.area)
        return Measures(self.area, self.perimeter(), float(x), float(y))

    def perimeter(self, width: float = 1.0, height: float = 1.0) -> float:
        """Crofton's, for pixels of this size: from how often rows, columns and the two diagonals cross its edge."""
        columns, rows = np.concatenate([abs(np.diff(loop, axis=0, append=loop[:1])) for loop in self.corners]).sum(
            axis=0
        )
        diagonals = 2 * (columns + rows) - sum(map(len, self.corners))
        slope = math.atan2(height, width)
        straight = slope * height * rows + (math.pi / 2 - slope) * width * columns
        return float(straight + math.pi / 4 * width * height / math.hypot(width, height) * diagonals) / 2


EMPTY = Mask()


def painted(masks: Iterable[Mask], box: Box) -> Array:
    """The pixels of a box that any of the masks holds."""
    pixels = np.zeros(box.shape, np.bool_)
    for mask in masks:
        mask.paint(pixels, True, box.origin)
    return pixels


def paint_labels(labels: Array, numbered: Iterable[tuple[int, Mask]]) -> None:
    """Where masks overlap, the smaller one lies on top."""
    for number, mask in sorted(numbered, key=lambda pair: -pair[1].area):
        mask.paint(labels, number)
