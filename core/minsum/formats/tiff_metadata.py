"""What ImageJ and OME files say of their channels and of the size of their pixels."""

import math
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from minsum.formats.stacks import CHANNEL_COLOURS, Calibration, Channel, micrometres, seconds

_LARGEST_PLAIN_PIXEL = 20.0  # Micrometres. A coarser resolution in a plain TIFF is meant for printing.


def calibration_of(file: tifffile.TiffFile) -> Calibration:
    page = file.pages.first
    width, height = (1 / each if each > 0 else 0.0 for each in page.get_resolution())
    if (pixels := _ome_pixels(file)) is not None:
        sizes = (f"PhysicalSize{axis}" for axis in "XYZ")
        lengths = [_number(pixels.get(each)) * micrometres(pixels.get(f"{each}Unit", "µm")) for each in sizes]
        interval = _number(pixels.get("TimeIncrement")) * seconds(pixels.get("TimeIncrementUnit", "s"))
        return Calibration(lengths[0], lengths[1] or lengths[0], lengths[2], interval)
    if fields := file.imagej_metadata:
        units = [micrometres(str(fields.get(f"{axis}unit", fields.get("unit", "")))) for axis in ("x", "y", "z")]
        interval = _number(fields.get("finterval")) * seconds(str(fields.get("tunit", "s")))
        return Calibration(width * units[0], height * units[1], _number(fields.get("spacing", 1)) * units[2], interval)
    unit = micrometres("cm") * (page.resolutionunit == tifffile.RESUNIT.CENTIMETER)
    return Calibration(width * unit, height * unit) if width * unit < _LARGEST_PLAIN_PIXEL else Calibration()


def channels_of(file: tifffile.TiffFile, count: int) -> tuple[Channel, ...]:
    names, colours = [""] * count, [""] * count
    if (pixels := _ome_pixels(file)) is not None and len(listed := pixels.findall("{*}Channel")) == count:
        names = [each.get("Name", "") for each in listed]
        colours = [f"#{int(each.get('Color', 0)) >> 8 & 0xFFFFFF:06x}" for each in listed]
    elif fields := file.imagej_metadata:
        tables = np.reshape(fields.get("LUTs", ()), (-1, 3, 256))
        colours = [f"#{bytes(each[:, -1].tolist()).hex()}" for each in tables] if len(tables) == count else colours
        labels = fields.get("Labels")
        if isinstance(labels, list) and labels == labels[:count] * (len(labels) // count):  # Not each plane's own.
            names = [each.partition("\n")[0] for each in labels[:count]] or names
    names = names if len(set(names)) == count and all(names) else [f"C{number + 1}" for number in range(count)]
    if len(set(colours)) < count or "#000000" in colours:
        colours = [CHANNEL_COLOURS[number % len(CHANNEL_COLOURS)] for number in range(count)]
    return tuple(map(Channel, names, colours))


def _ome_pixels(file: tifffile.TiffFile) -> ElementTree.Element | None:
    return ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels") if file.ome_metadata else None


def _number(value: Any) -> float:
    number = abs(float(value or 0))
    return number if math.isfinite(number) else 0.0
