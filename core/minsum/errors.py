"""The errors that MinSum raises on purpose. Their messages are written for the user."""

from collections.abc import Collection


class MinSumError(Exception):
    """Base of every deliberate error."""


class InputError(MinSumError, ValueError):
    """The input is malformed or past a limit."""


class ModelError(MinSumError):
    """The learned model is not installed, cannot be fetched or cannot be run."""


class Cancelled(MinSumError):
    """The work was stopped through its `Cancel` token."""


def require_choice(kind: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {kind} {value!r}. Choose one of: {', '.join(choices)}.")
