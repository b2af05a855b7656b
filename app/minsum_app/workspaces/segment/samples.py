"""The sample images, with their rough polygons."""

from functools import cache
from itertools import zip_longest

from minsum.arrays import Array
from minsum.formats.images import read_image
from minsum.segmentation.prompts import Polygon
from minsum.segmentation.scene import Scene, SceneObject, colour_of
from minsum_app.picture import Picture
from minsum_app.sheets.document import Document
from minsum_assets import ImageSample, image_samples


def document_of(sample: ImageSample) -> Document:
    objects = tuple(
        SceneObject(id, (Polygon.of(polygon),), area=area, convex=sample.convex, colour=colour_of(id))
        for id, (polygon, area) in enumerate(zip_longest(sample.polygons, sample.areas), 1)
    )
    picture = Picture.of_pixels(sample.name, _pixels(image_samples().index(sample)), sample.credit)
    return Document(picture, Scene(objects), untouched=True)


@cache  # The history may hold a sample many times over.
def _pixels(number: int) -> Array:
    sample = image_samples()[number]
    return read_image(sample.path) if sample.file else sample.draw()
