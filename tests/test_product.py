import threading
import time

import numpy as np
import pytest

import minsum
from minsum import min_sum_product

every_method = pytest.mark.parametrize("method", minsum.METHODS)


def brute_force(a, b):
    with np.errstate(over="ignore"):
        return np.stack([(row[:, None] + b).min(axis=0) for row in a]) + a.dtype.type(0)


def with_forbidden(rng, shape, share):
    values = np.where(rng.random(shape) < share, np.inf, rng.normal(size=shape))
    values[rng.integers(shape[0])] = values[:, rng.integers(shape[1])] = np.inf
    return values


KINDS = {
    "uniform": lambda rng, shape, _: rng.random(shape),
    "negative": lambda rng, shape, _: rng.normal(-50, 20, shape),
    "tied": lambda rng, shape, _: rng.integers(-1, 3, shape) * 0.1,
    "constant": lambda rng, shape, _: np.full(shape, rng.normal()),
    "signed zeros": lambda rng, shape, _: rng.choice([0.0, -0.0, 1.0], shape),
    "truncated": lambda rng, shape, _: np.minimum(rng.random(shape) * 30, 1),
    "few forbidden": lambda rng, shape, _: with_forbidden(rng, shape, 0.2),
    "most forbidden": lambda rng, shape, _: with_forbidden(rng, shape, 0.95),
    "all forbidden": lambda rng, shape, _: np.full(shape, np.inf),
    "badly scaled": lambda rng, shape, _: rng.normal(size=shape) * 10.0 ** rng.integers(-30, 30, shape),
    "offset lines": lambda rng, shape, _: (
        rng.random(shape) + 1e6 * rng.normal(size=(shape[0], 1)) + 1e6 * rng.normal(size=shape[1])
    ),
    "last bits": lambda rng, shape, info: rng.choice([-3, 1, 7]) + rng.integers(0, 9, shape) * info.eps,
    "subnormal": lambda rng, shape, info: rng.integers(-40, 40, shape) * info.smallest_subnormal,
    "huge": lambda rng, shape, info: rng.uniform(-0.49, 1, shape) * float(info.max),
    "smooth": lambda rng, shape, _: np.subtract.outer(*(np.sort(rng.random(size)) for size in shape)) ** 2,
}


def check(a, b, method):
    expected = brute_force(a, b)
    c, j = min_sum_product(a, b, method, return_argmin=True)
    assert c.dtype == expected.dtype
    assert c.tobytes() == min_sum_product(a, b, method).tobytes() == expected.tobytes()
    with np.errstate(over="ignore"):
        assert np.array_equal(np.take_along_axis(a, j, 1) + np.take_along_axis(b, j, 0), expected)


@every_method
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", KINDS)
def test_floats_match_brute_force_bit_for_bit(method, dtype, kind):
    rng = np.random.default_rng(list(KINDS).index(kind))
    for limit in (2, 4, 9, 20, 70, 70, 150, 150):
        m, n, p = rng.integers(1, limit, 3)
        a, b = (KINDS[kind](rng, shape, np.finfo(dtype)).astype(dtype) for shape in ((m, n), (n, p)))
        check(a, b, method)


@every_method
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_operands_of_different_kinds(method, dtype):
    rng = np.random.default_rng(1)
    for _ in range(60):
        m, n, p = rng.integers(1, 90, 3)
        kinds = rng.choice(list(KINDS), 2)
        a, b = (KINDS[k](rng, s, np.finfo(dtype)) for k, s in zip(kinds, ((m, n), (n, p)), strict=True))
        check(a.astype(dtype), b.astype(dtype), method)


@every_method
@pytest.mark.parametrize("shape", [(530, 520, 300), (5, 2500, 70), (700, 3, 700)])
@pytest.mark.parametrize("kind", ["uniform", "smooth", "few forbidden"])
def test_sizes_that_span_blocks_and_threads(method, shape, kind):
    rng = np.random.default_rng(2)
    check(*(KINDS[kind](rng, part, None).astype(np.float32) for part in (shape[:2], shape[1:])), method)


