"""The public entries to pixel segmentation."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import as_numbers
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.inference import LOOPS
from minsum.segmentation.band import Subject
from minsum.segmentation.geometry import as_polygon, signed_area
from minsum.segmentation.grid import Grid
from minsum.segmentation.layer import FREE, OFF, ON, Layer
from minsum.segmentation.photo import Photo
from minsum.segmentation.pixels import Patch, Segmentation, improving
from minsum.segmentation.pixels import refine as refine_pixels
from minsum.segmentation.priors import Conflict, Priors
from minsum.segmentation.snake import Snake, fit_snake
from minsum.segmentation.strokes import stroke_points, strokes_of_each

MOST_OBJECTS = 1000
MOST_GRID_PIXELS = 4_000_000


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
    **options: Any,
) -> Segmentation:
    """Several objects solved together, so that none overlap. See `segment_rounds` for the options."""
    return deque(segment_rounds(image, polygons, areas, convex, **options), maxlen=1)[0]


def segment_rounds(
    image: ArrayLike | Photo,
    polygons: Sequence[ArrayLike],
    areas: Sequence[float | None] | None = None,
    convex: bool | Sequence[bool] = False,
    *,
    area_strength: float | Sequence[float] = math.inf,
    convex_strength: float | Sequence[float] = math.inf,
    foregrounds: Sequence[ArrayLike | None] | None = None,
    background: ArrayLike | None = None,
    refine: bool = True,
    snakes: Sequence[Snake] | None = None,
    loop: str = "trw",
    start: Segmentation | None = None,
    cancel: Cancel | None = None,
) -> Iterator[Segmentation]:
    """Yield the best masks after each round. The last is the answer of `segment_objects`.

    The strengths are costs for each pixel of wrong area and for each broken line; +inf makes a hard
    rule. These and `convex` may be given once or for each object. `foregrounds` and `background` are
    masks of strokes. With `refine` off, the masks are the filled snakes. `snakes` saves fitting them,
    and `start`, an earlier result on the same image, saves rounds. Raises Conflict if hard demands clash.
    """
    require_choice("loop", loop, LOOPS)
    photo, count = Photo.of(image), len(polygons)
    if not 1 <= count <= MOST_OBJECTS:
        raise InputError(f"Give from 1 to {MOST_OBJECTS:,} polygons, not {count}.")
    drawn = [as_polygon(polygon) for polygon in polygons]
    settings = zip(*(_for_each(value, count) for value in (areas, area_strength, convex, convex_strength)), strict=True)
    priors = [
        _priors(abs(signed_area(polygon)), photo.shape, *each) for polygon, each in zip(drawn, settings, strict=True)
    ]
    marked = [stroke_points(stroke, photo.shape) for stroke in _for_each(foregrounds, count)]
    strokes = strokes_of_each(marked, stroke_points(background, photo.shape), photo.shape[1])
    fitted = _for_each(snakes, count) if snakes else [fit_snake(photo, polygon, cancel=cancel) for polygon in drawn]
    if refine:
        subjects = [Subject(*each) for each in zip(drawn, fitted, priors, strokes, strict=True)]
        yield from refine_pixels(photo, subjects, loop, start, cancel)
    else:
        patches = tuple(Patch(snake.mask, np.zeros(2, np.int64), 1) for snake in fitted)
        energy = sum(snake.energy for snake in fitted)
        yield Segmentation(patches, photo.shape, energy, energy, snakes=tuple(fitted))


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
    if evidence.ndim != 2 or not 0 < evidence.size <= MOST_GRID_PIXELS or np.isnan(evidence).any():
        raise InputError(f"Costs must be an image of up to {MOST_GRID_PIXELS:,} numbers, with no NaN.")
    if not 0 <= smoothness < math.inf:
        raise InputError(f"The smoothness must be 0 or more, not {smoothness!r}.")
    shape = evidence.shape[0], evidence.shape[1]
    priors = _priors(evidence.size, shape, area, area_strength, convex, convex_strength)
    layer = Layer(np.select([evidence == np.inf, evidence == -np.inf], [OFF, ON], FREE), np.zeros(2, np.int64), priors)
    layer.costs[:], layer.weights[:] = np.where(layer.kinds == FREE, evidence[layer.ys, layer.xs], 0), smoothness
    return deque(improving(Grid([layer]), 1, shape, loop, None, cancel), maxlen=1)[0]


def _for_each(value: Any, count: int) -> list[Any]:
    if value is None or np.isscalar(value):
        return [value] * count
    if len(value) != count:
        raise InputError(f"Expected one setting for each of the {count} polygons, not {len(value)}.")
    return list(value)


def _priors(
    whole: float, shape: tuple[int, int], area: float | None, area_strength: float, convex: bool, convex_strength: float
) -> Priors:
    if area is not None and area > shape[0] * shape[1]:
        raise Conflict(f"An area of {area:,.0f} pixels does not fit in an image of {shape[0] * shape[1]:,}.")
    return Priors(area * whole if area and 0 < area < 1 else area, area_strength, convex_strength if convex else 0.0)
