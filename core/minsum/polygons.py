"""What both the solvers and the file formats need to know of a polygon."""

import numpy as np

from minsum.arrays import Array


def signed_area(polygon: Array) -> float:
    """Positive for a polygon that runs clockwise on the screen."""
    ahead = np.concatenate([polygon[1:], polygon[:1]])
    return float((polygon[:, 0] + ahead[:, 0]) @ (ahead[:, 1] - polygon[:, 1])) / 2
