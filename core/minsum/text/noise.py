"""The paper's noise, for trying the decoders out."""

import numpy as np

from minsum.text.alphabet import FIRST_LETTER, SPACE
from minsum.text.model import TextModel

_USUAL_LETTERS = 26  # Of an alphabet whose tail is letters from loan words.


def corrupt(text: str, model: TextModel, share: float, seed: int = 0) -> str:
    """Each letter or space becomes a random letter with this chance. A higher share keeps a lower one's errors."""
    letters, symbols = (
        model.alphabet[: _USUAL_LETTERS if model.decoder == "words" else None],
        model.symbols.symbols(text),
    )
    chances, picks = np.random.default_rng(seed).random((2, len(text)))
    characters = list(text)
    for place in np.flatnonzero((chances < share) & ((symbols == SPACE) | (symbols >= FIRST_LETTER))).tolist():
        letter = letters[int(picks[place] * len(letters))]
        characters[place] = letter.upper()[0] if text[place].isupper() else letter
    return "".join(characters)
