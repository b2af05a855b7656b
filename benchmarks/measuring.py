"""What all benchmarks share: timing side by side, the peer product, and reporting against targets."""

import subprocess
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import tropical_gemm


def side_by_side(calls: Mapping[str, Callable[[], object]], seconds: float = 1.0) -> dict[str, float]:
    """Median seconds a call. The calls take turns, each for a few repeats, after one untimed call."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for call in calls.values():
        call()
    for _ in range(3):
        for name, call in calls.items():
            end = time.perf_counter() + seconds / 3 / len(calls)
            while True:
                start = time.perf_counter()
                call()
                times[name].append(time.perf_counter() - start)
                if time.perf_counter() > end:
                    break
    return {name: float(np.median(each)) for name, each in times.items()}


def run_command(words: Sequence[object]) -> tuple[float, int]:
    """Seconds for a whole process, and its peak memory in MB as GNU time reports it."""
    start = time.perf_counter()
    command = ["/usr/bin/time", "--format=%M", *map(str, words)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) >> 10


def peer_products(dtype: np.dtype) -> dict[str, Callable[..., object]]:
    """tropical-gemm's entry points; the faster one counts. It uses all cores, as MinSum does."""
    suffix = "_f64" if dtype == np.float64 else ""
    return {name: getattr(tropical_gemm, name + suffix) for name in ("minplus_matmul", "minplus_matmul_with_argmax")}


def against_peer(ours: Callable[[], object], pairs: list[tuple[np.ndarray, np.ndarray]]) -> tuple[float, float]:
    """Seconds for our call, and for the peer to multiply these pairs."""
    peers = peer_products(pairs[0][0].dtype)
    calls = {name: lambda peer=peer: _multiply_all(peer, pairs) for name, peer in peers.items()}
    times = side_by_side({"ours": ours, **calls})
    return times.pop("ours"), min(times.values())


def _multiply_all(multiply: Callable[..., object], pairs: list[tuple[np.ndarray, np.ndarray]]) -> None:
    for a, b in pairs:
        multiply(a, b)


def ms(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def verdict(met: bool, target: str) -> str:
    return f"[target {target}: {'met' if met else 'MISSED'}]"
