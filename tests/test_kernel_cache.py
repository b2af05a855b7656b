import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import minsum
from minsum.buffers import recycled

PRODUCT = """
import minsum
from minsum.jit import NotCompiled, cached_only
try:
    with cached_only():
        minsum.min_sum_product([[1.0]], [[2.0]], "dense")
except NotCompiled:
    print("compiling")
print(minsum.min_sum_product([[1.0]], [[2.0]], "dense"))
"""


def run(code, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()


@pytest.fixture(scope="module")
def filled_cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    run(PRODUCT, MINSUM_CACHE_DIR=cache)
    return cache


def test_a_change_to_a_callee_in_another_file_is_compiled_afresh(tmp_path):
    copy = shutil.copytree(Path(minsum.__file__).parent, tmp_path / "minsum")
    places = {"PYTHONPATH": tmp_path, "MINSUM_CACHE_DIR": tmp_path / "cache"}
    assert run(PRODUCT, **places) == ["compiling", "[[3.]]"]
    assert run(PRODUCT, **places) == ["[[3.]]"]
    vectors = copy / "msp" / "vectors.py"
    vectors.write_bytes(vectors.read_bytes().replace(b"(row, entry)", b"(row, entry + 1)"))
    assert run(PRODUCT, **places) == ["compiling", "[[4.]]"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:8192] + bytes(4096) + data[12288:], lambda data: data[: len(data) // 2], lambda data: b""],
    ids=["zeroed", "cut short", "empty"],
)
def test_a_damaged_kernel_is_compiled_afresh(tmp_path, filled_cache, damage):
    cache = shutil.copytree(filled_cache, tmp_path / "cache")
    largest = max((each for each in cache.rglob("*") if each.is_file()), key=lambda each: each.stat().st_size)
    largest.write_bytes(damage(largest.read_bytes()))
    assert run(PRODUCT, MINSUM_CACHE_DIR=cache) == ["compiling", "[[3.]]"]
    assert run(PRODUCT, MINSUM_CACHE_DIR=cache) == ["[[3.]]"]


def test_it_works_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    assert run(PRODUCT, MINSUM_CACHE_DIR=tmp_path / "file" / "cache")[-1] == "[[3.]]"


def test_memory_is_recycled_only_once_every_view_is_gone(monkeypatch):
    monkeypatch.setattr("minsum.buffers._spares", {})
    view = recycled((1000, 1000), np.float32)[5:]
    other = recycled((1000, 1000), np.float32)
    assert not np.shares_memory(other, view)
    address = view.ctypes.data
    del view
    assert recycled((1000, 1000), np.float32)[5:].ctypes.data == address
