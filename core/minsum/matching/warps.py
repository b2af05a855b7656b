"""Smooth deformations of the plane, as Gaussian processes with a few modes."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array

_MOST_KNOTS = 120
# Broad bends are large and tight ones small. Each is a width, against the points' radius, and a variance.
_BENDS = ((1.5, 1.0), (0.7, 0.08), (0.35, 0.004))


class Modes(NamedTuple):
    """Functions over a set of points: 1, x and y, and then bends, each as large as it is likely to be."""

    centre: complex
    radius: float
    knots: Array
    weights: Array  # [knot, bend]

    @classmethod
    def over(cls, points: Array, most: int) -> "Modes":
        """The leading eigenfunctions of the kernel, by Nyström's method."""
        centre, radius = complex(points.mean()), float(points.std())
        spread = np.arange(_MOST_KNOTS) * 0.6180339887 % 1 * len(points)
        knots = ((points if len(points) <= _MOST_KNOTS else points[spread.astype(int)]) - centre) / radius
        strengths, shapes = np.linalg.eigh(_kernel(knots, knots))
        kept = np.flatnonzero(strengths > 1e-9)[-most:]
        return cls(centre, radius, knots, shapes[:, kept] / np.sqrt(strengths[kept]))

    def at(self, points: Array) -> Array:
        """[point, mode]"""
        own = (points - self.centre) / self.radius
        return np.column_stack([np.ones(len(own)), own.real, own.imag, _kernel(own, self.knots) @ self.weights])


def _kernel(first: Array, second: Array) -> Array:
    squared = (first.real[:, None] - second.real) ** 2 + (first.imag[:, None] - second.imag) ** 2
    return np.asarray(sum(variance * np.exp(-squared / (2 * width**2)) for width, variance in _BENDS))
