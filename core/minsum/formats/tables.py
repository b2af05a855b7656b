"""Tables of text, as spreadsheets and scripts save them."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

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


def split_rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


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
    if with_commas and len(with_commas) < len(values):
        mixed = any("." in cell for _, cell in values)
        doubtful = [(line, cell) for line, cell in with_commas if _COULD_BE_THOUSANDS.fullmatch(cell)]
        if doubtful and (mixed or len(doubtful) == len(with_commas)):
            line, cell = doubtful[0]
            raise InputError(f"{cell} on line {line} could be thousands or a fraction; save it without separators")
    return [float(cell.replace(",", ".")) for _, cell in values]


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_table(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """CSV in UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text).writerows(
        ["'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    with replacing(path) as file:
        # Excel needs the mark to read anything but ASCII.
        file.write(text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig", "replace"))
