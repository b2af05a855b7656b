"""The window's project: saving and opening all workspaces together, and asking before work is discarded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QTabBar

from minsum import InputError, MinSumError
from minsum_app import dialogs
from minsum_app.project.autosave import Autosave
from minsum_app.project.file import SUFFIX, Contents, digest_of, read_project, write_project
from minsum_app.project.recent import remember
from minsum_app.workspace import Workspace


class Project(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, workspaces: Sequence[Workspace[Any, Any]], tabs: QTabBar) -> None:
        super().__init__(tabs)
        self.path: Path | None = None
        self._digest = ""  # Of that file, when this window last read or wrote it.
        self._workspaces, self._tabs = {each.title.lower(): each for each in workspaces}, tabs
        self._fresh = self._contents().documents
        self.autosave = Autosave(self, self._unsaved_contents)
        self.autosave.failed.connect(self.failed)
        for workspace in workspaces:
            workspace.ask_to_discard = self.ask_to_discard

    @property
    def unsaved(self) -> bool:
        return any(each.differs_from_project if self.path else each.unsaved for each in self._workspaces.values())

    def save(self, elsewhere: bool = False, then: Callable[[], object] = lambda: None) -> None:
        """`then` runs once it has been saved. What another window has saved there since is never replaced unasked."""
        window, path = self._tabs.window(), self.path
        if elsewhere or not path:
            near = next(filter(None, (each.source_file for each in self._workspaces.values())), Path("project"))
            path = dialogs.ask_to_save(window, "Save the project", path or near.with_suffix(SUFFIX))
        elif digest_of(path) not in ("", self._digest):
            own = path
            answers = {"Save as…": lambda: self.save(True, then), "Replace it": lambda: self.save_to(own) and then()}
            text = f"{path.name} has been saved from elsewhere since you opened it. Replacing it would lose that work."
            dialogs.choose(window, text, answers)
            return
        if path and self.save_to(path):
            then()

    def save_to(self, path: Path) -> bool:
        """Whether it was saved."""
        for workspace in self._workspaces.values():
            workspace.settle()
        try:
            write_project(path, self._contents())
        except MinSumError as error:
            self.failed.emit(error)
            return False
        for workspace in self._workspaces.values():
            workspace.mark_saved()
        self._move_to(path, digest_of(path))
        return True

    def open(self, path: Path) -> None:
        """A file that cannot be read changes nothing, and asks nothing."""

        def go_on() -> None:
            digest = digest_of(path)  # Only now, since the answer may have been to save over this very file.
            self._show(self._read(path), path)
            self._move_to(path, digest)

        if self.unsaved:
            self._read(path)
            self.ask_to_discard(go_on)
        else:
            go_on()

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
            self._move_to(contents.origin, contents.origin_digest)

        return self.autosave.recover(restore)

    def ask_to_discard(self, go_on: Callable[[], object]) -> None:
        def reported() -> None:
            try:
                go_on()
            except MinSumError as error:
                self.failed.emit(error)

        dialogs.ask_to_keep(self._tabs.window(), lambda save: self.save(then=reported) if save else reported())

    def _unsaved_contents(self) -> Contents | None:
        return replace(self._contents(), origin=self.path, origin_digest=self._digest) if self.unsaved else None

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

    def _move_to(self, path: Path | None, digest: str = "") -> None:
        self._digest = digest
        self.path = path and path.absolute()
        if self.path:
            remember(self.path)
        self.changed.emit()
