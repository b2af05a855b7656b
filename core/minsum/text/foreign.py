"""Finds the lines that are plainly in another language."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from minsum.text import LANGUAGES
from minsum.text.cutting import passages
from minsum.text.identify import Evidence
from minsum.text.model import TextModel

_UNLISTED = "another language"
# A line of no listed language has next to none of the model's common words, and many doubtful edits.
_LEAST_WORDS, _LEAST_SCORE_A_WORD, _MOST_EDITS_A_WORD, _LEAST_CONFIDENCE = 6, 0.6, 0.2, 0.7
_WORTH_A_HINT, _CHARACTERS_A_HINT = 40, 100  # Words. In a long text, a few lines of names can look like any language.


@lru_cache(2048)  # While someone types, all lines but one are as they were.
def _judged(line: str, own: str, usual: str) -> tuple[str, int, bool]:
    """The other language that a line is in, if any, its number of words, and whether it lacks common ones."""
    evidence, name = Evidence(line), ""
    if evidence.plainly_prefers(evidence.best, own):
        name = LANGUAGES[evidence.best]
    elif usual != own and not evidence.plainly_prefers(own, usual):
        name = LANGUAGES[usual]
    words = evidence.word_count
    return name, words, words >= _LEAST_WORDS and evidence.score(own) <= _LEAST_SCORE_A_WORD * words


forget_lines = _judged.cache_clear


def _by_passage(text: str, places: list[int]) -> Iterator[tuple[tuple[int, int], slice]]:
    """Those that hold some of the places, and which."""
    first = 0
    while first < len(places):
        line_start = text.rfind("\n", 0, places[first]) + 1
        line_end = text.find("\n", places[first]) % (len(text) + 1)  # The text's end, if there is none.
        for start, end in passages(text[line_start:line_end]):
            last = bisect_left(places, line_start + end, first)
            if last > first:
                yield (line_start + start, line_start + end), slice(first, last)
            first = last
        first = bisect_right(places, line_end, first)


def _has_many_doubts(line: str, confidences: list[float]) -> bool:
    many = len(confidences) > _MOST_EDITS_A_WORD * len(line.split())
    return many and sum(confidences) < _LEAST_CONFIDENCE * len(confidences)


def other_languages(
    text: str, places: list[int], confidences: list[float], model: TextModel
) -> tuple[list[tuple[int, int]], str]:
    """The spans to leave alone, among those where changes are proposed at these places, and a hint if it matters."""
    own, whole = model.language, Evidence(text)
    usual = whole.best if whole.plainly_prefers(whole.best, own) else own
    spans, any_kept = [], False
    others = Counter({LANGUAGES[usual]: _WORTH_A_HINT} if usual != own else {})  # Words in each.
    for (start, end), changes in _by_passage(text, places):
        line = text[start:end]
        name, words, lacks_common_words = _judged(line, own, usual)
        if (
            not name
            and lacks_common_words
            and model.decoder == "words"
            and _has_many_doubts(line, confidences[changes])
        ):
            name = _UNLISTED
        if name:
            spans.append((start, end))
            others[name] += words * (words >= _LEAST_WORDS)
        any_kept |= not name
    if max(others.values(), default=0) < min(_WORTH_A_HINT, max(1, len(text) // _CHARACTERS_A_HINT)):
        return spans, ""
    name = others.most_common(1)[0][0]
    if usual != own and not any_kept:
        return spans, f"This text looks like {name}, so it was left alone. Choose that language to mend it."
    return spans, f"Some of this text looks like {name}, so it was left alone."
