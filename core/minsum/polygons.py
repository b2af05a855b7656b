"""What both the solvers and the file formats need to know of a polygon."""

import numpy as np

from minsum.arrays import Array


def signed_area(polygon: Array) -> float:
    """Positive for a polygon that runs clockwise on the screen."""
    ahead = np.concatenate([polygon[1:], polygon[:1]])
    return float((polygon[:, 0] + ahead[:, 0]) @ (ahead[:, 1] - polygon[:, 1])) / 2


def encloses(polygon: Array, points: Array) -> Array:
    """Whether the polygon winds round each point."""
    rays = (polygon @ (1, 1j))[:, None] - points @ (1, 1j)
    return np.asarray(abs(np.angle(np.roll(rays, -1, axis=0) * rays.conj()).sum(axis=0)) > np.pi)
