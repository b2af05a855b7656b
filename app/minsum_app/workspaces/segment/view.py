"""The Segment workspace: it joins the document, the solvers and the widgets."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QStackedWidget

import minsum
from minsum.formats.images import SUFFIXES
from minsum.formats.objects import POLYGON_SUFFIXES
from minsum_app.picture import Picture
from minsum_app.racing import DEFAULT_CHOICE, Report, duration
from minsum_app.warm_up import Kernels
from minsum_app.workspace import Work, Workspace
from minsum_app.workspaces.segment import refining, solving
from minsum_app.workspaces.segment.actions import Actions
from minsum_app.workspaces.segment.browsing import images_in
from minsum_app.workspaces.segment.canvas import SegmentCanvas
from minsum_app.workspaces.segment.comparison import Comparison
from minsum_app.workspaces.segment.controls import Controls
from minsum_app.workspaces.segment.document import Document
from minsum_app.workspaces.segment.editor import Editor, Tool
from minsum_app.workspaces.segment.files import Files
from minsum_app.workspaces.segment.hits import Hit
from minsum_assets import ImageSample, image_samples

_MOST_LIVE = 6
_HINTS = {
    "vertex": "Drag to move this vertex. Double-click pins it; Delete removes it.",
    "edge": "Click or drag to add a vertex here.",
    "inside": "Click to select this object, or drag to move its polygon.",
    "new": "Click a few points round an object, or drag a lasso round it.",
    "object": "Brush what the selected object must include. [ and ] resize.",
    "background": "Brush what is background; a dab opens a hole. [ and ] resize.",
}


class SegmentWorkspace(Workspace[Document]):
    title = "Segment"
    suffixes = SUFFIXES + POLYGON_SUFFIXES
    timing_pages = ("Snake", "Mask")
    keys = (
        ("Click", "Start a polygon, or add a point to it"),
        ("Drag", "Draw a lasso, or move a vertex or a polygon"),
        ("Enter, double-click", "Close the polygon"),
        ("Esc", "Cancel the polygon or the drag"),
        ("Arrows", "Nudge the selected vertex (Shift: further), or pan"),
        ("Wheel", "Zoom"),
        ("Space + drag, middle drag", "Pan"),
    )

    def __init__(self) -> None:
        super().__init__(Document.of_sample(image_samples()[0]))
        self.editor = Editor(lambda: self.state, self.edit)
        self.canvas = SegmentCanvas(self.editor, self.live, self.state)
        self.comparison, self.controls, self._stage = Comparison(), Controls(), QStackedWidget()
        self.files = Files(self)
        self.commands = Actions(self)
        self._shown_picture: Picture | None = None
        self._timed_shape, self._put_off = self.editor.active, False
        self._known: refining.Masks | None = None

        self.canvas.touched.connect(self.give_way)
        self.canvas.pointed.connect(self._show_selection)
        self.controls.setting_changed.connect(partial(self.change, self._with_setting))
        self.controls.prior_changed.connect(partial(self.change, self._with_prior))
        self.controls.windows.toggled.connect(self.canvas.set_windows)
        self.controls.edge_map.toggled.connect(lambda: self.solve())
        self.controls.objects.picked.connect(self._pick)
        self.controls.objects.objects.edited.connect(lambda row, shape: self.edit(self.state.with_shape(row, shape)))
        self.controls.page.valueChanged.connect(lambda page: self.files.turn_to(page - 1))
        self.controls.contrast.changed.connect(self._set_contrast)
        self._stage.addWidget(self.canvas)
        self._stage.addWidget(self.comparison)
        self._stage.setFocusProxy(self.canvas)
        self.lay_out(self._stage, [self.controls])

    @property
    def document_name(self) -> str:
        return self.state.picture.name

    @property
    def source_file(self) -> Path | None:
        return self.state.picture.path

    def work_in(self, state: Document) -> object:
        drawn = {each.picture.key: (each.shapes, each.strokes, each.draft) for each in state.sheets if each.is_work}
        return drawn and (drawn, state.settings)

    def open(self, path: Path) -> None:
        self.files.open(path)

    def open_sample(self, sample: ImageSample) -> None:
        self.edit(self.state.showing(self.state.known(sample.name) or Document.of_sample(sample)))

    def use_tool(self, tool: Tool) -> None:
        self.editor.abandon_drag()
        self.editor.tool, self.canvas.hovered = tool, None
        self.canvas.update()
        self._show_selection()

    def show_comparison(self) -> None:
        self._stage.setCurrentIndex(int(self.commands.compare.isChecked()))
        self.solve()
        self._show_selection()

    def needs(self, following: bool = False) -> Kernels:
        kernels = Kernels.OUTLINES if self.timing.choice == DEFAULT_CHOICE else Kernels.OUTLINES | Kernels.METHODS
        if following:
            priors = self.commands.compare.isChecked() or any(each.area or each.convex for each in self.state.shapes)
            kernels |= Kernels.MASKS | Kernels.PRIORS if priors else Kernels.MASKS
        return kernels | Kernels.LOOPS if following and self.timing.loop != self.loop else kernels

    def solve_work(self) -> Work:
        request = solving.Request(self.state, self.timing.choice, self.controls.edge_map.isChecked())
        if request.choice != DEFAULT_CHOICE:
            self.status.setText(f"Solving with {request.choice.label}…")
        return partial(solving.solve, request, self.canvas.result)

    def race_work(self) -> Callable[[minsum.Cancel], Iterable[Report]] | None:
        outline, result, masks = self._active_outline(), self.canvas.result, self.canvas.masks
        if self.timing.on_loops:
            refined = (
                result and masks and not masks.trouble and outline and outline.snake and self.state.settings.refine
            )
            return (
                partial(refining.race, result, self.editor.active or 0, self.race_seconds)
                if refined and result
                else None
            )
        if self.editor.shape and outline and outline.snake:
            return partial(solving.race, self.state, self.editor.shape, self.race_seconds)
        return None

    def show_state(self) -> None:
        self.canvas.show_document(self.state)
        if not (self.state.shapes and self.state.settings.refine):
            self.editor.tool = "polygon" if self.editor.brushing else self.editor.tool
            self.commands.compare.setChecked(False)
            self._stage.setCurrentIndex(0)
        if self.state.picture is not self._shown_picture:
            self._shown_picture, self._known = self.state.picture, None
            self._show_picture()
            self.editor.select(None)
            self.use_tool("polygon")
        self._show_selection()

    def show_result(self, result: solving.Result) -> None:
        document = result.request.document
        # The masks of many objects that touch would take the processor from the drag.
        crowded = self._known and any(
            self.editor.active in each and len(each) > _MOST_LIVE for each in self._known.groups
        )
        self._put_off = bool(crowded) and self.editor.editing
        if self._put_off:
            self.stop_following()
        elif document.shapes:
            self.follow(partial(self._refine_work, result), self._show_masks)
        else:
            self.stop_following()
            self.canvas.show_masks(None)
        self.canvas.show_result(result)
        self._show_status()

    def _refine_work(self, result: solving.Result) -> Work:
        loop, start = self.timing.loop, self._known
        compared = self.editor.active if self.commands.compare.isChecked() else None
        if compared is not None:
            self.comparison.start(result.request.document.picture, result.request.document.shapes[compared])

        def work(cancel: minsum.Cancel) -> Iterator[refining.Masks]:
            if compared is not None:
                yield from refining.compare(result, compared, loop, cancel)
            yield from refining.refine(result, loop, start, cancel)

        return work

    def _show_masks(self, masks: refining.Masks) -> None:
        if masks.variant:
            self.comparison.show_masks(masks)
            return
        self._known = masks
        if len(masks.pieces) == len(self.state.shapes):
            self.canvas.show_masks(masks)
        self._show_status()

    def _show_picture(self) -> None:
        picture, place = self.state.picture, ""
        with suppress(minsum.InputError, ValueError):
            if picture.path and len(images := images_in(picture.path.parent)) > 1:
                place = f"on image {images.index(picture.path) + 1} of {len(images)}"
        self.controls.show_picture(picture, place, self.canvas.clipped if self.canvas.deep else None)
        self.commands.locate.setVisible(picture.missing)
        if picture.missing:
            self.files.ask_for_missing_image()

    def _set_contrast(self, clipped: float) -> None:
        self.canvas.set_contrast(clipped)
        self.controls.contrast.show_value(clipped)

    def _list_objects(self) -> None:
        pieces = self.canvas.masks.pieces if self.canvas.masks else ()
        if self.editor.editing:  # Repainting the list would cost a drag some of its frame.
            pieces = self.controls.objects.objects.pieces
        self.controls.objects.show_objects(self.state.shapes, pieces, self.editor.active)

    def _pick(self, number: int) -> None:
        self.editor.select(Hit(number, "inside"))
        self.canvas.reveal(self.state.shapes[number].points[0])
        self.canvas.show_pointing()

    def _active_outline(self) -> solving.Outline | None:
        result, active = self.canvas.result, self.editor.active
        return result.outlines[active] if result and active is not None and active < len(result.outlines) else None

    def _show_selection(self) -> None:
        if self._put_off and not self.editor.editing:
            self._put_off = False
            self.solve()
        self.commands.update()
        self._list_objects()
        self.controls.show_values(self.state.settings, self.editor.shape)
        self._show_hint()
        if self.editor.active != self._timed_shape:
            self._timed_shape = self.editor.active
            self.restart_race()
            if self.commands.compare.isChecked():
                self.solve()

    def _show_status(self) -> None:
        outline, masks, parts = self._active_outline(), self.canvas.masks, []
        if outline and outline.snake:
            parts.append(f"Snake {duration(outline.seconds)}")
        if masks and not masks.trouble:
            parts.append(f"Mask {duration(masks.seconds)}{'' if masks.final else '…'}")
        self.status.setText("  ·  ".join(parts))
        self._list_objects()
        self._show_hint()

    def _show_hint(self) -> None:
        outline, masks, draft = self._active_outline(), self.canvas.masks, self.state.draft
        if draft:
            self.set_hint(
                "Click round the object. " + "Enter closes the polygon; " * (len(draft) >= 3) + "Esc cancels."
            )
        elif trouble := (outline and outline.trouble) or (masks and masks.trouble):
            self.set_hint(trouble, trouble=True)
        elif self.commands.compare.isChecked():
            self.set_hint("The selected object under each prior. Tick Area to set its size; C goes back.")
        elif self.canvas.hovered or self.editor.tool != "polygon":
            self.set_hint(_HINTS[self.canvas.hovered.part if self.canvas.hovered else self.editor.tool])
        elif self.state.shapes:
            self.set_hint(
                "Drag a white vertex and watch the outline snap. Click or lasso elsewhere for another object."
            )
        else:
            self.set_hint(_HINTS["new"])

    def _with_setting(self, **change: Any) -> Document:
        return replace(self.state, settings=replace(self.state.settings, **change))

    def _with_prior(self, **change: Any) -> Document:
        active, shape = self.editor.active, self.editor.shape
        return self.state.with_shape(active, replace(shape, **change)) if shape and active is not None else self.state
