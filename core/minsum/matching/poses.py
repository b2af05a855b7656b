"""Where the template lies in the scene, and how strongly the scene supports that.

Each template point is either missing or lies near its place, by a Gaussian whose size is learnt; all
other scene points are clutter. A point whose place is beyond the scene's edge says nothing either way.
Expectation-maximisation fits the pose, the noise and the share that is missing. The *evidence* is the
log odds of that against clutter alone, less the freedom of the pose.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel
from minsum.matching.points import NEIGHBOURS, square
from minsum.matching.scene import Scene, density_at, find_near, is_within

POSE = np.dtype(
    [
        ("turn", np.complex128),  # A template point t goes to turn * t + skew * conj(t) + shift,
        ("skew", np.complex128),
        ("shift", np.complex128),
        ("mirrored", np.float64),  # once it has been mirrored, if this is 1.
        ("xx", np.float64),  # The noise's covariance.
        ("xy", np.float64),
        ("yy", np.float64),
        ("anchor", np.complex128),  # The pose was fitted to the template within `extent` of this point.
        ("extent", np.float64),
        ("matched", np.float64),  # The expected number of matches.
        ("evidence", np.float64),
    ]
)
CANDIDATES = 8
LEAST_MISSING, MOST_MISSING = 0.03, 0.75
MOST_SKEW = 0.55  # Of the turn: the template may be stretched 3.4 times.
LEAST_SHARE = 0.4  # Of the smaller set, that must match within the part that both cover.
FEWEST_IN_PART = 5  # Matches, if that is less than such a share of the whole set.
PARTIAL_COST = 5.0  # Nats, for the many more poses in which the template sticks out of the scene.
_USUAL_SKEW = 0.1
_MOST_ASPECT = 30.0  # Of the noise: a change of viewpoint moves points along one direction only.
_MOST_NOISE, _MOST_OWN_NOISE = 0.8, 0.5  # In the spacings of the scene and of the template. More would mean nothing.
_SHARP = 25.0  # Nats.
_NOISE_CHOICES = 2.0  # Nats, for having picked the size of the noise and the share that is missing.
_REACH = 4.0  # Of a claim, in standard deviations.
_STEPS_TO_HOPE = 25  # A pose is given up if so many steps like its last would leave it without evidence.
_SURE_CLAIM = 10.0  # Odds that leave a rival no chance of the same scene point.


class Search(NamedTuple):
    template: Array  # Centred, in the scene's units.
    radius: float  # Its root mean square distance from the centre.
    low: float  # The range of scales.
    high: float
    elastic: bool
    mirror: bool
    least_noise: float


class Claims(NamedTuple):
    """For each template point, its likeliest scene points and their odds against being clutter."""

    points: Array  # -1 where there are fewer.
    odds: Array
    seen: Array  # Whether its place is in or near the scene.
    owners: Array  # For each scene point, the template point with the strongest claim, and that claim.
    strongest: Array
    found: Array  # Scratch: two lists of scene points, and the distances to one's neighbours.
    least: Array


@kernel
def new_claims(own_count: int, scene_count: int) -> Claims:
    return Claims(
        np.empty((own_count, CANDIDATES), np.int64),
        np.empty((own_count, CANDIDATES)),
        np.empty(own_count, np.bool_),
        np.empty(scene_count, np.int64),
        np.empty(scene_count),
        np.empty((2, scene_count + 1), np.int64),
        np.empty(NEIGHBOURS + 1),
    )


@inline
def own_spacing(search: Search) -> float:
    """The template's, if its points were spread evenly over a square."""
    return search.radius * math.sqrt(6 / len(search.template))


def is_sharp(search: Search, size: float, matched: float, noise: float) -> bool:
    """Whether so many points fit so closely that the template, mirrored or turned, could not do so by accident."""
    return bool(matched * math.log((size * own_spacing(search) / noise) ** 2 / (2 * math.pi * math.e)) > _SHARP)


@inline
def placed(pose: Any, point: complex) -> complex:
    own = point.conjugate() if pose.mirrored else point
    place: complex = pose.turn * own + pose.skew * own.conjugate() + pose.shift
    return place


