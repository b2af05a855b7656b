"""Where an object's boundary may lie, and what each pixel there costs.

The snake's outline places a band of free pixels. The band widens as far as a prior or a stroke could
move the boundary, and everything else is settled.
"""

import math
from collections.abc import Iterable

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask, painted
from minsum.geometry.polygons import perimeter, signed_area
from minsum.geometry.raster import signed_distances
from minsum.segmentation.evidence import Evidence, Pixels, Samples
from minsum.segmentation.evidence.learned.blend import Blend, Place, blended, dispute_reach
from minsum.segmentation.evidence.learned.opinion import Opinion
from minsum.segmentation.photo import Photo
from minsum.segmentation.pixels.layer import FREE, OFF, ON, Layer, convex_closure
from minsum.segmentation.pixels.smoothness import weigh_by_contrast
from minsum.segmentation.pixels.subject import Subject
from minsum.segmentation.snake.problem import Snake

# Lengths are in steps of the lattice for an object of full size, and costs in nats.
_BAND, _LEAST_BAND = 8.0, 2.0  # On each side of the snake's outline.
_RIM, _LEAST_RIM = 14.0, 4.5  # The colours of the background are learnt this far beyond it.
_FEW_VERTICES, _ENOUGH_VERTICES, _MOST_BAND = 8, 14, 40.0
_CUT_CORNER = 0.35  # How far an edge of a polygon with few vertices may stray, as a share of its length.
_DOUBT = 2.0  # How far off the snake may well be.
_EDGE_OFFSET = 0.4  # The snake runs through the mask's outermost pixels, so its edge lies a little further out.
_PULL, _MOST_PULL = 2.4, 1.5  # Towards the snake: at the band's edge, and capped.
_DRAWN_PULL, _DRAWN_REACH = 0.03, 10  # Towards the drawn polygon, for each step up to the reach.
_SLENDER, _LEAST_PLUMPNESS = 0.45, 0.3  # A strip is slender from about 13 times as long as it is wide.
_SWING = 1.5  # A part of the outline may move this many times as far as an even change of area would need.
_STROKE_REACH = 60  # How far the colour under a stroke may be followed.
_STROKE_RIM = 5


