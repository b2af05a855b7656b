"""The short ways into segmentation, for polygons and arrays. They build a scene, and a Session solves it."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import as_numbers
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.geometry.boxes import Box, meeting_pairs
from minsum.geometry.masks import EMPTY, Mask
from minsum.geometry.polygons import as_polygon
from minsum.segmentation import CUT, MASK_SOLVERS
from minsum.segmentation.evidence.colour import fit_colours
from minsum.segmentation.evidence.learned.model import LearnedModel, model_for
from minsum.segmentation.photo import Photo
from minsum.segmentation.pixels.layer import FREE, MOST_FREE_PIXELS, OFF, ON, Layer
from minsum.segmentation.pixels.problem import JointProblem
from minsum.segmentation.pixels.solving import Level, improving
from minsum.segmentation.priors import Conflict
from minsum.segmentation.prompts import Marks, Polygon, Prompt, Settings
from minsum.segmentation.result import Patch, Segmentation
from minsum.segmentation.scene import MOST_OBJECTS, Scene, SceneObject
from minsum.segmentation.session import Answer, Session, Snakes, answered
from minsum.segmentation.snake.problem import Snake
from minsum.segmentation.stacking import nested, stacked
from minsum.segmentation.starting.objects import box_prompt, click_prompt, prompted_object
from minsum.segmentation.subjects import checked_priors


class Demands(TypedDict, total=False):
    """Strengths are costs for each pixel of wrong area and for each broken line, given once or for each object.

    +inf, the default, makes a hard rule. `foregrounds`, one for each object, and `background` are masks of strokes.
    """

    area_strength: float | Sequence[float]
    convex_strength: float | Sequence[float]
    foregrounds: Sequence[ArrayLike | None] | None
    background: ArrayLike | None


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
    evidence: str | LearnedModel = "colour",
    refine: bool = True,
    loop: str = CUT,
    start: Segmentation | None = None,
    snakes: Sequence[Snake] | None = None,
    cancel: Cancel | None = None,
    **demands: Unpack[Demands],
) -> Segmentation:
    """Several objects solved together, so that none overlap unless one lies inside another.

    `evidence` is "colour", "learned" or a LearnedModel. With `refine` off, the masks are the filled snakes. `snakes`
    saves fitting them. `start`, an earlier result on the same image, saves rounds of an outer `loop`. Raises Conflict
    if hard demands clash.
    """
    photo = Photo.of(image)
    scene = demanding(scene_of(polygons), photo.shape, areas, convex, refine, **demands)
    session = Session(photo, loop, evidence=evidence, snakes=_known(scene, snakes), start=start, cancel=cancel)
    return _solved(session, scene)


def segment_box(
    image: ArrayLike | Photo,
    box: ArrayLike,
    area: float | None = None,
    convex: bool = False,
    *,
    evidence: str | LearnedModel = "colour",
    reading: int = 0,
    cancel: Cancel | None = None,
) -> Segmentation:
    """The mask of the object that the box (x0, y0, x1, y1) fits round, where those are its first and last pixels.

    `reading=1` and up give other things that the box may mean. `area`, `convex` and `evidence` are as for
    `segment`.
    """
    return _prompted(image, replace(box_prompt(box), reading=reading), area, convex, evidence, cancel)


def segment_at(
    image: ArrayLike | Photo,
    inside: ArrayLike,
    outside: ArrayLike = (),
    area: float | None = None,
    convex: bool = False,
    *,
    evidence: str | LearnedModel = "colour",
    reading: int = 0,
    cancel: Cancel | None = None,
) -> Segmentation:
    """The mask of the object that holds the (x, y) points `inside`, and none of those `outside`.

    One point may mean a part or the whole: `reading=1` and up give the less likely ones, and go round.
    """
    return _prompted(image, replace(click_prompt(inside, outside), reading=reading), area, convex, evidence, cancel)


def _prompted(
    image: ArrayLike | Photo,
    prompt: Prompt,
    area: float | None,
    convex: bool,
    evidence: str | LearnedModel,
    cancel: Cancel | None,
) -> Segmentation:
    photo = Photo.of(image)
    scene = Scene((prompted_object(1, photo, prompt, model_for(evidence), cancel),))
    return _solved(
        Session(photo, evidence=evidence, cancel=cancel), demanding(scene, photo.shape, [area], convex, True)
    )


def _solved(session: Session, scene: Scene) -> Segmentation:
    return segmentation_of(session, scene, session.answers(scene))


def segmentation_of(session: Session, scene: Scene, answers: Mapping[int, Answer]) -> Segmentation:
    """Of the scene's objects, in its order. Raises the first error among them."""
    ordered = [answers[each.id] for each in scene.objects]
    for answer in ordered:
        if answer.error:
            raise answer.error
    masks = stacked(answered(scene, {each.id: answers[each.id] for each in scene.objects})).masks
    return Segmentation(
        tuple(Patch.of(masks[each.id]) for each in scene.objects),
        session.photo.shape,
        sum(answer.energy for answer in ordered),
        sum(answer.bound for answer in ordered),
        max(answer.rounds for answer in ordered),
        tuple(snake for answer in ordered for snake in answer.snakes),
        session.latest.warm if session.latest else None,
    )


