"""Algorithm 1 of Felzenszwalb and McAuley, on either priority queue: O(n² log n) expected time."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from minsum.arrays import Array
from minsum.jit import index32, inline, lean_kernel
from minsum.msp.bounds import LAST_THRESHOLD, Shifts, a_priority, b_priority, c_priority, next_threshold, start
from minsum.msp.heap import Heap
from minsum.msp.heap import create as create_heap
from minsum.msp.heap import lower as lower_in_heap
from minsum.msp.heap import pop as pop_from_heap
from minsum.msp.operands import Product, note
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
    stride: int  # From one line of C to the next.


class _Search(NamedTuple):
    a: Array
    b: Array
    c: Array
    shifts: Shifts
    rows: _Removed
    columns: _Removed
    improved: Array
    flat_c: Array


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
            stride,
        )
        for own, other, stride in ((open_rows, open_columns, len(open_columns)), (open_columns, open_rows, 1))
    )
    improved = np.empty(max(product.c.shape) + 1, np.uint32)
    search = _Search(product.a, product.b, product.c, shifts, rows, columns, improved, product.c.reshape(-1))
    run_serially = partial(
        run, seconds=2e-7 * product.c.size + 1e-10 * product.sums, cancel=product.cancel, serial=True
    )
    reached, additions = -np.inf, 0
    while rows.unsettled.any() and reached < LAST_THRESHOLD:
        horizon, sampled = next_threshold(product, shifts, rows.unsettled, columns.unsettled, max(reached, 0.0))
        run_serially(_admit, search, queue, product.top, reached, horizon)
        additions += sampled + run_serially(_drain, search, queue, product.argmin, horizon, product.notes)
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


@inline
def _combine(
    entry: float, line: int, j: int, own: _Removed, partners: _Removed, results: Array, improved: Array
) -> int:
    """Add an entry to each partner that left the queue before it, and list the places in C that fall.

    The queue hears of them afterwards, so that the cache misses of the sums overlap.
    """
    own.lines[j, own.counts[j]], own.entries[j, own.counts[j]] = line, entry
    own.counts[j] += 1
    changes = 0
    for at in range(partners.counts[j]):
        place = index32(line * own.stride + partners.lines[j, at] * partners.stride)
        total, known = entry + partners.entries[j, at], results[place]
        results[place], improved[index32(changes)] = min(total, known), place
        changes += total < known
    return changes


@lean_kernel
def _admit(ticket: Array, search: _Search, queue: Heap | Queue, top: float, reached: float, horizon: float) -> int:
    """Queue the items of unsettled lines whose priorities lie in (reached, horizon]."""
    a, b, c, shifts, rows, columns, _, _ = search
    depth, width = b.shape
    for i in range(len(a)):
        if rows.unsettled[i] and not stopped(ticket):
            for j in range(depth):
                priority = a_priority(shifts, a[i, j], i, j)
                if reached < priority <= horizon:
                    _lower(queue, i * depth + j, priority, priority / horizon)
            for k in range(width if reached >= 0 else 0):
                priority = c_priority(shifts, c[i, k], i, k)
                if c[i, k] < top and reached < priority <= horizon:
                    _lower(queue, a.size + b.size + i * width + k, priority, priority / horizon)
    for j in range(depth):
        for k in range(0 if stopped(ticket) else width):
            priority = b_priority(shifts, b[j, k], j, k)
            if reached < priority <= horizon and columns.unsettled[k]:
                _lower(queue, a.size + j * width + k, priority, priority / horizon)
    return 0


@lean_kernel
def _drain(
    ticket: Array, search: _Search, queue: Heap | Queue, argmin: Array | None, horizon: float, notes: Array | None
) -> int:
    """Take items from the queue, least first, until it is empty or all of C has left it.

    An entry of C is final when it leaves, since both entries of any better sum would have left earlier.
    """
    a, b, c, shifts, rows, columns, improved, results = search
    depth, width = index32(len(b)), index32(b.shape[1])
    first_b, first_c = a.size, a.size + b.size
    additions = open_rows = 0
    for count in rows.unsettled:
        open_rows += count > 0
    while open_rows and not stopped(ticket):
        item = _pop(queue)
        if item < 0:
            break
        if item >= first_c:
            i, k = index32(item - first_c) // width, index32(item - first_c) % width
            rows.unsettled[i] -= 1
            columns.unsettled[k] -= 1
            open_rows -= rows.unsettled[i] == 0
            continue
        if item < first_b:
            line, j = index32(item) // depth, index32(item) % depth
            entry, own, partners = a[line, j], rows, columns
        else:
            j, line = index32(item - first_b) // width, index32(item - first_b) % width
            entry, own, partners = b[j, line], columns, rows
        if not own.unsettled[line]:
            continue
        additions += _drop_settled(partners, j) if open_rows < len(a) else partners.counts[j]
        for at in range(partners.counts[j] if notes is not None else 0):
            other = partners.lines[j, at]
            note(notes, line if item < first_b else other, j, other if item < first_b else line, 1)
        for at in range(_combine(entry, line, j, own, partners, results, improved)):
            i, k = improved[at] // width, improved[at] % width
            if argmin is not None:
                argmin[i, k] = j
            priority = c_priority(shifts, c[i, k], i, k)
            if priority <= horizon:
                _lower(queue, first_c + improved[at], priority, priority / horizon)
    return additions
