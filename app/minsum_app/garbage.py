"""Collects cyclic garbage only between events, on the interface thread.

Python otherwise collects on whichever thread allocates, at any moment. It may then destroy a widget from a worker,
or while Qt is walking a list of widgets, as it does to change the theme. Either crashes the process.
"""

import gc
import sys

from PySide6.QtCore import QCoreApplication, Qt, QTimer
from PySide6.QtGui import QGuiApplication

_INTERVAL_MS = 100
_GROWTH = 1.25  # Python's own rule for a full collection, which takes long enough to be seen.
_OLDEST = 2


class _Collector(QTimer):
    def __init__(self, application: QCoreApplication) -> None:
        super().__init__(application, interval=_INTERVAL_MS)
        self._blocks_after_full = sys.getallocatedblocks()
        self.timeout.connect(self._collect)

    def _collect(self) -> None:
        due = [count > threshold for count, threshold in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if not due[0]:
            return
        dragging = QGuiApplication.mouseButtons() != Qt.MouseButton.NoButton
        if due[_OLDEST] and not dragging and sys.getallocatedblocks() > _GROWTH * self._blocks_after_full:
            gc.collect()
            self._blocks_after_full = sys.getallocatedblocks()
        else:
            gc.collect(1 if due[1] else 0)


def collect_between_events() -> None:
    application = QCoreApplication.instance()
    if application and not application.findChild(_Collector):
        gc.disable()
        _Collector(application).start()
