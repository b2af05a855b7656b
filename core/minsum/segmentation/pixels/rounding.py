"""From beliefs to a mask that obeys the priors.

Thresholding leaves a few lines broken and the area a little off, however long the loop has run. So the
mask is grown, most believed pixel first. Under convexity each pixel brings in those that it puts
between two others. The step with the least energy is kept, and single pixels are then flipped while
that helps.
"""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel
from minsum.segmentation.pixels.layer import DIRECTIONS, FREE, OFF, ON, Layer

_COMPANY = 0.1  # Among equal beliefs, pixels next to the mask go first, so that it stays compact.
_POLISHING_PASSES = 6
_SEEDS, _TOO_SMALL = 8, -2  # A mask may start in a pocket that cannot hold its area, and then starts again.


class Growth(NamedTuple):
    states: Array
    numbers: Array  # Of the variable at each pixel.
    xs: Array
    ys: Array
    kinds: Array
    neighbours: Array
    lines: Array
    costs: Array  # With the settled neighbours' part included.
    weights: Array  # To all eight neighbours; zero to settled ones.
    area_costs: Array  # By the number of free pixels that are on.


class _Mask(NamedTuple):
    on: Array
    barred: Array
    added: Array  # Variables, in the order in which they were turned on.
    spans: Array  # [direction, line]: the first and last place that is on; the line is empty if they cross.
    journal: Array  # Earlier values of `spans`, to take an addition back.


def growth_of(layer: Layer, costs: Array, weights: Array, area_costs: Array) -> Growth:
    places = layer.states, layer.index, layer.xs, layer.ys, layer.kinds, layer.neighbours
    return Growth(*places, layer.lines(), costs, weights, area_costs)


@inline
def _flip_cost(growth: Growth, on: Array, variable: int) -> float:
    """Of turning a variable on, area aside."""
    cost: float = growth.costs[variable]
    for side in range(8):
        cost += growth.weights[variable, side] * (1 - 2 * on[growth.neighbours[variable, side]])
    return cost


@inline
def _place(growth: Growth, variable: int, direction: int) -> int:
    place: int = growth.ys[variable] if direction else growth.xs[variable]
    return place


@inline
def _close(growth: Growth, mask: _Mask, start: int, end: int, room: int) -> int:
    """Mend the lines through added[start:end], adding more. Returns the new end, or -1 after undoing it all."""
    done, changes, possible = start, 0, True
    while possible and done < end:
        variable = mask.added[done]
        done += 1
        for direction in range(4):
            line, place = growth.lines[direction, variable], _place(growth, variable, direction)
            first, last = mask.spans[direction, line, 0], mask.spans[direction, line, 1]
            if first <= place <= last:
                continue
            mask.journal[changes, 0], mask.journal[changes, 1] = direction, line
            mask.journal[changes, 2], mask.journal[changes, 3] = first, last
            changes += 1
            mask.spans[direction, line, 0], mask.spans[direction, line, 1] = min(first, place), max(last, place)
            dx, dy = DIRECTIONS[direction]
            gap = range(0) if first > last else range(1, first - place) if place < first else range(last + 1 - place, 0)
            for steps in gap:
                x, y = growth.xs[variable] + steps * dx, growth.ys[variable] + steps * dy
                other = growth.numbers[y, x]
                if growth.states[y, x] == OFF or (growth.states[y, x] == FREE and mask.barred[other]):
                    possible = False
                elif growth.states[y, x] == FREE and not mask.on[other]:
                    mask.on[other], mask.added[end] = True, other
                    end += 1
        possible &= end <= room
    if possible:
        return end
    for change in range(changes - 1, -1, -1):
        direction, line = mask.journal[change, 0], mask.journal[change, 1]
        mask.spans[direction, line, 0], mask.spans[direction, line, 1] = (
            mask.journal[change, 2],
            mask.journal[change, 3],
        )
    for at in range(start, end):
        mask.on[mask.added[at]] = False
    return -1


@inline
def _push(keys: Array, items: Array, size: int, key: float, item: int) -> None:
    while size and keys[(size - 1) >> 1] > key:
        keys[size], items[size] = keys[(size - 1) >> 1], items[(size - 1) >> 1]
        size = (size - 1) >> 1
    keys[size], items[size] = key, item


@inline
def _drop_top(keys: Array, items: Array, size: int) -> None:
    """`size` is the number that remain."""
    at, child = 0, 1
    while child < size:
        child += (child + 1 < size) & (keys[child + 1] < keys[child])
        if keys[child] >= keys[size]:
            break
        keys[at], items[at] = keys[child], items[child]
        at, child = child, 2 * child + 1
    keys[at], items[at] = keys[size], items[size]


