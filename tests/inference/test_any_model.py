"""`auto` on models with any factors: junction trees within the budget, and the search beyond it."""

import itertools

import numpy as np
import pytest

import minsum
import potentials
from minsum import hops
from minsum.inference.exact import junction_tree
from minsum.inference.search.feasibility import Outcome, hard_rules, satisfy
from potentials import random_costs


def random_model(rng, count, with_potentials=True):
    """With the energy of every labelling, from the factors' definitions."""
    domains = rng.choice([1, 2, 2, 2, 2, 2, 2, 3] if count > 6 else [1, 2, 2, 3, 5], count)
    model, grid = minsum.Model(domains), np.indices(domains)
    energies, forbidden = np.zeros(domains), rng.choice([0, 0.1, 0.3])
    for _ in range(rng.integers(2 * count)):
        binary = rng.permutation(np.flatnonzero(domains == 2))
        if with_potentials and len(binary) and rng.random() < 0.3:
            scope = binary[: rng.integers(1, len(binary) + 1)]
            potential, cost = potentials.any_potential(rng, len(scope))
            model.add_potential(potential, scope)
            assignments = itertools.product((0, 1), repeat=len(scope))
            table = np.reshape([cost(np.array(each)) for each in assignments], domains[scope])
        else:
            scope = rng.permutation(count)[: rng.integers(1, 5)]
            model.add_table(scope, table := random_costs(rng, domains[scope], forbidden))
        energies += table[tuple(grid[scope])]
    return model, energies


@pytest.mark.parametrize("count", range(1, 13))
def test_small_models_are_proved_optimal_or_impossible(count):
    rng = np.random.default_rng(count)
    for _ in range(25):
        model, energies = random_model(rng, count)
        solution = minsum.solve(model)
        assert solution.energy == solution.bound == pytest.approx(energies.min())
        assert solution.optimal == (energies.min() < np.inf) != solution.impossible
        for variable, marginal in enumerate(minsum.min_marginals(model)):
            assert marginal == pytest.approx(np.moveaxis(energies, variable, 0).reshape(len(marginal), -1).min(axis=1))


@pytest.mark.parametrize("seed", range(40))
def test_beyond_the_budget_the_search_is_still_right_about_what_is_possible(monkeypatch, seed):
    monkeypatch.setattr(junction_tree, "MOST_ENTRIES", 0)
    model, energies = random_model(np.random.default_rng(seed), 10)
    solution = minsum.solve(model, rounds=1)
    assert solution.bound - 1e-9 <= energies.min() == pytest.approx(solution.energy)
    assert solution.feasible != solution.impossible


@pytest.mark.parametrize("seed", range(60))
def test_backtracking_finds_allowed_labels_exactly_when_there_are_some(seed):
    rng = np.random.default_rng(seed)
    model, energies = random_model(rng, 9, with_potentials=False)
    model.add_unary(0, np.where(np.arange(model.domains[0]) == 1, np.inf, 0))
    if rules := hard_rules(model):
        outcome, labels = satisfy(rules, rng.random(model.domains.sum()), 1e9, None)
        possible = energies[np.arange(model.domains[0]) != 1].min() < np.inf
        assert outcome == (Outcome.FOUND if possible else Outcome.NONE_EXISTS)
        assert (model.energy(labels) < np.inf) == possible


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("states", [7, 33, 53, 100])
def test_one_compiled_call_agrees_with_the_products(dtype, states):
    rng, model = np.random.default_rng(states), minsum.Model([states] * 12)
    model.add_unary(np.arange(12), rng.integers(50, size=(12, states)).astype(dtype))
    for reach in (1, 2):
        model.add_pairwise(
            np.arange(12 - reach), np.arange(reach, 12), rng.integers(999, size=(states, states)).astype(dtype)
        )
    assert minsum.solve(model).energy == minsum.solve(model, "naive").energy


def test_large_potentials_are_exact_through_their_automata():
    costs, model = np.random.default_rng(0).normal(size=150), minsum.Model([2] * 150)
    model.add_unary(range(150), np.c_[np.zeros(150), costs])
    model.add_potential(hops.ConvexSet(), range(150))
    model.add_potential(hops.b_of_n(20, 150), range(150))
    solution = minsum.solve(model)
    assert solution.optimal and solution.energy == pytest.approx(np.convolve(costs, np.ones(20), "valid").min())


def queens(size):
    model, cells = minsum.Model([2] * size**2), np.arange(size**2).reshape(size, size)
    model.add_potential(hops.one_of_n(size), np.r_[cells, cells.T])
    for line in (board.diagonal(offset) for board in (cells, cells[::-1]) for offset in range(2 - size, size - 1)):
        model.add_potential(hops.Cardinality([0, 0] + [np.inf] * (len(line) - 1)), line)
    return model


@pytest.mark.parametrize("size", [3, 8, 14])
def test_queens_on_binary_variables(size):
    solution = minsum.solve(queens(size))
    assert solution.impossible if size == 3 else solution.optimal and solution.labels.sum() == size


@pytest.mark.parametrize("size", [8, 20])
def test_queens_as_one_variable_a_row(size):
    model, gaps = minsum.Model([size] * size), abs(np.arange(size) - np.arange(size)[:, None])
    for first, second in itertools.combinations(range(size), 2):
        model.add_pairwise(first, second, np.where((gaps == 0) | (gaps == second - first), np.inf, 0))
    assert minsum.solve(model).optimal


def test_exact_refuses_a_model_over_the_budget_and_auto_improves_on_the_loop():
    rng, model = np.random.default_rng(0), minsum.Model([3] * 60)
    pairs = np.array([pair for pair in itertools.combinations(range(60), 2) if rng.random() < 0.25])
    model.add_table(pairs, rng.normal(size=(len(pairs), 3, 3)))
    for refusing in (lambda: minsum.solve(model, loop="exact"), lambda: minsum.min_marginals(model)):
        with pytest.raises(minsum.InputError, match="junction tree may have"):
            refusing()
    loop, searched = minsum.solve(model, effort=0), minsum.solve(model, effort=0.1)
    assert loop.bound == searched.bound < searched.energy < loop.energy and not searched.optimal


def test_a_model_owns_its_costs():
    model, costs = minsum.Model([3] * 3), np.empty(3)
    for variable in range(3):
        costs[:] = np.arange(3) != variable
        model.add_unary(variable, costs)
    assert minsum.solve(model).labels.tolist() == [0, 1, 2]


def test_a_factor_added_to_a_skip_chain_counts():
    model = minsum.SkipChainProblem("the cat sat").model
    before = minsum.solve(model).labels[4]
    model.add_unary(4, 100.0 * (np.arange(model.domains[4]) == before))
    assert minsum.solve(model).labels[4] != before


@pytest.mark.parametrize(
    "options",
    [
        {"loop": "trw", "damping": 0.9},
        {"loop": "gemplp", "method": "dense"},
        {"loop": "trw", "discard": False},
        {"loop": "trw", "effort": 2},
        {"loop": "exact", "decoder": list},
        {"damping": 0.9},
    ],
)
def test_no_option_is_silently_ignored(options):
    with pytest.raises(minsum.InputError, match="does not apply"):
        minsum.solve(minsum.Model([2]), **options)
