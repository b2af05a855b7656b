"""The layout that every workspace has: a toolbar, a stage, a line of hints and a sidebar."""

from collections.abc import Iterable
from html import escape

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QSizePolicy, QToolBar, QToolButton, QVBoxLayout, QWidget

from minsum_app.widgets import frame, label, row

_SIDEBAR_DIGITS = 52


class WorkspaceFrame(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.toolbar, self.hint, self.status = QToolBar(), label(), label(style="muted")
        self._footer = row(self.hint, self.status, parent=frame("footer"), margins=(12, 7))

    def arrange(self, stage: QWidget, controls: Iterable[QWidget]) -> None:
        self.toolbar.setIconSize(QSize(20, 20))
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.status.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        main = QVBoxLayout()
        main.addWidget(self.toolbar)
        main.addWidget(stage, 1)
        main.addWidget(self._footer)

        sidebar = frame("sidebar")
        column = QVBoxLayout(sidebar)
        column.setContentsMargins(14, 12, 14, 8)
        column.setSpacing(6)
        for widget in controls:
            column.addWidget(widget)
        column.addStretch()
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(sidebar)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setFixedWidth(_SIDEBAR_DIGITS * self.fontMetrics().horizontalAdvance("0") + 28)

        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(main, 1)
        layout.addWidget(scroller)
        self.setFocusProxy(stage)

    def add_tools(self, *actions: QAction, text: bool = True) -> None:
        """A group of buttons on the toolbar."""
        if self.toolbar.actions():
            self.toolbar.addSeparator()
        for each in actions:
            each.setPriority(QAction.Priority.NormalPriority if text else QAction.Priority.LowPriority)
            self._add_tool(each)

    def add_main_tool(self, main: QAction) -> None:
        """The button at the toolbar's far end that delivers the workspace's result."""
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.toolbar.addWidget(spacer)
        self._add_tool(main).setObjectName("primary")

    def add_to_footer(self, widget: QWidget) -> None:
        layout = self._footer.layout()
        assert layout
        layout.addWidget(widget)

    def set_hint(self, text: str, trouble: bool = False) -> None:
        """What to do next or, as `trouble`, why the document has no answer."""
        self.hint.setText(text)
        self.hint.setToolTip(f"<p>{escape(text)}</p>")  # A narrow window cuts a long one short.
        if trouble != bool(self.hint.objectName()):
            self.hint.setObjectName("trouble" if trouble else "")
            self.hint.style().polish(self.hint)

    def _add_tool(self, source: QAction) -> QToolButton:
        self.toolbar.addAction(source)
        tool = self.toolbar.widgetForAction(source)
        assert isinstance(tool, QToolButton)
        tool.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if source.menu():
            tool.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return tool
