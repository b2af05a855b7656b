"""The scalar triple loop: the baseline of Felzenszwalb and McAuley's experiments."""

from minsum.arrays import Array
from minsum.jit import kernel
from minsum.msp.operands import Product, note
from minsum.parallel import run
from minsum.tickets import tasks


def multiply(product: Product) -> int:
    # Transposed, so that the baseline is not slowed by cache misses.
    operands = product.a, product.b.T.copy(), product.c, product.argmin, product.notes
    return run(_triple_loop, *operands, seconds=5e-10 * product.sums, cancel=product.cancel, serial=True)


@kernel
def _triple_loop(ticket: Array, a: Array, b_columns: Array, c: Array, argmin: Array | None, notes: Array | None) -> int:
    for i in tasks(ticket, len(a)):
        for k in range(len(b_columns)):
            best, winner = a[i, 0] + b_columns[k, 0], 0
            note(notes, i, 0, k, 1)
            for j in range(1, a.shape[1]):
                total = a[i, j] + b_columns[k, j]
                note(notes, i, j, k, 1)
                if total < best:
                    best, winner = total, j
            c[i, k] = best
            if argmin is not None:
                argmin[i, k] = winner
    return a.size * len(b_columns)
