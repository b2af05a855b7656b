"""A sum of costs over discrete variables, and what a solver says about it."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_indices, as_numbers, require_costs
from minsum.cancel import Cancel
from minsum.errors import InputError

if TYPE_CHECKING:
    from minsum.hops import Potential

# A solver that asks for each product: it yields (A, B), is sent their product, and returns the labels.
Steps = Generator[tuple[Array, Array], Array, Array]
MOST_STATES = 1 << 28
MEETS = 1e-7  # A bound this near the energy, relative to it, proves it optimal.
_STRETCH = 1 << 15


class Tables(NamedTuple):
    """A batch of factors of one shape: factor f costs `costs[f][labels[scopes[f]]]`."""

    scopes: Array
    costs: Array


class Potentials(NamedTuple):
    """A batch of factors with one potential: factor f is on `variables[starts[f] : starts[f + 1]]`."""

    potential: "Potential"
    variables: Array
    starts: Array


@dataclass(frozen=True)
class Solution:
    labels: Array
    energy: float  # Of `labels`; +inf if they break a hard rule.
    bound: float  # No labelling has a lower energy.
    optimal: bool
    additions: int = 0  # Sums formed by exact inference.
    rounds: int = 0  # Of an outer loop.
    # Where the loop ended, for a warm start: an array for each batch of tables, then of potentials.
    messages: tuple[Array, ...] = field(default=(), repr=False)

    @property
    def feasible(self) -> bool:
        """Whether the labels satisfy every hard factor. If not, none were found; see `impossible`."""
        return self.energy < math.inf

    @property
    def impossible(self) -> bool:
        """Whether it is proved that no labels satisfy every hard factor."""
        return self.bound == math.inf

    @classmethod
    def proved(cls, model: "Model", labels: Array, additions: int) -> "Solution":
        """From an exact solver."""
        energy = model.energy(labels)
        return cls(labels, energy, energy, energy < math.inf, additions)

    def settled(self, tolerance: float) -> bool:
        """Whether the bound leaves no more than this share of the energy to gain."""
        return self.optimal or self.impossible or self.energy - self.bound <= tolerance * abs(self.bound)

    def improved_to(self, model: "Model", labels: Array) -> "Solution":
        """With other labels under the same bound."""
        energy = model.energy(labels)
        better = replace(self, labels=labels, energy=energy, bound=min(self.bound, energy))
        return replace(better, optimal=better.settled(MEETS))


class Model:
    """Variables 0, 1, ..., each taking a label from 0 to its domain size less one.

    Every `add_` method takes one factor, or arrays of variables for a batch of them, whose costs
    are then stacked along a first axis or shared. Factors on the same variables add up. The model keeps
    its own copy of the costs.
    """

    def __init__(self, domains: ArrayLike) -> None:
        self.domains = as_indices(domains, "Domain sizes")
        if self.domains.ndim != 1 or (self.domains < 1).any():
            raise InputError("A model needs a list of domain sizes, one for each variable and each at least 1.")
        if self.domains.sum(dtype=np.float64) > MOST_STATES:
            raise InputError(f"A model may have up to {MOST_STATES:,} states in all.")
        self.tables: list[Tables] = []
        self.potentials: list[Potentials] = []
        # Bounds for one kind of model, which give the steps that solve what they leave. A new factor voids them.
        self.discarder: Callable[[Cancel | None], tuple[Steps, int]] | None = None
        self._one_size = bool((self.domains == self.domains[:1]).all())

    def __len__(self) -> int:
        return len(self.domains)

    @property
    def dtype(self) -> np.dtype[Any]:
        """float32 if all costs are, else float64."""
        return np.result_type(np.float32, *{batch.costs.dtype for batch in self.tables})

    def add_unary(self, variable: ArrayLike, costs: ArrayLike) -> None:
        """`costs[x]` is paid when the variable has label x."""
        self.add_table(as_indices(variable, "Variables")[..., None], costs)

    def add_pairwise(self, first: ArrayLike, second: ArrayLike, costs: ArrayLike) -> None:
        """`costs[x, y]` is paid when `first` has label x and `second` has label y."""
        if np.shape(first) != np.shape(second):
            raise InputError("A batch of pairs needs as many first variables as second ones.")
        self.add_table(np.stack([first, second], axis=-1), costs)

    def add_table(self, variables: ArrayLike, costs: ArrayLike, *, check: bool = True, copy: bool = True) -> None:
        """`costs` has an axis for each variable. `check=False` skips the search for NaN and -inf.

        `copy=False` hands a large array over, which must then never change.
        """
        scopes, table = self._scopes(variables), as_numbers(costs, "Costs")
        if not len(scopes):
            return
        shape = tuple(self.domains[scopes[0]].tolist())
        if not self._one_size and (self.domains[scopes] != shape).any():
            raise InputError("The factors of one batch must have the same domain sizes.")
        if table.shape not in (shape, (len(scopes), *shape)):
            raise InputError(f"Costs on variables {scopes[0].tolist()} need shape {shape}, not {table.shape}.")
        if table.dtype not in (np.float32, np.float64):
            if table.dtype.kind in "iu" and max(int(table.max()), -int(table.min())) > 2**53:
                raise InputError("Integer costs may be up to 2**53 in size. Use +inf to forbid a label.")
            table = table.astype(np.float64)
        elif copy:
            shared = table.shape != shape and table.strides[0] == 0
            table = np.array(table[0] if shared else table, order="C")
        if check:
            require_costs(table, "The table")
        if table.shape == shape:
            table = np.broadcast_to(table, (len(scopes), *shape))
        self.tables.append(Tables(scopes, table))
        self.discarder = None

    def add_potential(self, potential: "Potential", variables: ArrayLike, lengths: ArrayLike | None = None) -> None:
        """A potential from `minsum.hops` on binary variables, in the order given.

        With `lengths`, `variables` holds the scopes of a batch end to end, and they may differ in size.
        """
        if lengths is None:
            scopes = self._scopes(variables)
            flat, sizes = scopes.ravel(), np.full(len(scopes), scopes.shape[1])
        else:
            flat, sizes = (
                self._scopes(as_indices(variables, "Variables").reshape(-1, 1)).ravel(),
                as_indices(lengths, "Lengths"),
            )
            if sizes.ndim != 1 or (sizes < 1).any() or sizes.sum() != len(flat):
                raise InputError("Lengths must be positive, and add up to the number of variables listed.")
            keys = np.repeat(np.arange(len(sizes)) * len(self), sizes) + flat
            _require_distinct(np.sort(keys, kind="stable")[None])
        if (self.domains[flat] != 2).any():
            raise InputError("High-order potentials take binary variables. Use hops.one_of_n to encode others.")
        for size in np.unique(sizes).tolist():
            potential.require_size(size)
        if len(sizes):
            self.potentials.append(Potentials(potential, flat, np.concatenate([[0], sizes.cumsum()])))
            self.discarder = None

    def accepts(self, labels: Array) -> bool:
        """Whether there is a label for each variable, within its domain."""
        return labels.shape == self.domains.shape and bool(((labels >= 0) & (labels < self.domains)).all())

    def energy(self, labels: ArrayLike) -> float:
        """The sum of all costs, in float64 and apart from any solver."""
        chosen = as_indices(labels, "Labels")
        if not self.accepts(chosen):
            raise InputError(f"Expected {len(self)} labels, each within its variable's domain.")
        # A stretch at a time, so that the indices stay in the cache.
        stretches = (
            (scopes[at : at + _STRETCH], costs[at : at + _STRETCH])
            for scopes, costs in self.tables
            for at in range(0, len(scopes), _STRETCH)
        )
        paid = (costs[np.arange(len(scopes)), *chosen[scopes].T] for scopes, costs in stretches)
        total = sum((float(each.sum(dtype=np.float64)) for each in paid), 0.0)
        return total + sum(
            each.potential.total_cost(chosen[each.variables] > 0, each.starts) for each in self.potentials
        )

    def _scopes(self, variables: ArrayLike) -> Array:
        scopes = np.atleast_2d(as_indices(variables, "Variables"))
        if scopes.ndim != 2 or not scopes.shape[1]:
            raise InputError("Give a factor's variables as a list, and a batch's as a list of such lists.")
        if scopes.size and (scopes.min() < 0 or scopes.max() >= len(self)):
            raise InputError(f"Variables are numbered from 0 to {len(self) - 1}.")
        _require_distinct(np.sort(scopes) if scopes.shape[1] > 2 else scopes)
        return scopes


def _require_distinct(sorted_scopes: Array) -> None:
    if (sorted_scopes[:, 1:] == sorted_scopes[:, :-1]).any():
        raise InputError("A factor cannot name the same variable twice.")
