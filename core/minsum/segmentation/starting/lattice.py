"""A small, coarse picture of part of an image, on which whole regions can be cut out in a millisecond or two."""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.geometry.boxes import Box
from minsum.jit import kernel
from minsum.segmentation.evidence import Samples
from minsum.segmentation.evidence.colour import fit_colours
from minsum.segmentation.photo import Photo
from minsum.segmentation.pixels.cut import minimum_cut
from minsum.segmentation.pixels.layer import OFF, ON, Layer
from minsum.segmentation.pixels.smoothness import weigh_by_contrast
from minsum.segmentation.priors import Priors
from minsum.segmentation.result import Patch

_SWEEPS = 2  # Each from all four corners.
_LEAST_PART = 0.15  # Of the largest.
_CLICK_PULL, _CLICK_BARRIER = 4.0, 0.25  # Nats, for points within this share of the usual barrier from a click.


class Clicks(NamedTuple):
    """Pixels, as (x, y), that the object must hold and must leave out."""

    inside: Array
    outside: Array


class Lattice:
    """The part of `box` that is within the image, in blocks of `step` × `step` pixels."""

    def __init__(self, photo: Photo, box: Box, step: int, cancel: Cancel | None) -> None:
        box &= Box.of_shape(photo.shape)
        region = photo.region(np.reshape(box, (2, 2)) - [(0, 0), (1, 1)], 0, step, cancel)
        rows, columns = region.within_image
        self.region = region  # Its first point is the lattice's too.
        self.step, self.origin = step, region.origin
        self.colours = np.ascontiguousarray(region.colours[:, rows, columns])
        self.edges = np.sqrt(region.gradients[0, rows, columns] + region.gradients[2, rows, columns])
        self.shape = self.colours.shape[1], self.colours.shape[2]
        self.open_rim = np.zeros(self.shape, np.bool_)  # Its outermost points, where the image goes on beyond them.
        self.open_rim[:, 0] |= box.left > 0
        self.open_rim[0] |= box.top > 0
        self.open_rim[:, -1] |= box.right < photo.shape[1]
        self.open_rim[-1] |= box.bottom < photo.shape[0]
        self._cancel = cancel

    def marked(self, points: Array) -> Array:
        """The blocks that hold these (x, y) pixels."""
        xs, ys = np.round(self.region.from_pixels(points.reshape(-1, 2))).astype(np.int64).T
        within = (xs >= 0) & (xs < self.shape[1]) & (ys >= 0) & (ys < self.shape[0])
        marks = np.zeros(self.shape, np.bool_)
        marks[ys[within], xs[within]] = True
        return marks

    def colour_costs(self, inside: Array, outside: Array) -> Array:
        """cost(inside) − cost(outside) for each point, from the colours of these two sets."""
        sides = np.where(inside, np.float32(-1), np.where(outside, np.float32(1), np.float32(np.inf)))
        model = fit_colours(Samples(self.colours, sides, 2.0, 1.0))
        return model.costs_near(self.colours, np.zeros(self.shape, np.float32), 1.0)

    def pull_of(self, clicks: Clicks) -> Array:
        """A correcting click speaks for the patch of one colour round it. The first only says where the object is."""
        pull = np.zeros(self.shape, np.float32)
        corrections = ((clicks.inside[1:], -_CLICK_PULL), (clicks.outside, _CLICK_PULL))
        for points, cost in corrections:
            if (marks := self.marked(points)).any():
                barriers = self.barriers(marks)
                pull += cost * np.exp(-(np.minimum(barriers / (_CLICK_BARRIER * barriers.mean() + 1e-9), 9) ** 2))
        return pull

    def layer(self, states: Array, clicks: Clicks, smoothness: float) -> Layer:
        states[self.marked(clicks.outside)] = OFF
        states[self.marked(clicks.inside)] = ON
        layer = Layer(states, self.origin, Priors())
        weigh_by_contrast(layer, self.colours[:, layer.ys, layer.xs], smoothness)
        return layer

    def cut(self, layer: Layer, costs: Array) -> Array:
        layer.costs[:] = costs[layer.ys, layer.xs]
        on, _ = minimum_cut(layer.neighbours, *layer.folded(), self._cancel)
        return layer.mask(on | (layer.kinds == ON))

    def patch(self, mask: Array) -> Patch:
        return Patch(mask, self.origin, self.step)

    def barriers(self, seeds: Array) -> Array:
        """For each point, how much the colour must vary on the way to a seed."""
        return _barriers(self.colours, seeds)


def main_parts(mask: Array, marks: Array, least: float = _LEAST_PART) -> Array:
    """The parts that hold a mark, and those that are at least this share of the largest."""
    from scipy import ndimage

    parts, _ = ndimage.label(mask)
    areas = np.bincount(parts.ravel())
    areas[0] = 0
    kept = areas >= least * max(areas.max(), 1)
    kept[parts[marks & mask]] = True
    main: Array = kept[parts]
    return main


def step_for(box: Box, points: float) -> int:
    return max(1, round(math.sqrt(box.area / points)))


@kernel
def _barriers(colours: Array, seeds: Array) -> Array:
    """The least range of colour along any path, summed over the channels. Raster sweeps bound it from above.

    Source: Zhang et al., "Minimum Barrier Salient Object Detection at 80 FPS" (2015).
    """
    _, height, width = colours.shape
    barriers = np.full((height, width), np.inf, np.float32)
    lowest, highest = colours.copy(), colours.copy()
    for y in range(height):
        for x in range(width):
            if seeds[y, x]:
                barriers[y, x] = 0
    for sweep in range(4 * _SWEEPS):
        right, down = 1 - 2 * (sweep % 2), 1 - 2 * ((sweep + 1) // 2 % 2)
        for row in range(height):
            y = row if down > 0 else height - 1 - row
            for column in range(width):
                x = column if right > 0 else width - 1 - column
                for from_y, from_x in ((y - down, x), (y, x - right)):
                    if not (0 <= from_y < height and 0 <= from_x < width and barriers[from_y, from_x] < barriers[y, x]):
                        continue
                    barrier = np.float32(0)
                    for channel in range(3):
                        own = colours[channel, y, x]
                        barrier += max(highest[channel, from_y, from_x], own) - min(
                            lowest[channel, from_y, from_x], own
                        )
                    if barrier < barriers[y, x]:
                        barriers[y, x] = barrier
                        for channel in range(3):
                            highest[channel, y, x] = max(highest[channel, from_y, from_x], colours[channel, y, x])
                            lowest[channel, y, x] = min(lowest[channel, from_y, from_x], colours[channel, y, x])
    return barriers
