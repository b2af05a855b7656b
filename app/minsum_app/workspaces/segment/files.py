"""The Segment workspace's files: opening, stepping through a folder, pasting and exporting."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QMimeData, QObject, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMenu

import minsum
from minsum.arrays import require_image_size
from minsum.formats.images import SUFFIXES
from minsum.formats.objects import FORMATS, POLYGON_SUFFIXES
from minsum.formats.objects.exchange import read_objects
from minsum_app import dialogs
from minsum_app.picture import Picture
from minsum_app.sheets import browsing, exporting
from minsum_app.sheets.document import Document, Sheet
from minsum_app.workspace import Workspace
from minsum_app.workspaces.segment.samples import document_of
from minsum_assets import ImageSample


class Files(QObject):
    _progressed = Signal(str)

    def __init__(self, workspace: Workspace[Document, Any], clipped: Callable[[], float]) -> None:
        """`clipped` gives the contrast on screen, for cut-outs."""
        super().__init__(workspace)
        self._workspace = workspace
        self._clipped = clipped
        self._turning = object()
        self._unreadable: dict[Path | None, Path] = {}  # Where stepping from an image got to, past a bad file.
        self._progressed.connect(workspace.set_hint, Qt.ConnectionType.QueuedConnection)

    def open(self, path: Path) -> None:
        """An image, a folder of them, or objects for the image on screen."""
        state, suffix = self._workspace.state, path.suffix.lower()
        if path.is_dir():
            if not (images := browsing.images_in(path)):
                raise minsum.InputError(f"There are no images in {path}.")
            self.show_image(images[0])
        elif suffix not in POLYGON_SUFFIXES:
            self.show_image(path)
        else:
            annotated = browsing.with_annotated_image(state, path) if suffix == ".json" else None
            place = state.picture.shape, state.picture.stack, state.picture.page
            self._show(annotated or browsing.with_imported(state, read_objects(path, *place)))

    def open_sample(self, sample: ImageSample) -> None:
        state = self._workspace.state
        self._workspace.edit(state.showing(state.known(sample.name) or document_of(sample)))

    def show_image(self, path: Path, page: int = 0) -> None:
        """It opens even if its annotations do not."""
        opened = browsing.Opened(browsing.with_image(self._workspace.state, path, page))
        try:
            opened = browsing.with_own_annotations(opened.document)
        finally:
            self._show(opened)

    def _show(self, opened: browsing.Opened) -> None:
        self._workspace.edit(opened.document)
        if opened.note:
            self._workspace.failed.emit(minsum.MinSumError(opened.note))

    def step(self, way: int) -> None:
        current = self._workspace.state.picture.path
        here = self._unreadable.pop(current, current)
        with self._workspace.reporting():
            if current and here:
                images = sorted({here, *browsing.images_in(here.parent)}, key=browsing.natural_order)
                if 0 <= (at := images.index(here) + way) < len(images):
                    self._unreadable = {current: images[at]}
                    self.show_image(images[at])
                    self._unreadable = {}

    def turn_by(self, way: int) -> None:
        self.turn_to(self._workspace.state.picture.page + way)

    def turn_to(self, page: int) -> None:
        """Turning one page after another is one step of the history."""
        picture = self._workspace.state.picture
        with self._workspace.reporting():
            if picture.path and 0 <= page < picture.pages and page != picture.page:
                self._workspace.edit(browsing.with_image(self._workspace.state, picture.path, page), self._turning)

    def list_images(self, listing: QMenu) -> None:
        """The project's, some of which no folder leads to."""
        listing.clear()
        for sheet in sorted(self._workspace.state.sheets, key=browsing.sheet_order):
            picture = sheet.picture
            text = picture.name + f", page {picture.page + 1}" * (picture.pages > 1) + " (missing)" * picture.missing
            listing.addAction(
                f"{text.replace('&', '&&')}\t{len(sheet.scene.objects)}", partial(self._return_to, picture.key)
            )

    def _return_to(self, key: object) -> None:
        if sheet := self._workspace.state.known(key):
            self._workspace.edit(self._workspace.state.showing(sheet).numbered_apart())

    def paste(self, data: QMimeData) -> None:
        if files := dialogs.local_files(data):
            self.open(files[0])
        elif data.hasImage() and not (image := QImage(data.imageData())).isNull():
            require_image_size(image.width(), image.height())
            image = image.convertToFormat(QImage.Format.Format_RGBA8888_Premultiplied)
            pixels = np.asarray(image.constBits()).reshape(image.height(), image.width(), 4)
            on_white = pixels[..., :3] + (255 - pixels[..., 3:])
            self._workspace.edit(self._workspace.state.showing(Sheet(Picture.of_pixels("Pasted image", on_white))))
        else:
            raise minsum.InputError("There is no image on the clipboard.")

    def choose(self, polygons: bool = False) -> None:
        title, kind, suffixes = (
            ("Import objects", "Annotations", POLYGON_SUFFIXES) if polygons else ("Open an image", "Images", SUFFIXES)
        )
        if path := dialogs.ask_to_open(self._workspace, title, kind, suffixes, self._workspace.source_file):
            self._workspace.open_wanted.emit(path)

    def choose_folder(self) -> None:
        if path := dialogs.ask_for_folder(self._workspace, "Open a folder of images", self._workspace.source_file):
            self._workspace.open_wanted.emit(path)

    def ask_for_missing_image(self) -> None:
        text = f"{self._workspace.state.picture.path} is gone. Its objects are kept. Show where it is now?"
        dialogs.ask(self._workspace, text, {dialogs.Button.Open: self.locate})

    def locate(self) -> None:
        workspace = self._workspace
        if path := dialogs.ask_to_open(workspace, f"Where is {workspace.document_name}?", "Images", SUFFIXES, None):
            with workspace.reporting():
                workspace.edit(browsing.relocated(workspace.state, path))

    def choose_export(self, kind: str, everything: bool) -> None:
        workspace = self._workspace
        shown = workspace.state.sheets_of_file() if FORMATS[kind].whole_stack else [workspace.state.sheet]
        sheets, note = browsing.every_sheet(workspace.state) if everything else (shown, "")
        if note:
            workspace.failed.emit(minsum.MinSumError(note))
        if everything and not any(sheet.scene.objects or sheet.is_work for sheet in sheets):
            raise minsum.InputError("No image has any objects yet.")
        if not everything or FORMATS[kind].joint:
            name = f"all{FORMATS[kind].ending}" if everything else exporting.file_name(sheets[0], kind)
            own = sheets[0].labelme if kind == "labelme" else None
            if path := dialogs.ask_to_save(
                workspace, "Export", own or (workspace.source_file or Path(name)).with_name(name)
            ):
                self.export(kind, {path: exporting.worth_listing(sheets) if everything else sheets})
        elif folder := dialogs.ask_for_folder(workspace, "Export into a folder", workspace.source_file):
            targets = exporting.targets_in(folder, sheets, kind)
            export = partial(self.export, kind, targets)
            if taken := [path.name for path in targets if path.exists()]:
                text = f"Replace {len(taken)} files that are there already, such as {taken[0]}?"
                dialogs.choose(workspace, text, {"Replace them": export})
            else:
                export()

    def export(self, kind: str, targets: exporting.Targets) -> None:
        """As things are now, whatever happens to the document while pending masks are being finished."""
        workspace = self._workspace
        exported = [sheet for sheets in targets.values() for sheet in sheets]
        workspace.amend(lambda document: document.listing(*exported, unnamed=True))
        exporter = partial(exporting.Exporter, workspace.state.classes, workspace.state.loop, self._clipped())
        saved = next(iter(targets)).name if len(targets) == 1 else f"{len(targets)} files"
        workspace.run_in_background(
            lambda cancel: exporter(cancel).export(kind, targets, self._progressed.emit),
            lambda _: workspace.set_hint(f"Saved {saved}."),
        )
