"""The Match workspace's sidebar: how to match, and the recipe for a generated scene."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QPushButton, QWidget

from minsum_app.value_slider import ValueSlider
from minsum_app.widgets import column, label, row, rule
from minsum_app.workspaces.match.document import SCALE_RANGES, Options, Recipe

_MODELS = {"default": "Default", "ring": "Ring (paper)"}
_OUTLIERS = (0, 10, 20, 40, 60, 80, 130, 180, 280, 380, 480, 680, 980, 1480, 1980)


class Controls(QWidget):
    """Signals give a field's name, its value, and a token shared by the changes of one drag."""

    option_changed = Signal(str, object, object)
    recipe_changed = Signal(str, object, object)

    def __init__(self) -> None:
        super().__init__()
        self.model = QComboBox()
        self.model.setToolTip("Whose answer to show")
        self.model.addItems(list(_MODELS.values()))
        self.scale = ValueSlider(
            "Size",
            SCALE_RANGES,
            lambda most: "the same" if most == 1 else f"{1 / most:.2g} to {most:g}×",
            "How large the pattern may be in the scene, against the template",
        )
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
        self._seed = 0

        self.model.activated.connect(lambda index: self.option_changed.emit("model", list(_MODELS)[index], None))
        self.scale.changed.connect(partial(self.option_changed.emit, "scale"))
        self.mirror.clicked.connect(lambda on: self.option_changed.emit("mirror", on, None))
        self.elastic.clicked.connect(lambda on: self.option_changed.emit("elastic", on, None))
        for name, slider in (("jitter", self.jitter), ("outliers", self.outliers), ("missing", self.missing)):
            slider.changed.connect(partial(self.recipe_changed.emit, name))
        self.shuffle.clicked.connect(lambda: self.recipe_changed.emit("seed", self._seed + 1, None))

        matching = (
            row(label("Match", "heading"), None, self.model),
            self.scale,
            row(self.mirror, self.elastic, self.ring, None),
        )
        heading = row(label("Generate a scene", "heading"), None, self.score, self.shuffle)
        column(*matching, rule(), heading, self.jitter, self.outliers, self.missing, parent=self, spacing=6)

    def show_values(self, options: Options, recipe: Recipe) -> None:
        free, self._seed = options.model == "default", recipe.seed
        self.model.setCurrentIndex(list(_MODELS).index(options.model))
        self.scale.show_value(options.scale, free)
        for switch, on in ((self.mirror, options.mirror), (self.elastic, options.elastic)):
            switch.setChecked(on)
            switch.setEnabled(free)
        self.jitter.show_value(recipe.jitter)
        self.outliers.show_value(recipe.outliers)
        self.missing.show_value(recipe.missing)
