"""Small widgets that every workspace uses. Their text is always plain, whatever it holds."""

import traceback
from collections.abc import Callable, Sequence
from typing import cast

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QAction, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QMenu, QToolButton, QVBoxLayout, QWidget

from minsum import MinSumError
from minsum_app import theme

Keys = str | QKeySequence.StandardKey


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setObjectName(style)
    return made


def frame(style: str) -> QFrame:
    made = QFrame()
    made.setObjectName(style)
    return made


def rule() -> QFrame:
    made = frame("rule")
    made.setFixedHeight(1)
    return made


def row(*widgets: QWidget | None, parent: QWidget | None = None, margins: tuple[int, int] = (0, 0)) -> QWidget:
    """Widgets side by side; None is a stretch."""
    holder = parent or QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(*margins, *margins)
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)
    return holder


def column(*widgets: QWidget, parent: QWidget | None = None, spacing: int = 0) -> QWidget:
    holder = parent or QWidget()
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for widget in widgets:
        layout.addWidget(widget)
    return holder


def action(
    parent: QWidget, text: str, run: Callable[[], object], icon: str = "", keys: Sequence[Keys] = (), tip: str = ""
) -> QAction:
    made = QAction(text, parent)
    made.triggered.connect(lambda: run())
    bindings = (QKeySequence.keyBindings(key) if not isinstance(key, str) else [QKeySequence(key)] for key in keys)
    shortcuts = list({each.toString(): each for binding in bindings for each in binding}.values())
    made.setShortcuts(shortcuts)
    hint = f" ({shortcuts[0].toString(QKeySequence.SequenceFormat.NativeText)})" if shortcuts else ""
    made.setToolTip((tip or made.iconText()) + hint)
    if icon:
        theme.set_icon(made, icon)
    return made


def menu(parent: QWidget, text: str, icon: str, items: Sequence[QAction]) -> QAction:
    """An action that opens a menu of others."""
    opener, made = action(parent, text, lambda: None, icon), QMenu(parent)
    made.addActions(items)
    made.setToolTipsVisible(True)
    opener.setMenu(made)
    return opener


def button(source: QAction) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(source)
    return made


class HeightGrip(QWidget):
    """A bar to drag, under a widget whose height it sets and remembers."""

    def __init__(self, target: QWidget, least: int, name: str) -> None:
        super().__init__()
        self.setToolTip(f"Drag to resize the {name}")
        self._target = target
        self._least = least
        self._key = f"height of {name}"
        self.setFixedHeight(7)
        self.setCursor(Qt.CursorShape.SizeVerCursor)
        self._resize(int(cast(int, QSettings().value(self._key, 0, int))))

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.width() // 2 - 16, 3, 32, 3, theme.current().bar)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._resize(round(self._target.mapFromGlobal(event.globalPosition()).y()) - self.height() // 2)

    def mouseReleaseEvent(self, _: QMouseEvent) -> None:
        QSettings().setValue(self._key, self._target.height())

    def _resize(self, height: int) -> None:
        self._target.setFixedHeight(min(max(height, self._least), self.screen().availableSize().height()))


class Banner(QFrame):
    """The one place where the window reports errors."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        row(self.message, button(action(self, "Dismiss", self.hide, "close")), parent=self, margins=(12, 4))
        self.hide()

    def report(self, error: BaseException) -> None:
        if isinstance(error, MinSumError):
            self.message.setText(str(error))
        else:
            traceback.print_exception(error)
            self.message.setText(f"Something went wrong, and your work is unchanged. {type(error).__name__}: {error}")
        self.show()
