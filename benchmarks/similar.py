"""Finding every nucleus from three examples. Usage: python benchmarks/similar.py FOLDER

FOLDER is as for nuclei.py, and each case also lists the labels of its `examples`. The settings were tuned on the fields
with even numbers.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import feature, filters, segmentation

import minsum
import nuclei
from measuring import ms, verdict
from minsum.geometry.polygons import signed_area


def f1(labels, truth):
    """An object counts as found at an IoU over 0.5."""
    both = np.zeros((int(truth.max()) + 1, int(labels.max()) + 1))
    np.add.at(both, (truth, labels), 1)
    ious = both / np.maximum(both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both, 1)
    return 2 * np.sum(ious[1:, 1:] > 0.5) / sum(np.count_nonzero(np.unique(each)) for each in (labels, truth))


def watershed(image, examples):
    """Otsu's threshold, split at the peaks of the distance. The examples give the size and the polarity."""
    area = np.median([abs(signed_area(each)) for each in examples])
    radius = np.sqrt(area / np.pi)
    grey = ndimage.gaussian_filter(np.atleast_3d(image).mean(axis=2), 0.08 * radius)
    centres = np.array([each.mean(axis=0)[::-1] for each in examples]).T
    grey = grey if ndimage.map_coordinates(grey, centres, order=0, mode="nearest").mean() > grey.mean() else -grey
    mask = ndimage.binary_fill_holes(grey > filters.threshold_otsu(grey))
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1)
    apart = max(2, round(0.8 * radius))
    peaks = feature.peak_local_max(depth, min_distance=apart, labels=ndimage.label(mask)[0], exclude_border=False)
    markers = np.zeros(grey.shape, int)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    labels = segmentation.watershed(-depth, markers, mask=mask)
    return np.where(np.bincount(labels.ravel())[labels] >= 0.1 * area, labels, 0)


def ours(image, examples):
    return minsum.find_similar(image, examples).labels


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    cases = zip(nuclei.load(folder), json.loads((folder / "cases.json").read_text()), strict=True)
    fields = [(image, truth, [polygons[each] for each in case["examples"]]) for (image, truth, polygons), case in cases]
    for method in (ours, watershed):
        method(fields[0][0], fields[0][2])
        scores, times = [], []
        for image, truth, examples in fields:
            start = time.perf_counter()
            labels = method(image, examples)
            times.append(time.perf_counter() - start)
            scores.append(f1(labels, truth))
        halves = f"tuned on {np.mean(scores[::2]):.3f}, held out {np.mean(scores[1::2]):.3f}"
        target = verdict(np.mean(scores) >= 0.9 and np.median(times) <= 1, ".90, 1 s") if method is ours else ""
        print(f"{method.__name__}: F1 {np.mean(scores):.3f} ({halves}), median {ms(np.median(times))}", target)
