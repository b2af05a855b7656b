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
from minsum.matching.scene import Scene, find_near, list_nearest

_STARTS = 128  # Scene points to lay decoys from.
_MOST_DECOYS = 150
_PROBES = 14
_DOUBT = 7.0  # Nats: one rate describes such a scene only roughly.
_REACH = 2.5  # Standard deviations of the noise.
_COPY_SHARE, _COPY_REACH = 0.7, 3.0  # A decoy may be a copy if this share of it lands within so many times that.
_OFTEN = 0.06  # For a probe to land.
_EXACT = 0.08  # Noise, against the distance between neighbours, at which a whole copy is no accident.
_MOST_STARTS = 3000
_ALONG, _THIN, _FARTHEST = (
    4,
    0.12,
    8.0,
)  # A point is on a line if so many neighbours are, to this share of their spread.


class _Figure(NamedTuple):
    size: int  # Of the template.
    matched: int
    length: float  # Of a pair of its points.
    probes: Array  # Others, relative to that pair.
    density: float  # Of the clutter round it.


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
            if hits and copies < 1 + starts / figure.size + 2 * math.sqrt(starts / figure.size):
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
def _figure_of(scene: Scene, chosen: Array, matched: Array) -> _Figure:
    count = len(matched)
    # The pair spans the middle half of the figure: long enough to fix a direction, short enough to fit elsewhere.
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
    return _Figure(len(chosen), count, abs(span), probes[:filled], math.exp(log_density / filled))


@kernel
def _decoy_penalty(scene: Scene, taken: Array, figure: _Figure, radius: float, found: Array) -> float:
    count, filled = figure.matched, len(figure.probes)
    chance = math.pi * radius**2 * figure.density
    starts, decoys, landed, together = _lay_decoys(scene, taken, figure, radius, found)

    land_often = _excess(landed, chance * filled * decoys)
    land_together = _excess(together / 2, chance * landed * (filled - 1) / 2)
    if not land_often and not land_together:
        return 0.0
    rate = max(landed / (filled * decoys), together / (landed * max(filled - 1, 1)))
    pair_excess = _excess(decoys, starts * 4 * math.pi * radius * (figure.length + radius))
    expected = -math.log(1 - min(rate, 0.95))  # The points to a probe that would give that rate.
    excess = max(0.0, math.log(expected / chance))
    return (count - 2) * excess + pair_excess + _DOUBT * min(excess, 1.0)


@kernel
def _take_copies(scene: Scene, taken: Array, figure: _Figure, radius: float, found: Array) -> None:
    """Mark the points of every whole copy. One that is regular in itself makes many decoys land in part."""
    points = scene.points
    for first in range(min(len(points), _MOST_STARTS)):
        for at in range(find_near(scene, points[first], figure.length + radius, figure.length + radius, found[0])):
            second = found[0, at]
            span = points[second] - points[first]
            if taken[first] or taken[second] or abs(abs(span) - figure.length) > radius:
                continue
            if _landings(scene, taken, figure, first, second, radius, found[1]) == len(figure.probes):
                taken[first] = taken[second] = True
                for probe in figure.probes:
                    for other in range(find_near(scene, points[first] + probe * span, radius, radius, found[1])):
                        taken[found[1, other]] = True


@kernel
def _curve_penalty(scene: Scene, matched: Array, noise: float, found: Array) -> tuple[float, float]:
    """Where points lie along lines, laying line on line leaves only one coordinate to chance.

    Also returns the usual distance from a matched point to its nearest neighbour.
    """
    stride = 1 + len(matched) // _PROBES
    distances = np.empty(_ALONG + 1)
    tried = lined = 0
    penalty = gaps = 0.0
    for point in matched[::stride]:
        reach = 1.0
        list_nearest(scene, point, reach, found, distances)
        while distances[_ALONG] > reach**2 and reach < _FARTHEST:
            reach *= 2
            list_nearest(scene, point, reach, found, distances)
        tried += 1
        gaps += math.sqrt(min(distances[1], reach**2))
        if distances[_ALONG] == np.inf:
            continue
        spread, lopsided = 0.0, 0j
        for at in range(find_near(scene, scene.points[point], reach, reach, found)):
            offset = scene.points[found[at]] - scene.points[point]
            if square(offset) <= distances[_ALONG]:
                spread += square(offset)
                lopsided += offset * offset
        across = max(spread - abs(lopsided), 0.0) / 2
        if across < _THIN**2 * spread:
            lined += 1
            along_line = (_ALONG - 1) / (2 * math.sqrt(distances[_ALONG]))
            density = along_line / math.sqrt(2 * math.pi * (noise**2 + across / _ALONG))
            penalty += max(0.0, math.log(density / (scene.densities[point] or 1.0)))
    return (penalty * len(matched) / tried if 2 * lined > tried else 0.0), gaps / tried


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
    matched, radius = matched[:count], _REACH * noise
    paired = _companion_penalty(scene, taken, matched, radius, found[0])
    on_curves, gap = _curve_penalty(scene, matched, noise, found[0])
    figure = _figure_of(scene, chosen, matched)
    repeated = _decoy_penalty(scene, taken, figure, radius, found)
    if repeated and noise < _EXACT * gap:
        _take_copies(scene, taken, figure, _COPY_REACH * radius, found)
        rest = _decoy_penalty(scene, taken, figure, radius, found)
        repeated = rest if rest < repeated / 2 else repeated
    return max(paired, on_curves, repeated)
