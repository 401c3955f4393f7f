"""A scene, the Godot project that holds it, and the Godot that will run it."""

import os
from dataclasses import dataclass
from pathlib import Path

from sandbox.engine.imported_copy import ImportedCopy
from sandbox.engine.importing import Say
from sandbox.engine.listing import Stamp, list_project
from sandbox.engine.program import find_godot, version_of
from sandbox.errors import InputError

__all__ = ["Project", "Say", "project_of"]


def project_of(scene: Path) -> Path | None:
    """Return the nearest folder above a scene that holds a project.godot."""
    for folder in Path(os.path.abspath(scene)).parents:
        if os.path.isfile(folder / "project.godot"):
            return folder
    return None


@dataclass(frozen=True)
class Project:
    """A scene of a Godot project, with the program that is to run it."""

    folder: Path
    scene: str  # as Godot names it
    godot: str
    version: str  # Godot's

    @staticmethod
    def of(scene: Path, godot: str | Path | None) -> "Project":
        """Find a scene's project and Godot. Raise InputError if either is missing."""
        if scene.suffix.lower() not in (".tscn", ".scn"):
            raise InputError(f"{scene}: Godot runs only .tscn and .scn scenes")
        folder = project_of(scene)
        if not folder:
            raise InputError(f"{scene}: there is no project.godot in its folder or above, so Godot cannot run it")
        name = Path(os.path.abspath(scene)).relative_to(folder).as_posix()
        program = find_godot(godot)
        return Project(folder, f"res://{name}", program, version_of(program))

    @staticmethod
    def of_folder(folder: Path, godot: str | Path | None) -> "Project":
        """Find Godot, and the project that a folder is or lies in. Its scene is empty."""
        root = project_of(folder / "project.godot")
        if not root:
            raise InputError(f"{folder}: there is no project.godot in this folder or above it")
        program = find_godot(godot)
        return Project(root, "res://", program, version_of(program))

    @property
    def path(self) -> Path:
        """The scene's file in the user's project."""
        return self.folder / self.scene.removeprefix("res://")

    def stamps(self) -> dict[str, Stamp]:
        """Return the size and time of each file of the game, by its path in the project."""
        return list_project(self.folder).files

    def runnable(self, say: Say) -> Path:
        """Bring the project's imported copy up to date, and return its folder, which is for a `Session`."""
        copy = ImportedCopy(self.folder, self.godot, self.version)
        try:
            copy.update(say)
        except OSError as error:
            raise InputError(f"{self.folder}: the project could not be copied to the cache: {error}") from None
        return copy.folder
