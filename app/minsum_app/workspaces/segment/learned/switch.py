"""Turns the learned model on and off: asks before a download, shows its progress, and loads it."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from enum import Enum, auto
from functools import partial
from threading import Thread

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QWidget

import minsum
from minsum.segmentation import DEFAULT_MODEL
from minsum.segmentation.evidence.learned.weights import DamagedDownload
from minsum_app import dialogs
from minsum_app.solving.live import LiveSolver
from minsum_app.workspaces.segment.learned.process import ModelProcess

_PROGRESS_SECONDS = 0.1


class State(Enum):
    OFF = auto()
    ASKING = auto()  # Whether it is on disk, and if not whether to download it.
    COMING = auto()  # It is being downloaded or loaded.
    ON = auto()


class ModelSwitch(QObject):
    """The choice is the user's and not the project's, so it is remembered from one launch to the next."""

    changed = Signal()
    failed = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.state = State.OFF
        self.progress = ""  # A word or two, until it is on.
        self.model: minsum.LearnedModel | None = None
        self._parent = parent
        self._process: ModelProcess | None = None
        self._damaged = ""  # The name of a download that would not load.
        self._worker = LiveSolver(self)
        self._worker.failed.connect(self.give_up)

    @property
    def name(self) -> str:
        return str(QSettings().value("model", DEFAULT_MODEL))

    @property
    def wanted(self) -> bool:
        return self.state is not State.OFF

    @property
    def hasty_model(self) -> minsum.LearnedModel | None:
        """For the answer to a gesture. It never waits for an encoding."""
        return self.model and self.model.without_waiting()

    def resume(self) -> None:
        """As it was last time, if that needs no download."""
        if QSettings().value("learned", False, bool):
            process = self._start()
            self._worker.submit(
                lambda _: [process.ask("is_on_disk")],
                lambda present: self._bring(process, download=False) if present else self.turn_off(),
            )

    def turn_on(self) -> None:
        process, afresh = self._start(), self._damaged == self.name
        self._worker.submit(lambda _: [process.ask("bytes_to_download", afresh)], partial(self._ask, process))

    def turn_off(self) -> None:
        QSettings().setValue("learned", False)
        self.stop()

    def stop(self) -> None:
        self._worker.cancel()
        if self._process:
            Thread(target=self._process.close).start()  # It may take a second to end.
        self._process = self.model = None
        self._set(State.OFF)

    def give_up(self, error: Exception) -> None:
        if self.state is not State.OFF:
            self.turn_off()
            self.failed.emit(minsum.ModelError(f"{error} Outlining goes on by colour."))

    def choose(self) -> None:
        def use(name: str) -> None:
            QSettings().setValue("model", name.strip() or DEFAULT_MODEL)
            self.turn_on()

        question = "A SAM 2 model: its name on the Hugging Face Hub, or a folder that holds it"
        dialogs.ask_for_text(self._parent, "Choose the model", question, self.name, use)

    def _start(self) -> ModelProcess:
        self.stop()
        self._process = ModelProcess(self.name)
        self._set(State.ASKING, "checking")
        return self._process

    def _ask(self, process: ModelProcess, size: int | None) -> None:
        if size is None:
            self._bring(process, download=False)
            return
        question = f"Download {process.name} ({size / 1e6:,.0f} MB) from the Hugging Face Hub?"
        text = f"{question} Your images stay on this computer."
        dialogs.choose(self._parent, text, {"Download": partial(self._bring, process, download=True)}, self.turn_off)

    def _bring(self, process: ModelProcess, download: bool) -> None:
        def work(_: minsum.Cancel) -> Iterator[str | minsum.LearnedModel]:
            if download:
                yield from _downloading(process)
            yield "loading"
            try:
                process.ask("load")
            except DamagedDownload:
                self._damaged = process.name
                raise
            self._damaged = ""
            yield minsum.LearnedModel(process)

        self._set(State.COMING, "0%" if download else "loading")
        self._worker.submit(work, self._show)

    def _show(self, step: str | minsum.LearnedModel) -> None:
        if isinstance(step, str):
            self._set(State.COMING, step)
        else:
            self.model = step
            QSettings().setValue("learned", True)
            self._set(State.ON)

    def _set(self, state: State, progress: str = "") -> None:
        self.state, self.progress = state, progress
        self.changed.emit()


def _downloading(process: ModelProcess) -> Iterator[str]:
    with ThreadPoolExecutor(1) as thread:
        download = thread.submit(process.ask, "download")
        while not wait([download], _PROGRESS_SECONDS).done:
            yield f"{process.ask('downloaded'):.0%}"
        download.result()
