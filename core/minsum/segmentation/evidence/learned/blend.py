"""Weighs the model's opinion against colour, over the lattice of one object's band."""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.geometry.polygons import perimeter
from minsum.segmentation.evidence import PixelCosts, Pixels
from minsum.segmentation.evidence.learned.opinion import LEAST_AGREEMENT, Opinion

# Each pair is the weight with no trust in the model, and with all.
_LOGIT_WEIGHT = 0.5, 2.6  # Nats.
_COLOUR_WEIGHT = 1.0, 0.67
_MOST_LOGIT = 4.0
_OUTSET = 0.65  # In logits: people draw a mask's edge a little further out than the model does.
# Trust rises from nothing to all as each of these goes from its first value to its second.
_SHARPNESS = 1.8, 3.0  # Of the model's edge.
_AGREEMENT = LEAST_AGREEMENT, 0.7
_CLEAR_COLOURS, _MUDDLE_WEIGHT = 0.7, 12.0  # Where colours tell the sides apart less well, a softer edge is trusted.
_LEAST_TRUST_TO_WIDEN = 0.3
# Lengths are in steps of the lattice for an object of full size.
_LEAST_REACH, _MOST_REACH = 30.0, 80.0
_REACH_PER_EDGE = 0.8  # A polygon strays further from its object the longer its edges are.
_DISPUTE_RIM = 4.0
_PIN_REACH = 12.0


class Blend(NamedTuple):
    """Pixel costs from both sources. The arrays span the band's lattice."""

    colour: PixelCosts
    logits: Array
    heard: Array  # From 1 down to 0 where the user has overruled the model.
    trust: float
    disputed: Array  # Points beyond the usual band that must be free, since the model puts them on the other side.
    origin: Array
    step: int

    def costs(self, pixels: Pixels) -> Array:
        heard, logits = self._at(self.heard, pixels), self._at(self.logits, pixels)
        trust = self.trust * heard
        said = np.clip(logits + _OUTSET, -_MOST_LOGIT, _MOST_LOGIT)
        from_model = heard * np.interp(trust, (0, 1), _LOGIT_WEIGHT) * said
        costs: Array = np.interp(trust, (0, 1), _COLOUR_WEIGHT) * self.colour.costs(pixels) - from_model
        return costs

    def _at(self, values: Array, pixels: Pixels) -> Array:
        from scipy import ndimage

        if pixels.step == self.step:
            return np.asarray(values[pixels.ys - self.origin[1], pixels.xs - self.origin[0]])
        places = (np.stack([pixels.ys, pixels.xs]) + 0.5) * pixels.step / self.step - 0.5 - self.origin[::-1, None]
        return np.asarray(ndimage.map_coordinates(values, places, order=1, mode="nearest"))


class Place(NamedTuple):
    """An outline on its lattice."""

    colours: Array
    distances: Array  # Negative inside. They are exact up to `reach`, and a little more.
    origin: Array
    step: int
    unit: float
    width: float  # Of the usual band, on each side.
    reach: float  # See `dispute_reach`.


def dispute_reach(polygon: Array, unit: float) -> float:
    """How far from an outline the model may move the edge. The drawn polygon is in steps of the lattice."""
    return min(max(_LEAST_REACH * unit, _REACH_PER_EDGE * perimeter(polygon) / len(polygon)), _MOST_REACH)


def blended(colour: PixelCosts, opinion: Opinion, place: Place, overruled: Array) -> Blend:
    """`overruled` are the points that the user has spoken for, by a stroke or as part of another object."""
    logits = opinion.guess.on_lattice(place.origin, place.distances.shape, place.step)
    differing = ((logits > 0) != (place.distances < 0)) & (abs(place.distances) > place.width / 2) & ~overruled
    if not opinion.prompted:
        refused = _meant(differing, logits > 0, place, opinion.pins)
        differing &= ~refused
        overruled = overruled | _grown(refused, place.width)
    heard = (~overruled).astype(np.float32)
    for pin in opinion.pins:
        heard *= np.minimum(_distances_to(pin, place) / (_PIN_REACH * place.unit), 1) ** 2
    trust = _trust(colour, opinion, place)
    disputed = _grown(differing & (trust >= _LEAST_TRUST_TO_WIDEN), _DISPUTE_RIM * place.unit)
    return Blend(colour, logits, heard, trust, disputed, place.origin, place.step)


def _trust(colour: PixelCosts, opinion: Opinion, place: Place) -> float:
    """From 0, where colour leads, to 1, where the model does."""
    ys, xs = np.nonzero(abs(place.distances) < place.width)
    costs = colour.costs(Pixels(xs + place.origin[0], ys + place.origin[1], place.colours[:, ys, xs], place.step))
    clarity = np.tanh(costs * np.sign(place.distances[ys, xs]) / 2).sum() / max(len(costs), 1)
    sureness = opinion.guess.sharpness + _MUDDLE_WEIGHT * max(_CLEAR_COLOURS - clarity, 0)
    return float(np.interp(sureness, _SHARPNESS, (0, 1)) * np.interp(opinion.agreement, _AGREEMENT, (0, 1)))


def _meant(differing: Array, said: Array, place: Place, pins: Array) -> Array:
    """A hand is off by a little. So a difference that reaches far from the outline, or touches a pin, is meant.

    A polygon cannot have holes, so it says nothing against the model's.
    """
    from scipy import ndimage

    grounds, _ = ndimage.label(np.pad(~said, 1, constant_values=True))
    holes = grounds[1:-1, 1:-1] > grounds[0, 0]
    beyond = (abs(place.distances) >= place.reach) & ~holes
    for pin in pins:
        beyond |= _distances_to(pin, place) < place.width
    parts, count = ndimage.label(differing)
    refused = np.bincount(parts[beyond & differing], minlength=count + 1) > 0
    return np.asarray(refused[parts])


def _distances_to(point: Array, place: Place) -> Array:
    x, y = (point + 0.5) / place.step - 0.5 - place.origin
    rows, columns = np.ogrid[: place.distances.shape[0], : place.distances.shape[1]]
    return np.asarray(np.hypot(columns - x, rows - y))


def _grown(points: Array, margin: float) -> Array:
    import cv2

    square = np.ones((2 * math.ceil(margin) + 1,) * 2, np.uint8)
    return cv2.dilate(points.view(np.uint8), square).view(np.bool_)
