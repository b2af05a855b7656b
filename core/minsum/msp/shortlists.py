"""For `pruned`: the most promising entries of each row of A, roughly in order."""

from typing import NamedTuple

import numpy as np

from minsum.jit import Array, inline, kernel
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
    store,
)
from minsum.parallel import Cancel, run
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
def rounded_down(value: float, like: Array) -> float:
    """A number no greater than the exact result of the one operation that gave `value`."""
    real, step = like.dtype.type, 2 * np.finfo(like.dtype).eps
    lowered: float = min(value * real(1 - step), value * real(1 + step))
    return lowered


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


@kernel
def _fill(ticket: Array, a: Array, floor: Array, lists: Shortlists) -> int:
    """Select each row's smallest keys with vector compares, and bucket-sort them."""
    depth, room, width = a.shape[1], lists.indices.shape[1], panel_width(a)
    real, forbidden = a.dtype.type, panel_of(a, np.inf)
    keys = np.empty(-(-depth // width) * width, a.dtype)
    chosen, buckets = np.empty(room + width + GROUP, np.uint32), np.empty(room, np.uint32)
    places = np.empty(_BUCKETS + 1, np.uint32)
    for task in tasks(ticket, -(-len(a) // _TASK_ROWS)):
        span = 0.0
        for i in range(task * _TASK_ROWS, min((task + 1) * _TASK_ROWS, len(a))):
            lowest = forbidden
            for start in range(0, depth, width):
                entries = load_some(a, i * depth + start, depth - start, forbidden)
                sums = add(entries, load_some(floor, start, depth - start, forbidden))
                store(keys, start, sums)
                lowest = minimum(sums, lowest)
            least = least_lane(lowest)

            limit = real(np.inf)
            if _count_under(keys, forbidden) > room:
                if not span:  # Later rows start from the span of the row before.
                    for j in range(min(depth, 2 * GROUP)):
                        if keys[j] < np.inf:
                            span = max(span, (keys[j] - least) * room / depth)
                span = _find_span(keys, least, span or abs(least) + 1.0, room)
                limit = real(least + span)

            count, limits = 0, panel_of(a, limit)
            for start in range(0, depth, width):
                bits = less_bits(load(keys, start, limits), limits)
                end = count + count_bits(bits)
                while count < end:  # A group at a time, whatever is left: fewer branches to mispredict.
                    for at in range(GROUP):
                        chosen[np.uint32(count + at)] = start + lowest_bit(bits)
                        bits &= bits - 1
                    count += GROUP
                count = end
                if count > room:  # Ties: some of the least keys stay off the list.
                    count, limit = room, least
                    break

            highest = limit
            if not least < limit < np.inf:
                highest = least
                for at in range(count):
                    highest = max(highest, keys[chosen[at]])
            scale = min((_BUCKETS - 1) / np.float64(highest - least), 1e300)
            places[:] = 0
            for at in range(count):
                buckets[at] = np.uint32((keys[chosen[at]] - least) * scale)
                places[buckets[at] + np.uint32(1)] += 1
            for bucket in range(1, _BUCKETS):
                places[bucket] += places[bucket - 1]
            indices, listed = lists.indices[i], lists.entries[i]
            for at in range(count):
                rank = places[buckets[at]]
                places[buckets[at]] += 1
                indices[rank], listed[rank] = chosen[at], a[i, chosen[at]]
            groups = lists.groups[i] = -(-count // GROUP)
            for at in range(count, groups * GROUP):
                indices[at], listed[at] = indices[count - 1], listed[count - 1]

            rest = limit
            lists.rests[i, groups] = rounded_down(rest, a)
            for group in range(groups - 1, -1, -1):
                for at in range(GROUP):
                    rest = min(rest, keys[indices[np.uint32(group * GROUP + at)]])
                lists.rests[i, group] = rounded_down(rest, a)
    return 0
