"""ImageJ's regions of interest. It has pixel corners on whole numbers."""

import re
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.files import reading, replacing
from minsum.formats.objects.outlined import Annotated, Outlined, Rough
from minsum.formats.tables import MOST_BYTES
from minsum.polygons import signed_area

_AREAS = ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED
_MOVE, _LINE, _CLOSE = 0, 1, 4
_LARGEST_SIDE = 32767


def read_rois(path: Path) -> list[Rough]:
    """From a .roi file or a zipped set. Of a composite, the largest part is taken; points and lines are left out."""
    with reading(path):
        try:
            rois = [ImagejRoi.frombytes(data) for data in _members(path)]
            return [_rough(roi) for roi in rois if roi.roitype in _AREAS]
        except InputError:
            raise
        except (
            zipfile.BadZipFile,
            zlib.error,
            struct.error,
            EOFError,
            LookupError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise InputError(f"{path.name} is damaged, or is not ImageJ's.") from error


def _members(path: Path) -> list[bytes]:
    too_large = InputError(f"{path.name} is over the limit of {MOST_BYTES >> 20} MB.")
    if path.stat().st_size > MOST_BYTES:
        raise too_large
    if path.suffix.lower() != ".zip":
        return [path.read_bytes()]
    with zipfile.ZipFile(path) as archive:
        members = [each for each in archive.infolist() if re.fullmatch(r"(?!__MACOSX/).*\.roi", each.filename, re.I)]
        if sum(each.file_size for each in members) > MOST_BYTES:
            raise too_large
        return list(map(archive.read, members))


def _rough(roi: ImagejRoi) -> Rough:
    loops = (np.array(loop, np.float64) for loop in roi.coordinates(multi=True))
    points = max(loops, key=lambda loop: abs(signed_area(loop))) - 0.5
    if len(points) < 3 or not (abs(points) < 1e9).all():
        raise ValueError("It encloses nothing.")
    colour = f"#{roi.stroke_color[1:].hex()}" if roi.stroke_color and any(roi.stroke_color) else ""
    closed = len(points) > 3 and (points[0] == points[-1]).all()
    return Rough(points[: -1 if closed else None], roi.name, colour, roi.position - 1 if roi.position else None)


def write_rois(path: Path, image: Annotated) -> None:
    if max(image.shape) > _LARGEST_SIDE:
        raise InputError(f"ImageJ's ROI files reach only to {_LARGEST_SIDE:,} pixels.")
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, each in enumerate(image.objects, 1):
            if each.loops:
                # ImageJ lists these under their file names, which must differ.
                name = re.sub(r"[^\w -]", "_", each.name)[:80]
                archive.writestr(f"{number:04}-{name}.roi", _roi(each, image.page).tobytes())


def _roi(outlined: Outlined, page: int | None) -> ImagejRoi:
    (rows, columns), loops = outlined.box, outlined.corners
    roi = ImagejRoi(name=outlined.name, left=columns.start, top=rows.start, right=columns.stop, bottom=rows.stop)
    roi.stroke_color, roi.position = bytes.fromhex(f"ff{outlined.colour[1:]}"), 0 if page is None else page + 1
    if len(loops) == 1 and len(loops[0]) < 1 << 16:
        roi.roitype, roi.n_coordinates = ROI_TYPE.TRACED, len(loops[0])
        roi.integer_coordinates = (loops[0] - outlined.origin).astype(np.int32)
    else:
        roi.roitype, roi.multi_coordinates = ROI_TYPE.RECT, np.concatenate(list(map(_path, loops))).astype(np.float32)
        roi.shape_roi_size = len(roi.multi_coordinates)
    return roi


def _path(loop: Array) -> Array:
    return np.append(np.c_[[_MOVE] + [_LINE] * (len(loop) - 1), loop], _CLOSE)
