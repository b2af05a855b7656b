"""The timing panel: each algorithm's time on the problem on screen, and the choice of live solver."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QTabBar, QToolButton, QVBoxLayout, QWidget

from minsum_app.timing.pages import Page
from minsum_app.timing.racing import Report
from minsum_app.timing.row import TimingRow
from minsum_app.widgets import column, label, row

if TYPE_CHECKING:
    from minsum_app.timing.curves import Curves

_LOOP_COLOURS = ("#e08a1e", "#a371f7", "#16a5a3", "#e0558a")
_WAITING = "Timing starts when you pause."


class _Table(QWidget):
    chosen = Signal(str)

    def __init__(self, page: Page) -> None:
        super().__init__(toolTip=page.about)
        header, self._explanation = TimingRow(""), label(style="muted", wrap=True)
        header.cells = page.columns
        self.rows = {name: TimingRow(name, explanation, page.chooses) for name, explanation in page.rows.items()}
        self._group = QButtonGroup(self)
        for each in self.rows.values():
            self._group.addButton(each)
            each.pointed_at.connect(self._explain)
        for each, colour in zip(self.rows.values(), _LOOP_COLOURS if page.plotted else (), strict=False):
            each.colour = colour
        self._group.buttonToggled.connect(lambda each, checked: self.chosen.emit(each.text()) if checked else None)
        self._explanation.setContentsMargins(0, 2, 0, 0)
        self._explanation.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self._explanation.setAlignment(Qt.AlignmentFlag.AlignTop)
        column(header, *self.rows.values(), self._explanation, parent=self)

    @property
    def highlighted(self) -> str:
        return next((name for name, each in self.rows.items() if each.isChecked()), "")

    def highlight(self, name: str) -> None:
        if name in self.rows and name != self.highlighted:
            with QSignalBlocker(self._group):
                self.rows[name].setChecked(True)
        self._explain()

    def show_report(self, report: Report) -> None:
        logs = [math.log10(line.seconds) for line in report.lines]
        timed = [log for log in logs if not math.isnan(log)] or [0.0]
        low, high = math.floor(min(timed) - 0.2), math.ceil(max(timed))
        for line, log in zip(report.lines, logs, strict=True):
            each = self.rows[line.name]
            each.cells, each.remark, each.agrees, each.current = line.cells, line.remark, line.agrees, True
            each.share, each.decades = (log - low) / (high - low), high - low
            each.update()

    def _explain(self, explanation: str = "") -> None:
        highlighted = self.rows.get(self.highlighted)
        self._explanation.setText(explanation or (highlighted.explanation if highlighted else ""))


class TimingPanel(QWidget):
    chosen = Signal(str, str)  # A page and one of its rows, by the user.
    turned = Signal()  # To another page, or folded, or unfolded.

    def __init__(self, pages: Sequence[Page]) -> None:
        super().__init__()
        self.report: Report | None = None
        self.curves: Curves | None = None
        self._pages, self._tables = pages, {page.name: _Table(page) for page in pages}
        self._problem, self.scope = label(" ", "muted", wrap=True), label(style="muted", wrap=True)
        self.stages = label(" ", "muted", wrap=True)
        self.stages.setToolTip("The stages of the answer on screen. What was known already is not worked out again.")
        self.tabs = QTabBar(drawBase=False)
        self.tabs.setObjectName("pages")
        for name, table in self._tables.items():
            self.tabs.addTab(name)
            table.chosen.connect(lambda chosen, name=name: self.chosen.emit(name, chosen))
        self.fold = QToolButton(autoRaise=True)
        self.fold.setToolTip("Fold the timings away, or unfold them")
        self.fold.setStyleSheet("padding: 0")
        self.fold.setAccessibleName("Fold the timings")
        self._body = column(self._problem, self.scope, *self._tables.values(), self.stages)
        heading = row(self.fold, label("Time for each algorithm", "heading"), None, self.tabs)
        column(heading, self._body, parent=self)
        self.folded = False
        self._show_page()
        self.tabs.currentChanged.connect(self._turn)
        self.fold.clicked.connect(self._fold)

    @property
    def page(self) -> Page:
        return self._pages[self.tabs.currentIndex()]

    @property
    def rows(self) -> dict[str, TimingRow]:
        """Of the page in view."""
        return self._tables[self.page.name].rows

    @property
    def highlighted(self) -> str:
        return self._tables[self.page.name].highlighted

    def offer(self, pages: Sequence[Page]) -> None:
        """Only these pages apply to the document."""
        offered = [page in pages for page in self._pages]
        if offered != [self.tabs.isTabVisible(number) for number in range(len(offered))]:
            for number, visible in enumerate(offered):
                self.tabs.setTabVisible(number, visible)
            self.tabs.setCurrentIndex(offered.index(True))

    def highlight(self, page: Page, name: str) -> None:
        """Mark the row that made the answer on screen."""
        self._tables[page.name].highlight(name)

    def show_report(self, report: Report) -> None:
        self.report = report
        self.scope.setText(report.scope)
        self._problem.setText(report.problem)
        self._tables[self.page.name].show_report(report)
        if self.page.plotted and report.lines:
            self._plot().draw([line.curve for line in report.lines], _LOOP_COLOURS)
        elif not report.lines:
            self._clear_figures()

    def show_stages(self, stages: Mapping[str, float]) -> None:
        """Where the time of the answer on screen went."""
        parts = " · ".join(f"{name} {1e3 * seconds:,.1f}" for name, seconds in stages.items())
        self.stages.setText(f"{parts} ms" if parts else " ")

    def set_aside(self, reason: str = _WAITING) -> None:
        """Fade the figures, which no longer describe what is on screen."""
        self.scope.setText(reason)
        if self.report:
            self.report = None
            self._problem.setText(" ")
            for each in self._all_rows():
                each.current = False
                each.update()
            if self.curves:
                self.curves.fade()

    def clear(self, reason: str = _WAITING) -> None:
        """Even faded, the figures of another document would mislead."""
        self.set_aside(reason)
        self.show_stages({})
        self._clear_figures()

    def _clear_figures(self) -> None:
        for each in self._all_rows():
            each.cells, each.remark, each.agrees = (), "", None
            each.update()
        if self.curves:
            self.curves.getPlotItem().clear()

    def _all_rows(self) -> list[TimingRow]:
        return [each for table in self._tables.values() for each in table.rows.values()]

    def _plot(self) -> "Curves":
        if not self.curves:
            from minsum_app.timing.curves import Curves  # pyqtgraph is slow to import.

            self.curves, layout = Curves(), self._tables[self.page.name].layout()
            assert isinstance(layout, QVBoxLayout)
            layout.addWidget(self.curves)
        return self.curves

    def _show_page(self) -> None:
        self.fold.setArrowType(Qt.ArrowType.RightArrow if self.folded else Qt.ArrowType.DownArrow)
        self._body.setHidden(self.folded)
        self.tabs.setHidden(self.folded)
        for number, table in enumerate(self._tables.values()):
            table.setHidden(number != self.tabs.currentIndex())

    def _fold(self) -> None:
        self.folded = not self.folded
        self._turn()

    def _turn(self) -> None:
        self._show_page()
        self.turned.emit()
