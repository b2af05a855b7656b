"""Panels: a few adjacent columns of B, packed so that each row is one aligned vector load."""

import numpy as np
from numba.extending import register_jitable

from minsum.arrays import Array
from minsum.jit import inline, signed
from minsum.msp.vectors import PANEL_BYTES, Vector, lane_count, load_some, panel_width, store, store_some


@register_jitable  # type: ignore[untyped-decorator]
def new_panel(b: Array, depth: int) -> Array:
    """Room for `depth` packed rows, starting on a cache line."""
    room = np.empty((depth + 1) * panel_width(b), b.dtype)
    start = (PANEL_BYTES - signed(room.ctypes.data % PANEL_BYTES)) // b.itemsize
    return room[start : start + depth * panel_width(b)]


@inline
def pack(b: Array, first_row: int, depth: int, column: int, padding: Vector, panel: Array) -> None:
    for j in range(depth):
        row = load_some(b, (first_row + j) * b.shape[1] + column, b.shape[1] - column, padding)
        store(panel, j * lane_count(padding), row)


@inline
def write(c: Array, argmin: Array | None, i: int, column: int, best: Vector, winners: Vector) -> None:
    """Store one row of a panel of the result."""
    offset, count = i * c.shape[1] + column, c.shape[1] - column
    store_some(c, offset, count, best)
    if argmin is not None:
        store_some(argmin, offset, count, winners)
