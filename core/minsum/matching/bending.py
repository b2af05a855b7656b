"""Elastic matching: from rough poses to a smooth deformation, and the matches under it.

A template point lands at an affine map of itself, plus a smooth bend, plus noise of its own. The bend and the noise
each have one size along an axis and another across it, because a change of viewpoint moves points along one
direction only. All of that is learnt, from many starts at once, of which the worse half is dropped now and then.

Each point is predicted from all the others, with the uncertainty that they leave. So a wrong match cannot confirm
itself, and a start that is right in one corner spreads from there.
"""

import math
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from minsum.arrays import Array
from minsum.matching.choosing import Links, choose, chosen_points, neighbour_pairs, take_nearest
from minsum.matching.fitting import Fit
from minsum.matching.points import as_pairs
from minsum.matching.poses import LEAST_MISSING, MOST_MISSING, MOST_SKEW, PARTIAL_COST, Search, places_of
from minsum.matching.scene import Scene, all_densities, covers
from minsum.matching.search import Effort
from minsum.matching.warps import Modes
from minsum.stages import stage

_AFFINE, _BENDS = 3, 20  # Modes.
_CANDIDATES = 8
_POINTS_AT_ONCE = 6000  # Over all starts.
_ANGLES = 24  # Of the starts that lay the whole template on the whole scene,
_LIKE_SIZED = 4  # which are tried if the scene has at most this many times its points.
_ROUNDS, _FINAL_ROUNDS = 6, 40  # Between halvings, and for the finalists.
_FINALISTS = 3
_CLEAR = 28.0  # Evidence for an affine pose that leaves no need for other starts.
_LOST = 0.6**2  # A point whose place has more variance than this, in spacings, waits for nearer ones to be matched.
_MOST_NOISE = 1.5**2
_MOST_ASPECT = 60.0**2
_FINEST = 1e-10  # Noise, against the widest prior. With less, the regression could not be solved in floats.
_LEAST_CLUTTER = 0.1  # Of the scene's density.
_CHOICES = 7.0  # Nats, for having picked the axis and four sizes.
_MISSING_COST, _MOST_REGRET = 12.0, 8.0  # Nats. A candidate that much worse than a point's best is left out.
_USUAL_STRAIN, _MOST_STRAIN = 0.2, 6.0  # Between neighbours: a share of their distance, and a cap in nats.
_SHAKES = np.array([(0.2, 0.02), (0.5, 0.02), (1, 0.02), (0.5, 0.06), (1, 0.06), (0.4, 0.15)])  # Noise, in spacings.
_MOST_SHAKES = 3
_MOST_SLIDES, _MOST_TO_SLIDE = 8, 1000


@dataclass
class _Starts:
    """A row for each start. Last axes of length 2 are along and across the start's `axis`."""

    places: Array  # [start, point], as the other points predict them.
    doubt: Array  # [start, point, 2]: the variance of those places.
    axis: Array  # [start], of length 1.
    noise: Array  # [start, 2]: variances.
    bend: Array
    missing: Array  # [start]
    affine: Array  # [start, 3]: the weights of 1, x and y.
    score: Array  # [start]

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))


