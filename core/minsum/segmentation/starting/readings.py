"""From a prompt to objects of a scene."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.geometry.polygons import signed_area, simplified
from minsum.geometry.raster import filled
from minsum.segmentation.evidence.learned.model import LearnedModel
from minsum.segmentation.photo import Photo
from minsum.segmentation.prompts import Polygon, Prompt
from minsum.segmentation.result import Patch
from minsum.segmentation.starting.boxes import roughs_in_box
from minsum.segmentation.starting.clicks import roughs_at_clicks
from minsum.segmentation.starting.guessing import roughs_by_model
from minsum.segmentation.starting.lattice import Clicks
from minsum.stages import stage

Reading = tuple[Polygon, ...]  # One round each part.
MOST_READINGS = 4
_SAME = 0.8  # The IoU of two readings that are one.
_MOST_HANDLES, _TOLERANCE = 48, 0.03  # The tolerance is a share of the radius.
_LEAST_SIDE = 3  # Pixels, of a box.


@stage("readings")
def read_prompt(
    photo: Photo,
    prompt: Prompt,
    cancel: Cancel | None = None,
    model: LearnedModel | None = None,
    most: int = MOST_READINGS,
) -> list[Reading]:
    """The rough outlines that it may mean, likeliest first. There is at least one."""
    whole = Box.of_shape(photo.shape)
    clicks = Clicks(*(np.reshape(each, (-1, 2)).round() for each in (prompt.inside, prompt.outside)))
    if not ((clicks.inside >= 0) & (clicks.inside < photo.shape[::-1])).all():
        raise InputError("A click on the object lies beyond the image.")
    box = prompt.box and Box.holding([prompt.box, *([Box.round(clicks.inside)] if prompt.inside else [])]) & whole
    if box and min(box.shape) < _LEAST_SIDE:
        raise InputError(f"The box must cover at least {_LEAST_SIDE} pixels of the image each way.")
    if not box and not prompt.inside:
        raise InputError("Give a box, or at least one point inside the object.")

    def roughs() -> Iterator[Patch]:
        """Colour's are worked out only if they are reached."""
        if model:
            yield from roughs_by_model(model, photo, replace(prompt, box=box))
        yield from roughs_in_box(photo, box, clicks, cancel) if box else roughs_at_clicks(photo, clicks, cancel)

    readings: list[Reading] = []
    masks: list[Mask] = []
    for rough in roughs():
        reading = tuple(_polygons(rough))
        mask = Mask.union(filled(each.array, photo.shape) for each in reading)
        if mask and all((mask & other).area < _SAME * (mask | other).area for other in masks):
            readings.append(reading)
            masks.append(mask)
        if len(readings) == most:
            break
    if not readings:
        raise InputError("Nothing could be outlined there.")
    return readings


def likest(readings: Sequence[Reading], polygons: Sequence[Polygon]) -> int:
    """To keep to a reading that was chosen: the first whose box is about as like these polygons' as any."""
    before = Box.holding(each.box for each in polygons)
    boxes = (Box.holding(each.box for each in reading) for reading in readings)
    shares = [(box & before).area / Box.holding([box, before]).area for box in boxes]
    return next(number for number, share in enumerate(shares) if share >= 0.8 * max(shares))


def _polygons(rough: Patch) -> Iterator[Polygon]:
    """Holes are left out, since the pixel model opens those that it finds."""
    for loop in rough.contours():
        if (area := signed_area(loop)) > 0:
            tolerance = max(rough.step, _TOLERANCE * math.sqrt(area / math.pi))
            yield Polygon.of(simplified(loop, tolerance, _MOST_HANDLES))
