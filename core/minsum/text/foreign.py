"""Takes back the edits to lines that are plainly in another language."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from minsum.text import LANGUAGES
from minsum.text.blocks import passages
from minsum.text.identify import Evidence
from minsum.text.model import TextModel
from minsum.text.result import Edit

_UNLISTED = "another language"
# A line of no listed language has next to none of the model's common words, and many doubtful edits.
_LEAST_WORDS, _LEAST_SCORE_A_WORD, _MOST_EDITS_A_WORD, _LEAST_CONFIDENCE = 6, 0.6, 0.2, 0.7

_evidence = lru_cache(2048)(Evidence)  # While someone types, all lines but one are as they were.
forget_lines = _evidence.cache_clear


def _by_passage(text: str, edits: list[Edit]) -> Iterator[tuple[str, list[Edit]]]:
    at = 0
    for start, end in passages(text) if edits else ():
        first = at
        while at < len(edits) and edits[at].start < end:
            at += 1
        if at > first:
            yield text[start:end], edits[first:at]


def _is_unlisted(evidence: Evidence, line: str, edits: list[Edit], language: str) -> bool:
    words = evidence.word_count
    if words < _LEAST_WORDS or evidence.score(language) > _LEAST_SCORE_A_WORD * words:
        return False
    many = len(edits) > _MOST_EDITS_A_WORD * len(line.split())
    return many and sum(edit.confidence for edit in edits) < _LEAST_CONFIDENCE * len(edits)


def spare_other_languages(text: str, edits: list[Edit], model: TextModel) -> tuple[list[Edit], str]:
    """The edits that stand, and a hint if any text is in another language."""
    own, whole, others, kept = model.language, Evidence(text), Counter[str](), list[Edit]()
    usual = whole.best if whole.plainly_prefers(whole.best, own) else own
    if usual != own:
        others[LANGUAGES[usual]] += 1
    for line, its_edits in _by_passage(text, edits):
        evidence = _evidence(line)
        if evidence.plainly_prefers(evidence.best, own):
            others[LANGUAGES[evidence.best]] += 1
        elif usual != own and not evidence.plainly_prefers(own, usual):
            others[LANGUAGES[usual]] += 1
        elif model.decoder == "words" and _is_unlisted(evidence, line, its_edits, own):
            others[_UNLISTED] += 1
        else:
            kept += its_edits
    if not others:
        return kept, ""
    part = "This text" if usual != own and not kept else "Some of this text"
    return kept, f"{part} looks like {others.most_common(1)[0][0]}, so it was left alone."
