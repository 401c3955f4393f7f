"""The imported copy of a project, which is kept in the cache and follows the project's files.

Only Godot's importer runs in it. Games run in the copies that `run_copy.py` makes from it.
"""

import hashlib
import json
import os
import re
import shutil
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from sandbox.engine.importing import CSHARP_SUFFIXES, Say, build_csharp, import_copy
from sandbox.engine.listing import PLAIN_DATA, Listing, Stamp, data_folder_name, list_project
from sandbox.formats.files import write_file
from sandbox.formats.home import cache_folder

_UNFINISHED = Stamp(-1, -1)
_MANY_FILES = 500  # Copying more than this is worth a word.
_COMPANIONS = (".import", ".uid")  # what Godot writes beside a file
_UID = re.compile(rb'\A\[gd_.*(uid="[^"]*")')
_CLASS = re.compile(rb"^.*(?:\bclass_name\b|\bextends\b|@tool|@abstract).*$", re.MULTILINE)
_PRODUCT = re.compile(r".*-[0-9a-f]{32}(?=\.)")


def lock_of(copy: Path) -> FileLock:
    """Return the lock that is held while an imported copy is changed or read."""
    return FileLock(copy.with_name("imported.lock"))


def notes_folder(copy: Path) -> Path:
    """Return a folder for what has been found out about the game. It is emptied when the project changes."""
    return copy.with_name("notes")


