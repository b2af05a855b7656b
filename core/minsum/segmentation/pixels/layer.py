"""One object's pixels: which are settled, which are free, and what the free ones cost."""

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.jit import kernel, lean_kernel
from minsum.segmentation.priors import Priors

MOST_FREE_PIXELS = 3_000_000
OFF, ON, FREE = 0, 1, 2
# (dx, dy) to the four neighbours that come later in reading order. They are also the directions of convexity.
DIRECTIONS = ((1, 0), (-1, 1), (0, 1), (1, 1))


class Layer:
    """A box of pixel states at `origin`; beyond it everything is off.

    Its variables, in reading order, are the free pixels and the settled ones that border on another
    state. Those stand for the settled areas in the lines of the convexity prior.
    """

    def __init__(self, states: Array, origin: Array, priors: Priors) -> None:
        self.states, self.origin, self.priors = np.ascontiguousarray(states, np.uint8), origin, priors
        if np.count_nonzero(self.states == FREE) > MOST_FREE_PIXELS:
            raise InputError(f"Over {MOST_FREE_PIXELS:,} pixels would have to be solved at once, which is the limit.")
        self.index = np.empty(states.shape, np.int32)
        places = _number(self.states, self.index)
        self.ys, self.xs = np.divmod(places, np.int32(states.shape[1]))
        self.kinds = self.states.reshape(-1)[places]
        self.neighbours = np.empty((len(places), 8), np.int32)  # -1 for none. The later four come first.
        _find_neighbours(self.index, self.xs, self.ys, self.neighbours)
        self.settled_area = int(np.count_nonzero(self.states == ON))
        # To be filled in by the caller.
        self.costs = np.zeros(len(places))  # cost(on) − cost(off).
        self.weights = np.zeros((len(places), 4))  # Of disagreeing with each later neighbour.

    def __len__(self) -> int:
        return len(self.kinds)

    def lines(self) -> Array:
        """[direction, variable]: the number of the line that it lies on, from 0."""
        return np.stack([self.ys, self.xs + self.ys, self.xs, self.xs - self.ys + len(self.states)])

    def mask(self, labels: Array) -> Array:
        mask: Array = self.states == ON
        mask[self.ys, self.xs] = labels
        return mask

    def folded(self) -> tuple[Array, Array]:
        """Costs that include the weights to settled neighbours, and the weights to free ones on all eight sides."""
        costs = np.where(self.kinds == FREE, self.costs, 0.0)
        weights = np.zeros((len(self), 8))
        _fold(self.kinds, self.neighbours, self.weights, costs, weights)
        return costs, weights

    def variables_at(self, other: "Layer") -> Array:
        """For each variable of `other`, ours at the same pixel, or -1."""
        xs, ys = other.xs + (other.origin[0] - self.origin[0]), other.ys + (other.origin[1] - self.origin[1])
        inside = (xs >= 0) & (xs < self.states.shape[1]) & (ys >= 0) & (ys < len(self.index))
        return np.where(inside, self.index[ys * inside, xs * inside], -1)


def overlap(first: Array, first_origin: Array, second: Array, second_origin: Array) -> tuple[Array, Array]:
    """Views of the part that two boxes share."""
    low = np.maximum(first_origin, second_origin)
    high = np.maximum(low, np.minimum(first_origin + first.shape[::-1], second_origin + second.shape[::-1]))
    (x0, y0), (x1, y1), (width, height) = low - first_origin, low - second_origin, high - low
    return first[y0 : y0 + height, x0 : x0 + width], second[y1 : y1 + height, x1 : x1 + width]


@kernel
def _number(states: Array, index: Array) -> Array:
    height, width = states.shape
    low, high, count = np.empty(width + 2, np.uint8), np.empty(width + 2, np.uint8), 0
    for y in range(height):
        above, row, below = states[max(y - 1, 0)], states[y], states[min(y + 1, height - 1)]
        for x in range(width):
            low[x + 1], high[x + 1] = min(above[x], row[x], below[x]), max(above[x], row[x], below[x])
        low[0], high[0], low[-1], high[-1] = low[1], high[1], low[-2], high[-2]
        for x in range(width):
            mixed = min(low[x], low[x + 1], low[x + 2]) != max(high[x], high[x + 1], high[x + 2])
            variable = mixed | (row[x] == FREE)
            index[y, x] = count if variable else -1
            count += variable
    places, flat = np.empty(count, np.int32), index.reshape(-1)
    for place in range(len(flat)):
        if flat[place] >= 0:
            places[flat[place]] = place
    return places


@lean_kernel
def _find_neighbours(index: Array, xs: Array, ys: Array, neighbours: Array) -> None:
    for variable in range(len(xs)):
        for side in range(8):
            dx, dy = DIRECTIONS[side % 4]
            x, y = (xs[variable] + dx, ys[variable] + dy) if side < 4 else (xs[variable] - dx, ys[variable] - dy)
            neighbours[variable, side] = index[y, x] if 0 <= x < index.shape[1] and 0 <= y < len(index) else -1


@lean_kernel
def _fold(kinds: Array, neighbours: Array, later_weights: Array, costs: Array, weights: Array) -> None:
    for variable in range(len(kinds)):
        for side in range(4):
            other = neighbours[variable, side]
            weight = later_weights[variable, side]
            if other < 0:
                continue
            if kinds[variable] == FREE and kinds[other] == FREE:
                weights[variable, side] = weights[other, side + 4] = weight
            elif kinds[variable] == FREE:
                costs[variable] += -weight if kinds[other] == ON else weight
            elif kinds[other] == FREE:
                costs[other] += -weight if kinds[variable] == ON else weight


@kernel
def convex_closure(mask: Array) -> Array:
    """The least set that holds `mask` and breaks no row, column or diagonal."""
    height, width = mask.shape
    closure, grown = mask.copy(), True
    first, last = np.full((4, height + width), height + width, np.int32), np.full((4, height + width), -1, np.int32)
    while grown:
        for y in range(height):
            row, t = closure[y], np.int32(y)
            for direction, start in ((1, y), (2, 0), (3, height - y)):
                lows, highs = first[direction, start:], last[direction, start:]
                for x in range(width):
                    lows[x], highs[x] = min(lows[x], t if row[x] else lows[x]), max(highs[x], t if row[x] else highs[x])
            for x in range(width):
                first[0, y], last[0, y] = min(first[0, y], x if row[x] else width), max(last[0, y], x if row[x] else -1)
        added = 0
        for y in range(height):
            row = closure[y]
            for direction, start in ((1, y), (2, 0), (3, height - y)):
                lows, highs = first[direction, start:], last[direction, start:]
                for x in range(width):
                    between = (lows[x] < y) & (y < highs[x])
                    added += between & ~row[x]
                    row[x] |= between
            span = row[first[0, y] : last[0, y] + 1]
            for x in range(len(span)):
                added += not span[x]
                span[x] = True
        grown = added > 0
    return closure
