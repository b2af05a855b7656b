"""One object as it is carried along: where it is expected on the next page, and its mask there.

The object is expected to be its *key*, an earlier mask, bent as the picture under it has been. Only where the colours
have changed since then do they move the outline. So a correction by the user, or a border with a neighbour, is kept,
and slips do not add up. Once the object no longer looks like its key, it becomes its own new key (Matthews, Ishikawa
and Baker, "The Template Update Problem", 2004).
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from minsum.arrays import Array
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.segmentation.following import Reason
from minsum.segmentation.following.looks import Looks, telling_axis
from minsum.segmentation.following.motion import best_move, cropped, grid_of, refined_flow, resampled
from minsum.segmentation.pixels.cut import minimum_cut
from minsum.segmentation.pixels.layer import FREE, OFF, ON, Layer
from minsum.segmentation.pixels.smoothness import weigh_by_contrast
from minsum.segmentation.priors import Priors

# Each of these lengths is a number of radii, and the least in pixels.
_SURROUNDINGS = 1.2, 8
_SEARCH = 1.0, 6
_TEMPLATE_RIM = 0.3, 3
_BAND = 0.5, 3
_FLOW_WINDOW = 1.0, 6
_MOST_BAND = 24
_KEPT = 0.7  # The share of the key's own evidence that is discounted.
_OUTGROWN = 0.1  # The share of its area by which a mask may differ from its bent key.
_MOST_STRAIN = 0.5  # Radii, by which a key may be bent.
_PULL, _MOST_PULL = 3.0, 2.5  # Nats, towards the expected outline: for each pixel, and capped.
_SMOOTHNESS = 0.07
_AREA_SLACK, _AREA_PULL = 0.08, 3.0  # The change of area that is free, and nats a pixel for a change of all of it.
_LEAST_CORRELATION = 0.45
_LEAST_CONTRAST, _FADING = 0.3, 0.96  # Against the best so far, which is forgotten at this rate a page.
_LEAST_AREA, _LEAST_SHARE = 6, 0.2  # In pixels, and of what was expected or is usual.
_DAUGHTER, _SHRUNK = 0.2, 0.72  # Of the usual area: the least for a daughter, and the most for the other one.


def _length(rule: tuple[float, int], area: float) -> int:
    return max(round(rule[0] * math.sqrt(area / math.pi)), rule[1])


def _distances_to(pixels: Array) -> Array:
    """Signed, to the edge between pixels, and negative inside."""
    outside, inside = (cv2.distanceTransform(each.view(np.uint8), cv2.DIST_L2, 5) for each in (~pixels, pixels))
    return np.where(pixels, 0.5 - np.minimum(inside, 1e4), np.minimum(outside, 1e4) - 0.5)


def _core_and_rim(distances: Array, width: int) -> tuple[Array, Array]:
    return distances <= max(-1.0, distances.min()), (distances > 1) & (distances < width + 1)


class Key(NamedTuple):
    """An object as it was on some page, over a box round it."""

    distances: Array
    likeness: Array
    costs: Array
    in_view: Array


@dataclass(frozen=True)
class Track:
    """An object on one page. The arrays span `box`, which has the key's size and may overhang the page."""

    mask: Mask
    box: Box
    key: Key
    sources: Array  # The (x, y) in the key that each pixel has come from.
    grey: Array  # The page's colours along `axis`.
    axis: Array
    looks: Looks
    others: Mask  # The pixels near it that look like it, and are not it.
    usual_area: float
    best_contrast: float

    @classmethod
    def begun(cls, mask: Mask, page: Array) -> "Track":
        box, distances = _laid_out(mask, page)
        colours = cropped(page, box)
        sides = _core_and_rim(distances, _length(_BAND, mask.area))
        axis = telling_axis(colours, *sides)
        grey = colours @ axis
        looks = Looks.of(grey, *sides)
        key = Key(distances, looks.likeness(grey), looks.costs(grey), _in_view(box, page).astype(np.float32))
        others = Mask.of((key.costs < 0) & (distances > 1), box.origin)
        return cls(mask, box, key, grid_of(box.shape), grey, axis, looks, others, mask.area, looks.contrast)

    def expected_on(self, page: Array, drift: Array) -> "Expectation":
        seen = self.mask.box.grown(_length(_TEMPLATE_RIM, self.mask.area)) & Box.of_shape(page.shape) & self.box
        dx, dy = drift.round().astype(int).tolist()
        searched = seen.shifted(dx, dy).grown(_length(_SEARCH, self.usual_area))
        move = best_move(self.grey[seen.slices(self.box.origin)], cropped(page, searched) @ self.axis)
        # The box follows the key's middle, so that the fractions of many moves do not add up.
        slip = (self.sources - grid_of(self.box.shape))[self.box.shape[0] // 2, self.box.shape[1] // 2]
        steps = (move.shift - slip).round()
        box = self.box.shifted(dx + int(steps[0]), dy + int(steps[1]))
        grid = grid_of(box.shape)
        earlier = grid - (move.shift - steps).astype(np.float32)
        sources = earlier + resampled(self.sources - grid, earlier)

        grey, in_view = cropped(page, box) @ self.axis, _in_view(box, page)
        looks = Looks.of(grey, *_core_and_rim(resampled(self.key.distances, sources), _length(_BAND, self.mask.area)))
        known = resampled(self.key.in_view, sources) * in_view
        window = _length(_FLOW_WINDOW, self.usual_area)
        sources = refined_flow(self.key.likeness, looks.likeness(grey), sources, known, window)
        distances = resampled(self.key.distances, sources)
        return Expectation(self, box, sources, distances, grey, in_view, looks, move.correlation, (dx, dy))


@dataclass(frozen=True)
class Expectation:
    """Where a track is likeliest on the next page. The arrays span `box`."""

    track: Track
    box: Box
    sources: Array
    distances: Array  # To the outline of the bent key.
    grey: Array
    in_view: Array
    looks: Looks
    correlation: float  # With its looks on the last page.
    drift: tuple[int, int]  # Of the whole picture.

    @property
    def band(self) -> int:
        return min(_length(_BAND, self.track.mask.area), _MOST_BAND)

    def settle(self, page: Array, ceded: Array, in_depth: bool) -> Track | Reason:
        """Its track on this page, or why it has none. `ceded` are the pixels that its neighbours have more right to.

        `in_depth`, an object does not fade but ends: its edge is where it falls to half of its best contrast.
        """
        track, in_view, looks = self.track, self.in_view, self.looks
        expected_area = int(np.count_nonzero((self.distances < 0) & in_view))
        if expected_area < max(_LEAST_AREA, _LEAST_SHARE * track.usual_area) and not in_view[self.distances < 1].all():
            return "left the image"
        if (
            self.correlation < _LEAST_CORRELATION
            or looks.contrast < (0.5 if in_depth else _LEAST_CONTRAST) * track.best_contrast
        ):
            if self._new_blobs(ceded | ~in_view) >= 2:
                return "divided"
            at_frame = not in_view[self.distances < 2].all() and track.mask.area < track.usual_area
            return "left the image" if at_frame else "was lost"

        best_contrast = max(track.best_contrast * (1 if in_depth else _FADING), looks.contrast)
        evidence = (looks._replace(contrast=best_contrast) if in_depth else looks).costs(self.grey)
        pixels = self._cut(evidence - _KEPT * resampled(track.key.costs, self.sources), in_view & ~ceded, expected_area)
        pixels, has_split = self._main_part(pixels)
        area = np.count_nonzero(pixels)
        if has_split or (area < _SHRUNK * track.usual_area and self._new_blobs(pixels | ceded | ~in_view)):
            return "divided"
        if area < max(_LEAST_AREA, _LEAST_SHARE * expected_area) or self._is_on_another(pixels):
            return "was lost"
        return replace(self._next_track(pixels, evidence, page), best_contrast=best_contrast)

    def _cut(self, evidence: Array, allowed: Array, expected_area: int) -> Array:
        """The area is a soft prior: if the first cut strays from it, a second pays for each pixel by which it does."""
        states = np.where(self.distances < -_MOST_BAND, np.uint8(ON), (self.distances < self.band) * np.uint8(FREE))
        states[~allowed] = OFF
        layer = Layer(states, np.zeros(2, np.int64), Priors())
        places = layer.ys, layer.xs
        pull = (_PULL * self.distances[places]).clip(-_MOST_PULL, _MOST_PULL)
        layer.costs[:] = evidence[places] + pull
        weigh_by_contrast(layer, np.tile(self.grey[places], (3, 1)), _SMOOTHNESS)
        costs, weights = layer.folded()

        def cut(price: float) -> Array:
            on, _ = minimum_cut(layer.neighbours, costs + price * (layer.kinds == FREE), weights.copy(), None)
            return layer.mask(on | (layer.kinds == ON))

        pixels = cut(0.0)
        change = np.count_nonzero(pixels) / max(expected_area, 1) - 1
        return pixels if abs(change) < _AREA_SLACK else cut(_AREA_PULL * float(np.clip(change, -0.3, 0.3)))

    def _main_part(self, pixels: Array) -> tuple[Array, bool]:
        """Without specks; and whether it has more large parts than it had."""
        count, parts = cv2.connectedComponents(pixels.view(np.uint8))
        if count <= 2:
            return pixels, False
        areas = np.bincount(parts[pixels].astype(np.int64))
        before = cv2.connectedComponents(self.track.mask.pixels.view(np.uint8))[0] - 1
        kept = np.argsort(-areas)[: min(before, count - 1)]
        return np.isin(parts, kept), bool(np.sum(areas > _DAUGHTER * self.track.usual_area) > before)

    def _new_blobs(self, taken: Array) -> int:
        """How many things like a daughter lie here, where there was nothing but this object before."""
        new = (self.track.looks.costs(self.grey) < 0) & ~taken & ~self._others()
        solid = cv2.morphologyEx(new.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        areas = cv2.connectedComponentsWithStats(solid)[2][1:, cv2.CC_STAT_AREA]
        return int(np.sum(areas > _DAUGHTER * self.track.usual_area))

    def _is_on_another(self, pixels: Array) -> bool:
        return bool(self._others()[pixels].mean() > 0.5)

    def _others(self) -> Array:
        return self.track.others.shifted(*self.drift).within(self.box)

    def _next_track(self, pixels: Array, evidence: Array, page: Array) -> Track:
        track, mask = self.track, Mask.of(pixels, self.box.origin)
        cut_off = not self.in_view[self.distances < 1].all()
        usual_area = max(track.usual_area, mask.area) if cut_off else (track.usual_area + mask.area) / 2
        changed = np.count_nonzero((pixels != (self.distances < 0)) & self.in_view & (abs(self.distances) > 0.5))
        strain = abs(self.sources - grid_of(pixels.shape))[pixels].max() - 1
        if changed > _OUTGROWN * mask.area or strain > _length((_MOST_STRAIN, 4), mask.area):
            return replace(Track.begun(mask, page), usual_area=usual_area)
        others = Mask.of((evidence < 0) & (self.distances > 1) & ~pixels, self.box.origin)
        moved = replace(track, mask=mask, box=self.box, sources=self.sources, grey=self.grey, looks=self.looks)
        return replace(moved, others=others, usual_area=usual_area)


def _in_view(box: Box, page: Array) -> Array:
    in_view = np.zeros(box.shape, np.bool_)
    in_view[(box & Box.of_shape(page.shape)).slices(box.origin)] = True
    return in_view


def _laid_out(mask: Mask, page: Array) -> tuple[Box, Array]:
    """A box round it, and the distances to it. One that the frame cuts off is taken to go on beyond the frame."""
    box = mask.box.grown(_length(_SURROUNDINGS, mask.area))
    seen = box & Box.of_shape(page.shape)
    overhang = seen.top - box.top, box.bottom - seen.bottom, seen.left - box.left, box.right - seen.right
    pixels = cv2.copyMakeBorder(mask.within(seen).view(np.uint8), *overhang, cv2.BORDER_REPLICATE)
    return box, _distances_to(pixels.view(np.bool_))
