"""The paper's model: each template point keeps its distance to the next two round a ring."""

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array
from minsum.buffers import recycled
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.inference.model import Model
from minsum.jit import lean_kernel
from minsum.matching.points import as_points, spacing
from minsum.parallel import run
from minsum.stages import stage
from minsum.tickets import tasks

MOST_TABLE_BYTES = 2 << 30
_TOLERANCE = 0.19  # Of the scene's spacing: a distance that is off by more costs the cap.
_CAP = 64  # Costs are whole numbers, so that float32 sums are exact and messages can repeat exactly.


class RingProblem:
    """`model` has a variable for each template point in `order`, and a state for each of `scene_rows`."""

    @stage("costs")
    def __init__(self, template: ArrayLike, scene: ArrayLike, scale: float = 1.0, cancel: Cancel | None = None) -> None:
        own, others = as_points(template, "template"), as_points(scene, "scene")
        count, size = len(own.distinct), len(others.distinct)
        if 12 * count * size**2 > MOST_TABLE_BYTES:
            raise InputError(
                f"The ring model would need over {MOST_TABLE_BYTES >> 30} GB for {count:,} and {size:,} points."
            )
        tour = _tour(own.distinct)
        self.order, self.scene_rows = own.rows[tour], others.rows
        points, places = scale * own.distinct[tour], np.arange(count)
        unit = np.sqrt(_CAP) / (_TOLERANCE * spacing(others.distinct))
        distances = (unit * abs(others.distinct[:, None] - others.distinct)).astype(np.float32)
        np.fill_diagonal(distances, np.inf)  # One scene point for two template points pays the cap.
        lengths = unit * abs(np.concatenate([np.roll(points, -1), np.roll(points, -2)]) - np.tile(points, 2))
        tables = recycled((2 * count, size, size), np.float32)
        run(_fill_tables, distances, lengths.astype(np.float32), tables, seconds=2e-10 * tables.size, cancel=cancel)
        self.model = Model(np.full(count, size))
        self.model.add_table(np.c_[places, np.roll(places, -1)], tables[:count], check=False, copy=False)
        self.model.add_table(np.c_[np.roll(places, -2), places], tables[count:], check=False, copy=False)

    @staticmethod
    def order_of(template: ArrayLike) -> Array:
        """The `order` that a template would get."""
        own = as_points(template, "template")
        order: Array = own.rows[_tour(own.distinct)]
        return order


def _tour(points: Array) -> Array:
    """A short tour. Short distances are matched by fewer chance pairs, and bend less."""
    tour = np.argsort(np.angle(points - points.mean()), kind="stable")
    _untangle(points, tour)
    return tour


@lean_kernel
def _untangle(points: Array, tour: Array) -> None:
    """Reverse stretches of the tour while that shortens it (2-opt)."""
    for _ in range(20):
        shortened = False
        for first in range(len(tour) - 2):
            for last in range(first + 1, len(tour) - 1):
                a, b, c, d = points[tour[first - 1]], points[tour[first]], points[tour[last]], points[tour[last + 1]]
                if abs(a - c) + abs(b - d) < 0.999 * (abs(a - b) + abs(c - d)):
                    for step in range((last - first + 1) // 2):
                        tour[first + step], tour[last - step] = tour[last - step], tour[first + step]
                    shortened = True
        if not shortened:
            return


@lean_kernel
def _fill_tables(ticket: Array, distances: Array, lengths: Array, tables: Array) -> int:
    for edge in tasks(ticket, len(lengths)):
        for row in range(len(distances)):
            for column in range(len(distances)):
                off = distances[row, column] - lengths[edge]
                tables[edge, row, column] = np.rint(min(off * off, np.float32(_CAP)))
    return 0
