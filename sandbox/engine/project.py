"""Finding Godot and a scene's project, and importing a project without touching it."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from sandbox.errors import InputError
from sandbox.formats.files import read_text
from sandbox.formats.home import cache_folder

Say = Callable[[str], object]
_OLDEST = (4, 2)
_LONGEST_IMPORT = 3600.0  # seconds
_NEED_NO_IMPORT = (".tscn", ".tres", ".scn", ".res")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


def find_godot(given: str | Path | None = None) -> str:
    """Raises InputError if there is none, or if it is too old."""
    wanted = given or os.environ.get("GODOT")
    program = shutil.which(str(wanted)) if wanted else shutil.which("godot") or shutil.which("godot4")
    if not program:
        cause = f"{wanted}: there is no such program" if wanted else "Godot was not found"
        raise InputError(f"{cause}; give Godot 4's path with --godot or in the GODOT variable")
    try:
        words = subprocess.run(
            [program, "--version"],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=patience(),
            stdin=subprocess.DEVNULL,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"{program}: Godot did not start: {error}") from None
    if not (version := re.search(r"^(\d+)\.(\d+)\S*", words.stdout, re.MULTILINE)):
        raise InputError(f"{program}: this does not answer as Godot does: {complaint(words.stdout + words.stderr)}")
    if (int(version[1]), int(version[2])) < _OLDEST:
        raise InputError(f"{program}: this is Godot {version[0]}, and Ledgelab needs Godot 4.2 or later")
    return os.path.abspath(program)


def patience() -> float:
    """The seconds without a sign of life after which Godot has hung."""
    given = os.environ.get("LEDGELAB_GODOT_TIMEOUT", "")
    return float(given) if given.isdigit() and int(given) else 40.0


def complaint(log: str) -> str:
    """Godot's first error with its place, or else its last words."""
    lines = [line.strip() for line in _COLOURS.sub("", log).splitlines() if line.strip()]
    firsts = [at for word in ("SCRIPT ERROR", "ERROR") for at, line in enumerate(lines) if line.startswith(word)]
    return " ".join(lines[firsts[0] : firsts[0] + 2] if firsts else lines[-1:])[:500] or "it printed nothing"


def project_of(scene: Path) -> Path | None:
    return next(
        (each for each in Path(os.path.abspath(scene)).parents if os.path.isfile(each / "project.godot")), None
    )


@dataclass(frozen=True)
class Project:
    folder: Path
    scene: str  # as Godot names it
    godot: str

    @staticmethod
    def of(scene: Path, godot: str | Path | None) -> "Project":
        if scene.suffix.lower() not in (".tscn", ".scn"):
            raise InputError(f"{scene}: Godot runs only .tscn and .scn scenes")
        if not (folder := project_of(scene)):
            raise InputError(f"{scene}: there is no project.godot in its folder or above, so Godot cannot run it")
        return Project(
            folder, f"res://{Path(os.path.abspath(scene)).relative_to(folder).as_posix()}", find_godot(godot)
        )

    @property
    def path(self) -> Path:
        return self.folder / self.scene.removeprefix("res://")

    @cached_property
    def tick_rate(self) -> int:
        found = re.search(
            r"^common/physics_ticks_per_second=(\d+)", read_text(self.folder / "project.godot"), re.MULTILINE
        )
        return int(found[1]) if found else 60

    def stamps(self) -> dict[str, tuple[int, int]]:
        return dict(_stamps(self.folder))

    def runnable(self, say: Say) -> Path:
        """The project itself if Godot has imported it. Otherwise it is a copy, since importing writes files."""
        if (self.folder / ".godot" / "global_script_class_cache.cfg").exists():
            return self.folder
        copy = cache_folder() / "projects" / hashlib.sha256(bytes(self.folder)).hexdigest()[:16]
        copy.mkdir(parents=True, exist_ok=True)
        with FileLock(copy.with_suffix(".lock")):
            done, stamps = copy.with_suffix(".imported"), self.stamps()
            lines = {f"{size} {time} {name}": name for name, (size, time) in stamps.items()}
            known = done.read_text("utf-8", "surrogateescape").split("\n") if done.exists() else []
            changed = (
                [name for line, name in lines.items() if line not in set(known)] if known != list(lines) else []
            )
            done.unlink(missing_ok=True)
            for name in {line.split(" ", 2)[-1] for line in known if line} - stamps.keys():
                (copy / name).unlink(missing_ok=True)
            for name in changed:
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.folder / name, copy / name)
            if not all(name.endswith(_NEED_NO_IMPORT) for name in changed):
                self._import(copy, say)
            done.write_text("\n".join(lines), "utf-8", "surrogateescape")
        return copy

    def _import(self, copy: Path, say: Say) -> None:
        say("Godot is importing a copy of the project, which can take minutes")
        with tempfile.TemporaryDirectory() as home, open(Path(home, "log"), "w+", errors="replace") as log:
            process = launch([self.godot, "--headless", "--path", str(copy), "--import"], Path(home), log.fileno())
            began = time.monotonic()
            try:
                while process.poll() is None and time.monotonic() - began < _LONGEST_IMPORT:
                    time.sleep(0.2)
                    if count := len(list((copy / ".godot" / "imported").glob("*.md5"))):
                        say(f"Godot has imported {count:,} files")
            finally:
                process.kill()
                process.communicate()
            if process.returncode:
                log.seek(0)
                raise InputError(f"{self.folder}: Godot could not import the project: {complaint(log.read())}")


def launch(words: list[str], home: Path, log: int) -> "subprocess.Popen[bytes]":
    """Whatever the game saves goes to `home`, and not among the user's own saves.

    Nothing is written to its input. The agent watches for that to close, which shows that Ledgelab has gone.
    """
    folders = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "APPDATA"), str(home))
    return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=log, stderr=log, env={**os.environ, **folders})


def _stamps(folder: Path) -> Iterator[tuple[str, tuple[int, int]]]:
    """Of the files that Godot sees. Ledgelab's own are left out."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(
            each for each in folders if not each.startswith(".") and not Path(parent, each, ".gdignore").exists()
        )
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith((".", "ledgelab."))):
            if path.is_file() and not path.name.endswith(".ledgelab.json"):
                yield path.relative_to(folder).as_posix(), (path.stat().st_size, path.stat().st_mtime_ns)
