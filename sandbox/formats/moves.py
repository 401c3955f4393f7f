"""Reading a user's moves. This runs Python, so only a flag or the user's own word may lead here."""

from collections.abc import Iterable
from pathlib import Path

from sandbox.formats.files import read_text
from sandbox.formats.json_document import JsonNode
from sandbox.player.moveset import MoveSet, Source


def load_moves(*paths: str | Path) -> MoveSet:
    """The bundled moves, and those that these Python files define. Raises InputError."""
    return MoveSet([Source(str(path), read_text(Path(path))) for path in dict.fromkeys(paths)])


def missing_moves(named: Iterable[str], loaded: MoveSet) -> list[str]:
    """Those of the files that a recording or a game names which are not loaded. They are known by name alone."""
    known = {Path(source.path).name for source in loaded.sources}
    return [name for name in named if Path(name.replace("\\", "/")).name not in known]


def moves_named(named: JsonNode | None) -> tuple[str, ...]:
    """The Python files that a recording or a game file names under `moves`. Reading their names runs nothing."""
    if named is None:
        return ()
    return (named.text(),) if isinstance(named.value, str) else tuple(each.text() for each in named.items(100))
