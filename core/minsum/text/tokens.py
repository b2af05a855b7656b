"""Cuts text into tokens, and says how much more a change costs in each. Costs are in nats.

A token is a run of letters. It may also hold digits and stray marks, as a scanner leaves them: then it is *odd*.
"""

from typing import Any

import numpy as np

from minsum.arrays import Array
from minsum.jit import inline, lean_kernel
from minsum.text.alphabet import (
    APOSTROPHE,
    BREAK,
    COMMA,
    DIGIT,
    FIRST_LETTER,
    FOREIGN,
    OPENING,
    OTHER,
    SPACE,
    STOP,
    is_capital,
    symbol_of,
)
from minsum.text.guarding import FIXED, FREE, TECHNICAL
from minsum.text.lexicon import LONGEST_WORD
from minsum.text.table import SCRAMBLE

Token = Any  # A record of TOKEN.
TOKEN = np.dtype(
    [
        ("start", "i8"),
        ("end", "i8"),
        ("key", "i8"),  # The same for all tokens that are spelt alike, whatever their case.
        ("form", "i8"),  # The same for all that have the same readings.
        ("surcharge", "f8"),  # On each change.
        ("cost", "f8"),  # As it stands.
        ("best", "f8"),  # As it stands or as a slip, whichever costs less.
        ("word", "i4"),  # Its number in the lexicon.
        ("sentence", "i4"),
        ("seam", "i4"),  # How many letters came before a line's break, if one was taken out of it.
        ("guard", "u1"),
        ("odd", "?"),
        ("novel", "?"),  # No dictionary has it.
        ("capital", "?"),
        ("shouted", "?"),
        ("opens_sentence", "?"),
        ("after_comma", "?"),  # With no space between, which its first letter may stand for.
        ("follows", "?"),  # One space or line end lies between it and the token before.
    ],
    align=True,
)
_IN_OPENER, _IN_LONE_LETTER, _IN_NAME, _IN_CAPITALS, _IN_ACRONYM = 0.5, 0.5, 0.75, 4.5, 6.0
_IN_LOANWORD = 8.0
_MOST_STRAY_MARKS = 3
BAR = ord("|")
_INSIDE, _AT_EDGE = 1, 2
_STRAY = np.zeros(128, np.uint8)  # Where in a token each mark may stand.
_STRAY[list(b"'\"`;:.)]/!<>$=~&")] = _INSIDE
_STRAY[list(b"{}^|\\%")] = _AT_EDGE


def are_lone_marks(tokens: Array) -> Array:
    """Whether each is a single digit or bar."""
    lone: Array = tokens["odd"] & (tokens["end"] - tokens["start"] == 1)
    return lone


@inline
def _is_alphanumeric(code: int) -> bool:
    return symbol_of(code) >= FOREIGN or symbol_of(code) == DIGIT


@inline
def _stray(codes: Array, points: Array, at: int) -> int:
    if symbol_of(codes[at]) == APOSTROPHE:
        return _INSIDE
    return int(_STRAY[points[at]]) if points[at] < len(_STRAY) and codes[at] != SPACE else 0


@inline
def _begins_token(codes: Array, points: Array, at: int) -> bool:
    if _is_alphanumeric(codes[at]) or at + 1 == len(codes):
        return _is_alphanumeric(codes[at])
    if points[at] == BAR and codes[at] != SPACE and codes[at + 1] <= BREAK:  # Alone, it may be a misread I.
        return bool(at == 0 or codes[at - 1] <= BREAK)
    return _stray(codes, points, at) == _AT_EDGE and symbol_of(codes[at + 1]) >= FIRST_LETTER


@inline
def _token_end(codes: Array, points: Array, start: int) -> int:
    end = start + 1
    while end < len(codes):
        if _is_alphanumeric(codes[end]):
            end += 1
            continue
        marks_end, edge = end, end
        while marks_end < min(len(codes), end + _MOST_STRAY_MARKS) and _stray(codes, points, marks_end):
            marks_end += 1
            if _stray(codes, points, marks_end - 1) == _AT_EDGE:
                edge = marks_end
        if marks_end == end or marks_end == len(codes) or not _is_alphanumeric(codes[marks_end]):
            return edge
        end = marks_end
    return end


