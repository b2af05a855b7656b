"""Proposes objects that are like the examples, and do not overlap."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.geometry.boxes import Box
from minsum.geometry.polygons import simplified
from minsum.geometry.raster import filled
from minsum.segmentation.photo import Photo
from minsum.segmentation.prompts import Polygon
from minsum.segmentation.scene import Scene
from minsum.segmentation.similar.appearance import Appearance, seeds_in
from minsum.segmentation.similar.outlines import outlines_round
from minsum.segmentation.starting.lattice import Lattice
from minsum.stages import stage

_SCORE_UNIT = 1.5  # Nats of likeness's log odds to a unit of score.
_LEAST_SCORE = -3.0
_SAME_COLOUR, _OTHER_COLOUR = 0.4, 25.0  # A sine that costs nothing, and the score that each unit beyond it costs.
_SIZE_PREFERENCE = 0.15  # Of two outlines on one spot, the larger explains more.
_MOST_OVERLAP = 0.35  # Of an outline, with those that were taken before it.
_CONTAINER = 10  # An object of so many examples' area may hold some, as a cell holds its nucleus.
_TILE, _TILE_MARGIN = 48, 5  # Radii.
_HANDLE_TOLERANCE = 0.02  # Of the radius.


@dataclass(frozen=True)
class Proposal:
    polygon: Polygon
    likeness: float  # From 0 to 1. It orders proposals, and is not a probability.


@stage("proposals")
def propose(photo: Photo, appearance: Appearance, scene: Scene, cancel: Cancel | None) -> list[Proposal]:
    """Most alike first, with unlikely ones too. None lies mostly on an object of its own size that the scene has."""
    found = [each for tile in _tiles(photo, appearance) for each in _outlines_in(photo, appearance, tile, cancel)]
    occupied = np.zeros(photo.shape, np.bool_)
    for each in scene.objects:
        if each.mask and each.mask.area < _CONTAINER * math.pi * appearance.radius**2:
            each.mask.paint(occupied, True)

    proposals = []
    for _, score, points in sorted(found, key=lambda each: -each[0]):
        if cancel:
            cancel.check()
        mask = filled(points, photo.shape)
        if mask and occupied[mask.box.slices()][mask.pixels].mean() < _MOST_OVERLAP:
            mask.paint(occupied, True)
            polygon = Polygon.of(simplified(points, _HANDLE_TOLERANCE * math.sqrt(mask.area / math.pi)))
            proposals.append(Proposal(polygon, 1 / (1 + math.exp(-score / _SCORE_UNIT))))
    return sorted(proposals, key=lambda each: -each.likeness)


def _tiles(photo: Photo, appearance: Appearance) -> Iterator[Box]:
    side = math.ceil(_TILE * appearance.radius)
    for top, left in itertools.product(*(range(0, length, side) for length in photo.shape)):
        yield Box(left, top, left + side, top + side)


def _outlines_in(
    photo: Photo, appearance: Appearance, tile: Box, cancel: Cancel | None
) -> Iterator[tuple[float, float, Array]]:
    """Those whose centres lie in the tile. Each is its rank when it competes for a spot, its score and its points."""
    lattice = Lattice(photo, tile.grown(_TILE_MARGIN * appearance.radius), appearance.step, cancel)
    likeness, radius = appearance.likeness(lattice.colours), appearance.radius / appearance.step
    seeds = seeds_in(likeness, radius)
    if not len(seeds.centres):
        return
    outlines = outlines_round(likeness, seeds, radius, cancel)
    halfway = (outlines.points + outlines.points.mean(axis=1, keepdims=True)) / 2
    xs = halfway.real.round().astype(np.int64).clip(0, lattice.shape[1] - 1)
    ys = halfway.imag.round().astype(np.int64).clip(0, lattice.shape[0] - 1)
    off_colour = appearance.off_colour(lattice.colours[:, ys, xs].mean(axis=2))
    outlines = outlines._replace(scores=outlines.scores - _OTHER_COLOUR * np.maximum(off_colour - _SAME_COLOUR, 0))
    points = lattice.region.to_pixels(np.stack([outlines.points.real, outlines.points.imag], axis=2))
    centres = points.mean(axis=1).clip(0, np.array(photo.shape[::-1]) - 1)
    own = ((centres >= tile.origin) & (centres < tile[2:])).all(axis=1) & (outlines.scores > _LEAST_SCORE)
    ranks = np.where(outlines.scores > 0, outlines.scores * outlines.areas**_SIZE_PREFERENCE, outlines.scores)
    yield from zip(ranks[own].tolist(), outlines.scores[own].tolist(), points[own], strict=True)
