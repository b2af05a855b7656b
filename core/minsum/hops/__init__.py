"""High-order potentials over binary variables (Tarlow, Givoni and Zemel), one a file."""

from minsum.hops.before_after import BeforeAfter
from minsum.hops.cardinality import Cardinality
from minsum.hops.cardinality_forms import b_of_n, dirichlet_process, one_of_n, pitman_yor, potts
from minsum.hops.composite import Subset, Switch
from minsum.hops.convex_set import ConvexSet
from minsum.hops.potential import Potential

__all__ = [
    "BeforeAfter",
    "Cardinality",
    "ConvexSet",
    "Potential",
    "Subset",
    "Switch",
    "b_of_n",
    "dirichlet_process",
    "one_of_n",
    "pitman_yor",
    "potts",
]
