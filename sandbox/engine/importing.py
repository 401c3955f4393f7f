"""Having Godot import a copy of a project, and having .NET build its C# scripts."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_config_path

from sandbox.engine.listing import Listing, data_folder_name
from sandbox.engine.output import complaint, plain_lines
from sandbox.engine.process import Process, settings_folder, timeout
from sandbox.errors import InputError

Say = Callable[[str], object]
CSHARP_SUFFIXES = (".cs", ".csproj", ".props", ".targets")
_SILENT_TIMEOUTS = 15  # One large texture can take minutes, during which Godot prints nothing.
_LOOK_EVERY = 0.5  # seconds
_NO_BLENDER = "Blender path is invalid or not set"  # Godot then imports nothing at all, and still exits 0.
_ATTEMPTS = 2  # The editor sometimes crashes as it closes after a first import, and then succeeds.


def import_copy(godot: str, copy: Path, project: Path, say: Say) -> None:
    """Import whatever has changed in the copy, and renew its lists of UIDs and classes."""
    say("Godot is importing a copy of the project, which can take minutes the first time")
    if _NO_BLENDER in _run_import(godot, copy, project, say):
        say("Godot cannot find Blender, so the project is imported without its .blend files")
        with _without_blender(copy):
            _run_import(godot, copy, project, say)


@contextmanager
def _without_blender(copy: Path) -> Iterator[None]:
    """Turn off the import of .blend files. A scene that uses one then fails to load, and no stale model is used."""
    for path in copy.rglob("*.blend.import"):
        path.unlink()
    settings = copy / "project.godot"
    original = settings.read_bytes()
    settings.write_bytes(original + b"\n[filesystem]\nimport/blender/enabled=false\n")
    try:
        yield
    finally:
        settings.write_bytes(original)


def _run_import(godot: str, copy: Path, project: Path, say: Say) -> str:
    """Run Godot's importer, and return what it printed."""
    imported = copy / data_folder_name(copy) / "imported"
    began = time.time()

    def count_imports() -> int:
        count = 0
        with suppress(OSError):
            count = sum(path.stat().st_mtime >= began for path in imported.glob("*.md5"))
        if count:
            say(f"Godot has imported {count:,} of the project's files")
        return count

    for _ in range(_ATTEMPTS):
        with Process() as process:
            _lend_editor_settings(process.home)
            process.start([godot, "--headless", "--path", str(copy), "--import"])
            status = _wait_while_alive(process, count_imports)
            output = process.output()
        if status == 0:
            return output
        said = complaint(output)
        if status is None:
            raise InputError(f"{project}: Godot hung as it imported the project; Godot said: {said}")
    raise InputError(f"{project}: Godot could not import the project: {said}")


def build_csharp(copy: Path, project: Path, sources: Listing, say: Say) -> None:
    """Give the copy the game's assemblies: the project's own if they are up to date, and otherwise new ones."""
    csharp_projects = sorted(copy.glob("*.csproj"))
    if not csharp_projects:
        return
    assemblies = Path(data_folder_name(project), "mono", "temp", "bin", "Debug")
    shutil.rmtree(copy / assemblies, ignore_errors=True)
    edited = max(stamp.modified for name, stamp in sources.files.items() if name.endswith(CSHARP_SUFFIXES))
    for csharp_project in csharp_projects:
        assembly = project / assemblies / f"{csharp_project.stem}.dll"
        if assembly.is_file() and assembly.stat().st_mtime_ns > edited:
            shutil.copytree(project / assemblies, copy / assemblies, dirs_exist_ok=True)
        else:
            _run_dotnet(csharp_project, project, say)


def _run_dotnet(csharp_project: Path, project: Path, say: Say) -> None:
    dotnet = shutil.which("dotnet")
    if not dotnet:
        raise InputError(f"{project}: its C# scripts need building, and dotnet is not on the path")
    say(f"Building {csharp_project.name}")
    with Process() as process:
        # The build runs none of the game, and it needs the packages in the user's real home.
        process.start([dotnet, "build", str(csharp_project), "--configuration", "Debug"], os.environ)
        if _wait_while_alive(process, lambda: 0) == 0:
            return
        output = process.output()
    errors = [line for line in plain_lines(output) if ": error " in line]
    said = errors[0] if errors else complaint(output)
    raise InputError(f"{project}: its C# scripts could not be built; dotnet said: {said}")


def _wait_while_alive(process: Process, count_progress: Callable[[], int]) -> int | None:
    """Return the exit status, or None once the program has long neither printed nor made progress."""
    previous = (0, 0)
    last_sign = time.monotonic()
    while (status := process.wait(_LOOK_EVERY)) is None:
        current = (process.output_size(), count_progress())
        if current != previous:
            previous = current
            last_sign = time.monotonic()
        elif time.monotonic() - last_sign > _SILENT_TIMEOUTS * timeout():
            break
    return status


def _lend_editor_settings(home: Path) -> None:
    """Copy the user's editor settings into an empty home, since they say where Blender is."""
    name = "Godot" if sys.platform in ("win32", "darwin") else "godot"
    folder = settings_folder(home) / name
    folder.mkdir()
    for path in user_config_path(name, appauthor=False, roaming=True).glob("editor_settings-4*.tres"):
        shutil.copyfile(path, folder / path.name)
