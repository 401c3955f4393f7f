"""The file behind the workspace: opening, saving, reloading and recovering, and asking before anything is lost."""

import io
import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pygame

from sandbox.app import storage
from sandbox.app.workspace import Choices, Dialog, Workspace
from sandbox.edges.model import Rule
from sandbox.errors import InputError
from sandbox.formats.axes import axes_for
from sandbox.formats.document import read_json
from sandbox.formats.export import export_ledges
from sandbox.formats.files import write_file
from sandbox.formats.level import Level, Spawn
from sandbox.formats.loading import Opener, import_level
from sandbox.formats.script import Script, read_script, save_script
from sandbox.formats.sidecar import save_sidecar
from sandbox.geometry.transform import Transform
from sandbox.physics.body import Body, Box
from sandbox.sim.history import diverges
from sandbox.sim.simulation import Simulation
from sandbox.sim.traces import save_trace
from sandbox.view.ui import Action

_LOOK_EVERY = 0.25  # seconds between looks at the file, and between copies of unsaved work
_TRACES = (".csv", ".tsv", ".jsonl", ".ndjson")

Builder = Callable[[Level, Rule], Simulation]  # makes a simulation, showing progress


def empty_level() -> Level:
    """With one slab, so that the player has somewhere to stand."""
    floor = Body(0, Box((16.0, 0.5, 16.0)), Transform((0.0, -0.25, 0.0)), "floor")
    return Level((floor,), spawn=Spawn((0.0, 0.0, 0.0)))


