"""Point matching. Usage: python benchmarks/match.py FOLDER [PART ...]

FOLDER holds house.csv (the CMU House landmarks) and stars.csv (the Bright Star Catalogue).
"""

import sys
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import minsum
import patterns
from measuring import ms, peer_products, side_by_side, verdict
from minsum.inference.loops.cliques import pass_round_ring
from ransac import assign, ransac

CASES = 200
FAMILIES = {"clutter": {}, "20% missing": {"missing": 0.2}, "any scale": {"scale": (0.5, 2.0)}}


def evaluate(matcher, cases):
    """Percent correct, false matches for missing points, and median seconds."""
    matcher(*cases[0][:2])
    scores, false, times = [], 0, []
    for template, scene, truth, _ in cases:
        start = time.perf_counter()
        indices = matcher(template, scene)
        times.append(time.perf_counter() - start)
        scores.append(patterns.accuracy(indices, truth))
        false += np.count_nonzero(indices[truth < 0] >= 0)
    return 100 * np.mean(scores), false, float(np.median(times))


def ours(template, scene, **options):
    return minsum.match_points(template, scene, **options).indices


def rigid(_):
    print("percent correct: ours, under the true transform, RANSAC; false matches; median time")
    for name, family in FAMILIES.items():
        scale = family.get("scale", (1.0, 1.0))
        for n, m in ((n, m) for n in (100, 400, 1000) for m in (12, 20)):
            cases = list(patterns.clutter(m, n, CASES, **family))
            ideal = 100 * np.mean([patterns.accuracy(assign(at, scene, 12), truth) for _, scene, truth, at in cases])
            own, peer = evaluate(partial(ours, scale=scale), cases), evaluate(partial(ransac, scale=scale), cases)
            met = own[0] >= ideal - 0.5 and 2 * own[2] <= peer[2] and (own[1] < peer[1] or not peer[1])
            figures = f"{own[0]:.1f} {ideal:.1f} {peer[0]:.1f}; {own[1]} {peer[1]}; {ms(own[2])} {ms(peer[2])}"
            print(f"  {name:12}n={n:<5}m={m} {figures}, {peer[2] / own[2]:.1f}×", verdict(met, "0.5, fewer, 2×"))


def elastic(data):
    print("elastic, percent correct: ours, with the engine's step left out, RANSAC; our median time")
    sets = [
        (f"{name}, gap {gap}", list(patterns.house(data, gap, 100, outliers)), target)
        for name, outliers, targets in (("house", 0, (99, 99, 99, 99, 97)), ("in clutter", 30, (97, 97, 97, 85, 85)))
        for gap, target in zip((10, 30, 50, 70, 90), targets, strict=True)
    ]
    for name, cases, target in [*sets, ("bent by 15", list(patterns.clutter(30, 150, 100, bend=15)), 0)]:
        own, plain = (evaluate(partial(ours, elastic=True, engine=engine), cases) for engine in (True, False))
        peer = evaluate(partial(ransac, viewpoint=True), cases)
        figures = f"{own[0]:.1f} {plain[0]:.1f} {peer[0]:.1f}; {ms(own[2])}"
        print(f"  {name:20}{figures}", verdict(own[0] >= target, str(target)) if target else "")


def generated(_):
    print("elastic, on generated objects and outlines: percent correct, without the engine, found, median time")
    sets = [
        (f"{shape}, {degrees}°", list(patterns.viewpoints(degrees, 40, shape)))
        for shape in ("dome", "corner", "cloud")
        for degrees in (20, 40, 60)
    ]
    for name, cases in sets + [
        (f"outline, by {bend}", list(patterns.bent_outlines(bend, 40))) for bend in (10, 20, 30)
    ]:
        own, plain = (evaluate(partial(ours, elastic=True, engine=engine), cases) for engine in (True, False))
        found = sum(minsum.match_points(*case[:2], elastic=True).found for case in cases)
        print(f"  {name:20}{own[0]:.1f} {plain[0]:.1f}; {found} of 40; {ms(own[2])}", verdict(own[0] >= 95, "95"))


def absent(_):
    print(f"reported as found, of {CASES} scenes without the pattern, and of as many with it")
    settings = [(m, n, {}) for m in (12, 20) for n in (100, 400, 1000)]
    for m, n, options in [*settings, (12, 400, {"scale": (0.5, 2.0)}), (20, 100, {"elastic": True})]:
        cases = list(patterns.clutter(m, n, CASES + 1, scale=options.get("scale", (1.0, 1.0))))
        wrong, right = (
            sum(minsum.match_points(cases[at + shift][0], cases[at][1], **options).found for at in range(CASES))
            for shift in (1, 0)
        )
        print(f"  m={m} n={n:<5}{options or ''!s:24}{wrong}, {right}", verdict(wrong <= 2, "2"))


def structured(_):
    print(f"reported as found, of {CASES} pairs of unrelated sets that share a structure")
    for name, draw in patterns.STRUCTURED.items():
        wrong = sum(minsum.match_points(*draw(np.random.default_rng(seed))).found for seed in range(CASES))
        print(f"  {name:20}{wrong}")


def stars(data):
    cases, match = list(patterns.stars(data, CASES)), partial(minsum.match_points, scale=(0.9, 1.1))
    found = sum(match(template, scene).found for template, scene, _, _ in cases)
    score, _, seconds = evaluate(lambda *case: match(*case).indices, cases)
    print(f"15 stars among 1,000: found in {found} of {CASES}, {score:.1f}% correct, {ms(seconds)}")


def large(_):
    template, scene, truth, _ = next(patterns.clutter(60, 10_000, 1))
    tracemalloc.start()
    start, match = time.perf_counter(), minsum.match_points(template, scene)
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    figures = f"found: {match.found}, {patterns.accuracy(match.indices, truth):.0%} correct, {ms(seconds)}"
    print(f"60 points among 10,000: {figures}, {peak / 1e6:.0f} MB", verdict(peak < 1e9, "1 GB"))


def ring(_):
    print("the ring model at m = 20, n = 400, against the same rounds on tropical-gemm")

    def on_peer(model, multiply):
        steps = pass_round_ring(model)
        try:
            a, b = next(steps)
            while True:
                product = multiply(a, b)
                a, b = steps.send(np.asarray(product[0] if isinstance(product, tuple) else product).reshape(a.shape))
        except StopIteration as end:
            return model.energy(end.value)

    for number, (template, scene, _, _) in enumerate(patterns.clutter(20, 400, 3)):
        model = minsum.RingProblem(template, scene).model
        peers = {name: partial(on_peer, model, each) for name, each in peer_products(np.float32).items()}
        solve = partial(minsum.solve, model, loop="cliques")
        energies = {solve(method).energy for method in minsum.METHODS if not number} | {
            call() for call in peers.values()
        }
        times = side_by_side({"ours": solve, **peers})
        own, peer, same = times.pop("ours"), min(times.values()), energies == {solve().energy}
        print(
            f"  {ms(own)} against {ms(peer)}, {peer / own:.1f}×; same energy: {same}",
            verdict(same and peer >= 10 * own, "10×"),
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rigid, elastic, generated, absent, structured, stars, large, ring)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
