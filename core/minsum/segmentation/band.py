"""Where an object's boundary may lie, and what each pixel there costs.

The snake's outline places a band of free pixels. The band widens as far as a prior or a stroke could
move the boundary, and everything else is settled.
"""

import math
from dataclasses import dataclass

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.jit import lean_kernel
from minsum.polygons import signed_area
from minsum.segmentation.colour import fit_colours
from minsum.segmentation.geometry import edges, signed_distances
from minsum.segmentation.layer import FREE, OFF, ON, Layer, convex_closure, overlap
from minsum.segmentation.photo import Photo
from minsum.segmentation.priors import Priors
from minsum.segmentation.snake import Snake
from minsum.segmentation.strokes import Strokes

# Lengths are in steps of the lattice, and costs in nats.
_BAND = 8.0  # On each side of the snake's outline.
_RIM = 14.0  # The colours of the background are learnt this far beyond it.
_FEW_VERTICES, _ENOUGH_VERTICES, _MOST_BAND = 8, 14, 40.0
_CUT_CORNER = 0.35  # How far an edge of a polygon with few vertices may stray, as a share of its length.
_DOUBT = 2.0  # How far off the snake may well be.
_PULL, _MOST_PULL = 2.4, 1.5  # Towards the snake: at the band's edge, and capped.
_DRAWN_PULL, _DRAWN_REACH = 0.03, 10  # Towards the drawn polygon, for each step up to the reach.
_SMOOTHNESS = 3.0
_FLOOR = 0.1  # The share of the smoothness that even the sharpest edge pays.
_CONTRAST = 0.4  # The squared difference that halves it, against the mean in the band.
_LEAST_SCALE = 0.4  # A small object on the lattice of a large one still gets a band of a few steps.
_SWING = 1.5  # A part of the outline may move this many times as far as an even change of area would need.
_STROKE_REACH = 60  # How far the colour under a stroke is followed.
_STROKE_RIM = 5


@dataclass(frozen=True)
class Subject:
    """One object to segment, in the image's pixels."""

    polygon: Array
    snake: Snake
    priors: Priors
    strokes: Strokes

    @property
    def band_pixels(self) -> float:
        """Roughly how many pixels of the image its band covers."""
        outline, step = self.snake.polygon, self.snake.step
        change = abs(self.priors.area - abs(signed_area(outline))) if self.priors.area and self.priors.sized else 0
        width = 2 * _BAND * step * _roughness(self.polygon / step)
        return width * float(np.hypot(*edges(outline).T).sum()) + 2 * _SWING * change


