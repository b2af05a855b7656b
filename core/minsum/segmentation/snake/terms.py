"""What the image says about outlines near one polygon."""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.geometry.boxes import Box
from minsum.jit import lean_kernel
from minsum.segmentation.evidence import Samples
from minsum.segmentation.evidence.colour import fit_colours
from minsum.segmentation.photo import Photo, Region
from minsum.segmentation.scale import Scale
from minsum.segmentation.snake.segment_costs import Terms

# Lengths are in steps of the lattice, for an object of full size.
_RIM, _LEAST_RIM = 22.0, 4.0  # On each side of the polygon, where colours and contrast are measured.
_DOUBT = 9.0  # How far off a drawn polygon may well be.
_CONTRAST, _PAPER_CONTRAST = 0.55, 256.0  # The unit of squared gradient, against its mean near the polygon.
_STIFFNESS, _PAPER_STIFFNESS = 1.0, 0.01
_FRAME = 4.0


class Surroundings(NamedTuple):
    region: Region
    distances: Array  # To the polygon, up to the rim.
    rim: float
    unit: float
    radius: int  # Of the search windows.

    @classmethod
    def of(cls, photo: Photo, polygon: Array, scale: Scale, window: int, cancel: Cancel | None) -> "Surroundings":
        step, unit = scale
        radius = math.ceil(window // 2 * unit)
        rim = max(_RIM * unit, 2.0 * radius, _LEAST_RIM)
        region = photo.region(polygon, math.ceil(rim) + 1, step, cancel)
        return cls(region, region.distances(region.from_pixels(polygon), rim), rim, unit, radius)


def terms_of(surroundings: Surroundings, box: Box, paper: bool, stiffness: float) -> Terms:
    """Over a box of the region. Colours and contrast are measured round the whole polygon."""
    region, distances, rim, unit, _ = surroundings
    rows, columns = box.slices()
    contrast = (_PAPER_CONTRAST if paper else _CONTRAST) * region.contrast(distances, rim)
    gradients = region.gradients[:, rows, columns] * np.float32(1 / contrast)
    near = np.ascontiguousarray(distances[rows, columns])
    if paper:
        return Terms(True, stiffness * _PAPER_STIFFNESS, gradients, near, near)
    # An object that the frame cuts off has no edge there, so the frame counts as one.
    left, top = -region.origin - box.origin
    right, bottom = region.last - box.origin
    gradients[0, :, [x for x in (left, right) if 0 <= x < box.shape[1]]] += _FRAME
    gradients[2, [y for y in (top, bottom) if 0 <= y < box.shape[0]]] += _FRAME
    colours = fit_colours(Samples(region.colours, distances, rim, _DOUBT * unit))
    inside = colours.costs_near(region.colours[:, rows, columns], near, rim)
    running = np.empty_like(inside)
    # Much of a small object is blur, whose colours say less than its edge does.
    _sum_rows(inside, math.sqrt(unit), running)
    return Terms(False, stiffness * _STIFFNESS, gradients, inside, running)


@lean_kernel
def _sum_rows(costs: Array, weight: float, running: Array) -> None:
    """Weighted sums, from the left up to each pixel's centre."""
    for y in range(len(costs)):
        total = np.float32(0)
        for x in range(costs.shape[1]):
            cost = np.float32(weight) * costs[y, x]
            running[y, x] = total + cost / np.float32(2)
            total += cost
