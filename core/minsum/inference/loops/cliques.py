"""Loopy belief propagation round a ring of three-variable cliques (the paper's section 4.2).

Each variable is tied to the next two. A message is a table over two neighbours, and passing it through a
clique is one min-sum product. The answer is usually the optimum, but nothing proves that.
"""

import numpy as np

from minsum.arrays import Array, kernel_form
from minsum.buffers import recycled
from minsum.inference.model import Model, Steps
from minsum.jit import index64, lean_kernel
from minsum.msp.vectors import SQUARE, copy_transposed, prefetch

ROUNDS = 25


def is_ring_of_cliques(model: Model) -> bool:
    places = np.arange(len(model))
    layout = np.c_[places, np.roll(places, -1)], np.c_[np.roll(places, -2), places]
    scopes = [batch.scopes for batch in model.tables]
    return not model.potentials and len(scopes) == 2 and all(map(np.array_equal, layout, scopes))


def pass_round_ring(model: Model) -> Steps:
    """Stops when the best path of a lap closes, and is that of the lap before."""
    count, places = len(model), np.arange(len(model))
    nexts, skips = (kernel_form(batch.costs, model.dtype) for batch in model.tables)
    entering = recycled(nexts.shape, model.dtype)  # [i][x_i, x_i+1]: the message into clique i, plus its first edge.
    message: Array = np.zeros(nexts.shape[1:], model.dtype)  # Transposed, as the product leaves it.
    best, least, previous = places * 0, np.inf, places[:0]
    for _ in range(ROUNDS):
        for place in range(count):
            _add_transposed(nexts[place], message, entering[place])
            message = yield skips[place], entering[place]
        if (lowest := message.min()) == np.inf:
            break
        message = message - lowest
        end = divmod(int(message.argmin()), len(message))[::-1]
        labels = _trace_back(entering, skips, end)
        if tuple(labels[:2]) != end:  # Paths merge, so a second try from where this one began often closes.
            end = tuple(labels[:2])
            labels = _trace_back(entering, skips, end)
        if (energy := model.energy(labels)) < least:
            best, least = labels, energy
        if np.array_equal(labels, previous) and tuple(labels[:2]) == end:
            break
        previous = labels
    return best


def _trace_back(entering: Array, skips: Array, end: tuple[int, ...]) -> Array:
    labels = np.concatenate([np.empty(len(skips), np.int64), end])
    for place in reversed(range(len(skips))):
        labels[place] = (entering[place, :, labels[place + 1]] + skips[place, labels[place + 2]]).argmin()
    return labels[:-2]


@lean_kernel
def _add_transposed(table: Array, message: Array, total: Array) -> None:
    size = len(table)
    for first in range(0, size, SQUARE):
        rows = range(first, min(first + SQUARE, size))
        whole = size // SQUARE * SQUARE if len(rows) == SQUARE else 0
        for column in range(0, whole, SQUARE):
            copy_transposed(message, column * size + first, total, first * size + column, size)
            # The tables do not fit in the cache, so what comes next is fetched while this block is turned.
            ahead = first * size + column * SQUARE
            for at in range(ahead, ahead + SQUARE * SQUARE, 64 // table.itemsize):
                prefetch(table, at)
                prefetch(total, min(at + SQUARE * size, total.size - 1))
        for row in rows:
            for column in range(whole, size):
                total[row, column] = message[column, row]
            for column in range(size):
                total[index64(row), column] += table[index64(row), column]
