"""Readings by confusions: a few characters that stand for a few others, as rn for m. Costs are in nats."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, kernel, signed
from minsum.text.alphabet import APOSTROPHE, COMMA, DIGIT, FIRST_LETTER, SPACE, Alphabet, is_capital, symbol_of
from minsum.text.guarding import FIXED
from minsum.text.lexicon import LONGEST_WORD, MISSPELT, NO_WORD, Lexicon, follow, pair_cost
from minsum.text.scripts import INSERT, MOST_CHANGES, REMOVE, REPLACE, change_count, extended
from minsum.text.slips import BRANCH, push
from minsum.text.states import LEARNT, LOOKALIKE, STATE, add_join, add_state
from minsum.text.tokens import BAR, Token, are_lone_marks
from minsum.text.typed import word_cost

MOST_READ, MOST_MEANT = 3, 2  # Characters on each side of a confusion.
Pair = tuple[str, str]  # As it was read, and as it was meant.

# By cost, each as read:meant. They are set by judgement, guided by Tesseract's rates with 7% of words wrong.
_USUAL = {
    2.0: "|:i",
    3.0: "i:l 1:i m:rn",
    4.0: ";:' l:i rn:m 1:l I:l 0:o J:l",
    5.0: "t:l T:i T:i' f:i f:i' {:i [:i n:ri n:rt n:tt li:h ii:u cl:d vv:w U:ll ti:ll si:al H:li im:un hi:lu",
    5.5: "e:o e:a s:a c:e e:c u:n n:u a:u j:l f:l !:l !:i ]:l |:l T:l t:s t:f f:t 5:s $:s é:e in:m ni:m ri:n a:st B:e",
    6.0: "b:h h:b m:ra m:rr m:ro m:in m:nt ni:ra t:c n:r f:r x:s t:r w:v v:y y:v o:c @:a",
    7.0: "o:e a:e o:a a:o a:n o:n o:u u:a m:n n:m r:t l:t ii:n 8:s 3:e 4:a 9:g 6:b /:l d:cl h:li m:ni m:ur c:d g:s a:s",
}
# People lose a ß however clean the text is, so these count as learnt.
_SHARP_S = {(vowel, vowel + "ß"): 3.0 for vowel in "aeiouäöü"}
_ANY_FOR_MARK = 8.0  # A stray mark for any letter, or for none.
_HYPHEN = ord("-")
_SPACE_IN_CONFUSION = 4.0  # Or a hyphen, as the tail of a y becomes.
_INNER_CAPITAL = 1.5
_OFTEN_FOLLOWS, _MANY_BARS = -0.5, 0.4
_MEANT_MARKS = tuple(b")]=<>&/")  # These are too often meant, as in (re)bind, to stand for just any letter.
_DOUBTFUL, _RARE = 9.5, 13.0  # A token is searched only if it costs more than this: in noisy text, and in other text.
_GARBLED, _GARBLED_IN_A_SCAN, _LONE_IN_CLEAN_TEXT = 4.0, 0.002, 6.0
_UNLISTED_IF_NOISY = 0.01
_MARGIN = 3.0
_USUAL_IN_CLEAN_TEXT = 3.0  # About how much more a confusion that was not learnt will cost, once the noise is known.
_MOST_STATES, _MOST_BRANCHES = 32, 512
_SLOTS = 256
_RULE = np.dtype(
    [("read", "u4", MOST_READ), ("length", "i4"), ("meant", "i4", MOST_MEANT), ("cost", "f4"), ("learnt", "?")],
    align=True,
)


class Rules(NamedTuple):
    rules: Array
    starts: Array  # Those that begin with the code point p are rules[starts[p % _SLOTS] : starts[p % _SLOTS + 1]].
    scanned: bool


class Confusions:
    """The usual ones, and those that were `learnt`, each with its cost."""

    def __init__(self, alphabet: Alphabet, language: str, learnt: Mapping[Pair, float]) -> None:
        usual = {pair: cost for cost, line in _USUAL.items() for pair in _pairs_in(line)}
        # Whether it has learnt what only a scanner does.
        self.scanned = any(not read.isalpha() or len(read) > len(meant) > 0 for read, meant in learnt)
        learnt = _SHARP_S | dict(learnt) if language == "de" else learnt
        costs = {pair: cost for pair, cost in usual.items() if "?" not in alphabet.folded(pair[1])} | dict(learnt)
        self.pairs = sorted(costs, key=lambda pair: ord(pair[0][0]) % _SLOTS)
        rules = np.zeros(len(self.pairs), _RULE)
        for rule, (read, meant) in zip(rules, self.pairs, strict=True):
            rule["read"][: len(read)], rule["length"] = list(map(ord, read)), len(read)
            rule["meant"][: len(meant)] = alphabet.encode(meant)
            rule["cost"], rule["learnt"] = costs[read, meant], (read, meant) in learnt
        self._letter_i = int(alphabet.encode("i")[0])
        self._rules = Rules(rules, np.searchsorted(rules["read"][:, 0] % _SLOTS, np.arange(_SLOTS + 1)), self.scanned)

    def states(self, lexicon: Lexicon, codes: Array, points: Array, tokens: Array) -> Array:
        unlisted = np.count_nonzero((tokens["word"] == NO_WORD) & ~tokens["capital"] & (tokens["cost"] > _RARE))
        doubtful = _DOUBTFUL if self.scanned or unlisted > _UNLISTED_IF_NOISY * len(tokens) else _RARE
        lone = are_lone_marks(tokens)
        garbled = np.count_nonzero((tokens["best"] + _GARBLED < tokens["cost"]) & ~tokens["capital"])
        if not self.scanned and garbled < max(2, _GARBLED_IN_A_SCAN * len(tokens)):
            tokens["surcharge"][lone] += _LONE_IN_CLEAN_TEXT
        searched = np.where(lone, _may_be_pronouns(lexicon, points, tokens, self._letter_i), tokens["cost"] > doubtful)
        return _find_states(
            lexicon, self._rules, codes, points, tokens, np.flatnonzero(searched & (tokens["guard"] != FIXED))
        )


def _pairs_in(line: str) -> list[Pair]:
    return [(read, meant) for read, _, meant in (each.rpartition(":") for each in line.split())]


@inline
def _fits(rule: Token, points: Array, at: int, end: int) -> bool:
    fits = at + rule.length <= end
    for place in range(rule.length):
        fits = fits and points[at + place] == rule.read[place]
    return bool(fits)


@inline
def _push_confusions(
    nodes: Array,
    rules: Rules,
    codes: Array,
    points: Array,
    token: Token,
    reach: int,
    stack: Array,
    top: int,
    branch: tuple[int, int, int, float, int],
) -> int:
    """A branch's `slips` counts its confusions that were not learnt."""
    node, at, usual, cost, script = branch
    place, slot = at - token.start, points[at] % _SLOTS
    for number in range(rules.starts[slot], rules.starts[slot + 1]):
        rule, onward = rules.rules[number], node
        if _fits(rule, points, at, reach):
            for code in rule.meant:
                onward = follow(nodes, onward, code) if code and onward >= 0 else onward
            if onward >= 0:
                longer = extended(script, REPLACE, place, number)
                top = push(stack, top, onward, at + rule.length, usual + (not rule.learnt), cost + rule.cost, longer)
    stray = COMMA <= symbol_of(codes[at]) <= DIGIT and signed(points[at]) not in _MEANT_MARKS
    if stray and at < token.end and 0 < place < token.end - token.start - 1:
        cost += _ANY_FOR_MARK
        top = push(stack, top, node, at + 1, usual + 1, cost, extended(script, REMOVE, place, 0))
        for child in range(nodes[node].first, nodes[node].first + nodes[node].children):
            longer = extended(script, INSERT, place, nodes[child].symbol)
            top = push(stack, top, child, at + 1, usual + 1, cost, longer)
    return top


