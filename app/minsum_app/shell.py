"""The main window: menus, a tab for each workspace, errors, and progress while kernels compile."""

from collections.abc import Iterator
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QLabel,
    QMainWindow,
    QMenu,
    QProgressBar,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from minsum import MinSumError
from minsum_app import theme, warm_up
from minsum_app.dialogs import ask_to_open, local_files
from minsum_app.garbage import collect_between_events
from minsum_app.project.file import SUFFIX
from minsum_app.project.project import Project
from minsum_app.project.recent import recent_menu, remember
from minsum_app.solving.live import LiveSolver, prepare_for_threads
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
        prepare_for_threads()
        collect_between_events()
        QApplication.setStyle("Fusion")
        saved = QSettings().value("theme")
        theme.apply({"light": theme.LIGHT, "dark": theme.DARK}.get(str(saved)) or theme.of_system(), self)
        self.setWindowIcon(QIcon(str(ICON)))
        self.setAcceptDrops(True)
        self.resize(self.screen().availableSize().boundedTo(QSize(1360, 840)))

        self.banner, self.tabs, self._stack = Banner(), QTabBar(drawBase=False), QStackedWidget()
        self._segment, self._match = SegmentWorkspace(), MatchWorkspace()
        self.workspaces: list[Workspace[Any, Any]] = [
            self._segment,
            self._match,
            TextWorkspace(),
            RankWorkspace(),
            LabWorkspace(),
        ]
        for workspace in self.workspaces:
            self.tabs.addTab(workspace.title)
            self._stack.addWidget(workspace)
            workspace.failed.connect(self.banner.report)
            workspace.renamed.connect(self.banner.hide)
            workspace.edited.connect(self._retitle)
            workspace.open_wanted.connect(self.open)
        self.project, self._leaving = Project(self.workspaces, self.tabs), False
        self.project.failed.connect(self.banner.report)
        self.project.changed.connect(self._retitle)
        self.switch_theme = action(self, "Light or &dark", self._switch_theme, "circle-half-full", ["Ctrl+Shift+L"])
        switches = [
            action(self, each.title, partial(self.tabs.setCurrentIndex, index), keys=[f"Ctrl+{index + 1}"])
            for index, each in enumerate(self.workspaces)
        ]
        self._shared_menus = {
            "&File": [
                action(self, "Open a &project…", self._choose_project, keys=["Ctrl+Shift+O"]),
                recent_menu(self, self.open, projects=True),
                recent_menu(self, self.open, projects=False),
                action(self, "&Save the project", self.project.save, keys=["Ctrl+S"]),
                action(self, "Save the project as…", partial(self.project.save, True), keys=["Ctrl+Shift+S"]),
                action(self, "&Close the project", self.project.start_afresh, keys=["Ctrl+W"]),
                action(self, "&Quit", self.close, keys=["Ctrl+Q"]),
            ],
            "&Edit": [],
            "&View": [*switches, self.switch_theme],
            "&Help": [action(self, "&Keys and gestures", self._show_keys, "keyboard-outline", ["F1"])],
        }
        self._menus = {name: self.menuBar().addMenu(name) for name in self._shared_menus}
        self._progress, self._progress_text = QProgressBar(textVisible=False), label(style="muted")
        self._lay_out()
        self.tabs.currentChanged.connect(self._enter)
        self._enter(0)
        self._restore()
        if file:
            self.open(file)

        self.loader = LiveSolver(self)
        self.loader.failed.connect(self.banner.report)
        # After the first paint, since even importing numba competes with it.
        QTimer.singleShot(50, self, self._start)

    @property
    def workspace(self) -> Workspace[Any, Any]:
        return self.workspaces[self._stack.currentIndex()]

    @property
    def ready(self) -> bool:
        """Whether every kernel is."""
        return self.workspace.scheduler.ready == warm_up.EVERYTHING

    def open(self, path: Path) -> None:
        """In the workspace on screen, unless only another takes such files."""
        if path.suffix.lower() == SUFFIX:
            with self.workspace.reporting():
                self.project.open(path)
            return
        # Of the others, the one that lists the suffix earliest.
        suffix = ".png" if path.is_dir() else path.suffix.lower()
        takers = [each for each in self.workspaces if suffix in each.suffixes]
        takers.sort(key=lambda each: (each is not self.workspace, each.suffixes.index(suffix)))
        workspace = (takers or [self.workspace])[0]
        self.tabs.setCurrentIndex(self.workspaces.index(workspace))
        with workspace.reporting():
            workspace.open(path)
            remember(path)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasImage() or local_files(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        files = local_files(event.mimeData())
        if len(files) == 2 and self._match.files.belong_together(files):
            self.tabs.setCurrentIndex(self.workspaces.index(self._match))
            with self._match.reporting():
                self._match.files.open_both(*files)
        elif files:
            self.open(files[0])
        else:
            self.tabs.setCurrentIndex(0)
            with self._segment.reporting():
                self._segment.files.paste(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        self.banner.hide()
        for workspace in self.workspaces:
            workspace.finish_background_jobs()
        if not self.banner.isHidden():  # A save failed just now, and the user must see that.
            event.ignore()
            return
        if self.project.unsaved and not self._leaving:
            event.ignore()
            self.project.ask_to_discard(self.close_unasked)
            return
        QSettings().setValue("geometry", self.saveGeometry())
        QSettings().setValue("workspace", self.workspace.title)
        self.project.autosave.close()
        self.loader.close()
        for workspace in self.workspaces:
            workspace.on_close()
            for solver in workspace.findChildren(LiveSolver):
                solver.close()

    def close_unasked(self) -> None:
        self._leaving = True
        self.close()
        self._leaving = False

    def _start(self) -> None:
        self.loader.submit(partial(warm_up.prepare, lambda: self._wanted), self._show_progress)
        for workspace in self.workspaces:
            workspace.on_first_paint()

    def _restore(self) -> None:
        """The layout of last time, and any work that a crash cut short."""
        if isinstance(geometry := QSettings().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        titles = [each.title for each in self.workspaces]
        self.tabs.setCurrentIndex(titles.index(last) if (last := QSettings().value("workspace")) in titles else 0)
        with self.workspace.reporting():
            if self.project.recover():
                self.banner.report(MinSumError("MinSum did not close properly. Your unsaved work is back."))

    def _choose_project(self) -> None:
        if path := ask_to_open(self, "Open a project", "Projects", [SUFFIX], self.project.path):
            self.open(path)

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
            workspace.scheduler.give_way()
        for name, listing in self._menus.items():
            listing.clear()
            listing.addActions(self.workspace.menus.get(name, []))
            listing.addSeparator()
            listing.addActions(self._shared_menus[name])
        self._wanted = self.workspace.needs(following=True) | self.workspace.race_needs()
        self.workspace.setFocus()
        self._retitle()

    def _retitle(self) -> None:
        # Qt reads "[*]" in a title as a placeholder, unless it is doubled.
        names = self.workspace.document_name, *([self.project.path.stem] if self.project.path else [])
        self.setWindowTitle(f"{' — '.join(names).replace('[*]', '[*][*]')}[*] — MinSum")
        self.setWindowModified(self.project.unsaved)

    def _show_progress(self, progress: warm_up.Progress) -> None:
        names = ", ".join(str(each.name).lower() for each in progress.compiling)
        self._progress.setRange(0, 2 * len(warm_up.EVERYTHING))
        self._progress.setValue(2 * len(progress.ready) + len(progress.compiling))
        self._progress_text.setText(f"First run: compiling {names}…" if names else "Loading…")
        for widget in (self._progress, self._progress_text):
            widget.setHidden(progress.ready == warm_up.EVERYTHING)
        for workspace in self.workspaces:
            workspace.set_ready(progress.ready)

    def _switch_theme(self) -> None:
        theme.apply(theme.LIGHT if theme.current().dark else theme.DARK, self)
        QSettings().setValue("theme", "dark" if theme.current().dark else "light")

    def _show_keys(self) -> None:
        native = QKeySequence.SequenceFormat.NativeText
        actions = (each for listing in self._menus.values() for each in all_actions(listing) if each.shortcuts())
        keys = (
            *self.workspace.keys,
            *((min((key.toString(native) for key in each.shortcuts()), key=len), each.iconText()) for each in actions),
        )
        cells = [f"<td><b>{escape(key)}</b></td><td>{escape(what)}</td>" for key, what in dict(keys).items()]
        half = -(-len(cells) // 2)  # Two columns, to fit a small screen.
        rows = "".join(f"<tr>{''.join(cells[at::half])}</tr>" for at in range(half))
        box = QDialog(self)
        box.setWindowTitle("Keys and gestures")
        row(QLabel(f"<style>td {{ padding: 1px 8px }}</style><table>{rows}</table>"), parent=box, margins=(16, 16))
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()


def all_actions(listing: QMenu) -> Iterator[QAction]:
    for each in listing.actions():
        yield each
        if isinstance(inner := each.menu(), QMenu):
            yield from all_actions(inner)
