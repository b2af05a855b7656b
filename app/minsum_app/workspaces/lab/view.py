"""The Lab workspace: it joins the settings, the experiments and the widgets."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QComboBox, QFileDialog, QProgressBar, QRadioButton, QStackedWidget

import minsum
from minsum.arrays import Array
from minsum.msp import EXPLANATIONS
from minsum_app import theme
from minsum_app.dialogs import ask_to_save
from minsum_app.solving.scheduler import Work
from minsum_app.timing.racing import duration
from minsum_app.value_slider import ValueSlider
from minsum_app.warm_up import EVERYTHING, Kernels
from minsum_app.widgets import action, label, menu, row, rule
from minsum_app.workspace import Workspace
from minsum_app.workspaces.lab import EXPERIMENTS, MATRICES, drawing
from minsum_app.workspaces.lab.blackboard import Blackboard
from minsum_app.workspaces.lab.displays import Display, Stepper
from minsum_app.workspaces.lab.document import Figure, Settings
from minsum_app.workspaces.lab.experiments import perform
from minsum_app.workspaces.lab.lessons import LESSONS
from minsum_app.workspaces.lab.touches import Touches, touches

_DRAW_EVERY = 0.4  # Seconds.
_ABOUT = {
    "products": "The paper's algorithms need far fewer additions, and vectors make each addition far cheaper.",
    "snake": "A wider window has more states. Most can be discarded before any product is needed.",
    "matching": "Capped distances tie so often that pruning has to treat the cap apart.",
    "text": "The larger the alphabet, the less of it can matter.",
    "priors": "Smoothness alone erases a faint object. Area and convexity together bring it back.",
    "ranking": "Stronger preferences win over the scores, until only their contradictions are left.",
}


class LabWorkspace(Workspace[Settings, tuple[Figure, Array | None]]):
    title = "Lab"
    suffixes = (".npy",)

    def __init__(self) -> None:
        super().__init__(Settings())
        self.figure: Figure | None = None
        self.display, self.stepper, self._pages = Display(), Stepper(), QStackedWidget()
        self._pages.addWidget(self.display)
        self._pages.addWidget(self.stepper)
        self.blackboard, self.lesson = Blackboard(), QComboBox()
        self._pages.addWidget(self.blackboard)
        self.lesson.addItems([*LESSONS, "What a real method touches"])
        self.lesson.setAccessibleName("Lesson")
        self.lesson.activated.connect(lambda number: self._set(lesson=number))
        self._look, self._owed_run = drawing.Look(), False
        self.experiments, self.matrices, self.method = QButtonGroup(self), QComboBox(), QComboBox()
        for number, name in enumerate(EXPERIMENTS.values()):
            self.experiments.addButton(QRadioButton(name), number)
        self.matrices.addItems([*MATRICES, "your .npy files…"])
        self.method.addItems(minsum.METHODS[:-1])
        self.seconds = ValueSlider(
            "Longest run", (0.1, 0.2, 0.5, 1, 2, 5, 10), duration, "A method drops out after this"
        )
        self._about, self.progress = label(style="muted", wrap=True), QProgressBar(textVisible=False, maximum=1000)
        self._rows = row(label("Matrices"), None, self.matrices), row(label("Method"), None, self.method)

        self.experiments.idClicked.connect(lambda number: self._set(experiment=list(EXPERIMENTS)[number]))
        self.matrices.activated.connect(self._choose_matrices)
        self.method.textActivated.connect(lambda method: self._set(method=method))
        self.seconds.changed.connect(lambda seconds, _: self._set(seconds=seconds))
        self.display.resized.connect(self._redraw)
        self.live.failed.connect(lambda: self._show_running(False))

        make = partial(action, self)
        self.run, self.stop = (
            make("&Run again", self.solve, "play", ["Ctrl+R"]),
            make("&Stop", self._stop, "stop", ["Esc"]),
        )
        exports = [
            make(f"Export as &{suffix[1:].upper()}…", partial(self._choose_export, suffix))
            for suffix in drawing.SUFFIXES
        ]
        self._export = menu(self, "&Export", "", exports)
        self.add_tools(self.run, self.stop)
        self.add_main_tool(self._export)
        self.menus = {"&File": exports, "&Edit": [self.undo, self.redo, self.run, self.stop]}
        choices = label("Experiment", "heading"), *self.experiments.buttons(), rule(), self.lesson, *self._rows
        self.lay_out(self._pages, [*choices, self.seconds, self._about, self.progress], timed=False)
        self._show_running(False)

    @property
    def document_name(self) -> str:
        return EXPERIMENTS[self.state.experiment]

    @property
    def teaching(self) -> bool:
        return self.state.experiment == "touches" and self.state.lesson in range(len(LESSONS))

    def work_in(self, state: Settings) -> object:
        return None

    def open(self, path: Path, *others: Path) -> None:
        experiment = "touches" if self.state.experiment == "touches" else "products"
        self._set(experiment=experiment, matrices="files", files=(path, *others), lesson=len(LESSONS))

    def export(self, path: Path) -> None:
        traced = self.stepper.touches if self.state.experiment == "touches" else None
        if figure := traced.figure(self.stepper.slider.value()) if traced else self.figure:
            self.run_in_background(
                lambda _: drawing.export(figure, path), lambda _: self.set_hint(f"Saved {path.name}.")
            )

    def solve(self, streaming: bool = False) -> None:
        """Only on screen, where no other workspace is timing anything."""
        self._owed_run = not self.isVisible() or self.scheduler.ready != EVERYTHING
        if self.teaching:
            self.live.cancel()
            self._show_running(False)
            self.set_hint("Press Play, or take a step at a time.")
        elif self._owed_run:
            self.live.cancel()
            self.set_hint("Experiments start once every method is compiled.")
        else:
            super().solve()
            self._show_running(True)

    def needs(self, following: bool = False) -> Kernels:
        return EVERYTHING  # Timings would be spoilt while anything still compiles.

    def solve_work(self) -> Work:
        settings = self.state

        def work(cancel: minsum.Cancel) -> Iterator[tuple[Figure, Array | None]]:
            drawn = 0.0
            for figure in perform(settings, cancel):
                # Between measurements, so that it never competes with one.
                due = figure.progress == 1 or time.monotonic() - drawn > _DRAW_EVERY
                yield figure, drawing.picture(figure, self._look) if due else None
                drawn = time.monotonic() if due else drawn

        return (lambda _: [touches(settings)]) if settings.experiment == "touches" else work

    def race_work(self) -> None:
        return None

    def show_state(self) -> None:
        settings, traced = self.state, self.state.experiment == "touches" and not self.teaching
        self.lesson.setCurrentIndex(settings.lesson)
        self.lesson.setVisible(settings.experiment == "touches")
        self._about.setVisible(not self.teaching)
        if self.teaching:
            self.blackboard.teach(list(list(LESSONS.values())[settings.lesson]()))
        self.experiments.button(list(EXPERIMENTS).index(settings.experiment)).setChecked(True)
        self.matrices.setCurrentIndex([*MATRICES, "files"].index(settings.matrices))
        self.method.setCurrentText(settings.method)
        self.seconds.show_value(settings.seconds)
        self.seconds.setVisible(settings.experiment in list(EXPERIMENTS)[:4])
        self._rows[0].setVisible(traced or settings.experiment == "products")
        self._rows[1].setVisible(traced)
        self._about.setText(_ABOUT.get(settings.experiment) or EXPLANATIONS[settings.method])
        self._pages.setCurrentWidget(self.blackboard if self.teaching else self.stepper if traced else self.display)

    def show_result(self, result: Touches | tuple[Figure, Array | None]) -> None:
        if isinstance(result, Touches):
            self.stepper.show_touches(result)
            self._show_running(False)
            self.set_hint("Drag the slider to watch the sums being formed. The arrow keys take one at a time.")
            return
        self.figure, pixels = result
        self.progress.setValue(round(1000 * self.figure.progress))
        self._show_running(self.figure.progress < 1)
        if pixels is not None:
            self.display.show_pixels(pixels)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()
        if self._owed_run:
            self.solve()

    def hideEvent(self, event: QHideEvent) -> None:
        if self.live.busy:
            self.solve()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and "_look" in vars(self):
            self._redraw()

    def _set(self, **change: Any) -> None:
        self.edit(replace(self.state, **change))

    def _stop(self) -> None:
        self.live.cancel()
        self._show_running(False)
        self._redraw()

    def _show_running(self, running: bool) -> None:
        self.stop.setEnabled(running)
        self.progress.setVisible(running)
        self._export.setEnabled(bool(self.figure or self.stepper.touches) and not self.teaching)
        if running or self.figure:
            self.set_hint(
                "Measuring. Other programs that are busy will disturb it." if running else "Measured on this computer."
            )

    def _redraw(self) -> None:
        colours, size = theme.current(), self.display.size()
        look = drawing.Look(
            max(size.width(), 400),
            max(size.height(), 300),
            self.devicePixelRatio(),
            colours.panel,
            colours.text,
            colours.line,
        )
        self._look = look
        if (figure := self.figure) and not self.live.busy:
            self.scheduler.follower.submit(lambda _: [drawing.picture(figure, look)], self.display.show_pixels)

    def _choose_matrices(self, index: int) -> None:
        if index < len(MATRICES):
            self._set(matrices=MATRICES[index], files=())
        elif names := QFileDialog.getOpenFileNames(self, "Choose A and B, or one to square", "", "NumPy (*.npy)")[0]:
            self.open(*map(Path, sorted(names)[:2]))
        self.show_state()

    def _choose_export(self, suffix: str) -> None:
        if path := ask_to_save(self, "Export", Path(self.state.experiment + suffix)):
            self.export(path)
