"""The list of the image's objects, with their measurements."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QCompleter,
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from minsum.geometry.masks import Mask
from minsum.segmentation.scene import Scene

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_COLUMNS = {"Object": 0, "Area": 10, "Perimeter": 10, "Centroid": 13}  # Widths, in digits.
_LEAST_ROWS = 4


class _Objects(QAbstractTableModel):
    renamed = Signal(int, str)
    shown = Signal(int, bool)
    scene = Scene()
    masks: Mapping[int, Mask] = {}

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.scene.objects)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role != _Role.DisplayRole:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return list(_COLUMNS)[section]
        return self.scene.objects[section].id if section < len(self.scene.objects) else None

    def flags(self, index: _Index) -> Qt.ItemFlag:
        naming = Qt.ItemFlag.ItemIsEditable | Qt.ItemFlag.ItemIsUserCheckable
        return super().flags(index) | (Qt.ItemFlag.NoItemFlags if index.column() else naming)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        each = self.scene.objects[index.row()]
        if index.column():
            if role == _Role.TextAlignmentRole:
                return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            return _measures(self.masks.get(each.id))[index.column() - 1] if role == _Role.DisplayRole else None
        if role in (_Role.DisplayRole, _Role.EditRole):
            return each.name + " (locked)" * (each.locked and role == _Role.DisplayRole)
        if role == _Role.CheckStateRole:
            return Qt.CheckState.Checked if each.shown else Qt.CheckState.Unchecked
        return QColor(each.colour) if role == _Role.DecorationRole else None

    def setData(self, index: _Index, value: Any, role: int = _Role.EditRole) -> bool:
        each = self.scene.objects[index.row()]
        if role == _Role.CheckStateRole:
            self.shown.emit(each.id, not each.shown)
        elif name := str(value).strip():
            self.renamed.emit(each.id, name)
        return True


class _Completing(QStyledItemDelegate):
    names: Iterable[str] = ()

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: _Index) -> QWidget:
        editor = QLineEdit(parent)
        completer = QCompleter(list(self.names), editor)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)  # A list would swallow Enter.
        editor.setCompleter(completer)
        return editor


class ObjectList(QTableView):
    picked = Signal(list)  # Ids, with the current row's last.

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.objects = _Objects(self)
        self._completing = _Completing(self)
        self._showing = False
        self._selected: Sequence[int] = ()
        self.setTabKeyNavigation(False)
        self.setModel(self.objects)
        self.setItemDelegateForColumn(0, self._completing)
        self.setAccessibleName("Objects")
        self.setToolTip("In pixels. Double-click a name to change it, or untick it to hide the object on screen.")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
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
        self.least_height = header.sizeHint().height() + _LEAST_ROWS * pitch + 2

    def show_objects(
        self, scene: Scene, masks: Mapping[int, Mask], selected: Sequence[int], names: Iterable[str]
    ) -> None:
        objects = self.objects
        self._showing = True
        self._completing.names = names
        renumbered = scene is not objects.scene and list(scene.places) != list(objects.scene.places)
        changed = scene is not objects.scene or masks is not objects.masks
        if renumbered:
            objects.beginResetModel()
        objects.scene, objects.masks = scene, masks
        if renumbered:
            objects.endResetModel()
        elif changed:
            self.viewport().update()
        if selected and (renumbered or selected != self._selected):
            self._select([scene.places[id] for id in selected])
        self._selected = selected
        self._showing = False

    def rename(self) -> None:
        self.setFocus()
        self.edit(self.currentIndex().siblingAtColumn(0))

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._showing:
            spans = self.selectionModel().selection()
            rows = {row for span in spans.toList() for row in range(span.top(), span.bottom() + 1)}
            current = self.currentIndex().row()
            ordered = sorted(rows, key=lambda row: (row == current, row))
            self._selected = [self.objects.scene.objects[row].id for row in ordered]
            self.picked.emit(self._selected)

    def _select(self, rows: list[int]) -> None:
        flag, model = QItemSelectionModel.SelectionFlag, self.objects
        chosen = set(rows)
        firsts = sorted(row for row in chosen if row - 1 not in chosen)
        lasts = sorted(row for row in chosen if row + 1 not in chosen)
        selection = QItemSelection()
        for first, last in zip(firsts, lasts, strict=True):
            selection.select(model.index(first, 0), model.index(last, len(_COLUMNS) - 1))
        self.selectionModel().setCurrentIndex(model.index(rows[-1], 0), flag.NoUpdate)
        self.selectionModel().select(selection, flag.ClearAndSelect)
        self.updateGeometries()
        self.scrollTo(self.currentIndex())


def _measures(mask: Mask | None) -> tuple[str, str, str]:
    if not mask:
        return "–", "–", "–"  # noqa: RUF001
    area, perimeter, x, y = mask.measures
    return f"{area:,}", f"{perimeter:,.1f}", f"{x:.1f}, {y:.1f}"
