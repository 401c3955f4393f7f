"""Copies of unsaved work that outlive a crash. Each window writes its own, and holds a lock on it while it runs."""

import contextlib
import hashlib
import json
import os
import threading
import time
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from filelock import BaseFileLock, FileLock, Timeout

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.files import write_file
from sandbox.formats.home import home
from sandbox.formats.json_document import Node, read_json
from sandbox.formats.native.bodies import write_body
from sandbox.formats.native.level import read_level, write_level
from sandbox.formats.native.settings import read_settings, write_settings
from sandbox.level.changes import Changes, ListChanges, changes_between, rebased
from sandbox.level.model import Level
from sandbox.settings import Settings

_UNTITLED = "untitled"
_LISTS = ("contents", "markers", "npcs")


class RecoveryCopy(NamedTuple):
    """What another window left. The file is an ordinary level, with its origin under remark keys."""

    file: Path
    level: Level
    fingerprints: tuple[str, ...]  # of the files that the work began from; none if that is not known
    orphaned: bool  # it is of a new level, or of one whose file is gone
    changes: Changes | None  # since those files were read; an older release's copy does not say

    def put_on(self, now: Level, fingerprints: tuple[str, ...]) -> Level:
        """The level as its files have it now, with the work in this copy."""
        if self.changes:
            return rebased(self.level, self.changes, now)
        if not now.imported or fingerprints[:1] == self.fingerprints[:1]:
            return self.level
        # Whatever names no line or node of the imported file is the user's own.
        added = ListChanges((), [at for at, body in enumerate(self.level.contents) if not body.source])
        markers = (*now.origin.stored.imported_markers, *(each for each in self.level.markers if not each.source))
        changes = changes_between(now, self.level)._replace(contents=added)
        return replace(rebased(self.level, changes, now), markers=markers)

    def delete(self) -> None:
        _delete(self.file)


def _delete(file: Path) -> None:
    for each in (file, file.with_suffix(".lock")):
        with contextlib.suppress(OSError):
            each.unlink()


def _write_changes(changes: Changes) -> dict[str, Any]:
    lists = {name: getattr(changes, name)._asdict() for name in _LISTS}
    return {**lists, "spawn": changes.spawn, "dismissed": changes.dismissed, **write_settings(changes.old_settings)}


def _read_changes(node: Node, level: Level) -> Changes:
    def listed(name: str) -> ListChanges:
        own, last = fields[name].fields(ListChanges._fields, ListChanges._fields), len(getattr(level, name)) - 1
        removed = [each.text() for each in own["removed"].items(limits.BODIES)]
        return ListChanges(removed, [each.integer(0, last) for each in own["added"].items(limits.BODIES)])

    fields = node.fields((*_LISTS, "spawn", "dismissed", "character", "player"), (*_LISTS, "spawn"))
    contents, markers, npcs = map(listed, _LISTS)
    dismissed = "dismissed" in fields and fields["dismissed"].flag()
    return Changes(contents, markers, npcs, fields["spawn"].flag(), read_settings(fields, Settings()), dismissed)


def _lock_of(file: Path) -> BaseFileLock:
    """The system lets go of it when the process ends, however that happens."""
    return FileLock(file.with_suffix(".lock"), timeout=0, thread_local=False)


def _in_use(file: Path) -> bool:
    try:
        with _lock_of(file):
            return False
    except (OSError, NotImplementedError) as error:
        return isinstance(error, Timeout)


