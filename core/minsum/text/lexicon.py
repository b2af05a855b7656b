"""A language's words as a trie that knows the cheapest word under each node, and what pairs of words cost."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from minsum.arrays import Array
from minsum.jit import index64, inline
from minsum.text.alphabet import (
    APOSTROPHE,
    BREAK,
    FIRST_LETTER,
    MOST_LETTERS,
    SYMBOL_BITS,
    Alphabet,
    second_of,
    symbol_of,
)
from minsum.text.spelling import fit_spelling
from minsum.text.table import ENTRY, look_up, table_of

LONGEST_WORD = 48
NO_WORD = -1
LEAST_UNKNOWN_SHARE = 0.004  # Of running text, even for the longest lists.
# A node's children lie side by side, cheapest first. `onward` has a bit for each of their symbols, modulo 32, which
# spares most dead ends a trip to memory.
NODE = np.dtype(
    [("symbol", "<u2"), ("children", "<u2"), ("onward", "<u4"), ("first", "<i4"), ("word", "<i4"), ("least", "<f4")]
)
# `doubt` is added if the word has no capital, and `pairing` is minus the log of how many pairs it should begin or end.
WORD = np.dtype([("cost", "<f4"), ("doubt", "<f4"), ("pairing", "<f4")])
IN_DICTIONARY, MISSPELT, PREFIX, SUFFIX, ELIDED, BRITISH, AMERICAN = (1 << bit for bit in range(7))
# A word pairs with its neighbours as `first` and `last`. `habit` is the first of those that it is the typed form of.
USAGE = np.dtype([("marks", "<i4"), ("first", "<i4"), ("last", "<i4"), ("habit", "<i4")])
HABIT = np.dtype([("typed", "<i4"), ("first", "<i4"), ("last", "<i4"), ("cost", "<f4"), ("in_name", "<f4")])

_SPELLING_WORDS = 200_000
_UNLISTED, _MISSPELT = 2.5, 5.0
_VOWELS = "aeiouhyàâäéèêëìíîïòóôöùúûüœæ"  # A word is elided only before these.
_COMPOUND_SAMPLE, _LINK_WEIGHT, _DEAREST_LINK = 20_000, 2.0, 5.0
_OWN_WORD = 10.0
_UNSEEN_PAIR = 0.5  # How much rarer than by chance two rare words are, if they were never seen together.
_UNSEEN_COUNT = 0.3  # What to expect of a pair that was not counted, against the least count.
_PAIR_WEIGHT = 0.8


class Pairs(NamedTuple):
    """How often `names[first]` came just before `names[second]`."""

    names: list[str]
    first: Array
    second: Array
    counts: Array
    total: float  # How many words the counted text had.


NO_PAIRS = Pairs([], np.arange(0), np.arange(0), np.arange(0), 1)


class Habit(NamedTuple):
    """A usual way to write something wrongly."""

    typed: str
    meant: str
    cost: float
    in_name: float  # Added where the word has a capital.


class Conventions(NamedTuple):
    """What is known of a language beyond how common its words are."""

    dictionary: Collection[str] = ()  # If there is one, other words may be misspellings.
    marks: Mapping[int, Collection[str]] = {}
    habits: Sequence[Habit] = ()
    contractions: Mapping[str, tuple[str, str]] = {}
    usual_letters: int = MOST_LETTERS  # Rarer ones are those of loanwords.


class Lexicon(NamedTuple):
    nodes: Array
    roots: Array  # The language's trie, then that of the user's own words.
    words: Array
    pairs: Array
    spelling: Array
    near_keys: Array
    linking: Array  # What each symbol costs between the parts of a compound, as the s of Arbeitszeit.
    unknown: Array  # One number: the cost of a word's being in no list.
    usage: Array
    habits: Array
    vowels: Array  # For each symbol.
    usual_symbols: Array  # One number.


def build_lexicon(
    alphabet: Alphabet,
    language: str,
    shares: Mapping[str, float],
    unknown_share: float,
    pairs: Pairs,
    conventions: Conventions,
) -> tuple[Lexicon, tuple[str, ...]]:
    """`shares` are of folded words. Also gives what each of the lexicon's habits was meant as."""
    names = _spellable(alphabet, sorted(shares, key=shares.__getitem__, reverse=True))
    words = np.zeros(len(names), WORD)
    words["cost"], words["pairing"] = -np.log([shares[name] for name in names]), np.inf
    usage, habits, meant = _usage(names, words["cost"], conventions)
    words["doubt"] = np.where(
        usage["marks"] & MISSPELT, _MISSPELT, np.where(usage["marks"] & IN_DICTIONARY, 0, _UNLISTED)
    )
    pair_table = _pair_table(names, words, pairs)
    spelling = fit_spelling(*alphabet.spell(names[:: 1 + len(names) // _SPELLING_WORDS]))
    nodes, unknown = _trie(*alphabet.spell(names), words["cost"]), np.array([-math.log(unknown_share)])
    keys, linking = alphabet.key_table(language), _linking_costs(alphabet, names)
    letters = _vowels(alphabet), np.array([FIRST_LETTER + conventions.usual_letters])
    roots = np.zeros(1, np.int64)
    return Lexicon(nodes, roots, words, pair_table, spelling, keys, linking, unknown, usage, habits, *letters), meant


def _plain_usage(first: int, count: int) -> Array:
    usage = np.empty(count, USAGE)
    usage["first"] = usage["last"] = np.arange(first, first + count)
    usage["marks"], usage["habit"] = IN_DICTIONARY, -1
    return usage


def _vowels(alphabet: Alphabet) -> Array:
    return np.array([each in _VOWELS for each in alphabet.characters])


def _usage(names: list[str], costs: Array, conventions: Conventions) -> tuple[Array, Array, tuple[str, ...]]:
    usage, numbers = _plain_usage(0, len(names)), dict(zip(names, range(len(names)), strict=True))
    if conventions.dictionary:
        usage["marks"] = [IN_DICTIONARY * (name in conventions.dictionary) for name in names]
    for mark, marked in conventions.marks.items():
        usage["marks"][[numbers[name] for name in marked if name in numbers]] |= mark
    for name, (first, last) in conventions.contractions.items():
        if {name, first, last} <= numbers.keys():
            usage[numbers[name]]["first"], usage[numbers[name]]["last"] = numbers[first], numbers[last]

    known = sorted(each for each in conventions.habits if {each.typed, *each.meant.split()} <= numbers.keys())
    habits = np.empty(len(known), HABIT)
    for at, habit in reversed(list(enumerate(known))):
        typed, meant = numbers[habit.typed], [numbers[name] for name in habit.meant.split()]
        habits[at] = typed, meant[0], meant[-1], costs[meant].max() + habit.cost, habit.in_name
        usage["habit"][typed] = at
        if not usage["marks"][typed] & IN_DICTIONARY:
            usage["marks"][typed] |= MISSPELT
    return usage, habits, tuple(each.meant for each in known)


def restored_lexicon(arrays: Mapping[str, Array], alphabet: Alphabet) -> Lexicon:
    """Raises ValueError or TypeError unless every index in it is safe to follow."""
    symbols = len(alphabet)
    if "usage" not in arrays:  # A model file need not have these.
        arrays = {
            **arrays,
            "usage": _plain_usage(0, len(arrays["words"])),
            "habits": np.empty(0, HABIT),
            "vowels": _vowels(alphabet),
            "usual_symbols": np.array([symbols]),
        }
    types: tuple[DTypeLike, ...] = NODE, np.int64, WORD, ENTRY, ENTRY, np.bool_, np.float64, np.float64
    given = zip(Lexicon._fields, (*types, USAGE, HABIT, np.bool_, np.int64), strict=True)
    lexicon = Lexicon(*(arrays[name].astype(kind, "C", "no", copy=False).view(kind) for name, kind in given))
    words = [table[end] for table in (lexicon.usage, lexicon.habits) for end in ("first", "last")]
    nodes, tables = lexicon.nodes, (lexicon.pairs, lexicon.spelling)
    sound = (
        [each.ndim for each in lexicon] == [1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 1]
        and (len(lexicon.usage), len(lexicon.vowels), len(lexicon.usual_symbols)) == (len(lexicon.words), symbols, 1)
        and all(((each >= 0) & (each < len(lexicon.words))).all() for each in words)
        and lexicon.roots.tolist() == [0]
        and (len(lexicon.linking), len(lexicon.unknown)) == (symbols, 1)
        and len(set(lexicon.near_keys.shape)) == 1
        and 0 <= nodes["first"].min() <= (nodes["first"] + nodes["children"].astype(np.int64)).max() <= len(nodes)
        and NO_WORD <= nodes["word"].min() <= nodes["word"].max() < len(lexicon.words)
        and nodes["symbol"].max() < symbols
        and not any(table["key"].all() for table in tables)  # A search ends at an empty place.
    )
    if not sound:
        raise ValueError("The lexicon's arrays do not fit together.")
    return lexicon


def with_own_words(lexicon: Lexicon, alphabet: Alphabet, folded: list[str]) -> Lexicon:
    names = _spellable(alphabet, sorted(set(folded)))
    words = np.array([(_OWN_WORD, 0, np.inf)] * len(names), WORD)
    nodes = _trie(*alphabet.spell(names), words["cost"])
    nodes["first"] += len(lexicon.nodes)
    nodes["word"][nodes["word"] != NO_WORD] += len(lexicon.words)
    return lexicon._replace(
        nodes=np.concatenate([lexicon.nodes, nodes]),
        roots=np.append(lexicon.roots, len(lexicon.nodes)),
        words=np.concatenate([lexicon.words, words]),
        usage=np.concatenate([lexicon.usage, _plain_usage(len(lexicon.words), len(words))]),
    )


def _spellable(alphabet: Alphabet, names: list[str]) -> list[str]:
    names = [name for name in names if 0 < len(name) <= LONGEST_WORD and name.isprintable() and name[0] != "'"]
    symbols, starts = alphabet.spell(names)
    strange = np.flatnonzero((symbols < FIRST_LETTER) & (symbols != APOSTROPHE) & (symbols != BREAK))
    dropped = set((np.searchsorted(starts, strange, "right") - 1).tolist())
    return [name for at, name in enumerate(names) if at not in dropped and name[-1] != "'"]


def _linking_costs(alphabet: Alphabet, names: list[str]) -> Array:
    """From the long words that are two common ones, with or without a letter between."""
    common, direct, letters = set(names[: len(names) // 8]), 1, list[str]()
    for name in names[:: 1 + len(names) // _COMPOUND_SAMPLE]:
        cuts = [cut for cut in range(4, len(name) - 4) if name[:cut] in common]
        direct += any(name[cut:] in common for cut in cuts)
        letters += {name[cut] for cut in cuts if name[cut + 1 :] in common}
    counts = np.bincount(alphabet.symbols("".join(letters)), minlength=len(alphabet)) + 1e-9
    costs: Array = np.clip(-_LINK_WEIGHT * np.log(counts / direct) - 1, 0, _DEAREST_LINK)
    return costs


def _trie(symbols: Array, starts: Array, costs: Array) -> Array:
    """Built a level at a time, from words in order of cost."""
    levels = [np.array([(0, 0, 0, 0, NO_WORD, costs.min(initial=np.inf))], NODE)]
    words, parents, made = np.arange(len(costs)), np.zeros(len(costs), np.int64), 1
    while len(words):
        places = starts[words] + len(levels) - 1
        keys, cheapest, node = np.unique(parents << SYMBOL_BITS | symbols[places], True, True)
        order = np.lexsort((cheapest, keys >> SYMBOL_BITS))
        node, level = np.argsort(order)[node], np.zeros(len(keys), NODE)
        level["symbol"], level["least"] = symbols[places[cheapest[order]]], costs[words[cheapest[order]]]
        children = np.bincount(keys >> SYMBOL_BITS, minlength=len(levels[-1]))
        levels[-1]["children"], levels[-1]["first"] = children, made + children.cumsum() - children
        np.bitwise_or.at(levels[-1]["onward"], keys >> SYMBOL_BITS, (1 << (keys & 31)).astype(np.uint32))
        ends = symbols[places + 1] == BREAK
        level["word"] = NO_WORD
        level["word"][node[ends][::-1]] = words[ends][::-1]
        words, parents, made = words[~ends], node[~ends], made + len(level)
        levels.append(level)
    return np.concatenate(levels)


def _pair_table(names: list[str], words: Array, pairs: Pairs) -> Array:
    """Each counted pair's cost, as minus the log of how much commoner it is than by chance. Fills in `pairing`."""
    number = dict(zip(names, range(len(names)), strict=True)) if pairs.names else {}
    renumbered = np.array([number.get(name, NO_WORD) for name in pairs.names], np.int64)
    rows = np.stack([renumbered[pairs.first], renumbered[pairs.second], pairs.counts])
    first, second, counts = rows[:, rows.min(axis=0) != NO_WORD]
    least, costs = counts.min(initial=1 << 62), words["cost"].astype(np.float64)
    paired = np.union1d(first, second)
    words["pairing"][paired] = costs[paired] - math.log(pairs.total / (_UNSEEN_COUNT * least)) / 2
    by_chance = pairs.total * np.exp(-costs[first] - costs[second])
    ratios = (counts - least / 2) / by_chance + 1 / (1 / _UNSEEN_PAIR + by_chance / (_UNSEEN_COUNT * least))
    return table_of((first + 1) << 32 | second, -_PAIR_WEIGHT * np.log(ratios))


@inline
def pair_cost(lexicon: Lexicon, first: int, second: int) -> float:
    """What `second` costs after `first`, beyond its own cost."""
    if len(lexicon.pairs) == 1:
        return 0.0
    surprise = 0.0
    if first != NO_WORD and second != NO_WORD:
        pairing = lexicon.words[first].pairing + lexicon.words[second].pairing
        if pairing < np.inf:
            counted = look_up(lexicon.pairs, (first + 1) << 32 | second, np.inf)
            if counted < np.inf:
                return counted
            surprise = math.exp(-pairing)
    return _PAIR_WEIGHT * math.log(1 / _UNSEEN_PAIR + surprise)


@inline
def may_lead_on(nodes: Array, node: int, code: int) -> bool:
    return bool(nodes[index64(node)].onward >> (code & 31) & 1)


@inline
def _child(nodes: Array, node: int, symbol: int) -> int:
    if not may_lead_on(nodes, node, symbol):
        return -1
    for child in range(nodes[node].first, nodes[node].first + nodes[node].children):
        if nodes[index64(child)].symbol == symbol:
            return child
    return -1


@inline
def follow(nodes: Array, node: int, code: int) -> int:
    """The node that a character leads to, or -1."""
    node = _child(nodes, node, symbol_of(code))
    return _child(nodes, node, second_of(code)) if second_of(code) and node >= 0 else node


@inline
def follow_all(nodes: Array, node: int, codes: Array, start: int, end: int) -> int:
    for at in range(start, end):
        if node >= 0:
            node = follow(nodes, node, codes[at])
    return node
