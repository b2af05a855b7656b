"""Which objects are near enough to be solved together. The rest cost a drag nothing."""

from collections.abc import Sequence

import numpy as np

from minsum.arrays import Array

Group = tuple[int, ...]


def meeting(first: Array, second: Array) -> Array:
    """[i, j]: whether two boxes (left, top, right, bottom) overlap."""
    (left, top, right, bottom), others = first.T[..., None], second.T
    return np.asarray((left <= others[2]) & (others[0] <= right) & (top <= others[3]) & (others[1] <= bottom))


def connected(members: Sequence[int], touching: Array) -> list[Group]:
    """`touching[i, j]` is for members[i] and members[j]."""
    groups = {at: [at] for at in range(len(members))}
    for first, second in np.argwhere(np.triu(touching, 1)).tolist():
        larger, smaller = sorted((groups[first], groups[second]), key=len, reverse=True)
        if larger is not smaller:
            larger += smaller
            groups |= dict.fromkeys(smaller, larger)
    return [tuple(members[at] for at in sorted(group)) for first, group in groups.items() if group[0] == first]