class Documents:
    def __init__(self, work: Workspace, opener: Opener, build: Builder) -> None:
        self.work = work
        self.closed = False
        self._opener = opener
        self._build = build
        self._waited = 0.0
        self._attach(work.sim.setup.path)

    @property
    def title(self) -> str:
        return (
            self.path.name if self.path else self.work.sim.setup.name or "untitled"
        ) + " *" * self.work.session.dirty

    def _attach(self, path: Path | None) -> None:
        self.path = path
        self.recovery = storage.Recovery(path)
        self._read = self._seen = storage.stamp_of(path)

    def greet(self) -> None:
        """Say what there is to say about a level that has just been opened."""
        level = self.work.sim.setup
        if self.path and not storage.is_bundled(self.path):
            storage.note_recent(self.path)
        self.work.problem = " ".join(level.warnings)
        choices: Choices
        if found := self.recovery.found():
            choices = [
                ("Recover", partial(self._recover, found)),
                ("Discard", partial(self.recovery.discard, True)),
            ]
            self.work.dialog = Dialog(
                "Recover unsaved work?", f"Ledgelab stopped with unsaved changes to {self.title}.", choices
            )
        elif self.path and (found := (lost := storage.Recovery(None)).found()):
            choices = [
                ("Recover", partial(self._recover_untitled, found)),
                ("Discard", partial(lost.discard, True)),
            ]
            self.work.dialog = Dialog(
                "Recover unsaved work?", "Ledgelab stopped with a new level unsaved.", choices
            )

    def _recover(self, level: Level) -> None:
        self.work.session.do("recover", self.work.sim.edit_toward(level))

    def _recover_untitled(self, level: Level) -> None:
        self._show(empty_level())
        self.work.dialog = None  # It has just been answered.
        self._recover(level)

    def update(self, seconds: float) -> bool:
        """Watch the file, and keep a copy of unsaved work. Returns whether there is news to draw."""
        work, session = self.work, self.work.session
        self._waited += seconds
        if self._waited < _LOOK_EVERY or session.in_gesture or work.ui.held:
            return False
        self._waited = 0.0
        self.back_up()
        work.problem, self.recovery.error = self.recovery.error or work.problem, ""
        # It is read once it has stayed the same for two looks, so that a slow writer can finish.
        before, self._seen = self._seen, storage.stamp_of(self.path)
        if self._seen != before or self._seen == self._read or work.dialog:
            return False
        self._read = self._seen
        if session.dirty:
            text = f"{self.title.rstrip(' *')} has changed on disk, and you have unsaved changes here."
            work.dialog = Dialog("Reload?", text, [("Keep mine", lambda: None), ("Reload", self._reload)])
        else:
            self._reload()
        return True

    def back_up(self) -> None:
        if self.work.session.dirty:
            self.recovery.keep(self.work.session.history.latest_level())
        else:
            self.recovery.discard()

    # Leaving a level

    def _leaving(self, then: Action) -> None:
        if self.work.session.dirty:
            choices: Choices = [("Save", partial(self.save, then)), ("Discard", then), ("Cancel", lambda: None)]
            self.work.dialog = Dialog(
                "Save your changes?", f"{self.title.rstrip(' *')} has unsaved changes.", choices
            )
        else:
            then()

    def quit(self) -> None:
        def close() -> None:
            self.recovery.discard()
            self.closed = True

        self._leaving(close)

    def new(self) -> None:
        self._leaving(lambda: self._show(empty_level()))

    def reload(self) -> None:
        self._leaving(self._reload)

    def ask_to_open(self) -> None:
        text = "Type the path of a level, a recording or an engine's trace. You can also drop one on the window."
        self.work.dialog = Dialog("Open", text, entry=("", lambda name: self.open(_typed_path(name))))

    def open(self, path: Path) -> None:
        """A level, a recording or a trace. It is read first, so that a bad one changes nothing."""
        if path.suffix.lower() in _TRACES:
            self.work.insights.load_trace(path, self.work.axes)
            return
        root = read_json(path) if path.suffix.lower() == ".json" and path.is_file() else None
        if root and "inputs" in root.members():
            script = read_script(root)
            level = script.level or self.work.session.history.latest_level()
            self._leaving(lambda: self._show(level, script))
        else:
            self._leaving(partial(self._show, Opener(clips=self._opener.clips).open(path)))

    def _show(self, level: Level, script: Script | None = None) -> None:
        self.recovery.discard()
        self._opener = Opener(clips=self._opener.clips)
        self.work.open(self._build(level, (script and script.rule) or self.work.sim.edges.rule))
        self._attach(level.path)
        if script:
            self.load_recording(script)
        else:
            self.greet()

    def load_recording(self, script: Script) -> None:
        work = self.work
        wrong = [line.tick for line in work.session.history.play(script) if diverges(script, line)]
        work.session.saved = work.session.history.latest_level()
        work.problem = f"This run diverges from the recording at tick {wrong[0]}." if wrong else ""
        work.playback.replay()

    def _reload(self) -> None:
        if self.path is None:
            return
        try:
            level = self._opener.open(self.path)
        except InputError as error:
            self.work.problem = f"{error}. The last good level is still running."
            return
        self.recovery.discard()
        self.work.reopen(self._build(level, self.work.sim.edges.rule))
        self.work.problem = " ".join(level.warnings)
        self.work.tell(f"Reloaded {self.path.name}")
        self._attach(self.path)

    # Writing

    def save(self, then: Action | None = None) -> None:
        """An imported or bundled file is never written."""
        session, path = self.work.session, self.path
        level = session.history.latest_level()
        imported = path is not None and path.suffix.lower() != ".json"
        if path is None or storage.is_bundled(path) or (imported and level.bodies != session.saved.bodies):
            self.save_as(then)
        elif imported:
            self._saved(level, path, f"{save_sidecar(level, import_level(path, level.options)).name}", then)
        else:
            self._write(path, then)

    def save_as(self, then: Action | None = None) -> None:
        own = self.path and not storage.is_bundled(self.path)
        usual = (self.path if own and self.path else Path(self.path.name if self.path else "level")).with_suffix(
            ".json"
        )
        text = "Type a path for the level."
        if self.path and (not own or self.path.suffix.lower() != ".json"):
            text = "Imported and bundled levels are never overwritten, so this is saved as a level of your own."
        self._ask_path("Save as", text, usual, partial(self._write, then=then))

    def _write(self, path: Path, then: Action | None) -> None:
        if storage.is_bundled(path):
            raise InputError(f"{path}: is a bundled level; choose another name")
        level = self.work.session.history.latest_level()
        self._saved(level, path, path.name + storage.save_json(level, path), then)
        storage.note_recent(path)

    def _saved(self, level: Level, path: Path, name: str, then: Action | None) -> None:
        self.work.session.saved, self.work.problem = level, ""
        self.recovery.discard(always=True)
        if path != self.path:
            self._opener = replace(self._opener, scale=None, up=None)
        self._attach(path)
        self.work.tell(f"Saved {name}")
        if then:
            then()

    def export(self) -> None:
        sim = self.work.sim
        write = partial(export_ledges, sim.edges, axes_for(self.work.axes, sim.setup))
        self._ask_output("Export ledges", "As .json, .csv, .obj, .gltf or .glb.", "ledges.json", write)

    def save_recording(self) -> None:
        write = partial(save_script, self.work.session.history.recording())
        self._ask_output(
            "Save recording", "One file with the level, the inputs and the edits.", "recording.json", write
        )

    def save_trace(self) -> None:
        tape = self.work.session.history.tape
        write = partial(save_trace, [tape.line(tick) for tick in range(1, tape.last + 1)])
        self._ask_output("Export trace", "The player at every tick, as CSV.", "trace.csv", write)

    def screenshot(self) -> None:
        path = storage.unused_name(Path(time.strftime("ledgelab-%Y%m%d-%H%M%S.png")))
        save_png(self.work.ui.screen, path)
        self.work.tell(f"Saved {path.resolve()}")

    def _ask_output(self, title: str, text: str, suffix: str, write: Callable[[Path], object]) -> None:
        def guarded(path: Path) -> None:
            if self.path and path.resolve() == self.path.resolve():
                raise InputError(f"{path}: is the open level; choose another name")
            write(path)
            self.work.tell(f"Wrote {path.resolve()}")

        self._ask_path(title, text, Path(f"{self.path.stem if self.path else 'level'}-{suffix}"), guarded)

    def _ask_path(self, title: str, text: str, usual: Path, write: Callable[[Path], object]) -> None:
        def chosen(name: str) -> None:
            path = _typed_path(name)
            path = path if path.suffix else path.with_name(path.name + usual.suffix)
            if path.exists():
                choices: Choices = [("Cancel", lambda: None), ("Replace", partial(write, path))]
                self.work.dialog = Dialog("Replace the file?", f"{path} already exists.", choices)
            else:
                write(path)

        self.work.dialog = Dialog(title, text, entry=(str(storage.unused_name(usual.resolve())), chosen))


def _typed_path(name: str) -> Path:
    path = Path(os.path.expanduser(name.strip().strip('"')))
    if not path.name or len(path.name) > 200:
        raise InputError(f"{name[:60]!r} is not a usable file name")
    return path


def save_png(screen: pygame.Surface, path: Path) -> None:
    data = io.BytesIO()
    pygame.image.save(screen, data, "png")
    write_file(path, data.getvalue())
