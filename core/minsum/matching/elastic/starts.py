"""Where to begin bending: at the poses that the search found, and with the whole template on the whole scene."""

import numpy as np

from minsum.arrays import Array
from minsum.matching.elastic.bending import AFFINE, FINALISTS, LOST, POINTS_AT_ONCE, Bending, Starts
from minsum.matching.points import as_pairs
from minsum.matching.poses import places_of

_ANGLES = 24  # Of the starts that lay the whole template on the whole scene,
_LIKE_SIZED = 4  # which are tried if the scene has at most this many times its points.
_CLEAR = 28.0  # Evidence for an affine pose that leaves no need for other starts.


def first_starts(bending: Bending, poses: Array, share: float) -> Starts:
    template = bending.search.template
    most = max(1, int(share * POINTS_AT_ONCE / len(template)))
    clear = len(poses) and poses["evidence"][0] > _CLEAR
    if clear:
        poses = poses[poses["evidence"] > 0.75 * poses["evidence"][0]][:FINALISTS]
    poses = poses[:most]
    places = places_of(template, poses)
    lopsided = (poses["xx"] - poses["yy"]) / 2 + 1j * poses["xy"]
    noise = ((poses["xx"] + poses["yy"]) / 2)[:, None] + abs(lopsided)[:, None] * (1, -1)
    axis = np.exp(0.5j * np.angle(lopsided))
    unfitted = abs(template - poses["anchor"][:, None]) > poses["extent"][:, None]

    complete = clear and poses["matched"][0] > 0.9 * len(template)
    whole = _whole_on_whole(bending)[: (most - len(poses)) * (not complete)]
    blur = np.full((len(whole), 2), min(0.2 * float(bending.scene.points.std()), 1.0) ** 2)
    places, noise, axis = np.r_[places, whole], np.r_[noise, blur], np.r_[axis, np.ones(len(whole))]
    doubt = np.zeros((*places.shape, 2))
    doubt[: len(poses)][unfitted] = 2 * LOST
    affine = places @ np.linalg.pinv(bending.basis[:, :AFFINE]).T
    bend = 4 * noise.mean(axis=1, keepdims=True).repeat(2, axis=1)
    return Starts(places, doubt, axis, noise, bend, np.full(len(axis), 0.1), affine, np.zeros(len(axis)))


def _whole_on_whole(bending: Bending) -> Array:
    """The template with the scene's centre, at every angle: of the scene's size, and of its shape as well."""
    template, points = bending.search.template, bending.scene.points
    if len(points) > _LIKE_SIZED * len(template):
        return np.empty((0, len(template)), complex)
    hands = np.array([template, template.conj()][: 1 + bending.search.mirror])
    turns = np.exp(2j * np.pi * (np.arange(_ANGLES) / _ANGLES))[:, None, None]
    size = np.clip(points.std() / template.std(), bending.search.low, bending.search.high)
    rounded = np.array([_shaped(hand, hand, -0.5) for hand in hands])
    places = np.concatenate([size * turns * hands, _shaped(turns * rounded, points, 0.5)], axis=1)
    whole: Array = places.reshape(-1, len(template)) + points.mean()
    return whole


def _shaped(points: Array, like: Array, power: float) -> Array:
    """The points under a power of the covariance of `like`: -0.5 makes those round, and 0.5 undoes that."""
    variances, axes = np.linalg.eigh(np.cov(like.real, like.imag, bias=True))
    shaped: Array = as_pairs(points) @ (axes * variances**power) @ axes.T @ (1, 1j)
    return shaped
