"""From a document to its mended text and its race, through the library's public functions."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

import minsum
from minsum.arrays import Array
from minsum.formats.files import reading
from minsum.msp import METHODS
from minsum.text.result import edited
from minsum_app.timing.racing import Report, race_answers, race_products
from minsum_app.workspaces.text.document import Document, Options
from minsum_app.workspaces.text.review import Mark, Standing, marks_of

COLUMNS = ("time", "edits", "errors")
SOLVERS = {"words": ("words", "auto")} | {f"chain: {method}": ("skip-chain", method) for method in METHODS}
_SENTENCE = re.compile(r"\w[^.!?。！？\n]*[.!?。！？]?")  # noqa: RUF001
_ONLY_CHARACTERS = (
    "The bundled {} model has no words, so it mends almost nothing. It is here for the race under Products. "
    "To mend such text, train a model under Words."
)
_LONGEST_RACE = 200  # Characters, as in the paper.
_RACE_BYTES = 250 << 20  # Without discarding, every character keeps a table over all pairs of letters.


@dataclass(frozen=True)
class Result:
    document: Document
    source: str  # The document's text with its added noise.
    text: str
    marks: tuple[Mark, ...]
    source_spans: Array  # Of each mark, in UTF-16 units as Qt counts.
    text_spans: Array
    decoder: str
    hint: str
    learnt: tuple[minsum.Confusion, ...]
    seconds: float
    errors: tuple[int, int] | None  # Before and after, where noise was added.

    @property
    def solver(self) -> str:
        return "words" if self.decoder == "words" else f"chain: {self.document.options.method}"

    @property
    def counts(self) -> tuple[int, int, int]:
        """Of changes, suggestions and unknown words."""
        counts = Counter(mark.standing for mark in self.marks)
        return counts[Standing.CHANGED], counts[Standing.SUGGESTED], counts[Standing.UNKNOWN]

    @property
    def quality(self) -> tuple[str, str]:
        return f"{self.counts[0]:,}", f"{self.errors[1]:,}" if self.errors else ""


def model_for(options: Options) -> minsum.TextModel:
    if not options.model:
        return _with_words(minsum.TextModel.of(options.language), options.own_words)
    with reading(options.model):
        return _with_words(_loaded(options.model, options.model.stat().st_mtime_ns), options.own_words)


@lru_cache(2)
def _loaded(path: Path, _modified: int) -> minsum.TextModel:
    return minsum.TextModel.load(path)


@lru_cache(2)
def _with_words(model: minsum.TextModel, words: tuple[str, ...]) -> minsum.TextModel:
    return model.with_words(words)


def solve(document: Document, cancel: minsum.Cancel | None) -> Iterator[Result]:
    model, options, source = model_for(document.options), document.options, document.text
    if document.added_noise:
        source = minsum.corrupt(source, model, document.added_noise, document.seed)
    start = time.perf_counter()
    denoised = minsum.denoise(source, model, options.decoder, options.method, noise=options.noise, cancel=cancel)
    seconds = time.perf_counter() - start
    marks = marks_of(document, source, denoised)
    text = edited(source, marks)

    spans = np.array([mark[:2] for mark in marks], np.int64).reshape(-1, 2)
    lengths = np.array([len(mark.replacement) for mark in marks], np.int64)
    ends = spans[:, 1] + np.cumsum(lengths - (spans[:, 1] - spans[:, 0]))
    both = in_utf16(source, spans), in_utf16(text, np.c_[ends - lengths, ends])
    errors = (_errors(source, document.text), _errors(text, document.text)) if document.added_noise else None
    hint = denoised.hint or ("" if model.has_words else _ONLY_CHARACTERS.format(model.name))
    yield Result(document, source, text, marks, *both, denoised.decoder, hint, denoised.learnt, seconds, errors)


def _errors(text: str, clean: str) -> int:
    return sum(map(Levenshtein.distance, text.split("\n"), clean.split("\n")))


def in_utf16(text: str, places: Array) -> Array:
    wide = np.flatnonzero(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32) > 0xFFFF)
    return places + np.searchsorted(wide, places)


def sentence_at(text: str, place: int) -> str:
    """The one that the place is in or follows, or else the first."""
    found = ""
    for sentence in _SENTENCE.finditer(text, max(0, place - 5000)):
        if found and sentence.start() > place:
            break
        found = sentence[0]
    return found


def with_solver(document: Document, solver: str) -> Document:
    decoder, method = SOLVERS[solver]
    return replace(document, options=replace(document.options, decoder=decoder, method=method))


def race_solvers(shown: Result, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    from minsum.text.denoise import forget_earlier_calls

    def answer(solver: str, cancel: minsum.Cancel) -> tuple[float, tuple[str, str]]:
        forget_earlier_calls()
        result = next(solve(with_solver(shown.document, solver), cancel))
        return result.seconds, result.quality

    problem = f"{len(shown.source):,} characters" + (f" with {shown.errors[0]:,} errors." if shown.errors else ".")
    answerers = {solver: partial(answer, solver) for solver in SOLVERS}
    return race_answers(answerers, shown.solver, COLUMNS, problem, budget, cancel)


def race_chain(options: Options, sentence: str, budget: float, cancel: minsum.Cancel | None) -> Iterator[Report]:
    model = model_for(options)
    sentence = sentence[: min(_LONGEST_RACE, _RACE_BYTES // model.links.near.nbytes)]
    start = time.perf_counter()
    chain = minsum.SkipChainProblem(sentence, model, options.noise).model
    seconds, problem = time.perf_counter() - start, f"Skip chain of {len(chain)} × {chain.domains[0]:,} states"
    yield from race_products(chain, problem, seconds, budget, cancel)


def summary(result: Result) -> str:
    if not result.marks:
        return "Nothing to mend." if result.source.strip() else "Type or paste some text on the left."
    return "Click a marked word on the right, or press F8, to accept a reading or to keep the original."
