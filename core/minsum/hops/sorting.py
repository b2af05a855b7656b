"""An argsort for kernels, in linear time. numba's own is several times slower than numpy's."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from minsum.arrays import Array
from minsum.hops.scratch import Scratch
from minsum.jit import index32, index64, inline, lean_kernel

_FEW = 40  # Insertion sort is quicker up to here.
_HALF, _LOW = index64(32), index64(2**32 - 1)


def _ordered_bits(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = ir.IntType(64)
        bits = builder.bitcast(args[0], whole)
        return builder.xor(bits, builder.or_(builder.ashr(bits, whole(63)), whole(-(2**63))))

    return types.uint64(types.float64), generate


_key: Callable[[float], int] = intrinsic(_ordered_bits)  # Unsigned, and ordered as the floats are.


@lean_kernel
def _sort_by_high_half(keys: Array, spare: Array, counters: Array) -> None:
    if len(keys) <= _FEW:
        for at in range(1, len(keys)):
            key, place = keys[at], at
            while place and keys[place - 1] > key:
                keys[place] = keys[place - 1]
                place -= 1
            keys[place] = key
        return
    width = 8 if len(keys) < 4096 else 11
    mask, source, target, swapped = index64((1 << width) - 1), keys, spare, False
    for low_bit in range(32, 64, width):
        shift = index64(low_bit)
        for digit in range(1 << width):
            counters[digit] = 0
        for at in range(len(keys)):
            counters[source[at] >> shift & mask] += 1
        total = index32(0)
        for digit in range(1 << width):
            counters[digit], total = total, index32(total + counters[digit])
        for at in range(len(keys)):
            digit = source[at] >> shift & mask
            target[counters[digit]] = source[at]
            counters[digit] += 1
        source, target, swapped = target, source, not swapped
    for at in range(len(keys) if swapped else 0):
        keys[at] = spare[at]


@inline
def sort_order(values: Array, scratch: Scratch) -> None:
    """Leave in scratch.keys[0] the indices of `values`, from the least value up.

    Each index is packed under the high half of its value's bits. The few that tie on that half are
    then sorted by the low half.
    """
    count, keys, spare = len(values), scratch.keys[0], scratch.keys[1]
    for at in range(count):
        keys[at] = _key(values[at]) & ~_LOW | index64(at)
    _sort_by_high_half(keys[:count], spare, scratch.counters)
    start = 0
    while start < count:
        end = start + 1
        while end < count and keys[end] >> _HALF == keys[start] >> _HALF:
            end += 1
        if end > start + 1:
            for at in range(start, end):
                keys[at] = _key(values[keys[at] & _LOW]) << _HALF | keys[at] & _LOW
            _sort_by_high_half(keys[start:end], spare, scratch.counters)
        start = end
    for at in range(count):
        keys[at] &= _LOW