@inline
def _find_claims(template: Array, scene: Scene, pose: Any, reach: float, claims: Claims) -> None:
    determinant = pose.xx * pose.yy - pose.xy**2
    peak = 1 / (2 * math.pi * math.sqrt(determinant))
    reach_x, reach_y = reach * math.sqrt(pose.xx), reach * math.sqrt(pose.yy)
    for own in range(len(template)):
        place = placed(pose, template[own])
        points, odds = claims.points[own], claims.odds[own]
        for rank in range(CANDIDATES):
            points[rank], odds[rank] = -1, 0.0
        for at in range(find_near(scene, place, reach_x, reach_y, claims.found[0])):
            point = claims.found[0, at]
            x, y = (scene.points[point] - place).real, (scene.points[point] - place).imag
            distance = (pose.yy * x * x - 2 * pose.xy * x * y + pose.xx * y * y) / determinant
            if distance > reach * reach:
                continue
            value = peak * math.exp(-distance / 2) / density_at(scene, point, claims.found[1], claims.least)
            rank = CANDIDATES - 1
            if value > odds[rank]:
                while rank and odds[rank - 1] < value:
                    points[rank], odds[rank] = points[rank - 1], odds[rank - 1]
                    rank -= 1
                points[rank], odds[rank] = point, value
                claims.strongest[point] = 0.0
        claims.seen[own] = odds[0] > 1 or is_within(scene.hull, place)


@inline
def _share_out(count: int, claims: Claims) -> None:
    """A scene point can explain only one template point: the others' best claims on it are void."""
    for own in range(count):
        point = claims.points[own, 0]
        if point >= 0 and claims.odds[own, 0] > claims.strongest[point]:
            claims.owners[point], claims.strongest[point] = own, claims.odds[own, 0]
    for own in range(count):
        for rank in range(CANDIDATES):
            point = claims.points[own, rank]
            if point < 0:
                break
            if not claims.strongest[point]:
                claims.owners[point], claims.strongest[point] = own, claims.odds[own, rank]
            elif claims.owners[point] != own:
                claims.odds[own, rank] *= 0.1 if claims.strongest[point] < _SURE_CLAIM else 0.0


@inline
def _expect(count: int, claims: Claims, missing: float) -> tuple[float, int]:
    """Turn the odds into probabilities. Returns the log odds of the scene, and how many points it covers."""
    within = beyond = 0.0
    seen = 0
    for own in range(count):
        either = missing
        for rank in range(CANDIDATES):
            either += (1 - missing) * claims.odds[own, rank]
        for rank in range(CANDIDATES):
            claims.odds[own, rank] *= (1 - missing) / either
        if claims.seen[own]:
            within += math.log(either)
            seen += 1
        else:
            beyond += math.log(either)
    return within + max(beyond, -PARTIAL_COST), seen


@inline
def _skew_variance(pose: Any) -> float:
    """The prior on skew has heavy tails: the larger a pose's is, the less it is held back."""
    return float(_USUAL_SKEW**2 + square(pose.skew) / square(pose.turn) / 6)


@inline
def _fit_pose(search: Search, template: Array, scene: Scene, claims: Claims, pose: Any) -> float:
    """Weighted least squares. Returns the weighted spread of the template, or 0 if too few points match."""
    weight, spread = 1e-9, 1e-300
    own_sum = their_sum = along = across = lopsided = 0j
    for own in range(len(template)):
        point = template[own].conjugate() if pose.mirrored else template[own]
        for rank in range(CANDIDATES):
            share = claims.odds[own, rank]
            if share:
                their = scene.points[claims.points[own, rank]] - pose.shift
                weight += share
                own_sum += share * point
                their_sum += share * their
                along += share * their * point.conjugate()
                across += share * their * point
                spread += share * square(point)
                lopsided += share * point * point
    centre = own_sum / weight
    along -= their_sum * centre.conjugate()
    across -= their_sum * centre
    spread -= weight * square(centre)
    lopsided -= own_sum * centre
    pose.matched = weight
    if weight < 1.5 or not spread > 0 or not square(along) > 0:
        return 0.0

    turn, skew = along / spread, 0j
    if search.elastic:
        stiff = spread + (pose.xx + pose.yy) / (square(pose.turn) * _skew_variance(pose))
        skew = (across - turn * lopsided) * (1 / (stiff - square(lopsided) / spread))  # A complex 0 would raise.
        skew *= min(1.0, MOST_SKEW * abs(turn) / (abs(skew) + 1e-300))
        turn -= skew * lopsided.conjugate() / spread
    # The size along some direction must be within the range.
    size = abs(turn)
    if not size > 0:
        return 0.0
    pose.turn = turn * (min(max(size, search.low - abs(skew)), search.high + abs(skew)) / size)
    pose.skew = skew
    pose.shift += their_sum / weight - pose.turn * centre - skew * centre.conjugate()
    return spread


