"""Fits confusions to one document by expectation-maximisation, since a scanner's errors repeat.

Each doubtful word is explained in every way that replaces one short stretch of it. A confusion gains weight as it
explains more *different* words, so that one name repeated a hundred times teaches nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel, signed
from minsum.text.alphabet import APOSTROPHE, SYMBOL_BITS, is_capital, symbol_of
from minsum.text.confusions import MOST_READ, Pair
from minsum.text.guarding import FIXED
from minsum.text.lexicon import IN_DICTIONARY, NO_WORD, Lexicon, follow_all, may_lead_on
from minsum.text.memo import claim_slot, memo_for
from minsum.text.model import TextModel
from minsum.text.table import SCRAMBLE
from minsum.text.tokens import Token

_EXPLANATION = np.dtype(
    [("key", "i8"), ("suspect", "i4"), ("start", "i4"), ("end", "i4"), ("meant", "i4"), ("gain", "f8")]
)
_DOUBTFUL, _LEAST_GAIN = 13.0, 5.0  # Nats: a suspect's cost, and how much less the word that explains it must cost.
_FEWEST_SUSPECTS, _MOST_EXPLANATIONS = 8, 24
_UNSEEN, _EACH_FURTHER_CHARACTER = 10.0, 1.5  # The cost of a confusion that no other word shows.
_SLOTS = 1 << 14
_DEAREST_FOR_TWO_LETTERS = 13.0  # Of a word in which two letters were meant. There are many such explanations to try.
_ROUNDS = 5
_LEAST_WORDS = 2.4  # The different words that a confusion must explain, each weighed by its chance.
_MOST_REPEATS = 6  # Of one word, that count towards a confusion's rate.
_DEAREST, _CHEAPEST = 6.5, 2.0
_MOST_LEARNT = 48
_SPECKS, _OTHER_SPECK = "'^%\"", 1.5
_LEAST_EXPOSURE = 60  # Occurrences granted to what was meant, so that a rare one does not look always misread.


class _Memo(NamedTuple):
    forms: Array
    counts: Array
    explanations: Array  # Their places count from the token's start.


def _new_memo() -> _Memo:
    return _Memo(
        np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.int64), np.empty((_SLOTS, _MOST_EXPLANATIONS), _EXPLANATION)
    )


def learn(
    model: TextModel, text: str, codes: Array, points: Array, tokens: Array, most_suspects: int
) -> dict[Pair, float]:
    """The cost of each confusion that stands out."""
    doubtful = np.flatnonzero(
        (tokens["cost"] > _DOUBTFUL) & tokens["novel"] & (tokens["guard"] != FIXED) & ~tokens["shouted"]
    )
    if len(doubtful) < _FEWEST_SUSPECTS:
        return {}
    _, firsts, repeats = np.unique(tokens["key"][doubtful], return_index=True, return_counts=True)
    step = -(-len(firsts) // most_suspects)
    found = _explain(model.lexicon, codes, points, tokens, doubtful[firsts[::step]], memo_for(model, _new_memo))
    if not len(found):
        return {}
    _, examples, kinds = np.unique(found["key"], return_index=True, return_inverse=True)
    meant = found["meant"][examples]
    lengths = (found["end"] - found["start"])[examples] + (meant >> SYMBOL_BITS > 0)
    unseen = np.exp(-_UNSEEN - _EACH_FURTHER_CHARACTER * (lengths - 1))[kinds]
    exposures = _exposures(symbol_of(codes), meant) / step + _LEAST_EXPOSURE

    suspects, odds = found["suspect"], np.exp(found["gain"])
    weights = np.minimum(repeats[::step], _MOST_REPEATS)[suspects]
    rates = unseen
    for _ in range(_ROUNDS):
        chances = rates * odds
        chances /= 1 + np.bincount(suspects, chances)[suspects]
        words = np.bincount(kinds, chances)
        rates = unseen + np.maximum(words[kinds] - chances - 0.5, 0) / exposures[kinds]  # By what the others show.
    costs = np.log(exposures / np.maximum(np.bincount(kinds, chances * weights), 1e-9))
    standing = np.flatnonzero((words >= _LEAST_WORDS) & (costs < _DEAREST + _EACH_FURTHER_CHARACTER * (lengths - 1)))

    learnt = {}
    for kind in standing[np.argsort(-words[standing])[:_MOST_LEARNT]]:
        example = found[examples[kind]]
        symbols = example["meant"] & (1 << SYMBOL_BITS) - 1, example["meant"] >> SYMBOL_BITS
        letters = "".join(model.symbols.characters[symbol] for symbol in symbols if symbol)
        learnt[text[example["start"] : example["end"]], letters] = max(float(costs[kind]), _CHEAPEST)
    return _with_other_specks(learnt)


def _with_other_specks(learnt: dict[Pair, float]) -> dict[Pair, float]:
    """A letter that is read as a character and a speck, as y is as 3', comes with other specks too, and with none."""
    likely: dict[Pair, float] = {}
    for (read, meant), cost in sorted(learnt.items(), key=lambda each: -each[1]):
        if (len(read) == 2 and read[1] in _SPECKS) or (len(read) == 1 and not read.isalpha()):
            likely |= {(read[0] + speck, meant): cost + _OTHER_SPECK for speck in ("", *_SPECKS)}
    return likely | learnt


