"""Writing files so that a failure leaves whatever was there before."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from minsum.errors import InputError, MinSumError

unfinished: set[Path] = set()  # Drafts, for a program to remove if it ends abruptly.


def require_separate(output: Path, *inputs: Path | None) -> None:
    if output.exists() and any(each and each.exists() and output.samefile(each) for each in inputs):
        raise InputError(f"{output.name} is an input itself. Save the result under another name.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete and on disk."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    unfinished.add(draft)
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise PermissionError("it is read-only, or not a plain file")
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise MinSumError(f"Could not save {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
        unfinished.discard(draft)


def write_json(path: Path, content: object, indent: int | None = 2) -> None:
    with replacing(path) as file:
        file.write(json.dumps(content, indent=indent).encode() + b"\n")


def canonical(path: Path) -> Path:
    """The same for every spelling of its folder. The file itself may be a link, whose name counts."""
    return path.parent.resolve() / path.name


def relative_path(path: Path, folder: Path) -> str:
    """With forward slashes. Between two drives there is none, and the whole path has to do."""
    path, folder = canonical(path), folder.resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Says why a file could not be read, or its bytes are not text."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text. Save it with the encoding UTF-8, and try again.") from error
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror or error}.") from error