class PixelProblem(JointProblem):
    """One pixel model in which all these objects exclude each other. The arguments are those of `segment_objects`."""

    def __init__(
        self,
        image: ArrayLike | Photo,
        polygons: Sequence[ArrayLike],
        areas: Sequence[float | None] | None = None,
        convex: bool | Sequence[bool] = False,
        *,
        snakes: Sequence[Snake] | None = None,
        cancel: Cancel | None = None,
        **demands: Unpack[Demands],
    ) -> None:
        photo = Photo.of(image)
        scene = demanding(scene_of(polygons), photo.shape, areas, convex, True, **demands)
        subjects = Session(photo, snakes=_known(scene, snakes), cancel=cancel).subjects(scene)
        super().__init__(photo, subjects, fit_colours, cancel)


def demanding(
    scene: Scene,
    shape: tuple[int, int],
    areas: Sequence[float | None] | None,
    convex: bool | Sequence[bool],
    refine: bool,
    *,
    area_strength: float | Sequence[float] = math.inf,
    convex_strength: float | Sequence[float] = math.inf,
    foregrounds: Sequence[ArrayLike | None] | None = None,
    background: ArrayLike | None = None,
) -> Scene:
    """The scene with these demands on its objects. Those that are not pending, or not snapped, are left alone."""
    outside = _stroke_mask(background, shape)
    columns = (_for_each(value, scene) for value in (areas, area_strength, convex, convex_strength, foregrounds))
    demanded = []
    for each, area, of_area, is_convex, of_convexity, foreground in zip(scene.objects, *columns, strict=True):
        if not each.pending or not each.snapped:
            continue
        priors = checked_priors(shape, area, of_area, of_convexity if is_convex else 0.0)
        inside = _stroke_mask(foreground, shape)
        if not refine and (priors or inside or outside):
            raise InputError("Priors and strokes need refinement, which is switched off.")
        own = replace(each, area=area, area_strength=of_area, convex=bool(is_convex), convex_strength=of_convexity)
        marks = Marks(inside, outside | (each.marks.outside - inside))
        demanded.append(replace(own, marks=marks, settings=Settings(refine=refine, channels=each.settings.channels)))
    _require_distinct_marks(demanded)
    return scene.with_objects(*demanded)


def label_pixels(
    costs: ArrayLike,
    smoothness: float,
    area: float | None = None,
    convex: bool = False,
    *,
    area_strength: float = math.inf,
    convex_strength: float = math.inf,
    loop: str = CUT,
    cancel: Cancel | None = None,
) -> Segmentation:
    """The same priors on evidence of your own, with every pixel free.

    `costs[y, x]` is cost(on) − cost(off); +inf and -inf settle a pixel. Each pair of 8-neighbours that
    disagree pays `smoothness`. An `area` under 1 is a share of all pixels.
    """
    require_choice("loop", loop, MASK_SOLVERS)
    evidence = as_numbers(costs, "Costs")
    if evidence.ndim != 2 or not 0 < evidence.size <= MOST_FREE_PIXELS or np.isnan(evidence).any():
        raise InputError(f"Costs must be an image of up to {MOST_FREE_PIXELS:,} numbers, with no NaN.")
    if not 0 <= smoothness < math.inf:
        raise InputError(f"The smoothness must be 0 or more, not {smoothness!r}.")
    shape = evidence.shape[0], evidence.shape[1]
    priors = checked_priors(shape, area, area_strength, convex_strength if convex else 0.0)
    if priors.area is not None and priors.area < 1:
        priors = replace(priors, area=priors.area * evidence.size)
    layer = Layer(np.select([evidence == np.inf, evidence == -np.inf], [OFF, ON], FREE), np.zeros(2, np.int64), priors)
    layer.costs[:] = np.where(layer.kinds == FREE, evidence[layer.ys, layer.xs], 0)
    layer.weights[:] = smoothness
    return deque(improving(Level([layer], 1, shape), loop, None, cancel), maxlen=1)[0]


def scene_of(polygons: Sequence[ArrayLike]) -> Scene:
    if not 1 <= len(polygons) <= MOST_OBJECTS:
        raise InputError(f"Give from 1 to {MOST_OBJECTS:,} polygons, not {len(polygons)}.")
    objects = (SceneObject(id, (Polygon.of(as_polygon(each)),)) for id, each in enumerate(polygons, 1))
    return Scene().with_objects(*objects)


def _known(scene: Scene, snakes: Sequence[Snake] | None) -> Snakes:
    pairs = zip(scene.objects, _for_each(snakes or None, scene), strict=True)
    return {(each.polygons[0], each.settings): snake for each, snake in pairs if snake}


def _for_each(value: Any, scene: Scene) -> list[Any]:
    count = len(scene.objects)
    if value is None or np.isscalar(value):
        return [value] * count
    if len(value) != count:
        raise InputError(f"Expected one setting for each of the {count} polygons, not {len(value)}.")
    return list(value)


def _stroke_mask(stroke: ArrayLike | None, shape: tuple[int, int]) -> Mask:
    if stroke is None:
        return EMPTY
    pixels = as_numbers(stroke, "A stroke")
    if pixels.shape != shape:
        raise InputError(f"Strokes must be masks of the image's shape {shape}, not {pixels.shape}.")
    return Mask.of(pixels != 0)


def _require_distinct_marks(objects: Sequence[SceneObject]) -> None:
    marked = [each for each in objects if each.marks.inside]
    boxes: list[Box] = [each.marks.inside.box for each in marked]
    pairs = ((marked[first], marked[second]) for first, second in meeting_pairs(boxes))
    shared = any(one.marks.inside.overlaps(other.marks.inside) and not nested(one, other) for one, other in pairs)
    if shared or any(each.marks.inside.overlaps(each.marks.outside) for each in marked):
        raise Conflict("Some pixels are marked as both object and background, or as two objects.")
