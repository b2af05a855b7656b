"""Divides the pixels that two masks both took, by a cut between them."""

from dataclasses import replace

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask, painted
from minsum.geometry.raster import signed_distances
from minsum.segmentation.photo import Photo
from minsum.segmentation.pixels.cut import minimum_cut
from minsum.segmentation.pixels.layer import FREE, OFF, ON, Layer
from minsum.segmentation.pixels.smoothness import weigh_by_contrast
from minsum.segmentation.pixels.subject import Subject
from minsum.segmentation.pixels.tidying import tidied
from minsum.segmentation.priors import Priors

_PULL = 3.0  # Nats, for a pixel that lies a band's width deeper in one outline than in the other.
_BAND = 8.0
_LEAST_KEPT = 0.25  # Neither mask may lose more than the rest.

Claim = tuple[Mask, list[Subject]]  # An object's mask, and its parts.


def divided(photo: Photo, first: Claim, second: Claim, cancel: Cancel | None) -> tuple[Mask, Mask]:
    """The border runs along an edge in the image if there is one, and else halfway between the outlines."""
    one, other = first[0], second[0]
    disputed = one & other
    box = disputed.box.grown(1) & Box.of_shape(photo.shape)
    ours, theirs = one.within(box), other.within(box)
    states = np.where(ours, np.where(theirs, FREE, ON), OFF)
    layer = Layer(states, np.array(box.origin), Priors())
    places = layer.ys, layer.xs

    unit = min(subject.snake.unit * subject.snake.step for subject in first[1] + second[1])
    reach = 3 * _BAND * unit
    lead = _distances(first[1], box, reach) - _distances(second[1], box, reach)
    layer.costs[:] = _PULL * lead[places] / (_BAND * unit)
    weigh_by_contrast(layer, photo.colours_at(layer.xs + box.left, layer.ys + box.top), min(unit, 1))
    claimed = (ours | theirs)[places]
    layer.weights *= claimed[:, None] & claimed[layer.neighbours[:, :4]]  # The background takes no side.
    on, _ = minimum_cut(layer.neighbours, *layer.folded(), cancel)

    won = Mask.of(layer.mask(on) & theirs, box.origin)
    if one.area - disputed.area + won.area < _LEAST_KEPT * one.area or other.area - won.area < _LEAST_KEPT * other.area:
        won = _nearer_half(disputed, one, other)
    brushed = [Mask.of(painted((part.inside for part in parts), box), box.origin) for _, parts in (first, second)]
    won = ((won | brushed[0]) - brushed[1]) & disputed
    one, other = one - (disputed - won), other - won
    one = tidied(one, _as_one(first[1], other))
    return one, tidied(other, _as_one(second[1], one))


def _as_one(parts: list[Subject], rival: Mask) -> Subject:
    return replace(parts[0], inside=Mask.union(part.inside for part in parts), barred=parts[0].barred | rival)


def _distances(subjects: list[Subject], box: Box, reach: float) -> Array:
    """Halfway between those to the snake and to the polygon as drawn."""
    snakes = [subject.snake for subject in subjects]
    to_snakes = [signed_distances(each.polygon - box.origin, box.shape, reach) for each in snakes]
    to_guides = [signed_distances(each.guide - box.origin, box.shape, reach) for each in snakes]
    return np.asarray((np.min(to_snakes, axis=0) + np.min(to_guides, axis=0)) / 2)


def _nearer_half(disputed: Mask, one: Mask, other: Mask) -> Mask:
    """For two polygons round one thing."""
    towards = np.subtract(other.measures[2:], one.measures[2:]) + np.array([1e-3, 1e-6])
    pixels = disputed.pixels
    ys, xs = np.nonzero(pixels)
    along = xs * towards[0] + ys * towards[1]
    pixels[ys, xs] = along < np.median(along)
    return Mask.of(pixels, disputed.box.origin)
