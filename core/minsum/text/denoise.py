"""The public entry to text denoising."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from numbers import Real
from typing import Protocol, TypeVar

from minsum.cancel import Cancel
from minsum.errors import InputError, require_choice
from minsum.msp import METHODS
from minsum.parallel import in_turn
from minsum.text import DECODERS, USUAL_NOISE
from minsum.text.block import Block
from minsum.text.cutting import blocks
from minsum.text.foreign import forget_lines
from minsum.text.guarding import Guard
from minsum.text.memo import forget_tokens
from minsum.text.model import TextModel
from minsum.text.respelling import respeller_for
from minsum.text.result import Denoised, Findings, commonest, edited
from minsum.text.skip_chain import ChainDecoder, forget_chains
from minsum.text.words import WordDecoder

_Read = TypeVar("_Read")
_MOST_NOISE = 0.3
_MOST_THREADS = 3  # More would only wait for the interpreter lock.
_MOST_CONFUSIONS = 200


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

    The text is judged as a whole: how noisy it is, which words it uses and which confusions it shows. What is sure is
    applied, and listed in `.edits`. The rest is in `.suggestions`.

    `language` is a code in LANGUAGES, or a TextModel. `noise` is the share of characters expected to be wrong: raise
    it to mend more, and lower it to risk less. `method` is the product that the skip chain is solved with.
    """
    if not isinstance(text, str):
        raise InputError(f"The text must be a str, not {type(text).__name__}.")
    parts = list(denoise_stream([text], language, decoder, method, noise=noise, cancel=cancel))
    return Denoised.joined(parts, _chosen(decoder, TextModel.of(language)))


def denoise_stream(
    pieces: Iterable[str],
    language: str | TextModel = "en",
    decoder: str = "auto",
    method: str = "auto",
    *,
    noise: float = USUAL_NOISE,
    cancel: Cancel | None = None,
) -> Iterator[Denoised]:
    """`denoise` on the pieces joined, a block at a time in bounded memory. Spans count from the first piece's start.

    Each block is judged by itself and by what the earlier ones showed.
    """
    require_choice("decoder", decoder, DECODERS)
    require_choice("method", method, METHODS)
    if not isinstance(noise, Real) or not 0 < noise <= _MOST_NOISE:
        raise InputError(f"The noise must be above 0 and at most {_MOST_NOISE}, not {noise}.")
    model = TextModel.of(language)
    decoder = _chosen(decoder, model)
    if decoder == "words":
        return _decoded(pieces, Guard(model.own_words), WordDecoder(model, float(noise), cancel), decoder)
    return _decoded(pieces, Guard(model.own_words), ChainDecoder(model, float(noise), method, cancel), decoder)


class _Decoder(Protocol[_Read]):
    def read(self, block: Block) -> _Read: ...
    def decide(self, read: _Read) -> Findings: ...


def _decoded(pieces: Iterable[str], guard: Guard, decoder: _Decoder[_Read], name: str) -> Iterator[Denoised]:
    def read(block: Block) -> tuple[Block, _Read]:
        return block, decoder.read(block)

    def jobs() -> Iterator[Callable[[], tuple[Block, _Read]]]:
        offset = 0
        for text in blocks(pieces):
            yield partial(read, Block(text, offset, guard))
            offset += len(text)

    confusions = Counter[tuple[str, str]]()
    for block, readings in in_turn(jobs(), _MOST_THREADS):
        found = decoder.decide(readings)
        confusions = Counter(dict((confusions + found.confusions).most_common(_MOST_CONFUSIONS)))
        edits, suggestions, unknown = (
            tuple(block.placed(each)) for each in (found.edits, found.suggestions, found.unknown)
        )
        text = edited(block.given, edits, block.offset)
        yield Denoised(text, edits, name, found.hint, suggestions, unknown, commonest(confusions))


def forget_earlier_calls() -> None:
    """A call reuses what earlier ones worked out about the same text. After this the next does it all, to be timed."""
    forget_tokens()
    respeller_for.cache_clear()
    forget_chains()
    forget_lines()


def _chosen(decoder: str, model: TextModel) -> str:
    return model.decoder if decoder == "auto" else decoder
