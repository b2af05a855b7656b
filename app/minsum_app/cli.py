"""The `minsum` command. Each subcommand is imported only when it runs, so that `--help` is instant."""

import argparse
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper

from minsum.errors import MinSumError
from minsum.formats.files import unfinished
from minsum_app.commands.arguments import parsers, window_parser


def main(arguments: Sequence[str] | None = None) -> int:
    words, commands = list(sys.argv[1:] if arguments is None else arguments), parsers()
    if not words or words[0] not in commands:
        return _run("window", window_parser(commands).parse_args(words))
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For names that the terminal's encoding lacks.
    # On another thread, since Python hears Ctrl+C only between its own steps, and compiling can swallow it.
    options = commands[words[0]].parse_args(words[1:])
    status = ThreadPoolExecutor(1).submit(_run, words[0], options)
    try:
        while not wait([status], timeout=0.2).done:
            pass
    except KeyboardInterrupt:
        for draft in unfinished.copy():
            with suppress(OSError):
                draft.unlink()
        os._exit(130)
    return status.result()


def _run(name: str, options: argparse.Namespace) -> int:
    try:
        status: int | None = import_module(f"minsum_app.commands.{name}").run(**vars(options))
        sys.stdout.flush()
    except BrokenPipeError:  # Whoever was reading has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (MinSumError, OSError) as error:
        print(f"minsum: {error}", file=sys.stderr)
        return 1
    return status or 0
