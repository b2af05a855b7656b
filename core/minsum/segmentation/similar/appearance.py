"""What the examples say of how an object looks, and the places in an image that look so."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.geometry.boxes import Box
from minsum.segmentation.photo import Photo
from minsum.segmentation.scene import SceneObject
from minsum.segmentation.starting.lattice import Lattice, step_for

# Lengths are in radii of the examples.
_BLUR, _SEED_BLUR = 0.07, 0.2
_CORE, _RIM = -0.15, (0.25, 0.9)  # The distances from an example's edge at which colours are sampled.
_SHRINKAGE = 3.0  # Of the colours' covariance, towards a round one: a few examples say little about it.
_GAMMA, _TOE = 0.7, 0.2  # A bright object's edge is seen further out than half its brightness.
_LEVELS = (0.2, 0.35, 0.55, 0.8, 1.1)
_APART = 0.8  # Peaks that are nearer belong to one object.
_AREAS = 0.04, 8.0  # Of an example's.
_STEPS_A_RADIUS = 12


class Appearance(NamedTuple):
    """`direction` takes a colour to about 1 within an example, and to 0 round it."""

    radius: float  # In pixels.
    direction: Array
    background: Array
    contrast: Array  # The examples' colour, less that.

    @classmethod
    def of(cls, photo: Photo, objects: Sequence[SceneObject]) -> "Appearance":
        """Fisher's discriminant between the examples and their surroundings."""
        from scipy import ndimage

        examples = [each.mask for each in objects if each.mask]
        if not objects or len(examples) < len(objects):
            raise InputError(next((each.trouble for each in objects if each.trouble), "Outline an example first."))
        radius = math.exp(np.mean([math.log(each.area / math.pi) / 2 for each in examples]))
        step = _step_for(radius)
        insides, rims = [], []
        for example in examples:
            region = photo.region(np.reshape(example.box, (2, 2)), math.ceil(radius / step), step)
            rows, columns = region.within_image
            colours = _blurred(region.colours[:, rows, columns], radius / step)
            ys, xs = np.indices(colours.shape[1:])
            pixels = region.to_pixels(np.dstack([xs + columns.start, ys + rows.start])).astype(np.int64)
            box = example.box.grown(radius + 3 * step)
            on = example.within(box)[pixels[..., 1] - box.top, pixels[..., 0] - box.left]
            distances = (ndimage.distance_transform_edt(~on) - ndimage.distance_transform_edt(on)) * step / radius
            insides.append(colours[:, distances <= max(_CORE, distances.min())])
            rims.append(colours[:, (distances > _RIM[0]) & (distances < _RIM[1])])
        inside, rim = np.hstack(insides), np.hstack(rims)
        if rim.shape[1] < 2 or inside.shape[1] < 2:
            raise InputError("The examples must be a few pixels across, and leave some of the image round them.")
        background = np.median(rim, axis=1)
        contrast, scatter = inside.mean(axis=1) - background, np.cov(inside) + np.cov(rim)
        if not contrast @ contrast > 1e-12:
            raise InputError("The examples are of the same colour as their surroundings, so nothing marks others out.")
        direction = np.linalg.solve(scatter + (_SHRINKAGE * np.trace(scatter) + 1e-12) * np.eye(3), contrast)
        if any(direction @ (each.mean(axis=1) - background) < 0 for each in insides):
            raise InputError("The examples stand out in opposite ways, as light and dark do. Find each kind by itself.")
        return cls(radius, direction / (direction @ contrast), background, contrast)

    def carried(self, source: Photo, target: Photo) -> "Appearance":
        """To another image, whose objects stand out as much from a ground that may be lighter or darker."""
        gain = source.span / target.span
        background = _usual_colour(target) + gain * (self.background - _usual_colour(source))
        return Appearance(self.radius, self.direction / gain, background, gain * self.contrast)

    @property
    def step(self) -> int:
        return _step_for(self.radius)

    def likeness(self, colours: Array) -> Array:
        """For a lattice of `step` pixels."""
        linear = np.tensordot(self.direction, _blurred(colours, self.radius / self.step), 1)
        linear -= self.direction @ self.background
        compressed = ((abs(linear) + _TOE) ** _GAMMA - _TOE**_GAMMA) / ((1 + _TOE) ** _GAMMA - _TOE**_GAMMA)
        return np.asarray(np.sign(linear) * compressed, np.float32)

    def off_colour(self, colours: Array) -> Array:
        """For colours [channel, ...]: the sine of each one's angle to the examples', seen from the background."""
        own = np.moveaxis(colours, 0, -1) - self.background
        cosines = own @ self.contrast / (np.linalg.norm(own, axis=-1) * np.linalg.norm(self.contrast) + 1e-12)
        sines: Array = np.sqrt(1 - np.clip(cosines, 0, 1) ** 2)
        return sines


def _usual_colour(photo: Photo) -> Array:
    whole = Box.of_shape(photo.shape)
    colour: Array = np.median(Lattice(photo, whole, step_for(whole, 250_000), None).colours, axis=(1, 2))
    return colour


def _step_for(radius: float) -> int:
    return max(1, int(radius / _STEPS_A_RADIUS))


def _blurred(colours: Array, radius: float) -> Array:
    return np.stack([cv2.GaussianBlur(each, (0, 0), max(0.6, _BLUR * radius)) for each in colours])


class Ellipses(NamedTuple):
    """By their moments. Points are complex."""

    centres: Array
    spreads: Array  # The mean of |z|² about the centre,
    lopsided: Array  # and of z².


def seeds_in(likeness: Array, radius: float) -> Ellipses:
    """Far more guesses than there are objects: the regions above several levels, whole and divided in two ways."""
    ys, xs = np.indices(likeness.shape)
    places = (xs + 1j * ys).ravel()
    found = [_ellipses_of(labels.ravel(), places, math.pi * radius**2) for labels in _regions(likeness, radius)]
    return Ellipses(*map(np.concatenate, zip(*found, strict=True)))


def _regions(likeness: Array, radius: float) -> Iterator[Array]:
    from skimage.segmentation import watershed

    smooth = cv2.GaussianBlur(likeness, (0, 0), _SEED_BLUR * radius)
    neighbourhood = np.ones((2 * int(_APART * radius) + 1,) * 2, np.uint8)
    for level in _LEVELS:
        above = likeness > level
        yield cv2.connectedComponents(above.view(np.uint8), connectivity=4)[1]
        depth = cv2.GaussianBlur(cv2.distanceTransform(above.view(np.uint8), cv2.DIST_L2, 5), (0, 0), 1)
        for height in (depth, smooth):  # At waists, and along valleys.
            peaks = above & (height == cv2.dilate(height, neighbourhood))
            yield watershed(-height, cv2.connectedComponents(peaks.view(np.uint8))[1], mask=above)


def _ellipses_of(labels: Array, places: Array, usual_area: float) -> Ellipses:
    places, labels = places[labels > 0], labels[labels > 0]
    areas = np.bincount(labels, minlength=1)

    def means(values: Array) -> Array:
        totals = np.bincount(labels, values.real, len(areas)) + 1j * np.bincount(labels, values.imag, len(areas))
        averaged: Array = totals / np.maximum(areas, 1)
        return averaged

    centres = means(places)
    offsets = places - centres[labels]
    kept = (areas > max(6, _AREAS[0] * usual_area)) & (areas < _AREAS[1] * usual_area)
    return Ellipses(centres[kept], means(abs(offsets) ** 2).real[kept] + 1 / 6, means(offsets**2)[kept])
