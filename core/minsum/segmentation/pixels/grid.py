"""The model of one or more layers of pixels, in batches of the library's own factors."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.hops import Cardinality, ConvexSet
from minsum.inference.loops.iteration import iterate
from minsum.inference.model import Model, Solution
from minsum.segmentation.pixels.layer import FREE, OFF, ON, Layer
from minsum.segmentation.pixels.rounding import growth_of, round_beliefs
from minsum.segmentation.priors import Conflict

_NOT_BOTH = np.array([[0, 0], [0, np.inf]])
_TOLERANCE = 1e-3
_LEAST_ROUNDS, _MOST_ROUNDS, _MOST_UPDATES = 18, 300, 8_000_000
_LARGEST_CARRIED = 200.0


class _Part:
    """A layer's factors. Costs towards settled pixels are unary, and each unary's least cost is zero."""

    def __init__(self, layer: Layer, first: int) -> None:
        self.layer, self.variables = layer, slice(first, first + len(layer))
        self.free = np.flatnonzero(layer.kinds == FREE)
        costs, weights = layer.folded()
        forced = np.select([layer.kinds == OFF, layer.kinds == ON], [np.inf, -np.inf], costs)
        self.unary = np.maximum(np.stack([-forced, forced], axis=1), 0.0)
        self.pair_places = np.flatnonzero(weights[:, :4] > 0)  # 4 * variable + direction.
        variables, sides = self.pair_places >> 2, self.pair_places & 3
        self.pairs = np.stack([variables, layer.neighbours[variables, sides]], axis=1) + first
        self.tables = np.zeros((len(variables), 2, 2))
        self.tables[:, 0, 1] = self.tables[:, 1, 0] = weights[variables, sides]
        self.area_costs = layer.priors.area_costs(layer.settled_area + np.arange(len(self.free) + 1))
        self.growth = growth_of(layer, costs, weights, self.area_costs)
        self.line_places = np.empty(0, np.int64)  # Numbered as `pair_places` are.

    def add_lines(self, model: Model) -> None:
        lines = self.growth.lines
        numbers = lines + np.arange(4)[:, None] * (int(lines.max()) + 1)
        order = np.argsort(numbers.astype(np.min_scalar_type(numbers.max())).ravel(), kind="stable")
        lengths = np.bincount(numbers.ravel())
        direction, variable = np.divmod(order, len(self.layer))
        self.line_places = 4 * variable + direction
        potential = ConvexSet(self.layer.priors.convexity)
        model.add_potential(potential, variable + self.variables.start, lengths[lengths > 0])


class Grid:
    def __init__(self, layers: Sequence[Layer]) -> None:
        starts = np.cumsum([0, *map(len, layers)]).tolist()
        self._parts = [_Part(layer, first) for layer, first in zip(layers, starts, strict=False)]
        self.model = model = Model(np.full(starts[-1], 2))
        self._batches: list[tuple[int, str]] = []  # Which layer each of the model's batches belongs to, and its kind.
        self._rivals: list[list[tuple[Array, Array]]] = [
            [] for _ in layers
        ]  # Own variables, and others' at those pixels.
        self._turns = itertools.count()

        for number, part in enumerate(self._parts):
            model.add_table(np.arange(starts[number], starts[number + 1])[:, None], part.unary, check=False, copy=False)
            model.add_table(part.pairs, part.tables, check=False, copy=False)
            self._note_batches(number, *["unary"][: len(part.unary)], *["pairs"][: len(part.pairs)])
        for (first, one), (second, other) in itertools.combinations(enumerate(self._parts), 2):
            ours = one.layer.variables_at(other.layer)[other.free]
            shared = (ours >= 0) & (one.layer.kinds[ours] == FREE) if len(one.layer) else ours >= 0
            if shared.any():
                ours, theirs = ours[shared], other.free[shared]
                model.add_pairwise(ours + starts[first], theirs + starts[second], _NOT_BOTH)
                self._note_batches(first, "exclusion")
                self._rivals[first].append((ours, theirs + starts[second]))
                self._rivals[second].append((theirs, ours + starts[first]))
        for number, part in enumerate(self._parts):
            if part.layer.priors.convexity and len(part.layer):
                part.add_lines(model)
                self._note_batches(number, "lines")
            if part.area_costs.min() == math.inf:
                raise Conflict("The settled pixels leave no way to meet the area that was asked for.")
            if part.layer.priors.sized and len(part.free):
                model.add_potential(Cardinality(part.area_costs), part.free + starts[number])
                self._note_batches(number, "area")

    @property
    def layers(self) -> list[Layer]:
        return [part.layer for part in self._parts]

    def masks(self, labels: Array) -> list[Array]:
        """Each layer's box."""
        return [part.layer.mask(labels[part.variables]) for part in self._parts]

    def solve(
        self, loop: str, start: "tuple[Grid, Solution] | None", cancel: Cancel | None, polishing: bool
    ) -> Iterator[Solution]:
        """`start` may be from a grid over other pixels; those that the two share pass their messages on.

        `polishing` a boundary that is known to within a few pixels gets fewer rounds, the longer it is.
        """
        return iterate(
            self.model,
            loop,
            start=start and self._carried(*start),
            rounds=min(max(_MOST_UPDATES // (len(self.model) + 1), _LEAST_ROUNDS), _MOST_ROUNDS)
            if polishing
            else _MOST_ROUNDS,
            tolerance=_TOLERANCE,
            decoder=self._round if self.model.potentials else None,
            cancel=cancel,
        )

    def _note_batches(self, layer: int, *kinds: str) -> None:
        self._batches += [(layer, kind) for kind in kinds]

    def _round(self, beliefs: Array) -> Iterator[Array]:
        """Objects take turns at going first. Soft convexity is tried both as a rule and not at all."""
        strengths = [part.layer.priors.convexity for part in self._parts]
        order = np.roll(np.arange(len(self._parts)), next(self._turns)).tolist()
        for convex in {tuple(each > 0 for each in strengths), tuple(each == math.inf for each in strengths)}:
            labels = np.zeros(len(self.model), np.bool_)
            for number in order:
                part, barred = self._parts[number], np.zeros(len(self._parts[number].layer), np.bool_)
                for own, others in self._rivals[number]:
                    barred[own] |= labels[others]
                labels[part.variables] = round_beliefs(part.growth, beliefs[part.variables], barred, convex[number])
            yield labels

    def _carried(self, grid: "Grid", solution: Solution) -> Solution | None:
        if len(grid._parts) != len(self._parts) or not solution.messages:
            return None
        known, messages = dict(zip(grid._batches, solution.messages, strict=True)), []
        for number, kind in self._batches:
            old, new, before = grid._parts[number], self._parts[number], known.get((number, kind))
            if before is None or kind in ("unary", "exclusion"):
                messages.append(np.empty(0))
            elif kind == "area":
                messages.append(np.full(len(new.free), before.mean()))
            else:
                source, target = (part.pair_places if kind == "pairs" else part.line_places for part in (old, new))
                by_pixel = np.zeros((4 * len(old.layer) + 4, len(before) // len(source)))  # The spare rows are for -1.
                # A settled pixel's loans are all but infinite, and it may be free now.
                by_pixel[source] = np.where(abs(before) < _LARGEST_CARRIED, before, 0).reshape(len(source), -1)
                messages.append(by_pixel[4 * old.layer.variables_at(new.layer)[target >> 2] + (target & 3)].ravel())
        return replace(solution, labels=np.empty(0, np.int64), messages=tuple(messages))
