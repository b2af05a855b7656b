"""From poses to definite matches and the evidence for them."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.matching.choosing import choose, chosen_points, take_nearest
from minsum.matching.poses import Search, list_claims, places_of, refit
from minsum.matching.scene import Scene

_REACH = 4.3  # Of candidates, in standard deviations. Further off, a point is missing.


class Fit(NamedTuple):
    """An explanation of the scene, in its own units. A point t goes to turn * t + skew * conj(t) + shift."""

    turn: complex
    skew: complex
    shift: complex
    chosen: Array  # For each template point, its scene point, or -1.
    seen: int  # The template points whose places the scene covers.
    noise: float
    evidence: float

    @classmethod
    def of_pose(cls, pose: Array, chosen: Array, seen: int) -> "Fit":
        turn, skew, shift, mirrored, xx, xy, yy, *_, evidence = pose[0].item()
        if mirrored:
            turn, skew = skew, turn
        return cls(turn, skew, shift, chosen, seen, (xx * yy - xy**2) ** 0.25, evidence)


def fit_rigidly(search: Search, scene: Scene, pose: Array, engine: bool, cancel: Cancel | None) -> Fit:
    """The matches under one pose, which is then fitted to them."""
    claims = list_claims(search, scene, pose, _REACH)
    chosen = claims.points[:, 0].copy()
    favourites = chosen[chosen >= 0].tolist()
    if len(set(favourites)) < len(favourites):  # If no two compete, each one's least cost is the optimum.
        width = int((claims.points >= 0).sum(axis=1).max())
        candidates = claims.points[:, :width]
        misses = scene.points[candidates] - places_of(search.template, pose)[0][:, None]
        costs = (abs(misses) ** 2 / pose["xx"][0] - _REACH**2) / 2
        ranks = choose(candidates, costs, None, cancel) if engine else take_nearest(candidates, costs)
        chosen = chosen_points(candidates, ranks)
    seen = int(np.count_nonzero(claims.seen | (chosen >= 0)))
    refit(search, scene, pose, claims, chosen)
    return Fit.of_pose(pose, chosen, seen)
