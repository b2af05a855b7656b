"""A row for each channel: whether it is shown, its contrast, and whether it guides the outline."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QCheckBox, QSlider, QVBoxLayout, QWidget

from minsum.formats.images import USUALLY_CLIPPED
from minsum.formats.stacks import Channel
from minsum_app.picture_canvas import CLIPPED_SHARES
from minsum_app.widgets import row


class _Row(QWidget):
    def __init__(self, channel: Channel) -> None:
        super().__init__()
        swatch = QPixmap(12, 12)
        swatch.fill(QColor(channel.colour))
        self.shown = QCheckBox(channel.name[:16].replace("&", "&&"))
        self.shown.setIcon(swatch)
        self.shown.setChecked(True)
        self.shown.setMinimumWidth(14 * self.fontMetrics().horizontalAdvance("0"))
        self.shown.setToolTip("Show this channel")
        self.contrast = QSlider(Qt.Orientation.Horizontal)
        self.contrast.setMaximum(len(CLIPPED_SHARES) - 1)
        self.contrast.setValue(CLIPPED_SHARES.index(USUALLY_CLIPPED))
        self.contrast.setAccessibleName(f"Contrast of {channel.name}")
        self.contrast.setToolTip("Contrast, for display only")
        self.guides = QCheckBox("Guides")
        self.guides.setToolTip("Outline the selected objects, and the next, on this channel")
        row(self.shown, self.contrast, self.guides, parent=self)


class ChannelPanel(QWidget):
    looks_changed = Signal(object)  # Each channel's clipped share, or None if it is hidden.
    guides_changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[_Row] = []
        self._channels: Sequence[Channel] = ()
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(2)
        self.hide()

    def show_channels(self, channels: Sequence[Channel], guides: Sequence[int]) -> None:
        """Files with the same channels keep the same looks."""
        if channels != self._channels:
            self._rebuild(channels)
        chosen = [each for each in guides if each < len(channels)] or range(len(channels))
        for number, each in enumerate(self.rows):
            each.guides.setChecked(number in chosen)

    def _rebuild(self, channels: Sequence[Channel]) -> None:
        for each in self.rows:
            each.hide()
            each.deleteLater()
        self._channels, self.rows = channels, list(map(_Row, channels))
        for number, each in enumerate(self.rows):
            self._column.addWidget(each)
            each.shown.clicked.connect(self._emit_looks)
            each.contrast.valueChanged.connect(self._emit_looks)
            each.guides.clicked.connect(lambda _=False, number=number: self._emit_guides(number))
        self.setVisible(bool(channels))

    def _emit_looks(self) -> None:
        shares = (CLIPPED_SHARES[each.contrast.value()] if each.shown.isChecked() else None for each in self.rows)
        self.looks_changed.emit(tuple(shares))

    def _emit_guides(self, clicked: int) -> None:
        """The last one cannot be unticked."""
        chosen = tuple(number for number, each in enumerate(self.rows) if each.guides.isChecked())
        self.rows[clicked].guides.setChecked(clicked in chosen or not chosen)
        if chosen:
            self.guides_changed.emit(() if len(chosen) == len(self.rows) else chosen)
