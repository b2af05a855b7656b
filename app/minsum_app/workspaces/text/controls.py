"""The Text workspace's sidebar: how to mend, and the noise to add."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QPushButton, QWidget

from minsum.text import DECODERS, LANGUAGES
from minsum_app.value_slider import ValueSlider
from minsum_app.widgets import column, label, row, rule
from minsum_app.workspaces.text.document import Document

_EXPECTED = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2)


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


class Controls(QWidget):
    """Signals give a field's name, its value, and a token shared by the changes of one drag."""

    option_changed = Signal(str, object, object)
    noise_changed = Signal(str, object, object)

    def __init__(self) -> None:
        super().__init__()
        self.language, self.decoder = QComboBox(), QComboBox()
        self.language.setAccessibleName("Language")
        self.decoder.setAccessibleName("Decoder")
        self.language.addItems(list(LANGUAGES.values()))
        self.language.setMaximumWidth(170)
        self.decoder.addItems(DECODERS)
        self.decoder.setToolTip("words mends whole words; skip-chain is the paper's model of single characters")
        self.expected = ValueSlider(
            "Expect", _EXPECTED, _percent, "The share of wrong characters to expect. More mends more."
        )
        self.added = ValueSlider(
            "Noise",
            [step / 200 for step in range(31)],
            _percent,
            "Replace this share of the letters and spaces at random",
        )
        self.shuffle, self.score = QPushButton("New"), label()
        self.shuffle.setToolTip("Other errors")
        self._seed = 0

        self.language.activated.connect(self._choose_language)
        self.decoder.activated.connect(lambda index: self.option_changed.emit("decoder", DECODERS[index], None))
        self.expected.changed.connect(partial(self.option_changed.emit, "noise"))
        self.added.changed.connect(partial(self.noise_changed.emit, "added_noise"))
        self.shuffle.clicked.connect(lambda: self.noise_changed.emit("seed", self._seed + 1, None))
        mending = row(label("Mend", "heading"), None, self.language, self.decoder), self.expected
        adding = row(label("Add noise", "heading"), None, self.score, self.shuffle), self.added
        column(*mending, rule(), *adding, parent=self, spacing=6)

    def show_values(self, document: Document) -> None:
        options, self._seed = document.options, document.seed
        trained = options.model.stem if options.model else ""
        if trained != self.language.itemText(len(LANGUAGES)):
            self.language.removeItem(len(LANGUAGES))
            self.language.addItems([trained] if trained else [])
        self.language.setCurrentIndex(len(LANGUAGES) if trained else list(LANGUAGES).index(options.language))
        self.decoder.setCurrentText(options.decoder)
        self.expected.show_value(options.noise)
        self.added.show_value(document.added_noise)
        self.shuffle.setEnabled(document.added_noise > 0)

    def _choose_language(self, index: int) -> None:
        if index < len(LANGUAGES):
            self.option_changed.emit("language", list(LANGUAGES)[index], None)
