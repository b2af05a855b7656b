"""Takes a pose that fits round one pair of points to the whole template."""

import math

import numpy as np

from minsum.arrays import Array
from minsum.jit import kernel
from minsum.matching.points import square
from minsum.matching.poses import FEWEST_IN_PART, LEAST_SHARE, POSE, Claims, Search, list_claims, placed, refine
from minsum.matching.scene import Scene

_FIT_WORK = 600  # For each point, in the units of `proposals`.
_LEAST_TELLING = 32  # Fewer points may give no evidence for a pose that is right.
_UNPROMISING = -8.0  # Nats, with at least that many.


@kernel
def grow(search: Search, ordered: Array, count: int, scene: Scene, poses: Array, claims: Claims) -> int:
    """Refine the first pose on `count` points, and on twice as many while that is promising. Counts the work.

    A bent template has no one pose, so an elastic search keeps that of the part with the most evidence.
    """
    pose, best = poses[0], np.zeros(1, POSE)
    best[0].evidence = -np.inf
    work = 0
    while True:
        part = ordered if 3 * count > 2 * len(ordered) else ordered[:count]
        refine(search, part, scene, poses, claims, 40 if search.elastic else 15)
        work += _FIT_WORK * len(part) * (6 if search.elastic else 1)
        whole, telling = len(part) == len(ordered), len(part) >= _LEAST_TELLING
        pose.extent = np.inf if whole else max(abs(part[0] - pose.anchor), abs(part[-1] - pose.anchor))
        enough = pose.matched + 0.5 >= min(FEWEST_IN_PART, LEAST_SHARE * len(ordered))
        if (whole or (telling and search.elastic)) and enough and pose.evidence > best[0].evidence:
            best[0] = poses[0]
        if whole or pose.evidence == -np.inf or (telling and pose.evidence < _UNPROMISING):
            poses[0] = best[0]
            return work
        count *= 2
        widening = (pose.xx + pose.yy) / 4  # The new points lie further out, where the pose is less sure.
        pose.xx += widening
        pose.yy += widening


@kernel
def sharpen(search: Search, scene: Scene, poses: Array, claims: Claims) -> None:
    """A loose pose may be a compromise between two motions. If one of those has more evidence, take it instead."""
    pose, template = poses[0], search.template
    stride = max(1, len(template) // _LEAST_TELLING)
    own, theirs = np.empty(len(template), np.complex128), np.empty(len(template), np.complex128)
    count = 0
    listed = list_claims(search, scene, poses, 4.0)
    for at in range(0, len(template), stride):
        if listed.points[at, 0] >= 0:
            own[count], theirs[count] = placed(pose, template[at]), scene.points[listed.points[at, 0]]
            count += 1

    close = math.sqrt(pose.xx + pose.yy) / 5  # One match in 25 is this close by chance.
    most, correction, offset = max(4, count // 3), 1 + 0j, 0j
    for first in range(count):
        second = (first + 1 + first * 7 % (count - 1)) % count if count > 1 else 0
        turn = (theirs[second] - theirs[first]) / (own[second] - own[first] + 1e-150)
        shift = theirs[first] - turn * own[first]
        agreeing, moved = 0, 0.0
        for at in range(count):
            agreeing += square(turn * own[at] + shift - theirs[at]) < close**2
            moved += square(turn * own[at] + shift - own[at])
        if agreeing > most and moved > count * (2.5 * close) ** 2:
            most, correction, offset = agreeing, turn, shift
    if not offset:
        return
    tight = poses[:1].copy()
    tight[0].turn, tight[0].skew = correction * pose.turn, correction * pose.skew
    tight[0].shift = correction * pose.shift + offset
    tight[0].xx, tight[0].xy, tight[0].yy = close**2 / 2, 0.0, close**2 / 2
    refine(search, template, scene, tight, claims, 15)
    if tight[0].evidence > pose.evidence:
        poses[0] = tight[0]
