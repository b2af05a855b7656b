"""Clean English for the text tests, and a scanner's errors in it."""

import itertools
import re

from minsum_assets import passages

PROSE = (
    passages()[0].text
    + """
Every year a family of swallows returns early in May, and they usually stay until the days grow short. Nobody in the
valley can say exactly why they always choose the same chimney. The young birds fly badly at first, and many are lost
to the grey cat that lies quietly by the gateway. By July they are ready, and the whole colony is busy from daybreak.
"""
)


def misread(text, meant, read, every=2):
    turns = itertools.cycle(range(every))
    return re.sub(meant, lambda _: meant if next(turns) else read, text)
