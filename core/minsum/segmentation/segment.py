"""The public entries to pixel segmentation."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.inference import LOOPS
from minsum.inference.model import Model
from minsum.polygons import signed_area
from minsum.segmentation.band import Subject
from minsum.segmentation.geometry import as_polygon, crossing_vertices, fill
from minsum.segmentation.grid import Grid
from minsum.segmentation.layer import FREE, MOST_FREE_PIXELS, OFF, ON, Layer
from minsum.segmentation.levels import coarse_grid, fine_grid, fitted_bands, improving, lattice_step
from minsum.segmentation.photo import Photo
from minsum.segmentation.priors import Conflict, Priors
from minsum.segmentation.result import Patch, Segmentation
from minsum.segmentation.snake import Snake, fit_snake
from minsum.segmentation.strokes import stroke_points, strokes_of_each

MOST_OBJECTS = 1000


def segment(
    image: ArrayLike | Photo,
    polygon: ArrayLike,
    area: float | None = None,
    convex: bool = False,
    *,
    foreground: ArrayLike | None = None,
    snake: Snake | None = None,
    **options: Any,
) -> Segmentation:
    """The mask of the object that a rough polygon of (x, y) points surrounds.

    `area` is a target in pixels or, under 1, a share of the polygon's area. `convex` forbids gaps along
    rows, columns and both diagonals. `foreground` is a mask of pixels that must be on. See
    `segment_objects` for the other options.
    """
    snakes = None if snake is None else [snake]
    return segment_objects(image, [polygon], [area], convex, foregrounds=[foreground], snakes=snakes, **options)


def segment_objects(
    image: ArrayLike | Photo,
    polygons: Sequence[ArrayLike],
    areas: Sequence[float | None] | None = None,
    convex: bool | Sequence[bool] = False,
    *,
    refine: bool = True,
    loop: str = "trw",
    start: Segmentation | None = None,
    **options: Any,
) -> Segmentation:
    """Several objects solved together, so that none overlap. See `PixelProblem` for the other options.

    With `refine` off, the masks are the filled snakes. `start`, an earlier result on the same image,
    saves rounds of the outer `loop`.
    """
    require_choice("loop", loop, LOOPS)
    if refine:
        return deque(PixelProblem(image, polygons, areas, convex, **options).solve(loop, start), maxlen=1)[0]
    photo = Photo.of(image)
    subjects = _subjects(photo, polygons, areas, convex, **options)
    if any(each.strokes or each.priors.sized or each.priors.convexity for each in subjects):
        raise InputError("Priors and strokes need refinement, which is switched off.")
    snakes = tuple(each.snake for each in subjects)
    patches, energy = (
        tuple(Patch.of_polygon(each.polygon, photo.shape) for each in snakes),
        sum(s.energy for s in snakes),
    )
    return Segmentation(patches, photo.shape, energy, energy, snakes=snakes)


class PixelProblem:
    """The pixel model of some objects, built and ready to solve.

    `area_strength` and `convex_strength` are costs for each pixel of wrong area and for each broken
    line; +inf, the default, makes a hard rule. These and `convex` may be given once or for each object.
    `foregrounds`, one for each object, and `background` are masks of strokes. `snakes` saves fitting
    them. Raises Conflict, here or in `solve`, if hard demands clash.
    """

    def __init__(
        self,
        image: ArrayLike | Photo,
        polygons: Sequence[ArrayLike],
        areas: Sequence[float | None] | None = None,
        convex: bool | Sequence[bool] = False,
        **options: Any,
    ) -> None:
        self._photo, self._cancel = Photo.of(image), options.get("cancel")
        subjects = _subjects(self._photo, polygons, areas, convex, **options)
        self._subjects, self._snakes = subjects, tuple(subject.snake for subject in subjects)
        self._step = lattice_step(subjects)
        try:
            self._build()
        except Conflict as conflict:
            self._start_over(conflict)

    def _build(self) -> None:
        self._bands = fitted_bands(self._photo, self._subjects, self._step, self._cancel)
        self._grid = coarse_grid(self._bands)

    def _start_over(self, conflict: Conflict) -> None:
        """Blocks of pixels can clash where the pixels do not, so only a conflict at full resolution stands."""
        if self._step == 1:
            raise conflict
        self._step = 1
        try:
            self._build()
        except Conflict:
            raise
        except InputError as too_large:
            raise conflict from too_large

    @property
    def model(self) -> Model:
        """On the snakes' lattice, which is the pixels themselves unless the objects are large."""
        return self._grid.model

    @property
    def free_pixels(self) -> int:
        return sum(int(np.count_nonzero(layer.kinds == FREE)) for layer in self._grid.layers)

    def rounds(self, loop: str = "trw", start: Segmentation | None = None) -> Iterator[Segmentation]:
        """The best masks on the lattice, after each round."""
        warm = start.warm if start else None
        while True:
            try:
                for result in improving(self._grid, self._step, self._photo.shape, loop, warm, self._cancel):
                    yield replace(result, snakes=self._snakes)
                return
            except Conflict:  # The bands may have been what stood in the way.
                if not [band for band in self._bands if band.loosen(crowded=True)]:
                    raise
                self._grid = coarse_grid(self._bands)

    def solve(self, loop: str = "trw", start: Segmentation | None = None) -> Iterator[Segmentation]:
        """`rounds`, and then those at full resolution if the lattice was coarser. The last is the answer."""
        try:
            for coarse in self.rounds(loop, start):
                yield coarse
            if self._step > 1:
                grid = fine_grid(self._photo, self._bands, coarse.patches)
                for result in improving(grid, 1, self._photo.shape, loop, None, self._cancel, polishing=True):
                    yield replace(result, snakes=self._snakes, warm=coarse.warm)
        except Conflict as conflict:
            self._start_over(conflict)
            yield from self.rounds(loop)


