"""What the user has drawn and set, as frozen states."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import zip_longest
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta

from minsum import InputError
from minsum.arrays import Array
from minsum.formats.images import read_image
from minsum.formats.objects.outlined import Rough
from minsum.polygons import signed_area
from minsum_app.picture import Picture
from minsum_app.workspaces.segment.palette import colour_of
from minsum_assets import ImageSample, image_samples

Point = tuple[float, float]
Box = tuple[float, float, float, float]
MOST_OBJECTS = 5000
UNSNAPPED = "minsum_unsnapped"  # A field in labelme's files.


@cache  # The history may hold a sample many times over.
def _sample_pixels(number: int) -> Array:
    sample = image_samples()[number]
    return read_image(sample.path) if sample.file else sample.draw()


def _box_round(points: tuple[Point, ...], margin: float = 0) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin


@dataclass(frozen=True)
class Shape:
    """A rough polygon round one object, and what is known about the object."""

    points: Annotated[tuple[Point, ...], Meta(min_length=3)]
    pinned: frozenset[int] = frozenset()
    area: float | None = None
    area_strength: float = math.inf
    convex: bool = False
    convex_strength: float = math.inf
    snapped: bool = True  # If not, the polygon itself is the mask.
    name: str = "object"
    colour: Annotated[str, Meta(pattern="^#[0-9a-f]{6}$")] = colour_of(0)
    extras: str = ""  # The other fields that labelme had for it, as JSON.

    @classmethod
    def of(cls, rough: Rough, number: int) -> Self:
        points, extras = tuple((x, y) for x, y in rough.points.tolist()), json.loads(rough.extras or "{}")
        snapped, colour = not extras.pop(UNSNAPPED, False), rough.colour or colour_of(number)
        return cls(points, snapped=snapped, name=rough.name or cls.name, colour=colour, extras=json.dumps(extras))

    @property
    def drawing(self) -> object:
        """All that the snake depends on."""
        return self.points, self.pinned, self.snapped

    @property
    def priors(self) -> object:
        return self.area, self.area_strength, self.convex, self.convex_strength

    @cached_property
    def box(self) -> Box:
        return _box_round(self.points)

    @property
    def polygon_area(self) -> float:
        return max(1.0, abs(signed_area(np.reshape(self.points, (-1, 2)))))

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
    points: Annotated[tuple[Point, ...], Meta(min_length=1)]
    radius: Annotated[float, Meta(gt=0, le=1e5)]

    @cached_property
    def box(self) -> Box:
        return _box_round(self.points, self.radius)


@dataclass(frozen=True)
class Settings:
    window: int = 17
    stiffness: float = 1.0
    energy: Literal["region", "paper"] = "region"
    refine: bool = True


@dataclass(frozen=True)
class Sheet:
    """One image and what is drawn on it."""

    picture: Picture
    shapes: tuple[Shape, ...] = ()
    strokes: tuple[Stroke, ...] = ()  # Later ones paint over earlier ones.
    draft: tuple[Point, ...] = ()  # A polygon still being clicked out.
    given: bool = False  # Its shapes, or its lack of them, are as the image came.

    def __post_init__(self) -> None:
        if any(stroke.owner is not None and not 0 <= stroke.owner < len(self.shapes) for stroke in self.strokes):
            raise InputError("A stroke belongs to an object that is not there.")

    @property
    def is_work(self) -> bool:
        return bool(not self.given or self.strokes or self.draft)

    def with_shape(self, index: int, shape: Shape | None) -> Self:
        """Replace, delete or, one past the end, add."""
        shapes, strokes = (*self.shapes[:index], *([shape] if shape else []), *self.shapes[index + 1 :]), self.strokes
        if not shape:
            strokes = tuple(
                stroke if stroke.owner is None or stroke.owner < index else replace(stroke, owner=stroke.owner - 1)
                for stroke in strokes
                if stroke.owner != index
            )
        return self if shapes == self.shapes else replace(self, shapes=shapes, strokes=strokes, given=False)

    def with_polygons(self, polygons: Iterable[Rough], given: bool = False) -> Self:
        """Without those that it has already."""
        present = {shape.points for shape in self.shapes}
        added = [Shape.of(each, number) for number, each in enumerate(polygons, len(self.shapes))]
        if len(self.shapes) + len(added) > MOST_OBJECTS:
            raise InputError(f"An image may have up to {MOST_OBJECTS:,} objects.")
        return replace(
            self, shapes=(*self.shapes, *(each for each in added if each.points not in present)), given=given
        )


@dataclass(frozen=True)
class Document(Sheet):
    """The sheet on screen, and the others that have something drawn on them."""

    settings: Settings = Settings()
    others: tuple[Sheet, ...] = ()

    @classmethod
    def of_sample(cls, sample: ImageSample) -> Self:
        shapes = tuple(
            Shape(
                tuple((float(x), float(y)) for x, y in polygon),
                area=area,
                convex=sample.convex,
                colour=colour_of(number),
            )
            for number, (polygon, area) in enumerate(zip_longest(sample.polygons, sample.areas))
        )
        return cls(
            Picture.of_pixels(sample.name, _sample_pixels(image_samples().index(sample)), sample.credit),
            shapes,
            given=True,
        )

    @property
    def sheets(self) -> tuple[Sheet, ...]:
        return *self.others, Sheet(self.picture, self.shapes, self.strokes, self.draft, self.given)

    def known(self, key: object) -> Sheet | None:
        return next((sheet for sheet in self.sheets if sheet.picture.key == key), None)

    def showing(self, sheet: Sheet) -> "Document":
        """What is drawn on the image that leaves the screen is kept."""
        kept = (each for each in self.sheets if each.is_work or (each.shapes and each.picture.path))
        others = tuple(each for each in kept if each.picture.key != sheet.picture.key)
        return Document(sheet.picture, sheet.shapes, sheet.strokes, sheet.draft, sheet.given, self.settings, others)
