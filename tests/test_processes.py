"""The library from threads and worker processes, and the command under Ctrl+C."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import minsum
from pictures import ellipse, painted, ring


def results(seed):
    rng = np.random.default_rng(seed)
    scene = rng.random((150, 2))
    return (
        minsum.min_sum_product(*rng.random((2, 300, 300))),
        minsum.segment(
            painted(ellipse((90, 120), (60, 45), (40 - seed, 30))), ring((62, 44), (42, 30), 8), convex=True
        ),
        minsum.match_points(scene[:9] + 3, scene),
        minsum.denoise(f"We recieved teh letter {seed}"),
        minsum.aggregate_ranks(rng.random(9), [(0, 1), (5, 2)]),
    )


def plain(found):
    product, segmentation, match, denoised, ranking = found
    return product.tobytes(), segmentation.mask.tobytes(), match.indices.tolist(), denoised, ranking.order.tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("kind", ["threads", *sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))])
def test_workers_give_the_same_answers(kind, monkeypatch):
    monkeypatch.setenv("NUMBA_THREADING_LAYER", "workqueue")
    expected = [plain(results(seed)) for seed in range(6)]
    with (
        ThreadPoolExecutor(6)
        if kind == "threads"
        else ProcessPoolExecutor(2, multiprocessing.get_context(kind)) as pool
    ):
        assert list(map(plain, pool.map(results, range(6), timeout=200))) == expected


PRODUCTS = """
import numpy as np, minsum, sys
from concurrent.futures import ThreadPoolExecutor
a, b = np.random.default_rng(0).random((2, 70, 70)).astype(sys.argv[1])
found = ThreadPoolExecutor(4).map(lambda method: minsum.min_sum_product(a, b, method), sys.argv[2:] * 2)
assert all(np.array_equal(each, (a[:, :, None] + b).min(axis=1)) for each in found)
"""


def test_the_vector_code_is_right_without_avx(tmp_path):
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_THREADING_LAYER": "workqueue"}
    assert subprocess.call([sys.executable, "-c", PRODUCTS, "f4", "dense", "pruned"], env=environment) == 0


def test_processes_can_fill_one_cache_at_once(tmp_path):
    environment = os.environ | {"MINSUM_CACHE_DIR": str(tmp_path)}
    for _ in ("compiling", "cached"):
        workers = [
            subprocess.Popen([sys.executable, "-c", PRODUCTS, kind, "naive"], env=environment) for kind in ("f4", "f8")
        ]
        assert [worker.wait() for worker in workers] == [0, 0]


@pytest.mark.skipif(os.name != "posix", reason="It sends a signal.")
def test_ctrl_c_stops_a_command_and_leaves_no_file(tmp_path):
    command = [sys.executable, "-m", "minsum_app", "denoise", "-", "--out", tmp_path / "out.txt"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not list(tmp_path.iterdir()):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130 and not list(tmp_path.iterdir())