class Band:
    """One object on a lattice of `step` pixels."""

    def __init__(self, photo: Photo, subject: Subject, step: int, cancel: Cancel | None) -> None:
        self.subject, self.priors, strokes = subject, subject.priors.on_lattice(step), subject.strokes.on_lattice(step)
        outline, scale = subject.snake.polygon, max(subject.snake.step / step, _LEAST_SCALE)
        shift = _SWING * self._area_shift(outline / step)
        self._roughness = _roughness(subject.polygon / subject.snake.step)
        width = _BAND * self._roughness * scale
        self._inner, self._outer = width + max(-shift, 0), width + max(shift, 0)
        self._rim = width + _RIM * scale
        self._reach = max(self._rim, self._outer + 2, self._inner + 2)
        # A frame or a neighbour may leave it only one way to grow.
        margin = math.ceil(max(self._rim, width + 3 * max(shift, 0), _STROKE_REACH if strokes else 0)) + 1
        region = photo.region(np.concatenate([outline, subject.strokes.inside]), margin, step, cancel)
        rows, columns = box = region.within_image
        self.origin = region.origin + np.array([columns.start, rows.start])
        self.colours = region.colours[:, rows, columns]
        self._outline = region.from_pixels(outline) - (columns.start, rows.start)
        self.distances = region.distances(region.from_pixels(outline), self._reach)[box]
        self.drawn = region.distances(region.from_pixels(subject.polygon), self._rim)[box]
        self._inside, self._outside = strokes.masks(self.origin, self.distances.shape)
        self._marked = bool(strokes)

    def fit(self, others: list["Band"]) -> None:
        """Learn the colours, leaving other objects out of the background, and choose the free pixels."""
        samples = self.distances.copy()
        for other in others:
            ours, theirs = overlap(samples, self.origin, other.distances, other.origin)
            ours[(theirs <= 0) & (ours > 0)] = np.inf
        strokes = (self._inside, self._outside) if self._marked else None
        self.colour_model = fit_colours(self.colours, samples, self._rim, _DOUBT * self._roughness, strokes)
        self._loose = self._near_corrections() if self._marked else None
        self._settle()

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

    def _settle(self) -> None:
        possible, core = self.distances < self._outer, self.distances < -self._inner
        if self._loose is not None:
            possible, core = possible | self._loose, core & ~self._loose
        if self.priors.convexity:
            possible = convex_closure(possible)
        self.states = np.where(core, np.uint8(ON), possible * np.uint8(FREE))
        if self._marked:
            self.states[self._inside], self.states[self._outside] = ON, OFF

    def layer(self, states: Array) -> Layer:
        """`states` are the band's own, with whatever the hard rules force."""
        layer = Layer(states, self.origin, self.priors)
        places = layer.ys, layer.xs
        colours, distances = self.colours[:, *places], self.distances[places]
        pull = _PULL * np.where(distances > 0, distances / self._outer, distances / self._inner)
        pull = np.clip(pull / self._roughness**0.3, -_MOST_PULL, _MOST_PULL)
        pull += _DRAWN_PULL / self._roughness**2 * np.clip(self.drawn[places], -_DRAWN_REACH, _DRAWN_REACH)
        layer.costs[:] = self.colour_model.costs(colours) + (
            pull if self._loose is None else pull * ~self._loose[places]
        )
        weigh_by_contrast(layer, colours)
        return layer

    def _area_shift(self, outline: Array) -> float:
        """How far the whole outline would have to move out to meet the area."""
        if not self.priors.sized or self.priors.area is None:
            return 0.0
        length, area = float(np.hypot(*edges(outline).T).sum()), abs(signed_area(outline))
        return 2 * area / length * (math.sqrt(self.priors.area / area) - 1) if area else math.sqrt(self.priors.area)

    def _near_corrections(self) -> Array | None:
        """Round each stroke that contradicts the outline: the pixels joined to it by colours of its kind."""
        from scipy import ndimage

        wrong = self._inside & (self.distances > 0), self._outside & (self.distances <= 0)
        if not any(each.any() for each in wrong):
            return None
        costs = self.colour_model.costs(self.colours.reshape(3, -1)).reshape(self.distances.shape)
        likes = (costs < 0) & (self.distances > 0), (costs > 0) & (self.distances <= 0)
        loose = wrong[0] | wrong[1]
        for seeds, alike in zip(wrong, likes, strict=True):
            if seeds.any():
                near = ndimage.maximum_filter(seeds, 2 * _STROKE_REACH + 1)
                parts, count = ndimage.label(seeds | (alike & near))
                loose |= (np.bincount(parts[seeds], minlength=count + 1) > 0)[parts]
        widened: Array = ndimage.maximum_filter(loose, 2 * _STROKE_RIM + 1)
        return widened


def _roughness(polygon: Array) -> float:
    """How many times the usual band a polygon needs: few vertices far apart cut corners off the object."""
    sparseness = min(1, (_ENOUGH_VERTICES - len(polygon)) / (_ENOUGH_VERTICES - _FEW_VERTICES))
    stray = _CUT_CORNER * sparseness * float(np.hypot(*edges(polygon).T).mean())
    return min(max(stray, _BAND), _MOST_BAND) / _BAND


def weigh_by_contrast(layer: Layer, colours: Array, boost: float = 1.0) -> None:
    """Neighbours pay less for disagreeing the more their colours differ, against the band's usual difference."""
    _weigh(np.ascontiguousarray(colours.T), layer.neighbours, _SMOOTHNESS * boost, layer.weights)


@lean_kernel
def _weigh(colours: Array, neighbours: Array, smoothness: float, weights: Array) -> None:
    total = 1e-12
    for variable in range(len(colours)):
        for side in range(4):
            other, square = neighbours[variable, side], 0.0
            for channel in range(3 if other >= 0 else 0):
                square += (colours[variable, channel] - colours[other, channel]) ** 2
            weights[variable, side] = square / (2 if side % 2 else 1)
            total += weights[variable, side]
    unit = 4 * len(colours) / (_CONTRAST * total)
    for variable in range(len(colours)):
        for side in range(4):
            strength = smoothness * (np.sqrt(0.5) if side % 2 else 1.0)
            weights[variable, side] = strength * (_FLOOR + 1 / (1 + weights[variable, side] * unit))
