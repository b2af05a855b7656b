"""Seeded corruption of text, and the two scores for mending it."""

import random
import re

from rapidfuzz.distance import Levenshtein

from minsum.text.alphabet import neighbouring_keys

LATIN = "abcdefghijklmnopqrstuvwxyz"
ALPHABETS = {"en": LATIN, "de": LATIN + "äöüß", "ru": "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"}


def alphabet(language: str) -> str:
    """Korean: the 2,350 syllables of KS X 1001. Chinese: Big5's 5,401 common characters."""
    if language == "ko":
        return "".join(bytes((a, b)).decode("euc_kr") for a in range(0xB0, 0xC9) for b in range(0xA1, 0xFF))
    if language == "zh":
        codes = (code for code in range(0xA440, 0xC67F) if 0x40 <= code & 255 <= 0x7E or 0xA1 <= code & 255 <= 0xFE)
        return "".join(code.to_bytes(2, "big").decode("big5") for code in codes)
    return ALPHABETS[language]


def _like(new: str, old: str) -> str:
    return new.upper() if old.isupper() and len(new.upper()) == 1 else new


def substitute(lines: list[str], language: str, seed: int = 0, share: float = 0.05) -> list[str]:
    """Each letter or space becomes another letter with this chance."""
    rng, letters = random.Random(f"substitute {language} {share} {seed}"), alphabet(language)

    def hit(old: str) -> str:
        if not (old.isalpha() or old == " ") or rng.random() >= share:
            return old
        while (new := rng.choice(letters)) == old.lower():
            pass
        return _like(new, old)

    return ["".join(map(hit, line)) for line in lines]


def typing(lines: list[str], language: str, seed: int = 0, share: float = 0.15) -> list[str]:
    """This share of the words gets a neighbouring key for or beside a letter, loses a letter, or swaps two."""
    rng, near = random.Random(f"typing {language} {share} {seed}"), neighbouring_keys(language)

    def slip(match: re.Match[str]) -> str:
        word = match[0]
        if rng.random() >= share:
            return word
        while True:
            at, kind = rng.randrange(len(word)), rng.randrange(4)
            key, beside = rng.choice(near.get(word[at].lower()) or ALPHABETS[language]), at + rng.randrange(2)
            new = (
                word[:at] + _like(key, word[at]) + word[at + 1 :],
                word[:at] + word[at + 1 :],
                word[:beside] + key + word[beside:],
                word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :],
            )[kind]
            if new and new != word:
                return new

    return [re.sub(r"[^\W\d_]+", slip, line) for line in lines]


def _distance(first: list[str], second: list[str]) -> int:
    return sum(Levenshtein.distance(a, b) for a, b in zip(first, second, strict=True))


def errors_removed(output: list[str], noisy: list[str], clean: list[str]) -> float:
    """1 is perfect, 0 is doing nothing, and below 0 is harm."""
    return 1 - _distance(output, clean) / _distance(noisy, clean)


def damage(output: list[str], clean: list[str]) -> float:
    return _distance(output, clean) / sum(map(len, clean))


def half_of(lines: list[str], half: int | None) -> list[str]:
    """Settings are tuned on half 0. With None, all of them."""
    middle = len(lines) // 2
    return lines if half is None else lines[middle:] if half else lines[:middle]
