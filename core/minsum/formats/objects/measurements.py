"""The table of objects' sizes, shapes and intensities."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from minsum.arrays import Array
from minsum.formats.objects.outlined import Annotated, Outlined
from minsum.formats.stacks import Stack
from minsum.geometry.masks import EMPTY, Mask
from minsum.geometry.shapes import shape_of

Row = dict[str, object]
_FIRST_COLUMNS = ("image", "page", "object", "name", "area", "perimeter", "centroid_x", "centroid_y")
_DIGITS = 7


def table_of(images: Iterable[Annotated]) -> list[Sequence[object]]:
    """With a header. A column that only some images have is blank for the others."""
    rows = rows_of(images)
    columns = list(dict.fromkeys([*_FIRST_COLUMNS, *(column for row in rows for column in row)]))
    return [columns, *([row.get(column, "") for column in columns] for row in rows)]


def rows_of(images: Iterable[Annotated]) -> list[Row]:
    """The pages of a stack must come in order."""
    rows: list[Row] = []
    bodies = _Bodies()
    for image in images:
        values = image.values() if image.objects else None
        for each in image.objects:
            rows.append(dict(_cells(image, each, values)))
            bodies.add(image, each, rows[-1])
    bodies.write_volumes()
    return rows


def _cells(image: Annotated, each: Outlined, values: Array | None) -> Iterator[tuple[str, object]]:
    area, *others = each.mask.measures
    rounded = (round(value, 3) if area else "" for value in others)
    yield from zip(
        _FIRST_COLUMNS, (image.name, (image.page or 0) + 1, each.number, each.name, area, *rounded), strict=True
    )
    stack, scale = image.stack, image.stack.calibration
    place = stack.place_of(image.page or 0)
    for axis in ("slice", "frame"):
        if axis in stack.axes:
            yield axis, getattr(place, axis) + 1
    if scale.interval and stack.pages > 1:
        yield "time_s", _rounded(scale.interval * getattr(place, time_axis(stack)))
    if not area:
        return
    in_pixels = shape_of(each.mask)
    for name in ("major_axis", "minor_axis", "solidity"):
        yield name, _rounded(getattr(in_pixels, name))
    if scale.width and scale.height:
        calibrated = shape_of(each.mask, scale.width, scale.height)
        yield "area_um2", _rounded(calibrated.area)
        for name in ("perimeter", "major_axis", "minor_axis"):
            yield f"{name}_um", _rounded(getattr(calibrated, name))
    if values is not None:
        yield from _intensities(each.mask, values, channel_names(stack, values.shape[2]))


def time_axis(stack: Stack) -> str:
    """Time-lapses are often saved as plain pages or as slices."""
    return next((axis for axis in ("frame", "slice") if axis in stack.axes), "series")


def channel_names(stack: Stack, count: int) -> list[str]:
    return [each.name for each in stack.channels] or (["grey"] if count == 1 else ["red", "green", "blue"])


def _intensities(mask: Mask, values: Array, names: Sequence[str]) -> Iterator[tuple[str, object]]:
    """As in ImageJ, pixels that are not numbers are left out."""
    within = values[mask.box.slices()][mask.pixels].astype(np.float64)
    for name, column in zip(names, within.T, strict=False):
        if len(known := column[np.isfinite(column)]):
            yield f"mean_{name}", _rounded(known.mean())
            for measure, value in (("min", known.min()), ("max", known.max()), ("sum", known.sum())):
                yield f"{measure}_{name}", int(value) if values.dtype.kind in "iu" else _rounded(value)


def _rounded(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")


class _Bodies:
    """A body is the objects of one number that lie over each other in consecutive slices."""

    def __init__(self) -> None:
        self._last: dict[object, tuple[int, Mask, int]] = {}  # By stack, frame and number: the slice, mask and body.
        self._rows: dict[int, list[tuple[Row, int, float]]] = defaultdict(list)  # With the area and a voxel's volume.

    def add(self, image: Annotated, each: Outlined, row: Row) -> None:
        if "slice" not in image.stack.axes:
            return
        place, scale = image.stack.place_of(image.page or 0), image.stack.calibration
        key = image.path, place.series, place.frame, each.number
        slice, mask, body = self._last.get(key, (0, EMPTY, 0))
        if slice != place.slice - 1 or not mask.overlaps(each.mask):
            body = len(self._rows)
        self._last[key] = place.slice, each.mask, body
        self._rows[body].append((row, each.mask.area, scale.width * scale.height * scale.depth))

    def write_volumes(self) -> None:
        for body in self._rows.values():
            voxels = sum(area for _, area, _ in body)
            for row, _, voxel in body:
                row |= {"volume": voxels, **({"volume_um3": _rounded(voxels * voxel)} if voxel else {})}
