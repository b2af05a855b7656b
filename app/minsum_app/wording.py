"""Phrases that the window and the commands share."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def counts_of_findings(changes: int, suggestions: int, unknown: int, change: str = "change") -> str:
    others = ((suggestions, "suggestion"), (unknown, "unknown word"))
    return ", ".join([counted(changes, change), *(counted(*each) for each in others if each[0])])
