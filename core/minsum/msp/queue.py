"""The integer queue of the paper's section 3.1, for Algorithm 1: one list of items for each bin.

The least priority never falls, so one cursor passes over the bins once and every step is O(1).
Items in a bin come out in any order; to stay exact, an entry of C goes one bin later than it lies.
"""

from typing import NamedTuple

import numpy as np

from minsum.jit import Array, inline

_BINS = 256  # More bins would save under 1% of the additions, and cost cache misses.
_LINKS = np.dtype([("next", np.uint32), ("previous", np.uint32)])


class Queue(NamedTuple):
    links: Array  # Rings, each through the head of its bin. Heads come first, from 1; 0 is "unlinked".
    cursor: Array
    first_result: int  # Items from this number on are entries of C.


_HEADS = _BINS + 3


def create(items: int, first_result: int) -> Queue:
    links = np.zeros(_HEADS + items, _LINKS)
    links["next"][:_HEADS] = links["previous"][:_HEADS] = np.arange(_HEADS)
    return Queue(links, np.ones(1, np.uint32), first_result)


@inline
def _unlink(links: Array, node: int) -> None:
    following, previous = links[node].next, links[node].previous
    links[previous].next, links[following].previous = following, previous


@inline
def lower(queue: Queue, item: int, priority: float, share: float) -> None:
    """Insert `item`, or move it to a lower priority. `share` is that priority on a scale of 0 to 1."""
    links, node = queue.links, np.uint32(_HEADS + item)
    head = np.uint32(max(1 + int(share * _BINS) + (item >= queue.first_result), queue.cursor[0]))
    _unlink(links, node)
    following = links[head].next
    links[node].next, links[node].previous = following, head
    links[head].next = links[following].previous = node


@inline
def pop(queue: Queue) -> int:
    """Remove and return an item of the lowest bin; -1, ready for a new scale, if there is none."""
    links = queue.links
    while queue.cursor[0] < _HEADS:
        head = queue.cursor[0]
        node = links[head].next
        if node != head:
            _unlink(links, node)
            return int(np.int64(node) - _HEADS)
        queue.cursor[0] += 1
    queue.cursor[0] = 1
    return -1
