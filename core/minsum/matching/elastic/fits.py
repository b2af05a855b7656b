"""Bends from many starts, drops the worse half now and then, and turns the best into definite matches."""

import math

import numpy as np

from minsum.arrays import Array
from minsum.matching.choosing import choose, chosen_points, take_nearest
from minsum.matching.elastic.bending import AFFINE, FINAL_ROUNDS, FINALISTS, LOST, ROUNDS, Bending, Starts, split
from minsum.matching.elastic.escapes import loosened, unslid
from minsum.matching.elastic.starts import first_starts
from minsum.matching.fitting import Fit
from minsum.matching.poses import MOST_SKEW, PARTIAL_COST, Search
from minsum.matching.scene import Scene, covers
from minsum.matching.search import Effort
from minsum.stages import stage

_CHOICES = 7.0  # Nats, for having picked the axis and four sizes.
_MISSING_COST, _MOST_REGRET = 12.0, 8.0  # Nats. A candidate that much worse than a point's best is left out.


@stage("bending")
def fit_elastically(search: Search, scene: Scene, poses: Array, engine: bool, effort: Effort) -> list[Fit]:
    """The best few deformations from these poses, best first."""
    bending = Bending(search, scene)
    starts = first_starts(bending, poses, effort.share)
    halvings = max(1, math.ceil(math.log2(max(len(starts.score), 1) / FINALISTS)))
    effort = effort._replace(step="Bending the template")
    for halving in range(halvings):
        effort.report(halving / (halvings + 1))
        bending.improve(starts, ROUNDS, effort)
        starts = starts[_best_distinct(starts, max(FINALISTS, len(starts.score) // 2))]
    starts = starts[starts.score > 0]
    bending.improve(starts, FINAL_ROUNDS, effort)
    starts = starts[starts.score > starts.score.max(initial=0) / 2]
    finalists = [starts[np.array([row])] for row in _best_distinct(starts, FINALISTS)]
    if finalists:
        finalists[0] = loosened(bending, finalists[0], effort)
    if engine and finalists:
        finalists[0] = unslid(bending, finalists[0], effort)
    fits = (_finish(bending, start, engine, effort) for start in finalists)
    return sorted(filter(None, fits), key=lambda fit: -fit.evidence)


def _best_distinct(starts: Starts, count: int) -> Array:
    order = np.argsort(-starts.score)
    places = starts.places[order, :: max(1, starts.places.shape[1] // 16)]
    alike = abs(places[:, None] - places).mean(axis=2) < 0.05
    rows: Array = order[~np.tril(alike, -1).any(axis=1)][:count]
    return rows


def _finish(bending: Bending, start: Starts, engine: bool, effort: Effort) -> Fit | None:
    """Definite matches for one start, and their evidence. None if its affine part is not allowed."""
    chosen = np.full(len(bending.basis), -1)
    for _ in range(3):
        before, chosen = chosen, _choose(bending, start, engine, effort)
        present = chosen >= 0
        if np.count_nonzero(present) <= AFFINE:
            return None
        likelihood = bending.fit_to(start, chosen)
        if np.array_equal(before, chosen):
            break

    template, count = bending.search.template[present], int(np.count_nonzero(present))
    design = np.c_[template, template.conj(), np.ones(count)]
    turn, skew, shift = np.linalg.lstsq(design, bending.scene.points[chosen[present]])[0].tolist()
    if not _is_allowed(bending, abs(turn), abs(skew)):
        return None
    seen = int(np.count_nonzero(present | covers(bending.scene.hull, start.places[0])))
    which = max(_log_choice(count, len(chosen)), _log_choice(count, seen) - PARTIAL_COST)
    clutter = np.log(bending.densities[chosen[present]]).sum()
    left = len(bending.scene.points) - count
    clutter -= count + left * math.log(max(left, 1) / len(bending.scene.points))  # There is that much less of it.
    evidence = likelihood - float(clutter) + which - _CHOICES - math.log(2) * bending.search.mirror
    return Fit(turn, skew, shift, chosen, seen, float(start.noise.prod() ** 0.25), evidence)


def _is_allowed(bending: Bending, turn: float, skew: float) -> bool:
    if skew > turn and bending.search.mirror:
        turn, skew = skew, turn
    slack = 1.1 * skew + 0.05 * turn
    return skew <= 1.1 * MOST_SKEW * turn and bending.search.low - slack <= turn <= bending.search.high + slack


def _choose(bending: Bending, start: Starts, engine: bool, effort: Effort) -> Array:
    candidates = bending.odds(start)[0][0]
    variances = (start.doubt + start.noise[:, None])[0]
    misses = split(bending.scene.points[candidates][None] - start.places[..., None], start.axis)[0]
    misses /= np.sqrt(variances)[:, None]
    costs = (misses**2).sum(axis=2) / 2 - _MISSING_COST
    usable = costs < np.minimum(costs.min(axis=1, keepdims=True) + _MOST_REGRET, 0)
    usable &= (start.doubt[0].max(axis=1) <= LOST)[:, None]
    candidates = np.where(usable, candidates, -1)
    ranks = choose(candidates, costs, None, effort.cancel) if engine else take_nearest(candidates, costs)
    return chosen_points(candidates, ranks)


def _log_choice(count: int, among: int) -> float:
    """The log probability that just these are present, with any share of them as likely as any other."""
    return math.lgamma(count + 1) + math.lgamma(among - count + 1) - math.lgamma(among + 2)
