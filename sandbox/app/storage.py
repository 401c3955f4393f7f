"""Saving, and the user's own small files: recent levels and unsaved work."""

import contextlib
import hashlib
import json
import os
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.bodies_json import write_body
from sandbox.formats.document import FORMAT, dumps, has_remarks, read_json
from sandbox.formats.files import read_bytes, read_text, write_file
from sandbox.formats.level import Level
from sandbox.formats.level_json import read_level, save_level, write_level
from sandbox.formats.loading import bundled_levels
from sandbox.formats.sidecar import sidecar_of
from sandbox.physics.body import Body

_MOST_RECENT = 8

Stamp = tuple[tuple[int, int] | None, ...]


def home() -> Path:
    """The folder for what Ledgelab keeps between runs."""
    if chosen := os.environ.get("LEDGELAB_HOME"):
        return Path(chosen)
    usual = Path.home() / ("Library/Application Support" if sys.platform == "darwin" else ".local/state")
    return Path(os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or usual) / "ledgelab"


def is_bundled(path: Path) -> bool:
    return path.resolve() in bundled_levels().values()


def stamp_of(path: Path | None) -> Stamp:
    """Something that changes whenever a level's file or its sidecar does."""

    def one(each: Path) -> tuple[int, int] | None:
        with contextlib.suppress(OSError):
            return (status := each.stat()).st_mtime_ns, status.st_size
        return None

    return (one(path), one(sidecar_of(path))) if path else ()


def unused_name(path: Path) -> Path:
    candidates = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in range(1, 10**6))
    return next(each for each in candidates if not each.exists())


def save_json(level: Level, path: Path) -> str:
    """Returns a note if there is something to tell. Comments cannot be kept, so a file with any is backed up."""
    note = ""
    with contextlib.suppress(InputError):
        if path.is_file() and has_remarks(read_text(path)):
            note = str(unused_name(path.with_name(path.name + ".bak")))
    if note:
        write_file(Path(note), read_bytes(path))
    save_level(level, path)
    return note and f" (its comments are in {Path(note).name})"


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


class Recovery:
    """A copy of the unsaved work on one level, written in the background, that outlives a crash."""

    def __init__(self, path: Path | None) -> None:
        name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16] if path else "untitled"
        self.file = home() / "recovery" / f"{name}.json"
        self.error = ""
        self._kept: Level | None = None
        self._texts: dict[int, tuple[Body, str]] = {}
        self._writer: threading.Thread | None = None

    def found(self) -> Level | None:
        """What an earlier run left. Raises InputError if that is damaged."""
        return read_level(read_json(self.file)) if self.file.is_file() else None

    def keep(self, level: Level) -> None:
        if level != self._kept and not (self._writer and self._writer.is_alive()):
            self._kept, self._writer = level, threading.Thread(target=self._write, args=(level,))
            self._writer.start()

    def wait(self) -> None:
        if self._writer:
            self._writer.join()

    def discard(self, always: bool = False) -> None:
        """Delete the copy, if this run wrote it or `always`."""
        self.wait()
        if self._kept or always:
            with contextlib.suppress(OSError):
                self.file.unlink()
        self._kept = None

    def _write(self, level: Level) -> None:
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            setup = json.dumps({**write_level(replace(level, scenery=(), bodies=())), "bodies": None})
            bodies = ",\n".join(map(self._text_of, level.bodies))
            write_file(self.file, f"{setup.removesuffix('null}')}[\n{bodies}\n]}}\n")
        except (InputError, OSError) as error:
            self.error = f"Unsaved work is not being backed up: {error}"

    def _text_of(self, body: Body) -> str:
        """A busy thread makes the window wait at every numpy call, so this one does little, and often lets go."""
        known = self._texts.get(body.id)
        if known is None or known[0] is not body:
            self._texts[body.id] = known = body, json.dumps(write_body(body, exact=True))
            time.sleep(0)
        return known[1]
