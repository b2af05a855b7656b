"""`minsum solve`: the labels of least energy for a UAI model."""

import json as json_format
import math
import sys
import time
from pathlib import Path
from typing import Any

import minsum
from minsum.formats.uai import evidence_beside
from minsum_app.timing.racing import duration

INFEASIBLE = 3


def run(model: Path, evidence: Path | None, no_evidence: bool, loop: str, json: bool, **options: Any) -> int:
    observed = None if no_evidence else evidence or evidence_beside(model)
    read = minsum.read_uai(model, observed or False)
    if observed:
        print(f"minsum: With the evidence in {observed.name}.", file=sys.stderr)
    start = time.perf_counter()
    found = minsum.solve(read, loop=loop, **options)
    seconds = time.perf_counter() - start
    if json:
        energy, bound = (value + 0.0 if math.isfinite(value) else None for value in (found.energy, found.bound))
        fields = {"labels": found.labels.tolist(), "energy": energy, "bound": bound, "optimal": bool(found.optimal)}
        print(json_format.dumps(fields | {"impossible": found.impossible, "rounds": found.rounds, "seconds": seconds}))
    elif found.feasible:
        print("Labels:", *found.labels.tolist())
        verdict = ": optimal" if found.optimal else ""
        print(f"Energy {found.energy:.6f}, bound {found.bound:.6f}{verdict}. {duration(seconds)}")
    elif found.impossible:
        print("No labels have a probability above zero. That is proved.")
    else:
        print(f"No labels with a probability above zero were found, though some may exist. Bound {found.bound:.6f}.")
    return 0 if found.feasible else INFEASIBLE
