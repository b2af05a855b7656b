import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

CONTROL, LEFT = Qt.KeyboardModifier.ControlModifier, Qt.MouseButton.LeftButton


@pytest.fixture
def rank(qtbot, shell, tmp_path):
    (tmp_path / "items.csv").write_text("item,score\n<b>a,4\nb,3\nc,2\nd,1\n")
    qtbot.keyClick(shell, Qt.Key.Key_4, CONTROL)
    shell.open(tmp_path / "items.csv")
    return shell.workspace


def order(qtbot, rank):
    qtbot.waitUntil(lambda: rank.solved)
    return "".join(name[-1] for name in rank.ladder.order)


def drag(qtbot, rank, source, target):
    order(qtbot, rank)
    view, (start, end) = rank.ladder.viewport(), (QPoint(80, int(rank.ladder.middle_of(at))) for at in (source, target))
    qtbot.mousePress(view, LEFT, pos=start)
    qtbot.mouseMove(view, end)
    qtbot.mouseRelease(view, LEFT, pos=end)


def test_dragging_adds_a_preference_that_lambda_weighs(qtbot, rank):
    drag(qtbot, rank, 2, 1)
    assert rank.state.preferences == (("c", "b"),) and order(qtbot, rank) == "acbd"
    qtbot.keyClick(rank.strength.slider, Qt.Key.Key_Home)
    assert order(qtbot, rank) == "abcd" and rank.list.model().index(0).data().startswith("✗")
    qtbot.keyClick(rank.ladder, Qt.Key.Key_Z, CONTROL)
    assert order(qtbot, rank) == "acbd"


def test_the_keyboard_prefers_edits_and_removes(qtbot, rank, tmp_path):
    order(qtbot, rank)
    qtbot.keyClick(rank.ladder, Qt.Key.Key_Down)
    qtbot.keyClick(rank.ladder, Qt.Key.Key_Down, CONTROL)
    assert order(qtbot, rank) == "bacd"
    qtbot.keyClick(rank.ladder, Qt.Key.Key_Return)
    form = QApplication.activeModalWidget()
    qtbot.keyClicks(form.name, "z")
    qtbot.keyClick(form, Qt.Key.Key_Return)
    assert order(qtbot, rank) == "bzcd"
    rank.export("order", tmp_path / "out.csv")
    rank.finish_background_jobs()
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "1,b,3.0"
    qtbot.keyClick(rank.ladder, Qt.Key.Key_Down)
    qtbot.keyClick(rank.ladder, Qt.Key.Key_Delete)
    assert order(qtbot, rank) == "zcd" and not rank.state.preferences


def test_an_experiment_grows_stops_and_is_exported(qtbot, shell, tmp_path):
    qtbot.keyClick(shell, Qt.Key.Key_5, CONTROL)
    lab = shell.workspace
    qtbot.waitUntil(lambda: bool(lab.figure and lab.figure.progress > 0.1), timeout=30_000)
    qtbot.keyClick(lab, Qt.Key.Key_Escape)
    assert not lab.live.busy and lab.figure.progress < 1 and not lab.display.image.isNull()
    lab.export(tmp_path / "figure.csv")
    lab.finish_background_jobs()
    assert "pruned" in (tmp_path / "figure.csv").read_text()


def test_the_slider_steps_through_the_sums(qtbot, shell):
    qtbot.keyClick(shell, Qt.Key.Key_5, CONTROL)
    lab, stepper = shell.workspace, shell.workspace.stepper
    qtbot.mouseClick(lab.experiments.buttons()[-1], LEFT, pos=QPoint(8, 8))
    qtbot.keyClick(lab.lesson, Qt.Key.Key_End)
    qtbot.waitUntil(lambda: stepper.touches is not None, timeout=30_000)
    half_way = stepper.maps[0].image
    qtbot.keyClick(stepper.slider, Qt.Key.Key_End)
    assert (
        stepper.maps[0].image != half_way and stepper.touches.tiles(stepper.slider.value())[2].caption == "100% final"
    )


@pytest.mark.parametrize("lesson", range(3))
def test_a_lesson_is_stepped_and_played_to_its_end(qtbot, shell, lesson):
    qtbot.keyClick(shell, Qt.Key.Key_5, CONTROL)
    lab, board = shell.workspace, shell.workspace.blackboard
    qtbot.mouseClick(lab.experiments.buttons()[-1], LEFT, pos=QPoint(8, 8))
    for _ in range(lesson):
        qtbot.keyClick(lab.lesson, Qt.Key.Key_Down)
    first = board.tables.grab().toImage()
    qtbot.mouseClick(board.step, LEFT)
    assert board.isVisible() and board.slider.value() == 1 and board.tables.grab().toImage() != first
    board.clock.setInterval(1)
    qtbot.mouseClick(board.play, LEFT)
    qtbot.waitUntil(lambda: board.play.text() == "Play")
    assert board.slider.value() == board.slider.maximum() and not lab.live.busy
