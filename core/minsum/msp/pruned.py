"""Bounds and vectors together.

Each column k of B gets a base, and each row j a floor within each panel, such that
B[j, k] >= base[k] + floor[j]. A row of a panel of C stays in registers while the rows of B named by
A's shortlist stream through it, and stops once no lane can improve. If the shortlist does not settle
it, a vector scan finds the j whose floor in this panel still leaves them a chance.

In a large product, `pairs` may settle most panels first. Bounds are rounded down and rounding is monotonic, so no sum
that would win is ever skipped.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import index32, inline, kernel
from minsum.msp import pairs
from minsum.msp.dense import multiply as multiply_dense
from minsum.msp.dense import seconds as dense_seconds
from minsum.msp.operands import Product, note
from minsum.msp.panels import new_panel, pack, write
from minsum.msp.plateau import applies as plateau_applies
from minsum.msp.plateau import multiply as multiply_plateau
from minsum.msp.shortlists import GROUP, Shortlists, build
from minsum.msp.vectors import (
    PANEL_BYTES,
    Vector,
    add,
    count_bits,
    greatest_lane,
    least_lane,
    less_bits,
    load,
    load_some,
    lowest_bit,
    maximum,
    minimum,
    no_winners,
    panel_of,
    panel_width,
    prefetch,
    relax,
    rounded_down,
    store,
    store_some,
    subtract,
)
from minsum.parallel import run
from minsum.tickets import stopped, tasks

_LEAST_TASKS = 12  # Few panels are split by rows, to share them among threads.
_OPENING_GROUPS = 2  # Groups streamed ahead of the scan, where scanning has proved the cheaper way.


class _Bounds(NamedTuple):
    bases: Array  # [k]
    floors: Array  # [panel, j]


def multiply(product: Product, levels: Array | None = None) -> int:
    """`levels` saves working out `column_levels` of A again."""
    if not product.shiftable:
        return multiply_dense(product)
    if levels is None and plateau_applies(product):
        return multiply_plateau(product)
    levels = column_levels(product.a) if levels is None else levels
    a, b, cancel = product.a, product.b, product.cancel
    width = PANEL_BYTES // b.itemsize
    panels = -(-b.shape[1] // width)
    bounds = _Bounds(np.empty(panels * width, b.dtype), np.empty((panels, len(b)), b.dtype))
    run(_bound_panels, b, levels, bounds, seconds=1e-10 * b.nbytes, cancel=cancel)
    lists = build(a, bounds.floors.min(axis=0), cancel)
    settled = np.zeros((panels, len(a)), np.bool_)
    reach = pairs.reach_for(b, lists, bounds.bases)
    paired = 0 if reach is None else pairs.settle(product, lists, bounds.bases, reach, settled)
    operands = a, b, product.c, product.argmin, bounds, lists, settled, product.notes
    return paired + run(_stream, *operands, seconds=dense_seconds(product), cancel=cancel)


@kernel
def column_levels(a: Array) -> Array:
    """Roughly how low each column of A gets, with the rows shifted to start at zero.

    Moving these levels into B makes the bases tight. Any finite values would be right, so a
    sample of the rows is enough.
    """
    depth, width, forbidden = a.shape[1], panel_width(a), panel_of(a, np.inf)
    levels = np.empty(depth + width, a.dtype)
    levels[:] = np.inf
    for i in range(0, len(a), min(1 + len(a) // 256, 4)):
        lowest = forbidden
        for start in range(0, depth, width):
            lowest = minimum(load_some(a, i * depth + start, depth - start, forbidden), lowest)
        least = least_lane(lowest)
        for start in range(0, depth, width):
            shifted = subtract(load_some(a, i * depth + start, depth - start, forbidden), least)
            store(levels, start, minimum(shifted, load(levels, start, forbidden)))
    highest = a.dtype.type(0)
    for j in range(depth):
        if levels[j] < np.inf:
            highest = max(highest, levels[j])
    for j in range(depth):
        levels[j] = min(levels[j], highest)
    return levels


@kernel
def _bound_panels(ticket: Array, b: Array, levels: Array, bounds: _Bounds) -> int:
    depth, width, forbidden = len(b), panel_width(b), panel_of(b, np.inf)
    panel = new_panel(b, depth)
    for index in tasks(ticket, len(bounds.floors)):
        pack(b, 0, depth, index * width, forbidden, panel)
        bases = forbidden
        for j in range(depth):
            bases = minimum(add(load(panel, j * width, bases), levels[j]), bases)
        store_some(bounds.bases, index * width, width, bases)
        finite_bases = minimum(bases, np.finfo(b.dtype).max)
        for j in range(depth):
            above = subtract(load(panel, j * width, bases), finite_bases)
            bounds.floors[index, j] = rounded_down(least_lane(above), b)
    return 0


@inline
def _scan(
    a: Array,
    i: int,
    floors: Array,
    panel: Array,
    bases: Vector,
    best: Vector,
    winners: Vector,
    column: int,
    notes: Array | None,
) -> tuple[Vector, Vector, int]:
    """Stream every row of the panel that could still improve a lane, and count them."""
    depth, width, forbidden = a.shape[1], panel_width(a), panel_of(a, np.inf)
    streamed, stale, ceiling = 0, True, forbidden
    for start in range(0, depth, width):
        if stale:
            # A forbidden column gives NaN here, which `maximum` drops.
            gap = greatest_lane(maximum(subtract(best, bases), -np.inf))
            ceiling = panel_of(a, -rounded_down(-gap, a))
        entries = load_some(a, i * depth + start, depth - start, forbidden)
        bits = less_bits(add(entries, load_some(floors, start, depth - start, forbidden)), ceiling)
        streamed += count_bits(bits)
        stale = bits != 0
        while bits:
            j = index32(start + lowest_bit(bits))
            bits &= bits - 1
            best, winners = relax(best, winners, load(panel, j * width, best), a[i, j], j)
            note(notes, i, j, column, width)
    return best, winners, streamed


@inline
def _fetch_ahead(lists: Shortlists, c: Array, argmin: Array | None, i: int, column: int) -> None:
    """Each row reads too little of its list for the processor to see the pattern by itself."""
    room = lists.indices.shape[1]
    for at in range(i * room, i * room + room // 2, 8):
        prefetch(lists.indices, at)
        prefetch(lists.entries, at)
    prefetch(lists.rests, i * lists.rests.shape[1])
    for at in range(0, panel_width(c), 64 // c.itemsize):
        prefetch(c, i * c.shape[1] + column + at)
        if argmin is not None:
            prefetch(argmin, i * c.shape[1] + column + at)


@inline
def _stream_rows(
    ticket: Array,
    a: Array,
    c: Array,
    argmin: Array | None,
    rows: Array,
    column: int,
    panel: Array,
    bounds: _Bounds,
    lists: Shortlists,
    notes: Array | None,
) -> int:
    """Work out some rows of one panel of C, and count the rows of B streamed."""
    width, forbidden = panel_width(a), panel_of(a, np.inf)
    bases, floors = load(bounds.bases, column, forbidden), bounds.floors[column // width]
    streamed, scan_early = 0, False
    for number, i in enumerate(rows):
        if number % 64 == 63 and stopped(ticket):
            break
        _fetch_ahead(lists, c, argmin, rows[min(number + 1, len(rows) - 1)], column)
        best, winners = forbidden, no_winners(argmin, forbidden)
        indices, entries, rests = lists.indices[i], lists.entries[i], lists.rests[i]
        groups = min(lists.groups[i], _OPENING_GROUPS) if scan_early else lists.groups[i]
        settled = not groups and rests[0] == np.inf
        for group in range(groups):
            for at in range(GROUP):
                rank = index32(group * GROUP + at)
                j = indices[rank]
                best, winners = relax(best, winners, load(panel, j * width, best), entries[rank], j)
                note(notes, i, j, column, width)
            streamed += GROUP
            settled = not less_bits(add(bases, rests[group + 1]), best)
            if settled:
                break
        if not settled:
            best, winners, scanned = _scan(a, i, floors, panel, bases, best, winners, column, notes)
            streamed += scanned
            scan_early = not 0.75 * len(indices) < scanned < 0.4 * a.shape[1]
        write(c, argmin, i, column, best, winners)
    return streamed


@kernel
def _stream(
    ticket: Array,
    a: Array,
    b: Array,
    c: Array,
    argmin: Array | None,
    bounds: _Bounds,
    lists: Shortlists,
    settled: Array,
    notes: Array | None,
) -> int:
    panel, rows = new_panel(b, len(b)), np.empty(len(a), np.int64)
    parts = -(-_LEAST_TASKS // len(bounds.floors))
    additions = 0
    for task in tasks(ticket, parts * len(bounds.floors)):
        index, part = divmod(task, parts)
        count = 0
        for i in range(part * len(a) // parts, (part + 1) * len(a) // parts):
            rows[count] = i
            count += not settled[index, i]
        column = index * panel_width(b)
        pack(b, 0, len(b), column, panel_of(b, np.inf), panel)
        streamed = _stream_rows(ticket, a, c, argmin, rows[:count], column, panel, bounds, lists, notes)
        additions += streamed * min(panel_width(b), b.shape[1] - column)
    return additions
