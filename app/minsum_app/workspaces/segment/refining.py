"""The masks that follow an edit, their comparison under each prior, and their race. A Session does the work."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import minsum
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.segmentation import CUT, MASK_SOLVERS
from minsum.segmentation.prompts import Prompt
from minsum.segmentation.scene import Scene, SceneObject
from minsum.segmentation.stacking import Stacked, stacked
from minsum_app.picture import Picture
from minsum_app.sheets.document import Document
from minsum_app.timing.racing import Line, Report, duration, race_loops
from minsum_app.workspaces.segment.solving import Result

_PRIORS = {"With convexity": (False, True), "With area": (True, False), "With both": (True, True)}
_PLAIN, _COLOUR, _MODEL, _BLEND = "Smoothness alone", "Colour alone", "The model alone", "Colour and the model"
VARIANTS = (_PLAIN, *_PRIORS)
VARIANTS_WITH_MODEL = (_COLOUR, _MODEL, _BLEND, *_PRIORS)
_UPDATE_SECONDS = 0.03  # The first rounds are rough, and the screen needs no more updates than this.
_MOST_SHARE_UPDATING = 0.05
_Step = TypeVar("_Step")


@dataclass(frozen=True)
class Masks:
    document: Document  # As it was asked for.
    stacked: Stacked  # Its scene with the masks so far.
    seconds: float
    final: bool
    provisional: bool  # For a drag that is still under way.
    by_model: bool


@dataclass(frozen=True)
class Variant:
    name: str  # One of VARIANTS or VARIANTS_WITH_MODEL.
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


def by_model_or_colour(
    work: Callable[[minsum.LearnedModel | None], Iterator[_Step]], model: minsum.LearnedModel | None
) -> Iterator[_Step]:
    """The work starts again by colour if the model is not ready. One that has failed is reported by its own worker."""
    from minsum.segmentation.evidence.learned.model import NotEncoded

    if model:
        with suppress(NotEncoded, minsum.ModelError):
            yield from work(model)
            return
    yield from work(None)


def refine(
    outlined: Result, loop: str, shown: Stacked, cancel: minsum.Cancel | None, model: minsum.LearnedModel | None
) -> Iterator[Masks]:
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
        return Masks(document, shown, seconds, final, outlined.request.dragging, model is not None)

    due = began + _UPDATE_SECONDS
    for update in _session(outlined, loop, cancel, model).updates(document.scene, _UPDATE_SECONDS):
        answers |= update
        if (start := time.perf_counter()) > due:
            yield masks(False)
            due = start + max(_UPDATE_SECONDS, (time.perf_counter() - start) / _MOST_SHARE_UPDATING)
    yield masks(True)


def compare(
    outlined: Result, loop: str, cancel: minsum.Cancel | None, model: minsum.LearnedModel | None
) -> Iterator[Variant]:
    """The poster's four results for the selected object by itself, and what each source of evidence gives.

    With no area set, its polygon's stands in.
    """
    active = outlined.request.active
    assert active
    plain = active.refined().edited(area=None, convex=False, settings=replace(active.settings, refine=True))

    def solved(each: SceneObject, model: minsum.LearnedModel | None) -> SceneObject:
        return _session(outlined, loop, cancel, model).solve(Scene((each,)))[each.id]

    yield Variant(_COLOUR if model else _PLAIN, solved(plain, None))
    if model:
        yield Variant(_MODEL, replace(plain, mask=_by_model_alone(model, outlined.request.document.picture, plain)))
        yield Variant(_BLEND, solved(plain, model))
    for name, (sized, convex) in _PRIORS.items():
        area = (active.area or active.drawn_area) if sized else None
        yield Variant(name, solved(plain.edited(area=area, convex=convex), model))


def _by_model_alone(model: minsum.LearnedModel, picture: Picture, each: SceneObject) -> Mask:
    """The mask that it rates best, for the object's prompt or else for the box round its polygons."""
    from minsum.segmentation.evidence.learned.model import WHOLE
    from minsum.segmentation.evidence.learned.views import view_of

    box = Box.holding(polygon.box for polygon in each.polygons)
    guesses = model.guesses(
        picture.photo.guided_by(each.settings.channels), view_of(box, picture.shape), each.prompt or Prompt(box)
    )
    return max(guesses[WHOLE:], key=lambda guess: guess.expected_iou).mask


def race(
    outlined: Result, budget: float, cancel: minsum.Cancel | None, model: minsum.LearnedModel | None
) -> Iterator[Report]:
    """On the selected object, among its neighbours as they are."""
    active, scene = outlined.request.active, outlined.request.document.scene
    assert active
    start = time.perf_counter()
    session = _session(outlined, CUT, cancel, model)
    alone = scene.without(each.id for each in scene.pending).with_objects(active.edited())
    problem = session.problem(session.subjects(alone))
    summary = f"{problem.free_pixels:,} free pixels. Building costs: {duration(time.perf_counter() - start)}."
    solvers = MASK_SOLVERS if problem.can_be_cut else minsum.LOOPS
    for report in race_loops(problem.rounds, summary, budget, solvers):
        if report.final and not problem.can_be_cut:
            report = replace(report, lines=(*report.lines, Line(CUT, math.nan, (), remark="not with priors")))
        yield report


def _session(
    outlined: Result, loop: str, cancel: minsum.Cancel | None, model: minsum.LearnedModel | None
) -> minsum.Session:
    method, discard = outlined.request.choice
    photo = outlined.request.document.picture.photo
    evidence = model or "colour"
    return minsum.Session(
        photo, loop, method=method, discard=discard, evidence=evidence, snakes=outlined.snakes, cancel=cancel
    )


def _trace_ahead(mask: Mask | None) -> object:
    """A mask keeps its outline and measures, so the interface thread need not work them out."""
    return mask and mask.measures
