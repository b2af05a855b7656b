"""Shows how far a long search has come, with a button that stops it."""

from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QToolButton, QWidget

from minsum_app.widgets import row
from minsum_app.workspaces.match.solving import Watch

_QUIET_MS = 250  # A shorter search shows nothing.


class SearchBar(QWidget):
    went_on = Signal(str)  # The search is still at this step.

    def __init__(self, is_searching: Callable[[], bool]) -> None:
        super().__init__()
        self._is_searching, self._watch = is_searching, Watch()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(140)
        self.button = QToolButton()
        self.button.setText("Stop")
        self.button.setStyleSheet("padding: 0 6px; border: none; font-weight: 600")
        self.button.setFixedHeight(self.fontMetrics().height())  # Or the footer would grow, and the canvases jump.
        self.button.clicked.connect(self.stop)
        self._timer = QTimer(self, interval=_QUIET_MS)
        self._timer.timeout.connect(self._look)
        row(self._bar, self.button, parent=self)
        self.hide()

    def begin(self) -> Watch:
        self._watch = Watch()
        if not self._timer.isActive():  # During a drag each search may be cut short by the next, and none ever end.
            self._timer.start()
        return self._watch

    def postpone(self) -> None:
        """An answer came, though the search goes on for more."""
        if self.isHidden():
            self._timer.start()

    def end(self) -> None:
        self._timer.stop()
        self.hide()

    def stop(self) -> None:
        self._watch.stop.set()

    def _look(self) -> None:
        if not self._is_searching():
            self.end()
            return
        self._bar.setValue(round(100 * self._watch.share))
        self.show()
        self.went_on.emit(self._watch.step)
