"""The commands that act on the open level's file, as the window and its menus call them."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sandbox.app.dialog import Dialog, ExportChoices, PathPrompt
from sandbox.app.files import opening, reading, recovering, saving
from sandbox.app.files.level_file import LevelFile
from sandbox.app.files.move_files import MoveFiles
from sandbox.app.files.save_prompts import typed_path
from sandbox.app.files.watching import Watcher
from sandbox.app.workspace import Workspace
from sandbox.formats.loading import LevelLoader
from sandbox.level.script import Script


class Documents(LevelFile):
    """The open level's file, with the commands that open, save, reload and leave it."""

    def __init__(self, work: Workspace, loader: LevelLoader) -> None:
        super().__init__(work, loader)
        self.closed = False
        self.export_choices = ExportChoices()
        self._move_files = MoveFiles(work)
        self._watcher = Watcher(self, self._move_files)

    @property
    def title(self) -> str:
        """The level's name, with a star if it is modified."""
        return f"{self.name} *" if self.modified else self.name

    @property
    def modified(self) -> bool:
        """Whether there was unsaved work at the last look at the disk. It is cheap enough for every frame."""
        return self.work.session.dirty or self.missing

    def update(self, seconds: float) -> bool:
        """Watch the files, and keep a copy of unsaved work. Return whether there is news to draw."""
        return self._watcher.update(seconds)

    def new(self) -> None:
        """Start an empty level, once unsaved work has been dealt with."""

        def show() -> None:
            level = reading.empty_level()
            reading.show_level(self, level)
            self.work.editor.outline.canvas = level.bodies[0].id
            self.work.notices.clear_problem()

        saving.ask_before_leaving(self, show)

    def quit(self) -> None:
        """Close the window, once unsaved work has been dealt with."""

        def close() -> None:
            self.discard_recovery()
            self.closed = True

        saving.ask_before_leaving(self, close)

    def ask_to_open(self) -> None:
        """Ask which file to open, starting in the folder of the open level."""
        text = "Choose a level, a recording or an engine's trace. You can also drop one on the window."
        folder = os.path.join(self.users_path.parent, "") if self.users_path else ""
        prompt = PathPrompt(folder, lambda name: self.open(typed_path(name)))
        self.work.modes.push(Dialog("Open", text, prompt=prompt))

    def open(self, path: Path) -> None:
        opening.open_file(self, self._move_files, path, self.export_choices.axes)

    def on_opened(self) -> None:
        opening.announce_level(self)

    def load_recording(self, script: Script) -> None:
        opening.load_recording(self, script)

    def offer_recovery(self) -> bool:
        return recovering.offer_recovery(self)

    def reload(self) -> None:
        saving.ask_before_leaving(self, partial(reading.reload, self))

    def reload_keeping_changes(self) -> None:
        reading.reload_keeping_changes(self)

    def save(self) -> None:
        saving.save(self)

    def save_as(self) -> None:
        saving.save_as(self)

    def offer_godot(self) -> None:
        opening.offer_godot(self)

    def choose_godot(self) -> None:
        """Ask where Godot is, and read the open scene again if it is one that Godot reads."""

        def read_again() -> None:
            if self.reads_through_godot:
                self.reload_keeping_changes()

        self.godot.ask_where(read_again)

    def with_godot(self, then: Callable[[Path], object]) -> None:
        """Do something that runs the project's scripts, once the user has agreed to that."""
        path = self.path
        if path is None:
            return

        def reload_and_go_on() -> None:
            if reading.reload_keeping_changes(self):
                then(path)

        if self.reads_through_godot:
            self.godot.once_found(partial(then, path))
        else:
            self.godot.ask_to_run(path, reload_and_go_on)
