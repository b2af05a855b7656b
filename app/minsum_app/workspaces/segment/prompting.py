"""Starts an object from a box or a click, and corrects it by further clicks."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from minsum.geometry.boxes import Box
from minsum.geometry.polygons import Point, encloses
from minsum.segmentation.prompts import Polygon, Prompt, Stroke
from minsum.segmentation.scene import SceneObject
from minsum_app.picture import Picture
from minsum_app.sheets.document import Document
from minsum_app.solving.live import LiveSolver
from minsum_app.workspace import Workspace
from minsum_app.workspaces.segment.editor import Editor

Readings = Sequence[tuple[Polygon, ...]]


class Prompting:
    """Gestures are read off the interface thread, one after another, since each may build on the last."""

    def __init__(self, workspace: Workspace[Document, Any], editor: Editor) -> None:
        self._workspace, self._editor = workspace, editor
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

        def show(readings: Readings) -> None:
            scene = workspace.state.scene
            if workspace.state.picture is not picture:
                return
            if not changed:
                self._editor.add(readings[0], prompt)
            elif changed.id in scene and scene[changed.id].polygons == changed.polygons:
                stepping = changed.prompt and changed.prompt.reading != prompt.reading
                number = prompt.reading % len(readings) if stepping else _likest(readings, changed.polygons)
                taken = scene[changed.id].prompted(replace(prompt, reading=number), readings[number])
                workspace.edit(workspace.state.with_objects(taken))

        self.reader.submit(lambda _: [_readings_of(picture, replace(prompt, reading=0))], show)


def _holds(each: SceneObject, point: Point) -> bool:
    if each.mask is not None:
        return bool(each.mask.cropped(Box.of_shape((1, 1), map(round, point))))
    return any(encloses(polygon.array, np.array([point]))[0] for polygon in each.outlines)


@lru_cache(maxsize=1)
def _readings_of(picture: Picture, prompt: Prompt) -> Readings:
    from minsum.segmentation.starting.readings import read_prompt

    return read_prompt(picture.photo, prompt)


def _likest(readings: Readings, polygons: Sequence[Polygon]) -> int:
    """A correction keeps to the reading that was chosen: the first whose box is about as like that one's as any."""
    before = Box.holding(each.box for each in polygons)
    boxes = (Box.holding(each.box for each in reading) for reading in readings)
    shares = [(box & before).area / Box.holding([box, before]).area for box in boxes]
    return next(number for number, share in enumerate(shares) if share >= 0.8 * max(shares))
