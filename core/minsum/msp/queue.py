"""The integer queue of the paper's section 3.1, for Algorithm 1: one list of items for each bin.

The least priority never falls, so one cursor passes over the bins once and every step is O(1).
Items in a bin come out in any order; to stay exact, an entry of C goes one bin later than it lies.

Lists are chains of short arrays, since chasing a pointer for each item would miss the cache each
time. A lowered item is not taken out of its old list, but skipped when that list's turn comes.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import index32, index64, inline, signed

_SCALE = 64  # Finer bins would save under 2% of the additions.
_BINS = _SCALE + 3  # Bin 0 stands for "not queued".
_CHUNK = 64  # A chunk's first slot holds the end of the chunk under it, or the next free chunk.
_CURSOR, _FREE, _UNUSED = 0, _BINS, _BINS + 1  # Kept beside the lists' ends.


class Queue(NamedTuple):
    bins: Array  # The bin that each item is in now.
    slots: Array
    ends: Array  # One past the newest slot of each list; 0 for an empty list.
    first_result: int  # Items from this number on are entries of C.


def create(items: int, first_result: int) -> Queue:
    ends = np.zeros(_BINS + 2, np.uint32)
    ends[_CURSOR], ends[_UNUSED] = 1, _CHUNK
    slots = np.empty(min(2 * items + 2 * _BINS * _CHUNK, 2**32 - _CHUNK), np.uint32)
    return Queue(np.zeros(items, np.uint8), slots, ends, first_result)


@inline
def _append(queue: Queue, item: int, number: int) -> None:
    slots, ends = queue.slots, queue.ends
    end = ends[number]
    if end % _CHUNK == 0:
        chunk = ends[_FREE]
        if chunk:
            ends[_FREE] = slots[chunk]
        else:
            chunk = ends[_UNUSED]
            ends[_UNUSED] += _CHUNK
        slots[chunk], end = end, index32(chunk + 1)
    slots[end], ends[number] = item, end + 1


@inline
def lower(queue: Queue, item: int, priority: float, share: float) -> None:
    """Insert `item`, or move it to a lower priority. `share` is that priority on a scale of 0 to 1."""
    ends = queue.ends
    number = max(1 + int(max(share, 0.0) * _SCALE) + (item >= queue.first_result), signed(ends[_CURSOR]))
    queue.bins[index64(item)] = number
    if ends[_UNUSED] + _CHUNK <= len(queue.slots):
        _append(queue, item, number)
        return
    # Out of room: rebuild the lists without their stale slots, which are at least half of all.
    for number in range(1, _BINS + 1):
        ends[number] = 0
    ends[_UNUSED] = _CHUNK
    for item in range(len(queue.bins)):
        if queue.bins[item]:
            _append(queue, item, queue.bins[item])


@inline
def pop(queue: Queue) -> int:
    """Remove and return an item of the lowest bin; -1, ready for a new scale, if there is none."""
    slots, ends = queue.slots, queue.ends
    while ends[_CURSOR] < _BINS:
        number = ends[_CURSOR]
        if not ends[number]:
            ends[_CURSOR] += 1
            continue
        end = index32(ends[number] - 1)
        item, ends[number] = slots[end], end
        if end % _CHUNK == 1:
            ends[number], slots[end - 1], ends[_FREE] = slots[end - 1], ends[_FREE], end - 1
        if queue.bins[item]:
            queue.bins[item] = 0
            return signed(item)
    ends[_CURSOR] = 1
    return -1
