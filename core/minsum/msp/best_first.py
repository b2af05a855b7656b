"""Algorithm 1 of Felzenszwalb and McAuley, on either priority queue: O(n² log n) expected time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from minsum.jit import Array, inline, kernel
from minsum.msp.bounds import (
    LAST_THRESHOLD,
    Shifts,
    a_priority,
    b_priority,
    c_priority,
    next_threshold,
    start,
)
from minsum.msp.heap import Heap
from minsum.msp.heap import create as create_heap
from minsum.msp.heap import lower as lower_in_heap
from minsum.msp.heap import pop as pop_from_heap
from minsum.msp.operands import Product
from minsum.msp.queue import Queue
from minsum.msp.queue import create as create_queue
from minsum.msp.queue import lower as lower_in_queue
from minsum.msp.queue import pop as pop_from_queue
from minsum.parallel import run
from minsum.tickets import stopped


class _Removed(NamedTuple):
    """One operand's share of the paper's set S: for each j, the lines whose entry has left the queue."""

    lines: Array
    entries: Array
    counts: Array
    unsettled: Array  # For each line of C, how many of its entries have yet to leave the queue.


def _by_queue_type(for_heap: Callable[..., Any], for_queue: Callable[..., Any]) -> Callable[..., Any]:
    """A step for kernels that resolves to one of two, when they are compiled."""

    def step(queue: Heap | Queue, *args: Any) -> Any:
        return (for_heap if isinstance(queue, Heap) else for_queue)(queue, *args)

    def choose(queue: Any, *args: Any) -> Callable[..., Any]:
        return for_heap if queue.instance_class is Heap else for_queue

    overload(step, strict=False, jit_options={"forceinline": True, "_nrt": False})(choose)
    return step


_lower = _by_queue_type(lower_in_heap, lower_in_queue)
_pop = _by_queue_type(pop_from_heap, pop_from_queue)


def multiply_on_heap(product: Product) -> int:
    return _multiply(product, create_heap(product.a.size + product.b.size + product.c.size))


def multiply_on_queue(product: Product) -> int:
    operands = product.a.size + product.b.size
    return _multiply(product, create_queue(operands + product.c.size, operands))


def _multiply(product: Product, queue: Heap | Queue) -> int:
    """Most entries never leave the queue, so they only enter it once a horizon has passed them."""
    shifts, open_rows, open_columns = start(product)
    depth = len(product.b)
    rows, columns = (
        _Removed(
            np.empty((depth, len(own)), np.uint32),
            np.empty((depth, len(own)), product.c.dtype),
            np.zeros(depth, np.int64),
            own * np.count_nonzero(other),
        )
        for own, other in ((open_rows, open_columns), (open_columns, open_rows))
    )
    reached, additions = -1.0, 0
    while rows.unsettled.any() and reached < LAST_THRESHOLD:
        horizon, sampled = next_threshold(product, shifts, rows.unsettled, columns.unsettled, max(reached, 0.0))
        additions += sampled + run(
            _search,
            *(product.a, product.b, product.c, product.argmin, product.top, shifts),
            *(queue, rows, columns, reached, horizon),
            seconds=2e-7 * product.c.size + 1e-10 * product.sums,
            cancel=product.cancel,
            serial=True,
        )
        reached = horizon
    return additions


@inline
def _drop_settled(removed: _Removed, j: int) -> int:
    """Speed-up 2: forget the entries whose line of C is complete. Returns how many remain."""
    kept = 0
    for at in range(removed.counts[j]):
        line = removed.lines[j, at]
        removed.lines[j, kept], removed.entries[j, kept] = line, removed.entries[j, at]
        kept += removed.unsettled[line] > 0
    removed.counts[j] = kept
    return kept


@kernel
def _search(
    ticket: Array,
    a: Array,
    b: Array,
    c: Array,
    argmin: Array | None,
    top: float,
    shifts: Shifts,
    queue: Heap | Queue,
    rows: _Removed,
    columns: _Removed,
    reached: float,
    horizon: float,
) -> int:
    """Take the items with priorities in (reached, horizon] from the queue, least first.

    An entry of A or B is added to each partner that left before it. An entry of C is final when it
    leaves, since both entries of any better sum would have left earlier.
    """
    depth, width = b.shape
    first_b, first_c = a.size, a.size + b.size
    for i in range(len(a)):
        if rows.unsettled[i] and not stopped(ticket):
            for j in range(depth):
                priority = a_priority(shifts, a[i, j], i, j)
                if reached < priority <= horizon:
                    _lower(queue, i * depth + j, priority, priority / horizon)
            for k in range(width):
                priority = c_priority(shifts, c[i, k], i, k)
                if c[i, k] < top and reached < priority <= horizon:
                    _lower(queue, first_c + i * width + k, priority, priority / horizon)
    for j in range(depth):
        for k in range(0 if stopped(ticket) else width):
            priority = b_priority(shifts, b[j, k], j, k)
            if reached < priority <= horizon and columns.unsettled[k]:
                _lower(queue, first_b + j * width + k, priority, priority / horizon)

    open_rows, all_rows = np.count_nonzero(rows.unsettled), len(a)
    improved = np.empty(max(len(a), width) + 1, np.uint32)
    results = c.reshape(-1)
    additions = 0
    while open_rows and not stopped(ticket):
        item = _pop(queue)
        if item < 0:
            break
        if item >= first_c:
            i, k = divmod(np.uint32(item - first_c), np.uint32(width))
            rows.unsettled[i] -= 1
            columns.unsettled[k] -= 1
            open_rows -= rows.unsettled[i] == 0
            continue

        if item < first_b:
            line, j = divmod(item, depth)
            entry, own, partners, origin, stride = a[line, j], rows, columns, line * width, 1
        else:
            j, line = divmod(item - first_b, width)
            entry, own, partners, origin, stride = b[j, line], columns, rows, line, width
        if not own.unsettled[line]:
            continue
        own.lines[j, own.counts[j]], own.entries[j, own.counts[j]] = line, entry
        own.counts[j] += 1

        # The sums come first and the queue after, so that the sums' cache misses overlap.
        count = _drop_settled(partners, j) if open_rows < all_rows else partners.counts[j]
        additions += count
        changes = 0
        for at in range(count):
            place = np.uint32(origin + partners.lines[j, at] * stride)
            total, known = entry + partners.entries[j, at], results[place]
            results[place], improved[changes] = min(total, known), place
            changes += total < known
        for at in range(changes):
            i, k = divmod(improved[at], np.uint32(width))
            if argmin is not None:
                argmin[i, k] = j
            priority = c_priority(shifts, c[i, k], i, k)
            if priority <= horizon:
                _lower(queue, first_c + improved[at], priority, priority / horizon)
    return additions