@inline
def _add_readings(
    lexicon: Lexicon,
    rules: Rules,
    codes: Array,
    points: Array,
    tokens: Array,
    number: int,
    stack: Array,
    states: Array,
    count: int,
) -> int:
    """Walk the trie and the token together. A reading may run on over a quotation mark, or into the next token."""
    nodes, token, following = lexicon.nodes, tokens[number], tokens[min(number + 1, len(tokens) - 1)]
    end = token.end
    reach = end + (end < len(codes) and symbol_of(codes[end]) == APOSTROPHE)
    joinable = (
        rules.scanned
        and following.start == reach + 1
        and (codes[reach] == SPACE or points[reach] == _HYPHEN)
        and following.guard != FIXED
    )
    joinable = joinable and following.end - token.start < LONGEST_WORD
    limit, most = min(token.cost, token.best + _MARGIN) + _MARGIN, count + _MOST_STATES
    top = 0
    for root in lexicon.roots:
        top = push(stack, top, root, token.start, 0, 0.0, 0)
    while top and count < most:
        top -= 1
        entry = stack[top]
        node, at, usual, cost, script = entry.node, entry.at, entry.slips, entry.cost, entry.script
        across = at > reach
        stop = following.end if across else end
        while node >= 0 and cost + nodes[node].least < limit + following.cost * joinable:
            if at >= stop:
                word, cause = nodes[node].word, LOOKALIKE if usual else LEARNT
                total = cost + token.surcharge + word_cost(lexicon, codes, token, token.start, max(word, 0))
                mended = script > 0 and word != NO_WORD and not lexicon.usage[word].marks & MISSPELT
                if mended and across:
                    count = add_join(states, count, number, cause, usual, script, word, total)
                elif mended and word != token.word and total < limit:
                    count = add_state(states, count, number, cause, usual, script, word, word, total)
                    limit = min(limit, total + _MARGIN + _USUAL_IN_CLEAN_TEXT * usual)
                if joinable and at == reach and script and not usual and change_count(script) < MOST_CHANGES:
                    spaceless = extended(script, REMOVE, at - token.start, 0)
                    top = push(stack, top, node, at + 1, usual, cost + _SPACE_IN_CONFUSION, spaceless)
                break
            if change_count(script) < MOST_CHANGES:
                branch = node, at, usual, cost, script
                top = _push_confusions(nodes, rules, codes, points, token, max(stop, reach), stack, top, branch)
            cost += _INNER_CAPITAL * (
                is_capital(codes[at]) and nodes[node].symbol >= FIRST_LETTER and not token.shouted
            )
            node, at = follow(nodes, node, codes[at]), at + 1
    return count


