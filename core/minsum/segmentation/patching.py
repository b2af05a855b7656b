"""Corrections to a given mask, which leave the rest of it as it is."""

import math

import numpy as np

from minsum.geometry.boxes import Box
from minsum.geometry.masks import EMPTY, Mask
from minsum.geometry.raster import filled, signed_distances
from minsum.segmentation.prompts import Polygon

_REACH = 8.0  # Steps round what a handle has swept, for an object of full size.


def patched(base: Mask, solved: Mask, before: Polygon, after: Polygon, unit: float, shape: tuple[int, int]) -> Mask:
    """`base`, with the stretch of outline whose handles have moved taken from `solved`. Holes stay holes."""
    old, new = filled(before.array, shape), filled(after.array, shape)
    swept = (old - new) | (new - old)
    if not swept:
        return base
    zone = _grown(swept, max(_REACH * unit, 2.0))
    own = _part_near(base, before, zone.box)
    return (base - (own & zone)) | ((solved & zone) - base.holes)


def _grown(mask: Mask, margin: float) -> Mask:
    from scipy import ndimage

    box = mask.box.grown(margin)
    return Mask.of(ndimage.maximum_filter(mask.within(box), 2 * math.floor(margin) + 1), box.origin)


def _part_near(base: Mask, polygon: Polygon, box: Box) -> Mask:
    """The pieces of the mask that the polygon is for. Its other parts may lie close by."""
    from scipy import ndimage

    if not base.box.meets(box):
        return EMPTY
    parts, count = ndimage.label(base.pixels, np.ones((3, 3)))
    within = signed_distances(polygon.array - base.box.origin, base.box.shape, 1.0) <= 0
    shares = np.bincount(parts[within], minlength=count + 1) / np.maximum(np.bincount(parts.ravel()), 1)
    shares[0] = 0
    return Mask.of((shares > 0.5)[parts], base.box.origin)
