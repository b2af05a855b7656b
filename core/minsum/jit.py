"""How kernels are compiled and cached.

numba's own cache misses a change to a callee in another file, and raises when it has nowhere to
write, and runs whatever a damaged file holds. This one is stamped with a hash of the whole package,
has checksums, lives in the user's cache folder, and is skipped if that folder cannot be written.
"""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching
from numba.extending import register_jitable
from platformdirs import user_cache_path

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Casts for indices: numba checks a signed one for wrapping round, which stops loops from vectorising.
index32 = cast(Callable[[Any], int], np.uint32)
index64 = cast(Callable[[Any], int], np.uint64)
signed = cast(Callable[[Any], int], np.int64)  # Before mixing with signed numbers, which would give a float.

_PACKAGE = Path(__file__).parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_may_compile = ContextVar("may_compile", default=True)


class NotCompiled(Exception):
    """A kernel was needed inside `cached_only()` and is not in the cache."""


@contextmanager
def cached_only() -> Iterator[None]:
    """Raise NotCompiled instead of compiling, for callers that cannot spare the interpreter lock."""
    token = _may_compile.set(False)
    try:
        yield
    finally:
        _may_compile.reset(token)


@cache
def package_stamp() -> bytes:
    return _checksum(b"".join(file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py"))))


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def cache_folder() -> Path:
    return Path(os.environ.get("MINSUM_CACHE_DIR") or user_cache_path("minsum", appauthor=False))


class _Locator(caching.UserWideCacheLocator):  # type: ignore[misc]
    def get_cache_path(self) -> str:
        return str(cache_folder() / "kernels" / self.get_suitable_cache_subpath(self._py_file))

    def get_source_stamp(self) -> bytes:
        return package_stamp() + _checksum(Path(self._py_file).read_bytes())  # A kernel may lie outside the package.


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _CacheFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """A file for each signature, and no index. Processes that compile at once could cross an index's entries."""

    def __init__(self, folder: str, name: str, stamp: bytes) -> None:
        super().__init__(folder, name, stamp)
        self._stem, self._current = f"{name}.", f"{name}.{_digest(stamp, numba.__version__)}."

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # Missing, or it names something that another library no longer has.
            stored = Path(self._cache_path, self._current + _digest(key)).read_bytes()
            checksum, pickled = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(pickled):
                return pickle.loads(pickled)
        return None

    def _dump(self, data: Any) -> bytes:
        pickled: bytes = super()._dump(data)
        return _checksum(pickled) + pickled

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._current + _digest(key), data)
        for file in Path(self._cache_path).iterdir():
            if file.name.startswith(self._stem) and not file.name.startswith(self._current):
                file.unlink(missing_ok=True)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CacheFiles(
            self._cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Names, since the full descriptions of types hold addresses and counters."""
        return list(map(str, signature)), codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = super().load_overload(signature, context)
        if compiled is None and not _may_compile.get():
            raise NotCompiled(self._name)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs the next start some time, and nothing else.
            super().save_overload(signature, compiled)


def _compile(function: _Function, allocates: bool) -> _Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates)(function)
    with suppress(RuntimeError):  # No writable cache folder.
        compiled._cache = _Cache(function)
    return cast(_Function, compiled)


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It is serial and releases the interpreter lock."""
    return _compile(function, allocates=True)


def lean_kernel(function: _Function) -> _Function:
    """A kernel that cannot allocate, and so spends no atomic instructions on counting references."""
    return _compile(function, allocates=False)


def inline(function: _Function) -> _Function:
    """Compile a step that only kernels call. Like a lean kernel, it cannot allocate."""
    return cast(_Function, register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function))
