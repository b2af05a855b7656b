"""Tables of text, as spreadsheets and scripts save them."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from minsum.errors import InputError
from minsum.formats.files import replacing

MOST_BYTES = 20 << 20
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<mark>[., ])\d{3}((?P=mark)\d{3})*(?P<fraction>(?!(?P=mark))[.,]\d+)?")
_FORMULA = re.compile(r"'*\s*[-=+@\t\r]")

Row = tuple[int, list[str]]  # A line's number and its cells.


@contextmanager
def parsing(path: Path, what: str, errors: str = "strict", most_bytes: int = MOST_BYTES) -> Iterator[str]:
    """The file's text. A ValueError raised on it, in lower case, becomes the end of a sentence that names the file."""
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"it is over the limit of {most_bytes >> 20} MB")
        data = path.read_bytes()
        yield data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8, and try again.") from error
    except (OSError, ValueError, csv.Error, RecursionError) as error:
        raise InputError(
            f"Could not read {what} from {path.name}: {getattr(error, 'strerror', 0) or error}."
        ) from error


def read_rows(text: str, fit: Callable[[list[Row]], Any], separators: str = "\t;,|") -> list[Row]:
    """The rows that are not empty, with their cells trimmed, by the separator whose rows `fit` best."""
    candidates = [each for each in separators if each in text] or [","]
    return max((list(_split(text, each)) for each in candidates), key=fit)


def _split(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for written in reader:
        cells = [unicodedata.normalize("NFC", cell.strip()) for cell in written]
        if any(cells) and not cells[0].startswith("sep="):  # Excel's note of the separator.
            yield reader.line_num, cells


def tidied(cell: str) -> str:
    """Thousands marks go where a different decimal mark, or a space, shows what they are."""
    if NUMBER.fullmatch(cell):
        return cell
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped["mark"], "") if grouped and (grouped["mark"] == " " or grouped["fraction"]) else cell


def as_floats(values: list[tuple[int, str]]) -> list[float]:
    """Cells that match NUMBER, each with its line. A comma is a decimal mark, unless it could separate thousands."""
    with_commas = [(line, cell) for line, cell in values if "," in cell]
    doubtful = [(line, cell) for line, cell in with_commas if _COULD_BE_THOUSANDS.fullmatch(cell)]
    if doubtful and (len(doubtful) == len(with_commas) or any("." in cell for _, cell in values)):
        line, cell = doubtful[0]
        raise InputError(f"{cell} on line {line} could be thousands or a fraction; save it without separators")
    return [float(cell.replace(",", ".")) for _, cell in values]


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def as_text(rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        ["'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def write_table(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """CSV in UTF-8."""
    text = as_text(rows)
    with replacing(path) as file:
        # Excel needs the mark to read anything but ASCII.
        file.write(text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace"))
