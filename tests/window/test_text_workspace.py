import pytest
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QInputMethodEvent, QTextCharFormat

from minsum_app.workspaces.text import document
from minsum_assets import passages
from prose import PROSE, misread

CONTROL, LEFT = Qt.KeyboardModifier.ControlModifier, Qt.MouseButton.LeftButton
NO_LINE = QTextCharFormat.UnderlineStyle.NoUnderline


class Writer:
    def __init__(self, qtbot, workspace):
        self.qtbot, self.workspace = qtbot, workspace

    def output(self):
        self.qtbot.waitUntil(lambda: self.workspace.solved, timeout=60_000)
        return self.workspace.output.toPlainText()

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(self.workspace.source, key, modifier)

    def paste(self, text):
        self.key(Qt.Key.Key_A, CONTROL)
        QGuiApplication.clipboard().setText(text)
        self.key(Qt.Key.Key_V, CONTROL)
        return self.output()

    def marked(self):
        panes = self.workspace.source, self.workspace.output
        return [[mark.cursor.selectedText() for mark in pane.extraSelections()] for pane in panes]

    def choose(self, change, text):
        pane, menu = self.workspace.output, self.workspace.choices_menu
        cursor = pane.textCursor()
        cursor.setPosition(int(self.workspace.result.text_spans[change, 0]) + 1)
        self.qtbot.mouseClick(pane.viewport(), LEFT, pos=pane.cursorRect(cursor).center())
        item = next(each for each in menu.actions() if text in each.text())
        self.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(item).center())
        return self.output()


@pytest.fixture
def writer(qtbot, shell):
    qtbot.keyClick(shell, Qt.Key.Key_3, CONTROL)
    writer = Writer(qtbot, shell.workspace)
    writer.output()
    return writer


def test_the_noise_slider_shows_errors_before_and_after(writer, qtbot):
    before, after = writer.workspace.result.errors
    assert after < before / 2 and f"{before} errors" in writer.workspace.controls.score.text()
    qtbot.keyClick(writer.workspace.controls.added.slider, Qt.Key.Key_Home)
    assert writer.output() == writer.workspace.source.toPlainText() == writer.workspace.state.text


def test_typing_is_mended_and_undone(writer, qtbot):
    writer.paste("We ")
    qtbot.keyClicks(writer.workspace.source, "recieved it")
    assert writer.output() == "We received it"
    writer.key(Qt.Key.Key_Z, CONTROL)
    assert writer.workspace.source.toPlainText() == "We "
    writer.key(Qt.Key.Key_Y, CONTROL)
    assert writer.output() == "We received it"


def test_marks_stay_on_their_words_past_wide_characters_and_input_methods(writer):
    writer.paste("😀😀 We saw themarket שלום 𝒳 and teh dog")  # noqa: RUF001
    writer.key(Qt.Key.Key_Home, CONTROL)
    composing, committing = QInputMethodEvent("하", []), QInputMethodEvent()
    committing.setCommitString("한 ")
    for event in (composing, committing):
        QCoreApplication.sendEvent(writer.workspace.source, event)
        writer.output()
        assert writer.marked() == [["themarket", "teh"], ["the market", "the"]]
    assert writer.output().startswith("한 😀")


def test_a_ruling_moves_with_its_word(writer, qtbot):
    writer.paste("We recieve teh letter")
    assert writer.choose(1, "Keep") == "We receive teh letter"
    writer.key(Qt.Key.Key_Home, CONTROL)
    qtbot.keyClicks(writer.workspace.source, "Now ")
    assert writer.output() == "Now We receive teh letter"
    typed = writer.workspace.state
    assert typed.typed(typed.text, "Now We recieve teh, letter").rulings == typed.rulings
    assert writer.choose(1, "the") == "Now We receive the letter"
    assert writer.choose(0, "my words") == "Now We recieve the letter"


