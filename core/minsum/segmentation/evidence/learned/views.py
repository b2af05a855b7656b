"""Which part of an image the model is shown, and the masks that it draws over that part."""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask

_LEAST_SIDE = 512  # Pixels. To enlarge an image further shows the model nothing new.
_OBJECTS_ACROSS = 4  # A view is from this many objects wide to twice as many.
_NEARLY_WHOLE = 1.5  # An image that is at most this many views wide is shown whole.


def view_of(box: Box, shape: tuple[int, int]) -> Box:
    """The whole image or, for a small object in a large one, a tile. Objects near each other share their tile."""
    side = max(_LEAST_SIDE, 2 ** math.ceil(math.log2(_OBJECTS_ACROSS * max(*box.shape, 1))))
    whole = Box.of_shape(shape)
    if max(shape) <= _NEARLY_WHOLE * side:
        return whole
    stride = side // 2

    def start(low: int, high: int, length: int) -> int:
        nearest = stride * round((low + high - side) / 2 / stride)
        return max(0, min(nearest, length - side))

    origin = start(box.left, box.right, shape[1]), start(box.top, box.bottom, shape[0])
    return Box.of_shape((side, side), origin) & whole


class Guess(NamedTuple):
    """One of the masks that the model offers for a prompt."""

    view: Box
    logits: Array  # [y, x], on a grid of cells that spans the view. They are positive inside the object.
    expected_iou: float  # The model's own estimate.

    @property
    def cell(self) -> Array:
        """A cell's width and height in pixels."""
        return np.asarray(np.divide(self.view.shape, self.logits.shape)[::-1])

    def on_lattice(self, origin: Array, shape: tuple[int, ...], step: int) -> Array:
        """The logits at blocks of `step` × `step` pixels, of which the first is block `origin` (x, y)."""
        import cv2

        scale = step / self.cell
        shift = ((origin + 0.5) * step - self.view.origin) / self.cell - 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = np.c_[np.diag(scale), shift]
        size = shape[1], shape[0]
        return np.asarray(cv2.warpAffine(self.logits, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))

    def holds(self, points: Array) -> Array:
        """For each (x, y) pixel."""
        cells = (points.reshape(-1, 2) + 0.5 - self.view.origin) // self.cell
        xs, ys = cells.clip(0, np.array(self.logits.shape[::-1]) - 1).astype(np.int64).T
        held: Array = self.logits[ys, xs] > 0
        return held

    @property
    def box(self) -> Box:
        """Round its mask, in pixels."""
        import cv2

        left, top, width, height = cv2.boundingRect((self.logits > 0).view(np.uint8))
        corners = np.array([(left, top), (left + width, top + height)]) * self.cell + self.view.origin
        return Box(*corners.round().astype(np.int64).ravel().tolist())

    @property
    def mask(self) -> Mask:
        box = self.box.grown(self.cell.max()) & self.view
        return Mask.of(self.on_lattice(np.array(box.origin), box.shape, 1) > 0, box.origin)

    @property
    def share(self) -> float:
        """Of the view, that its mask covers."""
        return int(np.count_nonzero(self.logits > 0)) / self.logits.size

    @property
    def stability(self) -> float:
        """From 0 to 1: how little the mask changes with the threshold (Kirillov et al. 2023)."""
        return int(np.count_nonzero(self.logits > 1)) / (int(np.count_nonzero(self.logits > -1)) + 1)

    @property
    def sharpness(self) -> float:
        """How steeply the logits fall across the mask's edge, from one cell to the next."""
        import cv2

        inside = (self.logits > 0).view(np.uint8)
        edge = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).view(np.bool_)
        slopes = np.hypot(*(each[edge] for each in np.gradient(self.logits)))
        return float(np.median(slopes)) if len(slopes) else 0.0
