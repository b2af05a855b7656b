"""Where the template lies in the scene, and how strongly the scene supports that.

Each template point is either missing or lies near its place, by a Gaussian whose size is learnt; all
other scene points are clutter. Expectation-maximisation fits the pose, the noise and the share that is
missing. The *evidence* is the log odds of that against clutter alone, less the freedom of the pose.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel
from minsum.matching.points import NEIGHBOURS, square
from minsum.matching.scene import Scene, density_at, find_near

# A template point t goes to turn * t + skew * conj(t) + shift. `xx`, `xy` and `yy` are the noise's covariance.
POSE = np.dtype(
    [(name, np.complex128) for name in ("turn", "skew", "shift")]
    + [(name, np.float64) for name in ("mirrored", "xx", "xy", "yy", "matched", "evidence")]
)
CANDIDATES = 8
_LEAST_MISSING, _MOST_MISSING = 0.03, 0.5
_MOST_SKEW = 0.3  # Of the turn: the template may be squeezed to about half its width.
_SKEW_SPREAD = 0.1
_MOST_ASPECT = 30.0  # Of the noise: a change of viewpoint moves points along one direction only.
_MOST_NOISE = 0.8
_NOISE_CHOICES = 2.0  # Nats, for having picked the size of the noise and the share that is missing.


class Search(NamedTuple):
    template: Array  # Centred, in the scene's units.
    low: float  # The range of scales.
    high: float
    elastic: bool
    mirror: bool
    least_noise: float


class Claims(NamedTuple):
    """For each template point, its likeliest scene points and their odds against being clutter."""

    points: Array  # -1 where there are fewer.
    odds: Array
    owners: Array  # For each scene point, the template point with the strongest claim, and that claim.
    strongest: Array
    found: Array  # Working room.
    least: Array


def new_claims(search: Search, scene: Scene) -> Claims:
    shape, count = (len(search.template), CANDIDATES), len(scene.points)
    owners, found = np.empty(count, np.int64), np.empty((2, count + 1), np.int64)
    return Claims(np.empty(shape, np.int64), np.empty(shape), owners, np.empty(count), found, np.empty(NEIGHBOURS + 1))


@inline
def placed(pose: Any, point: complex) -> complex:
    own = point.conjugate() if pose.mirrored else point
    place: complex = pose.turn * own + pose.skew * own.conjugate() + pose.shift
    return place


@inline
def _find_claims(search: Search, scene: Scene, pose: Any, reach: float, claims: Claims) -> None:
    determinant = pose.xx * pose.yy - pose.xy**2
    peak, reach_x, reach_y = (
        1 / (2 * math.pi * math.sqrt(determinant)),
        reach * math.sqrt(pose.xx),
        reach * math.sqrt(pose.yy),
    )
    for own in range(len(search.template)):
        place, points, odds = placed(pose, search.template[own]), claims.points[own], claims.odds[own]
        for rank in range(CANDIDATES):
            points[rank], odds[rank] = -1, 0.0
        for at in range(find_near(scene, place, reach_x, reach_y, claims.found[0])):
            point = claims.found[0, at]
            x, y = (scene.points[point] - place).real, (scene.points[point] - place).imag
            distance = (pose.yy * x * x - 2 * pose.xy * x * y + pose.xx * y * y) / determinant
            if distance > reach * reach:
                continue
            value, rank = (
                peak * math.exp(-distance / 2) / density_at(scene, point, claims.found[1], claims.least),
                CANDIDATES - 1,
            )
            if value > odds[rank]:
                while rank and odds[rank - 1] < value:
                    points[rank], odds[rank] = points[rank - 1], odds[rank - 1]
                    rank -= 1
                points[rank], odds[rank], claims.strongest[point] = point, value, 0.0


@inline
def _share_out(claims: Claims) -> None:
    """A scene point can explain only one template point: the others' best claims on it are void."""
    for own in range(len(claims.points)):
        point = claims.points[own, 0]
        if point >= 0 and claims.odds[own, 0] > claims.strongest[point]:
            claims.owners[point], claims.strongest[point] = own, claims.odds[own, 0]
    for own in range(len(claims.points)):
        for rank in range(CANDIDATES):
            point = claims.points[own, rank]
            if point >= 0 and claims.strongest[point] and claims.owners[point] != own:
                claims.odds[own, rank] *= 0.1 if claims.strongest[point] < 10 else 0.0


@inline
def _expect(claims: Claims, missing: float) -> float:
    """Turn the odds into probabilities, and return the log odds of the scene."""
    total = 0.0
    for own in range(len(claims.odds)):
        either = missing
        for rank in range(CANDIDATES):
            either += (1 - missing) * claims.odds[own, rank]
        for rank in range(CANDIDATES):
            claims.odds[own, rank] *= (1 - missing) / either
        total += math.log(either)
    return total


