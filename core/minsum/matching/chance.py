"""Corrects the evidence for scenes whose clutter has structure: strips, curves, clumps or a grid of coordinates.

The evidence takes clutter to be evenly scattered. So the matched figure is laid on other pairs of the
scene, as a decoy, to see how often its points land on something there. If that is clearly more often
than on scattered points, each match is worth that much less.

True copies of the pattern make decoys land too. But copies share no points, so of a figure of m points at most
one start in m can begin a copy. Up to that many decoys that fit throughout are left out. Structure helps far more.
"""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel
from minsum.matching.points import square
from minsum.matching.scene import Scene, find_near

_STARTS = 128  # Scene points to lay decoys from.
_MOST_DECOYS = 150
_PROBES = 14
_DOUBT = 7.0  # Nats: one rate describes such a scene only roughly.
_REACH = 2.5  # Standard deviations of the noise.
_COPY_SHARE, _COPY_REACH = 0.7, 3.0  # A decoy may be a copy if this share of it lands within so many times that.
_OFTEN = 0.06  # For a probe to land.


class _Figure(NamedTuple):
    chosen: Array
    length: float  # Of a pair of its points.
    probes: Array  # Others, relative to that pair.


class _Tally(NamedTuple):
    starts: int
    decoys: int
    landed: int
    together: int  # Pairs of one decoy's probes that both landed. That picks out the decoys that line up.


@inline
def _excess(observed: float, expected: float) -> float:
    """In nats; zero unless it is well beyond chance."""
    return math.log(observed / (expected + 1e-300)) if observed > 7 + expected + 4 * math.sqrt(expected) else 0.0


@inline
def _lands(scene: Scene, taken: Array, place: complex, radius: float, first: int, second: int, found: Array) -> bool:
    for at in range(find_near(scene, place, radius, radius, found)):
        other = found[at]
        if square(scene.points[other] - place) <= radius**2 and other != first and other != second and not taken[other]:
            return True
    return False


@inline
def _landings(scene: Scene, taken: Array, figure: _Figure, first: int, second: int, radius: float, found: Array) -> int:
    origin, span = scene.points[first], scene.points[second] - scene.points[first]
    landed = 0
    for probe in figure.probes:
        landed += _lands(scene, taken, origin + probe * span, radius, first, second, found)
    return landed


@inline
def _lay_decoys(scene: Scene, taken: Array, figure: _Figure, radius: float, found: Array) -> _Tally:
    """On unmatched pairs of the figure's length."""
    points = scene.points
    shortest, longest = max(figure.length - radius, 0.0), figure.length + radius
    starts = decoys = landed = together = copies = copies_landed = copies_together = 0
    for draw in range(min(_STARTS, len(points))):
        first = draw * 7919 % len(points)  # A prime step spreads them over the scene.
        if taken[first] or decoys == _MOST_DECOYS:
            continue
        starts += 1
        for at in range(find_near(scene, points[first], longest, longest, found[0])):
            second = found[0, at]
            fits = shortest**2 < square(points[second] - points[first]) < longest**2
            if decoys == _MOST_DECOYS or not fits or taken[second]:
                continue
            hits = _landings(scene, taken, figure, first, second, radius, found[1])
            if hits and copies < 1 + starts / len(figure.chosen) + 2 * math.sqrt(starts / len(figure.chosen)):
                # A copy has noise of its own, and its pair is no more exact than its other points.
                roughly = _landings(scene, taken, figure, first, second, _COPY_REACH * radius, found[1])
                if roughly > _COPY_SHARE * len(figure.probes):
                    copies += 1
                    copies_landed += hits
                    copies_together += hits * (hits - 1)
            decoys += 1
            landed += hits
            together += hits * (hits - 1)
    if landed - copies_landed > _OFTEN * (decoys - copies) * len(figure.probes):
        return _Tally(starts, decoys, landed, together)  # Here a decoy that fits throughout is no surprise.
    return _Tally(starts, decoys - copies, landed - copies_landed, together - copies_together)


@inline
def _companion_penalty(scene: Scene, taken: Array, matched: Array, radius: float, found: Array) -> float:
    """Where points come in close pairs anyway, matching both of one is a single coincidence."""
    tried = accompanied = doubled = 0
    for first in range(0, len(taken), max(1, len(taken) // _STARTS)):
        if not taken[first]:
            tried += 1
            accompanied += _lands(scene, taken, scene.points[first], radius, first, first, found)
    for point in matched:
        for at in range(find_near(scene, scene.points[point], radius, radius, found)):
            if taken[found[at]] and found[at] < point:
                doubled += 1
                break
    return doubled * _excess(accompanied, tried * math.pi * radius**2)


@kernel
def _decoy_penalty(scene: Scene, taken: Array, chosen: Array, matched: Array, radius: float, found: Array) -> float:
    count = len(matched)
    # The base spans the middle half of the figure: long enough to fix a direction, short enough to fit elsewhere.
    near, far = count // 4, count - 1 - count // 4
    origin = scene.points[matched[near]]
    span = scene.points[matched[far]] - origin
    probes = np.empty(min(_PROBES, count - 2), np.complex128)
    filled, log_density = 0, 0.0
    for at in range(0, count, max(1, (count - 2) // _PROBES)):
        if at != near and at != far and filled < len(probes):
            probes[filled] = (scene.points[matched[at]] - origin) / span
            log_density += math.log(max(scene.densities[matched[at]], 1.0))
            filled += 1
    chance = math.pi * radius**2 * math.exp(log_density / filled)
    figure = _Figure(chosen, abs(span), probes[:filled])
    starts, decoys, landed, together = _lay_decoys(scene, taken, figure, radius, found)

    land_often = _excess(landed, chance * filled * decoys)
    land_together = _excess(together / 2, chance * landed * (filled - 1) / 2)
    if not land_often and not land_together:
        return 0.0
    rate = max(landed / (filled * decoys), together / (landed * max(filled - 1, 1)))
    pair_excess = _excess(decoys, starts * 4 * math.pi * radius * (abs(span) + radius))
    expected = -math.log(1 - min(rate, 0.95))  # The points to a probe that would give that rate.
    excess = max(0.0, math.log(expected / chance))
    return (count - 2) * excess + pair_excess + _DOUBT * min(excess, 1.0)


@kernel
def structure_penalty(scene: Scene, chosen: Array, noise: float) -> float:
    """The nats to take from the evidence for these matches."""
    taken, matched = np.zeros(len(scene.points), np.bool_), np.empty(len(chosen), np.int64)
    count = 0
    for point in chosen:
        if point >= 0 and not taken[point]:
            taken[point], matched[count] = True, point
            count += 1
    if count < 3:
        return 0.0
    found = np.empty((2, len(scene.points) + 1), np.int64)
    paired = _companion_penalty(scene, taken, matched[:count], _REACH * noise, found[0])
    return max(paired, _decoy_penalty(scene, taken, chosen, matched[:count], _REACH * noise, found))
