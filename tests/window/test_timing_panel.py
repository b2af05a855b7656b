from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import Qt

import minsum
from minsum.stages import recording, stage
from minsum_app.timing.racing import race_answers
from minsum_app.workspaces.rank.document import Document, simulated
from minsum_app.workspaces.text import solving
from minsum_app.workspaces.text.document import from_passage
from minsum_assets import passages

LEFT = Qt.MouseButton.LeftButton


def enter(qtbot, shell, title):
    shell.tabs.setCurrentIndex([each.title for each in shell.workspaces].index(title))
    shell.workspace.race_seconds = 0.3
    qtbot.waitUntil(lambda: shell.workspace.solved, timeout=60_000)
    return shell.workspace


def raced(qtbot, workspace, click=None, page=None):
    timing = workspace.timing
    if page is not None:
        qtbot.mouseClick(timing.tabs, LEFT, pos=timing.tabs.tabRect(page).center())
    if click:
        qtbot.mouseClick(timing.rows[click], LEFT)
    qtbot.waitUntil(lambda: bool(workspace.solved and timing.report and timing.report.final), timeout=60_000)
    return timing


def highlighted_cells(timing):
    return timing.rows[timing.highlighted].cells[1:]


@pytest.mark.parametrize(("click", "model"), [(None, "default"), ("ring: pruned", "ring")])
def test_in_match_the_highlighted_row_made_the_answer(qtbot, shell, click, model):
    workspace = enter(qtbot, shell, "Match")
    timing, document, shown = raced(qtbot, workspace, click), workspace.state, workspace.result.match
    fresh = minsum.match_points(document.template.points, document.scene.points, model=model)
    assert timing.highlighted == (click or "default") and np.array_equal(shown.indices, fresh.indices)
    assert highlighted_cells(timing) == (str((shown.indices >= 0).sum()), workspace.controls.score.text().split()[0])


@pytest.mark.parametrize(("click", "decoder"), [(None, "words"), ("chain: sorted", "skip-chain")])
def test_in_text_the_highlighted_row_made_the_answer(qtbot, shell, click, decoder):
    workspace = enter(qtbot, shell, "Text")
    timing = raced(qtbot, workspace, click)
    fresh = minsum.denoise(workspace.source.text, decoder=decoder, noise=workspace.state.options.noise)
    assert timing.highlighted == (click or "words") and workspace.output.text == fresh.text
    assert highlighted_cells(timing) == (str(len(fresh.edits)), workspace.controls.score.text().split()[-1])


@pytest.mark.parametrize("click", [None, "moves", "trw"])
def test_in_rank_the_highlighted_row_made_the_answer(qtbot, shell, click):
    workspace = enter(qtbot, shell, "Rank")
    workspace.load(document := simulated(12, 30))
    timing = raced(qtbot, workspace, click)
    fresh = minsum.aggregate_ranks(dict(document.items), document.preferences, 0.1, loop=timing.highlighted)
    assert timing.highlighted == (click or "gemplp") and list(workspace.ladder.order) == fresh.order.tolist()
    assert "Energy {}, bound {}.".format(*highlighted_cells(timing)) in workspace.hint.text()


def test_a_list_too_long_for_a_loop_highlights_moves(qtbot, shell):
    workspace = enter(qtbot, shell, "Rank")
    workspace.load(Document("Long", tuple((str(at), at) for at in range(800)), (("3", "4"),)))
    assert raced(qtbot, workspace).highlighted == raced(qtbot, workspace, "gemplp").highlighted == "moves"
    assert not workspace.timing.rows["gemplp"].cells


def test_in_segment_the_highlighted_rows_made_the_answer(drawn):
    workspace = drawn.workspace
    workspace.race_seconds = 0.1
    assert drawn.result().request.choice.label == workspace.timing.highlighted == "auto + discard"
    assert raced(drawn.qtbot, workspace, page=1).highlighted == "cut"
    workspace.edit(workspace.state.with_objects(drawn.objects[0].edited(convex=True)))
    timing, scene = raced(drawn.qtbot, workspace), workspace.state.scene
    again = scene.with_objects(drawn.objects[0].edited())
    fresh = minsum.Session(workspace.state.picture.photo, timing.highlighted).solve(again)
    assert timing.highlighted == "trw" and fresh.objects[0].mask == scene.objects[0].mask


def test_undo_takes_the_highlight_back_with_the_mask(drawn):
    drawn.workspace.race_seconds = 0.1
    timing = raced(drawn.qtbot, drawn.workspace, page=1)
    cut = drawn.objects[0].mask
    assert raced(drawn.qtbot, drawn.workspace, "max-product").highlighted == "max-product"
    drawn.undo()
    drawn.result()
    assert timing.highlighted == "cut" and drawn.objects[0].mask == cut


