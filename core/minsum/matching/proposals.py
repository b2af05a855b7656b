"""Proposes poses: lay a pair of template points on every scene pair of a fitting length, and see who else lands.

No tolerance is asked for, because the scene sets one: further than a fraction of its spacing, a
near miss means nothing. Each pose is dropped as soon as its misses outweigh its hits.
"""

import math

import numpy as np

from minsum.arrays import Array
from minsum.jit import index64, inline, kernel, signed
from minsum.matching.points import square
from minsum.matching.poses import POSE, Claims, Search, refine
from minsum.matching.scene import Scene, cell_of, find_near
from minsum.tickets import stopped

KEPT = 4
_CELLS_PER_TOLERANCE = 3.0
_PROBES = 24  # Template points that a pose is tested on.
_HIT_RATE = 0.75  # Of a right pose's probes.
_HOPELESS = -3.2
_CONVINCING = 7.0


@inline
def _stamp(scene: Scene, tolerance: float, near: Array) -> None:
    """Mark the cells of a fine grid that lie within the tolerance of a scene point."""
    mask, fineness, reach = len(near) - 1, _CELLS_PER_TOLERANCE / tolerance, int(_CELLS_PER_TOLERANCE)
    for point in scene.points:
        x, y = cell_of(point.real * fineness), cell_of(point.imag * fineness)
        for dy in range(-reach, reach + 1):
            half = int(math.sqrt(_CELLS_PER_TOLERANCE**2 + 1 - dy * dy))
            for dx in range(-half, half + 1):
                near[index64((y + dy) & mask), index64((x + dx) & mask)] = 1


