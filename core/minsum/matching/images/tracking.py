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
from minsum.parallel import run
from minsum.tickets import tasks

RADIUS = 8  # Of a patch, in steps.
_SIDE = 2 * RADIUS + 1
_MOST_MOVES = 12
_LEAST_CORNER = 0.03  # Below this a patch shows only an edge, along which it could slide.
_SETTLED, _STRAYED = 0.02, 5.0  # Steps: a move that is too small to matter, and a total that is too far to trust.


class Patches(NamedTuple):
    """In one level of a pyramid, and in its pixels. All are complex, with an entry for each patch."""

    pixels: Array
    centres: Array
    along: Array  # One step along a row of the patch,
    down: Array  # and one down a column.


class Tracked(NamedTuple):
    moves: Array  # Complex, in steps.
    likeness: Array  # The correlation of the two patches; NaN if one leaves its image, or has no corner.
    sharpness: Array  # How fast that falls off, in the direction where it falls slowest.


@inline
def _sample(patches: Patches, number: int, move: complex, out: Array) -> bool:
    """Interpolate one patch. False if it does not lie within the image."""
    pixels, along, down = patches.pixels, patches.along[number], patches.down[number]
    centre = patches.centres[number] + move.real * along + move.imag * down
    radius = len(out) // 2
    reach_x = radius * (abs(along.real) + abs(down.real))
    reach_y = radius * (abs(along.imag) + abs(down.imag))
    within_x = reach_x <= centre.real < pixels.shape[1] - 1.001 - reach_x
    if not (within_x and reach_y <= centre.imag < pixels.shape[0] - 1.001 - reach_y):
        return False
    for row in range(len(out)):
        place = centre + (row - radius) * down - radius * along
        for column in range(len(out)):
            left, top = int(place.real), int(place.imag)
            x, y = place.real - left, place.imag - top
            upper, lower = pixels[index64(top)], pixels[index64(top + 1)]
            above = upper[index64(left)] + x * (upper[index64(left + 1)] - upper[index64(left)])
            below = lower[index64(left)] + x * (lower[index64(left + 1)] - lower[index64(left)])
            out[row, column] = above + y * (below - above)
            place += along
    return True


@inline
def _products(patch: Array, own: Array, slope_x: Array, slope_y: Array) -> tuple[float, float, float, float]:
    """Of a patch, less its mean, with itself and with three others whose means are zero."""
    total = squares = with_own = with_x = with_y = 0.0
    for row in range(_SIDE):
        for column in range(_SIDE):
            value = patch[row, column] - patch[0, 0]  # So that a bright ground costs no digits.
            total += value
            squares += value * value
            with_own += value * own[row, column]
            with_x += value * slope_x[row, column]
            with_y += value * slope_y[row, column]
    return squares - total * total / patch.size, with_own, with_x, with_y


@inline
def _differentiate(framed: Array, own: Array, slope_x: Array, slope_y: Array) -> None:
    """From a patch with a frame of one pixel: the patch and its slopes, each less its mean."""
    total = total_x = total_y = 0.0
    for row in range(_SIDE):
        for column in range(_SIDE):
            own[row, column] = framed[row + 1, column + 1]
            slope_x[row, column] = (framed[row + 1, column + 2] - framed[row + 1, column]) / 2
            slope_y[row, column] = (framed[row + 2, column + 1] - framed[row, column + 1]) / 2
            total += own[row, column]
            total_x += slope_x[row, column]
            total_y += slope_y[row, column]
    mean, mean_x, mean_y = total / own.size, total_x / own.size, total_y / own.size
    for row in range(_SIDE):
        for column in range(_SIDE):
            own[row, column] -= mean
            slope_x[row, column] -= mean_x
            slope_y[row, column] -= mean_y


def track(first: Patches, other: Patches, decoy: float) -> Tracked:
    """How far each patch of `other` must move to fit the same one of `first`.

    With a `decoy`, each starts that many steps off, in the direction in which that shows least. It is then tracked and
    reported as if it had started in its right place, which tells how often a wrong pose would pass.
    """
    count = len(first.centres)
    tracked = Tracked(np.zeros(count, np.complex128), np.full(count, np.nan), np.zeros(count))
    run(_track, first, other, decoy, tracked, seconds=1e-5 * count, cancel=None)
    return tracked


@kernel
def _track(ticket: Array, first: Patches, other: Patches, decoy: float, tracked: Tracked) -> int:
    framed = np.empty((_SIDE + 2, _SIDE + 2))
    own, slope_x, slope_y, theirs = np.empty((4, _SIDE, _SIDE))
    for number in tasks(ticket, len(first.centres)):
        if not _sample(first, number, 0j, framed):
            continue
        _differentiate(framed, own, slope_x, slope_y)
        xx, own_x, _, xy = _products(slope_x, own, slope_x, slope_y)
        yy, own_y, _, _ = _products(slope_y, own, slope_x, slope_y)
        energy = _products(own, own, slope_x, slope_y)[0]
        determinant = xx * yy - xy * xy
        if not determinant > _LEAST_CORNER * (xx + yy) ** 2 or not energy > 0:
            continue
        tracked.sharpness[number] = ((xx + yy) / 2 - math.hypot((xx - yy) / 2, xy)) / energy
        steepest = math.atan2(2 * xy, xx - yy) / 2
        start, move = decoy * complex(-math.sin(steepest), math.cos(steepest)), 0j

        for attempt in range(_MOST_MOVES):
            if not _sample(other, number, start + move, theirs) or square(move) > _STRAYED**2:
                tracked.likeness[number] = 0.0 if attempt else np.nan
                break
            their_energy, with_own, with_x, with_y = _products(theirs, own, slope_x, slope_y)
            if not their_energy > 0:
                tracked.likeness[number] = 0.0
                break
            gain = math.sqrt(energy / their_energy)
            tracked.likeness[number] = gain * with_own / energy
            pull_x, pull_y = gain * with_x - own_x, gain * with_y - own_y
            change = complex(yy * pull_x - xy * pull_y, xx * pull_y - xy * pull_x) / determinant
            move -= change
            if square(change) < _SETTLED**2:
                break
        tracked.moves[number] = move
    return 0
