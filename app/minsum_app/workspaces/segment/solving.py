"""From a document to its outlines and its race, through the library's public functions."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

import minsum
from minsum.arrays import Array
from minsum_app.picture import Picture
from minsum_app.racing import Choice, Report, race_products
from minsum_app.workspaces.segment.document import Box, Document, Shape
from minsum_app.workspaces.segment.groups import depths

_EDGE_MAP_SIDE = 1600


@dataclass(frozen=True)
class Request:
    document: Document
    choice: Choice
    edge_map: bool = False


@dataclass(frozen=True, eq=False)
class Outline:
    polygon: Array  # The snake's, or else as drawn.
    snake: minsum.Snake | None = None
    seconds: float = 0.0
    trouble: str = ""  # Why there is no snake, if there should be one.

    @cached_property
    def _bounds(self) -> list[float]:
        return [*self.polygon.min(axis=0).tolist(), *self.polygon.max(axis=0).tolist()]

    def box(self, steps: int) -> Box:
        """With a margin of so many steps of its lattice."""
        (left, top, right, bottom), margin = self._bounds, steps * (self.snake.step if self.snake else 1)
        return left - margin, top - margin, right + margin, bottom + margin


@dataclass(frozen=True)
class Result:
    request: Request
    outlines: tuple[Outline, ...]
    edge_map: EdgeMap | None

    @cached_property
    def depths(self) -> Array:
        return np.array(depths(self.request.document.shapes))

    @cached_property
    def by_drawing(self) -> dict[object, Outline]:
        return {shape.drawing: each for shape, each in zip(self.request.document.shapes, self.outlines, strict=True)}


@dataclass(frozen=True, eq=False)
class EdgeMap:
    levels: Array
    step: int


def solve(request: Request, previous: Result | None, cancel: minsum.Cancel | None) -> Iterator[Result]:
    """Outlines that `previous` already holds are not solved again."""
    document, known = request.document, {}
    if previous and _context(previous.request) == _context(request):
        known = previous.by_drawing
    outlines = tuple(known.get(shape.drawing) or _outline(request, shape, cancel) for shape in document.shapes)
    yield Result(request, outlines, _edge_map(document.picture) if request.edge_map else None)


def race(document: Document, shape: Shape, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    start = time.perf_counter()
    problem = _problem(document, shape, cancel)
    seconds = time.perf_counter() - start
    problem.solve()  # If the outline crossed itself, this narrows the model to the one on screen.
    model = problem.model
    yield from race_products(model, f"{len(model)} points × {model.domains[0]} states", seconds, budget, cancel)


def _context(request: Request) -> object:
    return request.document.picture, request.document.settings, request.choice


def _problem(document: Document, shape: Shape, cancel: minsum.Cancel | None) -> minsum.SnakeProblem:
    settings = document.settings
    return minsum.SnakeProblem(
        document.picture.photo,
        shape.points,
        settings.window,
        settings.energy,
        stiffness=settings.stiffness,
        pinned=sorted(shape.pinned),
        cancel=cancel,
    )


def _outline(request: Request, shape: Shape, cancel: minsum.Cancel | None) -> Outline:
    start, drawn = time.perf_counter(), np.array(shape.points, np.float64)
    try:
        if not shape.snapped:
            return Outline(drawn)
        snake = _problem(request.document, shape, cancel).solve(*request.choice)
    except minsum.InputError as error:  # A polygon can pass through impossible shapes in mid-drag.
        return Outline(drawn, trouble=str(error))
    return Outline(snake.polygon, snake, time.perf_counter() - start)


@lru_cache(maxsize=1)
def _edge_map(picture: Picture) -> EdgeMap:
    step = -(-max(picture.photo.shape) // _EDGE_MAP_SIDE)
    return EdgeMap((255 * picture.photo.edge_map(step)).astype(np.uint8), step)
