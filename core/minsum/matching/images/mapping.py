"""Maps from the first image to the other, and choosing the simplest that the pairs of points support."""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.matching.result import is_mirrored
from minsum.matching.warps import Modes
from minsum.stages import stage

MODELS = ("similarity", "affine", "homography", "smooth warp")
# Misses below these, in steps of the tracker, are not worth a more flexible model: the pairs' errors are not
# independent, so some model would always seem to help.
_NEGLIGIBLE, _NEGLIGIBLE_BEND = 0.08, 0.4
_BENDS, FEWEST_TO_BEND = 40, 24
_REWEIGHTINGS = 5
_OUTLYING = 2.5  # A pair that misses by this many times the usual counts for half.


class Pulls(NamedTuple):
    places: Array
    moves: Array
    reach: float

    def at(self, points: Array) -> Array:
        """Shepard's interpolation, fading to nothing."""
        distances = abs((points[:, None] - self.places) / self.reach) ** 2
        weights = np.exp(-np.minimum(distances, 100)) / (distances + 1e-9)
        moves: Array = weights @ self.moves / (weights.sum(axis=1) + 4)
        return moves


class Mapping(NamedTuple):
    """A point p goes to the matrix's image of it, plus the bend at p."""

    matrix: Array
    model: str = "homography"
    modes: Modes | None = None
    bend: Array | None = None  # The modes' complex weights.
    pins: Pulls | None = None

    def __call__(self, points: Array) -> Array:
        places: Array = projected(self.matrix, points) + self.bend_at(points)
        return places

    def bend_at(self, points: Array) -> Array:
        bend: Array = self.modes.at(points) @ np.asarray(self.bend) if self.modes else np.zeros_like(points)
        return bend + self.pins.at(points) if self.pins else bend

    def axes_at(self, points: Array) -> tuple[Array, Array]:
        """Where a step of one pixel along x, and one along y, goes from each point."""
        here, right, below = self(np.r_[points, points + 1, points + 1j]).reshape(3, -1)
        return right - here, below - here

    def matrix_at(self, point: complex) -> Array:
        """2 × 2: what it does to the neighbourhood of a point."""
        along, down = (each[0] for each in self.axes_at(np.array([point])))
        return np.array([[along.real, down.real], [along.imag, down.imag]])


def projected(matrix: Array, points: Array) -> Array:
    along_x, along_y, shift = matrix[0] + 1j * matrix[1]
    depths = depths_of(matrix, points)
    places: Array = (along_x * points.real + along_y * points.imag + shift) / np.where(depths == 0, 1e-300, depths)
    return places


def depths_of(matrix: Array, points: Array) -> Array:
    """Points on the two sides of the horizon have depths of opposite signs."""
    depths: Array = matrix[2, 0] * points.real + matrix[2, 1] * points.imag + matrix[2, 2]
    return depths


class Observed(NamedTuple):
    """Pairs of points to fit."""

    first: Array
    other: Array
    weights: Array  # Relative precisions.
    step: float  # The size of a pixel at the resolution that they were measured at, in the other image.


@stage("fitting")
def fit_mapping(pairs: Observed, start: Mapping) -> Mapping:
    """The model with the most evidence, by the Bayesian information criterion, fitted so that outliers do not pull."""
    equations = _Equations(pairs, is_mirrored(start.matrix_at(pairs.first.mean())))
    models = MODELS[: 1 + (len(pairs.first) > 2) + (len(pairs.first) > 3)]
    matrix = start.matrix
    for _ in range(_REWEIGHTINGS):
        weights = _reweighted(pairs, projected(matrix, pairs.first))
        matrix = equations.solve(models[-1], weights)

    def misfit(places: Array, weights: Array, freedom: float, negligible: float) -> float:
        count = weights.sum() ** 2 / (weights**2).sum()
        variance = np.average(abs(places - pairs.other) ** 2, weights=weights) / 2
        return float(count * math.log(variance + (negligible * pairs.step) ** 2) + freedom * math.log(2 * count) / 2)

    matrices = {model: equations.solve(model, weights) for model in models}
    misfits = {
        model: misfit(projected(matrix, pairs.first), weights, 4 + 2 * MODELS.index(model), _NEGLIGIBLE)
        for model, matrix in matrices.items()
    }
    model = min(misfits, key=misfits.__getitem__)
    flat = Mapping(matrices[model], model)
    places = flat(pairs.first)
    if len(places) < FEWEST_TO_BEND or np.mean(abs(places - pairs.other) > pairs.step) < 0.1:
        return flat
    bent, weights, freedom = _bent(pairs, flat, start)
    gain = misfit(places, weights, 0, _NEGLIGIBLE_BEND) - misfit(bent(pairs.first), weights, freedom, _NEGLIGIBLE_BEND)
    return bent if gain > 0 else flat


