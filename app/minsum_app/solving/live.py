"""The live solver: runs work off the interface thread, and delivers only the newest request's results."""

import ctypes
import platform
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal

from minsum import Cancel, Cancelled
from minsum.stages import Stages, recording

Result = TypeVar("Result")
_MOST_HEAPS_OPTION = -8  # M_ARENA_MAX


def prepare_for_threads() -> None:
    sys.setswitchinterval(0.0005)  # The default would let either thread hold the other up for 5 ms.
    if platform.libc_ver()[0] == "glibc":  # Or each worker keeps a heap of its own, as large as it ever needed.
        ctypes.CDLL(None).mallopt(_MOST_HEAPS_OPTION, 1)


@dataclass(eq=False)
class _Job:
    work: Callable[[Cancel], Iterable[Any]]
    show: Callable[[Any], None]
    holds_edits: bool
    cancel: Cancel = field(default_factory=Cancel)
    stages: Stages = field(default_factory=dict)


class LiveSolver(QObject):
    finished = Signal()
    failed = Signal(object)
    _produced = Signal(object, object)
    _ended = Signal(object, object)

    def __init__(self, parent: QObject | None = None, patience_ms: int = 40) -> None:
        super().__init__(parent)
        self.stages: Stages = {}  # Of the last job that ran to its end.
        self._worker = ThreadPoolExecutor(1, "live")
        self._job: _Job | None = None
        self._closed = False
        self._held_edit: Callable[[], None] | None = None
        self._patience = QTimer(self, singleShot=True, interval=patience_ms)
        self._patience.timeout.connect(self.flush)
        self._produced.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._end, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._job is not None or self._held_edit is not None

    def submit(
        self, work: Callable[[Cancel], Iterable[Result]], show: Callable[[Result], None], holds_edits: bool = False
    ) -> None:
        """Drop whatever is running. `work` runs on the worker, and `show` gets each result it yields."""
        self.cancel()
        if not self._closed:
            self._job = _Job(work, show, holds_edits)
            self._worker.submit(self._run, self._job)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel.set()
            self._job = None

    def pace(self, edit: Callable[[], None]) -> None:
        """Make an edit that is one of a stream, such as a drag's, once the one before has been answered.

        A mouse reports faster than any solver answers, so cancelling on each report would show nothing.
        Only the newest waiting edit is kept, and it never waits long.
        """
        self._held_edit = edit
        if not (self._job and self._job.holds_edits):
            self.flush()
        elif not self._patience.isActive():
            self._patience.start()

    def flush(self) -> None:
        """Make the waiting edit now."""
        edit, self._held_edit = self._held_edit, None
        self._patience.stop()
        if edit:
            edit()

    def abandon(self) -> None:
        """Drop the running work and the waiting edit."""
        self._held_edit = None
        self.cancel()

    def wait_until_idle(self) -> None:
        while self.busy:
            loop = QEventLoop()
            self._ended.connect(loop.quit, Qt.ConnectionType.QueuedConnection)
            QTimer.singleShot(20, loop.quit)
            loop.exec()

    def close(self) -> None:
        self._closed = True
        self.cancel()
        self._worker.shutdown()

    def _run(self, job: _Job) -> None:
        try:
            job.cancel.check()
            with recording() as job.stages:
                for result in job.work(job.cancel):
                    job.cancel.check()
                    self._produced.emit(job, result)
        except Cancelled:
            self._ended.emit(job, None)  # It is dropped there, unless the work was stopped by something else.
        except Exception as error:
            self._ended.emit(job, error)
        else:
            self._ended.emit(job, None)

    def _deliver(self, job: _Job, result: object) -> None:
        if job is self._job:
            job.holds_edits = False
            job.show(result)
            self.flush()

    def _end(self, job: _Job, error: Exception | None) -> None:
        if job is self._job:
            self._job = None
            self.stages = job.stages
            if error:
                self.failed.emit(error)
            self.flush()
            if not error and not self._job:
                self.finished.emit()
