"""The outer loops: rounds of updates, a bound after each, and the best labels found so far."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from minsum.arrays import Array
from minsum.buffers import recycled
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.inference import LOOPS
from minsum.inference.loops.block_updates import Rule, update_factors, update_pairs
from minsum.inference.loops.decoding import decode, offer
from minsum.inference.loops.factor_graph import Mode
from minsum.inference.loops.factors import Loans, new_work
from minsum.inference.loops.forest import find_forest, may_be_forest
from minsum.inference.loops.fusion import fuse
from minsum.inference.loops.layout import Layout
from minsum.inference.loops.scores import energy_of, lower_bound
from minsum.inference.loops.sweeps import sweep, update_prices
from minsum.inference.model import MEETS, Model, Solution
from minsum.inference.search.feasibility import Outcome, Rules, costs_of_beliefs, hard_rules, satisfy
from minsum.inference.solver import Decoder, Options, Solver
from minsum.parallel import run
from minsum.stages import stage

_REPAIR_WORK = 300  # Passes over the hard rules that the search for labels may make in one round.
_STALL_ROUNDS = 12
_HOPELESS = 2000  # At a pace that would take this many times those rounds, the bound will not meet the energy.
_BOUND_EVERY = 3  # Rounds, after the first few. A bound costs a third of a round.


class _Passing:
    """The state of message passing on one model."""

    @stage("messages")
    def __init__(self, model: Model, start: Solution | None, cancel: Cancel | None) -> None:
        self.layout = Layout(model, plain=may_be_forest(model))
        self.graph = graph = self.layout.graph
        self.forest = find_forest(graph) if may_be_forest(model) else None
        self._model, self._repairing = model, False
        self._cancel, modes = cancel, graph.factors["mode"]
        stretches = recycled((4 * len(graph.links) * bool((modes == Mode.LINE).any()),), np.float64)
        self.loans = Loans(*self.layout.loans(start.messages if start else ()), stretches)
        self._work = new_work(graph, self.layout.widest)
        self._residuals, self.beliefs = np.empty_like(graph.unary), np.empty_like(graph.unary)
        self._all, self._wide, self._counts = map(np.flatnonzero, (modes >= 0, modes == Mode.WIDE, modes == Mode.COUNT))
        self._pace = np.full(len(modes), 0.25)
        self._seconds = 2e-8 * (len(graph.pair_ends) + len(graph.links) + len(graph.tables))
        self._swept = self.impossible = False
        self.labels, self.score = np.zeros(len(model), np.int64), math.inf  # The best so far.
        self._factor_costs = np.full(len(modes), np.nan)
        self.bound()

    @cached_property
    def _rules(self) -> Rules | None:
        return hard_rules(self._model)

    @stage("messages")
    def advance(self, loop: str, damping: float, number: int) -> None:
        """Make one round."""
        graph, loans, work, forward = self.graph, self.loans, self._work, number % 2 == 1
        self._swept = loop == "trw" and not self.forest
        if self.forest:
            self._update(self.forest.factors, self.forest.parents, Rule.COLLECT, 0.0)
        elif self._swept:
            if number > 1 and len(self._counts):
                update_prices(graph, loans, work, self.beliefs, self._counts, self._pace)
            if len(self._wide):
                self.bound()
                self._update(self._wide, self._wide, Rule.GEMPLP, 0.0)
            for direction in (True, False):
                self._run(sweep, graph, loans, work, self.beliefs, direction)
        else:
            rule = Rule.GEMPLP if loop == "gemplp" else Rule.MAX_PRODUCT
            update_pairs(graph, loans, self._residuals, int(rule), damping, forward)
            self._update(self._all if forward else self._all[::-1].copy(), self._all, rule, damping)
        if not self._swept:
            self.beliefs[:] = self._residuals

    @stage("messages")
    def bound(self) -> float:
        return self._bound(self.loans, self._residuals)

    @stage("decoding")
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
        labels, states = np.full(count, -1), np.zeros(len(graph.factors), np.uint8)
        self._run(decode, graph, loans, self._work, order, allowance, spare, np.zeros_like(loans.links), states, labels)
        return labels

    def candidates(self) -> Iterator[Array]:
        """Each is considered before the next is made. Once decoding has broken a hard rule, it is always repaired."""
        yield self.decode()
        self._repairing |= self.score > self.graph.forbidden / 2
        if self._repairing and self._rules:
            costs, work = costs_of_beliefs(self._rules, self.beliefs), _REPAIR_WORK * len(self._rules.rows)
            outcome, labels = satisfy(self._rules, costs, work, self._cancel)
            self.impossible = outcome == Outcome.NONE_EXISTS
            if outcome == Outcome.FOUND:
                yield labels

    @stage("decoding")
    def consider(self, candidate: Array) -> None:
        """Take whatever is better in these labels. `labels` becomes a new array if it changes."""
        first = self.score == math.inf
        best = np.array(candidate if first else self.labels, np.int64)
        if fuse(self.graph, self._work, best, self._factor_costs, candidate.astype(np.int64)) or first:
            self.labels, self.score = best, energy_of(self.graph, best, self._factor_costs)
        self.layout.assembler.raise_errors()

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

    It ends when the bound is within `tolerance` of the energy, relative to it; when a dozen rounds have changed
    neither by as much, or by a useful share of their gap; or after `rounds`. Only the last Solution has messages.
    `start` is an earlier Solution for this model or one of the same shape. `damping` is for "max-product".
    `decoder` replaces the way labels are read: it gets each variable's beliefs for its labels from 1
    up, relative to label 0, end to end, and returns any number of labellings to try.
    """
    require_choice("loop", loop, LOOPS)
    require_limits(Options(rounds=rounds, tolerance=tolerance, damping=damping))
    if damping != Options.damping and loop != MaxProduct.name:
        raise InputError(f"The option damping does not apply to the solver {loop!r}.")
    passing = _Passing(model, start, cancel)
    ceiling = passing.graph.forbidden / 2  # Well above any labelling that obeys the hard rules, and below any other.
    bound = -math.inf

    def within(difference: float, share: float) -> bool:
        return difference <= share * abs(bound) + 1e-9 * min(1.0, passing.graph.forbidden)

    if start and model.accepts(start.labels):
        passing.consider(start.labels)
    recent: deque[float] = deque(maxlen=_STALL_ROUNDS // _BOUND_EVERY + 1)
    next_decoding, improved_at = 1.0, 0
    for number in range(1, int(rounds) + 1):
        passing.advance(loop, float(damping), number)
        last = number == rounds or passing.forest is not None
        if last or number < _BOUND_EVERY or number % _BOUND_EVERY == 0:
            recent.append(passing.bound())
            bound = max(bound, recent[-1])
            settled = number >= max(_STALL_ROUNDS + _BOUND_EVERY, 1.3 * improved_at)
            progress = max(recent) - min(recent)
            gap = passing.score - bound
            hopeless = passing.score <= ceiling and progress < gap / _HOPELESS
            stalled = settled and (hopeless or (within(progress, tolerance / 4) and progress < gap / 50))
            last = last or stalled or bound > ceiling
        if last or (number >= next_decoding and (number == 1 or number % _BOUND_EVERY == 0)):
            before = passing.score
            for candidate in decoder(passing.beliefs) if decoder and not passing.forest else passing.candidates():
                if not model.accepts(candidate):
                    raise InputError("A decoder must return a label for each variable, within its domain.")
                passing.consider(candidate)
            if last and decoder and passing.score > ceiling:
                passing.consider(passing.decode())
            next_decoding = number * 1.2
            gain = before - passing.score
            improved_at = improved_at if within(gain, tolerance / 4) or gain < (passing.score - bound) / 50 else number
        energy = passing.score if passing.score <= ceiling else math.inf
        if last or passing.impossible or within(energy - bound, tolerance):
            break
        yield Solution(passing.labels, energy, bound, False, rounds=number)

    energy, messages = model.energy(passing.labels), passing.layout.messages(*passing.loans[:2])
    impossible = energy == math.inf and (passing.impossible or bound > ceiling)
    bound = math.inf if impossible else min(bound, energy)
    optimal = energy < math.inf and within(energy - bound, MEETS)
    yield Solution(passing.labels, energy, bound, optimal, rounds=number, messages=messages)


def require_limits(options: Options) -> None:
    if not 1 <= options.rounds < math.inf or not options.tolerance >= 0 or not 0 <= options.damping < 1:
        raise InputError("A loop needs at least 1 round, a tolerance of 0 or more, and damping from 0 to under 1.")
    if not 0 <= options.effort < math.inf:
        raise InputError(f"The effort must be 0 or more, not {options.effort!r}.")


class _Loop(Solver):
    name: ClassVar[str]
    takes = frozenset({"start", "rounds", "tolerance", "decoder"})

    def solutions(self) -> Iterator[Solution]:
        options = self.options
        return iterate(
            self.model,
            self.name,
            start=options.start,
            rounds=options.rounds,
            tolerance=options.tolerance,
            damping=options.damping,
            decoder=options.decoder,
            cancel=options.cancel,
        )


class MaxProduct(_Loop):
    name = "max-product"
    takes = _Loop.takes | {"damping"}


class GEMPLP(_Loop):
    name = "gemplp"


class TRW(_Loop):
    name = "trw"