@pytest.mark.parametrize("method", ["pruned", "auto"])
@pytest.mark.parametrize("top", [1.0, np.inf])
def test_truncated_costs_need_few_sums(method, top):
    rng = np.random.default_rng(8)
    a, b = np.where(rng.random((300, 310)) < 0.02, rng.random((300, 310)), top), rng.normal(size=(310, 290))
    check(a, b, method)
    assert min_sum_product(a, b, method, return_additions=True)[1] < 0.04 * a.size * 290


@every_method
@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        (np.int8, -60, 60),
        (np.uint16, 0, 30000),
        (np.int32, -(2**30), 2**30),
        (np.int64, -5, 5),
        (np.int64, -(2**62), 2**62),
        (np.int64, 2**62 - 9, 2**62),
        (np.uint64, 2**60, 2**60 + 50),
    ],
)
def test_integers_are_exact_and_keep_their_type(method, dtype, low, high):
    rng = np.random.default_rng(3)
    check(rng.integers(low, high, (37, 41), dtype), rng.integers(low, high, (41, 70), dtype), method)


@every_method
def test_any_layout_is_accepted_and_left_untouched(method):
    values = np.random.default_rng(4).random((60, 60))
    original = values.copy()
    values.flags.writeable = False
    for a, b in [(values[::2, ::-3], values.T[:20]), (values, values), (values.astype(">f8"), values)]:
        assert np.array_equal(min_sum_product(a, b, method), brute_force(a, b))
    assert np.array_equal(values, original)


def test_lists_mixed_types_and_empty_results():
    assert min_sum_product([[1, 5], [4, 2]], [[0.5], [1]]).tolist() == [[1.5], [3]]
    assert min_sum_product([[True]], [[True]]).tolist() == [[2]]
    assert min_sum_product(np.ones((0, 3)), np.ones((3, 2))).shape == (0, 2)


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ([[1, np.nan]], [[1], [2]], r"A holds nan at \(0, 1\)"),
        ([[1, 2]], [[1], [-np.inf]], r"B holds -inf at \(1, 0\)"),
        ([[1, 2]], [[1, 2]], "shapes"),
        ([1, 2], [1, 2, 3], "shapes"),
        (1, [[1]], "shapes"),
        (np.ones((2, 1, 1)), np.ones((3, 1, 1)), "broadcast"),
        ([[[1.0]], [[np.nan]]], [[[1.0]]], r"A holds nan at \(1, 0, 0\)"),
        ([[[0.0]], [[-1.7e308]]], [[[-1.7e308]]], "overflows"),
        (np.ones((2, 0)), np.ones((0, 2)), "no columns"),
        ([[1, 2], [3]], [[1]], "rectangular"),
        ([["a"]], [[1]], "real numbers"),
        ([[1j]], [[1]], "real numbers"),
        (np.ma.array([[1.0]], mask=True), [[1]], "masked"),
        (np.int8([[100]]), np.int8([[100]]), "overflow"),
        ([[-(2**63)]], [[-1]], "overflow"),
        ([[-1.7e308]], [[-1.7e308]], "overflows"),
        (np.ones((40000, 1)), np.ones((1, 40000)), "up to"),
    ],
)
def test_bad_input_is_named(a, b, message):
    with pytest.raises(minsum.InputError, match=message):
        min_sum_product(a, b)


def test_unknown_method_lists_the_choices():
    with pytest.raises(minsum.InputError, match="naive, dense"):
        min_sum_product([[1]], [[1]], "quick")


@pytest.mark.parametrize(
    ("method", "least", "most"),
    [
        ("naive", 400, 400),
        ("dense", 400, 400),
        ("sorted", 20, 40),
        ("heap", 5, 20),
        ("queue", 5, 20),
        ("scaling", 5, 30),
        ("pruned", 20, 100),
    ],
)
def test_additions_per_entry_on_uniform_input(method, least, most):
    a, b = np.random.default_rng(5).random((2, 400, 400), np.float32)
    c, additions = min_sum_product(a, b, method, return_additions=True)
    assert least <= additions / c.size <= most


