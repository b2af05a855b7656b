"""The window's project: saving and opening all workspaces together, and asking before work is discarded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QTabBar

from minsum import InputError, MinSumError
from minsum_app import dialogs
from minsum_app.autosave import Autosave
from minsum_app.project_file import SUFFIX, Contents, read_project, write_project
from minsum_app.workspace import Workspace

_MOST_RECENT = 10


class Project(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, workspaces: Sequence[Workspace[Any]], tabs: QTabBar) -> None:
        super().__init__(tabs)
        self.path: Path | None = None
        self._workspaces, self._tabs = {each.title.lower(): each for each in workspaces}, tabs
        self._fresh = self._contents().documents
        self.autosave = Autosave(self, lambda: replace(self._contents(), origin=self.path) if self.unsaved else None)
        self.autosave.failed.connect(self.failed)
        for workspace in workspaces:
            workspace.ask_to_discard = self.ask_to_discard

    @property
    def unsaved(self) -> bool:
        return any(each.differs_from_project if self.path else each.unsaved for each in self._workspaces.values())

    def save(self, elsewhere: bool = False) -> bool:
        """Whether it was saved."""
        path = self.path
        if elsewhere or not path:
            near = next(filter(None, (each.source_file for each in self._workspaces.values())), Path("project"))
            path = dialogs.ask_to_save(self._tabs.window(), "Save the project", path or near.with_suffix(SUFFIX))
        return bool(path and self.save_to(path))

    def save_to(self, path: Path) -> bool:
        try:
            write_project(path, self._contents())
        except MinSumError as error:
            self.failed.emit(error)
            return False
        for workspace in self._workspaces.values():
            workspace.mark_saved()
        self._move_to(path)
        return True

    def open(self, path: Path) -> None:
        """A file that cannot be read changes nothing, and asks nothing."""
        contents, saved_before = self._read(path), self.path

        def go_on() -> None:
            # The answer may have been to save over this very file.
            again = self.path != saved_before or self.path == path.absolute()
            self._show(self._read(path) if again else contents, path)
            self._move_to(path)

        self.ask_to_discard(go_on) if self.unsaved else go_on()

    def start_afresh(self) -> None:
        def go_on() -> None:
            self._restore(self._fresh)
            self._move_to(None)

        self.ask_to_discard(go_on) if self.unsaved else go_on()

    def recover(self) -> bool:
        def restore(path: Path) -> None:
            contents = self._read(path)
            self._show(contents, path)
            for name, workspace in self._workspaces.items():
                workspace.mark_saved(self._fresh[name])
            self._move_to(contents.origin)

        return self.autosave.recover(restore)

    def ask_to_discard(self, go_on: Callable[[], object]) -> None:
        def answered(save: bool) -> None:
            try:
                if not save or self.save():
                    go_on()
            except MinSumError as error:
                self.failed.emit(error)

        dialogs.ask_to_keep(self._tabs.window(), answered)

    def _contents(self) -> Contents:
        documents = {name: workspace.state for name, workspace in self._workspaces.items()}
        return Contents(documents, list(documents)[self._tabs.currentIndex()])

    def _read(self, path: Path) -> Contents:
        return read_project(path, {name: type(document) for name, document in self._fresh.items()})

    def _show(self, contents: Contents, path: Path) -> None:
        before = {name: workspace.snapshot() for name, workspace in self._workspaces.items()}
        try:
            self._restore({**self._fresh, **contents.documents})
            self._tabs.setCurrentIndex(list(self._workspaces).index(contents.workspace))
        except Exception as error:  # Values of the right types may still make no sense.
            for name, snapshot in before.items():
                self._workspaces[name].revert(snapshot)
            raise InputError(f"{path.name} is damaged: {error}") from error

    def _restore(self, documents: Mapping[str, Any]) -> None:
        for name, document in documents.items():
            self._workspaces[name].restore(document)

    def _move_to(self, path: Path | None) -> None:
        self.path = path and path.absolute()
        if self.path:
            remember(self.path)
        self.changed.emit()


def recent_files() -> list[Path]:
    return [Path(name) for name in str(QSettings().value("recent", "")).split("\n") if name]


def remember(path: Path) -> None:
    paths = list(dict.fromkeys([path.absolute(), *recent_files()]))[:_MOST_RECENT]
    QSettings().setValue("recent", "\n".join(map(str, paths)))
