"""What is particular to English: its dictionaries, word pairs, contractions, two spellings and usual misspellings.

A list of word frequencies holds misspellings too. One is taken as such if no dictionary has it, and the kind of
error that people make from not knowing a spelling turns it into a far commoner word.
"""

import gzip
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from importlib.resources import files
from itertools import count

import numpy as np

from minsum.text.lexicon import AMERICAN, BRITISH, PREFIX, SUFFIX, Conventions, Habit, Pairs

_PAIRED_SHARE = 0.77  # Of all the pairs in the counted text, about this many are on symspellpy's list.
_PREFIXES = """
a anti auto bi bio co de dis hyper hypo inter intra micro mis mono multi neuro non over poly post pre pseudo re semi
sub super trans un under
"""
_SUFFIXES = "able al ally ed er ers ful ic ing ise ised ish ism ist ity ize ized less like ly ment ness s wise"
_ENDINGS = {"s": "is", "d": "would", "ll": "will", "ve": "have", "re": "are"}
_PRONOUNS = "i you he she it we they that there here what who where how"
_NEGATED = "do does did is are was were has have had could should would ai must need"
_RARELY_MEANT = "cant wont hes shes im ive"  # Some are in dictionaries, but nearly always lack an apostrophe.
_SOUND_ALIKE = """
its:it's it's:its your:you're their:there their:they're there:their there:they're then:than than:then lets:let's
whose:who's to:too loose:lose wether:whether ect:etc
"""
# The counted text had these after a possessive only where a contraction was meant.
_NEVER_POSSESSED = """
a an the not no been to in on at for so too just really is are was were has have will would going like about all
also always never only still probably because that this my your
"""
_SPELLINGS = (
    (r"our(?=s?$|ed|ing|ite|a[bl]|ful|less|hood)", "or"),
    (r"(?<=[iy])s(?=e[dsr]?$|ers$|ing$|ation)", "z"),
    (r"(?<=[tb])re(?=s?$)", "er"),
    (r"ll(?=ed$|ing$|ers?$|ous)", "l"),
    (r"(?<=.)[ao](?=e[mdtscn])", ""),
    (r"ence(?=s?$)", "ense"),
    (r"ogue(?=s?$)", "og"),
)
_IZE = re.compile(r"(?<=\w{4})iz(?=e[dsr]?$|ing$|ations?$)")
_RAREST_MISSPELLING = 18.0  # Nats, as are the rest.
_UNCOUNTED = 19.0
_LEAST_LEAD, _LEAD_FOR_ANY_SLIP = 2.0, 4.5  # By which the word that was meant must be commoner.
_MISSPELT, _LOST_APOSTROPHE, _SOUNDS_ALIKE = 4.0, 2.5, 4.5
_IN_NAME, _COMMON = 8.0, 10.5


def conventions(shares: Mapping[str, float]) -> tuple[dict[str, float], Pairs, Conventions]:
    """The shares come back with the dictionaries' words that they lacked."""
    costs = {word: -math.log(share) for word, share in shares.items()}
    packed = (files("spellchecker") / "resources" / "en.json.gz").read_bytes()
    one, other = set(_symspell("dictionary_en_82_765")[::2]), set(json.loads(gzip.decompress(packed)))
    # Each has many abbreviations that the other lacks.
    dictionary = one & other | {word for word in one ^ other if len(word) > 3 or costs.get(word, 99) < _COMMON}
    contractions = _contractions()
    dictionary |= contractions.keys() | {word for word in costs if word.removesuffix("'s") in dictionary}
    british = dict(_both_spellings(dictionary, costs))
    dictionary |= {*british, *british.values()}
    dictionary |= {_IZE.sub("is", word) for word in dictionary if _IZE.search(word)}
    dictionary -= {*_RARELY_MEANT.split(), *"bcdefghjklmnopqrstuvwxyz"}
    pairs = _pairs(shares["i"])

    habits = [Habit(word.replace("'", ""), word, _LOST_APOSTROPHE, 0) for word in contractions]
    habits = [each for each in habits if each.typed not in dictionary]
    habits += [
        Habit(typed, meant, _SOUNDS_ALIKE, 0) for typed, meant in (each.split(":") for each in _SOUND_ALIKE.split())
    ]
    habits += _misspellings(costs, dictionary, pairs, {each.typed for each in habits})
    marks = {PREFIX: _PREFIXES.split(), SUFFIX: _SUFFIXES.split(), BRITISH: british, AMERICAN: british.values()}
    return (
        dict.fromkeys(sorted(dictionary), math.exp(-_UNCOUNTED)) | dict(shares),
        pairs,
        Conventions(dictionary, marks, habits, contractions, usual_letters=26),
    )


def _symspell(name: str) -> list[str]:
    return (files("symspellpy") / f"frequency_{name}.txt").read_text("utf-8-sig").split()


