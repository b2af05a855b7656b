"""The scene, indexed for finding the points near a place. Lengths are in units of its spacing.

The index is a grid that wraps round, so its size depends on the number of points and not on how far
the farthest one lies.
"""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel
from minsum.matching.points import NEIGHBOURS, insert_sorted, square
from minsum.stages import stage

_CROWDED = 2.0  # A local density up to this many times the usual one is put down to chance.
_FEW, _CLUMPED = 4, 5.0  # The same for small clumps, among which chance varies more.
FARTHEST = 1e15  # Cell numbers must fit in an integer.


class Scene(NamedTuple):
    points: Array  # Ordered by x.
    side: int  # Of the grid: a power of two.
    starts: Array
    members: Array  # Of each cell in turn.
    densities: Array  # At each point; zero until needed.


@inline
def cell_of(coordinate: float) -> int:
    return math.floor(min(max(coordinate, -FARTHEST), FARTHEST))


@kernel
def _sort_into_cells(scene: Scene) -> None:
    cells, mask = np.empty(len(scene.points), np.int64), scene.side - 1
    for at in range(len(cells)):
        cells[at] = (cell_of(scene.points[at].imag) & mask) * scene.side + (cell_of(scene.points[at].real) & mask)
        scene.starts[cells[at]] += 1
    for cell in range(1, len(scene.starts)):
        scene.starts[cell] += scene.starts[cell - 1]
    for at in range(len(cells)):
        scene.starts[cells[at]] -= 1
        scene.members[scene.starts[cells[at]]] = at


@stage("indexing")
def index_scene(points: Array) -> Scene:
    side = 1 << math.ceil(math.log2(1.3 * math.sqrt(len(points)) + 2))
    scene = Scene(
        points, side, np.zeros(side * side + 1, np.int64), np.empty(len(points), np.int64), np.zeros(len(points))
    )
    _sort_into_cells(scene)
    return scene


@inline
def find_near(scene: Scene, place: complex, reach_x: float, reach_y: float, found: Array) -> int:
    """List the points in a box round a place, and count them."""
    left, top, count, mask = cell_of(place.real - reach_x), cell_of(place.imag - reach_y), 0, scene.side - 1
    for row in range(top, min(cell_of(place.imag + reach_y), top + mask) + 1):
        for column in range(left, min(cell_of(place.real + reach_x), left + mask) + 1):
            cell = (row & mask) * scene.side + (column & mask)
            for at in range(scene.starts[cell], scene.starts[cell + 1]):
                offset = scene.points[scene.members[at]] - place
                found[count] = scene.members[at]
                count += (abs(offset.real) <= reach_x) & (abs(offset.imag) <= reach_y)
    return count


@inline
def density_at(scene: Scene, point: int, found: Array, least: Array) -> float:
    """Of clutter round a scene point: 1, unless its neighbours are clearly more crowded than that."""
    if not scene.densities[point]:
        reach = math.sqrt((NEIGHBOURS - 1) / (math.pi * _CROWDED))
        for at in range(len(least)):
            least[at] = np.inf
        for at in range(find_near(scene, scene.points[point], reach, reach, found)):
            insert_sorted(least, square(scene.points[found[at]] - scene.points[point]))
        local = (NEIGHBOURS - 1) / (math.pi * least[NEIGHBOURS])
        tight = (_FEW - 1) / (math.pi * least[_FEW])
        scene.densities[point] = max(local if local > _CROWDED else 1.0, tight if tight > _CLUMPED else 1.0)
    return float(scene.densities[point])
