"""COCO's JSON files. Each class is a category."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from minsum.formats.files import relative_path, write_json
from minsum.formats.objects.outlined import Annotated, ObjectClass
from minsum.geometry.masks import Mask
from minsum.geometry.polygons import signed_area


def write_coco(path: Path, images: Iterable[Annotated]) -> None:
    listed = []
    annotations: list[dict[str, Any]] = []
    classes: dict[str, ObjectClass] = {}
    for number, image in enumerate(images, 1):
        name = relative_path(image.path, path.parent) if image.path else image.name
        page = {} if image.page is None else {"page": image.page + 1}
        listed.append({"id": number, "file_name": name, "height": image.shape[0], "width": image.shape[1], **page})
        classes |= image.classes
        annotations += (
            {
                "id": len(annotations) + 1,
                "image_id": number,
                "category_id": classes[each.name].id,
                "segmentation": _segmentation(each.mask, image.shape),
                "area": each.mask.area,
                "bbox": [*each.mask.box.origin, *each.mask.box.shape[::-1]],
                "iscrowd": 0,
            }
            for each in image.objects
            if each.mask
        )
    named = [{"id": each.id, "name": name} for name, each in classes.items()]
    write_json(
        path, {"info": {}, "licenses": [], "images": listed, "annotations": annotations, "categories": named}, None
    )


def _segmentation(mask: Mask, shape: tuple[int, int]) -> object:
    """COCO's polygons cannot have holes, so then it takes the lengths of runs down the columns."""
    if all(signed_area(loop) > 0 for loop in mask.corners):
        return [loop.ravel().tolist() for loop in mask.corners]
    xs, ys = np.nonzero(np.diff(mask.pixels.T, axis=1, prepend=False, append=False))
    places, times = np.unique((xs + mask.box.left) * shape[0] + ys + mask.box.top, return_counts=True)
    counts = np.diff(np.r_[0, places[times == 1], shape[0] * shape[1]])  # A run may go on into the next column.
    return {"size": list(shape), "counts": counts[: None if counts[-1] else -1].tolist()}
