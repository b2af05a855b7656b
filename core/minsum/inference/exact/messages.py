"""Passes messages up a junction tree and reads the best labels back down, in one compiled call (Dechter 1999).

Each message is a min-sum product. The separator's last axes are its columns and the others its rows, so the inputs fall
into three kinds: those with no column axis add up to A, those with no row axis to B, and the rest are added to B afresh
for each row.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.inference.exact.buckets import Inputs, Tree, gather_inputs, step_on
from minsum.inference.exact.flat import Flat
from minsum.jit import index64, inline, kernel
from minsum.msp.vectors import (
    least_lane,
    load,
    load_some,
    minimum,
    no_winners,
    panel_of,
    panel_width,
    relax,
    store_some,
    subtract,
)
from minsum.tickets import stopped

_ENOUGH_COLUMNS, _MOST_COLUMNS = 24, 512
_IN_A, _IN_B, _IN_BOTH = range(3)


class _Product(NamedTuple):
    a: Array  # One row.
    b: Array  # [state × pitch + column]
    mixed: Array  # B, with this row's part of the inputs of both kinds.
    kinds: Array
    offsets: Array  # [input × columns + column]: where the column lies in that input.


@inline
def _column_axes(inputs: Inputs, axes: int) -> tuple[int, int]:
    """The first of them, and the number of columns."""
    first, columns = axes, 1
    while first > 1 and (
        columns == 1 or (columns < _ENOUGH_COLUMNS and columns * inputs.shape[first - 1] <= _MOST_COLUMNS)
    ):
        first -= 1
        columns *= inputs.shape[first]
    return first, columns


@inline
def _sort_inputs(inputs: Inputs, count: int, axes: int, first: int, columns: int, product: _Product) -> bool:
    """Fill in each input's kind and offsets. Returns whether any is of both kinds."""
    mixed = False
    for at in range(count):
        in_rows = in_columns = False
        for axis in range(1, axes):
            in_rows |= axis < first and inputs.strides[at, axis] != 0
            in_columns |= axis >= first and inputs.strides[at, axis] != 0
        product.kinds[at] = _IN_A if not in_columns else _IN_BOTH if in_rows else _IN_B
        mixed |= in_rows and in_columns
        if in_columns:
            offsets = product.offsets[at * columns :]
            offsets[0] = 0
            filled = 1
            for axis in range(axes - 1, first - 1, -1):
                for column in range(filled, filled * inputs.shape[axis]):
                    offsets[column] = offsets[column - filled] + inputs.strides[at, axis]
                filled *= inputs.shape[axis]
    return mixed


@inline
def _add_columns(
    values: Array, inputs: Inputs, count: int, kind: int, columns: int, pitch: int, product: _Product, total: Array
) -> None:
    for at in range(count):
        if product.kinds[at] == kind:
            offsets, adjacent = product.offsets[at * columns :], True
            for column in range(columns):
                adjacent &= offsets[column] == column
            for state in range(inputs.shape[0]):
                source, row = values[inputs.starts[at] + state * inputs.strides[at, 0] :], total[state * pitch :]
                if adjacent:  # The usual case, and the only one that vectorises.
                    for column in range(columns):
                        row[column] += source[column]
                else:
                    for column in range(columns):
                        row[column] += source[index64(offsets[column])]


