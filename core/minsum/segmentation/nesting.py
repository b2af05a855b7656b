"""Whether one object lies on another. It is judged by their polygons, so no stroke or prior changes it."""

import math
from collections.abc import Sequence

import numpy as np

from minsum.arrays import Array
from minsum.geometry.boxes import Box
from minsum.geometry.polygons import encloses
from minsum.segmentation.prompts import Polygon

MOSTLY, WHOLLY = 0.55, 0.93  # Shares of an object's polygons that are within the other's.
_SLOPPINESS = 0.1  # They are first shrunk by this much, since both were drawn roughly.
_SMALLER = 0.75  # The most that its area may be of the other's.
_SAMPLES = 150


def share_within(inner: Sequence[Polygon], outer: Sequence[Polygon]) -> float:
    """0 unless `inner` is clearly the smaller."""
    area = sum(polygon.area for polygon in inner)
    if not inner or area > _SMALLER * sum(polygon.area for polygon in outer):
        return 0.0
    own, other = (Box.holding(polygon.box for polygon in each) for each in (inner, outer))
    if (own & other).area < MOSTLY / 2 * own.area:
        return 0.0
    points = np.concatenate([_points_in(polygon, area) for polygon in inner])
    points += _SLOPPINESS * (points.mean(axis=0) - points)
    return float(np.any([encloses(polygon.array, points) for polygon in outer], axis=0).mean())


def _points_in(polygon: Polygon, whole_area: float) -> Array:
    """Evenly spread over its area, at a pitch that gives the whole object about _SAMPLES."""
    box = polygon.box
    pitch = math.sqrt(max(whole_area, box.area / 20) / _SAMPLES)
    xs, ys = np.meshgrid(np.arange(box.left, box.right, pitch), np.arange(box.top, box.bottom, pitch))
    points = np.stack([xs.ravel(), ys.ravel()], axis=1) + pitch / 3
    within = points[encloses(polygon.array, points)]
    return within if len(within) else polygon.array
