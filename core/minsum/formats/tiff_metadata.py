"""What ImageJ and OME files say of their channels and of the size of their pixels."""

from xml.etree import ElementTree

import numpy as np
import tifffile

from minsum.formats.stacks import CHANNEL_COLOURS, Calibration, Channel, micrometres, seconds
from minsum.formats.tables import NUMBER

_LARGEST_PLAIN_PIXEL = 20.0  # Micrometres. A coarser resolution in a plain TIFF is meant for printing.


def calibration_of(file: tifffile.TiffFile) -> Calibration:
    """It is unknown if the file's series differ in it."""
    if series := _ome_series(file):
        found = set(map(_ome_calibration, series))
        return found.pop() if len(found) == 1 else Calibration()
    page = file.pages.first
    width, height = (1 / each if each > 0 else 0.0 for each in page.get_resolution())
    if fields := file.imagej_metadata:
        units = [micrometres(str(fields.get(f"{axis}unit", fields.get("unit", "")))) for axis in ("x", "y", "z")]
        interval = abs(_number(fields.get("finterval"))) * seconds(str(fields.get("tunit", "s")))
        if "spacing" in fields and "frames" not in fields:
            interval = 0.0  # A Z stack that was cut from a time-lapse keeps its interval.
        return Calibration(
            width * units[0], height * units[1], abs(_number(fields.get("spacing", 1))) * units[2], interval
        )
    unit = micrometres("cm") * (page.resolutionunit == tifffile.RESUNIT.CENTIMETER)
    return Calibration(width * unit, height * unit) if width * unit < _LARGEST_PLAIN_PIXEL else Calibration()


def channels_of(file: tifffile.TiffFile, count: int) -> tuple[Channel, ...]:
    names, colours = [""] * count, [""] * count
    if len(listed := _ome_channels(file)) == count:
        names = [each.get("Name", "") for each in listed]
        colours = [f"#{int(_number(each.get('Color'))) >> 8 & 0xFFFFFF:06x}" for each in listed]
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


def describes_channels(file: tifffile.TiffFile) -> bool:
    """Whether it gives them names or colours."""
    return bool({"LUTs", "Labels"} & set(file.imagej_metadata or ())) or any(
        each.get("Name") for each in _ome_channels(file)
    )


def _ome_series(file: tifffile.TiffFile) -> list[ElementTree.Element]:
    try:
        return ElementTree.fromstring(file.ome_metadata).findall(".//{*}Pixels") if file.ome_metadata else []
    except ElementTree.ParseError:  # The pixels may still be sound.
        return []


def _ome_channels(file: tifffile.TiffFile) -> list[ElementTree.Element]:
    return [channel for pixels in _ome_series(file)[:1] for channel in pixels.findall("{*}Channel")]


def _ome_calibration(pixels: ElementTree.Element) -> Calibration:
    sizes = (f"PhysicalSize{axis}" for axis in "XYZ")
    width, height, depth = (
        abs(_number(pixels.get(each))) * micrometres(pixels.get(f"{each}Unit", "µm")) for each in sizes
    )
    interval = abs(_number(pixels.get("TimeIncrement"))) * seconds(pixels.get("TimeIncrementUnit", "s"))
    return Calibration(width, height or width, depth, interval)


def _number(value: object) -> float:
    """0 for anything else."""
    return float(str(value).replace(",", ".")) if NUMBER.fullmatch(str(value)) else 0.0
