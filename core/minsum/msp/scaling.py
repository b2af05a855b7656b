"""Algorithm 2 of Felzenszwalb and McAuley: O(n² log n) expected time, with no priority queue."""

import numpy as np

from minsum.arrays import Array
from minsum.jit import index32, kernel, signed
from minsum.msp.bounds import LAST_THRESHOLD, Shifts, a_priority, b_priority, c_priority, next_threshold, start
from minsum.msp.operands import Product, note
from minsum.parallel import run
from minsum.tickets import tasks


def multiply(product: Product) -> int:
    shifts, open_rows, open_columns = start(product)
    threshold, additions = 0.0, 0
    while open_rows.any() and open_columns.any() and threshold < LAST_THRESHOLD:
        threshold, sampled = next_threshold(product, shifts, open_rows, open_columns, threshold)
        lists = _small_entries(product.b, shifts, open_columns, threshold)
        still_open = np.zeros_like(open_columns)
        additions += sampled + run(
            _combine,
            *(product.a, *lists, product.c, product.argmin, shifts, threshold),
            *(open_rows, open_columns, still_open, product.notes),
            seconds=1e-9 * int(open_rows.sum()) * (len(product.b) + len(lists[1]) / 4),
            cancel=product.cancel,
        )
        open_columns = still_open
    return additions


@kernel
def _small_entries(b: Array, shifts: Shifts, open_columns: Array, threshold: float) -> tuple[Array, Array, Array]:
    """The paper's lists K[j], end to end: where each starts, and the columns and entries in them."""
    starts = np.empty(len(b) + 1, np.uint32)
    columns, entries = np.empty(b.size + 1, np.uint32), np.empty(b.size + 1, b.dtype)
    count = index32(0)
    for j in range(len(b)):
        starts[j] = count
        for k in range(b.shape[1]):
            # Written first and kept by moving on, since a branch here could not be predicted.
            columns[count], entries[count] = k, b[j, k]
            count += index32(open_columns[k] & (b_priority(shifts, b[j, k], j, k) <= threshold))
    starts[len(b)] = count
    return starts, columns[:count], entries[:count]


@kernel
def _combine(
    ticket: Array,
    a: Array,
    starts: Array,
    columns: Array,
    entries: Array,
    c: Array,
    argmin: Array | None,
    shifts: Shifts,
    threshold: float,
    open_rows: Array,
    open_columns: Array,
    still_open: Array,
    notes: Array | None,
) -> int:
    """Add every pair of entries under the threshold. Entries of C that end under it are final.

    The paper loops over j first. Going row by row makes the same sums, with C's row in the cache.
    """
    additions = 0
    unsettled = np.zeros(c.shape[1], np.bool_)
    for i in tasks(ticket, len(a)):
        if not open_rows[i]:
            continue
        row = c[i]
        for j in range(a.shape[1]):
            entry = a[i, j]
            if a_priority(shifts, entry, i, j) <= threshold:
                for at in range(starts[j], starts[j + 1]):
                    k, total = columns[at], entry + entries[at]
                    note(notes, i, j, k, 1)
                    if argmin is not None and total < row[k]:
                        argmin[i, k] = j
                    row[k] = min(row[k], total)
                additions += signed(starts[j + 1] - starts[j])
        row_unsettled = False
        for k in range(len(row)):
            above = open_columns[k] & (c_priority(shifts, row[k], i, k) > threshold)
            unsettled[k] |= above
            row_unsettled |= above
        open_rows[i] = row_unsettled
    for k in range(len(unsettled)):
        if unsettled[k]:
            still_open[k] = True
    return additions
