"""Learns a model's parts from running text, in one pass."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count

import numpy as np
import regex

from minsum.cancel import Cancel
from minsum.errors import InputError
from minsum.inference.exact.skip_chain import Links
from minsum.text.alphabet import Alphabet, lower_case
from minsum.text.characters import CharacterCounts
from minsum.text.cutting import blocks
from minsum.text.identify import Evidence
from minsum.text.lexicon import LEAST_UNKNOWN_SHARE, Conventions, Lexicon, Pairs, build_lexicon
from minsum.text.tally import PairTally

MOST_CHARACTERS = 1_000_000_000
_SENTENCE_NUMBER = re.compile(r"^\d+\t", re.MULTILINE)  # As the Leipzig corpora have.
_WORD_OR_GAP = regex.compile(r"[\p{L}\p{M}]+(?:'[\p{L}\p{M}]+)*|[^ ]")


def _ended(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        if not isinstance(line, str):
            raise InputError(f"Lines to learn from must be text, not {type(line).__name__}.")
        yield line if line.endswith("\n") else line + "\n"


def learn(
    lines: Iterable[str], progress: Callable[[int], None] | None, cancel: Cancel
) -> tuple[Alphabet, str, Lexicon, Links]:
    """The alphabet, the listed language that the text is most like, its words and its characters' links."""
    characters, word_pairs, numbers = CharacterCounts(), PairTally(), defaultdict[str, int](count().__next__)
    language, read = "", 0
    for block in blocks(_ended([lines] if isinstance(lines, str) else lines)):
        cancel.check()
        language, read = language or Evidence(block).best, read + len(block)
        if read > MOST_CHARACTERS:
            raise InputError(f"A model can be trained on up to {MOST_CHARACTERS:,} characters.")
        sentences = "\n".join(filter(None, _SENTENCE_NUMBER.sub("", block).lstrip("\ufeff").splitlines())) + "\n"
        text = lower_case(unicodedata.normalize("NFC", sentences), language).replace("’", "'")
        characters.add(text)
        tokens = np.fromiter(map(numbers.__getitem__, _WORD_OR_GAP.findall(text)), np.int64)
        word_pairs.add(tokens[:-1], tokens[1:])
        if progress:
            progress(read)

    alphabet = Alphabet.of(characters.singles(), partial(lower_case, language=language))
    names, (first, second, counts) = list(numbers), word_pairs.totals()
    seen = np.bincount(first, counts, len(names)) * [name[0].isalpha() for name in names]
    total = max(seen.sum(), 1)
    # Good and Turing: the words seen once tell how much of other text will be new.
    shares = {name: (times - 0.5) / total for name, times in zip(names, seen.tolist(), strict=True) if times}
    unknown = max(np.count_nonzero(seen == 1) / total, LEAST_UNKNOWN_SHARE)
    cancel.check()
    lexicon, _ = build_lexicon(
        alphabet, language, shares, unknown, Pairs(names, first, second, counts, total), Conventions()
    )
    return alphabet, language, lexicon, characters.fit(alphabet)
