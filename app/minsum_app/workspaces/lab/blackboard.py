"""Shows a lesson a step at a time."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QSlider, QWidget

from minsum_app import theme
from minsum_app.widgets import column, label, row
from minsum_app.workspaces.lab.lessons import Cell, Mood, Step, Table

_STEP_MS = 1800
_LARGEST_CELL = 56
_NAME_CELLS = 4  # The width of the rows' names.
_GAP_CELLS = 0.6
_TINT = 0.28
_AMBER = "#e08a1e"


class _Tables(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.shown: Sequence[Table] = ()
        self.largest: Sequence[Table] = ()  # Sets the scale, so that nothing moves between steps.

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.largest:
            return
        widths = [max(map(len, each.rows)) + _NAME_CELLS * bool(each.row_names) + _GAP_CELLS for each in self.largest]
        height = 1 + max(len(each.rows) for each in self.largest)
        side, left = min(self.width() / sum(widths), self.height() / height, _LARGEST_CELL), 0.0
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPixelSize(max(9, round(0.3 * side) + 2))
            painter.setFont(font)
            for table, width in zip(self.shown, widths, strict=True):
                self._paint_table(painter, table, left, side)
                left += width * side

    def _paint_table(self, painter: QPainter, table: Table, left: float, side: float) -> None:
        painter.setPen(QColor(theme.current().muted))
        for line, text in enumerate((table.title, *table.row_names)):
            painter.drawText(QRectF(left, line * side, self.width(), side), Qt.AlignmentFlag.AlignVCenter, text)
        left += _NAME_CELLS * side * bool(table.row_names)
        for line, cells in enumerate(table.rows, 1):
            for place, cell in enumerate(cells):
                self._paint_cell(painter, cell, QRectF(left + place * side, line * side, side - 3, side - 3))

    def _paint_cell(self, painter: QPainter, cell: Cell, box: QRectF) -> None:
        colours = theme.current()
        tint = {Mood.OPEN: _AMBER, Mood.DONE: colours.good}.get(cell.mood) if cell.text else None
        fill = QColor(tint or colours.raised)
        fill.setAlphaF(_TINT if tint else 1)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawRoundedRect(box, 5, 5)
        painter.setPen(QColor(colours.muted if cell.mood == Mood.FAINT else colours.text))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, cell.text)


class Blackboard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._steps: list[Step] = []
        self.headline, self._reason, self.tables = label(style="heading"), label(wrap=True), _Tables()
        self._reason.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self._reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setAccessibleName("Step")
        self.play, self.step = QPushButton("Play"), QPushButton("Step")
        self.clock = QTimer(self, interval=_STEP_MS)
        self.slider.valueChanged.connect(self._show_step)
        self.play.clicked.connect(lambda: self._set_playing(not self.clock.isActive()))
        self.step.clicked.connect(self._step_by_hand)
        self.clock.timeout.connect(self._advance)
        controls = row(self.play, self.step, self.slider)
        column(controls, self.headline, self._reason, self.tables, parent=self, spacing=10)
        self.setContentsMargins(16, 14, 16, 14)
        self.setFocusProxy(self.slider)

    def teach(self, steps: list[Step]) -> None:
        if steps != self._steps:
            self._set_playing(False)
            self._steps, self.tables.largest = steps, steps[-1].tables
            self.slider.setValue(0)
            self.slider.setMaximum(len(steps) - 1)
            self._show_step()

    def hideEvent(self, event: QHideEvent) -> None:
        self._set_playing(False)

    def _set_playing(self, playing: bool) -> None:
        self.play.setText("Pause" if playing else "Play")
        if playing:
            self.clock.start()
            self._advance()
        else:
            self.clock.stop()

    def _step_by_hand(self) -> None:
        self._set_playing(False)
        self._advance()

    def _advance(self) -> None:
        self.slider.setValue((self.slider.value() + 1) % len(self._steps))
        if self.slider.value() == self.slider.maximum():
            self._set_playing(False)

    def _show_step(self) -> None:
        step = self._steps[self.slider.value()]
        self.headline.setText(step.headline)
        self._reason.setText(step.reason)
        self.tables.shown = step.tables
        self.tables.update()
