"""The Segment workspace's menus and toolbar."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QPoint, Qt
from PySide6.QtGui import QAction, QActionGroup, QColor, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QColorDialog, QMenu

from minsum.formats.objects import FORMATS
from minsum_app.widgets import action, menu
from minsum_app.workspaces.segment.editor import Tool
from minsum_assets import image_samples

if TYPE_CHECKING:
    from minsum_app.workspaces.segment.view import SegmentWorkspace

_TOOLS: dict[Tool, tuple[str, str, list[str]]] = {
    "polygon": ("Edit pol&ygons", "vector-polygon", ["Ctrl+J", "V"]),
    "new": ("Draw a ne&w polygon, even over another", "shape-polygon-plus", ["Ctrl+N"]),
    "object": ("&Brush the object", "brush", ["B"]),
    "background": ("Brush the back&ground", "eraser", ["E"]),
}


class Actions:
    def __init__(self, workspace: "SegmentWorkspace") -> None:
        self._workspace = workspace
        make, standard = partial(action, workspace), QKeySequence.StandardKey
        editor, canvas = workspace.editor, workspace.canvas
        files = workspace.files
        opening = [
            make("Open an &image…", files.choose, keys=[standard.Open]),
            make("Open a &folder…", files.choose_folder, keys=["Ctrl+U"]),
            make("Import po&lygons…", partial(files.choose, True), keys=["Ctrl+I"], tip="From CSV, labelme or ImageJ"),
            make("Past&e an image", self._paste, keys=[standard.Paste]),
        ]
        opening.append(menu(workspace, "Images in this pro&ject", "", []))
        if isinstance(listing := opening[-1].menu(), QMenu):
            listing.aboutToShow.connect(partial(files.list_images, listing))
        examples = [make(each.name, partial(workspace.open_sample, each), tip=each.credit) for each in image_samples()]
        samples = menu(workspace, "S&amples", "image-multiple-outline", examples)
        self.locate = make("Locate the missing image…", files.locate)
        self.stepping = [
            make("Previous image", partial(files.step, -1), "chevron-left", ["A", "Ctrl+Shift+A"]),
            make("Next image", partial(files.step, 1), "chevron-right", ["D", "Ctrl+Shift+D"]),
        ]
        self._paging = [
            make(text, lambda way=way: files.turn_to(workspace.state.picture.page + way), keys=[key])  # type: ignore[misc]
            for text, way, key in (("Previous page", -1, "PgUp"), ("Next page", 1, "PgDown"))
        ]
        self._exports, everything = (
            [make(f"{each.title}…", partial(self._export, kind, all_images)) for kind, each in FORMATS.items()]
            for all_images in (False, True)
        )
        self._exports[0].setShortcut("Ctrl+Shift+E")
        self.export = menu(
            workspace, "E&xport", "", [*self._exports, menu(workspace, "Every image with objects", "", everything)]
        )

        self.tools: dict[Tool, QAction] = {}
        group = QActionGroup(workspace)
        for tool, (text, icon, keys) in _TOOLS.items():
            self.tools[tool] = group.addAction(make(text, partial(workspace.use_tool, tool), icon, keys))
            self.tools[tool].setCheckable(True)
        sizing = [
            make("&Larger brush", partial(self._scale_brush, 1.4), keys=["]"]),
            make("S&maller brush", partial(self._scale_brush, 1 / 1.4), keys=["["]),
        ]
        self.clear = make("&Clear strokes", lambda: workspace.edit(replace(workspace.state, strokes=())))
        self.pin = make("&Pin or unpin vertex", editor.toggle_pin, "pin-outline", ["P"])
        self.delete_vertex = make("&Delete vertex", editor.delete_vertex, "minus-circle-outline", ["Backspace"])
        self._on_object = [
            make("Delete the &object, or its selected vertex", editor.delete, "delete-outline", ["Del"]),
            make("Rena&me the object", workspace.controls.objects.rename, keys=["Ctrl+E"]),
            make("Change its colo&ur…", self._choose_colour),
            make("Dupl&icate it", editor.duplicate, keys=["Ctrl+D"]),
        ]
        self._editing = [self.pin, self.delete_vertex, *self._on_object, self.clear]
        workspace.controls.objects.addActions(self._on_object)
        workspace.controls.objects.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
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
            make("&Actual size", lambda: canvas.zoom_by(1 / canvas.zoom), keys=["Ctrl+0"]),
        ]

        workspace.add_tools(menu(workspace, "&Open", "folder-open-outline", opening), samples)
        workspace.add_tools(*self.stepping, text=False)
        workspace.add_tools(workspace.undo, workspace.redo, text=False)
        workspace.add_tools(*self.tools.values(), self._on_object[0], text=False)
        workspace.add_tools(zooming[2], self.compare, text=False)
        workspace.add_main_tool(self.export)
        workspace.menus = {
            "&File": [*opening, samples, *self.stepping, *self._paging, self.locate, self.export],
            "&Edit": [workspace.undo, workspace.redo, *self.tools.values(), *sizing, *self._editing, *stepping],
            "&View": [*zooming, self.compare],
        }
        for travel in (workspace.undo, workspace.redo):
            travel.triggered.connect(editor.abandon_drag)
        canvas.menu_wanted.connect(self._show_menu)

    def update(self) -> None:
        document, editor = self._workspace.state, self._workspace.editor
        refining = bool(document.shapes) and document.settings.refine
        self.export.setEnabled(bool(document.shapes or document.others or document.picture.path))
        for each in self._exports:
            each.setEnabled(bool(document.shapes))
        for each in self.stepping:
            each.setEnabled(bool(document.picture.path))
        for each in self._paging:
            each.setEnabled(document.picture.pages > 1)
        self.pin.setEnabled(editor.vertex is not None)
        self.delete_vertex.setEnabled(editor.vertex is not None or bool(document.draft))
        for each in self._on_object:
            each.setEnabled(editor.shape is not None)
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

    def _export(self, kind: str, everything: bool) -> None:
        with self._workspace.reporting():
            self._workspace.files.choose_export(kind, everything)

    def _paste(self) -> None:
        with self._workspace.reporting():
            self._workspace.files.paste(QGuiApplication.clipboard().mimeData() or QMimeData())

    def _choose_colour(self) -> None:
        workspace = self._workspace
        if shape := workspace.editor.shape:
            colour = QColorDialog.getColor(QColor(shape.colour), workspace, "The object's colour")
            if colour.isValid():
                workspace.controls.prior_changed.emit("colour", colour.name(), None)
