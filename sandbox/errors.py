"""The exceptions that users are shown, and helpers for wording them."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

WORKER_DIED = "a worker process was killed, perhaps for want of memory"
# Control codes, line breaks, and the marks that reorder a line of text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class InputError(ValueError):
    """A file, flag or setting that cannot be used. The message is one line: file, place, cause."""


class NeedsEngine(InputError):
    """A scene that only Godot can read."""


class Crash(RuntimeError):
    """An unexpected error ended the window. The message says where the user's work was put."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return the tail of a message about an unknown word, which names the likely one or else all."""
    choices = sorted(known)
    close = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean '{close[0]}'?" if close else f"expected one of {', '.join(choices)}"


def excerpt(value: object) -> str:
    """Return a value as it can be quoted in a one-line message."""
    text = repr(value)
    return text if len(text) <= 40 else text[:37] + "..."


def shortlist(items: Sequence[object], most: int) -> str:
    """Return the first `most` items and a count of the rest, as in "a, b and 3 more"."""
    text = ", ".join(str(item) for item in items[:most])
    if len(items) > most:
        text += f" and {len(items) - most} more"
    return text


def printable(text: str) -> str:
    """Return one line that a terminal shows as it is, whatever names from a file it holds."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
