"""Finds small patches of the first image in the other, to a fraction of a pixel.

This is Lucas and Kanade's method, in its inverse compositional form (Baker and Matthews 2004). Each patch is sampled
through the pose, so that it looks alike on both sides, and has its own brightness and contrast. The cost depends on
the number of patches, and not on the size of the images.
"""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import index64, inline, kernel
from minsum.matching.points import square

RADIUS = 8  # Of a patch, in steps.
_SIDE = 2 * RADIUS + 1
_MOST_MOVES = 12
_SETTLED, _STRAYED = 0.02, 5.0  # Steps: a move that is too small to matter, and a total that is too far to trust.


class Patches(NamedTuple):
    """In one level of a pyramid, and in its pixels. All are complex, with an entry for each patch."""

    pixels: Array
    centres: Array
    along: Array  # One step along a row of the patch,
    down: Array  # and one down a column.


class Tracked(NamedTuple):
    moves: Array  # Complex, in steps.
    likeness: Array  # The correlation of the two patches; NaN if one leaves its image, or is flat.
    sharpness: Array  # How fast that falls off, in the direction where it falls slowest.


@inline
def _sample(patches: Patches, number: int, move: complex, out: Array) -> bool:
    """Interpolate one patch, less its mean. False if it does not lie within the image."""
    pixels, along, down = patches.pixels, patches.along[number], patches.down[number]
    centre = patches.centres[number] + move.real * along + move.imag * down
    radius = len(out) // 2
    reach_x = radius * (abs(along.real) + abs(down.real))
    reach_y = radius * (abs(along.imag) + abs(down.imag))
    within_x = reach_x <= centre.real < pixels.shape[1] - 1.001 - reach_x
    if not (within_x and reach_y <= centre.imag < pixels.shape[0] - 1.001 - reach_y):
        return False
    total = 0.0
    for row in range(len(out)):
        place = centre + (row - radius) * down - radius * along
        for column in range(len(out)):
            left, top = int(place.real), int(place.imag)
            x, y = place.real - left, place.imag - top
            upper, lower = pixels[index64(top)], pixels[index64(top + 1)]
            above = upper[index64(left)] + x * (upper[index64(left + 1)] - upper[index64(left)])
            below = lower[index64(left)] + x * (lower[index64(left + 1)] - lower[index64(left)])
            out[row, column] = above + y * (below - above)
            total += out[row, column]
            place += along
    for row in range(len(out)):
        for column in range(len(out)):
            out[row, column] -= total / out.size
    return True


@inline
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for row in range(_SIDE):
        for column in range(_SIDE):
            total += first[row, column] * second[row, column]
    return total


@inline
def _differentiate(framed: Array, own: Array, slope_x: Array, slope_y: Array) -> None:
    """From a patch with a frame of one pixel: the patch and its slopes, each less its mean."""
    mean = mean_x = mean_y = 0.0
    for row in range(_SIDE):
        for column in range(_SIDE):
            own[row, column] = framed[row + 1, column + 1]
            slope_x[row, column] = (framed[row + 1, column + 2] - framed[row + 1, column]) / 2
            slope_y[row, column] = (framed[row + 2, column + 1] - framed[row, column + 1]) / 2
            mean += own[row, column] / own.size
            mean_x += slope_x[row, column] / own.size
            mean_y += slope_y[row, column] / own.size
    for row in range(_SIDE):
        for column in range(_SIDE):
            own[row, column] -= mean
            slope_x[row, column] -= mean_x
            slope_y[row, column] -= mean_y


@kernel
def track(first: Patches, other: Patches, decoy: float) -> Tracked:
    """How far each patch of `other` must move to fit the same one of `first`.

    With a `decoy`, each starts that many steps off, in the direction in which that shows least. It is then tracked and
    reported as if it had started in its right place, which tells how often a wrong pose would pass.
    """
    count = len(first.centres)
    tracked = Tracked(np.zeros(count, np.complex128), np.full(count, np.nan), np.zeros(count))
    framed = np.empty((_SIDE + 2, _SIDE + 2))
    own, slope_x, slope_y, theirs = np.empty((4, _SIDE, _SIDE))
    for number in range(count):
        if not _sample(first, number, 0j, framed):
            continue
        _differentiate(framed, own, slope_x, slope_y)
        energy, xx, xy, yy = _dot(own, own), _dot(slope_x, slope_x), _dot(slope_x, slope_y), _dot(slope_y, slope_y)
        determinant = xx * yy - xy * xy
        if not determinant > 1e-6 * energy**2:
            continue
        tracked.sharpness[number] = ((xx + yy) / 2 - math.hypot((xx - yy) / 2, xy)) / energy
        own_x, own_y = _dot(slope_x, own), _dot(slope_y, own)
        steepest = math.atan2(2 * xy, xx - yy) / 2
        start, move = decoy * complex(-math.sin(steepest), math.cos(steepest)), 0j

        for attempt in range(_MOST_MOVES):
            if not _sample(other, number, start + move, theirs) or square(move) > _STRAYED**2:
                tracked.likeness[number] = 0.0 if attempt else np.nan
                break
            gain = math.sqrt(energy / (_dot(theirs, theirs) + 1e-300))
            tracked.likeness[number] = gain * _dot(own, theirs) / energy
            pull_x, pull_y = gain * _dot(slope_x, theirs) - own_x, gain * _dot(slope_y, theirs) - own_y
            change = complex(yy * pull_x - xy * pull_y, xx * pull_y - xy * pull_x) / determinant
            move -= change
            if square(change) < _SETTLED**2:
                break
        tracked.moves[number] = move
    return tracked
