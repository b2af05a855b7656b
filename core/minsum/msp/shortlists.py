"""For `pruned`: the most promising entries of each row of A, roughly in order."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.jit import index32, inline, kernel
from minsum.msp.panels import new_panel
from minsum.msp.vectors import (
    Vector,
    add,
    count_bits,
    least_lane,
    less_bits,
    load,
    load_some,
    lowest_bit,
    minimum,
    panel_of,
    panel_width,
    rounded_down,
    store,
)
from minsum.parallel import run
from minsum.tickets import tasks

GROUP = 8  # Entries between two tests for an early stop.
_BUCKETS = 64
_TASK_ROWS = 16
_SEARCH_STEPS = 8


class Shortlists(NamedTuple):
    indices: Array  # [i, rank]: j.
    entries: Array  # [i, rank]: A[i, j].
    rests: Array  # [i, g]: no entry of the row outside the first g groups has a lower key.
    groups: Array  # [i]: how many groups are filled.


def build(a: Array, floor: Array, cancel: Cancel | None) -> Shortlists:
    """The key of A[i, j] is A[i, j] + floor[j]."""
    # On uniform input, nearly every panel is settled by the 4.5 √n smallest entries of a row.
    groups = -(-min(a.shape[1], int(6.5 * a.shape[1] ** 0.5)) // GROUP)
    lists = Shortlists(
        np.empty((len(a), groups * GROUP), np.uint32),
        np.empty((len(a), groups * GROUP), a.dtype),
        np.empty((len(a), groups + 1), a.dtype),
        np.empty(len(a), np.int64),
    )
    run(_fill, a, floor, lists, seconds=1e-9 * a.size, cancel=cancel)
    return lists


@inline
def _count_under(keys: Array, limit: Vector) -> int:
    count = 0
    for start in range(0, len(keys), panel_width(keys)):
        count += count_bits(less_bits(load(keys, start, limit), limit))
    return count


@inline
def _find_span(keys: Array, least: float, span: float, room: int) -> float:
    """How far above the least key a limit should lie for the keys under it to nearly fill the room."""
    fits, overflows = 0.0, np.inf
    for _ in range(_SEARCH_STEPS):
        count = _count_under(keys, panel_of(keys, least + span))
        if 0.7 * room <= count <= room:
            return span
        fits, overflows = (fits, span) if count > room else (span, overflows)
        span *= 0.85 * room / max(count, 1)
        if not fits < span < overflows:
            span = (fits + overflows) / 2
    return fits or overflows


@inline
def _write_keys(a: Array, i: int, floor: Array, keys: Array) -> float:
    """Fill in the keys of a row, padded with +inf, and return the least."""
    depth, forbidden = a.shape[1], panel_of(a, np.inf)
    lowest = forbidden
    for start in range(0, depth, panel_width(a)):
        entries = load_some(a, i * depth + start, depth - start, forbidden)
        sums = add(entries, load_some(floor, start, depth - start, forbidden))
        store(keys, start, sums)
        lowest = minimum(sums, lowest)
    least: float = least_lane(lowest)
    return least


@inline
def _choose(keys: Array, limit: float, room: int, chosen: Array) -> int:
    """List the places of the keys under `limit`, and count them. Stops once they exceed the room."""
    count, limits = 0, panel_of(keys, limit)
    for start in range(0, len(keys), panel_width(keys)):
        bits = less_bits(load(keys, start, limits), limits)
        end = count + count_bits(bits)
        while count < end:  # A group at a time, whatever is left: fewer branches to mispredict.
            for at in range(GROUP):
                chosen[index32(count + at)] = start + lowest_bit(bits)
                bits &= bits - 1
            count += GROUP
        count = end
        if count > room:
            break
    return count


@inline
def _bucket_sort(keys: Array, chosen: Array, least: float, limit: float, room: Array, ordered: Array) -> None:
    places, buckets = room[: _BUCKETS + 1], room[_BUCKETS + 1 :]
    if not least < limit < np.inf:
        limit = least
        for at in range(len(chosen)):
            limit = max(limit, keys[chosen[at]])
    scale = min((_BUCKETS - 1) / np.float64(limit - least), 1e300)
    for bucket in range(_BUCKETS + 1):
        places[bucket] = 0
    for at in range(len(chosen)):
        buckets[at] = np.int32((keys[chosen[at]] - least) * scale)
        places[buckets[at] + index32(1)] += 1
    for bucket in range(1, _BUCKETS):
        places[bucket] += places[bucket - 1]
    for at in range(len(chosen)):
        ordered[places[buckets[at]]] = chosen[at]
        places[buckets[at]] += 1


@inline
def _fill_row(
    a: Array, i: int, floor: Array, lists: Shortlists, span: float, keys: Array, chosen: Array, spare: Array
) -> float:
    """List one row. `span` is what suited the row before, or zero; the one that suits this is returned."""
    real, room = a.dtype.type, lists.indices.shape[1]
    least, limit = _write_keys(a, i, floor, keys), real(np.inf)
    if _count_under(keys, panel_of(a, limit)) > room:
        for j in range(0 if span else min(a.shape[1], 2 * GROUP)):
            if keys[j] < np.inf:
                span = max(span, (keys[j] - least) * room / a.shape[1])
        span = _find_span(keys, least, span or abs(least) + 1.0, room)
        limit = real(least + span)
    count = _choose(keys, limit, room, chosen)
    if count > room:  # Ties: some of the least keys stay off the list.
        count, limit = room, least

    indices = lists.indices[i]
    _bucket_sort(keys, chosen[:count], least, limit, spare, indices)
    groups = lists.groups[i] = -(-count // GROUP)
    for at in range(count, groups * GROUP):
        indices[at] = indices[count - 1]
    lists.rests[i, groups] = rounded_down(limit, a)
    for group in range(groups - 1, -1, -1):
        for at in range(GROUP):
            rank = index32(group * GROUP + at)
            lists.entries[i, rank], limit = a[i, indices[rank]], min(limit, keys[indices[rank]])
        lists.rests[i, group] = rounded_down(limit, a)
    return span


@kernel
def _fill(ticket: Array, a: Array, floor: Array, lists: Shortlists) -> int:
    room, width = lists.indices.shape[1], panel_width(a)
    keys = new_panel(a, -(-a.shape[1] // width))
    chosen, spare = np.empty(room + width + GROUP, np.uint32), np.empty(_BUCKETS + 1 + room, np.uint32)
    for task in tasks(ticket, -(-len(a) // _TASK_ROWS)):
        span = 0.0
        for i in range(task * _TASK_ROWS, min((task + 1) * _TASK_ROWS, len(a))):
            span = _fill_row(a, i, floor, lists, span, keys, chosen, spare)
    return 0
