"""Aligning images. Usage: python benchmarks/align.py FOLDER [PART ...]

FOLDER holds a folder for each scene of the Oxford affine set, with 1.jpg to 6.jpg and the true homographies 1to2.txt
to 1to6.txt.
"""

import itertools
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import astroalign
import cv2
import numpy as np
from skimage.transform import SimilarityTransform, warp

import minsum
from measuring import ms, verdict
from minsum.formats.images import read_image
from minsum.matching.images.guesses import Guesser
from minsum.matching.images.mapping import projected
from minsum.matching.images.pyramid import Pyramid
from minsum_assets import photograph

RIGHT, WRONG = 3, 10  # Pixels of mean error.


def oxford(folder):
    """(name, first image, other image, true homography)"""
    for path in sorted(folder.glob("*/1to*.txt")):
        first, other = (read_image(path.with_name(f"{number}.jpg")) for number in (1, path.stem[-1]))
        yield f"{path.parent.name}/{path.stem}", first, other, np.loadtxt(path)


def hubble(count, seed=0, side=400):
    """Crops of the Hubble field: the other is turned, scaled by 0.7 to 1.4, dimmer or brighter, and both are noisy."""
    field = read_image(photograph("hubble_deep_field.jpg")).mean(axis=2)
    grid = np.mgrid[:side:10, :side:10].reshape(2, -1).T
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        wanted = rng.uniform(0.25, 0.9)
        while True:
            views = [
                SimilarityTransform(translation=(-side / 2, -side / 2))
                + SimilarityTransform(scale=size, rotation=angle, translation=rng.uniform(200, (800, 672)))
                for size, angle in ((1, 0), (np.exp(rng.uniform(-0.35, 0.35)), rng.uniform(0, 2 * np.pi)))
            ]
            truth = views[0] + views[1].inverse
            overlap = min((abs(each(grid) - side / 2) < side / 2).all(axis=1).mean() for each in (truth, truth.inverse))
            if abs(overlap - wanted) < 0.02 and (abs(views[1](grid) - (500, 436)) < (500, 436)).all():
                break
        gains, noise = (1, rng.uniform(0.6, 1.5)), rng.uniform(2, 15)
        first, other = (
            gain * warp(field, view, output_shape=(side, side), order=3) + rng.normal(0, noise, (side, side))
            for view, gain in zip(views, gains, strict=True)
        )
        yield f"overlap {overlap:.0%}", first, other, truth.params


def error(matrix, truth, first, other):
    """Mean pixels between the two mappings, over a grid on the part that both images show."""
    points = (np.arange(0, first.shape[1], 16) + 1j * np.arange(0, first.shape[0], 16)[:, None]).ravel()
    true = projected(truth, points)
    shown = (true.real >= 0) & (true.real < other.shape[1]) & (true.imag >= 0) & (true.imag < other.shape[0])
    return float(abs(projected(matrix, points) - true)[shown].mean())


def ours(first, other, **options):
    alignment = minsum.align(first, other, **options)
    return alignment.matrix if alignment.found else None


def sift_with_magsac(first, other):
    detector = cv2.SIFT_create(2000)
    (own, described), (theirs, known) = (detector.detectAndCompute(image, None) for image in (first, other))
    nearest = cv2.BFMatcher().knnMatch(described, known, k=2)
    good = [best for best, second in nearest if best.distance < 0.8 * second.distance]
    if len(good) < 8:
        return None
    sources = np.float32([own[each.queryIdx].pt for each in good])
    targets = np.float32([theirs[each.trainIdx].pt for each in good])
    matrix, inliers = cv2.findHomography(sources, targets, cv2.USAC_MAGSAC, 2.0)
    return matrix if matrix is not None and inliers.sum() >= 12 else None


def by_astroalign(first, other):
    with suppress(astroalign.MaxIterError, ValueError, TypeError):
        return astroalign.find_transform(first, other)[0].params
    return None


def compare(aligners, pairs):
    """Each takes its turn at each pair. Prints, and returns, how many it got right and wrong and its median time."""
    errors, times = ({name: [] for name in aligners} for _ in range(2))
    for aligner in aligners.values():
        aligner(*pairs[0][1:3])
    for _, first, other, truth in pairs:
        for name, aligner in aligners.items():
            start = time.perf_counter()
            matrix = aligner(first, other)
            times[name].append(time.perf_counter() - start)
            errors[name].append(np.nan if matrix is None else error(matrix, truth, first, other))
    scores = []
    for name in aligners:
        misses = np.array(errors[name])
        right, wrong, seconds = np.sum(misses <= RIGHT), np.sum(misses > WRONG), np.median(times[name])
        figures = f"median error {np.nanmedian(misses):.2f} px, median {ms(seconds)}, worst {ms(max(times[name]))}"
        print(f"  {name:20}{right} right and {wrong} wrong of {len(pairs)}, {figures}")
        scores.append((right, wrong, seconds))
    return scores


def views(folder):
    print("the Oxford pairs")
    aligners = {"MinSum": ours, "SIFT with MAGSAC": sift_with_magsac, "without the engine": partial(ours, engine=False)}
    (right, wrong, own), (*_, peer), _ = compare(aligners, list(oxford(folder)))
    print(f"  {peer / own:.1f}×", verdict(right >= 19 and not wrong and peer >= 2 * own, "19 right, none wrong, 2×"))


def pairing(folder):
    print("pairs of features that are right, of those chosen in the first, small view: the engine, the ratio test")
    for name, first, other, truth in oxford(folder):
        cells = []
        for engine in (True, False):
            pairs = Guesser(Pyramid(first, ""), Pyramid(other, ""), engine).pairing()
            own, theirs = pairs.in_images(pairs.choose(None))
            cells.append(f"{np.sum(abs(projected(truth, own) - theirs) < WRONG):4} of {len(own):3}")
        print(f"  {name:14}", *cells)


def unrelated(folder):
    images = [(path.parent.name, read_image(path)) for path in sorted(folder.glob("*/[136].jpg"))]
    pairs = [(first, other) for (one, first), (two, other) in itertools.combinations(images, 2) if one != two]
    start = time.perf_counter()
    found = sum(minsum.align(*pair).found for pair in pairs)
    seconds = (time.perf_counter() - start) / len(pairs)
    print(f"different scenes: {found} of {len(pairs)} aligned, in {ms(seconds)} each", verdict(not found, "none"))


def stars(_):
    print("crops of the Hubble field")
    (right, _, own), (theirs, _, peer) = compare({"MinSum": ours, "astroalign": by_astroalign}, list(hubble(50)))
    print(f"  {peer / own:.1f}×", verdict(right >= theirs and peer >= 2 * own, "as many, 2×"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (views, pairing, unrelated, stars)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
