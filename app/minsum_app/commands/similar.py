"""`minsum similar`: from a few examples to every object like them, in their image or in a folder of others."""

import json as json_format
import sys
from dataclasses import replace
from pathlib import Path

import minsum
from minsum.segmentation.scene import colour_of
from minsum.segmentation.similar.appearance import Appearance
from minsum.segmentation.similar.objects import with_similar
from minsum_app.commands.progress import Progress
from minsum_app.commands.segment import read_scene
from minsum_app.picture import Picture
from minsum_app.sheets.browsing import images_in
from minsum_app.sheets.document import Sheet
from minsum_app.sheets.exporting import Exporter, require_free, targets_in
from minsum_app.wording import counted


def run(
    image: Path,
    examples: list[Path],
    folder: Path | None,
    channel: list[int] | None,
    likeness: float,
    format: str,
    out: Path,
    overwrite: bool,
    json: bool,
) -> int:
    picture = Picture.of_file(image)
    scene = minsum.Session(picture.photo).solve(read_scene(examples, picture, channel))
    channels = next((each.settings.channels for each in scene.objects), ())
    source = picture.photo.guided_by(channels)
    appearance = Appearance.of(source, scene.objects)
    paths = images_in(folder) if folder else [image]
    if not paths:
        raise minsum.InputError(f"There are no images in {folder}.")
    if not overwrite:  # Before the search, which may take minutes.
        expected = [Sheet(Picture(each.name, picture.shape, each.resolve()), scene) for each in paths]
        require_free(targets_in(out, expected, format), format)

    def searched(path: Path) -> Sheet:
        shown = picture if path.samefile(image) else Picture.of_file(path)
        if shown.pages > 1:
            print(f"minsum: {path.name}: only the first of its {shown.pages} pages is searched.", file=sys.stderr)
        photo, start = shown.photo.guided_by(channels), scene if shown is picture else minsum.Scene()
        looks = appearance if shown is picture else appearance.carried(source, photo)
        solved = minsum.Session(photo).solve(with_similar(photo, start, looks, likeness, scene.objects[0], None))
        kept = (replace(each, colour=colour_of(each.id)) for each in solved.objects if each.mask)
        return Sheet(shown, minsum.Scene(tuple(kept)))

    sheets, failures = [], {}
    with Progress() as progress:
        for number, path in enumerate(paths, 1):
            progress(f"{number} of {len(paths)}: {path.name}")
            try:
                sheets.append(searched(path))
            except minsum.InputError as error:
                failures[path.name] = str(error)
    targets = targets_in(out, sheets, format)
    if not overwrite:
        require_free(targets, format)
    out.mkdir(parents=True, exist_ok=True)
    Exporter({}).export(format, targets)

    counts = {sheet.picture.name: len(sheet.scene.objects) for sheet in sheets}
    for name, error_text in failures.items():
        print(f"minsum: {name}: {error_text}", file=sys.stderr)
    if json:
        print(json_format.dumps({"files": list(map(str, targets)), "objects": counts, "failed": failures}))
    else:
        print(*(f"{name}: {counted(count, 'object')}" for name, count in counts.items()), sep="\n")
        print(f"Wrote {counted(len(targets), 'file')} to {out}.")
    return int(bool(failures))
