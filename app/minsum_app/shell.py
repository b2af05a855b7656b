"""The main window: menus, a tab for each workspace, errors, and progress while kernels compile."""

import sys
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMessageBox, QProgressBar, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from minsum_app import theme, warm_up
from minsum_app.live import LiveSolver
from minsum_app.widgets import Banner, action, button, frame, label, row
from minsum_app.workspace import Workspace
from minsum_app.workspaces.lab.view import LabWorkspace
from minsum_app.workspaces.match.view import MatchWorkspace
from minsum_app.workspaces.rank.view import RankWorkspace
from minsum_app.workspaces.segment.view import SegmentWorkspace
from minsum_app.workspaces.text.view import TextWorkspace
from minsum_assets import ICON


class Shell(QMainWindow):
    def __init__(self, file: Path | None = None) -> None:
        super().__init__()
        sys.setswitchinterval(0.0005)  # The default would let either thread hold the other up for 5 ms.
        saved = QSettings().value("theme")
        theme.apply({"light": theme.LIGHT, "dark": theme.DARK}.get(str(saved)) or theme.of_system(), self)
        self.setWindowIcon(QIcon(str(ICON)))
        self.setAcceptDrops(True)
        self.resize(self.screen().availableSize().boundedTo(QSize(1360, 840)))

        self.banner, self.tabs, self._stack = Banner(), QTabBar(drawBase=False), QStackedWidget()
        self.workspaces: list[Workspace[Any]] = [
            SegmentWorkspace(),
            MatchWorkspace(),
            TextWorkspace(),
            RankWorkspace(),
            LabWorkspace(),
        ]
        for workspace in self.workspaces:
            self.tabs.addTab(workspace.title)
            self._stack.addWidget(workspace)
            workspace.failed.connect(self.banner.report)
            workspace.renamed.connect(self.banner.hide)
            workspace.renamed.connect(self._retitle)
        self.switch_theme = action(self, "Light or &dark", self._switch_theme, "circle-half-full", ["Ctrl+Shift+L"])
        switches = [
            action(self, each.title, partial(self.tabs.setCurrentIndex, index), keys=[f"Ctrl+{index + 1}"])
            for index, each in enumerate(self.workspaces)
        ]
        self._shared_menus = {
            "&File": [action(self, "&Quit", self.close, keys=["Ctrl+Q"])],
            "&Edit": [],
            "&View": [*switches, self.switch_theme],
            "&Help": [action(self, "&Keys and gestures", self._show_keys, "keyboard-outline", ["F1"])],
        }
        self._menus = {name: self.menuBar().addMenu(name) for name in self._shared_menus}
        self._progress, self._progress_text = QProgressBar(textVisible=False), label(style="muted")
        self._lay_out()
        self.tabs.currentChanged.connect(self._enter)
        self._enter(0)
        if file:
            self.open(file)

        self.loader = LiveSolver(self)
        self.loader.failed.connect(self.banner.report)
        # After the first paint, since even importing numba competes with it.
        QTimer.singleShot(50, self, lambda: self.loader.submit(warm_up.prepare, self._show_progress))

    @property
    def workspace(self) -> Workspace[Any]:
        return self.workspaces[self._stack.currentIndex()]

    def open(self, path: Path) -> None:
        """In the workspace on screen, unless only another takes such files."""
        # Of the others, the one that lists the suffix earliest.
        suffix = path.suffix.lower()
        takers = [each for each in self.workspaces if suffix in each.suffixes]
        takers.sort(key=lambda each: (each is not self.workspace, each.suffixes.index(suffix)))
        workspace = (takers or [self.workspace])[0]
        self.tabs.setCurrentIndex(self.workspaces.index(workspace))
        with workspace.reporting():
            workspace.open(path)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open(next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.banner.hide()
        for workspace in self.workspaces:
            workspace.finish_errands()
        if not self.banner.isHidden():  # A save failed just now, and the user must see that.
            event.ignore()
            return
        self.loader.close()
        for workspace in self.workspaces:
            for solver in workspace.findChildren(LiveSolver):
                solver.close()

    def _lay_out(self) -> None:
        logo = label()
        logo.setPixmap(self.windowIcon().pixmap(22, 22))
        self._progress.setFixedWidth(140)
        parts = logo, label("MinSum", "brand"), self.tabs, None, self._progress_text, self._progress
        header = row(*parts, button(self.switch_theme), parent=frame("header"), margins=(12, 0))
        body = QWidget()
        self.setCentralWidget(body)
        layout = QVBoxLayout(body)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(header)
        layout.addWidget(self.banner)
        layout.addWidget(self._stack, 1)

    def _enter(self, index: int) -> None:
        self._stack.setCurrentIndex(index)
        for workspace in self.workspaces:
            workspace.give_way()
        for name, menu in self._menus.items():
            for each in menu.actions():
                menu.removeAction(each)
            menu.addActions(self.workspace.menus.get(name, []))
            menu.addSeparator()
            menu.addActions(self._shared_menus[name])
        self.workspace.setFocus()
        self._retitle()

    def _retitle(self) -> None:
        # Qt reads "[*]" in a title as a placeholder, unless it is doubled.
        self.setWindowTitle(f"{self.workspace.document_name.replace('[*]', '[*][*]')} — MinSum")

    def _show_progress(self, progress: warm_up.Progress) -> None:
        finished = progress.done == progress.total
        self._progress.setRange(0, progress.total)
        self._progress.setValue(progress.done)
        self._progress_text.setText(f"First run: compiling {progress.label}…" if progress.compiling else "Loading…")
        self._progress.setHidden(finished)
        self._progress_text.setHidden(finished)
        for workspace in self.workspaces:
            workspace.set_stage(progress.stage)

    def _switch_theme(self) -> None:
        theme.apply(theme.LIGHT if theme.current().dark else theme.DARK, self)
        QSettings().setValue("theme", "dark" if theme.current().dark else "light")

    def _show_keys(self) -> None:
        native = QKeySequence.SequenceFormat.NativeText
        actions = (each for menu in self._menus.values() for each in menu.actions() if each.shortcuts())
        keys = (*self.workspace.keys, *((each.shortcut().toString(native), each.iconText()) for each in actions))
        rows = "".join(f"<tr><td><b>{escape(key)}</b>&emsp;</td><td>{escape(what)}</td></tr>" for key, what in keys)
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Keys and gestures", f"<table>{rows}</table>", parent=self)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()
