"""The Match workspace: it joins the document, the solver and the widgets."""

import cmath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QStackedWidget, QWidget

import minsum
from minsum.arrays import Array
from minsum.formats.images import is_image
from minsum.matching import POINT_KINDS
from minsum.msp import EXPLANATIONS
from minsum_app import dialogs
from minsum_app.solving.scheduler import Phase, Race, Work
from minsum_app.timing.pages import Page, products_page
from minsum_app.timing.racing import CHOICES, Report, duration
from minsum_app.warm_up import Kernels
from minsum_app.widgets import action, column, label, menu, row
from minsum_app.wording import counted
from minsum_app.workspace import Workspace
from minsum_app.workspaces.match import solving
from minsum_app.workspaces.match.canvas import PointsCanvas
from minsum_app.workspaces.match.controls import Controls
from minsum_app.workspaces.match.document import SIDES, Document, Sheet, Side, no_points
from minsum_app.workspaces.match.editor import Editor
from minsum_app.workspaces.match.files import SUFFIXES, Files
from minsum_app.workspaces.match.image_canvas import ImageCanvas
from minsum_app.workspaces.match.image_controls import ImageControls
from minsum_app.workspaces.match.pinning import PinEditor, Pinning
from minsum_app.workspaces.match.samples import SAMPLES, pattern_in_clutter
from minsum_app.workspaces.match.search_bar import SearchBar

_HINTS = {
    "template": "Click to add a point. The knob turns and scales the view of the template.",
    "scene": "Click to add a point, or lasso some points to make them the template.",
    "point": "Drag to move this point. Right-click or Delete removes it.",
    "handle": "Drag to turn and scale the view of the template. Its coordinates stay as they are.",
    "pair": "Click to pin this pair, or drag this end of it. Right-click or Delete forbids it.",
    "pin": "Drag to move this end of the pin. Right-click or Delete removes it.",
    "forbidden": "Right-click or Delete allows this pair again.",
}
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
_PRODUCTS = products_page("Products", CHOICES[:-1], chooses=False)
_IMAGES = Page(
    "Images",
    solving.IMAGE_COLUMNS,
    {
        "engine": "The engine pairs features by their looks and by how their neighbours lie. The pixels refine that.",
        "ratio test": "The same, but each feature is paired by its looks alone, as is usual with SIFT.",
    },
    "Pairs: the patches that were found in both images.\nAgree: their share of those tried in the common part.",
    chooses=False,
)