@kernel
def _may_be_pronouns(lexicon: Lexicon, points: Array, tokens: Array, letter_i: int) -> Array:
    """The lone bars and 1s that may be an I, since they come before a word that often follows I.

    If many of a text's bars do, any before a word may be.
    """
    node = follow(lexicon.nodes, 0, letter_i)
    pronoun = lexicon.nodes[node].word if node >= 0 else NO_WORD
    likely, bars = np.zeros(len(tokens), np.bool_), np.zeros(len(tokens), np.bool_)
    for number in range(len(tokens) - 1):
        token, following = tokens[number], tokens[number + 1]
        if token.odd and token.end - token.start == 1 and following.follows and following.word != NO_WORD:
            bars[number] = points[token.start] == BAR
            pairing = pair_cost(lexicon, pronoun, lexicon.usage[following.word].first)
            likely[number] = pairing < _OFTEN_FOLLOWS and not following.capital
    confirmed = np.count_nonzero(likely & bars)
    return likely | bars if confirmed > max(1, _MANY_BARS * np.count_nonzero(bars)) else likely


@kernel
def _find_states(lexicon: Lexicon, rules: Rules, codes: Array, points: Array, tokens: Array, searched: Array) -> Array:
    states, stack = np.empty(len(tokens) + 2 * _MOST_STATES, STATE), np.empty(_MOST_BRANCHES, BRANCH)
    count = 0
    for number in searched:
        if count + 2 * _MOST_STATES > len(states):
            states = np.concatenate((states, states))
        count = _add_readings(lexicon, rules, codes, points, tokens, number, stack, states, count)
    return states[:count].copy()
