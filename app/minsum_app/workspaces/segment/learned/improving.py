"""Does the model's slow work in the background: it encodes ahead, and redoes the masks that colour gave meanwhile."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from PySide6.QtCore import QObject, Signal

import minsum
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.segmentation.prompts import Polygon
from minsum.segmentation.scene import Scene, SceneObject
from minsum_app.picture import Picture
from minsum_app.sheets.browsing import picture_after
from minsum_app.sheets.document import Document
from minsum_app.solving.live import LiveSolver
from minsum_app.workspace import Workspace
from minsum_app.workspaces.segment.editor import Editor
from minsum_app.workspaces.segment.learned.switch import ModelSwitch

_MOST_AT_ONCE = 3  # With more objects pending than this, waiting for the model would hold up the first answer.


class Improver(QObject):
    """It replaces only masks that were made since the model was switched on, and only while they are untouched."""

    changed = Signal()

    def __init__(self, workspace: Workspace[Document, Any], editor: Editor, switch: ModelSwitch) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._editor = editor
        self._switch = switch
        self._stopgaps: WeakValueDictionary[int, Mask] = WeakValueDictionary()  # By identity.
        self._read_by_colour: set[tuple[Polygon, ...]] = set()
        self._prepared: set[object] = set()  # What has been encoded for the picture on screen,
        self._picture: Picture | None = None  # which is this one.
        self.doing = ""
        self.worker = LiveSolver(self)
        self.worker.finished.connect(self._finished)
        self.worker.failed.connect(switch.give_up)
        switch.changed.connect(self._switched)

    def model_for(self, scene: Scene) -> minsum.LearnedModel | None:
        """For the masks that follow a gesture. It never waits for an encoding."""
        pending = scene.pending
        if len(pending) > _MOST_AT_ONCE or any(each.polygons in self._read_by_colour for each in pending):
            return None
        return self._switch.model and self._switch.model.without_waiting()

    def note_reading(self, polygons: tuple[Polygon, ...]) -> None:
        """Colour read a prompt as these, since the model was not ready."""
        if self._switch.wanted:
            self._read_by_colour.add(polygons)

    def note_masks(self, objects: Iterable[SceneObject]) -> None:
        """Colour gave these their masks, since the model was not ready."""
        if self._switch.wanted:
            self._stopgaps.update({id(each.mask): each.mask for each in objects if each.mask and _takes_model(each)})

    def go_on(self) -> None:
        """Start the most urgent work, unless some is under way."""
        model, document = self._switch.model, self._workspace.state
        if not model or self.worker.busy or self._editor.editing:
            return
        if document.picture is not self._picture:
            self._picture, self._prepared = document.picture, set()
        if waiting := self._waiting(document.scene):
            if not document.scene.pending:  # Their masks are about to come, and may be its neighbours.
                work = partial(_improved, model, document, waiting, waiting.polygons in self._read_by_colour)
                self._start("Asking the model…", work, partial(self._replace, waiting))
            return
        for key, doing, encode in self._encodings(model, document.picture):
            if key not in self._prepared:
                self._prepared.add(key)
                self._start(doing, partial(_unless_unreadable, encode), lambda _: None)
                return

    def _waiting(self, scene: Scene) -> SceneObject | None:
        """The selected object comes first."""
        if not self._stopgaps:
            return None
        objects = (*self._editor.selection.objects, *scene.objects)
        return next((each for each in objects if id(each.mask) in self._stopgaps and not each.locked), None)

    def _encodings(
        self, model: minsum.LearnedModel, picture: Picture
    ) -> Iterator[tuple[object, str, Callable[[], object]]]:
        from minsum.segmentation.evidence.learned.views import view_of

        active = self._editor.selection.active
        views = [view_of(Box.holding(each.box for each in active.outlines), picture.shape)] if active else []
        for view in (*views, Box.of_shape(picture.shape)):
            yield view, "Encoding the image…", partial(lambda view: model.prepare(picture.photo, view), view)
        if picture.path:
            yield "next", "Encoding the next image…", partial(_prepare_next, model, picture)

    def _start(self, doing: str, work: Callable[[minsum.Cancel], Any], show: Callable[[Any], None]) -> None:
        self.doing = doing
        self.worker.submit(lambda cancel: [work(cancel)], show)
        self.changed.emit()

    def _finished(self) -> None:
        self.doing = ""
        self.go_on()
        self.changed.emit()

    def _switched(self) -> None:
        self._picture = None
        if not self._switch.wanted:
            self.worker.cancel()
            self._stopgaps.clear()
            self._read_by_colour.clear()
        if not self.worker.busy:
            self._finished()

    def _replace(self, before: SceneObject, after: SceneObject) -> None:
        """It keeps whatever name, colour or place it was given meanwhile."""

        def improved(document: Document) -> Document:
            if before.id not in document.scene:
                return document
            now = document.scene[before.id]
            if now.mask is not before.mask or now.locked:
                return document
            better = replace(now, polygons=after.polygons, prompt=after.prompt, mask=after.mask)
            return replace(document, scene=document.scene.with_objects(better))

        if self._editor.editing:  # The drag began from the document as it was. This is done again after it.
            return
        if after.mask:
            self._workspace.amend(improved, is_work=True)
            self._workspace.scheduler.stages_before = self.worker
            self._workspace.solve()
        self._stopgaps.pop(id(before.mask), None)
        self._read_by_colour.discard(before.polygons)


def _takes_model(each: SceneObject) -> bool:
    return not each.verbatim and each.settings.refine


def _improved(
    model: minsum.LearnedModel, document: Document, each: SceneObject, reread: bool, cancel: minsum.Cancel
) -> SceneObject:
    """With no mask, if that fails for a reason of its own."""
    from minsum.segmentation.starting.readings import likest, read_prompt

    try:
        photo = document.picture.photo
        if reread and each.prompt:
            readings = read_prompt(photo, each.prompt, cancel, model)
            number = likest(readings, each.polygons) if each.prompt.reading else 0
            each = each.prompted(replace(each.prompt, reading=number), readings[number])
        session = minsum.Session(photo, each.loop, evidence=model, cancel=cancel)
        return session.solve(document.scene.with_objects(each.edited()))[each.id]
    except minsum.InputError:
        return each.edited()


def _prepare_next(model: minsum.LearnedModel, picture: Picture) -> None:
    if following := picture_after(picture):
        model.prepare(minsum.Photo(following.pixels))


def _unless_unreadable(work: Callable[[], object], _: minsum.Cancel) -> None:
    with suppress(minsum.InputError):  # That is reported when the user comes to it.
        work()
