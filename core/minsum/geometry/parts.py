"""The connected parts of a mask."""

import numpy as np

from minsum.arrays import Array
from minsum.geometry.masks import Mask
from minsum.geometry.polygons import signed_area

LEAST_PIECE = 16  # Pixels. Anything smaller is a speck.


def without_crumbs(shown: Mask, whole: Mask) -> Mask:
    """Hiding part of a mask can leave a few stray pixels of it beyond the object in front."""
    if not any(0 < signed_area(loop) < LEAST_PIECE for loop in shown.corners) or shown.area < 4 * LEAST_PIECE:
        return shown
    pixels = shown.pixels
    own = small_parts(whole.pixels, LEAST_PIECE, np.zeros(whole.box.shape, np.bool_), diagonal=False)
    crumbs = small_parts(pixels, LEAST_PIECE, Mask.of(own, whole.box.origin).within(shown.box), diagonal=False)
    return Mask.of(pixels & ~crumbs, shown.box.origin) or shown


def small_parts(pixels: Array, least: float, wanted: Array, diagonal: bool) -> Array:
    """The pixels of the parts that have under `least`, and hold none that is `wanted`."""
    from scipy import ndimage

    parts, count = ndimage.label(pixels, np.ones((3, 3)) if diagonal else None)
    small = np.bincount(parts.ravel(), minlength=count + 1) < least
    small[parts[wanted]] = small[0] = False
    return np.asarray(small[parts])
