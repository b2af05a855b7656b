"""From the polygon that was drawn to the centres of the snake's search windows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_indices
from minsum.errors import InputError
from minsum.geometry.polygons import as_polygon, clip, edges, spans_area
from minsum.geometry.raster import crossing_vertices

MOST_CONTROL_POINTS = 2000
_FEWEST, _MOST = 24, 300  # The automatic spacing keeps roughly between these numbers of points.


@dataclass(frozen=True)
class Ring:
    points: Array
    pinned: Array

    @property
    def lengths(self) -> Array:
        lengths: Array = np.hypot(*edges(self.points).T)
        return lengths

    @property
    def simple(self) -> bool:
        return not crossing_vertices(self.points).any()


def drawn_ring(polygon: ArrayLike, pinned: ArrayLike, shape: tuple[int, int], keep_vertices: bool) -> Ring:
    """The polygon inside the image, without repeated points. With `keep_vertices`, none is added."""
    points, chosen = as_polygon(polygon), as_indices(pinned, "Pinned vertices")
    if ((chosen < 0) | (chosen >= len(points))).any():
        raise InputError(f"Pinned vertices are numbered from 0 to {len(points) - 1}.")
    pins = np.zeros(len(points), np.bool_)
    pins[chosen] = True
    corner = np.array(shape[::-1]) - 1
    points, pins = (np.clip(points, 0, corner), pins) if keep_vertices else clip(points, pins, corner)
    if not spans_area(points):
        raise InputError(f"The polygon lies outside the image, which is {shape[1]} × {shape[0]} pixels.")

    fresh = np.concatenate([[True], edges(points)[:-1].any(axis=1)])
    points, pins = points[fresh], np.logical_or.reduceat(pins, np.flatnonzero(fresh))
    if (points[0] == points[-1]).all():
        pins[0] |= pins[-1]
        points, pins = points[:-1], pins[:-1]
    return Ring(points, pins)


def automatic_spacing(ring: Ring, usual: float) -> float:
    """`usual`, unless the ring is very short or very long. Whole pixels, so that a drag seldom changes it."""
    length = float(ring.lengths.sum())
    return max(min(usual, length // _FEWEST), -(-length // _MOST), 3.0)


def spaced(ring: Ring, spacing: float) -> Ring:
    """Thin out crowded vertices and subdivide long edges. Each edge is subdivided by itself."""
    ring = _thinned(ring, spacing / 2)
    pieces = np.maximum(1, np.rint(ring.lengths / spacing))
    require_count(pieces.sum())
    edge = np.repeat(np.arange(len(pieces)), pieces.astype(np.int64))
    piece = np.arange(len(edge)) - (pieces.cumsum() - pieces)[edge]
    points = ring.points[edge] + edges(ring.points)[edge] * (piece / pieces[edge])[:, None]
    return Ring(points, ring.pinned[edge] & (piece == 0))


def require_count(count: float) -> None:
    if count > MOST_CONTROL_POINTS:
        raise InputError(
            f"The snake would have {count:,.0f} control points; the limit is {MOST_CONTROL_POINTS:,}. "
            "Use a larger spacing."
        )


def _thinned(ring: Ring, least: float) -> Ring:
    lengths = ring.lengths
    if lengths.min() >= least:
        return ring
    kept, gap = ring.pinned.copy(), least
    for vertex, length in enumerate(lengths.tolist()):
        kept[vertex] |= gap >= least
        gap = length if kept[vertex] else gap + length
    thinned = Ring(ring.points[kept], ring.pinned[kept])
    if spans_area(thinned.points) and (thinned.simple or not ring.simple):
        return thinned
    return _thinned(ring, least / 2)
