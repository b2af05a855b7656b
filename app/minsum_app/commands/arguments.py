"""Each command's arguments. Only light modules are imported here, so that `--help` is instant."""

import argparse
import math
from pathlib import Path

from minsum.formats.objects import FORMATS
from minsum.inference import LOOPS
from minsum.msp import METHODS
from minsum.ranking import MOVES, USUAL_LOOP, USUAL_STRENGTH
from minsum.segmentation import CUT, DEFAULT_MODEL, EVIDENCE, MASK_SOLVERS
from minsum.segmentation.similar import USUAL_LIKENESS
from minsum.text import DECODERS, LANGUAGES, USUAL_NOISE
from minsum_app.workspaces.lab import EXPERIMENTS, MATRICES


def parsers() -> dict[str, argparse.ArgumentParser]:
    demo = argparse.ArgumentParser(
        "minsum demo", description="Solve each workspace's sample, print the timings and write pictures."
    )
    demo.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the pictures")
    demo.add_argument("--seconds", type=float, default=5.0, help="time budget for each race (default: 5)")
    others = _segment(), _similar(), _follow(), _export(), _match(), _denoise(), _train(), _rank(), _solve(), _bench()
    return {parser.prog.split()[1]: parser for parser in (demo, *others)}


def _segment() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("minsum segment", description="Turn rough polygons, boxes or clicks into masks.")
    parser.epilog = "Shapes that MinSum exported, masks, and shapes marked locked or minsum_unsnapped stay as they are."
    add, hard = parser.add_argument, "(default: a hard rule)"
    add("image", type=Path, metavar="IMAGE", help="or a folder of labelme files, whose polygons are refined")
    add("--polygon", type=Path, metavar="FILE", action="append", help="CSV, labelme or ImageJ; may be repeated")
    corners = "X0", "Y0", "X1", "Y1"
    add("--box", type=float, nargs=4, action="append", metavar=corners, help="round an object; may be repeated")
    add("--at", type=float, nargs=2, action="append", metavar=("X", "Y"), help="a click on an object; may be repeated")
    add("--evidence", choices=EVIDENCE, default="colour", help="learned downloads a model once (default: colour)")
    add("--model", metavar="NAME", help=f"for learned evidence, a name or a folder (default: {DEFAULT_MODEL})")
    add("--out", type=Path, required=True, metavar="PATH", help="the file to write, or for a folder a folder")
    add("--format", choices=FORMATS, help="default: by the suffix, mask, labelme, imagej or measurements")
    add("--page", type=int, default=1, help="of a stack, from 1")
    _add_channel(parser)
    add("--overwrite", action="store_true", help="replace labelme, COCO and ImageJ files that are there already")
    add(
        "--area", type=float, action="append", help="pixels, or under 1 a share of the polygon; once, or once an object"
    )
    add("--convex", action="store_true", help="allow no gap along rows, columns and diagonals")
    add("--area-strength", type=float, default=math.inf, metavar="COST", help=f"of each pixel off the area {hard}")
    add("--convex-strength", type=float, default=math.inf, metavar="COST", help=f"of each broken line {hard}")
    add("--foreground", type=Path, metavar="MASK", action="append", help="white where the object is; once an object")
    add("--background", type=Path, metavar="MASK", help="white where no object is")
    add("--no-refine", action="store_true", help="fill the snake's outline, with no priors or strokes")
    add("--loop", choices=MASK_SOLVERS, default=CUT, help="the solver (default: an exact cut, or with priors trw)")
    add("--json", action="store_true", help="print the result's fields as JSON")
    return parser


def _similar() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("minsum similar", description="Find every object that is like a few examples.")
    add = parser.add_argument
    add("image", type=Path, metavar="IMAGE", help="the one that the examples were outlined on")
    add("--examples", type=Path, metavar="FILE", action="append", required=True, help="CSV, labelme or ImageJ")
    add("--folder", type=Path, metavar="DIR", help="search each image in this folder, and not just IMAGE")
    _add_channel(parser)
    add("--likeness", type=float, default=USUAL_LIKENESS, help="from 0 to 1 (default: %(default)s)")
    add("--format", choices=FORMATS, default="labels", help="default: labels")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the files")
    add("--overwrite", action="store_true", help="replace labelme, COCO and ImageJ files that are there already")
    add("--json", action="store_true", help="print the files and each image's count as JSON")
    return parser


def _follow() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("minsum follow", description="Carry objects through a time-lapse or a Z stack.")
    add = parser.add_argument
    add("image", type=Path, metavar="STACK", help="a TIFF")
    add("--objects", type=Path, metavar="FILE", action="append", required=True, help="CSV, labelme or ImageJ")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        action="append",
        required=True,
        help="labels .tif, ROIs .zip or a table .csv",
    )
    add("--page", type=int, default=1, help="that the objects are on, from 1; they are followed both ways")
    _add_channel(parser)
    add("--along", choices=("frame", "slice"), help="default: frames, if there are several")
    add("--overwrite", action="store_true", help="replace an ImageJ file that is there already")
    add("--json", action="store_true", help="print the files, and each object that stopped, as JSON")
    return parser


def _add_channel(parser: argparse.ArgumentParser) -> None:
    about = "one that guides the outlines, from 1; may be repeated (default: all)"
    parser.add_argument("--channel", type=int, action="append", metavar="NUMBER", help=about)


def _export() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("minsum export", description="Write the objects of a project, as they were saved.")
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT", help="a .minsum file")
    add("--format", choices=FORMATS, required=True)
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the files")
    add("--overwrite", action="store_true", help="replace labelme, COCO and ImageJ files that are there already")
    add("--json", action="store_true", help="print the files and the classes' ids as JSON")
    return parser


