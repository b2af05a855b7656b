"""Where built models are kept between runs."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from minsum.arrays import Array
from minsum.errors import MinSumError
from minsum.formats.archives import read_archive, write_archive
from minsum.jit import cache_folder, package_stamp

Contents = tuple[dict[str, Any], Mapping[str, Array]]
_KIND = "cache"
_SOURCES = "wordfreq", "symspellpy", "pyspellchecker"


def cached(name: str, build: Callable[[], Contents]) -> Contents:
    """What `build` gives. It runs again when MinSum or the word lists change."""
    path, stamp = cache_folder() / "text" / f"{name}.npz", package_stamp().hex() + "".join(map(version, _SOURCES))
    with suppress(MinSumError):
        stored = read_archive(path, _KIND, 1)
        if stored[0].get("stamp") == stamp:
            return stored
    header, arrays = build()
    with suppress(MinSumError, OSError):  # With nowhere to write, each run builds it anew.
        path.parent.mkdir(parents=True, exist_ok=True)
        write_archive(path, _KIND, 1, header | {"stamp": stamp}, arrays)
    return header, arrays
