"""From each seed to the best closed outline round it, and how much that looks like an object.

An outline has one point on each of a fan of rays. Choosing them is a cycle, in which neighbours pay for differing.
Every seed has the same pairwise costs, so each message is one min-sum product for all seeds at once.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.msp.dispatch import min_sum_product
from minsum.segmentation.similar.appearance import Ellipses

_RAYS = np.exp(2j * np.pi * np.arange(24) / 24)
_LOG_LENGTHS = np.linspace(-0.8, 0.8, 20)  # Along a ray, against the seed's ellipse.
_BENDING = (14 * (_LOG_LENGTHS[:, None] - _LOG_LENGTHS) ** 2).astype(np.float32)
_EDGE_WIDTH = 0.2  # In radii.
_PULL = 0.3  # Towards the ellipse.
_FADED, _FADING_COST = 0.75, 2.0  # An outline pays for crossing where this share of the object's contrast has gone.
_FRAME_REWARD = 0.5  # For stopping at the image's edge, against 1 for a perfect edge.
_OUTSET = 0.3  # Steps.
# The weights of a score's terms.
_EDGE, _WEAKEST_EDGE, _UNEVEN, _LOW_CONTRAST, _DIM, _DOUBT = 6.0, 0.6, 1.5, 1.2, 1.5, 0.9
_SMALL, _LARGE, _DENTED, _ROUGH, _LONG = 0.6, 1.5, 12.0, 6.0, 0.3


class Outlines(NamedTuple):
    points: Array  # [outline, ray], complex.
    areas: Array  # Against the examples'.
    scores: Array  # Above zero, it is more likely an object than not.


class _Fan(NamedTuple):
    centres: Array
    rays: Array  # [seed, ray]: from the centre to the ellipse,
    normals: Array  # and outwards there.
    widths: Array  # Of an edge.


def outlines_round(likeness: Array, seeds: Ellipses, radius: float, cancel: Cancel | None) -> Outlines:
    """Twice over: the second fan is drawn from the first's outline."""
    found = []
    for _ in range(2):
        outlines, seeds = _trace(likeness, _fan_of(seeds, radius), radius, cancel)
        found.append(outlines)
    return Outlines(*map(np.concatenate, zip(*found, strict=True)))


def _fan_of(seeds: Ellipses, radius: float) -> _Fan:
    """Seeds that are nearly the same get one."""
    long = np.sqrt(2 * (seeds.spreads + abs(seeds.lopsided)))
    short = np.sqrt(2 * np.maximum(seeds.spreads - abs(seeds.lopsided), 0.3))
    size, skew = (long + short) / 2, (long - short) / 2 * np.exp(1j * np.angle(seeds.lopsided))
    places, shapes = 4 * seeds.centres / radius, 5 * skew / size
    keys = np.c_[places.real, places.imag, 5 * np.log(size), shapes.real, shapes.imag].round()
    kept = np.unique(keys, axis=0, return_index=True)[1]
    size, skew = size[kept, None], skew[kept, None]
    normals = size * _RAYS - skew * _RAYS.conj()
    widths = np.maximum(_EDGE_WIDTH * np.sqrt(short[kept, None] * radius), 1)
    return _Fan(seeds.centres[kept], size * _RAYS + skew * _RAYS.conj(), normals / abs(normals), widths)


def _sampled(likeness: Array, places: Array) -> Array:
    """NaN beyond the image."""
    flat = places.reshape(len(places), -1).astype(np.complex64)
    values = cv2.remap(likeness, flat.real.copy(), flat.imag.copy(), cv2.INTER_LINEAR, borderValue=[math.nan])
    return values.reshape(places.shape)


def _mean_of_known(values: Array) -> Array:
    """For each seed."""
    known = ~np.isnan(values.reshape(len(values), -1))
    means: Array = np.where(known, values.reshape(known.shape), 0).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
    return means


