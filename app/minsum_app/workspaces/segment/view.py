"""The Segment workspace: its toolbar, controls and hints."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QMenu

from minsum import Cancel, InputError
from minsum.formats.images import SUFFIXES, write_png
from minsum_app.racing import DEFAULT_CHOICE, RaceReport, duration
from minsum_app.widgets import ValueSlider, action, label, row
from minsum_app.workspace import Work, Workspace
from minsum_app.workspaces.segment import solving
from minsum_app.workspaces.segment.canvas import SegmentCanvas
from minsum_app.workspaces.segment.document import Document
from minsum_app.workspaces.segment.editor import Editor
from minsum_assets import ImageSample, image_samples

_ENERGIES = {"region": "Colour and edges", "paper": "Edges only (paper)"}
_HINTS = {
    "vertex": "Drag to move this vertex. Double-click pins it; click and press Delete to remove it.",
    "edge": "Click or drag to add a vertex here.",
    "inside": "Drag to move the whole polygon.",
}


class SegmentWorkspace(Workspace[Document]):
    title = "Segment"
    suffixes = SUFFIXES
    keys = (
        ("Click", "Start a polygon, or add a point to it"),
        ("Drag", "Draw a lasso, or move a vertex or a polygon"),
        ("Enter, double-click", "Close the polygon"),
        ("Esc", "Cancel the polygon or the drag"),
        ("Arrows", "Nudge the selected vertex (Shift: further), or pan"),
        ("Wheel", "Zoom"),
        ("Space + drag, middle drag", "Pan"),
    )

    def __init__(self) -> None:
        super().__init__(Document.of_sample(image_samples()[0]))
        self.editor = Editor(lambda: self.state, self.edit)
        self.canvas = SegmentCanvas(self.editor, self.live, self.state)
        self.canvas.touched.connect(self.give_way)
        self.canvas.pointed.connect(self._show_selection)
        self.canvas.menu_wanted.connect(self._show_menu)
        self._shown_picture, self._timed_shape = self.state.picture, self.editor.active
        self._add_actions()

        self.window_size = ValueSlider(
            "Window", range(3, 33, 2), lambda size: f"{size} × {size}", "How many places each control point searches"
        )
        self.stiffness = ValueSlider(
            "Stiffness",
            [2 ** (power / 2) for power in range(-8, 15)],
            lambda value: f"{value:.3g}",
            "How firmly the outline keeps its shape",
        )
        self.window_size.changed.connect(partial(self._set, "window"))
        self.stiffness.changed.connect(partial(self._set, "stiffness"))
        self.energy = QComboBox()
        self.energy.setToolTip("The energy: what the outline minimises")
        self.energy.addItems(list(_ENERGIES.values()))
        self.energy.activated.connect(lambda index: self._set("energy", list(_ENERGIES)[index]))
        self.windows, self.edge_map = QCheckBox("Search windows"), QCheckBox("Edge map")
        self.windows.setChecked(True)
        self.windows.toggled.connect(self._show_selection)
        self.edge_map.toggled.connect(self.solve)
        heading, toggles = row(label("Snake", "heading"), None, self.energy), row(self.windows, self.edge_map, None)
        self.lay_out(self.canvas, [heading, self.window_size, self.stiffness, toggles])

    def _add_actions(self) -> None:
        standard, editor, canvas = QKeySequence.StandardKey, self.editor, self.canvas
        choose = action(self, "&Open…", self._choose_image, "folder-open-outline", [standard.Open], "Open an image")
        samples, menu = action(self, "S&amples", lambda: None, "image-multiple-outline"), QMenu(self)
        for sample in image_samples():
            menu.addAction(action(self, sample.name, partial(self.open_sample, sample), tip=sample.credit))
        menu.setToolTipsVisible(True)
        samples.setMenu(menu)
        self.save = action(
            self, "&Save mask…", self._choose_mask_file, keys=[standard.Save], tip="Save the mask as PNG"
        )
        self.pin = action(self, "&Pin or unpin vertex", editor.toggle_pin, "pin-outline", ["P"])
        self.delete_vertex = action(
            self, "&Delete vertex", editor.delete_vertex, "vector-point-minus", ["Del", "Backspace"]
        )
        self.delete_shape = action(self, "Delete &object", editor.delete_shape, "delete-outline", ["Shift+Del"])
        stepping = [
            action(self, "&Next vertex", partial(self._step_selection, 1), keys=["."]),
            action(self, "Pre&vious vertex", partial(self._step_selection, -1), keys=[","]),
        ]
        zooming = [
            action(self, "Zoom &out", lambda: canvas.zoom_by(0.8), "magnify-minus-outline", [standard.ZoomOut]),
            action(self, "Zoom &in", lambda: canvas.zoom_by(1.25), "magnify-plus-outline", [standard.ZoomIn, "Ctrl+="]),
            action(self, "&Fit to window", canvas.fit, "fit-to-screen-outline", ["Ctrl+F"]),
        ]
        self._editing = [self.pin, self.delete_vertex, self.delete_shape]
        self.add_tools(choose, samples)
        self.add_tools(self.undo, self.redo, text=False)
        self.add_tools(*self._editing, text=False)
        self.add_tools(*zooming, text=False)
        self.add_main_tool(self.save)
        self.menus = {
            "&File": [choose, samples, self.save],
            "&Edit": [self.undo, self.redo, *self._editing, *stepping],
            "&View": zooming,
        }
        for travel in (self.undo, self.redo):
            travel.triggered.connect(editor.abandon_drag)

    @property
    def document_name(self) -> str:
        return self.state.picture.name

    def open(self, path: Path) -> None:
        self.edit(self.state.with_file(path))

    def open_sample(self, sample: ImageSample) -> None:
        self.edit(Document.of_sample(sample))

    def save_mask(self, path: Path) -> None:
        def write() -> None:
            source = self.state.picture.path
            if source and path.exists() and source.exists() and path.samefile(source):
                raise InputError(f"{path.name} is the image itself. Save the mask under another name.")
            assert self.canvas.result
            write_png(path, self.canvas.result.mask())
            self.hint.setText(f"Saved {path.name}.")

        self.once_solved(write)

    def solve_work(self) -> Work:
        request = solving.Request(self.state, self.timing.choice, self.edge_map.isChecked())
        if request.choice != DEFAULT_CHOICE:
            self.status.setText(f"Solving with {request.choice.label}…")
        return partial(solving.solve, request, self.canvas.result)

    def race_work(self) -> Callable[[Cancel], Iterable[RaceReport]] | None:
        outline = self._active_outline()
        if self.editor.shape and outline and outline.snake:
            return partial(solving.race, self.state, self.editor.shape, self.race_seconds)
        return None

    def show_state(self) -> None:
        settings = self.state.settings
        self.window_size.show_value(settings.window)
        self.stiffness.show_value(settings.stiffness)
        self.energy.setCurrentIndex(list(_ENERGIES).index(settings.energy))
        self.save.setEnabled(bool(self.state.shapes))
        self.canvas.show_document(self.state)
        if self.state.picture is not self._shown_picture:
            self._shown_picture = self.state.picture
            self.editor.abandon_drag()
            self.editor.select(None)
            self.renamed.emit()
        self._show_selection()

    def show_result(self, result: solving.Result) -> None:
        self.canvas.show_result(result)
        outline = self._active_outline()
        timed = outline and outline.snake and f"{result.request.choice.label}: {duration(outline.seconds)} with costs"
        self.status.setText(timed or "")
        self._show_selection()

    def _active_outline(self) -> solving.Outline | None:
        result, active = self.canvas.result, self.editor.active
        return result.outlines[active] if result and active is not None and active < len(result.outlines) else None

    def _show_selection(self) -> None:
        editor, outline = self.editor, self._active_outline()
        self.pin.setEnabled(editor.vertex is not None)
        self.delete_vertex.setEnabled(editor.vertex is not None or bool(self.state.draft))
        self.delete_shape.setEnabled(editor.shape is not None)
        self.hint.setText(self._hint(outline))
        if self.canvas.show_windows != self.windows.isChecked():
            self.canvas.show_windows = self.windows.isChecked()
            self.canvas.update()
        if editor.active != self._timed_shape:
            self._timed_shape = editor.active
            self.timing.set_aside("Timing starts when you pause.")
            self.give_way()

    def _hint(self, outline: solving.Outline | None) -> str:
        if draft := self.state.draft:
            return "Click round the object. " + ("Enter closes the polygon; " * (len(draft) >= 3)) + "Esc cancels."
        if outline and outline.trouble:
            return outline.trouble
        if self.canvas.hovered:
            return _HINTS[self.canvas.hovered.part]
        if not self.state.shapes:
            return "Click a few points round an object, or drag a lasso round it."
        return "Drag a white vertex and watch the outline snap. Click or lasso elsewhere for another object."

    def _set(self, name: str, value: Any, gesture: object = None) -> None:
        def change() -> None:
            self.edit(replace(self.state, settings=replace(self.state.settings, **{name: value})), gesture)

        self.live.pace(change) if gesture else change()

    def _step_selection(self, step: int) -> None:
        self.editor.step_selection(step)
        self.canvas.setFocus()
        self.canvas.update()
        self._show_selection()

    def _show_menu(self, where: QPoint) -> None:
        QMenu.exec(self._editing, where, parent=self)

    def _choose_image(self) -> None:
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in SUFFIXES)
        folder = self.state.picture.path.parent if self.state.picture.path else ""
        name, _ = QFileDialog.getOpenFileName(self, "Open an image", str(folder), f"Images ({patterns});;All files (*)")
        if name:
            with self.reporting():
                self.open(Path(name))

    def _choose_mask_file(self) -> None:
        source = self.state.picture.path or Path(self.state.picture.name.lower())
        dialog = QFileDialog(self, "Save the mask", str(source.with_name(f"{source.stem}-mask.png")), "PNG (*.png)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("png")
        if dialog.exec():
            self.save_mask(Path(dialog.selectedFiles()[0]))
