"""Decodes by words: each run of letters is a variable, its readings are the states, and neighbours form a chain.

Two runs that may be one word each get a further state, and those two are only allowed together.
"""

import math
from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.inference.exact.chain import solve_chain
from minsum.jit import inline, lean_kernel
from minsum.text.alphabet import APOSTROPHE, BREAK, DIGIT, FIRST_LETTER, FOREIGN, SPACE, STOP, is_capital, symbol_of
from minsum.text.lexicon import LONGEST_WORD, NO_WORD, Lexicon, pair_cost
from minsum.text.readings import MOST_READINGS, READING, Workbench, find_readings, join, new_workbench, set_reading
from minsum.text.scripts import REMOVE, change_count, extended
from minsum.text.table import SCRAMBLE
from minsum.text.tokens import Token, token_at
from minsum.tickets import stopped

# A correction, followed by its alternatives, which are not `chosen`.
CHOICE = np.dtype(
    [("start", "i8"), ("end", "i8"), ("script", "i8"), ("chance", "f8"), ("chosen", "?"), ("opens_sentence", "?")]
)
_SPAN = np.dtype([("start", "i8"), ("end", "i8"), ("opens_sentence", "?")])
_USUAL_CHAIN, _LONGEST_CHAIN = 20, 256  # Tokens. After the first number, a line's chain ends at a full stop.
_MOST_STATES = MOST_READINGS + 2
_JOINED = -3  # As the last word of a join's first half, and the first word of its second half.
_MEMO_BITS = 17
_LEAST_ALTERNATIVE = 0.005
_WRONG_SHARE, _WRONG_PRIOR = 0.07, 0.6  # The share of wrong tokens that the costs assume, and that belief's weight.


class Room(NamedTuple):
    """One thread's working memory. Readings are remembered from call to call, each token's in one place."""

    keys: Array
    readings: Array
    work: Workbench
    spans: Array
    starts: Array
    states: Array
    unary: Array
    tables: Array
    labels: Array
    marginals: Array


def new_room() -> Room:
    slots, states = 1 << _MEMO_BITS, _LONGEST_CHAIN * _MOST_STATES
    memo = np.zeros(slots, np.int64), np.empty((slots, MOST_READINGS), READING), new_workbench()
    chain = np.empty(_LONGEST_CHAIN, _SPAN), np.zeros(_LONGEST_CHAIN + 1, np.int64), np.empty(states, READING)
    solving = np.empty(states), np.empty(states * _MOST_STATES), np.empty(_LONGEST_CHAIN, np.int64)
    return Room(*memo, *chain, *solving, np.empty((3, states)))


@inline
def _token_end(codes: Array, guarded: Array, start: int) -> tuple[int, bool, int]:
    """Where a run of letters and digits ends, whether it may be changed, and a hash of it."""
    end, plain, key = start, True, 0
    while end < len(codes):
        symbol = symbol_of(codes[end])
        inner = symbol == APOSTROPHE and end + 1 < len(codes) and symbol_of(codes[end + 1]) >= FOREIGN
        if symbol < FOREIGN and symbol != DIGIT and not inner:
            break
        plain &= (inner or symbol >= FIRST_LETTER) and not guarded[end]
        key = (key + codes[end]) * SCRAMBLE
        key, end = key ^ key >> 29, end + 1
    return end, plain and end - start <= LONGEST_WORD, key


@inline
def _add_state(room: Room, state: int, script: int, first: int, last: int, cost: float) -> int:
    set_reading(room.states[state], script, first, last, cost)
    return state + 1


@inline
def _add_readings(lexicon: Lexicon, codes: Array, token: Token, key: int, room: Room, state: int) -> int:
    key = (key + token.after_comma + 2 * token.opens_sentence + 4 * int(1024 * token.surcharge)) * SCRAMBLE | 1
    slot = key >> 64 - _MEMO_BITS & (1 << _MEMO_BITS) - 1
    if room.keys[slot] != key:
        room.keys[slot] = key
        find_readings(lexicon, codes, token, room.work, room.readings[slot])
    for reading in room.readings[slot]:
        if reading.cost < np.inf:
            state = _add_state(room, state, reading.script, reading.first, reading.last, reading.cost)
    return state


@inline
def _link(lexicon: Lexicon, room: Room, count: int, codes: Array) -> None:
    table = 0
    for i in range(count - 1):
        adjacent = room.spans[i].end + 1 == room.spans[i + 1].start and codes[room.spans[i].end] == SPACE
        matters = adjacent and room.starts[i + 2] - room.starts[i] > 2
        for left in room.states[room.starts[i] : room.starts[i + 1]]:
            for right in room.states[room.starts[i + 1] : room.starts[i + 2]]:
                if left.last == _JOINED or right.first == _JOINED:
                    room.tables[table] = 0.0 if left.last == right.first else np.inf
                else:
                    room.tables[table] = pair_cost(lexicon, left.last, right.first) if matters else 0.0
                table += 1


