"""Opening points and images on either side, detecting points, and exporting the answer."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import minsum
from minsum.formats import images, points
from minsum.formats.files import canonical, require_separate
from minsum.formats.matches import write_alignment, write_matches
from minsum.matching import POINT_KINDS
from minsum_app import dialogs
from minsum_app.picture import Picture
from minsum_app.workspace import Workspace
from minsum_app.workspaces.match.document import SIDES, Document, Sheet, Side, no_points
from minsum_app.workspaces.match.solving import Result, pictures_of

SUFFIXES = points.SUFFIXES + images.SUFFIXES
_MOST_DETECTED: dict[Side, int] = {"template": 30, "scene": 400}


def _other(side: Side) -> Side:
    return "scene" if side == "template" else "template"


class Files:
    def __init__(self, workspace: Workspace[Document, Result]) -> None:
        self._workspace = workspace

    def belong_together(self, paths: Sequence[Path]) -> bool:
        """Two images always do. Two tables may be another workspace's."""
        if all(map(images.is_image, paths)):
            return True
        return self._workspace.isVisible() and all(path.suffix.lower() in SUFFIXES for path in paths)

    def open_both(self, template: Path, scene: Path) -> None:
        if images.is_image(template) and images.is_image(scene):
            first, other = (Sheet(no_points(), Picture.of_file(path), path) for path in (template, scene))
            self._workspace.load(self._workspace.state.with_sheet("template", first).with_sheet("scene", other))
        else:
            self._unless_work_is_lost(
                SIDES, lambda: self._read("template", template, partial(self._read, "scene", scene))
            )

    def open(self, side: Side, path: Path) -> None:
        self._unless_work_is_lost([side], partial(self._read, side, path))

    def choose(self, side: Side) -> None:
        workspace = self._workspace
        if path := dialogs.ask_to_open(
            workspace, f"Open the {side}", "Points and images", SUFFIXES, workspace.source_file
        ):
            with workspace.reporting():
                self.open(side, path)

    def _unless_work_is_lost(self, sides: Sequence[Side], go_on: Callable[[], object]) -> None:
        state = self._workspace.state
        by_hand = state.pins or state.forbidden or any(state.sheet(side).edited for side in sides)
        self._workspace.ask_to_discard(go_on) if self._workspace.unsaved and by_hand else go_on()

    def _read(
        self, side: Side, path: Path, then: Callable[[], object] = lambda: None, columns: Sequence[str] = ()
    ) -> None:
        workspace = self._workspace
        if images.is_image(path):
            self._show_image(side, Sheet(no_points(), Picture.of_file(path), path))
            then()
            return
        try:
            table = points.read_point_table(path, columns)
        except points.UnclearColumns as unclear:
            if len(unclear.choices) < 2:
                raise

            def picked(*columns: str) -> None:
                with workspace.reporting():
                    self._read(side, path, then, columns)

            dialogs.ask_for_columns(workspace, path.name, unclear.choices, picked)
            return
        picture = workspace.state.sheet(side).picture
        sheet = Sheet(table.points, picture if _is_of(path, picture) else None, path, extras=table.extras)
        workspace.edit(workspace.state.with_sheet(side, sheet))
        self._fill_in_points(_other(side))
        then()

    def _show_image(self, side: Side, sheet: Sheet) -> None:
        """Facing another image, the two are aligned. Facing points, its own are detected."""
        workspace = self._workspace
        document = workspace.state.with_sheet(side, sheet)
        facing = document.sheet(_other(side))
        if facing.is_an_image:
            workspace.edit(document.with_sheet(_other(side), facing.bare()))
        else:
            workspace.edit(document)
            self._fill_in_points(side)

    def detect(self, side: Side, kind: str) -> None:
        """In that side's picture. Two images that were being aligned both get points."""
        workspace, aligning = self._workspace, self._workspace.state.aligning
        sides = SIDES if aligning else (side,)
        pictures = {each: picture for each in sides if (picture := workspace.state.sheet(each).picture)}
        count = _MOST_DETECTED["scene" if aligning else side]

        def show(sheets: dict[Side, Sheet]) -> None:
            document = workspace.state
            for each, sheet in sheets.items():
                if document.sheet(each).picture is sheet.picture:
                    document = document.with_sheet(each, sheet)
            workspace.edit(document)

        def go_on() -> None:
            workspace.set_hint(f"Detecting {kind}…")
            workspace.run_in_background(
                lambda _: {at: _detected(each, kind, count) for at, each in pictures.items()}, show
            )

        if pictures:
            self._unless_work_is_lost(sides, go_on)
        else:
            workspace.failed.emit(minsum.InputError(f"Open an image as the {side} first, to detect points in it."))

    def _fill_in_points(self, side: Side) -> None:
        """For an image that faces points. It is undone with the step that left it so."""
        workspace = self._workspace
        bare = workspace.state.sheet(side)

        def show(detected: Sheet) -> None:
            def filled(state: Document) -> Document:
                return state.with_sheet(side, detected) if state.sheet(side) is bare and not state.aligning else state

            workspace.amend(filled)
            workspace.solve()

        if (picture := bare.picture) and not len(bare.points):
            workspace.run_in_background(lambda _: _detected(picture, POINT_KINDS[0], _MOST_DETECTED[side]), show)

    def align_pictures(self) -> None:
        """In place of matching the points on them."""
        workspace = self._workspace

        def go_on() -> None:
            first, other = (workspace.state.sheet(side).bare() for side in SIDES)
            workspace.edit(workspace.state.with_sheet("template", first).with_sheet("scene", other))

        self._unless_work_is_lost(SIDES, go_on)

    def choose_export(self, suffix: str = "") -> None:
        """With no suffix, the aligned image."""
        workspace, state = self._workspace, self._workspace.state
        with workspace.reporting():
            source = (state.scene.path or Path("scene")) if suffix else (state.template.path or Path("template"))
            ending = f"matches{suffix}" if suffix else f"aligned{_suffix_for(pictures_of(state)[0])}"
            suggestion = source.with_name(f"{source.stem}-{ending}")
            if path := dialogs.ask_to_save(workspace, "Export", suggestion, any_suffix=not suffix):
                self.export(path)

    def export(self, path: Path) -> None:
        """The answer on screen."""
        workspace = self._workspace
        workspace.wait_for_answer()
        result, document = workspace.result, workspace.state

        def write(_: minsum.Cancel) -> None:
            sheets = document.template, document.scene
            require_separate(
                path, *(each.path for each in sheets), *(each.picture.path for each in sheets if each.picture)
            )
            if not result or not result.document.asks_the_same_as(document):
                raise minsum.InputError("There is no answer to save yet.")
            if result.alignment:
                first = pictures_of(document)[0]
                write_alignment(path, result.alignment, first.pixels, first.path)
            elif result.match:
                write_matches(path, [result.match, *result.copies], document.template.table, document.scene.table)
            else:
                raise minsum.InputError(result.trouble)

        workspace.run_in_background(write, lambda _: workspace.set_hint(f"Saved {path.name}."))


def _suffix_for(picture: Picture) -> str:
    return ".tif" if picture.path and images.has_more_planes(picture.path) else images.suffix_for(picture.pixels)


def _detected(picture: Picture, kind: str, count: int) -> Sheet:
    return Sheet(minsum.detect_points(picture.pixels, kind, count), picture, picture.path)


def _is_of(table: Path, picture: Picture | None) -> bool:
    """Whether a table is named after the picture and lies beside it, as "cells-spots.csv" by "cells.tif"."""
    if not picture or not picture.path or canonical(table).parent != picture.path.parent:
        return False
    stem, name = picture.path.stem.casefold(), table.stem.casefold()
    return name.startswith(stem) and not name[len(stem) : len(stem) + 1].isalnum()
