"""The bar under a stack: a slider for each axis, with buttons that follow objects along it."""

from functools import partial
from html import escape
from textwrap import shorten

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QPushButton, QSizePolicy, QSlider, QWidget

from minsum.formats.objects.measurements import time_axis
from minsum.formats.stacks import Calibration
from minsum_app.picture import Picture
from minsum_app.sheets.following import AXIS_NAMES
from minsum_app.widgets import column, label, row

_MOST_LETTERS = 260
_WAYS = {-1: "◀ Follow", 1: "Follow ▶"}


class AxesBar(QWidget):
    turned = Signal(int)  # To this page.
    following = Signal(str, int)  # Along this axis, and which way.

    def __init__(self) -> None:
        super().__init__()
        self._picture: Picture | None = None
        self.sliders = {axis: QSlider(Qt.Orientation.Horizontal) for axis in AXIS_NAMES}
        self.buttons = {(axis, way): QPushButton(text) for axis in AXIS_NAMES for way, text in _WAYS.items()}
        self._readings = {axis: label() for axis in AXIS_NAMES}
        self._rows = {axis: self._row(axis) for axis in AXIS_NAMES}
        self.report, self.stop = label(style="muted", wrap=True), QPushButton("Stop")
        self.report.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.stop.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._reporting = row(self.report, self.stop, margins=(12, 2))
        column(self._reporting, *self._rows.values(), parent=self)  # Above, so that the buttons stay where they are.
        self.show_report("")

    def _row(self, axis: str) -> QWidget:
        slider, name = self.sliders[axis], AXIS_NAMES[axis]
        slider.setAccessibleName(name.capitalize())
        slider.valueChanged.connect(partial(self._turn, axis))
        self._readings[axis].setMinimumWidth(24 * self.fontMetrics().horizontalAdvance("0"))
        for way, later in ((-1, "earlier"), (1, "later")):
            self.buttons[axis, way].setToolTip(f"Carry the selected objects through the {later} {name}s")
            self.buttons[axis, way].setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.buttons[axis, way].clicked.connect(lambda _=False, way=way: self.following.emit(axis, way))
        return row(self._readings[axis], slider, self.buttons[axis, -1], self.buttons[axis, 1], margins=(12, 2))

    def show_picture(self, picture: Picture, scale: Calibration, can_follow: bool) -> None:
        self._picture, stack = picture, picture.stack
        place = stack.place_of(picture.page)
        self.setVisible(bool(stack.axes))
        for axis, slider in self.sliders.items():
            at, count = getattr(place, axis), getattr(stack.counts, axis)
            with QSignalBlocker(slider):
                slider.setMaximum(count - 1)
                slider.setValue(at)
            if axis == time_axis(stack) and scale.interval:
                amount = f" · {at * scale.interval:,.6g} s"
            else:
                amount = f" · {at * scale.depth:,.4g} µm" if axis == "slice" and scale.depth else ""
            self._readings[axis].setText(f"{AXIS_NAMES[axis].capitalize()} {at + 1} of {count}{amount}")
            self.buttons[axis, -1].setEnabled(can_follow and at > 0)
            self.buttons[axis, 1].setEnabled(can_follow and at < count - 1)
            self._rows[axis].setVisible(count > 1)

    def show_report(self, text: str, running: bool = False) -> None:
        self.report.setText(shorten(text, _MOST_LETTERS, placeholder=" …"))
        self.report.setToolTip(f"<p>{escape(text[:3000])}</p>")  # The line may be too short for it.
        self.stop.setVisible(running)
        self._reporting.setVisible(bool(text))

    def _turn(self, axis: str, at: int) -> None:
        if picture := self._picture:
            self.turned.emit(picture.stack.pages_along(axis, picture.page)[at])
