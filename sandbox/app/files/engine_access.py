"""Whether the window may run a Godot project's scripts. The answer is kept for each project."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from sandbox.app.files.preferences import Preferences
from sandbox.app.workspace import Choices, Dialog, Workspace
from sandbox.engine.project import project_of
from sandbox.formats.loading import SCENES


def godot_project(path: Path | None) -> Path | None:
    return project_of(path) if path and path.suffix.lower() in SCENES else None


def may_run(preferences: Preferences, path: Path | None) -> bool | None:
    """None if it is a scene of a project about which the user has not been asked."""
    return preferences.godot_projects.get(str(project)) if (project := godot_project(path)) else False


def ask_to_run(work: Workspace, path: Path, then: Callable[[], object]) -> None:
    project = godot_project(path)

    def answer(allowed: bool) -> None:
        work.preferences.godot_projects[str(project)] = allowed
        work.preferences.save()
        if allowed:
            then()

    text = (
        f"Only Godot knows what {path.name} really holds, with its GridMaps, its lifts and what its scripts build. "
        f"That runs the scripts of the project in {project}, so allow it only for a project that you trust. "
        "The answer is remembered, and the Level menu can change it."
    )
    choices: Choices = [
        ("Later", lambda: None),
        ("Text only", partial(answer, False)),
        ("Use Godot", partial(answer, True)),
    ]
    work.dialog = Dialog("Read this scene through Godot?", text, choices)
