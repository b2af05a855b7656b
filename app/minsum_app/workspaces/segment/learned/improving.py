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
        # The masks that wait for the model, by identity. One is forgotten only when no step of the history holds it.
        self._stopgaps: WeakValueDictionary[int, Mask] = WeakValueDictionary()
        self._prepared: set[object] = set()  # What has been encoded for the picture on screen,
        self._picture: Picture | None = None  # which is this one.
        self.doing = ""
        self.is_held: Callable[[], bool] = lambda: (
            editor.editing
        )  # By a gesture that began from the objects as they are.
        self.worker = LiveSolver(self)
        self.worker.finished.connect(self._take_next)
        self.worker.failed.connect(switch.give_up)
        switch.changed.connect(self._switched)

    def model_at_once(self, scene: Scene) -> minsum.LearnedModel | None:
        """The model, if the first masks of the pending objects should wait for it."""
        pending = scene.pending
        if len(pending) > _MOST_AT_ONCE or any(map(_awaits_reading, pending)):
            return None
        return self._switch.hasty_model

    def improve(self, objects: Iterable[SceneObject]) -> None:
        """Their masks will be made again once the model is ready, unless they are changed first."""
        if self._switch.wanted:
            self._stopgaps.update({id(each.mask): each.mask for each in objects if each.mask and _takes_model(each)})

    def go_on(self) -> None:
        """Start the most urgent work, unless some is under way."""
        model, document = self._switch.model, self._workspace.state
        if not model or self.worker.busy or self.is_held():
            return
        if document.picture is not self._picture:
            self._picture, self._prepared = document.picture, set()
        if waiting := self._waiting(document.scene):
            if not document.scene.pending:  # Their masks are about to come, and may be its neighbours.
                work = partial(_improved, model, document, waiting)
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

        active, channels = self._editor.selection.active, self._editor.settings.channels
        boxes = [each.box for each in active.outlines] if active else []
        views = [view_of(Box.holding(boxes), picture.shape)] if boxes else []
        for view in (*views, Box.of_shape(picture.shape)):
            yield (view, channels), "Encoding the image…", partial(_prepare, model, picture, channels, view)
        if picture.path:
            yield "next", "Encoding the next image…", partial(_prepare_next, model, picture, channels)

    def _start(self, doing: str, work: Callable[[minsum.Cancel], Any], show: Callable[[Any], None]) -> None:
        self.doing = doing
        self.worker.submit(lambda cancel: [work(cancel)], show)
        self.changed.emit()

    def _take_next(self) -> None:
        self.doing = ""
        self.go_on()
        self.changed.emit()

    def _switched(self) -> None:
        self._picture = None
        if not self._switch.wanted:
            self.worker.cancel()
            self._stopgaps.clear()
        if not self.worker.busy:
            self._take_next()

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

        if not after.mask:
            self._stopgaps.pop(id(before.mask), None)
        elif not self.is_held() and self._workspace.state.picture is self._picture:  # Or it is done again later.
            self._workspace.amend(improved, is_work=True)
            self._workspace.scheduler.stages_before = self.worker
            self._workspace.solve()


def _awaits_reading(each: SceneObject) -> bool:
    """A prompt that colour read is read again, unless the user has chosen among its readings, or worked on the mask."""
    prompt = each.prompt
    if not prompt or prompt.by_model or prompt.reading or each.area:
        return False
    return each.strokes == prompt.corrections


def _takes_model(each: SceneObject) -> bool:
    return not each.verbatim and each.settings.refine


def _improved(model: minsum.LearnedModel, document: Document, each: SceneObject, cancel: minsum.Cancel) -> SceneObject:
    """With no mask, if that fails for a reason of its own."""
    from minsum.segmentation.starting.readings import read_prompt

    try:
        photo = document.picture.photo
        if each.prompt and _awaits_reading(each):
            (polygons,) = read_prompt(photo.guided_by(each.settings.channels), each.prompt, cancel, model, most=1)
            each = each.prompted(replace(each.prompt, by_model=True), polygons)
        session = minsum.Session(photo, each.loop, evidence=model, cancel=cancel)
        return session.solve(document.scene.with_objects(each.edited()))[each.id]
    except minsum.InputError:
        return each.edited()


def _prepare(model: minsum.LearnedModel, picture: Picture, channels: tuple[int, ...], view: Box) -> None:
    model.prepare(picture.photo.guided_by(channels), view)


def _prepare_next(model: minsum.LearnedModel, picture: Picture, channels: tuple[int, ...]) -> None:
    if following := picture_after(picture):
        model.prepare(minsum.Photo(following.through(channels)))


def _unless_unreadable(work: Callable[[], object], _: minsum.Cancel) -> None:
    with suppress(minsum.InputError):  # That is reported when the user comes to it.
        work()
