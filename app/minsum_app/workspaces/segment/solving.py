"""The selected object's snakes, which answer a gesture within a frame, and their race."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

import minsum
from minsum.arrays import Array
from minsum.segmentation.prompts import Polygon, Settings
from minsum.segmentation.scene import SceneObject
from minsum_app.picture import Picture
from minsum_app.sheets.document import Document
from minsum_app.timing.racing import Choice, Report, race_products

_EDGE_MAP_SIDE = 1600


@dataclass(frozen=True)
class Request:
    document: Document
    active: SceneObject | None
    choice: Choice
    dragging: bool = False
    edge_map: bool = False


@dataclass(frozen=True, eq=False)
class Outline:
    snake: minsum.Snake | None = None
    seconds: float = 0.0
    whole: bool = True  # If not, only the stretch round a dragged vertex was solved again.
    trouble: str = ""  # Why there is no snake.


@dataclass(frozen=True)
class Result:
    request: Request
    outlines: Mapping[Polygon, Outline]
    edge_map: EdgeMap | None

    @property
    def snakes(self) -> dict[tuple[Polygon, Settings], minsum.Snake]:
        """As a Session takes them."""
        active = self.request.active
        return {(each, active.settings): found.snake for each, found in self.outlines.items() if active and found.snake}


@dataclass(frozen=True, eq=False)
class EdgeMap:
    levels: Array
    step: int


def solve(request: Request, previous: Result | None, cancel: minsum.Cancel | None) -> Iterator[Result]:
    """Outlines that `previous` already holds are not solved again."""
    active, picture = request.active, request.document.picture
    known = previous.outlines if previous and _context(previous.request) == _context(request) else {}
    polygons = active.snapping if active else ()
    left_behind = [outline.snake for polygon, outline in known.items() if polygon not in polygons]
    near = left_behind[0] if request.dragging and len(left_behind) == 1 else None
    outlines = {}
    for polygon in polygons:
        outline = known.get(polygon)
        usable = outline and (outline.whole or request.dragging)
        outlines[polygon] = outline if outline and usable else _outline(request, polygon, near, cancel)
    yield Result(request, outlines, _edge_map(picture) if request.edge_map else None)


def race(
    picture: Picture, polygon: Polygon, settings: Settings, budget: float, cancel: minsum.Cancel | None
) -> Iterator[Report]:
    session = minsum.Session(picture.photo, cancel=cancel)
    start = time.perf_counter()
    problem = session.snake_problem(polygon, settings)
    seconds = time.perf_counter() - start
    problem.solve()  # If the outline crossed itself, this narrows the model to the one on screen.
    model = problem.model
    yield from race_products(model, f"{len(model)} points × {model.domains[0]} states", seconds, budget, cancel)


def _context(request: Request) -> object:
    active = request.active
    return request.document.picture, request.choice, active and (active.id, active.settings)


def _outline(request: Request, polygon: Polygon, near: minsum.Snake | None, cancel: minsum.Cancel | None) -> Outline:
    assert request.active
    start = time.perf_counter()
    try:
        session = minsum.Session(request.document.picture.photo, cancel=cancel)
        snake = session.snake_problem(polygon, request.active.settings, near).solve(*request.choice)
    except minsum.InputError as error:  # A polygon can pass through impossible shapes in mid-drag.
        return Outline(trouble=str(error))
    return Outline(snake, time.perf_counter() - start, whole=near is None or near.tightened)


@lru_cache(maxsize=1)
def _edge_map(picture: Picture) -> EdgeMap:
    step = -(-max(picture.photo.shape) // _EDGE_MAP_SIDE)
    return EdgeMap((255 * picture.photo.edge_map(step)).astype(np.uint8), step)
