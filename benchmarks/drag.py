"""From a mouse event to its outline on screen. Usage: python benchmarks/drag.py FOLDER with photos/ and cells/

Run it on a display, real or virtual. The clock stops once the frame has been painted and flushed.
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import labelled
from driving import LEFT, drag, wait_until, window
from measuring import ms, verdict
from minsum import Polygon, Scene, SceneObject


def follow(workspace, change):
    """Seconds from a change to a mask that answers it, and to the final mask."""
    wait_until(lambda: workspace.solved)
    canvas, before, start = workspace.canvas, workspace.canvas.stacked, time.perf_counter()
    change()
    wait_until(lambda: canvas.stacked is not before)
    canvas.repaint()
    first = time.perf_counter() - start
    wait_until(lambda: workspace.solved)
    assert not workspace.state.scene[1].trouble
    return first, time.perf_counter() - start


def nudge(workspace):
    canvas = workspace.canvas
    position = canvas.to_screen(workspace.state.scene[1].polygons[0].points[3]).toPoint()
    QTest.mousePress(canvas, LEFT, pos=position)
    QTest.mouseMove(canvas, position + QPoint(6, 6))
    QTest.mouseRelease(canvas, LEFT, pos=position + QPoint(6, 6))


def outline(shell, case, **priors):
    shell.open(case.path)
    drawn = SceneObject(1, (Polygon.of(case.polygon),), **priors)
    shell.workspace.edit(shell.workspace.state.with_scene(Scene((drawn,))))


def masks(shell, data):
    print("with area and convexity both hard, after a drag or a move of the area slider")
    workspace = shell.workspace
    for name in ("photos", "cells"):
        times = []
        for case in labelled.load(data / name):
            outline(shell, case, area=int((case.truth == 255).sum()), convex=True)
            times.append(follow(workspace, partial(nudge, workspace)))
            times.append(follow(workspace, partial(QTest.keyClick, workspace.controls.area.slider, Qt.Key.Key_Right)))
        first, final = np.transpose(times)
        report(f"{name}: the mask updates", first, 0.1, 0.1)
        print(f"  {name + ': it is final':38}median {ms(np.median(final))}, worst {ms(final.max())}")


def matching(shell):
    print("dragging a point of the pattern, with 20 points among 400")
    shell.tabs.setCurrentIndex(1)
    workspace, times = shell.workspace, []
    canvas = workspace.canvases["scene"]
    for row in range(10):
        wait_until(lambda: workspace.timing.report)
        times += drag(workspace, canvas, tuple(workspace.state.scene.points[row]), lambda: workspace.result.document)
    report("from the event to the screen", times, 0.016, 0.033)


def report(name, times, median_target, tail_target):
    median, tail = np.percentile(times, [50, 95])
    target = verdict(median <= median_target and tail <= tail_target, f"{ms(median_target)}, {ms(tail_target)}")
    print(f"  {name:38}median {ms(median)}, 95th percentile {ms(tail)}, of {len(times)}", target)


def main(shell, data):
    workspace = shell.workspace
    steady, interrupting = [], []
    for case in labelled.load(data / "photos"):
        outline(shell, case)
        for vertex in (0, 5, 10):
            wait_until(lambda: workspace.timing.report and "first product" not in workspace.timing.report.scope)
            first, *rest = drag(
                workspace,
                workspace.canvas,
                workspace.state.scene[1].polygons[0].points[vertex],
                lambda: workspace.canvas.result.request.document,
            )
            interrupting.append(first)
            steady += rest
    print(f"a vertex drag on {QApplication.platformName()}")
    report("in mid-drag", steady, 0.010, 0.016)
    report("the move that interrupts the race", interrupting, 0.016, 0.033)
    masks(shell, data)
    matching(shell)


if __name__ == "__main__":
    with window() as opened:
        main(opened, Path(sys.argv[1]))
