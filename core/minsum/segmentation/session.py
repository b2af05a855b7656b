"""The one pipeline: a scene goes in, and each object that is waiting for a mask gets one.

Masks that the scene already holds are never changed. Pending objects are first solved apart, so the time is linear in
their number. Where two then overlap, a cut divides those pixels or, if either has a prior, they are solved again as one
model in which they exclude each other.
"""

import time
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.geometry.boxes import Box, meeting_pairs
from minsum.geometry.masks import EMPTY, Mask
from minsum.geometry.polygons import as_polygon
from minsum.geometry.raster import filled
from minsum.segmentation import CUT, MASK_SOLVERS
from minsum.segmentation.evidence import Evidence
from minsum.segmentation.evidence.colour import fit_colours
from minsum.segmentation.evidence.learned.model import LearnedModel, model_for
from minsum.segmentation.evidence.learned.opinion import Opinion, opinion_of
from minsum.segmentation.patching import patched
from minsum.segmentation.photo import Photo
from minsum.segmentation.pixels.borders import divided
from minsum.segmentation.pixels.problem import JointProblem
from minsum.segmentation.pixels.subject import Subject
from minsum.segmentation.prompts import Polygon, Settings
from minsum.segmentation.result import Segmentation
from minsum.segmentation.scene import Scene, SceneObject
from minsum.segmentation.snake.problem import Snake, SnakeProblem
from minsum.segmentation.stacking import nested
from minsum.segmentation.subjects import subjects_of, surroundings

Snakes = MutableMapping[tuple[Polygon, Settings], Snake]


@dataclass(frozen=True)
class Answer:
    """For one object. Objects that were solved as one model share its energy and bound evenly."""

    mask: Mask | None = None
    error: InputError | None = None
    snakes: Sequence[Snake] = ()
    energy: float = 0.0
    bound: float = 0.0
    rounds: int = 0
    shared: bool = False  # It was solved beside another, and they shared out their border.
    loop: str = CUT


def answered(scene: Scene, answers: Mapping[int, Answer]) -> Scene:
    def solved(each: SceneObject, answer: Answer) -> SceneObject:
        trouble, yielding = str(answer.error or ""), each.yielding or answer.shared
        return replace(each, mask=answer.mask, trouble=trouble, turn=0, yielding=yielding, loop=answer.loop)

    return scene.with_objects(*(solved(scene[id], answer) for id, answer in answers.items()))


def _turn_of(each: SceneObject) -> tuple[int, tuple[int, ...]]:
    """Objects are solved together only if the same channels guide them."""
    return each.turn, each.settings.channels


@dataclass
class _Work:
    """One pass over a scene."""

    scene: Scene
    snakes: dict[int, list[Snake]] = field(default_factory=dict)
    subjects: dict[int, list[Subject]] = field(default_factory=dict)
    answers: dict[int, Answer] = field(default_factory=dict)


