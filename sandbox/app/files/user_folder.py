"""The user's own folder, the list of recent levels, and noticing that files have changed."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_state_path

from sandbox.errors import InputError
from sandbox.formats.files import write_file
from sandbox.formats.json_document import FORMAT, dumps, read_json
from sandbox.formats.loading import bundled_levels

_MOST_RECENT = 8

Stamp = tuple[tuple[int, int] | None, ...]


def home() -> Path:
    """The folder for what Ledgelab keeps between runs."""
    if chosen := os.environ.get("LEDGELAB_HOME"):
        return Path(chosen)
    # Earlier releases heeded these two variables on every system, so their folder is used where it exists.
    earlier = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
    if earlier and (folder := Path(earlier, "ledgelab")).is_dir():
        return folder
    return user_state_path("ledgelab", appauthor=False)


def is_bundled(path: Path) -> bool:
    return path.resolve() in bundled_levels().values()


def stamp_of(paths: Iterable[Path]) -> Stamp:
    """Something that is cheap to take, and changes whenever one of these files does."""

    def one(each: Path) -> tuple[int, int] | None:
        with contextlib.suppress(OSError):
            return (status := each.stat()).st_mtime_ns, status.st_size
        return None

    return tuple(map(one, paths))


def recent_levels() -> list[Path]:
    try:
        return [Path(item.text()) for item in read_json(home() / "recent.json").members()["levels"].items(1000)]
    except (InputError, KeyError):
        return []


def note_recent(path: Path) -> None:
    paths = [path.resolve(), *(each for each in recent_levels() if each != path.resolve())][:_MOST_RECENT]
    with contextlib.suppress(InputError, OSError):  # a list of recent files is not worth an error
        home().mkdir(parents=True, exist_ok=True)
        write_file(home() / "recent.json", dumps({"format": FORMAT, "levels": list(map(str, paths))}))
