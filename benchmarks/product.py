"""The min-sum product against tropical-gemm. Usage: python benchmarks/product.py [PART ...]"""

import sys
import tracemalloc
from functools import partial

import numpy as np
import tropical_gemm

import minsum
from measuring import against_peer, ms, side_by_side, verdict
from minsum_app.workspaces.lab.matrices import distances, snake, uniform

RNG = np.random.default_rng(0)
TYPES = (np.float32, np.float64)


def projections(n):
    """Inner products of random directions in 8 dimensions."""
    first, second, third = RNG.normal(size=(3, n, 8))
    return first @ second.T, second @ third.T


def typed(operands, dtype):
    return tuple(np.array(each, dtype, order="C") for each in operands)


def speed():
    print("auto against tropical-gemm")
    cases = [
        (uniform, 256, 2),
        (uniform, 1024, 20),
        (uniform, 2048, 20),
        (uniform, 4096, 40),
        (snake, 441, 4),
        (snake, 961, 4),
    ]
    cases += [(make, n, 2) for make in (distances, projections) for n in (256, 1024)]
    for make, n, target in cases:
        operands = make(n)
        for dtype in TYPES:
            a, b = typed(operands, dtype)
            ours, peer = against_peer(partial(minsum.min_sum_product, a, b), [(a, b)])
            figures = f"{ms(ours):>9} against {ms(peer):>9}  {peer / ours:5.1f}×"
            print(f"  {make.__name__:12}{n:5} {a.dtype} {figures}", verdict(peer / ours >= target, f"{target}×"))


def small():
    print("small float32 products against tropical-gemm's best way of doing them")
    for n in (32, 64, 128):
        a, b = typed(uniform(n), np.float32)
        ours, peer = against_peer(partial(minsum.min_sum_product, a, b), [(a, b)])
        print(f"  one of {n:3} {ms(ours):>10} against {ms(peer):>10} {peer / ours:5.1f}×", verdict(peer >= ours, "1×"))
    for n in (8, 16, 32, 64):
        a, b = RNG.random((2, 1000, n, n), np.float32)
        multiply = partial(minsum.min_sum_product, a, b)
        batched = partial(tropical_gemm.minplus_matmul_batched_with_argmax, a, b)
        together = tuple(side_by_side({"ours": multiply, "peer": batched}).values())
        in_turn = against_peer(multiply, list(zip(a, b, strict=True)))
        ours, peer = min(together, in_turn, key=lambda times: times[1])
        print(
            f"  1000 of {n:2} {ms(ours):>9} against {ms(peer):>10} {peer / ours:5.1f}×", verdict(peer >= 4 * ours, "4×")
        )
    model, tables = minsum.Model([53] * 150), RNG.random((2, 149, 53, 53), np.float32)
    for step in (1, 2):
        model.add_pairwise(range(150 - step), range(step, 150), tables[step - 1, : 150 - step])
    ours, peer = against_peer(partial(minsum.solve, model), list(zip(*tables[:, :148], strict=True)))
    print(f"  a chain of 148 products of 53 states {ms(ours)} against {ms(peer)}", verdict(peer >= 2 * ours, "2×"))


def argmin():
    print("the time with an argmin over the time without")
    for make, n in ((snake, 289), (uniform, 256), (uniform, 1024)):
        multiply = partial(minsum.min_sum_product, *typed(make(n), np.float32))
        plain, tracked = side_by_side({"plain": multiply, "argmin": partial(multiply, return_argmin=True)}).values()
        print(f"  {make.__name__:12}{n:5} {tracked / plain:.2f}", verdict(tracked <= 1.5 * plain, "1.5"))


def choice():
    print("auto's time over that of the best method, at each size")
    worst = 0.0
    for make in (uniform, snake, distances, projections):
        for dtype in TYPES:
            cells = []
            for n in (16, 32, 64, 128, 200, 256, 360, 441, 512, 729, 1024, 2048)[: 11 if make is snake else 12]:
                a, b = typed(make(n), dtype)
                slow = ("naive", "sorted", "heap", "queue") if n > 64 else ()
                slow += ("scaling",) if n > 256 and make in (distances, projections) else ()
                calls = {m: partial(minsum.min_sum_product, a, b, m) for m in minsum.METHODS if m not in slow}
                times = side_by_side(calls, 0.3)
                worst = max(worst, times["auto"] / min(times.values()))
                cells.append(f"{len(a)}: {times['auto'] / min(times.values()):.2f}")
            print(f"  {make.__name__:12}{a.dtype} ", "  ".join(cells))
    print(f"  worst {worst:.2f}", verdict(worst <= 1.25, "1.25"))


def methods():
    print("time and additions per entry, on uniform float32")
    sizes = (128, 256, 512, 1000, 2000)
    for method in minsum.METHODS:
        cells, counts = [], []
        for n in sizes[: 4 if method in ("naive", "heap") else 5]:
            pairs = [typed(uniform(n), np.float32) for _ in range(5 if n < 1000 or method == "scaling" else 1)]
            counts.append(np.mean([minsum.min_sum_product(*p, method, return_additions=True)[1] for p in pairs]) / n**2)
            seconds = side_by_side({method: partial(minsum.min_sum_product, *pairs[0], method)}, 0.3)[method]
            cells.append(f"{n}: {ms(seconds)}, {counts[-1]:.1f}")
        exponent = np.polyfit(np.log(sizes[: len(counts)]), np.log(counts), 1)[0]
        low, high = {"sorted": (0.45, 0.55), "queue": (0.08, 0.25), "scaling": (0.08, 0.25)}.get(method, (0, 0))
        target = (
            verdict(low < exponent < high, "√n" if method == "sorted" else "log n, which fits as n^0.16 here")
            if high
            else ""
        )
        print(f"  {method:8}", " | ".join(cells), f"| additions grow as n^{exponent:.2f}", target)


def memory():
    print("auto's peak memory beyond its result, over the size of the operands")
    for make in (uniform, distances):
        for n in (1024, 4096):
            a, b = typed(make(n), np.float32)
            tracemalloc.start()
            c = minsum.min_sum_product(a, b)
            share = (tracemalloc.get_traced_memory()[1] - c.nbytes) / (a.nbytes + b.nbytes)
            tracemalloc.stop()
            print(f"  {make.__name__:12}{n:5} {share:.2f}", verdict(share <= 4, "4"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, small, argmin, choice, methods, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
