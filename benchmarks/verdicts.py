"""How often point matching gives the right verdict. Usage: python benchmarks/verdicts.py [FIRST_SEED] [PART ...]"""

import sys
import time

import numpy as np

import minsum
import patterns
from measuring import ms, verdict

CASES = 200
EVERY_OPTION = {"scale": (0.5, 2), "mirror": True, "elastic": True}


def report(name, trial, first_seed, least=0.0, most=1.0, cases=CASES):
    """`trial(rng)` says whether one case went as named."""
    start = time.perf_counter()
    count = sum(bool(trial(np.random.default_rng([first_seed + number, 7]))) for number in range(cases))
    target = verdict(least <= count / cases <= most, f"{least:.0%}" if least else f"{most:.0%}")
    print(f"  {name:52}{count:4} of {cases}, {ms((time.perf_counter() - start) / cases):>8} each", target)


def absent(seed):
    print("found, though it is not there")
    for m, outliers in ((6, 0), (10, 0), (10, 30), (30, 0), (200, 0)):

        def trial(rng, m=m, outliers=outliers):
            return minsum.match_points(*patterns.mirrored(rng, m, outliers)).found

        report(f"a mirror image of {m} points, with {outliers} more", trial, seed, most=0.01)
    settings = [(m, n, {}) for m, n in ((5, 5), (10, 10), (10, 30), (30, 30), (300, 300))]
    settings += [(10, 10, {"scale": None}), (30, 100, {"scale": None}), (10, 10, EVERY_OPTION), (30, 30, EVERY_OPTION)]
    for m, n, options in settings:

        def trial(rng, m=m, n=n, options=options):
            return minsum.match_points(*patterns.unrelated(rng, m, n), **options).found

        cases = CASES // (2 if "elastic" in options else 1)
        report(f"{m} unrelated points among {n} {', '.join(options)}", trial, seed, most=0.01, cases=cases)


def copies(seed):
    print("found by match_points, and every copy and no other by match_all")
    for m, outliers, width in ((12, 100, 100), (12, 0, 100), (8, 100, 100), (20, 400, 300)):

        def first(rng, m=m, outliers=outliers, width=width):
            return minsum.match_points(*patterns.copies(rng, rng.integers(2, 11), m, outliers, width)).found

        def every(rng, m=m, outliers=outliers, width=width):
            count = rng.integers(2, 11)
            matches = minsum.match_all(*patterns.copies(rng, count, m, outliers, width))
            return sorted(np.median(each.indices) // m for each in matches) == list(range(count))

        report(f"2 to 10 copies of {m} points, with {outliers} more", first, seed, least=0.98)
        report("    all of them", every, seed, least=0.95)


def is_right(match, truth):
    return match.found and patterns.accuracy(match.indices, truth) > 0.8


def overlap(seed):
    print("found and right, with 20% overlap")
    for n in (50, 100, 400, 2000):
        for corner, scale in ((False, (1, 1)), (True, (1, 1)), (False, None)):

            def trial(rng, n=n, corner=corner, scale=scale):
                template, scene, truth = patterns.overlapping(rng, n, 0.2, corner)
                return is_right(minsum.match_points(template, scene, scale), truth)

            name = f"{n} points, at a {'corner' if corner else 'side'}{', at any scale' * (not scale)}"
            report(name, trial, seed, least=0.98, cases=CASES // (4 if n > 1000 else 1))


def motions(seed):
    print("the stars are taken, and the fixed pixels shown")
    for moving, fixed in ((30, 20), (12, 10), (300, 200)):

        def trial(rng, moving=moving, fixed=fixed):
            match = minsum.match_points(*patterns.two_motions(rng, moving, fixed))
            return is_right(match, np.r_[:moving, [-1] * fixed]) and match.alternatives

        report(f"{moving} stars and {fixed} pixels", trial, seed, least=0.98)


def widening(seed):
    print("still found by a wider search, if a narrow one finds it clearly")
    scenes = {
        "even": lambda rng: rng.uniform(0, 1000, (400, 2)),
        "clumped": lambda rng: np.vstack([patterns.clumps(rng, 6, 50, 3) * 10, rng.uniform(0, 1000, (100, 2))]),
    }
    for name, draw in scenes.items():
        for scale in ((0.5, 2), (0.1, 10), None):

            def trial(rng, draw=draw, scale=scale):
                scene = draw(rng)
                rows = rng.choice(np.argsort(np.hypot(*(scene - rng.uniform(0, 1000, 2)).T))[:60], rng.integers(8, 30))
                template = patterns.moved(rng, scene[np.unique(rows)], 1, 1 / 1.3)
                template[: len(template) // 5] += rng.normal(0, 40, (len(template) // 5, 2))
                clear = minsum.match_points(template, scene, (1.25, 1.35)).evidence > 12
                return not clear or minsum.match_points(template, scene, scale).found

            report(f"{name} scene, scales {scale or 'open'}", trial, seed, least=0.99)


def large(seed):
    print("with every option on, among 10,000 points")
    rng = np.random.default_rng(seed)
    scene = rng.uniform(0, 10_000, (10_000, 2))
    minsum.match_points(scene[:20] + 1, scene[:200], **EVERY_OPTION)
    for m, width in ((20, 2000), (200, 3000), (10_000, 10_000)):
        rows = rng.permutation(np.flatnonzero((scene < width).all(axis=1)))[:m]
        present = patterns.moved(rng, scene[rows] * (1, -1), 1, 0.7)
        for name, template in (("there", present), ("absent", rng.uniform(0, width, (m, 2)))):
            for scale in ((0.5, 2), None):
                start = time.perf_counter()
                match = minsum.match_points(template, scene, **EVERY_OPTION | {"scale": scale})
                seconds, right = (
                    time.perf_counter() - start,
                    is_right(match, rows) if name == "there" else not match.found,
                )
                text = f"{m:,} points, {name}, scales {scale or 'open'}: {'right' if right else 'WRONG'}, {ms(seconds)}"
                print(f"  {text}", verdict(right and seconds < 5, "5 s"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (absent, copies, overlap, motions, widening, large)}
    for part in sys.argv[2:] or parts:
        parts[part](int(sys.argv[1]) if sys.argv[1:] else 0)
