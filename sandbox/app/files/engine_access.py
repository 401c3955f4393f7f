"""Which Godot the window runs, and whether it may run a project's scripts. Both answers are kept."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sandbox.app.files.preferences import Preferences
from sandbox.app.files.save_prompts import typed_path
from sandbox.app.loading_screen import while_showing
from sandbox.app.workspace import Choices, Dialog, Workspace
from sandbox.engine.program import NoGodot, find_godot, is_named_like_godot, version_of
from sandbox.engine.project import project_of
from sandbox.formats.loading import SCENES


def godot_project(path: Path | None) -> Path | None:
    """Return the folder of the Godot project that a scene belongs to, or None for any other file."""
    return project_of(path) if path and path.suffix.lower() in SCENES else None


def may_run(preferences: Preferences, path: Path | None) -> bool | None:
    """Return whether a scene's scripts may run, or None if the user has not been asked about its project."""
    project = godot_project(path)
    if project is None:
        return False
    return preferences.godot_projects.get(str(project))


def chosen_godot(work: Workspace) -> str | Path | None:
    """Return the Godot that the command line named, or else the one that the user chose in the window."""
    return work.godot or work.preferences.godot or None


def ask_for_godot(work: Workspace, then: Callable[[], object], cause: str = "", typed: str = "") -> None:
    """Ask where Godot is until the answer will do. Then remember it, and go on."""

    def take(text: str) -> None:
        try:
            program = while_showing(work.ui, "Trying Godot", partial(find_godot, typed_path(text)))
        except NoGodot as error:
            ask_for_godot(work, then, error.cause, text)
            return
        work.godot = None
        work.preferences.godot = program
        work.preferences.save()
        work.notify(f"Using Godot {version_of(program)}")
        then()

    text = "Choose Godot's program, Godot.app or the folder that holds it, or drop it here. It is remembered."
    if cause:
        text = f"{cause}.\n{text}"
    offered = typed or work.preferences.godot or os.path.join(Path.home(), "")
    work.dialog = Dialog(
        "Where is Godot?", text, entry=(offered, take), listing="files", offers=is_named_like_godot
    )


def take_dropped_godot(work: Workspace, path: Path) -> bool:
    """Take a dropped file as the answer if the window is asking where Godot is. Return whether it was."""
    dialog = work.dialog
    if not (dialog and dialog.entry and dialog.offers is is_named_like_godot):
        return False
    work.dialog = None
    work.ui.typing = None
    _, take_answer = dialog.entry
    take_answer(str(path))
    return True


def once_godot_is_found(work: Workspace, then: Callable[[], object]) -> None:
    """Go on at once if there is a Godot that will do, and otherwise ask for one first."""
    try:
        while_showing(work.ui, "Looking for Godot", partial(find_godot, chosen_godot(work)))
    except NoGodot as error:
        ask_for_godot(work, then, error.cause)
    else:
        then()


def ask_to_run(work: Workspace, path: Path, then: Callable[[], object]) -> None:
    """Ask whether a scene's project may run its scripts. Remember the answer, and go on if it may."""
    project = godot_project(path)

    def answer(allowed: bool) -> None:
        work.preferences.godot_projects[str(project)] = allowed
        work.preferences.save()
        if allowed:
            once_godot_is_found(work, then)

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
