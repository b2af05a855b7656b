"""Each token's cost as typed, and its readings as a slip or a habit. None of this depends on the rest of the text."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.jit import inline, lean_kernel
from minsum.parallel import run
from minsum.text.alphabet import SPACE
from minsum.text.guarding import FIXED, FREE
from minsum.text.lexicon import IN_DICTIONARY, LONGEST_WORD, NO_WORD, Lexicon
from minsum.text.memo import claim_slot, memo_for
from minsum.text.model import TextModel
from minsum.text.readings import MOST_READINGS, READING, Workbench, find_readings, join, new_workbench
from minsum.text.scripts import REMOVE, change_count, extended
from minsum.text.states import HABIT, SLIP, STATE, add_join, add_state
from minsum.text.tokens import Token
from minsum.text.typed import as_typed, odd_cost
from minsum.tickets import stopped

_SLOTS = 1 << 17
_MOST_HABITS = 3  # Of one word.
_MOST_STATES = MOST_READINGS + _MOST_HABITS + 2
_AFTER_RARE_NAME = 2.5  # The second half of a name or a species is often in no list either.
_CHEAPEST_JOIN = 15.0  # Two tokens that cost less together are two words.


class _Memo(NamedTuple):
    forms: Array
    readings: Array
    work: Workbench


def _new_memo() -> _Memo:
    return _Memo(np.zeros(_SLOTS, np.int64), np.empty((_SLOTS, MOST_READINGS), READING), new_workbench())


def typing_states(model: TextModel, codes: Array, tokens: Array, cancel: Cancel | None) -> Array:
    """Also completes `tokens`."""
    states = np.empty(_MOST_STATES * len(tokens), STATE)
    count = run(
        _read, model.lexicon, codes, tokens, memo_for(model, _new_memo), states, seconds=0, cancel=cancel, serial=True
    )
    return states[:count]


@inline
def _add_habits(lexicon: Lexicon, token: Token, number: int, states: Array, count: int) -> int:
    first = lexicon.usage[token.word].habit
    for at in range(first, min(first + _MOST_HABITS, len(lexicon.habits)) if first >= 0 else first):
        habit = lexicon.habits[at]
        if habit.typed == token.word and not (token.seam and habit.first != habit.last):
            cost = habit.cost + token.surcharge + habit.in_name * token.capital
            count = add_state(states, count, number, HABIT, 1, at, habit.first, habit.last, cost)
    return count


@inline
def _add_join(lexicon: Lexicon, codes: Array, tokens: Array, number: int, states: Array, count: int) -> int:
    """With the token before."""
    previous, token = tokens[number - 1], tokens[number]
    spaced = previous.end + 1 == token.start and codes[previous.end] == SPACE
    if (
        not spaced
        or previous.seam
        or token.seam
        or previous.guard != FREE
        or token.end - previous.start >= LONGEST_WORD
    ):
        return count
    if previous.cost + token.cost < _CHEAPEST_JOIN:
        return count
    word, cost = join(lexicon, codes, previous, token.end)
    if word == NO_WORD:
        return count
    script = extended(0, REMOVE, previous.end - previous.start, 0)
    surcharge = min(previous.surcharge, token.surcharge)
    return add_join(states, count, number - 1, SLIP, 1, script, word, cost + surcharge)


@lean_kernel
def _read(ticket: Array, lexicon: Lexicon, codes: Array, tokens: Array, memo: _Memo, states: Array) -> int:
    count = 0
    after_rare_name = False
    for number in range(len(tokens)):
        if stopped(ticket):
            break
        token = tokens[number]
        token.word, token.cost, token.best = NO_WORD, 0.0, np.inf
        if token.guard == FREE:
            slot, new = claim_slot(memo.forms, token.form)
            readings = memo.readings[slot]
            if new:
                find_readings(lexicon, codes, token, memo.work, readings)
            token.word, token.cost = readings[0].first, readings[0].cost
            extra = _AFTER_RARE_NAME * (after_rare_name and token.follows and not token.capital)
            for each in readings[1:]:
                if each.cost < np.inf and not (token.seam and each.first != each.last):
                    token.best = min(token.best, each.cost)
                    changes = change_count(each.script)
                    count = add_state(
                        states, count, number, SLIP, changes, each.script, each.first, each.last, each.cost + extra
                    )
            if token.word != NO_WORD:
                count = _add_habits(lexicon, token, number, states, count)
            if number:
                count = _add_join(lexicon, codes, tokens, number, states, count)
        elif token.guard != FIXED and token.odd:
            token.cost = odd_cost(lexicon, codes, token)
        elif token.guard != FIXED:
            token.word, token.cost = as_typed(lexicon, codes, token)
        token.best = min(token.best, token.cost)
        token.novel = token.word == NO_WORD or not lexicon.usage[token.word].marks & IN_DICTIONARY
        token.key = token.key if token.word == NO_WORD else token.word
        after_rare_name = token.novel and token.capital and not token.opens_sentence and not token.shouted
    return count
