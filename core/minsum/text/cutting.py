"""Cuts text into blocks of bounded size, at the same places however it arrives, and blocks into passages."""

import re
from collections.abc import Iterable, Iterator

BLOCK = 1 << 17
_LONGEST_PASSAGE = 400
_LINE = re.compile(r"[^\r\n]+")
_SENTENCE = re.compile(rf".{{1,{_LONGEST_PASSAGE}}}?(?:[.!?] |[。！？]|$)|.{{1,{_LONGEST_PASSAGE}}}")  # noqa: RUF001
_BOUNDARIES = tuple(map(re.compile, (r"\n\r?\n", r"\n(?<![-¬\u00ad]\n)|\r(?!\n)", r"\s", r"\W")))


def blocks(pieces: Iterable[str]) -> Iterator[str]:
    """Each ends at the first empty line after BLOCK characters or, failing one in as many again, at a line or word."""
    waiting: list[str] = []
    size = 0
    for piece in pieces:
        waiting.append(piece)
        size += len(piece)
        if size > 2 * BLOCK:
            text, start = "".join(waiting), 0
            while len(text) - start > 2 * BLOCK:
                found = (each.search(text, start + BLOCK, start + 2 * BLOCK) for each in _BOUNDARIES)
                end = next((each.end() for each in found if each), start + 2 * BLOCK)
                yield text[start:end]
                start = end
            waiting, size = [text[start:]], len(text) - start
    if size:
        yield "".join(waiting)


def passages(text: str) -> Iterator[tuple[int, int]]:
    """The span of each line or, in a long one, of each sentence."""
    for line in _LINE.finditer(text):
        if len(line[0]) <= _LONGEST_PASSAGE:
            yield line.span()
        else:
            yield from (sentence.span() for sentence in _SENTENCE.finditer(text, *line.span()))
