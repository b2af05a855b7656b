"""From a document to its outlines and its race, through the library's public functions."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

import minsum
from minsum.arrays import Array
from minsum_app.picture import Picture
from minsum_app.racing import Choice, Report, race_products
from minsum_app.workspaces.segment.document import Document, Shape

_EDGE_MAP_SIDE = 1600


@dataclass(frozen=True)
class Request:
    document: Document
    choice: Choice
    edge_map: bool = False


@dataclass(frozen=True)
class Outline:
    snake: minsum.Snake | None
    seconds: float = 0.0
    trouble: str = ""  # Why there is no snake.


@dataclass(frozen=True)
class Result:
    request: Request
    outlines: tuple[Outline, ...]
    edge_map: EdgeMap | None

    def by_drawing(self) -> dict[object, Outline]:
        return {shape.drawing: each for shape, each in zip(self.request.document.shapes, self.outlines, strict=True)}

    def snakes(self) -> list[minsum.Snake]:
        if trouble := next((outline.trouble for outline in self.outlines if outline.trouble), ""):
            raise minsum.InputError(trouble)
        return [outline.snake for outline in self.outlines if outline.snake]


@dataclass(frozen=True, eq=False)
class EdgeMap:
    levels: Array
    step: int


def solve(request: Request, previous: Result | None, cancel: minsum.Cancel | None) -> Iterator[Result]:
    """Outlines that `previous` already holds are not solved again."""
    document, known = request.document, {}
    if previous and _context(previous.request) == _context(request):
        known = previous.by_drawing()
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
    start = time.perf_counter()
    try:
        snake = _problem(request.document, shape, cancel).solve(*request.choice)
    except minsum.InputError as error:  # A polygon can pass through impossible shapes in mid-drag.
        return Outline(None, trouble=str(error))
    return Outline(snake, time.perf_counter() - start)


@lru_cache(maxsize=1)
def _edge_map(picture: Picture) -> EdgeMap:
    step = -(-max(picture.photo.shape) // _EDGE_MAP_SIDE)
    return EdgeMap((255 * picture.photo.edge_map(step)).astype(np.uint8), step)
