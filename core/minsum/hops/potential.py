"""The interface of a potential, and what follows from it."""

import math
from abc import ABC, abstractmethod
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers, kernel_form, require_costs
from minsum.buffers import recycled
from minsum.errors import InputError
from minsum.hops.automaton import Automaton
from minsum.hops.scratch import Scratch, new_scratch
from minsum.jit import lean_kernel


class Kind(IntEnum):
    """The kernel that computes a potential."""

    PYTHON = 0
    CARDINALITY = 1
    CONVEX_SET = 2
    BEFORE_AFTER = 3


class Case(NamedTuple):
    """When the `fixed` variables have these values, `potential` applies to the `members`."""

    potential: "Potential"
    members: Array
    fixed: dict[int, int]


class Potential(ABC):
    """A cost on N binary variables. Subclass it and write `cost` and `min_marginals` to define your own."""

    kind = Kind.PYTHON
    parameters: Array = np.empty(0)

    @abstractmethod
    def cost(self, assignment: ArrayLike) -> float:
        """The cost of N values, each 0 or 1; +inf if they are forbidden."""

    @abstractmethod
    def min_marginals(self, incoming: ArrayLike) -> Array:
        """[i, s]: the least of cost(x) + the sum over j ≠ i of incoming[j, x[j]], among x with x[i] = s.

        `incoming` has shape (N, 2), and +inf in it clamps a variable. Leaving a variable's own
        incoming cost out keeps its row meaningful even then.
        """

    def messages(self, incoming: ArrayLike) -> Array:
        """cost(on) − cost(off) to each variable, given the same from each. +inf clamps off, and -inf on.

        A variable that can be neither on nor off gets 0.
        """
        differences = kernel_form(as_numbers(incoming, "Messages"), np.dtype(np.float64))
        if differences.ndim != 1 or (differences.size and np.isnan(differences.min())):
            raise InputError("Messages must be a list of numbers, one for each variable, with no NaN.")
        costs, messages = recycled((len(differences), 2), np.float64), np.empty(len(differences))
        _split(differences, costs)
        _subtract(checked_marginals(self, costs), messages)
        return messages

    def total_cost(self, assignments: Array, starts: Array) -> float:
        """Of many assignments laid end to end. `starts` ends with their total length."""
        return sum((float(self.cost(each)) for each in np.split(assignments, starts[1:-1])), 0.0)

    def require_size(self, size: int) -> None:  # noqa: B027
        """Raise InputError if this potential cannot apply to `size` variables."""

    def automaton(self, size: int) -> Automaton | None:
        """With one, exact solvers take the potential at any size."""
        return None

    def table(self, size: int) -> Array:
        """The cost of every assignment, with an axis for each variable."""
        if automaton := self.automaton(size):
            return automaton.table()
        assignments = np.indices((2,) * size, np.bool_).reshape(size, -1).T
        costs = np.array([self.cost(each) for each in assignments], np.float64)
        require_costs(costs, f"{type(self).__name__}.cost")
        return costs.reshape((2,) * size)

    def cases(self, size: int) -> list[Case]:
        """The potential as the least of some plain ones. Only composites have several."""
        return [Case(self, np.arange(size), {})]


class Compiled(Potential):
    """A built-in potential: its min-marginals come from a kernel that the solvers also call directly."""

    @abstractmethod
    def _compute(self, incoming: Array, marginals: Array, scratch: Scratch) -> None: ...

    @abstractmethod
    def total_cost(self, assignments: Array, starts: Array) -> float: ...

    def cost(self, assignment: ArrayLike) -> float:
        values = as_numbers(assignment, "An assignment")
        if values.ndim != 1 or not ((values == 0) | (values == 1)).all():
            raise InputError("An assignment must be a list of zeros and ones.")
        self.require_size(len(values))
        return self.total_cost(values.astype(np.bool_), np.array([0, len(values)]))

    def min_marginals(self, incoming: ArrayLike) -> Array:
        costs = kernel_form(as_numbers(incoming, "Incoming costs"), np.dtype(np.float64))
        if costs.ndim != 2 or costs.shape[1] != 2:
            raise InputError(f"Incoming costs must have shape (N, 2), not {costs.shape}.")
        require_costs(costs, "The incoming costs")
        self.require_size(len(costs))
        marginals = recycled(costs.shape, np.float64)
        self._compute(costs, marginals, new_scratch(len(costs)))
        return marginals


def checked_marginals(potential: Potential, incoming: Array) -> Array:
    name = f"{type(potential).__name__}.min_marginals"
    marginals = kernel_form(as_numbers(potential.min_marginals(incoming), name), incoming.dtype)
    if marginals.shape != incoming.shape:
        raise InputError(f"{name} must return shape {incoming.shape}, not {marginals.shape}.")
    require_costs(marginals, name)
    return marginals


def as_penalty(penalty: float) -> Array:
    if not 0 <= penalty <= math.inf:
        raise InputError(f"A penalty must be from 0 to +inf, not {penalty!r}.")
    return np.array([penalty], np.float64)


@lean_kernel
def _split(differences: Array, costs: Array) -> None:
    for i in range(len(differences)):
        costs[i, 0], costs[i, 1] = max(-differences[i], 0.0), max(differences[i], 0.0)


@lean_kernel
def _subtract(marginals: Array, messages: Array) -> None:
    for i in range(len(messages)):
        messages[i] = 0.0 if marginals[i, 1] == marginals[i, 0] else marginals[i, 1] - marginals[i, 0]
