"""Ranking, example models and UAI files against other solvers. Usage: python benchmarks/models.py UAI_FOLDER"""

import itertools
import re
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pytoulbar2
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import AffinityPropagation

import minsum
from measuring import ms, side_by_side, verdict

RNG = np.random.default_rng(1)
OPTIMA = {"GeomSurf-7-gm256.uai.xz": 1078.430, "network.uai": -362.0, "pedigree9.uai.xz": 282.997}


def random_ranking(items, preferences):
    return (
        RNG.random(items),
        [RNG.choice(items, 2, replace=False) for _ in range(preferences)],
        10 ** RNG.uniform(-2, 0.5),
    )


def swapped(problem):
    """Sorting, then the best swap of any two items until none helps."""
    order, pairs = problem.by_score, np.array(list(itertools.combinations(range(problem.count), 2)))
    while True:
        trials, rows = np.tile(order, (len(pairs), 1)), np.arange(len(pairs))[:, None]
        trials[rows, pairs] = order[pairs[:, ::-1]]
        best = min(trials, key=problem.energy)
        if problem.energy(best) >= problem.energy(order):
            return problem.energy(order)
        order = best


def ranking():
    cases, exact = [random_ranking(RNG.integers(2, 8), RNG.integers(1, 15)) for _ in range(300)], 0
    for case in cases:
        least = min(map(minsum.RankProblem(*case).energy, map(np.array, itertools.permutations(range(len(case[0]))))))
        exact += minsum.aggregate_ranks(*case).energy <= least + 1e-9
    print(
        f"Ranking up to 7 items: {exact} of {len(cases)} equal exhaustive search",
        verdict(exact >= 0.95 * len(cases), "95%"),
    )
    rows = []
    for case in (random_ranking(50, 100) for _ in range(40)):
        problem, start = minsum.RankProblem(*case), time.perf_counter()
        energy, seconds = minsum.aggregate_ranks(*case).energy, time.perf_counter() - start
        rows.append((seconds, energy, swapped(problem), list(problem.rounds("gemplp"))[-1].energy))
    seconds, ours, swaps, unshaken = np.array(rows).T
    print(
        f"50 items, 100 preferences: median {ms(np.median(seconds))}, worst {ms(seconds.max())};",
        f"mean energy {ours.mean():.2f}",
        f"({unshaken.mean():.2f} before moving runs) against {swaps.mean():.2f};",
        f"worse in {(ours > swaps + 1e-9).sum()}",
        verdict(seconds.max() < 0.1 and (ours <= swaps + 1e-9).all(), "100 ms, never worse"),
    )


def examples():
    page = (Path(__file__).parent.parent / "docs/library.md").read_text(encoding="utf-8")
    names = {"np": np, "minsum": minsum, "hops": minsum.hops, "rng": np.random.default_rng(0)}
    exec(re.search(r"```python\n(def cells_model.*?)```", page, re.DOTALL)[1], names)
    matrices = [RNG.random((n, n)) for n in [10, 30, 100] * 10]
    equal = sum(
        np.isclose(costs[names["b_matching"](costs)].sum(), costs[linear_sum_assignment(costs)].sum())
        for costs in matrices
    )
    times = side_by_side(
        {each.__name__: partial(each, matrices[-1]) for each in (names["b_matching"], linear_sum_assignment)}
    )
    print(f"Matching: {equal} of {len(matrices)} equal scipy's; at 100,", " against ".join(map(ms, times.values())))
    ratios = []
    for n in [30, 60, 100] * 10:
        points = RNG.normal(0, 1, (n, 2)) + RNG.uniform(0, 10, (5, 2))[RNG.integers(5, size=n)]
        costs = ((points[:, None] - points) ** 2).sum(axis=2)
        np.fill_diagonal(costs, np.median(costs))
        fit = partial(AffinityPropagation(affinity="precomputed", preference=-costs[0, 0], random_state=0).fit, -costs)
        peer, rows = fit(), np.arange(n)
        ratios.append(
            costs[rows, names["exemplars"](costs)].sum()
            / costs[rows, peer.cluster_centers_indices_[peer.labels_]].sum()
        )
    times = side_by_side({"ours": partial(names["exemplars"], costs), "peer": fit})
    print(
        f"Clustering's cost over scikit-learn's: mean {np.mean(ratios):.4f}, worst {max(ratios):.4f};",
        f"worse in {sum(ratio > 1 + 1e-9 for ratio in ratios)} of {len(ratios)}; at 100,",
        " against ".join(map(ms, times.values())),
    )


def files(folder):
    for name, optimum in OPTIMA.items():
        model = minsum.read_uai(folder / name)
        found, seconds = minsum.solve(model), side_by_side({"": partial(minsum.solve, model)})[""]
        near = found.energy - optimum <= 0.01 * abs(optimum) and seconds < 10
        bounds = [minsum.solve(model, loop=loop).bound for loop in minsum.LOOPS]
        print(f"{name}: energy {found.energy:.3f}, bound {found.bound:.3f}, optimum {optimum}; {ms(seconds)}", end=" ")
        print(verdict(near and max(bounds) <= optimum + 5e-4, "within 1% in 10 s, and no bound above it"))


def tree_width_two(variables=20, states=200):
    """Each new variable is tied to both ends of an earlier edge. Building the model is not timed for either."""
    for _ in range(3):
        edges, model, peer = [(0, 1)], minsum.Model([states] * variables), pytoulbar2.CFN()
        for variable in range(2, variables):
            edges += [(end, variable) for end in edges[RNG.integers(len(edges))]]
        for variable in range(variables):
            peer.AddVariable(f"x{variable}", range(states))
        for edge in edges:
            costs = RNG.integers(1000, size=(states, states))
            model.add_pairwise(*edge, costs)
            peer.AddFunction(list(edge), costs.ravel().tolist())
        start = time.perf_counter()
        theirs, peer_seconds = peer.Solve()[1], time.perf_counter() - start
        ours, seconds = minsum.solve(model).energy, side_by_side({"": partial(minsum.solve, model)})[""]
        print(f"Tree-width 2: {ours:g} in {ms(seconds)}; toulbar2 {theirs:g} in {ms(peer_seconds)}", end=" ")
        print(verdict(ours == theirs and peer_seconds > 20 * seconds, "equal, 20×"))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    ranking()
    examples()
    files(Path(sys.argv[1]))
    tree_width_two()
