import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from minsum.geometry.masks import paint_labels
from minsum_app.shell import Shell
from pictures import ellipse, painted, ring

LEFT = Qt.MouseButton.LeftButton


class User:
    """Works the window with real events, at points of the image."""

    def __init__(self, qtbot, shell, canvas):
        self.qtbot, self.shell, self.workspace, self.canvas = qtbot, shell, shell.workspace, canvas

    def at(self, point):
        return self.canvas.to_screen(tuple(point)).toPoint()

    def click(self, *points, modifier=Qt.KeyboardModifier.NoModifier):
        for point in points:
            self.qtbot.mouseClick(self.canvas, LEFT, modifier, self.at(point))

    def double_click(self, point):
        self.click(point)
        self.qtbot.mouseDClick(self.canvas, LEFT, pos=self.at(point))

    def drag(self, *points, button=LEFT, release=True):
        positions = [self.at(point) for point in points]
        self.qtbot.mousePress(self.canvas, button, pos=positions[0])
        for position in positions[1:]:
            self.qtbot.mouseMove(self.canvas, position)
        if release:
            self.qtbot.mouseRelease(self.canvas, button, pos=positions[-1])

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(self.canvas, key, modifier)

    def undo(self):
        self.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)

    def result(self):
        self.qtbot.waitUntil(lambda: self.workspace.solved, timeout=60_000)
        return self.canvas.result

    def mask(self):
        return self.labels() > 0

    def labels(self):
        labels = np.zeros(self.workspace.state.picture.shape, int)
        paint_labels(labels, self.masks().items())
        return labels

    def masks(self):
        """As they are on screen, by id."""
        self.result()
        return dict(self.canvas.stacked.masks)

    def snake(self):
        (outline,) = self.result().outlines.values()
        return outline.snake

    @property
    def objects(self):
        return self.workspace.state.scene.objects

    def draw(self, points):
        self.key(Qt.Key.Key_N)
        self.click(*points)
        self.key(Qt.Key.Key_Return)
        self.key(Qt.Key.Key_V)
        self.result()

    def export(self, path, kind="mask"):
        self.workspace.files.export(kind, {path: [self.workspace.state.sheet]})

    def answer(self, button):
        box = next(each for each in self.shell.findChildren(QMessageBox) if each.isVisible())
        named = (each for each in box.buttons() if each.text() == button)
        self.qtbot.mouseClick(next(named, None) or box.button(QMessageBox.StandardButton[button]), LEFT)


@pytest.fixture
def picture_file(tmp_path):
    path = tmp_path / "ellipse.png"
    Image.fromarray(painted(ellipse((150, 180), (90, 75), (60, 45)))).save(path)
    return path


@pytest.fixture
def shell(qtbot, tmp_path):
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path))
    window = Shell()
    qtbot.addWidget(window, before_close_func=Shell.close_unasked)
    window.resize(1280, 720)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    qtbot.waitUntil(lambda: window.ready, timeout=300_000)
    yield window
    QApplication.clipboard().clear()  # Qt's offscreen clipboard outlives Python, and would crash on the way out.


@pytest.fixture
def user(qtbot, shell, picture_file):
    """At an image with nothing drawn on it."""
    shell.open(picture_file)
    return User(qtbot, shell, shell.workspace.canvas)


@pytest.fixture
def user_at(qtbot, shell):
    return lambda canvas: User(qtbot, shell, canvas)


@pytest.fixture
def sides(qtbot, shell):
    """A user at the Match workspace's template, and one at its scene."""
    qtbot.keyClick(shell, Qt.Key.Key_2, Qt.KeyboardModifier.ControlModifier)
    users = [User(qtbot, shell, canvas) for canvas in shell.workspace.canvases.values()]
    users[0].result()
    return users


@pytest.fixture
def drawn(user):
    """With a rough polygon clicked out round the ellipse."""
    user.click(*ring((92, 74), (62, 46), 8))
    user.key(Qt.Key.Key_Return)
    return user
