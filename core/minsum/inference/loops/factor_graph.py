"""A model laid out for the outer loops' kernels.

All loops keep one kind of state: the cost that each variable has *lent* to each of its factors. What
it has not lent is its residual. Lending changes no labelling's energy, so the least of every residual
plus the least of every factor is always a lower bound.

Costs on a variable are kept as differences from its label 0, so a binary variable needs one number.
A table on two binary variables is a *pair*: one coupling, paid when both are on. Any other factor is
joined to its variables by *links*. Hard rules cost `forbidden`, a finite price that no labelling which
obeys them can reach, so messages stay finite.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import types
from numba.extending import overload

from minsum.arrays import Array
from minsum.hops.program import Program
from minsum.jit import index32, inline

_Step = TypeVar("_Step", bound=Callable[..., Any])


class Mode(IntEnum):
    """How a sweep through the variables gets a factor's messages."""

    SMALL = 0  # Computed afresh at each of its variables.
    LINE = 1  # A convex set that runs in the sweep's order, and is carried along with it.
    WIDE = 2  # Too large for either: updated between sweeps.
    COUNT = 3  # A wide cardinality with convex costs: one price for being on is all that it needs.


PAIR_END = np.dtype([("coupling", np.float64), ("other", np.uint32), ("partner", np.uint32)])
LINK = np.dtype(
    [(name, np.uint32) for name in ("variable", "factor", "slot", "place")]  # Slot in `lent`; place in the factor.
    + [(name, np.uint8) for name in ("mode", "has_later", "has_earlier")],
    align=True,
)
FACTOR = np.dtype([("mode", np.int64), ("potential", np.int64), ("table", np.int64), ("penalty", np.float64)])


class FactorGraph(NamedTuple):
    offsets: Array  # Where each variable's differences begin.
    bases: Array  # The cost of label 0.
    unary: Array
    shares: Array  # Of its belief, what a variable lends to each factor that a sweep has yet to finish.
    pair_starts: Array  # Two groups a variable: towards earlier variables, and towards later ones.
    pair_ends: Array  # Grouped by variable, as the links are.
    link_starts: Array
    links: Array
    factors: Array  # `potential` is -1 for a table.
    member_starts: Array
    members: Array  # The links of each factor, in its own order.
    tables: Array
    program: Program  # None if there are only pairs; see `on_links`.
    ceiling: float  # No labelling that obeys the hard rules costs more.
    forbidden: float


def on_links(step: _Step) -> _Step:
    """For a step that takes the graph first. A graph of pairs alone never runs it, so for those it is not compiled."""

    def choose(graph: Any, *_: Any) -> Callable[..., Any]:
        absent = isinstance(graph[FactorGraph._fields.index("program")], types.NoneType)
        return (lambda graph, *_: 0) if absent else (lambda graph, *arguments: step(graph, *arguments))

    def either(graph: FactorGraph, *arguments: Any) -> Any:
        return step(graph, *arguments)

    overload(either, strict=False, jit_options={"forceinline": True, "_nrt": False})(choose)
    return cast(_Step, either)


@inline
def ends_of(graph: FactorGraph, variable: int, later: bool) -> range:
    """A variable's ends of the pairs whose other variable is later, or earlier."""
    group = index32(2 * variable + later)
    return range(graph.pair_starts[group], graph.pair_starts[index32(group + 1)])
