"""Driving the real window. Run these benchmarks on a display, real or virtual."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from minsum_app.shell import Shell

LEFT = Qt.MouseButton.LeftButton


@contextmanager
def window(ready: bool = True) -> Iterator[Shell]:
    """With settings and autosaves of its own, so that the user's are left alone."""
    with tempfile.TemporaryDirectory() as settings:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings)
        if not QApplication.instance():
            QApplication([])
        shell = Shell()
        shell.resize(1280, 720)
        shell.show()
        QTimer(shell, interval=100).start()  # So that every wait wakes up.
        wait_until(lambda: shell.ready or not ready)
        yield shell
        shell.close_unasked()
        shell.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        QApplication.clipboard().clear()  # Qt's offscreen clipboard outlives Python, and would crash on the way out.


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def timed(action: Callable[[], object], done: Callable[[], object]) -> float:
    """Seconds until the result is painted."""
    start = time.perf_counter()
    action()
    wait_until(done)
    QApplication.processEvents()
    return time.perf_counter() - start


def drag(workspace, canvas, point, answered):
    """Seconds for each move. The first comes at once after the press, so the race gets no warning."""
    position = canvas.to_screen(point).toPoint()
    inward = QPoint(*(np.sign((canvas.rect().center() - position).toTuple()) * 2 + 1).tolist())
    QTest.mousePress(canvas, LEFT, pos=position)
    times = []
    for _ in range(12):
        position += inward * (1 if times else 3)
        before, start = workspace.state, time.perf_counter()
        QTest.mouseMove(canvas, position)
        wait_until(lambda before=before: before is not workspace.state is answered())
        times.append(time.perf_counter() - start)
    QTest.mouseRelease(canvas, LEFT, pos=position)
    workspace.undo.trigger()
    return times