class MatchWorkspace(Workspace[Document, solving.Result]):
    title = "Match"
    suffixes = SUFFIXES
    timing_pages = (_ANSWERS, _PRODUCTS, _IMAGES)
    keys = (
        ("Click", "Add a point; on two images, pin a pair"),
        ("Drag", "Move a point, a pin or the template's knob, or lasso a template in the scene"),
        ("Right-click, Delete", "Remove a point or a pin, or forbid a pair"),
        (". and ,", "Select the next or previous point"),
        ("Arrows", "Nudge the selected point (Shift: further), or pan"),
        ("Wheel", "Zoom"),
        ("Space + drag, middle drag", "Pan"),
    )

    def __init__(self) -> None:
        super().__init__(pattern_in_clutter())
        self.files = Files(self)
        self._pinning = Pinning(lambda: self.state, self.edit, self._found_pairs)
        self.canvases = {
            side: PointsCanvas(Editor(side, lambda: self.state, self.edit), self.live, self.state) for side in SIDES
        }
        self.image_canvases = {
            side: ImageCanvas(PinEditor(side, self._pinning), self.live, self.state) for side in SIDES
        }
        self.canvases["template"].other, self.canvases["scene"].other = (
            self.canvases["scene"],
            self.canvases["template"],
        )
        for canvas in self.image_canvases.values():
            canvas.pointed.connect(self._show_pin_begun)
        self._pin_begun = False
        self._captions = {(aligning, side): label(style="muted") for aligning in (False, True) for side in SIDES}
        self._stage = QStackedWidget()
        self._stage.addWidget(self._side_by_side(self.canvases, aligning=False))
        self._stage.addWidget(self._side_by_side(self.image_canvases, aligning=True))

        self.controls, self.image_controls = Controls(), ImageControls()
        self.controls.option_changed.connect(partial(self.change, self._with_option))
        self.controls.recipe_changed.connect(partial(self.change, self._with_recipe))
        self.controls.shuffle.clicked.connect(self._generate)
        self.controls.ring.toggled.connect(self._search_again)
        self.image_controls.view_chosen.connect(self.image_canvases["scene"].show_view)
        self.image_controls.clear.clicked.connect(lambda: self.edit(replace(self.state, pins=(), forbidden=())))
        self._remarks = label(style="muted", wrap=True)
        self.search_bar = SearchBar(lambda: self.scheduler.phase is Phase.SOLVING and self.live.busy)
        self.search_bar.went_on.connect(self._show_searching)
        self.scheduler.failed.connect(lambda: self._withdraw_answer(""))
        self.add_to_footer(self.search_bar)
        self._reusable: solving.Result | None = None
        self._add_actions()
        self.lay_out(self._stage, [self.controls, self.image_controls, self._remarks])

    def _side_by_side(self, canvases: Mapping[Side, PointsCanvas | ImageCanvas], aligning: bool) -> QWidget:
        holder = QWidget()
        layout = QHBoxLayout(holder)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for (side, canvas), share in zip(canvases.items(), (2, 3) if aligning else (1, 2), strict=True):
            canvas.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
            canvas.touched.connect(self.scheduler.give_way)
            canvas.pointed.connect(self._show_hint)
            heading = row(label(side.title(), "heading"), None, self._captions[aligning, side], margins=(12, 5))
            heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            layout.addWidget(column(heading, canvas), share)
        return holder

    def _add_actions(self) -> None:
        make, files, menus = partial(action, self), self.files, []
        self._align = make("&Align the two images", files.align_pictures)
        for side, text, icon in zip(
            SIDES, ("&Template", "S&cene"), ("shape-outline", "scatter-plot-outline"), strict=True
        ):
            items = [make("&Open points or an image…", partial(files.choose, side), "folder-open-outline")]
            items += [make(f"Detect {kind}", partial(files.detect, side, kind)) for kind in POINT_KINDS]
            items += [self._align, make("&Clear", partial(self._clear, side), "delete-outline")]
            menus.append(menu(self, text, icon, items))
        choices = [make(name, partial(self.open_sample, sample)) for name, sample in SAMPLES.items()]
        menus.append(menu(self, "S&amples", "image-multiple-outline", choices))
        fit = make("&Fit to window", self._fit, "fit-to-screen-outline", ["Ctrl+F"])
        turns = [
            make(text, partial(self._turn, factor), keys=[key])
            for text, factor, key in (
                ("Turn the template &right", cmath.exp(0.1j), "R"),
                ("Turn the template &left", cmath.exp(-0.1j), "L"),
                ("&Enlarge the template", 1.1, "]"),
                ("&Shrink the template", 1 / 1.1, "["),
            )
        ]
        searching = [
            make("Search &again", self._search_again, keys=["F5"]),
            make("Stop the searc&h", self.search_bar.stop, keys=["Ctrl+."]),
        ]
        self._export_image = make("Export the aligned &image…", files.choose_export, keys=["Ctrl+E"])
        exports = [
            self._export_image,
            make("Export &matches (CSV)…", partial(files.choose_export, ".csv"), keys=["Ctrl+Shift+E"]),
            make("Export matches and t&ransform (JSON)…", partial(files.choose_export, ".json")),
        ]
        self.export = menu(self, "&Export", "", exports)
        self.add_tools(*menus)
        self.add_tools(self.undo, self.redo, text=False)
        self.add_tools(fit, text=False)
        self.add_main_tool(self.export)
        self.menus = {"&File": [*menus, *exports], "&Edit": [self.undo, self.redo, *searching], "&View": [fit, *turns]}
        for travel in (self.undo, self.redo):
            for canvas in self._all_canvases:
                travel.triggered.connect(canvas.editor.abandon_drag)

    @property
    def _all_canvases(self) -> list[PointsCanvas | ImageCanvas]:
        return [*self.canvases.values(), *self.image_canvases.values()]

    @property
    def _shown_canvases(self) -> Mapping[Side, PointsCanvas | ImageCanvas]:
        return self.image_canvases if self.state.aligning else self.canvases

    @property
    def document_name(self) -> str:
        return self.state.name

    @property
    def source_file(self) -> Path | None:
        return self.state.scene.path

    def work_in(self, state: Document) -> object:
        pictures = [sheet.picture and sheet.picture.key for sheet in (state.template, state.scene) if state.aligning]
        return state.template.points.tobytes(), state.scene.points.tobytes(), pictures, state.pins, state.forbidden

    def open(self, path: Path) -> None:
        """On the side that the pointer is over, or else as the scene. A second image joins the first."""
        template, scene = self.state.template, self.state.scene
        joins = is_image(path) and scene.path and scene.is_an_image and not (template.path or template.edited)
        pointer = self.cursor().pos()
        over = (
            side for side, each in self._shown_canvases.items() if each.rect().contains(each.mapFromGlobal(pointer))
        )
        self.files.open(next(over, "template" if joins else "scene"), path)

    def open_sample(self, sample: Callable[[], Document]) -> None:
        self.run_in_background(lambda _: sample(), self.load)

    def needs(self, following: bool = False) -> Kernels:
        if self.state.aligning:
            return Kernels.MATCHING | Kernels.ALIGNING
        return Kernels.MATCHING if self.state.options.method == "auto" else Kernels.MATCHING | Kernels.METHODS

    def solve_work(self) -> Work:
        if self._reusable and self._reusable.document.asks_the_same_as(self.state):
            same = replace(self._reusable, document=self.state)
            return lambda _: [same]
        if self.state.options.model == "ring" and not self.state.aligning:
            self.status.setText(f"Solving with {self.state.options.method}…")
        return partial(solving.solve, self.state, self.controls.ring.isChecked(), self.search_bar.begin())

    def choose_solver(self, page: str, row: str) -> None:
        if page == _ANSWERS.name:
            self.edit(solving.with_solver(self.state, row))

    def race_work(self) -> Race | None:
        document, budget = self.state, self.race_seconds
        races = {
            _ANSWERS.name: solving.race_solvers,
            _PRODUCTS.name: solving.race_ring,
            _IMAGES.name: solving.race_aligners,
        }
        reports = races[self.timing.page.name]

        def race(cancel: minsum.Cancel) -> Iterator[Report]:
            try:
                yield from reports(document, budget, cancel)
            except minsum.InputError as too_large:
                yield Report(" ", str(too_large), (), (), final=True)

        return race if self.result and self.result.complete and not self.result.trouble else None

    def show_state(self) -> None:
        state, aligning = self.state, self.state.aligning
        self._stage.setCurrentIndex(aligning)
        self._stage.setFocusProxy(self._shown_canvases["scene"])
        self.timing.offer([_IMAGES] if aligning else [_ANSWERS, _PRODUCTS])
        self.controls.setHidden(aligning)
        self.image_controls.setHidden(not aligning)
        self._export_image.setEnabled(aligning)
        self._align.setEnabled(bool(state.template.picture and state.scene.picture) and not aligning)
        for widget in (self.controls, self.image_controls, *self._all_canvases):
            widget.show_document(state)
        remarks = []
        for side in SIDES:
            sheet = state.sheet(side)
            self._captions[False, side].setText(counted(len(sheet.points), "point"))
            self._captions[True, side].setText(sheet.picture.name if sheet.picture else "")
            remarks += [f"{side.title()}: {sheet.extras.remark}"] if sheet.extras.remark else []
        self._remarks.setText("\n".join(remarks))
        self._remarks.setHidden(not remarks)
        self._show_hint()

    def show_result(self, result: solving.Result) -> None:
        self._reusable = result if result.complete else None
        self.search_bar.end() if result.complete or result.trouble else self.search_bar.postpone()
        share = result.share_correct
        self.timing.highlight(_ANSWERS, solving.solver_of(result.document.options))
        self.timing.highlight(_IMAGES, "engine")
        self.export.setEnabled(result.found)
        self.controls.score.setText("" if share is None else f"{share:.0%} correct")
        self.image_controls.verdict.setText(result.summary)
        self.status.setText(duration(result.seconds) if result.seconds else "")
        self._show_hint()
        for canvas in self._shown_canvases.values():
            canvas.show_result(result)

    def _show_searching(self, step: str) -> None:
        if self.result and self.result.document.asks_the_same_as(self.state):
            self.status.setText(f"{step}…")
        else:
            self._withdraw_answer(f"{step}…")

    def _withdraw_answer(self, hint: str) -> None:
        """The answer to an earlier state must not pass for this one's."""
        self.set_hint(hint)
        self.export.setEnabled(False)
        for widget in (self.status, self.controls.score, self.image_controls.verdict):
            widget.clear()
        for canvas in self._shown_canvases.values():
            canvas.show_result(None)

    def _show_hint(self) -> None:
        result, canvases = self.result, self._shown_canvases.values()
        if self.search_bar.isVisible() and not (result and result.document.asks_the_same_as(self.state)):
            return
        over = next((canvas for canvas in canvases if canvas.hovered and not canvas.editor.editing), None)
        if self._pinning.begun:
            self.set_hint("Now click the same place in the other image. Esc cancels.")
        elif isinstance(over, PointsCanvas) and over.hovered_details:
            self.set_hint(over.hovered_details)
        elif result and (result.match or result.alignment) and not result.found:
            self.set_hint(result.summary, trouble=True)
        elif over and not (result and result.trouble):
            self.set_hint(_HINTS[over.hovered])
        else:
            self.set_hint(result.summary if result else "Drag a point on either side, and watch the match follow.")

    def _show_pin_begun(self) -> None:
        """Both images show it: one has the pin's first end, and the other clears its overlay for the second."""
        if self._pin_begun != bool(self._pinning.begun):
            self._pin_begun = not self._pin_begun
            for canvas in self.image_canvases.values():
                canvas.redraw_backdrop()

    def _found_pairs(self) -> Array:
        result = self.image_canvases["scene"].result
        return result.alignment.pairs if result and result.alignment else np.empty((0, 2, 2))

    def _search_again(self) -> None:
        self._reusable = None
        self.solve()

    def _with_option(self, **change: Any) -> Document:
        return replace(self.state, options=replace(self.state.options, **change))

    def _with_recipe(self, **change: Any) -> Document:
        return self.state.generated(replace(self.state.recipe, **change))

    def _generate(self) -> None:
        def go_on() -> None:
            self.edit(self._with_recipe(seed=self.state.recipe.seed + 1))

        if self.state.scene_is_generated or not len(self.state.scene.points):
            go_on()
        else:
            dialogs.choose(self, "A generated scene would take the place of this one.", {"Replace it": go_on})

    def _turn(self, factor: complex) -> None:
        if len(self.state.template.points):
            self.edit(self.state.turned(factor))

    def _clear(self, side: Side) -> None:
        self.edit(self.state.with_sheet(side, Sheet(no_points())))

    def _fit(self) -> None:
        for canvas in self._shown_canvases.values():
            canvas.frame_points() if isinstance(canvas, PointsCanvas) else canvas.fit()
