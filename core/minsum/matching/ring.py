"""The paper's model: each template point keeps its distance to the next two round a ring."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array
from minsum.buffers import recycled
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.inference.model import Model
from minsum.inference.solve import solve
from minsum.jit import lean_kernel
from minsum.matching.fitting import Fit
from minsum.matching.points import Points, as_pairs, as_points, spacing
from minsum.matching.poses import POSE, new_claims, refine
from minsum.matching.problem import Allowed, Problem
from minsum.matching.result import Match
from minsum.parallel import run
from minsum.stages import stage
from minsum.tickets import tasks

MOST_TABLE_BYTES = 2 << 30
_TOLERANCE = 0.19  # Of the scene's spacing: a distance that is off by more costs the cap.
_CAP = 64  # Costs are whole numbers, so that float32 sums are exact and messages can repeat exactly.


class RingProblem:
    """`model` has a variable for each template point in `order`, and a state for each of `scene_rows`."""

    @stage("costs")
    def __init__(self, template: ArrayLike, scene: ArrayLike, scale: float = 1.0, cancel: Cancel | None = None) -> None:
        own, others = as_points(template, "template"), as_points(scene, "scene")
        count, size = len(own.distinct), len(others.distinct)
        if 12 * count * size**2 > MOST_TABLE_BYTES:
            raise InputError(
                f"The ring model would need over {MOST_TABLE_BYTES >> 30} GB for {count:,} and {size:,} points."
            )
        tour = _tour(own.distinct)
        self.order, self.scene_rows = own.rows[tour], others.rows
        points, places = scale * own.distinct[tour], np.arange(count)
        unit = np.sqrt(_CAP) / (_TOLERANCE * spacing(others.distinct))
        distances = (unit * abs(others.distinct[:, None] - others.distinct)).astype(np.float32)
        np.fill_diagonal(distances, np.inf)  # One scene point for two template points pays the cap.
        lengths = unit * abs(np.concatenate([np.roll(points, -1), np.roll(points, -2)]) - np.tile(points, 2))
        tables = recycled((2 * count, size, size), np.float32)
        run(_fill_tables, distances, lengths.astype(np.float32), tables, seconds=2e-10 * tables.size, cancel=cancel)
        self.model = Model(np.full(count, size))
        self.model.add_table(np.c_[places, np.roll(places, -1)], tables[:count], check=False, copy=False)
        self.model.add_table(np.c_[np.roll(places, -2), places], tables[count:], check=False, copy=False)

    @staticmethod
    def order_of(template: ArrayLike) -> Array:
        """The `order` that a template would get."""
        own = as_points(template, "template")
        order: Array = own.rows[_tour(own.distinct)]
        return order


@stage("messages")
def match_by_ring(own: Points, others: Points, allowed: Allowed, method: str, cancel: Cancel | None) -> Match:
    """The ring's labels, made one to one. Distances cannot tell a mirror image, so a fitted pose judges them."""
    problem = Problem(own, others, allowed, may_swap=False)
    ring = RingProblem(as_pairs(own.given), as_pairs(others.given), allowed.low, cancel)
    solution = solve(ring.model, method, loop="cliques", cancel=cancel)
    chosen = np.empty(len(own.given), np.int64)
    chosen[ring.order] = solution.labels
    chosen = chosen[own.rows]
    match = problem.judged(Fit.of_pose(_implied_pose(problem, chosen), chosen, len(chosen)))

    # Where the ring uses a scene point twice, the template point that fits it best keeps it.
    best_first = np.argsort(match.residuals)
    kept = np.zeros(len(best_first), np.bool_)
    kept[best_first[np.unique(match.indices[best_first], return_index=True)[1]]] = True
    residuals = np.where(kept, match.residuals, np.nan)
    found = bool(match.found and 2 * np.count_nonzero(residuals < 0.3 * problem.unit) >= len(chosen))
    advice = "" if found else "Not found: the ring model's answer is no turned copy. Try the default model."
    indices = np.where(kept, match.indices, -1)
    return replace(match, indices=indices, residuals=residuals, found=found, advice=advice, energy=solution.energy)


def _implied_pose(problem: Problem, chosen: Array) -> Array:
    """The best supported pose among those that neighbouring pairs of these matches imply."""
    search, scene = problem.search, problem.scene
    targets = scene.points[chosen]
    poses = np.zeros((1 + search.mirror) * len(chosen), POSE)
    poses["xx"] = poses["yy"] = 0.01
    for mirrored, row in enumerate(poses.reshape(-1, len(chosen))):
        own = search.template.conj() if mirrored else search.template
        row["turn"] = np.exp(1j * np.angle((np.roll(targets, 1) - targets) / (np.roll(own, 1) - own)))
        row["shift"] = targets - row["turn"] * own
        row["mirrored"] = mirrored
    claims = new_claims(len(chosen), len(scene.points))
    for number in range(len(poses)):
        refine(search, search.template, scene, poses[number:], claims, 15)
    return poses[[poses["evidence"].argmax()]]


def _tour(points: Array) -> Array:
    """A short tour. Short distances are matched by fewer chance pairs, and bend less."""
    tour = np.argsort(np.angle(points - points.mean()), kind="stable")
    _untangle(points, tour)
    return tour


@lean_kernel
def _untangle(points: Array, tour: Array) -> None:
    """Reverse stretches of the tour while that shortens it (2-opt)."""
    for _ in range(20):
        shortened = False
        for first in range(len(tour) - 2):
            for last in range(first + 1, len(tour) - 1):
                a, b, c, d = points[tour[first - 1]], points[tour[first]], points[tour[last]], points[tour[last + 1]]
                if abs(a - c) + abs(b - d) < 0.999 * (abs(a - b) + abs(c - d)):
                    for step in range((last - first + 1) // 2):
                        tour[first + step], tour[last - step] = tour[last - step], tour[first + step]
                    shortened = True
        if not shortened:
            return


@lean_kernel
def _fill_tables(ticket: Array, distances: Array, lengths: Array, tables: Array) -> int:
    for edge in tasks(ticket, len(lengths)):
        for row in range(len(distances)):
            for column in range(len(distances)):
                off = distances[row, column] - lengths[edge]
                tables[edge, row, column] = np.rint(min(off * off, np.float32(_CAP)))
    return 0
