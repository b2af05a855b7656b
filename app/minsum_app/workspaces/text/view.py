"""The Text workspace: it joins the document, the solver and the widgets."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, QSettings, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QInputDialog, QMenu, QWidget

import minsum
from minsum.formats.files import replacing, require_separate
from minsum.formats.text import SUFFIXES, read_lines
from minsum.msp import EXPLANATIONS
from minsum_app.dialogs import ask_to_open, ask_to_save
from minsum_app.solving.live import LiveSolver
from minsum_app.solving.scheduler import Race, Work
from minsum_app.timing.pages import Page, products_page
from minsum_app.timing.racing import CHOICES, duration
from minsum_app.warm_up import Kernels
from minsum_app.widgets import action, column, label, menu, row
from minsum_app.wording import counts_of_findings
from minsum_app.workspace import Workspace
from minsum_app.workspaces.text import solving
from minsum_app.workspaces.text.controls import Controls
from minsum_app.workspaces.text.document import Document, Ruling, difference, from_file, from_passage
from minsum_app.workspaces.text.pane import Pane
from minsum_app.workspaces.text.review import Standing
from minsum_assets import Passage, passages

_MODEL_SUFFIX = ".npz"
_CLEAR_OF_POINTER = QPoint(4, 4)
_CONFUSIONS_SHOWN = 6
_BURST_SECONDS = 1.0  # Keys closer together than this are undone as one.
_ANSWERS = Page(
    "Answers",
    solving.COLUMNS,
    {
        name: "A chain of words, each with a few readings, solved exactly."
        if decoder == "words"
        else f"The paper's skip chain, after discarding. {EXPLANATIONS[method]}"
        for name, (decoder, method) in solving.SOLVERS.items()
    },
    "Edits: the places that it mends.\nErrors: the wrong characters that are left, where noise was added.",
)


class TextWorkspace(Workspace[Document, solving.Result]):
    title = "Text"
    suffixes = (*SUFFIXES, _MODEL_SUFFIX)
    keys = (("Click a marked word", "Accept a reading or keep the original, here or everywhere"),)
    timing_pages = (_ANSWERS, products_page("Products", CHOICES, chooses=False))
    _read_for_training = Signal(int)

    def __init__(self) -> None:
        super().__init__(from_passage(passages()[0], tuple(str(QSettings().value("own_words", "")).split())))
        self.source, self.output = Pane("Your text", editable=True), Pane("Mended text", editable=False)
        self.trainer, self.choices_menu = LiveSolver(self), QMenu(self)
        self._shown, self._burst, self._last_key, self._raced = self.state, object(), 0.0, ""
        stage = QWidget()
        sides = QHBoxLayout(stage)
        sides.setContentsMargins(0, 0, 0, 0)
        sides.setSpacing(0)
        self.counts, self.learnt = label(style="muted"), label(style="muted", wrap=True)
        self.learnt.setContentsMargins(14, 6, 14, 6)
        self.learnt.hide()
        self.counts.setToolTip(
            "Green: changed. Amber: changed, but less sure.\nWavy line: a suggestion. Dashed line: an unknown word."
        )
        headings = [label(pane.accessibleName(), "heading") for pane in (self.source, self.output)]
        sides.addWidget(column(row(headings[0], None, margins=(14, 6)), self.source), 1)
        sides.addWidget(column(row(headings[1], None, self.counts, margins=(14, 6)), self.output, self.learnt), 1)
        stage.setFocusProxy(self.source)

        self.controls = Controls()
        self.controls.option_changed.connect(partial(self.change, self._with_option))
        self.controls.noise_changed.connect(partial(self.change, lambda **new: replace(self.state, rulings=(), **new)))
        self.source.typed.connect(self._typed)
        self.source.cursorPositionChanged.connect(self._cursor_moved)
        self.source.verticalScrollBar().valueChanged.connect(self._scroll_along, Qt.ConnectionType.QueuedConnection)
        self.source.asked.connect(self._offer_readings)
        self.output.asked.connect(self._offer_readings)
        self.trainer.failed.connect(self.failed)
        self._read_for_training.connect(self._show_training, Qt.ConnectionType.QueuedConnection)
        self._add_actions()
        self.lay_out(stage, [self.controls])

    def _add_actions(self) -> None:
        make, standard = partial(action, self), QKeySequence.StandardKey
        opening = make("&Open…", self._choose_file, "folder-open-outline", [standard.Open])
        examples = [make(each.name, partial(self.open_passage, each)) for each in passages()]
        samples = menu(self, "S&amples", "text-box-multiple-outline", examples)
        learning = [
            make("&My words…", self._edit_own_words),
            make("&Train a model on a text file…", self._choose_training),
            make("&Open a trained model…", self._choose_model),
        ]
        models = menu(self, "&Words", "book-open-outline", learning)
        self.copy = make("&Copy", self._copy, "content-copy", ["Ctrl+Shift+C"], "Copy the mended text")
        self.save = make("&Save text…", self._choose_target, keys=["Ctrl+Shift+E"])
        steps = [
            make(text, partial(self.output.ask_about_next, step), keys=[key])
            for text, step, key in (("&Next marked word", 1, "F8"), ("&Previous marked word", -1, "Shift+F8"))
        ]
        self.add_tools(opening, samples, models)
        self.add_tools(self.undo, self.redo, text=False)
        self.add_tools(self.copy)
        self.add_main_tool(self.save)
        self.menus = {
            "&File": [opening, samples, models, self.save],
            "&Edit": [self.undo, self.redo, self.copy, *steps],
        }

    @property
    def document_name(self) -> str:
        return self.state.name

    @property
    def source_file(self) -> Path | None:
        return self.state.path

    def work_in(self, state: Document) -> object:
        return state.text, state.rulings, state.word_rulings

    def open(self, path: Path) -> None:
        if path.suffix.lower() == _MODEL_SUFFIX:
            self.use_model(path)
        else:
            self.load(from_file(path, self.state.options))

    def use_model(self, path: Path) -> None:
        options = replace(self.state.options, model=path)
        self.run_in_background(lambda _: solving.model_for(options), lambda _: self.edit(self._with_option(model=path)))

    def open_passage(self, passage: Passage) -> None:
        self.load(from_passage(passage, self.state.options.own_words))

    def train(self, text: Path, target: Path) -> None:
        def learn(cancel: minsum.Cancel) -> Iterator[Path]:
            require_separate(target, text)
            progress = self._read_for_training.emit
            minsum.TextModel.train(read_lines(text), name=target.stem, progress=progress, cancel=cancel).save(target)
            yield target

        self.trainer.submit(learn, self.use_model)

    def save_text(self, path: Path) -> None:
        def write(text: str) -> None:
            with replacing(path) as file:
                file.write(text.encode(errors="replace"))

        self._deliver(write, lambda _: self.set_hint(f"Saved {path.name}."))

    def needs(self, following: bool = False) -> Kernels:
        return Kernels.TEXT if self.state.options.method == "auto" else Kernels.TEXT | Kernels.METHODS

    def solve_work(self) -> Work:
        options, before = self.state.options, self.result and self.result.document.options
        if not before or (before.language, before.model) != (options.language, options.model):
            self.status.setText("Preparing the language…")
        return partial(solving.solve, self.state)

    def choose_solver(self, page: str, row: str) -> None:
        self.edit(solving.with_solver(self.state, row))

    def race_work(self) -> Race | None:
        self._raced = solving.sentence_at(self.source.text, self.source.place)
        if not self._raced or not self.result:
            return None
        if self.timing.page == _ANSWERS:
            return partial(solving.race_solvers, self.result, self.race_seconds)
        return partial(solving.race_chain, self.state.options, self._raced, self.race_seconds)

    def show_state(self) -> None:
        before, self._shown = self._shown, self.state
        self.controls.show_values(self.state)
        if not self.state.added_noise or not self.result:  # Noise needs the model, so it comes with the result.
            self.source.show_text(self.state.text)
        # A project's words must not take the place of the user's own.
        if before.options.own_words != self.state.options.own_words and (
            self.history.can_undo or self.history.can_redo
        ):
            QSettings().setValue("own_words", " ".join(self.state.options.own_words))

    def show_result(self, result: solving.Result) -> None:
        self.choices_menu.close()
        self.timing.highlight(_ANSWERS, result.solver)
        for pane, text, spans in (
            (self.source, result.source, result.source_spans),
            (self.output, result.text, result.text_spans),
        ):
            pane.show_text(text)
            pane.show_marks(result.marks, spans)
        if not self.output.hasFocus():
            self._scroll_along()
        self.controls.score.setText("{:,} errors → {:,}".format(*result.errors) if result.errors else "")
        self.counts.setText(counts_of_findings(*result.counts))
        self.learnt.setText("Learnt: " + "; ".join(map(str, result.learnt[:_CONFUSIONS_SHOWN])))
        self.learnt.setVisible(bool(result.learnt))
        self.status.setText(f"{result.decoder}: {duration(result.seconds)}")
        self.set_hint(result.hint or solving.summary(result), trouble=bool(result.hint))

    def _typed(self, before: str, text: str) -> None:
        start, *ends = difference(before, text)
        one_key = max(ends) - start <= 1
        if not one_key or time.monotonic() - self._last_key > _BURST_SECONDS:
            self._burst = object()
        self._last_key = time.monotonic() if one_key else 0.0
        try:
            self.edit(self.state.typed(before, text), self._burst)
        except minsum.InputError as too_long:
            self.source.show_text(before)
            self.failed.emit(too_long)

    def _cursor_moved(self) -> None:
        on_sentence = self.solved and self.timing.page != _ANSWERS
        if on_sentence and self._raced != solving.sentence_at(self.source.text, self.source.place):
            self.scheduler.restart_race()

    def _scroll_along(self) -> None:
        leader, follower = self.source.verticalScrollBar(), self.output.verticalScrollBar()
        follower.setValue(round(leader.value() * follower.maximum() / max(leader.maximum(), 1)))

    def _offer_readings(self, number: int, where: QPoint) -> None:
        if not self.result or self.result.document != self.state:
            return
        marks, source, popup = self.result.marks, self.result.source, self.choices_menu
        mark, document = marks[number], self.state

        def add(text: str, state: Document, current: bool = False) -> None:
            item = popup.addAction(text.replace("&", "&&"), lambda: self.edit(state))
            item.setCheckable(current)
            item.setChecked(current)

        popup.clear()
        for rank, word in enumerate(mark.readings):
            sure = f"\t{mark.confidence:.0%}" if not rank and mark.confidence < 1 else ""
            add(_on_one_line(word) + sure, document.ruled(Ruling(mark.start, mark.end, word)), word == mark.replacement)
        original = _on_one_line(mark.original)
        kept = document.ruled(Ruling(mark.start, mark.end, mark.original))
        add(f"Keep “{original}”", kept, mark.standing is Standing.KEPT)
        popup.addSeparator()
        if (count := sum(each.original.casefold() == mark.original.casefold() for each in marks)) > 1:
            for word in mark.readings[:1]:
                everywhere = document.ruled_everywhere(mark.original, word, source)
                add(f"Change all {count:,} to “{_on_one_line(word)}”", everywhere)
        add(
            f"Ignore all “{original}” in this document", document.ruled_everywhere(mark.original, mark.original, source)
        )
        if len(mark.original.split()) == 1 < len(mark.original):
            words = (*document.options.own_words, mark.original)
            add(f"Add “{original}” to my words", self._with_option(own_words=words))
        popup.popup(where + _CLEAR_OF_POINTER)
        if QGuiApplication.mouseButtons() == Qt.MouseButton.NoButton:  # Or letting go would choose it.
            popup.setActiveAction(popup.actions()[0])

    def _with_option(self, **change: Any) -> Document:
        if "language" in change:
            change["model"] = None
        # Another language's noise is other text, to which the rulings no longer apply.
        rulings = () if self.state.added_noise and "model" in change else self.state.rulings
        return replace(self.state, options=replace(self.state.options, **change), rulings=rulings)

    def _deliver(self, work: Callable[[str], object], done: Callable[[Any], None]) -> None:
        """With the answer to the document as it is now, even if that is not yet on screen."""
        document = self.state
        self.run_in_background(
            lambda cancel: work(document.with_line_ends(next(solving.solve(document, cancel)).text)), done
        )

    def _copy(self) -> None:
        def copy(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self.set_hint("Copied the mended text.")

        self._deliver(str, copy)

    def _show_training(self, read: int) -> None:
        self.set_hint(f"Training: read {read:,} characters…")

    def _edit_own_words(self) -> None:
        words, question = "\n".join(self.state.options.own_words), "These are never changed. One a line:"
        text, accepted = QInputDialog.getMultiLineText(self, "My words", question, words)
        if accepted:
            self.edit(self._with_option(own_words=tuple(dict.fromkeys(text.split()))))

    def _choose_file(self) -> None:
        if path := ask_to_open(self, "Open text", "Text", SUFFIXES, self.state.path):
            self.open_wanted.emit(path)

    def _choose_model(self) -> None:
        if path := ask_to_open(self, "Open a model", "Models", [_MODEL_SUFFIX], self.state.options.model):
            self.use_model(path)

    def _choose_training(self) -> None:
        text = ask_to_open(self, "Clean text to learn from", "Text", SUFFIXES, self.state.path)
        if text and (target := ask_to_save(self, "Save the model", text.with_suffix(_MODEL_SUFFIX))):
            self.train(text, target)

    def _choose_target(self) -> None:
        source = self.state.path or Path("text.txt")
        if path := ask_to_save(
            self,
            "Save the mended text",
            source.with_name(f"{source.stem}-mended{source.suffix or '.txt'}"),
            any_suffix=True,
        ):
            self.save_text(path)


def _on_one_line(reading: str) -> str:
    return " ".join(reading.split()) or "␣"
