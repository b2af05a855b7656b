import json

import numpy as np
import pytest
from PIL import Image

import minsum
from minsum_app.cli import main
from minsum_app.workspaces.lab import EXPERIMENTS, lessons


@pytest.mark.parametrize("method", minsum.METHODS)
@pytest.mark.parametrize("shape", [(64, 64, 64), (9, 30, 17)])
def test_a_trace_holds_the_sums_that_made_the_product(method, shape):
    rng = np.random.default_rng(0)
    a, b = rng.random(shape[:2], np.float32), rng.random(shape[1:], np.float32)
    i, j, k, c = minsum.trace_product(a, b, method)
    rebuilt = np.full(c.shape, np.inf, np.float32)
    np.minimum.at(rebuilt, (i, k), a[i, j] + b[j, k])
    expected, additions = minsum.min_sum_product(a, b, method, return_additions=True)
    assert np.array_equal(rebuilt, expected) and np.array_equal(c, expected)
    assert 0.5 * additions < len(i) < additions if method in ("heap", "queue", "scaling") else len(i) == additions


def test_bench_writes_every_figure(tmp_path, capsys):
    assert main(["bench", "--seconds", "0.003", "--out", str(tmp_path), "--json"]) == 0
    data = json.loads(capsys.readouterr().out)
    for name in EXPERIMENTS:
        assert np.asarray(Image.open(tmp_path / f"{name}.png")).std() > 10
        assert "</svg>" in (tmp_path / f"{name}.svg").read_text(encoding="utf-8")
        assert len((tmp_path / f"{name}.csv").read_text(encoding="utf-8").splitlines()) == len(data[name]) + 1
    sums = [row for row in data["products"] if row["series"] == "naive" and row["measure"] != "Seconds"]
    assert all(row["value"] == row["n"] for row in sums)
    shares = [row["value"] for row in data["ranking"] if row["series"] == "0% mistaken"]
    assert shares == sorted(shares) and shares[0] < shares[-1] == 1


def test_bench_takes_your_own_matrices(tmp_path, capsys):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).random((10, 50)))
    np.save(tmp_path / "b.npy", np.random.default_rng(1).random((50, 20)))
    assert main(["bench", "products", "--json", "--matrices", str(tmp_path / "a.npy"), str(tmp_path / "b.npy")]) == 0
    assert {row["n"] for row in json.loads(capsys.readouterr().out)["products"]} == {32, 50}
    assert main(["bench", "products", "--matrices", str(tmp_path / "a.npy")]) == 1
    assert "cannot be multiplied" in capsys.readouterr().err


def numbers(cells):
    return [float(cell.text.replace("−", "-") or "inf") for cell in cells]


@pytest.mark.parametrize("seed", range(10))
def test_the_lessons_agree_with_the_engine(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(0, 60, (2, 5, 5))
    steps, exact = list(lessons.product(a, b)), minsum.min_sum_product(a, b)
    for step in steps:
        final = np.array([[cell.mood == lessons.Mood.DONE for cell in row] for row in step.tables[2].rows])
        assert np.array_equal(np.array(list(map(numbers, step.tables[2].rows)))[final], exact[final])
    assert final.all()

    costs, by_count = rng.integers(-9, 9, 7), rng.integers(0, 9, 8)
    *_, last = lessons.cardinality(costs[1:], by_count)
    assert numbers(last.tables[0].rows[-1]) == [minsum.hops.Cardinality(by_count).messages(costs)[0]]
    *_, last = lessons.convex(costs)
    assert numbers(last.tables[0].rows[-1]) == minsum.hops.ConvexSet().messages(costs).tolist()
