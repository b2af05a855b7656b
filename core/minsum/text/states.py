"""The candidates as data: each is a state of one token's variable."""

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline

# How a reading came to be written as it was. That says what its `script` means, and which noise it depends on.
AS_TYPED = 0
SLIP = 1  # Wrong keys. The script is one of `scripts`.
HABIT = 2  # A usual misspelling, by its number.
LOOKALIKE = 3  # Confusions, one of which any scanner might make. The script lists them.
LEARNT = 4  # Confusions that are all this document's own.
OWN_WORD = 5  # A slip in a word that only this document has. The script is the number of a token that has it right.

JOINED = -3  # As the last word of a join's first half, and the first word of its second half.
STATE = np.dtype(
    [
        ("script", "i8"),
        ("token", "i4"),
        ("first", "i4"),
        ("last", "i4"),
        ("cost", "f4"),
        ("cause", "u1"),
        ("changes", "u1"),
    ],
    align=True,
)


@inline
def add_state(
    states: Array, count: int, token: int, cause: int, changes: int, script: int, first: int, last: int, cost: float
) -> int:
    """`first` and `last` are the words that it begins and ends with. Returns the new count."""
    state = states[count]
    state.token, state.cause, state.changes, state.script = token, cause, changes, script
    state.first, state.last, state.cost = first, last, cost
    return count + 1


@inline
def add_join(
    states: Array, count: int, token: int, cause: int, changes: int, script: int, word: int, cost: float
) -> int:
    """One word in place of this token and the next. Its two states are only allowed together."""
    count = add_state(states, count, token, cause, changes, script, word, JOINED, cost)
    return add_state(states, count, token + 1, cause, 0, 0, JOINED, word, 0.0)
