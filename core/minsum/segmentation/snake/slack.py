"""Takes up the slack of a lasso that runs through plain background, further from the object than a snake can reach.

It acts only when sure, since a pale cell looks much like slack round its nucleus.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.geometry.contours import trace
from minsum.geometry.polygons import signed_area, simplified
from minsum.segmentation.snake.terms import Surroundings

_REACH = 8  # Steps that a snake can move, for an object of full size.
# Distances from the background's colour, as shares of the object's.
_PLAIN = 0.18  # Under this a pixel passes for background, with the glow of a blurred object.
_RAISED = 0.21  # Over this it is part of something.
_TINTED, _GLOW = 0.04, 4  # Slack this far from the background, beyond so many steps of glow, is not background.
_LEVEL = 0.75  # Slack is level if its outer part keeps this share of its inner part's tint.
_CLUTTERED = 0.09
_FAINT_EDGE = 0.13  # A change of this much within the snake's reach is an edge.
_NOISE_SPREAD, _LEAST_CLARITY = 1.5, 3.0  # In medians of the background's own scatter.
_PLAIN_AT_LASSO, _PLAIN_IN_SLACK = 0.55, 0.92  # The shares of those pixels that must be plain.
_LEAST_SHARE, _MOST_SHARE = 0.04, 0.8  # Of the lasso, which the object may fill.
_LEAST_POINTS = 24  # Anything smaller may be a mere bright spot of the object.
_ONE_PIECE = 0.7  # The share of what is found that must hang together.
_CORE = 0.8  # Of the greatest depth in the lasso.
_MOST_VERTICES = 200


class _Tones(NamedTuple):
    background: Array  # [channel, 1]
    noise: float  # Its median distance from that colour,
    contrast: float  # and the object's.

    @property
    def plain(self) -> float:
        return max(_PLAIN * self.contrast, _NOISE_SPREAD * self.noise)


def tightened(surroundings: Surroundings) -> Array | None:
    """The outline, in pixels, of the one thing in the lasso that is unlike the background. None if in doubt."""
    region, distances, rim, unit, _ = surroundings
    reach = _REACH * unit
    tones = _tones_if_loose(surroundings, reach)
    if tones is None:
        return None
    from scipy import ndimage

    # Smoothing takes away noise, but not clutter, against which nothing can be called plain.
    outside = ndimage.uniform_filter(region.colours, (0, 3, 3))[:, (distances > 0) & (distances < rim)]
    if _quantile(_lengths(outside - tones.background), 0.5) > _CLUTTERED * tones.contrast:
        return None
    unlike = _lengths(region.colours - tones.background[:, None])
    relief = ndimage.gaussian_filter(unlike, max(0.5, 0.15 * reach))
    if reach > 3:
        unlike = ndimage.uniform_filter(unlike, 3)
    raised = (unlike > tones.noise + _RAISED * (tones.contrast - tones.noise)) & np.isfinite(distances)
    slack = unlike[(distances <= 0) & ~ndimage.maximum_filter(raised, 3)]
    if np.count_nonzero(slack < tones.plain) <= _PLAIN_IN_SLACK * len(slack):
        return None
    clear = ~ndimage.maximum_filter(raised, 5)
    if _is_tinted(surroundings, raised, tones):
        return None
    if _has_faint_edge(surroundings, clear, tones.contrast, reach):
        return None
    thing = _enclosed_thing(raised, relief, distances, reach)
    if thing is None:
        return None
    outline = max(trace(np.asarray(ndimage.binary_closing(thing) | thing)), key=signed_area) - 0.5
    return region.to_pixels(simplified(outline, 0.75, _MOST_VERTICES))


def _tones_if_loose(surroundings: Surroundings, reach: float) -> _Tones | None:
    """A quick test on a sample, which every snake makes: most of what lies just inside the lasso is plain."""
    sample = np.s_[::4, ::4] if reach > 6 else np.s_[::2, ::2] if reach > 3 else np.s_[:, :]
    colours, distances = surroundings.region.colours[:, *sample], surroundings.distances[sample]
    outside = colours[:, (distances > 0) & (distances < surroundings.rim)]
    inside = colours[:, distances <= 0]
    if min(outside.shape[1], inside.shape[1]) < 8:
        return None
    background = _quantile(outside, 0.5)[:, None]
    unlike = _lengths(inside - background)
    noise = _quantile(_lengths(outside - background), 0.5)
    contrast = _quantile(unlike[unlike >= _quantile(unlike, 0.95) / 2], 0.5)
    tones = _Tones(background, float(noise), float(contrast))
    at_lasso = unlike[distances[distances <= 0] > -max(0.3 * reach, 1.2)]
    loose = np.count_nonzero(at_lasso < tones.plain) > _PLAIN_AT_LASSO * len(at_lasso)
    return tones if loose and tones.contrast > _LEAST_CLARITY * tones.noise else None


def _is_tinted(surroundings: Surroundings, raised: Array, tones: _Tones) -> bool:
    """Whether the slack has a colour of its own. A glow fades away from its object, where a cytoplasm stays level."""
    from scipy import ndimage

    colours, distances = surroundings.region.colours, surroundings.distances
    gaps = ndimage.distance_transform_cdt(~raised)
    slack = (distances <= 0) & (gaps > _GLOW)
    far = np.count_nonzero(slack) > np.count_nonzero((distances <= 0) & (gaps > 1)) / 4
    slack = slack if far else (distances <= 0) & (gaps > 1)
    if np.count_nonzero(slack) < _LEAST_POINTS:
        return False

    def tint(points: Array) -> float:
        return float(_lengths(_quantile(colours[:, points], 0.5)[:, None] - tones.background)[0])

    middle = _quantile(gaps[slack], 0.5)
    outer, inner = tint(slack & (gaps >= middle)), tint(slack & (gaps <= _quantile(gaps[slack], 0.15)))
    level = outer > _LEVEL * inner and outer > max(2 * tones.noise, 1e-4 * tones.contrast)
    return bool(level or (far and tint(slack) > max(tones.noise, _TINTED * tones.contrast)))


def _has_faint_edge(surroundings: Surroundings, clear: Array, contrast: float, reach: float) -> bool:
    """Whether the `clear` pixels are steeper along the lasso than further out. True if there are too few to tell."""
    region, distances, rim, _, _ = surroundings
    slopes = np.sqrt(region.gradients[0] + region.gradients[2])
    along = slopes[clear & (abs(distances) < max(reach, 1.2))]
    beyond = slopes[clear & (distances > reach) & (distances < rim)]
    if not len(along) or not len(beyond):
        return True
    steepest = max(0.8, 1 - 0.6 / reach)  # An edge is about a pixel wide, however wide the reach.
    least = max(_FAINT_EDGE * contrast / max(reach, 2), 1.2 * _quantile(beyond, steepest))
    return bool(_quantile(along, steepest) > least)


def _enclosed_thing(raised: Array, relief: Array, distances: Array, reach: float) -> Array | None:
    """Neighbours that the lasso cuts through are parted from it along the valleys between them."""
    from scipy import ndimage
    from skimage.segmentation import watershed

    lasso = distances <= 0
    within = raised & lasso
    if not within.any():
        return None
    own, foreign = 1, 2
    core = within & (distances <= _CORE * distances[within].min())
    markers = np.where(core, own, foreign * (raised & (distances > 0.3 * reach)))
    parts, _ = ndimage.label(within & (watershed(-relief, markers, mask=raised) != foreign), np.ones((3, 3)))
    sizes = np.bincount(parts.ravel())[1:]
    whole = np.count_nonzero(lasso)
    if not max(_ONE_PIECE * sizes.sum(), _LEAST_SHARE * whole, _LEAST_POINTS) <= sizes.max() <= _MOST_SHARE * whole:
        return None
    return np.asarray(parts == 1 + sizes.argmax())


def _lengths(colours: Array) -> Array:
    return np.asarray(np.sqrt((colours * colours).sum(axis=0)))


def _quantile(values: Array, share: float) -> Array:
    """Along the last axis, without np.quantile's overhead."""
    place = int(share * (values.shape[-1] - 1))
    return np.asarray(np.partition(values, place)[..., place])
