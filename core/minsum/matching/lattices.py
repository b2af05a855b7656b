"""A lattice has more poses than any search would visit. But the best, and its equals, are steps and turns apart."""

from itertools import product

import numpy as np

from minsum.arrays import Array
from minsum.matching.poses import POSE, Search, new_claims, refine
from minsum.matching.proposals import keep_best
from minsum.matching.scene import Scene

_TURNS = np.exp(1j * np.radians([0, 180, 90, 270, 60, 120, 240, 300]))  # Those that a lattice can have.
_NEIGHBOURS = 4
_MOST_STEPS = 40
_KEPT = 24


def with_lattice_poses(search: Search, scene: Scene, poses: Array) -> Array:
    """These poses and those that the best of them leads to, best first."""
    claims = new_claims(len(search.template), len(scene.points))
    node = scene.points[abs(scene.points - poses["shift"][0]).argmin()]
    steps = scene.points[abs(scene.points - node).argsort()[1 : 1 + _NEIGHBOURS]] - node
    steps = np.r_[0, steps, -steps]
    kept = np.zeros(_KEPT, POSE)
    kept["evidence"] = -np.inf
    keep_best(kept, poses, search.radius)

    # Turning about a node keeps to the lattice, and turning about the centre suits any symmetric template.
    for pivot, turn in [*product([node], _TURNS), *product(poses["shift"][:1], _TURNS[1:])]:
        here = poses[:1].copy()
        here["turn"] *= turn
        here["shift"] = pivot + turn * (here["shift"] - pivot)
        for _ in range(_MOST_STEPS):
            around = here.repeat(len(steps))
            around["shift"] += steps
            for number in range(len(around)):
                refine(search, search.template, scene, around[number:], claims, 5)
                if not number and around["evidence"][0] < 0:
                    around = around[:1]  # This turn is not one of the lattice's.
                    break
            keep_best(kept, around[around["evidence"] > 0], search.radius)
            best = int(around["evidence"].argmax())
            if around["matched"][best] < around["matched"][0] + 1:
                break
            here = around[best : best + 1]
    return kept[: np.count_nonzero(kept["evidence"] > -np.inf)]
