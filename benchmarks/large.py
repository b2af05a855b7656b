"""A 24-megapixel photo, and thousands of objects on one image. Usage: python benchmarks/large.py"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data, draw

from driving import drag, timed, wait_until, window
from measuring import ms, verdict
from minsum import Polygon, Scene, SceneObject, segment_objects
from minsum_app.picture import Picture
from minsum_app.sheets.document import Document
from minsum_assets import image_samples


def write_photo(path):
    """An enlarged sample, with the grain of a sensor."""
    pixels = np.array(Image.fromarray(data.coffee()).resize((6000, 4000), Image.Resampling.BICUBIC), np.int16)
    pixels += np.random.default_rng(0).integers(-6, 7, pixels.shape, np.int8)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=92)


def field(count, pitch, radius):
    """Discs on a grid, and a rough polygon round each."""
    rng, side = np.random.default_rng(0), int(np.ceil(count**0.5))
    centres = [((1 + at % side) * pitch, (1 + at // side) * pitch) for at in range(count)]
    pixels, turns = rng.normal(80, 12, ((side + 1) * pitch,) * 2), np.exp(2j * np.pi * np.arange(10) / 10)
    for x, y in centres:
        pixels[draw.disk((y, x), radius)] += 70
    rings = (complex(*centre) + turns * radius * rng.uniform(0.9, 1.13, 10) for centre in centres)
    return pixels.clip(0, 255).astype(np.uint8), [np.c_[each.real, each.imag] for each in rings]


def cells(count, pitch, radius):
    pixels, polygons = field(count, pitch, radius)
    objects = tuple(SceneObject(id, (Polygon.of(each),)) for id, each in enumerate(polygons, 1))
    return Document(Picture.of_pixels("Cells", pixels), Scene(objects))


def proportion():
    segment_objects(*field(4, 19, 10))
    for name, pitch in (("separate", 36), ("touching", 19)):
        each = {}
        for count in (50, 500, 5000):
            pixels, polygons = field(count, pitch, 10)
            start = time.perf_counter()
            segment_objects(pixels, polygons)
            each[count] = (time.perf_counter() - start) / count
        figures = ", ".join(f"{ms(seconds)} among {count:,}" for count, seconds in each.items())
        print(f"The library, each {name} object: {figures}", verdict(each[5000] < 1.3 * each[50], "in proportion"))


def drags(workspace):
    times = []
    for vertex in range(4):
        wait_until(lambda: workspace.solved)
        point = workspace.selection.active.polygons[0].points[vertex]
        times += drag(workspace, workspace.canvas, point, lambda: workspace.canvas.result.request.document)
    return np.percentile(times, [50, 95])


def main():
    proportion()
    with window() as shell, tempfile.TemporaryDirectory() as folder:
        workspace, path = shell.workspace, Path(folder, "photo.jpg")
        subprocess.run([sys.executable, __file__, path], check=True)  # Apart, so that its memory is not counted.
        seconds = timed(lambda: shell.open(path), lambda: True)
        print(f"24 megapixels on screen: {ms(seconds)}", verdict(seconds < 2, "2 s"))
        cup = SceneObject(1, (Polygon.of(10 * np.array(image_samples()[1].polygons[0])),))
        seconds = timed(lambda: workspace.edit(workspace.state.with_objects(cup)), lambda: workspace.solved)
        share = workspace.state.scene[1].mask.area / 24e6
        print(f"Full mask of an object that fills {share:.0%}: {ms(seconds)}", verdict(seconds < 2, "2 s"))
        median, tail = drags(workspace)
        print(f"Its drag: median {ms(median)}, 95th percentile {ms(tail)}", verdict(median < 0.033, "33 ms"))
        wait_until(lambda: workspace.timing.report and workspace.timing.report.final)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(f"Peak memory: {peak} MB", verdict(peak < 1500, "1.5 GB"))

        for name, *layout in (
            ("1 object", 1, 90, 30),
            ("200 objects", 200, 90, 30),
            ("200 that touch", 200, 61, 30),
            ("5,000 small objects", 5000, 36, 10),
        ):
            document = cells(*layout)
            seconds = timed(lambda document=document: workspace.edit(document), lambda: workspace.solved)
            canvas = workspace.canvas
            canvas.zoom_by(2 / canvas.zoom, canvas.to_screen((0, 0)))
            median, tail = drags(workspace)
            print(f"{name}: all masks in {ms(seconds)}; drag median {ms(median)}, 95th percentile {ms(tail)}")


if __name__ == "__main__":
    write_photo(sys.argv[1]) if sys.argv[1:] else main()
