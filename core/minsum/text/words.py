"""The `words` decoder, as Python calls it: from text to edits."""

import math
import threading
from weakref import ref

import numpy as np

from minsum.arrays import Array
from minsum.cancel import Cancel
from minsum.parallel import run
from minsum.text import USUAL_NOISE
from minsum.text.lattice import CHOICE, Room, decode, new_room
from minsum.text.lexicon import LEAST_UNKNOWN_SHARE
from minsum.text.model import TextModel
from minsum.text.result import Edit
from minsum.text.scripts import mended

_CAUTION, _MOST_CAUTION = 4.0, 4.5
_kept = threading.local()


def _room(model: TextModel) -> Room:
    if not hasattr(_kept, "room"):
        _kept.room = new_room()
    elif _kept.model() is not model:
        _kept.room.keys.fill(0)
    _kept.model = ref(model)
    room: Room = _kept.room
    return room


def forget_readings() -> None:
    """Those that this thread has found."""
    _kept.model = lambda: None


def _caution(model: TextModel) -> float:
    """The more words a list lacks, the more of what looks wrong is right."""
    return min(_MOST_CAUTION, -_CAUTION * float(model.lexicon.unknown[0] + math.log(LEAST_UNKNOWN_SHARE)))


def word_edits(text: str, guarded: Array, model: TextModel, noise: float, cancel: Cancel | None) -> list[Edit]:
    choices, surcharge = np.empty(3 * len(text) + 8, CHOICE), math.log(USUAL_NOISE / noise) + _caution(model)
    arguments = model.lexicon, model.symbols.encode(text), guarded, surcharge, _room(model), choices
    count = run(decode, *arguments, seconds=0, cancel=cancel, serial=True)
    characters = model.symbols.characters
    if text.count("’") > text.count("'"):
        characters = characters.replace("'", "’")

    rows = choices[:count].tolist()
    readings = [
        mended(script, text[start:end], characters, model.language, opens) for start, end, script, _, _, opens in rows
    ]
    edits, following = [], count
    for at in np.flatnonzero(choices["chosen"][:count])[::-1].tolist():
        start, end, _, chance, _, _ = rows[at]
        others = readings[at + 1 : following]
        if len(others) > 1:
            others = [readings[other] for other in sorted(range(at + 1, following), key=lambda other: -rows[other][3])]
        if readings[at] != text[start:end]:
            edits.append(Edit(start, end, text[start:end], readings[at], chance, tuple(others)))
        following = at
    return edits[::-1]
