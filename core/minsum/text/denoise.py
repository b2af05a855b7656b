"""The public entry to text denoising."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate, chain
from numbers import Real
from typing import Literal

import regex

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.msp import METHODS
from minsum.parallel import in_turn
from minsum.text import DECODERS, USUAL_NOISE
from minsum.text.blocks import blocks
from minsum.text.foreign import forget_lines, spare_other_languages
from minsum.text.guarding import Guard
from minsum.text.model import TextModel
from minsum.text.result import Denoised, Edit, edited
from minsum.text.skip_chain import character_edits, forget_chains
from minsum.text.words import forget_readings, word_edits

_Form = Literal["NFC", "NFD"]
_MOST_NOISE = 0.3
_MOST_THREADS = 3  # More would only wait for the interpreter lock.
_CLUSTER = regex.compile(r"(?s).[\p{M}\u1160-\u11ff]{0,30}")  # With its accents, or the rest of its syllable.


def denoise(
    text: str,
    language: str | TextModel = "en",
    decoder: str = "auto",
    method: str = "auto",
    *,
    noise: float = USUAL_NOISE,
    cancel: Cancel | None = None,
) -> Denoised:
    """Mend typing errors and wrong characters. Outside its edits the text comes through as it is.

    `language` is a code in LANGUAGES, or a TextModel. `noise` is the share of characters expected to be wrong: raise
    it to mend more, and lower it to risk less. `method` is the product that the skip chain is solved with.
    """
    if not isinstance(text, str):
        raise InputError(f"The text must be a str, not {type(text).__name__}.")
    parts = list(denoise_stream([text], language, decoder, method, noise=noise, cancel=cancel))
    edits, hint = tuple(chain(*(part.edits for part in parts))), next((part.hint for part in parts if part.hint), "")
    return Denoised("".join(part.text for part in parts), edits, _chosen(decoder, TextModel.of(language)), hint)


def denoise_stream(
    pieces: Iterable[str],
    language: str | TextModel = "en",
    decoder: str = "auto",
    method: str = "auto",
    *,
    noise: float = USUAL_NOISE,
    cancel: Cancel | None = None,
) -> Iterator[Denoised]:
    """`denoise` on the pieces joined, a block at a time in bounded memory. Spans count from the first piece's start."""
    require_choice("decoder", decoder, DECODERS)
    require_choice("method", method, METHODS)
    if not isinstance(noise, Real) or not 0 < noise <= _MOST_NOISE:
        raise InputError(f"The noise must be above 0 and at most {_MOST_NOISE}, not {noise}.")
    model = TextModel.of(language)
    guard, decoder = Guard(model.own_words), _chosen(decoder, model)

    def mend(block: str, offset: int, text: str, places: list[int], guarded: Array) -> Denoised:
        if decoder == "words":
            edits = word_edits(text, guarded, model, float(noise), cancel)
        else:
            edits = character_edits(text, guarded, model, float(noise), method, cancel)
        edits, hint = spare_other_languages(text, edits, model)
        if decoder == "words" and not len(model.lexicon.words):
            hint = f"There is no list of {model.name} words. Use the skip-chain decoder, or train a model."
        if places:
            form: _Form = "NFD" if unicodedata.is_normalized("NFD", block) else "NFC"
            edits = [_decomposed(edit, block, places, form) for edit in edits]
        placed = [edit.shifted(offset) for edit in edits] if offset else edits
        return Denoised(edited(block, edits), tuple(placed), decoder, hint)

    def jobs() -> Iterator[Callable[[], Denoised]]:
        offset = 0
        for block in blocks(pieces):
            text, places = _composed(block)
            yield partial(mend, block, offset, text, places, guard(text))
            offset += len(block)

    return in_turn(jobs(), _MOST_THREADS)


def forget_earlier_calls() -> None:
    """A call reuses what earlier ones worked out about the same text. After this the next does it all, to be timed."""
    forget_readings()
    forget_chains()
    forget_lines()


def _chosen(decoder: str, model: TextModel) -> str:
    return model.decoder if decoder == "auto" else decoder


def _composed(text: str) -> tuple[str, list[int]]:
    """The text with accents and letters as single characters and, if that changes it, where each of those began."""
    if unicodedata.is_normalized("NFC", text):
        return text, []
    clusters = _CLUSTER.findall(text)
    composed = [unicodedata.normalize("NFC", cluster) for cluster in clusters]
    starts = accumulate(map(len, clusters), initial=0)
    places = [
        start + min(at, len(old))
        for start, old, new in zip(starts, clusters, composed, strict=False)
        for at in range(len(new))
    ]
    return "".join(composed), [*places, len(text)]


def _decomposed(edit: Edit, text: str, places: list[int], form: _Form) -> Edit:
    start, end = places[edit.start], places[edit.end]
    best, *others = (unicodedata.normalize(form, each) for each in (edit.replacement, *edit.alternatives))
    return Edit(start, end, text[start:end], best, edit.confidence, tuple(others))
