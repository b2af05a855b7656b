"""Random gestures in every workspace. Usage: python benchmarks/monkey.py [GESTURES [SEED]]

Fails on an exception, a hang or a stale result, and prints how memory grows.
"""

import faulthandler
import random
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import tifffile
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QColorDialog,
    QComboBox,
    QDialog,
    QFileDialog,
    QInputDialog,
    QMenu,
    QPlainTextEdit,
    QSlider,
    QWidget,
)
from skimage import data

import minsum
from driving import LEFT, window
from minsum_app.canvas import Canvas
from minsum_app.shell import all_actions
from minsum_app.workspaces.text.solving import solve as mend

KEYS = [
    Qt.Key[f"Key_{name}"]
    for name in [
        "Return",
        "Escape",
        "Delete",
        "Backspace",
        "Up",
        "Down",
        "Left",
        "Right",
        "Home",
        "End",
        "Space",
        "A",
        "D",
        "E",
        "B",
        "V",
        "P",
        "T",
        "S",
        "O",
        "F",
    ]
]
NEVER = "Quit", "Choose the model", "Choose the model…", "Use the learned model"  # Those would download it.
PATIENCE = 120  # Seconds.


def write_files(folder):
    Image.fromarray(data.coins()).save(folder / "a.png")
    Image.fromarray(data.chelsea()).save(folder / "b.jpg")
    tifffile.imwrite(folder / "c.tif", np.uint16(data.coins()[:100]) * np.arange(1, 6, dtype=np.uint16)[:, None, None])
    drifting = np.array([np.roll(data.chelsea()[:120, :160], 2 * each, axis=1).transpose(2, 0, 1) for each in range(6)])
    fields = {"axes": "TZCYX", "unit": "um"}
    tifffile.imwrite(folder / "d.tif", drifting.reshape(3, 2, 3, 120, 160), imagej=True, metadata=fields)
    np.savetxt(folder / "points.csv", np.random.default_rng(0).uniform(0, 300, (12, 2)), delimiter=",")
    np.save(folder / "m.npy", np.random.default_rng(0).random((40, 40)))
    (folder / "items.csv").write_text("item,score\na,1\nb,2\nc,3\n")
    (folder / "notes.txt").write_text("Teh quick brwon fox 😀\r\njumps.", encoding="utf-8")
    for suffix in ("png", "csv", "json", "minsum", "npz", "zip"):
        (folder / f"bad.{suffix}").write_bytes(b"\xff\x00 nonsense")


