"""Where the time of one answer went. Marked functions cost nothing more unless someone is recording."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
Stages = dict[str, float]  # Seconds by name, in order of first start. Those of several threads add up.

_recorded: ContextVar[Stages | None] = ContextVar("recorded", default=None)
_enclosing: ContextVar[str] = ContextVar("enclosing", default="")


@contextmanager
def recording() -> Iterator[Stages]:
    stages: Stages = defaultdict(float)
    token = _recorded.set(stages)
    try:
        yield stages
    finally:
        _recorded.reset(token)


def stage(name: str) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    """Count a function's time under this name, less that of the stages inside it."""

    def mark(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        @wraps(function)
        def timed(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
            stages = _recorded.get()
            if stages is None:
                return function(*args, **kwargs)
            stages.setdefault(name, 0.0)
            outer = _enclosing.get()
            token, start = _enclosing.set(name), time.perf_counter()
            try:
                return function(*args, **kwargs)
            finally:
                seconds = time.perf_counter() - start
                _enclosing.reset(token)
                stages[name] += seconds
                if outer:
                    stages[outer] -= seconds

        return timed

    return mark
