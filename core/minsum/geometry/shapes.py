"""Measures of a mask's shape, for pixels of any width and height."""

import math
from typing import NamedTuple

import numpy as np

from minsum.geometry.masks import Mask


class Shape(NamedTuple):
    area: float
    perimeter: float
    major_axis: float  # Of the ellipse with the same area and the same elongation, as in ImageJ.
    minor_axis: float
    solidity: float  # Its area, against its convex hull's.


def shape_of(mask: Mask, width: float = 1.0, height: float = 1.0) -> Shape:
    """The mask must not be empty."""
    from scipy.spatial import ConvexHull

    size = np.array([width, height])
    area = mask.area * width * height
    points = np.argwhere(mask.pixels)[:, ::-1] * size
    offsets = points - points.mean(axis=0)
    least, most = np.linalg.eigvalsh(offsets.T @ offsets / mask.area + np.diag(size**2) / 12)
    diameter, stretch = 2 * math.sqrt(area / math.pi), (most / least) ** 0.25
    solidity = mask.area / ConvexHull(np.concatenate(mask.corners)).volume
    return Shape(area, mask.perimeter(width, height), diameter * stretch, diameter / stretch, solidity)