@inline
def _describe(codes: Array, guards: Array, seams: Array, usual_symbols: int, token: Token) -> None:
    """Fill in what the token's own characters say."""
    length = token.end - token.start
    key = guard = letters = capitals = 0
    token.odd = loanword = False
    token.seam = 0
    for at in range(token.start, token.end):
        symbol = symbol_of(codes[at])
        letters += symbol >= FIRST_LETTER
        capitals += is_capital(codes[at])
        token.odd |= symbol < FIRST_LETTER and not (symbol == APOSTROPHE and _is_alphanumeric(codes[at - 1]))
        loanword |= symbol >= usual_symbols
        guard = max(guard, FIXED if FOREIGN <= symbol < FIRST_LETTER else guards[at])
        token.seam = at - token.start if seams[at] else token.seam
        key = (key + symbol) * SCRAMBLE
        key ^= key >> 29
    if length >= LONGEST_WORD or 2 * letters + 2 < length or not (letters or length == 1):
        guard = FIXED
    token.key = key | 1 << 40  # Apart from the numbers of listed words.
    token.guard = max(guard, TECHNICAL if token.odd else FREE)
    token.capital = is_capital(codes[token.start])
    token.shouted = 1 < capitals == letters
    token.surcharge = _IN_LOANWORD * loanword


@inline
def _surcharge(codes: Array, token: Token, after_shout: bool) -> float:
    """Names, acronyms and fragments are often right though no list has them."""
    start, end, length = token.start, token.end, token.end - token.start
    before = codes[start - 1] if start else SPACE
    after = codes[end] if end < len(codes) else BREAK
    surcharge = 0.0
    if token.shouted or (token.capital and length == 1):
        before_shout = end + 2 < len(codes) and is_capital(codes[end + 1]) and is_capital(codes[end + 2])
        surcharge = _IN_ACRONYM if length < 6 else _IN_NAME if after_shout or before_shout else _IN_CAPITALS
    elif token.capital:
        surcharge = _IN_OPENER if token.opens_sentence else _IN_NAME

    fenced = OPENING <= before <= APOSTROPHE and (length < 3 or before == OTHER)
    unit = length < 3 and start > 1 and codes[start - 2] == DIGIT
    plural_letter = length == 3 and codes[start + 1] == APOSTROPHE
    if length < 4 and not token.odd and (fenced or after == OTHER or unit or plural_letter):
        return surcharge + _IN_ACRONYM  # Half of wi-fi, (b), 10 m or the i's.
    if length == 1:
        return surcharge + (_IN_ACRONYM if after > BREAK else _IN_LONE_LETTER)  # p. 4, or the x of a sum.
    return surcharge


@inline
def _form(points: Array, token: Token) -> int:
    form: int = token.after_comma + 2 * token.opens_sentence + 4 * token.seam + 256 * int(1024 * token.surcharge)
    for point in points[token.start : token.end]:
        form = (form ^ form >> 29) * SCRAMBLE + point
    return form * SCRAMBLE | 1


@lean_kernel
def find_tokens(
    codes: Array, points: Array, guards: Array, seams: Array, usual_symbols: int, surcharge: float, tokens: Array
) -> int:
    """Fill in all of `tokens` but what needs the lexicon, and count them. There is at most one for each character."""
    count = sentence = at = 0
    opens_sentence = True
    while at < len(codes):
        if not _begins_token(codes, points, at):
            # A line may start in the middle of a sentence.
            new_line = codes[at] == BREAK and at + 1 < len(codes) and is_capital(codes[at + 1])
            opens_sentence |= codes[at] == STOP or new_line
            at += 1
            continue
        token, previous = tokens[count], tokens[max(count - 1, 0)]
        token.start, token.end = at, _token_end(codes, points, at)
        sentence += opens_sentence
        token.sentence, token.opens_sentence = sentence, opens_sentence
        gap = at - previous.end if count else 0
        token.follows = 0 < gap <= 2 and codes[previous.end] <= BREAK and codes[at - 1] <= BREAK and not opens_sentence
        token.after_comma = at > 1 and codes[at - 1] == COMMA and codes[at - 2] != SPACE and token.end - at > 1
        _describe(codes, guards, seams, usual_symbols, token)
        token.surcharge += surcharge + _surcharge(codes, token, token.follows and previous.shouted)
        token.form = _form(points, token)
        count += 1
        at = token.end
        opens_sentence = False
    return count
