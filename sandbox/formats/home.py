"""The folders for what Ledgelab keeps between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_state_path


def cache_folder() -> Path:
    """For what can be made again."""
    chosen = os.environ.get("LEDGELAB_HOME")
    return Path(chosen, "cache") if chosen else user_cache_path("ledgelab", appauthor=False)


def home() -> Path:
    """The folder for what Ledgelab keeps between runs."""
    if chosen := os.environ.get("LEDGELAB_HOME"):
        return Path(chosen)
    # Earlier releases heeded these two variables on every system, so their folder is used where it exists.
    earlier = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
    if earlier and (folder := Path(earlier, "ledgelab")).is_dir():
        return folder
    return user_state_path("ledgelab", appauthor=False)
