"""Images with true masks and rough polygons, and the scores of a mask.

A set is a folder with a cases.json of {"image": file, "mask": file, "polygon": [[x, y], ...]}.
In a mask, 255 is the object and 128 is unknown.
"""

import json
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage


class Case(NamedTuple):
    path: Path
    image: np.ndarray
    truth: np.ndarray
    polygon: np.ndarray


def load(folder: Path) -> list[Case]:
    return [
        Case(
            folder / case["image"],
            np.array(Image.open(folder / case["image"]).convert("RGB")),
            np.array(Image.open(folder / case["mask"])),
            np.array(case["polygon"]),
        )
        for case in json.loads((folder / "cases.json").read_text())
    ]


def sure_mask(truth: np.ndarray) -> np.ndarray:
    """The object, with unknown pixels given the nearest sure label."""
    nearest = ndimage.distance_transform_edt(truth == 128, return_distances=False, return_indices=True)
    return truth[tuple(nearest)] == 255


def scores(mask: np.ndarray, truth: np.ndarray, tolerance: float = 2) -> tuple[float, float]:
    """IoU over the known pixels, and the boundary's F-measure. The frame is not a boundary."""
    known, target = mask & (truth != 128), truth == 255
    iou = (known & target).sum() / (known | target).sum()
    found, wanted = (each & ~ndimage.binary_erosion(each, border_value=1) for each in (mask, sure_mask(truth)))
    if not found.any():
        return iou, 0.0
    precision = (ndimage.distance_transform_edt(~wanted)[found] <= tolerance).mean()
    recall = (ndimage.distance_transform_edt(~found)[wanted] <= tolerance).mean()
    return iou, 2 * precision * recall / (precision + recall or 1)


def evaluate(segment, cases: list[Case], tolerance: float = 2) -> tuple[float, float, float]:
    """Mean IoU, mean boundary F and median seconds of `segment(image, polygon)`, after one untimed call."""
    segment(cases[0].image, cases[0].polygon)
    masks, times = [], []
    for case in cases:
        start = time.perf_counter()
        masks.append(segment(case.image, case.polygon))
        times.append(time.perf_counter() - start)
    iou, f = np.mean([scores(mask, case.truth, tolerance) for mask, case in zip(masks, cases, strict=True)], axis=0)
    return iou, f, float(np.median(times))
