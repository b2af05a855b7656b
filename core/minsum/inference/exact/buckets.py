"""The junction tree of an elimination order: which tables meet in each bucket, and what it sends on.

Bucket b eliminates variable order[b]. Its *separator* is the other variables that its tables involve, in order of
elimination, and its message is a table over them, for the bucket of the first. Variables outside the order are fixed.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.inference.exact.flat import Flat
from minsum.jit import inline, kernel


class Tree(NamedTuple):
    order: Array
    buckets: Array  # Of each variable; -1 if it is fixed.
    scope_starts: Array  # Of each input: first the factors, and then the buckets' messages.
    scopes: Array
    separator_starts: Array  # The end of `scope_starts`, by bucket.
    message_starts: Array
    first_inputs: Array  # A bucket's inputs form a linked list. Those past the last factor are other buckets' messages.
    next_inputs: Array
    entries: float  # In all messages.
    sums: float  # Entries of all buckets.
    widest: int  # Variables in one bucket,
    most_inputs: int  # and its inputs.


@kernel
def tree_of(flat: Flat, order: Array) -> Tree:
    """Linear in the sizes of the scopes and the separators."""
    factors = len(flat.table_starts)
    buckets = np.full(len(flat.domains), -1)
    for bucket in range(len(order)):
        buckets[order[bucket]] = bucket
    first_inputs, next_inputs = np.full(len(order), -1), np.full(factors + len(order), -1)
    for factor in range(factors):
        earliest = len(order)
        for variable in flat.scopes[flat.scope_starts[factor] : flat.scope_starts[factor + 1]]:
            earliest = min(earliest, buckets[variable]) if buckets[variable] >= 0 else earliest
        if earliest < len(order):
            next_inputs[factor], first_inputs[earliest] = first_inputs[earliest], factor

    scope_starts = np.concatenate((flat.scope_starts, np.zeros(len(order), np.int64)))
    scopes = np.concatenate((flat.scopes, np.zeros(4 * len(order), np.int64)))
    separator_starts, message_starts = scope_starts[factors:], np.zeros(len(order) + 1, np.int64)
    seen = np.full(len(flat.domains), -1)
    entries = sums = 0.0
    widest = most_inputs = 0
    for bucket in range(len(order)):
        start = end = separator_starts[bucket]
        if start + len(order) - bucket > len(scopes):
            scopes = np.concatenate((scopes, scopes))
        inputs = 0
        size = 1.0
        number = first_inputs[bucket]
        while number >= 0:
            for variable in scopes[scope_starts[number] : scope_starts[number + 1]]:
                if buckets[variable] > bucket and seen[variable] != bucket:
                    seen[variable] = bucket
                    size *= flat.domains[variable]
                    place = end
                    while place > start and buckets[scopes[place - 1]] > buckets[variable]:
                        scopes[place] = scopes[place - 1]
                        place -= 1
                    scopes[place] = variable
                    end += 1
            inputs += 1
            number = next_inputs[number]
        separator_starts[bucket + 1] = end
        message_starts[bucket + 1] = message_starts[bucket] + int(size)
        entries += size
        sums += size * flat.domains[order[bucket]]
        widest, most_inputs = max(widest, 1 + end - start), max(most_inputs, inputs)
        if end > start:
            parent = buckets[scopes[start]]
            next_inputs[factors + bucket], first_inputs[parent] = first_inputs[parent], factors + bucket
    return Tree(
        order,
        buckets,
        scope_starts,
        scopes,
        separator_starts,
        message_starts,
        first_inputs,
        next_inputs,
        entries,
        sums,
        widest,
        most_inputs,
    )


class Inputs(NamedTuple):
    """One bucket's tables, as views of one array that holds the factors' tables and then the messages."""

    numbers: Array
    starts: Array  # Of each input, given the fixed variables.
    strides: Array  # [input, axis]. Axis 0 is the bucket's own variable, and the separator follows.
    shape: Array
    axes: Array  # Scratch: the axis of each variable.


@inline
def gather_inputs(flat: Flat, tree: Tree, bucket: int, labels: Array, inputs: Inputs) -> tuple[int, int]:
    """Returns how many inputs and axes the bucket has."""
    separator = tree.scopes[tree.separator_starts[bucket] : tree.separator_starts[bucket + 1]]
    for axis in range(1 + len(separator)):
        variable = separator[axis - 1] if axis else tree.order[bucket]
        inputs.axes[variable], inputs.shape[axis] = axis, flat.domains[variable]
    count = 0
    number = tree.first_inputs[bucket]
    while number >= 0:
        child = number - len(flat.table_starts)
        start = flat.table_starts[number] if child < 0 else len(flat.tables) + tree.message_starts[child]
        for axis in range(1 + len(separator)):
            inputs.strides[count, axis] = 0
        stride = 1
        scope = tree.scopes[tree.scope_starts[number] : tree.scope_starts[number + 1]]
        for place in range(len(scope) - 1, -1, -1):
            variable = scope[place]
            if tree.buckets[variable] < 0:
                start += stride * labels[variable]
            else:
                inputs.strides[count, inputs.axes[variable]] = stride
            stride *= flat.domains[variable]
        inputs.numbers[count], inputs.starts[count] = number, start
        count += 1
        number = tree.next_inputs[number]
    return count, 1 + len(separator)


@inline
def step_on(inputs: Inputs, count: int, counters: Array, first_axis: int, last_axis: int) -> None:
    """Advance an odometer over some axes, and each input's start with it. After a full turn they are as they were."""
    for axis in range(last_axis, first_axis - 1, -1):
        counters[axis] += 1
        wrapped = counters[axis] == inputs.shape[axis]
        move = 1 - inputs.shape[axis] if wrapped else 1
        for at in range(count):
            inputs.starts[at] += move * inputs.strides[at, axis]
        if not wrapped:
            return
        counters[axis] = 0


def new_inputs(flat: Flat, tree: Tree) -> Inputs:
    rows = np.zeros((2, tree.most_inputs), np.int64)
    strides = np.zeros((tree.most_inputs, tree.widest), np.int64)
    return Inputs(rows[0], rows[1], strides, np.zeros(tree.widest, np.int64), np.zeros(len(flat.domains), np.int64))
