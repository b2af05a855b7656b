"""Each token's cost as typed, and its readings as a slip or a habit. None of this depends on the rest of the text."""

import threading
from typing import NamedTuple
from weakref import ref

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.jit import inline, lean_kernel
from minsum.parallel import run
from minsum.text.alphabet import SPACE
from minsum.text.guarding import FIXED, FREE
from minsum.text.lexicon import IN_DICTIONARY, LONGEST_WORD, NO_WORD, Lexicon
from minsum.text.model import TextModel
from minsum.text.readings import MOST_READINGS, READING, Workbench, find_readings, join, new_workbench
from minsum.text.scripts import REMOVE, change_count, extended
from minsum.text.states import HABIT, SLIP, STATE, add_join, add_state
from minsum.text.table import SCRAMBLE
from minsum.text.tokens import Token
from minsum.text.typed import as_typed, odd_cost
from minsum.tickets import stopped

_MEMO_BITS = 17
_MOST_HABITS = 3  # Of one word.
_MOST_STATES = MOST_READINGS + _MOST_HABITS + 2
_AFTER_RARE_NAME = 2.5  # The second half of a name or a species is often in no list either.
_kept = threading.local()


class _Memo(NamedTuple):
    """One thread's readings, remembered from call to call. Each token has one place."""

    keys: Array
    readings: Array
    work: Workbench


def forget_readings() -> None:
    """Those that this thread has found."""
    _kept.model = lambda: None


def _memo(model: TextModel) -> _Memo:
    if not hasattr(_kept, "memo"):
        slots = 1 << _MEMO_BITS
        _kept.memo = _Memo(np.zeros(slots, np.int64), np.empty((slots, MOST_READINGS), READING), new_workbench())
    elif _kept.model() is not model:
        _kept.memo.keys.fill(0)
    _kept.model = ref(model)
    memo: _Memo = _kept.memo
    return memo


def typing_states(model: TextModel, codes: Array, tokens: Array, cancel: Cancel | None) -> Array:
    """Also completes `tokens`."""
    states = np.empty(_MOST_STATES * len(tokens), STATE)
    count = run(_read, model.lexicon, codes, tokens, _memo(model), states, seconds=0, cancel=cancel, serial=True)
    return states[:count].copy()


@inline
def _look_up(lexicon: Lexicon, codes: Array, token: Token, memo: _Memo) -> int:
    """The slot that holds the token's readings, which are found first if need be."""
    key = token.after_comma + 2 * token.opens_sentence + 4 * token.seam + 256 * int(1024 * token.surcharge)
    for code in codes[token.start : token.end]:
        key = (key ^ key >> 29) * SCRAMBLE + code
    key = key * SCRAMBLE | 1
    slot = key >> 64 - _MEMO_BITS & (1 << _MEMO_BITS) - 1
    if memo.keys[slot] != key:
        memo.keys[slot] = key
        find_readings(lexicon, codes, token, memo.work, memo.readings[slot])
    return int(slot)


@inline
def _add_habits(lexicon: Lexicon, token: Token, number: int, states: Array, count: int) -> int:
    first = lexicon.usage[token.word].habit
    for at in range(first, min(first + _MOST_HABITS, len(lexicon.habits)) if first >= 0 else first):
        habit = lexicon.habits[at]
        if habit.typed == token.word:
            cost = habit.cost + token.surcharge + habit.in_name * token.capital
            count = add_state(states, count, number, HABIT, 1, at, habit.first, habit.last, cost)
    return count


@inline
def _add_join(lexicon: Lexicon, codes: Array, tokens: Array, number: int, states: Array, count: int) -> int:
    """With the token before."""
    previous, token = tokens[number - 1], tokens[number]
    spaced = previous.end + 1 == token.start and codes[previous.end] == SPACE
    if not spaced or previous.guard != FREE or token.end - previous.start >= LONGEST_WORD:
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
        token.word, token.cost = NO_WORD, 0.0
        if token.guard == FREE:
            readings = memo.readings[_look_up(lexicon, codes, token, memo)]
            token.word, token.cost = readings[0].first, readings[0].cost
            extra = _AFTER_RARE_NAME * (after_rare_name and token.follows and not token.capital)
            for each in readings[1:]:
                if each.cost < np.inf and not (token.seam and each.first != each.last):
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
        token.novel = token.word == NO_WORD or not lexicon.usage[token.word].marks & IN_DICTIONARY
        token.key = token.key if token.word == NO_WORD else token.word
        after_rare_name = token.novel and token.capital and not token.opens_sentence and not token.shouted
    return count
