"""The Rank workspace: it joins the document, the solver and the widgets."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QListView

import minsum
from minsum.formats.files import require_separate
from minsum.formats.rankings import SUFFIXES, write_preferences, write_ranking
from minsum.inference import LOOP_EXPLANATIONS
from minsum.ranking import MOVES, USUAL_LOOP
from minsum_app.dialogs import ask_to_open, ask_to_save
from minsum_app.solving.scheduler import Race, Work
from minsum_app.timing.pages import Page, loops_page
from minsum_app.timing.racing import duration
from minsum_app.value_slider import ValueSlider
from minsum_app.warm_up import Kernels
from minsum_app.widgets import action, button, label, menu, row
from minsum_app.workspace import Workspace
from minsum_app.workspaces.rank import solving
from minsum_app.workspaces.rank.controls import ItemForm, Preferences
from minsum_app.workspaces.rank.document import SAMPLES, Document, search_sample
from minsum_app.workspaces.rank.ladder import Ladder

_STRENGTHS = (0, *(float(f"{10 ** (step / 8):.2g}") for step in range(-24, 9)))
_ANSWERS = Page(
    "Answers", solving.COLUMNS, solving.SOLVERS, "Energy: what the order costs.\nBound: no order can cost less."
)


class RankWorkspace(Workspace[Document, solving.Result]):
    title = "Rank"
    suffixes = (*SUFFIXES, ".txt")
    timing_pages = (_ANSWERS, loops_page("Loops", LOOP_EXPLANATIONS, chooses=False))
    race_seconds = 1.5
    keys = (
        ("Drag", "Prefer an item to the one that it is dragged above, or the other way if dragged down"),
        ("Up, Down", "Select an item (Ctrl: prefer it to its neighbour, or the neighbour to it)"),
        ("Double-click, Enter", "Edit the item's name and score"),
        ("Delete", "Remove the selected item or preference"),
    )

    def __init__(self) -> None:
        super().__init__(search_sample())
        self.ladder, self.list, self._preferences = Ladder(), QListView(uniformItemSizes=True), Preferences(self)
        self.list.setModel(self._preferences)
        self.list.setAccessibleName("Preferences")
        self.list.setFixedHeight(7 * self.fontMetrics().lineSpacing() + 8)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.strength = ValueSlider("Strength λ", _STRENGTHS, "{:g}".format, "What a broken preference costs")
        self.strength.changed.connect(partial(self.change, lambda **new: replace(self.state, **new), "strength"))
        self.ladder.preferred.connect(self._prefer)
        self.ladder.removed.connect(lambda name: self.edit(self.state.without_item(name)))
        self.ladder.opened.connect(self._edit_item)

        make = partial(action, self)
        forget = make("Remove the preference", self._forget, "delete-outline", ["Delete"])
        forget.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.list.addAction(forget)
        opening = make(
            "&Open…",
            self._choose_file,
            "folder-open-outline",
            [QKeySequence.StandardKey.Open],
            "Open items or preferences",
        )
        examples = [make(name, lambda sample=sample: self.load(sample())) for name, sample in SAMPLES.items()]  # type: ignore[misc]
        samples, add = (
            menu(self, "S&amples", "format-list-numbered", examples),
            make("Add &item", self._edit_item, "plus", ["Ctrl+N"]),
        )
        exports = [
            make("Export the o&rder (CSV)…", partial(self._choose_export, "order"), keys=["Ctrl+Shift+E"]),
            make("Export the &preferences (CSV)…", partial(self._choose_export, "preferences")),
        ]
        self.add_tools(opening, samples, add)
        self.add_tools(self.undo, self.redo, text=False)
        self.add_main_tool(menu(self, "&Export", "", exports))
        self.menus = {"&File": [opening, samples, *exports], "&Edit": [self.undo, self.redo, add]}
        self.lay_out(
            self.ladder, [row(label("Preferences", "heading"), None, button(forget)), self.strength, self.list]
        )

    @property
    def document_name(self) -> str:
        return self.state.name

    @property
    def source_file(self) -> Path | None:
        return next(iter(self.state.paths), None)

    def work_in(self, state: Document) -> object:
        return state.items, state.preferences, state.strength

    def open(self, path: Path) -> None:
        self.load(self.state.with_file(path))

    def export(self, what: str, path: Path) -> None:
        document = self.state

        def write(cancel: minsum.Cancel) -> None:
            require_separate(path, *document.paths)
            ranking = next(solving.solve(document, cancel)).ranking
            if what == "order":
                write_ranking(path, ranking.order, dict(document.items))
            else:
                write_preferences(path, document.preferences, ranking.broken)

        self.run_in_background(write, lambda _: self.set_hint(f"Saved {path.name}."))

    def needs(self, following: bool = False) -> Kernels:
        return Kernels.LOOPS if self.state.loop in (USUAL_LOOP, MOVES) else Kernels.LOOPS | Kernels.PRIORS

    def race_needs(self) -> Kernels:
        return Kernels.LOOPS | Kernels.PRIORS

    def solve_work(self) -> Work:
        return partial(solving.solve, self.state)

    def choose_solver(self, page: str, row: str) -> None:
        self.edit(replace(self.state, loop=row))
        self.solve()  # Even if that changed nothing: in a long list, moves take the highlight back.

    def race_work(self) -> Race | None:
        if not self.state.preferences or not self.result:
            return None
        if self.timing.page == _ANSWERS:
            return partial(solving.race_solvers, self.result, self.race_seconds)
        return partial(solving.race_rounds, self.state, self.race_seconds)

    def show_state(self) -> None:
        self.strength.show_value(self.state.strength)

    def show_result(self, result: solving.Result) -> None:
        chosen = self.list.currentIndex().row()
        self.ladder.show_result(result)
        self.timing.highlight(_ANSWERS, result.ranking.loop)
        self._preferences.show_result(result)
        self.list.setCurrentIndex(self._preferences.index(min(chosen, self._preferences.rowCount() - 1)))
        self.status.setText(duration(result.seconds))
        self.set_hint(f"{solving.summary(result.ranking)} Drag an item above another to prefer it.")

    def _prefer(self, before: str, after: str) -> None:
        if {before, after} <= dict(self.state.items).keys():  # The ladder may be a moment behind.
            self.edit(self.state.preferring(before, after))

    def _forget(self) -> None:
        if (
            self.list.currentIndex().isValid()
            and self.result
            and self.result.document.preferences == self.state.preferences
        ):
            self.edit(self.state.without_preference(self.list.currentIndex().row()))

    def _edit_item(self, name: str | None = None) -> None:
        form = ItemForm(self, name or "", dict(self.state.items).get(name or "", 0.0))

        def accept() -> None:
            with self.reporting():
                self.edit(self.state.with_item(form.name.text().strip(), form.score, name))

        form.accepted.connect(accept)
        form.open()

    def _choose_file(self) -> None:
        if path := ask_to_open(self, "Open items or preferences", "Tables", self.suffixes, self.source_file):
            self.open_wanted.emit(path)

    def _choose_export(self, what: str) -> None:
        source = self.source_file or Path("items")
        if path := ask_to_save(self, "Export", source.with_name(f"{source.stem}-{what}.csv")):
            self.export(what, path)
