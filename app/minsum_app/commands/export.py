"""`minsum export`: writes the objects of a project, with the masks that it holds."""

import json as json_format
from pathlib import Path

from minsum import InputError
from minsum.formats.objects import FORMATS
from minsum_app.commands.progress import Progress
from minsum_app.project.file import read_project
from minsum_app.sheets.browsing import refreshed, sheet_order
from minsum_app.sheets.document import Document
from minsum_app.sheets.exporting import Exporter, require_free, targets_in


def run(project: Path, format: str, out: Path, overwrite: bool, json: bool) -> None:
    if out.suffix.lower() == Path(f"x{FORMATS[format].ending}").suffix and not out.is_dir():
        raise InputError(f"--out is the folder for the files, and {out.name} looks like a file.")
    document: Document | None = read_project(project, {"segment": Document}).documents.get("segment")
    sheets = sorted((refreshed(each, document) for each in document.sheets), key=sheet_order) if document else []
    targets = targets_in(out, [sheet for sheet in sheets if sheet.is_work or sheet.picture.path], format)
    if not document or not targets:
        raise InputError(f"{project.name} has no objects to export.")
    if not overwrite:
        require_free(targets, format)
    out.mkdir(parents=True, exist_ok=True)
    classes = document.listing(*sheets, unnamed=True).classes
    with Progress() as progress:
        Exporter(classes).export(format, targets, progress)
    objects = sum(len(sheet.scene.objects) for each in targets.values() for sheet in each)
    if json:
        ids = {name: each.id for name, each in classes.items()}
        print(json_format.dumps({"files": list(map(str, targets)), "objects": objects, "classes": ids}))
    else:
        written = str(next(iter(targets))) if len(targets) == 1 else f"{len(targets):,} files in {out}"
        print(f"Wrote {objects:,} object{'s' * (objects != 1)} to {written}.")
