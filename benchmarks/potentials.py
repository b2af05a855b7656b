"""All cardinality messages against numpy's argsort of the same vector. Usage: python benchmarks/potentials.py"""

from functools import partial

import numpy as np

from measuring import ms, side_by_side, verdict
from minsum import hops

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for size in (1000, 1_000_000):
        incoming = rng.normal(size=size)
        potentials = {
            "cardinality": hops.Cardinality(abs(np.arange(size + 1) - size // 4)),
            "convex set": hops.ConvexSet(3.0),
            "before-after": hops.BeforeAfter(3.0),
        }
        calls = {name: partial(potential.messages, incoming) for name, potential in potentials.items()}
        times = side_by_side({"argsort": partial(np.argsort, incoming), **calls}, 3)
        ratio = times["cardinality"] / times["argsort"]
        figures = ", ".join(f"{name} {ms(seconds)}" for name, seconds in times.items())
        print(f"N = {size}: {figures}; cardinality is {ratio:.2f}× argsort", verdict(ratio <= 3, "3×") * (size > 1000))