class Monkey:
    def __init__(self, shell, folder, seed):
        self.shell, self.folder, self.random, self.faults = shell, folder, random.Random(seed), []

    def any_file(self, *_):
        return str(self.random.choice(sorted(self.folder.glob("[!.]*")))), ""

    def save_dialog(self, dialog):
        dialog.selectFile(str(self.folder / f"saved.{dialog.defaultSuffix()}"))
        return True

    def play(self, gestures):
        with (
            patch.object(sys, "excepthook", lambda _, error, __: self.faults.append(error)),
            patch.multiple(
                QFileDialog,
                getOpenFileName=self.any_file,
                getOpenFileNames=lambda *_: ([self.any_file()[0]], ""),
                getExistingDirectory=lambda *_: str(self.folder),
                exec=lambda dialog: self.save_dialog(dialog),
            ),
            patch.object(QInputDialog, "getMultiLineText", lambda *_: ("teh\nzorble", True)),
            patch.object(QColorDialog, "getColor", lambda colour, *_: colour.darker()),
        ):
            for _ in range(gestures):
                faulthandler.dump_traceback_later(PATIENCE + 10, exit=True, file=sys.__stderr__)
                moves = {
                    self.drag: 30,
                    self.key: 20,
                    self.command: 22,
                    self.control: 16,
                    self.turn: 3,
                    self.open: 4,
                    self.check: 4,
                }
                self.random.choices(list(moves), moves.values())[0]()
                self.pause(self.random.choice([0, 0, 0.002, 0.02]))
                self.answer()
                if self.faults:
                    raise self.faults[0]
                assert "Something went wrong" not in self.shell.banner.message.text(), self.shell.banner.message.text()
            self.shell.workspaces[0].finish_background_jobs()
        faulthandler.cancel_dump_traceback_later()

    def pause(self, seconds):
        end = time.monotonic() + seconds
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        while time.monotonic() < end:
            time.sleep(0.001)  # Unlike QTest.qWait, this lets the workers have the interpreter.
            QApplication.processEvents()

    def widgets(self, kind):
        return [each for each in self.shell.workspace.findChildren(kind) if each.isVisible() and each.isEnabled()]

    def stage(self):
        areas = [
            each
            for each in self.widgets(QWidget)
            if isinstance(each, Canvas) or each.objectName() == "qt_scrollarea_viewport"
        ]
        return self.random.choice([each for each in areas if min(each.width(), each.height()) > 30])

    def drag(self):
        widget, workspace = self.stage(), self.shell.workspace
        place = QPoint(self.random.randrange(widget.width()), self.random.randrange(widget.height()))
        if widget is getattr(workspace, "canvas", None) and workspace.selection.active and self.random.random() < 0.5:
            corners = [point for polygon in workspace.selection.active.handles for point in polygon.points]
            place = widget.to_screen(self.random.choice(corners or [(0, 0)])).toPoint()
        if isinstance(widget.parent(), QPlainTextEdit):  # Dragging a selection would wait for a real mouse.
            widget.parent().moveCursor(QTextCursor.MoveOperation.Right)
        QTest.mousePress(widget, LEFT, pos=place)
        for _ in range(self.random.choice([0, 0, 1, 6])):
            place += QPoint(self.random.randint(-40, 40), self.random.randint(-40, 40))
            QTest.mouseMove(widget, place)
            self.pause(0)
            if self.random.random() < 0.05:
                self.command()
        QTest.mouseRelease(widget, LEFT, pos=place)

    def key(self):
        target = self.stage()
        modifier = self.random.choice([Qt.KeyboardModifier.NoModifier] * 4 + [Qt.KeyboardModifier.ControlModifier])
        QTest.keyClick(target if isinstance(target, Canvas) else target.parent(), self.random.choice(KEYS), modifier)

    def command(self):
        menus = self.shell.menuBar().findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)
        actions = [each for menu in menus for each in all_actions(menu) if each.isEnabled() and not each.menu()]
        self.random.choice(
            [each for each in actions if each.iconText() not in NEVER] + [self.shell.workspace.undo] * 6
        ).trigger()

    def control(self):
        buttons = [each for each in self.widgets(QAbstractButton) if not each.inherits("QToolButton")]
        buttons = [each for each in buttons if each.text() != "Learned"]
        widget = self.random.choice(buttons + self.widgets(QSlider) + self.widgets(QComboBox))
        keys = (
            [Qt.Key.Key_Up, Qt.Key.Key_Down]
            if isinstance(widget, QComboBox)
            else [Qt.Key.Key_PageUp, Qt.Key.Key_PageDown]
        )
        QTest.keyClick(widget, Qt.Key.Key_Space if widget in buttons else self.random.choice(keys))

    def turn(self):
        self.shell.tabs.setCurrentIndex(self.random.choice([0, 0, 0, 1, 1, 2, 2, 3, 4]))

    def open(self):
        self.shell.open(Path(self.any_file()[0]))

    def answer(self):
        while popup := QApplication.activePopupWidget():
            if isinstance(popup, QMenu) and popup.actions():
                self.random.choice(popup.actions()).trigger()
            popup.close()
        for dialog in self.shell.findChildren(QDialog):
            if dialog.isVisible():
                buttons = [each for each in dialog.findChildren(QAbstractButton) if each.inherits("QPushButton")]
                self.random.choice(buttons).click() if buttons else dialog.close()

    def check(self):
        """What is on screen answers the document, and is what a fresh solve gives."""
        workspace, deadline = self.shell.workspace, time.monotonic() + PATIENCE
        if workspace.title == "Lab":
            return
        tabs = workspace.timing.tabs
        tabs.setCurrentIndex(next(number for number in range(tabs.count()) if tabs.isTabVisible(number)))
        if workspace.title == "Segment":
            workspace.prompting.reader.wait_until_idle()
            workspace.finder.searcher.wait_until_idle()
            workspace.stack.worker.wait_until_idle()
        list(workspace.timing.rows.values())[-1].click()
        workspace.finish_background_jobs()
        while not workspace.solved and (workspace.live.busy or workspace.scheduler.following):
            assert time.monotonic() < deadline, "It hangs."
            self.pause(0.002)
        state = workspace.state
        if not workspace.solved:
            assert self.shell.banner.message.text(), "There is neither a result nor a reason."
        elif workspace.title == "Segment":
            canvas = workspace.canvas
            for (polygon, settings), snake in canvas.result.snakes.items():
                assert np.array_equal(
                    snake.polygon, minsum.Session(state.picture.photo).snake(polygon, settings).polygon
                )
            assert not state.scene.pending and canvas.stacked.masks == minsum.stacked(state.scene).masks
        else:
            assert workspace.result.document == state
            if workspace.title == "Text":
                assert workspace.output.document().toRawText().replace("\u2029", "\n") == next(mend(state, None)).text
            if workspace.title == "Rank":
                assert sorted(workspace.ladder.order) == sorted(dict(state.items))


if __name__ == "__main__":
    count, first_seed = map(int, [*sys.argv[1:], *["10000", "0"][len(sys.argv) - 1 :]])
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch))
        with window() as opened:  # It closes in mid-solve.
            monkey = Monkey(opened, Path(scratch), first_seed)
            for done in range(count // 10, count + 1, count // 10):
                monkey.play(count // 10)
                resident = int(Path("/proc/self/statm").read_text().split()[1]) >> 8
                print(f"{done:6} gestures: {resident} MB", flush=True)
