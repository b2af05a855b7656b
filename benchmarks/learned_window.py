"""Gestures with the learned model on. Usage: python benchmarks/learned_window.py FOLDER with photos/

Run it on a display, real or virtual, once the model has been downloaded.
"""

import sys
import time
from functools import partial
from pathlib import Path

from PySide6.QtTest import QTest

import labelled
from drag import outline, report
from driving import LEFT, drag, timed, wait_until, window
from measuring import ms
from minsum import Scene
from prompts import deepest


def dragged(workspace):
    point = workspace.state.scene[1].polygons[0].points[0]
    return drag(workspace, workspace.canvas, point, lambda: workspace.canvas.result.request.document)


def dragged_while(workspace, busy, seconds=30):
    times, end = [], time.perf_counter() + seconds
    while busy() and time.perf_counter() < end:
        times += dragged(workspace)
    return times


def clicked(workspace, case):
    """Seconds until the mask that the model and the engine give is painted."""
    workspace.edit(workspace.state.with_scene(Scene()))
    wait_until(lambda: workspace.solved and not workspace.improver.worker.busy)
    canvas = workspace.canvas
    position = canvas.to_screen(deepest(labelled.sure_mask(case.truth))[0]).toPoint()
    workspace.commands.use_tool("prompt")
    seconds = timed(partial(QTest.mouseClick, canvas, LEFT, pos=position), lambda: canvas.stacked.masks)
    workspace.commands.use_tool("polygon")
    return seconds


def main(shell, cases):
    workspace = shell.workspace
    outline(shell, cases[0])
    wait_until(lambda: workspace.solved)
    start = time.perf_counter()
    workspace.switch.turn_on()
    loading = dragged_while(workspace, lambda: not workspace.switch.model)
    print(f"the model is loaded after {ms(time.perf_counter() - start)} of dragging")
    encoding, encoded, clicks = [], [], []
    for case in cases:
        outline(shell, case)
        wait_until(lambda: workspace.solved)
        encoding += dragged_while(workspace, lambda: workspace.improver.worker.busy, seconds=1)
        wait_until(lambda: workspace.solved and not workspace.improver.worker.busy)
        encoded += dragged(workspace)
        clicks.append(clicked(workspace, case))
    report("a drag while it loads", loading, 0.016, 0.033)
    report("a drag while it encodes", encoding, 0.016, 0.033)
    report("a drag with its masks following", encoded, 0.016, 0.033)
    report("a click, to the final mask", clicks, 0.1, 0.15)


if __name__ == "__main__":
    with window() as opened:
        main(opened, labelled.load(Path(sys.argv[1]) / "photos"))
