"""What the user draws and sets to say where an object is."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from minsum.arrays import MOST_PIXELS, Array
from minsum.errors import InputError
from minsum.geometry.boxes import Box
from minsum.geometry.masks import EMPTY, Mask
from minsum.geometry.polygons import Point, as_points, signed_area


@dataclass(frozen=True)
class Polygon:
    points: Annotated[tuple[Point, ...], Meta(min_length=3)]
    pinned: frozenset[int] = frozenset()  # The vertices that the snake must pass through.

    @classmethod
    def of(cls, points: ArrayLike) -> Self:
        return cls(as_points(np.asarray(points)))

    @cached_property
    def array(self) -> Array:
        return np.array(self.points, np.float64)

    @cached_property
    def box(self) -> Box:
        return Box.round(self.array)

    @cached_property
    def area(self) -> float:
        return max(1.0, abs(signed_area(self.array)))

    def moved(self, vertex: int, point: Point) -> Self:
        return replace(self, points=(*self.points[:vertex], point, *self.points[vertex + 1 :]))

    def shifted(self, dx: float, dy: float) -> Self:
        return replace(self, points=tuple((x + dx, y + dy) for x, y in self.points))

    def with_vertex(self, vertex: int, point: Point) -> Self:
        pinned = frozenset(each + (each >= vertex) for each in self.pinned)
        return replace(self, points=(*self.points[:vertex], point, *self.points[vertex:]), pinned=pinned)

    def without_vertex(self, vertex: int) -> Self:
        pinned = frozenset(each - (each > vertex) for each in self.pinned if each != vertex)
        return replace(self, points=self.points[:vertex] + self.points[vertex + 1 :], pinned=pinned)

    def pin_toggled(self, vertex: int) -> Self:
        return replace(self, pinned=self.pinned ^ {vertex})


@dataclass(frozen=True)
class Stroke:
    points: Annotated[tuple[Point, ...], Meta(min_length=1)]
    radius: Annotated[float, Meta(gt=0, le=1e5)]
    inside: bool = True  # If not, it marks what the object must leave out.
    exact: bool = False  # It changes only the pixels under it, and teaches no colours.

    @cached_property
    def box(self) -> Box:
        return Box.round(np.array(self.points)).grown(self.radius + 1)

    @cached_property
    def mask(self) -> Mask:
        box = self.box
        if box.area > 4 * MOST_PIXELS:
            raise InputError("A stroke reaches too far beyond the image.")
        sheet = Image.new("1", box.shape[::-1])
        pen = ImageDraw.Draw(sheet)
        points = [(round(x) - box.left, round(y) - box.top) for x, y in self.points]
        pen.line(points, 1, max(1, round(2 * self.radius)))
        pen.point(points, 1)
        for point in points:
            pen.circle(point, max(self.radius - 0.5, 0), 1)
        return Mask.of(np.asarray(sheet), box.origin)

    def shifted(self, dx: float, dy: float) -> Self:
        return replace(self, points=tuple((x + dx, y + dy) for x, y in self.points))


@dataclass(frozen=True)
class Prompt:
    """A box round an object, or clicks in it and beside it, or both."""

    box: Box | None = None
    inside: tuple[Point, ...] = ()
    outside: tuple[Point, ...] = ()
    reading: int = 0  # Which of the outlines that it may mean was taken.
    by_model: bool = False  # Those outlines were the learned model's, and not colour's.

    @property
    def corrections(self) -> tuple[Stroke, ...]:
        """Its clicks as dabs of the brush, which bind the mask. A first click is far from any edge, and needs none."""
        inside = (Stroke((each,), 1.0) for each in self.inside[0 if self.box else 1 :])
        return *inside, *(Stroke((each,), 1.0, inside=False) for each in self.outside)


@dataclass(frozen=True)
class Marks:
    """Pixels that an object must hold, and must leave out."""

    inside: Mask = EMPTY
    outside: Mask = EMPTY

    def __bool__(self) -> bool:
        return bool(self.inside or self.outside)

    def brushed(self, strokes: Iterable[Stroke]) -> "Marks":
        """Later strokes paint over earlier ones."""
        inside, outside = self.inside, self.outside
        for stroke in strokes:
            inside = inside | stroke.mask if stroke.inside else inside - stroke.mask
            outside = outside - stroke.mask if stroke.inside else outside | stroke.mask
        return Marks(inside, outside)


@dataclass(frozen=True)
class Settings:
    """See `fit_snake`. With `refine` off, the mask is the filled snake."""

    window: int = 17
    stiffness: float = 1.0
    energy: Literal["region", "paper"] = "region"
    refine: bool = True
    channels: tuple[int, ...] = ()  # Of an image that has channels, those that guide the outline; by default all.
