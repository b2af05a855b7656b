"""Random potentials, each with its cost written out from the definition."""

import itertools

import numpy as np

from minsum import hops


class Table(hops.Potential):
    """A potential as a user might write one: any cost, by enumeration."""

    def __init__(self, cost):
        self._cost = cost

    def cost(self, assignment):
        return self._cost(np.asarray(assignment, int))

    def min_marginals(self, incoming):
        return enumerate_marginals(self._cost, incoming)


def enumerate_marginals(cost, incoming):
    count = len(incoming)
    assignments = np.array(list(itertools.product((0, 1), repeat=count)))
    costs, paid = np.array([cost(x) for x in assignments]), incoming[np.arange(count), assignments]
    totals = [costs + np.delete(paid, i, axis=1).sum(axis=1) for i in range(count)]
    return np.array([[totals[i][assignments[:, i] == state].min() for state in (0, 1)] for i in range(count)])


def random_costs(rng, shape, forbidden):
    costs = rng.integers(-4, 5, shape) if rng.random() < 0.5 else rng.normal(size=shape)
    return np.where(rng.random(shape) < forbidden, np.inf, costs)


def cardinality(rng, size):
    costs = random_costs(rng, size + 1, rng.choice([0, 0.3, 0.7]))
    return hops.Cardinality(costs), lambda x: costs[x.sum()]


def convex_set(rng, size):
    penalty = rng.choice([0.5, 2, np.inf])
    return hops.ConvexSet(penalty), lambda x: penalty if "0" in "".join(map(str, x)).strip("0") else 0


def before_after(rng, size):
    penalty, half = rng.choice([0.5, 2, np.inf]), size // 2
    if not half:
        return convex_set(rng, size)

    def cost(x):
        return penalty if any(x[i] and x[half + j] for i in range(half) for j in range(i + 1)) else 0

    potential = hops.BeforeAfter(penalty)
    return (hops.Subset(potential, range(size - 1)) if size % 2 else potential), cost


def written_in_python(rng, size):
    costs = random_costs(rng, (2,) * size, 0.2)
    return Table(lambda x: costs[tuple(x)]), lambda x: costs[tuple(x)]


def subset(rng, size):
    places = rng.permutation(size)[: rng.integers(1, size + 1)]
    potential, cost = any_potential(rng, len(places))
    return hops.Subset(potential, places), lambda x: cost(x[places])


def switch(rng, size):
    if size < 2:
        return cardinality(rng, size)
    switches = rng.integers(1, min(3, size))
    parts, costs = zip(*(any_potential(rng, size - switches) for _ in range(2**switches)), strict=True)
    return hops.Switch(parts), lambda x: costs[int("".join(map(str, x[:switches])), 2)](x[switches:])


def any_potential(rng, size):
    makers = [cardinality, convex_set, before_after, subset, switch] + [written_in_python] * int(size <= 3)
    return rng.choice(makers)(rng, size)
