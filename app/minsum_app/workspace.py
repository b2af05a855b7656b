"""What every workspace shares: undo, what is saved, the live solver and the timing panel.

Data goes one way: gesture, edit of the document, frozen request, worker, frozen result, view.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic

from PySide6.QtCore import QCoreApplication, QEventLoop, QTimer, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from minsum import Cancel, MinSumError
from minsum_app.history import History, State
from minsum_app.live import LiveSolver
from minsum_app.racing import Report
from minsum_app.timing_pages import Page
from minsum_app.timing_panel import TimingPanel
from minsum_app.warm_up import EVERYTHING, Kernels
from minsum_app.widgets import action, rule
from minsum_app.workspace_frame import WorkspaceFrame

_PAUSE_MS = 400
_FOLLOWER_PATIENCE_MS = 500
_FOLLOWER_REST_MS = 60  # Between its starts during a drag, which needs both cores for its own answer.
_WAITING = "Timing starts when you pause."
Work = Callable[[Cancel], Iterable[Any]]


class Workspace(WorkspaceFrame, Generic[State]):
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
        self.live, self.timing = LiveSolver(self), TimingPanel(self.timing_pages)
        self.menus: dict[str, list[QAction]] = {}
        self.follower = LiveSolver(self, _FOLLOWER_PATIENCE_MS)  # For slower results that trail the live ones.
        self.ready = Kernels(0)
        self._solved = self._racing = False
        self._owed: Callable[[], None] | None = None  # Starts the follower on the newest live result.
        self._rest = QTimer(self, singleShot=True, interval=_FOLLOWER_REST_MS)
        self._rest.timeout.connect(self._catch_up)
        self._errands: list[LiveSolver] = []

        standard = QKeySequence.StandardKey
        self.undo = action(self, "&Undo", lambda: self._travel(self.history.undo), "undo", [standard.Undo])
        self.redo = action(self, "&Redo", lambda: self._travel(self.history.redo), "redo", [standard.Redo, "Ctrl+Y"])
        self.pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self.pause.timeout.connect(self._race)
        for solver in (self.live, self.follower):
            solver.finished.connect(self._finished)
            solver.failed.connect(self._solver_failed)
        self.timing.chosen.connect(self.choose_solver)
        self.timing.turned.connect(self.restart_race)

    # What a workspace supplies.

    def needs(self, following: bool = False) -> Kernels:
        """For the live answer, or also for what follows it."""
        raise NotImplementedError

    def show_state(self) -> None:
        """Bring the widgets up to date with the document."""
        raise NotImplementedError

    def solve_work(self) -> Work:
        """The work that answers the document as it is now. It must not touch the widgets."""
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        raise NotImplementedError

    def race_work(self) -> Callable[[Cancel], Iterable[Report]] | None:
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
            self.restart_race()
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
        return self._solved

    @property
    def following(self) -> bool:
        return self.follower.busy or self._owed is not None

    def lay_out(self, stage: QWidget, controls: Sequence[QWidget], timed: bool = True) -> None:
        """The last step of construction."""
        self.arrange(stage, [*controls, rule(), self.timing] if timed else controls)
        self._changed()

    def edit(self, state: State, gesture: object = None) -> None:
        if state != self.state:
            self.history.apply(state, gesture)
            self._changed(streaming=gesture is not None)

    def amend(self, complete: Callable[[State], State]) -> None:
        """Store a solver's answer in the document. It is undone with the edit that asked for it."""
        before = self.work_in(self.state)
        self.history.amend(complete)
        after = self.work_in(self.state)
        self._saved = after if self._saved == before else self._saved
        self._loaded = after if self._loaded == before else self._loaded
        self.show_state()

    def change(self, changed: Callable[..., State], name: str, value: Any, gesture: object) -> None:
        """An edit from a control: the document becomes `changed(name=value)`."""

        def make() -> None:
            self.edit(changed(**{name: value}), gesture)

        self.live.pace(make) if gesture else make()

    def solve(self, streaming: bool = False) -> None:
        """While edits stream in, the follower may finish its first result for the one before."""
        self._solved = self._racing = False
        self.pause.stop()
        if not streaming:
            self.stop_following()
        if self.needs() in self.ready:
            self.live.submit(self.solve_work(), self.show_result, holds_edits=True)
        else:
            self.status.setText("Getting ready…")

    def follow(self, work: Callable[[], Work], show: Callable[[Any], None]) -> None:
        """Go on from a live result, on a second worker so that gestures are not held up."""
        self._owed = lambda: self.follower.submit(work(), show, holds_edits=True)
        self._catch_up()

    def stop_following(self) -> None:
        self._owed = None
        self._rest.stop()
        self.follower.abandon()

    def run_errand(self, work: Callable[[Cancel], Any], done: Callable[[Any], None]) -> None:
        """Work that no later edit cancels, such as saving. It must hold all that it needs."""
        errand = LiveSolver(self)
        self._errands.append(errand)

        def end() -> None:
            self._errands.remove(errand)
            errand.close()
            errand.deleteLater()

        errand.failed.connect(self.failed)
        errand.failed.connect(lambda: self.set_hint(""))
        errand.failed.connect(end)
        errand.finished.connect(end)
        errand.submit(lambda cancel: [work(cancel)], done)

    def wait_for_answer(self) -> None:
        """Until the solvers have nothing left to do. Gestures wait meanwhile."""
        while not self._solved and (self.live.busy or self.following):
            flags = QEventLoop.ProcessEventsFlag
            QCoreApplication.processEvents(flags.ExcludeUserInputEvents | flags.WaitForMoreEvents)

    def finish_errands(self) -> None:
        while self._errands:
            self._errands[0].wait_until_idle()

    def give_way(self) -> None:
        """A gesture began or goes on: free the processor for it, and race again at the next pause."""
        if self._racing:
            self._racing = False
            self.live.cancel()
            self.timing.set_aside(_WAITING)
        if self._solved:
            self.pause.start()

    def restart_race(self) -> None:
        self.timing.set_aside(_WAITING)
        self.give_way()

    def set_ready(self, ready: Kernels) -> None:
        was_able, self.ready = self.needs() in self.ready, ready
        if not was_able:
            self.solve()
        elif self._solved:
            self.give_way()
        else:
            self._catch_up()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except MinSumError as error:
            self.failed.emit(error)

    def _travel(self, step: Callable[[], None]) -> None:
        self.live.flush()
        step()
        self._changed()

    def _changed(self, streaming: bool = False) -> None:
        self.solve(streaming)
        self.undo.setEnabled(self.history.can_undo)
        self.redo.setEnabled(self.history.can_redo)
        self.timing.set_aside(_WAITING)
        self.show_state()
        self.edited.emit()
        if self._announced != self.document_name:
            self._announced = self.document_name
            self.timing.clear()
            self.renamed.emit()

    def _catch_up(self) -> None:
        if self._owed and self.needs(following=True) in self.ready and not self._rest.isActive():
            start, self._owed = self._owed, None
            self._rest.start()
            self.follower.pace(start)

    def _finished(self) -> None:
        if self.live.busy or self.following:
            return
        self._solved, self._racing = True, False
        self.pause.start()

    def _solver_failed(self, error: Exception) -> None:
        self._racing = False
        self.failed.emit(error)

    def _race(self) -> None:
        if (
            not self._solved
            or not self.isVisible()
            or self.timing.folded
            or self.live.busy
            or (self.timing.report and self.timing.report.final)
        ):
            return
        if self.ready != EVERYTHING:
            self.timing.set_aside("Timing starts once every method is compiled.")
        elif work := self.race_work():
            self._racing = True
            self.live.submit(work, self.timing.show_report)
        else:
            self.timing.set_aside("There is nothing to time yet.")
            self.timing.clear()
