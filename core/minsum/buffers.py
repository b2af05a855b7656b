"""Large arrays whose memory is used again. Touching fresh pages can cost more than filling them."""

import math
import weakref
from collections import deque

import numpy as np
from numpy.typing import DTypeLike

from minsum.arrays import Array

_MOST_KEPT_BYTES = 256 << 20
_spare: deque[Array] = deque(maxlen=1)


def recycled(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Like `np.empty`. Its memory is kept for the next call once the array and all its views are gone."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    try:
        memory = _spare.pop()
    except IndexError:
        memory = np.empty(0, np.uint8)
    if memory.size < size:
        memory = np.empty(size + size // 2, np.uint8)  # Untouched pages are free, and leave room to grow.
    # Through a memoryview, so that views refer to this array and not straight to the memory.
    array = np.frombuffer(memory.data[:size], dtype)
    if size <= _MOST_KEPT_BYTES:
        weakref.finalize(array, _spare.append, memory)
    return array.reshape(shape)
