"""The list of the image's objects, with their measurements."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from minsum_app.workspaces.segment.document import Shape
from minsum_app.workspaces.segment.refining import Piece

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_COLUMNS = {"Object": 0, "Area": 12, "Perimeter": 11, "Centroid": 14}  # Widths, in digits.
_ROWS_SHOWN = 4


class _Objects(QAbstractTableModel):
    edited = Signal(int, object)
    shapes: tuple[Shape, ...] = ()
    pieces: tuple[Piece | None, ...] = ()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.shapes)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return list(_COLUMNS)[section] if orientation == Qt.Orientation.Horizontal else section + 1
        return None

    def flags(self, index: _Index) -> Qt.ItemFlag:
        return super().flags(index) | (Qt.ItemFlag.NoItemFlags if index.column() else Qt.ItemFlag.ItemIsEditable)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        row, column = index.row(), index.column()
        if role == _Role.DisplayRole or role == _Role.EditRole:
            piece = self.pieces[row] if row < len(self.pieces) else None
            if not column or not piece or not piece.measures.area:
                return "–" if column else self.shapes[row].name  # noqa: RUF001
            area, perimeter, x, y = piece.measures
            return (f"{area:,}", f"{perimeter:,.1f}", f"{x:.1f}, {y:.1f}")[column - 1]
        if role == _Role.DecorationRole and not column:
            return QColor(self.shapes[row].colour)
        return (
            Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            if role == _Role.TextAlignmentRole and column
            else None
        )

    def setData(self, index: _Index, value: Any, role: int = _Role.EditRole) -> bool:
        if name := str(value).strip():
            self.edited.emit(index.row(), replace(self.shapes[index.row()], name=name))
        return bool(name)


class ObjectList(QTableView):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.objects = _Objects(self)
        self.setTabKeyNavigation(False)
        self.setModel(self.objects)
        self.setAccessibleName("Objects")
        self.setToolTip("In pixels. Double-click a name to change it.")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setEditTriggers(QTableView.EditTrigger.DoubleClicked | QTableView.EditTrigger.EditKeyPressed)
        self.setCornerButtonEnabled(False)
        pitch, header = self.fontMetrics().lineSpacing() + 5, self.horizontalHeader()
        self.verticalHeader().setMinimumSectionSize(pitch)
        self.verticalHeader().setDefaultSectionSize(pitch)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setHighlightSections(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column, digits in enumerate(_COLUMNS.values()):
            header.resizeSection(column, digits * self.fontMetrics().horizontalAdvance("0"))
        self.setFixedHeight(header.sizeHint().height() + _ROWS_SHOWN * pitch + 2)
        self._showing = False

    def show_objects(self, shapes: tuple[Shape, ...], pieces: tuple[Piece | None, ...], active: int | None) -> None:
        objects, self._showing = self.objects, True
        resized, remeasured = len(shapes) != len(objects.shapes), pieces is not objects.pieces
        relabelled = any(
            a is not b and (a.name, a.colour) != (b.name, b.colour)
            for a, b in zip(shapes, objects.shapes, strict=False)
        )
        if resized:
            objects.beginResetModel()
        objects.shapes, objects.pieces = shapes, pieces
        if resized:
            objects.endResetModel()
        elif remeasured or relabelled:
            self.viewport().update()
        if active is not None and active != self.currentIndex().row():
            self.setCurrentIndex(objects.index(active, 0))
        self._showing = False

    def rename(self) -> None:
        self.setFocus()
        self.edit(self.currentIndex().siblingAtColumn(0))

    def currentChanged(self, current: _Index, previous: _Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self._showing:
            self.picked.emit(current.row())