def _reweighted(pairs: Observed, places: Array) -> Array:
    """Geman and McClure's weights, which fall to nothing far out."""
    misses = abs(places - pairs.other)
    scale = _OUTLYING * max(float(np.median(misses)), 0.1 * pairs.step) / math.sqrt(math.sqrt(2) - 1)
    weights: Array = pairs.weights / (1 + (misses / scale) ** 2) ** 2
    return weights


class _Equations:
    """The linear equations for a homography's eight entries. Simpler models are subspaces of those."""

    def __init__(self, pairs: Observed, mirrored: bool) -> None:
        self._from_first, self._from_other = _normalising(pairs.first), _normalising(pairs.other)
        own, theirs = projected(self._from_first, pairs.first), projected(self._from_other, pairs.other)
        affine = np.stack([own.real, own.imag, np.ones(len(own))], axis=1)
        self._rows, self._targets = np.concatenate([affine, 1j * affine, -theirs[:, None] * affine[:, :2]], 1), theirs
        entry, hand = np.eye(8), -1 if mirrored else 1
        similar = [entry[0] + hand * entry[4], entry[3] - hand * entry[1], entry[2], entry[5]]
        self._spaces = dict(zip(MODELS, (np.array(similar), entry[:6], entry), strict=False))

    def solve(self, model: str, weights: Array) -> Array:
        rows = self._rows @ self._spaces[model].T
        weighted = rows.conj().T * (weights / weights.sum())
        normal = (weighted @ rows).real + 1e-12 * np.eye(rows.shape[1])  # Points on a line leave it singular.
        entries = np.linalg.solve(normal, (weighted @ self._targets).real) @ self._spaces[model]
        matrix: Array = np.linalg.solve(self._from_other, np.append(entries, 1).reshape(3, 3) @ self._from_first)
        return matrix


def _normalising(points: Array) -> Array:
    centre, radius = points.mean(), points.std() or 1
    return np.array([[1 / radius, 0, -centre.real / radius], [0, 1 / radius, -centre.imag / radius], [0, 0, 1]])


def _bent(pairs: Observed, flat: Mapping, start: Mapping) -> tuple[Mapping, Array, float]:
    """A smooth bend on top of `flat`, as large as the misses suggest. Also the pairs' weights, and its freedom."""
    modes = Modes.over(pairs.first, _BENDS)
    basis, base = modes.at(pairs.first), flat(pairs.first)
    misses = pairs.other - base
    places = start(pairs.first) if start.modes else base
    stiffness = 0.01
    for _ in range(_REWEIGHTINGS):
        weights = _reweighted(pairs, places)
        weighted = basis.T * (weights / np.median(weights))
        inverse = np.linalg.inv(weighted @ basis + stiffness * np.eye(basis.shape[1]))
        bend = inverse @ (weighted @ misses)
        places = base + basis @ bend
        freedom = basis.shape[1] - stiffness * np.trace(inverse)
        noise = np.average(abs(places - pairs.other) ** 2, weights=weights) + (0.1 * pairs.step) ** 2
        stiffness = max(noise * freedom / (np.vdot(bend, bend).real + 1e-12), 1e-6)  # MacKay's update.
    return Mapping(flat.matrix, MODELS[-1], modes, bend), weights, 2 * float(freedom)


def bent_through(mapping: Mapping, own: Array, theirs: Array, reach: float) -> Mapping:
    """Pulled so that it takes `own` to `theirs`. Nothing moves further than those do, and little beyond `reach`."""
    pulls = theirs - mapping(own)
    return mapping._replace(model=MODELS[-1], pins=Pulls(own, pulls, max(reach, 3 * float(abs(pulls).max()))))
