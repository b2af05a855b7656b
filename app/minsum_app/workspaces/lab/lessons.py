"""Three worked examples, small enough to check by eye. Each is a list of steps."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array

_RISE = 5  # Of the threshold at each step.
_JOIN = "The best run beside this pixel costs less than nothing, so extend it."
_AFRESH = "No run beside this pixel lowers the cost, so start a new one here."


class Mood(Enum):
    PLAIN = auto()
    FAINT = auto()  # Not looked at.
    OPEN = auto()  # In play at this step.
    DONE = auto()


class Cell(NamedTuple):
    text: str
    mood: Mood = Mood.PLAIN


class Table(NamedTuple):
    title: str
    rows: list[list[Cell]]
    row_names: tuple[str, ...] = ()


class Step(NamedTuple):
    headline: str
    reason: str
    tables: tuple[Table, ...]


def _cell(value: float, mood: Mood = Mood.PLAIN) -> Cell:
    return Cell(f"{value:g}".replace("-", "−") if np.isfinite(value) else "", mood)


def product(a: Array, b: Array) -> Iterator[Step]:
    """Why a product may stop early. No entry is negative."""
    sums, threshold = a[:, :, None] + b, 0
    yield Step(
        "C[i, k] is the least of A[i, j] + B[j, k].",
        f"Brute force forms all {sums.size} sums. But a small sum needs two small entries, so try those first.",
        (_matrix("A", a), _matrix("B", b), _matrix("C", np.full(sums[:, 0].shape, np.inf))),
    )
    while True:
        formed = (a <= threshold)[:, :, None] & (b <= threshold)
        c = np.where(formed, sums, np.inf).min(axis=1)
        final = c <= threshold
        tables = (
            _matrix("A", a, a <= threshold, Mood.OPEN, Mood.FAINT),
            _matrix("B", b, b <= threshold, Mood.OPEN, Mood.FAINT),
            _matrix("C so far", c, final, Mood.DONE),
        )
        headline = f"Threshold {threshold}: {formed.sum()} of {sums.size} sums, and {final.sum()} of {c.size} final."
        reason = f"No entry is negative, so every sum not yet formed is over {threshold}: one of its two entries is."
        if final.all():
            yield Step(headline, f"{reason} None can improve C, so stop. The saving grows with the matrices.", tables)
            return
        yield Step(headline, f"{reason} So entries of C up to {threshold} are final. The rest may fall.", tables)
        threshold += _RISE


def _matrix(
    title: str, values: Array, marked: Array | None = None, mood: Mood = Mood.PLAIN, rest: Mood = Mood.PLAIN
) -> Table:
    def cell(i: int, j: int) -> Cell:
        return _cell(values[i, j], mood if marked is not None and marked[i, j] else rest)

    return Table(title, [[cell(i, j) for j in range(values.shape[1])] for i in range(len(values))])


class _Sheet:
    """One table that gains a row at a time."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._rows: dict[str, list[float]] = {}

    def step(self, name: str, values: Iterable[float], headline: str, reason: str, least: bool = False) -> Step:
        """Add a row, or replace the one of that name. `least` marks its smallest value."""
        self._rows[name] = newest = list(values)
        moods = [Mood.DONE if least and value == min(newest) else Mood.OPEN for value in newest]
        rows = [list(map(_cell, row, moods)) if row is newest else list(map(_cell, row)) for row in self._rows.values()]
        return Step(headline, reason, (Table(self._title, rows, tuple(self._rows)),))


def cardinality(others: Array, by_count: Array) -> Iterator[Step]:
    """The message to one variable, x. The `others` cost that much more when on; `by_count` is the potential."""
    sheet, running = _Sheet("The message to one variable, x"), np.r_[0, np.sort(others).cumsum()]
    if_off, if_on = running + by_count[:-1], running + by_count[1:]
    yield sheet.step(
        "The others cost",
        others,
        "Each other variable costs this much more when it is on.",
        f"The potential cares only for how many are on. Trying every subset would take {2 ** len(others)} sums.",
    )
    yield sheet.step("Sorted", np.sort(others), "Sort them.", "The best way to turn k on is to take the k cheapest.")
    sheet.step("k", range(len(by_count)), "", "")
    yield sheet.step("k cheapest", running, "Take running sums.", "That is the best cost for every k, in one pass.")
    yield sheet.step("Potential", by_count, "The potential gives a cost for each count.", "Any costs will do.")
    yield sheet.step(
        "x off", if_off, "If x is off, only the k others are on.", "Add the potential at k, and take the least.", True
    )
    yield sheet.step(
        "x on", if_on, "If x is on too, the count is k + 1.", "Add the potential at k + 1, and take the least.", True
    )
    yield sheet.step(
        "Message",
        [if_on.min() - if_off.min()],
        "The message is the least with x on, less the least with x off.",
        "One sort serves every variable's message, so all N of them take N log N steps.",
    )


def convex(costs: Array) -> Iterator[Step]:
    """All messages of a convex set, whose variables cost that much more when on."""
    sheet = _Sheet("The variables that are on must form one run")
    yield sheet.step("Cost if on", costs, "A row of pixels.", "Negative ones want to be on, but no gap is allowed.")
    ending, starting = np.full((2, len(costs)), np.inf)
    places = range(len(costs))
    for name, runs, order in (("Best run ending here", ending, places), ("… starting here", starting, places[::-1])):
        before = 0.0
        for at in order:
            runs[at] = costs[at] + min(before, 0)
            choice = _JOIN if before < 0 else _AFRESH
            yield sheet.step(name, runs, choice, "One pass each way finds the best run at every pixel.")
            before = runs[at]
    if_on = ending + starting - 2 * costs
    if_off = np.array([min([0, *ending[:at], *starting[at + 1 :]]) for at in places])
    yield sheet.step("The rest, if on", if_on, "If a pixel is on,", "the run may go on to its left and to its right.")
    yield sheet.step("The rest, if off", if_off, "If it is off,", "the run lies wholly on one side, or there is none.")
    yield sheet.step(
        "Message",
        if_on - if_off,
        "The message is their difference.",
        "A negative one pulls a pixel on, to close a gap. All N of them take N steps.",
    )


def _small_product() -> Iterator[Step]:
    a, b = np.floor(99 * np.random.default_rng(0).random((2, 6, 6)) ** 2)
    return product(a, b)


LESSONS: dict[str, Callable[[], Iterator[Step]]] = {
    "Why a product may stop": _small_product,
    "A cardinality message": lambda: cardinality(np.array([3, -4, 1, -1, 5, -2]), np.array([9, 6, 3, 1, 0, 2, 5, 9])),
    "A convex message": lambda: convex(np.array([2, -3, -2, 1, -4, 6, 2, -3, 1])),
}
