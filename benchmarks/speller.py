"""symspellpy at its best: word by word, leaving names alone. Run as a script, it mends a file to standard output."""

import re
import sys
from functools import cache
from importlib.resources import files
from pathlib import Path

from symspellpy import SymSpell, Verbosity

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")


@cache
def dictionary() -> SymSpell:
    speller = SymSpell(2, 7)
    speller.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)
    return speller


def _correct(match: re.Match[str]) -> str:
    word = match[0]
    if len(word) < 2 or not word.isalpha() or word.isupper() or (word[0].isupper() and match.start() > 0):
        return word
    found = dictionary().lookup(word.lower(), Verbosity.TOP, 2)
    if not found or found[0].distance == 0:
        return word
    return found[0].term.capitalize() if word[0].isupper() else found[0].term


def symspell(line: str) -> str:
    return _WORD.sub(_correct, line)


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8") as file:
        sys.stdout.writelines(map(symspell, file))
