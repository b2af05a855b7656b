"""The layers of a segmentation: on the snakes' lattice, and then at full resolution."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from minsum.arrays import Array
from minsum.segmentation.evidence import Pixels
from minsum.segmentation.photo import Photo
from minsum.segmentation.pixels.band import Band, band_pixels
from minsum.segmentation.pixels.layer import FREE, OFF, ON, Layer, convex_closure, overlap
from minsum.segmentation.pixels.smoothness import weigh_by_contrast
from minsum.segmentation.pixels.subject import Subject
from minsum.segmentation.priors import Conflict, Priors
from minsum.segmentation.result import Patch

_MOST_COARSE_POINTS = 250_000
_NARROW_FROM, _NARROW_SHARE = 8, 0.23  # A step, and a reach of two thirds of one.
_FINE_PULL = 6.0  # Nats, from one side of the coarse boundary to the other.
_MOST_FINE_SMOOTHING = 4  # Times the usual. It follows the step, but more would only slow the loop.


def lattice_step(subjects: Sequence[Subject]) -> int:
    """That of the finest snake, unless a large band would then hold too many points."""
    largest = max(band_pixels(subject) for subject in subjects)
    return max(min(subject.snake.step for subject in subjects), math.ceil(math.sqrt(largest / _MOST_COARSE_POINTS)))


def coarse_layers(bands: list[Band]) -> list[Layer]:
    """Settled cores are made shallower until they leave the hard priors room."""
    while True:
        boxes = [band.states.copy() for band in bands]
        troubles = _reconcile(boxes, [band.origin for band in bands], [band.priors for band in bands])
        at_fault = [band for band, trouble in zip(bands, troubles, strict=True) if trouble]
        if not at_fault:
            break
        loosened = [band for band in at_fault if band.loosen()] or [band for band in bands if band.loosen()]
        if not loosened:
            raise Conflict(next(filter(None, troubles)))
    return [band.layer(states) for band, states in zip(bands, boxes, strict=True)]


def _reconcile(boxes: list[Array], origins: list[Array], priors: Sequence[Priors]) -> list[str]:
    """Settle what the hard rules force, in place. Returns what stands in each object's way, if anything."""
    troubles = [""] * len(boxes)
    for number, (states, prior) in enumerate(zip(boxes, priors, strict=True)):
        if prior.convexity == math.inf:
            forced = convex_closure(states == ON)
            if (forced & (states == OFF)).any():
                troubles[number] = "No convex shape holds all the object's strokes and avoids the background's."
            states[forced] = ON
    for first, second in itertools.combinations(range(len(boxes)), 2):
        ours, theirs = overlap(boxes[first], origins[first], boxes[second], origins[second])
        if ours.size:
            if ((ours == ON) & (theirs == ON)).any():
                troubles[first] = troubles[second] = "Two objects cannot both be convex and hold their strokes."
            ours[theirs == ON], theirs[ours == ON] = OFF, OFF
    for number, (states, prior) in enumerate(zip(boxes, priors, strict=True)):
        least, most = prior.area_range
        if not least:
            continue
        if np.count_nonzero(states == ON) > most:
            troubles[number] = troubles[number] or "The object's strokes need more than the area that was asked for."
        elif np.count_nonzero(states) < least:
            troubles[number] = troubles[number] or "There is no room for an object of the area that was asked for."
    return troubles


def fine_layers(photo: Photo, bands: list[Band], patches: Sequence[Patch]) -> list[Layer]:
    """Free, at full resolution, the blocks on either side of the coarse boundary."""
    from scipy import ndimage

    boxes, origins, blurred = [], [], []
    for band, (mask, origin, step) in zip(bands, patches, strict=True):
        subject = band.subject
        marked = band.blocks([subject.inside])
        if band.subject.snake.step < step:  # It may have been too small for the lattice to see.
            marked |= abs(band.distances) < 1.5
        blocks = np.where(
            ndimage.minimum_filter(mask, 3), np.uint8(ON), ndimage.maximum_filter(mask | marked, 3) * np.uint8(FREE)
        )
        (box,) = ndimage.find_objects(ndimage.maximum_filter(blocks > 0, 3).view(np.uint8)) or [np.s_[0:1, 0:1]]
        origins.append((origin + np.array([box[1].start, box[0].start])) * step)
        width, height = np.array(photo.shape[::-1]) - origins[-1]
        boxes.append(blocks[box].repeat(step, axis=0).repeat(step, axis=1)[:height, :width])
        blurred.append(ndimage.uniform_filter(mask.astype(np.float32), 3)[box])
        if step >= _NARROW_FROM and not marked.any():
            _narrow(boxes[-1], mask[box], blurred[-1], step)
        for rule, state in ((subject.barred, OFF), (subject.outside, OFF), (subject.inside, ON)):
            rule.paint(boxes[-1], state, tuple(origins[-1].tolist()))
    priors = [band.subject.priors for band in bands]
    if trouble := next(filter(None, _reconcile(boxes, origins, priors)), ""):
        raise Conflict(trouble)

    layers = [Layer(*each) for each in zip(boxes, origins, priors, strict=True)]
    for layer, band, shares in zip(layers, bands, blurred, strict=True):
        xs, ys = layer.xs + layer.origin[0], layer.ys + layer.origin[1]
        colours = photo.colours_at(xs, ys)
        pull = 0.5 - _between_blocks(shares, layer.ys, layer.xs, step)
        layer.costs[:] = band.pixel_costs.costs(Pixels(xs, ys, colours, 1)) + _FINE_PULL * pull
        weigh_by_contrast(layer, colours, min(step, _MOST_FINE_SMOOTHING))
    return layers


def _between_blocks(shares: Array, ys: Array, xs: Array, step: int) -> Array:
    from scipy import ndimage

    return np.asarray(
        ndimage.map_coordinates(shares, (np.stack([ys, xs]) - (step - 1) / 2) / step, order=1, mode="nearest")
    )


def _narrow(states: Array, mask: Array, shares: Array, step: int) -> None:
    """Large blocks reach further than the boundary can be off, so settle what is far from a smooth line."""
    ys, xs = np.divmod(np.flatnonzero(states == FREE), states.shape[1])
    on = mask[ys // step, xs // step]
    far = (_between_blocks(shares, ys, xs, step) - 0.5) * np.where(on, 1, -1) > _NARROW_SHARE
    states[ys[far], xs[far]] = on[far]
