"""Checking, measuring, clipping and simplifying polygons."""

import numpy as np
from numpy.typing import ArrayLike

from minsum.arrays import Array, as_numbers
from minsum.errors import InputError

Point = tuple[float, float]
MOST_VERTICES = 20_000
_FARTHEST = 1e9


def as_polygon(polygon: ArrayLike) -> Array:
    points = np.array(as_numbers(polygon, "The polygon"), np.float64, order="C")
    if points.ndim != 2 or points.shape[1] != 2:
        raise InputError(f"A polygon must be a list of (x, y) points, not of shape {points.shape}.")
    if len(points) > MOST_VERTICES:
        raise InputError(f"The polygon has {len(points):,} points; the limit is {MOST_VERTICES:,}.")
    if not (abs(points) < _FARTHEST).all():
        raise InputError("The polygon's coordinates must be finite numbers of pixels.")
    if not spans_area(points):
        raise InputError("A polygon needs at least three points that are not on one line.")
    return points


def spans_area(points: Array) -> bool:
    if len(points) < 3:
        return False
    offsets = points - points[0]
    x, y = offsets[abs(offsets).sum(axis=1).argmax()]
    return bool(abs(offsets @ (y, -x)).max() > 1e-9 * (x * x + y * y))


def edges(polygon: Array) -> Array:
    """The vector from each vertex to the next."""
    vectors: Array = np.concatenate([polygon[1:], polygon[:1]]) - polygon
    return vectors


def clip(polygon: Array, tags: Array, corner: Array) -> tuple[Array, Array]:
    """The part in the box from (0, 0) to `corner` (Sutherland and Hodgman). New vertices are tagged 0."""
    for axis, limit, sign in ((0, 0, 1), (1, 0, 1), (0, corner[0], -1), (1, corner[1], -1)):
        depth = sign * (polygon[:, axis] - limit)
        if (depth >= 0).all():
            continue
        following = np.roll(depth, -1)
        crosses = depth * following < 0
        cuts = polygon + edges(polygon) * (depth / np.where(crosses, depth - following, 1))[:, None]
        cuts[:, axis] = limit
        kept = np.stack([depth >= 0, crosses], axis=1)
        polygon = np.stack([polygon, cuts], axis=1)[kept]
        tags = np.stack([tags, np.zeros_like(tags)], axis=1)[kept]
    return polygon, tags


def signed_area(polygon: Array) -> float:
    """Positive for a polygon that runs clockwise on the screen."""
    ahead = np.concatenate([polygon[1:], polygon[:1]])
    return float((polygon[:, 0] + ahead[:, 0]) @ (ahead[:, 1] - polygon[:, 1])) / 2


def encloses(polygon: Array, points: Array) -> Array:
    """Whether the polygon winds round each point."""
    rays = (polygon @ (1, 1j))[:, None] - points @ (1, 1j)
    return np.asarray(abs(np.angle(np.roll(rays, -1, axis=0) * rays.conj()).sum(axis=0)) > np.pi)


def perimeter(polygon: Array) -> float:
    return float(np.hypot(*edges(polygon).T).sum())


def as_points(polygon: Array) -> tuple[Point, ...]:
    return tuple((float(x), float(y)) for x, y in polygon.tolist())


def simplified(polygon: Array, tolerance: float, most: int = MOST_VERTICES) -> Array:
    """Some of its vertices, within `tolerance` of the rest, or as near as `most` of them can be."""
    import cv2

    single = polygon.astype(np.float32)
    best = polygon
    while spans_area(fewer := cv2.approxPolyDP(single, tolerance, closed=True)[:, 0].astype(np.float64)):
        best = fewer
        if len(best) <= most:
            break
        tolerance *= 1.3
    return best
