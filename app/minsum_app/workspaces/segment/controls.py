"""The Segment workspace's sidebar: the objects, the snake's settings, and the active object's priors."""

import math
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QMenu, QToolButton, QWidget

from minsum.segmentation.prompts import Settings
from minsum.segmentation.scene import SceneObject
from minsum_app.picture_canvas import CLIPPED_SHARES
from minsum_app.value_slider import ValueSlider, typed_number
from minsum_app.widgets import HeightGrip, column, label, row, rule
from minsum_app.workspaces.segment.object_list import ObjectList

_ENERGIES = {"region": "Colour and edges", "paper": "Edges only (paper)"}
_WINDOWS = range(3, 33, 2)
_MOST_STIFFNESS = 1000
_SHARES = [round(2 ** (power / 40), 3) for power in range(-60, 41)]  # Of the polygon's area.


def _strengths(least: int, most: int) -> list[float]:
    return [*(2 ** (power / 2) for power in range(2 * least, 2 * most + 1)), math.inf]


def _describe_strength(unit: str, strength: float) -> str:
    return "hard rule" if strength == math.inf else f"{strength:.3g} a {unit}"


def _typed_window(text: str) -> float:
    return min(max(round(typed_number(text)), _WINDOWS[0]), _WINDOWS[-1]) | 1


def _typed_strength(text: str) -> float:
    return math.inf if text.strip().lower().startswith(("h", "inf")) else typed_number(text)


class Controls(QWidget):
    """Signals give a field's name, its value, and a token shared by the changes of one drag."""

    setting_changed = Signal(str, object, object)
    prior_changed = Signal(str, object, object)

    def __init__(self) -> None:
        super().__init__()
        self._whole = 1.0  # The active polygon's area,
        self._present = 1  # and its mask's.
        self.window_size = ValueSlider(
            "Window", _WINDOWS, lambda size: f"{size} × {size}", "How many places each control point searches"
        )
        stiffnesses = [2 ** (power / 2) for power in range(-8, 15)]
        self.stiffness = ValueSlider(
            "Stiffness", stiffnesses, "{:.3g}".format, "How firmly the outline keeps its shape"
        )
        self.energy = QComboBox()
        self.energy.setToolTip("The energy: what the outline minimises")
        self.energy.addItems(list(_ENERGIES.values()))
        self.windows, self.edge_map = QCheckBox("Search windows"), QCheckBox("Edge map")
        self.windows.setChecked(True)

        self.snapped = QCheckBox("Snap")
        self.snapped.setToolTip("Off, the selected object is exactly as it was drawn or imported")
        self._menu = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._menu.setText("More…")
        self.objects, self.place = ObjectList(), label(style="muted")
        self.contrast = ValueSlider(
            "Contrast", CLIPPED_SHARES, lambda share: f"{100 * share:g}% clipped", "For display only"
        )
        self.contrast.slider.setTracking(False)
        self.refine, self.sized, self.convex = QCheckBox("Refine"), QCheckBox("Area"), QCheckBox("Convex")
        self.refine.setToolTip("Refine to the pixel. Off, the mask is the filled snake.")
        self.learned = QCheckBox("Learned")
        self.learned.setToolTip("Weigh what a pretrained model sees against colour. It helps most in photos.")
        self.area = ValueSlider(
            "Area", _SHARES, lambda share: f"{share * self._whole:,.0f} px", "How large this object is", self.sized
        )
        self.area_strength = ValueSlider(
            "     strength", _strengths(-4, 3), partial(_describe_strength, "px"), "The cost of each pixel off the area"
        )
        self.convex_strength = ValueSlider(
            "Strength of convexity",
            _strengths(-1, 9),
            partial(_describe_strength, "line"),
            "No gaps along rows, columns and diagonals, or the cost of each line that has one",
            self.convex,
        )

        self.window_size.accept_typing(_typed_window)
        self.stiffness.accept_typing(lambda text: min(typed_number(text), _MOST_STIFFNESS))
        self.area.accept_typing(lambda text: typed_number(text) / self._whole)
        self.area_strength.accept_typing(_typed_strength)
        self.convex_strength.accept_typing(_typed_strength)

        for name, slider in (("window", self.window_size), ("stiffness", self.stiffness)):
            slider.changed.connect(partial(self.setting_changed.emit, name))
        for name, slider in (("area_strength", self.area_strength), ("convex_strength", self.convex_strength)):
            slider.changed.connect(partial(self.prior_changed.emit, name))
        self.energy.activated.connect(lambda index: self.setting_changed.emit("energy", list(_ENERGIES)[index], None))
        self.refine.clicked.connect(lambda on: self.setting_changed.emit("refine", on, None))
        self.area.changed.connect(lambda share, drag: self.prior_changed.emit("area", self._pixels(share), drag))
        self.sized.clicked.connect(lambda on: self.prior_changed.emit("area", self._present if on else None, None))
        self.convex.clicked.connect(lambda on: self.prior_changed.emit("convex", on, None))

        objects = (
            row(label("Objects", "heading"), self.place, None, self.snapped, self._menu),
            column(self.objects, HeightGrip(self.objects, self.objects.least_height, "object list")),
            self.contrast,
        )
        snake = row(label("Snake", "heading"), None, self.energy), self.window_size, self.stiffness
        heading = row(label("Mask", "heading"), None, self.learned, self.refine)
        mask = heading, self.area, self.area_strength, self.convex_strength
        column(*objects, *snake, row(self.windows, self.edge_map, None), rule(), *mask, parent=self, spacing=6)

    def show_menu(self, opener: QAction) -> None:
        if isinstance(listing := opener.menu(), QMenu):
            self._menu.setMenu(listing)

    def show_values(self, for_next: Settings, active: SceneObject | None) -> None:
        """With no object to apply to, the settings are those that the next one will get."""
        solved = active if active and not (active.verbatim or active.locked) else None
        settings = solved.settings if solved else for_next
        self.window_size.show_value(settings.window)
        self.stiffness.show_value(settings.stiffness)
        self.energy.setCurrentIndex(list(_ENERGIES).index(settings.energy))
        self.refine.setChecked(settings.refine)
        self.snapped.setEnabled(bool(active and not active.locked))
        self.snapped.setChecked(not (active and active.verbatim))

        refined = solved if settings.refine else None
        area = refined.area if refined else None
        convex = bool(refined and refined.convex)
        self._whole = refined.drawn_area if refined else 1.0
        self._present = refined.mask.area if refined and refined.mask else self._pixels(1)
        for switch, on in ((self.sized, area is not None), (self.convex, convex)):
            switch.setChecked(on)
            switch.setEnabled(refined is not None)
        self.area.show_value(area / self._whole if area else 1, area is not None)
        self.area_strength.show_value(refined.area_strength if refined else math.inf, area is not None)
        self.convex_strength.show_value(refined.convex_strength if refined else math.inf, convex)

    def show_model(self, on: bool, progress: str) -> None:
        self.learned.setChecked(on)
        self.learned.setText(f"Learned ({progress})" if progress else "Learned")

    def show_picture(self, place: str, clipped: float | None) -> None:
        """Only a deep image has a share `clipped`."""
        self.place.setText(place)
        self.contrast.setVisible(clipped is not None)
        self.contrast.show_value(clipped or 0)

    def _pixels(self, share: float) -> int:
        return max(1, round(share * self._whole))
