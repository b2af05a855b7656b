"""The Rank workspace's list of preferences, and the form for one item."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from minsum_app import theme
from minsum_app.workspaces.rank.solving import Result

_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class Preferences(QAbstractListModel):
    result: Result | None = None

    def show_result(self, result: Result) -> None:
        self.beginResetModel()
        self.result = result
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.result.document.preferences) if self.result else 0

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if self.result and role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ForegroundRole):
            (before, after), broken = (
                self.result.document.preferences[index.row()],
                self.result.ranking.broken[index.row()],
            )
            if role == Qt.ItemDataRole.DisplayRole:
                return f"{'✗' if broken else '✓'}  {before}  ›  {after}"  # noqa: RUF001
            return QColor(theme.current().bad if broken else theme.current().text)
        return None


class ItemForm(QDialog):
    def __init__(self, parent: QWidget, name: str, score: float) -> None:
        super().__init__(parent)
        self.setWindowTitle("Edit the item" if name else "Add an item")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.name, self._field = QLineEdit(name), QDoubleSpinBox(decimals=4, minimum=-1e15, maximum=1e15)
        self._field.setValue(score)
        self._given = {self._field.value(): score}  # The field rounds it.
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("&Name", self.name)
        form.addRow("&Score", self._field)
        form.addRow(buttons)

    @property
    def score(self) -> float:
        return self._given.get(self._field.value(), self._field.value())
