"""A slider with its value beside it."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QSlider, QWidget

from minsum_app.widgets import label, row

_NUMBER = re.compile(r"\s*(?:(?P<grouped>[1-9]\d{0,2}(?:[, ]\d{3})+)(?!\d)|(?P<plain>\d*[.,]?\d+(?:e[-+]?\d{1,2})?))")


def typed_number(text: str) -> float:
    """The number that a reading starts with, such as "7,349 px" or "0,5"."""
    if not (found := _NUMBER.match(text)):
        raise ValueError(text)
    return float(re.sub("[, ]", "", found["grouped"]) if found["grouped"] else found["plain"].replace(",", "."))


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
        self._shown = ""
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, len(values) - 1)
        self.slider.setPageStep(max(1, len(values) // 8))
        self.slider.setAccessibleName(name)
        title = switch or label(name)
        self.reading = QLineEdit(readOnly=True, frame=False)
        self.reading.setObjectName("reading")
        self.reading.setAccessibleName(f"{name}, as a number")
        self.reading.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        title.setMinimumWidth(80)
        self.reading.setFixedWidth(13 * self.fontMetrics().horizontalAdvance("0"))
        self.reading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        row(title, self.slider, self.reading, parent=self)
        self.setToolTip(tip)
        self.slider.sliderPressed.connect(lambda: setattr(self, "_drag", object()))
        self.slider.valueChanged.connect(
            lambda place: self.changed.emit(values[place], self._drag if self.slider.isSliderDown() else None)
        )

    def accept_typing(self, parse: Callable[[str], object]) -> None:
        """Let the reading be typed over. `parse` raises ValueError for what it cannot read, which is then put back."""

        def take() -> None:
            text, typed = self.reading.text(), self.reading.isModified()
            self.reading.setText(self._shown)
            self.reading.clearFocus()
            with suppress(ValueError):
                if typed:
                    self.changed.emit(parse(text), None)

        self.reading.setReadOnly(False)
        self.reading.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.reading.editingFinished.connect(take)

    def show_value(self, value: float, enabled: bool = True) -> None:
        self._shown = self._describe(value) if enabled else ""
        if not self.reading.isModified():
            self.reading.setText(self._shown)
        self.reading.setEnabled(enabled)
        self.slider.setEnabled(enabled)
        if not self.slider.isSliderDown() and value != self._values[self.slider.value()]:

            def distance(place: int) -> float:
                return abs(min(self._values[place], 1e9) - min(value, 1e9))  # Either may be infinite.

            self.slider.blockSignals(True)
            self.slider.setValue(min(range(len(self._values)), key=distance))
            self.slider.blockSignals(False)
