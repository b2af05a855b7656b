"""Tables of items with scores, and of preferences between them."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from minsum.errors import InputError
from minsum.formats.tables import NUMBER, Row, as_floats, parsing, read_rows, tidied, unguarded, write_table

SUFFIXES = (".tsv", ".csv")
_HEADING = re.compile(r"(?!(n/?a|nan|null|none|inf)$)[^\W\d]", re.IGNORECASE)  # And not a missing value.
_TOTAL = re.compile(r"(grand )?(total|sum):?", re.IGNORECASE)
_ITEM = ("item", "name", "title", "document", "label", "id")
_SCORE = ("score", "rating", "points", "value")
_BEFORE = ("before", "above", "winner", "preferred", "first")
_AFTER = ("after", "below", "loser", "over", "second")


def _rows(text: str) -> list[Row]:
    """By the separator that splits the most lines in two or more."""
    return read_rows(text, lambda rows: sum(sum(map(bool, cells)) > 1 for _, cells in rows))


def _named(rows: list[Row], first: Sequence[str], second: Sequence[str]) -> list[Row] | None:
    """Those two columns, if a header names them."""
    for at, (_, header) in enumerate(rows):
        names = [cell.casefold().lstrip("# ") for cell in header]
        columns = [next((names.index(name) for name in wanted if name in names), -1) for wanted in (first, second)]
        if min(columns) >= 0:
            body = [(line, cells + [""] * len(header)) for line, cells in rows[at + 1 :] if cells != header]
            if wide := [line for line, cells in body if any(cells[len(header) :])]:
                raise InputError(f"line {wide[0]} has more cells than the header")
            return [(line, [unguarded(cells[column]) for column in columns]) for line, cells in body]
    return None


def _unnamed(rows: list[Row], header: str) -> list[Row]:
    """Of a table with two columns, from the first line that has two cells."""
    filled = [(line, [unguarded(cell) for cell in cells if cell]) for line, cells in rows]
    if any(len(cells) > 2 for _, cells in filled):
        raise InputError(f"it has more than two columns; add a header that names {header}")
    first = next((at for at, (_, cells) in enumerate(filled) if len(cells) == 2), len(filled))
    return [(line, [*cells, ""][:2]) for line, cells in filled[first:]]


def holds_preferences(path: Path) -> bool:
    with parsing(path, "a table") as text:
        rows = _rows(text)
        return _named(rows, _BEFORE, _AFTER) is not None or not any(
            NUMBER.fullmatch(tidied(cell)) for _, cells in rows for cell in cells
        )


def read_scores(path: Path) -> dict[str, float]:
    with parsing(path, "items") as text:
        rows = _named(table := _rows(text), _ITEM, _SCORE)
        if rows is None:
            rows = _unnamed(table, "item and score")
            rows = rows[bool(rows and _HEADING.match(rows[0][1][1])) :]
        seen = set()
        for line, (name, score) in rows:
            if not name or name in seen:
                raise InputError(f"line {line} repeats {name[:40]!r}" if name else f"line {line} has no item")
            if not NUMBER.fullmatch(tidied(score)):
                raise InputError(f"line {line} has {score[:40]!r} where a score should be")
            seen.add(name)
        scores = as_floats([(line, tidied(score)) for line, (_, score) in rows])
        if not scores or not all(map(math.isfinite, scores)):
            raise InputError("a score is too large" if scores else "no line holds an item and a score")
        items = {name: score for (_, (name, _)), score in zip(rows, scores, strict=True)}
        if _TOTAL.fullmatch(rows[-1][1][0]) and math.isclose(scores[-1], math.fsum(scores[:-1]), rel_tol=1e-3):
            items.popitem()
        return items


def read_preferences(path: Path, items: Collection[str]) -> list[tuple[str, str]]:
    """A name may differ from its item's in letter case, if only one item fits."""
    folded: dict[str, list[str]] = {}
    for name in items:
        folded.setdefault(name.casefold(), []).append(name)

    def item(line: int, name: str) -> str:
        fitting = [name] if name in folded.get(name.casefold(), ()) else folded.get(name.casefold(), [])
        if len(fitting) != 1:
            raise InputError(f"line {line} names {name[:40]!r}, which is not one of the items")
        return fitting[0]

    with parsing(path, "preferences") as text:
        rows = _named(table := _rows(text), _BEFORE, _AFTER)
        if rows is None:
            rows = _unnamed(table, "before and after")
            if table and not rows:
                raise InputError("no line holds two items")
        pairs = [(item(line, first), item(line, second)) for line, (first, second) in rows]
        if same := [line for (line, _), (first, second) in zip(rows, pairs, strict=True) if first == second]:
            raise InputError(f"line {same[0]} prefers an item to itself")
        return pairs


def write_ranking(path: Path, order: Iterable[str], scores: Mapping[str, float]) -> None:
    write_table(path, [("rank", "item", "score"), *((rank, name, scores[name]) for rank, name in enumerate(order, 1))])


def write_preferences(path: Path, pairs: Iterable[tuple[str, str]], broken: Iterable[bool]) -> None:
    rows = ((*pair, "no" if lost else "yes") for pair, lost in zip(pairs, broken, strict=True))
    write_table(path, [("before", "after", "kept"), *rows])
