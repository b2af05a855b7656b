"""What every workspace shares: its document, undo, what is saved, and a scheduler for its answers.

Data goes one way: gesture, edit of the document, frozen request, worker, frozen result, view.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QCoreApplication, QEventLoop, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from minsum import Cancel, MinSumError
from minsum_app.history import History, State
from minsum_app.solving.live import LiveSolver
from minsum_app.solving.scheduler import Phase, Race, Scheduler, Work
from minsum_app.timing.pages import Page
from minsum_app.timing.panel import TimingPanel
from minsum_app.warm_up import Kernels
from minsum_app.widgets import action, rule
from minsum_app.workspace_frame import WorkspaceFrame

Result = TypeVar("Result")


class Workspace(WorkspaceFrame, Generic[State, Result]):
    failed = Signal(object)
    renamed = Signal()
    edited = Signal()
    open_wanted = Signal(object)  # The user chose this path.

    title = ""
    suffixes: tuple[str, ...] = ()  # Of the files that it opens.
    keys: tuple[tuple[str, str], ...] = ()  # Gestures that no menu shows, for the help.
    timing_pages: tuple[Page, ...] = ()
    race_seconds = 5.0

    def __init__(self, state: State) -> None:
        super().__init__()
        self.history, self._announced = History(state), ""
        self._saved = self._loaded = self.work_in(state)
        self.ask_to_discard: Callable[[Callable[[], object]], object] = lambda go_on: go_on()
        self.menus: dict[str, list[QAction]] = {}
        self.timing = TimingPanel(self.timing_pages)
        self.scheduler = Scheduler(self, self.timing, self)
        self.live = self.scheduler.live
        self._background_jobs: list[LiveSolver] = []

        standard = QKeySequence.StandardKey
        self.undo = action(self, "&Undo", lambda: self._travel(self.history.undo), "undo", [standard.Undo])
        self.redo = action(self, "&Redo", lambda: self._travel(self.history.redo), "redo", [standard.Redo, "Ctrl+Y"])
        self.scheduler.failed.connect(self.failed)
        self.timing.chosen.connect(self.choose_solver)

    # What a workspace supplies.

    def needs(self, following: bool = False) -> Kernels:
        """For the live answer, or also for what follows it."""
        raise NotImplementedError

    def race_needs(self) -> Kernels:
        """For the race on the page of the timing panel that is in view."""
        return self.needs(following=True) | Kernels.METHODS

    def show_state(self) -> None:
        """Bring the widgets up to date with the document."""
        raise NotImplementedError

    def solve_work(self) -> Work:
        """The work that answers the document as it is now. It must not touch the widgets."""
        raise NotImplementedError

    def show_result(self, result: Result) -> None:
        raise NotImplementedError

    def race_work(self) -> Race | None:
        """The race on the problem on screen, if there is one."""
        raise NotImplementedError

    def choose_solver(self, page: str, row: str) -> None:
        """The user chose this row of the timing panel."""

    def open(self, path: Path) -> None:
        raise NotImplementedError

    @property
    def document_name(self) -> str:
        raise NotImplementedError

    @property
    def source_file(self) -> Path | None:
        """The file that the document was read from."""
        return None

    def work_in(self, state: State) -> object:
        """The part of a document that the user would miss."""
        return state

    def settle(self) -> None:
        """Before saving: wait for any answer that belongs in the document."""

    def finish_gestures(self) -> None:
        """Before undoing: make the edits that gestures have asked for, and that are still on their way."""
        self.live.flush()

    def on_first_paint(self) -> None:
        """The window has been painted, so slow things may begin."""

    def on_close(self) -> None:
        """The window is closing."""

    # What it gets.

    @property
    def unsaved(self) -> bool:
        """Whether it holds work that neither the project nor the file that it came from has."""
        return self.work_in(self.state) not in (self._saved, self._loaded)

    @property
    def differs_from_project(self) -> bool:
        return self.work_in(self.state) != self._saved

    def mark_saved(self, state: State | None = None) -> None:
        self._saved = self._loaded = self.work_in(self.state if state is None else state)

    def load(self, state: State) -> None:
        """Put a sample or a file's contents in the document's place."""

        def go_on() -> None:
            self._loaded = self.work_in(state)
            self.edit(state)
            self.scheduler.restart_race()
            self.timing.clear()

        self.ask_to_discard(go_on) if self.unsaved else go_on()

    def restore(self, state: State) -> None:
        """A saved document, with a history of its own."""
        self.revert((History(state), self.work_in(state)))

    def snapshot(self) -> tuple[History[State], object]:
        return self.history, self._saved

    def revert(self, snapshot: tuple[History[State], object]) -> None:
        self.live.abandon()
        self.history, self._saved = snapshot
        self._loaded = self._saved
        self._changed()
        self.timing.clear()

    @property
    def state(self) -> State:
        return self.history.state

    @property
    def solved(self) -> bool:
        """Whether the result on screen is the final answer to the document."""
        return self.scheduler.solved

    @property
    def result(self) -> Result | None:
        """The latest live answer. It may be for an earlier state of the document."""
        result: Result | None = self.scheduler.result
        return result

    def lay_out(self, stage: QWidget, controls: Sequence[QWidget], timed: bool = True) -> None:
        """The last step of construction."""
        self.arrange(stage, [*controls, rule(), self.timing] if timed else controls)
        self._changed()

    def edit(self, state: State, gesture: object = None) -> None:
        if state != self.state:
            self.history.apply(state, gesture)
            self._changed(streaming=gesture is not None)

    def amend(self, complete: Callable[[State], State], is_work: bool = False) -> None:
        """Store a solver's answer in the document. It is undone with the edit that asked for it.

        It `is_work` if a project that was saved without it would not come to the same answer by itself.
        """
        before = self.work_in(self.state)
        self.history.amend(complete)
        after = self.work_in(self.state)
        if not is_work:
            self._saved = after if self._saved == before else self._saved
            self._loaded = after if self._loaded == before else self._loaded
        self.show_state()
        if is_work:
            self.edited.emit()

    def change(self, changed: Callable[..., State], name: str, value: Any, gesture: object) -> None:
        """An edit from a control: the document becomes `changed(name=value)`."""

        def make() -> None:
            self.edit(changed(**{name: value}), gesture)

        self.live.pace(make) if gesture else make()

    def solve(self, streaming: bool = False) -> None:
        self.scheduler.solve(streaming)
        if self.scheduler.phase is Phase.WAITING:
            self.status.setText("Getting ready…")

    def run_in_background(self, work: Callable[[Cancel], Any], done: Callable[[Any], None]) -> None:
        """Work that no later edit cancels, such as saving. It must hold all that it needs."""
        job = LiveSolver(self)
        self._background_jobs.append(job)

        def end() -> None:
            self._background_jobs.remove(job)
            job.close()
            job.deleteLater()

        job.failed.connect(self.failed)
        job.failed.connect(lambda: self.set_hint(""))
        job.failed.connect(end)
        job.finished.connect(end)
        job.submit(lambda cancel: [work(cancel)], done)

    def wait_for_answer(self) -> None:
        """Until the solvers have nothing left to do. Gestures wait meanwhile."""
        while not self.solved and (self.live.busy or self.scheduler.following):
            flags = QEventLoop.ProcessEventsFlag
            QCoreApplication.processEvents(flags.ExcludeUserInputEvents | flags.WaitForMoreEvents)

    def finish_background_jobs(self) -> None:
        while self._background_jobs:
            self._background_jobs[0].wait_until_idle()

    def set_ready(self, ready: Kernels) -> None:
        self.scheduler.set_ready(ready)
        if self.scheduler.phase is Phase.WAITING:
            self.solve()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except MinSumError as error:
            self.failed.emit(error)

    def _travel(self, step: Callable[[], None]) -> None:
        self.finish_gestures()
        step()
        self._changed()

    def _changed(self, streaming: bool = False) -> None:
        self.solve(streaming)
        self.undo.setEnabled(self.history.can_undo)
        self.redo.setEnabled(self.history.can_redo)
        self.timing.set_aside()
        self.show_state()
        self.edited.emit()
        if self._announced != self.document_name:
            self._announced = self.document_name
            self.timing.clear()
            self.renamed.emit()
