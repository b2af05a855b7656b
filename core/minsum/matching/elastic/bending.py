"""The model of a deformation, and how it is fitted.

A template point lands at an affine map of itself, plus a smooth bend, plus noise of its own. The bend and the noise
each have one size along an axis and another across it, because a change of viewpoint moves points along one
direction only. All of that is learnt, from many starts at once.

Each point is predicted from all the others, with the uncertainty that they leave. So a wrong match cannot confirm
itself, and a start that is right in one corner spreads from there.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from minsum.arrays import Array
from minsum.matching.points import as_pairs
from minsum.matching.poses import LEAST_MISSING, MOST_MISSING, PARTIAL_COST, Search
from minsum.matching.scene import Scene, all_densities, covers
from minsum.matching.search import Effort
from minsum.matching.warps import Modes

AFFINE, _BENDS = 3, 20  # Modes.
_CANDIDATES = 8
POINTS_AT_ONCE = 6000  # Over all starts.
ROUNDS, FINAL_ROUNDS = 6, 40  # Between halvings, and for the finalists.
FINALISTS = 3
LOST = 0.6**2  # A point whose place has more variance than this, in spacings, waits for nearer ones to be matched.
_MOST_NOISE = 1.5**2
_MOST_ASPECT = 60.0**2
_FINEST = 1e-10  # Noise, against the widest prior. With less, the regression could not be solved in floats.
_LEAST_CLUTTER = 0.1  # Of the scene's density.


@dataclass
class Starts:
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


def split(vectors: Array, axis: Array) -> Array:
    """Complex vectors [start, ...] as their parts along and across each start's axis."""
    return as_pairs(vectors * axis.conj().reshape(-1, *[1] * (vectors.ndim - 1)))


class Bending:
    def __init__(self, search: Search, scene: Scene) -> None:
        from scipy.spatial import KDTree

        self.search, self.scene = search, scene
        self.basis = Modes.over(search.template, _BENDS).at(search.template)
        self._tree = KDTree(as_pairs(scene.points))
        self.densities = all_densities(scene)

    def improve(self, starts: Starts, rounds: int, effort: Effort) -> None:
        for _ in range(rounds if len(starts.score) else 0):
            if effort.cancel:
                effort.cancel.check()
            before = starts.score
            candidates, odds = self.odds(starts)
            shares = self._share_out(starts, candidates, odds)
            self._fit(starts, self.scene.points[candidates], shares)
            if (abs(starts.score - before) < 0.02 + 1e-3 * abs(before)).all():
                return

    def fit_to(self, start: Starts, chosen: Array) -> float:
        """As `_fit`, for one start and definite matches."""
        for _ in range(3):
            likelihood = self._fit(start, self.scene.points[chosen][None, :, None], (chosen >= 0)[None, :, None] * 1.0)
        return float(likelihood[0])

    def odds(self, starts: Starts) -> tuple[Array, Array]:
        """Each point's nearest scene points, [start, point, rank], and their odds against being clutter."""
        ranks = range(1, min(_CANDIDATES, len(self.scene.points)) + 1)
        candidates = np.asarray(self._tree.query(as_pairs(starts.places), ranks)[1])
        misses = (self.scene.points[candidates] - starts.places[..., None]) * starts.axis.conj()[:, None, None]
        variances = starts.doubt + starts.noise[:, None]
        along, across = variances[..., :1], variances[..., 1:]
        exponent = np.minimum(misses.real**2 / along + misses.imag**2 / across, 200) / -2
        odds = np.exp(exponent) / (2 * np.pi * np.sqrt(along * across) * self.densities[candidates])
        return candidates, odds

    def _share_out(self, starts: Starts, candidates: Array, odds: Array) -> Array:
        """The probability of each match, given that no point is used twice. It also scores the starts.

        This is belief propagation on the matching, after Williams and Lau (2014).
        """
        count, scene_count = odds.shape[1], len(self.scene.points)
        lost = starts.doubt.max(axis=2) > LOST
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

        seen = covers(self.scene.hull, starts.places.ravel()).reshape(lost.shape) & ~lost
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

    def _fit(self, starts: Starts, candidates: Array, shares: Array) -> Array:
        """Fit the deformation and its sizes to these matches. Returns their log likelihood, all deformations summed."""
        basis = self.basis
        matched = shares.sum(axis=2) + 1e-12
        flat = starts.affine @ basis[:, :AFFINE].T
        offsets = split(candidates - flat[..., None], starts.axis)
        targets = np.einsum("spr,spra->sap", shares, offsets) / matched[:, None]
        spread = np.einsum("spr,spra->sap", shares, offsets**2) / matched[:, None] - targets**2
        variances = starts.noise[..., None] + np.maximum(spread, 0)

        # A Bayesian linear regression for each start and axis. The affine part is free to change by about its size.
        prior = np.empty((len(shares), 2, basis.shape[1]))
        prior[..., 0] = len(self.scene.points) / (2 * np.pi)
        prior[..., 1:AFFINE] = (abs(starts.affine[:, 1:]) ** 2).mean(axis=1)[:, None, None] / 2
        prior[..., AFFINE:] = starts.bend[..., None]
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
        starts.affine = starts.affine + joined((weights * np.sqrt(prior))[..., :AFFINE])

        # MacKay's updates: each size is its sum of squares over the degrees of freedom that it has.
        in_use = (1 - np.einsum("sakk->sak", covariance)[..., AFFINE:]).sum(axis=2)
        bend = starts.bend * ((weights[..., AFFINE:] ** 2).sum(axis=2) + 0.1) / (in_use + 0.1)
        misses = (offsets - (targets - residuals).swapaxes(1, 2)[:, :, None]) @ (1, 1j)
        free = np.maximum((matched[:, None] * unexplained).sum(axis=2).mean(axis=1), 0.5)
        size = (shares * abs(misses) ** 2).sum(axis=(1, 2)) / (2 * free)
        lopsided = (shares * misses**2).sum(axis=(1, 2)) / (2 * free)
        floor = self.search.least_noise**2 + 2 * size[:, None] / _MOST_ASPECT
        starts.noise = np.minimum(size[:, None] + abs(lopsided)[:, None] * (1, -1) + floor, _MOST_NOISE)
        turn = np.exp(0.5j * np.angle(lopsided))
        swapped = turn.imag[:, None] ** 2
        starts.bend = np.maximum(bend * (1 - swapped) + bend[:, ::-1] * swapped, starts.noise / 4)
        starts.doubt = starts.doubt * (1 - swapped[:, None]) + starts.doubt[..., ::-1] * swapped[:, None]
        starts.axis = starts.axis * turn
        likelihood: Array = -(misfit + freedom) / 2
        return likelihood
