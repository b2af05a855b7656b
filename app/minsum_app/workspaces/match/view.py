"""The Match workspace: it joins the document, the solver and the widgets."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

import minsum
from minsum.formats import images
from minsum.formats.files import require_separate
from minsum.formats.matches import write_match
from minsum.formats.points import SUFFIXES, read_points
from minsum.matching import POINT_KINDS
from minsum.msp import EXPLANATIONS
from minsum_app.dialogs import ask_to_open, ask_to_save
from minsum_app.picture import Picture
from minsum_app.solving.scheduler import Race, Work
from minsum_app.timing.pages import Page, products_page
from minsum_app.timing.racing import CHOICES, Report, duration
from minsum_app.warm_up import Kernels
from minsum_app.widgets import action, column, label, menu, row
from minsum_app.workspace import Workspace
from minsum_app.workspaces.match import solving
from minsum_app.workspaces.match.canvas import PointsCanvas
from minsum_app.workspaces.match.controls import Controls
from minsum_app.workspaces.match.document import SIDES, Document, Sheet, Side
from minsum_app.workspaces.match.editor import Editor
from minsum_app.workspaces.match.samples import SAMPLES, pattern_in_clutter

_HINTS = {
    "template": "Click to add a point. The knob turns and scales the template.",
    "scene": "Click to add a point, or lasso some points to make them the template.",
    "point": "Drag to move this point. Right-click or Delete removes it.",
    "handle": "Drag round to turn the template, and in or out to scale it.",
}
_MOST_DETECTED: dict[Side, int] = {"template": 30, "scene": 400}
_ANSWERS = Page(
    "Answers",
    solving.COLUMNS,
    {
        name: f"The paper's ring model. {EXPLANATIONS[method]}"
        if model == "ring"
        else "Proposes poses from pairs of points, refines them, and lets the engine choose the matches."
        for name, (model, method) in solving.SOLVERS.items()
    },
    "Found: the template's points that were matched.\nCorrect: the share that is right, where the truth is known.",
)


class MatchWorkspace(Workspace[Document, solving.Result]):
    title = "Match"
    suffixes = SUFFIXES + images.SUFFIXES
    timing_pages = (_ANSWERS, products_page("Products", CHOICES[:-1], chooses=False))
    keys = (
        ("Click", "Add a point"),
        ("Drag", "Move a point or the template's knob, or lasso a template in the scene"),
        ("Right-click, Delete", "Remove a point"),
        (". and ,", "Select the next or previous point"),
        ("Arrows", "Nudge the selected point (Shift: further), or pan"),
        ("Wheel", "Zoom"),
        ("Space + drag, middle drag", "Pan"),
    )

    def __init__(self) -> None:
        super().__init__(pattern_in_clutter())
        self.canvases = {
            side: PointsCanvas(Editor(side, lambda: self.state, self.edit), self.live, self.state) for side in SIDES
        }
        self._counts = {side: label(style="muted") for side in SIDES}
        stage = QWidget()
        sides = QHBoxLayout(stage)
        sides.setContentsMargins(0, 0, 0, 0)
        sides.setSpacing(2)
        self._add_side(sides, "template", "scene", 1)
        self._add_side(sides, "scene", "template", 2)
        stage.setFocusProxy(self.canvases["scene"])

        self.controls = Controls()
        self.controls.option_changed.connect(partial(self.change, self._with_option))
        self.controls.recipe_changed.connect(partial(self.change, self._with_recipe))
        self.controls.ring.toggled.connect(lambda: self.solve())
        self._add_actions()
        self.lay_out(stage, [self.controls])

    def _add_side(self, layout: QHBoxLayout, side: Side, other: Side, share: int) -> None:
        canvas = self.canvases[side]
        canvas.other = self.canvases[other]
        canvas.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        canvas.touched.connect(self.scheduler.give_way)
        canvas.pointed.connect(self._show_hint)
        layout.addWidget(
            column(row(label(side.title(), "heading"), None, self._counts[side], margins=(12, 5)), canvas), share
        )

    def _add_actions(self) -> None:
        make, menus = partial(action, self), []
        for side, text, icon in zip(
            SIDES, ("&Template", "S&cene"), ("shape-outline", "scatter-plot-outline"), strict=True
        ):
            items = [make("&Open points or an image…", partial(self._choose_file, side), "folder-open-outline")]
            items += [make(f"Detect {kind}", partial(self.detect, side, kind)) for kind in POINT_KINDS]
            items.append(make("&Clear", partial(self._clear, side), "delete-outline"))
            menus.append(menu(self, text, icon, items))
        choices = [make(name, partial(self.open_sample, sample)) for name, sample in SAMPLES.items()]
        menus.append(menu(self, "S&amples", "image-multiple-outline", choices))
        fit = make("&Fit to window", self._fit, "fit-to-screen-outline", ["Ctrl+F"])
        turns = [
            make(text, partial(self._turn, factor), keys=[key])
            for text, factor, key in (
                ("Turn the template &right", np.exp(0.1j), "R"),
                ("Turn the template &left", np.exp(-0.1j), "L"),
                ("&Enlarge the template", 1.1, "]"),
                ("&Shrink the template", 1 / 1.1, "["),
            )
        ]
        as_csv = make("Export &matches (CSV)…", partial(self._choose_export, ".csv"), keys=["Ctrl+Shift+E"])
        as_json = make("Export matches and t&ransform (JSON)…", partial(self._choose_export, ".json"))
        self.export = menu(self, "&Export", "", [as_csv, as_json])
        self.add_tools(*menus)
        self.add_tools(self.undo, self.redo, text=False)
        self.add_tools(fit, text=False)
        self.add_main_tool(self.export)
        self.menus = {"&File": [*menus, as_csv, as_json], "&Edit": [self.undo, self.redo, *turns], "&View": [fit]}
        for travel in (self.undo, self.redo):
            for canvas in self.canvases.values():
                travel.triggered.connect(canvas.editor.abandon_drag)

    @property
    def document_name(self) -> str:
        return self.state.name

    @property
    def source_file(self) -> Path | None:
        return self.state.scene.path

    def work_in(self, state: Document) -> object:
        return state.template.points.tobytes(), state.scene.points.tobytes()

    def open(self, path: Path) -> None:
        """On the side that the pointer is over, or else as the scene."""
        template = self.canvases["template"]
        self.load_side(
            "template" if template.rect().contains(template.mapFromGlobal(self.cursor().pos())) else "scene", path
        )

    def load_side(self, side: Side, path: Path) -> None:
        if self.unsaved and self.state.sheet(side).edited:
            self.ask_to_discard(partial(self._read_side, side, path))
        else:
            self._read_side(side, path)

    def _read_side(self, side: Side, path: Path) -> None:
        if path.suffix.lower() in images.SUFFIXES:
            picture = Picture.of_file(path)
            self.detect(side, POINT_KINDS[0], Sheet(np.empty((0, 2)), picture, path))
        else:  # A picture that is there stays behind its points.
            self.edit(self.state.with_sheet(side, Sheet(read_points(path), self.state.sheet(side).picture, path)))

    def detect(self, side: Side, kind: str, fresh: Sheet | None = None) -> None:
        """In that side's picture, or in a `fresh` one that takes its place."""
        sheet = fresh or self.state.sheet(side)
        if not (picture := sheet.picture):
            self.failed.emit(minsum.InputError(f"Open an image as the {side} first, to detect points in it."))
            return
        self.set_hint(f"Detecting {kind}…")
        self.run_in_background(
            lambda _: minsum.detect_points(picture.pixels, kind, _MOST_DETECTED[side]),
            lambda points: self.edit(self.state.with_sheet(side, replace(sheet, points=points, edited=False))),
        )

    def open_sample(self, sample: Callable[[], Document]) -> None:
        self.run_in_background(lambda _: sample(), self.load)

    def export_match(self, path: Path) -> None:
        document = self.state

        def write(cancel: minsum.Cancel) -> None:
            require_separate(path, document.template.path, document.scene.path)
            result = next(solving.solve(document, False, cancel))
            if not result.match:
                raise minsum.InputError(result.trouble)
            write_match(path, result.match, document.template.points, document.scene.points)

        self.run_in_background(write, lambda _: self.set_hint(f"Saved {path.name}."))

    def needs(self, following: bool = False) -> Kernels:
        return Kernels.MATCHING if self.state.options.method == "auto" else Kernels.MATCHING | Kernels.METHODS

    def solve_work(self) -> Work:
        if self.state.options.model == "ring":
            self.status.setText(f"Solving with {self.state.options.method}…")
        return partial(solving.solve, self.state, self.controls.ring.isChecked())

    def choose_solver(self, page: str, row: str) -> None:
        self.edit(solving.with_solver(self.state, row))

    def race_work(self) -> Race | None:
        document, budget = self.state, self.race_seconds
        reports = solving.race_solvers if self.timing.page == _ANSWERS else solving.race_ring

        def race(cancel: minsum.Cancel) -> Iterator[Report]:
            try:
                yield from reports(document, budget, cancel)
            except minsum.InputError as too_large:
                yield Report(" ", str(too_large), (), (), final=True)

        return race if self.result and self.result.match else None

    def show_state(self) -> None:
        self.controls.show_values(self.state.options, self.state.recipe)
        for side, canvas in self.canvases.items():
            canvas.show_document(self.state)
            self._counts[side].setText(f"{len(self.state.sheet(side).points):,} points")
        self._show_hint()

    def show_result(self, result: solving.Result) -> None:
        share = result.share_correct
        self.timing.highlight(_ANSWERS, solving.solver_of(result.document.options))
        self.export.setEnabled(bool(result.match and result.match.found))
        self.controls.score.setText("" if share is None else f"{share:.0%} correct")
        self.status.setText(duration(result.seconds) if result.match else "")
        self._show_hint()
        for canvas in self.canvases.values():
            canvas.result = result
            canvas.repaint_now()

    def _show_hint(self) -> None:
        result = self.result
        hovered = next((canvas.hovered for canvas in self.canvases.values() if canvas.hovered), "")
        if result and result.match and not result.match.found:
            self.set_hint(result.match.advice, trouble=True)
        elif hovered and not any(canvas.editor.editing for canvas in self.canvases.values()):
            self.set_hint(_HINTS[hovered])
        elif result:
            self.set_hint(solving.summary(result.match) if result.match else result.trouble)
        else:
            self.set_hint("Drag a point on either side, and watch the match follow.")

    def _with_option(self, **change: Any) -> Document:
        return replace(self.state, options=replace(self.state.options, **change))

    def _with_recipe(self, **change: Any) -> Document:
        return self.state.generated(replace(self.state.recipe, **change))

    def _turn(self, factor: complex) -> None:
        if len(self.state.template.points):
            self.edit(self.state.turned(factor))

    def _clear(self, side: Side) -> None:
        self.edit(self.state.with_sheet(side, Sheet(np.empty((0, 2)))))

    def _fit(self) -> None:
        for canvas in self.canvases.values():
            canvas.frame_points()

    def _choose_file(self, side: Side) -> None:
        if path := ask_to_open(self, f"Open the {side}", "Points and images", self.suffixes, self.state.scene.path):
            with self.reporting():
                self.load_side(side, path)

    def _choose_export(self, suffix: str) -> None:
        source = self.state.scene.path or Path("scene")
        if path := ask_to_save(self, "Export", source.with_name(f"{source.stem}-matches{suffix}")):
            self.export_match(path)
