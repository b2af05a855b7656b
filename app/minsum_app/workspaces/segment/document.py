"""What the user has drawn and set, as frozen states."""

import math
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Self

from minsum.formats.images import read_image
from minsum_app.picture import Picture
from minsum_assets import ImageSample

Point = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    """A rough polygon round one object, and what is known about the object."""

    points: tuple[Point, ...]
    pinned: frozenset[int] = frozenset()
    area: float | None = None
    area_strength: float = math.inf
    convex: bool = False
    convex_strength: float = math.inf

    @property
    def drawing(self) -> object:
        """All that the snake depends on."""
        return self.points, self.pinned

    @property
    def polygon_area(self) -> float:
        pairs = zip(self.points, self.points[1:] + self.points[:1], strict=True)
        return max(1.0, abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in pairs)) / 2)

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
    owner: int | None  # The shape that it marks, or None for the background.
    points: tuple[Point, ...]
    radius: float


@dataclass(frozen=True)
class Settings:
    window: int = 17
    stiffness: float = 1.0
    energy: str = "region"
    refine: bool = True


@dataclass(frozen=True)
class Document:
    picture: Picture
    shapes: tuple[Shape, ...] = ()
    draft: tuple[Point, ...] = ()  # A polygon still being clicked out.
    settings: Settings = Settings()
    strokes: tuple[Stroke, ...] = ()  # Later ones paint over earlier ones.

    @classmethod
    def of_sample(cls, sample: ImageSample) -> Self:
        shapes = tuple(
            Shape(tuple((x, y) for x, y in polygon), area=area, convex=sample.convex)
            for polygon, area in zip_longest(sample.polygons, sample.areas)
        )
        pixels = read_image(sample.path) if sample.file else sample.draw()
        return cls(Picture(sample.name, pixels, credit=sample.credit), shapes)

    def with_file(self, path: Path) -> "Document":
        return Document(Picture(path.name, read_image(path), path), settings=self.settings)

    def with_shape(self, index: int, shape: Shape | None) -> Self:
        """Replace, delete or, one past the end, add."""
        shapes = (*self.shapes[:index], *([shape] if shape else []), *self.shapes[index + 1 :])
        if shape:
            return replace(self, shapes=shapes)
        strokes = tuple(
            stroke if stroke.owner is None or stroke.owner < index else replace(stroke, owner=stroke.owner - 1)
            for stroke in self.strokes
            if stroke.owner != index
        )
        return replace(self, shapes=shapes, strokes=strokes)
