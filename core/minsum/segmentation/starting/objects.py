"""From a box or clicks, as a caller gives them, to an object of a scene."""

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.geometry.boxes import Box
from minsum.geometry.polygons import as_points
from minsum.segmentation.evidence.learned.model import LearnedModel
from minsum.segmentation.photo import Photo
from minsum.segmentation.prompts import Prompt
from minsum.segmentation.scene import SceneObject, colour_of
from minsum.segmentation.starting.readings import MOST_READINGS, read_prompt


def box_prompt(box: ArrayLike) -> Prompt:
    """From (x0, y0, x1, y1), which are the object's first and last pixels."""
    corners = _points(box, "The box", "(x0, y0, x1, y1)")
    if len(corners) != 2:
        raise InputError("The box must be (x0, y0, x1, y1).")
    return Prompt(Box.round(corners.round()))


def click_prompt(inside: ArrayLike, outside: ArrayLike = ()) -> Prompt:
    held, left_out = (as_points(_points(each, "Clicks", "a list of (x, y)")) for each in (inside, outside))
    return Prompt(None, held, left_out)


def prompted_object(
    id: int, photo: Photo, prompt: Prompt, model: LearnedModel | None, cancel: Cancel | None = None
) -> SceneObject:
    """It waits for its mask."""
    readings = read_prompt(photo, prompt, cancel, model, MOST_READINGS if prompt.reading else 1)
    polygons = readings[prompt.reading % len(readings)]
    return SceneObject(id, polygons, colour=colour_of(id)).prompted(prompt, polygons)


def _points(values: ArrayLike, name: str, form: str) -> Array:
    points = as_numbers(values, name).astype(np.float64)
    if points.size % 2 or points.shape[1:] not in ((), (2,)) or not (abs(points) < 1e9).all():
        raise InputError(f"{name} must be {form}, in pixels.")
    return points.reshape(-1, 2)
