"""The snake: the best closed outline through one search window at each control point."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.inference.model import Model
from minsum.inference.solve import solve
from minsum.jit import lean_kernel
from minsum.polygons import signed_area
from minsum.segmentation.colour import fit_colours
from minsum.segmentation.control_points import Ring, automatic_spacing, drawn_ring, require_count, spaced
from minsum.segmentation.geometry import crossing_vertices, fill
from minsum.segmentation.photo import Photo, Region
from minsum.segmentation.segment_costs import QUANTUM, Terms, segment_tables

ENERGIES = ("region", "paper")
LARGEST_WINDOW = 63
MOST_TABLE_BYTES = 2 << 30
_SPACING = 12  # Lattice steps between control points, with the default window.
_RIM = 22.0  # Lattice steps on each side of the polygon in which colours and contrast are measured.
_DOUBT = 9.0  # How far off a drawn polygon may well be.
_CONTRAST, _PAPER_CONTRAST = 0.55, 256.0  # The unit of squared gradient, against its mean near the polygon.
_STIFFNESS, _PAPER_STIFFNESS = 1.0, 0.01
_PULL = 0.09  # Nats for each squared step from where a control point was drawn.
_FRAME = 4.0


@dataclass(frozen=True)
class Snake:
    polygon: Array  # One (x, y) for each control point, wound as the input was.
    energy: float
    centres: Array  # Of the search windows.
    reaches: Array  # How many pixels each point could move along either axis.
    shape: tuple[int, int]
    step: int  # Pixels between the places that a point searched.

    @cached_property
    def mask(self) -> Array:
        """The pixels on or inside the outline."""
        return fill(self.polygon, self.shape)


class SnakeProblem:
    """The costs of one snake, built and ready to solve. See `fit_snake` for the arguments."""

    def __init__(
        self,
        image: ArrayLike | Photo,
        polygon: ArrayLike,
        window: int = 17,
        energy: str = "region",
        *,
        spacing: float | Literal["auto"] | None = "auto",
        stiffness: float = 1.0,
        pinned: ArrayLike = (),
        cancel: Cancel | None = None,
    ) -> None:
        _check_settings(window, energy, spacing, stiffness)
        photo = Photo.of(image)
        self._shape, self._cancel, self._radius = photo.shape, cancel, int(window) // 2
        self._drawn = ring = drawn_ring(polygon, pinned, photo.shape, keep_vertices=spacing is None)
        # Solved clockwise, and turned back at the end.
        self._turn = slice(None, None, 1 if signed_area(ring.points) >= 0 else -1)
        step = photo.step_for(ring.points)
        if spacing is not None:
            usual = step * max(_SPACING, 0.7 * window)
            ring = spaced(ring, automatic_spacing(ring, usual) if spacing == "auto" else spacing)
        ring, count = Ring(ring.points[self._turn].copy(), ring.pinned[self._turn]), len(ring.points)
        require_count(count)
        if 4 * count * int(window) ** 4 > MOST_TABLE_BYTES:
            raise InputError(
                f"{count} control points with a window of {window} need over {MOST_TABLE_BYTES >> 30} GB. "
                "Use a smaller window or a larger spacing."
            )

        rim = max(_RIM, 2.0 * self._radius)
        self._region = region = photo.region(ring.points, math.ceil(rim) + 1, step, cancel)
        self._anchors, self._radii = ring.points, np.where(ring.pinned, 0, self._radius)
        anchors = region.from_pixels(ring.points)
        self._centres = np.clip(np.rint(anchors), -region.origin, region.last).astype(np.int64)
        terms = _terms(region, anchors, rim, energy == "paper", stiffness)
        self._tables = segment_tables(terms, self._centres - self._radius, int(window), cancel)
        self._pull = 0.0 if energy == "paper" else _PULL * stiffness

    @property
    def model(self) -> Model:
        """A cycle with a variable for each control point. It includes the restrictions that `solve` made."""
        count, states = self._tables.shape[:2]
        unary = np.empty((count, 2 * self._radius + 1, 2 * self._radius + 1), np.float32)
        bounds = np.array([-self._region.origin, self._region.last])
        anchors = self._region.from_pixels(self._anchors)
        _fill_unary(anchors, self._centres, self._radii, bounds, self._pull, unary)
        model, places = Model(np.full(count, states)), np.arange(count)
        model.add_table(places[:, None], unary.reshape(count, states), check=False)
        model.add_table(np.stack([places, (places + 1) % count], axis=1), self._tables, check=False)
        return model

    def solve(self, method: str = "auto", discard: bool = True) -> Snake:
        """Where the optimum crosses itself, narrow the windows at fault and solve again.

        A window narrowed to nothing leaves its point as drawn, so a simple polygon ends simple.
        """
        for attempt in itertools.count():
            solution = solve(self.model, method, discard=discard, cancel=self._cancel)
            moves = np.stack(np.divmod(solution.labels, 2 * self._radius + 1)[::-1], axis=1) - self._radius
            polygon = np.where(self._radii[:, None] > 0, self._in_pixels(self._centres + moves), self._anchors)
            at_fault = crossing_vertices(polygon) & (self._radii > 0)
            if not at_fault.any() or not self._drawn.simple:
                break
            # A crossing that is shut out tends to move next door, so each attempt reaches further.
            spread = np.arange(-attempt, attempt + 1)
            near = (np.flatnonzero(at_fault)[:, None] + spread) % len(at_fault)
            self._radii[near] //= 2
            self._radii[at_fault] = abs(moves[at_fault]).max(axis=1) // (2 + 2 * attempt)
        centres, reaches, turn = self._in_pixels(self._centres), self._radii * self._region.step, self._turn
        return Snake(
            polygon[turn].copy(), solution.energy, centres[turn], reaches[turn], self._shape, self._region.step
        )

    def _in_pixels(self, points: Array) -> Array:
        """The lattice's outermost points stand for the image's border."""
        region = self._region
        pixels = np.where(points == -region.origin, 0.0, region.to_pixels(points))
        return np.where(points == region.last, np.array(self._shape[::-1]) - 1, pixels)


def fit_snake(
    image: ArrayLike | Photo,
    polygon: ArrayLike,
    window: int = 17,
    energy: str = "region",
    method: str = "auto",
    *,
    spacing: float | Literal["auto"] | None = "auto",
    stiffness: float = 1.0,
    pinned: ArrayLike = (),
    discard: bool = True,
    cancel: Cancel | None = None,
) -> Snake:
    """Snap a rough polygon of (x, y) points to an object. The outline is the energy's global optimum.

    Each control point searches `window` × `window` places, a pixel apart or, for a large object in a
    large image, a few pixels apart. Control points lie about `spacing` pixels apart; None keeps the
    vertices as given. `energy` is "region" (colours, edges and the drawn shape) or "paper"
    (gradient and length). `stiffness` scales the shape term. `pinned` lists vertices that must stay.
    """
    problem = SnakeProblem(
        image, polygon, window, energy, spacing=spacing, stiffness=stiffness, pinned=pinned, cancel=cancel
    )
    return problem.solve(method, discard)


def _check_settings(window: int, energy: str, spacing: float | str | None, stiffness: float) -> None:
    require_choice("energy", energy, ENERGIES)
    if window not in range(1, LARGEST_WINDOW + 1, 2):
        raise InputError(f"The window must be an odd number from 1 to {LARGEST_WINDOW}, not {window!r}.")
    if spacing not in (None, "auto") and (isinstance(spacing, str) or not 1 <= spacing < math.inf):
        raise InputError(f"The spacing must be at least 1 pixel, 'auto' or None, not {spacing!r}.")
    if not 0 <= stiffness <= 1000:
        raise InputError(f"The stiffness must be from 0 to 1000, not {stiffness!r}.")


def _terms(region: Region, anchors: Array, rim: float, paper: bool, stiffness: float) -> Terms:
    distances = region.distances(anchors, rim)
    gradients = region.gradients * np.float32(
        1 / (_PAPER_CONTRAST if paper else _CONTRAST) / region.contrast(distances, rim)
    )
    if paper:
        return Terms(True, stiffness * _PAPER_STIFFNESS, gradients, distances, distances)
    # An object that the frame cuts off has no edge there, so the frame counts as one.
    (left, top), (right, bottom) = -region.origin, region.last
    gradients[0, :, [x for x in (left, right) if 0 <= x < region.shape[1]]] += _FRAME
    gradients[2, [y for y in (top, bottom) if 0 <= y < region.shape[0]]] += _FRAME
    inside = fit_colours(region.colours, distances, rim, _DOUBT).costs_near(region.colours, distances, rim)
    running = np.empty_like(inside)
    _sum_rows(inside, running)
    return Terms(False, stiffness * _STIFFNESS, gradients, inside, running)


@lean_kernel
def _sum_rows(costs: Array, running: Array) -> None:
    """Sums from the left up to each pixel's centre."""
    for y in range(len(costs)):
        total = np.float32(0)
        for x in range(costs.shape[1]):
            running[y, x] = total + costs[y, x] / np.float32(2)
            total += costs[y, x]


@lean_kernel
def _fill_unary(anchors: Array, centres: Array, radii: Array, bounds: Array, pull: float, unary: Array) -> None:
    """A pull to the drawn outline; places off the image or outside a narrowed window are forbidden."""
    radius = unary.shape[1] // 2
    for point in range(len(anchors)):
        for row in range(unary.shape[1]):
            for column in range(unary.shape[2]):
                x, y = centres[point, 0] + column - radius, centres[point, 1] + row - radius
                cost = pull * ((x - anchors[point, 0]) ** 2 + (y - anchors[point, 1]) ** 2)
                allowed = (
                    max(abs(column - radius), abs(row - radius)) <= radii[point]
                    and bounds[0, 0] <= x <= bounds[1, 0]
                    and bounds[0, 1] <= y <= bounds[1, 1]
                )
                unary[point, row, column] = np.rint(cost / QUANTUM) * QUANTUM if allowed else np.inf
