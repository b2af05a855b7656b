"""The project's classes: their names, colours and ids."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QDialog, QHeaderView, QLineEdit, QPushButton, QTableWidget, QTableWidgetItem

from minsum_app.sheets import classes
from minsum_app.sheets.browsing import every_sheet
from minsum_app.sheets.document import Document
from minsum_app.widgets import column, label, row
from minsum_app.workspace import Workspace


class ClassList(QDialog):
    def __init__(self, workspace: Workspace[Document, Any]) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._names: list[str] = []
        self.setWindowTitle("Classes")
        self.resize(440, 340)
        self.table = QTableWidget(0, 3)
        self.table.setShowGrid(False)
        self.table.setHorizontalHeaderLabels(["Class", "Id", "Objects"])
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().hide()
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.table.itemChanged.connect(self._rename)
        self.table.itemSelectionChanged.connect(self._enable_buttons)
        self.new_name = QLineEdit(placeholderText="Type a new class, and press Enter")
        self.new_name.returnPressed.connect(self._add)
        self._recolour = QPushButton("Colour…", autoDefault=False)
        self._recolour.clicked.connect(self._choose_colour)
        self.remove = QPushButton("Remove", autoDefault=False)
        self.remove.setToolTip("Only a class with no objects can go")
        self.remove.clicked.connect(lambda: workspace.edit(classes.without_class(workspace.state, self._chosen)))
        about = "A class keeps its id in COCO files and class masks, for every image. Double-click a name to change it."
        body = column(
            label(about, "muted", wrap=True), self.table, row(self.new_name, self._recolour, self.remove), spacing=8
        )
        row(body, parent=self, margins=(12, 12))
        workspace.edited.connect(self._fill)

    def present(self) -> None:
        workspace = self._workspace
        workspace.amend(lambda document: document.listing(*document.sheets))
        self.show()
        self._fill()
        self.new_name.setFocus()

    @property
    def _chosen(self) -> str:
        return self._names[self.table.currentRow()] if 0 <= self.table.currentRow() < len(self._names) else ""

    def _fill(self) -> None:
        if self.isHidden():
            return
        document = self._workspace.state
        counts = classes.member_counts(document)
        self._names = list(document.classes)
        with QSignalBlocker(self.table):
            self.table.setRowCount(len(self._names))
            for place, (name, each) in enumerate(document.classes.items()):
                for at, text in enumerate((name, str(each.id), f"{counts[name]:,}")):
                    self._cell(place, at).setText(text)
                self._cell(place, 0).setData(Qt.ItemDataRole.DecorationRole, QColor(each.colour))
        self._enable_buttons()

    def _cell(self, place: int, at: int) -> QTableWidgetItem:
        """Cells are kept, since one may be in the middle of reporting its change."""
        if not (item := self.table.item(place, at)):
            self.table.setItem(place, at, item := QTableWidgetItem())
            if at:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
        return item

    def _enable_buttons(self) -> None:
        self._recolour.setEnabled(bool(self._chosen))
        self.remove.setEnabled(bool(self._chosen) and not classes.member_counts(self._workspace.state)[self._chosen])

    def _add(self) -> None:
        if name := self.new_name.text().strip():
            self._workspace.edit(classes.with_class(self._workspace.state, name))
            self.new_name.clear()

    def _rename(self, item: QTableWidgetItem) -> None:
        if name := item.text().strip():
            document, old = self._workspace.state, self._names[item.row()]
            sheets, _ = every_sheet(document)  # The folder's other files have the old name too.
            wanted = (each for each in sheets if document.known(each.picture.key) or old in each.scene.names)
            others = tuple(each for each in wanted if each.picture.key != document.picture.key)
            self._workspace.edit(classes.renamed_class(replace(document, others=others), old, name))
        self._fill()

    def _choose_colour(self) -> None:
        workspace, name = self._workspace, self._chosen
        colour = QColorDialog.getColor(QColor(workspace.state.classes[name].colour), self, "The class's colour")
        if colour.isValid():
            workspace.edit(classes.recoloured_class(workspace.state, name, colour.name()))
