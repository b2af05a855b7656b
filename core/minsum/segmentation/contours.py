"""The exact outlines of a mask."""

import numpy as np

from minsum.arrays import Array
from minsum.jit import kernel

_MOVES = ((1, 0), (0, 1), (-1, 0), (0, -1))
_AHEAD_RIGHT = ((1, 1), (0, 1), (0, 0), (1, 0))  # For each move from a corner, that pixel of the padded mask.


def trace(mask: Array) -> list[Array]:
    """Loops of the pixel corners at which the boundary turns. Corner (0, 0) is the top left of the mask."""
    corners, ends = _follow(np.pad(mask, 1))
    return np.split(corners, ends)[:-1]


@kernel
def _follow(padded: Array) -> tuple[Array, Array]:
    """Walk with the mask on the right. Every loop has an edge that runs east, along the top of a pixel."""
    unwalked, count = np.zeros(padded.shape, np.bool_), 0
    for y in range(len(padded) - 1):
        for x in range(padded.shape[1] - 1):
            unwalked[y, x] = padded[y + 1, x + 1] & ~padded[y, x + 1]
            count += unwalked[y, x]
    corners, ends, total, loops = np.empty((4 * count, 2), np.int64), np.empty(count, np.int64), 0, 0
    for start_y in range(len(padded) - 1):
        for start_x in range(padded.shape[1] - 1):
            if not unwalked[start_y, start_x]:
                continue
            x, y, heading = start_x, start_y, 0
            while heading or unwalked[y, x]:
                unwalked[y, x] &= heading != 0
                x, y = x + _MOVES[heading][0], y + _MOVES[heading][1]
                right, left = _AHEAD_RIGHT[heading], _AHEAD_RIGHT[(heading + 3) % 4]
                turn = 1 if not padded[y + right[1], x + right[0]] else 3 if padded[y + left[1], x + left[0]] else 0
                if turn:
                    corners[total, 0], corners[total, 1], heading = x, y, (heading + turn) % 4
                    total += 1
            ends[loops] = total
            loops += 1
    return corners[:total], ends[:loops]
