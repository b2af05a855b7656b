"""What one run of letters may have been meant as: the states of its variable, and their costs in nats.

The search walks the trie and the letters together, a word at a time. Where a word ends inside the run, the cheapest
reading so far is kept as an *opening* for the next. A branch is given up once its slips and the cheapest word under it
cost more than the best reading by a margin that context could not make up. Words with one slip come first, and leave
little room for those with two or three.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, lean_kernel, signed
from minsum.text.alphabet import APOSTROPHE, SPACE, is_capital, symbol_of
from minsum.text.lexicon import ELIDED, LONGEST_WORD, MISSPELT, NO_WORD, Lexicon, follow, follow_all, pair_cost
from minsum.text.scripts import INSERT, MOST_CHANGES, REPLACE, change_count, extended
from minsum.text.slips import (
    BRANCH,
    EXTRA_SPACE,
    KEY_FOR_SPACE,
    MISSED_APOSTROPHE,
    MISSED_SPACE,
    SWAPPED_KEYS,
    Branch,
    branch_out,
    push,
)
from minsum.text.tokens import Token
from minsum.text.typed import PARTS, as_typed, word_cost

MOST_READINGS = 6
READING = np.dtype([("script", "i8"), ("first", "i4"), ("last", "i4"), ("cost", "f4")], align=True)
_MOST_BRANCHES = 16384
_SAME_WORD = -2  # In place of a reading's last word: the next one continues it as a compound.

_FURTHER_CHANGE = 1.5
_INNER_CAPITAL = 5.75
_RARE_NAME, _SPLIT_NAME = 12.0, 2.0
_AFTER_COMMA = 3.0  # A comma is nearly always followed by a space.
_CHEAPEST_PART, _DEAREST_PART, _FURTHER_PART = 9.0, 12.0, 2.5
_RARE_SCRAP, _SCRAP = 8.0, 4.0
_LONG_COMPOUND = 8  # Letters, after which a part of three may end it.

# What keeps the search short.
_MARGIN_WITH_PAIRS, _MARGIN, _TIGHTER_FOR_MORE_SLIPS = 5.0, 3.0, 2.5
_EARLIEST_SLIPS = 0, 2, 5  # In a word. Near its root the trie is nearly full.
_DEAREST_OPENINGS, _OPENING_A_LETTER = (14.0, 7.0), 1.5  # For one slip after it, and for more.
_LEAST_REST, _REST_A_LETTER = 12.0, 0.6


class Workbench(NamedTuple):
    stack: Array
    openings: Array  # [letters read, changes made]


def new_workbench() -> Workbench:
    return Workbench(np.empty(_MOST_BRANCHES, BRANCH), np.empty((LONGEST_WORD + 1, MOST_CHANGES + 1), READING))


@inline
def set_reading(reading: Any, script: int, first: int, last: int, cost: float) -> None:
    reading.script, reading.first, reading.last, reading.cost = script, first, last, cost


@inline
def _record(readings: Array, script: int, first: int, last: int, cost: float) -> None:
    """Add a reading in place of the dearest, or add its chance to the same one reached by another way."""
    dearest = 1
    if not script:  # A compound.
        readings[0].cost = min(readings[0].cost, cost)
        return
    for at in range(1, len(readings)):
        other = readings[at]
        if other.cost < np.inf and other.first == first and other.last == last:
            either = min(cost, other.cost) - math.log1p(math.exp(-abs(cost - other.cost)))
            set_reading(other, script if cost < other.cost else other.script, first, last, either)
            return
        if other.cost > readings[dearest].cost:
            dearest = at
    if cost < readings[dearest].cost:
        set_reading(readings[dearest], script, first, last, cost)


@inline
def _offer(openings: Array, place: int, script: int, first: int, last: int, cost: float) -> None:
    if cost < openings[place, change_count(script)].cost:
        set_reading(openings[place, change_count(script)], script, first, last, cost)


@inline
def _part_cost(own: float, letters: int, slips: int) -> float:
    """In a compound. The commonest words form none, and stems that are rare alone form many."""
    return max(_CHEAPEST_PART, min(own, _DEAREST_PART) if letters > 4 and not slips else own)


@inline
def _scrap_cost(own: float, letters: int) -> float:
    """A list has every pair of letters, but a run of letters is seldom a word and such a scrap."""
    return _SCRAP * (letters < 3 and own > _RARE_SCRAP)


@inline
def _open_next(
    lexicon: Lexicon, codes: Array, token: Token, start: int, branch: Branch, first: int, own: float, openings: Array
) -> None:
    """A word that costs `own` ends inside the token: at an apostrophe, in a compound, or for want of a space."""
    node, at, slips, cost, script = branch
    word, place = lexicon.nodes[node].word, at - token.start
    if symbol_of(codes[at]) == APOSTROPHE:
        _offer(openings, place + 1, script, first, NO_WORD, cost + own + PARTS)
        return
    if not script and lexicon.vowels[symbol_of(codes[at])] and lexicon.usage[word].marks & ELIDED:
        cost_of_mark = cost + own + token.surcharge + MISSED_APOSTROPHE
        _offer(openings, place, extended(script, INSERT, place, APOSTROPHE), first, NO_WORD, cost_of_mark)
    if not is_capital(codes[at]):
        if at - start >= 3 and token.end - at >= (4 if script or place < _LONG_COMPOUND else 3):
            joined = (
                cost
                + _part_cost(own, at - start, slips)
                + (_FURTHER_PART if start > token.start and not script else lexicon.unknown[0])
            )
            _offer(openings, place, script, first, _SAME_WORD, joined)
            _offer(openings, place + 1, script, first, _SAME_WORD, joined + lexicon.linking[symbol_of(codes[at])])
        if change_count(script) < MOST_CHANGES:
            cost += own + _scrap_cost(own, at - start) + token.surcharge
            cost += _SPLIT_NAME * (is_capital(codes[start]) and own > _RARE_NAME)
            _offer(openings, place, extended(script, INSERT, place, SPACE), first, word, cost + MISSED_SPACE)
            _offer(openings, place + 1, extended(script, REPLACE, place, SPACE), first, word, cost + KEY_FOR_SPACE)


@inline
def _margin(lexicon: Lexicon, slips: int) -> float:
    """How much dearer than the best a reading may be, and still be kept for its context or as an alternative."""
    return (_MARGIN_WITH_PAIRS if len(lexicon.pairs) > 1 else _MARGIN) - _TIGHTER_FOR_MORE_SLIPS * (slips > 1)


@lean_kernel
def _read_word(
    lexicon: Lexicon,
    codes: Array,
    token: Token,
    start: int,
    before: Any,
    most_slips: int,
    best: float,
    work: Workbench,
    readings: Array,
) -> float:
    """Read one word from `start`, after the opening `before`, and return the best cost of any whole reading so far.

    With more than one slip allowed, only words that need them all count, since the rest were read before.
    """
    nodes, stack, top = lexicon.nodes, work.stack, 0
    margin, cheapest_slip = _margin(lexicon, most_slips), SWAPPED_KEYS + token.surcharge + _FURTHER_CHANGE / 2
    for root in lexicon.roots:
        top = push(stack, top, root, start, 0, before.cost, before.script)
    while top:
        top -= 1
        entry = stack[top]
        node, at, slips, cost, script = entry.node, entry.at, entry.slips, entry.cost, entry.script
        owed = (most_slips - slips) * cheapest_slip if most_slips > 1 else 0.0
        while node >= 0 and cost + nodes[node].least + owed <= best + margin:
            word, code = nodes[node].word, codes[at] if at < token.end else SPACE
            if word != NO_WORD and not owed and at - start >= max(1, 3 * slips - 3):
                first, own = before.first, word_cost(lexicon, codes, token, start, word)
                if start == token.start:
                    first = word
                elif before.last == _SAME_WORD:
                    own = _part_cost(own, at - start, slips)
                else:
                    own += pair_cost(lexicon, before.last, word) + _scrap_cost(own, at - start) * (before.last >= 0)
                if at < token.end:
                    _open_next(
                        lexicon, codes, token, start, Branch(node, at, slips, cost, script), first, own, work.openings
                    )
                elif cost + own <= best + margin and not lexicon.usage[word].marks & MISSPELT:
                    _record(readings, script, first, word, cost + own)
                    best = min(best, cost + own)
            if is_capital(code) and nodes[node].symbol and not token.shouted:
                cost += _INNER_CAPITAL
            if slips < most_slips and at - start >= _EARLIEST_SLIPS[slips]:
                charged = cost + token.surcharge + _FURTHER_CHANGE * (script > 0)
                branch, spare = Branch(node, at, slips, charged, script), best + margin - charged
                spare -= max(0.0, owed - cheapest_slip)
                top = branch_out(lexicon, codes, token, branch, spare, slips + 1 == most_slips, stack, top)
            node, at = follow(nodes, node, code) if at < token.end else -1, at + 1
    return best


@inline
def _slips_after(before: Any, place: int, length: int, slips: int, limit: float) -> int:
    """How many slips the word after an opening is searched with in the pass for `slips`, or -1 for no search."""
    spare_changes, rest = MOST_CHANGES - change_count(before.script), length - place
    promising = before.cost < _DEAREST_OPENINGS[int(slips > 1)] + _OPENING_A_LETTER * place
    if before.cost >= limit:
        return -1
    if not spare_changes:
        return 0
    if slips == 1:
        return int(not place or (promising and before.cost + _LEAST_REST + _REST_A_LETTER * rest < limit))
    return slips if promising and slips <= spare_changes and before.last != _SAME_WORD and rest >= 2 * slips else -1


@lean_kernel
def find_readings(lexicon: Lexicon, codes: Array, token: Token, work: Workbench, readings: Array) -> None:
    """Fill in the token's readings, the first as typed. Those left over cost +inf."""
    (word, best), length, openings = as_typed(lexicon, codes, token), token.end - token.start, work.openings
    for reading in readings:
        reading.cost = np.inf
    set_reading(readings[0], 0, word, word, best)
    for place in range(length + 1):
        for opening in openings[place]:
            set_reading(opening, 0, NO_WORD, NO_WORD, np.inf)
    openings[0, 0].cost = 0
    if token.after_comma:
        cost = KEY_FOR_SPACE - _AFTER_COMMA + token.surcharge
        _offer(openings, 1, extended(0, REPLACE, 0, SPACE), NO_WORD, NO_WORD, cost)

    for slips in range(1, 2 + (length > 3) + (length > 8)):
        for place in range(length):
            cheapest = np.inf  # An opening with more changes must be cheaper to be of use.
            for before in openings[place]:
                allowed = _slips_after(before, place, length, slips, best + _margin(lexicon, slips))
                if allowed >= 0 and before.cost < cheapest:
                    start, cheapest = token.start + place, before.cost if slips == 1 else np.inf
                    best = _read_word(lexicon, codes, token, start, before, signed(allowed), best, work, readings)
            openings[place, MOST_CHANGES].cost = np.inf  # So that the next pass does not read on from it again.
    for reading in readings[1:]:
        if reading.cost > best + _margin(lexicon, 1):
            reading.cost = np.inf


@inline
def join(lexicon: Lexicon, codes: Array, token: Token, end: int) -> tuple[int, float]:
    """The word that a token makes with the next one, up to `end`, without the space between, and its cost."""
    node = follow_all(lexicon.nodes, 0, codes, token.start, token.end)
    node = follow_all(lexicon.nodes, node, codes, token.end + 1, end)
    word = lexicon.nodes[node].word if node >= 0 else NO_WORD
    if (
        word == NO_WORD
        or lexicon.usage[word].marks & MISSPELT
        or is_capital(codes[token.end + 1]) > is_capital(codes[token.end - 1])
    ):
        return NO_WORD, np.inf
    return word, word_cost(lexicon, codes, token, token.start, word) + EXTRA_SPACE