@inline
def _fit_pose(search: Search, scene: Scene, claims: Claims, pose: Any) -> float:
    """Weighted least squares. Returns the weighted spread of the template."""
    weight, spread = 1e-9, 1e-300
    own_sum = their_sum = along = across = lopsided = 0j
    for own in range(len(claims.odds)):
        point = search.template[own].conjugate() if pose.mirrored else search.template[own]
        for rank in range(CANDIDATES):
            share = claims.odds[own, rank]
            if share:
                their = scene.points[claims.points[own, rank]] - pose.shift
                weight, own_sum, their_sum = weight + share, own_sum + share * point, their_sum + share * their
                along, across = along + share * their * point.conjugate(), across + share * their * point
                spread, lopsided = spread + share * square(point), lopsided + share * point * point
    centre = own_sum / weight
    along, across = along - their_sum * centre.conjugate(), across - their_sum * centre
    spread, lopsided = spread - weight * square(centre), lopsided - own_sum * centre
    pose.matched = weight
    if weight < 1.5 or spread <= 0 or not square(along):
        return 0.0
    turn, skew = along / spread, 0j
    if search.elastic:
        stiff = spread + (pose.xx + pose.yy) / (square(pose.turn) * _SKEW_SPREAD**2)
        skew = (across - turn * lopsided) / (stiff - square(lopsided) / spread)
        skew *= min(1.0, _MOST_SKEW * abs(turn) / (abs(skew) + 1e-300))
        turn -= skew * lopsided.conjugate() / spread
    size = abs(turn) + 1e-300
    pose.turn, pose.skew = turn * (min(max(size, search.low), search.high) / size), skew
    pose.shift += their_sum / weight - pose.turn * centre - skew * centre.conjugate()
    return spread


@inline
def _fit_noise(search: Search, scene: Scene, claims: Claims, pose: Any) -> None:
    xx = xy = yy = 0.0
    for own in range(len(claims.odds)):
        place = placed(pose, search.template[own])
        for rank in range(CANDIDATES):
            share = claims.odds[own, rank]
            if share:
                miss = scene.points[claims.points[own, rank]] - place
                xx, xy, yy = xx + share * miss.real**2, xy + share * miss.real * miss.imag, yy + share * miss.imag**2
    free = max(pose.matched - (3 if search.elastic else 2 if search.low < search.high else 1.5), 0.5)
    free = max(free, (xx + yy) / (2 * _MOST_NOISE**2))
    floor = search.least_noise**2 + (xx + yy) / free / (_MOST_ASPECT**2 if search.elastic else 2)
    if search.elastic:
        pose.xx, pose.xy, pose.yy = xx / free + floor, xy / free, yy / free + floor
    else:
        pose.xx, pose.xy, pose.yy = floor, 0.0, floor


@inline
def freedom(search: Search, scene: Scene, pose: Any, spread: float) -> float:
    """The log of the number of poses that could be told from this one."""
    noise = math.sqrt(pose.xx * pose.yy - pose.xy**2)
    precision = math.sqrt(2 * math.pi * noise / (spread * square(pose.turn)))  # Of an angle, or of a relative size.
    nats = math.log(len(scene.points) * pose.matched / (2 * math.pi * noise)) + math.log(1 + 2 * math.pi / precision)
    nats += math.log(1 + math.log(search.high / search.low) / precision) + math.log(2) * search.mirror + _NOISE_CHOICES
    if search.elastic:
        nats += 2 * math.log(1 + 2.5 * _SKEW_SPREAD / precision) + square(pose.skew / pose.turn) / (2 * _SKEW_SPREAD**2)
        nats += math.log((pose.xx + pose.yy) / noise) + _NOISE_CHOICES
    return nats


@kernel
def refine(search: Search, scene: Scene, poses: Array, number: int, claims: Claims, steps: int) -> None:
    pose, missing, before = poses[number], 0.2, -np.inf
    for _ in range(steps):
        _find_claims(search, scene, pose, 4.0, claims)
        _share_out(claims)
        odds = _expect(claims, missing)
        spread = _fit_pose(search, scene, claims, pose)
        if not spread:
            pose.evidence = -np.inf
            return
        pose.evidence = odds - freedom(search, scene, pose, spread)
        _fit_noise(search, scene, claims, pose)
        missing = min(max(1 - pose.matched / len(search.template), _LEAST_MISSING), _MOST_MISSING)
        if abs(odds - before) < 0.01:
            return
        before = odds


@kernel
def list_claims(search: Search, scene: Scene, poses: Array, reach: float, claims: Claims) -> None:
    """For the first pose: the scene points within `reach` standard deviations of each place."""
    _find_claims(search, scene, poses[0], reach, claims)


@kernel
def refit(search: Search, scene: Scene, poses: Array, claims: Claims, chosen: Array) -> float:
    """Fit the first pose to definite matches, and return its freedom; +inf if they are too few."""
    for own in range(len(chosen)):
        for rank in range(CANDIDATES):
            claims.points[own, rank], claims.odds[own, rank] = chosen[own], rank == 0 and chosen[own] >= 0
    spread = _fit_pose(search, scene, claims, poses[0])
    if not spread:
        return np.inf
    _fit_noise(search, scene, claims, poses[0])
    return freedom(search, scene, poses[0], spread)