@kernel
def _exposures(symbols: Array, meant: Array) -> Array:
    """How often the text has each of these symbols or pairs. A confusion with nothing meant can happen anywhere."""
    size = 1 + symbols.max()
    singles, pairs = np.zeros(1 << SYMBOL_BITS), np.zeros((256, 256), np.int32)
    for at in range(len(symbols) - 1):
        singles[symbols[at]] += 1
        pairs[symbols[at] & 255, symbols[at + 1] & 255] += 1
    singles[0] = singles[APOSTROPHE:size].sum() / math.e**2
    counts = np.empty(len(meant))
    for at in range(len(meant)):
        first, second = meant[at] & (1 << SYMBOL_BITS) - 1, meant[at] >> SYMBOL_BITS
        counts[at] = pairs[first & 255, second & 255] if second else singles[first]
    return counts


@inline
def _add_explanations(
    lexicon: Lexicon,
    codes: Array,
    points: Array,
    token: Token,
    start: int,
    node: int,
    meant: int,
    found: Array,
    count: int,
) -> int:
    """`node` is the token up to `start`, and then what was `meant`. Try each length for what was read in its place."""
    nodes, last_meant = lexicon.nodes, meant >> SYMBOL_BITS or meant
    quoted = token.end < len(codes) and symbol_of(codes[token.end]) == APOSTROPHE
    for end in range(start + 1, min(start + MOST_READ - (meant >> SYMBOL_BITS > 0), token.end + quoted) + 1):
        if symbol_of(codes[end - 1]) == last_meant or (end < token.end and not may_lead_on(nodes, node, codes[end])):
            continue
        if not meant and (end >= token.end or end - start > 1 or (start == token.start and not is_capital(codes[end]))):
            continue  # Endings and prefixes come and go in right words too.
        whole = follow_all(nodes, node, codes, end, token.end)
        word = nodes[whole].word if whole >= 0 else NO_WORD
        if word == NO_WORD or not lexicon.usage[word].marks & IN_DICTIONARY or count == len(found):
            continue
        gain = token.cost - token.surcharge - lexicon.words[word].cost
        # Whatever follows a word, as in notes.md, could be taken for an ending that makes a rarer word of it.
        stem = follow_all(nodes, 0, codes, token.start, start) if end >= token.end else -1
        stem = nodes[stem].word if stem >= 0 else NO_WORD
        if gain > _LEAST_GAIN and (stem == NO_WORD or lexicon.words[word].cost < lexicon.words[stem].cost):
            key = meant
            for at in range(start, end):
                key = key * SCRAMBLE + points[at]
            each = found[count]
            each.key, each.meant, each.gain = key * SCRAMBLE + meant, meant, gain
            each.start, each.end = start - token.start, end - token.start
            count += 1
    return count


@inline
def _explain_token(lexicon: Lexicon, codes: Array, points: Array, token: Token, found: Array) -> int:
    nodes, dearest = lexicon.nodes, token.cost - _LEAST_GAIN
    count = 0
    for start in range(token.start, token.end):
        node = follow_all(nodes, 0, codes, token.start, start)
        if node < 0:
            break
        count = _add_explanations(lexicon, codes, points, token, start, node, 0, found, count)
        for child in range(nodes[node].first, nodes[node].first + nodes[node].children):
            first = signed(nodes[child].symbol)
            if nodes[child].least > dearest:
                break
            if first == symbol_of(codes[start]):
                continue
            count = _add_explanations(lexicon, codes, points, token, start, child, first, found, count)
            for onward in range(nodes[child].first, nodes[child].first + nodes[child].children):
                if nodes[onward].least > min(dearest, _DEAREST_FOR_TWO_LETTERS):
                    break
                meant = first | signed(nodes[onward].symbol) << SYMBOL_BITS
                count = _add_explanations(lexicon, codes, points, token, start, onward, meant, found, count)
    return count


@kernel
def _explain(lexicon: Lexicon, codes: Array, points: Array, tokens: Array, suspects: Array, memo: _Memo) -> Array:
    found = np.empty(_MOST_EXPLANATIONS * len(suspects), _EXPLANATION)
    count = 0
    for suspect in range(len(suspects)):
        token = tokens[suspects[suspect]]
        following = points[token.end] if token.end < len(points) else 0  # It may be part of what was read.
        slot, new = claim_slot(memo.forms, token.form + SCRAMBLE * following * 2)
        if new:
            ways = _explain_token(lexicon, codes, points, token, memo.explanations[slot])
            memo.counts[slot] = ways if ways < _MOST_EXPLANATIONS else 0  # So short a word could be anything.
        for way in range(memo.counts[slot]):
            found[count] = memo.explanations[slot, way]
            found[count].suspect = suspect
            found[count].start += token.start
            found[count].end += token.start
            count += 1
    return found[:count]
