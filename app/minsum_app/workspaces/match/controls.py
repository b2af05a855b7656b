"""The Match workspace's sidebar for points: how to match, and the recipe for a generated scene."""

import math
import re
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QPushButton, QWidget

from minsum_app.value_slider import ValueSlider, typed_number
from minsum_app.widgets import column, label, row, rule
from minsum_app.workspaces.match.document import ANY_SIZE, Document, Options

_MODELS = {"default": "Default", "ring": "Ring (paper)"}
_OUTLIERS = (0, 10, 20, 40, 60, 80, 130, 180, 280, 380, 480, 680, 980, 1480, 1980)
_WIDEST_SIZES = (1.0, 1.1, 1.25, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0, math.inf)


def sizes_in_words(low: float, high: float) -> str:
    if (low, high) == ANY_SIZE:
        return "any"
    if low == high:
        return "the same" if low == 1 else f"{low:.4g}×"
    return f"{low:.3g} to {high:.3g}×"


def typed_sizes(text: str) -> tuple[float, float]:
    """Such as "0.5 to 2", "1.25-1.35", "3" or "any"."""
    words = text.strip().casefold()
    if words in ("", "any", "open", "the same", "same"):
        return Options.sizes if "same" in words else ANY_SIZE
    parts = re.split(r"\s*(?:to|\.\.|(?<!e)[-\N{EN DASH};]|,\s|\s)\s*", words)
    sizes = sorted(math.inf if part.startswith("inf") else typed_number(part) for part in parts if part.strip("x×"))
    if len(sizes) not in (1, 2) or not sizes[-1] or sizes[0] == math.inf:
        raise ValueError(text)
    return sizes[0], sizes[-1]


class Controls(QWidget):
    """Signals give a field's name, its value, and a token shared by the changes of one drag."""

    option_changed = Signal(str, object, object)
    recipe_changed = Signal(str, object, object)

    def __init__(self) -> None:
        super().__init__()
        self.model = QComboBox()
        self.model.setToolTip("Whose answer to show")
        self.model.addItems(list(_MODELS.values()))
        self._sizes = Options.sizes
        self.scale = ValueSlider(
            "Size",
            _WIDEST_SIZES,
            lambda _: sizes_in_words(*self._sizes),
            "How large the pattern may be in the scene, against the template. You can type a range, or “any”.",
        )
        self.scale.accept_typing(typed_sizes)
        self.mirror, self.elastic, self.ring = QCheckBox("Mirror images"), QCheckBox("Elastic"), QCheckBox("Show ring")
        self.elastic.setToolTip("Allow a change of viewpoint or a smooth deformation")
        self.jitter = ValueSlider(
            "Jitter", [step / 2 for step in range(21)], "{:g} ‰".format, "Noise, against the scene's width"
        )
        self.outliers = ValueSlider("Outliers", _OUTLIERS, "{:,}".format, "Points that are not part of the pattern")
        self.missing = ValueSlider(
            "Missing", [step / 20 for step in range(13)], "{:.0%}".format, "Share of the pattern left out"
        )
        self.shuffle, self.score = QPushButton("New"), label()

        self.model.activated.connect(lambda index: self.option_changed.emit("model", list(_MODELS)[index], None))
        self.scale.changed.connect(self._change_sizes)
        self.mirror.clicked.connect(lambda on: self.option_changed.emit("mirror", on, None))
        self.elastic.clicked.connect(lambda on: self.option_changed.emit("elastic", on, None))
        for name, slider in (("jitter", self.jitter), ("outliers", self.outliers), ("missing", self.missing)):
            slider.changed.connect(partial(self.recipe_changed.emit, name))

        matching = (
            row(label("Match", "heading"), None, self.model),
            self.scale,
            row(self.mirror, self.elastic, self.ring, None),
        )
        heading = row(label("Generate a scene", "heading"), None, self.score, self.shuffle)
        column(*matching, rule(), heading, self.jitter, self.outliers, self.missing, parent=self, spacing=6)

    def show_document(self, document: Document) -> None:
        options, recipe = document.options, document.recipe
        free = options.model == "default"
        self._sizes = options.sizes
        self.model.setCurrentIndex(list(_MODELS).index(options.model))
        self.scale.show_value(max(options.sizes[1], 1 / options.sizes[0]) if options.sizes[0] else math.inf, free)
        for switch, on in ((self.mirror, options.mirror), (self.elastic, options.elastic)):
            switch.setChecked(on)
            switch.setEnabled(free)

        # A slip of the hand must not replace the user's own scene.
        generated = document.scene_is_generated
        self.jitter.show_value(recipe.jitter, generated)
        self.outliers.show_value(recipe.outliers, generated)
        self.missing.show_value(recipe.missing, generated)
        self.shuffle.setText("New" if generated else "Replace…")

    def _change_sizes(self, value: float | tuple[float, float], gesture: object) -> None:
        self.option_changed.emit("sizes", value if isinstance(value, tuple) else (1 / value, value), gesture)
