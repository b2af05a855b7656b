"""The object that a box was drawn round.

As in GrabCut (Rother, Kolmogorov and Blake 2004), colours are learnt from the mask and the mask is cut again. Two
things keep that from going astray. What can be reached from outside the box without a change of colour is probably
background. And a box is drawn tight, so the mask is pushed towards any side that it falls short of.
"""

import math

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.geometry.boxes import Box
from minsum.segmentation.photo import Photo
from minsum.segmentation.pixels.layer import FREE
from minsum.segmentation.result import Patch
from minsum.segmentation.starting.lattice import Clicks, Lattice, main_parts, step_for

_POINTS = 9000  # Of the lattice, within the box.
_MARGIN = 0.15  # Of the box's size: the background is learnt this far round it.
_SMOOTHNESS = 0.9
_BARRIER_WEIGHT, _EVEN_BARRIER = 1.2, 0.6  # Nats, and the share of the usual barrier that says nothing either way.
_SHORT = 0.05  # Of the box: a mask that stops this far from a side falls short of it.
_PUSH, _SIDE_PUSH, _PUSH_DEPTH = 0.25, 0.6, 0.15  # Nats a round, everywhere and near that side.
_ROUNDS, _MOST_ROUNDS = 4, 8


def roughs_in_box(photo: Photo, box: Box, clicks: Clicks, cancel: Cancel | None) -> list[Patch]:
    """First the object that fills the box; then what stands out in it however small, and the oval in it."""
    step = step_for(box, _POINTS)
    lattice = Lattice(photo, box.grown(max(2 * step, _MARGIN * math.sqrt(box.area))), step, cancel)
    (left, top), (right, bottom) = lattice.region.from_pixels(np.reshape(box, (2, 2)) - 0.5)
    across = (np.arange(lattice.shape[1]) - left) / (right - left)  # From 0 to 1 within the box.
    down = ((np.arange(lattice.shape[0]) - top) / (bottom - top))[:, None]
    within = (abs(across - 0.5) < 0.5 + 0.5 / (right - left)) & (abs(down - 0.5) < 0.5 + 0.5 / (bottom - top))
    off_centre = 2 * np.hypot(across - 0.5, down - 0.5)
    corners = off_centre >= min(1.25, off_centre.max())
    outside = ~within if np.mean(~within) > 0.05 else corners  # A box round the whole picture leaves only those.

    barriers = lattice.barriers(outside | lattice.marked(clicks.outside))
    barriers = np.minimum(barriers / (np.quantile(barriers[within], 0.8) + 1e-9), 1.3)
    prior = _BARRIER_WEIGHT * (_EVEN_BARRIER - barriers) + lattice.pull_of(clicks)
    layer = lattice.layer(within * np.uint8(FREE), clicks, _SMOOTHNESS)

    mask, cuts, tight_rounds = within & (prior < 0), [], 0
    for _ in range(_MOST_ROUNDS):
        cut = main_parts(lattice.cut(layer, lattice.colour_costs(mask, ~mask) + prior), lattice.marked(clicks.inside))
        settled = np.count_nonzero(cut != mask) < 0.01 * np.count_nonzero(mask)
        pushes = [_push(cut, towards) for towards in (across, 1 - across, down, 1 - down)]
        if cut.any():
            mask = cut
            cuts.append(cut)
        if any(each is not None for each in pushes):
            prior = prior - _PUSH - sum(each for each in pushes if each is not None)
            continue
        tight_rounds += 1
        if settled or tight_rounds == _ROUNDS:
            break
    return [lattice.patch(each) for each in (*cuts[-1:], *cuts[:1], within & (off_centre < 1)) if each.any()]


def _push(mask: Array, towards: Array) -> Array | None:
    """For the side at which `towards` is 1, or None if the mask reaches it."""
    reached = float(np.max(towards * mask))
    if reached > 1 - _SHORT:
        return None
    push: Array = _SIDE_PUSH * np.clip((towards - reached) / _PUSH_DEPTH + 1, 0, 1) * mask.any()
    return push
