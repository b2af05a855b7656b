"""Which objects are near enough to be solved together. The rest cost a drag nothing."""

from collections.abc import Sequence

import numpy as np

from minsum.arrays import Array
from minsum.polygons import encloses
from minsum_app.workspaces.segment.document import Shape

Group = tuple[int, ...]
_INSIDE = 0.7


def meeting(first: Array, second: Array) -> Array:
    """[i, j]: whether two boxes (left, top, right, bottom) overlap."""
    (left, top, right, bottom), others = first.T[..., None], second.T
    return np.asarray((left <= others[2]) & (others[0] <= right) & (top <= others[3]) & (others[1] <= bottom))


def depths(shapes: Sequence[Shape]) -> list[int]:
    """0, or one more than that of a shape that it lies in, as a nucleus in a cell. Only equals compete."""
    boxes = np.array([shape.box for shape in shapes]).reshape(-1, 4)
    sizes, found = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1), [0] * len(shapes)
    order = np.argsort(-sizes, kind="stable")
    inner, outer = order[np.argwhere(np.tril(meeting(boxes[order], boxes[order]), -1)).T]
    shared = np.minimum(boxes[inner, 2:], boxes[outer, 2:]) - np.maximum(boxes[inner, :2], boxes[outer, :2])
    for one, other in np.c_[inner, outer][shared.prod(axis=1) > _INSIDE * sizes[inner]].tolist():
        points = np.array(shapes[one].points)[:: 1 + len(shapes[one].points) // 32]
        if encloses(np.array(shapes[other].points), 0.8 * points + 0.2 * points.mean(axis=0)).mean() > _INSIDE:
            found[one] = max(found[one], found[other] + 1)
    return found


def connected(members: Sequence[int], touching: Array) -> list[Group]:
    """`touching[i, j]` is for members[i] and members[j]."""
    groups = {at: [at] for at in range(len(members))}
    for first, second in np.argwhere(np.triu(touching, 1)).tolist():
        larger, smaller = sorted((groups[first], groups[second]), key=len, reverse=True)
        if larger is not smaller:
            larger += smaller
            groups |= dict.fromkeys(smaller, larger)
    return [tuple(members[at] for at in sorted(group)) for first, group in groups.items() if group[0] == first]
