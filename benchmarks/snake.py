"""The snake's speed and accuracy. Usage: python benchmarks/snake.py [FOLDER with photos/ and cells/]"""

import sys
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

import labelled
import minsum
from measuring import against_peer, ms, verdict
from minsum.formats.images import read_image
from minsum_assets import image_samples
from segmenters import ACTIVE_CONTOUR


def speed():
    print("32 control points at w = 21, costs included, against tropical-gemm's 30 products alone")
    sample = image_samples()[1]
    image, corners = read_image(sample.path), np.array(sample.polygons[0], float)
    polygon = np.stack([corners, (corners + np.roll(corners, -1, axis=0)) / 2], axis=1).reshape(32, 2)
    for energy in ("region", "paper"):
        fit = partial(minsum.fit_snake, image, polygon, 21, energy, spacing=None)
        tables = minsum.SnakeProblem(image, polygon, 21, energy, spacing=None).model.tables[1].costs.copy()
        ours, peer = against_peer(fit, list(pairwise(tables[:31])))
        same = fit().energy == fit("naive").energy
        figures = f"{ms(ours)} against {ms(peer)}, {peer / ours:.1f}×; naive's energy: {same}"
        print(f"  {energy:7}{figures}", verdict(same and peer / ours >= 3, "3×"))


def accuracy(data):
    print("mean IoU, mean boundary F and median time")
    for name in ("photos", "cells"):
        cases = labelled.load(data / name)
        for method, segment in {
            "region": lambda *case: minsum.fit_snake(*case).mask,
            "paper": lambda *case: minsum.fit_snake(*case, energy="paper").mask,
            "active_contour": ACTIVE_CONTOUR[name],
        }.items():
            iou, f, seconds = labelled.evaluate(segment, cases)
            target = verdict(f >= 0.72, "F 0.72") if method == "region" else ""
            print(f"  {name:7}{method:15}{iou:.3f}  {f:.3f}  {ms(seconds)}", target)


if __name__ == "__main__":
    speed()
    if len(sys.argv) > 1:
        accuracy(Path(sys.argv[1]))
