"""One attempt at a pose: lay a pair of template points on every scene pair of a fitting length, and see who else lands.

No tolerance is asked for, because the scene sets one: further than a fraction of its spacing, a near miss means
nothing. Each pose is dropped as soon as its misses outweigh its hits. The best few are fitted to the template
round the pair, and then to more and more of it.
"""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import index64, inline, kernel, signed
from minsum.matching.growing import grow, sharpen
from minsum.matching.points import square
from minsum.matching.poses import Search, new_claims
from minsum.matching.scene import Scene, cell_of, find_near, rough_density
from minsum.tickets import stopped

# Work is counted, so that the answer does not depend on the machine. A unit is one or two nanoseconds.
PAIR_WORK, SCREEN_WORK = 1, 10
_PROBE_WORK, _LOOKUP_WORK = 50, 70
_CELLS_PER_TOLERANCE = 3.0
_PROBES = 24  # Template points that a pose is tested on.
_SCREENS = 4  # The first of them, of which two must land.
_HIT_RATE = 0.75  # Of a right pose's probes.
_RARE, _RARE_HIT_RATE = 0.03, 0.45  # If few land by chance, one screen is enough, and more probes may miss.
_HOPELESS = -3.2
_FIRST_PART = 8  # The points that a pose is first fitted to, at least.
_CLEAR_EVIDENCE = 14.0


class Attempt(NamedTuple):
    number: int  # Picks the pair.
    patch: int  # The pair is drawn from this many neighbours: few survive a small overlap, and many survive noise.
    low: float  # The band of scales.
    high: float
    tolerance: float
    mirrored: bool
    skew: complex  # The template is first stretched: t becomes t + skew * conj(t).
    refined: int  # The number of poses to refine.


class _Base(NamedTuple):
    """The pair and the probes, mirrored and stretched as the attempt says, about the pair's middle."""

    span: complex
    probes: Array


class _Screening(NamedTuple):
    fineness: float  # Cells of the fine grid to a spacing.
    screens: Array  # In those cells, relative to the pair.
    needed: int


@kernel
def mark_near(scene: Scene, tolerance: float) -> Array:
    """A fine grid that wraps round, and is 1 within the tolerance of a scene point; less far where they are crowded."""
    fineness = _CELLS_PER_TOLERANCE / tolerance
    side = 64
    while side < min(4096, 1.1 * math.sqrt(len(scene.points)) * min(fineness, 60)):
        side *= 2
    near, mask = np.zeros((side, side), np.uint8), side - 1
    for point in scene.points:
        x, y = cell_of(point.real * fineness), cell_of(point.imag * fineness)
        squared_radius = _CELLS_PER_TOLERANCE**2 / rough_density(scene, point) + 1
        reach = int(math.sqrt(squared_radius))
        for dy in range(-reach, reach + 1):
            half = int(math.sqrt(squared_radius - dy * dy))
            for dx in range(-half, half + 1):
                near[index64((y + dy) & mask), index64((x + dx) & mask)] = 1
    return near


@kernel
def _nearest_first(template: Array, centre: complex) -> Array:
    """A counting sort by the log of the distance, fine enough for ordering probes."""
    bins, starts = np.empty(len(template), np.int64), np.zeros(257, np.int64)
    farthest = 1e-300
    for point in template:
        farthest = max(farthest, square(point - centre))
    for at in range(len(template)):
        bins[at] = int(max(0.0, 255 + 12 * math.log(square(template[at] - centre) / farthest + 1e-300)))
        starts[bins[at] + 1] += 1
    for at in range(256):
        starts[at + 1] += starts[at]
    ordered = np.empty(len(template), np.complex128)
    for at in range(len(template)):
        ordered[starts[bins[at]]] = template[at]
        starts[bins[at]] += 1
    return ordered


