"""Which objects, and which vertex, the keys and the controls apply to."""

from collections.abc import Callable, Sequence

from minsum.segmentation.scene import Scene, SceneObject
from minsum_app.workspaces.segment.hits import Vertex


class Selection:
    """While the scene has objects, at least one is selected."""

    def __init__(self, scene: Callable[[], Scene]) -> None:
        self._scene = scene
        self._ids: Sequence[int] = ()
        self._vertex: Vertex | None = None

    @property
    def ids(self) -> list[int]:
        """In the order in which they were chosen. If none is left, the nearest in the list stands in."""
        scene = self._scene()
        present = [id for id in self._ids if id in scene]
        if present or not scene.objects:
            return present
        last = self._ids[-1] if self._ids else 0
        return [min(scene.places, key=lambda id: (abs(id - last), id))]

    @property
    def objects(self) -> list[SceneObject]:
        scene = self._scene()
        return [scene[id] for id in self.ids]

    @property
    def active(self) -> SceneObject | None:
        """The last that was chosen. It has the handles, and is the one that is timed."""
        ids = self.ids
        return self._scene()[ids[-1]] if ids else None

    @property
    def vertex(self) -> Vertex | None:
        active, vertex = self.active, self._vertex
        if not active or not vertex or active.id != self._ids[-1] or vertex.polygon >= len(active.handles):
            return None
        return vertex if vertex.number < len(active.handles[vertex.polygon].points) else None

    def choose(self, ids: Sequence[int], vertex: Vertex | None = None) -> None:
        self._ids = ids
        self._vertex = vertex if ids else None

    def toggle(self, id: int) -> None:
        ids = self.ids
        others = [other for other in ids if other != id]
        self.choose((others or ids) if id in ids else [*ids, id])

    def step(self, way: int) -> None:
        """Select the next or previous vertex, going on from one object to the next."""
        scene, active = self._scene(), self.active
        if not active:
            return
        vertices = _vertices_of(active)
        place = 0 if self.vertex is None else vertices.index(self.vertex) + way
        if not 0 <= place < len(vertices):
            active = scene.objects[(scene.places[active.id] + way) % len(scene.objects)]
            vertices = _vertices_of(active)
            place = 0 if way > 0 else -1
        self.choose([active.id], vertices[place] if vertices else None)


def _vertices_of(each: SceneObject) -> list[Vertex]:
    return [
        Vertex(place, number) for place, polygon in enumerate(each.handles) for number in range(len(polygon.points))
    ]
