"""Lists of (x, y) points, as spreadsheets, ImageJ and scripts save them."""

import csv
import io
import json
import re
import unicodedata
from pathlib import Path

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError

SUFFIXES = (".csv", ".tsv", ".txt", ".json")
MOST_BYTES = 20 << 20
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<mark>[., ])\d{3}((?P=mark)\d{3})*(?P<fraction>(?!(?P=mark))[.,]\d+)?")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#{2,})")
_UNIT = re.compile(r"[\s_]*([(\[].*[)\]]|px|pixels?)$")
_UNITS = (["px"], ["pixel"], ["pixels"], ["-"])  # What a row of units under the header may hold.

Row = tuple[int, list[str]]  # A line's number and its cells.


def read_points(path: str | Path) -> Array:
    """From a table with columns x and y, or with just two columns, or from a JSON list of pairs."""
    path = Path(path)
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is over the limit of {MOST_BYTES >> 20} MB")
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data), "replace")
        points = _from_json(text) if re.match(r"\s*(\[\s*\[|\{)", text) else _from_table(text)
        if not np.isfinite(points).all():
            raise InputError("some coordinates are missing or not finite")
    except (OSError, ValueError, csv.Error, RecursionError) as error:
        raise InputError(
            f"Could not read points from {path.name}: {getattr(error, 'strerror', 0) or error}."
        ) from error
    return points


def _from_json(text: str) -> Array:
    pairs = json.loads(text)
    if not isinstance(pairs, list) or not all(
        isinstance(pair, list) and len(pair) == 2 and all(type(value) in (int, float) for value in pair)
        for pair in pairs
    ):
        raise InputError("JSON must be a list of [x, y] pairs of numbers")
    return np.array([[float(str(value)) for value in pair] for pair in pairs])


def _from_table(text: str) -> Array:
    rows = max((_rows(text, separator) for separator in "\t;, |"), key=_rows_of_numbers)
    first = next((at for at, (_, cells) in enumerate(rows) if _numbers_in(cells) >= 2), None)
    if first is None:
        raise InputError("no line holds two numbers")
    header = next((at for at in reversed(range(len(rows))) if at < first and _named_columns(rows[at][1])), None)
    if header is None:
        if first and _numbers_in(rows[first - 1][1]) and len(rows[first - 1][1]) > 1:
            first -= 1  # Not a title but a damaged first point, which must be reported.
        body = rows[first:]
        columns = _unnamed_columns(body)
    else:
        body, columns = (
            [row for row in rows[header + 1 :] if row[1] != rows[header][1]],
            _named_columns(rows[header][1]),
        )

    if body and all(body[0][1][column : column + 1] in _UNITS for column in columns):
        del body[0]

    values = []
    for line, cells in body:
        for name, column in zip("xy", columns, strict=True):
            cell = cells[column] if column < len(cells) else ""
            if not _NUMBER.fullmatch(cell):
                raise InputError(f"line {line} has {cell[:40]!r} where the number {name} should be")
            values.append((line, cell))
        if header is not None and any(cells[len(rows[header][1]) :]):
            raise InputError(f"line {line} has more cells than the header")
    _require_clear_commas(values)
    return np.array([float(cell.replace(",", ".")) for _, cell in values]).reshape(-1, 2)


def _rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(
        io.StringIO(re.sub(r"(?m)^# +", "#", text), newline=None), delimiter=separator, skipinitialspace=True
    )
    rows = ((reader.line_num, list(map(_tidied, cells))) for cells in reader)
    return [(line, cells) for line, cells in rows if any(cells) and not _is_comment(cells)]


def _tidied(cell: str) -> str:
    """Thousands marks go where a different decimal mark, or a space, shows what they are."""
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped["mark"], "") if grouped and (grouped["mark"] == " " or grouped["fraction"]) else cell


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not (_named_columns(cells) or _SPREADSHEET_ERROR.fullmatch(cells[0]))


def _numbers_in(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _rows_of_numbers(rows: list[Row]) -> tuple[int, int]:
    """How well a separator fits: most rows with two numbers, then fewest cells that are something else."""
    counts = [(_numbers_in(cells), sum(map(bool, cells))) for _, cells in rows]
    return sum(numbers >= 2 for numbers, _ in counts), sum(
        numbers - filled for numbers, filled in counts if numbers >= 2
    )


def _named_columns(cells: list[str]) -> tuple[int, ...]:
    names = [_UNIT.sub("", cell.lstrip("# ").casefold()) for cell in cells]
    for x, y in (("x", "y"), ("col", "row"), ("column", "row")):
        if x in names and y in names:
            if names.count(x) > 1 or names.count(y) > 1:
                raise InputError(f"several columns are named {x} or {y}")
            return names.index(x), names.index(y)
    return ()


def _unnamed_columns(rows: list[Row]) -> tuple[int, ...]:
    columns = sorted({at for _, cells in rows for at, cell in enumerate(cells) if _NUMBER.fullmatch(cell)})
    if len(columns) == 3:
        counter = [cells[columns[0]] for _, cells in rows if len(cells) > columns[0]]
        if any(counter == [str(start + at) for at in range(len(rows))] for start in (0, 1)):
            del columns[0]
    if len(columns) != 2:
        raise InputError(f"it has {len(columns)} columns of numbers; add a header that names x and y")
    return tuple(columns)


def _require_clear_commas(values: list[tuple[int, str]]) -> None:
    """A comma in a number is a decimal mark, unless it could as well separate thousands."""
    with_commas = [(line, cell) for line, cell in values if "," in cell]
    if with_commas and len(with_commas) < len(values):
        mixed = any("." in cell for _, cell in values)
        doubtful = [(line, cell) for line, cell in with_commas if _COULD_BE_THOUSANDS.fullmatch(cell)]
        if doubtful and (mixed or len(doubtful) == len(with_commas)):
            line, cell = doubtful[0]
            raise InputError(f"{cell} on line {line} could be thousands or a fraction; save it without separators")
