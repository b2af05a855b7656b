"""The Segment workspace's files: opening, stepping through a folder, pasting and exporting."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QMimeData, QObject, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMenu

import minsum
from minsum.arrays import require_image_size
from minsum.formats.images import SUFFIXES
from minsum.formats.objects import FORMATS, POLYGON_SUFFIXES, labelme
from minsum.formats.objects.outlined import Annotated
from minsum_app import dialogs
from minsum_app.picture import Picture
from minsum_app.workspaces.segment import browsing, exporting
from minsum_app.workspaces.segment.document import Document, Sheet

if TYPE_CHECKING:
    from minsum_app.workspaces.segment.view import SegmentWorkspace


class Files(QObject):
    _progressed = Signal(str)

    def __init__(self, workspace: "SegmentWorkspace") -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._unreadable: dict[Path | None, Path] = {}  # Where stepping from an image got to, past a bad file.
        self._progressed.connect(workspace.set_hint, Qt.ConnectionType.QueuedConnection)

    def open(self, path: Path) -> None:
        """An image, a folder of them, or polygons for the image on screen."""
        from minsum.formats.objects.exchange import read_polygons

        workspace, suffix = self._workspace, path.suffix.lower()
        if path.is_dir():
            if not (images := browsing.images_in(path)):
                raise minsum.InputError(f"There are no images in {path}.")
            self.show_image(images[0])
        elif suffix not in POLYGON_SUFFIXES:
            self.show_image(path)
        else:
            annotated = browsing.with_annotated_image(workspace.state, path) if suffix == ".json" else None
            workspace.edit(
                annotated or browsing.with_polygons(workspace.state, read_polygons(path, workspace.state.picture.shape))
            )

    def show_image(self, path: Path, page: int = 0) -> None:
        """As in labelme, annotations of the same name come with it."""
        workspace = self._workspace
        document = browsing.with_image(workspace.state, path, page)
        try:
            if not document.is_work and document.picture.pages == 1 and (annotations := labelme.beside(path)):
                document = browsing.with_annotations(replace(document, shapes=()), *annotations)
        finally:
            workspace.edit(document)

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

    def turn_to(self, page: int) -> None:
        picture = self._workspace.state.picture
        with self._workspace.reporting():
            if picture.path and 0 <= page < picture.pages and page != picture.page:
                self.show_image(picture.path, page)

    def list_images(self, listing: QMenu) -> None:
        """The project's, some of which no folder leads to."""
        listing.clear()
        for sheet in sorted(self._workspace.state.sheets, key=browsing.sheet_order):
            picture = sheet.picture
            text = picture.name + f", page {picture.page + 1}" * (picture.pages > 1) + " (missing)" * picture.missing
            listing.addAction(f"{text.replace('&', '&&')}\t{len(sheet.shapes)}", partial(self._return_to, picture.key))

    def _return_to(self, key: object) -> None:
        if sheet := self._workspace.state.known(key):
            self._workspace.edit(self._workspace.state.showing(sheet))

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
            ("Import polygons", "Polygons", POLYGON_SUFFIXES) if polygons else ("Open an image", "Images", SUFFIXES)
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
        workspace, state = self._workspace, self._workspace.state
        sheets = browsing.sheets_with_objects(state) if everything else [state]
        if not sheets:
            raise minsum.InputError("No image has any objects yet.")
        if not everything or FORMATS[kind].joint:
            name = f"all{FORMATS[kind].ending}" if everything else exporting.file_name(state.picture, kind)
            if path := dialogs.ask_to_save(workspace, "Export", (workspace.source_file or Path(name)).with_name(name)):
                self.export(kind, {path: sheets})
        elif folder := dialogs.ask_for_folder(workspace, "Export into a folder", workspace.source_file):
            targets = exporting.targets_in(folder, sheets, kind)
            if taken := [path.name for path in targets if path.exists()]:
                text = f"Replace {len(taken)} files that are there already, such as {taken[0]}?"
                dialogs.ask(
                    workspace,
                    text,
                    {dialogs.Button.No: lambda: None, dialogs.Button.Yes: partial(self.export, kind, targets)},
                )
            else:
                self.export(kind, targets)

    def export(self, kind: str, targets: Mapping[Path, Sequence[Sheet]]) -> None:
        """As things are now, whatever happens to the document while the masks are being finished."""
        workspace, total = self._workspace, sum(map(len, targets.values()))
        state, loop, clipped = workspace.state, workspace.timing.loop, workspace.canvas.clipped
        on_screen = workspace.canvas.masks if workspace.solved else None

        def write(cancel: minsum.Cancel) -> None:
            def solved(sheet: Sheet) -> Annotated:
                shown = on_screen if sheet.picture is state.picture else None
                alone = Document(sheet.picture, sheet.shapes, sheet.strokes, settings=state.settings)
                return exporting.annotated(
                    shown or exporting.final_masks(alone, loop, cancel),
                    clipped if sheet.picture.pixels.dtype != np.uint8 else 0,
                )

            exporting.export(kind, targets, solved, lambda done: self._progressed.emit(f"Exporting {done} of {total}…"))

        saved = next(iter(targets)).name if len(targets) == 1 else f"{len(targets)} files"
        workspace.run_errand(write, lambda _: workspace.set_hint(f"Saved {saved}."))
