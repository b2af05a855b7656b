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
from minsum.geometry.boxes import Box
from minsum.geometry.polygons import signed_area
from minsum.geometry.raster import crossing_vertices, fill
from minsum.inference.model import Model
from minsum.inference.solve import solve
from minsum.jit import lean_kernel
from minsum.segmentation.photo import Photo
from minsum.segmentation.scale import Scale, scale_of
from minsum.segmentation.snake.control_points import automatic_spacing, drawn_ring, require_count, spaced
from minsum.segmentation.snake.segment_costs import QUANTUM, segment_tables
from minsum.segmentation.snake.slack import tightened
from minsum.segmentation.snake.terms import Surroundings, terms_of
from minsum.stages import stage

ENERGIES = ("region", "paper")
LARGEST_WINDOW = 63
MOST_TABLE_BYTES = 2 << 30
_SPACING = 12  # Lattice steps between control points, with the default window.
_PULL = 0.09  # Nats for each squared step from where a control point was drawn. A small object is drawn more exactly.
_FOLLOWERS = 2  # Beside a control point that has moved, this many on each side are solved again.


@dataclass(frozen=True)
class Snake:
    polygon: Array  # One (x, y) for each control point, wound as the input was.
    energy: float
    centres: Array  # Of the search windows.
    reaches: Array  # How many pixels each point could move along either axis.
    shape: tuple[int, int]
    step: int  # Pixels between the places that a point searched.
    unit: float  # Under 1 for a small or thin object, whose windows were that much narrower.
    guide: Array  # The polygon as drawn, within the image and with any slack taken up.
    tightened: bool  # Whether there was any.
    spacing: float | None  # Pixels between control points.

    @cached_property
    def mask(self) -> Array:
        """The pixels on or inside the outline."""
        return fill(self.polygon, self.shape)


