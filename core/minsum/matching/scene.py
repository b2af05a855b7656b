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
_SPARSE = 4.0  # A point in a corner of the scene has this many times fewer neighbours.
_FARTHEST_NEIGHBOUR = 16.0
FARTHEST = 1e15  # Cell numbers must fit in an integer.


class Scene(NamedTuple):
    points: Array  # Ordered by x.
    side: int  # Of the grid: a power of two.
    starts: Array
    members: Array  # Of each cell in turn.
    densities: Array  # At each point; zero until needed.
    hull: Array  # The convex hull, with its first corner repeated at the end.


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


@inline
def _leftness(start: complex, end: complex, place: complex) -> float:
    return ((end - start).conjugate() * (place - start)).imag


@kernel
def convex_hull(points: Array) -> Array:
    """Andrew's monotone chain, in one pass over points that are ordered by x. scipy's takes as long as a match."""
    hull = np.empty(2 * len(points), np.complex128)
    corners = 0
    fewest = 2
    for step in range(2 * len(points) - 1):  # Along the lower side, and back along the upper.
        point = points[min(step, 2 * len(points) - 2 - step)]
        if step == len(points):
            fewest = corners + 1
        while corners >= fewest and _leftness(hull[corners - 2], hull[corners - 1], point) <= 0:
            corners -= 1
        hull[corners] = point
        corners += 1
    return hull[:corners]


@inline
def is_within(hull: Array, place: complex) -> bool:
    for corner in range(len(hull) - 1):  # noqa: SIM110
        if _leftness(hull[corner], hull[corner + 1], place) < 0:
            return False
    return True


@kernel
def covers(hull: Array, places: Array) -> Array:
    """Whether each place lies within the hull."""
    inside = np.empty(len(places), np.bool_)
    for at in range(len(places)):
        inside[at] = is_within(hull, places[at])
    return inside


@stage("indexing")
def index_scene(points: Array) -> Scene:
    side = 1 << math.ceil(math.log2(1.3 * math.sqrt(len(points)) + 2))
    starts = np.zeros(side * side + 1, np.int64)
    scene = Scene(points, side, starts, np.empty(len(points), np.int64), np.zeros(len(points)), convex_hull(points))
    _sort_into_cells(scene)
    return scene


@inline
def rough_density(scene: Scene, place: complex) -> float:
    """From the counts in nine cells: far quicker than `density_at`, and 1 unless they are clearly crowded."""
    mask = scene.side - 1
    left, top = cell_of(place.real) - 1, cell_of(place.imag) - 1
    total = fullest = 0
    for row in range(top, top + 3):
        for column in range(left, left + 3):
            cell = (row & mask) * scene.side + (column & mask)
            count = scene.starts[cell + 1] - scene.starts[cell]
            total += count
            fullest = max(fullest, count)
    density = max(total / 9, fullest / 3)
    return density if density > _CROWDED else 1.0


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
def list_nearest(scene: Scene, point: int, reach: float, found: Array, least: Array) -> None:
    """The least squared distances from a scene point, among the points in a box round it."""
    for at in range(len(least)):
        least[at] = np.inf
    for at in range(find_near(scene, scene.points[point], reach, reach, found)):
        insert_sorted(least, square(scene.points[found[at]] - scene.points[point]))


@inline
def density_at(scene: Scene, point: int, found: Array, least: Array) -> float:
    """Of clutter round a scene point: 1, unless its neighbours are clearly more crowded than that, or far sparser."""
    if not scene.densities[point]:
        reach = math.sqrt((NEIGHBOURS - 1) / (math.pi * _CROWDED))
        list_nearest(scene, point, reach, found, least)
        local = (NEIGHBOURS - 1) / (math.pi * least[NEIGHBOURS])
        tight = (_FEW - 1) / (math.pi * least[_FEW])
        density = max(local if local > _CROWDED else 1.0, tight if tight > _CLUMPED else 1.0)
        if least[2] == np.inf and len(scene.points) > 3 * NEIGHBOURS:
            while least[NEIGHBOURS] > reach**2 and reach < _FARTHEST_NEIGHBOUR:
                reach *= 2
                list_nearest(scene, point, reach, found, least)
            local = (NEIGHBOURS - 1) / (math.pi * min(least[NEIGHBOURS], reach**2))
            density = min(1.0, _SPARSE * max(local, (_FEW - 1) / (math.pi * least[_FEW])))
        scene.densities[point] = density
    return float(scene.densities[point])


@kernel
def all_densities(scene: Scene) -> Array:
    found, least = np.empty(len(scene.points) + 1, np.int64), np.empty(NEIGHBOURS + 1)
    for point in range(len(scene.points)):
        density_at(scene, point, found, least)
    return scene.densities
