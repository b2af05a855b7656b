import itertools

import numpy as np
import pytest

import minsum
from minsum.inference.exact.ring import as_ring, surviving_states
from potentials import random_costs


def least_energy(model):
    total = np.zeros(model.domains)
    grid = np.indices(model.domains)
    for scopes, batch in model.tables:
        for scope, costs in zip(scopes, batch, strict=True):
            total += costs[tuple(grid[scope])]
    return total.min()


def model_on(rng, domains, edges, forbidden=0.0):
    model = minsum.Model(domains)
    for variable, size in enumerate(domains):
        model.add_unary(variable, random_costs(rng, size, forbidden))
    for edge in edges:
        first, second = rng.permutation(edge)
        model.add_pairwise(first, second, random_costs(rng, (domains[first], domains[second]), forbidden))
    return model


def partial_two_tree(rng, count):
    edges = [(0, 1)]
    for variable in range(2, count):
        edges += [(variable, end) for end in edges[rng.integers(len(edges))]]
    names = rng.permutation(count)
    return [names[list(edge)] for edge in edges + edges[:1] if rng.random() < 0.85]


def cycle(rng, count):
    names = rng.permutation(count)
    return list(zip(names, np.roll(names, 1), strict=True))


@pytest.mark.parametrize("method", minsum.METHODS)
@pytest.mark.parametrize("topology", [partial_two_tree, cycle])
def test_solve_matches_brute_force(method, topology):
    rng = np.random.default_rng(0)
    for _ in range(300 if method == "auto" else 40):
        count = rng.integers(3, 8)
        model = model_on(rng, rng.integers(1, 6, count), topology(rng, count), rng.choice([0, 0.1, 0.4]))
        solution, best = minsum.solve(model, method), least_energy(model)
        assert solution.energy == model.energy(solution.labels) == pytest.approx(best)
        assert solution.bound == solution.energy
        assert solution.optimal == solution.feasible == (best < np.inf)


def batched_ring(unary, tables):
    model, places = minsum.Model([unary.shape[1]] * len(unary)), np.arange(len(unary))
    model.add_unary(places, unary)
    model.add_pairwise(places, np.roll(places, -1), tables)
    return model


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", ["random", "tied", "frustrated", "forbidden", "offset"])
def test_discarding_keeps_the_optimum(dtype, kind):
    rng = np.random.default_rng(1)
    for count, size in itertools.product((3, 5, 14, 40), (2, 17, 45)):
        unary = rng.integers(0, 50, (count, size)) * 1.0
        tables = rng.integers(0, 3 if kind == "tied" else 1000, (count, size, size)) * 1.0
        if kind == "frustrated":  # Each step wants the next label, so the cheapest paths never close.
            tables += 5000 * (1 - np.roll(np.eye(size), 1, axis=1))
        if kind == "forbidden":
            tables[rng.random(tables.shape) < 0.8] = np.inf
        if kind == "offset":
            tables += rng.integers(-(10**5), 10**5, (count, 1, 1))
        model = batched_ring(unary.astype(dtype), tables.astype(dtype))
        assert minsum.solve(model).energy == minsum.solve(model, "naive").energy


def test_discarding_leaves_few_states_and_copies_no_table():
    rng = np.random.default_rng(2)
    tables = rng.random((40, 60, 60), np.float32)
    model = batched_ring(rng.random((40, 60), np.float32), tables)
    ring = as_ring(model)
    assert ring.tables is model.tables[1].costs
    assert surviving_states(ring, None)[0].sum() < 50


def test_two_separate_cycles_are_not_taken_for_one():
    model = model_on(np.random.default_rng(3), [3] * 6, [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)])
    assert minsum.solve(model).energy == pytest.approx(least_energy(model))


def test_models_with_nothing_to_multiply():
    assert minsum.solve(minsum.Model([])).energy == 0
    model = minsum.Model([3, 2])
    model.add_unary(0, [4, -1, 2])
    assert minsum.solve(model).labels.tolist() == [1, 0]


def test_a_shared_table_serves_a_batch():
    model = minsum.Model([2] * 3)
    model.add_pairwise([0, 1], [1, 2], [[5, 1], [2, 7]])
    assert model.energy([0, 1, 0]) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: minsum.Model([2, 0]), "at least 1"),
        (lambda model: minsum.Model([2.5]), "whole"),
        (lambda model: model.add_unary(2, [0, 0]), "numbered"),
        (lambda model: model.add_unary(-1, [0, 0, 0]), "numbered"),
        (lambda model: model.add_unary(0, [0, np.nan]), "nan"),
        (lambda model: model.add_unary([0, 1], [0, 0]), "same domain"),
        (lambda model: model.add_pairwise(0, 1, np.zeros((3, 2))), r"shape \(2, 3\)"),
        (lambda model: model.add_pairwise(0, 0, np.zeros((2, 2))), "twice"),
        (lambda model: model.energy([0, 3]), "domain"),
        (lambda model: minsum.solve(model, lop="trw"), "Unknown option"),
        (lambda model: minsum.solve(model, "fast"), "Unknown method"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(minsum.InputError, match=message):
        change(minsum.Model([2, 3]))


def test_a_product_method_needs_a_narrow_model():
    model = model_on(np.random.default_rng(4), [2] * 4, itertools.combinations(range(4), 2))
    with pytest.raises(minsum.InputError, match="tree-width 2"):
        minsum.solve(model, "queue")


@pytest.fixture
def ring_model():
    rng = np.random.default_rng(5)
    return batched_ring(rng.random((8, 20), np.float32), rng.random((8, 20, 20), np.float32))


def test_a_race_within_its_budget_compares_whole_solves(ring_model):
    *earlier, last = minsum.race(ring_model, budget=60)
    assert last.final and last.whole and not any(standings.final for standings in earlier)
    assert [timing.method for timing in last.timings] == [*minsum.METHODS, "auto"]
    assert all(timing.agrees for timing in last.timings)
    assert last.timings[0].additions == 6 * 20**3 + 20**2
    assert last.timings[0].speedup == 1


def test_a_race_past_its_budget_compares_the_same_first_products(ring_model):
    (standings,) = minsum.race(ring_model, budget=0)
    assert standings.final and not standings.whole and standings.products == 1
    assert standings.timings[0].additions == standings.timings[1].additions == 20**3
    assert standings.timings[-1].whole and standings.timings[-1].agrees


def test_cancel_stops_a_solve_and_a_race(ring_model):
    cancel = minsum.Cancel()
    running = minsum.race(ring_model, cancel=cancel)
    next(running)
    cancel.set()
    with pytest.raises(minsum.Cancelled):
        next(running)
    with pytest.raises(minsum.Cancelled):
        minsum.solve(ring_model, cancel=cancel)


@pytest.mark.parametrize("method", ["auto", "dense"])
@pytest.mark.parametrize("reach", [1, 2])
def test_rounding_does_not_build_up_along_a_float32_chain(method, reach):
    rng, count, energies = np.random.default_rng(0), 6000, []
    unary, pairs = 100 + rng.random((count, 3), np.float32), rng.random((reach, count, 3, 3), np.float32)
    for dtype in (np.float32, np.float64):
        model = minsum.Model([3] * count)
        model.add_unary(range(count), unary.astype(dtype))
        for step in range(1, reach + 1):
            model.add_pairwise(range(count - step), range(step, count), pairs[step - 1, step:].astype(dtype))
        energies.append(minsum.solve(model, method).energy)
    assert energies[0] == pytest.approx(energies[1], abs=0.01)