def _subjects(
    photo: Photo,
    polygons: Sequence[ArrayLike],
    areas: Sequence[float | None] | None,
    convex: bool | Sequence[bool],
    *,
    area_strength: float | Sequence[float] = math.inf,
    convex_strength: float | Sequence[float] = math.inf,
    foregrounds: Sequence[ArrayLike | None] | None = None,
    background: ArrayLike | None = None,
    snakes: Sequence[Snake] | None = None,
    cancel: Cancel | None = None,
) -> list[Subject]:
    count = len(polygons)
    if not 1 <= count <= MOST_OBJECTS:
        raise InputError(f"Give from 1 to {MOST_OBJECTS:,} polygons, not {count}.")
    drawn = [as_polygon(polygon) for polygon in polygons]
    settings = zip(*(_for_each(value, count) for value in (areas, area_strength, convex, convex_strength)), strict=True)
    priors = [
        _priors(partial(_enclosed, polygon, photo.shape), photo.shape, *each)
        for polygon, each in zip(drawn, settings, strict=True)
    ]
    marked = [stroke_points(stroke, photo.shape) for stroke in _for_each(foregrounds, count)]
    strokes = strokes_of_each(marked, stroke_points(background, photo.shape), photo.shape[1])
    fitted = _for_each(snakes, count) if snakes else [fit_snake(photo, polygon, cancel=cancel) for polygon in drawn]
    return [Subject(*each) for each in zip(drawn, fitted, priors, strokes, strict=True)]


def label_pixels(
    costs: ArrayLike,
    smoothness: float,
    area: float | None = None,
    convex: bool = False,
    *,
    area_strength: float = math.inf,
    convex_strength: float = math.inf,
    loop: str = "trw",
    cancel: Cancel | None = None,
) -> Segmentation:
    """The same priors on evidence of your own, with every pixel free.

    `costs[y, x]` is cost(on) − cost(off); +inf and -inf settle a pixel. Each pair of 8-neighbours that
    disagree pays `smoothness`. An `area` under 1 is a share of all pixels.
    """
    evidence = as_numbers(costs, "Costs")
    if evidence.ndim != 2 or not 0 < evidence.size <= MOST_FREE_PIXELS or np.isnan(evidence).any():
        raise InputError(f"Costs must be an image of up to {MOST_FREE_PIXELS:,} numbers, with no NaN.")
    if not 0 <= smoothness < math.inf:
        raise InputError(f"The smoothness must be 0 or more, not {smoothness!r}.")
    shape = evidence.shape[0], evidence.shape[1]
    priors = _priors(lambda: evidence.size, shape, area, area_strength, convex, convex_strength)
    layer = Layer(np.select([evidence == np.inf, evidence == -np.inf], [OFF, ON], FREE), np.zeros(2, np.int64), priors)
    layer.costs[:], layer.weights[:] = np.where(layer.kinds == FREE, evidence[layer.ys, layer.xs], 0), smoothness
    return deque(improving(Grid([layer]), 1, shape, loop, None, cancel), maxlen=1)[0]


def _for_each(value: Any, count: int) -> list[Any]:
    if value is None or np.isscalar(value):
        return [value] * count
    if len(value) != count:
        raise InputError(f"Expected one setting for each of the {count} polygons, not {len(value)}.")
    return list(value)


def _enclosed(polygon: Array, shape: tuple[int, int]) -> float:
    """A polygon that crosses itself has no plain area, so its pixels are counted."""
    return max(1, int(fill(polygon, shape).sum())) if crossing_vertices(polygon).any() else abs(signed_area(polygon))


def _priors(
    whole: Callable[[], float],
    shape: tuple[int, int],
    area: float | None,
    area_strength: float,
    convex: bool,
    convex_strength: float,
) -> Priors:
    if area is not None and not isinstance(area, int | float | np.integer | np.floating):
        raise InputError(f"An area must be a positive number, not {area!r}.")
    if area is not None and area > shape[0] * shape[1]:
        raise Conflict(f"An area of {area:,.0f} pixels does not fit in an image of {shape[0] * shape[1]:,}.")
    return Priors(area * whole() if area and 0 < area < 1 else area, area_strength, convex_strength if convex else 0.0)
