"""From outlines to pixel masks, their comparison and their race, through the library's public functions."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

import minsum
from minsum.arrays import Array
from minsum.formats.objects.outlined import Measures, measure
from minsum_app.racing import Report, duration, race_loops
from minsum_app.workspaces.segment.document import Document, Stroke
from minsum_app.workspaces.segment.groups import Group, connected, meeting
from minsum_app.workspaces.segment.solving import Result

VARIANTS = {
    "Smoothness alone": (False, False),
    "With convexity": (False, True),
    "With area": (True, False),
    "With both": (True, True),
}
_UPDATE_SECONDS = 0.03  # The first rounds are rough, and the screen needs no more updates than this.
_NEAR, _STROKE_REACH = 4, 70  # Lattice steps.


@dataclass(frozen=True, eq=False)
class Piece:
    """One object's mask."""

    patch: minsum.Patch | None = None
    loops: Sequence[Array] = ()  # Round it and round its holes.
    measures: Measures = field(default_factory=Measures)
    trouble: str = ""  # Why there is none.

    @classmethod
    def of(cls, patch: minsum.Patch) -> Piece:
        loops = patch.contours()
        return cls(patch, loops, measure(loops))


@dataclass(frozen=True)
class Masks:
    document: Document
    pieces: tuple[Piece | None, ...]  # None for an object whose turn has not come.
    seconds: float = 0.0
    final: bool = True
    variant: str = ""  # One of VARIANTS, or none for the document as it is.
    solved: Mapping[object, tuple[Piece, ...]] = field(
        default_factory=dict
    )  # For each group, by all that it depends on.
    groups: Sequence[Group] = ()
    warm: tuple[Group, minsum.Segmentation] | None = None

    @property
    def trouble(self) -> str:
        faults = ((number, piece.trouble) for number, piece in enumerate(self.pieces, 1) if piece and piece.trouble)
        return next((f"Object {number}: " * (len(self.pieces) > 1) + trouble for number, trouble in faults), "")


def refine(outlined: Result, loop: str, before: Masks | None, cancel: minsum.Cancel | None) -> Iterator[Masks]:
    """The masks as they improve. Groups that are as they were `before` are not solved again."""
    document, began = outlined.request.document, time.perf_counter()
    before = before if before and before.document.picture is document.picture else Masks(document, ())
    pieces, solved, due = dict[int, Piece](), dict[object, tuple[Piece, ...]](), began + _UPDATE_SECONDS
    first_groups = groups = groups_of(outlined)
    warm = before.warm

    def masks(final: bool) -> Masks:
        found = tuple(map(pieces.get, range(len(document.shapes))))
        return Masks(
            document,
            found,
            time.perf_counter() - began,
            final,
            solved=solved if final else {**before.solved, **solved},
            groups=first_groups,
            warm=warm,
        )

    while groups:
        keys = {group: _key(outlined, group, loop) for group in groups}
        for group in sorted(groups, key=lambda group: keys[group] not in before.solved):
            found, shown = before.solved.get(keys[group]), None
            try:
                start = warm[1] if warm and warm[0] == group else None
                for latest in () if found else _rounds(outlined, group, loop, start, cancel):
                    if time.perf_counter() > due and latest.patches is not shown:
                        drawing = time.perf_counter()
                        pieces.update(zip(group, map(Piece.of, latest.patches), strict=True))
                        yield masks(False)
                        shown, due = (
                            latest.patches,
                            time.perf_counter() + max(_UPDATE_SECONDS, 20 * (time.perf_counter() - drawing)),
                        )
                if not found:
                    found = tuple(Piece.of(patch.cropped(document.picture.shape)) for patch in latest.patches)
                    warm = group, latest
            except minsum.InputError as error:
                found = (Piece(trouble=str(error)),) * len(group)
            solved[keys[group]] = found
            pieces.update(zip(group, found, strict=True))
        groups = _run_together(outlined, groups, pieces)
    yield masks(True)


def groups_of(outlined: Result) -> list[Group]:
    refined = [number for number in range(len(outlined.outlines)) if _is_refined(outlined, number)]
    boxes = np.array([outlined.outlines[number].box(_NEAR) for number in refined]).reshape(-1, 4)
    alone = [(number,) for number in range(len(outlined.outlines)) if not _is_refined(outlined, number)]
    depths = outlined.depths[refined]
    return connected(refined, meeting(boxes, boxes) & (depths[:, None] == depths)) + alone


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


