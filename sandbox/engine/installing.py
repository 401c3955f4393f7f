"""`addon`: the add-on's files, copied into a project."""

import hashlib
import json
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.files import read_text, write_file
from sandbox.formats.json_document import read_json

_OURS = Path(__file__).parent / "addon"
_RECORD = ".installed.json"  # of what was copied, which tells an older version from the user's changes


def addon_folder(project: Path) -> Path:
    project = project.parent if project.name == "project.godot" else project
    if not (project / "project.godot").is_file():
        raise InputError(f"{project}: this is not a Godot project, which is a folder with a project.godot in it")
    return project / "addons" / "ledgelab"


def _digest(path: Path) -> str:
    return hashlib.sha256("\n".join(read_text(path).splitlines()).encode()).hexdigest()


def changed_by_the_user(folder: Path) -> list[Path]:
    record = read_json(folder / _RECORD).members() if (folder / _RECORD).exists() else {}
    known = {name: each.text() for name, each in record.items()}
    present = (each for each in sorted(_OURS.iterdir()) if (folder / each.name).exists())
    return [folder / e.name for e in present if _digest(folder / e.name) not in (_digest(e), known.get(e.name))]


def install(folder: Path, keep: list[Path]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}") from None
    for each in (each for each in _OURS.iterdir() if folder / each.name not in keep):
        write_file(folder / each.name, read_text(each))
    write_file(
        folder / _RECORD, json.dumps({each.name: _digest(each) for each in sorted(_OURS.iterdir())}, indent=1)
    )
