"""Brute force at the processor's full rate: packed, register-tiled, vectorised and threaded."""

from minsum.arrays import Array
from minsum.jit import index64, inline, kernel
from minsum.msp.operands import Product, note
from minsum.msp.panels import new_panel, pack, write
from minsum.msp.vectors import (
    REGISTERS,
    STRIP_BYTES,
    Vector,
    lane_count,
    load,
    load_some,
    no_winners,
    panel_of,
    panel_width,
    relax,
)
from minsum.parallel import run
from minsum.tickets import stopped, tasks

_TILE_ROWS = REGISTERS // 8  # Half of the registers hold the tile of C.
BLOCK_DEPTH = 1024  # A packed block stays in the second-level cache.
_TASK_ROWS = 128
_SECONDS_A_STRIP = 1.6e-10 if STRIP_BYTES == 64 else 2.4e-10
_ARGMIN_COST = 2


def seconds(product: Product) -> float:
    """Roughly the time on one core. Only ratios of such guesses decide anything that matters."""
    rate = _SECONDS_A_STRIP if product.argmin is None else _SECONDS_A_STRIP * _ARGMIN_COST
    return rate * product.sums * product.c.itemsize / STRIP_BYTES


def multiply(product: Product) -> int:
    operands = product.a, product.b, product.c, product.argmin, product.top, product.notes
    run(_tiles, *operands, seconds=seconds(product), cancel=product.cancel)
    return product.sums


@inline
def _resume(
    c: Array, argmin: Array | None, i: int, column: int, top: Vector, first_block: bool
) -> tuple[Vector, Vector]:
    """One row of a tile, as the earlier blocks left it."""
    winners = no_winners(argmin, top)
    if first_block:
        return top, winners
    offset, count = i * c.shape[1] + column, c.shape[1] - column
    if argmin is not None:
        winners = load_some(argmin, offset, count, winners)
    return load_some(c, offset, count, top), winners


@inline
def relax_rows(
    a: Array,
    shift: int,
    panel: Array,
    start: int,
    block: int,
    c: Array,
    argmin: Array | None,
    first_row: int,
    last_row: int,
    column: int,
    top: Vector,
    notes: Array | None,
) -> None:
    """Stream `block` packed rows of B, from `start` on, past some rows of C. Row i of C has row i + `shift` of A."""
    width = lane_count(top)
    tile_rows = 4
    if width == panel_width(a):
        tile_rows = _TILE_ROWS if argmin is None or REGISTERS > 16 else 1  # Winners need registers too.
    for i0 in range(first_row, last_row, tile_rows):
        # A tile that overhangs repeats its last row.
        i1, i2, i3 = min(i0 + 1, last_row - 1), min(i0 + 2, last_row - 1), min(i0 + 3, last_row - 1)
        best0, won0 = _resume(c, argmin, i0, column, top, start == 0)
        best1, won1 = _resume(c, argmin, i1, column, top, start == 0)
        best2, won2 = _resume(c, argmin, i2, column, top, start == 0)
        best3, won3 = _resume(c, argmin, i3, column, top, start == 0)
        for step in range(block):
            row, j = load(panel, step * width, top), index64(start + step)
            best0, won0 = relax(best0, won0, row, a[index64(i0 + shift), j], j)
            best1, won1 = relax(best1, won1, row, a[index64(i1 + shift), j], j)
            best2, won2 = relax(best2, won2, row, a[index64(i2 + shift), j], j)
            best3, won3 = relax(best3, won3, row, a[index64(i3 + shift), j], j)
            for i in range(i0, min(i0 + tile_rows, last_row) if notes is not None else i0):
                note(notes, i, j, column, width)
        write(c, argmin, i0, column, best0, won0)
        if tile_rows > 1:  # The compiler drops rows that are not written.
            write(c, argmin, i1, column, best1, won1)
        if tile_rows > 2:
            write(c, argmin, i2, column, best2, won2)
            write(c, argmin, i3, column, best3, won3)


@kernel
def _tiles(
    ticket: Array, a: Array, b: Array, c: Array, argmin: Array | None, top_value: float, notes: Array | None
) -> int:
    """Each task is some rows of one panel of C. A tile of it stays in registers while B streams past."""
    rows, depth = a.shape
    width, top = panel_width(b), panel_of(b, top_value)
    panel = new_panel(b, min(depth, BLOCK_DEPTH))
    row_tasks = -(-rows // _TASK_ROWS)
    packed_column = -1
    for task in tasks(ticket, row_tasks * -(-b.shape[1] // width)):
        column, first_row = task // row_tasks * width, task % row_tasks * _TASK_ROWS
        for start in range(0, depth, BLOCK_DEPTH):
            block = min(BLOCK_DEPTH, depth - start)
            if block < depth and stopped(ticket):
                break
            if block < depth or column != packed_column:
                pack(b, start, block, column, panel_of(b, 0), panel)
                packed_column = column
            last_row = min(first_row + _TASK_ROWS, rows)
            relax_rows(a, 0, panel, start, block, c, argmin, first_row, last_row, column, top, notes)
    return 0
