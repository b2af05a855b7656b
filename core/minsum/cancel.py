"""Stopping work part-way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from minsum.errors import Cancelled


class Cancel:
    """Pass one as `cancel=`, and call `set()` from any thread to make that call raise Cancelled."""

    def __init__(self) -> None:
        self._is_set = False
        self._stoppers: list[Callable[[], object]] = []

    def set(self) -> None:
        self._is_set = True
        for stop in self._stoppers.copy():
            stop()

    def check(self) -> None:
        if self._is_set:
            raise Cancelled("The work was cancelled.")

    @contextmanager
    def also(self, stop: Callable[[], object]) -> Iterator[None]:
        """Within this block, `set()` calls `stop`, to reach work that cannot call `check()`."""
        self._stoppers.append(stop)
        try:
            self.check()
            yield
        finally:
            self._stoppers.remove(stop)
