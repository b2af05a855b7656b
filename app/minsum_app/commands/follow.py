"""`minsum follow`: outlines objects on one page of a stack, and carries them through the rest."""

import json as json_format
import sys
from pathlib import Path

import minsum
from minsum.formats.files import require_separate
from minsum.formats.objects.exchange import require_suffix
from minsum.formats.objects.measurements import time_axis
from minsum_app.commands.progress import Progress
from minsum_app.commands.segment import read_scene
from minsum_app.picture import Picture
from minsum_app.sheets import following
from minsum_app.sheets.document import Document
from minsum_app.sheets.exporting import Exporter, require_free
from minsum_app.wording import counted

_FORMATS = {".csv": "measurements", ".zip": "imagej"}


def run(
    image: Path,
    objects: list[Path],
    out: list[Path],
    page: int,
    channel: list[int] | None,
    along: str | None,
    overwrite: bool,
    json: bool,
) -> None:
    kinds = {path: _FORMATS.get(path.suffix.lower(), "stack") for path in out}
    for path, kind in kinds.items():
        require_suffix(kind, path)
        require_separate(path, image, *(() if overwrite else objects))
        if not overwrite:
            require_free({path: []}, kind)
    picture = Picture.of_file(image, page - 1)
    axis = along or time_axis(picture.stack)
    if axis not in picture.stack.axes:
        raise minsum.InputError(
            f"{image.name} has only one {following.AXIS_NAMES[axis]}, so there is nothing to follow."
        )
    scene = minsum.Session(picture.photo).solve(read_scene(objects, picture, channel))
    if not scene.objects:
        raise minsum.InputError(f"None of these objects is on page {page}. Give theirs with --page.")

    start = document = Document(picture, scene)
    stops = []
    with Progress() as progress:
        for way in (1, -1):
            for step in following.follow(start, list(scene.places), axis, way, None):
                progress(f"Page {step.picture.page + 1} of {picture.pages}")
                document = following.with_step(document, step)
                stops += following.describe_stops(step, axis)
    sheets = document.sheets_of_file()
    for path, kind in kinds.items():
        Exporter({}).export(kind, {path: sheets})
    if json:
        print(json_format.dumps({"files": list(map(str, out)), "objects": len(scene.objects), "stops": stops}))
    else:
        for stop in stops:
            print(f"minsum: {stop}", file=sys.stderr)
        print(f"Followed {counted(len(scene.objects), 'object')} over {counted(len(sheets), 'page')}.")
