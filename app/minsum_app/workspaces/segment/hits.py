"""What lies under the pointer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from minsum.polygons import encloses
from minsum_app.workspaces.segment.document import Point, Shape


class Hit(NamedTuple):
    shape: int
    part: Literal["vertex", "edge", "inside"]
    vertex: int | None = None  # For an edge, the number that a vertex inserted there would get.


def find(shapes: Sequence[Shape], active: int | None, point: Point, reach: float) -> Hit | None:
    """Vertices come before edges, and edges before insides. The active shape wins ties, and of insides the smallest."""
    hits: list[tuple[int, float, Hit]] = []
    for index, shape in enumerate(shapes):
        left, top, right, bottom = shape.box
        if not (left - reach <= point[0] <= right + reach and top - reach <= point[1] <= bottom + reach):
            continue
        starts = np.array(shape.points, np.float64) - point
        ends = np.roll(starts, -1, axis=0)
        along = ends - starts
        share = np.clip(-(starts * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12), 0, 1)
        to_vertex, to_edge = np.hypot(*starts.T), np.hypot(*(starts + share[:, None] * along).T)
        if to_vertex.min() <= reach:
            hits.append((0, index != active, Hit(index, "vertex", int(to_vertex.argmin()))))
        elif to_edge.min() <= reach * 0.7:
            hits.append((1, index != active, Hit(index, "edge", int(to_edge.argmin()) + 1)))
        elif encloses(starts, np.zeros((1, 2)))[0]:
            hits.append((2, shape.polygon_area, Hit(index, "inside")))
    return min(hits)[2] if hits else None
