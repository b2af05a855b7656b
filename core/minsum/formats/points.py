"""Lists of (x, y) points, as spreadsheets, ImageJ and scripts save them."""

import json
import re
from pathlib import Path

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.tables import NUMBER, Row, as_floats, parsing, split_rows, tidied

SUFFIXES = (".csv", ".tsv", ".txt", ".json")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#{2,})")
_UNIT = re.compile(r"[\s_]*([(\[].*[)\]]|px|pixels?)$")
_UNITS = (["px"], ["pixel"], ["pixels"], ["-"])  # What a row of units under the header may hold.


def read_points(path: str | Path) -> Array:
    """From a table with columns x and y, or with just two columns, or from a JSON list of pairs."""
    with parsing(Path(path), "points", "replace") as text:
        points = _from_json(text) if re.match(r"\s*(\[\s*\[|\{)", text) else _from_table(text)
        if not np.isfinite(points).all():
            raise InputError("some coordinates are missing or not finite")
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
    rows = max(
        (_rows(text, separator) for separator in "\t;, |" if separator in text), key=_rows_of_numbers, default=[]
    )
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
            if not NUMBER.fullmatch(cell):
                raise InputError(f"line {line} has {cell[:40]!r} where the number {name} should be")
            values.append((line, cell))
        if header is not None and any(cells[len(rows[header][1]) :]):
            raise InputError(f"line {line} has more cells than the header")
    return np.array(as_floats(values)).reshape(-1, 2)


def _rows(text: str, separator: str) -> list[Row]:
    rows = ((line, list(map(tidied, cells))) for line, cells in split_rows(re.sub(r"(?m)^# +", "#", text), separator))
    return [(line, cells) for line, cells in rows if any(cells) and not _is_comment(cells)]


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not (_named_columns(cells) or _SPREADSHEET_ERROR.fullmatch(cells[0]))


def _numbers_in(cells: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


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
    columns = sorted({at for _, cells in rows for at, cell in enumerate(cells) if NUMBER.fullmatch(cell)})
    if len(columns) == 3:
        counter = [cells[columns[0]] for _, cells in rows if len(cells) > columns[0]]
        if any(counter == [str(start + at) for at in range(len(rows))] for start in (0, 1)):
            del columns[0]
    if len(columns) != 2:
        raise InputError(f"it has {len(columns)} columns of numbers; add a header that names x and y")
    return tuple(columns)
