"""The Segment workspace's menus and toolbar."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QMimeData, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu

from minsum.formats.objects import FORMATS
from minsum_app.project.recent import recent_menu
from minsum_app.sheets.document import Document
from minsum_app.widgets import Keys, action, menu
from minsum_app.workspace import Workspace
from minsum_app.workspaces.segment.canvas import SegmentCanvas
from minsum_app.workspaces.segment.class_list import ClassList
from minsum_app.workspaces.segment.editor import Tool
from minsum_app.workspaces.segment.files import Files
from minsum_app.workspaces.segment.object_edits import OBJECTS_TYPE, ObjectEdits
from minsum_app.workspaces.segment.object_list import ObjectList
from minsum_app.workspaces.segment.stack.tools import StackTools
from minsum_assets import image_samples

_Standard = QKeySequence.StandardKey
_TOOLS: dict[Tool, tuple[str, str, list[str]]] = {
    "polygon": ("Edit pol&ygons", "vector-polygon", ["Ctrl+J", "V"]),
    "new": ("Draw ne&w objects, even over others", "shape-polygon-plus", ["Ctrl+N", "N"]),
    "prompt": ("&Start objects from a click or a box", "cursor-default-click-outline", ["S"]),
    "object": ("&Brush the object", "brush", ["B"]),
    "background": ("Brush the back&ground", "eraser", ["E"]),
}


class Actions(QObject):
    comparing = Signal()
    finding = Signal()
    rereading = Signal()
    switching_model = Signal(bool)
    choosing_model = Signal()

    def __init__(
        self,
        workspace: Workspace[Document, Any],
        canvas: SegmentCanvas,
        files: Files,
        edits: ObjectEdits,
        objects: ObjectList,
        stack: StackTools,
    ) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._canvas = canvas
        self._editor = canvas.editor
        self._files = files
        self._edits = edits
        self._stack = stack
        self.class_list = ClassList(workspace)
        opening, samples, file_menu = self._file_actions()
        edit_menu = self._edit_actions()
        object_menu = self._object_actions(objects)
        view_menu = self._view_actions()

        workspace.add_tools(menu(workspace, "&Open", "folder-open-outline", opening), samples)
        workspace.add_tools(*self.stepping, text=False)
        workspace.add_tools(workspace.undo, workspace.redo, text=False)
        workspace.add_tools(*self.tools.values(), self.find, text=False)
        workspace.add_tools(self.fit, self.compare, text=False)
        workspace.add_main_tool(self.export)
        self.object_menu = menu(workspace, "&Objects", "", object_menu)
        workspace.menus = {"&File": file_menu, "&Edit": [*edit_menu, self.object_menu], "&View": view_menu}
        workspace.addActions(object_menu)
        objects.addActions(object_menu)
        objects.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._at_pointer = [self.pin, self.delete_vertex, *object_menu]
        for travel in (workspace.undo, workspace.redo):
            travel.triggered.connect(self._editor.abandon_drag)
        canvas.menu_wanted.connect(self._show_menu)

    def update(self) -> None:
        document, selection = self._workspace.state, self._editor.selection
        selected, active = selection.objects, selection.active
        exportable = bool(document.scene.objects or document.is_work or len(document.sheets_of_file()) > 1)
        self.export.setEnabled(bool(exportable or document.others or document.picture.path))
        states = (
            (self._exports, exportable),
            (self.stepping, document.picture.path),
            (self._paging, document.picture.pages > 1),
            (self._following, active and document.picture.pages > 1),
            ([self.measure], document.scene.objects or document.picture.pages > 1),
            ([self.pin], selection.vertex),
            ([self.delete_vertex], selection.vertex or document.draft),
            ([*self._on_objects, self.compare], active),
            ([self.reread], active and active.prompt and not active.locked),
            ([self.find], active),
            (self._on_several, len(selected) > 1),
            ([self.clear], any(each.strokes for each in selected)),
            ([self.tools["object"], self.tools["background"]], active and active.takes_strokes and not active.locked),
        )
        for actions, enabled in states:
            for each in actions:
                each.setEnabled(bool(enabled))
        self.tools.get(self._editor.tool, self.tools["polygon"]).setChecked(True)

    def use_tool(self, tool: Tool) -> None:
        self._editor.abandon_drag()
        self._editor.tool = tool
        self._canvas.hovered = None
        self._canvas.show_pointing()

    def _make(
        self, text: str, run: Callable[[], object], icon: str = "", keys: Sequence[Keys] = (), tip: str = ""
    ) -> QAction:
        def reported() -> None:
            with self._workspace.reporting():
                run()

        return action(self._workspace, text, reported, icon, keys, tip)

    def _file_actions(self) -> tuple[list[QAction], QAction, list[QAction]]:
        workspace, files, make = self._workspace, self._files, self._make
        images = menu(workspace, "Images in this pro&ject", "", [])
        if isinstance(listing := images.menu(), QMenu):
            listing.aboutToShow.connect(partial(files.list_images, listing))
        opening = [
            make("Open an &image…", files.choose, keys=[_Standard.Open]),
            make("Open a &folder…", files.choose_folder, keys=["Ctrl+U"]),
            make("Import ob&jects…", partial(files.choose, True), keys=["Ctrl+I"], tip="From labelme, ImageJ or CSV"),
            make("Past&e an image or objects", self._paste, keys=[_Standard.Paste]),
            images,
        ]
        examples = [make(each.name, partial(files.open_sample, each), tip=each.credit) for each in image_samples()]
        samples = menu(workspace, "S&amples", "image-multiple-outline", examples)
        self.locate = make("Locate the missing image…", files.locate)
        self.stepping = [
            make("Previous image", partial(files.step, -1), "chevron-left", ["A", "Ctrl+Shift+A"]),
            make("Next image", partial(files.step, 1), "chevron-right", ["D", "Ctrl+Shift+D"]),
        ]
        self._paging = [
            make("Previous page", partial(files.turn_by, -1), keys=["PgUp"]),
            make("Next page", partial(files.turn_by, 1), keys=["PgDown"]),
        ]
        self._exports, everything = (
            [make(f"{each.title}…", partial(files.choose_export, kind, all_images)) for kind, each in FORMATS.items()]
            for all_images in (False, True)
        )
        self._exports[0].setShortcut("Ctrl+Shift+E")
        self._exports[0].setIconText("Export the mask")
        every_image = menu(workspace, "Every image with objects", "", everything)
        self.export = menu(workspace, "E&xport", "", [*self._exports, every_image])
        projects = recent_menu(workspace, workspace.open_wanted.emit, projects=True)
        return (
            [*opening, projects],
            samples,
            [*opening, samples, *self.stepping, *self._paging, self.locate, self.export],
        )

    def _edit_actions(self) -> list[QAction]:
        workspace, editor, make = self._workspace, self._editor, self._make
        self.tools: dict[Tool, QAction] = {}
        group = QActionGroup(workspace)
        for tool, (text, icon, keys) in _TOOLS.items():
            self.tools[tool] = group.addAction(make(text, partial(self.use_tool, tool), icon, keys))
            self.tools[tool].setCheckable(True)
        self.pin = make("&Pin or unpin vertex", editor.toggle_pin, "pin-outline", ["P"])
        self.delete_vertex = make("&Delete vertex", editor.delete_vertex, "minus-circle-outline", ["Backspace"])
        self.learned: QAction = make(
            "Use the le&arned model", lambda: self.switching_model.emit(self.learned.isChecked()), keys=["G"]
        )
        self.learned.setCheckable(True)
        return [
            workspace.undo,
            workspace.redo,
            *self.tools.values(),
            make("&Larger brush", partial(self._scale_brush, 1.4), keys=["]"]),
            make("S&maller brush", partial(self._scale_brush, 1 / 1.4), keys=["["]),
            self.pin,
            self.delete_vertex,
            make("&Next vertex", partial(self._step_selection, 1), keys=["."]),
            make("Pre&vious vertex", partial(self._step_selection, -1), keys=[","]),
            self.learned,
            make("&Choose the model…", self.choosing_model.emit),
        ]

    def _object_actions(self, objects: ObjectList) -> list[QAction]:
        edits, make = self._edits, self._make
        self.delete = make("&Delete the object, or its selected vertex", self._editor.delete, "delete-outline", ["Del"])
        self.clear = make("Clear &strokes", edits.clear_strokes)
        self._on_several = [
            make(
                "Solve &together",
                edits.refine,
                keys=["T"],
                tip="Solve the selected objects afresh, sharing out their borders",
            ),
            make("&Merge", edits.merge, keys=["M"]),
        ]
        self._on_objects = [
            make("Re&name", objects.rename, keys=["Ctrl+E"]),
            make("Change colo&ur…", edits.choose_colour),
            make("&Refine", edits.refine, keys=["R"], tip="Solve the selected objects afresh from their outlines"),
            make("Bring to &front", partial(edits.restack, True), keys=["Ctrl+]"]),
            make("Send to &back", partial(edits.restack, False), keys=["Ctrl+["]),
            make("&Hide or show", edits.toggle_shown, keys=["H"]),
            make("&Lock or unlock", edits.toggle_lock, keys=["L"]),
            make("&Copy", edits.copy, keys=[_Standard.Copy]),
            make("Dupl&icate", edits.duplicate, keys=["Ctrl+D"]),
            make("Select &all", self._select_all, keys=[_Standard.SelectAll]),
            self.delete,
        ]
        self.find = make("Find a&ll like this", self.finding.emit, "select-search", ["F"])
        self.reread = make("&Other reading of the click or box", self.rereading.emit, keys=["O"])
        listing = make("Class&es…", self.class_list.present, keys=["Ctrl+L"])
        self._following = [
            make("Follow forwards", lambda: self._stack.follow(self._editor.selection.ids, 1), keys=["Ctrl+Right"]),
            make("Follow backwards", lambda: self._stack.follow(self._editor.selection.ids, -1), keys=["Ctrl+Left"]),
        ]
        self.measure = make("Measurements…", self._stack.measure, keys=["Ctrl+M"], tip="As a table to copy, and a plot")
        return [
            self.find,
            *self._following,
            self.measure,
            make("&Pixel size…", self._stack.calibrate),
            self.reread,
            *self._on_objects[:3],
            *self._on_several,
            *self._on_objects[3:],
            self.clear,
            listing,
        ]

    def _view_actions(self) -> list[QAction]:
        canvas, make = self._canvas, self._make
        self.compare = make("&Compare priors", self.comparing.emit, "view-grid-outline", ["C"])
        self.compare.setCheckable(True)
        self.fit = make("&Fit to window", canvas.fit, "fit-to-screen-outline", ["Ctrl+F"])
        self.numbers: QAction = make("&Numbers on the image", lambda: canvas.set_numbers(self.numbers.isChecked()))
        self.numbers.setCheckable(True)
        self.numbers.setChecked(True)
        return [
            make("Zoom &out", lambda: canvas.zoom_by(0.8), "magnify-minus-outline", [_Standard.ZoomOut]),
            make("Zoom &in", lambda: canvas.zoom_by(1.25), "magnify-plus-outline", [_Standard.ZoomIn, "Ctrl+="]),
            self.fit,
            make("&Actual size", lambda: canvas.zoom_by(1 / canvas.zoom), keys=["Ctrl+0"]),
            self.numbers,
            self.compare,
        ]

    def _scale_brush(self, factor: float) -> None:
        self._editor.brush = min(max(self._editor.brush * factor, 0.1), 8)
        self._canvas.update()

    def _step_selection(self, way: int) -> None:
        self._editor.selection.step(way)
        self._canvas.setFocus()
        self.use_tool("polygon")

    def _select_all(self) -> None:
        self._editor.abandon_drag()
        self._editor.selection.choose(list(self._workspace.state.scene.places))
        self._canvas.show_pointing()

    def _show_menu(self, where: QPoint) -> None:
        QMenu.exec(self._at_pointer, where, parent=self._workspace)

    def _paste(self) -> None:
        data = QGuiApplication.clipboard().mimeData() or QMimeData()
        self._edits.paste(data) if data.hasFormat(OBJECTS_TYPE) else self._files.paste(data)
