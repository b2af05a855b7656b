"""Points from an image: the centres of blobs, or corners."""

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers, require_image_size
from minsum.errors import InputError, require_choice
from minsum.matching import POINT_KINDS

_LONGEST_SIDE = 2000  # Larger images are averaged down to this first.


def detect_points(image: ArrayLike, kind: str = "bright blobs", count: int = 400) -> Array:
    """Up to `count` (x, y) points, strongest first, placed to a fraction of a pixel."""
    from scipy import ndimage
    from skimage import feature, measure

    require_choice("kind of point", kind, POINT_KINDS)
    pixels = as_numbers(image, "The image")
    if pixels.ndim not in (2, 3) or min(pixels.shape[:2]) < 8 or not np.isfinite(pixels).all():
        raise InputError("An image must be a grey or colour array of finite numbers, at least 8 pixels each way.")
    require_image_size(pixels.shape[1], pixels.shape[0])
    grey = np.atleast_3d(pixels)[..., :3].mean(axis=2, dtype=np.float32)
    step = min(-(-max(grey.shape) // _LONGEST_SIDE), min(grey.shape) // 8)
    grey = measure.block_reduce(grey[: len(grey) // step * step, : grey.shape[1] // step * step], step, np.mean)
    if kind == "corners":
        response = feature.corner_shi_tomasi(grey - np.median(grey), sigma=1.5)
    else:  # Differences of Gaussians, the best of several sizes.
        blurs = [
            ndimage.gaussian_filter(grey if kind == "bright blobs" else -grey, 1.5 * 1.7**level) for level in range(6)
        ]
        response = (-np.diff(blurs, axis=0)).max(axis=0)
    least = 0.05 * response.max() + 1e-5 * abs(grey).max()
    ys, xs = feature.peak_local_max(response, min_distance=4, threshold_abs=least, num_peaks=count).T

    def offset(before: Array, after: Array) -> Array:
        """To the top of the parabola through a peak and its two neighbours."""
        shift: Array = (after - before) / (2 * (2 * response[ys, xs] - before - after) + 1e-30)
        return shift

    points = np.c_[
        xs + offset(response[ys, xs - 1], response[ys, xs + 1]), ys + offset(response[ys - 1, xs], response[ys + 1, xs])
    ]
    return np.asarray((points + 0.5) * step - 0.5, np.float64)
