"""Starts an object from a box or a click, and corrects it by further clicks."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

import minsum
from minsum.geometry.polygons import Point, encloses
from minsum.segmentation.prompts import Polygon, Prompt, Stroke
from minsum.segmentation.scene import SceneObject
from minsum_app.picture import Picture
from minsum_app.sheets.document import Document
from minsum_app.solving.live import LiveSolver
from minsum_app.workspace import Workspace
from minsum_app.workspaces.segment.editor import Editor
from minsum_app.workspaces.segment.learned.switch import ModelSwitch

Readings = Sequence[tuple[Polygon, ...]]


class Prompting:
    """Gestures are read off the interface thread, one after another, since each may build on the last."""

    def __init__(self, workspace: Workspace[Document, Any], editor: Editor, switch: ModelSwitch) -> None:
        self._workspace, self._editor = workspace, editor
        self._switch = switch
        self._waiting: deque[tuple[Picture, Callable[[], None]]] = deque()
        self.reader = LiveSolver(workspace)
        self.reader.failed.connect(workspace.failed)
        self.reader.failed.connect(self._go_on)
        self.reader.finished.connect(self._go_on)

    def start(self, prompt: Prompt) -> None:
        self._queue(partial(self._read, prompt, None))

    def correct(self, point: Point) -> None:
        """A click on the selected object takes that place out of it, and one beside it takes that place in."""
        self._queue(partial(self._correct, point))

    def next_reading(self) -> None:
        def step() -> None:
            active = self._editor.selection.active
            if active and active.prompt and not active.locked:
                self._read(replace(active.prompt, reading=active.prompt.reading + 1), active)

        self._queue(step)

    def _queue(self, step: Callable[[], None]) -> None:
        self._waiting.append((self._workspace.state.picture, step))
        self._go_on()

    def _go_on(self) -> None:
        while self._waiting and not self.reader.busy:
            picture, step = self._waiting.popleft()
            if picture is self._workspace.state.picture:
                step()

    def _correct(self, point: Point) -> None:
        active = self._editor.selection.active
        if not active:
            self._read(Prompt(inside=(point,)), None)
        if not active or active.locked or not active.takes_strokes:
            return
        taking_in = not _holds(active, point)
        if not (prompt := active.prompt):  # It was drawn or reshaped by hand, which must not be lost.
            dab = Stroke((point,), 1.0, taking_in)
            self._workspace.edit(self._workspace.state.with_objects(active.edited(strokes=(*active.strokes, dab))))
        elif taking_in:
            self._read(replace(prompt, inside=(*prompt.inside, point)), active)
        else:
            self._read(replace(prompt, outside=(*prompt.outside, point)), active)

    def _read(self, prompt: Prompt, changed: SceneObject | None) -> None:
        workspace = self._workspace
        picture = workspace.state.picture
        model, channels = self._switch.hasty_model, self._editor.settings.channels

        def show(found: tuple[Readings, bool]) -> None:
            from minsum.segmentation.starting.readings import likest

            scene, (readings, by_model) = workspace.state.scene, found
            if workspace.state.picture is not picture:
                return
            if not changed or (changed.prompt and changed.prompt.reading != prompt.reading):
                number = prompt.reading % len(readings)
            else:
                number = likest(readings, changed.polygons)
            read = replace(prompt, reading=number, by_model=by_model)
            workspace.scheduler.stages_before = self.reader
            if not changed:
                self._editor.add(readings[number], read)
            elif changed.id in scene and scene[changed.id].polygons == changed.polygons:
                taken = scene[changed.id].prompted(read, readings[number])
                workspace.edit(workspace.state.with_objects(taken))

        self.reader.submit(
            lambda _: [
                _readings_of(picture.photo.guided_by(channels), replace(prompt, reading=0), model, changed is None)
            ],
            show,
        )


def _holds(each: SceneObject, point: Point) -> bool:
    if each.mask is not None:
        return each.mask.holds(point)
    return any(encloses(polygon.array, np.array([point]))[0] for polygon in each.outlines)


def _readings_of(
    photo: minsum.Photo, prompt: Prompt, model: minsum.LearnedModel | None, first_only: bool
) -> tuple[Readings, bool]:
    """And whether the model was heard."""
    from minsum.segmentation.evidence.learned.model import NotEncoded
    from minsum.segmentation.starting.readings import MOST_READINGS, read_prompt

    if model:
        with suppress(NotEncoded, minsum.ModelError):
            return read_prompt(photo, prompt, None, model, 1 if first_only else MOST_READINGS), True
    return _readings_by_colour(photo, prompt), False


@lru_cache(maxsize=1)
def _readings_by_colour(photo: minsum.Photo, prompt: Prompt) -> Readings:
    from minsum.segmentation.starting.readings import read_prompt

    return read_prompt(photo, prompt)
