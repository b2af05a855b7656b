"""A mask as plain polygons through the centres of its boundary pixels, which is how labelme fills them.

labelme's polygons have no holes. So each hole is joined to the outline above it by a slit of no width.
"""

import numpy as np
from PIL import Image, ImageDraw

from minsum.arrays import Array
from minsum.formats.objects.outlined import Outlined
from minsum.polygons import signed_area

_TOLERANCES = 2.0, 1.0, 0.7, 0.5  # Pixels. The first that keeps the mask is taken, for the fewest vertices.
_LEAST_OVERLAP = 0.995


def polygons(outlined: Outlined) -> list[Array]:
    """One for each separate part, largest first."""
    from skimage.measure import approximate_polygon

    exact = [_turning_points(each) for each in _boundary_pixels(outlined)]
    for tolerance in _TOLERANCES:
        simpler = [approximate_polygon(np.vstack([each, each[:1]]), tolerance)[:-1] for each in exact]
        if all(len(each) >= 3 for each in simpler) and _overlap(simpler, outlined.mask) >= _LEAST_OVERLAP:
            exact = simpler
            break
    return [each + outlined.origin for each in sorted(exact, key=signed_area, reverse=True)]


def _boundary_pixels(outlined: Outlined) -> list[Array]:
    """Holes are spliced in from the lowest up, so that each is complete before it joins another."""
    loops = sorted((loop - outlined.origin for loop in outlined.corners), key=lambda loop: -loop[:, 1].min())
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
            slits[x, int(np.flatnonzero(np.r_[True, ~outlined.mask[: y + 1, x]])[-1])] = np.vstack([whole, whole[:1]])
        else:
            parts.append(whole)
    return parts


def _turning_points(path: Array) -> Array:
    path = path[np.r_[True, np.diff(path, axis=0).any(axis=1)]]
    headings = np.sign(np.roll(path, -1, axis=0) - path)
    turning: Array = path[(headings != np.roll(headings, 1, axis=0)).any(axis=1)]
    return turning if len(turning) >= 3 else np.resize(turning if len(turning) else path, (3, 2))


def _overlap(outlines: list[Array], mask: Array) -> float:
    sheet = Image.new("1", mask.shape[::-1])
    for outline in outlines:
        ImageDraw.Draw(sheet).polygon(outline.ravel().tolist(), fill=1, outline=1)
    filled = np.asarray(sheet)
    return int(np.count_nonzero(filled & mask)) / max(int(np.count_nonzero(filled | mask)), 1)
