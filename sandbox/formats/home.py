"""Finds the folders for what Ledgelab keeps between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_state_path


def cache_folder() -> Path:
    """Return the folder for files that can be made again."""
    chosen = os.environ.get("LEDGELAB_HOME")
    return Path(chosen, "cache") if chosen else user_cache_path("ledgelab", appauthor=False)


def home() -> Path:
    """Return the folder for what Ledgelab keeps between runs, such as preferences and recovery copies."""
    chosen = os.environ.get("LEDGELAB_HOME")
    if chosen:
        return Path(chosen)
    # Earlier releases heeded these two variables on every system. A folder that they made may hold the only copy
    # of unsaved work, so it stays in use.
    earlier_parent = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
    if earlier_parent:
        earlier_folder = Path(earlier_parent, "ledgelab")
        if earlier_folder.is_dir():
            return earlier_folder
    return user_state_path("ledgelab", appauthor=False)
