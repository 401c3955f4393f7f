"""`addon`: the add-on's files, copied into a project."""

import hashlib
import json
import os
import re
from pathlib import Path

from sandbox.engine.program import NEEDED, OLDEST
from sandbox.errors import InputError
from sandbox.formats.files import back_up, read_text, refuse_read_only, write_file
from sandbox.formats.json_document import read_json

_OURS = Path(__file__).parent / "addon"
_RECORD = ".installed.json"  # of what was copied, which tells an older version from the user's changes
_GODOT_4_CONFIG = 5  # the config_version that Godot 4 writes
_CONFIG_VERSION = re.compile(r"^config_version\s*=\s*(\d{1,9})", re.MULTILINE)
_FEATURED_VERSION = re.compile(r'^config/features\s*=[^)\]]*?"(\d{1,9})\.(\d{1,9})[.\d]*"', re.MULTILINE)


def addon_folder(project: Path) -> Path:
    """Return where the add-on goes. Raises InputError unless this is a project that can run it."""
    project = project.parent if project.name == "project.godot" else project
    settings = project / "project.godot"
    if not settings.is_file():
        raise InputError(f"{project}: this is not a Godot project, which is a folder with a project.godot in it")
    if version := _older_godot(settings):
        raise InputError(
            f"{settings}: this project is for Godot {version}, and the add-on needs {NEEDED};"
            " open the project in a newer Godot first"
        )
    return project / "addons" / "ledgelab"


def _older_godot(settings: Path) -> str | None:
    """Return the version that a project.godot says it is for, if that is too old for the add-on."""
    text = read_text(settings) if os.path.getsize(settings) else ""
    featured = _FEATURED_VERSION.search(text)
    if featured and (int(featured[1]), int(featured[2])) < OLDEST:
        return f"{featured[1]}.{featured[2]}"
    config = _CONFIG_VERSION.search(text)
    if config and int(config[1]) < _GODOT_4_CONFIG:
        return "3 or earlier"
    return None


def _digest(path: Path) -> str:
    """Return a hash of a file's lines. It is empty for a file that holds no text."""
    try:
        text = read_text(path)
    except InputError:
        return ""
    return hashlib.sha256("\n".join(text.splitlines()).encode()).hexdigest()


def _installed_digests(folder: Path) -> dict[str, str]:
    """Return the record of the last copy. With none, every file that differs from ours counts as the user's."""
    try:
        return {name: digest.text() for name, digest in read_json(folder / _RECORD).members().items()}
    except InputError:
        return {}


def changed_by_the_user(folder: Path) -> list[Path]:
    """Return the installed files that are neither this version's nor as they were copied."""
    installed = _installed_digests(folder)
    changed = []
    for source in sorted(_OURS.iterdir()):
        target = folder / source.name
        if target.exists() and _digest(target) not in (_digest(source), installed.get(source.name)):
            changed.append(target)
    return changed


def install(folder: Path, keep: list[Path]) -> dict[Path, Path]:
    """Copy the add-on, except over the files to keep. Return the copy that is made of each changed file."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}") from None
    sources = [source for source in sorted(_OURS.iterdir()) if folder / source.name not in keep]
    for source in sources:
        refuse_read_only(folder / source.name)
    copies = {path: back_up(path) for path in changed_by_the_user(folder) if path not in keep}
    for source in sources:
        write_file(folder / source.name, read_text(source))
    digests = {source.name: _digest(source) for source in sorted(_OURS.iterdir())}
    write_file(folder / _RECORD, json.dumps(digests, indent=1))
    return copies
