"""`minsum solve`: the labels of least energy for a UAI model."""

import json as json_format
import math
import time
from pathlib import Path

import minsum
from minsum_app.racing import duration

INFEASIBLE = 3


def run(model: Path, loop: str, method: str, rounds: int, json: bool) -> int:
    read, start = minsum.read_uai(model), time.perf_counter()
    found = minsum.solve(read, method, loop=loop, rounds=rounds)
    seconds = time.perf_counter() - start
    if json:
        energy, bound = (value + 0.0 if math.isfinite(value) else None for value in (found.energy, found.bound))
        fields = {"labels": found.labels.tolist(), "energy": energy, "bound": bound, "optimal": bool(found.optimal)}
        print(json_format.dumps(fields | {"rounds": found.rounds, "seconds": seconds}))
    elif found.feasible:
        print("Labels:", *found.labels.tolist())
        verdict = ": optimal" if found.optimal else ""
        print(f"Energy {found.energy:.6f}, bound {found.bound:.6f}{verdict}. {duration(seconds)}")
    else:
        print(f"No labels with a probability above zero were found. Bound {found.bound:.6f}.")
    return 0 if found.feasible else INFEASIBLE