class SnakeProblem:
    """The costs of one snake, built and ready to solve. See `fit_snake` for the arguments.

    `near` is the snake of a polygon that differs in a few vertices. Away from those, the outline then stays as it was.
    That is several times quicker, for following a drag, but is the optimum only given the points that stay, and
    may cross itself.
    """

    @stage("snake costs")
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
        near: Snake | None = None,
        cancel: Cancel | None = None,
    ) -> None:
        _check_settings(window, energy, spacing, stiffness)
        photo = Photo.of(image)
        self._shape = photo.shape
        self._cancel = cancel
        ring = drawn_ring(polygon, pinned, photo.shape, keep_vertices=spacing is None)
        # In a drag the scale and the spacing stay as they were, or every window would move.
        near = None if near is None or near.tightened else near
        scale = Scale(near.step, near.unit) if near else scale_of(ring.points, photo.shape)
        surroundings = Surroundings.of(photo, ring.points, scale, int(window), cancel)
        may_tighten = energy == "region" and spacing is not None and not ring.pinned.any() and not near
        tight = tightened(surroundings) if may_tighten else None
        if tight is not None:
            ring = drawn_ring(tight, (), photo.shape, keep_vertices=False)
            surroundings = Surroundings.of(photo, ring.points, scale_of(ring.points, photo.shape), int(window), cancel)
        self._tightened = tight is not None
        self._drawn = ring
        self._region = region = surroundings.region
        self._unit = surroundings.unit
        self._radius = surroundings.radius
        side = 2 * self._radius + 1

        # Solved clockwise, and turned back at the end.
        self._turn = slice(None, None, 1 if signed_area(ring.points) >= 0 else -1)
        if spacing == "auto":
            usual = region.step * max(round(_SPACING * self._unit), 0.7 * side)
            spacing = near.spacing if near else automatic_spacing(ring, usual)
        self._spacing = spacing
        ring = ring if spacing is None else spaced(ring, spacing)
        _require_room(len(ring.points), side)
        self._anchors = ring.points[self._turn].copy()
        self._radii = np.where(ring.pinned[self._turn], 0, self._radius)
        self._centres = np.clip(np.rint(region.from_pixels(self._anchors)), -region.origin, region.last).astype(
            np.int64
        )
        self._pull = 0.0 if energy == "paper" else _PULL * stiffness / self._unit**1.5

        self._moves = np.zeros_like(self._centres)  # From each centre, in steps.
        self._held = np.zeros(len(self._centres), np.bool_) if near is None else self._hold(near)
        free = ~self._held
        self._members = np.flatnonzero(free | np.roll(free, 1) | np.roll(free, -1))  # The model's variables.
        joined = (free | np.roll(free, -1))[self._members]
        windows = Box.round(self._centres[self._members]).grown(self._radius)
        terms = terms_of(surroundings, windows, energy == "paper", stiffness)
        corners = self._centres[self._members] - self._radius - windows.origin
        self._tables = segment_tables(terms, corners, joined, side, cancel)

    @property
    def model(self) -> Model:
        """A cycle with a variable for each control point. It includes the restrictions that `solve` made."""
        count, states = self._tables.shape[:2]
        members, region = self._members, self._region
        unary = np.empty((count, 2 * self._radius + 1, 2 * self._radius + 1), np.float32)
        bounds = np.array([-region.origin, region.last])
        anchors = region.from_pixels(self._anchors[members])
        _fill_unary(anchors, self._centres[members], self._radii[members], bounds, self._pull, unary)
        held = np.flatnonzero(self._held[members])
        columns, rows = (self._moves[members[held]] + self._radius).T
        unary[held] = np.inf
        unary[held, rows, columns] = 0
        model = Model(np.full(count, states))
        places = np.arange(count)
        model.add_table(places[:, None], unary.reshape(count, states), check=False, copy=False)
        model.add_table(np.stack([places, (places + 1) % count], axis=1), self._tables, check=False, copy=False)
        return model

    @stage("snake")
    def solve(self, method: str = "auto", discard: bool = True) -> Snake:
        """Where the optimum crosses itself, narrow the windows at fault and solve again.

        A window narrowed to nothing leaves its point as drawn, so a simple polygon ends simple.
        """
        moves = self._moves
        for attempt in itertools.count():
            solution = solve(self.model, method, discard=discard, cancel=self._cancel)
            rows, columns = np.divmod(solution.labels, 2 * self._radius + 1)
            moves[self._members] = np.stack([columns, rows], axis=1) - self._radius
            polygon = np.where(self._radii[:, None] > 0, self._in_pixels(self._centres + moves), self._anchors)
            at_fault = crossing_vertices(polygon) & (self._radii > 0) & ~self._held
            hurried = attempt > 0 and self._held.any()
            if hurried or not at_fault.any() or not self._drawn.simple:
                break
            # A crossing that is shut out tends to move next door, so each attempt reaches further.
            spread = np.arange(-attempt, attempt + 1)
            near = (np.flatnonzero(at_fault)[:, None] + spread) % len(at_fault)
            self._radii[near[~self._held[near]]] //= 2
            self._radii[at_fault] = abs(moves[at_fault]).max(axis=1) // (2 + 2 * attempt)
        return Snake(
            polygon=polygon[self._turn].copy(),
            energy=solution.energy,
            centres=self._in_pixels(self._centres)[self._turn],
            reaches=self._radii[self._turn] * self._region.step,
            shape=self._shape,
            step=self._region.step,
            unit=self._unit,
            guide=self._drawn.points,
            tightened=self._tightened,
            spacing=self._spacing,
        )

    def _hold(self, near: Snake) -> Array:
        """Which control points stay where `near` has them: those far from any whose window is new."""
        centres = list(map(tuple, self._in_pixels(self._centres).tolist()))
        places = {tuple(centre): place for place, centre in enumerate(near.centres.tolist())}
        earlier = np.array([places.get(centre, -1) for centre in centres])
        moves = np.rint((near.polygon - near.centres)[earlier] / near.step).astype(np.int64)
        gaps = abs(np.diff(earlier, append=earlier[0]))
        changed = (
            (earlier < 0) | ((gaps != 1) & (gaps != len(near.centres) - 1)) | (abs(moves).max(axis=1) > self._radii)
        )
        changed[0] |= not changed.any()  # A model needs some variable.
        held = np.ones(len(centres), np.bool_)
        held[(np.flatnonzero(changed)[:, None] + np.arange(-_FOLLOWERS, _FOLLOWERS + 1)) % len(held)] = False
        self._moves[held] = moves[held]
        return held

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
    large image, a few pixels apart. A small or thin object gets narrower windows, and a lasso that runs through plain
    background is first drawn tight. Control points lie about `spacing` pixels apart; None keeps the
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


def _require_room(count: int, window: int) -> None:
    require_count(count)
    if 4 * count * window**4 > MOST_TABLE_BYTES:
        raise InputError(
            f"{count} control points with a window of {window} need over {MOST_TABLE_BYTES >> 30} GB. "
            "Use a smaller window or a larger spacing."
        )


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
