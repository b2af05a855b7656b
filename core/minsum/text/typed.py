"""What a token costs as it stands. Costs are in nats, and the same in every language."""

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, lean_kernel
from minsum.text.alphabet import APOSTROPHE, BREAK, DIGIT, FIRST_LETTER, is_capital, second_of, symbol_of
from minsum.text.lexicon import IN_DICTIONARY, MISSPELT, NO_WORD, PREFIX, SUFFIX, Lexicon, follow, follow_all
from minsum.text.spelling import WORD_START, spell_on
from minsum.text.tokens import Token

PARTS = 3.0  # For each break in l'homme or camelCase.
_RARE_WORD = 14.0
_RARE_SLOPE = 0.2  # A list's rarest entries are often misspellings, and so rarer as intended words.
_CHEAPEST_NAME = 8.0
_NEW_ENDING = 3.0
_NAME_SPELLING, _NAME_BONUS = 0.9, 1.0  # Names come from all languages, and are missing from lists more often.
_COMMONEST_STEM, _AFFIX, _SHORTEST_STEM = 12.5, 5.0, 4
_WELL_FORMED = 0.5
_LONE_DIGIT, _LONE_MARK = 7.0, 10.5
_A_DIGIT, _A_MARK = 5.0, 9.0  # In a token that also has letters.


@inline
def word_cost(lexicon: Lexicon, codes: Array, token: Token, start: int, word: int) -> float:
    """Of a listed word that begins at `start`."""
    entry = lexicon.words[word]
    cost: float = entry.cost + _RARE_SLOPE * max(0.0, entry.cost - _RARE_WORD)
    if is_capital(codes[start]) and not (start == token.start and token.opens_sentence):
        # A name, which the commonest words seldom are, and which no dictionary need list.
        return max(cost, _CHEAPEST_NAME if token.end - token.start > 1 and not token.shouted else 0.0)
    return cost + float(entry.doubt)


@inline
def _marks_at(lexicon: Lexicon, node: int) -> int:
    return int(lexicon.usage[lexicon.nodes[node].word].marks) if node >= 0 and lexicon.nodes[node].word >= 0 else 0


@inline
def _derived_cost(lexicon: Lexicon, codes: Array, start: int, end: int) -> float:
    """As a dictionary's word with a prefix or a suffix."""
    nodes, head, cheapest = lexicon.nodes, 0, np.inf
    for cut in range(start + 1, end):
        head = follow(nodes, head, codes[cut - 1]) if head >= 0 else head
        prefixed = _marks_at(lexicon, head) & PREFIX and end - cut > _SHORTEST_STEM
        stemmed = _marks_at(lexicon, head) & IN_DICTIONARY and cut - start >= _SHORTEST_STEM
        tail = follow_all(nodes, 0, codes, cut, end) if prefixed or stemmed else -1
        if prefixed and _marks_at(lexicon, tail) & IN_DICTIONARY:
            cheapest = min(cheapest, lexicon.words[nodes[tail].word].cost)
        if stemmed and _marks_at(lexicon, tail) & SUFFIX:
            cheapest = min(cheapest, lexicon.words[nodes[head].word].cost + _NEW_ENDING)
    return max(cheapest, _COMMONEST_STEM) + _AFFIX


@lean_kernel
def _one_word(lexicon: Lexicon, codes: Array, token: Token, start: int, end: int) -> tuple[int, float]:
    """Some letters as a listed word, a listed stem with an affix or a new ending, or a new word."""
    word, cost = NO_WORD, np.inf
    for root in lexicon.roots:
        node = follow_all(lexicon.nodes, root, codes, start, end)
        if node >= 0 and lexicon.nodes[node].word != NO_WORD:
            word = lexicon.nodes[node].word
            cost = min(cost, word_cost(lexicon, codes, token, start, word))
    if cost < _RARE_WORD or (word != NO_WORD and lexicon.usage[word].marks & MISSPELT):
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
    derived = _derived_cost(lexicon, codes, start, end)
    if derived < np.inf and word != NO_WORD:  # That it is both listed and well formed leaves no doubt.
        derived = min(derived, lexicon.words[word].cost - _WELL_FORMED)
    cost = min(cost, derived)
    return word, min(cost, stem + spelt + _NEW_ENDING, new + lexicon.unknown[0])


@lean_kernel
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
    if token.seam:  # The hyphen at the line's end may belong to the word.
        seam = token.start + token.seam
        halves = (
            _one_word(lexicon, codes, token, token.start, seam)[1]
            + _one_word(lexicon, codes, token, seam, token.end)[1]
        )
        whole = min(whole, halves)
    return word, whole


@inline
def odd_cost(lexicon: Lexicon, codes: Array, token: Token) -> float:
    """Its runs of letters as words, and its other characters."""
    if token.end - token.start == 1:
        return _LONE_DIGIT if codes[token.start] == DIGIT else _LONE_MARK
    cost, start = 0.0, token.start
    for at in range(token.start, token.end + 1):
        if at == token.end or symbol_of(codes[at]) < FIRST_LETTER:
            cost += _one_word(lexicon, codes, token, start, at)[1] if at > start else 0.0
            cost += 0.0 if at == token.end else _A_DIGIT if symbol_of(codes[at]) == DIGIT else _A_MARK
            start = at + 1
    return cost
