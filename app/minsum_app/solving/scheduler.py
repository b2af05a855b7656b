"""Decides what runs when for one workspace: the live answer, then what follows it, and at a pause the race."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Any, Protocol

from PySide6.QtCore import QObject, QTimer, Signal

from minsum import Cancel
from minsum_app.solving.live import LiveSolver
from minsum_app.timing.panel import TimingPanel
from minsum_app.timing.racing import Report
from minsum_app.warm_up import EVERYTHING, Kernels

Work = Callable[[Cancel], Iterable[Any]]
Race = Callable[[Cancel], Iterable[Report]]
_PAUSE_MS = 400
_FOLLOWER_PATIENCE_MS = 500
_FOLLOWER_REST_MS = 60  # Between its starts during a drag, which needs both cores for its own answer.


class Phase(Enum):
    WAITING = auto()  # For kernels to be compiled.
    SOLVING = auto()  # The live answer or its follower is under way, or it failed.
    SOLVED = auto()  # The answer on screen is final.
    RACING = auto()  # It still is, and the algorithms are being timed on it.


class Client(Protocol):
    """See `Workspace`."""

    def needs(self, following: bool = False) -> Kernels: ...
    def race_needs(self) -> Kernels: ...
    def solve_work(self) -> Work: ...
    def show_result(self, result: Any) -> None: ...
    def race_work(self) -> Race | None: ...
    def isVisible(self) -> bool: ...


class Scheduler(QObject):
    failed = Signal(object)

    def __init__(self, client: Client, timing: TimingPanel, parent: QObject) -> None:
        super().__init__(parent)
        self.phase = Phase.WAITING
        self.result: Any = None  # The latest live one.
        self.ready = Kernels(0)
        self.live = LiveSolver(self)  # For the live answer and the race.
        self.follower = LiveSolver(self, _FOLLOWER_PATIENCE_MS)  # For slower results that trail the live ones.
        self.pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self.stages_before: LiveSolver | None = None  # Another worker, whose job led to the coming answer.
        self._hindrance = ""  # Why a race would not be fair just now.
        self._client = client
        self._timing = timing
        self._start_follower: Callable[[], None] | None = None  # On the newest live result, once it may.
        self._rest = QTimer(self, singleShot=True, interval=_FOLLOWER_REST_MS)
        self._rest.timeout.connect(self._catch_up)
        self.pause.timeout.connect(self._race)
        timing.turned.connect(self.restart_race)
        for solver in (self.live, self.follower):
            solver.finished.connect(self._finished)
            solver.failed.connect(self._failed)

    @property
    def solved(self) -> bool:
        return self.phase in (Phase.SOLVED, Phase.RACING)

    @property
    def following(self) -> bool:
        return self.follower.busy or self._start_follower is not None

    def solve(self, streaming: bool) -> None:
        """While edits stream in, the follower may finish its first result for the one before."""
        self.pause.stop()
        if not streaming:
            self.stop_following()
        if self._client.needs() in self.ready:
            self.phase = Phase.SOLVING
            self.live.submit(self._client.solve_work(), self._show_result, holds_edits=True)
        else:
            self.phase = Phase.WAITING
            self.live.cancel()

    def follow(self, work: Callable[[], Work], show: Callable[[Any], None]) -> None:
        """Go on from a live result, on a second worker so that gestures are not held up."""
        self._start_follower = lambda: self.follower.submit(work(), show, holds_edits=True)
        self._catch_up()

    def stop_following(self) -> None:
        self._start_follower = None
        self._rest.stop()
        self.follower.abandon()
        self.follower.stages = {}

    def give_way(self) -> None:
        """A gesture began or goes on: free the processor for it, and race again at the next pause."""
        if self.phase is Phase.RACING:
            self.phase = Phase.SOLVED
            self.live.cancel()
            self._timing.set_aside()
        if self.phase is Phase.SOLVED:
            self.pause.start()

    def restart_race(self) -> None:
        self._timing.set_aside()
        self.give_way()

    def hinder_race(self, reason: str) -> None:
        """Other work has the processor, until this is called with no reason."""
        if bool(reason) != bool(self._hindrance):
            self._hindrance = reason
            self.give_way()

    def set_ready(self, ready: Kernels) -> None:
        all_compiled = ready == EVERYTHING != self.ready
        self.ready = ready
        if self.phase is Phase.SOLVING:
            self._catch_up()
        elif all_compiled:
            self.restart_race()  # The compilers may have slowed the last one.
        elif self.phase is Phase.SOLVED:
            self.pause.start()

    def _show_result(self, result: object) -> None:
        self.result = result
        self._client.show_result(result)

    def _catch_up(self) -> None:
        if self._start_follower and self._client.needs(following=True) in self.ready and not self._rest.isActive():
            start, self._start_follower = self._start_follower, None
            self._rest.start()
            self.follower.pace(start)

    def _finished(self) -> None:
        if self.phase is Phase.WAITING or self.live.busy or self.following:
            return
        if self.phase is Phase.SOLVING:
            before, self.stages_before = self.stages_before, None
            self._timing.show_stages((before.stages if before else {}) | self.live.stages | self.follower.stages)
        self.phase = Phase.SOLVED
        self.pause.start()

    def _failed(self, error: Exception) -> None:
        if self.phase is Phase.RACING:
            self.phase = Phase.SOLVED
        self.failed.emit(error)

    def _race(self) -> None:
        timing = self._timing
        in_view = self._client.isVisible() and not timing.folded
        raced = timing.report and timing.report.final
        if self.phase is not Phase.SOLVED or not in_view or raced or self.live.busy:
            return
        if self._client.race_needs() not in self.ready:
            timing.set_aside("Timing starts once the methods are compiled.")
        elif self._hindrance:
            timing.set_aside(self._hindrance)
        elif work := self._client.race_work():
            self.phase = Phase.RACING
            self.live.submit(work, timing.show_report)
        else:
            timing.clear("There is nothing to time yet.")
