"""For large products in `pruned`: first add only pairs of small entries, one sum at a time.

Streaming rows of B costs about √n sums for each entry of C. Where ranks in A and B are unrelated, the half-dozen
smallest sums of an entry can be reached directly instead, from a shortlist for each row of A and each row of B. That is
the paper's Algorithm 2 with one threshold. The few panels of C that it leaves unproved are streamed as usual.
"""

import math
from typing import Any

import numpy as np

from minsum.arrays import Array
from minsum.jit import index32, index64, inline, lean_kernel
from minsum.msp.operands import Product
from minsum.msp.shortlists import GROUP, Shortlists, build
from minsum.msp.vectors import (
    PANEL_BYTES,
    add,
    less_bits,
    load,
    load_some,
    panel_of,
    panel_width,
    prefetch,
    rounded_down,
)
from minsum.parallel import run
from minsum.tickets import tasks

_SAMPLE_ROWS, _SAMPLE_COLUMNS = 12, 32
# On uniform input a share exp(-n T² / 2) of C lies above T. This proves all but about one entry in a thousand, and
# proving more would take longer than streaming the rest.
_QUANTILE, _STRETCH = 0.8, 2.15
_BYTES_TO_START, _BYTES_A_PAIR = 200, 50  # As much of B can be streamed for an entry of C in the same time.
_USUAL_PAIRS, _MOST_PAIRS = 6, 10  # For each entry of C. Beyond the latter, B's shortlists are too short.
_TASK_ROWS = 16
_LOOK_AHEAD = 3


def may_pay(depth: int, dtype: np.dtype[Any]) -> bool:
    """On uniform input, about 3.8 √n rows of B are streamed."""
    return 3.8 * math.sqrt(depth) * dtype.itemsize > _BYTES_TO_START + _BYTES_A_PAIR * _USUAL_PAIRS


def compile_pairs(dtype: np.dtype[Any]) -> None:
    """No product that is quick to do reaches the kernel by itself."""
    tiny = np.ones((1, 1), dtype)
    product = Product(tiny, tiny, tiny.copy(), None, 0, None)
    bases = np.zeros(PANEL_BYTES // dtype.itemsize, dtype)
    settle(product, build(tiny, tiny[0], None), bases, 1.0, np.zeros((1, 1), np.bool_))


def reach_for(b: Array, rows: Shortlists, bases: Array) -> float | None:
    """How far above its row's least key nearly every entry of C lies, from a sample. None if streaming is quicker."""
    if not may_pay(len(b), b.dtype):
        return None
    if min(len(rows.groups), b.shape[1]) < len(b) // 2:  # Too few entries would share the cost of B's shortlists.
        return None
    sample = np.linspace(0, len(rows.groups) - 1, _SAMPLE_ROWS).astype(np.intp)
    columns = np.flatnonzero(bases < np.inf)[:_SAMPLE_COLUMNS]
    listed = GROUP * rows.groups[sample].min()
    if not listed or not len(columns):
        return None
    least_keys = rows.rests[sample, :1]
    partners = b[rows.indices[sample, :listed, None], columns] - bases[columns]
    excess = (rows.entries[sample, :listed] - least_keys)[..., None] + partners  # [row, rank, column]
    reach = _STRETCH * np.quantile(excess.min(axis=1), _QUANTILE, method="higher")
    pairs = np.count_nonzero(excess < reach) / (len(sample) * len(columns))
    streamed = GROUP * np.count_nonzero(rows.rests[sample, : listed // GROUP] - least_keys < reach) / len(sample)
    pays = streamed < listed and _BYTES_TO_START + _BYTES_A_PAIR * pairs < streamed * b.itemsize
    return float(reach) if pays and 1 < pairs < _MOST_PAIRS else None


def settle(product: Product, rows: Shortlists, bases: Array, reach: float, settled: Array) -> int:
    """Fill in C, mark each `settled[panel, i]` that is proved final, and count the sums. Any `reach` is right."""
    own_bases = bases[: product.b.shape[1]]
    columns = build(product.b, np.where(own_bases < np.inf, -own_bases, 0), product.cancel)
    operands = rows, columns, bases, reach, product.c, product.argmin, settled
    return run(_add_pairs, *operands, seconds=6e-9 * product.c.size, cancel=product.cancel)


@inline
def _fetch(columns: Shortlists, j: int) -> None:
    room = columns.indices.shape[1]
    prefetch(columns.rests, j * columns.rests.shape[1])
    for at in range(j * room, j * room + 6 * GROUP, 2 * GROUP):
        prefetch(columns.indices, at)
        prefetch(columns.entries, at)


@inline
def _add_row_of_b(
    entry: float, j: int, columns: Shortlists, limit: float, c: Array, argmin: Array | None, i: int
) -> int:
    """Add A[i, j] to the small entries of row j of B, until the keys reach `limit`. Returns the groups used."""
    indices, entries, rests = columns.indices[j], columns.entries[j], columns.rests[j]
    row = c[i]
    used, groups = 0, columns.groups[j]
    while used < groups and entry + rests[index32(used)] < limit:
        for at in range(GROUP):
            rank = index64(used * GROUP + at)
            k = indices[rank]
            total, best = entry + entries[rank], row[k]
            if argmin is not None:
                argmin[i, k] = j if total < best else argmin[i, k]
            row[k] = total if total < best else best  # `min` would also test for NaN.
        used += 1
    return used


@inline
def _fill_row(
    rows: Shortlists, columns: Shortlists, reach: float, c: Array, argmin: Array | None, i: int
) -> tuple[float, int]:
    """Returns `proved`, such that every sum left out is at least its column's base plus that, and the sums formed."""
    row, indices, rests = c[i], rows.indices[i], rows.rests[i]
    for k in range(len(row)):
        row[k] = np.inf
    limit = rests[0] + c.dtype.type(reach)
    proved = c.dtype.type(np.inf)
    last = rows.groups[i] * GROUP - 1
    group = additions = 0
    while group < rows.groups[i] and rests[group] < limit:
        for rank in range(group * GROUP, (group + 1) * GROUP):
            _fetch(columns, indices[index32(min(rank + _LOOK_AHEAD, last))])
            j, entry = indices[index32(rank)], rows.entries[i, index32(rank)]
            used = _add_row_of_b(entry, j, columns, limit, c, argmin, i)
            proved = min(proved, entry + columns.rests[j, index32(used)])
            additions += used * GROUP
        group += 1
    return min(rounded_down(proved, c), rests[group]), additions


@lean_kernel
def _add_pairs(
    ticket: Array,
    rows: Shortlists,
    columns: Shortlists,
    bases: Array,
    reach: float,
    c: Array,
    argmin: Array | None,
    settled: Array,
) -> int:
    width, forbidden = panel_width(c), panel_of(c, np.inf)
    additions = 0
    for task in tasks(ticket, -(-len(c) // _TASK_ROWS)):
        for i in range(task * _TASK_ROWS, min((task + 1) * _TASK_ROWS, len(c))):
            proved, formed = _fill_row(rows, columns, reach, c, argmin, i)
            additions += formed
            for column in range(0, c.shape[1], width):
                best = load_some(c, i * c.shape[1] + column, c.shape[1] - column, forbidden)
                settled[column // width, i] = not less_bits(add(load(bases, column, forbidden), proved), best)
    return additions
