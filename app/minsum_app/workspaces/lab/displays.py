"""Where the Lab's pictures are shown."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QSlider, QVBoxLayout, QWidget

from minsum.arrays import Array
from minsum_app import theme
from minsum_app.widgets import column, label, row
from minsum_app.workspaces.lab.touches import LEGEND, Touches


class Display(QWidget):
    """A picture, as large as fits."""

    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.image = QImage()

    def show_pixels(self, pixels: Array) -> None:
        height, width, channels = pixels.shape
        kind = QImage.Format.Format_RGBA8888 if channels == 4 else QImage.Format.Format_RGB888
        self.image = QImage(pixels.data, width, height, width * channels, kind).copy()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.current().panel))
            target = QRectF(0, 0, *self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio).toTuple())
            painter.drawImage(target.translated((self.width() - target.width()) // 2, 0), self.image)


class Stepper(QWidget):
    """A, B and C, and a slider through the sums."""

    def __init__(self) -> None:
        super().__init__()
        self.touches: Touches | None = None
        self.maps, self._captions = [Display() for _ in "ABC"], [label(style="heading") for _ in "ABC"]
        self.slider, self.summary = QSlider(Qt.Orientation.Horizontal), label()
        self.slider.setAccessibleName("Step")
        self.slider.valueChanged.connect(self._show_step)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 14, 16, 14)
        maps = row(*(column(*pair, spacing=6) for pair in zip(self._captions, self.maps, strict=True)))
        for widget in (self.summary, self.slider, label(LEGEND, "muted", wrap=True), maps):
            layout.addWidget(widget)
        layout.setSpacing(12)
        self.setFocusProxy(self.slider)

    def show_touches(self, touches: Touches) -> None:
        self.touches = touches
        self.slider.setRange(0, touches.steps)
        self.slider.setPageStep(max(1, touches.steps // 40))
        self.slider.setValue(touches.steps // 2)
        self._show_step()

    def _show_step(self) -> None:
        if self.touches:
            self.summary.setText(f"{self.touches.method}, after {self.touches.summary(self.slider.value())}")
            for display, caption, tile in zip(
                self.maps, self._captions, self.touches.tiles(self.slider.value()), strict=True
            ):
                assert tile.pixels is not None
                display.show_pixels(tile.pixels)
                caption.setText(f"{tile.column}: {tile.caption}")
