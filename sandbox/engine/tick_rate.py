"""What is known of a game's tick rate before it runs. Godot must be given its frame rate as it starts."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from sandbox.engine.imported_copy import notes_folder
from sandbox.engine.listing import list_project
from sandbox.formats.files import write_file

_USUAL_RATE = 60
_SETTING = re.compile(rb"^(?:physics/)?common/physics_ticks_per_second\s*=\s*([1-9]\d*)", re.MULTILINE)
_PROPERTY_NAMES = (b"physics_ticks_per_second", b"PhysicsTicksPerSecond")
_HOLD_SCRIPTS = (".gd", ".cs", ".tscn")


def likely_rate(copy: Path) -> int:
    """Return the rate that the project's settings seem to give. Only the running game can confirm it."""
    for name in ("override.cfg", "project.godot"):
        with suppress(OSError):
            if setting := _SETTING.search((copy / name).read_bytes()):
                return int(setting[1])
    return _USUAL_RATE


def scripts_may_set_rate(copy: Path) -> bool:
    """Say whether any script of the game names the tick rate."""
    for name in list_project(copy).files:
        if name.endswith(_HOLD_SCRIPTS):
            text = (copy / name).read_bytes()
            if any(property_name in text for property_name in _PROPERTY_NAMES):
                return True
    return False


def noted_rate(copy: Path, scene: str) -> int | None:
    """Return the rate at which this scene was seen to run, if the project has not changed since."""
    try:
        return int(_note(copy, scene).read_bytes())
    except (OSError, ValueError):
        return None


def note_rate(copy: Path, scene: str, rate: int) -> None:
    """Keep the rate at which a scene was seen to run."""
    notes_folder(copy).mkdir(exist_ok=True)
    write_file(_note(copy, scene), str(rate))


def _note(copy: Path, scene: str) -> Path:
    return notes_folder(copy) / f"{hashlib.sha256(os.fsencode(scene)).hexdigest()[:16]}.rate"