def _pairs(share_of_i: float) -> Pairs:
    rows, numbers = _symspell("bigramdictionary_en_243_342"), defaultdict[str, int](count().__next__)
    first, second = (np.array([numbers[word] for word in rows[column::3]]) for column in (0, 1))
    counts = np.array(rows[2::3], np.int64)
    total = counts.sum() / _PAIRED_SHARE
    # Pairs were counted in lower case only, which missed nearly every I.
    with_i = (first == numbers["i"]) | (second == numbers["i"])
    counts[with_i] *= round(share_of_i * total * _PAIRED_SHARE / counts[first == numbers["i"]].sum())

    def among(words: str) -> list[int]:
        return [numbers[word] for word in words.split()]

    misspelt = np.isin(first, among("its your their")) & np.isin(second, among(_NEVER_POSSESSED))
    misspelt |= np.isin(first, among(_RARELY_MEANT)) | np.isin(second, among(_RARELY_MEANT))
    misspelt &= (first != numbers["wont"]) | (second != numbers["to"])
    return Pairs(list(numbers), first[~misspelt], second[~misspelt], counts[~misspelt], total)


def _contractions() -> dict[str, tuple[str, str]]:
    """Each with the words that it begins and ends as."""
    found = {"i'm": ("i", "am"), "can't": ("can", "cannot"), "won't": ("will", "will"), "let's": ("let", "to")}
    found |= {f"{verb}n't": (verb, "not") for verb in _NEGATED.split()}
    for pronoun in _PRONOUNS.split():
        endings = "d ll ve" if pronoun == "i" else "d ll ve re" if pronoun in ("you", "we", "they") else "d ll s"
        found |= {f"{pronoun}'{ending}": (pronoun, _ENDINGS[ending]) for ending in endings.split()}
    return found


def _both_spellings(dictionary: set[str], costs: Mapping[str, float]) -> Iterator[tuple[str, str]]:
    """British and American. Both are right if a dictionary has either, and neither is far rarer than the other."""
    for pattern, american in _SPELLINGS:
        for word in filter(re.compile(pattern).search, costs):
            other = re.sub(pattern, american, word)
            both_used = len(word) > 5 and abs(costs[word] - costs.get(other, math.inf)) < 3
            if both_used and (word in dictionary or other in dictionary):
                yield word, other


def _misspellings(costs: Mapping[str, float], dictionary: set[str], pairs: Pairs, known: set[str]) -> Iterator[Habit]:
    together = {
        pairs.names[first] + pairs.names[second]: (
            f"{pairs.names[first]} {pairs.names[second]}",
            math.log(pairs.total / times),
        )
        for times, first, second in sorted(
            zip(pairs.counts.tolist(), pairs.first.tolist(), pairs.second.tolist(), strict=True)
        )
        if times > 2e-5 * pairs.total and len(pairs.names[second]) > 1
    }
    without_doubles = defaultdict(list)
    for word in dictionary & costs.keys():
        without_doubles[_single(word)].append(word)

    for word, cost in costs.items():
        if cost > _RAREST_MISSPELLING or len(word) < 4 or word in dictionary or word in known or not word.isascii():
            continue
        offers = [(each, _LEAST_LEAD) for each in without_doubles.get(_single(word), ()) if len(word) > 5]
        derived = _is_derived(word, dictionary)
        offers += (offer for offer in _respellings(word) if not derived or offer[1] == _LEAST_LEAD)
        leads = [
            (costs[each], each) for each, lead in offers if each in dictionary and costs.get(each, 99) + lead < cost
        ]
        if word in together and together[word][1] + _LEAST_LEAD < cost:
            leads.append(together[word][::-1])
        if leads:
            cost_meant, meant = min(leads)
            unlike_a_name = cost_meant < _COMMON and (len(word) > 6 or " " in meant)  # Parkes is no slip for Parks.
            yield Habit(word, meant, _MISSPELT, 1 if unlike_a_name else _IN_NAME)


def _is_derived(word: str, dictionary: set[str]) -> bool:
    stems = [word.removeprefix(each) for each in _PREFIXES.split() if word.startswith(each)]
    stems += [word.removesuffix(each) + end for each in _SUFFIXES.split() if word.endswith(each) for end in ("", "e")]
    return any(len(stem) > 3 and stem in dictionary for stem in stems)


def _single(word: str) -> str:
    return re.sub(r"([^aeiou])\1", r"\1", word)


def _respellings(word: str) -> Iterator[tuple[str, float]]:
    """What a word may have been meant as, each with how much commoner that must be. Its ends are seldom wrong."""
    for at in range(1, len(word) - 1):
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        if len(word) > 4:
            yield (
                head + tail[0] + letter + tail[1:],
                _LEAST_LEAD if letter + tail[0] in ("ie", "ei") else _LEAD_FOR_ANY_SLIP,
            )
        if len(word) > 5 and letter == "e":
            yield head + tail, _LEAST_LEAD
        if len(word) > 6 and letter in "aeiou":
            yield from ((head + other + tail, _LEAST_LEAD + 1) for other in "aeiou")
        if len(word) > 6:
            yield head + tail, _LEAD_FOR_ANY_SLIP
            yield from ((head + other + letter + tail, _LEAD_FOR_ANY_SLIP) for other in "abcdefghilmnoprstuw")
