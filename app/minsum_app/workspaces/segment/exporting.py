"""From sheets to files, with the masks that are on screen."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import minsum
from minsum.formats.files import require_separate
from minsum.formats.images import for_display
from minsum.formats.objects import FORMATS
from minsum.formats.objects.outlined import Annotated, Outlined
from minsum_app.picture import Picture
from minsum_app.racing import DEFAULT_CHOICE
from minsum_app.workspaces.segment import refining, solving
from minsum_app.workspaces.segment.document import UNSNAPPED, Document, Sheet


def file_name(picture: Picture, kind: str) -> str:
    stem = picture.path.stem if picture.path else "".join(filter(str.isalnum, picture.name.lower())) or "image"
    return stem + f"-page{picture.page + 1}" * (picture.pages > 1) + FORMATS[kind].ending


def final_masks(document: Document, loop: str, cancel: minsum.Cancel | None) -> refining.Masks:
    outlined = next(solving.solve(solving.Request(document, DEFAULT_CHOICE), None, cancel))
    *_, masks = refining.refine(outlined, loop, None, cancel)
    return masks


def annotated(masks: refining.Masks, clipped: float = 0.0) -> Annotated:
    picture, objects = masks.document.picture, []
    if masks.trouble:
        raise minsum.InputError(f"There is no mask to save for {picture.name}. {masks.trouble}")
    for shape, piece in zip(masks.document.shapes, masks.pieces, strict=True):
        assert piece and piece.patch
        extras = shape.extras if shape.snapped else json.dumps(json.loads(shape.extras or "{}") | {UNSNAPPED: True})
        left, top = piece.patch.origin.tolist()
        objects.append(Outlined(shape.name, shape.colour, piece.patch.mask, (left, top), piece.loops, extras))
    page = picture.page if picture.pages > 1 else None
    return Annotated(
        picture.name, picture.path, page, picture.shape, lambda: for_display(picture.pixels, clipped), objects
    )


def targets_in(folder: Path, sheets: Sequence[Sheet], kind: str) -> dict[Path, list[Sheet]]:
    targets: dict[Path, list[Sheet]] = {}
    for sheet in sheets:
        path, copies = folder / file_name(sheet.picture, kind), 1
        while path in targets:  # Images of one name, from different folders or of different types.
            copies += 1
            path = folder / f"{copies}-{file_name(sheet.picture, kind)}"
        targets[path] = [sheet]
    return targets


def export(
    kind: str,
    targets: Mapping[Path, Sequence[Sheet]],
    solved: Callable[[Sheet], Annotated],
    progress: Callable[[int], None],
) -> None:
    """A file that fails does not stop the others."""
    from minsum.formats.objects.exchange import write_objects

    done, errors = 0, []

    def images(sheets: Sequence[Sheet]) -> Iterator[Annotated]:
        nonlocal done
        for sheet in sheets:
            progress(done := done + 1)
            yield solved(sheet)

    for path, sheets in targets.items():
        try:
            require_separate(path, *(sheet.picture.path for sheet in sheets))
            write_objects(kind, path, images(sheets))
        except minsum.Cancelled:
            raise
        except minsum.MinSumError as error:
            errors.append(str(error))
    if errors:
        raise minsum.MinSumError(
            f"{len(errors)} of {len(targets)} files were not saved. " * (len(targets) > 1) + errors[0]
        )
