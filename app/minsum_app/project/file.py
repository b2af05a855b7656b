"""A project file: each workspace's document, with paths relative to the file. docs/formats.md describes it."""

import hashlib
import itertools
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from os.path import normpath
from pathlib import Path
from typing import Any, get_origin

import msgspec
import numpy as np

from minsum import InputError
from minsum.arrays import Array, require_image_size
from minsum.formats.archives import read_archive, write_archive
from minsum.formats.files import canonical, relative_path
from minsum_app.picture import Picture
from minsum_app.project.migration import VERSION, migrated
from minsum_app.sheets.planes import on_planes

SUFFIX = ".minsum"
_KIND = "project"


@dataclass(frozen=True)
class Contents:
    documents: Mapping[str, Any]  # By the workspace's name.
    workspace: str  # The one on screen.
    origin: Path | None = None  # In an autosave, the project that it belongs to,
    origin_digest: str = ""  # and what that held when it was last read or written.


@dataclass(frozen=True)
class _SavedPicture:
    name: str
    height: int
    width: int
    path: Path | None = None
    page: int = 0
    pages: int = 1
    pixels: str | None = None  # An array of the archive, for an image with no file.
    credit: str = ""
    flat: bool = True  # Its page counts each channel of a stack, as in version 1.


def write_project(path: Path, contents: Contents) -> None:
    arrays: dict[str, Array] = {}
    numbers = itertools.count()

    def plain(value: object) -> object:
        if isinstance(value, Path):
            return relative_path(value, path.parent)
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, Picture):
            member = None if value.held is None else f"image{next(numbers)}"
            if member and value.held is not None:
                arrays[member] = value.held
            return _SavedPicture(
                value.name, *value.shape, value.path, value.page, value.pages, member, value.credit, value.flat
            )
        return None  # A token that means something only while the program runs.

    write_archive(path, _KIND, VERSION, msgspec.to_builtins(contents, enc_hook=plain), arrays)


def read_project(path: Path, kinds: Mapping[str, type]) -> Contents:
    """`kinds` are the workspaces' types of document. Any other document is passed over."""
    header, arrays = read_archive(path, _KIND, VERSION)

    def rich(kind: Any, value: Any) -> Any:
        if kind is Path:
            return canonical(Path(normpath(path.parent.resolve() / value)))
        if kind is Picture:
            return _picture(msgspec.convert(value, _SavedPicture, dec_hook=rich), arrays)
        if get_origin(kind) is np.ndarray:
            return np.array(msgspec.convert(value, list[tuple[float, float]]), np.float64).reshape(-1, 2)
        return kind()

    try:
        saved = msgspec.convert(migrated(header), Contents, dec_hook=rich)
        documents: dict[str, Any] = {
            name: msgspec.convert(each, kinds[name], dec_hook=rich)
            for name, each in saved.documents.items()
            if name in kinds
        }
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path.name} is damaged: {error}") from error
    if "segment" in documents:
        documents["segment"] = on_planes(documents["segment"])
    return replace(saved, documents=documents)


def digest_of(path: Path) -> str:
    """To tell whether another program has saved over the file. It is empty if there is none."""
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _picture(saved: _SavedPicture, arrays: Mapping[str, Array]) -> Picture:
    held, shape = None if saved.path else arrays[saved.pixels or "pixels"], (saved.height, saved.width)
    require_image_size(*shape)
    fits = held is None or (held.shape in (shape, (*shape, 3)) and held.dtype.kind in "uif")
    if min(shape) < 1 or not 0 <= saved.page < saved.pages < 2**31 or not fits:
        raise ValueError(f"{saved.name} is not an image")
    return Picture(
        saved.name, shape, saved.path, saved.page, saved.pages, held, saved.credit, saved.flat and saved.pages > 1
    )
