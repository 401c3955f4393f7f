"""The questions that are asked before a file is written."""

import os
import stat
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sandbox.app.dialog import Choice, Dialog, PathPrompt
from sandbox.app.modes import Modes
from sandbox.errors import InputError
from sandbox.formats.files import fingerprint, is_read_only, unused_name
from sandbox.formats.windows_files import refuse_reserved_name
from sandbox.view.ui import Action


def typed_path(name: str) -> Path:
    """Return the path that the user typed. Raises InputError if no file could have that name."""
    path = Path(os.path.expanduser(name.strip().strip('"')))
    if (
        not path.name
        or path.name == ".."
        or "\0" in name
        or any(len(os.fsencode(part)) > 200 for part in path.parts)
    ):
        raise InputError(f"{name[:60]!r} is not a usable file name")
    refuse_reserved_name(path)
    return path


def ask_path(modes: Modes, title: str, text: str, usual: Path, chosen: Callable[[Path], object]) -> None:
    """Ask for a path, suggesting an unused one like `usual`, whose suffix is added if none is typed."""

    def typed(name: str) -> None:
        path = typed_path(name)
        chosen(path if path.suffix else path.with_name(path.name + usual.suffix))

    modes.push(Dialog(title, text, prompt=PathPrompt(str(unused_name(usual.resolve())), typed)))


def write_with_consent(modes: Modes, path: Path, known: str | None, write: Action, elsewhere: Action) -> None:
    """Call `write` unless that would replace something which the user has not agreed to lose. Otherwise ask.

    `known` is the fingerprint of the version that may be replaced, or None if the file is expected to be new.
    An answer holds only for the version that it was asked about, so each answer leads back to this check.
    """

    def attempt(known: str | None, unlock: bool) -> None:
        now = fingerprint(path)
        locked = is_read_only(path)
        if os.path.exists(path) and now != known:
            title = "Replace the file?"
            text = f"{path} already exists." if known is None else f"{path} has changed on disk since it was read."
            if locked:
                text += " It is also read-only."
        elif locked and not unlock:
            title = "Replace a read-only file?"
            text = f"{path} is marked as read-only."
        elif locked:
            _write_unlocked(path, write)
            return
        else:
            write()
            return
        choices = [Choice("Cancel"), Choice("Save as", elsewhere), Choice("Replace", partial(attempt, now, locked))]
        modes.push(Dialog(title, text, choices))

    attempt(known, False)


def _write_unlocked(path: Path, write: Action) -> None:
    mode = path.stat().st_mode
    try:
        path.chmod(mode | stat.S_IWUSR)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    try:
        write()
    finally:
        path.chmod(mode)