@inline
def _weigh(room: Room, count: int) -> None:
    """Solve the chain, and turn each state's min-marginal into its share of the likelihood."""
    solve_chain(count, room.starts, room.unary, room.tables, room.labels, room.marginals)
    for i in range(count):
        least, total = room.marginals[0, room.labels[i]], 0.0
        for state in range(room.starts[i], room.starts[i + 1]):
            room.marginals[0, state] = 1.0 if state == room.labels[i] else math.exp(least - room.marginals[0, state])
            total += room.marginals[0, state]
        for state in range(room.starts[i], room.starts[i + 1]):
            room.marginals[0, state] /= total


@inline
def _solve(room: Room, count: int) -> None:
    """Solve twice: how many changes the rest of the chain needs tells how noisy it is, and so what a change costs."""
    chances, wrong = room.marginals[0], 0.0
    for state in range(room.starts[count]):
        room.unary[state] = room.states[state].cost
    _weigh(room, count)
    for i in range(count):
        wrong += 1 - chances[room.starts[i]]
    for i in range(count):
        if room.starts[i + 1] - room.starts[i] > 1:
            others = max(0.0, wrong - 1 + chances[room.starts[i]])
            surcharge = math.log((_WRONG_PRIOR + _WRONG_SHARE * (count - 1)) / (_WRONG_PRIOR + others))
            for state in range(room.starts[i] + 1, room.starts[i + 1]):
                room.unary[state] += surcharge * change_count(room.states[state].script)
    _weigh(room, count)


@inline
def _report(room: Room, i: int, state: int, choices: Array, made: int) -> int:
    choice, reading = choices[made], room.states[state]
    choice.start, choice.end = room.spans[i].start, room.spans[i + (reading.last == _JOINED)].end
    choice.script, choice.chance = reading.script, room.marginals[0, state]
    choice.chosen, choice.opens_sentence = state == room.labels[i], room.spans[i].opens_sentence
    return made + 1


@lean_kernel
def _finish_chain(lexicon: Lexicon, codes: Array, room: Room, count: int, choices: Array, made: int) -> int:
    _link(lexicon, room, count, codes)
    _solve(room, count)
    for i in range(count):
        best = room.labels[i]
        if room.states[best].script:
            made = _report(room, i, best, choices, made)
            for state in range(room.starts[i], room.starts[i + 1]):
                other, likely = room.states[state], room.marginals[0, state] > _LEAST_ALTERNATIVE
                if likely and state != best and other.script and other.last != _JOINED != room.states[best].last:
                    made = _report(room, i, state, choices, made)
    return made


@lean_kernel
def decode(
    ticket: Array, lexicon: Lexicon, codes: Array, guarded: Array, surcharge: float, room: Room, choices: Array
) -> int:
    """Fill in `choices`, which needs room for three a character, and count them. Each change costs `surcharge` more."""
    made = count = state = at = 0
    opens_sentence, joinable, previous = True, False, Token(0, 0, False, False, False, 0.0)
    while at <= len(codes) and not stopped(ticket):
        symbol = symbol_of(codes[at]) if at < len(codes) else BREAK
        if count and (symbol == BREAK or count >= (_USUAL_CHAIN if symbol == STOP else _LONGEST_CHAIN)):
            room.starts[count] = state
            if state > count:
                made = _finish_chain(lexicon, codes, room, count, choices, made)
            count = state = 0
        if symbol < FOREIGN and symbol != DIGIT:
            # A line may start in the middle of a sentence.
            opens_sentence |= symbol == STOP or (symbol == BREAK and at + 1 < len(codes) and is_capital(codes[at + 1]))
            at += 1
            continue

        end, plain, key = _token_end(codes, guarded, at)
        token, joined = token_at(codes, at, end, opens_sentence, surcharge), NO_WORD
        if count and plain and joinable and previous.end + 1 == at and end - previous.start < LONGEST_WORD:
            joined, cost = join(lexicon, codes, previous, end)
            if joined != NO_WORD:
                script = extended(0, REMOVE, previous.end - previous.start, 0)
                state = _add_state(room, state, script, joined, _JOINED, cost + surcharge)
        span, room.starts[count] = room.spans[count], state
        span.start, span.end, span.opens_sentence = at, end, opens_sentence
        if plain:
            state = _add_readings(lexicon, codes, token, key, room, state)
        else:
            state = _add_state(room, state, 0, NO_WORD, NO_WORD, 0.0)
        if joined != NO_WORD:
            state = _add_state(room, state, 0, _JOINED, joined, 0.0)
        joinable = plain and end < len(codes) and codes[end] == SPACE
        count, at, opens_sentence, previous = count + 1, end, False, token
    return made
