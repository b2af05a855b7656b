"""Removes the specks and pinholes that noise leaves in a mask."""

import numpy as np

from minsum.geometry.masks import Mask
from minsum.geometry.parts import LEAST_PIECE, small_parts
from minsum.geometry.polygons import signed_area
from minsum.segmentation.pixels.subject import Subject

_SPECK = 0.05  # Of the mask's area.
_BAND_WIDTH = 16  # What is as wide as the band is a piece and no speck.
_PINHOLE, _LEAST_HOLE = 0.004, 4  # Likewise, and in pixels.


def tidied(mask: Mask, subject: Subject) -> Mask:
    """Whatever holds a stroke stays, however small it is."""
    areas = [signed_area(loop) for loop in mask.corners]
    pinched = any(
        len(np.unique(loop @ (1, 1 << 32))) < len(loop) for loop in mask.corners
    )  # Round a hole, at a corner.
    if not areas or (len(areas) < 2 and not pinched):
        return mask
    box = mask.box.grown(1)
    pixels = mask.within(box)
    if sum(area > 0 for area in areas) > 1:
        band = _BAND_WIDTH * subject.snake.unit * subject.snake.step
        least = min(_SPECK * mask.area, max(areas) / 2, max(band**2, LEAST_PIECE))
        pixels &= ~small_parts(pixels, least, subject.inside.within(box), diagonal=subject.priors.convexity > 0)
    if pinched or min(areas) < 0:
        wanted = (subject.outside | subject.barred).within(box)
        wanted[0, 0] = True  # The outside.
        pixels |= small_parts(~pixels, max(_PINHOLE * mask.area, _LEAST_HOLE), wanted, diagonal=False)
    return Mask.of(pixels, box.origin)