@kernel
def _arrange(template: Array, number: int, patch: int) -> Array:
    """The template in the order in which a pose is tried on it: a pair, probes from its patch, and the rest."""
    first = second = template[int(number * 0.6180339887 % 1 * len(template))]
    neighbours = _nearest_first(template, first)
    for draw in range(3):  # The farthest of a few, spread evenly without being random.
        other = neighbours[1 + int((3 * number + draw + 1) * 0.7548776662 % 1 * (patch - 1))]
        if square(other - first) > square(second - first):
            second = other
    ordered, filled = np.empty(len(template), np.complex128), 2
    ordered[0], ordered[1] = first, second
    by_distance, stride = _nearest_first(template, (first + second) / 2), max(1, patch // _PROBES)
    for wanted in (True, False):
        for at in range(len(by_distance)):
            is_probe = at % stride == 0 and at < patch
            if is_probe == wanted and by_distance[at] != first and by_distance[at] != second and filled < len(ordered):
                ordered[filled] = by_distance[at]
                filled += 1
    return ordered[:filled]


@inline
def _deformed(attempt: Attempt, point: complex) -> complex:
    own = point.conjugate() if attempt.mirrored else point
    return own + attempt.skew * own.conjugate()


@inline
def _is_near(near: Array, place: complex) -> int:
    """`place` is in cells of `near`."""
    mask = len(near) - 1
    return signed(near[index64(math.floor(place.imag) & mask), index64(math.floor(place.real) & mask)])


@inline
def _support(near: Array, probes: Array, turn: complex, centre: complex, hit: float, miss: float) -> tuple[float, int]:
    """The log odds of the best run of probes from the first, and its length. Later ones may be beyond the scene."""
    score = peak = 0.0
    length = 0
    for at in range(len(probes)):
        score += hit if _is_near(near, turn * probes[at] + centre) else miss
        if score > peak:
            peak, length = score, at + 1
        if at >= 2 and score < _HOPELESS:
            break
    return peak, length


@inline
def _screen(points: Array, first: int, partners: Array, near: Array, screening: _Screening, passed: Array) -> int:
    """List the pairs, as ±partner by their direction, on which enough screens land. It never branches."""
    fineness, screens, needed = screening
    count = 0
    for partner in partners:
        centre = (points[index64(partner)] + points[first]) * (0.5 * fineness)
        span = points[index64(partner)] - points[first]
        one_way = other_way = 0
        for at in range(_SCREENS):
            offset = span * screens[at]
            one_way += _is_near(near, centre + offset)
            other_way += _is_near(near, centre - offset)
        passed[index64(count)] = partner
        count += one_way >= needed
        passed[index64(count)] = -partner
        count += other_way >= needed
    return count


@inline
def _snugness(scene: Scene, probes: Array, turn: complex, centre: complex, tolerance: float, found: Array) -> float:
    """From 0 to 1. It breaks ties, of which a nearly regular scene has thousands."""
    total = 0.0
    for probe in probes:
        place, least = turn * probe + centre, tolerance**2
        for at in range(find_near(scene, place, tolerance, tolerance, found)):
            least = min(least, square(scene.points[found[at]] - place))
        total += math.sqrt(least)
    return 1 - total / (tolerance * len(probes))


@kernel
def _scan(ticket: Array, scene: Scene, near: Array, attempt: Attempt, base: _Base, best: Array) -> int:
    """Fill `best` with the turns and middles under which most probes land, and count the work."""
    points, probes, tolerance = scene.points, base.probes, attempt.tolerance
    length, fineness = abs(base.span), _CELLS_PER_TOLERANCE / tolerance
    shortest, longest = max(attempt.low * length - tolerance, 0.0), attempt.high * length + tolerance
    chance = 1 - math.exp(-3.6 * max(tolerance**2, _CELLS_PER_TOLERANCE**2 * len(points) / near.size))
    hit_rate = _RARE_HIT_RATE if chance < _RARE else _HIT_RATE
    hit = math.log(max(hit_rate / chance, 1.3))
    miss = math.log(min((1 - hit_rate) / (1 - chance), 0.6))

    per_span = base.span.conjugate() / length**2
    screens = np.empty(_SCREENS, np.complex128)
    for at in range(_SCREENS):  # With fewer probes than that, the pair's own end stands in, and always lands.
        screens[at] = (probes[at] if at < len(probes) else base.span * 0.5) * per_span * fineness
    screening = _Screening(fineness, screens, 1 if chance < _RARE else 2)
    partners, passed = np.empty(len(points) + 1, np.int64), np.empty(2 * len(points) + 2, np.int64)

    end = work = 0
    for first in range(len(points)):
        if stopped(ticket):
            break
        while end < len(points) and points[end].real <= points[first].real + longest:
            end += 1
        count = 0
        for second in range(first + 1, end):
            distance = square(points[index64(second)] - points[first])
            partners[index64(count)] = second
            count += (shortest**2 < distance) & (distance < longest**2)
        survivors = _screen(points, first, partners[:count], near, screening, passed)
        work += PAIR_WORK * (end - first) + SCREEN_WORK * count + _PROBE_WORK * survivors
        for at in range(survivors):
            second = abs(passed[at])
            centre = (points[second] + points[first]) * 0.5
            turn = (points[second] - points[first]) * per_span
            size = math.sqrt(square(turn))
            turn *= math.copysign(min(max(size, attempt.low), attempt.high) / size, passed[at])
            score, run = _support(near, probes, turn * fineness, centre * fineness, hit, miss)
            rank = len(best) - 1
            if not run or score + 1 <= best[rank].evidence:
                continue
            score += _snugness(scene, probes[:run], turn, centre, tolerance, partners)
            work += _LOOKUP_WORK * run
            if score > best[rank].evidence:
                while rank and best[rank - 1].evidence < score:
                    best[rank] = best[rank - 1]
                    rank -= 1
                best[rank].turn, best[rank].shift, best[rank].evidence = turn, centre, score
    return work


@kernel
def propose(ticket: Array, search: Search, scene: Scene, near: Array, attempt: Attempt, best: Array) -> int:
    """Fill `best` with refined poses, of evidence -inf where there are fewer, and count the work."""
    ordered = _arrange(search.template, attempt.number, attempt.patch)
    middle = (ordered[0] + ordered[1]) / 2
    probes = np.empty(min(_PROBES, len(ordered) - 2), np.complex128)
    for at in range(len(probes)):
        probes[at] = _deformed(attempt, ordered[at + 2] - middle)
    for rank in range(len(best)):
        best[rank].evidence = -np.inf
    work = _scan(ticket, scene, near, attempt, _Base(_deformed(attempt, ordered[1] - ordered[0]), probes), best)

    claims = new_claims(len(ordered), len(scene.points))
    first_part = max(_FIRST_PART, min(attempt.patch, _PROBES + 2))
    needed = 0.0
    for rank in range(len(best)):
        pose, support = best[rank], best[rank].evidence
        if support < needed or stopped(ticket):
            pose.evidence = -np.inf
            continue
        pose.skew = pose.turn * attempt.skew
        pose.shift -= pose.turn * _deformed(attempt, middle)
        pose.mirrored, pose.anchor = attempt.mirrored, middle
        pose.xx, pose.xy, pose.yy = (0.45 * attempt.tolerance) ** 2, 0.0, (0.45 * attempt.tolerance) ** 2
        work += grow(search, ordered, first_part, scene, best[rank:], claims)
        if pose.evidence > 0:
            sharpen(search, scene, best[rank:], claims)
        if pose.evidence > _CLEAR_EVIDENCE and not search.elastic:
            needed = max(needed, 0.7 * support)  # Only a pose with nearly as much could be a rival.
        elif pose.evidence < 0 and rank >= attempt.refined // 4:
            needed = max(needed, 0.9 * support)  # From here on they are chance, but for ties.
    return work


@kernel
def keep_best(kept: Array, poses: Array, radius: float) -> None:
    """Rank each pose among the best so far, in place of any that puts a template of this radius in the same place."""
    for number in range(len(poses)):
        pose, rank = poses[number], len(kept) - 1
        for other in range(len(kept) - 1, -1, -1):
            apart = abs(kept[other].turn - pose.turn) * radius + abs(kept[other].shift - pose.shift)
            if kept[other].mirrored == pose.mirrored and apart < 0.1 * min(1.0, abs(pose.turn) * radius):
                rank = other
        if pose.evidence > kept[rank].evidence:
            while rank and kept[rank - 1].evidence < pose.evidence:
                kept[rank] = kept[rank - 1]
                rank -= 1
            kept[rank] = poses[number]