class Recovery:
    """This window's copy of the unsaved work on one level, written in the background."""

    def __init__(self, path: Path | None) -> None:
        self._path = path and path.resolve()
        self._prefix = hashlib.sha256(os.fsencode(self._path)).hexdigest()[:16] if self._path else _UNTITLED
        self.file = home() / "recovery" / f"{self._prefix}-{uuid.uuid4().hex[:8]}.json"
        self.error = ""  # why the latest copy could not be written
        self.adopted: list[RecoveryCopy] = []  # those that were recovered into this window
        self._kept: tuple[Level, tuple[str, ...]] | None = None
        self._lock = _lock_of(self.file)
        self._texts: dict[int, tuple[object, str]] = {}
        self._writer: threading.Thread | None = None

    def found(self) -> tuple[list[RecoveryCopy], list[str]]:
        """The copies that stopped windows left of this level, and then the homeless ones, newest first.

        Also returns what is wrong with each that cannot be read.
        """
        copies, errors, own = [], [], {self.file, *(each.file for each in self.adopted)}
        for file in self.file.parent.glob("*.json"):
            if file in own or _in_use(file):
                continue
            ours = file.name.startswith(self._prefix)
            try:
                root = read_json(file)
                root.members()
                origin, fingerprints = root.value.get("_path"), root.value.get("_fingerprints")
                if ours or file.name.startswith(_UNTITLED) or (origin and not os.path.exists(str(origin))):
                    known = tuple(map(str, fingerprints)) if isinstance(fingerprints, list) else ()
                    level, noted = read_level(root), root.value.get("_changes")
                    changes = noted and _read_changes(Node(noted, root.file, "_changes"), level)
                    copy = RecoveryCopy(file, level, known, not (ours and self._path), changes)
                    copies.append((copy.orphaned, -file.stat().st_mtime_ns, file.name, copy))
            except (InputError, OSError) as error:
                errors += [f"A copy of unsaved work cannot be read: {error}."] * ours
        return [copy for *_, copy in sorted(copies)], errors

    def keep(self, level: Level, saved: Level, fingerprints: tuple[str, ...]) -> None:
        """`saved` is the level as the files with these fingerprints have it."""
        if self._writer and self._writer.is_alive():
            return
        if (level, fingerprints) != self._kept or not os.path.exists(self.file):
            self._writer = threading.Thread(target=self._write, args=(level, saved, fingerprints))
            self._writer.start()

    def wait(self) -> None:
        if self._writer:
            self._writer.join()

    def release(self) -> None:
        """Leave the copy for the next window to find."""
        self.wait()
        self._lock.release(force=True)

    def discard(self, adopted: bool = False) -> None:
        """Delete this window's copy. With `adopted`, also delete those that were recovered into it."""
        self.release()
        if self._writer:
            _delete(self.file)
        while adopted and self.adopted:
            self.adopted.pop().delete()
        self._kept, self._writer, self.error = None, None, ""

    def _write(self, level: Level, saved: Level, fingerprints: tuple[str, ...]) -> None:
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(OSError, NotImplementedError):  # Some network drives have no locks.
                self._lock.acquire()
            origin = {"_path": self._path and str(self._path), "_fingerprints": fingerprints}
            head = {
                **origin,
                "_changes": _write_changes(changes_between(saved, level)),
                **write_level(replace(level, scenery=(), bodies=())),
                "volumes": [write_body(each, True) for each in level.volumes],
            }
            del head["bodies"]
            bodies = ",\n".join(self._text(body.id, body, write_body, True) for body in level.bodies)
            scenery = ",\n".join(
                self._text(-1 - n, each, type(each)._asdict) for n, each in enumerate(level.scenery)
            )
            write_file(
                self.file, f'{json.dumps(head)[:-1]},\n"bodies": [\n{bodies}],\n"scenery": [\n{scenery}]}}\n'
            )
            self._kept, self.error = (level, fingerprints), ""
        except (InputError, OSError) as error:
            self.error = f"Unsaved work is not being backed up: {error}"

    def _text(self, slot: int, item: object, write: Any, *options: object) -> str:
        """A busy thread makes the window wait at every numpy call, so this one does little, and often lets go."""
        known = self._texts.get(slot)
        if known is None or known[0] is not item:
            self._texts[slot] = known = item, json.dumps(write(item, *options))
            time.sleep(0)
        return known[1]
