"""Outlined objects in other programs' formats. This file is light, so that the command can list them."""

from typing import NamedTuple


class Format(NamedTuple):
    title: str
    ending: str  # After the image's stem.
    joint: bool = False  # One file holds any number of images.
    annotations: bool = False  # People make such files by hand, so a command replaces one only if told to.
    whole_stack: bool = False  # One file holds all the pages of a stack.


FORMATS = {
    "mask": Format("Mask (PNG)", "-mask.png"),
    "labels": Format("Label image (PNG)", "-labels.png"),
    "stack": Format("Label stack (TIFF)", "-labels.tif", whole_stack=True),
    "classes": Format("Class mask (PNG)", "-classes.png"),
    "cutout": Format("Cut-out (PNG)", "-cutout.png"),
    "labelme": Format("labelme (JSON)", ".json", annotations=True),
    "coco": Format("COCO (JSON)", "-coco.json", joint=True, annotations=True),
    "imagej": Format("ImageJ ROI set (ZIP)", "-RoiSet.zip", annotations=True, whole_stack=True),
    "measurements": Format("Measurements (CSV)", "-measurements.csv", joint=True, whole_stack=True),
}
POLYGON_SUFFIXES = (".roi", ".zip", ".json", ".tsv", ".csv", ".txt")
