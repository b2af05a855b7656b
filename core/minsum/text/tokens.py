"""A run of letters, and what it costs as it stands. Costs are in nats, and the same in every language."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, lean_kernel
from minsum.text.alphabet import (
    APOSTROPHE,
    BREAK,
    COMMA,
    DIGIT,
    OPENING,
    OTHER,
    SPACE,
    is_capital,
    second_of,
    symbol_of,
)
from minsum.text.lexicon import NO_WORD, Lexicon, follow, follow_all
from minsum.text.spelling import WORD_START, spell_on

PARTS = 3.0  # For each break in l'homme or camelCase.
_RARE_WORD = 14.0
_RARE_SLOPE = 0.2  # A list's rarest entries are often misspellings, and so rarer as intended words.
_CHEAPEST_NAME = 8.0
_NEW_ENDING = 3.0
_NAME_SPELLING, _NAME_BONUS = 0.9, 1.0  # Names come from all languages, and are missing from lists more often.
_IN_OPENER, _IN_LONE_LETTER, _IN_NAME, _IN_ACRONYM = 0.5, 0.5, 0.75, 6.0  # Added to each change.


class Token(NamedTuple):
    start: int
    end: int
    opens_sentence: bool
    after_comma: bool  # With no space between, which its first letter may stand for.
    shouted: bool
    surcharge: float  # On each change.


@inline
def token_at(codes: Array, start: int, end: int, opens_sentence: bool, surcharge: float) -> Token:
    length, shouted = end - start, end - start > 1
    for at in range(start, end):
        shouted &= is_capital(codes[at]) or symbol_of(codes[at]) == APOSTROPHE
    if is_capital(codes[start]):
        acronym = length == 1 or (shouted and length < 6)
        surcharge += _IN_ACRONYM if acronym else _IN_OPENER if opens_sentence else _IN_NAME
    before, after = codes[start - 1] if start else SPACE, codes[end] if end < len(codes) else BREAK
    fenced = OPENING <= before <= APOSTROPHE and (length < 3 or before == OTHER)
    if length < 4 and (fenced or after == OTHER or (length < 3 and start > 1 and codes[start - 2] == DIGIT)):
        surcharge += _IN_ACRONYM  # Half of wi-fi, (b), or a unit.
    elif length == 1:
        surcharge += _IN_ACRONYM if after > BREAK else _IN_LONE_LETTER  # p. 4, or the x of a sum.
    after_comma = start > 1 and codes[start - 1] == COMMA and codes[start - 2] != SPACE and length > 1
    return Token(start, end, opens_sentence, after_comma, shouted, surcharge)


@inline
def word_cost(lexicon: Lexicon, codes: Array, token: Token, start: int, word: int) -> float:
    """Of a listed word that begins at `start`."""
    entry = lexicon.words[word]
    cost: float = entry.cost + _RARE_SLOPE * max(0.0, entry.cost - _RARE_WORD)
    if is_capital(codes[start]) and not (start == token.start and token.opens_sentence):
        # A name, which the commonest words seldom are, and which no dictionary need list.
        return max(cost, _CHEAPEST_NAME if token.end - token.start > 1 and not token.shouted else 0.0)
    return cost + float(entry.doubt)


@lean_kernel
def _one_word(lexicon: Lexicon, codes: Array, token: Token, start: int, end: int) -> tuple[int, float]:
    """Some letters as a listed word, a listed stem with a new ending, or a new word."""
    word, cost = NO_WORD, np.inf
    for root in lexicon.roots:
        node = follow_all(lexicon.nodes, root, codes, start, end)
        if node >= 0 and lexicon.nodes[node].word != NO_WORD:
            word = lexicon.nodes[node].word
            cost = min(cost, word_cost(lexicon, codes, token, start, word))
    if cost < _RARE_WORD:
        return word, cost
    spelt, history, node, stem = 0.0, WORD_START, 0, np.inf
    for at in range(start, end + 1):
        code = codes[at] if at < end else BREAK
        if node >= 0:
            if at - start >= 4 and end - at <= 3:
                stem = min(stem, max(lexicon.nodes[node].least, _RARE_WORD) - spelt)
            node = follow(lexicon.nodes, node, code)
        for symbol in (symbol_of(code), second_of(code)):
            if symbol:
                step, history = spell_on(lexicon.spelling, history, symbol)
                spelt += step
    new = _NAME_SPELLING * spelt - _NAME_BONUS if is_capital(codes[start]) else spelt
    return word, min(cost, stem + spelt + _NEW_ENDING, new + lexicon.unknown[0])


@inline
def as_typed(lexicon: Lexicon, codes: Array, token: Token) -> tuple[int, float]:
    """The token's word if it is listed, and its cost as one word or in parts."""
    word, whole = _one_word(lexicon, codes, token, token.start, token.end)
    start, parts = token.start, 0.0
    for at in range(token.start + 1, token.end):
        elided = symbol_of(codes[at]) == APOSTROPHE
        if elided or (at > start and is_capital(codes[at]) and not is_capital(codes[at - 1])):
            parts += _one_word(lexicon, codes, token, start, at)[1] + PARTS
            start = at + elided
    if start > token.start:
        whole = min(whole, parts + _one_word(lexicon, codes, token, start, token.end)[1])
    return word, whole
