"""`minsum segment FOLDER`: refines the polygons of existing labelme files."""

import json as json_format
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

import minsum
from minsum.formats.files import relative_path, replacing, write_json
from minsum.formats.objects import labelme
from minsum.formats.objects.keyholes import polygons
from minsum.formats.objects.outlined import Outlined
from minsum.parallel import in_turn
from minsum_app.commands.progress import Progress
from minsum_app.workspaces.segment.browsing import natural_order

_MOST_THREADS = 4


def refine_annotations(folder: Path, out: Path, overwrite: bool, json: bool, **options: Any) -> int:
    sources = sorted(
        (each for each in folder.iterdir() if each.suffix.lower() == ".json" and each.name[0] != "."), key=natural_order
    )
    if not sources:
        raise minsum.InputError(f"There are no labelme files in {folder}.")
    if not overwrite and (taken := [each.name for each in sources if (out / each.name).exists()]):
        raise minsum.InputError(f"{out / taken[0]} is there already. Choose another folder, or add --overwrite.")
    out.mkdir(parents=True, exist_ok=True)
    failures = {}
    jobs = in_turn((partial(_attempt, each, out / each.name, options) for each in sources), _MOST_THREADS)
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
        else f"Refined {len(refined)} of {len(sources)} files into {out}."
    )
    return int(bool(failures))


def _attempt(source: Path, target: Path, options: dict[str, Any]) -> str:
    """What went wrong, if anything."""
    try:
        content = labelme.read_labelme(source)
        if content is None:
            raise minsum.InputError("It is not a labelme file.")
        photo = minsum.Photo(labelme.pixels_of(source, content))
        for shape in content["shapes"]:
            if labelme.kind_of(shape) == "polygon" and labelme.rough(shape):
                _refine(photo, shape, options)
        _bring_image(source, target, content)
        write_json(target, content)
    except (minsum.MinSumError, OSError) as error:
        return str(error)
    return ""


def _refine(photo: minsum.Photo, shape: dict[str, Any], options: dict[str, Any]) -> None:
    """Each by itself, since annotations may lie on top of each other. It stays one polygon: its largest part."""
    patch = minsum.segment_objects(photo, [shape["points"]], **options).patches[0].cropped(photo.shape)
    left, top = patch.origin.tolist()
    if patch.mask.size:
        shape["points"] = (
            polygons(Outlined("", "", patch.mask, (left, top), patch.contours()))[0].astype(float).tolist()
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
