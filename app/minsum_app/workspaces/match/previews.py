"""Pictures that show how well two images are aligned, in the scene's frame."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

import minsum
from minsum.arrays import Array
from minsum.formats.images import USUALLY_CLIPPED, for_display
from minsum_app.picture import Picture

_MOST_PIXELS = 6e6
_DIFFERENCE_GAIN = 2


class Previews(NamedTuple):
    shrink: int  # Each pixel stands for a block of this side.
    aligned: Array  # The template's image, and black beyond it.
    overlay: Array  # That in magenta and the scene in green, so that where they agree is grey.
    difference: Array


def previews_of(alignment: minsum.Alignment, first: Picture, other: Picture, cancel: minsum.Cancel) -> Previews:
    from minsum.matching.images.resampling import resample

    shrink = math.ceil(math.sqrt(math.prod(other.shape) / _MOST_PIXELS))
    aligned, covered = resample(_shown(first), alignment.mapping, other.shape, shrink)
    cancel.check()
    own, theirs = _grey(aligned), _grey_of(other, shrink)
    own = _toned_like(own, theirs, covered)
    overlay = np.dstack([np.where(covered, own, theirs // 3), np.where(covered, theirs, theirs // 3)])[..., [0, 1, 0]]
    apart = np.minimum(np.maximum(own, theirs) - np.minimum(own, theirs), 255 // _DIFFERENCE_GAIN)
    return Previews(shrink, aligned, overlay, apart * covered * np.uint8(_DIFFERENCE_GAIN))


@lru_cache(maxsize=2)
def _shown(picture: Picture) -> Array:
    return for_display(picture.pixels, USUALLY_CLIPPED * (picture.pixels.dtype != np.uint8))


@lru_cache(maxsize=1)
def _grey_of(picture: Picture, shrink: int) -> Array:
    return np.asarray(Image.fromarray(_grey(_shown(picture))).reduce(shrink))


def _grey(pixels: Array) -> Array:
    return pixels if pixels.ndim == 2 else np.asarray(Image.fromarray(pixels).convert("L"))


def _toned_like(own: Array, theirs: Array, covered: Array) -> Array:
    """With the same greys where both show, so that a change of exposure does not look like a miss."""
    sample = np.s_[:: 1 + len(own) // 200, :: 1 + own.shape[1] // 200]
    mine, wanted = (each[sample][covered[sample]] for each in (own, theirs))
    if len(mine) < 2:
        return own
    wanted = np.sort(wanted)[:: 1 if np.cov(mine, wanted)[0, 1] >= 0 else -1]  # One may be a negative.
    ordered, greys = np.sort(mine), np.arange(256)
    ranks = (ordered.searchsorted(greys, "left") + ordered.searchsorted(greys, "right")) // 2
    toned: Array = wanted[ranks.clip(0, len(wanted) - 1)][own]
    return toned
