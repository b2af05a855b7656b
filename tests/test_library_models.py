"""The models in docs/library.md, against other solvers."""

import itertools
import lzma
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import AffinityPropagation

import minsum
from minsum_app.cli import main


@pytest.fixture(scope="module")
def documented():
    page = (Path(__file__).parent.parent / "docs/library.md").read_text(encoding="utf-8")
    names = {"np": np, "minsum": minsum, "hops": minsum.hops, "rng": np.random.default_rng(0)}
    exec(re.search(r"```python\n(def cells_model.*?)```", page, re.DOTALL)[1], names)
    return names


@pytest.mark.parametrize("n", [1, 2, 3, 7, 20, 45, 100])
def test_matching_equals_the_hungarian_method(documented, n):
    rng = np.random.default_rng(n)
    for costs in (rng.random((n, n)), rng.integers(10, size=(n, n)).astype(float)):
        chosen = documented["b_matching"](costs)
        assert (chosen.sum(axis=0) == 1).all() and (chosen.sum(axis=1) == 1).all()
        assert costs[chosen].sum() == pytest.approx(costs[linear_sum_assignment(costs)].sum())


def test_b_matching_equals_brute_force(documented):
    costs, rows = (
        np.random.default_rng(0).random((4, 4)),
        [r for r in itertools.product((0, 1), repeat=4) if sum(r) == 2],
    )
    best = min((costs * each).sum() for each in itertools.product(rows, repeat=4) if (np.sum(each, axis=0) == 2).all())
    assert costs[documented["b_matching"](costs, 2)].sum() == pytest.approx(best)


@pytest.mark.parametrize("seed", range(6))
def test_clustering_is_as_good_as_scikit_learn(documented, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(0, 1, (60, 2)) + rng.uniform(0, 10, (5, 2))[rng.integers(5, size=60)]
    costs = ((points[:, None] - points) ** 2).sum(axis=2)
    np.fill_diagonal(costs, np.median(costs))
    peer = AffinityPropagation(affinity="precomputed", preference=-costs[0, 0], random_state=0).fit(-costs)
    ours, theirs = documented["exemplars"](costs), peer.cluster_centers_indices_[peer.labels_]
    assert (ours[ours] == ours).all()
    assert costs[np.arange(60), ours].sum() <= costs[np.arange(60), theirs].sum() + 1e-9


def random_uai(rng, zeros):
    domains = rng.integers(1, 4, 6)
    scopes = [rng.choice(6, rng.integers(4), replace=False) for _ in range(8)]
    tables = [rng.random(domains[scope]) * (rng.random(domains[scope]) >= zeros * bool(len(scope))) for scope in scopes]
    lines = ["MARKOV", 6, *domains, 8, *(" ".join(map(str, [len(scope), *scope])) for scope in scopes)]
    lines += [" ".join(map(str, [np.size(table), *np.ravel(table)])) for table in tables]
    labellings = map(np.array, itertools.product(*map(range, domains)))
    best = max(np.prod([np.asarray(t)[tuple(x[s])] for s, t in zip(scopes, tables, strict=True)]) for x in labellings)
    return "\n".join(map(str, lines)), -np.log(best) if best else np.inf


@pytest.mark.parametrize("seed", range(30))
def test_uai_models_get_a_true_bound_and_obey_their_hard_rules(tmp_path, seed):
    text, least = random_uai(np.random.default_rng(seed), zeros=0.3 * (seed % 2))
    (tmp_path / "m.uai.xz").write_bytes(lzma.compress(text.encode()))
    found = minsum.solve(minsum.read_uai(tmp_path / "m.uai.xz"))
    assert found.bound - 1e-9 <= least <= found.energy + 1e-9
    assert found.feasible == (least < np.inf)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "MARKOV"),
        ("MARKOV 1 268435456 1 0 1 0.5", "in no factor"),
        ("MARKOV 1 2 1 1 0 2 1", "ends in the middle"),
        ("MARKOV 1 2 1 1 0 3 1 1 1", "need 2"),
        ("MARKOV 1 2 1 1 5 2 1 1", "does not exist"),
        ("MARKOV 1 2 1 1 0 2 1 -1", "negative"),
        ("MARKOV 1 2 1 1 0 2 1 x", "other than numbers"),
        ("MARKOV 1 2 1 1 0 2 1 1 7", "left over"),
    ],
)
def test_bad_uai_files_name_the_cause(tmp_path, text, cause):
    (tmp_path / "m.uai").write_text(text)
    with pytest.raises(minsum.InputError, match=cause):
        minsum.read_uai(tmp_path / "m.uai")


def test_the_solve_command(tmp_path, capsys):
    (tmp_path / "m.uai").write_text("MARKOV\r\n2\r\n2 2\r\n1\r\n2 0 1\r\n\r\n4\r\n0.1 1 0 0.5\r\n")
    assert main(["solve", str(tmp_path / "m.uai"), "--json"]) == 0
    assert '"labels": [0, 1], "energy": 0.0, "bound": 0.0, "optimal": true' in capsys.readouterr().out


PAIR = "MARKOV 2 2 3 1 2 0 1 6 {}"


@pytest.mark.parametrize("name", ["m.uai.evid", "m.evid"])
@pytest.mark.parametrize("evidence", ["1 1 2", "1\n1 1 2\n", "# seen\n1\n 1 2"])
def test_evidence_beside_a_model_is_obeyed(tmp_path, capsys, name, evidence):
    (tmp_path / "m.uai").write_text(PAIR.format("9 1 1 1 1 2"))
    (tmp_path / name).write_text(evidence)
    assert minsum.solve(minsum.read_uai(tmp_path / "m.uai")).labels.tolist() == [1, 2]
    assert main(["solve", str(tmp_path / "m.uai"), "--no-evidence"]) == 0 and "Labels: 0 0" in capsys.readouterr().out


def test_evidence_that_does_not_fit_or_cannot_hold_is_named(tmp_path, capsys):
    (tmp_path / "m.uai").write_text(PAIR.format("9 1 0 1 1 0"))
    for evidence, status, message in (("1 1 3", 1, "no variable 1 with a label 3"), ("1 1 2", 3, "proved")):
        (tmp_path / "m.uai.evid").write_text(evidence)
        assert main(["solve", str(tmp_path / "m.uai")]) == status and message in "".join(capsys.readouterr())


def test_logarithms_and_comments(tmp_path):
    (tmp_path / "m.LG").write_text("c made by hand\n# twice\n" + PAIR.format("-3 -inf -2 # first row\n 0.5 -1 -4"))
    solution = minsum.solve(minsum.read_uai(tmp_path / "m.LG"))
    assert (solution.labels.tolist(), solution.energy) == ([1, 0], -0.5)
