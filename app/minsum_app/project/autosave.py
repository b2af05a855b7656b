"""Keeps a copy of unsaved work on disk, for the next start if this one never ends properly."""

import secrets
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QSettings, QTimer, Signal

from minsum import MinSumError
from minsum_app.project.file import SUFFIX, Contents, write_project

_EVERY_MS = 1500
_WARN_EVERY = 20  # Failures.


class Autosave(QObject):
    """Each window locks a file of its own. One whose lock nobody holds was left by a crash."""

    failed = Signal(object)

    def __init__(self, parent: QObject, unsaved: Callable[[], Contents | None]) -> None:
        super().__init__(parent)
        self._unsaved, self._writer = unsaved, ThreadPoolExecutor(1, "autosave")
        self._written: Contents | None = None
        self._writing: Future[None] | None = None
        self._failures = 0
        self._folder = Path(QSettings().fileName()).with_name("recovery")
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._path = self._folder / f"{secrets.token_hex(6)}{SUFFIX}"
        self._lock = _locked(self._path)
        self._timer = QTimer(self, interval=_EVERY_MS)
        self._timer.timeout.connect(self._save)
        self._timer.start()

    def recover(self, restore: Callable[[Path], None]) -> bool:
        """Restore the newest file that a crash left, and carry on with it as this window's."""
        for path in sorted(self._folder.glob(f"*{SUFFIX}"), key=lambda each: -each.stat().st_mtime):
            if lock := _locked(path):
                try:
                    restore(path)
                except MinSumError as error:
                    with suppress(OSError):
                        path = path.replace(path.with_suffix(".damaged"))
                    raise MinSumError(f"Unsaved work could not be recovered from {path}. {error}") from error
                self._path, self._lock = path, lock
                return True
        return False

    def close(self) -> None:
        """The work is saved, or the user has given it up."""
        self._timer.stop()
        self._writer.shutdown()
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
        self._lock = None

    def _save(self) -> None:
        if not self._writing or self._writing.done():
            self._writing = self._writer.submit(self._write, self._unsaved())

    def _write(self, contents: Contents | None) -> None:
        try:
            if contents is None:
                self._path.unlink(missing_ok=True)
            elif contents != self._written:
                write_project(self._path, contents)
            self._written, self._failures = contents, 0
        except Exception as error:
            self._failures += 1
            if self._failures % _WARN_EVERY == 1:
                self.failed.emit(MinSumError(f"Autosave is not working, so save your project often. {error}"))


def _locked(path: Path) -> QLockFile | None:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # It is stale only once its process has ended.
    return lock if lock.tryLock(0) else None
