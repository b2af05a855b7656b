"""From a pose to one-to-one matches: the engine chooses among each template point's candidates."""

import math

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.inference.model import Model
from minsum.inference.solve import solve
from minsum.matching.poses import Claims, Search, list_claims, refit
from minsum.matching.scene import Scene
from minsum.stages import stage

_NEIGHBOURS = 5
_MOST_FOR_SMOOTHNESS = 200  # Matches on which the evidence for a smooth deformation is weighed.
_REACH, _ELASTIC_REACH = 4.3, 6.0  # Of candidates, in standard deviations. Further off, a point is missing.
_ELASTIC_PASSES = 3
_TIE, _MOST_STRAIN = 0.5, 6.0  # The weight of the term between neighbours, and its cap.
_ELASTIC_MISSING = 14.0


class Fit:
    """One pose, the matches chosen under it, and the evidence for them."""

    @stage("choosing")
    def __init__(
        self, search: Search, scene: Scene, claims: Claims, pose: Array, engine: bool, cancel: Cancel | None
    ) -> None:
        self._search, self._scene, self._claims, self._cancel = search, scene, claims, cancel
        self.pose, self.evidence = pose, float(pose["evidence"][0])
        self.chosen = np.full(len(search.template), -1)
        for _ in range(_ELASTIC_PASSES if search.elastic else 1):
            list_claims(search, scene, pose, _ELASTIC_REACH if search.elastic else _REACH, claims)
            before, self.chosen = self.chosen, self._choose() if engine else self._take_nearest()
            freedom = refit(search, scene, pose, claims, self.chosen)
            if search.elastic and np.array_equal(before, self.chosen):
                break
        if search.elastic:
            self.evidence = self._smooth_odds() - freedom

    @property
    def places(self) -> Array:
        turn, skew, shift, mirrored = self.pose[0].item()[:4]
        own = self._search.template.conj() if mirrored else self._search.template
        places: Array = turn * own + skew * own.conj() + shift
        return places

    def _whitened(self, points: Array) -> Array:
        """The misses to these scene points, [template point, candidate], in standard deviations."""
        xx, xy, yy = self.pose[0].item()[4:7]
        misses = self._scene.points[points] - self.places[:, None]
        whitened: Array = misses.real / math.sqrt(xx) + 1j * (misses.imag - xy / xx * misses.real) / math.sqrt(
            yy - xy**2 / xx
        )
        return whitened

    def _take_nearest(self) -> Array:
        """With no engine: the likeliest claims are served first."""
        chosen, (points, odds) = np.full(len(self._claims.points), -1), self._claims[:2]
        for own, rank in zip(*np.unravel_index(np.argsort(-odds, axis=None), odds.shape), strict=True):
            if chosen[own] < 0 and points[own, rank] not in chosen:
                chosen[own] = points[own, rank]
        return chosen

    def _choose(self) -> Array:
        """A label for each candidate, and a last one for "missing"."""
        points = self._claims.points
        favourites = points[:, 0][points[:, 0] >= 0].tolist()
        if not self._search.elastic and len(set(favourites)) == len(favourites):
            return points[:, 0].copy()  # No two compete, so each one's least cost is the optimum.
        count, width = len(points), max(1, int((points >= 0).sum(axis=1).max()))
        points = np.c_[points[:, :width], np.full(count, -1)]
        misses, real = self._whitened(points), points >= 0
        unary = np.where(real, abs(misses) ** 2 / (4 if self._search.elastic else 2), np.inf)
        unary[:, -1] = _ELASTIC_MISSING if self._search.elastic else _REACH**2 / 2
        model = Model(np.full(count, width + 1))
        model.add_unary(np.arange(count), unary)

        first, second = _rivals(points).T
        same = (points[first][:, :, None] == points[second][:, None, :]) & real[first][:, :, None]
        model.add_pairwise(first, second, np.where(same, np.inf, 0))
        if self._search.elastic:  # Neighbours miss their places alike.
            first, second = _neighbours(self._search.template).T
            strain = abs(misses[first][:, :, None] - misses[second][:, None, :]) ** 2 / 2
            both = real[first][:, :, None] & real[second][:, None, :]
            model.add_pairwise(first, second, _TIE * np.where(both, np.minimum(strain, _MOST_STRAIN), _MOST_STRAIN / 2))
        labels = solve(model, rounds=40, tolerance=1e-3, effort=0, cancel=self._cancel).labels
        chosen: Array = points[np.arange(count), labels]
        return chosen

    def _smooth_odds(self) -> float:
        """The log odds of the matches against clutter, if their misses may vary smoothly over the template."""
        present = np.flatnonzero(self.chosen >= 0)
        count, missing = len(present), len(self.chosen) - len(present)
        if count < 3:
            return -math.inf
        sample = present[:: -(-count // _MOST_FOR_SMOOTHNESS)]
        own, misses = self._search.template[sample], self._whitened(self.chosen[:, None])[sample, 0]
        xx, xy, yy = self.pose[0].item()[4:7]
        likeness = np.exp(-(abs(own[:, None] - own) ** 2) / np.mean(abs(own) ** 2))
        strengths, modes = np.linalg.eigh(likeness)
        variances = np.array([[0], [0.7], [0.95], [0.995]]) * (strengths - 1) + 1
        energies = abs(modes.T @ misses) ** 2 / (2 * variances)
        sizes = np.maximum(energies.mean(axis=1, keepdims=True), 0.5)  # The noise's size is fitted again.
        fit = -float((energies / sizes + np.log(variances * sizes)).sum(axis=1).min()) * count / len(sample)
        clutter = np.log(2 * np.pi * math.sqrt(xx * yy - xy**2) * self._scene.densities[self.chosen[present]]).sum()
        which = math.lgamma(count + 1) + math.lgamma(missing + 1) - math.lgamma(count + missing + 2)
        return fit - float(clutter) + which


def _rivals(points: Array) -> Array:
    """The pairs of template points that share a candidate."""
    owners, ranks = np.nonzero(points >= 0)
    order = np.argsort(points[owners, ranks], kind="stable")
    owners, wanted = owners[order], points[owners, ranks][order]
    pairs, gap = [np.empty((0, 2), np.int64)], 1
    while (shared := wanted[gap:] == wanted[:-gap]).any():
        pairs.append(np.c_[owners[:-gap][shared], owners[gap:][shared]])
        gap += 1
    return np.unique(np.concatenate(pairs), axis=0)


def _neighbours(template: Array) -> Array:
    from scipy.spatial import KDTree

    places = np.c_[template.real, template.imag]
    nearest = np.asarray(KDTree(places).query(places, min(_NEIGHBOURS + 1, len(places)))[1])[:, 1:]
    return np.unique(np.sort(np.c_[np.arange(len(places)).repeat(nearest.shape[1]), nearest.ravel()]), axis=0)
