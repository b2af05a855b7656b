"""A mask as plain polygons through the centres of its boundary pixels, which is how labelme fills them.

labelme's polygons have no holes. So each hole is joined to the outline above it by a slit of no width.
"""

from collections.abc import Sequence

import numpy as np

from minsum.arrays import Array
from minsum.formats.objects.labelme_shapes import polygon_mask
from minsum.geometry.masks import Mask
from minsum.geometry.polygons import signed_area, spans_area

_TOLERANCES = 2.0, 1.0, 0.7, 0.5  # Pixels. The first that keeps the mask is taken, for the fewest vertices.
_LEAST_OVERLAP = 0.995
_SLIVER = 0.4  # Pixels.


def polygons(mask: Mask) -> list[Array]:
    """One for each separate part, largest first. Each has an area, even round a single pixel."""
    from skimage.measure import approximate_polygon

    outlines = [_with_area(_turning_points(each) + mask.box.origin) for each in _boundary_pixels(mask)]
    for tolerance in _TOLERANCES:
        simpler = [approximate_polygon(np.vstack([each, each[:1]]), tolerance)[:-1] for each in outlines]
        simpler = [
            fewer if spans_area(fewer) and signed_area(fewer) else each
            for fewer, each in zip(simpler, outlines, strict=True)
        ]
        if keeps(simpler, mask):
            outlines = simpler
            break
    return sorted(outlines, key=signed_area, reverse=True)


def keeps(outlines: Sequence[Array], mask: Mask) -> bool:
    """Whether labelme fills them to nearly this mask."""
    size = mask.box.bottom + 2, mask.box.right + 2
    filled = Mask.union(polygon_mask(outline, size) for outline in outlines)
    shared = (filled & mask).area
    return shared >= _LEAST_OVERLAP * (filled.area + mask.area - shared)


def _with_area(path: Array) -> Array:
    """A path that runs out and back along a line of pixels gets a sliver of width, which fills no further pixel."""
    if signed_area(path):
        return path
    first, second = path[:2]
    sliver = first + np.array([(_SLIVER, 0), (_SLIVER, _SLIVER), (0, _SLIVER)])
    return np.vstack([first, sliver] if (first == second).all() else [first, sliver[:2], path])


def _boundary_pixels(mask: Mask) -> list[Array]:
    """Holes are spliced in from the lowest up, so that each is complete before it joins another."""
    loops = sorted((loop - mask.box.origin for loop in mask.corners), key=lambda loop: -loop[:, 1].min())
    on = mask.pixels
    slits: dict[tuple[int, int], Array] = {}
    parts = []
    for loop in loops:
        sides = np.roll(loop, -1, axis=0) - loop
        steps = np.sign(sides).repeat(abs(sides).sum(axis=1), axis=0)
        pixels = (2 * (loop[0] + steps.cumsum(axis=0)) - steps + steps[:, ::-1] * (-1, 1)) // 2  # Right of each step.
        hole = signed_area(loop) < 0
        if hole:
            top = int(np.where(steps[:, 0] < 0, pixels[:, 1], np.inf).argmin())
            pixels, steps = np.roll(pixels, -top, axis=0), np.roll(steps, -top, axis=0)
        pieces, done = [], 0
        for at in np.flatnonzero(steps[:, 0] > 0).tolist() if slits else ():
            if (inner := slits.pop((pixels[at, 0], pixels[at, 1]), None)) is not None:
                pieces += [pixels[done : at + 1], inner]
                done = at
        whole = np.concatenate([*pieces, pixels[done:]])
        if hole:
            x, y = pixels[0].tolist()
            slits[x, int(np.flatnonzero(np.r_[True, ~on[: y + 1, x]])[-1])] = np.vstack([whole, whole[:1]])
        else:
            parts.append(whole)
    return parts


def _turning_points(path: Array) -> Array:
    path = path[np.r_[True, np.diff(path, axis=0).any(axis=1)]]
    headings = np.sign(np.roll(path, -1, axis=0) - path)
    turning: Array = path[(headings != np.roll(headings, 1, axis=0)).any(axis=1)]
    return turning if len(turning) >= 3 else np.resize(turning if len(turning) else path, (3, 2))
