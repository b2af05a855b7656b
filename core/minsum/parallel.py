"""Threads and cancellation for kernels.

Kernels are serial. To use several cores, each thread runs the same kernel, and they share out its
tasks by drawing numbers from one ticket counter. Setting that counter past every task cancels them.
numba's own `parallel=True` is avoided: two callers at once abort the process under its workqueue.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.tickets import STOP

_Result = TypeVar("_Result")
_WORTH_SHARING = 150e-6  # Seconds. Waking a helper costs about a third of this.
_WORTH_WATCHING = 0.2  # Seconds. Longer work leaves the main thread free to notice Ctrl+C.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_threads = usable_cores()
_pool: ThreadPoolExecutor


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(usable_cores(), "minsum")


_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_pool)  # Threads do not survive a fork.


def set_threads(count: int) -> int:
    """Limit the threads that one call may use, and return the previous limit."""
    global _threads
    if count < 1:
        raise InputError(f"The number of threads must be at least 1, not {count}.")
    previous, _threads = _threads, count
    return previous


def run(kernel: Callable[..., int], *args: Any, seconds: float, cancel: Cancel | None, serial: bool = False) -> int:
    """Run `kernel(ticket, *args)` on as many threads as pay off, and add up what they return.

    `seconds` is a rough guess of the time on one core.
    """
    ticket = np.zeros(1, np.int64)
    if cancel is None:
        return _share(kernel, ticket, args, seconds, serial)
    with cancel.also(partial(ticket.fill, STOP)):
        total = _share(kernel, ticket, args, seconds, serial)
    cancel.check()
    return total


def in_turn(jobs: Iterable[Callable[[], _Result]], most_threads: int) -> Iterator[_Result]:
    """Each job's result in order, while the next few are under way. A lone job runs on the caller's thread."""
    waiting = iter(jobs)
    first, ahead = list(islice(waiting, 2)), min(_threads, most_threads)
    if len(first) < 2 or ahead < 2:
        yield from (job() for job in chain(first, waiting))
        return
    with ThreadPoolExecutor(ahead, "minsum-jobs") as workers:
        started: deque[Future[_Result]] = deque()
        for job in chain(first, waiting):
            started.append(workers.submit(copy_context().run, job))
            if len(started) > ahead:
                yield started.popleft().result()
        yield from (each.result() for each in started)


def _share(kernel: Callable[..., int], ticket: Array, args: tuple[Any, ...], seconds: float, serial: bool) -> int:
    if seconds < _WORTH_SHARING:
        return kernel(ticket, *args)
    threads = 1 if serial else min(_threads, 1 + int(seconds / _WORTH_SHARING))
    watching = seconds > _WORTH_WATCHING and threading.current_thread() is threading.main_thread()
    helpers = [_pool.submit(copy_context().run, kernel, ticket, *args) for _ in range(threads - (not watching))]
    try:
        if watching:
            return sum(helper.result() for helper in helpers)
        # A helper that has not started by the time the caller is done has nothing left to do.
        return kernel(ticket, *args) + sum(helper.result() for helper in helpers if not helper.cancel())
    finally:
        ticket[0] = STOP
