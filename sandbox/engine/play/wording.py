"""Reads the English words that a game shows or uses in its names. They are evidence, and never decide alone."""

import re
from collections.abc import Iterable

_VICTORY = re.compile(
    r"\b(wins?|won|winner|victory|congratulations?|complete|completed|cleared|finish\w*|credits)\b"
)
_DEFEAT = re.compile(r"\b(game ?over|death|dead|died?|lose|lost|loss|defeat\w*|fail\w*|retry|try again)\b")
_ADVICE = re.compile(r"\b(to|don t|do not|will|you ll|if you|or you) \w+")  # Such a win or death is yet to come.
_TALK = re.compile(r"dialog|hint|tutorial|subtitle|prompt|\bsign\b")
_HEALTH = re.compile(r"\b(health|hp|hit ?points|hearts?|life|lives|shields?|energy)\b")


def words_of(texts: Iterable[str]) -> str:
    """Join some texts and names as plain words in lower case, with no numbers."""
    spaced = re.sub(r"([a-z])([A-Z])", r"\1 \2", " ".join(texts))
    return re.sub(r"[\W\d_]+", " ", spaced).lower().strip()


def says_victory(texts: Iterable[str]) -> bool:
    """Return whether some texts tell of a victory that has happened."""
    return bool(_VICTORY.search(_ADVICE.sub("", words_of(texts))))


def says_defeat(texts: Iterable[str]) -> bool:
    """Return whether some texts tell of a defeat that has happened."""
    return bool(_DEFEAT.search(_ADVICE.sub("", words_of(texts))))


def names_talk(names: Iterable[str]) -> bool:
    """Return whether some names are those of a dialogue or a hint."""
    return bool(_TALK.search(words_of(names)))


def names_health(name: str) -> bool:
    """Return whether a variable's name is one for what the player has left to lose."""
    return bool(_HEALTH.search(words_of([name])))
