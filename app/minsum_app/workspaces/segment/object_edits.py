"""What can be done to the selected objects as wholes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QColorDialog

from minsum import InputError
from minsum.geometry.boxes import Box
from minsum.segmentation.annotations import as_copy, with_lock
from minsum.segmentation.scene import Scene, SceneObject
from minsum.segmentation.stacking import stacked
from minsum_app.sheets import classes
from minsum_app.sheets.document import Document
from minsum_app.workspace import Workspace
from minsum_app.workspaces.segment.editor import Editor

OBJECTS_TYPE = "application/x-minsum-objects"


class ObjectEdits:
    def __init__(self, workspace: Workspace[Document, Any], editor: Editor) -> None:
        self._workspace = workspace
        self._editor = editor
        self._selection = editor.selection

    def with_setting(self, **change: Any) -> Document:
        """For the selected objects that snap, and for the next that is drawn."""
        document = self._workspace.state
        changed = (each.edited(settings=replace(each.settings, **change)) for each in self._solved())
        return replace(document, settings=replace(document.settings, **change)).with_objects(*changed)

    def with_guides(self, channels: tuple[int, ...]) -> Document:
        """A mask that stays as it is takes them too, for when it is followed or refined."""
        kept = (each for each in self._selection.objects if each.verbatim or each.locked)
        guided = (replace(each, settings=replace(each.settings, channels=channels)) for each in kept)
        return self.with_setting(channels=channels).with_objects(*guided)

    def with_prior(self, **change: Any) -> Document:
        """An area is one object's own."""
        active = self._selection.active
        chosen = [each for each in self._solved() if each is active or "area" not in change]
        return self._workspace.state.with_objects(*(each.edited(**change) for each in chosen))

    def set_snapped(self, snapped: bool) -> None:
        """Snapping a given mask refines it."""
        if snapped:
            self._change(lambda each: each.refined() if each.verbatim else each)
        else:
            self._change(lambda each: each if each.verbatim else each.edited(snapped=False))

    def refine(self) -> None:
        self._set(self._scene.to_solve_together(self._selection.ids))

    def solve_again(self, loop: str) -> None:
        """With another solver. Masks that are the user's own stay."""
        document = replace(self._workspace.state, loop=loop)
        self._workspace.edit(document.with_objects(*(each.edited() for each in self._solved()[-1:])))

    def restack(self, to_front: bool) -> None:
        self._set(self._scene.restacked(self._selection.ids, to_front))

    def merge(self) -> None:
        if any(each.locked for each in self._selection.objects):
            raise InputError("Unlock these objects before you merge them.")
        self._workspace.settle()
        ids, shown = sorted(self._selection.ids), stacked(self._scene).masks
        if not all(id in shown for id in ids):
            raise InputError("Only objects that have masks can be merged.")
        self._set(self._scene.merged({id: shown[id] for id in ids}))

    def clear_strokes(self) -> None:
        self._change(lambda each: each.edited(strokes=()) if each.strokes else each)

    def toggle_lock(self) -> None:
        locked = not all(each.locked for each in self._selection.objects)
        self._set(self._scene.with_objects(*(with_lock(each, locked) for each in self._selection.objects)))

    def toggle_shown(self) -> None:
        self.set_shown(self._selection.ids, not all(each.shown for each in self._selection.objects))

    def set_shown(self, ids: Sequence[int], shown: bool) -> None:
        self._set(self._scene.with_objects(*(replace(self._scene[id], shown=shown) for id in ids)))

    def rename(self, id: int, name: str) -> None:
        """With the rest of the selection, if it is part of one."""
        ids = self._selection.ids if id in self._selection.ids else [id]
        self._workspace.edit(
            classes.named(self._workspace.state, (each for each in ids if self._scene[each].name != name), name)
        )

    def choose_colour(self) -> None:
        if active := self._selection.active:
            colour = QColorDialog.getColor(QColor(active.colour), self._workspace, "The object's colour")
            if colour.isValid():
                self._set(
                    self._scene.with_objects(*(replace(each, colour=colour.name()) for each in self._selection.objects))
                )

    def copy(self) -> None:
        self._workspace.settle()
        data = QMimeData()
        data.setData(OBJECTS_TYPE, msgspec.msgpack.encode(self._selection.objects))
        QGuiApplication.clipboard().setMimeData(data)

    def paste(self, data: QMimeData) -> None:
        try:
            self._add(msgspec.msgpack.decode(data.data(OBJECTS_TYPE).data(), type=list[SceneObject]))
        except msgspec.MsgspecError as error:
            raise InputError("The objects on the clipboard are damaged, or come from another version.") from error

    def duplicate(self) -> None:
        self._add(self._selection.objects)

    def _add(self, objects: Sequence[SceneObject]) -> None:
        """They land where they were, or a little aside if that place is taken by their originals."""
        document = self._workspace.state
        image = Box.of_shape(document.picture.shape)
        taken = {each.box for each in document.scene.objects}
        aside = max(2, round(2 * self._editor.reach))
        while any(each.box in taken for each in objects):
            objects = [each.shifted(aside, aside) for each in objects]
        copies = (as_copy(each, id, image) for id, each in enumerate(objects, document.scene.next_id))
        added = [classes.dressed(document, each) for each in copies if each.box.meets(image)]
        if not added:
            raise InputError("Those objects would lie outside this image.")
        document = document.with_objects(*added)
        self._selection.choose([each.id for each in added])
        self._workspace.edit(document.listing(document))

    @property
    def _scene(self) -> Scene:
        return self._workspace.state.scene

    def _solved(self) -> list[SceneObject]:
        return [each for each in self._selection.objects if not (each.verbatim or each.locked)]

    def _change(self, change: Callable[[SceneObject], SceneObject]) -> None:
        self._set(self._scene.with_objects(*(change(each) for each in self._selection.objects if not each.locked)))

    def _set(self, scene: Scene) -> None:
        self._editor.abandon_drag()
        self._workspace.edit(self._workspace.state.with_scene(scene))
