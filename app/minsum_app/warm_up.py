"""Gets every kernel that the window needs ready, without stalling it.

Compiling holds the interpreter lock for long stretches. So whatever is not yet cached is compiled by child
processes, which run this module, and the window's own process only loads the results.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from enum import Flag, auto
from typing import Any, NamedTuple

import numpy as np

import minsum

_SQUARE = np.array([(8, 8), (40, 8), (40, 40), (8, 40)], np.float64)
_MOST_CHILDREN = 4
_NICENESS = {True: 5, False: 19}  # What nobody waits for must not slow the race on screen.


class Kernels(Flag):
    """Each is compiled by one child, in this order. Those that need no snake come while the snake's are compiled."""

    OUTLINES = auto()
    CUTS = auto()
    METHODS = auto()
    MASKS = auto()
    PRIORS = auto()
    PROMPTS = auto()
    MATCHING = auto()
    TEXT = auto()
    LOOPS = auto()
    ALIGNING = auto()
    TRACES = auto()


EVERYTHING = ~Kernels(0)


class Progress(NamedTuple):
    ready: Kernels
    compiling: Kernels


def _image() -> "minsum.Photo":
    return minsum.Photo(np.zeros((48, 48), np.uint8))


def _outlines() -> None:
    from minsum.inference.race import compile_method

    _image().edge_map()
    for dtype in (np.float32, np.float64):
        compile_method("dense", np.dtype(dtype))
    minsum.fit_snake(_image(), _SQUARE, 3)


def _pixels(**options: Any) -> None:
    minsum.label_pixels(np.eye(9) - 0.5, 1, **options)


def _masks(**options: Any) -> None:
    _pixels(**options)
    minsum.segment(_image(), _SQUARE, **options)


def _priors() -> None:
    _masks(area=0.9, convex=True)
    minsum.fit_snake(minsum.Photo(np.eye(48) / 3), _SQUARE, 3)  # Deep images have filters of their own.


def _matching() -> None:
    scene = np.random.default_rng(0).random((200, 2))
    minsum.match_points(scene[:8], scene, elastic=True)
    minsum.match_points(scene[:8], scene, model="ring")
    minsum.match_points(scene[:30] * (1, -1), scene[:40])  # A refusal takes other steps than a match.


def _aligning() -> None:
    speckle = np.random.default_rng(0).random((40, 40)).repeat(4, axis=0).repeat(4, axis=1)
    minsum.align(speckle, speckle[3:, 5:])


def _text() -> None:
    for language in (minsum.TextModel.train(["a quick fox"]), "en"):
        for decoder in ("words", "skip-chain"):
            minsum.denoise("Thq quick brown fox", language, decoder)
    minsum.denoise("Tlie qnick browu foxcs jnmp ovcr tlieir lazv dogz uow")  # Enough errors to learn from.


def _methods() -> None:
    from minsum.inference.race import compile_method

    for method in minsum.METHODS:
        compile_method(method, np.dtype(np.float32))


def _loops() -> None:
    _masks(loop="gemplp")
    _masks(loop="trw")
    minsum.aggregate_ranks([3, 2, 1], [(2, 0)])


def _traces() -> None:
    from minsum.msp.pairs import compile_pairs

    compile_pairs(np.dtype(np.float32))
    for method in minsum.METHODS:
        for tiny in (np.ones((2, 2)), np.arange(4).reshape(2, 2)):  # Ties and no ties take different kernels.
            minsum.trace_product(tiny, tiny, method)


_EXERCISES: dict[Kernels, Callable[[], object]] = {
    Kernels.OUTLINES: _outlines,
    Kernels.CUTS: _pixels,
    Kernels.MASKS: _masks,
    Kernels.PRIORS: _priors,
    Kernels.PROMPTS: lambda: minsum.segment_at(_image(), [(24, 24)]),
    Kernels.MATCHING: _matching,
    Kernels.ALIGNING: _aligning,
    Kernels.TEXT: _text,
    Kernels.METHODS: _methods,
    Kernels.LOOPS: _loops,
    Kernels.TRACES: _traces,
}


def prepare(wanted: Callable[[], Kernels], cancel: "minsum.Cancel") -> Iterator[Progress]:
    """What is `wanted` at the moment goes first."""
    from minsum.jit import NotCompiled, cached_only
    from minsum.parallel import usable_cores

    ready, children = Kernels(0), dict[Kernels, "subprocess.Popen[bytes]"]()
    with ExitStack() as cleanup:
        while ready != EVERYTHING:
            cancel.check()
            waiting = [each for each in ~ready if each not in children]
            if done := next((each for each, child in children.items() if child.poll() is not None), None):
                del children[done]
                _EXERCISES[done]()  # Compiles here after all if the child could not write the cache.
                ready |= done
            elif waiting and len(children) < min(usable_cores(), _MOST_CHILDREN):
                kernels = min(waiting, key=lambda each: each not in wanted())
                try:
                    with cached_only():
                        _EXERCISES[kernels]()
                    ready |= kernels
                except NotCompiled:
                    children[kernels] = cleanup.enter_context(_start_child(kernels, kernels in wanted()))
                    cleanup.callback(children[kernels].kill)
            else:
                time.sleep(0.05)
                continue
            yield Progress(ready, Kernels(sum(each.value for each in children)))


def _start_child(kernels: Kernels, urgent: bool) -> "subprocess.Popen[bytes]":
    # -P keeps files in the working folder from being imported.
    command = [sys.executable, "-P", "-m", __name__, str(kernels.value), str(_NICENESS[urgent])]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(int(sys.argv[2]))
    _EXERCISES[Kernels(int(sys.argv[1]))]()
