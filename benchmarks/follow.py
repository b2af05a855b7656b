"""Following nuclei through fields that drift, bend and fade. Usage: python benchmarks/follow.py FOLDER

FOLDER is as for nuclei.py. The settings were tuned on the fields with even numbers.
"""

import sys
import time
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

import minsum
import nuclei
from measuring import verdict
from minsum.geometry.masks import Mask
from minsum.segmentation.following.follower import Follower

PAGES, MOST_MOVE, LAST_BRIGHTNESS, NOISE = 20, 3.0, 0.55, 0.02
UNKNOWN = 60_000  # The label of what drifts in from beyond the field, which is a mirror image and is not scored.


def time_lapse(image, truth, rng):
    """Pages and their true labels. Each pixel moves by up to 3 a page, part drift and part a smooth bending."""
    grid = np.dstack(np.indices(truth.shape)[::-1]).astype(np.float32)

    def waves():
        return cv2.resize(rng.normal(size=(5, 5, 2)), truth.shape[::-1], interpolation=cv2.INTER_CUBIC)

    drift, bending = rng.normal(size=2), waves()
    sources, pages, truths = grid, [], []
    for number in range(PAGES):
        warped = cv2.remap(image.astype(np.float32), sources, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        faded = warped * LAST_BRIGHTNESS ** (number / (PAGES - 1))
        pages.append(faded + rng.normal(0, NOISE * np.ptp(image), image.shape).astype(np.float32))
        moved = cv2.remap(truth.astype(np.float32), sources, None, cv2.INTER_NEAREST, borderValue=UNKNOWN)
        truths.append(moved.astype(int))
        move = drift + 0.5 * bending + 0.5 * rng.normal(size=2) + 0.25 * waves()
        move = (move * MOST_MOVE / np.hypot(*move.T).max()).astype(np.float32)
        sources = grid + move + cv2.remap(sources - grid, grid + move, None, 1, borderMode=cv2.BORDER_REPLICATE)
    return pages, truths


def ours(pages, polygons):
    return minsum.follow(pages, polygons).labels


def optical_flow(pages, polygons):
    """The same first masks, moved by OpenCV's DIS flow. The flows are composed, so labels are rounded only once."""
    first = minsum.segment_objects(pages[0], polygons).labels
    greys = [np.atleast_3d(each).mean(axis=2) for each in pages]
    greys = [cv2.normalize(each, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U) for each in greys]
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(0)
    grid = np.dstack(np.indices(first.shape)[::-1]).astype(np.float32)
    total, labels = np.zeros_like(grid), [first]
    for before, after in pairwise(greys):
        move = flow.calc(after, before, None)
        total = move + cv2.remap(total, grid + move, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        labels.append(cv2.remap(first, grid + total, None, cv2.INTER_NEAREST))
    return labels


def scores(method, fields):
    """For each object that keeps half its area in view: its first and last IoU, and what became of it."""
    rows = []
    for pages, truths, polygons in fields:
        labels = method(pages, list(polygons.values()))
        for label, true in enumerate(polygons, 1):
            areas = [np.count_nonzero(each == true) for each in truths]
            if min(areas) >= areas[0] / 2:
                ends = [((labels[page] == label) & (truths[page] != UNKNOWN), truths[page] == true) for page in (0, -1)]
                under = np.bincount(truths[-1][ends[1][0]], minlength=true + 1)
                under[0] = 0
                kept = under.any() and under.argmax() == true
                rows.append([*((a & b).sum() / (a | b).sum() for a, b in ends), kept, under.any() and not kept])
    return np.array(rows)


def speed(fields):
    """The first field with at least 20 nuclei, tiled until there are 100."""
    pages, truths, _ = next(each for each in fields if len(each[2]) >= 20)
    tiles = [np.tile(np.atleast_3d(each), (2, 3, 1)) for each in pages]
    height, width = truths[0].shape
    corners = [(x * width, y * height) for x in range(3) for y in range(2)]
    masks = [Mask.of(truths[0] == each, corner) for corner in corners for each in np.unique(truths[0])[1:]]
    follower, start, followed = Follower(tiles[0], dict(enumerate(masks[:100]))), time.perf_counter(), 0
    for page in tiles[1:]:
        followed += len(follower.masks)
        follower.advance(page)
    rate = followed / 100 / (time.perf_counter() - start)
    print(f"100 objects: {rate:.1f} pages a second", verdict(rate >= 5, "5"))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    fields = [(*time_lapse(image, truth, rng), polygons) for image, truth, polygons in nuclei.load(Path(sys.argv[1]))]
    for half, some in (("tuned on", fields[::2]), ("held out", fields[1::2])):
        for method in (ours, optical_flow):
            rows = scores(method, some)
            first, last, kept, strayed = rows.mean(axis=0)
            figures = (
                f"IoU {first:.3f} first and {last:.3f} last; of {len(rows)}, {kept:.1%} kept, {strayed:.1%} strayed"
            )
            target = verdict(last >= first - 0.05 and kept >= 0.98, "within .05, 98%") if method is ours else ""
            print(f"{method.__name__}, {half}: {figures}", target, flush=True)
    speed(fields)
