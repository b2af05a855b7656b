"""The two sets of points or the two images, and the options, as frozen states."""

import cmath
import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from minsum.arrays import Array
from minsum.formats.points import Extras, PointTable
from minsum_app.picture import Picture

Side = Literal["template", "scene"]
Point = tuple[float, float]
SIDES: tuple[Side, Side] = ("template", "scene")
Pair = tuple[Point, Point]  # In the template's image, and in the scene's.
ANY_SIZE = 0.0, math.inf
GENERATED = "Generated scene"
_SHOWN_SIZES = 0.1, 10.0


class Identity:
    pass


@dataclass(frozen=True, eq=False)
class Sheet:
    """One set of points, and the picture behind it."""

    points: Array
    picture: Picture | None = None
    path: Path | None = None
    edited: bool = False  # By hand, since it was loaded.
    identity: Identity = field(default_factory=Identity)  # Kept through edits, so that the view stays where it is.
    extras: Extras = field(default_factory=Extras)

    @property
    def table(self) -> PointTable:
        return PointTable(self.points, self.extras)

    @property
    def is_an_image(self) -> bool:
        """And no more: any points were detected in it, and can be again."""
        from_table = self.path and self.picture and self.path.name != self.picture.name
        return bool(self.picture and not self.edited and not from_table)

    def bare(self) -> "Sheet":
        return Sheet(no_points(), self.picture, self.picture.path if self.picture else None)


def no_points() -> Array:
    return np.empty((0, 2))


@dataclass(frozen=True)
class Placement:
    """How the template is shown, to compare it with the scene by eye. It changes no coordinate and no answer."""

    angle: float = 0.0
    size: float = 1.0
    pivot: Point = (0.0, 0.0)

    @property
    def factor(self) -> complex:
        return cmath.rect(self.size, self.angle)

    def shown(self, points: Array) -> Array:
        return points if self.factor == 1 else _turned(points, self.factor, self.pivot)

    def own(self, point: Point) -> Point:
        """The template's coordinates for a place where it is shown."""
        x, y = point if self.factor == 1 else _turned(np.array([point]), 1 / self.factor, self.pivot)[0].tolist()
        return x, y


def _turned(points: Array, factor: complex, pivot: Point) -> Array:
    turned: Array = (points - pivot) @ [[factor.real, factor.imag], [-factor.imag, factor.real]] + pivot
    return turned


@dataclass(frozen=True)
class Recipe:
    """For a generated scene."""

    jitter: float = 1.5  # In thousandths of the scene's width.
    outliers: int = 380
    missing: float = 0.0
    seed: int = 0


@dataclass(frozen=True)
class Options:
    model: str = "default"
    method: str = "auto"  # The ring's product.
    sizes: tuple[float, float] = (1.0, 1.0)  # The least and greatest scale.
    mirror: bool = False
    elastic: bool = False


