"""A pairing heap (Fredman, Sedgewick, Sleator and Tarjan) for Algorithm 1.

Lowering a priority is one link; removing the least item is O(log n) amortised.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import index32, inline, signed

_NONE = 0  # Item numbers start at 1. Node 0 absorbs writes to absent neighbours, and holds the root.
_NODE = np.dtype(
    [("priority", np.float64), ("child", np.uint32), ("sibling", np.uint32), ("previous", np.uint32)], align=True
)


class Heap(NamedTuple):
    nodes: Array


def create(items: int) -> Heap:
    return Heap(np.zeros(items + 1, _NODE))


@inline
def _link(nodes: Array, first: int, second: int) -> int:
    """Hang the greater of two trees under the lesser, and return the lesser."""
    if nodes[second].priority < nodes[first].priority:
        first, second = second, first
    eldest = nodes[first].child
    nodes[second].sibling, nodes[second].previous = eldest, first
    nodes[eldest].previous = second
    nodes[first].child = second
    return first


@inline
def lower(queue: Heap, item: int, priority: float, share: float) -> None:
    """Insert `item`, or move it to a lower priority."""
    nodes, node = queue.nodes, index32(item + 1)
    root, previous, sibling = nodes[_NONE].child, nodes[node].previous, nodes[node].sibling
    nodes[node].priority = priority
    if node == root:
        return
    if previous != _NONE:
        if nodes[previous].child != node:
            nodes[previous].sibling = sibling
        elif nodes[previous].priority <= priority:
            return
        else:
            nodes[previous].child = sibling
        nodes[sibling].previous = previous
    nodes[_NONE].child = node if root == _NONE else _link(nodes, root, node)


@inline
def pop(queue: Heap) -> int:
    """Remove and return the least item; -1 if there is none."""
    nodes = queue.nodes
    root = nodes[_NONE].child
    if root == _NONE:
        return -1
    # Pair the children from left to right, stacking the pairs; then fold the stack into one tree.
    child, stack = nodes[root].child, index32(_NONE)
    while child != _NONE:
        pair, partner = child, nodes[child].sibling
        child = partner
        if partner != _NONE:
            child = nodes[partner].sibling
            pair = _link(nodes, pair, partner)
        nodes[pair].sibling, stack = stack, pair
    tree = stack
    if tree != _NONE:
        stack = nodes[tree].sibling
        while stack != _NONE:
            pair, stack = stack, nodes[stack].sibling
            tree = _link(nodes, tree, pair)
    nodes[_NONE].child = tree
    return signed(root) - 1
