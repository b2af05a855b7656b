"""ImageJ's regions of interest. It has pixel corners on whole numbers."""

import re
import struct
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from minsum.arrays import Array
from minsum.errors import InputError
from minsum.formats.files import reading, replacing
from minsum.formats.objects.outlined import Annotated, Annotation, Imported, Outlined
from minsum.formats.objects.roi_shapes import CLOSE, LINE, MOVE, is_curved, loops_of
from minsum.formats.stacks import Place, Stack
from minsum.formats.tables import MOST_BYTES
from minsum.geometry.boxes import Box
from minsum.geometry.masks import Mask
from minsum.geometry.polygons import simplified, spans_area

_LARGEST_SIDE = 32767
_FINISHED = "minsum_finished: true"  # One of an ROI's properties.
_CURVE_TOLERANCE = 0.25  # Pixels.
_OFF_CENTRE = 1e-6  # A pixel whose centre is on an edge goes to one side of it only.


def read_rois(path: Path, shape: tuple[int, int], stack: Stack, page: int) -> Imported:
    """From a .roi file or a zipped set, for a stack of this shape. What an ROI does not say is taken from `page`."""
    with reading(path):
        try:
            rois = [ImagejRoi.frombytes(data) for data in _members(path)]
            found = [_annotation(roi, shape, stack, page) for roi in rois]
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


def _annotation(roi: ImagejRoi, shape: tuple[int, int], stack: Stack, shown: int) -> Annotation | None:
    loops = [loop - 0.5 for loop in loops_of(roi)]
    if not all((abs(loop) < 1e9).all() for loop in loops):
        raise ValueError("It lies nowhere.")
    loops = [loop[:-1] if (loop[0] == loop[-1]).all() else loop for loop in loops if spans_area(loop)]
    if not loops or not (mask := _inside(loops, shape)):
        return None
    colour = f"#{roi.stroke_color[1:].hex()}" if roi.stroke_color and any(roi.stroke_color) else ""
    page, channel = _position(roi, stack, shown)
    loops = [simplified(loop, _CURVE_TOLERANCE) for loop in loops] if is_curved(roi) else loops
    stated = re.search(r"^minsum_number: ([1-9]\d{0,3})$", roi.props, re.MULTILINE)
    return Annotation(
        loops if len(loops) == 1 else [],
        mask,
        roi.name,
        colour,
        page,
        finished=_FINISHED in roi.props,
        number=int(stated[1]) if stated else None,
        channel=channel,
    )


def _position(roi: ImagejRoi, stack: Stack, shown: int) -> tuple[int | None, int | None]:
    """Its page and its channel. ImageJ counts from 1, with 0 for all, and flat numbers run through channels first."""
    channels = len(stack.channels) or 1
    if roi.c_position or roi.z_position or roi.t_position:
        if not _is_hyperstack(stack):  # ImageJ may call the one axis by either name.
            along = max(roi.z_position, roi.t_position) if stack.pages > 1 else 0
            return along - 1 if along else None, roi.c_position - 1 if roi.c_position and stack.channels else None
        here = stack.place_of(shown)
        stated = re.search(r"^minsum_series: ([1-9]\d{0,5})$", roi.props, re.MULTILINE)
        series = int(stated[1]) - 1 if stated else here.series
        place = Place(series, (roi.t_position or here.frame + 1) - 1, (roi.z_position or here.slice + 1) - 1)
        if place.frame >= stack.counts.frame or place.slice >= stack.counts.slice:
            raise InputError(f"The ROI {roi.name[:40]!r} is for a slice or a frame that this image does not have.")
        return stack.page_at(place), roi.c_position - 1 if roi.c_position and stack.channels else None
    if not roi.position:
        return None, None
    page, channel = divmod(roi.position - 1, channels)
    return page, channel if stack.channels else None


def _is_hyperstack(stack: Stack) -> bool:
    named = ("frame" in stack.axes) + ("slice" in stack.axes)
    return bool(named) and len(stack.axes) + bool(stack.channels) > 1


def _inside(loops: list[Array], shape: tuple[int, int]) -> Mask:
    """The pixels whose centres lie within an odd number of the loops."""
    from minsum.geometry.raster import filled

    box = Box.round(np.concatenate(loops)) & Box.of_shape(shape)
    pixels = np.zeros(box.shape, np.bool_)
    for loop in loops:
        if part := filled(loop + np.array([_OFF_CENTRE, 3 * _OFF_CENTRE]), shape):
            pixels[part.box.slices(box.origin)] ^= part.pixels
    return Mask.of(pixels, box.origin)


def write_rois(path: Path, pages: Iterable[Annotated]) -> None:
    """Of one image, or of the pages of one stack."""
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for image in pages:
            if max(image.shape) > _LARGEST_SIDE:
                raise InputError(f"ImageJ's ROI files reach only to {_LARGEST_SIDE:,} pixels.")
            for each in filter(lambda each: each.mask, image.objects):
                # ImageJ lists these under their file names, which must differ.
                name = re.sub(r"[^\w -]", "_", each.name)[:80]
                page = "" if image.page is None else f"-page{image.page + 1}"
                archive.writestr(f"{each.number:04}-{name}{page}.roi", _roi(each, image).tobytes())


def _roi(outlined: Outlined, image: Annotated) -> ImagejRoi:
    box, loops = outlined.mask.box, outlined.mask.corners
    roi = ImagejRoi(name=outlined.name, props=f"{_FINISHED}\nminsum_number: {outlined.number}\n", **box._asdict())
    roi.stroke_color = bytes.fromhex(f"ff{outlined.colour[1:]}")
    if _is_hyperstack(image.stack):
        place = image.stack.place_of(image.page or 0)
        roi.c_position = 0 if outlined.channel is None else outlined.channel + 1
        roi.z_position, roi.t_position = place.slice + 1, place.frame + 1
        roi.props += f"minsum_series: {place.series + 1}\n" * ("series" in image.stack.axes)
    elif image.page is not None:
        channels = len(image.stack.channels) or 1
        roi.position = image.page * channels + min(outlined.channel or 0, channels - 1) + 1
    if len(loops) == 1 and len(loops[0]) < 1 << 16:
        roi.roitype, roi.n_coordinates = ROI_TYPE.TRACED, len(loops[0])
        roi.integer_coordinates = (loops[0] - box.origin).astype(np.int32)
    else:
        roi.roitype, roi.multi_coordinates = ROI_TYPE.RECT, np.concatenate(list(map(_path, loops))).astype(np.float32)
        roi.shape_roi_size = len(roi.multi_coordinates)
    return roi


def _path(loop: Array) -> Array:
    return np.append(np.c_[[MOVE] + [LINE] * (len(loop) - 1), loop], CLOSE)
