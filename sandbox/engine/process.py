"""Running a program so that it touches none of the user's saves and never outlives Ledgelab."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from sandbox.errors import InputError

if sys.platform == "win32":
    from sandbox.engine.tether_windows import tethered
else:
    from sandbox.engine.tether_posix import tethered

_USUAL_TIMEOUT = 40.0  # seconds
_MOST_OUTPUT = 8 << 20  # bytes that are read at once, since a game may print an error on every tick


def timeout() -> float:
    """Return the seconds without a sign of life after which Godot has hung."""
    given = os.environ.get("LEDGELAB_GODOT_TIMEOUT", "")
    if given.isdecimal() and int(given):
        return float(given)
    return _USUAL_TIMEOUT


def settings_folder(home: Path) -> Path:
    """Return the folder in which a Godot with this home keeps `user://` and the editor's settings."""
    return home / "Library" / "Application Support"


def environment_for(home: Path) -> dict[str, str]:
    """Return an environment in which all of Godot's folders lie inside `home`.

    Godot finds them from HOME on macOS, from APPDATA and LOCALAPPDATA on Windows, and from the XDG variables
    elsewhere. A project's custom user folder is always inside them, since Godot strips ".." from its name.
    """
    settings = str(settings_folder(home))
    caches = str(home / "Library" / "Caches")
    return {
        "XAUTHORITY": str(Path.home() / ".Xauthority"),  # A window on X11 needs the user's own.
        **os.environ,
        "HOME": str(home),
        "APPDATA": settings,
        "XDG_DATA_HOME": settings,
        "XDG_CONFIG_HOME": settings,
        "LOCALAPPDATA": caches,
        "XDG_CACHE_HOME": caches,
    }


class Process(ExitStack):
    """A program with an empty home of its own. It and its children end when the `with` block or Ledgelab does."""

    def __init__(self) -> None:
        super().__init__()
        folder = self.enter_context(tempfile.TemporaryDirectory(prefix="ledgelab-", ignore_cleanup_errors=True))
        self.home = Path(folder).resolve()
        self._log = self.home / "output.log"
        settings_folder(self.home).mkdir(parents=True)

    def start(self, words: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
        """Start the program. Giving an environment takes the place of the empty home."""
        if environment is None:
            environment = environment_for(self.home)
        try:
            with open(self._log, "ab") as log:
                self._child = self.enter_context(tethered(words, environment, log.fileno()))
        except OSError as error:
            raise InputError(f"{words[0]}: it did not start: {error.strerror}") from None

    def wait(self, seconds: float) -> int | None:
        """Return the exit status, or None if the program is still running after this long."""
        try:
            return self._child.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def output_size(self) -> int:
        """Return the number of bytes that the program has printed."""
        return os.stat(self._log).st_size

    def output(self, offset: int = 0) -> str:
        """Return what the program has printed after this many bytes. Godot prints UTF-8 on every system."""
        with open(self._log, "rb") as log:
            log.seek(offset)
            return log.read(_MOST_OUTPUT).decode("utf-8", "replace")
