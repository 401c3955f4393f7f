"""Tells a player's scripts that the mouse is captured. Godot with no window would always say that it is not."""

import re
from collections.abc import Sequence
from pathlib import Path

_QUESTION = re.compile(rb"\bInput\.(get_mouse_mode\(\)|mouse_mode\b(?!\s*=[^=]))")


def capture_mouse(folder: Path, scripts: Sequence[str]) -> None:
    """Change some `res://` files of a run copy, so that wherever they read the mouse's mode it is captured."""
    for script in scripts:
        path = folder / script.removeprefix("res://")
        if path.suffix in (".gd", ".tscn"):
            text = path.read_bytes()
            path.unlink()  # A large file may be a hard link to the imported copy.
            path.write_bytes(_QUESTION.sub(b"Input.MOUSE_MODE_CAPTURED", text))
