"""`dense` against the processor's own rate of add-and-min, on one core. Usage: python benchmarks/peak.py

The peak is that of a loop which touches no memory: the same vector steps, on registers alone.
"""

from functools import partial

import numba
import numpy as np

import minsum
from measuring import side_by_side, verdict
from minsum.msp.vectors import PANEL_BYTES, REGISTERS, load, no_winners, panel_of, relax, store

STEPS, ROWS = 2_000_000, REGISTERS // 8


@numba.njit
def registers_only(values):
    a = b = c = d = panel_of(values, 1e30)
    row, none, entry = load(values, 0, a), no_winners(None, a), values[0]
    for _ in range(STEPS):
        # Each takes another's value as its row, so that nothing can be worked out ahead of the loop.
        a, b, c, d = (
            relax(a, none, b, entry, 0)[0],
            relax(b, none, c if ROWS == 4 else a, entry, 0)[0],
            relax(c, none, d, entry, 0)[0],
            relax(d, none, a, entry, 0)[0],
        )
    store(values, 0, relax(a, none, row, entry, 0)[0])


minsum.set_threads(1)
for dtype in (np.float32, np.float64):
    lanes, (a, b) = PANEL_BYTES // dtype().itemsize, np.random.default_rng(0).random((2, 1024, 1024)).astype(dtype)
    calls = {
        "peak": partial(registers_only, np.ones(lanes, dtype)),
        "dense": partial(minsum.min_sum_product, a, b, "dense"),
    }
    times = side_by_side(calls, 3)
    peak, dense = STEPS * ROWS * lanes / times["peak"] / 1e9, 1024**3 / times["dense"] / 1e9
    print(
        f"{a.dtype}: {dense:.0f} of {peak:.0f} billion a second, {dense / peak:.0%}",
        verdict(dense >= 0.8 * peak, "80%"),
    )
