"""Takes the screenshots and the recording in docs/images from the real window. Usage: python docs/screenshots.py"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageDraw
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from minsum import Polygon
from minsum_app import theme
from minsum_app.workspaces.match.samples import star_pattern, two_views
from minsum_assets import image_samples

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))
from driving import LEFT, wait_until, window

IMAGES = Path(__file__).with_name("images")
FILM_SIZE = 960, 540


def capture(shell, name, colours):
    theme.apply(colours, shell)
    wait_until(lambda: shell.workspace.timing.report and shell.workspace.timing.report.final)
    shell.grab().save(str(IMAGES / f"{name}.png"))


class Film:
    """A frame after each answer, played at a steady rate."""

    def __init__(self, shell):
        self.shell, self.frames, self.durations = shell, [], []

    def take(self, milliseconds, pointer=None):
        wait_until(lambda: self.shell.workspace.solved)
        image = self.shell.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        frame = Image.frombytes("RGBA", image.size().toTuple(), bytes(image.constBits())).convert("RGB")
        if pointer:
            arrow = np.array([(0, 0), (0, 20), (5, 15), (14, 15)]) + pointer.toTuple()
            ImageDraw.Draw(frame).polygon((arrow * image.devicePixelRatio()).ravel().tolist(), "white", "black")
        self.frames.append(frame.resize(FILM_SIZE, Image.Resampling.LANCZOS))
        self.durations.append(milliseconds)

    def hold(self, milliseconds):
        """Until the race is over, and the animations."""
        end, timing = time.monotonic() + 0.3, self.shell.workspace.timing
        wait_until(lambda: timing.report and timing.report.final and time.monotonic() > end)
        self.take(milliseconds)

    def drag(self, widget, start, offset, steps=10):
        QTest.mousePress(widget, LEFT, pos=start)
        for step in range(1, steps + 1):
            QTest.mouseMove(widget, place := start + offset * step / steps)
            self.take(70, widget.mapTo(self.shell, place))
        QTest.mouseRelease(widget, LEFT, pos=place)

    def save(self, path):
        # One palette for all, so that each frame holds only what changed.
        palette = Image.fromarray(np.vstack(self.frames[:: len(self.frames) // 8])).quantize(255)
        first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self.frames)
        first.save(path, save_all=True, append_images=rest, duration=self.durations, loop=0)


def follow(shell, folder):
    """On a synthetic time-lapse of two channels."""
    rng, (rows, columns) = np.random.default_rng(3), np.indices((300, 420))
    centres = np.mgrid[50:400:80, 50:280:70].reshape(2, -1).T + rng.uniform(-16, 16, (20, 2))
    radii, speeds = rng.uniform(11, 17, (20, 2)), rng.normal(0, 0.8, (20, 2))
    frames = []
    for frame in range(12):
        places = zip(centres + frame * speeds, radii, strict=True)
        distances = np.min([np.hypot((columns - x) / a, (rows - y) / b) for (x, y), (a, b) in places], axis=0)
        frames.append(rng.poisson([60 + 300 * (distances < 1), 40 + 160 * np.exp(-((distances - 1.5) ** 2) * 3)]))
    fields = {"axes": "TCYX", "TimeIncrement": 300, "PhysicalSizeX": 0.65, "PhysicalSizeY": 0.65}
    fields["Channel"] = {"Name": ["DAPI", "GFP"], "Color": [0x4060FFFF, 0x00FF00FF]}
    tifffile.imwrite(folder / "synthetic.ome.tif", np.uint16(frames), metadata=fields)

    shell.open(folder / "synthetic.ome.tif")
    segment = shell.workspace
    segment.stack.channels.rows[1].guides.click()
    for centre in centres:
        segment.editor.add(
            [Polygon.of(centre + 17 * np.array([(1, 0), (0.7, 0.7), (0, 1), (-0.7, 0.7), (-1, 0), (0, -1)]))]
        )
    segment.stack.follow(list(segment.state.scene.places), 1)
    segment.stack.worker.wait_until_idle()
    segment.files.turn_to(8)
    theme.apply(theme.DARK, shell)
    QTest.qWait(500)
    shell.grab().save(str(IMAGES / "follow.png"))


def record(shell):
    film, (segment, match, text, *_) = Film(shell), shell.workspaces
    theme.apply(theme.DARK, shell)
    film.hold(1200)
    for vertex, offset in ((4, QPoint(26, 10)), (4, QPoint(-26, -10)), (9, QPoint(-22, 14)), (9, QPoint(22, -14))):
        film.drag(
            segment.canvas,
            segment.canvas.to_screen(segment.state.scene[1].polygons[0].points[vertex]).toPoint(),
            offset,
            7,
        )
    film.hold(1500)
    shell.tabs.setCurrentIndex(1)
    canvas = match.canvases["scene"]
    for offset in (QPoint(36, 20), QPoint(-36, -20)):
        film.drag(canvas, canvas.to_screen(match.state.scene.points[3]).toPoint(), offset, 7)
    film.hold(1500)
    shell.tabs.setCurrentIndex(2)
    wait_until(lambda: text.solved)
    text.source.selectAll()
    for key in "We recieved teh letter yesterdya, and will anwser thismorning.":
        QTest.keyClick(text.source, key)
        film.take(60)
    film.hold(2000)
    film.save(IMAGES / "minsum.gif")


if __name__ == "__main__":
    with window() as shell:
        record(shell)
    with window() as shell:
        workspace = shell.workspace
        workspace.files.open_sample(next(each for each in image_samples() if each.name == "Coins"))
        capture(shell, "segment", theme.DARK)
        workspace.files.open_sample(next(each for each in image_samples() if each.drawing == "hidden_disc"))
        workspace.commands.compare.trigger()
        workspace.timing.tabs.setCurrentIndex(1)
        capture(shell, "priors", theme.LIGHT)
        shell.workspaces[1].edit(star_pattern())
        for tab, name, colours in ((1, "match", theme.DARK), (2, "text", theme.LIGHT), (3, "rank", theme.DARK)):
            shell.tabs.setCurrentIndex(tab)
            capture(shell, name, colours)
        shell.tabs.setCurrentIndex(1)
        shell.workspace.edit(two_views())
        capture(shell, "align", theme.DARK)
    with window() as opened, tempfile.TemporaryDirectory() as scratch:
        follow(opened, Path(scratch))