@dataclass(frozen=True)
class Document:
    name: str
    template: Sheet
    scene: Sheet
    truth: tuple[int, ...] | None = None  # Each template point's row in the scene, where that is known.
    recipe: Recipe = Recipe()
    options: Options = Options()
    placement: Placement = Placement()
    pins: tuple[Pair, ...] = ()
    forbidden: tuple[Pair, ...] = ()

    @property
    def aligning(self) -> bool:
        """Two images with no points are aligned. Otherwise the points are matched."""
        return all(sheet.picture and not len(sheet.points) for sheet in (self.template, self.scene))

    @property
    def scene_is_generated(self) -> bool:
        return self.name == GENERATED

    def asks_the_same_as(self, other: Self) -> bool:
        return replace(self, placement=other.placement) == other

    def sheet(self, side: Side) -> Sheet:
        return self.template if side == "template" else self.scene

    def placement_of(self, side: Side) -> Placement:
        return self.placement if side == "template" else Placement()

    def shown(self, side: Side) -> Array:
        """That side's points, where they are drawn."""
        return self.placement_of(side).shown(self.sheet(side).points)

    def with_sheet(self, side: Side, sheet: Sheet) -> Self:
        changed = replace(self, truth=None, pins=(), forbidden=())
        if side == "template":
            changed = replace(changed, template=sheet, placement=Placement())
        else:
            name = sheet.path.name if sheet.path else sheet.picture.name if sheet.picture else "Points"
            changed = replace(changed, scene=sheet, name=name)
        # Options that the user has not set follow the kinds of table.
        if (self.options.sizes, self.options.mirror) != self._usual_options:
            return changed
        sizes, mirror = changed._usual_options
        return replace(changed, options=replace(self.options, sizes=sizes, mirror=mirror))

    @property
    def _usual_options(self) -> tuple[tuple[float, float], bool]:
        return (ANY_SIZE, True) if self.template.extras.differs_in_kind(self.scene.extras) else (Options.sizes, False)

    def with_point(self, side: Side, row: int, point: Point) -> Self:
        """Move a point or, one past the end, add one."""
        sheet = self.sheet(side)
        truth = (*self.truth, -1) if self.truth and side == "template" and row == len(sheet.points) else self.truth
        return self._with_points(
            side, np.vstack([sheet.points[:row], [point], sheet.points[row + 1 :]]), sheet.extras, truth
        )

    def without_point(self, side: Side, row: int) -> Self:
        truth, sheet = self.truth, self.sheet(side)
        if truth and side == "template":
            truth = truth[:row] + truth[row + 1 :]
        elif truth:
            truth = tuple(-1 if each == row else each - (each > row) for each in truth)
        kept = np.delete(np.arange(len(sheet.points)), row)
        return self._with_points(side, sheet.points[kept], sheet.extras.taken(kept.tolist()), truth)

    @property
    def pivot(self) -> Point:
        """What the template is turned about: its centre when it was first turned."""
        x, y = self.template.points.mean(axis=0).tolist() if self.placement.factor == 1 else self.placement.pivot
        return x, y

    def turned(self, factor: complex) -> Self:
        """Show the template turned and scaled by so much more."""
        size, angle = cmath.polar(self.placement.factor * factor)
        return replace(self, placement=Placement(angle, min(max(size, _SHOWN_SIZES[0]), _SHOWN_SIZES[1]), self.pivot))

    def with_cutting(self, rows: Array) -> Self:
        """Some of the scene's points become the template."""
        cutting = Sheet(self.scene.points[rows], extras=self.scene.extras.taken(rows.tolist()))
        return replace(self.with_sheet("template", cutting), truth=tuple(rows.tolist()))

    def generated(self, recipe: Recipe) -> Self:
        """A scene that hides the template. A change to one ingredient leaves the others as they were."""
        own = self.template.points @ (1, 1j)
        if len(own) < 2 or not np.ptp(own.real) + np.ptp(own.imag):
            return replace(self, recipe=recipe)
        own -= own.mean()
        width, rng = 5.5 * abs(own).max(), np.random.default_rng(recipe.seed)
        images = own * np.exp(2j * np.pi * rng.random()) + width * (rng.uniform(0.25, 0.75, 2) @ (1, 1j))
        images += recipe.jitter * width / 1000 * (rng.normal(size=(len(own), 2)) @ (1, 1j))
        present = rng.permutation(len(own)) >= round(recipe.missing * len(own))
        points = np.vstack([np.c_[images.real, images.imag][present], width * rng.random((recipe.outliers, 2))])
        truth = tuple(np.where(present, present.cumsum() - 1, -1).tolist())
        same_view = self.scene_is_generated and self.recipe.seed == recipe.seed
        scene = replace(self.scene, points=points) if same_view else Sheet(points)
        return replace(self.with_sheet("scene", scene), name=GENERATED, truth=truth, recipe=recipe)

    def _with_points(self, side: Side, points: Array, extras: Extras, truth: tuple[int, ...] | None) -> Self:
        sheet = replace(self.sheet(side), points=points, extras=extras, edited=True)
        if side == "template":
            return replace(self, template=sheet, truth=truth)
        return replace(self, scene=sheet, truth=truth)
