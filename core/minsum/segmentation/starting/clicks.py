"""The objects that a click may mean, from a small part to the whole.

Nothing says how large the object is, so windows of every size are tried. In each, the click and the window's rim
compete for the points between them. The readings are ranked by how sharply they stand out.
"""

from collections.abc import Iterator

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.geometry.boxes import Box
from minsum.segmentation.photo import Photo
from minsum.segmentation.pixels.layer import FREE
from minsum.segmentation.result import Patch
from minsum.segmentation.starting.lattice import Clicks, Lattice, main_parts, step_for

_POINTS = 4000  # Of a window's lattice.
_LEAST_REACH, _GROWTH = 10, 1.8  # Of the windows: in pixels, and from each to the next.
_SMOOTHNESS = 1.2
_CONTEST = 2.0  # Nats, for the side that a point is more easily reached from.
_FAVOURS = (0.2, 0.9)  # Nats, for the object. The first tends to give a part, and the second the whole.
_ROUNDS = 2
_RIM_COST, _PART_COST, _SIZE_WEIGHT, _PURITY_WEIGHT = 15.0, 2.0, 0.15, 4.0


def roughs_at_clicks(photo: Photo, clicks: Clicks, cancel: Cancel | None) -> list[Patch]:
    """Likeliest first."""
    whole, around = Box.of_shape(photo.shape), Box.round(clicks.inside)
    reach = max(_LEAST_REACH, 0.25 * max(around.shape))
    scored = []
    while True:
        window = around.grown(reach) & whole
        lattice = Lattice(photo, window, step_for(window, _POINTS), cancel)
        scored += [(_score(lattice, *each), lattice.patch(each[0])) for each in _readings(lattice, clicks)]
        if window == whole:
            return [rough for _, rough in sorted(scored, key=lambda each: -each[0])]
        reach *= _GROWTH


def _readings(lattice: Lattice, clicks: Clicks) -> Iterator[tuple[Array, float]]:
    """Each is a mask, and how well colours alone tell it from the rest, from 0 to 1."""
    inside = lattice.marked(clicks.inside)
    rim = np.ones(lattice.shape, np.bool_)
    rim[1:-1, 1:-1] = False
    to_click = lattice.barriers(inside)
    # The picture's own edge is background too, but for where the clicked object plainly runs off it.
    background = lattice.open_rim | (rim & (to_click > np.median(to_click[rim]) / 2)) | lattice.marked(clicks.outside)
    to_background = lattice.barriers(background & ~inside) if (background & ~inside).any() else to_click
    prior = _CONTEST * (to_click - to_background) / (to_click + to_background + 1e-9)
    prior += lattice.pull_of(clicks)

    layer = lattice.layer(~lattice.open_rim * np.uint8(FREE), clicks, _SMOOTHNESS)
    for favour in _FAVOURS:
        mask = inside | (prior < favour)
        for _ in range(_ROUNDS):
            costs = lattice.colour_costs(mask, ~mask)
            mask = main_parts(lattice.cut(layer, costs + prior - favour), inside, least=np.inf)
        sides = [np.mean(np.tanh(sign * costs[side] / 2)) for sign, side in ((-1, mask), (1, ~mask)) if side.any()]
        yield mask, float(np.mean(sides))


def _score(lattice: Lattice, mask: Array, purity: float) -> float:
    from scipy import ndimage

    border = ndimage.binary_dilation(mask) & ~mask
    if not border.any() or np.count_nonzero(mask) < 6:
        return -np.inf
    sharpness = 2 * np.log(np.mean(np.sqrt(lattice.edges[border])) + 1e-9)  # Of roots, so that weak stretches tell.
    at_rim = np.mean(lattice.open_rim[border])
    size = np.log(np.count_nonzero(mask) * lattice.step**2)
    parts = ndimage.label(mask)[1]  # Clicks are on one object.
    return float(sharpness + _PURITY_WEIGHT * purity + _SIZE_WEIGHT * size - _RIM_COST * at_rim - _PART_COST * parts)
