"""The timing panel: each method's time on the problem on screen, and the choice of live solver."""

import math

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QButtonGroup, QRadioButton, QVBoxLayout, QWidget

from minsum_app import theme
from minsum_app.racing import CHOICES, DEFAULT_CHOICE, Choice, RaceReport
from minsum_app.widgets import label

_COLUMNS = (6.2, 5.0, 5.6)  # Time, additions and speed-up, in digit widths.
_NAME_WIDTH, _TICK_WIDTH, _GAP = 13.0, 2.4, 1.2
_CENTRED = Qt.AlignmentFlag.AlignVCenter


class _Row(QRadioButton):
    """A name, a bar on a log scale, figures and a tick. With no choice, it is the table's header."""

    pointed_at = Signal(object)

    def __init__(self, choice: Choice | None) -> None:
        super().__init__(choice.label if choice else "")
        self.choice = choice
        self.cells: tuple[str, ...] = () if choice else ("time", "adds", "speed")
        self.share = 0.0
        self.decades = 0
        self.agrees: bool | None = None
        self.current = True
        self.setEnabled(choice is not None)
        if choice:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
            self.setAccessibleDescription(choice.explanation)

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 7)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def hitButton(self, _: object) -> bool:
        return True

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Leave):
            self.pointed_at.emit(self.choice if event.type() == QEvent.Type.Enter else None)
            self.update()
        return super().event(event)

    def paintEvent(self, _: QPaintEvent) -> None:
        colours, box = theme.current(), QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.accent)) if self.hasFocus() else Qt.PenStyle.NoPen)
            if self.isChecked() or (self.choice and self.underMouse()):
                painter.setBrush(QColor(colours.raised))
                painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
            digit = self.fontMetrics().horizontalAdvance("0")
            font = QFont(self.font())
            font.setFeature(QFont.Tag("tnum"), 1)
            painter.setFont(font)
            painter.setPen(QColor(colours.accent if self.isChecked() else colours.text))
            painter.drawText(box.adjusted(6, 0, 0, 0), _CENTRED, self.text())

            painter.setOpacity(1 if self.current else 0.35)
            right = box.width() - _TICK_WIDTH * digit
            if self.agrees is not None:
                self._paint_verdict(painter, QRectF(right + 5, box.center().y() - 4, 9, 8))
            for column, cell in reversed(list(enumerate(self.cells))):
                painter.setPen(QColor(colours.text if self.choice and column != 1 else colours.muted))
                painter.drawText(QRectF(0, 0, right, box.height()), _CENTRED | Qt.AlignmentFlag.AlignRight, cell)
                right -= (_COLUMNS[column] + _GAP) * digit
            left = _NAME_WIDTH * digit + 8
            self._paint_bar(painter, QRectF(left, 0, max(right - left, 0), box.height()))

    def _paint_verdict(self, painter: QPainter, box: QRectF) -> None:
        colours = theme.current()
        painter.setPen(QPen(QColor(colours.good if self.agrees else colours.bad), 1.7))
        if self.agrees:
            foot = box.bottomLeft() * 0.62 + box.bottomRight() * 0.38
            painter.drawPolyline([(box.topLeft() + box.bottomLeft()) / 2, foot, box.topRight()])
        else:
            painter.drawLines([box.topLeft(), box.bottomRight(), box.topRight(), box.bottomLeft()])

    def _paint_bar(self, painter: QPainter, track: QRectF) -> None:
        colours = theme.current()
        if not self.choice:
            painter.drawText(track, _CENTRED, "log scale")
        elif self.cells:
            for decade in range(self.decades + 1):
                x = round(track.left() + track.width() * decade / self.decades)
                painter.fillRect(QRectF(x, 0, 1, track.height()), QColor(colours.line))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent if self.isChecked() else colours.bar))
            bar = QRectF(track.left(), track.center().y() - 4, max(track.width() * self.share, 3), 8)
            painter.drawRoundedRect(bar, 2, 2)


class TimingPanel(QWidget):
    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.report: RaceReport | None = None
        self.rows = [_Row(choice) for choice in CHOICES]
        self.scope, self._building, self._explanation = (label(style="muted", wrap=True) for _ in range(3))
        self.scope.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)  # So that the rows never jump.
        self.scope.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._building.setText(" ")
        self.setToolTip("Each method solves the problem on screen from scratch. A tick means it agrees with naive.")

        layout, self._group = QVBoxLayout(self), QButtonGroup(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in (self._building, self.scope, _Row(None), *self.rows):
            layout.addWidget(widget)
        layout.addSpacing(6)
        layout.addWidget(self._explanation)
        for number, each in enumerate(self.rows):
            self._group.addButton(each, number)
            each.pointed_at.connect(self._explain)
        self.rows[CHOICES.index(DEFAULT_CHOICE)].setChecked(True)
        self._group.idToggled.connect(lambda _, checked: self.chosen.emit() if checked else None)
        self.chosen.connect(self._explain)
        self._explain()

    @property
    def choice(self) -> Choice:
        return CHOICES[self._group.checkedId()]

    def show_report(self, report: RaceReport) -> None:
        self.report = report
        self.scope.setText(report.scope)
        self._building.setText(report.building)
        logs = [math.log10(timing.seconds) for timing in report.standings.timings]
        low, high = math.floor(min(logs) - 0.2), math.ceil(max(logs))
        for each, timing, log in zip(self.rows, report.standings.timings, logs, strict=True):
            each.cells, each.agrees, each.current = report.cells(timing), timing.agrees, True
            each.share, each.decades = (log - low) / (high - low), high - low
            each.update()

    def set_aside(self, reason: str) -> None:
        """Fade the figures, which no longer describe what is on screen."""
        self.scope.setText(reason)
        if self.report:
            self.report = None
            self._building.setText(" ")
            for each in self.rows:
                each.current = False
                each.update()

    def _explain(self, choice: Choice | None = None) -> None:
        self._explanation.setText((choice or self.choice).explanation)
