"""What is listed under a dialog's text field: the files in a folder, or the commands that match."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sandbox.app.files import user_folder
from sandbox.app.input.commands import Command, Commands
from sandbox.formats.loading import SUFFIXES
from sandbox.formats.native.game import GAME_FILE
from sandbox.formats.native.sidecar import SIDECAR_SUFFIX

_OPENED = (*SUFFIXES, ".csv", ".jsonl")


@dataclass(frozen=True, slots=True)
class ListedFile:
    """A file or a folder that is offered. A folder's name and path end with a separator."""

    name: str
    path: str
    is_folder: bool


def _opens(name: str) -> bool:
    """Return whether the window can open a file. A sidecar or a game file is read only with its level."""
    return name.endswith(_OPENED) and not name.endswith((SIDECAR_SUFFIX, GAME_FILE))


@lru_cache(maxsize=4)
def _listing(folder: str, stamp: object, lists: Callable[[str], bool]) -> list[ListedFile]:
    """Return what a folder holds, with its folders first. The stamp is only part of the cache's key."""
    names = []
    with contextlib.suppress(OSError, ValueError):
        names = sorted(os.listdir(folder), key=str.lower)
    folders = []
    files = []
    for name in names:
        path = os.path.join(folder, name)
        if os.path.isdir(path):
            folders.append(ListedFile(name + os.sep, path + os.sep, is_folder=True))
        elif lists(name.lower()):
            files.append(ListedFile(name, path, is_folder=False))
    return folders + files


def files_for(text: str, lists: Callable[[str], bool] | None, whole_folder: bool = False) -> list[ListedFile]:
    """Return what a partly typed path could become. Hidden files are listed only once a dot is typed."""
    folder, start = os.path.split(os.path.expanduser(text.strip().strip('"')))
    if "\0" in folder:
        return []
    folder = folder or os.getcwd()
    start = "" if whole_folder else start.lower()
    listing = _listing(folder, user_folder.stamp_of([Path(folder)]), lists or _opens)
    if start:
        return [file for file in listing if file.name.lower().startswith(start)]
    return [file for file in listing if not file.name.startswith(".")]


def commands_for(commands: Commands, text: str) -> list[Command]:
    """Return the commands whose words hold all that were typed. Those whose labels begin so come first."""
    words = text.lower().split()
    matches = []
    for group, members in commands.groups.items():
        for command in members:
            description = f"{group.value} {command.label} {command.tip}".lower()
            if command.enabled() and all(word in description for word in words):
                matches.append(command)
    start = text.strip().lower()
    return sorted(matches, key=lambda command: not command.label.lower().startswith(start))