@stage("bending")
def fit_elastically(search: Search, scene: Scene, poses: Array, engine: bool, effort: Effort) -> list[Fit]:
    """The best few deformations from these poses, best first."""
    bending = _Bending(search, scene)
    starts = bending.starts(poses, effort.share)
    halvings = max(1, math.ceil(math.log2(max(len(starts.score), 1) / _FINALISTS)))
    effort = effort._replace(step="Bending the template")
    for halving in range(halvings):
        effort.report(halving / (halvings + 1))
        bending.improve(starts, _ROUNDS, effort)
        starts = starts[_best_distinct(starts, max(_FINALISTS, len(starts.score) // 2))]
    starts = starts[starts.score > 0]
    bending.improve(starts, _FINAL_ROUNDS, effort)
    starts = starts[starts.score > starts.score.max(initial=0) / 2]
    finalists = [starts[np.array([row])] for row in _best_distinct(starts, _FINALISTS)]
    if finalists:
        finalists[0] = bending.loosened(finalists[0], effort)
    if engine and finalists:
        finalists[0] = bending.unslid(finalists[0], effort)
    fits = (bending.finish(start, engine, effort) for start in finalists)
    return sorted(filter(None, fits), key=lambda fit: -fit.evidence)


def _best_distinct(starts: _Starts, count: int) -> Array:
    order = np.argsort(-starts.score)
    places = starts.places[order, :: max(1, starts.places.shape[1] // 16)]
    alike = abs(places[:, None] - places).mean(axis=2) < 0.05
    rows: Array = order[~np.tril(alike, -1).any(axis=1)][:count]
    return rows


def _split(vectors: Array, axis: Array) -> Array:
    """Complex vectors [start, ...] as their parts along and across each start's axis."""
    return as_pairs(vectors * axis.conj().reshape(-1, *[1] * (vectors.ndim - 1)))


class _Bending:
    def __init__(self, search: Search, scene: Scene) -> None:
        from scipy.spatial import KDTree

        self._search, self._scene = search, scene
        self._modes = Modes.over(search.template, _BENDS)
        self._basis = self._modes.at(search.template)
        self._tree = KDTree(as_pairs(scene.points))
        self._densities = all_densities(scene)

    def starts(self, poses: Array, share: float) -> _Starts:
        template = self._search.template
        most = max(1, int(share * _POINTS_AT_ONCE / len(template)))
        clear = len(poses) and poses["evidence"][0] > _CLEAR
        if clear:
            poses = poses[poses["evidence"] > 0.75 * poses["evidence"][0]][:_FINALISTS]
        poses = poses[:most]
        places = places_of(template, poses)
        lopsided = (poses["xx"] - poses["yy"]) / 2 + 1j * poses["xy"]
        noise = ((poses["xx"] + poses["yy"]) / 2)[:, None] + abs(lopsided)[:, None] * (1, -1)
        axis = np.exp(0.5j * np.angle(lopsided))
        unfitted = abs(template - poses["anchor"][:, None]) > poses["extent"][:, None]

        complete = clear and poses["matched"][0] > 0.9 * len(template)
        whole = self._whole_on_whole()[: (most - len(poses)) * (not complete)]
        blur = np.full((len(whole), 2), min(0.2 * float(self._scene.points.std()), 1.0) ** 2)
        places, noise, axis = np.r_[places, whole], np.r_[noise, blur], np.r_[axis, np.ones(len(whole))]
        doubt = np.zeros((*places.shape, 2))
        doubt[: len(poses)][unfitted] = 2 * _LOST
        affine = places @ np.linalg.pinv(self._basis[:, :_AFFINE]).T
        bend = 4 * noise.mean(axis=1, keepdims=True).repeat(2, axis=1)
        return _Starts(places, doubt, axis, noise, bend, np.full(len(axis), 0.1), affine, np.zeros(len(axis)))

    def _whole_on_whole(self) -> Array:
        """The template with the scene's centre, at every angle: of the scene's size, and of its shape as well."""
        template, points = self._search.template, self._scene.points
        if len(points) > _LIKE_SIZED * len(template):
            return np.empty((0, len(template)), complex)
        hands = np.array([template, template.conj()][: 1 + self._search.mirror])
        turns = np.exp(2j * np.pi * (np.arange(_ANGLES) / _ANGLES))[:, None, None]
        size = np.clip(points.std() / template.std(), self._search.low, self._search.high)
        rounded = np.array([_shaped(hand, hand, -0.5) for hand in hands])
        places = np.concatenate([size * turns * hands, _shaped(turns * rounded, points, 0.5)], axis=1)
        whole: Array = places.reshape(-1, len(template)) + points.mean()
        return whole

    def improve(self, starts: _Starts, rounds: int, effort: Effort) -> None:
        for _ in range(rounds if len(starts.score) else 0):
            if effort.cancel:
                effort.cancel.check()
            before = starts.score
            candidates, odds = self._odds(starts)
            shares = self._share_out(starts, candidates, odds)
            self._fit(starts, self._scene.points[candidates], shares)
            if (abs(starts.score - before) < 0.02 + 1e-3 * abs(before)).all():
                return

    def loosened(self, start: _Starts, effort: Effort) -> _Starts:
        """A fit can settle on one face of an object, and give up the points of another. So it is shaken loose.

        Points may then stray far along the axis, but hardly across it, which is all that a new viewpoint does.
        """
        for _ in range(_MOST_SHAKES if len(self._basis) * len(_SHAKES) <= _POINTS_AT_ONCE else 0):
            if start.missing[0] < 2 * LEAST_MISSING and start.bend.max() < _LOST:
                break
            shaken = start[np.zeros(len(_SHAKES), np.int64)]
            shaken.noise = np.maximum(shaken.noise, _SHAKES**2)
            shaken.doubt = np.minimum(shaken.doubt, _LOST / 2)
            shaken.missing[:] = LEAST_MISSING
            self.improve(shaken, _FINAL_ROUNDS // 2, effort)
            if shaken.score.max() < start.score[0] + 1:
                break
            start = shaken[np.argsort(-shaken.score)[:1]]
        return start

    def unslid(self, start: _Starts, effort: Effort) -> _Starts:
        """Points on a curve can settle one or two places along it from their own, where no small step helps.

        The engine gets out of that, since it moves them all at once. It is asked for the matches with least strain
        between neighbours, and then for the best that differ from those everywhere: a slide one way, and the other.
        """
        template = self._search.template
        if len(template) > _MOST_TO_SLIDE or not _lies_on_curves(template):
            return start
        for _ in range(_MOST_SLIDES):
            tried: list[Array] = []
            options = []
            for _ in range(3):
                tried.append(self._least_strain(start, tried, effort))
                options.append(start[np.array([0])])
                self._fit_to(options[-1], tried[-1])
                self.improve(options[-1], _ROUNDS, effort)
            best = max(options, key=lambda each: each.score[0])
            if best.score[0] < start.score[0] + 1:
                break
            start = best
        return start

    def _least_strain(self, start: _Starts, forbidden: list[Array], effort: Effort) -> Array:
        candidates = self._odds(start)[0][0]
        points = self._scene.points[candidates]
        flat = self._basis[:, :_AFFINE] @ np.linalg.lstsq(self._basis[:, :_AFFINE], start.places[0])[0]
        moves = points - flat[:, None]
        pairs = neighbour_pairs(self._search.template, 4)
        first, second = pairs.T
        slack = (_USUAL_STRAIN * abs(flat[first] - flat[second])) ** 2 + start.noise.sum()
        strain = abs(moves[first][:, :, None] - moves[second][:, None, :]) ** 2 / (2 * slack[:, None, None])
        links = Links(pairs, np.minimum(strain, _MOST_STRAIN) - _MOST_STRAIN / 2)
        costs = abs(points - start.places[0][:, None]) ** 2 / 2 - _MOST_STRAIN
        for chosen in forbidden:
            candidates = np.where(candidates == chosen[:, None], -1, candidates)
        return chosen_points(candidates, choose(candidates, costs, links, effort.cancel))

    def _fit_to(self, start: _Starts, chosen: Array) -> float:
        """As `_fit`, for one start and definite matches."""
        for _ in range(3):
            likelihood = self._fit(start, self._scene.points[chosen][None, :, None], (chosen >= 0)[None, :, None] * 1.0)
        return float(likelihood[0])

    def _odds(self, starts: _Starts) -> tuple[Array, Array]:
        """Each point's nearest scene points, [start, point, rank], and their odds against being clutter."""
        ranks = range(1, min(_CANDIDATES, len(self._scene.points)) + 1)
        candidates = np.asarray(self._tree.query(as_pairs(starts.places), ranks)[1])
        misses = (self._scene.points[candidates] - starts.places[..., None]) * starts.axis.conj()[:, None, None]
        variances = starts.doubt + starts.noise[:, None]
        along, across = variances[..., :1], variances[..., 1:]
        exponent = np.minimum(misses.real**2 / along + misses.imag**2 / across, 200) / -2
        odds = np.exp(exponent) / (2 * np.pi * np.sqrt(along * across) * self._densities[candidates])
        return candidates, odds

    def _share_out(self, starts: _Starts, candidates: Array, odds: Array) -> Array:
        """The probability of each match, given that no point is used twice. It also scores the starts.

        This is belief propagation on the matching, after Williams and Lau (2014).
        """
        count, scene_count = odds.shape[1], len(self._scene.points)
        lost = starts.doubt.max(axis=2) > _LOST
        present = (1 - starts.missing)[:, None, None]
        clutter = np.maximum(1 - present * count / scene_count, _LEAST_CLUTTER)
        weights = np.where(lost[..., None], 0, odds * present / ((1 - present) * clutter))
        slots = candidates + scene_count * np.arange(len(odds))[:, None, None]
        free = np.ones_like(weights)  # How free each scene point is, as far as the others' claims go.
        for _ in range(4):
            offers = weights * free
            claims = weights / (1 + np.maximum(offers.sum(axis=2, keepdims=True) - offers, 0))
            totals = np.bincount(slots.ravel(), claims.ravel(), scene_count * len(odds))
            free = 1 / (1 + np.maximum(totals[slots] - claims, 0))
        offers = weights * free
        shares: Array = offers / (1 + offers.sum(axis=2, keepdims=True))

        seen = covers(self._scene.hull, starts.places.ravel()).reshape(lost.shape) & ~lost
        matched = shares.sum(axis=2)
        seen |= matched > 0.5
        absent = np.maximum(1 - matched, 1e-12)
        gain = (shares * np.log((present * odds + 1e-300) / (shares + 1e-300))).sum(axis=2)
        loss = absent * np.log(starts.missing[:, None] / absent)
        beyond = np.maximum((loss * ~seen).sum(axis=1), -PARTIAL_COST)
        starts.score = ((gain + loss) * seen).sum(axis=1) + beyond
        missing = 1 - (matched * seen).sum(axis=1) / np.maximum(seen.sum(axis=1), 1)
        starts.missing = missing.clip(LEAST_MISSING, MOST_MISSING)
        return shares

    def _fit(self, starts: _Starts, candidates: Array, shares: Array) -> Array:
        """Fit the deformation and its sizes to these matches. Returns their log likelihood, all deformations summed."""
        basis = self._basis
        matched = shares.sum(axis=2) + 1e-12
        flat = starts.affine @ basis[:, :_AFFINE].T
        offsets = _split(candidates - flat[..., None], starts.axis)
        targets = np.einsum("spr,spra->sap", shares, offsets) / matched[:, None]
        spread = np.einsum("spr,spra->sap", shares, offsets**2) / matched[:, None] - targets**2
        variances = starts.noise[..., None] + np.maximum(spread, 0)

        # A Bayesian linear regression for each start and axis. The affine part is free to change by about its size.
        prior = np.empty((len(shares), 2, basis.shape[1]))
        prior[..., 0] = len(self._scene.points) / (2 * np.pi)
        prior[..., 1:_AFFINE] = (abs(starts.affine[:, 1:]) ** 2).mean(axis=1)[:, None, None] / 2
        prior[..., _AFFINE:] = starts.bend[..., None]
        variances = np.maximum(variances, _FINEST * prior.max(axis=2, keepdims=True))
        precisions = matched[:, None] / variances
        design = basis * np.sqrt(prior)[:, :, None]
        weighted = design.swapaxes(2, 3) * precisions[:, :, None]
        precision = weighted @ design + np.eye(basis.shape[1])
        covariance = np.linalg.inv(precision)
        weights = (covariance @ (weighted @ targets[..., None]))[..., 0]
        residuals = targets - (design @ weights[..., None])[..., 0]
        doubt = np.maximum(((design @ covariance) * design).sum(axis=3), 0)
        misfit = (precisions * residuals**2 + matched[:, None] * np.log(2 * np.pi * variances)).sum(axis=(1, 2))
        freedom = (weights**2).sum(axis=(1, 2)) + np.linalg.slogdet(precision)[1].sum(axis=1)

        def joined(parts: Array) -> Array:
            vectors: Array = (parts[:, 0] + 1j * parts[:, 1]) * starts.axis[:, None]
            return vectors

        unexplained = np.maximum(1 - doubt * precisions, 1e-4)  # One less each point's pull on its own place.
        starts.places = flat + joined(targets - residuals / unexplained)
        starts.doubt = (doubt / unexplained).swapaxes(1, 2)
        starts.affine = starts.affine + joined((weights * np.sqrt(prior))[..., :_AFFINE])

        # MacKay's updates: each size is its sum of squares over the degrees of freedom that it has.
        in_use = (1 - np.einsum("sakk->sak", covariance)[..., _AFFINE:]).sum(axis=2)
        bend = starts.bend * ((weights[..., _AFFINE:] ** 2).sum(axis=2) + 0.1) / (in_use + 0.1)
        misses = (offsets - (targets - residuals).swapaxes(1, 2)[:, :, None]) @ (1, 1j)
        free = np.maximum((matched[:, None] * unexplained).sum(axis=2).mean(axis=1), 0.5)
        size = (shares * abs(misses) ** 2).sum(axis=(1, 2)) / (2 * free)
        lopsided = (shares * misses**2).sum(axis=(1, 2)) / (2 * free)
        floor = self._search.least_noise**2 + 2 * size[:, None] / _MOST_ASPECT
        starts.noise = np.minimum(size[:, None] + abs(lopsided)[:, None] * (1, -1) + floor, _MOST_NOISE)
        turn = np.exp(0.5j * np.angle(lopsided))
        swapped = turn.imag[:, None] ** 2
        starts.bend = np.maximum(bend * (1 - swapped) + bend[:, ::-1] * swapped, starts.noise / 4)
        starts.doubt = starts.doubt * (1 - swapped[:, None]) + starts.doubt[..., ::-1] * swapped[:, None]
        starts.axis = starts.axis * turn
        likelihood: Array = -(misfit + freedom) / 2
        return likelihood

    def finish(self, start: _Starts, engine: bool, effort: Effort) -> Fit | None:
        """Definite matches for one start, and their evidence. None if its affine part is not allowed."""
        chosen = np.full(len(self._basis), -1)
        for _ in range(3):
            before, chosen = chosen, self._choose(start, engine, effort)
            present = chosen >= 0
            if np.count_nonzero(present) <= _AFFINE:
                return None
            likelihood = self._fit_to(start, chosen)
            if np.array_equal(before, chosen):
                break

        template, count = self._search.template[present], int(np.count_nonzero(present))
        design = np.c_[template, template.conj(), np.ones(count)]
        turn, skew, shift = np.linalg.lstsq(design, self._scene.points[chosen[present]])[0].tolist()
        if not self._is_allowed(abs(turn), abs(skew)):
            return None
        seen = int(np.count_nonzero(present | covers(self._scene.hull, start.places[0])))
        which = max(_log_choice(count, len(chosen)), _log_choice(count, seen) - PARTIAL_COST)
        clutter = np.log(self._densities[chosen[present]]).sum()
        left = len(self._scene.points) - count
        clutter -= count + left * math.log(max(left, 1) / len(self._scene.points))  # There is that much less of it.
        evidence = likelihood - float(clutter) + which - _CHOICES - math.log(2) * self._search.mirror
        return Fit(turn, skew, shift, chosen, seen, float(start.noise.prod() ** 0.25), evidence)

    def _is_allowed(self, turn: float, skew: float) -> bool:
        if skew > turn and self._search.mirror:
            turn, skew = skew, turn
        slack = 1.1 * skew + 0.05 * turn
        return skew <= 1.1 * MOST_SKEW * turn and self._search.low - slack <= turn <= self._search.high + slack

    def _choose(self, start: _Starts, engine: bool, effort: Effort) -> Array:
        candidates = self._odds(start)[0][0]
        variances = (start.doubt + start.noise[:, None])[0]
        misses = _split(self._scene.points[candidates][None] - start.places[..., None], start.axis)[0]
        misses /= np.sqrt(variances)[:, None]
        costs = (misses**2).sum(axis=2) / 2 - _MISSING_COST
        usable = costs < np.minimum(costs.min(axis=1, keepdims=True) + _MOST_REGRET, 0)
        usable &= (start.doubt[0].max(axis=1) <= _LOST)[:, None]
        candidates = np.where(usable, candidates, -1)
        ranks = choose(candidates, costs, None, effort.cancel) if engine else take_nearest(candidates, costs)
        return chosen_points(candidates, ranks)


def _lies_on_curves(points: Array) -> bool:
    """Whether most points are between their two nearest neighbours."""
    nearest = abs(points[:, None] - points).argpartition([1, 2], axis=1)[:, 1:3]
    one_way, other_way = (points[nearest] - points[:, None]).T
    return bool(np.mean(abs(np.angle(one_way / other_way)) > 2 * np.pi / 3) > 0.5)


def _log_choice(count: int, among: int) -> float:
    """The log probability that just these are present, with any share of them as likely as any other."""
    return math.lgamma(count + 1) + math.lgamma(among - count + 1) - math.lgamma(among + 2)


def _shaped(points: Array, like: Array, power: float) -> Array:
    """The points under a power of the covariance of `like`: -0.5 makes those round, and 0.5 undoes that."""
    variances, axes = np.linalg.eigh(np.cov(like.real, like.imag, bias=True))
    shaped: Array = as_pairs(points) @ (axes * variances**power) @ axes.T @ (1, 1j)
    return shaped
