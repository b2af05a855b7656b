"""From outlines to pixel masks, their comparison and their race, through the library's public functions."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from operator import or_

import numpy as np
from PIL import Image, ImageDraw

import minsum
from minsum.arrays import Array
from minsum_app.racing import Report, duration, race_loops
from minsum_app.workspaces.segment.document import Document, Stroke
from minsum_app.workspaces.segment.solving import Result

Contours = tuple[Sequence[Array], ...]  # For each object, the loops round it and round its holes.
VARIANTS = {
    "Smoothness alone": (False, False),
    "With convexity": (False, True),
    "With area": (True, False),
    "With both": (True, True),
}
_UPDATE_SECONDS = 0.03  # The first rounds are rough, and the screen needs no more updates than this.


@dataclass(frozen=True)
class Masks:
    document: Document
    segmentation: minsum.Segmentation | None
    contours: Contours = ()
    seconds: float = 0.0
    trouble: str = ""  # Why there is no mask.
    variant: str = ""  # One of VARIANTS, or none for the document as it is.
    final: bool = True


def refine(
    outlined: Result, loop: str, start: minsum.Segmentation | None, cancel: minsum.Cancel | None
) -> Iterator[Masks]:
    """The masks as they improve."""
    document, began = outlined.request.document, time.perf_counter()
    shown, latest, due = None, None, began + _UPDATE_SECONDS
    try:
        for latest in _rounds(outlined, loop, start, cancel):
            if time.perf_counter() > due and latest.patches is not shown:
                yield Masks(document, latest, _contours(latest), time.perf_counter() - began, final=False)
                shown, due = latest.patches, time.perf_counter() + _UPDATE_SECONDS
    except minsum.InputError as error:
        yield Masks(document, None, trouble=str(error))
    else:
        seconds = time.perf_counter() - began
        yield Masks(document, latest, _contours(latest) if latest else (), seconds)


def final_mask(outlined: Result, masks: Masks | None, loop: str, cancel: minsum.Cancel | None) -> Array:
    """`masks` are the final ones for these outlines, if they are known already."""
    document = outlined.request.document
    if not (document.settings.refine and document.shapes):
        blank = np.zeros(document.picture.pixels.shape[:2], np.bool_)
        return reduce(or_, (snake.mask for snake in outlined.snakes()), blank)
    if masks is None:
        *_, masks = refine(outlined, loop, None, cancel)
    if not masks.segmentation:
        raise minsum.InputError(f"There is no mask to save. {masks.trouble}")
    return masks.segmentation.mask


def compare(outlined: Result, index: int, loop: str, cancel: minsum.Cancel | None) -> Iterator[Masks]:
    """The poster's four results for one object. With no area set, its polygon's stands in."""
    document = outlined.request.document
    shape = document.shapes[index]
    strokes = tuple(replace(stroke, owner=0 if stroke.owner == index else None) for stroke in document.strokes)
    for name, (sized, convex) in VARIANTS.items():
        varied = replace(shape, area=(shape.area or shape.polygon_area) if sized else None, convex=convex)
        request = replace(outlined.request, document=replace(document, shapes=(varied,), strokes=strokes))
        for masks in refine(Result(request, outlined.outlines[index : index + 1], None), loop, None, cancel):
            yield replace(masks, variant=name)


def race(outlined: Result, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    start = time.perf_counter()
    problem = _problem(outlined, cancel)
    summary = f"{problem.free_pixels:,} free pixels. Building costs: {duration(time.perf_counter() - start)}."
    yield from race_loops(problem.rounds, summary, budget)


def _rounds(
    outlined: Result, loop: str, start: minsum.Segmentation | None, cancel: minsum.Cancel | None
) -> Iterator[minsum.Segmentation]:
    return _problem(outlined, cancel).solve(loop, start)


def _problem(outlined: Result, cancel: minsum.Cancel | None) -> minsum.PixelProblem:
    document = outlined.request.document
    shapes = document.shapes
    marks = _marks(document.strokes, document.picture.photo.shape) if document.strokes else {}
    return minsum.PixelProblem(
        document.picture.photo,
        [shape.points for shape in shapes],
        [shape.area for shape in shapes],
        [shape.convex for shape in shapes],
        area_strength=[shape.area_strength for shape in shapes],
        convex_strength=[shape.convex_strength for shape in shapes],
        foregrounds=[marks.get(index) for index in range(len(shapes))],
        background=marks.get(None),
        snakes=outlined.snakes(),
        cancel=cancel,
    )


@lru_cache(maxsize=1)
def _marks(strokes: tuple[Stroke, ...], shape: tuple[int, int]) -> dict[int | None, Array]:
    """A mask for each owner."""
    owners = list({stroke.owner: None for stroke in strokes})
    sheet = Image.new("L" if len(owners) < 256 else "I", shape[::-1])
    pen = ImageDraw.Draw(sheet)
    for stroke in strokes:
        ink, points = owners.index(stroke.owner) + 1, [(round(x), round(y)) for x, y in stroke.points]
        pen.line(points, ink, max(1, round(2 * stroke.radius)))
        pen.point(points, ink)
        for point in points:
            pen.circle(point, max(stroke.radius - 0.5, 0), ink)
    inks = np.asarray(sheet)
    return {owner: inks == ink for ink, owner in enumerate(owners, 1)}


def _contours(segmentation: minsum.Segmentation) -> Contours:
    return tuple(patch.contours() for patch in segmentation.patches)
