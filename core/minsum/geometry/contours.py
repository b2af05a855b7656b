"""The exact outlines of a mask."""

import numpy as np

from minsum.arrays import Array

_EAST, _SOUTH, _WEST, _NORTH = range(4)
# A corner's code adds 1, 2, 4 and 8 for the pixels that are on at its top left, top right, bottom left and bottom
# right. Walking with the mask on the right, each row is a turn: the code, the heading before, and the heading after.
# Pixels that touch only at a corner (6 and 9) are walked round separately.
_TURNS = np.array([
    (1, _SOUTH, _WEST), (2, _WEST, _NORTH), (4, _EAST, _SOUTH), (8, _NORTH, _EAST),
    (9, _SOUTH, _WEST), (6, _WEST, _NORTH), (6, _EAST, _SOUTH), (9, _NORTH, _EAST),
    (14, _EAST, _NORTH), (13, _SOUTH, _EAST), (11, _NORTH, _WEST), (7, _WEST, _SOUTH),
])  # fmt: skip


def trace(mask: Array) -> list[Array]:
    """Loops of the pixel corners at which the boundary turns: clockwise round the mask, and the other way round holes.

    Corner (0, 0) is the top left of the mask. Nothing here is compiled, so stored masks show at once on a first run.
    """
    corners, before, after = _turns(mask)
    following = np.empty(len(corners), np.int64)
    # Sorted along its line, the k-th turn that takes a heading leads to the k-th that leaves it.
    following[_along_lines(corners, after)] = _along_lines(corners, before)
    steps = following.tolist()
    loops = []
    for start in range(len(steps)):
        walked = []
        at = start
        while steps[at] >= 0:
            walked.append(at)
            steps[at], at = -1, steps[at]
        if walked:
            loops.append(corners[walked])
    return loops


def _turns(mask: Array) -> tuple[Array, Array, Array]:
    """Where the boundary turns, in reading order, with its headings before and after."""
    padded = np.zeros((len(mask) + 2, mask.shape[1] + 2), np.uint8)
    padded[1:-1, 1:-1] = mask
    pairs = padded[:, :-1] + 2 * padded[:, 1:]
    above, below = pairs[:-1], pairs[1:]
    changes = np.flatnonzero(above != below)
    ys, xs = np.divmod(changes, pairs.shape[1])
    codes = above[ys, xs] + 4 * below[ys, xs]
    corner, turn = np.nonzero(codes[:, None] == _TURNS[:, 0])
    return np.stack([xs[corner], ys[corner]], axis=1), _TURNS[turn, 1], _TURNS[turn, 2]


def _along_lines(corners: Array, headings: Array) -> Array:
    xs, ys = corners.T
    upright = headings % 2 == 1
    return np.lexsort((np.where(upright, ys, xs), np.where(upright, xs, ys), headings))
