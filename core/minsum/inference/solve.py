"""The public entry to inference."""

from collections.abc import Callable
from typing import Unpack

from minsum.cancel import Cancel
from minsum.errors import require_choice
from minsum.inference import LOOPS
from minsum.inference.elimination import TooWide
from minsum.inference.loops import LoopOptions, iterate
from minsum.inference.model import Model, Solution
from minsum.inference.stepping import Solver


def solve(
    model: Model,
    method: str = "auto",
    *,
    loop: str = "auto",
    discard: bool = True,
    on_round: Callable[[Solution], None] | None = None,
    cancel: Cancel | None = None,
    **options: Unpack[LoopOptions],
) -> Solution:
    """The labels of least energy, or the best found with a bound on how good they are.

    `loop="exact"` takes pairwise models of tree-width 2 or less. Each message is one min-sum product by
    `method`; unless `discard` is off, "auto" first drops the states of a cycle that bounds rule out,
    and every method does so for a skip chain.
    The loops in LOOPS take any model, and pass the best so far to `on_round`; see `iterate` for their
    options. `loop="auto"` is exact where it can be, and "trw" otherwise. `loop="cliques"` is for rings
    such as `RingProblem.model`.
    """
    require_choice("loop", loop, ("auto", "exact", "cliques", *LOOPS))
    for name in options:
        require_choice("option", name, LoopOptions.__annotations__)
    solver = Solver(model, method, discard, cancel, loop == "cliques")
    if loop not in LOOPS:
        try:
            while solver.solution is None:
                solver.step()
            return solver.solution
        except TooWide:
            if loop == "exact":
                raise
    for solution in iterate(model, "trw" if loop == "auto" else loop, cancel=cancel, **options):
        if on_round:
            on_round(solution)
    return solution
