"""Priorities for Algorithms 1 and 2, with speed-ups 1 and 3 of the paper's section 3.3.

A's row minima and B's column minima are subtracted, and each entry is raised by the least partner
it could meet. B's minima are taken with those partners added, which changes nothing on uniform input
and is much tighter where some j are dear for every row.

If A[i, j] + B[j, k] would improve C[i, k], then both entries have a priority no
greater than C[i, k]'s. Priorities are float64 and only order the work: no result is made of them.
"""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel
from minsum.msp.operands import Product
from minsum.msp.vectors import rounded_down

_SCALE = 1 / 16  # Keeps sums of differences of any finite entries finite.
_SLACK = 16 * 2.0**-53  # Covers the rounding of every step from an entry to its priority.
_UNDERFLOW = 1e-300
LAST_THRESHOLD = float(np.finfo(np.float64).max)  # Admits every entry that is not forbidden.


class Shifts(NamedTuple):
    row: Array  # Least of each row of A.
    column: Array  # Least of each column of B plus `b_partner`.
    a_partner: Array  # For each j, the least shifted B[j, k].
    b_partner: Array  # For each j, the least shifted A[i, j].


@inline
def _above(entry: float, shift: float, like: Array) -> float:
    return rounded_down(entry * _SCALE - shift, like)


@inline
def a_priority(shifts: Shifts, entry: float, i: int, j: int) -> float:
    priority: float = _above(entry, shifts.row[i], shifts.row) + shifts.a_partner[j]
    return priority


@inline
def b_priority(shifts: Shifts, entry: float, j: int, k: int) -> float:
    priority: float = _above(entry, shifts.column[k], shifts.row) + shifts.b_partner[j]
    return priority


@inline
def c_priority(shifts: Shifts, entry: float, i: int, k: int) -> float:
    row, column, value = shifts.row[i], shifts.column[k], entry * _SCALE
    priority: float = value - row - column + (_SLACK * (abs(value) + abs(row) + abs(column)) + _UNDERFLOW)
    return priority


def start(product: Product) -> tuple[Shifts, Array, Array]:
    """Clear C, and return the shifts and which rows and columns of C can be finite at all."""
    product.c.fill(product.top)
    row = np.multiply(product.a.min(axis=1), _SCALE, dtype=np.float64)
    open_rows = row < np.inf
    row[~open_rows] = 0
    shifts = Shifts(row, np.full(product.b.shape[1], np.inf), *np.full((2, len(product.b)), np.inf))
    _find_shifts(product.a, product.b, shifts)
    open_columns = shifts.column < np.inf
    shifts.column[~open_columns] = 0
    return shifts, open_rows, open_columns


def next_threshold(
    product: Product, shifts: Shifts, open_rows: Array, open_columns: Array, previous: float
) -> tuple[float, int]:
    """Guess a priority under which nearly all open entries of C lie, and count the additions made.

    The guess comes from a sample of those entries, worked out in full, and at least doubles.
    """
    rows, columns = np.flatnonzero(open_rows), np.flatnonzero(open_columns)
    sample = np.empty(4 + min(len(rows), len(columns)) // 2)
    _sample(product.a, product.b, shifts, rows, columns, sample)
    above = np.sort(sample[(sample > previous) & (sample < np.inf)])
    if len(above):
        # On uniform input, a share exp(-n T² / 2) of C lies above T; this aims to settle 9 lines in 10.
        stretch = math.sqrt((math.log(len(sample)) + 2.8) / math.log(5))
        guess = min(stretch * float(above[len(above) * 4 // 5]), 1.5 * float(above[-1]))
    else:
        # The sample missed what keeps these lines open, so aim at the worst entry so far.
        guess = _worst(product.c, shifts, rows, columns, previous)
    return min(max(guess, 2 * previous), LAST_THRESHOLD), len(sample) * len(product.b)


@kernel
def _find_shifts(a: Array, b: Array, shifts: Shifts) -> None:
    """Given the rows' shifts, fill in the rest."""
    row, column, a_partner, b_partner = shifts
    for i in range(len(a)):
        for j in range(len(b)):
            b_partner[j] = min(b_partner[j], _above(a[i, j], row[i], row))
    for j in range(len(b)):
        for k in range(b.shape[1]):
            column[k] = min(column[k], b[j, k] * _SCALE + b_partner[j])
    for j in range(len(b)):
        for k in range(b.shape[1]):
            if column[k] < np.inf:
                a_partner[j] = min(a_partner[j], _above(b[j, k], column[k], row))


@kernel
def _sample(a: Array, b: Array, shifts: Shifts, rows: Array, columns: Array, sample: Array) -> None:
    for at in range(len(sample)):
        i = rows[at * len(rows) // len(sample)]
        k = columns[int(at * 0.6180339887 % 1 * len(columns))]  # Golden steps spread evenly.
        best = a[i, 0] + b[0, k]
        for j in range(1, len(b)):
            best = min(best, a[i, j] + b[j, k])
        sample[at] = c_priority(shifts, best, i, k)


@kernel
def _worst(c: Array, shifts: Shifts, rows: Array, columns: Array, previous: float) -> float:
    """The greatest finite priority among the open entries of C; infinity if none is above `previous`."""
    worst = previous
    for i in rows:
        for k in columns:
            priority = c_priority(shifts, c[i, k], i, k)
            if worst < priority < np.inf:
                worst = priority
    return worst if worst > previous else np.inf
