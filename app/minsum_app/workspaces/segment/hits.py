"""What lies under the pointer."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.geometry.polygons import Point, edges, encloses
from minsum.segmentation.scene import Scene, SceneObject


class Vertex(NamedTuple):
    polygon: int  # Among the object's handles.
    number: int


class Hit(NamedTuple):
    id: int
    part: Literal["vertex", "edge", "inside"]
    vertex: Vertex | None = None  # For an edge, the place that a vertex inserted there would get.


def find(scene: Scene, masks: Mapping[int, Mask], active: SceneObject | None, point: Point, reach: float) -> Hit | None:
    """The active object's vertices come first, then its edges, and then the smallest object that shows there."""
    if active and active.shown and not active.locked and (hit := _on_handles(active, point, reach)):
        return hit
    pixel = Box.at(point)
    near = [each for each in scene.objects if each.shown and each.box.meets(pixel)]
    showing = [each for each in near if each.id in masks and masks[each.id].holds(point)]
    if not showing:
        here = np.array([point])
        drawn = (each for each in near if each.given is None)
        showing = [each for each in drawn if any(encloses(polygon.array, here)[0] for polygon in each.polygons)]
    return Hit(min(showing, key=lambda each: each.box.area).id, "inside") if showing else None


def _on_handles(each: SceneObject, point: Point, reach: float) -> Hit | None:
    reach = min(reach, max(min(each.box.shape) / 4, reach / 2))  # A small object must keep an inside to grab.
    nearest = []
    for place, polygon in enumerate(each.handles):
        starts = polygon.array - point
        along = edges(starts)
        share = np.clip(-(starts * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12), 0, 1)
        to_vertex = np.hypot(*starts.T)
        to_edge = np.hypot(*(starts + share[:, None] * along).T)
        if to_vertex.min() <= reach:
            nearest.append((0, to_vertex.min(), Hit(each.id, "vertex", Vertex(place, int(to_vertex.argmin())))))
        elif to_edge.min() <= reach * 0.7:
            nearest.append((1, to_edge.min(), Hit(each.id, "edge", Vertex(place, int(to_edge.argmin()) + 1))))
    return min(nearest)[2] if nearest else None
