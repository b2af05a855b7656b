"""Masks from a box or from clicks. Usage: python benchmarks/prompts.py FOLDER NUCLEI [PART ...]

FOLDER holds photos/ and cells/, and NUCLEI is as for nuclei.py. The settings were tuned on the cases with even numbers.
"""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

import labelled
import minsum
import nuclei
from measuring import ms, verdict

MOST_CLICKS, GOOD_IOU = 10, 0.9


def true_box(mask):
    ys, xs = np.nonzero(mask)
    return xs.min(), ys.min(), xs.max(), ys.max()


def deepest(mask):
    """The point, as (x, y), and its depth."""
    depths = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(depths.argmax(), mask.shape)
    return (x, y), depths[y, x]


def with_prompt(cases, prompt):
    return [case._replace(polygon=prompt(labelled.sure_mask(case.truth))) for case in cases]


def one_nucleus_in_five(folder):
    """In two halves, by field."""
    halves = [], []
    for number, (image, truth, polygons) in enumerate(nuclei.load(folder)):
        halves[number % 2].extend(
            labelled.Case(folder, image, np.uint8(255) * (truth == label), polygons[label])
            for label in list(polygons)[::5]
        )
    return halves


def grabcut(image, box):
    left, top, right, bottom = map(int, box)
    rectangle = max(left, 1), max(top, 1), right - left + 1, bottom - top + 1
    cv2.setRNGSeed(0)
    labels = cv2.grabCut(image, None, rectangle, None, None, 5, cv2.GC_INIT_WITH_RECT)[0]
    return np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD))


def figures(scores):
    return "{:.3f} / {:.3f}".format(*scores[:2]) + f" in {ms(scores[2])}"


def boxes(name, cases):
    cases = with_prompt(cases, true_box)
    own = labelled.evaluate(lambda image, box: minsum.segment_box(image, box).mask, cases)
    if not name.startswith("photos"):
        print(f"  a box, {name}: {figures(own)}")
        return
    peer = labelled.evaluate(grabcut, cases)
    met = own[0] > peer[0] and own[1] > peer[1] and peer[2] >= 8 * own[2]
    print(
        f"  a box, {name}: {figures(own)}; GrabCut {figures(peer)}, {peer[2] / own[2]:.1f}×", verdict(met, "ahead, 8×")
    )


def clicked_until_good(segment_at, case):
    """The IoU after each click. Each further click goes to the deepest point of what is wrong."""
    truth = labelled.sure_mask(case.truth)
    inside, outside, ious = [deepest(truth)[0]], [], []
    while True:
        mask = segment_at(inside, outside)
        ious.append(labelled.scores(mask, case.truth)[0])
        if ious[-1] >= GOOD_IOU or len(ious) == MOST_CLICKS:
            return ious
        (missed, depth), (extra, other_depth) = deepest(truth & ~mask), deepest(mask & ~truth)
        inside.append(missed) if depth > other_depth else outside.append(extra)


def clicks(name, cases):
    ious, best_readings, needed = [], [], []
    for case in cases:
        photo, first = minsum.Photo(case.image), [deepest(labelled.sure_mask(case.truth))[0]]
        readings = [minsum.segment_at(photo, first, reading=number).mask for number in range(4)]
        best_readings.append(max(labelled.scores(each, case.truth)[0] for each in readings))
        scores = clicked_until_good(partial(minsum_at, photo), case)
        ious.append([scores[0], scores[:3][-1]])
        needed.append(len(scores))
    one, three = np.mean(ious, axis=0)
    seconds = labelled.evaluate(minsum_at, with_prompt(cases, lambda truth: [deepest(truth)[0]]))[2]
    print(
        f"  clicks, {name}: IoU {one:.3f} from one in {ms(seconds)}, {np.mean(best_readings):.3f} by its best reading, "
        f"{three:.3f} from three; {np.mean(needed):.1f} for {GOOD_IOU}, counting at most {MOST_CLICKS}"
    )


def minsum_at(image, inside, outside=()):
    return minsum.segment_at(image, inside, outside).mask


if __name__ == "__main__":
    sets = {name: labelled.load(Path(sys.argv[1]) / name) for name in ("photos", "cells")}
    halves = {name: (cases[::2], cases[1::2]) for name, cases in sets.items()}
    halves["nuclei"] = one_nucleus_in_five(Path(sys.argv[2]))
    parts = {part.__name__: part for part in (boxes, clicks)}
    for part in sys.argv[3:] or parts:
        for name, (tuned_on, held_out) in halves.items():
            parts[part](f"{name}, tuned on", tuned_on)
            parts[part](f"{name}, held out", held_out)
