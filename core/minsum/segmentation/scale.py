"""How coarsely and how far to look round an object, given its size and thickness."""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.geometry.polygons import perimeter, signed_area
from minsum.geometry.raster import crossing_vertices, filled

_LATTICE_SIDES = 340, 450  # Hands are precise to a share of what is in view, which is about this many steps across.
_VIEW_PER_OBJECT = 3  # People zoom in until an object fills a third of the view.
_LEAST_STEPS_THICK = 12
_FULL_SIZE = 40.0  # Steps. The radius of the smallest disc that gets whole windows and bands.
_THICKNESS_WEIGHT = 0.6  # An object's size is a geometric mean of its thickness and its radius.
_LEAST_UNIT = 0.06


class Scale(NamedTuple):
    step: int  # Pixels between the points of the lattice.
    unit: float  # Up to 1: what windows, bands and reaches are multiplied by.


def scale_of(polygon: Array, shape: tuple[int, int]) -> Scale:
    """For a polygon within the image."""
    area = enclosed_area(polygon, shape)
    thickness = 2 * area / perimeter(polygon)  # A disc's radius, or a strip's width.
    view = min(max(shape), _VIEW_PER_OBJECT * float(np.ptp(polygon, axis=0).max()))
    side = min(max(view / 4, _LATTICE_SIDES[0]), _LATTICE_SIDES[1])
    step = 1 if view < 2 * side else round(view / side)
    step = max(1, min(step, int(thickness / _LEAST_STEPS_THICK)))
    radius = min(math.sqrt(area / math.pi), 3 * thickness)  # Length does not make a line any thicker.
    size = thickness**_THICKNESS_WEIGHT * radius ** (1 - _THICKNESS_WEIGHT)
    return Scale(step, min(max(size / step / _FULL_SIZE, _LEAST_UNIT), 1.0))


def enclosed_area(polygon: Array, shape: tuple[int, int]) -> float:
    """A polygon that crosses itself has no plain area, so its pixels are counted."""
    crossed = crossing_vertices(polygon).any()
    return max(1, filled(polygon, shape).area) if crossed else abs(signed_area(polygon))
