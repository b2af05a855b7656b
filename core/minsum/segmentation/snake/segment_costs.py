"""The snake's pairwise tables: the cost of the segment between every two states of neighbouring windows.

A segment is a digital line, and its cost is a sum over its strides. Each stride of up to a few pixels
has a plane of costs, so it takes one load. Segments with the same displacement take the same strides,
so a row of a window is summed as one vector.

Costs are whole multiples of QUANTUM. Their sums are then exact in float32, in any order.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.buffers import recycled
from minsum.cancel import Cancel
from minsum.jit import index64, inline, kernel
from minsum.msp.vectors import Vector, add, divide, lane_count, load, store, strip_of
from minsum.parallel import run
from minsum.tickets import stopped, tasks

QUANTUM = 1 / 64
_ROUNDER = np.float32(1.5 * 2**23 * QUANTUM)  # Adding and subtracting it rounds to a multiple of QUANTUM.
_ROWS = 3  # Window rows summed together, to hide the latency of addition.
_LONGEST_STRIDE = 3
_BACKWARDS = 50.0  # For running against the drawn direction, which is how small loops begin.
_FLOOR = 0.1  # Of a step's cost on the strongest edge, as a share of its cost on none.
_LENGTH = 10.0  # A pixel of outline where there is no edge, in nats.
_REFUND = 5.0  # For each pixel of progress in the drawn direction, so that length does not shrink the outline.
_OWN_PIXELS = 0.1  # The outline's pixels belong to the mask; this share of their cost breaks ties on sharp edges.
_LEAST_GRADIENT = 0.002  # Keeps the paper's 1 / gradient finite.


class Terms(NamedTuple):
    """What a segment costs. The arrays cover all the windows."""

    paper: bool  # 1 / mean gradient + stiffness * length², in place of the region energy.
    stiffness: float
    gradients: Array  # In units where 1 halves a step's cost, or is 1 in the paper's energy.
    inside: Array  # cost(inside) − cost(outside).
    running: Array  # Its sum along each row. For a clockwise outline, Green's theorem makes area pairwise.


class _Fan(NamedTuple):
    """The lines of one vertical displacement, and every horizontal one."""

    offsets: Array  # [stride, line]: where in the planes its cost lies.
    strides: Array
    steps: Array
    shapes: Array  # The part of each line's cost that does not depend on where it lies.


def segment_tables(terms: Terms, corners: Array, joined: Array, window: int, cancel: Cancel | None) -> Array:
    """[edge, state, next state], for windows with these top left corners. State = row * window + column.

    An edge whose windows are not `joined` costs nothing.
    """
    tables = recycled((len(corners), window**2, window**2), np.float32)
    run(_fill_tables, terms, corners, joined, window, tables, seconds=1e-9 * tables.size, cancel=cancel)
    return tables


@inline
def _fill_steps(terms: Terms, left: int, top: int, height: int, planes: Array) -> None:
    """planes[middle + dy, middle + dx, y, x] is the cost of moving by (dx, dy) from that point of the patch."""
    real, middle, width = np.float32, len(planes) // 2, planes.shape[3]
    xx, xy, yy = terms.gradients[0], terms.gradients[1], terms.gradients[2]
    for dx, dy in ((1, 0), (-1, 1), (0, 1), (1, 1)):
        square = dx * dx + dy * dy
        weight = real(_LENGTH * np.sqrt(square))
        # The gradient across the step, from the structure tensors at its two ends.
        of_xx, of_xy, of_yy = real(dy * dy / square / 2), real(-dx * dy / square), real(dx * dx / square / 2)
        first, count = int(dx < 0), width - abs(dx)
        for y in range(height - dy):
            x0, x1, y0, y1 = left + first, left + first + dx, top + y, top + y + dy
            xx0, xy0, yy0, xx1, xy1, yy1 = (
                xx[y0, x0:],
                xy[y0, x0:],
                yy[y0, x0:],
                xx[y1, x1:],
                xy[y1, x1:],
                yy[y1, x1:],
            )
            there = planes[middle + dy, middle + dx, y, first:]
            back = planes[middle - dy, middle - dx, y + dy, first + dx :]
            if terms.paper:
                for x in range(count):
                    there[x] = back[x] = np.sqrt((xx0[x] + yy0[x] + xx1[x] + yy1[x]) / real(2))
                continue
            run0, run1 = terms.running[y0, x0:], terms.running[y1, x1:]
            own0, own1 = terms.inside[y0, x0:], terms.inside[y1, x1:]
            for x in range(count):
                across = of_xx * (xx0[x] + xx1[x]) + of_xy * (xy0[x] + xy1[x]) + of_yy * (yy0[x] + yy1[x])
                cost = weight * (real(_FLOOR) + real(1) / (real(1) + across))
                cost += real(_OWN_PIXELS / 2) * (own0[x] + own1[x])
                flux = real(dy / 2) * (run0[x] + run1[x])
                there[x], back[x] = cost + flux + _ROUNDER - _ROUNDER, cost - flux + _ROUNDER - _ROUNDER


@inline
def _fill_strides(planes: Array) -> None:
    """Each longer stride is two shorter ones. Strides that leave the patch hold rubbish, and are never taken."""
    middle, pitch, area = len(planes) // 2, planes.shape[3], planes.shape[2] * planes.shape[3]
    zero = strip_of(planes, 0)
    for length in range(2, middle + 1):
        for dy in range(-length, length + 1):
            for dx in range(-length, length + 1, 1 if abs(dy) == length else 2 * length):
                x, y = int(np.rint(dx * (length // 2) / length)), int(np.rint(dy * (length // 2) / length))
                whole = ((middle + dy) * len(planes) + middle + dx) * area
                first = ((middle + y) * len(planes) + middle + x) * area
                second = ((middle + dy - y) * len(planes) + middle + dx - x) * area + y * pitch + x
                for at in range(0, area - lane_count(zero) + 1, lane_count(zero)):
                    store(planes, whole + at, add(load(planes, first + at, zero), load(planes, second + at, zero)))


@inline
def _shape_fan(terms: Terms, drawn_x: int, drawn_y: int, shift_y: int, fan: _Fan) -> None:
    real, half = np.float32, len(fan.shapes) // 2
    drawn = real(max(1, np.sqrt(drawn_x**2 + drawn_y**2)))
    way_x, way_y = real(drawn_x) / drawn, real(drawn_y) / drawn
    weight = real(terms.stiffness / QUANTUM / (1 if terms.paper else drawn))
    for line in range(len(fan.shapes)):
        shift_x = real(np.int32(line - half))
        dx, dy = real(drawn_x) + shift_x, real(drawn_y + shift_y)
        if terms.paper:
            cost = weight * (dx * dx + dy * dy)
        else:
            onward = dx * way_x + dy * way_y
            cost = weight * (shift_x * shift_x + real(shift_y**2)) - real(_REFUND / QUANTUM) * (onward - drawn)
            cost += real(_BACKWARDS / QUANTUM if onward <= 0 else 0)
        fan.shapes[line] = np.rint(cost) * real(QUANTUM)


@inline
def _trace_fan(first_dx: int, dy: int, planes: Array, fan: _Fan) -> None:
    """Split each line into equal strides, rounded to the lattice. Lines are innermost, to vectorise."""
    real, whole, lines = np.float32, np.int32, len(fan.strides)
    middle, pitch, area = len(planes) // 2, planes.shape[3], planes.shape[2] * planes.shape[3]
    for line in range(lines):
        fan.strides[line] = np.ceil(max(abs(real(whole(first_dx + line))), real(abs(dy))) / real(middle))
        fan.steps[line] = real(1e-6)  # Not zero, so that a line of no length has a mean.
    for stride in range(int(max(fan.strides[0], fan.strides[lines - 1]))):
        for line in range(lines):
            strides = max(fan.strides[line], real(1))
            slope_x, slope_y = real(whole(first_dx + line)) / strides, real(dy) / strides
            x, y = np.rint(slope_x * real(stride)), np.rint(slope_y * real(stride))
            move_x, move_y = np.rint(slope_x * real(stride + 1)) - x, np.rint(slope_y * real(stride + 1)) - y
            plane = whole(middle + whole(move_y)) * len(planes) + middle + whole(move_x)
            fan.offsets[stride, line] = plane * area + whole(y) * pitch + whole(x)
            fan.steps[line] += max(abs(move_x), abs(move_y)) if real(stride) < strides else real(0)


@inline
def _paper_cost(sums: Vector, steps: float, like: Array) -> Vector:
    inverse = divide(strip_of(like, steps), add(sums, _LEAST_GRADIENT * steps))
    return add(add(inverse, _ROUNDER), -_ROUNDER)


@inline
def _sum_fan(paper: bool, planes: Array, start: int, fan: _Fan, sums: Array) -> None:
    """sums[row, line, column]: the fan's lines from a few rows of the window, the first of them at `start`."""
    window, pitch, zero = (sums.shape[1] + 1) // 2, planes.shape[3], strip_of(sums, 0)
    sheet = sums.shape[1] * sums.shape[2]
    for line in range(len(fan.strides)):
        column, end = max(0, window - 1 - line), min(window, 2 * window - 1 - line)
        while column < end:
            sum0 = sum1 = sum2 = zero
            for stride in range(int(fan.strides[line])):
                at = start + column + fan.offsets[stride, line]
                sum0 = add(sum0, load(planes, at, zero))
                sum1 = add(sum1, load(planes, at + pitch, zero))
                sum2 = add(sum2, load(planes, at + 2 * pitch, zero))
            if paper:
                sum0 = _paper_cost(sum0, fan.steps[line], sums)
                sum1 = _paper_cost(sum1, fan.steps[line], sums)
                sum2 = _paper_cost(sum2, fan.steps[line], sums)
            place = line * sums.shape[2] + column
            store(sums, place, add(sum0, fan.shapes[line]))
            store(sums, place + sheet, add(sum1, fan.shapes[line]))
            store(sums, place + 2 * sheet, add(sum2, fan.shapes[line]))
            column += lane_count(zero)


