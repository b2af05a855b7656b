"""From sheets to files. Stored masks are written as they are, and any that are still pending are solved first."""

import filecmp
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

import numpy as np

import minsum
from minsum.arrays import Array
from minsum.formats.channels import composite, usual_range
from minsum.formats.files import require_separate
from minsum.formats.images import SUFFIXES, USUALLY_CLIPPED, for_display
from minsum.formats.objects import FORMATS, labelme
from minsum.formats.objects.exchange import write_objects
from minsum.formats.objects.outlined import Annotated
from minsum.segmentation import CUT
from minsum.segmentation.annotations import Classes, outlined, with_classes
from minsum_app.picture import Picture
from minsum_app.sheets.document import Sheet

Targets = Mapping[Path, Sequence[Sheet]]


def file_name(sheet: Sheet, kind: str) -> str:
    picture = sheet.picture
    if kind == "labelme" and sheet.labelme:
        return sheet.labelme.name
    one_page = picture.pages > 1 and not FORMATS[kind].whole_stack
    return _stem(picture) + f"-page{picture.page + 1}" * one_page + FORMATS[kind].ending


def _stem(picture: Picture) -> str:
    """Beside a.jpg, the files of a.png start with all of its name."""
    path = picture.path
    if not path:
        return "".join(filter(str.isalnum, picture.name.lower())) or "image"
    others = (suffix for suffix in SUFFIXES if suffix != path.suffix.lower())
    shared = any(path.with_suffix(each).is_file() for suffix in others for each in (suffix, suffix.upper()))
    return path.name if shared else path.stem


def targets_in(folder: Path, sheets: Sequence[Sheet], kind: str) -> Targets:
    """An image whose objects were all deleted gets a file only where the old one would else live on."""
    if FORMATS[kind].joint:
        return {folder / f"all{FORMATS[kind].ending}": worth_listing(sheets)} if worth_listing(sheets) else {}
    targets: dict[Path, list[Sheet]] = {}
    stacks: dict[Path | None, list[Sheet]] = {}  # The same lists, by the image's file.
    for sheet in sorted(sheets, key=lambda sheet: not _belongs_in(folder, sheet)):
        if FORMATS[kind].whole_stack and sheet.picture.path in stacks:
            stacks[sheet.picture.path].append(sheet)
            continue
        home = sheet.picture.path.parent.name if sheet.picture.path else ""
        prefixes = chain(["", f"{home}-"], (f"{home}-{number}-" for number in count(2)))
        paths = (folder / (prefix + file_name(sheet, kind)) for prefix in prefixes)
        path = next(each for each in paths if each not in targets and not _is_anothers(each, sheet, kind))
        if sheet.scene.objects or (sheet.is_work and (sheet.labelme or path.exists())):
            targets[path] = [sheet]
            if sheet.picture.path:
                stacks[sheet.picture.path] = targets[path]
    return targets


def require_free(targets: Targets, kind: str) -> None:
    """For a command. Masks and tables are made again at will, but annotations may hold someone's work."""
    taken = [path for path in targets if path.exists()]
    if taken and FORMATS[kind].annotations:
        raise minsum.InputError(f"{taken[0]} is there already. Choose another folder, or add --overwrite.")


def _belongs_in(folder: Path, sheet: Sheet) -> bool:
    return any(path and path.parent == folder.resolve() for path in (sheet.picture.path, sheet.labelme))


def _is_anothers(path: Path, sheet: Sheet, kind: str) -> bool:
    """Whether that name is for an image of the same name in that folder, or for which a labelme file is there."""
    source = sheet.picture.path
    if not source or _belongs_in(path.parent, sheet):
        return False
    others = []
    if path.name == file_name(sheet, kind):
        others += [path.with_name(source.stem + suffix) for suffix in {source.suffix, *SUFFIXES}]
    with suppress(minsum.InputError):
        if kind == "labelme" and path.is_file() and (content := labelme.read_labelme(path)):
            others.append(labelme.image_path(path, content))
    return any(
        each.is_file() and not (source.is_file() and filecmp.cmp(each, source, shallow=False)) for each in others
    )


def worth_listing(sheets: Sequence[Sheet]) -> list[Sheet]:
    return [sheet for sheet in sheets if sheet.scene.objects or (sheet.is_work and sheet.labelme)]


@dataclass(frozen=True)
class Exporter:
    classes: Classes
    loop: str = CUT
    clipped: float = USUALLY_CLIPPED  # The share of a deep image's pixels that a cut-out shows as black, and as white.
    cancel: minsum.Cancel | None = None

    def annotated(self, sheet: Sheet) -> Annotated:
        picture, scene = sheet.picture, sheet.scene
        if scene.pending:
            scene = minsum.Session(picture.photo, self.loop, cancel=self.cancel).solve(scene)
        try:
            objects = outlined(scene)
        except minsum.InputError as error:
            raise minsum.InputError(f"Nothing was saved for {picture.name}. {error}") from error

        def shown() -> Array:
            if channels := picture.stack.channels:
                ranges = [
                    usual_range(each, self.clipped, 1 - self.clipped) for each in np.moveaxis(picture.planes, 2, 0)
                ]
                return composite(picture.planes, [each.colour for each in channels], ranges)
            return for_display(picture.pixels, self.clipped if picture.pixels.dtype != np.uint8 else 0)

        page = picture.page if picture.pages > 1 else None
        classes = with_classes(self.classes, (each.name for each in objects))
        stack = replace(picture.stack, calibration=sheet.scale)
        about = picture.name, picture.path, page, picture.shape
        return Annotated(*about, shown, objects, classes, sheet.labelme, stack, picture.values)

    def export(self, kind: str, targets: Targets, progress: Callable[[str], None] = lambda _: None) -> None:
        """A file that fails does not stop the others."""
        total = sum(map(len, targets.values()))
        done = 0
        errors = []

        def images(sheets: Sequence[Sheet]) -> Iterator[Annotated]:
            nonlocal done
            for sheet in sheets:
                done += 1
                progress(f"Exporting {done} of {total}…")
                yield self.annotated(sheet)

        for path, sheets in targets.items():
            try:
                require_separate(path, *(sheet.picture.path for sheet in sheets))
                write_objects(kind, path, images(sheets))
            except minsum.Cancelled:
                raise
            except minsum.MinSumError as error:
                errors.append(str(error))
        if errors:
            summary = f"{len(errors)} of {len(targets)} files were not saved. " if len(targets) > 1 else ""
            raise minsum.MinSumError(summary + errors[0])
