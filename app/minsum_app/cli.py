"""The `minsum` command. Each subcommand is imported only when it runs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from minsum.errors import MinSumError


def _commands() -> dict[str, argparse.ArgumentParser]:
    demo = argparse.ArgumentParser(
        "minsum demo", description="Solve each workspace's sample, print the timings and write pictures."
    )
    demo.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the pictures")
    demo.add_argument("--seconds", type=float, default=5.0, help="time budget for each race (default: 5)")
    return {"demo": demo}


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