class Band:
    """One object on a lattice of `step` pixels."""

    def __init__(self, photo: Photo, subject: Subject, step: int, evidence: Evidence, cancel: Cancel | None) -> None:
        snake = subject.snake
        self.subject = subject
        self.step = step
        self.priors = subject.priors.on_lattice(step)
        self.unit = unit = snake.unit * snake.step / step
        self._roughness = _roughness(snake)
        width = max(_BAND * self._roughness * unit, _LEAST_BAND)
        shift = _SWING * self._area_shift(snake.polygon / step)
        self._inner = width + max(-shift, 0)
        self._outer = width + max(shift, 0)
        rim = width + max(_RIM * unit, _LEAST_RIM)
        dispute = dispute_reach(snake.guide / step, unit) if subject.opinion else 0
        self._reach = max(rim, self._outer + 2, self._inner + 2, dispute + 2)
        self._stroke_reach = math.ceil(_STROKE_REACH * unit)

        # A second piece may be as large as the first.
        piece = float(np.ptp(snake.polygon, axis=0).max()) / step if subject.inside else 0
        # A frame or a neighbour may leave it only one way to grow.
        growth = width + 3 * max(shift, 0)
        margin = math.ceil(max(rim, growth, self._stroke_reach if subject.marked else 0, piece, dispute + 1)) + 1
        covered = (
            np.concatenate([snake.polygon, np.reshape(subject.inside.box, (2, 2))]) if subject.inside else snake.polygon
        )
        region = photo.region(covered, margin, step, cancel)
        rows, columns = region.within_image
        corner = np.array([columns.start, rows.start])
        self.origin = region.origin + corner
        self._open_sides = *(corner == 0), *(region.last >= np.array(region.shape[::-1]))  # Where the image goes on.
        self.colours = region.colours[:, rows, columns]
        self._outline = region.from_pixels(snake.polygon) - corner
        shape = self.colours.shape[1], self.colours.shape[2]
        self.distances = signed_distances(self._outline, shape, self._reach)
        self._drawn = signed_distances(region.from_pixels(snake.guide) - corner, shape, max(_DRAWN_REACH * unit, 2))

        inside, outside = self.blocks([subject.inside]), self.blocks([subject.outside])
        self._inside = inside & ~outside  # A block that holds both kinds of stroke is neither.
        self._outside = outside & ~inside
        self._barred = self.blocks([subject.barred]) & ~inside
        self.pixel_costs = evidence(self._samples(rim))
        self._loose = self._near_corrections() if subject.marked else None
        self._blend: Blend | None = None
        if subject.opinion:
            self._hear(subject.opinion, width, dispute)
        self._settle()

    def blocks(self, masks: Iterable[Mask]) -> Array:
        """The points of its lattice whose blocks hold any pixel of these."""
        step = self.step
        height, width = self.distances.shape
        present = [mask for mask in masks if mask]
        if not present:
            return np.zeros((height, width), np.bool_)
        pixels = painted(present, Box.of_shape((height * step, width * step), self.origin * step))
        return np.asarray(pixels.reshape(height, step, -1).any(axis=1).reshape(height, width, step).any(axis=2))

    def loosen(self, crowded: bool = False) -> bool:
        """Free twice as deep a band or, if it is `crowded` or has no room, its whole box. False if it cannot."""
        least = self.priors.area_range[0]
        if least and self._outer < math.inf and (crowded or np.count_nonzero(self.states) < 1.05 * least):
            self._outer = math.inf
        elif (self.distances < -self._inner).any():
            self._inner *= 2
            self.distances = signed_distances(self._outline, self.distances.shape, max(self._reach, self._inner + 2))
        else:
            return False
        self._settle()
        return True

    def layer(self, states: Array) -> Layer:
        """`states` are the band's own, with whatever the hard rules force."""
        layer = Layer(states, self.origin, self.priors)
        places = layer.ys, layer.xs
        colours = np.stack([channel[places] for channel in self.colours])
        distances = self.distances[places] - _EDGE_OFFSET
        to_snake = _PULL * np.where(distances > 0, distances / self._outer, distances / self._inner)
        to_snake = np.clip(to_snake / self._roughness**0.3, -_MOST_PULL, _MOST_PULL)
        to_drawn = _DRAWN_PULL / self._roughness**2 * self._drawn[places] / self.unit
        # A pixel of a small object stands for more of it. But a thin line is all edge, and no outline fits it closely.
        plumpness = 1.0 if self.unit >= 1 else max(_plumpness(self.subject.snake), self.unit)
        pull = (to_snake + to_drawn) * plumpness**2 / min(self.unit, 1)
        if self._loose is not None:
            pull *= ~self._loose[places]
        if self._blend:
            pull *= 1 - self._blend.trust * self._blend.heard[places]
        pixels = Pixels(layer.xs + self.origin[0], layer.ys + self.origin[1], colours, self.step)
        layer.costs[:] = self.pixel_costs.costs(pixels) + pull
        weigh_by_contrast(layer, colours, plumpness)
        return layer

    def _hear(self, opinion: Opinion, width: float, reach: float) -> None:
        """Weigh in the learned model, and free what it disputes."""
        overruled = self.blocks(self.subject.neighbours) & (self.distances > width / 2)
        if self._loose is not None:
            overruled |= self._loose
        place = Place(self.colours, self.distances, self.origin, self.step, self.unit, width, reach)
        self.pixel_costs = self._blend = blended(self.pixel_costs, opinion, place, overruled)
        self._loose = self._blend.disputed if self._loose is None else self._blend.disputed | self._loose

    def _samples(self, rim: float) -> Samples:
        distances = self.distances
        if self.subject.neighbours:
            others = self.blocks(self.subject.neighbours) & (distances > 0)
            if np.count_nonzero(~others & (distances > 0) & (distances < rim)) > np.count_nonzero(others) / 4:
                distances = np.where(others, np.float32(np.inf), distances)
        strokes = (self._inside, self._outside) if self.subject.marked else None
        doubt = _DOUBT * self._roughness * self.unit
        return Samples(self.colours, distances, rim, doubt, strokes, tuple(self.origin.tolist()), self.step)

    def _settle(self) -> None:
        possible = self.distances < self._outer
        core = self.distances < -self._inner
        if self._loose is not None:
            possible |= self._loose
            core &= ~self._loose
        if self.priors.convexity:
            possible = convex_closure(possible)
        self.states = np.where(core, np.uint8(ON), possible * np.uint8(FREE))
        self.states[self._outside | self._barred] = OFF
        self.states[self._inside] = ON

    def _area_shift(self, outline: Array) -> float:
        """How far the whole outline would have to move out to meet the area."""
        if not self.priors.sized or self.priors.area is None:
            return 0.0
        area = abs(signed_area(outline))
        if not area:
            return math.sqrt(self.priors.area)
        return 2 * area / perimeter(outline) * (math.sqrt(self.priors.area / area) - 1)

    def _near_corrections(self) -> Array | None:
        """Round each stroke that contradicts the outline: the pixels joined to it by colours of its kind."""
        from scipy import ndimage

        beyond = self.distances > 0
        adding, removing = self._inside & beyond, self._outside & ~beyond
        if not adding.any() and not removing.any():
            return None
        ys, xs = np.indices(beyond.shape).reshape(2, -1)
        pixels = Pixels(xs + self.origin[0], ys + self.origin[1], self.colours.reshape(3, -1), self.step)
        costs = self.pixel_costs.costs(pixels).reshape(beyond.shape)
        loose = self._patches(adding, (costs < 0) & beyond) | self._patches(removing, (costs > 0) & ~beyond)
        widened: Array = ndimage.maximum_filter(loose, 2 * math.ceil(_STROKE_RIM * self.unit) + 1)
        return widened

    def _patches(self, seeds: Array, alike: Array) -> Array:
        """A colour that runs on and on is no part of anything, so it is followed only a little way.

        One that joins the outline must end within the stroke's reach, and a separate piece within the band's box.
        """
        from scipy import ndimage

        if not seeds.any():
            return seeds
        parts, count = ndimage.label(seeds | alike)

        def meeting(points: Array) -> Array:
            return np.bincount(parts[points], minlength=count + 1) > 0

        rim = np.zeros(parts.shape, np.bool_)
        rim[:, 0], rim[0], rim[:, -1], rim[-1] = self._open_sides
        out_of_reach = ~ndimage.maximum_filter(seeds, 2 * self._stroke_reach + 1)
        endless = meeting(rim) | (meeting(abs(self.distances) < 1.5) & meeting(out_of_reach))
        close = ndimage.maximum_filter(seeds, 2 * math.ceil(_BAND * self.unit) + 1)
        return np.asarray(meeting(seeds)[parts] & (close | ~endless[parts]))


def band_pixels(subject: Subject) -> float:
    """Roughly how many pixels of the image its band covers."""
    snake, priors = subject.snake, subject.priors
    change = abs(priors.area - abs(signed_area(snake.polygon))) if priors.area and priors.sized else 0
    width = 2 * _BAND * snake.step * snake.unit * _roughness(snake)
    return width * perimeter(snake.polygon) + 2 * _SWING * change


def _roughness(snake: Snake) -> float:
    """How many times the usual band a polygon needs: few vertices far apart cut corners off the object."""
    count = len(snake.guide)
    sparseness = min(1, (_ENOUGH_VERTICES - count) / (_ENOUGH_VERTICES - _FEW_VERTICES))
    stray = _CUT_CORNER * sparseness * perimeter(snake.guide) / count / (snake.step * snake.unit)
    return min(max(stray, _BAND), _MOST_BAND) / _BAND


def _plumpness(snake: Snake) -> float:
    """1 for any compact shape, and falling towards 0 for a line."""
    roundness = 2 * math.sqrt(math.pi * abs(signed_area(snake.guide))) / perimeter(snake.guide)
    return min(1.0, max(roundness / _SLENDER, _LEAST_PLUMPNESS))
