"""Copies of unsaved work that outlive a crash. Each window writes its own, and holds a lock on it while it runs."""

import contextlib
import hashlib
import json
import os
import threading
import time
import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from sandbox.edges.stepping import Steps
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.home import home
from sandbox.formats.json_document import JsonNode, read_json
from sandbox.formats.native.bodies import write_body
from sandbox.formats.native.level import read_dismissed, read_level, write_dismissed, write_level
from sandbox.formats.native.readable import read_back, refusal, write_within_limit
from sandbox.formats.native.settings import read_settings, write_settings
from sandbox.formats.native.storable import require_storable_body, require_storable_scenery
from sandbox.level.changes import Changes, ListChanges, changes_between, rebased
from sandbox.level.model import Level, Scenery
from sandbox.physics.body import Body, Mesh
from sandbox.records import field_names, field_values
from sandbox.settings import Settings

_UNTITLED = "untitled"
_LISTS = ("contents", "markers", "npcs")
_BODIES_IN_A_STEP = 4  # Making the text of this many takes about a millisecond.


@dataclass(frozen=True, slots=True)
class RecoveryCopy:
    """What another window left. The file is an ordinary level, with its origin under remark keys."""

    file: Path
    level: Level
    fingerprints: tuple[str, ...]  # of the files that the work began from; none if that is not known
    orphaned: bool  # it is of a new level, or of one whose file is gone
    changes: Changes | None  # since those files were read; an older release's copy does not say

    def put_on(self, now: Level, fingerprints: tuple[str, ...]) -> Level:
        """Return the level as its files have it now, with the work in this copy."""
        if self.changes:
            return rebased(self.level, self.changes, now)
        if not now.imported or fingerprints[:1] == self.fingerprints[:1]:
            return self.level
        # Whatever names no line or node of the imported file is the user's own.
        added = ListChanges((), [index for index, body in enumerate(self.level.contents) if not body.source])
        markers = (
            *now.origin.stored.imported_markers,
            *(marker for marker in self.level.markers if not marker.source),
        )
        changes = replace(changes_between(now, self.level), contents=added)
        return replace(rebased(self.level, changes, now), markers=markers)

    def delete(self) -> None:
        _delete(self.file)


def _delete(file: Path) -> None:
    for path in (file, file.with_suffix(".lock")):
        with contextlib.suppress(OSError):
            path.unlink()


def _write_changes(changes: Changes) -> dict[str, Any]:
    lists = {name: field_values(getattr(changes, name)) for name in _LISTS}
    old_dismissed = write_dismissed(changes.old_dismissed or ())
    return {**lists, "spawn": changes.spawn, "old_dismissed": old_dismissed, **write_settings(changes.old_settings)}


def _read_changes(node: JsonNode, level: Level) -> Changes:
    known = (*_LISTS, "spawn", "dismissed", "old_dismissed", "character", "player")
    fields = node.fields(known, (*_LISTS, "spawn"))
    contents, markers, npcs = (_read_list_changes(fields[name], len(getattr(level, name))) for name in _LISTS)
    if "old_dismissed" in fields:
        old_dismissed = read_dismissed(fields["old_dismissed"])
    elif "dismissed" in fields and fields["dismissed"].flag():  # An older release says only that they changed.
        old_dismissed = None
    else:
        old_dismissed = level.dismissed
    old_settings = read_settings(fields, Settings())
    return Changes(contents, markers, npcs, fields["spawn"].flag(), old_settings, old_dismissed)


def _read_list_changes(node: JsonNode, length: int) -> ListChanges:
    fields = node.fields(field_names(ListChanges), ("removed", "added"))
    removed = [item.text() for item in fields["removed"].items(limits.BODIES)]
    added = [item.integer(0, length - 1) for item in fields["added"].items(limits.BODIES)]
    if "digests" not in fields:
        return ListChanges(removed, added)
    digests = [item.text() for item in fields["digests"].items(len(removed), len(removed))]
    return ListChanges(removed, added, digests)


