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
from minsum.formats.objects.outlined import Annotated, Annotation, Imported, Outlined
from minsum.formats.tables import MOST_BYTES
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.geometry.polygons import spans_area

_AREAS = ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED
_MOVE, _LINE, _CLOSE = 0, 1, 4
_LARGEST_SIDE = 32767
_FINISHED = "minsum_finished: true"  # One of an ROI's properties.
_OFF_CENTRE = 1e-6  # A pixel whose centre is on an edge goes to one side of it only.


def read_rois(path: Path, shape: tuple[int, int]) -> Imported:
    """From a .roi file or a zipped set, for an image of this shape."""
    with reading(path):
        try:
            rois = [ImagejRoi.frombytes(data) for data in _members(path)]
            found = [_annotation(roi, shape) for roi in rois]
            left_out = (roi for roi, each in zip(rois, found, strict=True) if each is None)
            return Imported(list(filter(None, found)), [f"the ROI {roi.name[:40]!r}" for roi in left_out])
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


def _annotation(roi: ImagejRoi, shape: tuple[int, int]) -> Annotation | None:
    if roi.roitype not in _AREAS:
        return None
    loops = [np.array(loop, np.float64).reshape(-1, 2) - 0.5 for loop in roi.coordinates(multi=True)]
    if not all((abs(loop) < 1e9).all() for loop in loops):
        raise ValueError("It lies nowhere.")
    loops = [loop[:-1] if (loop[0] == loop[-1]).all() else loop for loop in loops if spans_area(loop)]
    if not loops or not (mask := _inside(loops, shape)):
        return None
    colour = f"#{roi.stroke_color[1:].hex()}" if roi.stroke_color and any(roi.stroke_color) else ""
    page = roi.position - 1 if roi.position else None
    stated = re.search(r"^minsum_number: ([1-9]\d{0,3})$", roi.props, re.MULTILINE)
    return Annotation(
        loops if len(loops) == 1 else [],
        mask,
        roi.name,
        colour,
        page,
        finished=_FINISHED in roi.props,
        number=int(stated[1]) if stated else None,
    )


def _inside(loops: list[Array], shape: tuple[int, int]) -> Mask:
    """The pixels whose centres lie within an odd number of the loops."""
    from minsum.geometry.raster import filled

    box = Box.round(np.concatenate(loops)) & Box.of_shape(shape)
    pixels = np.zeros(box.shape, np.bool_)
    for loop in loops:
        if part := filled(loop + np.array([_OFF_CENTRE, 3 * _OFF_CENTRE]), shape):
            pixels[part.box.slices(box.origin)] ^= part.pixels
    return Mask.of(pixels, box.origin)


def write_rois(path: Path, image: Annotated) -> None:
    if max(image.shape) > _LARGEST_SIDE:
        raise InputError(f"ImageJ's ROI files reach only to {_LARGEST_SIDE:,} pixels.")
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for each in image.objects:
            if each.mask:
                # ImageJ lists these under their file names, which must differ.
                name = re.sub(r"[^\w -]", "_", each.name)[:80]
                archive.writestr(f"{each.number:04}-{name}.roi", _roi(each, image.page).tobytes())


def _roi(outlined: Outlined, page: int | None) -> ImagejRoi:
    box, loops = outlined.mask.box, outlined.mask.corners
    roi = ImagejRoi(name=outlined.name, props=f"{_FINISHED}\nminsum_number: {outlined.number}\n", **box._asdict())
    roi.stroke_color, roi.position = bytes.fromhex(f"ff{outlined.colour[1:]}"), 0 if page is None else page + 1
    if len(loops) == 1 and len(loops[0]) < 1 << 16:
        roi.roitype, roi.n_coordinates = ROI_TYPE.TRACED, len(loops[0])
        roi.integer_coordinates = (loops[0] - box.origin).astype(np.int32)
    else:
        roi.roitype, roi.multi_coordinates = ROI_TYPE.RECT, np.concatenate(list(map(_path, loops))).astype(np.float32)
        roi.shape_roi_size = len(roi.multi_coordinates)
    return roi


def _path(loop: Array) -> Array:
    return np.append(np.c_[[_MOVE] + [_LINE] * (len(loop) - 1), loop], _CLOSE)
