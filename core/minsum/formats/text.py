"""Plain text files, a piece at a time."""

import io
import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from minsum.errors import InputError
from minsum.formats.files import reading

SUFFIXES = (".txt", ".md", ".text", ".rst")
STANDARD_INPUT = Path("-")
_PIECE = 1 << 20


def read_lines(path: Path) -> Iterator[str]:
    """With their line ends as they are. A very long line comes in several pieces."""
    source = sys.stdin.fileno() if path == STANDARD_INPUT else path
    with reading(path), open(source, "rb", closefd=source is path) as binary:
        file = io.TextIOWrapper(binary, json.detect_encoding(binary.peek()), newline="")
        for line in iter(partial(file.readline, _PIECE), ""):
            if "\0" in line:
                raise InputError(f"{path.name} is not plain text: it has null characters.")
            yield line


def read_words(path: Path) -> list[str]:
    return [word for line in read_lines(path) for word in line.split()]
