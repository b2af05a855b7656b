"""The Segment workspace: it joins the document, the solvers and the widgets."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QSizePolicy, QStackedWidget

import minsum
from minsum.formats.images import SUFFIXES
from minsum.formats.objects import POLYGON_SUFFIXES
from minsum.formats.objects.outlined import UNNAMED
from minsum.geometry.polygons import Point
from minsum.segmentation import CUT, LOOP_FOR_PRIORS, MASK_SOLVER_EXPLANATIONS
from minsum.segmentation.prompts import Prompt
from minsum_app.history import History
from minsum_app.picture import Picture
from minsum_app.sheets.browsing import images_in
from minsum_app.sheets.document import Document
from minsum_app.solving.scheduler import Race, Work
from minsum_app.timing.pages import loops_page, products_page
from minsum_app.timing.racing import CHOICES, DEFAULT_CHOICE, Choice, duration
from minsum_app.warm_up import Kernels
from minsum_app.widgets import column
from minsum_app.workspace import Workspace
from minsum_app.workspaces.segment import hints, refining, solving
from minsum_app.workspaces.segment.actions import Actions
from minsum_app.workspaces.segment.canvas import SegmentCanvas
from minsum_app.workspaces.segment.comparison import Comparison
from minsum_app.workspaces.segment.controls import Controls
from minsum_app.workspaces.segment.editor import Editor
from minsum_app.workspaces.segment.files import Files
from minsum_app.workspaces.segment.finding import Finder
from minsum_app.workspaces.segment.learned.improving import Improver
from minsum_app.workspaces.segment.learned.switch import ModelSwitch, State
from minsum_app.workspaces.segment.object_edits import ObjectEdits
from minsum_app.workspaces.segment.prompting import Prompting
from minsum_app.workspaces.segment.samples import document_of
from minsum_app.workspaces.segment.stack.tools import StackTools
from minsum_assets import image_samples

_SNAKE = products_page("Snake", CHOICES, chooses=True)
_MASK = loops_page("Mask", MASK_SOLVER_EXPLANATIONS, chooses=True)


class SegmentWorkspace(Workspace[Document, solving.Result]):
    title = "Segment"
    suffixes = SUFFIXES + POLYGON_SUFFIXES
    timing_pages = (_SNAKE, _MASK)
    keys = (
        ("Click", "Start a polygon, or add a point to it"),
        ("Ctrl+click", "Add an object to the selection"),
        ("Shift + brush", "Change only the pixels under the brush"),
        ("Drag", "Draw a lasso, or move a vertex or an object"),
        ("Shift+click, with S", "Take a place into the selected object, or out of it"),
        ("Enter, double-click", "Close the polygon"),
        ("Esc", "Cancel the polygon or the drag"),
        ("Arrows", "Nudge the selected vertex (Shift: further), or pan"),
        ("Wheel", "Zoom"),
        ("Space + drag, middle drag", "Pan"),
    )

    def __init__(self) -> None:
        super().__init__(document_of(image_samples()[0]))
        self.editor = Editor(lambda: self.state, self.edit)
        self.selection = self.editor.selection
        self.edits = ObjectEdits(self, self.editor)
        self.canvas = SegmentCanvas(self.editor, self.live, self.state)
        self.comparison = Comparison()
        self.controls = Controls()
        self.files = Files(self, lambda: self.canvas.clipped)
        self.stack = StackTools(self, self.editor)
        self.commands = Actions(self, self.canvas, self.files, self.edits, self.controls.objects, self.stack)
        self.switch = ModelSwitch(self)
        self.improver = Improver(self, self.editor, self.switch)
        self.prompting = Prompting(self, self.editor, self.switch)
        self.finder = Finder(self, self.editor)
        self._stage = QStackedWidget()
        self._shown_picture: Picture | None = None
        self._request: solving.Request | None = None  # The latest.
        self._mask_time = ""
        self._connect()
        self._stage.addWidget(self.canvas)
        self._stage.addWidget(self.comparison)
        self._stage.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        stage = column(self.finder, self._stage, self.stack.axes)
        stage.setFocusProxy(self.canvas)
        self.add_to_footer(self.stack.value)
        self.lay_out(stage, [self.stack.channels, self.controls])

    def _connect(self) -> None:
        controls, edits = self.controls, self.edits
        self.canvas.touched.connect(self.scheduler.give_way)
        self.canvas.pointed.connect(self._show_selection)
        self.commands.comparing.connect(self._show_comparison)
        self.commands.finding.connect(self._find_similar)
        self.commands.rereading.connect(self.prompting.next_reading)
        self.editor.on_box = lambda box: self._prompt(Prompt(box))
        self.editor.on_click = self._point_at
        self.finder.changed.connect(self.canvas.show_pointing)
        for travel in (self.undo, self.redo):
            travel.triggered.connect(self.finder.finish)
        controls.setting_changed.connect(partial(self.change, edits.with_setting))
        controls.prior_changed.connect(partial(self.change, edits.with_prior))
        controls.snapped.clicked.connect(edits.set_snapped)
        controls.windows.toggled.connect(self.canvas.set_windows)
        controls.edge_map.toggled.connect(lambda: self.solve())
        controls.objects.picked.connect(self._pick)
        controls.objects.objects.renamed.connect(edits.rename)
        controls.objects.objects.shown.connect(lambda id, shown: edits.set_shown([id], shown))
        self.canvas.hovered_over.connect(self.stack.show_value)
        self.stack.axes.turned.connect(lambda page: self.live.pace(partial(self.files.turn_to, page)))
        self.stack.channels.looks_changed.connect(self.canvas.set_channel_looks)
        self.stack.channels.guides_changed.connect(lambda chosen: self.edit(edits.with_guides(chosen)))
        controls.contrast.changed.connect(self._set_contrast)
        controls.show_menu(self.commands.object_menu)
        controls.learned.clicked.connect(self._switch_model)
        self.commands.switching_model.connect(self._switch_model)
        self.commands.choosing_model.connect(self.switch.choose)
        self.improver.is_held = lambda: self.editor.editing or self.prompting.reader.busy
        self.prompting.reader.finished.connect(self.improver.go_on)
        self.switch.failed.connect(self.failed)
        self.improver.changed.connect(self._show_model)

    @property
    def document_name(self) -> str:
        return self.state.picture.name

    @property
    def choice(self) -> Choice:
        return Choice(self.state.method, self.state.discard)

    @property
    def source_file(self) -> Path | None:
        return self.state.picture.path

    def work_in(self, state: Document) -> object:
        drawn = {each.picture.key: (each.scene.objects, each.draft) for each in state.sheets if each.is_work}
        typed = {each.picture.path: each.calibration for each in state.sheets if each.calibration}
        if drawn or typed:
            return drawn, typed, state.settings, state.classes
        return set(state.classes).difference([UNNAMED], *(each.scene.names for each in state.sheets))

    def edit(self, state: Document, gesture: object = None) -> None:
        """What an earlier edit left pending is solved by itself, as if the user had waited for it."""
        if gesture is not self.finder.gesture and state != self.state:
            self.finder.finish()  # Or it would rebuild its objects without this edit.
        before = {id(each): each for each in self.state.scene.pending}
        earlier = [each for each in state.scene.pending if id(each) in before] if before else []
        if earlier:
            turn = 1 + max(each.turn for each in earlier)
            fresh = (replace(each, turn=turn) for each in state.scene.pending if id(each) not in before)
            state = replace(state, scene=state.scene.with_objects(*fresh))
        super().edit(state, gesture)

    def open(self, path: Path) -> None:
        self.files.open(path)

    def revert(self, snapshot: tuple[History[Document], object]) -> None:
        self.stack.forget()
        super().revert(snapshot)

    def on_first_paint(self) -> None:
        self.switch.resume()

    def on_close(self) -> None:
        self.switch.stop()

    def finish_gestures(self) -> None:
        super().finish_gestures()
        self.prompting.reader.wait_until_idle()
        self.stack.stop()

    def settle(self) -> None:
        self.finish_gestures()
        if self.state.scene.pending and self.needs(following=True) in self.scheduler.ready:
            self.wait_for_answer()

    def needs(self, following: bool = False) -> Kernels:
        kernels = Kernels.OUTLINES if self.choice == DEFAULT_CHOICE else Kernels.OUTLINES | Kernels.METHODS
        if not following:
            return kernels
        if self.commands.compare.isChecked() or any(each.area or each.convex for each in self.state.scene.pending):
            kernels |= Kernels.PRIORS
        return kernels | Kernels.CUTS | Kernels.MASKS | (Kernels(0) if self.state.loop == CUT else Kernels.LOOPS)

    def solve_work(self) -> Work:
        choice, edge_map = self.choice, self.controls.edge_map.isChecked()
        self._request = solving.Request(self.state, self.selection.active, choice, self.editor.editing, edge_map)
        if choice != DEFAULT_CHOICE:
            self.status.setText(f"Solving with {choice.label}…")
        return partial(solving.solve, self._request, self.result)

    def choose_solver(self, page: str, row: str) -> None:
        if page == _SNAKE.name:
            method, discard = next(each for each in CHOICES if each.label == row)
            self.edit(replace(self.state, method=method, discard=discard))
        else:
            self.edits.solve_again(row)

    def race_needs(self) -> Kernels:
        if self.timing.page == _SNAKE:
            return Kernels.OUTLINES | Kernels.METHODS
        return Kernels.OUTLINES | Kernels.MASKS | Kernels.PRIORS | Kernels.LOOPS

    def race_work(self) -> Race | None:
        active, result = self.selection.active, self.result
        if not active or not result or not result.snakes:
            return None
        if self.timing.page == _SNAKE:
            (polygon, settings), *_ = result.snakes
            return partial(solving.race, self.state.picture, polygon, settings, self.race_seconds)
        if active.trouble or not active.takes_strokes:
            return None
        current = replace(result, request=replace(result.request, document=self.state, active=active))
        model = self.switch.hasty_model
        race = partial(refining.race, current, self.race_seconds)
        return lambda cancel: refining.by_model_or_colour(partial(race, cancel), model)

    def show_state(self) -> None:
        self.canvas.show_document(self.state)
        active = self.selection.active
        if self.editor.brushing and not (active and active.takes_strokes):
            self.editor.tool = "polygon"
        if not active:
            self.commands.compare.setChecked(False)
            self._stage.setCurrentIndex(0)
        if self.state.picture is not self._shown_picture:
            before, self._shown_picture = self._shown_picture, self.state.picture
            self._show_picture(same_file=bool(before and before.path and before.path == self.state.picture.path))
        self._show_selection()

    def show_result(self, result: solving.Result) -> None:
        compared = self.commands.compare.isChecked() and result.request.active
        if compared or result.request.document.scene.pending:
            self.scheduler.follow(partial(self._refine_work, result), self._show_masks)
        else:
            self.scheduler.stop_following()
            self._mask_time = ""
        self.canvas.show_result(result)
        self._highlight_solvers(result.request)
        self._show_status()

    def _highlight_solvers(self, request: solving.Request) -> None:
        active = request.active
        loop = active.loop if active and active.mask else request.document.loop
        if loop == CUT and active and (active.area or active.convex):
            loop = LOOP_FOR_PRIORS
        self.timing.highlight(_SNAKE, request.choice.label)
        self.timing.highlight(_MASK, loop)

    def _refine_work(self, result: solving.Result) -> Work:
        shown, document = self.canvas.stacked, result.request.document
        compared = result.request.active if self.commands.compare.isChecked() else None
        if compared:
            self.comparison.start(document.picture, compared)
        model = self.improver.model_at_once(document.scene)

        def work(cancel: minsum.Cancel) -> Iterator[refining.Masks | refining.Variant]:
            if document.scene.pending:
                yield from refining.by_model_or_colour(
                    partial(refining.refine, result, document.loop, shown, cancel), model
                )
            if compared:
                yield from refining.by_model_or_colour(partial(refining.compare, result, document.loop, cancel), model)

        return work

    def _show_masks(self, masks: refining.Masks | refining.Variant) -> None:
        if isinstance(masks, refining.Variant):
            self.comparison.show_variant(masks)
            return
        self.canvas.show_masks(masks.stacked)
        self._mask_time = f"Mask {duration(masks.seconds)}{'' if masks.final else '…'}"
        if masks.final and not masks.provisional and masks.document.scene is self.state.scene:
            if not masks.by_model and not self.finder.active:
                self.improver.improve(masks.stacked.scene[each.id] for each in masks.document.scene.pending)
            self.amend(partial(refining.with_masks, masks))
        self._show_status()

    def _switch_model(self, on: bool) -> None:
        if on:
            self.switch.turn_on()
            self.improver.improve(self.selection.objects)
        else:
            self.switch.turn_off()

    def _show_model(self) -> None:
        on = self.switch.state is not State.OFF
        self.controls.show_model(on, self.switch.progress)
        self.commands.learned.setChecked(on)
        busy = self.switch.progress or self.improver.doing
        self.scheduler.hinder_race("Timing starts once the model is at rest." if busy else "")
        if self.commands.compare.isChecked():
            self.solve()
        self._show_status()

    def _point_at(self, point: Point) -> None:
        if not self.canvas.picture_box.contains(*point):
            return
        if self.finder.active:
            self.finder.click(point)
        elif self.editor.exact and Kernels.PROMPTS in self.scheduler.ready:
            self.prompting.correct(point)
        else:
            self._prompt(Prompt(inside=(point,)))

    def _prompt(self, prompt: Prompt) -> None:
        with self.reporting():
            self._require_ready(Kernels.PROMPTS)
            self.prompting.start(prompt)

    def _find_similar(self) -> None:
        with self.reporting():
            self._require_ready(Kernels.PROMPTS | Kernels.PRIORS)
            self.finish_gestures()
            self.finder.begin()
            self.canvas.setFocus()

    def _require_ready(self, kernels: Kernels) -> None:
        if kernels not in self.scheduler.ready:
            raise minsum.InputError("That is still being compiled, as on every first run. Try again in a moment.")

    def _show_comparison(self) -> None:
        self._stage.setCurrentIndex(int(self.commands.compare.isChecked()))
        self.solve()
        self._show_selection()

    def _show_picture(self, same_file: bool) -> None:
        picture, place = self.state.picture, ""
        self.editor.abandon_drag()
        self.editor.tool = self.editor.tool if self.editor.tool in ("new", "prompt") else "polygon"
        self.selection.choose(self.selection.ids if same_file else [])
        with suppress(minsum.InputError, ValueError):
            if picture.path and len(images := images_in(picture.path.parent)) > 1:
                place = f"on image {images.index(picture.path) + 1} of {len(images)}"
        self.controls.show_picture(place, self.canvas.clipped if self.canvas.deep else None)
        self.commands.locate.setVisible(picture.missing)
        if picture.missing:
            self.files.ask_for_missing_image()

    def _set_contrast(self, clipped: float) -> None:
        self.canvas.set_contrast(clipped)
        self.controls.contrast.show_value(clipped)

    def _pick(self, ids: list[int]) -> None:
        self.selection.choose(ids or self.selection.ids)
        if active := self.selection.active:
            self.canvas.reveal(self.canvas.to_world(self.canvas.on_screen(active.box).center()))
        self.canvas.show_pointing()

    def _show_selection(self) -> None:
        self.finder.follow(self.state)
        active, request = self.selection.active, self._request
        if request and (request.active and request.active.id) != (active and active.id):
            self.scheduler.restart_race()
            self.solve()
        elif request and request.dragging and not self.editor.editing:
            self.solve()  # In mid-drag only part of the snake was solved, and no mask was stored.
        if not self.editor.editing:  # These would cost a drag some of its frame.
            self.commands.update()
            self.controls.show_values(self.state.settings, active)
            self._list_objects()
            self._show_hint()
            self.stack.show_document(self.state)
            self.improver.go_on()

    def _list_objects(self) -> None:
        masks = self.canvas.stacked.masks
        self.controls.objects.show_objects(self.state.scene, masks, self.selection.ids, self.state.classes)

    def _show_status(self) -> None:
        outlines = [each for each in self._outlines() if each.snake]
        name = "Snake" if all(each.whole for each in outlines) else "Snake near the vertex"
        snake_time = f"{name} {duration(sum(each.seconds for each in outlines))}" if outlines else ""
        self.status.setText("  ·  ".join(filter(None, (snake_time, self._mask_time, self.improver.doing))))
        if not self.editor.editing:
            self._list_objects()
        self._show_hint()

    def _outlines(self) -> Iterable[solving.Outline]:
        return self.result.outlines.values() if self.result else ()

    def _show_hint(self) -> None:
        shown, active = self.canvas.stacked, self.selection.active
        standing = shown.scene[active.id] if active and active.id in shown.scene else None
        trouble = hints.trouble_in(shown.scene, standing, (each.trouble for each in self._outlines()))
        if trouble and not self.state.draft:
            self.set_hint(trouble, trouble=True)
        elif self.commands.compare.isChecked():
            self.set_hint("The selected object under each prior. Tick Area to set its size; C goes back.")
        elif not self.editor.editing or self.hint.objectName():
            self.set_hint(hints.hint_for(self.state, self.editor, self.canvas.hovered, shown))