@dataclass
class _Record:
    """What the copy was made from, and what it was like once it had been imported."""

    sources: dict[str, Stamp] = field(default_factory=dict)
    copies: dict[str, Stamp] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    import_is_due: bool = False

    @staticmethod
    def load(path: Path) -> "_Record":
        """Read the record. One that is missing or damaged is that of an empty copy."""
        try:
            record = _Record(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return _Record()
        record.sources = {name: Stamp(*stamp) for name, stamp in record.sources.items()}
        record.copies = {name: Stamp(*stamp) for name, stamp in record.copies.items()}
        return record

    def save(self, path: Path) -> None:
        write_file(path, json.dumps(vars(self)))


class ImportedCopy:
    """One project as one version of Godot imports it."""

    def __init__(self, project: Path, godot: str, version: str) -> None:
        key = hashlib.sha256(os.fsencode(f"{project}\n{version}")).hexdigest()[:16]
        self.folder = cache_folder().absolute() / "projects" / key / "imported"
        self._project = project
        self._godot = godot
        self._has_csharp = ".mono" in version
        self._record_path = self.folder.with_name("record.json")
        self._data = data_folder_name(project)

    def update(self, say: Say) -> None:
        """Make the copy hold the game that is on the disk now, imported and ready to run."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = lock_of(self.folder)
        try:
            lock.acquire(timeout=2)
        except Timeout:
            say("Waiting for another Ledgelab, which is importing this project")
            lock.acquire()
        try:
            self._update(say)
        finally:
            lock.release()

    def _update(self, say: Say) -> None:
        record = _Record.load(self._record_path)
        sources = list_project(self._project)
        copies = list_project(self.folder).files
        removed = record.sources.keys() - sources.files.keys()
        changed = {
            name
            for name, stamp in sources.files.items()
            if stamp != record.sources.get(name) or copies.get(name) != record.copies.get(name)
        }
        if not (changed or removed or record.import_is_due) and record.folders == sources.folders:
            return
        needs_import = record.import_is_due or any(self._needs_import(name) for name in changed | removed)
        needs_build = any(name.endswith(CSHARP_SUFFIXES) for name in changed | removed)
        stale_models = self._models_with_new_buffers(changed, sources, record)

        # If this is interrupted, the next run does all of it again.
        unfinished = record.sources | dict.fromkeys(changed, _UNFINISHED)
        _Record(unfinished, record.copies, record.folders, needs_import).save(self._record_path)
        shutil.rmtree(notes_folder(self.folder), ignore_errors=True)
        if len(changed) > _MANY_FILES:
            say(f"Copying {len(changed):,} of the project's files to the cache")
        self._remove(removed, set(record.folders) - set(sources.folders), sources)
        self._copy(changed | stale_models, sources)
        self._borrow_imports(changed)
        for name in stale_models:
            self._checksums_of(name, self.folder).unlink(missing_ok=True)
        if needs_build and self._has_csharp:
            build_csharp(self.folder, self._project, sources, say)
        if needs_import:
            # Godot makes this list again. An old one would still hold the places of files that have moved.
            (self.folder / self._data / "uid_cache.bin").unlink(missing_ok=True)
            import_copy(self._godot, self.folder, self._project, say)
        _Record(sources.files, list_project(self.folder).files, sources.folders).save(self._record_path)

    def _needs_import(self, name: str) -> bool:
        """Say whether the change to a file is one that Godot's importer must see."""
        suffix = PurePosixPath(name).suffix.lower()
        copy = self.folder / name
        if suffix in PLAIN_DATA:
            return os.path.exists(f"{copy}.import")
        if suffix in (".tscn", ".tres", ".gd"):
            return _declarations(copy) != _declarations(self._project / name)
        if name == "project.godot":  # Some settings change how assets are imported.
            return any((self.folder / self._data).glob("imported/*"))
        return True

    def _models_with_new_buffers(self, changed: set[str], sources: Listing, record: _Record) -> set[str]:
        """Return the .gltf files beside which a .bin file has changed. Godot itself would not notice that."""
        buffers = defaultdict(list)
        for name in changed:
            if name.lower().endswith(".bin"):
                buffers[PurePosixPath(name).parent].append(name)
        models = set()
        for name in sources.files:
            if not name.lower().endswith(".gltf"):
                continue
            checksums = self._checksums_of(name, self._project)
            imported_at = checksums.stat().st_mtime_ns if checksums.exists() else 0
            for buffer in buffers[PurePosixPath(name).parent]:
                if buffer in record.sources or sources.files[buffer].modified > imported_at:
                    models.add(name)
        return models

    def _remove(self, files: set[str], folders: set[str], sources: Listing) -> None:
        for name in folders:
            shutil.rmtree(self.folder / name, ignore_errors=True)
        for name in files:
            for suffix in ("", *_COMPANIONS):
                path = self.folder / (name + suffix)
                if name + suffix not in sources.files and path.is_file():
                    path.unlink()

    def _copy(self, names: set[str], sources: Listing) -> None:
        for name in sources.folders:
            (self.folder / name).mkdir(exist_ok=True)
        # Godot notes a failed import in the .import file and never tries again, so that goes back as it was.
        import_files = {f"{name}.import" for name in names}
        for name in import_files - sources.files.keys():
            (self.folder / name).unlink(missing_ok=True)
        for name in names | (import_files & sources.files.keys()):
            copy = self.folder / name
            # Godot looks again only at a file whose time, in whole seconds, differs from the one that it knows.
            known_time = sources.files[name].modified / 1e9
            if copy.exists():
                known_time = copy.stat().st_mtime
                copy.unlink()
            shutil.copyfile(self._project / name, copy)
            new_time = max(time.time(), known_time + 1)
            os.utime(copy, (new_time, new_time))

    def _borrow_imports(self, changed: set[str]) -> None:
        """Take what the user's editor has made of these files. Godot checks it, and imports again what is stale."""
        theirs = self._project / self._data
        ours = self.folder / self._data
        if not ours.exists():
            # This holds the checksums by which Godot sees that a file's import options have changed.
            (ours / "editor").mkdir(parents=True)
            for path in theirs.glob("editor/filesystem_cache*"):
                shutil.copyfile(path, ours / "editor" / path.name)
        (ours / "imported").mkdir(exist_ok=True)
        stems = {_product_stem(name) for name in changed}
        for path in theirs.glob("imported/*"):
            stem = _PRODUCT.match(path.name)
            if stem and stem[0] in stems and path.is_file():
                product = ours / "imported" / path.name
                product.unlink(missing_ok=True)
                shutil.copy2(path, product)

    def _checksums_of(self, name: str, project: Path) -> Path:
        return project / self._data / "imported" / f"{_product_stem(name)}.md5"


def _declarations(path: Path) -> list[bytes]:
    """Return what the importer takes note of in a scene, a resource or a script: its UID, or its named class."""
    if not path.is_file():
        return []
    text = path.read_bytes()
    if path.suffix.lower() != ".gd":
        return _UID.findall(text)
    if b"class_name" in text:
        return _CLASS.findall(text)
    return []


def _product_stem(name: str) -> str:
    """Return how the names begin of the files that Godot imports a file to."""
    digest = hashlib.md5(f"res://{name}".encode("utf-8", "replace"), usedforsecurity=False).hexdigest()
    return f"{PurePosixPath(name).name}-{digest}"