def _lock_of(file: Path) -> BaseFileLock:
    """Return a copy's lock, which the system releases when the process ends, however that happens."""
    return FileLock(file.with_suffix(".lock"), timeout=0, thread_local=False)


def _in_use(file: Path) -> bool:
    try:
        with _lock_of(file):
            return False
    except (OSError, NotImplementedError) as error:
        return isinstance(error, Timeout)


class Recovery:
    """This window's copy of the unsaved work on one level, written in the background.

    A busy thread makes the window wait at every numpy call. So the texts of the many small bodies are made in
    steps, which the window takes when it has time, and a thread does only the rest.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path and path.resolve()
        self._prefix = hashlib.sha256(os.fsencode(self._path)).hexdigest()[:16] if self._path else _UNTITLED
        self.file = home() / "recovery" / f"{self._prefix}-{uuid.uuid4().hex[:8]}.json"
        self.error = ""  # why the latest copy could not be written
        self.adopted: list[RecoveryCopy] = []  # those that were recovered into this window
        self._kept: tuple[Level, tuple[str, ...]] | None = None
        self._lock = _lock_of(self.file)
        self._body_texts: dict[int, tuple[Body, str]] = {}  # by id, as each was last written
        self._scenery_texts: dict[int, tuple[Scenery, str]] = {}
        self._preparation: Steps[None] | None = None  # Its last step starts the writer.
        self._writer: threading.Thread | None = None

    @property
    def preparing(self) -> bool:
        """Whether a copy is waiting for `step` to be called."""
        return self._preparation is not None

    def abandoned_copies(self) -> tuple[list[RecoveryCopy], list[str]]:
        """Return the copies that stopped windows left, and a message for each of this level's that is unreadable.

        This level's copies come first, and then those that have no file. Each group has its newest first.
        """
        ranked = []
        errors = []
        held_files = {self.file, *(copy.file for copy in self.adopted)}
        for file in self.file.parent.glob("*.json"):
            if file in held_files or _in_use(file):
                continue
            is_of_this_level = file.name.startswith(self._prefix)
            try:
                copy = self._read_copy(file, is_of_this_level)
                if copy:
                    ranked.append((copy.orphaned, -file.stat().st_mtime_ns, file.name, copy))
            except (InputError, OSError) as error:
                if is_of_this_level:
                    errors.append(f"A copy of unsaved work cannot be read: {error}.")
        return [copy for *_, copy in sorted(ranked)], errors

    def _read_copy(self, file: Path, is_of_this_level: bool) -> RecoveryCopy | None:
        """Read a copy, unless it belongs to another level whose file still exists."""
        root = read_json(file)
        root.members()  # Refuse anything but an object.
        origin = root.value.get("_path")
        has_no_file = file.name.startswith(_UNTITLED) or (origin and not os.path.exists(str(origin)))
        if not is_of_this_level and not has_no_file:
            return None
        stored = root.value.get("_fingerprints")
        fingerprints = tuple(map(str, stored)) if isinstance(stored, list) else ()
        level = read_level(root)
        noted = root.value.get("_changes")
        changes = _read_changes(JsonNode(noted, root.file, "_changes"), level) if noted else None
        orphaned = not (is_of_this_level and self._path)
        return RecoveryCopy(file, level, fingerprints, orphaned, changes)

    def keep(self, level: Level, saved: Level, fingerprints: tuple[str, ...]) -> None:
        """Start writing a copy if one is due. `saved` is the level as the files with these fingerprints have it."""
        if self.preparing or (self._writer and self._writer.is_alive()):
            return
        if (level, fingerprints) != self._kept or not os.path.exists(self.file):
            self._preparation = self._prepare(level, saved, fingerprints)
            self.step()

    def step(self) -> bool:
        """Take one step in preparing a copy, and return whether any was due."""
        if self._preparation is None:
            return False
        try:
            next(self._preparation)
        except StopIteration:
            self._preparation = None
        return True

    def wait(self) -> None:
        """Finish any copy that has been started."""
        while self.step():
            pass
        if self._writer:
            self._writer.join()

    def release(self) -> None:
        """Leave the copy for the next window to find."""
        self.wait()
        self._lock.release(force=True)

    def discard(self, adopted: bool = False) -> None:
        """Delete this window's copy. With `adopted`, also delete those that were recovered into it."""
        self._preparation = None
        self.release()
        if self._writer:
            _delete(self.file)
        while adopted and self.adopted:
            self.adopted.pop().delete()
        self._kept = None
        self._writer = None
        self.error = ""

    def _prepare(self, level: Level, saved: Level, fingerprints: tuple[str, ...]) -> Steps[None]:
        """Make the texts that the bodies lack, and start the writer. A mesh may be too large for a step."""
        lacking = [body for body in level.contents if not self._has_text(body) and not isinstance(body.shape, Mesh)]
        with contextlib.suppress(InputError):  # The writer meets the same error, and reports it.
            for count, body in enumerate(lacking, 1):
                self._body_text(body)
                if count % _BODIES_IN_A_STEP == 0:
                    yield
        self._writer = threading.Thread(target=self._write, args=(level, saved, fingerprints))
        self._writer.start()

    def _write(self, level: Level, saved: Level, fingerprints: tuple[str, ...]) -> None:
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(OSError, NotImplementedError):  # Some network drives have no locks.
                self._lock.acquire()
            write_within_limit(self.file, self._checked_text(level, saved, fingerprints))
            self._kept = (level, fingerprints)
            self.error = ""
        except (InputError, OSError) as error:
            self.error = f"Unsaved work is not being backed up: {error}"

    def _checked_text(self, level: Level, saved: Level, fingerprints: tuple[str, ...]) -> str:
        """Return the text of the copy. Raises InputError if it could not be read again.

        Only the bodies and the scenery that have changed are written and checked again.
        """
        label = refusal(self.file)
        head = {
            "_path": self._path and str(self._path),
            "_fingerprints": fingerprints,
            "_changes": _write_changes(changes_between(saved, level)),
            **write_level(replace(level, scenery=(), bodies=(), volumes=())),
        }
        read_level(read_back(head, label))
        _read_changes(read_back(head["_changes"], label), level)
        del head["bodies"]
        lists = {
            "bodies": [self._body_text(body) for body in level.bodies],
            "volumes": [self._body_text(volume) for volume in level.volumes],
            "scenery": [self._scenery_text(index, scenery) for index, scenery in enumerate(level.scenery)],
        }
        members = [json.dumps(head)[1:-1]]
        for key, lines in lists.items():
            JsonNode(lines, label, key).items(limits.BODIES)
            members.append(f'"{key}": [\n' + ",\n".join(lines) + "]")
        return "{" + ",\n".join(members) + "}\n"

    def _has_text(self, body: Body) -> bool:
        earlier, _ = self._body_texts.get(body.id, (None, ""))
        return earlier is body

    def _body_text(self, body: Body) -> str:
        earlier, text = self._body_texts.get(body.id, (None, ""))
        if earlier is not body:
            require_storable_body(body, f"{refusal(self.file)}: {body.label}", earlier)
            text = json.dumps(write_body(body, exact=True))
            self._body_texts[body.id] = body, text
            time.sleep(0)  # Let the window run.
        return text

    def _scenery_text(self, index: int, scenery: Scenery) -> str:
        earlier, text = self._scenery_texts.get(index, (None, ""))
        if earlier is not scenery:
            require_storable_scenery(scenery, refusal(self.file))
            text = json.dumps(field_values(scenery))
            self._scenery_texts[index] = scenery, text
            time.sleep(0)
        return text
