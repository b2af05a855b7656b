"""Two ways out of fits that are wrong in part, and that no small step improves."""

import numpy as np

from minsum.arrays import Array
from minsum.matching.choosing import Links, choose, chosen_points, neighbour_pairs
from minsum.matching.elastic.bending import AFFINE, FINAL_ROUNDS, LOST, POINTS_AT_ONCE, ROUNDS, Bending, Starts
from minsum.matching.poses import LEAST_MISSING
from minsum.matching.search import Effort

_USUAL_STRAIN, _MOST_STRAIN = 0.2, 6.0  # Between neighbours: a share of their distance, and a cap in nats.
_SHAKES = np.array([(0.2, 0.02), (0.5, 0.02), (1, 0.02), (0.5, 0.06), (1, 0.06), (0.4, 0.15)])  # Noise, in spacings.
_MOST_SHAKES = 3
_MOST_SLIDES, _MOST_TO_SLIDE = 8, 1000


def loosened(bending: Bending, start: Starts, effort: Effort) -> Starts:
    """A fit can settle on one face of an object, and give up the points of another. So it is shaken loose.

    Points may then stray far along the axis, but hardly across it, which is all that a new viewpoint does.
    """
    for _ in range(_MOST_SHAKES if len(bending.basis) * len(_SHAKES) <= POINTS_AT_ONCE else 0):
        if start.missing[0] < 2 * LEAST_MISSING and start.bend.max() < LOST:
            break
        shaken = start[np.zeros(len(_SHAKES), np.int64)]
        shaken.noise = np.maximum(shaken.noise, _SHAKES**2)
        shaken.doubt = np.minimum(shaken.doubt, LOST / 2)
        shaken.missing[:] = LEAST_MISSING
        bending.improve(shaken, FINAL_ROUNDS // 2, effort)
        if shaken.score.max() < start.score[0] + 1:
            break
        start = shaken[np.argsort(-shaken.score)[:1]]
    return start


def unslid(bending: Bending, start: Starts, effort: Effort) -> Starts:
    """Points on a curve can settle one or two places along it from their own, where no small step helps.

    The engine gets out of that, since it moves them all at once. It is asked for the matches with least strain
    between neighbours, and then for the best that differ from those everywhere: a slide one way, and the other.
    """
    template = bending.search.template
    if len(template) > _MOST_TO_SLIDE or not _lies_on_curves(template):
        return start
    for _ in range(_MOST_SLIDES):
        tried: list[Array] = []
        options = []
        for _ in range(3):
            tried.append(_least_strain(bending, start, tried, effort))
            options.append(start[np.array([0])])
            bending.fit_to(options[-1], tried[-1])
            bending.improve(options[-1], ROUNDS, effort)
        best = max(options, key=lambda each: each.score[0])
        if best.score[0] < start.score[0] + 1:
            break
        start = best
    return start


def _least_strain(bending: Bending, start: Starts, forbidden: list[Array], effort: Effort) -> Array:
    candidates = bending.odds(start)[0][0]
    points = bending.scene.points[candidates]
    flat = bending.basis[:, :AFFINE] @ np.linalg.lstsq(bending.basis[:, :AFFINE], start.places[0])[0]
    moves = points - flat[:, None]
    pairs = neighbour_pairs(bending.search.template, 4)
    first, second = pairs.T
    slack = (_USUAL_STRAIN * abs(flat[first] - flat[second])) ** 2 + start.noise.sum()
    strain = abs(moves[first][:, :, None] - moves[second][:, None, :]) ** 2 / (2 * slack[:, None, None])
    links = Links(pairs, np.minimum(strain, _MOST_STRAIN) - _MOST_STRAIN / 2)
    costs = abs(points - start.places[0][:, None]) ** 2 / 2 - _MOST_STRAIN
    for chosen in forbidden:
        candidates = np.where(candidates == chosen[:, None], -1, candidates)
    return chosen_points(candidates, choose(candidates, costs, links, effort.cancel))


def _lies_on_curves(points: Array) -> bool:
    """Whether most points are between their two nearest neighbours."""
    nearest = abs(points[:, None] - points).argpartition([1, 2], axis=1)[:, 1:3]
    one_way, other_way = (points[nearest] - points[:, None]).T
    return bool(np.mean(abs(np.angle(one_way / other_way)) > 2 * np.pi / 3) > 0.5)