@inline
def _grow(
    growth: Growth, mask: _Mask, priorities: Array, convex: bool, keys: Array, items: Array, counted: Array
) -> int:
    """Returns how many of `added` make the best mask; -1 if even the settled pixels cannot be closed."""
    on, count, size, best_seed = mask.on, 0, 0, -1
    for variable in range(len(priorities)):
        if growth.kinds[variable] == ON:
            on[variable], mask.added[count] = True, variable
            count += 1
        elif growth.kinds[variable] == FREE and not mask.barred[variable]:
            if best_seed < 0 or priorities[variable] < priorities[best_seed]:
                best_seed = variable
            if not convex:
                _push(keys, items, size, priorities[variable], variable)
                size += 1
    settled = most = count
    for area in range(len(growth.area_costs)):
        most = settled + area if growth.area_costs[area] < np.inf else most
    if convex and not settled and best_seed >= 0:
        keys[0], items[0], size = priorities[best_seed], best_seed, 1
    end = _close(growth, mask, 0, count, most) if convex else count
    if end < 0:
        return -1

    count, energy, best, least = 0, 0.0, end, np.inf
    while True:
        for at in range(count, end):
            variable = mask.added[at]
            energy += _flip_cost(growth, counted, variable) if at >= settled else 0.0
            counted[variable] = True
            for side in range(8):
                other = growth.neighbours[variable, side]
                if other >= 0 and growth.kinds[other] == FREE and not on[other] and not mask.barred[other]:
                    priorities[other] -= _COMPANY * growth.weights[variable, side]
                    if side % 2 == 0 and size < len(keys):
                        _push(keys, items, size, priorities[other], other)
                        size += 1
        count = end
        if energy + growth.area_costs[count - settled] < least:
            best, least = count, energy + growth.area_costs[count - settled]
        while end == count:
            if not size or count == most:
                return best if least < np.inf or settled else _TOO_SMALL
            variable = items[0]
            size -= 1
            _drop_top(keys, items, size)
            if not on[variable]:
                on[variable], mask.added[count] = True, variable
                end = max(count, _close(growth, mask, count, count + 1, most)) if convex else count + 1


@inline
def _keeps_lines(growth: Growth, on: Array, totals: Array, variable: int) -> bool:
    """Whether flipping a variable leaves each of its lines in one piece."""
    for direction in range(4):
        after, before = on[growth.neighbours[variable, direction]], on[growth.neighbours[variable, direction + 4]]
        if on[variable]:
            if after and before:
                return False
        elif not after and not before and totals[direction, growth.lines[direction, variable]]:
            return False
    return True


@inline
def _polish(growth: Growth, on: Array, barred: Array, convex: bool, totals: Array) -> None:
    area = 0
    for variable in range(len(barred)):
        area += on[variable] and growth.kinds[variable] == FREE
        for direction in range(4):
            totals[direction, growth.lines[direction, variable]] += on[variable]
    for _ in range(_POLISHING_PASSES):
        flipped = False
        for variable in range(len(barred)):
            sign = -1 if on[variable] else 1
            if growth.kinds[variable] != FREE or barred[variable] or growth.area_costs[area + sign] == np.inf:
                continue
            if convex and not _keeps_lines(growth, on, totals, variable):
                continue
            if sign * _flip_cost(growth, on, variable) + growth.area_costs[area + sign] < growth.area_costs[area]:
                on[variable], area, flipped = not on[variable], area + sign, True
                for direction in range(4):
                    totals[direction, growth.lines[direction, variable]] += sign
        if not flipped:
            return


@kernel
def round_beliefs(growth: Growth, beliefs: Array, barred: Array, convex: bool) -> Array:
    """Labels for the layer's variables, of which the `barred` ones stay off."""
    count, lines = len(beliefs), len(growth.states) + growth.states.shape[1]
    spans = np.empty((4, lines, 2), np.int32)
    # One spare label at the end is always off, and is what neighbour -1 reads.
    on, counted = np.zeros(count + 1, np.bool_), np.zeros(count + 1, np.bool_)
    mask = _Mask(on, barred.copy(), np.empty(count + 1, np.int32), spans, np.empty((4 * count + 4, 4), np.int32))
    keys, items = np.empty(5 * count + 1), np.empty(5 * count + 1, np.int32)
    for _ in range(_SEEDS):
        spans[:, :, 0], spans[:, :, 1] = lines, -1
        best = _grow(growth, mask, beliefs.copy(), convex, keys, items, counted)
        if best != _TOO_SMALL:
            break
        for variable in range(count):
            mask.barred[variable] |= on[variable]
            on[variable] = counted[variable] = False
    for variable in range(count):
        on[variable] = growth.kinds[variable] == ON
    for at in range(best):
        on[mask.added[at]] = True
    _polish(growth, on, barred, convex, np.zeros((4, lines), np.int32))
    return on[:count]
