"""Progress on standard error: one line that rewrites itself at a terminal, and a line now and then in a log."""

import sys
import time
from typing import Self

_LOG_SECONDS = 2.0


class Progress:
    def __init__(self) -> None:
        self._logged = -_LOG_SECONDS

    def __call__(self, text: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._logged >= _LOG_SECONDS:
            self._logged = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if sys.stderr.isatty():
            self("")
