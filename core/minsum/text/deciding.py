"""Decides which readings are applied, which are only suggested, and how sure each is."""

import numpy as np

from minsum.arrays import Array
from minsum.text.lattice import Lattice
from minsum.text.respelling import Recipe, Respeller
from minsum.text.result import Edit, Findings
from minsum.text.states import JOINED, OWN_WORD

# A token is changed if it is unlikely to be right, and its best reading is likelier than that by a lead.
_MOST_CHANCE_RIGHT, _LEAST_LEAD = 0.3, 0.2
_LEAST_DOUBT = 0.25  # That the token is wrong, for a suggestion.
_LEAST_ALTERNATIVE = 0.02
_SUREST = 0.985  # Changes that look surer than this are no more often right.


def findings_of(
    text: str, tokens: Array, lattice: Lattice, chances: Array, unknown: Array, respeller: Respeller
) -> Findings:
    """`unknown` marks the tokens to report as such, if they have no likely reading."""
    states, right = lattice.states, chances[lattice.typed]
    doubted = right < 1 - _LEAST_DOUBT
    offered = doubted[lattice.variables] & (chances > _LEAST_ALTERNATIVE) & (states["first"] != JOINED)
    offered[lattice.typed] = False
    chosen = np.flatnonzero(offered)
    chosen = chosen[np.lexsort((-chances[chosen], lattice.variables[chosen]))]  # Each token's likeliest first.
    recipes = _recipes(text, tokens, states[chosen])

    bounds = np.flatnonzero(np.diff(lattice.variables[chosen], prepend=-1, append=-1))
    best = chosen[bounds[:-1]]
    own_tokens = tokens[states["token"][best]]
    confidences = _calibrated(chances[best], states["cost"][best], own_tokens)
    chances_right = right[lattice.variables[best]]
    sure = (chances_right < _MOST_CHANCE_RIGHT) & (confidences > _LEAST_LEAD + chances_right)
    joins = np.bincount(lattice.variables[chosen], states["last"][chosen] == JOINED)[lattice.variables[best]] > 0
    reaches = tokens["end"][states["token"][best] + joins] + 1  # A confusion may take in one more mark.
    columns = bounds[:-1], bounds[1:], own_tokens["start"], reaches, own_tokens["opens_sentence"], confidences, sure

    findings = Findings()
    done = 0
    for first, last, start, reach, opens_sentence, confidence, applied in zip(
        *(each.tolist() for each in columns), strict=True
    ):
        reading, alternatives = respeller.readings(text[start:reach], opens_sentence, *recipes[first:last])
        original = text[start : start + reading.length]
        if start < done or reading.text == original:
            continue
        done = start + reading.length
        edit = Edit(start, done, original, reading.text, confidence, alternatives)
        (findings.edits if applied else findings.suggestions).append(edit)
        if applied and reading.undone:
            findings.confusions.update(reading.undone)

    unexplained = unknown.copy()
    unexplained[lattice.tokens[doubted]] = False
    for start, end in tokens[["start", "end"]][unexplained].tolist():
        findings.unknown.append(Edit(start, end, text[start:end], text[start:end], 0.0))
    return findings


def _recipes(text: str, tokens: Array, states: Array) -> list[Recipe]:
    lengths = tokens["end"][states["token"] + (states["last"] == JOINED)] - tokens["start"][states["token"]]
    scripts = states["script"].tolist()
    for at in np.flatnonzero(states["cause"] == OWN_WORD).tolist():
        scripts[at] = text[tokens["start"][scripts[at]] : tokens["end"][scripts[at]]]
    return list(zip(lengths.tolist(), states["cause"].tolist(), scripts, strict=True))


def _calibrated(chances: Array, costs: Array, tokens: Array) -> Array:
    """The chance that a reading is right, from its share among those that were found.

    What was meant may not be among them, the more so where even the best is dear for a word of that length.
    The coefficients are those of a logistic regression over scans, typos and generated noise.
    """
    log_odds = np.minimum(np.log(chances / np.maximum(1 - chances, 1e-9)), 7)
    letters = np.minimum(tokens["end"] - tokens["start"], 11)
    scores = 1.8 + 0.49 * log_odds - 0.16 * (costs - tokens["surcharge"]) + 0.18 * letters
    calibrated: Array = np.minimum(1 / (1 + np.exp(-scores)), _SUREST)
    return calibrated
