"""The Segment workspace's menus and toolbar."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from minsum.formats.images import SUFFIXES
from minsum_app.dialogs import ask_to_open, ask_to_save
from minsum_app.widgets import action
from minsum_app.workspaces.segment.editor import Tool
from minsum_assets import image_samples

if TYPE_CHECKING:
    from minsum_app.workspaces.segment.view import SegmentWorkspace

_TOOLS: dict[Tool, tuple[str, str, str]] = {
    "polygon": ("Edit pol&ygons", "vector-polygon", "V"),
    "object": ("&Brush the object", "brush", "B"),
    "background": ("Brush the back&ground", "eraser", "E"),
}


class Actions:
    def __init__(self, workspace: "SegmentWorkspace") -> None:
        self._workspace = workspace
        make, standard = partial(action, workspace), QKeySequence.StandardKey
        editor, canvas = workspace.editor, workspace.canvas
        choose = make("&Open…", self._choose_image, "folder-open-outline", [standard.Open], "Open an image")
        samples, menu = make("S&amples", lambda: None, "image-multiple-outline"), QMenu(workspace)
        for sample in image_samples():
            menu.addAction(make(sample.name, partial(workspace.open_sample, sample), tip=sample.credit))
        menu.setToolTipsVisible(True)
        samples.setMenu(menu)
        self.save = make("&Save mask…", self._choose_mask_file, keys=[standard.Save], tip="Save the mask as PNG")

        self.tools: dict[Tool, QAction] = {}
        group = QActionGroup(workspace)
        for tool, (text, icon, key) in _TOOLS.items():
            self.tools[tool] = group.addAction(make(text, partial(workspace.use_tool, tool), icon, [key]))
            self.tools[tool].setCheckable(True)
        sizing = [
            make("&Larger brush", partial(self._scale_brush, 1.4), keys=["]"]),
            make("S&maller brush", partial(self._scale_brush, 1 / 1.4), keys=["["]),
        ]
        self.clear = make("&Clear strokes", lambda: workspace.edit(replace(workspace.state, strokes=())))
        self.pin = make("&Pin or unpin vertex", editor.toggle_pin, "pin-outline", ["P"])
        self.delete_vertex = make("&Delete vertex", editor.delete_vertex, "minus-circle-outline", ["Del", "Backspace"])
        self.delete_shape = make("Delete &object", editor.delete_shape, "delete-outline", ["Shift+Del"])
        self._editing = [self.pin, self.delete_vertex, self.delete_shape, self.clear]
        stepping = [
            make("&Next vertex", partial(self._step_selection, 1), keys=["."]),
            make("Pre&vious vertex", partial(self._step_selection, -1), keys=[","]),
        ]
        self.compare = make("&Compare priors", workspace.show_comparison, "view-grid-outline", ["C"])
        self.compare.setCheckable(True)
        zooming = [
            make("Zoom &out", lambda: canvas.zoom_by(0.8), "magnify-minus-outline", [standard.ZoomOut]),
            make("Zoom &in", lambda: canvas.zoom_by(1.25), "magnify-plus-outline", [standard.ZoomIn, "Ctrl+="]),
            make("&Fit to window", canvas.fit, "fit-to-screen-outline", ["Ctrl+F"]),
        ]

        workspace.add_tools(choose, samples)
        workspace.add_tools(workspace.undo, workspace.redo, text=False)
        workspace.add_tools(*self.tools.values(), self.delete_shape, text=False)
        workspace.add_tools(*zooming, self.compare, text=False)
        workspace.add_main_tool(self.save)
        workspace.menus = {
            "&File": [choose, samples, self.save],
            "&Edit": [workspace.undo, workspace.redo, *self.tools.values(), *sizing, *self._editing, *stepping],
            "&View": [*zooming, self.compare],
        }
        for travel in (workspace.undo, workspace.redo):
            travel.triggered.connect(editor.abandon_drag)
        canvas.menu_wanted.connect(self._show_menu)

    def update(self) -> None:
        document, editor = self._workspace.state, self._workspace.editor
        refining = bool(document.shapes) and document.settings.refine
        self.save.setEnabled(bool(document.shapes))
        self.pin.setEnabled(editor.vertex is not None)
        self.delete_vertex.setEnabled(editor.vertex is not None or bool(document.draft))
        self.delete_shape.setEnabled(editor.shape is not None)
        self.clear.setEnabled(bool(document.strokes))
        for each in (self.tools["object"], self.tools["background"], self.compare):
            each.setEnabled(refining)
        self.tools[editor.tool].setChecked(True)

    def _scale_brush(self, factor: float) -> None:
        editor = self._workspace.editor
        editor.brush = min(max(editor.brush * factor, 0.1), 8)
        self._workspace.canvas.update()

    def _step_selection(self, step: int) -> None:
        self._workspace.editor.step_selection(step)
        self._workspace.canvas.setFocus()
        self._workspace.use_tool("polygon")

    def _show_menu(self, where: QPoint) -> None:
        QMenu.exec(self._editing, where, parent=self._workspace)

    def _choose_image(self) -> None:
        workspace = self._workspace
        if path := ask_to_open(workspace, "Open an image", "Images", SUFFIXES, workspace.state.picture.path):
            with workspace.reporting():
                workspace.open(path)

    def _choose_mask_file(self) -> None:
        picture = self._workspace.state.picture
        source = picture.path or Path(picture.name.split()[0].lower())
        if path := ask_to_save(self._workspace, "Save the mask", source.with_name(f"{source.stem}-mask.png")):
            self._workspace.save_mask(path)
