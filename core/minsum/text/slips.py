"""The ways in which one keystroke goes wrong, as steps through the trie. Costs are in nats."""

from typing import NamedTuple

import numpy as np

from minsum.arrays import Array
from minsum.jit import index64, inline
from minsum.text.alphabet import APOSTROPHE, SPACE, second_of, symbol_of
from minsum.text.lexicon import NO_WORD, Lexicon, follow, may_lead_on
from minsum.text.scripts import INSERT, REMOVE, REPLACE, SWAP, extended
from minsum.text.tokens import Token

_WRONG_KEY, _WRONG_NEAR_KEY = 7.5, 6.25
_EXTRA_KEY, _EXTRA_NEAR_KEY = 11.25, 7.75
_MISSED_KEY, MISSED_APOSTROPHE = 5.75, 2.5
SWAPPED_KEYS = 5.25
KEY_FOR_SPACE, MISSED_SPACE, EXTRA_SPACE = 6.25, 8.75, 9.0


class Branch(NamedTuple):
    node: int
    at: int  # The next character to read.
    slips: int  # In this word.
    cost: float
    script: int


BRANCH = np.dtype([(name, kind) for name, kind in Branch.__annotations__.items()])


@inline
def push(stack: Array, top: int, node: int, at: int, slips: int, cost: float, script: int) -> int:
    branch = stack[index64(top)]
    branch.node, branch.at, branch.slips, branch.cost, branch.script = node, at, slips, cost, script
    return min(top + 1, len(stack) - 1)


@inline
def _are_near(lexicon: Lexicon, first: int, second: int) -> bool:
    first, second = index64(symbol_of(first)), index64(symbol_of(second))
    return max(first, second) < len(lexicon.near_keys) and bool(lexicon.near_keys[first, second])


@inline
def branch_out(
    lexicon: Lexicon, codes: Array, token: Token, branch: Branch, spare: float, last: bool, stack: Array, top: int
) -> int:
    """Push each slip that could have happened here, if it and the cheapest word beyond it cost at most `spare`.

    After the `last` slip that a word may have, the next character must fit.
    """
    nodes, (node, at, slips, cost, script) = lexicon.nodes, branch
    code, ahead = codes[at] if at < token.end else SPACE, codes[at + 1] if at + 1 < token.end else SPACE
    place, typed = at - token.start, symbol_of(code)
    for child in range(nodes[node].first, nodes[node].first + nodes[node].children):
        entry = nodes[index64(child)]
        symbol, left, open_ended = entry.symbol, spare - entry.least, not last or entry.word != NO_WORD
        if left < MISSED_APOSTROPHE:
            break
        price = MISSED_APOSTROPHE if symbol == APOSTROPHE else _MISSED_KEY
        if (price <= left) & (open_ended | may_lead_on(nodes, child, code)):
            top = push(stack, top, child, at, slips + 1, cost + price, extended(script, INSERT, place, symbol))
        price = _WRONG_NEAR_KEY if _are_near(lexicon, symbol, code) else _WRONG_KEY
        other = (min(symbol, typed) > APOSTROPHE) & ((symbol != typed) | (second_of(code) > 0))
        if (price <= left) & other & (open_ended | may_lead_on(nodes, child, ahead)):
            top = push(stack, top, child, at + 1, slips + 1, cost + price, extended(script, REPLACE, place, symbol))
    if typed > APOSTROPHE:
        grazed = _are_near(lexicon, code, ahead) or (place > 0 and _are_near(lexicon, code, codes[at - 1]))
        price = _EXTRA_NEAR_KEY if grazed else _EXTRA_KEY
        top = push(stack, top, node, at + 1, slips + 1, cost + price, extended(script, REMOVE, place, 0))
    swapped = follow(nodes, node, ahead) if ahead != SPACE and ahead != code else -1
    swapped = follow(nodes, swapped, code) if swapped >= 0 else -1
    if swapped >= 0:
        top = push(stack, top, swapped, at + 2, slips + 1, cost + SWAPPED_KEYS, extended(script, SWAP, place, 0))
    return top
