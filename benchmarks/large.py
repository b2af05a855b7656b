"""A 24-megapixel photo, and 200 objects on one image, in the window. Usage: python benchmarks/large.py"""

import resource
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data, draw

from driving import drag, timed, wait_until, window
from measuring import ms, verdict
from minsum_app.picture import Picture
from minsum_app.workspaces.segment.document import Document, Shape
from minsum_assets import image_samples


def write_photo(path):
    """An enlarged sample, with the grain of a sensor."""
    pixels = np.array(Image.fromarray(data.coffee()).resize((6000, 4000), Image.Resampling.BICUBIC), np.int16)
    pixels += np.random.default_rng(0).integers(-6, 7, pixels.shape, np.int8)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=92)


def cells(count, pitch):
    """Discs of radius 30 on a grid, and a rough polygon round the first `count`."""
    rng, centres = np.random.default_rng(0), [((1 + at % 20) * pitch, (1 + at // 20) * pitch) for at in range(200)]
    pixels, turns = rng.normal(80, 12, (11 * pitch, 21 * pitch)), np.exp(2j * np.pi * np.arange(10) / 10)
    for x, y in centres:
        pixels[draw.disk((y, x), 30)] += 70
    rings = (complex(*centre) + turns * rng.uniform(27, 34, 10) for centre in centres[:count])
    shapes = tuple(Shape(tuple(zip(each.real.tolist(), each.imag.tolist(), strict=True))) for each in rings)
    return Document(Picture.of_pixels("Cells", pixels.clip(0, 255).astype(np.uint8)), shapes)


def drags(workspace):
    times = []
    for vertex in range(4):
        wait_until(lambda: workspace.solved)
        point = workspace.state.shapes[0].points[vertex]
        times += drag(workspace, workspace.canvas, point, lambda: workspace.canvas.result.request.document)
    return np.percentile(times, [50, 95])


def main():
    with window() as shell, tempfile.TemporaryDirectory() as folder:
        workspace, path = shell.workspace, Path(folder, "photo.jpg")
        subprocess.run([sys.executable, __file__, path], check=True)  # Apart, so that its memory is not counted.
        seconds = timed(lambda: shell.open(path), lambda: True)
        print(f"24 megapixels on screen: {ms(seconds)}", verdict(seconds < 2, "2 s"))
        shape = Shape(tuple((10.0 * x, 10.0 * y) for x, y in image_samples()[1].polygons[0]))
        seconds = timed(lambda: workspace.edit(replace(workspace.state, shapes=(shape,))), lambda: workspace.solved)
        share = workspace.canvas.masks.pieces[0].measures.area / 24e6
        print(f"Full mask of an object that fills {share:.0%}: {ms(seconds)}", verdict(seconds < 2, "2 s"))
        median, tail = drags(workspace)
        print(f"Its drag: median {ms(median)}, 95th percentile {ms(tail)}", verdict(median < 0.033, "33 ms"))
        wait_until(lambda: workspace.timing.report and workspace.timing.report.final)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(f"Peak memory: {peak} MB", verdict(peak < 1500, "1.5 GB"))

        for name, count, pitch in (("1 object", 1, 90), ("200 objects", 200, 90), ("200 that touch", 200, 61)):
            document = cells(count, pitch)
            seconds = timed(lambda document=document: workspace.edit(document), lambda: workspace.solved)
            median, tail = drags(workspace)
            print(f"{name}: all masks in {ms(seconds)}; drag median {ms(median)}, 95th percentile {ms(tail)}")


if __name__ == "__main__":
    write_photo(sys.argv[1]) if sys.argv[1:] else main()
