"""Points from an image: the centres of blobs, or corners."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array
from minsum.errors import require_choice
from minsum.matching import POINT_KINDS
from minsum.matching.images.mapping import projected
from minsum.matching.images.pyramid import Pyramid, quantiles
from minsum.matching.points import as_pairs
from minsum.stages import stage

_LONGEST_SIDE = 2000  # Larger images are averaged down to this first.
_APART = 4  # Pixels between points.
_BLURS = tuple(1.5 * 1.7**level for level in range(6))
_STAR_BLURS = _BLURS[:3]
_STARRY = 4.0  # How much further the brightest pixels are from the usual value than the darkest.


def detect_points(image: ArrayLike, kind: str = "bright blobs", count: int = 400) -> Array:
    """Up to `count` (x, y) points, strongest first, placed to a fraction of a pixel."""
    require_choice("kind of point", kind, POINT_KINDS)
    grey, to_image = _bounded(Pyramid(image, "The image"))
    grey = -grey if kind == "dark blobs" else grey
    response = cv2.cornerMinEigenVal(grey, 3) if kind == "corners" else _blobness(grey, _BLURS)
    least = 0.05 * response.max() + 1e-5 * abs(grey).max()
    return as_pairs(projected(to_image, _peaks(response, least)[:count]))


def starriness(pyramid: Pyramid) -> int:
    """1 for bright specks on an even ground, -1 for dark ones, and 0 for any other picture."""
    darkest, dark, usual, light, lightest = quantiles(pyramid.level(1), [0.003, 0.1, 0.5, 0.9, 0.997])
    if lightest - usual > _STARRY * (usual - dark) and lightest - usual >= usual - darkest:
        return 1
    return -1 if usual - darkest > _STARRY * (light - usual) else 0


@stage("blobs")
def detect_stars(pyramid: Pyramid, sign: int) -> Array:
    """Blobs that stand out from the noise, strongest first, as complex points. Lone hot pixels are not among them."""
    source = pyramid.level(0)
    grey, to_image = _bounded(pyramid)
    if grey.shape == source.shape:
        grey = cv2.medianBlur(grey, 3)
    response = _blobness(sign * grey, _STAR_BLURS)
    low, high = quantiles(response, [0.16, 0.5])
    return projected(to_image, _peaks(response, high + 4 * (high - low) + 1e-3 * float(response.max())))


def _bounded(pyramid: Pyramid) -> tuple[Array, Array]:
    longest = max(pyramid.width, pyramid.height)
    return (pyramid.level(0), np.eye(3)) if longest <= _LONGEST_SIDE else pyramid.resized(_LONGEST_SIDE / longest)


def _blobness(grey: Array, sizes: tuple[float, ...]) -> Array:
    """Differences of Gaussians, the best of several sizes."""
    blurs = [cv2.GaussianBlur(grey, (0, 0), size) for size in sizes]
    response: Array = np.maximum.reduce([fine - coarse for fine, coarse in pairwise(blurs)])
    return response


def _peaks(response: Array, least: float) -> Array:
    """Strongest first, each at the top of the parabolas through it and its neighbours."""
    highest = cv2.dilate(response, np.ones((2 * _APART + 1,) * 2, np.uint8))
    is_peak = (response == highest) & (response > least)
    is_peak[1:] &= response[1:] > response[:-1]  # Of a flat top, only the first pixel.
    is_peak[:, 1:] &= response[:, 1:] > response[:, :-1]
    ys, xs = (each + _APART for each in np.nonzero(is_peak[_APART:-_APART, _APART:-_APART]))
    order = np.argsort(-response[ys, xs], kind="stable")
    ys, xs = ys[order], xs[order]

    def offset(before: Array, after: Array) -> Array:
        shift: Array = (after - before) / (2 * (2 * response[ys, xs] - before - after) + 1e-30)
        return shift

    x = xs + offset(response[ys, xs - 1], response[ys, xs + 1])
    y = ys + offset(response[ys - 1, xs], response[ys + 1, xs])
    return np.asarray(x + 1j * y, np.complex128)