def test_the_chosen_solvers_are_saved_with_the_project(drawn, tmp_path):
    shell, timing = drawn.shell, drawn.workspace.timing
    drawn.workspace.race_seconds = 0.1
    raced(drawn.qtbot, drawn.workspace, "pruned")
    raced(drawn.qtbot, drawn.workspace, "gemplp", page=1)
    shell.project.save_to(tmp_path / "chosen.minsum")
    raced(drawn.qtbot, drawn.workspace, "cut")
    raced(drawn.qtbot, drawn.workspace, "dense", page=0)
    shell.project.save_to(tmp_path / "other.minsum")
    shell.open(tmp_path / "chosen.minsum")
    assert raced(drawn.qtbot, drawn.workspace).highlighted == "pruned"
    assert raced(drawn.qtbot, drawn.workspace, page=1).highlighted == "gemplp"
    assert "snake" in timing.stages.text()


def test_a_stage_leaves_out_the_time_of_those_inside_it(monkeypatch):
    monkeypatch.setattr("minsum.stages.time", SimpleNamespace(perf_counter=iter([0, 1, 4, 9]).__next__))
    inner = stage("inner")(lambda: None)
    with recording() as stages:
        stage("outer")(inner)()
    assert stages == {"outer": 6, "inner": 3}


def test_each_timed_text_is_solved_afresh(monkeypatch):
    shown, methods = next(solving.solve(from_passage(passages()[0], ()), None)), []
    monkeypatch.setattr(
        "minsum.text.skip_chain.solve",
        lambda model, method, **options: methods.append(method) or minsum.solve(model, method, **options),
    )
    next(solving.solve(solving.with_solver(shown.document, "chain: heap"), None))
    chains = len(methods)
    list(solving.race_solvers(shown, 600, None))
    assert chains and methods.count("naive") == 2 * chains


@pytest.mark.parametrize("title", ["Match", "Text"])
def test_the_products_agree_and_choose_nothing(qtbot, shell, title):
    workspace = enter(qtbot, shell, title)
    before = workspace.state
    timing = raced(qtbot, workspace, "sorted", page=1)
    assert len(timing.report.lines) >= len(minsum.METHODS) and all(line.agrees for line in timing.report.lines)
    assert not timing.highlighted and workspace.state is before


def test_the_plot_shows_where_each_energy_and_bound_ends(qtbot, shell):
    workspace = enter(qtbot, shell, "Rank")
    workspace.load(simulated())
    timing = raced(qtbot, workspace, page=1)
    low, high = timing.curves.viewRange()[1]
    assert all(low < value < high for line in timing.report.lines for value in line.curve[-1][1:])


def test_the_chosen_solver_is_undone_and_saved(qtbot, shell, tmp_path):
    workspace = enter(qtbot, shell, "Rank")
    raced(qtbot, workspace, "trw")
    shell.project.save_to(tmp_path / "p.minsum")
    workspace.undo.trigger()
    assert raced(qtbot, workspace).highlighted == "gemplp"
    shell.open(tmp_path / "p.minsum")
    assert raced(qtbot, workspace).highlighted == "trw"


def test_another_documents_figures_never_show(qtbot, shell):
    workspace = enter(qtbot, shell, "Rank")
    timing = raced(qtbot, workspace)
    workspace.load(replace(simulated(), name=workspace.state.name))
    assert not any(each.cells or each.remark for each in timing.rows.values())


def test_a_folded_panel_times_nothing(qtbot, shell):
    workspace = enter(qtbot, shell, "Rank")
    qtbot.mouseClick(workspace.timing.fold, LEFT)
    qtbot.waitUntil(lambda: not workspace.scheduler.pause.isActive())
    assert not workspace.timing.rows["moves"].isVisible() and not workspace.live.busy and not workspace.timing.report
    qtbot.mouseClick(workspace.timing.fold, LEFT)
    assert raced(qtbot, workspace).rows["moves"].isVisible()


def test_a_slow_answer_is_stopped_and_gets_no_time():
    def endless(cancel):
        while True:
            cancel.check()

    *_, report = race_answers(
        {"quick": lambda _: (0.5, ("7",)), "slow": endless}, "quick", ("time", "n"), "", 0.02, None
    )
    quick, slow = report.lines
    assert quick.cells == ("500 ms", "7") and not slow.cells and slow.remark == "stopped at 10.0 ms"