@inline
def _file_row(sums: Array, table: Array, row: int, next_row: int) -> None:
    """Move one row's sums to table[row, column, next row, next column]."""
    window = len(table)
    for column in range(window):
        first = index64(window - 1 - column)
        for next_column in range(window):
            table[row, column, next_row, next_column] = sums[first + index64(next_column), column]


@inline
def _fill_table(
    ticket: Array, terms: Terms, drawn_x: int, drawn_y: int, planes: Array, fan: _Fan, sums: Array, table: Array
) -> None:
    window, pitch = len(table), planes.shape[3]
    corner = max(0, -drawn_y) * pitch + max(0, -drawn_x)  # Of the first window, in the patch.
    for shift_y in range(1 - window, window):
        if stopped(ticket):
            return
        _shape_fan(terms, drawn_x, drawn_y, shift_y, fan)
        _trace_fan(drawn_x + 1 - window, drawn_y + shift_y, planes, fan)
        end = min(window, window - shift_y)
        for first in range(max(0, -shift_y), end, _ROWS):
            _sum_fan(terms.paper, planes, corner + first * pitch, fan, sums)
            for row in range(first, min(first + _ROWS, end)):
                _file_row(sums[row - first], table, row, row + shift_y)


@kernel
def _fill_tables(ticket: Array, terms: Terms, corners: Array, joined: Array, window: int, tables: Array) -> int:
    lanes, lines = lane_count(strip_of(tables, 0)), 2 * window - 1
    sums = np.empty((_ROWS, lines, window + lanes), np.float32)
    for edge in tasks(ticket, len(corners)):
        tables[edge].fill(0)  # Written in order first, which is the quickest way into the cache.
        if not joined[edge]:
            continue
        x, y, following = corners[edge, 0], corners[edge, 1], (edge + 1) % len(corners)
        drawn_x, drawn_y = corners[following, 0] - x, corners[following, 1] - y
        width, height = window + abs(drawn_x), window + abs(drawn_y)
        # Planes for long strides pay off only while the patch is small beside the table.
        side = 1 + 2 * (_LONGEST_STRIDE if 16 * width * height < window**4 else 1)
        rows = height + _ROWS + lanes // width + 1  # Spare rows take the vectors that overhang a plane.
        planes = np.zeros((side + 1, side, rows, width), np.float32)[:side]
        _fill_steps(terms, x + min(0, drawn_x), y + min(0, drawn_y), height, planes)
        _fill_strides(planes)
        strides, steps = np.empty(lines, np.float32), np.empty(lines, np.float32)
        fan = _Fan(np.empty((height + width, lines), np.int32), strides, steps, np.empty(lines, np.float32))
        table = tables[edge].reshape(window, window, window, window)
        _fill_table(ticket, terms, drawn_x, drawn_y, planes, fan, sums, table)
    return 0
