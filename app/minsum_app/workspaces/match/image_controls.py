"""The Match workspace's sidebar for two images: how to look at them, and what was found."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QTabBar, QWidget

from minsum_app.widgets import column, label, row
from minsum_app.wording import counted
from minsum_app.workspaces.match.document import Document
from minsum_app.workspaces.match.image_canvas import VIEWS

_HOW_TO_PIN = "To pin a pair, click it, drag it, or click a place in each image. Right-click a pair to forbid it."


class ImageControls(QWidget):
    view_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.views = QTabBar(drawBase=False, usesScrollButtons=False)
        self.views.setObjectName("pages")
        self.views.setAccessibleName("View")
        for name in VIEWS:
            self.views.addTab(name)
        self._explanation = label(VIEWS["Overlay"], "muted", wrap=True)
        self._explanation.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.verdict = label(wrap=True)
        self._counts, self.clear = label(style="muted"), QPushButton("Clear")
        self.views.currentChanged.connect(self._choose)
        pins = row(label("Pins", "heading"), None, self._counts, self.clear), label(_HOW_TO_PIN, "muted", wrap=True)
        column(label("Align", "heading"), self.views, self._explanation, *pins, self.verdict, parent=self, spacing=6)

    def show_document(self, document: Document) -> None:
        self._counts.setText(f"{counted(len(document.pins), 'pin')}, {len(document.forbidden)} forbidden")
        self.clear.setEnabled(bool(document.pins or document.forbidden))

    def _choose(self, number: int) -> None:
        view = list(VIEWS)[number]
        self._explanation.setText(VIEWS[view])
        self.view_chosen.emit(view)
