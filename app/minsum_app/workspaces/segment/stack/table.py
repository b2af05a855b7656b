"""Every measurement of a file's objects, to copy into a spreadsheet or to plot from page to page."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QComboBox, QDialog, QPushButton, QTableView, QWidget

from minsum.formats.tables import as_text
from minsum_app import theme  # Before pyqtgraph, which it tells which Qt binding to use.
from minsum_app.widgets import action, column, label, row

import pyqtgraph  # isort: skip

Table = Sequence[Sequence[object]]  # The first row is the header.
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_TIMES = ("time_s", "frame", "slice", "page")  # The first of these that a table has is plotted across.
_NOT_MEASURES = ("image", "object", "name", *_TIMES)
_MOST_CURVES = 200


class _Cells(QAbstractTableModel):
    def __init__(self, table: Table, parent: QWidget) -> None:
        super().__init__(parent)
        self._table = table

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self._table) - 1

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self._table[0])

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        wanted = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._table[0][section] if wanted else None

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return str(self._table[index.row() + 1][index.column()]) if role == Qt.ItemDataRole.DisplayRole else None


class MeasurementsWindow(QDialog):
    """It shows the objects as they were when it was opened."""

    def __init__(self, parent: QWidget, table: Table, colours: Mapping[int, str]) -> None:
        """`colours` are those of the objects to plot, by number."""
        super().__init__(parent)
        self.setWindowTitle("Measurements")
        self.resize(900, 560)
        self._table, self._colours = table, colours
        self._rows = [dict(zip(map(str, table[0]), each, strict=True)) for each in table[1:]]
        cells = QTableView()
        cells.setModel(_Cells(table, self))
        cells.verticalHeader().hide()
        cells.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 6)
        cells.horizontalHeader().setResizeContentsPrecision(20)
        cells.resizeColumnsToContents()
        self.copy = QPushButton("Copy the table")
        self.copy.clicked.connect(self._copy)
        self.addAction(action(self, "Copy", self._copy, keys=[QKeySequence.StandardKey.Copy]))

        self.measure = QComboBox()
        self.measure.addItems([str(each) for each in table[0] if each not in _NOT_MEASURES])
        self.measure.setCurrentText("area_um2")
        self.measure.currentTextChanged.connect(self._draw)
        self.plot = pyqtgraph.PlotWidget(background=None, enableMenu=False)
        self.plot.setFixedHeight(220)
        plotting = column(row(label("Plot for the selected objects"), self.measure, None, margins=(12, 4)), self.plot)
        column(cells, plotting, row(None, self.copy, margins=(12, 8)), parent=self)
        plotting.setVisible(len({each["page"] for each in self._rows}) > 1)
        self._draw(self.measure.currentText())

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(as_text(self._table, "\t"))
        self.copy.setText(f"Copied {len(self._rows):,} rows")

    def _draw(self, measure: str) -> None:
        across = next(each for each in _TIMES if each in self._table[0])
        curves = defaultdict(list)
        for each in self._rows:
            if each["object"] in self._colours and each[measure] != "":
                curves[each["object"], each.get("slice") if across != "slice" and "frame" in each else 0].append(each)
        self.plot.clear()
        for (number, _), rows in list(curves.items())[:_MOST_CURVES]:
            pen = pyqtgraph.mkPen(self._colours[int(str(number))], width=2)
            self.plot.plot(*([each[name] for each in rows] for name in (across, measure)), pen=pen)
        self.plot.setBackground(theme.DARK.stage)  # The objects' colours are made to stand out on a dark picture.
        self.plot.setLabel("bottom", across)
        self.plot.setLabel("left", escape(measure))
