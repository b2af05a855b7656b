import math

import numpy as np
import pytest

import minsum
import potentials
from minsum import hops


@pytest.mark.parametrize("kind", ["cardinality", "convex_set", "before_after", "subset", "switch"])
def test_costs_marginals_and_messages_match_brute_force(kind):
    rng = np.random.default_rng(0)
    for size in [*range(1, 8)] * 12 + [8, 9, 10, 11, 12]:
        potential, cost = getattr(potentials, kind)(rng, size)
        for assignment in rng.integers(0, 2, (5, size)):
            assert potential.cost(assignment) == cost(assignment)

        incoming = potentials.random_costs(rng, (size, 2), rng.choice([0, 0.15]))
        assert np.allclose(potential.min_marginals(incoming), potentials.enumerate_marginals(cost, incoming))

        messages = potentials.random_costs(rng, size, rng.choice([0, 0.3])) * rng.choice([-1, 1], size)
        off, on = potentials.enumerate_marginals(cost, np.maximum(np.c_[-messages, messages], 0)).T
        with np.errstate(invalid="ignore"):
            assert np.allclose(potential.messages(messages), np.where(on == off, 0, on - off))


@pytest.mark.parametrize("size", [41, 300, 6000])
@pytest.mark.parametrize("spread", [1, 1e-9, 0])
def test_many_close_messages_are_sorted_exactly(size, spread):
    incoming = spread * np.random.default_rng(size).normal(size=size) + (spread < 1)
    ordered, b = np.sort(incoming), size // 3
    expected = -np.where(incoming <= ordered[b - 1], ordered[b], ordered[b - 1])
    assert np.allclose(hops.b_of_n(b, size).messages(incoming), expected, rtol=0, atol=1e-10 if spread == 1 else 2e-12)


def test_named_forms_have_their_costs():
    inf = math.inf
    assert hops.one_of_n(3).parameters.tolist() == [inf, 0, inf, inf]
    assert hops.b_of_n(2, 3, at_most=True).parameters.tolist() == [0, 0, 0, inf]
    assert hops.potts(3, 5).parameters.tolist() == [0, 5, 5, 0]
    assert hops.potts(6, 5, per_variable=2).parameters.tolist() == [0, 2, 4, 5, 4, 2, 0]
    assert np.exp(-hops.dirichlet_process(4, 3).parameters) == pytest.approx([1, 3, 3, 6, 18])
    weights = [2 * math.gamma(k - 0.25) / math.gamma(0.75) for k in (1, 2, 3)]
    assert np.exp(-hops.pitman_yor(3, 2, 0.25).parameters) == pytest.approx([1, *weights])


def test_a_potential_written_in_python_gets_messages_for_free():
    parity = potentials.Table(lambda x: 3.0 * (x.sum() % 2))
    assert parity.messages([-1, 5]).tolist() == [3, -1]


def test_an_error_in_a_part_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        hops.Switch([potentials.Table(lambda x: 1 // 0), hops.ConvexSet()]).messages([0, 1, 2])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: hops.Cardinality([0, 1]).messages([1, 2]), "need 3"),
        (lambda: hops.Cardinality([0, np.nan]), "nan"),
        (lambda: hops.ConvexSet(-1), "penalty"),
        (lambda: hops.ConvexSet().messages([np.nan]), "NaN"),
        (lambda: hops.ConvexSet().cost([0, 2]), "zeros and ones"),
        (lambda: hops.BeforeAfter().messages([1, 2, 3]), "odd"),
        (lambda: hops.Switch([hops.ConvexSet()] * 3), "2, 4, 8"),
        (lambda: hops.Subset(hops.ConvexSet(), [0, 5]).messages([1, 2]), "Place 5"),
        (lambda: hops.b_of_n(4, 3), "from 0 to 3"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(minsum.InputError, match=message):
        mistake()
