"""The colours of objects, in the window and in pictures."""

BACKGROUND = "#ff4d4d"
_COLOURS = ("#2ef2d0", "#ff6fb5", "#b6f23c", "#6cb4ff", "#ffa94d", "#c9a0ff")


def colour_of(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]