def race(outlined: Result, index: int, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    """On one object and those that it touches."""
    start = time.perf_counter()
    problem = _problem(outlined, next(group for group in groups_of(outlined) if index in group), cancel)
    summary = f"{problem.free_pixels:,} free pixels. Building costs: {duration(time.perf_counter() - start)}."
    yield from race_loops(problem.rounds, summary, budget)


def _is_refined(outlined: Result, number: int) -> bool:
    return outlined.request.document.settings.refine and outlined.outlines[number].snake is not None


def _run_together(outlined: Result, groups: list[Group], pieces: Mapping[int, Piece]) -> list[Group]:
    """The groups again if priors or strokes made some masks reach into others, and else none."""
    groups = [group for group in groups if _is_refined(outlined, group[0])]
    owned = [(at, patch) for at, group in enumerate(groups) for number in group if (patch := pieces[number].patch)]
    boxes = np.array([(*patch.origin, *(patch.origin + patch.mask.shape[::-1] - 1)) for _, patch in owned]).reshape(
        -1, 4
    )
    depths = [outlined.depths[group[0]] for group in groups]
    clashing = np.zeros((len(groups), len(groups)), np.bool_)
    for first, second in np.argwhere(np.triu(meeting(boxes, boxes), 1)).tolist():
        (one, patch), (other, rival) = owned[first], owned[second]
        clashing[one, other] |= one != other and depths[one] == depths[other] and patch.overlaps(rival)
    merged = connected(range(len(groups)), clashing) if clashing.any() else []
    alone = [(number,) for number in pieces if merged and not _is_refined(outlined, number)]
    return [tuple(sorted(number for at in each for number in groups[at])) for each in merged] + alone


def _strokes_near(outlined: Result, group: Group) -> tuple[Stroke, ...]:
    """Owners count within the group, and other objects' strokes are background to it."""
    strokes = outlined.request.document.strokes
    strokes = tuple(
        each for each in strokes if each.owner is None or outlined.depths[each.owner] == outlined.depths[group[0]]
    )
    if not strokes or not _is_refined(outlined, group[0]):
        return ()
    own = [stroke.box for stroke in strokes if stroke.owner in group]
    reach = np.array([outlined.outlines[number].box(_STROKE_REACH) for number in group] + own)
    near = meeting(np.array([stroke.box for stroke in strokes]), reach).any(axis=1)
    owners = dict(zip(group, range(len(group)), strict=True))
    return tuple(replace(each, owner=owners.get(each.owner)) for each, kept in zip(strokes, near, strict=True) if kept)  # type: ignore[arg-type]


def _key(outlined: Result, group: Group, loop: str) -> object:
    document = outlined.request.document
    objects = tuple((outlined.outlines[number], document.shapes[number].priors) for number in group)
    return objects, _strokes_near(outlined, group), loop


def _rounds(
    outlined: Result, group: Group, loop: str, start: minsum.Segmentation | None, cancel: minsum.Cancel | None
) -> Iterator[minsum.Segmentation]:
    if _is_refined(outlined, group[0]):
        return _problem(outlined, group, cancel).solve(loop, start)
    outline, shape = outlined.outlines[group[0]], outlined.request.document.picture.shape
    if outline.trouble:
        raise minsum.InputError(outline.trouble)
    return iter([minsum.Segmentation((minsum.Patch.of_polygon(outline.polygon, shape),), shape, 0, 0)])


def _problem(outlined: Result, group: Group, cancel: minsum.Cancel | None) -> minsum.PixelProblem:
    document, strokes = outlined.request.document, _strokes_near(outlined, group)
    shapes = [document.shapes[number] for number in group]
    marks = _marks(strokes, document.picture.shape) if strokes else {}
    return minsum.PixelProblem(
        document.picture.photo,
        [shape.points for shape in shapes],
        [shape.area for shape in shapes],
        [shape.convex for shape in shapes],
        area_strength=[shape.area_strength for shape in shapes],
        convex_strength=[shape.convex_strength for shape in shapes],
        foregrounds=[marks.get(index) for index in range(len(shapes))],
        background=marks.get(None),
        snakes=[outlined.outlines[number].snake for number in group],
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
