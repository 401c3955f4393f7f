"""Loads a user's moves. This runs Python, so only a flag or the user's own word may lead here."""

from collections.abc import Iterable
from pathlib import Path

from sandbox.formats.files import read_text
from sandbox.formats.json_document import JsonNode
from sandbox.player.moveset import MoveSet, Source

_MOST_FILES = 100


def load_moves(*paths: str | Path) -> MoveSet:
    """Return the bundled moves, with those that these Python files define. Raises InputError."""
    return MoveSet([Source(str(path), read_text(Path(path))) for path in dict.fromkeys(paths)])


def missing_moves(named: Iterable[str], loaded: MoveSet) -> list[str]:
    """Return the files that a recording or a game names but that are not loaded. Only file names are compared."""
    known = {Path(source.path).name for source in loaded.sources}
    return [name for name in named if Path(name.replace("\\", "/")).name not in known]


def moves_named(named: JsonNode | None) -> tuple[str, ...]:
    """Return the Python files that a recording or a game file names under `moves`. This runs none of them."""
    if named is None:
        return ()
    if isinstance(named.value, str):
        return (named.text(),)
    return tuple(item.text() for item in named.items(_MOST_FILES))
