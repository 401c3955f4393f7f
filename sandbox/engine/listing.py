"""Listing the files of a project, or of a copy of one."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sandbox.formats.home import cache_folder, home
from sandbox.formats.native.game import GAME_FILE
from sandbox.formats.native.kept_proof import PROOF_SUFFIX
from sandbox.formats.native.sidecar import SIDECAR_SUFFIX

PLAIN_DATA = (".json", ".txt", ".md", ".html", ".xml", ".log", ".cfg")  # Godot does not import these.


class Stamp(NamedTuple):
    """What shows that a file has changed."""

    size: int
    modified: int  # nanoseconds


@dataclass
class Listing:
    """A tree's files and folders, by their paths from its root. A folder comes before those inside it."""

    files: dict[str, Stamp] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)


class _Folder(NamedTuple):
    prefix: str  # its path from the root, with a slash at the end
    real_path: Path
    is_linked: bool  # whether the way to it leads through a link


def data_folder_name(project: Path) -> str:
    """Return the name of the folder in which Godot keeps a project's imported files."""
    with suppress(OSError):
        if b"config/use_hidden_project_data_directory=false" in (project / "project.godot").read_bytes():
            return "godot"
    return ".godot"


def list_project(project: Path) -> Listing:
    """List what a game can read. Hidden folders, Godot's data folder and Ledgelab's own files are left out."""
    our_folders = {os.path.realpath(home()), os.path.realpath(cache_folder())}
    data_folder = os.path.join(os.path.realpath(project), data_folder_name(project))

    def is_wanted(entry: os.DirEntry[str]) -> bool:
        if entry.is_dir():
            return not entry.name.startswith(".") and entry.path not in our_folders and entry.path != data_folder
        return not any(mark in entry.name for mark in (GAME_FILE, SIDECAR_SUFFIX, PROOF_SUFFIX))

    return list_tree(project, is_wanted)


def list_tree(root: Path, is_wanted: Callable[[os.DirEntry[str]], bool] = lambda entry: True) -> Listing:
    """List a tree, following links for as long as they do not lead round in a loop."""
    listing = Listing()
    real_root = Path(os.path.realpath(root))
    waiting = deque([_Folder("", real_root, is_linked=False)])
    visited = {real_root}
    while waiting:
        folder = waiting.popleft()
        for entry in _entries(folder.real_path):
            name = folder.prefix + entry.name
            with suppress(OSError):  # It is a broken link, or it has just been deleted.
                if not is_wanted(entry):
                    continue
                if entry.is_file():
                    status = entry.stat()
                    listing.files[name] = Stamp(status.st_size, status.st_mtime_ns)
                elif entry.is_dir():
                    real_path = Path(os.path.realpath(entry.path))
                    is_link = real_path != Path(entry.path)
                    leads_up = folder.real_path.is_relative_to(real_path)
                    leads_back = folder.is_linked and real_path in visited
                    if is_link and (leads_up or leads_back):
                        continue
                    visited.add(real_path)
                    listing.folders.append(name)
                    waiting.append(_Folder(name + "/", real_path, folder.is_linked or is_link))
    return listing


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []
