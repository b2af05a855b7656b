"""What the model says of one outline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.geometry.raster import filled
from minsum.segmentation.evidence.learned.model import LearnedModel
from minsum.segmentation.evidence.learned.views import Guess, view_of
from minsum.segmentation.photo import Photo
from minsum.segmentation.prompts import Polygon, Prompt

_LEAST_AREA = 200  # Pixels. The model's cells are too coarse for anything smaller.
_POINTS_ACROSS = 128  # Of the lattice on which a guess is compared with an outline.
_SURENESS = 0.15  # The weight of a guess's expected IoU and its stability, against its IoU with the outline.
LEAST_AGREEMENT = 0.5  # A guess with a lower IoU is of something else.


class Opinion(NamedTuple):
    guess: Guess
    agreement: float  # Its IoU with the outline.
    prompted: bool  # The outline came from a prompt, so it is no word of the user's against the model's.
    pins: Array  # The (x, y) points that the user has fixed the outline to.


def opinion_of(
    model: LearnedModel, photo: Photo, drawn: Sequence[Polygon], outlines: Sequence[Array], prompt: Prompt | None
) -> Opinion | None:
    """Of its guesses, the one that is most like the `outlines` to which the `drawn` polygons snapped."""
    if sum(each.area for each in drawn) < _LEAST_AREA:
        return None
    box = Box.holding(each.box for each in drawn)
    step = max(1, max(box.shape) // _POINTS_ACROSS)
    lattice = Box.round(np.reshape(box.grown(max(box.shape) / 2) & Box.of_shape(photo.shape), (2, 2)) / step)
    extent = lattice.bottom, lattice.right
    coarse = Mask.union(filled((each - (step - 1) / 2) / step, extent) for each in outlines)
    if not coarse:
        return None
    within = coarse.within(lattice)

    asked = prompt or _prompt_for([*outlines, *(each.array for each in drawn)], coarse, step)
    guesses = model.guesses(photo, view_of(box, photo.shape), asked)
    masks = [each.on_lattice(np.array(lattice.origin), lattice.shape, step) > 0 for each in guesses]
    agreements = [np.count_nonzero(mask & within) / np.count_nonzero(mask | within) for mask in masks]
    sureness = np.array([each.expected_iou + each.stability for each in guesses])
    best = int(np.argmax(agreements + _SURENESS * sureness))
    if agreements[best] < LEAST_AGREEMENT:
        return None
    pins = np.reshape([each.points[vertex] for each in drawn for vertex in each.pinned], (-1, 2))
    return Opinion(guesses[best], float(agreements[best]), prompt is not None, pins)


def _prompt_for(outlines: Sequence[Array], coarse: Mask, step: int) -> Prompt:
    """The box round the outlines, and a click where they are deepest."""
    import cv2

    box = coarse.box.grown(1)
    depths = cv2.distanceTransform(coarse.within(box).view(np.uint8), cv2.DIST_L2, 5)
    x, y = (np.add(cv2.minMaxLoc(depths)[3], box.origin) + 0.5) * step - 0.5
    return Prompt(Box.round(np.concatenate(outlines)), ((float(x), float(y)),))
