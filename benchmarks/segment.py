"""Pixel masks against GrabCut and the exact cut. Usage: python benchmarks/segment.py FOLDER [PART ...]

FOLDER holds photos/ and cells/.
"""

import sys
from functools import partial
from pathlib import Path

import maxflow
import numpy as np
from PIL import Image
from skimage.measure import find_contours

import labelled
import minsum
from measuring import ms, verdict
from minsum.geometry.raster import fill
from segmenters import GRABCUT, grabcut

TARGETS = {"photos": (0.942, 0.824, 12), "cells": (0.972, 0.906, 4)}


def ours(image, polygon):
    return minsum.segment(image, polygon).mask


def redrawn(case, points, error, rng):
    """A polygon of that many points on the true outline, each then moved by up to `error` pixels."""
    outline = max(find_contours(np.pad(labelled.sure_mask(case.truth), 1)), key=len)[::4, ::-1] - 1
    while len(outline) > points:  # Drop the point that spans the least area with its neighbours.
        before, after = (np.roll(outline, shift, axis=0) - outline for shift in (1, -1))
        outline = np.delete(outline, abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]).argmin(), axis=0)
    angles, lengths = rng.uniform(0, 2 * np.pi, points), error * np.sqrt(rng.random(points))
    moved = outline + np.c_[np.cos(angles), np.sin(angles)] * lengths[:, None]
    return case._replace(polygon=moved.clip(0, np.array(case.truth.shape[::-1]) - 1).round())


def enlarged(case):
    size = (4 * case.truth.shape[1], 4 * case.truth.shape[0])
    image = np.array(Image.fromarray(case.image).resize(size, Image.Resampling.BICUBIC))
    return case._replace(image=image, truth=case.truth.repeat(4, 0).repeat(4, 1), polygon=4 * case.polygon + 1.5)


def line(name, found, peer):
    scores = (f"{iou:.3f} / {f:.3f} in {ms(seconds)}" for iou, f, seconds in (found, peer))
    return f"  {name:28}" + " against GrabCut's ".join(scores)


def accuracy(name, cases):
    found, peer = labelled.evaluate(ours, cases), labelled.evaluate(partial(grabcut, **GRABCUT[name]), cases)
    iou, f, speedup = TARGETS[name]
    met = found[0] >= iou and found[1] >= f and peer[2] / found[2] >= speedup
    print(line(name, found, peer), f"{peer[2] / found[2]:.1f}×", verdict(met, f"{iou} / {f}, {speedup}×"))


def robustness(name, cases):
    """GrabCut gets the best of several bands each time. Enlarged, the tolerance of F is enlarged too."""
    rng, usual = np.random.default_rng(0), GRABCUT[name]["band"]
    for change, changed, bands, tolerance in (
        ("8 points", [redrawn(case, 8, 8, rng) for case in cases], (usual, 15, 22, 30), 2),
        ("off by 15 px", [redrawn(case, 16, 15, rng) for case in cases], (usual, 15, 22), 2),
        ("4× as large", [enlarged(case) for case in cases], (4 * usual,), 8),
    ):
        found = labelled.evaluate(ours, changed, tolerance)
        peers = (partial(grabcut, **GRABCUT[name] | {"band": band}) for band in bands)
        peer = max(labelled.evaluate(each, changed, tolerance) for each in peers)
        print(line(f"{name}, {change}", found, peer), verdict(found[0] > peer[0] and found[1] > peer[1], "ahead"))


def exactness(name, cases):
    excess = []
    for case in cases:
        problem = minsum.PixelProblem(case.image, [case.polygon])
        (_, unary), (pairs, tables) = problem.model.tables
        graph, unary = maxflow.Graph[float](), np.minimum(unary, 1e9)
        nodes = graph.add_nodes(len(unary))
        graph.add_grid_tedges(nodes, unary[:, 1], unary[:, 0])
        graph.add_edges(pairs[:, 0], pairs[:, 1], tables[:, 0, 1], tables[:, 1, 0])
        least = graph.maxflow()
        excess.append([[*problem.rounds(loop)][-1].energy / least - 1 for loop in ("cut", "trw")])
    for loop, each in zip(("cut", "trw"), np.transpose(excess), strict=True):
        figures = f"mean {each.mean():.3%}, worst {each.max():.3%}"
        print(f"  {name}: {loop}'s energy above PyMaxflow's: {figures}", verdict(each.max() <= 1e-3, "0.1%"))


def shrunk(case):
    height, width = np.array(case.truth.shape) // 4
    image = np.array(Image.fromarray(case.image[: 4 * height, : 4 * width]).reduce(4))
    shares = labelled.sure_mask(case.truth)[: 4 * height, : 4 * width].reshape(height, 4, width, 4).mean(axis=(1, 3))
    return case._replace(image=image, truth=np.uint8(255 * (shares >= 0.5)), polygon=(case.polygon - 1.5) / 4)


def halves(name, cases):
    """The settings were tuned on the cases with even numbers."""
    for size, sized in (("whole", cases), ("a quarter", [shrunk(case) for case in cases])):
        for half, some in (("tuned on", sized[::2]), ("held out", sized[1::2]), ("all", sized)):
            found = labelled.evaluate(ours, some)
            drawn = labelled.evaluate(lambda image, polygon: fill(polygon, image.shape[:2]), some)
            figures = f"{found[0]:.3f} / {found[1]:.3f}; as drawn {drawn[0]:.3f} / {drawn[1]:.3f}"
            print(f"  {name}, {size}, {half}: {figures}", verdict(found[0] > drawn[0], "better than drawn"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, halves, exactness, robustness)}
    print("mean IoU / mean boundary F, and median time")
    for part in sys.argv[2:] or parts:
        for name in TARGETS:
            parts[part](name, labelled.load(Path(sys.argv[1]) / name))
