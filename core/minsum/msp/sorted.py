"""McAuley and Caetano's method: O(n^2.5) expected time when ranks in A and B are independent."""

import numpy as np

from minsum.arrays import Array
from minsum.jit import index32, kernel
from minsum.msp.operands import Product, note
from minsum.parallel import run
from minsum.tickets import tasks

_TASK_ROWS = 16  # Rows of A that share each column of B while it is in the cache.
_SORT_BLOCK = 1 << 16


def multiply(product: Product) -> int:
    rows, columns = _ranked(product.a, product), _ranked(product.b.T.copy(), product)
    operands = *rows, *columns, product.c, product.argmin, product.top, product.notes
    return run(_walk, *operands, seconds=2e-10 * product.sums, cancel=product.cancel)


def _ranked(lines: Array, product: Product) -> tuple[Array, Array, Array]:
    """The lines, the order of each, and each in that order."""
    order, ascending = np.empty(lines.shape, np.uint32), np.empty_like(lines)
    step = max(1, _SORT_BLOCK // lines.shape[1])
    for start in range(0, len(lines), step):
        if product.cancel:
            product.cancel.check()
        block = slice(start, start + step)
        order[block], ascending[block] = np.argsort(lines[block]), np.sort(lines[block])
    return lines, order, ascending


@kernel
def _walk(
    ticket: Array,
    a: Array,
    a_order: Array,
    a_sorted: Array,
    b: Array,
    b_order: Array,
    b_sorted: Array,
    c: Array,
    argmin: Array | None,
    top: float,
    notes: Array | None,
) -> int:
    """Walk a row and a column from their smallest entries up.

    An index that neither walk has met costs at least the sum of the two next entries. Rounding is
    monotonic, so that bound needs no slack.
    """
    additions = 0
    for task in tasks(ticket, -(-len(a) // _TASK_ROWS)):
        first_row = task * _TASK_ROWS
        for k in range(len(b)):
            for i in range(first_row, min(first_row + _TASK_ROWS, len(a))):
                best, winner = top, index32(0)
                for rank in range(a.shape[1]):
                    in_row, in_column = a_sorted[i, rank], b_sorted[k, rank]
                    if in_row + in_column >= best:
                        break
                    j, other = a_order[i, rank], b_order[k, rank]
                    total, other_total = in_row + b[k, j], a[i, other] + in_column
                    note(notes, i, j, k, 1)
                    note(notes, i, other, k, 1)
                    if other_total < total:
                        total, j = other_total, other
                    if total < best:
                        best, winner = total, j
                    additions += 2
                c[i, k] = best
                if argmin is not None:
                    argmin[i, k] = winner
    return additions
