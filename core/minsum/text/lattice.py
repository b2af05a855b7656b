"""The tokens that have more than one reading, as a chain for the engine. Word pairs link neighbours."""

import math

import numpy as np

from minsum.arrays import Array
from minsum.inference.exact.chain import chain_marginals
from minsum.jit import inline, kernel
from minsum.text.lexicon import NO_WORD, Lexicon, pair_cost
from minsum.text.states import AS_TYPED, JOINED, STATE, add_state
from minsum.text.tokens import Token


class Lattice:
    """Variable v is token `tokens[v]`, and has `states[starts[v] : starts[v + 1]]`. The first is the token as typed."""

    def __init__(self, lexicon: Lexicon, tokens: Array, candidates: list[Array]) -> None:
        self.tokens, self.starts, self.states = _arrange(tokens, *candidates)
        self.typed = self.starts[:-1]
        self.variables = np.repeat(np.arange(len(self.tokens)), np.diff(self.starts))  # Of each state.
        self._unary, self._tables = _link(lexicon, tokens, self.starts, self.states)

    def marginals(self, extra_costs: Array | float) -> Array:
        """For each state, the least energy of any reading of the text that has it."""
        return chain_marginals(self.starts, self._unary + extra_costs, self._tables)

    def chances(self, energies: Array) -> Array:
        """Each state's share of its variable's likelihood."""
        return _shares(self.starts, energies)

    def pooled(self, chances: Array) -> Array:
        """Where several causes give one reading, the likeliest gets the chances of all."""
        return _pooled(self.starts, self.states, chances)


@kernel
def _arrange(tokens: Array, *candidates: Array) -> tuple[Array, Array, Array]:
    """A counting sort by token."""
    places = np.zeros(len(tokens), np.int64)
    for found in candidates:
        for state in found:
            places[state.token] += 1
    doubtful = np.flatnonzero(places)
    starts = np.zeros(len(doubtful) + 1, np.int64)
    states = np.empty(places.sum() + len(doubtful), STATE)
    for variable in range(len(doubtful)):
        number = int(doubtful[variable])
        token = tokens[number]
        starts[variable + 1] = starts[variable] + 1 + places[number]
        places[number] = add_state(states, starts[variable], number, AS_TYPED, 0, 0, token.word, token.word, token.cost)
    for found in candidates:
        for state in found:
            states[places[state.token]] = state
            places[state.token] += 1
    return doubtful, starts, states


@inline
def _in_a_row(lexicon: Lexicon, left: int, right: int) -> float:
    """A contraction pairs as the words that it stands for."""
    left = lexicon.usage[left].last if left >= 0 else NO_WORD
    right = lexicon.usage[right].first if right >= 0 else NO_WORD
    return pair_cost(lexicon, left, right)


@inline
def _between(lexicon: Lexicon, left: Token, right: Token, follows: bool) -> float:
    if left.last == JOINED or right.first == JOINED:
        return 0.0 if left.last == right.first and left.first == right.last else np.inf
    return _in_a_row(lexicon, left.last, right.first) if follows else 0.0


@kernel
def _link(lexicon: Lexicon, tokens: Array, starts: Array, states: Array) -> tuple[Array, Array]:
    """The states' own costs, with those of pairs with a neighbour that has one reading, and the chain's tables."""
    sizes = starts[1:] - starts[:-1]
    unary, tables = np.empty(len(states)), np.zeros((sizes[1:] * sizes[:-1]).sum())
    filled = 0
    for variable in range(len(sizes)):
        own = states[starts[variable] : starts[variable + 1]]
        later = states[starts[variable + 1] : starts[min(variable + 2, len(sizes))]]
        number = own[0].token
        after_variable = variable > 0 and states[starts[variable - 1]].token == number - 1
        before_variable = len(later) > 0 and later[0].token == number + 1
        followed = number + 1 < len(tokens) and tokens[number + 1].follows
        for at, state in enumerate(own):
            cost = float(state.cost)
            if tokens[number].follows and not after_variable:
                cost += _in_a_row(lexicon, tokens[number - 1].word, state.first)
            if followed and not before_variable:
                cost += _in_a_row(lexicon, state.last, tokens[number + 1].word)
            unary[starts[variable] + at] = cost
            for other in range(len(later) if before_variable else 0):
                tables[filled + other] = _between(lexicon, state, later[other], followed)
            filled += len(later)
    return unary, tables


@kernel
def _shares(starts: Array, energies: Array) -> Array:
    shares = np.empty(len(energies))
    for variable in range(len(starts) - 1):
        least, total = np.inf, 0.0
        for state in range(starts[variable], starts[variable + 1]):
            least = min(least, energies[state])
        for state in range(starts[variable], starts[variable + 1]):
            shares[state] = math.exp(least - energies[state])
            total += shares[state]
        for state in range(starts[variable], starts[variable + 1]):
            shares[state] /= total
    return shares


@kernel
def _pooled(starts: Array, states: Array, chances: Array) -> Array:
    pooled = chances.copy()
    for variable in range(len(starts) - 1):
        for one in range(starts[variable] + 1, starts[variable + 1]):
            for other in range(starts[variable] + 1, one):
                same = states[one].first == states[other].first != NO_WORD and states[one].last == states[other].last
                if same and pooled[other]:
                    keeper, loser = (one, other) if chances[one] > chances[other] else (other, one)
                    pooled[keeper] += pooled[loser]
                    pooled[loser] = 0
    return pooled