def test_a_file_is_saved_with_its_own_line_ends(writer, shell, tmp_path):
    source, target = tmp_path / "<b>in.txt", tmp_path / "out.txt"
    source.write_bytes("I saw teh\u00a0cat.\r\nIt ran.\nThe end".encode())
    shell.open(source)
    writer.workspace.save_text(target)
    writer.workspace.finish_background_jobs()
    assert target.read_bytes().decode() == "I saw the\u00a0cat.\r\nIt ran.\nThe end"
    writer.workspace.copy.trigger()
    writer.workspace.finish_background_jobs()
    assert QGuiApplication.clipboard().text().startswith("I saw the")


def test_training_in_the_window(writer, qtbot, tmp_path):
    (tmp_path / "c.txt").write_text("the zorble snarfs a quindle\n" * 50)
    writer.paste("the zorbel snarfs")
    writer.workspace.train(tmp_path / "c.txt", tmp_path / "mine.npz")
    qtbot.waitUntil(lambda: writer.workspace.controls.language.currentText() == "mine", timeout=60_000)
    assert writer.output() == "the zorble snarfs"


def test_too_long_a_paste_is_refused_and_loses_nothing(writer, shell, monkeypatch):
    writer.paste("my work")
    monkeypatch.setattr(document, "MOST_CHARACTERS", 20)
    assert writer.paste("x" * 30) == writer.workspace.source.toPlainText() == "my work"
    assert "minsum denoise" in shell.banner.message.text()


def test_a_suggestion_is_underlined_and_applied_only_when_accepted(writer):
    typed = "The statement will bind this value."
    assert writer.paste(typed) == typed and writer.workspace.counts.text() == "0 changes, 1 suggestion"
    (mark,) = writer.workspace.output.extraSelections()
    assert mark.cursor.selectedText() == "bind" and mark.format.underlineStyle() != NO_LINE
    assert writer.choose(0, "find") == typed.replace("bind", "find")
    assert writer.workspace.counts.text() == "1 change"


def test_all_of_a_word_can_be_ignored_or_changed_and_that_is_saved(writer, shell, tmp_path):
    writer.paste("Teh cat saw teh dog and teh bird in the zorblaxifier")
    assert writer.workspace.counts.text() == "3 changes, 1 unknown word"
    assert writer.choose(1, "Ignore all") == "Teh cat saw teh dog and teh bird in the zorblaxifier"
    assert writer.choose(1, "Change all 3") == "The cat saw the dog and the bird in the zorblaxifier"
    writer.choose(3, "Ignore all")
    shell.project.save_to(tmp_path / "p.minsum")
    shell.open(tmp_path / "p.minsum")
    writer.output()
    assert writer.workspace.counts.text() == "3 changes"


def test_shift_enter_is_a_newline(writer, qtbot):
    writer.paste("one")
    writer.key(Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClicks(writer.workspace.source, "two")
    assert writer.workspace.state.text == "one\ntwo"


def test_what_was_learnt_is_shown(writer):
    writer.paste(misread(PROSE, "y", "}'"))
    assert writer.workspace.learnt.isVisible() and "y read as }'" in writer.workspace.learnt.text()


def test_the_korean_sample_says_what_it_shows(writer):
    writer.workspace.open_passage(next(each for each in passages() if each.language == "ko"))
    writer.output()
    assert "mends almost nothing" in writer.workspace.hint.text()


def test_a_right_click_in_the_source_offers_readings_and_chooses_none(writer, qtbot):
    writer.paste("We recieved it")
    pane, menu = writer.workspace.source, writer.workspace.choices_menu
    cursor = pane.textCursor()
    cursor.setPosition(6)
    place = pane.cursorRect(cursor).center()
    where = pane.viewport().mapToGlobal(place)
    QCoreApplication.sendEvent(pane.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, where))
    assert menu.isVisible() and not menu.geometry().contains(where) and not writer.workspace.state.rulings
    menu.close()