def _trace(likeness: Array, fan: _Fan, radius: float, cancel: Cancel | None) -> tuple[Outlines, Ellipses]:
    places = fan.centres[:, None, None] + fan.rays[..., None] * np.exp(_LOG_LENGTHS)
    across = (fan.widths * fan.normals)[..., None]
    here, inner, outer = (_sampled(likeness, places + side * across) for side in (0, -1, 1))
    beyond = np.isnan(here)
    inner = np.where(beyond | np.isnan(inner), here, inner)
    outer = np.where(np.isnan(outer), here, outer)

    # Each object is judged by its own contrast, so that a dim one has as sharp an edge as a bright one.
    core = _mean_of_known(_sampled(likeness, fan.centres[:, None] + 0.3 * np.c_[fan.rays[:, ::4], 0 * fan.centres]))
    far = outer[:, ::2, len(_LOG_LENGTHS) // 2 :: 2].reshape(len(core), -1)
    ground = np.quantile(np.nan_to_num(far, nan=9), 0.15, axis=1)
    contrast = np.maximum(core - ground, 0.1)[:, None, None]
    at_frame = beyond & ~np.pad(beyond, ((0, 0), (0, 0), (1, 0)))[..., :-1]
    costs = np.where(beyond, np.where(at_frame, -_FRAME_REWARD, 1), -np.minimum((inner - outer) / contrast, 1))
    costs += _PULL * _LOG_LENGTHS**2
    rising = np.nan_to_num(inner - np.fmin.accumulate(inner, axis=2)) / contrast  # Into a neighbour.
    fading = np.nan_to_num((core[:, None, None] - inner) / contrast - _FADED).clip(0)
    costs += np.maximum.accumulate(rising, axis=2) + _FADING_COST * np.maximum.accumulate(fading, axis=2)

    chosen = _least_cycle(costs, cancel)[..., None]
    spokes = np.take_along_axis(places, chosen, 2)[..., 0] - fan.centres[:, None]
    drops = np.take_along_axis(inner - outer, chosen, 2)[..., 0]
    within = _sampled(likeness, fan.centres[:, None, None] + spokes[..., None] * [0.25, 0.5, 0.7])
    points = fan.centres[:, None] + spokes
    areas, ellipses = _moments(points)
    relative = areas / (math.pi * radius**2)
    scores = _score_looks(drops, within, ground) + _score_shape(points, areas, relative, ellipses, np.isnan(drops))

    centres = ellipses.centres.real.clip(0, likeness.shape[1] - 1.01) + 1j * ellipses.centres.imag.clip(
        0, len(likeness) - 1.01
    )
    return Outlines(points + _OUTSET * fan.normals, relative, scores), ellipses._replace(centres=centres)


def _least_cycle(costs: Array, cancel: Cancel | None) -> Array:
    """The label of each [seed, ray], by messages that go both ways round, starting a third of a turn early."""
    unary = np.ascontiguousarray(costs.swapaxes(0, 1), np.float32)
    beliefs = unary.copy()
    for way in (1, -1):
        message = np.zeros_like(unary[0])
        for step in range(-len(unary) // 3, len(unary)):
            ray = way * step % len(unary)
            if step >= 0:
                beliefs[ray] += message
            message = min_sum_product(message + unary[ray], _BENDING, cancel=cancel)
    labels: Array = beliefs.argmin(axis=2).T
    return labels


def _moments(points: Array) -> tuple[Array, Ellipses]:
    """Of each polygon's area."""
    own = points - points.mean(axis=1, keepdims=True)
    ahead = np.roll(own, -1, axis=1)
    wedges = (own.conj() * ahead).imag / 2
    areas = np.maximum(wedges.sum(axis=1), 0.1)
    shares = wedges / areas[:, None]
    offset = (shares * (own + ahead)).sum(axis=1) / 3
    spreads = (shares * (abs(own) ** 2 + abs(ahead) ** 2 + (own * ahead.conj()).real)).sum(axis=1) / 6
    lopsided = (shares * (own**2 + ahead**2 + own * ahead)).sum(axis=1) / 6
    spreads = np.maximum(spreads - abs(offset) ** 2, 0.2)
    return areas, Ellipses(points.mean(axis=1) + offset, spreads, lopsided - offset**2)


def _score_looks(drops: Array, within: Array, ground: Array) -> Array:
    """A sharp edge all round, an even inside, and as much contrast as the examples have."""
    level = _mean_of_known(within)
    contrast = np.maximum(level - ground, 0.02)
    edges = (drops / contrast[:, None]).clip(-0.3, 0.8)
    edges = np.where(np.isnan(edges), _mean_of_known(edges)[:, None], edges)
    weakest = np.sort(edges, axis=1)[:, : len(_RAYS) // 4].mean(axis=1)
    unevenness = np.sqrt(_mean_of_known((within - level[:, None, None]) ** 2)) / contrast
    faintness = -_LOW_CONTRAST * np.minimum(np.log(contrast), 0) + _DIM * np.maximum(1 - level, 0)
    scores: Array = _EDGE * edges.mean(axis=1) + _WEAKEST_EDGE * weakest - _UNEVEN * unevenness - faintness - _DOUBT
    return scores


def _score_shape(points: Array, areas: Array, relative: Array, ellipses: Ellipses, cut_off: Array) -> Array:
    """The priors: about the examples' size, convex, and near an ellipse. What the frame cuts off may be smaller."""
    missing = cut_off.mean(axis=1)
    size = np.log(relative)
    off_size = _SMALL * np.minimum(size + 5 * missing, 0) ** 2 + _LARGE * np.maximum(size, 0) ** 2
    corners = np.ascontiguousarray(np.dstack([points.real, points.imag]), np.float32)
    dents = 1 - areas / np.maximum([cv2.contourArea(cv2.convexHull(each)) for each in corners], areas)

    centres, spreads, lopsided = (each[:, None] for each in ellipses)
    offsets = points - centres
    squares = abs(offsets) ** 2 * spreads - (offsets**2 * lopsided.conj()).real
    radii = np.sqrt(np.maximum(squares / np.maximum(2 * (spreads**2 - abs(lopsided) ** 2), 1e-9), 0))
    roughness = radii.std(axis=1) * (missing < 0.1)
    elongation = abs(ellipses.lopsided) / ellipses.spreads
    scores: Array = -off_size - _DENTED * dents - _ROUGH * roughness - _LONG * elongation**2
    return scores
