"""Times every product method on one model, side by side."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.inference.model import Model
from minsum.inference.products import ByProducts, CliqueLoop, Discarding, Elimination
from minsum.inference.solver import Options
from minsum.msp import METHODS
from minsum.msp.dispatch import min_sum_product
from minsum.msp.pairs import compile_pairs, may_pay


@dataclass(frozen=True)
class Timing:
    method: str
    discard: bool
    seconds: float
    additions: int
    whole: bool  # A whole solve, and not only the first products.
    agrees: bool | None  # With `naive`; None while there is nothing to compare with.
    speedup: float  # Over `naive`. For a whole solve against a part of `naive`'s, a lower bound.


@dataclass(frozen=True)
class Standings:
    timings: tuple[Timing, ...]  # One for each of METHODS, then "auto" with discarding where there is any.
    products: int  # How many products each method has computed.
    final: bool

    @property
    def whole(self) -> bool:
        return all(timing.whole for timing in self.timings)


class _Runner:
    def __init__(self, model: Model, method: str, discard: bool, cancel: Cancel | None, cliques: bool) -> None:
        self.method, self.discard = method, discard
        options = Options(method, discard, cancel=cancel)
        kinds: list[type[ByProducts]] = [CliqueLoop] if cliques else [Discarding, Elimination]
        start = time.perf_counter()
        for kind in kinds:
            self.solver = kind(model, options)
            if not self.solver.refusal:
                break
        else:
            raise InputError(self.solver.refusal)
        self.seconds = time.perf_counter() - start
        self.agrees: bool | None = True

    def step(self) -> None:
        start = time.perf_counter()
        self.solver.step()
        self.seconds += time.perf_counter() - start

    def finish(self) -> float:
        while self.solver.solution is None:
            self.step()
        return self.solver.solution.energy

    def timing(self, baseline: float) -> Timing:
        whole = self.solver.solution is not None
        speedup = baseline / self.seconds
        return Timing(self.method, self.discard, self.seconds, self.solver.additions, whole, self.agrees, speedup)


def compile_method(method: str, dtype: np.dtype[np.floating]) -> None:
    """Make sure that a later product by this method spends no time on compiling."""
    # Ties and no ties take different kernels, and "auto" may take either of two methods.
    for tiny in (np.ones((2, 2), dtype), np.arange(4, dtype=dtype).reshape(2, 2)):
        for each in ("dense", "pruned") if method == "auto" else (method,):
            min_sum_product(tiny, tiny, each)


def race(
    model: Model, *, budget: float = 5.0, cliques: bool = False, cancel: Cancel | None = None
) -> Iterator[Standings]:
    """Solve the model afresh with every method in step, and yield the standings after each product.

    Stops at the last product that fits into `budget` seconds, so all methods have always done the
    same work. "auto" with discarding has no such steps, and is always timed on the whole solve.
    `cliques` races the clique loop in place of exact inference; it has no discarding.
    """
    for method in METHODS:
        compile_method(method, model.dtype)
    if may_pay(int(model.domains.max(initial=0)), model.dtype):
        compile_pairs(model.dtype)
    _Runner(model, "auto", True, cancel, cliques).finish()  # Compiles whatever else this model needs.

    discarding = None if cliques else _Runner(model, "auto", True, cancel, cliques)
    if discarding:
        discarding.finish()
        discarding.agrees = None
    runners = [_Runner(model, method, False, cancel, cliques) for method in METHODS]
    naive, products, final = runners[0], 0, False
    while not final:
        for runner in runners:
            runner.step()
            runner.agrees = runner.agrees and np.array_equal(runner.solver.product, naive.solver.product)
        products += naive.solver.product.size > 0
        spent = sum(runner.seconds for runner in runners)
        final = naive.solver.solution is not None or spent * (products + 1) / products > budget
        timings = [runner.timing(naive.seconds) for runner in runners]
        if final and discarding:
            # Past the budget, "auto" goes on alone and untimed, to check the discarding against.
            reference = (naive if naive.solver.solution else runners[-1]).finish()
            discarding.agrees = math.isclose(discarding.finish(), reference, rel_tol=16 * np.finfo(model.dtype).eps)
        if discarding:
            timings.append(discarding.timing(naive.seconds))
        yield Standings(tuple(timings), products, final)
