"""Lists of (x, y) points, as spreadsheets, ImageJ and scripts save them."""

import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats import sky
from minsum.formats.tables import NUMBER, Row, as_floats, parsing, read_rows, tidied, unguarded

SUFFIXES = (".csv", ".tsv", ".txt", ".json")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#{2,})")
_UNIT = re.compile(r"[\s_]*([(\[].*[)\]]|px|pixels?)$")
_UNITS = (["px"], ["pixel"], ["pixels"], ["-"], ["deg"])  # What a row of units under the header may hold.
_PLACE = r"pos(ition)?|coord(inate)?|(location_)?cent(er|re)|loc(ation)?|px|pix(el)?|point"
_NUMBERED_AXIS = re.compile(r"(axis|centroid|dim)[-_ ](\d)")  # As napari and scikit-image write them: x is the last.
_SKY = sky.RIGHT_ASCENSION, sky.DECLINATION
_AXES = (
    (re.compile("x"), re.compile("y")),
    (re.compile("col|column"), re.compile("row")),
    tuple(re.compile(rf"{axis}[_ -]?(centroid|image)|centroid[_ -]?{axis}") for axis in "xy"),
    tuple(re.compile(rf"{axis}[_ .-]?({_PLACE})|({_PLACE})[_ .-]?{axis}") for axis in "xy"),
    (re.compile("easting"), re.compile("northing")),
    _SKY,
    (re.compile("x_?[mc]"), re.compile("y_?[mc]")),
)
_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|mean|average", re.IGNORECASE)  # Begins the rows under a table.
_MOST_SUMMARY_ROWS = 4
_MOST_TITLE_LINES = 200
_NAME_HEADINGS = ("name", "label", "id", "designation")


@dataclass(frozen=True)
class Extras:
    """What a table holds besides its points' x and y."""

    headings: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()  # One for each point, or none if there are no headings.
    sky_centre: tuple[float, float] | None = None  # The RA and Dec that the points were projected about.

    def of(self, point: int) -> tuple[str, ...]:
        return self.rows[point] if 0 <= point < len(self.rows) else ("",) * len(self.headings)

    def taken(self, points: Sequence[int]) -> Self:
        return replace(self, rows=tuple(map(self.of, points))) if self.headings else self

    @property
    def name_column(self) -> int | None:
        """The one that tells the points apart best: by its heading, or else the first with words."""
        headings = [each.casefold() for each in self.headings]
        named = (headings.index(each) for each in _NAME_HEADINGS if each in headings)
        worded = (at for at, cell in enumerate(self.of(0)) if re.search(r"[^\W\dhmsde]", cell, re.IGNORECASE))
        return next(named, next(worded, None))

    def differs_in_kind(self, other: "Extras") -> bool:
        """Degrees on the sky say nothing of the size of pixels, nor of which way up those are counted."""
        return bool(self.sky_centre) != bool(other.sky_centre)

    @property
    def remark(self) -> str:
        """What the user should know of how the points were read."""
        if self.sky_centre:
            projected = "The angles were projected about ({:.4f}°, {:.4f}°).".format(*self.sky_centre)
            in_doubt = self.sky_centre[0] < 24 and "ra" in map(str.casefold, self.headings)
            return projected + " If RA is in decimal hours, head it “RA (h)”." * in_doubt
        heights = [at for at, heading in enumerate(self.headings) if _plain(heading) == "z"]
        if heights and len({row[heights[0]] for row in self.rows if len(row) > heights[0]}) > 1:
            return "The z column is kept, but not used: the points are matched as seen from above."
        return ""


class PointTable(NamedTuple):
    points: Array
    extras: Extras = Extras()


