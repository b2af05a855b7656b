"""`minsum segment FOLDER`: refines the polygons of existing labelme files."""

import json as json_format
import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import minsum
from minsum.formats.files import relative_path, replacing, write_json
from minsum.formats.objects import labelme
from minsum.formats.objects.outlined import Annotated
from minsum.parallel import in_turn
from minsum.segmentation.annotations import outlined, with_annotations
from minsum_app.commands.progress import Progress
from minsum_app.commands.refiner import Refiner
from minsum_app.sheets.browsing import natural_order

_MOST_THREADS = 4


def refine_annotations(folder: Path, out: Path, overwrite: bool, json: bool, refiner: Refiner) -> int:
    sources = sorted(
        (each for each in folder.iterdir() if each.suffix.lower() == ".json" and each.name[0] != "."), key=natural_order
    )
    if not sources:
        raise minsum.InputError(f"There are no labelme files in {folder}.")
    if not overwrite and (taken := [each.name for each in sources if (out / each.name).exists()]):
        raise minsum.InputError(f"{out / taken[0]} is there already. Choose another folder, or add --overwrite.")
    threads = 1 if refiner.model else _MOST_THREADS  # A model has threads of its own.
    out.mkdir(parents=True, exist_ok=True)
    failures = {}
    jobs = in_turn((partial(_attempt, each, out / each.name, refiner) for each in sources), threads)
    with Progress() as progress:
        for number, (source, error) in enumerate(zip(sources, jobs, strict=True), 1):
            progress(f"{number} of {len(sources)}: {source.name}")
            if error:
                failures[source.name] = error
    for name, error in failures.items():
        print(f"minsum: {name}: {error}", file=sys.stderr)
    refined = [each.name for each in sources if each.name not in failures]
    print(
        json_format.dumps({"refined": refined, "failed": failures})
        if json
        else f"Wrote {len(refined)} of {len(sources)} files to {out}, with any rough polygons refined."
    )
    return int(bool(failures))


def _attempt(source: Path, target: Path, refiner: Refiner) -> str:
    """What went wrong, if anything."""
    try:
        content = labelme.read_labelme(source)
        if content is None:
            raise minsum.InputError("It is not a labelme file.")
        refined = _refined(source, content, refiner)
        _bring_image(source, target, refined)
        if refined != content or not (target.exists() and target.samefile(source)):
            write_json(target, refined)
    except (minsum.MinSumError, OSError) as error:
        return str(error)
    return ""


def _refined(source: Path, content: dict[str, Any], refiner: Refiner) -> dict[str, Any]:
    """Rectangles and circles stay, since in a set of annotations they are meant as such."""
    pixels = labelme.pixels_of(source, content)
    photo = minsum.Photo(pixels)
    found = labelme.imported(source, content, photo.shape).annotations
    annotations = [replace(each, finished=True) if each.boxed else each for each in found]
    scene = with_annotations(minsum.Scene(), annotations, refine=True)
    boxes = [each.id for each, annotation in zip(scene.objects, annotations, strict=True) if annotation.boxed]
    refined, _ = refiner.solve(photo, scene.without(boxes))  # A box round an object is no neighbour of it.
    scene = scene.with_objects(*refined.objects)
    return labelme.with_objects(
        content, Annotated(source.name, None, None, photo.shape, lambda: pixels, outlined(scene))
    )


def _bring_image(source: Path, target: Path, content: dict[str, Any]) -> None:
    """So that the new file opens in labelme: an image beside the old one is copied, and any other is pointed to."""
    image = labelme.image_path(source, content)
    if content.get("imageData") or target.parent.samefile(source.parent):
        return
    copy = target.with_name(image.name)
    if content.get("imagePath") == image.name and not copy.exists():
        with image.open("rb") as original, replacing(copy) as file:
            shutil.copyfileobj(original, file)
    elif content.get("imagePath") != image.name or copy.read_bytes() != image.read_bytes():
        content["imagePath"] = relative_path(image, target.parent)
