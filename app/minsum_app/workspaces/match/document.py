"""The two sets of points and the options, as frozen states."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from minsum.arrays import Array
from minsum_app.picture import Picture

Side = Literal["template", "scene"]
Point = tuple[float, float]
SIDES: tuple[Side, Side] = ("template", "scene")
SCALE_RANGES = (1.0, 1.1, 1.25, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0)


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
    scale: float = 1.0  # Sizes from 1 / scale to scale.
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
    size: float = 1.0  # How much the handle has enlarged the template.

    def sheet(self, side: Side) -> Sheet:
        return self.template if side == "template" else self.scene

    def with_sheet(self, side: Side, sheet: Sheet) -> Self:
        if side == "template":
            return replace(self, template=sheet, truth=None, size=1.0)
        name = sheet.path.name if sheet.path else self.name if sheet.picture else "Points"
        return replace(self, scene=sheet, truth=None, name=name)

    def with_point(self, side: Side, row: int, point: Point) -> Self:
        """Move a point or, one past the end, add one."""
        points = self.sheet(side).points
        truth = (*self.truth, -1) if self.truth and side == "template" and row == len(points) else self.truth
        return self._with_points(side, np.vstack([points[:row], [point], points[row + 1 :]]), truth)

    def without_point(self, side: Side, row: int) -> Self:
        truth = self.truth
        if truth and side == "template":
            truth = truth[:row] + truth[row + 1 :]
        elif truth:
            truth = tuple(-1 if each == row else each - (each > row) for each in truth)
        return self._with_points(side, np.delete(self.sheet(side).points, row, axis=0), truth)

    def turned(self, factor: complex) -> Self:
        """Rotate and scale the template about its centre, and widen the range of scales to suit."""
        points, size = self.template.points @ (1, 1j), self.size * abs(factor)
        points = (points - points.mean()) * factor + points.mean()
        needed = next((each for each in SCALE_RANGES if max(size, 1 / size) <= each * 1.001), SCALE_RANGES[-1])
        template = replace(self.template, points=np.c_[points.real, points.imag], picture=None)
        return replace(
            self, template=template, size=size, options=replace(self.options, scale=max(self.options.scale, needed))
        )

    def with_cutting(self, rows: Array) -> Self:
        """Some of the scene's points become the template."""
        return replace(self, template=Sheet(self.scene.points[rows]), truth=tuple(rows.tolist()), size=1.0)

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
        same_view = (
            self.name == GENERATED and not self.scene.picture and self.recipe.seed == recipe.seed and self.size == 1
        )
        scene = replace(self.scene, points=points) if same_view else Sheet(points)
        return replace(self, name=GENERATED, scene=scene, truth=truth, recipe=recipe, size=1.0)

    def _with_points(self, side: Side, points: Array, truth: tuple[int, ...] | None) -> Self:
        sheet = replace(self.sheet(side), points=points, edited=True)
        return (
            replace(self, template=sheet, truth=truth)
            if side == "template"
            else replace(self, scene=sheet, truth=truth)
        )


GENERATED = "Generated scene"
