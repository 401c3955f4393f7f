"""Which Godot the window runs, and whether it may run a project's scripts. Both answers are kept."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sandbox.app.dialog import Choice, Dialog, PathPrompt
from sandbox.app.files.preferences import Preferences
from sandbox.app.files.save_prompts import typed_path
from sandbox.app.loading_screen import while_showing
from sandbox.app.modes import Modes
from sandbox.engine.program import NoGodot, find_godot, is_named_like_godot, version_of
from sandbox.engine.project import project_of
from sandbox.formats.loading import SCENES
from sandbox.view.ui import Action, Ui


def godot_project(path: Path | None) -> Path | None:
    """Return the folder of the Godot project that a scene belongs to, or None for any other file."""
    return project_of(path) if path and path.suffix.lower() in SCENES else None


def may_run(preferences: Preferences, path: Path | None) -> bool | None:
    """Return whether a scene's scripts may run, or None if the user has not been asked about its project."""
    project = godot_project(path)
    if project is None:
        return False
    return preferences.godot_projects.get(str(project))


@dataclass
class GodotAccess:
    """Asks the user where Godot is, and whether it may run a project."""

    ui: Ui
    modes: Modes
    preferences: Preferences
    notify: Callable[[str], object]
    named: str | Path | None = None  # the program, if the command line named it

    @property
    def program(self) -> str | Path | None:
        """The Godot that the command line named, or else the one that the user chose in the window."""
        return self.named or self.preferences.godot or None

    def ask_where(self, then: Action, cause: str = "", typed: str = "") -> None:
        """Ask where Godot is until the answer will do. Then remember it, and go on."""

        def take(text: str) -> None:
            try:
                program = while_showing(self.ui, "Trying Godot", partial(find_godot, typed_path(text)))
            except NoGodot as error:
                self.ask_where(then, error.cause, text)
                return
            self.named = None
            self.preferences.godot = program
            self.preferences.save()
            self.notify(f"Using Godot {version_of(program)}")
            then()

        text = "Choose Godot's program, Godot.app or the folder that holds it, or drop it here. It is remembered."
        if cause:
            text = f"{cause}.\n{text}"
        offered = typed or self.preferences.godot or os.path.join(Path.home(), "")
        prompt = PathPrompt(offered, take, lists=is_named_like_godot, takes_drops=True)
        self.modes.push(Dialog("Where is Godot?", text, prompt=prompt))

    def once_found(self, then: Action) -> None:
        """Go on at once if there is a Godot that will do, and otherwise ask for one first."""
        try:
            while_showing(self.ui, "Looking for Godot", partial(find_godot, self.program))
        except NoGodot as error:
            self.ask_where(then, error.cause)
        else:
            then()

    def ask_to_run(self, path: Path, then: Action) -> None:
        """Ask whether a scene's project may run its scripts. Remember the answer, and go on if it may."""
        project = godot_project(path)

        def answer(allowed: bool) -> None:
            self.preferences.godot_projects[str(project)] = allowed
            self.preferences.save()
            if allowed:
                self.once_found(then)

        text = (
            f"Only Godot knows what {path.name} really holds, with its GridMaps, its lifts and what its scripts "
            f"build. That runs the scripts of the project in {project}, so allow it only for a project that you "
            "trust. The answer is remembered, and the Level menu can change it."
        )
        choices = [
            Choice("Later"),
            Choice("Text only", partial(answer, False)),
            Choice("Use Godot", partial(answer, True)),
        ]
        self.modes.push(Dialog("Read this scene through Godot?", text, choices))
