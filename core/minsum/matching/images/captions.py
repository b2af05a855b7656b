"""Finds what is printed on both images in the same place: a date stamp, a scale bar, a microscope's data bar.

Such marks are sharper than any scene and have not moved with it, so they would outvote it, or make two unrelated
pictures match. They are painted out before anything is detected.
"""

import math

import cv2
import numpy as np

from minsum.arrays import Array
from minsum.matching.images.pyramid import Pyramid
from minsum.stages import stage

_PIXELS = 300_000  # They are sought at up to this size.
_WINDOW = 11
_ALIKE = 0.8  # The correlation of the slopes, along x and along y.
_MARGIN = 0.3  # Of each side. What stands still in the middle as well is the scene.
_MOST_IN_MIDDLE = 0.002
_FEWEST = 40  # Pixels.
_FLAT_SHARE = 0.8  # Of a row or column that is the same in both, for it to be part of a bar.


@stage("captions")
def paint_out_captions(first: Pyramid, other: Pyramid) -> bool:
    """Whether there were any."""
    if (first.height, first.width) != (other.height, other.width):
        return False
    level = max(0, math.ceil(math.log2(first.area / _PIXELS) / 2))
    one, two = first.level(level), other.level(level)
    if min(one.shape) < 4 * _WINDOW:
        return False
    still: Array = (_slopes_alike(one, two, 1, 0) & _slopes_alike(one, two, 0, 1)).view(np.uint8)
    still = cv2.erode(still, np.ones((3, 3), np.uint8))
    middle = tuple(slice(round(_MARGIN * side), round((1 - _MARGIN) * side)) for side in still.shape)
    if np.count_nonzero(still) < _FEWEST or still[middle].mean() > _MOST_IN_MIDDLE:
        return False

    covered = cv2.dilate(still, np.ones((2 * _WINDOW + 1,) * 2, np.uint8)) > 0
    same = covered | (abs(one - two) <= 0.01 * np.ptp(one))
    bars = (same.mean(axis=1) > _FLAT_SHARE)[:, None] | (same.mean(axis=0) > _FLAT_SHARE)
    if not bars[middle].any():  # Otherwise it is a plain ground, and no bar.
        covered |= cv2.dilate(bars.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    for pyramid, pixels in ((first, one), (other, two)):
        pyramid.paint_over(covered, _filled_in(pixels, covered))
    return True


def _slopes_alike(one: Array, two: Array, along_x: int, along_y: int) -> Array:
    own, theirs = (cv2.Sobel(each, cv2.CV_32F, along_x, along_y) for each in (one, two))
    both, first, other = (cv2.blur(a * b, (_WINDOW, _WINDOW)) for a, b in ((own, theirs), (own, own), (theirs, theirs)))
    alike: Array = (both > 0.1 * first.mean()) & (both * both > _ALIKE**2 * first * other)
    return alike


def _filled_in(pixels: Array, covered: Array) -> Array:
    """Smoothly from what is round about, so that the patch has no edge of its own."""
    known = (~covered).astype(np.float32)
    usual = np.float32(np.median(pixels[~covered]) if known.any() else 0)
    weight, total = (cv2.blur(each, (4 * _WINDOW + 1,) * 2) for each in (known, known * (pixels - usual)))
    filled: Array = usual + total / (weight + 0.02)
    return filled
