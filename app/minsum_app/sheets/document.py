"""Each image's scene, and what the images of a project share, as frozen states."""

from dataclasses import dataclass, field, fields, replace
from functools import reduce
from pathlib import Path
from typing import Self

from minsum.formats.objects.outlined import UNNAMED, ObjectClass
from minsum.formats.stacks import Calibration
from minsum.geometry.polygons import Point
from minsum.segmentation import CUT
from minsum.segmentation.annotations import with_classes
from minsum.segmentation.prompts import Settings
from minsum.segmentation.scene import Scene, SceneObject
from minsum_app.picture import Picture


@dataclass(frozen=True)
class Sheet:
    """One image and what is drawn on it."""

    picture: Picture
    scene: Scene = Scene()  # noqa: RUF009
    draft: tuple[Point, ...] = ()  # A polygon still being clicked out.
    untouched: bool = False  # Its objects, or its lack of them, are as the image came.
    labelme: Path | None = None  # The file that they came from.
    calibration: Calibration | None = None  # As it was typed, in place of the file's.

    @property
    def scale(self) -> Calibration:
        return self.calibration or self.picture.stack.calibration

    @property
    def is_work(self) -> bool:
        return bool(not self.untouched or self.draft)

    def with_scene(self, scene: Scene) -> Self:
        """As an edit by the user."""
        return self if scene == self.scene else replace(self, scene=scene, untouched=False)

    def with_objects(self, *objects: SceneObject) -> Self:
        return self.with_scene(self.scene.with_objects(*objects))


@dataclass(frozen=True)
class Document(Sheet):
    """The sheet on screen, and the others that have something drawn on them."""

    settings: Settings = Settings()  # noqa: RUF009 (For the next object.)
    classes: dict[str, ObjectClass] = field(default_factory=dict)  # By name.
    others: tuple[Sheet, ...] = ()
    method: str = "auto"  # The snakes' product,
    discard: bool = True  # and whether bounds rule states out first.
    loop: str = CUT  # For the next mask.

    @property
    def sheet(self) -> Sheet:
        return Sheet(self.picture, self.scene, self.draft, self.untouched, self.labelme, self.calibration)

    @property
    def sheets(self) -> tuple[Sheet, ...]:
        return *self.others, self.sheet

    def known(self, key: object) -> Sheet | None:
        return next((sheet for sheet in self.sheets if sheet.picture.key == key), None)

    def sheets_of_file(self) -> list[Sheet]:
        """The one on screen, and the other pages of its stack, in order."""
        pages = (each for each in self.others if each.picture.path and each.picture.path == self.picture.path)
        return sorted([*pages, self.sheet], key=lambda each: each.picture.page)

    def calibration_for(self, picture: Picture) -> Calibration | None:
        """That which was typed for any page of its file."""
        return next((each.calibration for each in self.sheets if each.picture.path == picture.path), None)

    def calibrated(self, calibration: Calibration) -> "Document":
        typed = None if calibration == self.picture.stack.calibration else calibration
        pages = (replace(each, calibration=typed) for each in self.sheets_of_file())
        return reduce(Document.with_sheet, pages, self)

    def with_sheet(self, sheet: Sheet) -> "Document":
        """In place of the one for that image, whether or not it is on screen."""
        if sheet.picture.key == self.picture.key:
            return self.only_showing(sheet)
        return replace(self, others=(*(each for each in self.others if each.picture.key != sheet.picture.key), sheet))

    def only_showing(self, sheet: Sheet) -> "Document":
        """Whatever was on screen is forgotten."""
        return replace(self, **{each.name: getattr(sheet, each.name) for each in fields(Sheet)})

    def numbered_apart(self) -> "Document":
        """So that a new object gets a number which no other page of the stack has."""
        last = max(each.scene.next_id for each in self.sheets_of_file()) - 1
        return replace(self, scene=replace(self.scene, last_id=last)) if last >= self.scene.next_id else self

    def showing(self, sheet: Sheet) -> "Document":
        """What is drawn on the image that leaves the screen is kept."""
        kept = (
            each
            for each in self.sheets
            if each.is_work or each.calibration or (each.scene.objects and each.picture.path)
        )
        others = tuple(each for each in kept if each.picture.key != sheet.picture.key)
        return replace(self.only_showing(sheet), others=others).listing(sheet)

    def listing(self, *sheets: Sheet, unnamed: bool = False) -> "Document":
        """With a class for each name that these sheets use. Objects with no name yet get one only for an export."""
        names = (each.name for sheet in sheets for each in sheet.scene.objects if unnamed or each.name != UNNAMED)
        classes = with_classes(self.classes, names)
        return self if classes is self.classes else replace(self, classes=dict(classes))