@inline
def _fit_noise(search: Search, template: Array, scene: Scene, claims: Claims, pose: Any) -> None:
    xx = xy = yy = 0.0
    for own in range(len(template)):
        place = placed(pose, template[own])
        for rank in range(CANDIDATES):
            share = claims.odds[own, rank]
            if share:
                miss = scene.points[claims.points[own, rank]] - place
                xx += share * miss.real**2
                xy += share * miss.real * miss.imag
                yy += share * miss.imag**2
    used_up = 3 if search.elastic else 2 if search.low < search.high else 1.5  # Points, by fitting the pose.
    most_noise = min(_MOST_NOISE, _MOST_OWN_NOISE * abs(pose.turn) * own_spacing(search))
    free = max(pose.matched - used_up, 0.5, (xx + yy) / (2 * most_noise**2))
    floor = search.least_noise**2 + (xx + yy) / free / (_MOST_ASPECT**2 if search.elastic else 2)
    if search.elastic:
        pose.xx, pose.xy, pose.yy = xx / free + floor, xy / free, yy / free + floor
    else:
        pose.xx, pose.xy, pose.yy = floor, 0.0, floor


@inline
def _freedom(search: Search, scene: Scene, pose: Any, spread: float) -> float:
    """The log of the number of poses that could be told from this one."""
    noise = math.sqrt(pose.xx * pose.yy - pose.xy**2)
    precision = math.sqrt(2 * math.pi * noise / (spread * square(pose.turn)))  # Of an angle, or of a relative size.
    shifts = math.log(len(scene.points) * pose.matched / (2 * math.pi * noise))
    angles = math.log(1 + 2 * math.pi / precision)
    sizes = math.log(1 + math.log(search.high / search.low) / precision)
    nats = shifts + angles + sizes + math.log(2) * search.mirror + _NOISE_CHOICES
    if search.elastic:
        nats += 2 * math.log(1 + 2.5 * _USUAL_SKEW / precision) + 3 * math.log(_skew_variance(pose) / _USUAL_SKEW**2)
        nats += math.log((pose.xx + pose.yy) / noise) + _NOISE_CHOICES
    return nats


@kernel
def refine(search: Search, template: Array, scene: Scene, poses: Array, claims: Claims, steps: int) -> None:
    """Fit the first pose to `template`, which is some or all of the search's, and set its evidence."""
    pose = poses[0]
    missing, before = 0.2, -np.inf
    for _ in range(steps):
        _find_claims(template, scene, pose, _REACH, claims)
        _share_out(len(template), claims)
        odds, seen = _expect(len(template), claims, missing)
        spread = _fit_pose(search, template, scene, claims, pose)
        if not spread:
            pose.evidence = -np.inf
            return
        pose.evidence = odds - _freedom(search, scene, pose, spread)
        _fit_noise(search, template, scene, claims, pose)
        missing = min(max(1 - pose.matched / max(seen, 1), LEAST_MISSING), MOST_MISSING)
        if abs(odds - before) < 0.01 + 1e-4 * abs(odds) or 0 < _STEPS_TO_HOPE * (odds - before) < -pose.evidence:
            return
        before = odds


@kernel
def list_claims(search: Search, scene: Scene, poses: Array, reach: float) -> Claims:
    """For the first pose: the scene points within `reach` standard deviations of each place."""
    claims = new_claims(len(search.template), len(scene.points))
    _find_claims(search.template, scene, poses[0], reach, claims)
    return claims


@kernel
def refit(search: Search, scene: Scene, poses: Array, claims: Claims, chosen: Array) -> None:
    """Fit the first pose to definite matches, if there are enough."""
    for own in range(len(chosen)):
        for rank in range(CANDIDATES):
            claims.points[own, rank] = chosen[own]
            claims.odds[own, rank] = rank == 0 and chosen[own] >= 0
    if _fit_pose(search, search.template, scene, claims, poses[0]):
        _fit_noise(search, search.template, scene, claims, poses[0])


def places_of(template: Array, poses: Array) -> Array:
    """Where each pose puts the template: [pose, point]."""
    own = np.where(poses["mirrored"][:, None] > 0, template.conj(), template)
    places: Array = poses["turn"][:, None] * own + poses["skew"][:, None] * own.conj() + poses["shift"][:, None]
    return places
