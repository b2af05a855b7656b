"""From proposals to objects of a scene, and the library's short way to both."""

from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.segmentation.photo import Photo
from minsum.segmentation.prompts import Settings
from minsum.segmentation.result import Segmentation
from minsum.segmentation.scene import MOST_OBJECTS, Scene, SceneObject
from minsum.segmentation.segment import scene_of, segmentation_of
from minsum.segmentation.session import Session, answered
from minsum.segmentation.similar import USUAL_LIKENESS
from minsum.segmentation.similar.appearance import Appearance
from minsum.segmentation.similar.finding import Proposal, propose

_SETTINGS = Settings(window=7)  # A proposal is nearer its object's edge than a hand would draw.
_AREA_STRENGTH = 0.5  # Nats a pixel.


def find_similar(
    image: ArrayLike | Photo,
    examples: Sequence[ArrayLike],
    likeness: float = USUAL_LIKENESS,
    *,
    cancel: Cancel | None = None,
) -> Segmentation:
    """Every object that is like those which these rough polygons surround, in colour, size and roundness.

    `labels` numbers the examples first, and then the rest from the most alike. `likeness`, between 0 and 1, says how
    alike they must be. It suits compact objects that stand out from their ground, such as nuclei, coins or seeds.
    """
    session, scene = Session(image, cancel=cancel), scene_of(examples)
    answers = session.answers(scene)
    scene = answered(scene, answers)
    scene = with_similar(
        session.photo, scene, Appearance.of(session.photo, scene.objects), likeness, scene.objects[0], cancel
    )
    answers |= session.answers(scene)
    failed = [id for id, answer in answers.items() if answer.error]
    return segmentation_of(session, scene.without(failed), answers)


def with_similar(
    photo: Photo, scene: Scene, appearance: Appearance, likeness: float, example: SceneObject, cancel: Cancel | None
) -> Scene:
    """With a pending object for each proposal that is at least so alike."""
    if not 0 <= likeness <= 1:
        raise InputError(f"The likeness must be between 0 and 1, not {likeness!r}.")
    proposals = [each for each in propose(photo, appearance, scene, cancel) if each.likeness >= likeness]
    require_room(scene, len(proposals))
    return scene.with_objects(*(as_object(id, each, example) for id, each in enumerate(proposals, scene.next_id)))


def require_room(scene: Scene, count: int) -> None:
    if len(scene.objects) + count > MOST_OBJECTS:
        raise InputError(f"{count:,} objects are that alike, and the limit is {MOST_OBJECTS:,}. Raise the likeness.")


def as_object(id: int, proposal: Proposal, example: SceneObject) -> SceneObject:
    """Convex, and of about the size that was proposed. So those that touch are solved as one model."""
    area = max(1, round(proposal.polygon.area))
    settings = replace(_SETTINGS, channels=example.settings.channels)
    return SceneObject(
        id,
        (proposal.polygon,),
        area=area,
        area_strength=_AREA_STRENGTH,
        convex=True,
        settings=settings,
        name=example.name,
    )
