"""The outer loops: rounds of updates, a bound after each, and the best labels found so far."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypedDict

import numpy as np

from minsum.arrays import Array
from minsum.buffers import recycled
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.inference import LOOPS
from minsum.inference.block_updates import Rule, update_factors, update_pairs
from minsum.inference.decoding import decode, offer
from minsum.inference.factor_graph import Layout, Mode
from minsum.inference.factors import Loans, new_work
from minsum.inference.forest import find_forest, may_be_forest
from minsum.inference.model import Model, Solution
from minsum.inference.scores import energy_of, lower_bound
from minsum.inference.sweeps import sweep, update_prices
from minsum.parallel import run

Decoder = Callable[[Array], Iterable[Array]]
_MEETS = 1e-7  # A bound this near the energy, relative to it, proves it optimal.
_STALL_ROUNDS = 10


class LoopOptions(TypedDict, total=False):
    start: Solution | None
    rounds: int
    tolerance: float
    damping: float
    decoder: Decoder | None


class _Passing:
    """The state of message passing on one model."""

    def __init__(self, model: Model, start: Solution | None, cancel: Cancel | None) -> None:
        self.layout = Layout(model, plain=may_be_forest(model))
        self.graph = graph = self.layout.graph
        self.forest = find_forest(graph) if may_be_forest(model) else None
        self._cancel, modes = cancel, graph.factors["mode"]
        stretches = recycled((4 * len(graph.links) * bool((modes == Mode.LINE).any()),), np.float64)
        self.loans = Loans(*self.layout.loans(start.messages if start else ()), stretches)
        self._work = new_work(graph, self.layout.widest)
        self._residuals, self.beliefs = np.empty_like(graph.unary), np.empty_like(graph.unary)
        self._all, self._wide, self._counts = map(np.flatnonzero, (modes >= 0, modes == Mode.WIDE, modes == Mode.COUNT))
        self._pace = np.full(len(modes), 0.25)
        self._seconds = 2e-8 * (len(graph.pair_ends) + len(graph.links) + len(graph.tables))
        self._swept = False
        self._bound(self.loans, self._residuals)

    def advance(self, loop: str, damping: float, number: int) -> float:
        """Make one round, and return its bound."""
        graph, loans, work, forward = self.graph, self.loans, self._work, number % 2 == 1
        self._swept = loop == "trw" and not self.forest
        if self.forest:
            self._update(self.forest.factors, self.forest.parents, Rule.COLLECT, 0.0)
        elif self._swept:
            if number > 1 and len(self._counts):
                update_prices(graph, loans, work, self.beliefs, self._counts, self._pace)
            if len(self._wide):
                self._bound(loans, self._residuals)
                self._update(self._wide, self._wide, Rule.GEMPLP, 0.0)
            for direction in (True, False):
                self._run(sweep, graph, loans, work, self.beliefs, direction)
        else:
            rule = Rule.GEMPLP if loop == "gemplp" else Rule.MAX_PRODUCT
            update_pairs(graph, loans, self._residuals, int(rule), damping, forward)
            self._update(self._all if forward else self._all[::-1].copy(), self._all, rule, damping)
        bound = self._bound(loans, self._residuals)
        if not self._swept:
            self.beliefs[:] = self._residuals
        return bound

    def decode(self) -> Array:
        graph, count = self.graph, len(self.graph.shares)
        loans, spare = Loans(*map(np.copy, self.loans)), np.empty_like(self.beliefs)
        if not self.forest:
            offer(graph, loans, self._residuals, self.beliefs, not self._swept)
            if not self._swept and len(loans.stretches):
                self._bound(loans, spare)
        order, allowance = (
            (self.forest.variables, math.inf) if self.forest else (np.arange(count), 2e6 + 8 * len(graph.links))
        )
        labels, states = np.empty(count, np.int64), np.zeros(len(graph.factors), np.uint8)
        self._run(decode, graph, loans, self._work, order, allowance, spare, np.zeros_like(loans.links), states, labels)
        return labels

    def score(self, labels: Array) -> float:
        score = energy_of(self.graph, labels, self._work)
        self.layout.assembler.raise_errors()
        return score

    def _update(self, order: Array, parents: Array, rule: Rule, damping: float) -> None:
        if len(order):
            state = self.graph, self.loans, self._residuals, self._work
            self._run(update_factors, *state, order, parents, int(rule), damping)

    def _bound(self, loans: Loans, residuals: Array) -> float:
        bound = lower_bound(self.graph, loans, self._work, residuals)
        self.layout.assembler.raise_errors()
        return bound

    def _run(self, kernel: Callable[..., int], *args: Any) -> None:
        run(kernel, *args, seconds=self._seconds, cancel=self._cancel, serial=True)


def iterate(
    model: Model,
    loop: str = "trw",
    *,
    start: Solution | None = None,
    rounds: int = 2000,
    tolerance: float = 1e-7,
    damping: float = 0.5,
    decoder: Decoder | None = None,
    cancel: Cancel | None = None,
) -> Iterator[Solution]:
    """Run an outer loop, and yield the best labels and bound so far after each round.

    It ends when the bound is within `tolerance` of the energy, relative to it, when ten rounds have
    changed less than that, or after `rounds`. Only the last Solution has messages. `start` is an
    earlier Solution for this model or one of the same shape. `damping` is for "max-product".
    `decoder` replaces the way labels are read: it gets each variable's beliefs for its labels from 1
    up, relative to label 0, end to end, and returns any number of labellings to try.
    """
    require_choice("loop", loop, LOOPS)
    if rounds < 1 or not tolerance >= 0 or not 0 <= damping < 1:
        raise InputError("A loop needs at least 1 round, a tolerance of 0 or more, and damping from 0 to under 1.")
    passing = _Passing(model, start, cancel)
    ceiling = passing.graph.forbidden / 2  # Well above any labelling that obeys the hard rules, and below any other.
    labels, score, bound = np.zeros(len(model), np.int64), math.inf, -math.inf

    def consider(candidate: Array | None) -> None:
        nonlocal labels, score
        if candidate is not None and model.accepts(candidate):
            candidate = np.array(candidate, np.int64)
            if (found := passing.score(candidate)) < score:
                labels, score = candidate, found

    def within(difference: float, share: float) -> bool:
        return difference <= share * abs(bound) + 1e-9 * min(1.0, passing.graph.forbidden)

    consider(start and start.labels)
    recent: deque[float] = deque(maxlen=_STALL_ROUNDS + 1)
    next_decoding = 1.0
    for number in range(1, rounds + 1):
        latest = passing.advance(loop, float(damping), number)
        bound = max(bound, latest)
        recent.append(latest)
        stalled = len(recent) > _STALL_ROUNDS and within(max(recent) - min(recent), tolerance / 4)
        last = stalled or number == rounds or bound > ceiling or passing.forest is not None
        if last or number >= next_decoding:
            for candidate in decoder(passing.beliefs) if decoder and not passing.forest else [passing.decode()]:
                consider(candidate)
            next_decoding = number * 1.25 + 1
        energy = score if score <= ceiling else math.inf
        if last or within(energy - bound, tolerance):
            break
        yield Solution(labels, energy, bound, False, rounds=number)

    energy, messages = model.energy(labels), passing.layout.messages(*passing.loans[:2])
    bound = min(bound, energy, passing.graph.forbidden)
    yield Solution(labels, energy, bound, within(energy - bound, _MEETS), rounds=number, messages=messages)
