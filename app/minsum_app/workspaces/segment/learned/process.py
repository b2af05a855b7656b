"""Runs the learned model in a process of its own.

Importing torch holds the interpreter lock for seconds, and neither a download nor an encoding can be interrupted. A
process can be given a lower priority, and can be killed.
"""

import multiprocessing
import os
from collections.abc import Hashable
from contextlib import suppress
from multiprocessing.managers import BaseManager
from threading import Lock, Thread
from typing import Any

from minsum.arrays import Array
from minsum.errors import ModelError
from minsum.segmentation.evidence.learned import weights

_NICENESS = 10


class _Host:
    """Lives in the child. Each of the window's threads is served by a thread of its own."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._downloaded = 0.0
        self._network: Any = None

    def bytes_to_download(self, afresh: bool) -> int | None:
        return None if weights.on_disk(self._name) and not afresh else weights.download_size(self._name)

    def is_on_disk(self) -> bool:
        return weights.on_disk(self._name) is not None

    def download(self) -> None:
        def note(share: float) -> None:
            self._downloaded = share

        weights.download(self._name, note)

    def downloaded(self) -> float:
        return self._downloaded

    def load(self) -> None:
        self._network = weights.load(self._name)

    def network(self, method: str, *arguments: object) -> object:
        return getattr(self._network, method)(*arguments)

    def end(self) -> None:
        """At once: an orderly exit would abort inside any encoding that is under way."""
        os._exit(0)


class _Manager(BaseManager):
    pass


_Manager.register("Host", _Host)


def _prepare_child() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    Thread(target=end_with_parent, daemon=True).start()


class ModelProcess:
    """Stands in for a `Network`. All but `close` wait for the child, so are not for the interface thread."""

    def __init__(self, name: str) -> None:
        os.environ["PYTHONSAFEPATH"] = "1"  # Or the child would import any files of the working folder.
        self.name = name
        self._manager: Any = _Manager(ctx=multiprocessing.get_context("spawn"))
        self._host: Any = None
        self._starting = Lock()
        self._closed = False

    def ask(self, method: str, *arguments: object) -> Any:
        """Call a method of the host. Whatever goes wrong, or once it is closed, this raises ModelError."""
        try:
            with self._starting:
                if self._host is None and not self._closed:
                    self._manager.start(_prepare_child)
                    self._host = self._manager.Host(self.name)
            return getattr(self._host, method)(*arguments)
        except ModelError:
            raise
        except Exception as error:  # It ran out of memory, say, or was killed.
            raise ModelError(f"The learned model stopped: {str(error) or 'its process has ended'}.") from error

    def close(self) -> None:
        self._closed = True
        with self._starting:
            if self._host is not None:
                with suppress(EOFError, OSError):  # It ends before it can answer.
                    self._host.end()
                self._manager.shutdown()

    def side(self) -> int:
        return int(self.ask("network", "side"))

    def has(self, key: Hashable) -> bool:
        return bool(self.ask("network", "has", key))

    def encode(self, key: Hashable, picture: Array) -> None:
        self.ask("network", "encode", key, picture)

    def decode(self, key: Hashable, box: Array | None, clicks: Array, inside: Array) -> tuple[Array, Array] | None:
        decoded: tuple[Array, Array] | None = self.ask("network", "decode", key, box, clicks, inside)
        return decoded
