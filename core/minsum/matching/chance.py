"""Corrects the evidence for scenes whose clutter has structure: strips, curves, clumps or a grid of coordinates.

The evidence takes clutter to be evenly scattered. So the matched figure is laid on other pairs of the
scene, as a decoy, to see how often its points land on something there. If that is clearly more often
than on scattered points, each match is worth that much less.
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
    """In nats; zero unless it is well beyond chance, and beyond a few true copies of the pattern."""
    return math.log(observed / expected) if observed > 7 + expected + 4 * math.sqrt(expected) else 0.0


@inline
def _lands(scene: Scene, taken: Array, place: complex, radius: float, first: int, second: int, found: Array) -> bool:
    for at in range(find_near(scene, place, radius, radius, found)):
        other = found[at]
        if square(scene.points[other] - place) <= radius**2 and other != first and other != second and not taken[other]:
            return True
    return False


@inline
def _lay_decoys(
    scene: Scene, taken: Array, length: float, probes: Array, radius: float, found: Array, hits: Array
) -> tuple[int, int]:
    """On unmatched pairs of this length. `probes` are relative to the pair. Counts the starts tried and the decoys."""
    points, starts, decoys = scene.points, 0, 0
    for draw in range(min(_STARTS, len(points))):
        first = draw * 7919 % len(points)  # A prime step spreads them over the scene.
        if taken[first] or decoys == len(hits):
            continue
        starts += 1
        for at in range(find_near(scene, points[first], length + radius, length + radius, found[0])):
            second = found[0, at]
            span = points[second] - points[first]
            if (
                decoys < len(hits)
                and max(length - radius, 0.0) ** 2 < square(span) < (length + radius) ** 2
                and not taken[second]
            ):
                for probe in range(len(probes)):
                    hits[decoys, probe] = _lands(
                        scene, taken, points[first] + probes[probe] * span, radius, first, second, found[1]
                    )
                decoys += 1
    return starts, decoys


@inline
def _companion_penalty(scene: Scene, taken: Array, matched: Array, radius: float, found: Array) -> float:
    """Where points come in close pairs anyway, matching both of one is a single coincidence."""
    tried = accompanied = doubled = 0
    for first in range(0, len(taken), max(1, len(taken) // _STARTS)):
        if not taken[first]:
            tried, accompanied = (
                tried + 1,
                accompanied + _lands(scene, taken, scene.points[first], radius, first, first, found),
            )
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
    origin, span = scene.points[matched[near]], scene.points[matched[far]] - scene.points[matched[near]]
    probes, filled, density = np.empty(min(_PROBES, count - 2), np.complex128), 0, 0.0
    for at in range(0, count, max(1, (count - 2) // _PROBES)):
        if at != near and at != far and filled < len(probes):
            probes[filled] = (scene.points[matched[at]] - origin) / span
            density += math.log(max(scene.densities[matched[at]], 1.0))
            filled += 1
    hits = np.empty((_MOST_DECOYS, filled), np.bool_)
    starts, decoys = _lay_decoys(scene, taken, abs(span), probes[:filled], radius, found, hits)
    chance = math.pi * radius**2 * math.exp(density / filled)

    # How often a probe lands, given that another of the same decoy has: that picks out the decoys that line up.
    landed = together = telling = 0
    for decoy in range(decoys):
        own = 0
        for probe in range(filled):
            own += hits[decoy, probe]
        if (
            own < filled or filled < 6 or decoys > _MOST_DECOYS // 2
        ):  # A rare decoy that fits everywhere is a true copy.
            landed, together, telling = landed + own, together + own * (own - 1), telling + 1
    if not _excess(landed, chance * filled * telling + 1e-300) and not _excess(
        together / 2, chance * landed * (filled - 1) / 2 + 1e-300
    ):
        return 0.0
    rate = max(landed / (filled * telling), together / (landed * max(filled - 1, 1)))
    pair_excess = _excess(decoys, starts * 4 * math.pi * radius * (abs(span) + radius))
    expected = -math.log(1 - min(rate, 0.95))  # The points to a probe that would give that rate.
    excess = max(0.0, math.log(expected / chance))
    return (count - 2) * excess + pair_excess + _DOUBT * min(excess, 1.0)


@kernel
def structure_penalty(scene: Scene, chosen: Array, noise: float, found: Array) -> float:
    """The nats to take from the evidence for these matches."""
    taken, matched, count = np.zeros(len(scene.points), np.bool_), np.empty(len(chosen), np.int64), 0
    for point in chosen:
        if point >= 0 and not taken[point]:
            taken[point], matched[count] = True, point
            count += 1
    if count < 3:
        return 0.0
    paired = _companion_penalty(scene, taken, matched[:count], _REACH * noise, found[0])
    return max(paired, _decoy_penalty(scene, taken, matched[:count], _REACH * noise, found))
