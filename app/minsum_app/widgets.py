"""Small widgets that every workspace uses. Their text is always plain, whatever it holds."""

import traceback
from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QMenu, QSlider, QToolButton, QVBoxLayout, QWidget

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


class ValueSlider(QWidget):
    """A labelled slider over given values. `changed` gives the value and a token shared by one drag."""

    changed = Signal(object, object)

    def __init__(
        self,
        name: str,
        values: Sequence[float],
        describe: Callable[[float], str],
        tip: str,
        switch: QWidget | None = None,
    ) -> None:
        """`switch` stands in place of the name."""
        super().__init__()
        self._values, self._describe = values, describe
        self._drag: object = None
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, len(values) - 1)
        self.slider.setPageStep(max(1, len(values) // 8))
        self.slider.setAccessibleName(name)
        title, self._reading = switch or label(name), label(style="muted")
        title.setMinimumWidth(80)
        self._reading.setMinimumWidth(84)
        self._reading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        row(title, self.slider, self._reading, parent=self)
        self.setToolTip(tip)
        self.slider.sliderPressed.connect(lambda: setattr(self, "_drag", object()))
        self.slider.valueChanged.connect(
            lambda place: self.changed.emit(values[place], self._drag if self.slider.isSliderDown() else None)
        )

    def show_value(self, value: float, enabled: bool = True) -> None:
        self._reading.setText(self._describe(value) if enabled else "")
        self.slider.setEnabled(enabled)
        if not self.slider.isSliderDown() and value != self._values[self.slider.value()]:

            def distance(place: int) -> float:
                return abs(min(self._values[place], 1e9) - min(value, 1e9))  # Either may be infinite.

            self.slider.blockSignals(True)
            self.slider.setValue(min(range(len(self._values)), key=distance))
            self.slider.blockSignals(False)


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
