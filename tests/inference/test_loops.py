import itertools

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment, linprog

import minsum
import potentials
from minsum import hops
from minsum.inference.loops.iteration import _Passing
from potentials import random_costs

every_loop = pytest.mark.parametrize("loop", minsum.LOOPS)


def least_energy(model):
    return min(map(model.energy, itertools.product(*map(range, model.domains))))


def random_model(rng, scopes, count, forbidden):
    model = minsum.Model(rng.choice([1, 2, 2, 2, 2, 2, 2, 3], count))
    for variable, size in enumerate(model.domains):
        model.add_unary(variable, random_costs(rng, size, forbidden / 2))
    for scope in scopes:
        if (model.domains[scope] == 2).all() and rng.random() < 0.7:
            potential, _ = potentials.any_potential(rng, len(scope))
            model.add_potential(potential, np.sort(scope) if rng.random() < 0.5 else scope)
        else:
            model.add_table(scope, random_costs(rng, model.domains[scope], forbidden))
    return model


def loopy_model(rng):
    count = rng.integers(4, 8)
    scopes = [rng.permutation(count)[: rng.choice([2, 2, 2, 3, 4])] for _ in range(rng.integers(3, 8))]
    return random_model(rng, scopes, count, rng.choice([0, 0.15]))


def tree_model(rng):
    scopes, count = [], 1
    while count < 6:
        fresh = rng.integers(1, 4)
        scopes.append(rng.permutation([rng.integers(count), *range(count, count + fresh)]))
        count += fresh
    names = rng.permutation(count)
    return random_model(rng, [names[scope] for scope in scopes if rng.random() < 0.9], count, rng.choice([0, 0.15]))


def binary_pairwise(rng, count, pairs):
    model = minsum.Model([2] * count)
    model.add_unary(np.arange(count), rng.random((count, 2)))
    model.add_table(pairs, 2 * rng.random((len(pairs), 2, 2)))
    return model


@every_loop
def test_the_optimum_lies_between_bound_and_energy(loop):
    rng, feasible, found, optimal = np.random.default_rng(0), 0, 0, 0
    for _ in range(100):
        model = loopy_model(rng)
        solution, best = minsum.solve(model, loop=loop, rounds=60), least_energy(model)
        assert -np.inf < solution.bound <= best <= solution.energy == model.energy(solution.labels)
        assert not solution.optimal or solution.energy == pytest.approx(best)
        feasible += best < np.inf
        found += solution.feasible
        optimal += solution.feasible and solution.energy == pytest.approx(best)
    assert found >= 0.97 * feasible and optimal >= 0.85 * feasible


@every_loop
def test_trees_are_solved_exactly(loop):
    rng = np.random.default_rng(1)
    for _ in range(80):
        model = tree_model(rng)
        solution, best = minsum.solve(model, loop=loop), least_energy(model)
        assert solution.energy == pytest.approx(best) and solution.optimal == (best < np.inf)


@pytest.mark.parametrize("potential", [hops.b_of_n(70, 200), hops.ConvexSet(), hops.BeforeAfter()])
def test_a_wide_factor_full_of_ties_is_decoded_exactly(potential):
    costs = np.random.default_rng(2).integers(0, 2, (200, 2)) * 1.0
    model = minsum.Model([2] * 200)
    model.add_unary(np.arange(200), costs)
    model.add_potential(potential, np.arange(200))
    assert minsum.solve(model).energy == (potential.min_marginals(costs) + costs)[0].min()


@pytest.mark.parametrize("loop", ["gemplp", "trw"])
def test_the_bound_of_each_round_never_falls(loop):
    rng = np.random.default_rng(3)
    for _ in range(60):
        model = loopy_model(rng)
        if least_energy(model) < np.inf:
            passing = _Passing(model, None, None)
            bounds = [passing.advance(loop, 0.5, number) or passing.bound() for number in range(1, 20)]
            assert np.diff(bounds).min() > -1e-7


