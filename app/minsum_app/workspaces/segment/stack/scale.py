"""Real units: the form in which they are typed, and the scale bar."""

import math
from collections.abc import Callable
from dataclasses import astuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from minsum.formats.stacks import Calibration
from minsum_app import dialogs

_FIELDS = {"Pixel &width": "µm", "Pixel &height": "µm", "&Slice spacing": "µm", "&Frame interval": "s"}
_LONGEST_BAR = 140  # Screen pixels.


def ask_for_calibration(parent: QWidget, present: Calibration, answered: Callable[[Calibration], None]) -> None:
    boxes = {name: QDoubleSpinBox(decimals=6, maximum=1e9, suffix=f" {unit}") for name, unit in _FIELDS.items()}
    for box, value in zip(boxes.values(), astuple(present), strict=True):
        box.setSpecialValueText("unknown")
        box.setValue(value)
    width, height, *_ = boxes.values()
    if present.width == present.height:
        width.valueChanged.connect(height.setValue)

    def accept() -> None:
        # A value that was left alone keeps the digits that its box does not show.
        pairs = zip((box.value() for box in boxes.values()), astuple(present), strict=True)
        answered(Calibration(*(old if new == round(old, 6) else new for new, old in pairs)))

    dialogs.ask_in_form(parent, "Pixel size", "These hold for every page of this file.", boxes, accept)


def paint_scale_bar(painter: QPainter, view: QRectF, micrometres: float) -> None:
    """In the corner of the view, where a screen pixel is so many micrometres."""
    longest = _LONGEST_BAR * micrometres
    power = 10 ** math.floor(math.log10(longest))
    length = max(each * power for each in (1, 2, 5) if each * power <= longest * (1 + 1e-9))
    text = f"{length / 1000:g} mm" if length >= 1000 else f"{length:g} µm"
    bar = QRectF(view.left() + 18, view.bottom() - 20, length / micrometres, 4)
    plate = bar.adjusted(-6, -22, 6, 6)
    painter.fillRect(plate, QColor(10, 14, 18, 170))
    painter.fillRect(bar, QColor("white"))
    painter.setPen(QColor("white"))
    painter.drawText(plate.adjusted(0, 0, 0, -10), Qt.AlignmentFlag.AlignCenter, text)
