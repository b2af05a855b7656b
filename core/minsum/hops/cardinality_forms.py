"""Cardinality potentials that have names."""

import math

import numpy as np

from minsum.errors import InputError
from minsum.hops.cardinality import Cardinality
from minsum.hops.potential import as_penalty


def b_of_n(b: int, n: int, at_most: bool = False) -> Cardinality:
    """Exactly, or at most, b of n variables are on."""
    if b not in range(n + 1):
        raise InputError(f"b must be a whole number from 0 to {n}, not {b!r}.")
    counts = np.arange(n + 1)
    return Cardinality(np.where(counts <= b if at_most else counts == b, 0, np.inf))


def one_of_n(n: int) -> Cardinality:
    """Exactly one is on, so that n binary variables stand for one variable with n labels."""
    return b_of_n(1, n)


def potts(n: int, penalty: float, per_variable: float = math.inf) -> Cardinality:
    """The generalised Potts model: free if all n agree, else `penalty`.

    A finite `per_variable` charges that much for each dissenter, up to `penalty`.
    """
    dissenters = np.minimum(np.arange(n + 1), np.arange(n, -1, -1))
    costs = np.zeros(n + 1)
    costs[1:-1] = np.minimum(dissenters[1:-1] * as_penalty(per_variable), as_penalty(penalty))
    return Cardinality(costs)


def pitman_yor(n: int, concentration: float, discount: float) -> Cardinality:
    """A prior on the size k of one cluster: −log(concentration × Γ(k − discount) / Γ(1 − discount)).

    An empty cluster is free. In the full process, each further cluster also raises the concentration
    by the discount; that depends on the number of clusters, and is a Cardinality on their indicators.
    """
    if not 0 < concentration < math.inf or not 0 <= discount < 1:
        raise InputError("The concentration must be positive, and the discount at least 0 and under 1.")
    growth = np.concatenate([[1.0, concentration], np.arange(1, n) - discount])
    return Cardinality(-np.log(growth[: n + 1]).cumsum())


def dirichlet_process(n: int, concentration: float) -> Cardinality:
    """A prior on the size k of one cluster: −log(concentration × (k − 1)!), and free if it is empty."""
    return pitman_yor(n, concentration, 0.0)
