"""Stacks of products, paired by numpy's broadcasting. Small ones all go to one compiled call."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel
from minsum.msp import auto, dense
from minsum.msp.dense import BLOCK_DEPTH, relax_rows
from minsum.msp.operands import Product
from minsum.msp.panels import new_panel, pack
from minsum.msp.vectors import Vector, lane_count, panel_of, strip_of
from minsum.parallel import run
from minsum.tickets import tasks

_SMALL_SECONDS = 3e-4  # A longer product is worth a call of its own, in which it may be pruned.
_TASK_SUMS = 1 << 17
_SECONDS_TO_START = 1e-7  # Of each small product, whatever its size.


def multiply(stack: Product, algorithm: Callable[[Product], int]) -> int:
    (rows, depth), columns = stack.a.shape[-2:], stack.b.shape[-1]
    # The matrices of each stack, one below another.
    a, b, c = stack.a.reshape(-1, depth), stack.b.reshape(-1, columns), stack.c.reshape(-1, columns)
    argmin = None if stack.argmin is None else stack.argmin.reshape(c.shape)
    if stack.b.ndim == 2:
        return algorithm(replace(stack, a=a, c=c, argmin=argmin))

    lefts, rights = _numbers(stack.a, stack.c), _numbers(stack.b, stack.c)
    seconds = dense.seconds(stack)
    small = seconds < _SMALL_SECONDS * len(lefts) and depth <= BLOCK_DEPTH
    if small and algorithm in (auto.multiply, dense.multiply):
        seconds += _SECONDS_TO_START * len(lefts)
        run(_small_products, a, b, lefts, rights, c, argmin, stack.top, seconds=seconds, cancel=stack.cancel)
        return stack.sums

    additions = 0
    for number, (left, right) in enumerate(zip(lefts, rights, strict=True)):
        own = slice(number * rows, (number + 1) * rows)
        operands = a[left * rows : (left + 1) * rows], b[right * depth : (right + 1) * depth]
        winners = None if argmin is None else argmin[own]
        additions += algorithm(Product(*operands, c[own], winners, stack.findings, stack.cancel))
    return additions


def _numbers(operand: Array, c: Array) -> Array:
    """For each matrix of C, which of the operand's it takes."""
    numbers = np.arange(math.prod(operand.shape[:-2]))
    if operand.shape[:-2] == c.shape[:-2]:
        return numbers
    return np.broadcast_to(numbers.reshape(operand.shape[:-2]), c.shape[:-2]).flatten()


@inline
def _fill_columns(
    a: Array, b: Array, c: Array, argmin: Array | None, place: tuple[int, ...], column: int, top: Vector, panel: Array
) -> int:
    """As many columns of one product as `top` has lanes. Returns the next column."""
    a_row, b_row, c_row, rows = place
    pack(b, b_row, a.shape[1], column, top, panel)
    relax_rows(a, a_row - c_row, panel, 0, a.shape[1], c, argmin, c_row, c_row + rows, column, top, None)
    following: int = column + lane_count(top)
    return following


@kernel
def _small_products(
    ticket: Array, a: Array, b: Array, lefts: Array, rights: Array, c: Array, argmin: Array | None, top: float
) -> int:
    rows, depth, columns = len(c) // len(lefts), a.shape[1], b.shape[1]
    wide, narrow, panel = panel_of(b, top), strip_of(b, top), new_panel(b, depth)
    batch = 1 + _TASK_SUMS // (rows * depth * columns)
    for task in tasks(ticket, -(-len(lefts) // batch)):
        for number in range(task * batch, min((task + 1) * batch, len(lefts))):
            place, column = (lefts[number] * rows, rights[number] * depth, number * rows, rows), 0
            while columns - column > 3 * lane_count(narrow):
                column = _fill_columns(a, b, c, argmin, place, column, wide, panel)
            while column < columns:  # A panel would leave a strip or more idle.
                column = _fill_columns(a, b, c, argmin, place, column, narrow, panel)
    return 0
