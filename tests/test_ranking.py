import csv
import itertools
import json

import numpy as np
import pytest

import minsum
from minsum.formats.rankings import read_preferences, read_scores
from minsum_app.cli import main


def energy(order, scores, pairs, strength):
    places, scaled = np.argsort(order), (scores - scores.min()) / (np.ptp(scores) or 1)
    return scaled @ places / len(scores) + strength * sum(places[a] > places[b] for a, b in pairs)


@pytest.mark.parametrize("loop", minsum.LOOPS)
def test_equals_exhaustive_search_with_a_true_bound(loop):
    rng = np.random.default_rng(len(loop))
    for _ in range(40):
        count, strength = rng.integers(2, 7), rng.choice([0.02, 0.2, 3])
        scores = rng.integers(9, size=count) * rng.choice([1e-3, 50])
        pairs = [rng.choice(count, 2, replace=False) for _ in range(rng.integers(9))]
        found = minsum.aggregate_ranks(scores, pairs, strength, loop=loop)
        best = min(energy(order, scores, pairs, strength) for order in itertools.permutations(range(count)))
        assert sorted(found.order) == list(range(count))
        assert found.energy == pytest.approx(energy(found.order, scores, pairs, strength)) == pytest.approx(best)
        assert found.bound <= best + 1e-9


def test_the_model_has_the_same_energy():
    rng = np.random.default_rng(0)
    problem, order = minsum.RankProblem(rng.random(5), [(0, 1), (1, 0), (4, 2)], 0.3), rng.permutation(5)
    assert problem.model.energy(np.eye(5, dtype=int)[order].T.ravel()) == pytest.approx(problem.energy(order))


def test_edges():
    assert minsum.aggregate_ranks([]).order.tolist() == []
    assert minsum.aggregate_ranks([1, 1, 1]).order.tolist() == [0, 1, 2]
    assert not minsum.aggregate_ranks([1] + [0.99] * 20 + [0], [(21, 0)]).broken.any()
    assert minsum.aggregate_ranks({"a": 1, "b": 2}, [("a", "b"), ("b", "a")]).broken.tolist() == [True, False]
    assert not minsum.aggregate_ranks(np.arange(1500), [(0, 1499)]).broken.any()


@pytest.mark.parametrize(
    "arguments",
    [([1, np.nan],), ([1, 2], [(0, 2)]), ([1, 2], [(1, 1)]), ([1, 2], [(0, 1)], -1), ({"a": 1}, [("a", "b")])],
)
def test_bad_input_is_refused(arguments):
    with pytest.raises(minsum.InputError):
        minsum.aggregate_ranks(*arguments)


@pytest.mark.parametrize(
    "text",
    [
        'item,score\n"Tea, hot",1.5\n#1 café,2\n',
        "My list\r\n\r\nSCORE;Note;Name\r\n1,5;;Tea, hot\r\n;;\r\n2;x;#1 café\r\n",
        "Tea, hot\t1.5\n#1 café\t2\nTotal\t3.5",
        "drink;marks\nTea, hot;1.5\n#1 cafe\u0301;2",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_items_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "i.csv").write_bytes(text.encode(encoding))
    assert read_scores(tmp_path / "i.csv") == {"Tea, hot": 1.5, "#1 café": 2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a,1\na,2", "repeats"), ("a,1\nb,x", "line 2"), ("a,1,2\nb,3,4", "header"), ("a,#N/A\nb,1", "line 1")],
)
def test_bad_items_name_the_cause(tmp_path, text, cause):
    (tmp_path / "i.csv").write_text(text)
    with pytest.raises(minsum.InputError, match=cause):
        read_scores(tmp_path / "i.csv")


def test_the_command_keeps_names_as_text(tmp_path, capsys):
    items, preferences, out = (tmp_path / name for name in ("i.csv", "p.csv", "o.csv"))
    items.write_text("item,score\n=SUM(A1),-1\nTea,2\n")
    preferences.write_text("After,Before\ntea,=SUM(A1)\n")
    assert main(["rank", str(items), str(preferences), "--out", str(out), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["order"] == ["=SUM(A1)", "Tea"]
    assert list(csv.reader(out.read_text().splitlines()))[1] == ["1", "'=SUM(A1)", "-1.0"]
    assert read_scores(out) == read_scores(items)
    with pytest.raises(minsum.InputError, match="not one of the items"):
        read_preferences(preferences, ["Tea"])


def test_many_items_with_few_preferences_reach_the_optimum():
    """One broken preference ties two items, which then belong where their mean score does."""
    scores = np.linspace(1, 0, 3001)
    order = minsum.aggregate_ranks(scores, [(2800, 200)]).order.tolist()
    assert order.index(2800) + 1 == order.index(200) and abs(order.index(200) - 1500) <= 2
    assert [item for item in order if item not in (200, 2800)] == sorted(set(order) - {200, 2800})