def _match() -> argparse.ArgumentParser:
    about = "Align two images, or find a template of points in a scene of points."
    parser = argparse.ArgumentParser("minsum match", description=about)
    parser.epilog = "The exit status is 3 if the template is not found, or the images cannot be aligned."
    add = parser.add_argument
    add("template", type=Path, metavar="TEMPLATE", help="an image, or points as CSV or JSON")
    add("scene", type=Path, metavar="SCENE", help="the same; against a table, an image gives its bright blobs")
    add("--out", type=Path, metavar="FILE", help="the template image aligned to the scene, or matches as .csv or .json")
    add("--json", action="store_true", help="print the result's fields as JSON")
    places = "X", "Y", "SCENE_X", "SCENE_Y"
    add("--pin", type=float, nargs=4, action="append", metavar=places, help="for images, a pair that must match")

    add = parser.add_argument_group("for points").add_argument
    add("--all", action="store_true", dest="every", help="find every copy")
    add("--scale", type=float, nargs=2, metavar=("LEAST", "GREATEST"), help="its size in the scene; 0 inf for any")
    add("--mirror", action="store_true", help="allow mirror images")
    add("--elastic", action="store_true", help="allow a change of viewpoint or a smooth deformation")
    add("--model", choices=("default", "ring"), default="default", help="ring is the paper's model")
    add("--method", choices=METHODS, default="auto", help="the product, for the ring model")
    for side in ("template", "scene"):
        add(f"--{side}-columns", nargs=2, default=(), metavar=("X", "Y"), help="by heading, or by number from 1")
    return parser


def _denoise() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("minsum denoise", description="Mend typing errors and wrong characters in text.")
    parser.epilog = "languages: " + ", ".join(f"{code} {name}" for code, name in LANGUAGES.items())
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="plain text, or - for standard input; several for --check")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--language", default="en", metavar="CODE", help="one of those below (default: en)")
    source.add_argument("--model", type=Path, metavar="FILE", help="made by `minsum train`")
    add("--words", type=Path, metavar="FILE", help="words of your own, one a line")
    add("--noise", type=float, default=USUAL_NOISE, metavar="SHARE", help="of characters wrong (default: %(default)s)")
    add("--decoder", choices=DECODERS, default="auto", help="auto takes the better one for the language")
    add("--method", choices=METHODS, default="auto", help="the product, for the skip chain")
    add(
        "--check", action="store_true", help="change nothing; list findings as file:line:column, and exit with 3 if any"
    )
    add("--out", type=Path, metavar="FILE", help="write there, and not to standard output")
    add("--json", action="store_true", help="write the text, its edits and its suggestions as JSON")
    return parser


def _train() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("minsum train", description="Learn a model for `denoise` from clean text.")
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="plain text or Leipzig sentences; - for standard input")
    add("--out", type=Path, required=True, metavar="MODEL", help="the file to write")
    add("--words", type=Path, metavar="FILE", help="words of your own to keep in the model, one a line")
    add("--json", action="store_true", help="print what was learnt as JSON")
    return parser


def _rank() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("minsum rank", description="Order items by their scores and by preferences.")
    add = parser.add_argument
    add("items", type=Path, metavar="ITEMS", help="CSV with the columns item and score")
    add("preferences", type=Path, nargs="?", metavar="PREFERENCES", help="CSV with the columns before and after")
    add("--strength", type=float, default=USUAL_STRENGTH, help="of each preference; 1, the default, keeps a lone one")
    add("--loop", choices=(*LOOPS, MOVES), default=USUAL_LOOP, help="the outer loop, or none (default: %(default)s)")
    add("--out", type=Path, metavar="FILE", help="write the order as CSV")
    add("--json", action="store_true", help="print the result's fields as JSON")
    return parser


def _solve() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("minsum solve", description="Find the likeliest labels of a UAI model.")
    parser.epilog = "The exit status is 3 if no labels with a probability above zero were found."
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help=".uai, or .LG for logarithms; perhaps compressed as .xz, .gz or .bz2")
    observed = parser.add_mutually_exclusive_group()
    observed.add_argument("--evidence", type=Path, metavar="FILE", help="default: the .evid file beside the model")
    observed.add_argument("--no-evidence", action="store_true", help="pass over that file")
    add(
        "--effort",
        type=float,
        default=1.0,
        help="scales how long auto searches on a model too wide to prove (default: 1)",
    )
    add(
        "--loop",
        choices=("auto", "exact", *LOOPS),
        default="auto",
        help="auto is exact where it can be, and else searches",
    )
    add("--method", choices=METHODS, default="auto", help="the product, for exact inference")
    add("--rounds", type=int, default=2000, help="the most that a loop may take (default: %(default)s)")
    add("--json", action="store_true", help="print the result's fields as JSON")
    return parser


def _bench() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("minsum bench", description="Rerun the papers' experiments on this computer.")
    add = parser.add_argument
    add("experiments", nargs="*", metavar="NAME", help=f"any of {', '.join(EXPERIMENTS)} (default: all)")
    add("--out", type=Path, metavar="DIR", help="folder for each figure as PNG, SVG and CSV")
    add("--matrices", nargs="+", default=["uniform"], help=f"for products: {', '.join(MATRICES)}, or A.npy [B.npy]")
    add("--seconds", type=float, default=1.0, help="a method drops out when a run would take longer (default: 1)")
    add("--json", action="store_true", help="print the figures' data as JSON")
    return parser


def window_parser(commands: dict[str, argparse.ArgumentParser]) -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:10}{parser.description}" for name, parser in commands.items())
    parser = argparse.ArgumentParser(
        "minsum",
        usage="minsum [FILE]\n       minsum COMMAND [--help] ...",
        description="Open the MinSum window, or run a command that needs no display.",
        epilog=f"commands:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a project, image, folder, table or text")
    return parser