class UnclearColumns(InputError):
    """It is not plain which two of these columns are the coordinates."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.choices = tuple(choices)


def read_points(path: str | Path) -> Array:
    """From a table with columns x and y, or with just two columns, or from a JSON list of pairs."""
    return read_point_table(path).points


def read_point_table(path: str | Path, columns: Sequence[str] = ()) -> PointTable:
    """As `read_points`, with the other columns. `columns` picks x and y, each by its heading or its number from 1."""
    try:
        with parsing(Path(path), "points", "replace") as text:
            is_json = re.match(r"\s*(\[\s*\[|\{)", text)
            table = PointTable(_from_json(text)) if is_json else _from_table(text, columns)
            if not np.isfinite(table.points).all():
                raise InputError("some coordinates are missing or not finite")
    except InputError as error:
        if isinstance(error.__cause__, UnclearColumns):
            raise UnclearColumns(str(error), error.__cause__.choices) from error
        raise
    return table


def _from_json(text: str) -> Array:
    pairs = json.loads(text)
    if not isinstance(pairs, list) or not all(
        isinstance(pair, list) and len(pair) == 2 and all(type(value) in (int, float) for value in pair)
        for pair in pairs
    ):
        raise InputError("JSON must be a list of [x, y] pairs of numbers")
    return np.array([[float(str(value)) for value in pair] for pair in pairs])


def _from_table(text: str, wanted: Sequence[str]) -> PointTable:
    written = read_rows(re.sub(r"(?m)^# +", "#", text), lambda rows: _rows_of_numbers(_tidied(rows)), "\t;, |")
    headings, body = _header_and_body(_tidied(written), wanted)
    columns = (
        _picked_columns(headings, wanted) if wanted else _named_columns(headings) or _unnamed_columns(headings, body)
    )
    if len(columns) != 2:
        numeric = [at for at in range(len(headings)) if any(_is_number(_cell(cells, at)) for _, cells in body[:20])]
        choices = [headings[at] if headings.count(headings[at]) == 1 else str(at + 1) for at in numeric]
        raise UnclearColumns(
            f"it is not plain which columns are x and y. Pick two of {', '.join(choices[:12])}, or add a header that "
            "names x and y",
            choices,
        )
    if body and all(body[0][1][column : column + 1] in _UNITS for column in columns):
        del body[0]
    last_rows = range(max(len(body) - _MOST_SUMMARY_ROWS, 1), len(body))
    body = body[: next((at for at in last_rows if any(map(_SUMMARY.fullmatch, body[at][1][:2]))), len(body))]

    on_sky = set(columns) == set(_columns_named(headings, *_SKY))
    columns = _columns_named(headings, *_SKY) if on_sky else columns
    points, centre = _coordinates(body, columns, len(headings)), None
    if on_sky and len(points):
        points, centre = sky.projected_sky(points * [sky.unit_of(headings[column]) or 1 for column in columns])

    # Cells as they were written, which the search for numbers has tidied.
    filled = [at for at in range(len(headings)) if any(_cell(cells, at) for _, cells in body)]
    others = [at for at in filled if on_sky or at not in columns]
    by_line = dict(written)
    rows = tuple(tuple(unguarded(_cell(by_line[line], at)) for at in others) for line, _ in body if others)
    return PointTable(points, Extras(tuple(headings[at] for at in others), rows, centre))


def _header_and_body(rows: list[Row], wanted: Sequence[str]) -> tuple[list[str], list[Row]]:
    """A column with no heading is headed by its number."""
    first = next(
        (at for at, (_, cells) in enumerate(rows) if _numbers_in(cells) >= 2 and not _named_columns(cells)), None
    )
    if first is None:
        raise InputError("no line holds two numbers")
    above = [rows[at][1] for at in reversed(range(first))]
    named = (cells for cells in above if _named_columns(cells) or (wanted and set(wanted) <= set(cells)))
    if header := next(named, None):
        body = [row for row in rows[first - above.index(header) :] if row[1] != header]
        width = len(header)
    else:
        if above and _numbers_in(above[0]) and len(above[0]) > 1:
            first -= 1  # Not a title but a damaged first point, which must be reported.
        body = rows[first:]
        width = max(len(cells) for _, cells in body)
        header = next((cells for cells in above[:2][::-1] if len(cells) == width and not _numbers_in(cells)), [])
    return [_cell(header, at).lstrip("# ") or str(at + 1) for at in range(width)], body


def _coordinates(body: list[Row], columns: tuple[int, ...], width: int) -> Array:
    values = []
    for line, cells in body:
        for name, column in zip("xy", columns, strict=True):
            cell = _cell(cells, column)
            if not NUMBER.fullmatch(cell):
                raise InputError(f"line {line} has {cell[:40]!r} where the number {name} should be")
            values.append((line, cell))
        if any(cells[width:]):
            raise InputError(f"line {line} has more cells than the header")
    return np.array(as_floats(values)).reshape(-1, 2)


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _tidied(written: list[Row]) -> list[Row]:
    rows = ((line, list(map(tidied, cells))) for line, cells in written)
    kept = [(line, cells) for line, cells in rows if any(cells) and not _is_comment(cells)]
    for at, (_, headings) in enumerate(kept[:_MOST_TITLE_LINES]):
        if len(columns := _columns_named(headings, *_SKY)) == 2:
            for (_, cells), column in itertools.product(kept[at + 1 :], columns):
                if column < len(cells):
                    cells[column] = sky.as_decimal(cells[column], headings[column], column == columns[0])
            break
    return kept


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not (_named_columns(cells) or _SPREADSHEET_ERROR.fullmatch(cells[0]))


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def _numbers_in(cells: list[str]) -> int:
    return sum(map(_is_number, cells))


def _rows_of_numbers(rows: list[Row]) -> tuple[int, int]:
    """How well a separator fits: most rows with two numbers, then fewest cells that are something else."""
    counts = [(_numbers_in(cells), sum(map(bool, cells))) for _, cells in rows]
    others = [filled - numbers for numbers, filled in counts if numbers >= 2]
    return len(others), -sum(others)


def _plain(heading: str) -> str:
    return _UNIT.sub("", heading.lstrip("# ").casefold())


def _named_columns(cells: list[str]) -> tuple[int, ...]:
    """More than two if several share a name."""
    named = next(filter(None, (_columns_named(cells, x, y) for x, y in _AXES)), ())
    numbered = sorted(
        (found[2], at) for at, cell in enumerate(cells) if (found := _NUMBERED_AXIS.fullmatch(_plain(cell)))
    )
    return named or ((numbered[-1][1], numbered[-2][1]) if len(numbered) > 1 and numbered[0][0] == "0" else ())


def _columns_named(cells: list[str], x: re.Pattern[str], y: re.Pattern[str]) -> tuple[int, ...]:
    xs, ys = ([at for at, cell in enumerate(cells) if axis.fullmatch(_plain(cell))] for axis in (x, y))
    return (*xs, *ys) if xs and ys else ()


def _picked_columns(headings: list[str], wanted: Sequence[str]) -> tuple[int, ...]:
    names = [each.casefold() for each in headings]
    numbers = [str(at + 1) for at in range(len(names))]
    columns = []
    for each in wanted:
        if each.casefold() not in names + numbers:
            raise InputError(f"it has no column {each!r}, only {', '.join(headings[:12])}")
        columns.append((names + numbers).index(each.casefold()) % len(names))
    if len(set(columns)) != 2:
        raise InputError("x and y must be two different columns")
    return tuple(columns)


def _names_rows(heading: str) -> bool:
    return bool({"y", "row", "rows", "r"} & set(re.findall(r"[a-z]+", _plain(heading))))


def _unnamed_columns(headings: list[str], rows: list[Row]) -> tuple[int, ...]:
    columns = sorted({at for _, cells in rows for at, cell in enumerate(cells) if NUMBER.fullmatch(cell)})
    if len(columns) == 3 and _plain(headings[columns[-1]]) != "z":
        counter = [cells[columns[0]] for _, cells in rows if len(cells) > columns[0]]
        if any(counter == [str(start + at) for at in range(len(rows))] for start in (0, 1)):
            del columns[0]
    if len(columns) == 2 and max(columns) < len(headings) and _names_rows(headings[columns[0]]):
        return ()  # It may well be (y, x), under headings that are not known.
    return tuple(columns)