def linear_relaxation(model):
    """Over the local polytope: a variable for each node being on, and for both ends of each pair."""
    (_, unary), (pairs, tables) = model.tables
    costs, count, rows = np.r_[unary[:, 1] - unary[:, 0], np.zeros(len(pairs))], len(unary), []
    for number, ((i, j), table) in enumerate(zip(pairs, tables, strict=True)):
        x, y, both = np.eye(len(costs))[[i, j, count + number]]
        costs += (table[1, 0] * (x - both) + table[0, 1] * (y - both)) + table[1, 1] * both
        costs += table[0, 0] * (both - x - y)
        rows += [both - x, both - y, x + y - both]
    return linprog(costs, rows, [0, 0, 1] * len(pairs), bounds=(0, 1)).fun + unary[:, 0].sum() + tables[:, 0, 0].sum()


@pytest.mark.parametrize("loop", ["gemplp", "trw"])
def test_dual_loops_reach_the_linear_relaxation(loop):
    rng = np.random.default_rng(4)
    for count in (5, 8, 12, 20, 40) * 4:
        pairs = [pair for pair in itertools.combinations(range(count), 2) if rng.random() < 5 / count]
        model = binary_pairwise(rng, count, pairs)
        assert minsum.solve(model, loop=loop).bound == pytest.approx(linear_relaxation(model), rel=1e-4)


@pytest.mark.parametrize("size", [6, 40])
def test_max_product_finds_the_best_assignment(size):
    costs, cells = np.random.default_rng(5).random((size, size)), np.arange(size * size).reshape(size, size)
    model = minsum.Model([2] * size**2)
    model.add_unary(cells.ravel(), np.c_[np.zeros(size**2), costs.ravel()])
    model.add_potential(hops.one_of_n(size), np.r_[cells, cells.T])
    assert minsum.solve(model, loop="max-product").energy == pytest.approx(costs[linear_sum_assignment(costs)].sum())
    assert (
        minsum.solve(model, loop="trw", rounds=20).feasible and minsum.solve(model, loop="gemplp", rounds=20).feasible
    )


@every_loop
def test_an_impossible_model_says_so(loop):
    model = minsum.Model([2] * 3)
    model.add_potential(hops.one_of_n(2), [[0, 1], [1, 2], [2, 0]])
    solution = minsum.solve(model, loop=loop)
    assert not solution.feasible and not solution.optimal and solution.energy == np.inf


@pytest.fixture
def grid():
    cells = np.arange(400).reshape(20, 20)
    pairs = np.r_[np.c_[cells[:-1].ravel(), cells[1:].ravel()], np.c_[cells[:, :-1].ravel(), cells[:, 1:].ravel()]]
    model = minsum.Model([2] * 400)
    model.add_unary(cells.ravel(), np.random.default_rng(6).normal(size=(400, 2)))
    model.add_table(pairs, [[0, 1], [1, 0]])
    return model


@pytest.mark.parametrize("loop", ["gemplp", "trw"])
def test_rounds_are_reported_and_a_warm_start_saves_them(loop, grid):
    reports = []
    cold = minsum.solve(grid, loop=loop, on_round=reports.append)
    assert cold.optimal and [report.rounds for report in reports] == list(range(1, cold.rounds + 1))
    assert cold.rounds > 3 and minsum.solve(grid, loop=loop, start=cold).rounds == 1


def test_a_loop_can_be_cancelled(grid):
    cancel = minsum.Cancel()
    with pytest.raises(minsum.Cancelled):
        minsum.solve(grid, loop="trw", cancel=cancel, on_round=lambda _: cancel.set())


def test_an_error_in_a_potential_reaches_the_caller(grid):
    grid.add_potential(potentials.Table(lambda x: np.nan), [0, 1])
    with pytest.raises(minsum.InputError, match=r"Table\.min_marginals holds nan"):
        minsum.solve(grid, loop="trw")
    with pytest.raises(minsum.InputError, match=r"Table\.cost holds nan"):
        minsum.solve(grid)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((hops.ConvexSet(), [0, 2]), "binary"),
        ((hops.one_of_n(3), [0, 1]), "need 3"),
        ((hops.ConvexSet(), [0, 1, 1], [1, 2]), "twice"),
        ((hops.ConvexSet(), [0, 1], [3]), "add up"),
    ],
)
def test_misplaced_potentials_are_named(arguments, message):
    with pytest.raises(minsum.InputError, match=message):
        minsum.Model([2, 2, 3]).add_potential(*arguments)
