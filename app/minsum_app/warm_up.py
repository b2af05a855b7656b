"""Gets every kernel that the window needs ready, without stalling it.

Compiling holds the interpreter lock for long stretches. So whatever is not yet cached is compiled by
a child process, which runs this module, and the window's own process only loads the results.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import minsum

_SQUARE = np.array([(8, 8), (40, 8), (40, 40), (8, 40)], np.float64)


class Stage(IntEnum):
    """What the kernels are ready for."""

    NOTHING = 0
    SOLVING = 1
    FOLLOWING = 2
    MATCHING = 3
    DENOISING = 4
    RACING = 5
    TRACING = 6


class Progress(NamedTuple):
    done: int
    total: int
    label: str  # Of the step under way.
    compiling: bool
    stage: Stage


def _image() -> "minsum.Photo":
    return minsum.Photo(np.zeros((48, 48), np.uint8))


def _product(method: str) -> None:
    from minsum.inference.race import compile_method

    for dtype in (np.float32, np.float64)[: 2 if method == "dense" else 1]:
        compile_method(method, np.dtype(dtype))


def _mask(loop: str, **priors: Any) -> None:
    minsum.segment(_image(), _SQUARE, loop=loop, **priors).patches[0].contours()


def _match(**options: Any) -> None:
    scene = np.random.default_rng(0).random((200, 2))
    minsum.match_points(scene[:8], scene, **options)


def _denoise(decoder: str) -> None:
    minsum.denoise("Thq quick brown fox", decoder=decoder)


def _trace(method: str) -> None:
    for tiny in (np.ones((2, 2)), np.arange(4).reshape(2, 2)):  # Ties and no ties take different kernels.
        minsum.trace_product(tiny, tiny, method)


# Each step, and what is ready before it.
_STEPS: list[tuple[Stage, str, Callable[[], object]]] = [
    (Stage.NOTHING, "image filters", lambda: _image().edge_map()),
    (Stage.NOTHING, "edge costs", lambda: minsum.SnakeProblem(_image(), _SQUARE, 3)),
    (Stage.NOTHING, "the product", partial(_product, "dense")),
    (Stage.NOTHING, "the solver", lambda: minsum.fit_snake(_image(), _SQUARE, 3)),
    (Stage.SOLVING, "potentials", lambda: minsum.hops.Switch([minsum.hops.ConvexSet()] * 2).messages([0, 0])),
    (Stage.SOLVING, "message passing", partial(_mask, "trw")),
    (Stage.SOLVING, "priors", partial(_mask, "trw", area=0.9, convex=True)),
    (Stage.FOLLOWING, "pruning", partial(_product, "auto")),
    (Stage.FOLLOWING, "point matching", partial(_match, elastic=True)),
    (Stage.FOLLOWING, "the ring model", partial(_match, model="ring")),
    (Stage.MATCHING, "word search", partial(_denoise, "words")),
    (Stage.MATCHING, "the skip chain", partial(_denoise, "skip-chain")),
    (Stage.DENOISING, "the other loops", partial(_mask, "gemplp", area=0.9)),
    (Stage.DENOISING, "ranking", lambda: minsum.aggregate_ranks([3, 2, 1], [(2, 0)])),
    *((Stage.DENOISING, f"the {method} method", partial(_product, method)) for method in minsum.METHODS[:-1]),
    *((Stage.RACING, f"a trace of {method}", partial(_trace, method)) for method in minsum.METHODS[:-1]),
]


def prepare(cancel: "minsum.Cancel") -> Iterator[Progress]:
    from minsum.jit import NotCompiled, cached_only

    child, compiled = None, 0
    with ExitStack() as cleanup:
        for done, (stage, label, step) in enumerate(_STEPS):
            progress = Progress(done, len(_STEPS), label, child is not None, stage)
            yield progress
            try:
                with cached_only():
                    step()
            except NotCompiled:
                yield progress._replace(compiling=True)
                if child is None:
                    child = cleanup.enter_context(_start_child())
                    cleanup.callback(child.kill)
                    cleanup.enter_context(cancel.also(child.kill))
                while compiled <= done and child.stdout and child.stdout.readline():
                    compiled += 1
                cancel.check()
                step()  # Compiles here after all if the child could not write the cache.
    yield Progress(len(_STEPS), len(_STEPS), "", False, max(Stage))


def _start_child() -> "subprocess.Popen[bytes]":
    # -P keeps files in the working folder from being imported.
    command = [sys.executable, "-P", "-m", __name__]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    for each in _STEPS:
        each[-1]()
        print(flush=True)
