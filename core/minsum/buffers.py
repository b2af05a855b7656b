"""Large arrays whose memory is used again. Touching fresh pages can cost more than filling them."""

import math
import weakref

import numpy as np
from numpy.typing import DTypeLike

from minsum.arrays import Array

_LEAST_BYTES = 1 << 18  # The allocator reuses smaller blocks by itself.
_MOST_KEPT_BYTES = 256 << 20
_MOST_WASTE = 5  # A small array that lives long must not hold on to memory that a large one will need.
_LINE = 64  # Arrays start on a cache line, so that vector loads straddle none.
_spares: dict[int, Array] = {}  # Oldest first. Single dictionary operations are atomic, so no lock is needed.


def recycled(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Like `np.empty`. Its memory is kept for a later call once the array and all its views are gone."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if not _LEAST_BYTES <= size <= _MOST_KEPT_BYTES:
        return np.empty(shape, dtype)
    fitting = sorted(
        (spare.size, key) for key, spare in _spares.copy().items() if size <= spare.size <= _MOST_WASTE * size
    )
    memory = _spares.pop(fitting[0][1], None) if fitting else None
    if memory is None:
        # Untouched pages are free, and leave room to grow.
        memory = np.empty(min(size + size // 2, _MOST_KEPT_BYTES) + _LINE, np.uint8)
        memory = memory[-memory.ctypes.data % _LINE :]
    # Through a memoryview, so that views refer to this array and not straight to the memory.
    array = np.frombuffer(memory.data[:size], dtype)
    weakref.finalize(array, _keep, memory)
    return array.reshape(shape)


def _keep(memory: Array) -> None:
    _spares[id(memory)] = memory
    total = 0
    for key, spare in reversed(_spares.copy().items()):
        total += spare.size
        if total > _MOST_KEPT_BYTES:
            _spares.pop(key, None)
