"""COCO's JSON files. Objects of one name form a category."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from minsum.formats.files import relative_path, write_json
from minsum.formats.objects.outlined import Annotated, Outlined, measure
from minsum.polygons import signed_area


def write_coco(path: Path, images: Iterable[Annotated]) -> None:
    listed, annotations, categories = [], list[dict[str, Any]](), dict[str, int]()
    for number, image in enumerate(images, 1):
        name = relative_path(image.path, path.parent) if image.path else image.name
        page = {} if image.page is None else {"page": image.page + 1}
        listed.append({"id": number, "file_name": name, "height": image.shape[0], "width": image.shape[1], **page})
        annotations += (
            {
                "id": len(annotations) + 1,
                "image_id": number,
                "category_id": categories.setdefault(each.name, len(categories) + 1),
                "segmentation": _segmentation(each, image.shape),
                "area": measure(each.loops).area,
                "bbox": [*each.origin, *each.mask.shape[::-1]],
                "iscrowd": 0,
            }
            for each in image.objects
            if each.loops
        )
    named = [{"id": number, "name": name} for name, number in categories.items()]
    write_json(
        path, {"info": {}, "licenses": [], "images": listed, "annotations": annotations, "categories": named}, None
    )


def _segmentation(outlined: Outlined, shape: tuple[int, int]) -> object:
    """COCO's polygons cannot have holes, so then it takes the lengths of runs down the columns."""
    if all(signed_area(loop) > 0 for loop in outlined.loops):
        return [loop.ravel().tolist() for loop in outlined.corners]
    xs, ys = np.nonzero(np.diff(outlined.mask.T, axis=1, prepend=False, append=False))
    places, times = np.unique((xs + outlined.origin[0]) * shape[0] + ys + outlined.origin[1], return_counts=True)
    counts = np.diff(np.r_[0, places[times == 1], shape[0] * shape[1]])  # A run may go on into the next column.
    return {"size": list(shape), "counts": counts[: None if counts[-1] else -1].tolist()}
