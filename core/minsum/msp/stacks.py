"""Stacks of products, paired by numpy's broadcasting. Small ones all go to one compiled call."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from minsum.arrays import Array
from minsum.msp import auto, dense, small
from minsum.msp.operands import Product
from minsum.parallel import run

_SMALL_SECONDS = 3e-4  # A longer product is worth a call of its own, in which it may be pruned.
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
    all_small = seconds < _SMALL_SECONDS * len(lefts) and depth <= dense.BLOCK_DEPTH
    if all_small and algorithm in (auto.multiply, dense.multiply):
        seconds += _SECONDS_TO_START * len(lefts)
        run(small.multiply_each, a, b, lefts, rights, c, argmin, stack.top, seconds=seconds, cancel=stack.cancel)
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