class Session:
    """Solves the scenes of one image.

    `loop` is one of MASK_SOLVERS, and `method` and `discard` are the snake's. `evidence` gives the pixels' costs: it
    is "colour", "learned", a LearnedModel, or a function of your own that stands in for colour.
    `snakes` holds those that are known already, and gains the rest. `start`, an earlier result, saves a loop rounds.
    """

    def __init__(
        self,
        image: ArrayLike | Photo,
        loop: str = CUT,
        *,
        method: str = "auto",
        discard: bool = True,
        evidence: str | LearnedModel | Evidence = "colour",
        snakes: Snakes | None = None,
        start: Segmentation | None = None,
        cancel: Cancel | None = None,
    ) -> None:
        require_choice("loop", loop, MASK_SOLVERS)
        self._image = Photo.of(image)
        self.photo = self._image  # Through the channels of the objects in hand.
        self.latest: Segmentation | None = None  # From the last model that was solved.
        self._loop = loop
        self._method = method
        self._discard = discard
        self._evidence = evidence if callable(evidence) else fit_colours
        self._model = None if callable(evidence) else model_for(evidence)
        self._snakes = {} if snakes is None else snakes
        self._start = start
        self._cancel = cancel

    def solve(self, scene: Scene) -> Scene:
        """Every object then has a `mask`, or else a `trouble` that says why not."""
        return answered(scene, self.answers(scene))

    def answers(self, scene: Scene) -> dict[int, Answer]:
        """For the pending objects, by id."""
        found: dict[int, Answer] = {}
        for update in self.updates(scene, np.inf):
            found |= update
        return found

    def updates(self, scene: Scene, every: float) -> Iterator[dict[int, Answer]]:
        """Answers as they come; a later one for an id replaces an earlier. A loop reports `every` so many seconds."""
        pending = scene.pending
        turns = sorted(set(map(_turn_of, pending)))
        for turn in turns:
            self.photo = self._image.guided_by(turn[1])
            work = _Work(scene.without(each.id for each in pending if _turn_of(each) > turn))
            for step in (self._outline(work), self._solve_apart(work, every), self._part_rivals(work, every)):
                for update in step:
                    work.answers |= update
                    yield update
            scene = answered(scene, work.answers) if turn < turns[-1] else scene

    def snake(self, polygon: Polygon, settings: Settings) -> Snake:
        snake = self._snakes.get((polygon, settings))
        if snake is None:
            snake = self.snake_problem(polygon, settings).solve(self._method, self._discard)
            self._snakes[polygon, settings] = snake
        return snake

    def snake_problem(self, polygon: Polygon, settings: Settings, near: Snake | None = None) -> SnakeProblem:
        return SnakeProblem(
            self._image.guided_by(settings.channels),
            polygon.array,
            settings.window,
            settings.energy,
            stiffness=settings.stiffness,
            pinned=sorted(polygon.pinned),
            near=near,
            cancel=self._cancel,
        )

    def subjects(self, scene: Scene) -> list[Subject]:
        """What the pixel model is told of the pending objects. Raises the first error among them."""
        work = _Work(scene)
        self.photo = self._image.guided_by(next((each.settings.channels for each in scene.pending), ()))
        for update in self._outline(work):
            for answer in update.values():
                if answer.error:
                    raise answer.error
        return [subject for parts in work.subjects.values() for subject in parts]

    def problem(self, subjects: Sequence[Subject]) -> JointProblem:
        return JointProblem(self.photo, subjects, self._evidence, self._cancel)

    def _outline(self, work: _Work) -> Iterator[dict[int, Answer]]:
        """Fit the snakes, and answer the objects that need no pixel model."""
        shape = self.photo.shape
        for each in work.scene.pending:
            if self._cancel:
                self._cancel.check()
            try:
                snakes = [self.snake(polygon, each.settings) for polygon in each.snapping]
                if snakes and each.takes_strokes:
                    work.snakes[each.id] = snakes
                else:
                    yield {each.id: self._unrefined(each, snakes)}
            except InputError as error:
                yield {each.id: Answer(error=error)}
        scene = answered(work.scene, work.answers)
        for id, rivals in self._rivals(scene, work.snakes).items():
            try:
                parts = subjects_of(scene[id], work.snakes[id], rivals, shape)
            except InputError as error:
                yield {id: Answer(error=error)}
            else:
                opinion = self._opinion(scene[id], work.snakes[id])
                work.subjects[id] = [replace(part, opinion=opinion) for part in parts]

    def _opinion(self, each: SceneObject, snakes: Sequence[Snake]) -> Opinion | None:
        if not self._model:
            return None
        if self._cancel:
            self._cancel.check()
        return opinion_of(self._model, self.photo, each.snapping, [snake.polygon for snake in snakes], each.prompt)

    def _unrefined(self, each: SceneObject, snakes: Sequence[Snake]) -> Answer:
        if each.given:
            return Answer(self._brushed(each, each.given.mask))
        outlines = [snake.polygon for snake in snakes] or [as_polygon(polygon.array) for polygon in each.polygons]
        mask = Mask.union(filled(outline, self.photo.shape) for outline in outlines) | each.remnant
        if not mask:
            raise InputError("The polygon holds no pixel of the image.")
        energy = sum(snake.energy for snake in snakes)
        return Answer(mask, None, snakes, energy, energy)

    def _brushed(self, each: SceneObject, mask: Mask) -> Mask:
        return ((mask | each.brushed.inside) - each.brushed.outside).cropped(Box.of_shape(self.photo.shape))

    def _rivals(self, scene: Scene, snakes: Mapping[int, list[Snake]]) -> dict[int, list[tuple[SceneObject, Mask]]]:
        """For each of these objects, those near it that it neither lies in nor holds."""
        rivals: dict[int, list[tuple[SceneObject, Mask]]] = {id: [] for id in snakes}
        if not snakes or len(scene.objects) == 1:
            return rivals
        reaches = {id: surroundings(scene[id], own) for id, own in snakes.items()}
        everywhere = Box.holding(reaches.values())
        masks = {each.id: each.mask for each in scene.objects if each.mask and each.mask.box.meets(everywhere)}
        for id, own in snakes.items():
            masks[id] = Mask.union(filled(snake.polygon, self.photo.shape) for snake in own)
        ids = list(masks)
        for first, second in meeting_pairs([reaches.get(id, masks[id].box) for id in ids]):
            for id, other in ((ids[first], ids[second]), (ids[second], ids[first])):
                if id in reaches and reaches[id].meets(masks[other].box) and not nested(scene[id], scene[other]):
                    rivals[id].append((scene[other], masks[other]))
        return rivals

    def _solve_apart(self, work: _Work, every: float) -> Iterator[dict[int, Answer]]:
        for id, parts in work.subjects.items():
            if len(parts) == 1 or parts[0].priors:
                yield from self._solve_as_one(work, [id], every)
                continue
            try:
                results = [[*self.problem([part]).solve(self._loop)][-1] for part in parts]
            except InputError as error:
                yield {id: Answer(error=error)}
            else:
                yield self._answers_of(work, [id], Segmentation.joined(results))

    def _solve_as_one(self, work: _Work, ids: Sequence[int], every: float) -> Iterator[dict[int, Answer]]:
        due = time.perf_counter() + every
        try:
            problem = self.problem([part for id in ids for part in work.subjects[id]])
            for latest in problem.solve(self._loop, self._start):
                if time.perf_counter() > due:
                    yield self._answers_of(work, ids, latest)
                    due = time.perf_counter() + every
        except InputError as error:
            yield dict.fromkeys(ids, Answer(error=error))
        else:
            self.latest = latest
            yield self._answers_of(work, ids, latest)

    def _answers_of(self, work: _Work, ids: Sequence[int], result: Segmentation) -> dict[int, Answer]:
        patches = iter(result.patches)
        answers = {}
        for id in ids:
            snakes = work.snakes[id]
            parts = [next(patches).in_pixels(self.photo.shape) for _ in snakes]
            mask = self._whole(work.scene[id], snakes, parts)
            answers[id] = Answer(
                mask,
                None,
                snakes,
                result.energy / len(ids),
                result.bound / len(ids),
                result.rounds,
                len(ids) > 1,
                self._loop,
            )
        return answers

    def _whole(self, each: SceneObject, snakes: Sequence[Snake], parts: Sequence[Mask]) -> Mask:
        if not each.given:
            mask = Mask.union([*parts, each.remnant])
            return self._brushed(each, mask) if each.remnant or each.guiding is not each.brushed else mask
        mask = each.given.mask
        for moved, snake, part in zip(each.moved, snakes, parts, strict=True):
            mask = patched(mask, part, *moved, snake.unit * snake.step, self.photo.shape)
        return self._brushed(each, mask)

    def _part_rivals(self, work: _Work, every: float) -> Iterator[dict[int, Answer]]:
        """Groups with priors grow until none overlaps another. Then the remaining overlaps are cut."""
        groups = {id: frozenset([id]) for id in work.subjects}
        while True:
            overlaps = self._overlaps(work)
            bound = {id for id, group in groups.items() if len(group) > 1 or work.subjects[id][0].priors}
            joined = set()
            for first, second in overlaps:
                if (first in bound or second in bound) and groups[first] != groups[second]:
                    group = groups[first] | groups[second]
                    groups |= dict.fromkeys(group, group)
                    joined.add(first)
            if not joined:
                break
            for group in sorted({groups[id] for id in joined}, key=min):
                yield from self._solve_as_one(work, sorted(group), every)
        for first, second in overlaps:
            one, other = work.answers[first], work.answers[second]
            if one.mask and other.mask and one.mask.overlaps(other.mask):
                claims = (one.mask, work.subjects[first]), (other.mask, work.subjects[second])
                masks = divided(self.photo, *claims, self._cancel)
                yield {
                    first: replace(one, mask=masks[0], shared=True),
                    second: replace(other, mask=masks[1], shared=True),
                }

    def _overlaps(self, work: _Work) -> list[tuple[int, int]]:
        ids = [id for id in work.subjects if work.scene[id].given is None]
        if len(ids) < 2:
            return []
        masks = [work.answers[id].mask or EMPTY for id in ids]
        pairs = meeting_pairs([mask.box for mask in masks])
        met = sorted((ids[min(pair)], ids[max(pair)]) for pair in pairs if masks[pair[0]].overlaps(masks[pair[1]]))
        return [(first, second) for first, second in met if not nested(work.scene[first], work.scene[second])]
