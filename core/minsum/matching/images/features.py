"""SIFT features of an image, as it is or as it would look mirrored or at a slant."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from minsum.arrays import Array
from minsum.matching.images.pyramid import Pyramid, in_8_bits
from minsum.stages import stage

_MOST_ENLARGEMENT = 2.0
_PIXELS_A_FEATURE, _FEWEST, _MOST = 130, 450, 20_000


class View(NamedTuple):
    """How an image is shown to the detector, which copes with turns and sizes but with only a slight slant."""

    pixels: int
    tilt: float = 1.0  # It is squeezed this many times (Morel and Yu's ASIFT),
    degrees: float = 0.0  # along this direction.
    mirrored: bool = False
    inverted: bool = False


class Features(NamedTuple):
    places: Array  # Complex, in the view.
    frames: Array  # Complex: each feature's size and direction.
    descriptors: Array  # Of length 1, so that products compare them (Arandjelović and Zisserman's RootSIFT).
    to_image: Array  # The matrix from the view to the image.


def size_of_view(pyramid: Pyramid, view: View) -> float:
    return min(math.sqrt(view.pixels / pyramid.area), _MOST_ENLARGEMENT)


@stage("features")
def detect_features(pyramid: Pyramid, view: View) -> Features:
    grey, to_image = pyramid.resized(size_of_view(pyramid, view))
    pixels, mask = in_8_bits(-grey if view.inverted else grey), None
    if view.tilt > 1 or view.mirrored:
        pixels, mask, to_upright = _slanted(pixels, view)
        to_image = to_image @ to_upright
    most = min(max(_FEWEST, grey.size // _PIXELS_A_FEATURE), _MOST)
    detector = cv2.SIFT.create(most, contrastThreshold=0.03)
    found, descriptors = detector.detectAndCompute(pixels, mask)
    x, y, size, degrees = np.array([(*each.pt, each.size, each.angle) for each in found]).reshape(-1, 4).T
    counts = np.empty((0, 128), np.float32) if not found else np.asarray(descriptors)
    rooted = np.sqrt(counts / (counts.sum(axis=1, keepdims=True) + 1e-9))
    return Features(x + 1j * y, size * np.exp(1j * np.radians(degrees)), rooted, to_image)


def _slanted(pixels: Array, view: View) -> tuple[Array, Array, Array]:
    """The image turned and then squeezed along x; where it lies in that; and the matrix back."""
    cos, sin = math.cos(math.radians(view.degrees)), math.sin(math.radians(view.degrees))
    turn = np.array([[cos, -sin], [sin, cos]]) * (-1 if view.mirrored else 1, 1)
    height, width = pixels.shape
    corners = np.array([(0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)]) @ turn.T
    matrix = np.c_[turn, -corners.min(axis=0)]
    across, down = (round(side) + 1 for side in np.ptp(corners, axis=0))
    turned = cv2.warpAffine(pixels, matrix, (across, down), borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.warpAffine(np.ones_like(pixels), matrix, (across, down), flags=cv2.INTER_NEAREST)

    size = max(1, round(across / view.tilt)), down
    squeeze = across / size[0]
    to_turned = np.array([[squeeze, 0, (squeeze - 1) / 2], [0, 1, 0], [0, 0, 1]])
    squeezed = cv2.resize(turned, size, interpolation=cv2.INTER_AREA)
    mask = cv2.resize(inside, size, interpolation=cv2.INTER_NEAREST)
    return squeezed, mask, np.linalg.inv(np.r_[matrix, [[0, 0, 1]]]) @ to_turned
