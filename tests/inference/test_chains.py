import itertools

import numpy as np
import pytest

import minsum
from minsum.inference.exact.chain import chain_marginals
from minsum.inference.exact.skip_chain import Links, SkipChain


def all_labellings(model):
    return [(model.energy(labels), labels) for labels in itertools.product(*map(range, model.domains))]


def random_skip_chain(rng, places, states):
    links = Links(rng.exponential(2, (states, states)), rng.normal(0, rng.choice([0.3, 1, 3]), (states, states)))
    unary, guess = rng.choice([1, 4, 8]) + rng.random((places, states)), rng.integers(states, size=places)
    unary[rng.random(unary.shape) < 0.1] = np.inf
    unary[np.arange(places), guess] = 0
    return SkipChain(unary, links, guess)


@pytest.mark.parametrize("seed", range(20))
def test_chain_gives_every_min_marginal(seed):
    rng = np.random.default_rng(seed)
    model = minsum.Model(rng.integers(1, 4, rng.integers(1, 6)))
    starts, count = np.r_[0, model.domains.cumsum()], len(model)
    unary = rng.integers(3, size=starts[-1]).astype(float)  # Whole numbers, for ties.
    tables = [rng.integers(3, size=model.domains[i : i + 2]).astype(float) for i in range(count - 1)]
    for i in range(count):
        model.add_unary(i, unary[starts[i] : starts[i + 1]])
    for i, table in enumerate(tables):
        model.add_pairwise(i, i + 1, table)
    marginals = chain_marginals(starts, unary, np.concatenate([[], *(table.ravel() for table in tables)]))
    labellings = all_labellings(model)
    for i, size in enumerate(model.domains):
        for state in range(size):
            assert marginals[starts[i] + state] == min(energy for energy, labels in labellings if labels[i] == state)


@pytest.mark.parametrize("method", minsum.METHODS)
def test_skip_chain_equals_brute_force(method):
    rng = np.random.default_rng(len(method))
    for _ in range(8):
        model = random_skip_chain(rng, rng.integers(1, 6), rng.integers(2, 5))
        for discard in (True, False):
            found = minsum.solve(model, method, discard=discard)
            assert found.optimal
            assert found.energy == pytest.approx(min(all_labellings(model))[0], abs=1e-4)


def test_discarding_keeps_the_optimum_of_large_alphabets():
    rng = np.random.default_rng(0)
    for _ in range(100):
        model = random_skip_chain(rng, rng.integers(1, 25), rng.integers(2, 140))
        assert minsum.solve(model).energy == pytest.approx(minsum.solve(model, discard=False).energy, abs=1e-3)
