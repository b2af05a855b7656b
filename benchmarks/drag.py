"""From a mouse event to its outline on screen. Usage: python benchmarks/drag.py FOLDER with photos/

Run it on a display, real or virtual. The clock stops once the frame has been painted and flushed.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import labelled
from measuring import ms, verdict
from minsum_app.shell import Shell
from minsum_app.workspaces.segment.document import Shape

LEFT = Qt.MouseButton.LeftButton


def wait_until(condition):
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def drag(workspace, vertex, moves):
    """Seconds for each move. The first comes at once after the press, so the race gets no warning."""
    canvas = workspace.canvas
    position = canvas.to_screen(workspace.state.shapes[0].points[vertex]).toPoint()
    inward = QPoint(*(np.sign((canvas.rect().center() - position).toTuple()) * 2 + 1).tolist())
    QTest.mousePress(canvas, LEFT, pos=position)
    times = []
    for _ in range(moves):
        position += inward * (1 if times else 3)
        before, start = workspace.state, time.perf_counter()
        QTest.mouseMove(canvas, position)
        wait_until(lambda before=before: before is not workspace.state is canvas.result.request.document)
        times.append(time.perf_counter() - start)
    QTest.mouseRelease(canvas, LEFT, pos=position)
    workspace.undo.trigger()
    return times


def report(name, times, median_target, tail_target):
    median, tail = np.percentile(times, [50, 95])
    target = verdict(median <= median_target and tail <= tail_target, f"{ms(median_target)}, {ms(tail_target)}")
    print(f"  {name:38}median {ms(median)}, 95th percentile {ms(tail)}, of {len(times)}", target)


def main(data):
    application = QApplication([])
    shell = Shell()
    shell.resize(1280, 720)
    shell.show()
    workspace, heartbeat = shell.workspace, QTimer(application, interval=100)
    heartbeat.start()
    wait_until(lambda: workspace.can_race)
    steady, interrupting = [], []
    for case in labelled.load(data / "photos"):
        shell.open(case.path)
        workspace.edit(replace(workspace.state, shapes=(Shape(tuple(map(tuple, case.polygon.tolist()))),)))
        for vertex in (0, 5, 10):
            wait_until(lambda: workspace.timing.report and workspace.timing.report.standings.products >= 3)
            first, *rest = drag(workspace, vertex, 12)
            interrupting.append(first)
            steady += rest
    print(f"a vertex drag on {application.platformName()}")
    report("in mid-drag", steady, 0.016, 0.033)
    report("the move that interrupts the race", interrupting, 0.016, 0.033)
    shell.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
