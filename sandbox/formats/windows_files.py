"""Refuses the names that Windows gives to no file, and waits for the files that it holds shut."""

import contextlib
import re
import sys
import time
from pathlib import Path

from sandbox.errors import InputError

# A colon would name a hidden stream inside another file.
_RESERVED_SIGN = re.compile(r'[<>:"|?*\x00-\x1f]')
# Before Windows 11, these name devices in every folder and with any extension.
_DEVICE = re.compile(r"CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[1-9¹²³]", re.IGNORECASE)
_PAUSES = (0.01, 0.05, 0.1, 0.2, 0.4)  # seconds between tries at a file that is held open


def refuse_reserved_name(path: Path) -> None:
    """On Windows, raise InputError for a name under which no ordinary file would be written."""
    if sys.platform == "win32":
        if sign := _RESERVED_SIGN.search(path.name):
            raise InputError(f"{path}: Windows allows no {sign[0]!r} in a file's name")
        stem = path.name.partition(".")[0].rstrip(" ")
        if _DEVICE.fullmatch(stem):
            raise InputError(f"{path}: Windows keeps the name {stem!r} for a device; choose another")


def move_into_place(draft: Path, target: Path) -> None:
    """Rename a file over another.

    Windows refuses while any program has either one open. A virus scanner or an indexer soon lets go.
    """
    pauses = _PAUSES if sys.platform == "win32" else ()
    for pause in pauses:
        with contextlib.suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    try:
        draft.replace(target)
    except PermissionError as error:
        if not pauses:
            raise
        raise PermissionError(error.errno, f"{error.strerror}; another program may have it open") from error
