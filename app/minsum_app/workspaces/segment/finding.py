"""Find all like this: proposals become objects at once, and are thinned out or added to until the user is done."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

import minsum
from minsum.geometry.polygons import Point, encloses
from minsum.segmentation.prompts import Prompt
from minsum.segmentation.scene import Scene, SceneObject
from minsum.segmentation.similar import USUAL_LIKENESS
from minsum_app.picture import Picture
from minsum_app.sheets.classes import dressed
from minsum_app.sheets.document import Document
from minsum_app.solving.live import LiveSolver
from minsum_app.value_slider import ValueSlider
from minsum_app.widgets import label, row
from minsum_app.wording import counted
from minsum_app.workspace import Workspace
from minsum_app.workspaces.segment.editor import Editor

if TYPE_CHECKING:
    from minsum.segmentation.similar.finding import Proposal

_LIKENESSES = [step / 50 for step in range(8, 50)]
_MOST_SIZE_RATIO = 4.0  # Between the areas of a clicked example and the first.


class Finder(QWidget):
    """The bar over the picture. All that it does until it closes is one step of the history."""

    changed = Signal()

    def __init__(self, workspace: Workspace[Document, Any], editor: Editor) -> None:
        super().__init__()
        self._workspace, self._editor = workspace, editor
        self.searcher = LiveSolver(workspace)
        self.searcher.failed.connect(workspace.failed)
        self.searcher.failed.connect(self._carry_on)
        self.gesture = object()
        self._picture: Picture | None = None  # While it is open.
        self._examples: list[int] = []
        self._clicked: list[int] = []  # Those of them that were added since it opened.
        self._proposed: dict[int, Proposal] = {}  # By the id that each has when it is in the scene.
        self._rejected: list[Point] = []
        self._likeness = USUAL_LIKENESS
        self.slider = ValueSlider("Likeness", _LIKENESSES, "{:.0%}".format, "How like the examples an object must be")
        self.slider.changed.connect(self._set_likeness)
        self.count, self.done = label(style="muted"), QPushButton("Done")
        self.done.clicked.connect(self.finish)
        row(self.slider, self.count, self.done, parent=self, margins=(12, 4))
        self.hide()

    @property
    def active(self) -> bool:
        return self._picture is not None

    def begin(self) -> None:
        """From the selected objects or, if only one is, from all of its class."""
        self.finish()
        state, selected = self._workspace.state, self._editor.selection.objects
        if not selected:
            raise minsum.InputError("Outline an example or three first.")
        if len(selected) == 1:
            selected += [each for each in state.scene.objects if each.name == selected[0].name and each != selected[0]]
        self.gesture, self._picture = object(), state.picture
        self._examples = [each.id for each in selected]
        self._clicked, self._rejected = [], []
        self._editor.abandon_drag()
        self._editor.tool = "similar"
        self.slider.show_value(self._likeness)
        self.show()
        self._search(None)

    def finish(self) -> None:
        """What is on screen stays."""
        if self.active:
            self.searcher.abandon()
            self._picture, self._proposed = None, {}
            self._editor.tool = "polygon" if self._editor.tool == "similar" else self._editor.tool
            self.hide()
            self.changed.emit()

    def _carry_on(self) -> None:
        """After a search that failed: with what the last one found, if there was one."""
        self._show_those_alike(self._workspace.state.scene) if self._proposed else self.finish()

    def follow(self, document: Document) -> None:
        """It closes once the user has turned to something else."""
        present = all(id in document.scene for id in self._examples)
        if document.picture is not self._picture or self._editor.tool != "similar" or not present:
            self.finish()

    def click(self, point: Point) -> None:
        """On a proposal, it is rejected. On nothing, the object there becomes an example, until it is clicked again."""
        id = self._object_at(point)
        if id in self._proposed:
            del self._proposed[id]
            self._rejected.append(point)
            self._edit(self._workspace.state.scene.without([id]))
        elif id in self._clicked and not self.searcher.busy:
            self._examples.remove(id)
            self._edit(self._workspace.state.scene.without([id]))
            self._search(None)
        elif id is None and not self.searcher.busy:
            self._search(point)

    def _object_at(self, point: Point) -> int | None:
        scene = self._workspace.state.scene
        return next((id for id, mask in self._editor.masks.items() if id in scene and mask.holds(point)), None)

    def _search(self, click: Point | None) -> None:
        state = self._workspace.state
        scene = state.scene.without(self._proposed)
        self.count.setText("Searching…")
        self.searcher.submit(
            partial(_proposals, state.picture, scene, list(self._examples), click), self._show_proposals
        )
        self.changed.emit()

    def _show_proposals(self, found: tuple[SceneObject | None, list[Proposal]]) -> None:
        added, proposals = found
        state = self._workspace.state
        scene = replace(state.scene.without(self._proposed), last_id=state.scene.last_id)
        if added:
            scene = scene.with_objects(dressed(state, replace(added, id=scene.next_id)))
            self._examples.append(scene.objects[-1].id)
            self._clicked.append(scene.objects[-1].id)
        rejected = np.reshape(self._rejected, (-1, 2))
        wanted = (each for each in proposals if not encloses(each.polygon.array, rejected).any())
        self._proposed = dict(enumerate(wanted, scene.next_id))
        self._show_those_alike(scene)

    def _set_likeness(self, likeness: float) -> None:
        self._likeness = likeness
        self.slider.show_value(likeness)
        self._workspace.live.pace(lambda: self._show_those_alike(self._workspace.state.scene))

    def _show_those_alike(self, scene: Scene) -> None:
        from minsum.segmentation.similar.objects import as_object, require_room

        if not self.active:
            return
        state, example = self._workspace.state, scene[self._examples[0]]
        alike = {id: each for id, each in self._proposed.items() if each.likeness >= self._likeness}
        scene = scene.without(self._proposed.keys() - alike.keys())
        new = [dressed(state, as_object(id, each, example)) for id, each in alike.items() if id not in scene]
        with self._workspace.reporting():
            require_room(scene, len(new))
            self._edit(scene.with_objects(*new))

    def _edit(self, scene: Scene) -> None:
        self._workspace.edit(self._workspace.state.with_scene(scene), self.gesture)
        found = sum(id in scene for id in self._proposed)
        self.count.setText(f"{found:,} found from {counted(len(self._examples), 'example')}")


def _proposals(
    picture: Picture, scene: Scene, examples: list[int], click: Point | None, cancel: minsum.Cancel
) -> list[tuple[SceneObject | None, list[Proposal]]]:
    """With the new example at the click, which is the reading nearest the others in size."""
    from minsum.segmentation.similar.appearance import Appearance
    from minsum.segmentation.similar.finding import propose
    from minsum.segmentation.starting.readings import read_prompt

    first = scene[examples[0]]
    photo = picture.photo.guided_by(first.settings.channels)
    if click:
        prompt = Prompt(inside=(click,))
        readings = read_prompt(photo, prompt, cancel)
        ratios = [abs(math.log(sum(each.area for each in parts) / first.drawn_area)) for parts in readings]
        if min(ratios) > math.log(_MOST_SIZE_RATIO):
            raise minsum.InputError("Nothing of about the examples' size stands out there.")
        polygons = readings[ratios.index(min(ratios))]
        examples = [*examples, scene.next_id]
        scene = scene.with_objects(SceneObject(scene.next_id, polygons, settings=first.settings, name=first.name))
    scene = minsum.Session(picture.photo, cancel=cancel).solve(scene)
    added = scene[examples[-1]] if click else None
    appearance = Appearance.of(photo, [scene[id] for id in examples])
    return [(added, propose(photo, appearance, scene, cancel))]
