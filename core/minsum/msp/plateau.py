"""For truncated costs, where most entries of a row of A tie at its maximum and no bound can tell them apart.

All of those are served at once by that maximum plus each column's minimum in B. That is never less
than a true sum, and is one if the column's minimum lies on the plateau. Only the rest are streamed.
"""

import numpy as np

from minsum.arrays import Array
from minsum.jit import index32, inline, kernel, lean_kernel
from minsum.msp.operands import Product, note
from minsum.msp.panels import write
from minsum.msp.vectors import (
    add,
    greatest_lane,
    less_bits,
    load_some,
    lowest_bit,
    maximum,
    no_winners,
    panel_of,
    panel_width,
    relax,
)
from minsum.parallel import run
from minsum.tickets import tasks

_MOST_OFF_PLATEAU = 0.12
_SAMPLE_ROWS = 6
_TASK_ROWS = 16


def applies(product: Product) -> bool:
    return product.c.dtype.kind == "f" and _share_off_plateau(product.a) < _MOST_OFF_PLATEAU


def multiply(product: Product) -> int:
    a, b = product.a, product.b
    least, where = (
        np.empty((1, b.shape[1]), b.dtype),
        None if product.argmin is None else np.empty((1, b.shape[1]), np.int32),
    )
    _column_minima(b, least, where)
    operands = a, b, product.c, product.argmin, least, where, product.notes
    return run(_stream, *operands, seconds=4e-11 * product.c.nbytes + 4e-13 * product.sums, cancel=product.cancel)


@inline
def _list_off_plateau(a: Array, i: int, listed: Array) -> tuple[float, int]:
    """A row's maximum, and how many of its entries are less. `listed` may be empty, to count only."""
    depth, highest = a.shape[1], panel_of(a, -np.inf)
    for start in range(0, depth, panel_width(a)):
        highest = maximum(load_some(a, i * depth + start, depth - start, highest), highest)
    top, count = greatest_lane(highest), 0
    plateau = panel_of(a, top)
    for start in range(0, depth, panel_width(a)):
        bits = less_bits(load_some(a, i * depth + start, depth - start, plateau), plateau)
        while bits:
            if count < len(listed):
                listed[count] = start + lowest_bit(bits)
            bits, count = bits & (bits - 1), count + 1
    return top, count


@kernel
def _share_off_plateau(a: Array) -> float:
    listed, count = np.empty(0, np.uint32), 0
    for sample in range(_SAMPLE_ROWS):
        count += _list_off_plateau(a, sample * len(a) // _SAMPLE_ROWS, listed)[1]
        if count > _MOST_OFF_PLATEAU * _SAMPLE_ROWS * a.shape[1]:
            break
    return float(count / (_SAMPLE_ROWS * a.shape[1]))


@lean_kernel
def _column_minima(b: Array, least: Array, where: Array | None) -> None:
    forbidden, width = panel_of(b, np.inf), b.shape[1]
    for column in range(0, width, panel_width(b)):
        best, winners = forbidden, no_winners(where, forbidden)
        for j in range(len(b)):
            best, winners = relax(best, winners, load_some(b, j * width + column, width - column, forbidden), 0, j)
        write(least, where, 0, column, best, winners)


@inline
def _fill_row(
    a: Array,
    i: int,
    b: Array,
    c: Array,
    argmin: Array | None,
    least: Array,
    where: Array | None,
    listed: Array,
    notes: Array | None,
) -> int:
    (top, count), forbidden, width = _list_off_plateau(a, i, listed), panel_of(b, np.inf), b.shape[1]
    for column in range(0, width, panel_width(b)):
        best, winners = add(load_some(least, column, width - column, forbidden), top), no_winners(argmin, forbidden)
        if where is not None:
            winners = load_some(where, column, width - column, winners)
        for at in range(count):
            j = index32(listed[at])
            note(notes, i, j, column, panel_width(b))
            best, winners = relax(
                best, winners, load_some(b, j * width + column, width - column, forbidden), a[i, j], j
            )
        write(c, argmin, i, column, best, winners)
    return (count + 1) * len(c[i])


@kernel
def _stream(
    ticket: Array,
    a: Array,
    b: Array,
    c: Array,
    argmin: Array | None,
    least: Array,
    where: Array | None,
    notes: Array | None,
) -> int:
    listed, additions = np.empty(a.shape[1], np.uint32), 0
    for task in tasks(ticket, -(-len(a) // _TASK_ROWS)):
        for i in range(task * _TASK_ROWS, min((task + 1) * _TASK_ROWS, len(a))):
            additions += _fill_row(a, i, b, c, argmin, least, where, listed, notes)
    return additions
