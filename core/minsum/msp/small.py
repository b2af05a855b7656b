"""Products so small that calls cost more than sums. One compiled call does a whole product, or a stack of them."""

from typing import Any

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel
from minsum.msp.dense import relax_rows
from minsum.msp.operands import findings_in
from minsum.msp.panels import new_panel, pack
from minsum.msp.vectors import Vector, lane_count, panel_of, strip_of
from minsum.tickets import tasks

_MOST_SUMS = 1 << 19
_TASK_SUMS = 1 << 17
_FLOATS = np.dtype(np.float32), np.dtype(np.float64)


def multiply_if_plain(a: Any, b: Any) -> Array | None:
    """The product of two small float matrices that need neither converting nor any care. Otherwise None."""
    if type(a) is not np.ndarray or type(b) is not np.ndarray or a.ndim != 2 or b.ndim != 2:
        return None
    dtype = a.dtype
    if dtype is not b.dtype or dtype not in _FLOATS or not (a.flags.carray and b.flags.carray):
        return None
    (rows, depth), (b_rows, columns) = a.shape, b.shape
    if depth != b_rows or not 0 < rows * depth * columns <= _MOST_SUMS:
        return None
    c = np.empty((rows, columns), dtype)
    return c if _survey_and_multiply(a, b, c) else None


@inline
def _fill_columns(
    a: Array, b: Array, c: Array, argmin: Array | None, place: tuple[int, ...], column: int, top: Vector, panel: Array
) -> int:
    """As many columns of one product as `top` has lanes. Returns the next column."""
    a_row, b_row, c_row, rows = place
    pack(b, b_row, a.shape[1], column, top, panel)
    relax_rows(a, a_row - c_row, panel, 0, a.shape[1], c, argmin, c_row, c_row + rows, column, top, None)
    following: int = column + lane_count(top)
    return following


@inline
def _fill_product(
    a: Array, b: Array, c: Array, argmin: Array | None, place: tuple[int, ...], top: float, panel: Array
) -> None:
    """`place` has the product's first row in A, in B and in C, and its number of rows."""
    wide, narrow = panel_of(b, top), strip_of(b, top)
    column = 0
    while b.shape[1] - column > 3 * lane_count(narrow):
        column = _fill_columns(a, b, c, argmin, place, column, wide, panel)
    while column < b.shape[1]:  # A panel would leave a strip or more idle.
        column = _fill_columns(a, b, c, argmin, place, column, narrow, panel)


@kernel
def _survey_and_multiply(a: Array, b: Array, c: Array) -> bool:
    if findings_in(a.reshape(-1), False) or findings_in(b.reshape(-1), True):
        return False
    _fill_product(a, b, c, None, (0, 0, 0, len(a)), np.inf, new_panel(b, len(b)))
    return True


@kernel
def multiply_each(
    ticket: Array, a: Array, b: Array, lefts: Array, rights: Array, c: Array, argmin: Array | None, top: float
) -> int:
    """The matrices of each array lie one below another. Product p takes number lefts[p] of A and rights[p] of B."""
    rows, depth = len(c) // len(lefts), a.shape[1]
    panel = new_panel(b, depth)
    batch = 1 + _TASK_SUMS // (rows * depth * b.shape[1])
    for task in tasks(ticket, -(-len(lefts) // batch)):
        for number in range(task * batch, min((task + 1) * batch, len(lefts))):
            place = lefts[number] * rows, rights[number] * depth, number * rows, rows
            _fill_product(a, b, c, argmin, place, top, panel)
    return 0