@inline
def _choose_base(template: Array, attempt: int, draws: int, probes: Array) -> tuple[complex, complex]:
    """The middle and span of a pair that is far apart, and the points nearest that middle as probes."""
    count = len(template)
    first = second = int(attempt * 0.6180339887 % 1 * count)
    for draw in range(draws):  # The farthest of a few others, spread evenly without being random.
        other = (first + 1 + int((3 * attempt + draw + 1) * 0.7548776662 % 1 * (count - 1))) % count
        if square(template[other] - template[first]) > square(template[second] - template[first]):
            second = other
    middle, filled = (template[first] + template[second]) / 2, 0
    stride = max(1, (count - 2) // len(probes))
    for own in range(0, count, stride):
        if own != first and own != second and filled < len(probes):
            place, offset = filled, template[own] - middle
            while place and square(probes[place - 1]) > square(offset):
                probes[place] = probes[place - 1]
                place -= 1
            probes[place] = offset
            filled += 1
    for at in range(filled, len(probes)):
        probes[at] = probes[at - 1]
    return middle, template[second] - template[first]


@inline
def _is_near(near: Array, place: complex) -> int:
    """`place` is in cells of `near`."""
    mask = len(near) - 1
    return signed(near[index64(math.floor(place.imag) & mask), index64(math.floor(place.real) & mask)])


@inline
def _support(near: Array, probes: Array, turn: complex, centre: complex, hit: float, miss: float) -> float:
    score = 0.0
    for at in range(len(probes)):
        score += hit if _is_near(near, turn * probes[at] + centre) else miss
        if at >= 2 and score < _HOPELESS:
            return -np.inf
    return score


@inline
def _screen(
    points: Array, first: int, partners: Array, near: Array, fineness: float, screens: Array, passed: Array
) -> int:
    """List the pairs, as ±partner by their direction, on which two of the first four probes land. It never branches."""
    count = 0
    for partner in partners:
        centre, span = (
            (points[index64(partner)] + points[first]) * (0.5 * fineness),
            points[index64(partner)] - points[first],
        )
        one_way = other_way = 0
        for at in range(4):
            offset = span * screens[at]
            one_way, other_way = one_way + _is_near(near, centre + offset), other_way + _is_near(near, centre - offset)
        passed[index64(count)] = partner
        count += one_way >= 2
        passed[index64(count)] = -partner
        count += other_way >= 2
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


@inline
def _scan(
    ticket: Array,
    search: Search,
    scene: Scene,
    near: Array,
    tolerance: float,
    span: complex,
    probes: Array,
    screens: Array,
    partners: Array,
    passed: Array,
    best: Array,
) -> None:
    """Fill `best` with the best supported poses for one base, whose middle is taken as the origin."""
    points, length, fineness = scene.points, abs(span), _CELLS_PER_TOLERANCE / tolerance
    shortest, longest = max(search.low * length - tolerance, 0.0), search.high * length + tolerance
    chance = 1 - math.exp(-3.6 * tolerance**2)
    hit, miss = math.log(max(_HIT_RATE / chance, 1.3)), math.log(min((1 - _HIT_RATE) / (1 - chance), 0.6))
    end, unit = 0, span.conjugate() / length**2
    for at in range(4):  # With fewer probes than that, the pair's own end stands in, and always lands.
        screens[at] = (probes[at] if at < len(probes) else span * 0.5) * unit * fineness
    for first in range(len(points)):
        if stopped(ticket):
            return
        while end < len(points) and points[end].real <= points[first].real + longest:
            end += 1
        count = 0
        for second in range(first + 1, end):
            distance = square(points[index64(second)] - points[first])
            partners[index64(count)] = second
            count += (shortest**2 < distance) & (distance < longest**2)
        for at in range(_screen(points, first, partners[:count], near, fineness, screens, passed)):
            second = abs(passed[at])
            centre, turn = (points[second] + points[first]) * 0.5, (points[second] - points[first]) * unit
            size = math.sqrt(square(turn))
            turn *= math.copysign(min(max(size, search.low), search.high) / size, passed[at])
            score, rank = _support(near, probes, turn * fineness, centre * fineness, hit, miss), len(best) - 1
            if score > 0 and score + 1 > best[rank].evidence:
                score += _snugness(scene, probes, turn, centre, tolerance, partners)
            if score > best[rank].evidence:
                while rank and best[rank - 1].evidence < score:
                    best[rank] = best[rank - 1]
                    rank -= 1
                best[rank].turn, best[rank].shift, best[rank].evidence = turn, centre, score


@inline
def _keep(kept: Array, poses: Array, number: int, radius: float) -> None:
    """Rank a pose among the best so far, in place of any that is nearly the same."""
    pose, rank = poses[number], len(kept) - 1
    for other in range(len(kept) - 1, -1, -1):
        apart = abs(kept[other].turn - pose.turn) * radius + abs(kept[other].shift - pose.shift)
        if kept[other].mirrored == pose.mirrored and apart < 0.1:
            rank = other
    if pose.evidence > kept[rank].evidence:
        while rank and kept[rank - 1].evidence < pose.evidence:
            kept[rank] = kept[rank - 1]
            rank -= 1
        kept[rank] = poses[number]


@kernel
def propose(
    ticket: Array, search: Search, scene: Scene, claims: Claims, tolerance: float, bases: int, refined: int, kept: Array
) -> int:
    """Try up to `bases` pairs, refining the `refined` best poses of each into `kept`. 1 if it stopped convinced."""
    side = 64
    while side < min(4096, 1.1 * math.sqrt(len(scene.points)) * _CELLS_PER_TOLERANCE / tolerance):
        side *= 2
    near = np.zeros((side, side), np.uint8)
    screens, passed = np.empty(4, np.complex128), np.empty(2 * len(scene.points) + 2, np.int64)
    _stamp(scene, tolerance, near)
    template, best = search.template, np.zeros(refined, POSE)
    probes, radius = np.empty(min(_PROBES, len(template) - 2), np.complex128), 0.0
    for point in template:
        radius = max(radius, abs(point))
    # Over a range of scales, the work grows with the square of the pair's length.
    draws = 1 if search.high > 2 * search.low and not search.elastic else 3
    for attempt in range(bases):
        middle, span = _choose_base(template, attempt, draws, probes)
        for mirrored in range(1 + search.mirror):
            if mirrored:
                middle, span = middle.conjugate(), span.conjugate()
                for at in range(len(probes)):
                    probes[at] = probes[at].conjugate()
            for rank in range(refined):
                best[rank].evidence = -np.inf
            _scan(ticket, search, scene, near, tolerance, span, probes, screens, claims.found[0], passed, best)
            for rank in range(refined):
                pose = best[rank]
                if pose.evidence > -np.inf and not stopped(ticket):
                    pose.skew, pose.shift, pose.mirrored = 0j, pose.shift - pose.turn * middle, mirrored
                    pose.xx, pose.xy, pose.yy = (0.45 * tolerance) ** 2, 0.0, (0.45 * tolerance) ** 2
                    refine(search, scene, best, rank, claims, 40 if search.elastic else 15)
                    _keep(kept, best, rank, radius)
                    if (
                        not search.elastic
                        and kept[0].evidence > 2 * _CONVINCING
                        and kept[0].matched > 0.9 * len(template)
                    ):
                        break
        complete = kept[0].matched >= (0.95 if search.elastic else 0.7) * len(template)
        if kept[0].evidence > _CONVINCING * (4 if search.elastic else 1) and (complete or attempt >= bases // 3):
            return 1
    return 0
