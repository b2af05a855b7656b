"""Corrects the evidence for scenes whose clutter has structure: strips, curves, clumps or a grid of coordinates.

The evidence takes clutter to be evenly scattered. So the matched figure is laid on other pairs of the
scene, as a decoy, to see how often its points land on something there. If that is clearly more often
than on scattered points, each match is worth that much less.

True copies of the pattern make decoys land too. But copies share no points, so of a figure of m points at most
one start in m can begin a copy. That many of the best decoys are left out, whereas structure helps most of them.
"""

import math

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
def _lay_decoys(
    scene: Scene, taken: Array, length: float, probes: Array, radius: float, found: Array, tally: Array
) -> tuple[int, int]:
    """On unmatched pairs of this length, with `probes` relative to the pair. Counts the starts tried and the decoys.

    `tally[k]` counts the decoys on which k probes land.
    """
    points = scene.points
    shortest, longest = max(length - radius, 0.0), length + radius
    starts = decoys = 0
    for draw in range(min(_STARTS, len(points))):
        first = draw * 7919 % len(points)  # A prime step spreads them over the scene.
        if taken[first] or decoys == _MOST_DECOYS:
            continue
        starts += 1
        for at in range(find_near(scene, points[first], longest, longest, found[0])):
            second = found[0, at]
            span = points[second] - points[first]
            if decoys < _MOST_DECOYS and shortest**2 < square(span) < longest**2 and not taken[second]:
                landed = 0
                for probe in probes:
                    landed += _lands(scene, taken, points[first] + probe * span, radius, first, second, found[1])
                tally[landed] += 1
                decoys += 1
    return starts, decoys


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
def _decoy_penalty(scene: Scene, taken: Array, matched: Array, radius: float, found: Array) -> float:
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
    tally = np.zeros(filled + 1, np.int64)
    starts, decoys = _lay_decoys(scene, taken, abs(span), probes[:filled], radius, found, tally)

    # `together` counts pairs of probes that both land. That picks out the decoys that line up.
    sampled = len(scene.points) > _STARTS
    copies = int(starts / count + 1 + 2 * sampled * math.sqrt(starts / count))
    landed = together = telling = 0
    for hits in range(filled, -1, -1):
        excused = min(copies, tally[hits]) if 4 * hits > filled else 0
        copies -= excused
        telling += tally[hits] - excused
        landed += (tally[hits] - excused) * hits
        together += (tally[hits] - excused) * hits * (hits - 1)
    land_often = _excess(landed, chance * filled * telling)
    land_together = _excess(together / 2, chance * landed * (filled - 1) / 2)
    if not land_often and not land_together:
        return 0.0
    rate = max(landed / (filled * telling), together / (landed * max(filled - 1, 1)))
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
    return max(paired, _decoy_penalty(scene, taken, matched[:count], _REACH * noise, found))
