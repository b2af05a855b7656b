"""The masks that follow an edit, their comparison under each prior, and their race. A Session does the work."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import minsum
from minsum.geometry.masks import Mask
from minsum.segmentation import CUT, MASK_SOLVERS
from minsum.segmentation.scene import Scene, SceneObject
from minsum.segmentation.stacking import Stacked, stacked
from minsum_app.sheets.document import Document
from minsum_app.timing.racing import Line, Report, duration, race_loops
from minsum_app.workspaces.segment.solving import Result

VARIANTS = {
    "Smoothness alone": (False, False),
    "With convexity": (False, True),
    "With area": (True, False),
    "With both": (True, True),
}
_UPDATE_SECONDS = 0.03  # The first rounds are rough, and the screen needs no more updates than this.
_MOST_SHARE_UPDATING = 0.05


@dataclass(frozen=True)
class Masks:
    document: Document  # As it was asked for.
    stacked: Stacked  # Its scene with the masks so far.
    seconds: float
    final: bool
    provisional: bool  # For a drag that is still under way.


@dataclass(frozen=True)
class Variant:
    name: str  # One of VARIANTS.
    solved: SceneObject


def standing(scene: Scene, shown: Scene) -> Scene:
    """A pending object keeps the mask that is on screen, until its new one comes."""
    stand_ins = (shown[each.id] for each in scene.pending if each.id in shown)
    kept = [each for each in stand_ins if each.mask is not None]
    return scene.with_objects(*kept) if kept else scene


def with_masks(masks: Masks, document: Document) -> Document:
    """Any document that waits for these very objects gets their masks, so that undo finds them as they were shown."""
    asked, solved = masks.document.scene, masks.stacked.scene
    waiting = (each for each in document.scene.pending if each.id in asked and asked[each.id] is each)
    answers = [solved[each.id] for each in waiting]
    return replace(document, scene=document.scene.with_objects(*answers)) if answers else document


def refine(outlined: Result, loop: str, shown: Stacked, cancel: minsum.Cancel | None) -> Iterator[Masks]:
    """The masks as they improve."""
    from minsum.segmentation.session import Answer, answered

    document = outlined.request.document
    began = time.perf_counter()
    answers: dict[int, Answer] = {}

    def masks(final: bool) -> Masks:
        nonlocal shown
        seconds = time.perf_counter() - began
        shown = stacked(standing(answered(document.scene, answers), shown.scene), shown)
        for id in answers:
            _trace_ahead(shown.masks.get(id))
        return Masks(document, shown, seconds, final, outlined.request.dragging)

    due = began + _UPDATE_SECONDS
    for update in _session(outlined, loop, cancel).updates(document.scene, _UPDATE_SECONDS):
        answers |= update
        if (start := time.perf_counter()) > due:
            yield masks(False)
            due = start + max(_UPDATE_SECONDS, (time.perf_counter() - start) / _MOST_SHARE_UPDATING)
    yield masks(True)


def compare(outlined: Result, loop: str, cancel: minsum.Cancel | None) -> Iterator[Variant]:
    """The poster's four results for the selected object by itself. With no area set, its polygon's stands in."""
    active = outlined.request.active
    assert active
    session = _session(outlined, loop, cancel)
    for name, (sized, convex) in VARIANTS.items():
        area = (active.area or active.drawn_area) if sized else None
        varied = active.refined().edited(area=area, convex=convex, settings=replace(active.settings, refine=True))
        yield Variant(name, session.solve(Scene((varied,)))[active.id])


def race(outlined: Result, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    """On the selected object, among its neighbours as they are."""
    active, scene = outlined.request.active, outlined.request.document.scene
    assert active
    start = time.perf_counter()
    session = _session(outlined, CUT, cancel)
    alone = scene.without(each.id for each in scene.pending).with_objects(active.edited())
    problem = session.problem(session.subjects(alone))
    summary = f"{problem.free_pixels:,} free pixels. Building costs: {duration(time.perf_counter() - start)}."
    solvers = MASK_SOLVERS if problem.can_be_cut else minsum.LOOPS
    for report in race_loops(problem.rounds, summary, budget, solvers):
        if report.final and not problem.can_be_cut:
            report = replace(report, lines=(*report.lines, Line(CUT, math.nan, (), remark="not with priors")))
        yield report


def _session(outlined: Result, loop: str, cancel: minsum.Cancel | None) -> minsum.Session:
    method, discard = outlined.request.choice
    photo = outlined.request.document.picture.photo
    return minsum.Session(photo, loop, method=method, discard=discard, snakes=outlined.snakes, cancel=cancel)


def _trace_ahead(mask: Mask | None) -> object:
    """A mask keeps its outline and measures, so the interface thread need not work them out."""
    return mask and mask.measures
