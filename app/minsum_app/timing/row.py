"""One row of the timing panel."""

import math

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QRadioButton

from minsum_app import theme

_COLUMNS = (6.2, 5.4, 5.6)  # In digit widths.
_NAME_WIDTH, _TICK_WIDTH, _GAP = 13.0, 2.4, 1.2
_CENTRED = Qt.AlignmentFlag.AlignVCenter


class TimingRow(QRadioButton):
    """A name, a bar on a log scale, figures and a tick. With no name, it is the table's header."""

    pointed_at = Signal(str)

    def __init__(self, name: str, explanation: str = "", chooses: bool = False) -> None:
        super().__init__(name)
        self.explanation = explanation
        self.colour = ""  # Of the bar, where it must match a curve.
        self.cells: tuple[str, ...] = ()
        self.remark = ""  # In place of the cells.
        self.share = 0.0  # Of the bar; NaN for none.
        self.decades = 0
        self.agrees: bool | None = None
        self.current = True
        self.setEnabled(bool(name))
        self.setCheckable(chooses)
        self.setAccessibleDescription(explanation)
        if chooses:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 7)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def hitButton(self, _: object) -> bool:
        return True

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Leave):
            self.pointed_at.emit(self.explanation if event.type() == QEvent.Type.Enter else "")
            self.update()
        return super().event(event)

    def paintEvent(self, _: QPaintEvent) -> None:
        colours, box = theme.current(), QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.accent)) if self.hasFocus() else Qt.PenStyle.NoPen)
            if self.isChecked() or (self.isCheckable() and self.underMouse()):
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
            painter.setPen(QColor(colours.text if self.isChecked() else colours.muted))
            painter.drawText(QRectF(0, 0, right, box.height()), _CENTRED | Qt.AlignmentFlag.AlignRight, self.remark)
            for column, cell in reversed(list(enumerate(self.cells))):
                painter.setPen(QColor(colours.text if self.text() and column != 1 else colours.muted))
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
        if not self.text():
            painter.drawText(track, _CENTRED, "log scale")
        elif self.cells and not math.isnan(self.share):
            for decade in range(self.decades + 1):
                x = round(track.left() + track.width() * decade / self.decades)
                painter.fillRect(QRectF(x, 0, 1, track.height()), QColor(colours.line))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(self.colour or (colours.accent if self.isChecked() else colours.bar)))
            bar = QRectF(track.left(), track.center().y() - 4, max(track.width() * self.share, 3), 8)
            painter.drawRoundedRect(bar, 2, 2)