@every_method
def test_cancel_stops_a_running_product(method):
    # Opposed orders defeat every bound, so each method has far more work than it is given time for.
    ramp = np.linspace(0, 1, 2500, dtype=np.float32)
    a = ramp + np.random.default_rng(6).random((2500, 2500), np.float32) / 50
    b = np.ascontiguousarray(-a.T)
    min_sum_product(a[:9, :9], b[:9, :9], method)
    cancel = minsum.Cancel()

    def cancel_inside_a_kernel():
        while not cancel._stoppers:
            time.sleep(0.001)
        cancel.set()

    threading.Thread(target=cancel_inside_a_kernel, daemon=True).start()
    with pytest.raises(minsum.Cancelled):
        min_sum_product(a, b, method, cancel=cancel)


def test_callers_on_several_threads_get_their_own_answers():
    from concurrent.futures import ThreadPoolExecutor

    pairs = np.random.default_rng(7).random((8, 2, 300, 300), np.float32)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda pair, method: min_sum_product(*pair, method), pairs, minsum.METHODS))
    for pair, c in zip(pairs, results, strict=True):
        assert np.array_equal(c, brute_force(*pair))


def check_stack(a, b, method):
    c, j, additions = min_sum_product(a, b, method, return_argmin=True, return_additions=True)
    assert np.shape(c) == np.shape(j) == np.matmul(np.zeros(a.shape), np.zeros(b.shape)).shape
    assert additions > 0 or not c.size
    sums = np.atleast_2d(a)[..., None] + (b[:, None] if b.ndim == 1 else b)[..., None, :, :]
    expected = sums.min(axis=-2) + a.dtype.type(0)
    assert c.tobytes() == min_sum_product(a, b, method).tobytes() == expected.tobytes()
    assert np.array_equal(np.take_along_axis(sums, j.reshape(expected.shape)[..., None, :], -2)[..., 0, :], expected)


@every_method
@pytest.mark.parametrize(
    "shapes",
    [
        [(5,), (5,)],
        [(5,), (5, 3)],
        [(4, 5), (5,)],
        [(5,), (2, 5, 3)],
        [(2, 4, 5), (5,)],
        [(2, 3, 4, 5), (5, 6)],
        [(4, 5), (3, 5, 6)],
        [(2, 1, 4, 5), (3, 5, 6)],
        [(0, 4, 5), (1, 5, 6)],
        [(2, 3, 1100), (2, 1100, 2)],
    ],
    ids=str,
)
def test_vectors_and_stacks_are_taken_as_matmul_takes_them(shapes, method):
    rng = np.random.default_rng(0)
    check_stack(*(rng.random(shape, np.float32) for shape in shapes), method)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_stacks_of_every_small_size_equal_brute_force(dtype):
    rng = np.random.default_rng(1)
    for columns in range(1, 140):
        count, rows, depth = rng.integers(1, 12, 3)
        a, b = rng.integers(-(2**58), 2**58, (count, rows, depth)), rng.integers(0, 2**58, (count, depth, columns))
        check_stack(a.astype(dtype), b.astype(dtype), "auto")
    check_stack(*rng.choice([0.0, -0.0, 1.0, np.inf], (2, 3000, 9, 9)), "auto")  # Enough for several threads.


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", KINDS)
def test_pairs_of_small_entries_are_exact_whatever_their_reach(monkeypatch, dtype, kind):
    rng = np.random.default_rng(5)
    for reach in (0.0, 0.05, 0.3, 2.0, 1e6):
        monkeypatch.setattr("minsum.msp.pairs.reach_for", lambda *_, reach=reach: reach)
        m, n, p = rng.integers(1, 150, 3)
        a, b = (KINDS[kind](rng, shape, np.finfo(dtype)).astype(dtype) for shape in ((m, n), (n, p)))
        check(a, b, "pruned")


def test_a_large_uniform_product_needs_few_sums():
    a, b = np.random.default_rng(6).random((2, 1200, 1200))
    c, additions = min_sum_product(a, b, return_additions=True)
    assert np.array_equal(c, min_sum_product(a, b, "dense"))
    assert additions < 30 * c.size
