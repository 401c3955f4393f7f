"""Finding the user's Godot, and asking for its version."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from sandbox.engine.output import complaint
from sandbox.engine.process import Process, timeout
from sandbox.errors import InputError

OLDEST = (4, 3)
NEEDED = f"Godot {OLDEST[0]}.{OLDEST[1]} or later"
_ADVICE = f"give the path of {NEEDED} with --godot or in the GODOT variable"
# Such as godot, godot4, godot-mono, Godot_mono.app, Godot_v4.6-stable_win64.exe and godot.linuxbsd.editor.x86_64.
_GODOT_NAME = re.compile(r"godot([-_ ]?(v?\d|mono).*|\.\w+\.editor\..*|\.(exe|cmd|bat|app))?", re.IGNORECASE)
_CONSOLE_WRAPPER = re.compile(r"[._ ]console(?=\.exe$)", re.IGNORECASE)
_WINDOWS_PROGRAMS = (".exe", ".cmd", ".bat")
_NOT_PROGRAMS = (".zip", ".tpz", ".pck", ".dmg", ".desktop", ".png", ".svg", ".txt")
_VERSION = re.compile(r"^(\d+)\.(\d+)\.\S+", re.MULTILINE)


class NoGodot(InputError):
    """There is no Godot that will do. The message is the cause, followed by advice for the command line."""

    @property
    def cause(self) -> str:
        return str(self).removesuffix(f"; {_ADVICE}")


def find_godot(given: str | Path | None = None) -> str:
    """Return the path of a Godot that is new enough: the given one, the GODOT variable's, or one on the path."""
    wanted = given or os.environ.get("GODOT")
    programs = _programs_at(str(wanted)) if wanted else _installed_programs()
    causes = []
    try:
        for program in programs:
            try:
                version_of(str(program))
            except InputError as error:
                causes.append(str(error))
            else:
                return str(program)
    except InputError as error:
        causes.append(str(error))
    cause = causes[0] if causes else "Godot was not found"
    raise NoGodot(f"{cause}; {_ADVICE}")


def is_named_like_godot(name: str) -> bool:
    """Say whether a file's name is that of a Godot program, and not of its archive or its console wrapper."""
    if name.lower().endswith(_NOT_PROGRAMS) or _CONSOLE_WRAPPER.search(name):
        return False
    return bool(_GODOT_NAME.fullmatch(name))


def version_of(program: str) -> str:
    """Return the version as Godot prints it, such as 4.6.stable.mono.official. An old one raises InputError."""
    return _version_of(program, os.stat(program).st_mtime_ns)


@lru_cache
def _version_of(program: str, modified: int) -> str:
    with Process() as process:
        process.start([program, "--version"])
        if process.wait(timeout()) is None:
            raise InputError(f"{program}: it hung when it was asked for its version")
        output = process.output()
    version = _VERSION.search(output)
    if not version:
        raise InputError(f"{program}: this does not answer as Godot does: {complaint(output)}")
    if (int(version[1]), int(version[2])) < OLDEST:
        raise InputError(f"{program}: this is Godot {version[0]}, which is too old")
    return version[0]


def _programs_at(wanted: str) -> Iterator[Path]:
    """Yield what the user may mean by a program's name, its path, or the path of a folder that holds it."""
    path = Path(os.path.abspath(os.path.expanduser(wanted)))
    command = shutil.which(wanted)
    if command:
        yield _without_console(Path(os.path.abspath(command)))
    elif os.path.isdir(path):
        yield from _programs_in(path)
        raise InputError(f"{wanted}: there is no Godot in this folder")
    elif _is_program(path):
        yield _without_console(path)
    elif os.path.exists(path):
        raise InputError(f"{wanted}: this file is not marked as a program that can be run")
    else:
        raise InputError(f"{wanted}: there is no such program")


def _installed_programs() -> Iterator[Path]:
    """Yield the usual commands, and then whatever is named as Godot's downloads are."""
    for name in ("godot", "godot4"):
        if command := shutil.which(name):
            yield Path(os.path.abspath(command))
    folders = [Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
    if sys.platform == "darwin":
        folders += [Path("/Applications"), Path.home() / "Applications"]
    for folder in folders:
        yield from _programs_in(folder)


def _programs_in(folder: Path, depth: int = 2) -> Iterator[Path]:
    """Yield the Godots in a folder, an application bundle or an unpacked download, the newest first."""
    if os.path.isdir(folder / "Contents" / "MacOS"):
        folder = folder / "Contents" / "MacOS"
    try:
        names = [name for name in os.listdir(folder) if _GODOT_NAME.fullmatch(name)]
    except OSError:
        return
    for name in sorted(names, key=_version_in, reverse=True):
        path = folder / name
        if _is_program(path):
            yield _without_console(path)
        elif depth:
            yield from _programs_in(path, depth - 1)


def _version_in(name: str) -> tuple[list[int], str]:
    version = re.search(r"\d+(\.\d+)+", name)
    if not version:
        return [], name
    return [int(number) for number in version[0].split(".")], name


def _is_program(path: Path) -> bool:
    if not os.path.isfile(path) or path.suffix.lower() in _NOT_PROGRAMS:
        return False
    if sys.platform == "win32":
        return path.suffix.lower() in _WINDOWS_PROGRAMS
    return os.access(path, os.X_OK)


def _without_console(path: Path) -> Path:
    """Return the real program in place of the console wrapper, which only starts it."""
    program = path.with_name(_CONSOLE_WRAPPER.sub("", path.name))
    return program if os.path.isfile(program) else path
