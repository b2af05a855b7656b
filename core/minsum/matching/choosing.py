"""From candidates to one-to-one matches: the engine chooses among each template point's."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.inference.model import Model
from minsum.inference.solve import solve
from minsum.matching.points import as_pairs
from minsum.stages import stage


class Links(NamedTuple):
    """Costs between the candidates of pairs of points: [pair, candidate of the first, candidate of the second]."""

    pairs: Array
    costs: Array
    rounds: int = 40  # Of message passing.


@stage("choosing")
def choose(candidates: Array, costs: Array, links: Links | None, cancel: Cancel | None) -> Array:
    """The rank of each point's chosen candidate, or -1 for none, such that no scene point is used twice.

    `candidates` are scene points, [point, rank], with -1 where there are fewer. Costs are against leaving
    a point unmatched, so only those below zero pay for themselves.
    """
    count, width = candidates.shape
    real = candidates >= 0
    unary = np.zeros((count, width + 1))  # The last label is "unmatched".
    unary[:, :width] = np.where(real, costs, np.inf)
    model = Model(np.full(count, width + 1))
    model.add_unary(np.arange(count), unary)

    first, second = _rivals(candidates).T
    same = (candidates[first][:, :, None] == candidates[second][:, None, :]) & real[first][:, :, None]
    with_unmatched = (0, 0), (0, 1), (0, 1)
    model.add_pairwise(first, second, np.pad(np.where(same, np.inf, 0), with_unmatched))
    if links:  # They form too many loops for an exact answer.
        model.add_table(links.pairs, np.pad(links.costs, with_unmatched))
        labels = solve(model, loop="trw", rounds=links.rounds, tolerance=1e-3, cancel=cancel).labels
    else:
        labels = solve(model, rounds=40, tolerance=1e-3, effort=0, cancel=cancel).labels
    return np.where(labels < width, labels, -1)


@stage("choosing")
def take_nearest(candidates: Array, costs: Array) -> Array:
    """As `choose`, with no engine: the cheapest claims are served first."""
    ranks, taken = np.full(len(candidates), -1), set()
    own, rank = np.nonzero((candidates >= 0) & (costs < 0))
    order = np.argsort(costs[own, rank])
    for point, claim in zip(own[order].tolist(), rank[order].tolist(), strict=True):
        if ranks[point] < 0 and candidates[point, claim] not in taken:
            ranks[point] = claim
            taken.add(candidates[point, claim])
    return ranks


def chosen_points(candidates: Array, ranks: Array) -> Array:
    return np.where(ranks >= 0, candidates[np.arange(len(ranks)), ranks], -1)


def neighbour_pairs(points: Array, count: int) -> Array:
    """Each point with its `count` nearest, each pair once."""
    from scipy.spatial import KDTree

    places = as_pairs(points)
    nearest = np.asarray(KDTree(places).query(places, range(1, min(count + 1, len(places)) + 1))[1])
    return _distinct_pairs(np.arange(len(places)).repeat(nearest.shape[1]), nearest.ravel(), len(places))


def _rivals(candidates: Array) -> Array:
    """The pairs of template points that share a candidate."""
    owners, ranks = np.nonzero(candidates >= 0)
    order = np.argsort(candidates[owners, ranks], kind="stable")
    wanted = candidates[owners, ranks][order]
    owners = owners[order]
    firsts, seconds = [owners[:0]], [owners[:0]]
    gap = 1
    while (shared := wanted[gap:] == wanted[:-gap]).any():
        firsts.append(owners[:-gap][shared])
        seconds.append(owners[gap:][shared])
        gap += 1
    return _distinct_pairs(np.concatenate(firsts), np.concatenate(seconds), len(candidates))


def _distinct_pairs(firsts: Array, seconds: Array, count: int) -> Array:
    codes = np.minimum(firsts, seconds) * count + np.maximum(firsts, seconds)
    return np.stack(np.divmod(np.unique(codes[firsts != seconds]), count), axis=1)
