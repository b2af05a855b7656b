"""The timing panel: each algorithm's time on the problem on screen, and the choice of live solver."""

import math
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QTabBar, QVBoxLayout, QWidget

from minsum_app.racing import CHOICES, LOOP_COLUMNS, PRODUCT_COLUMNS, Choice, Report
from minsum_app.timing_row import TimingRow
from minsum_app.widgets import column, label, row

if TYPE_CHECKING:
    from minsum_app.curves import Curves

_LOOP_COLOURS = ("#e08a1e", "#a371f7", "#16a5a3", "#e0558a")


class _Table(QWidget):
    chosen = Signal()
    picked = Signal()  # A row was clicked, perhaps the one already chosen.

    def __init__(self, columns: tuple[str, ...], explanations: dict[str, str], default: int) -> None:
        super().__init__()
        header, self._explanation = TimingRow(""), label(style="muted", wrap=True)
        header.cells = columns
        self.rows = [TimingRow(*each) for each in explanations.items()]
        self.group = QButtonGroup(self)
        for number, each in enumerate(self.rows):
            self.group.addButton(each, number)
            each.pointed_at.connect(self._explain)
        self.rows[default].setChecked(True)
        self.group.idToggled.connect(lambda _, checked: self.chosen.emit() if checked else None)
        self.group.idClicked.connect(lambda _: self.picked.emit())
        self.chosen.connect(self._explain)
        self._explanation.setContentsMargins(0, 5, 0, 0)
        column(header, *self.rows, self._explanation, parent=self)
        self._explain()

    def show_report(self, report: Report) -> None:
        if not report.lines:
            return
        logs = [math.log10(line.seconds) for line in report.lines]
        timed = [log for log in logs if not math.isnan(log)]  # A method that does not apply has no time.
        low, high = math.floor(min(timed) - 0.2), math.ceil(max(timed))
        for each, line, log in zip(self.rows, report.lines, logs, strict=False):
            each.cells, each.agrees, each.current = line.cells, line.agrees, True
            each.share = 0.0 if math.isnan(log) else (log - low) / (high - low)
            each.decades = high - low
            each.update()

    def _explain(self, explanation: str = "") -> None:
        self._explanation.setText(explanation or self.rows[self.group.checkedId()].explanation)


class TimingPanel(QWidget):
    chosen = Signal()
    turned = Signal()  # To the other page.

    def __init__(self, choices: tuple[Choice, ...], pages: tuple[str, ...], loops: dict[str, str], loop: str) -> None:
        """The last of `choices` is the default; with none, only the loops race. `pages` names the two if both do."""
        super().__init__()
        self.report: Report | None = None
        explanations = {choice.label: choice.explanation for choice in choices or CHOICES}
        self._choices = choices
        self.products = _Table(PRODUCT_COLUMNS, explanations, len(explanations) - 1)
        self.products.setToolTip("Each method solves the problem on screen from scratch. A tick: it agrees with naive.")
        self.loops = _Table(LOOP_COLUMNS, loops, list(loops).index(loop))
        self._loops = tuple(loops)
        self.loops.setToolTip("The gap between energy and bound limits how far the answer can be from the best.")
        for each, colour in zip(self.loops.rows, _LOOP_COLOURS, strict=False):
            each.colour = colour
        self.curves: Curves | None = None
        self._problem, self.scope = label(" ", "muted", wrap=True), label(style="muted", wrap=True)
        self.scope.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)  # So that the rows never jump.
        self.scope.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.tabs = QTabBar(drawBase=False)
        self.tabs.setObjectName("pages")
        for page in pages:
            self.tabs.addTab(page)
        heading = row(label("Time for each algorithm", "heading"), None, self.tabs)
        heading.setContentsMargins(0, 0, 0, 4)
        column(heading, self._problem, self.scope, self.products, self.loops, parent=self)
        self._show_page()
        self.products.chosen.connect(self.chosen)
        self.loops.chosen.connect(self.chosen)
        self.tabs.currentChanged.connect(self._turn)

    @property
    def choice(self) -> Choice:
        return self._choices[self.products.group.checkedId()]

    @property
    def loop(self) -> str:
        return self._loops[self.loops.group.checkedId()]

    @property
    def on_loops(self) -> bool:
        return self.tabs.currentIndex() == 1 or not self._choices

    def show_report(self, report: Report) -> None:
        self.report = report
        self.scope.setText(report.scope)
        self._problem.setText(report.problem)
        (self.loops if self.on_loops else self.products).show_report(report)
        if self.on_loops:
            self._plot().draw([line.curve for line in report.lines], _LOOP_COLOURS)

    def set_aside(self, reason: str) -> None:
        """Fade the figures, which no longer describe what is on screen."""
        self.scope.setText(reason)
        if self.report:
            self.report = None
            self._problem.setText(" ")
            for each in (*self.products.rows, *self.loops.rows):
                each.current = False
                each.update()
            if self.curves:
                self.curves.fade()

    def _plot(self) -> "Curves":
        if not self.curves:
            from minsum_app.curves import Curves  # pyqtgraph is slow to import.

            self.curves, layout = Curves(), self.loops.layout()
            assert isinstance(layout, QVBoxLayout)
            layout.addSpacing(6)
            layout.addWidget(self.curves)
        return self.curves

    def _show_page(self) -> None:
        self.products.setHidden(self.on_loops)
        self.loops.setHidden(not self.on_loops)

    def _turn(self) -> None:
        self._show_page()
        self.turned.emit()
