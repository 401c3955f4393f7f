"""The user's own folder, the list of recent levels, and noticing that files have changed."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.files import write_file
from sandbox.formats.home import home
from sandbox.formats.json_document import FORMAT, dumps, read_json
from sandbox.formats.loading import bundled_levels

_MOST_RECENT = 8

Stamp = tuple[tuple[int, int] | None, ...]


def is_bundled(path: Path) -> bool:
    """Return whether a path is that of a level which comes with Ledgelab."""
    return path.resolve() in bundled_levels().values()


def stamp_of(paths: Iterable[Path]) -> Stamp:
    """Return a value that is cheap to take, and changes whenever one of these files does."""
    return tuple(_time_and_size(path) for path in paths)


def recent_levels() -> list[Path]:
    """Return the levels that were last opened, newest first."""
    try:
        return [Path(item.text()) for item in read_json(home() / "recent.json").members()["levels"].items(1000)]
    except (InputError, KeyError):
        return []


def note_recent(path: Path) -> None:
    """Put a level at the top of the list of recent levels."""
    paths = [path.resolve(), *(recent for recent in recent_levels() if recent != path.resolve())][:_MOST_RECENT]
    with contextlib.suppress(InputError, OSError):  # a list of recent files is not worth an error
        home().mkdir(parents=True, exist_ok=True)
        write_file(home() / "recent.json", dumps({"format": FORMAT, "levels": list(map(str, paths))}))


def _time_and_size(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
