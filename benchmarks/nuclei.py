"""Small objects that touch. Usage: python benchmarks/nuclei.py FOLDER

FOLDER holds NAME.png, NAME.labels.png, and a cases.json of {"name": NAME, "polygons": {label: [[x, y], ...]}}.
The settings were tuned on the fields with even numbers.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

import minsum
from measuring import ms, verdict
from minsum.geometry.raster import fill


def as_drawn(image, polygons):
    return [fill(polygon, image.shape[:2]) for polygon in polygons]


def each_alone(image, polygons, looseness=1.0):
    photo = minsum.Photo(image)
    grown = (each.mean(axis=0) + looseness * (each - each.mean(axis=0)) for each in polygons)
    return [minsum.segment(photo, polygon).mask for polygon in grown]


def together(image, polygons):
    labels = minsum.segment_objects(image, polygons).labels
    return [labels == number for number in range(1, len(polygons) + 1)]


def one_after_another(image, polygons):
    """As in the window."""
    session, scene = minsum.Session(image), minsum.Scene()
    for id, polygon in enumerate(polygons, 1):
        scene = session.solve(scene.with_objects(minsum.SceneObject(id, (minsum.Polygon.of(polygon),))))
    masks = minsum.stacked(scene).masks
    return [masks[id].in_image(image.shape) for id in sorted(masks)]


def overlaps(method, fields):
    found, seconds = [], 0.0
    for image, truth, polygons in fields:
        start = time.perf_counter()
        masks = method(image, list(polygons.values()))
        seconds += time.perf_counter() - start
        pairs = zip(masks, (truth == label for label in polygons), strict=True)
        found += [(mask & true).sum() / (mask | true).sum() for mask, true in pairs]
    return np.array(found), seconds / len(found)


def load(folder):
    for case in json.loads((folder / "cases.json").read_text()):
        image, truth = (np.array(Image.open(folder / f"{case['name']}{end}")) for end in (".png", ".labels.png"))
        yield image, truth, {int(label): np.array(polygon) for label, polygon in case["polygons"].items()}


if __name__ == "__main__":
    fields = list(load(Path(sys.argv[1])))
    overlaps(together, fields[:1])
    methods = {each.__name__: each for each in (as_drawn, each_alone, one_after_another, together)}
    methods["lassos 1.5× too wide"] = lambda image, polygons: each_alone(image, polygons, 1.5)
    for name, method in methods.items():
        for half, some in (("tuned on", fields[::2]), ("held out", fields[1::2])):
            ious, seconds = overlaps(method, some)
            poor = (ious < 0.5).mean()
            figures = f"IoU {ious.mean():.3f}, {poor:.1%} under .5, the worst {ious.min():.2f}; {ms(seconds)} each"
            judged = method in (each_alone, one_after_another, together)
            met = ious.mean() >= 0.85 and poor <= 0.01 and ious.min() > 0
            print(f"{name}, {half}: {figures}", verdict(met, ".85, 1%, none lost") if judged else "")
