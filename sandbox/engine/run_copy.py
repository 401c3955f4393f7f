"""The copies in which games run. Each running Godot has one to itself."""

import itertools
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sandbox.engine.imported_copy import lock_of
from sandbox.engine.listing import data_folder_name, list_tree
from sandbox.errors import InputError

_SHARED_SIZE = 1 << 20  # bytes, from which an imported asset is linked to and not copied


@contextmanager
def run_copy(imported: Path) -> Iterator[Path]:
    """Lend a folder that holds just what the imported copy does, whatever the last game wrote there."""
    for number in itertools.count():
        folder = imported.with_name(f"run{number}")
        lock = FileLock(folder.with_suffix(".lock"), thread_local=False)
        with suppress(Timeout):
            lock.acquire(timeout=0)
            break
    try:
        try:
            with lock_of(imported):
                _mirror(imported, folder)
        except OSError as error:
            raise InputError(f"{folder}: the game could not be copied here: {error}") from None
        yield folder
    finally:
        lock.release()


def _mirror(imported: Path, folder: Path) -> None:
    """Undo every difference between a folder and the imported copy."""
    folder.mkdir(exist_ok=True)
    wanted = list_tree(imported)
    present = list_tree(folder, _remove_if_link)
    for name, stamp in present.files.items():
        if stamp != wanted.files.get(name):
            _remove_file(folder / name)
    for name in sorted(set(present.folders) - set(wanted.folders), reverse=True):
        (folder / name).rmdir()
    for name in wanted.folders:
        (folder / name).mkdir(exist_ok=True)
    products = f"{data_folder_name(imported)}/imported/"
    for name, stamp in wanted.files.items():
        if stamp == present.files.get(name):
            continue
        is_asset = name.startswith(products) or f"{name}.import" in wanted.files
        if is_asset and stamp.size >= _SHARED_SIZE:
            with suppress(OSError):  # Some file systems have no hard links.
                os.link(imported / name, folder / name)
                continue
        shutil.copy2(imported / name, folder / name)


def _remove_if_link(entry: os.DirEntry[str]) -> bool:
    """Remove a link that a game has made, so that nothing is deleted through it. Return whether the entry stays."""
    if entry.is_symlink():
        os.unlink(entry.path)
        return False
    return True


def _remove_file(path: Path) -> None:
    path.chmod(stat.S_IREAD | stat.S_IWRITE)  # Windows does not delete a file that is read-only.
    path.unlink()
