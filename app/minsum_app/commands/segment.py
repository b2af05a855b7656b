"""`minsum segment`: from polygons, boxes or clicks to masks, or through a folder of labelme annotations."""

import json as json_format
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import minsum
from minsum.arrays import Array
from minsum.formats.files import require_separate
from minsum.formats.images import read_image
from minsum.formats.objects import FORMATS
from minsum.formats.objects.exchange import read_objects, require_suffix, write_objects
from minsum.segmentation import DEFAULT_MODEL
from minsum.segmentation.annotations import with_annotations
from minsum.segmentation.prompts import Settings
from minsum.segmentation.starting.objects import box_prompt, click_prompt, prompted_object
from minsum_app.commands.annotations import refine_annotations
from minsum_app.commands.refiner import Refiner
from minsum_app.picture import Picture
from minsum_app.sheets.document import Sheet
from minsum_app.sheets.exporting import Exporter
from minsum_app.timing.racing import duration

_MOST_LISTED = 20


def run(
    image: Path,
    polygon: list[Path] | None,
    box: list[list[float]] | None,
    at: list[list[float]] | None,
    evidence: str,
    model: str | None,
    out: Path,
    format: str | None,
    page: int,
    channel: list[int] | None,
    overwrite: bool,
    area: list[float] | None,
    foreground: list[Path] | None,
    background: Path | None,
    no_refine: bool,
    json: bool,
    convex: bool,
    area_strength: float,
    convex_strength: float,
    loop: str,
) -> int:
    model_name = model or (DEFAULT_MODEL if evidence == "learned" else None)
    refiner = Refiner(area or [], convex, not no_refine, area_strength, convex_strength, loop, model_name)
    prompts = [*map(box_prompt, box or ()), *(click_prompt([each]) for each in at or ())]
    if image.is_dir():
        if (
            polygon
            or prompts
            or channel
            or foreground
            or background
            or format not in (None, "labelme")
            or len(area or ()) > 1
        ):
            raise minsum.InputError(
                "A folder's labelme files are refined into labelme files, with no other polygons or strokes."
            )
        return refine_annotations(image, out, overwrite, json, refiner)
    if not polygon and not prompts:
        raise minsum.InputError("Give --polygon, --box or --at with an image, or a folder of labelme files.")
    kind = format or {".json": "labelme", ".zip": "imagej", ".csv": "measurements"}.get(out.suffix.lower(), "mask")
    require_suffix(kind, out)
    require_separate(out, image, *(polygon if polygon and not overwrite else ()), *(foreground or ()), background)
    if out.exists() and FORMATS[kind].annotations and not overwrite:
        raise minsum.InputError(f"{out} is there already. Choose another name, or add --overwrite.")

    picture = Picture.of_file(image, page - 1)
    scene = read_scene(polygon or [], picture, channel)
    settings = Settings(channels=_guides(channel, picture))
    for prompt in prompts:
        found = prompted_object(scene.next_id, picture.photo.guided_by(settings.channels), prompt, refiner.model)
        scene = scene.with_objects(replace(found, settings=settings))
    count = len(scene.objects)
    if not count or len(area or ()) not in (0, 1, count) or len(foreground or ()) not in (0, count):
        raise minsum.InputError(f"This page has {count} objects. It needs some, and --area and --foreground for each.")
    start = time.perf_counter()
    foregrounds = [_strokes(path) for path in foreground] if foreground else None
    solved, answers = refiner.solve(picture.photo, scene, foregrounds, _strokes(background) if background else None)
    seconds = time.perf_counter() - start
    annotated = Exporter({}).annotated(Sheet(picture, solved))
    write_objects(kind, out, [annotated])

    if kept := sum(each.verbatim for each in solved.objects):
        print(
            f"minsum: {kept} of {count} objects are finished, locked or unsnapped, and stay as they are.",
            file=sys.stderr,
        )
    energy = sum(each.energy for each in answers)
    bound = sum(each.bound for each in answers)
    areas = [each.mask.area for each in annotated.objects]
    if json:
        fields = {"mask": str(out), "areas": areas, "energy": energy, "bound": bound}
        rounds = max((each.rounds for each in answers), default=0)
        print(json_format.dumps(fields | {"rounds": rounds, "seconds": seconds}))
    else:
        sizes = (
            ", ".join(f"{each:,}" for each in areas) if count <= _MOST_LISTED else f"{count:,} objects, {sum(areas):,}"
        )
        print(f"Wrote {out}: {sizes} pixels; energy {energy:.1f}, bound {bound:.1f}; {duration(seconds)}")
    return 0


def read_scene(files: list[Path], picture: Picture, channel: list[int] | None) -> minsum.Scene:
    annotations = []
    for path in files:
        imported = read_objects(path, picture.shape, picture.stack, picture.page)
        if imported.note:
            print(f"minsum: {path.name}: {imported.note}", file=sys.stderr)
        annotations += [
            each for each in imported.annotations if picture.pages == 1 or each.page in (None, picture.page)
        ]
    scene = with_annotations(minsum.Scene(), annotations, refine=True)
    guides = Settings(channels=_guides(channel, picture))
    return scene.with_objects(*(replace(each, settings=guides) for each in scene.objects)) if channel else scene


def _guides(channel: list[int] | None, picture: Picture) -> tuple[int, ...]:
    count = len(picture.stack.channels)
    if wrong := [each for each in channel or () if not 1 <= each <= max(count, 1)]:
        raise minsum.InputError(f"{picture.name} has no channel {wrong[0]}: it has {count or 'none to choose from'}.")
    return tuple(sorted({each - 1 for each in channel or ()}))


def _strokes(path: Path) -> Array:
    pixels = np.atleast_3d(read_image(path, backdrop="black")).max(axis=2)
    return np.asarray(pixels > pixels.max() / 2)
