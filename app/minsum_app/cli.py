"""The `minsum` command. Each subcommand is imported only when it runs, so that `--help` is instant."""

import argparse
import math
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from minsum.errors import MinSumError
from minsum.inference import LOOPS


def _commands() -> dict[str, argparse.ArgumentParser]:
    demo = argparse.ArgumentParser(
        "minsum demo", description="Solve each workspace's sample, print the timings and write pictures."
    )
    demo.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the pictures")
    demo.add_argument("--seconds", type=float, default=5.0, help="time budget for each race (default: 5)")
    return {"demo": demo, "segment": _segment()}


def _segment() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("minsum segment", description="Turn rough polygons on an image into a mask.")
    add, hard = parser.add_argument, "(default: a hard rule)"
    add("image", type=Path, metavar="IMAGE")
    add("--polygon", type=Path, required=True, metavar="FILE", action="append", help="CSV or JSON; once an object")
    add("--out", type=Path, required=True, metavar="MASK", help="the PNG to write, white on black")
    add(
        "--area", type=float, action="append", help="pixels, or under 1 a share of the polygon; once, or once an object"
    )
    add("--convex", action="store_true", help="allow no gap along rows, columns and diagonals")
    add("--area-strength", type=float, default=math.inf, metavar="COST", help=f"of each pixel off the area {hard}")
    add("--convex-strength", type=float, default=math.inf, metavar="COST", help=f"of each broken line {hard}")
    add("--foreground", type=Path, metavar="MASK", action="append", help="white where the object is; once an object")
    add("--background", type=Path, metavar="MASK", help="white where no object is")
    add("--no-refine", action="store_true", help="fill the snake's outline, with no priors or strokes")
    add("--labels", action="store_true", help="write each object's number in place of white")
    add("--loop", choices=LOOPS, default="trw", help="the outer loop (default: trw)")
    add("--json", action="store_true", help="print the result's fields as JSON")
    return parser


def _window(commands: dict[str, argparse.ArgumentParser]) -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:10}{parser.description}" for name, parser in commands.items())
    parser = argparse.ArgumentParser(
        "minsum",
        usage="minsum [FILE]\n       minsum COMMAND [--help] ...",
        description="Open the MinSum window, or run a command that needs no display.",
        epilog=f"commands:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="an image to open")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    words, commands = list(sys.argv[1:] if arguments is None else arguments), _commands()
    if words and words[0] in commands:
        name, options = words[0], commands[words[0]].parse_args(words[1:])
    else:
        name, options = "window", _window(commands).parse_args(words)
    try:
        import_module(f"minsum_app.commands.{name}").run(**vars(options))
    except (MinSumError, OSError) as error:
        print(f"minsum: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
