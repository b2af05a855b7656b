"""The public entry to inference, and how it chooses a solver."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import cached_property
from typing import TypedDict, Unpack

from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.inference.exact.junction_tree import JunctionTree
from minsum.inference.loops.iteration import GEMPLP, TRW, MaxProduct, require_limits
from minsum.inference.model import Model, Solution
from minsum.inference.products import CliqueLoop, Discarding, Elimination
from minsum.inference.search.improving import searched
from minsum.inference.solver import Decoder, Options, Solver
from minsum.msp import METHODS

_FEW_STATES = 128  # Up to here no product method beats brute force, and one compiled call does all the products.
_QUICK_SUMS, _QUICK_FACTORS = 1 << 25, 20_000  # A larger junction tree waits, in case a loop proves its answer first.
_USUAL = Options()


class Tuning(TypedDict, total=False):
    start: Solution | None
    rounds: int
    tolerance: float
    damping: float
    decoder: Decoder | None
    effort: float


class Exact(Solver):
    """The quickest of the exact solvers that applies."""

    takes = Elimination.takes

    @cached_property
    def junction_tree(self) -> JunctionTree:
        return JunctionTree(self.model, self.options)

    @cached_property
    def by_products(self) -> list[Solver]:
        return [Discarding(self.model, self.options), Elimination(self.model, self.options)]

    @cached_property
    def candidates(self) -> list[Solver]:
        discarding, elimination = self.by_products
        if self.options.method != "auto":
            return self.by_products
        if self.model.domains.max(initial=0) <= _FEW_STATES:
            return [discarding, self.junction_tree, elimination]
        return [discarding, elimination, self.junction_tree]

    @property
    def refusal(self) -> str:
        if any(not each.refusal for each in self.candidates):
            return ""
        return (self.junction_tree if self.options.method == "auto" else self.candidates[-1]).refusal

    def solutions(self) -> Iterator[Solution]:
        return next(each for each in self.candidates if not each.refusal).solutions()


class Auto(Exact):
    """Exact where that is quick. Otherwise a loop and, if it proves nothing, a larger tree or else a search."""

    takes = Exact.takes | TRW.takes

    @property
    def refusal(self) -> str:
        return "" if self.options.method == "auto" else super().refusal

    def solutions(self) -> Iterator[Solution]:
        if quick := next((each for each in self.candidates if self._is_quick(each)), None):
            yield from quick.solutions()
            return
        for best in TRW(self.model, self.options).solutions():
            yield best
        if best.settled(self.options.tolerance) or not self.options.effort:
            return
        if not self.junction_tree.refusal:
            yield from (replace(each, rounds=best.rounds) for each in self.junction_tree.solutions())
        else:
            yield from searched(self.junction_tree, best)

    def _is_quick(self, solver: Solver) -> bool:
        if solver is not self.junction_tree:
            return not solver.refusal
        links = sum(batch.scopes.size for batch in self.model.tables) + sum(
            len(each.variables) for each in self.model.potentials
        )
        tree = self.junction_tree.tree if links <= 2 * _QUICK_FACTORS else None
        return bool(tree and (tree.sums <= _QUICK_SUMS or tree.widest <= 3))


SOLVERS: dict[str, type[Solver]] = {
    "auto": Auto,
    "exact": Exact,
    "cliques": CliqueLoop,
    "max-product": MaxProduct,
    "gemplp": GEMPLP,
    "trw": TRW,
}


def solve(
    model: Model,
    method: str = "auto",
    *,
    loop: str = "auto",
    discard: bool = True,
    on_round: Callable[[Solution], None] | None = None,
    cancel: Cancel | None = None,
    **tuning: Unpack[Tuning],
) -> Solution:
    """The labels of least energy, or the best found with a bound on how good they are.

    `loop="auto"` proves its answer for any model whose junction tree fits the budget. Beyond that it runs "trw",
    searches for labels that obey the hard rules, and improves them by solving parts of the model exactly. `effort`
    scales how long it searches, and 0 stops at the loop. `loop="exact"` refuses such a model instead.

    On a pairwise model of tree-width 2 or less, each message is one min-sum product by `method`. Unless `discard` is
    off, "auto" first drops the states of a cycle that bounds rule out, and every method does so for a skip chain.

    The loops in LOOPS take any model; see `iterate` for their options. `loop="cliques"` is for rings such as
    `RingProblem.model`. `on_round` gets each answer on the way. An option that the solver has no use for is an error.
    """
    require_choice("loop", loop, SOLVERS)
    require_choice("method", method, METHODS)
    for name in tuning:
        require_choice("option", name, Tuning.__annotations__)
    options = Options(method, discard, cancel=cancel, **tuning)
    require_limits(options)
    solver = SOLVERS[loop](model, options)
    for field in fields(Options):
        value, usual = getattr(options, field.name), getattr(_USUAL, field.name)
        if field.name not in solver.takes | {"cancel"} and value is not usual and (usual is None or value != usual):
            raise InputError(f"The option {field.name} does not apply to the solver {loop!r}.")
    if solver.refusal:
        raise InputError(solver.refusal)
    for solution in solver.solutions():
        if on_round:
            on_round(solution)
    return solution