@inline
def _send(
    ticket: Array,
    values: Array,
    start: int,
    end: int,
    inputs: Inputs,
    count: int,
    axes: int,
    counters: Array,
    product: _Product,
) -> None:
    """Write one bucket's message to values[start:end]."""
    states, width, forbidden = inputs.shape[0], panel_width(values), panel_of(values, np.inf)
    first, columns = _column_axes(inputs, axes)
    pitch = -(-columns // width) * width
    mixed = _sort_inputs(inputs, count, axes, first, columns, product)
    for at in range(states * pitch):
        product.b[at] = 0
    _add_columns(values, inputs, count, _IN_B, columns, pitch, product, product.b)
    b = product.mixed if mixed else product.b
    for row in range(start, end, columns):
        if stopped(ticket):
            return
        for state in range(states):
            product.a[state] = 0
        for at in range(count):
            if product.kinds[at] == _IN_A:
                source, stride = values[inputs.starts[at] :], inputs.strides[at, 0]
                for state in range(states):
                    product.a[state] += source[index64(state * stride)]
        if mixed:
            for at in range(states * pitch):
                b[at] = product.b[at]
            _add_columns(values, inputs, count, _IN_BOTH, columns, pitch, product, b)
        for column in range(0, columns, width):
            best = forbidden
            for state in range(states):
                best, _ = relax(
                    best, no_winners(None, best), load(b, state * pitch + column, best), product.a[state], 0
                )
            store_some(values, row + column, columns - column, best)
        step_on(inputs, count, counters, 1, first - 1)


@inline
def _lower_to_zero(values: Array, start: int, end: int) -> None:
    """Or messages would grow along the tree, until rounding swamped the differences between their entries."""
    forbidden = panel_of(values, np.inf)
    lowest = forbidden
    for at in range(start, end, panel_width(values)):
        lowest = minimum(load_some(values, at, end - at, forbidden), lowest)
    least = least_lane(lowest)
    for at in range(start, end if least < np.inf else start, panel_width(values)):
        store_some(values, at, end - at, subtract(load_some(values, at, end - at, forbidden), least))


@inline
def _best_state(values: Array, tree: Tree, bucket: int, inputs: Inputs, count: int, labels: Array) -> int:
    """Given the labels of its separator. The label that it has already wins a tie."""
    separator = tree.scopes[tree.separator_starts[bucket] : tree.separator_starts[bucket + 1]]
    for at in range(count):
        for place in range(len(separator)):
            inputs.starts[at] += labels[separator[place]] * inputs.strides[at, 1 + place]
    best, least = 0, np.inf
    for state in range(inputs.shape[0]):
        cost = 0.0
        for at in range(count):
            cost += values[inputs.starts[at] + state * inputs.strides[at, 0]]
        if cost < least or (cost == least and state == labels[tree.order[bucket]]):
            best, least = state, cost
    return best


@kernel
def eliminate_all(ticket: Array, flat: Flat, tree: Tree, inputs: Inputs, values: Array, labels: Array) -> int:
    """Give the tree's variables their best labels, given those of the others. The time is linear in `tree.sums`.

    `values` starts with the factors' tables, and the messages are left after them.
    """
    most_states = most_entries = most_offsets = 1
    for bucket in range(len(tree.order)):
        count, axes = gather_inputs(flat, tree, bucket, labels, inputs)
        _, columns = _column_axes(inputs, axes)
        most_states = max(most_states, inputs.shape[0])
        most_entries = max(most_entries, inputs.shape[0] * (columns + panel_width(values)))
        most_offsets = max(most_offsets, count * columns)
    tables = np.empty((2, most_entries), values.dtype)
    kinds, offsets = np.empty(tree.most_inputs, np.int64), np.empty(most_offsets, np.int64)
    product = _Product(np.empty(most_states, values.dtype), tables[0], tables[1], kinds, offsets)
    counters = np.zeros(tree.widest, np.int64)

    for bucket in range(len(tree.order)):
        if tree.separator_starts[bucket + 1] > tree.separator_starts[bucket]:  # A root has no one to send to.
            count, axes = gather_inputs(flat, tree, bucket, labels, inputs)
            start, end = (
                len(flat.tables) + tree.message_starts[bucket],
                len(flat.tables) + tree.message_starts[bucket + 1],
            )
            _send(ticket, values, start, end, inputs, count, axes, counters, product)
            _lower_to_zero(values, start, end)
    for bucket in range(len(tree.order) - 1, -1, -1):
        count, _ = gather_inputs(flat, tree, bucket, labels, inputs)
        labels[tree.order[bucket]] = _best_state(values, tree, bucket, inputs, count, labels)
    return 0


@kernel
def spread_beliefs(
    ticket: Array, flat: Flat, tree: Tree, inputs: Inputs, values: Array, starts: Array, marginals: Array
) -> int:
    """After `eliminate_all`, pass messages down. marginals[starts[v] + s] becomes the least energy with v in
    state s, less a constant for each v. The time is linear in `tree.sums` times the inputs of a bucket.
    """
    tables, factors = len(flat.tables), len(flat.table_starts)
    down = np.full(tree.message_starts[-1], np.inf)  # At first the least belief for each entry of an upward message.
    labels, counters = np.zeros(len(flat.domains), np.int64), np.zeros(tree.widest, np.int64)
    for bucket in range(len(tree.order) - 1, -1, -1):
        count, axes = gather_inputs(flat, tree, bucket, labels, inputs)
        own = marginals[starts[tree.order[bucket]] :]
        for entry in range(tree.message_starts[bucket], tree.message_starts[bucket + 1]):
            if stopped(ticket):
                return 0
            # The belief above counts this bucket's own message, which must come out again.
            outside = 0.0 if axes == 1 else down[entry] - values[tables + entry] if down[entry] < np.inf else np.inf
            for state in range(inputs.shape[0] if outside < np.inf else 0):
                belief = outside
                for at in range(count):
                    belief += values[inputs.starts[at] + state * inputs.strides[at, 0]]
                own[state] = min(own[state], belief)
                for at in range(count):
                    if inputs.numbers[at] >= factors:
                        place = inputs.starts[at] + state * inputs.strides[at, 0] - tables
                        down[place] = min(down[place], belief)
            step_on(inputs, count, counters, 1, axes - 1)
    return 0
