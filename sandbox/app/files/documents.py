"""The file behind the workspace: opening, saving, reloading and recovering, and asking before anything is lost."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from sandbox.analysis.dismissals import standing_warnings
from sandbox.analysis.findings import of_warning
from sandbox.app.files import user_folder
from sandbox.app.files.engine_access import (
    ask_for_godot,
    ask_to_run,
    chosen_godot,
    godot_project,
    may_run,
    once_godot_is_found,
    take_dropped_godot,
)
from sandbox.app.files.move_files import MoveFiles
from sandbox.app.files.recovery import Recovery, RecoveryCopy
from sandbox.app.files.save_prompts import ask_path, typed_path, write_with_consent
from sandbox.app.loading_screen import build, while_showing
from sandbox.app.workspace import Choices, Dialog, Workspace
from sandbox.edges.model import Rule
from sandbox.engine.program import NoGodot
from sandbox.engine.reading import EngineReader
from sandbox.errors import InputError, NeedsEngine
from sandbox.formats.files import fingerprint, same_file
from sandbox.formats.json_document import JsonNode, keep_remarks, read_json
from sandbox.formats.loading import LevelLoader, fingerprints_of
from sandbox.formats.moves import missing_moves, moves_named
from sandbox.formats.native.game import game_candidates
from sandbox.formats.native.level import save_level
from sandbox.formats.native.script import read_script
from sandbox.formats.native.sidecar import keeps_imported_markers, save_sidecar, sidecar_of
from sandbox.geometry.transform import Transform
from sandbox.level.changes import changes_between, rebased
from sandbox.level.model import Level, Spawn
from sandbox.level.script import Script
from sandbox.physics.body import Body, Box
from sandbox.view.ui import Action

_LOOK_EVERY = 0.25  # seconds between looks at the file, and between copies of unsaved work
_STILL_RUNNING = "The last good level is still running."
_MOST_WARNINGS = 4
_TRACES = (".csv", ".tsv", ".jsonl", ".ndjson")


def empty_level() -> Level:
    """With one slab, so that the player has somewhere to stand."""
    floor = Body(0, Box((16.0, 0.5, 16.0)), Transform((0.0, -0.25, 0.0)), "floor")
    return Level((floor,), spawn=Spawn((0.0, 0.0, 0.0)))


def _warnings_of(level: Level) -> str:
    """One to a line."""
    lines = [f"{each.title}: {each.reason}" for each in map(partial(of_warning, level), standing_warnings(level))]
    more = [f"The Findings tab has {len(lines) - _MOST_WARNINGS} more."] * (len(lines) > _MOST_WARNINGS)
    return "\n".join(lines[:_MOST_WARNINGS] + more)


def _script_in(path: Path) -> JsonNode | None:
    """The JSON of a file that is a script or a recording."""
    root = read_json(path) if path.suffix.lower() == ".json" and os.path.isfile(path) else None
    return root if root and "inputs" in root.members() else None


class Documents:
    def __init__(self, work: Workspace, loader: LevelLoader) -> None:
        self.work = work
        self.closed = False
        self._loader = loader
        self._build = partial(build, work.ui)
        self._waited = 0.0
        self._backup_error = ""
        self._move_files = MoveFiles(work)
        self._attach(work.sim.setup)

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.work.sim.setup.name or "untitled"

    @property
    def title(self) -> str:
        return self.name + " *" * self.modified

    @property
    def modified(self) -> bool:
        """As `unsaved`, but from the last look at the disk, so that it can be asked on every frame."""
        return self.work.session.dirty or self._missing

    @property
    def unsaved(self) -> bool:
        """Whether the window holds the only copy of anything."""
        return self.work.session.dirty or bool(self.path and not os.path.isfile(self.path))

    @property
    def inputs(self) -> tuple[Path, ...]:
        """Every file that the level is read from."""
        return (self.path, *self._sources) if self.path else ()

    def _attach(self, level: Level) -> None:
        self.path, self._sources = level.path, level.origin.sources
        self.recovery = Recovery(self.path)
        on_disk = fingerprints_of(self.path) if self.path else ("", "")
        self._read = level.origin.fingerprints or on_disk  # the versions that a save may replace without asking
        self._seen = user_folder.stamp_of(self.inputs)
        self._answered = self._seen if on_disk == self._read else ()  # the change that was last dealt with
        self._missing = False

    # Recovering

    def on_opened(self) -> None:
        """Say what there is to say about a level that has just been opened."""
        if self.path and not user_folder.is_bundled(self.path):
            user_folder.note_recent(self.path)
        self.work.problem = _warnings_of(self.work.sim.setup)
        self.work.show_overview()
        if self.work.is_large:
            self.work.analysis.find_roofs()
        if (
            not self.offer_recovery()
            and not self._loader.engine
            and may_run(self.work.preferences, self.path) is None
        ):
            self.offer_godot()

    def offer_godot(self) -> None:
        if self.path:
            ask_to_run(self.work, self.path, self.reload_keeping_changes)

    def choose_godot(self) -> None:
        """Ask where Godot is, and read the open scene again if it is one that Godot reads."""

        def read_again() -> None:
            if self._loader.engine or may_run(self.work.preferences, self.path):
                self.reload_keeping_changes()

        ask_for_godot(self.work, read_again)

    def with_godot(self, then: Callable[[Path], object]) -> None:
        """Do something that runs the project's scripts, once the user has agreed to that."""

        def go() -> None:
            self.reload_keeping_changes()
            if self.path and not self.work.problem.endswith(_STILL_RUNNING):
                then(self.path)

        if self.path and (self._loader.engine or may_run(self.work.preferences, self.path)):
            once_godot_is_found(self.work, partial(then, self.path))
        elif self.path:
            ask_to_run(self.work, self.path, go)

    def offer_recovery(self) -> bool:
        """Ask about the newest copy that a stopped window left. Escape leaves it for another time."""
        copies, errors = self.recovery.found()
        self.work.problem = "\n".join([self.work.problem, *errors]).strip()
        if not copies:
            return False
        copy = copies[0]

        def discard() -> None:
            copy.delete()
            if not copy.file.exists():
                self.offer_recovery()

        subject = f"unsaved changes to {self.name}"
        if copy.orphaned:
            subject = f"a level that has no file ({copy.level.name or 'untitled'})"
        choices: Choices = [
            ("Recover", partial(self._recover, copy)),
            ("Discard", discard),
            ("Later", lambda: None),
        ]
        self.work.dialog = Dialog("Recover unsaved work?", f"Ledgelab stopped with {subject}.", choices)
        return True

    def _recover(self, copy: RecoveryCopy) -> None:
        def take() -> None:
            if copy.orphaned:
                self._show(copy.level.with_contents(empty_level().bodies))
                self.work.session.saved = empty_level()
            session = self.work.session
            session.catch_up()
            level = copy.level if copy.orphaned else copy.put_on(session.saved, self._read)
            session.do("recover", self.work.sim.edit_toward(level))
            self.recovery.adopted.append(copy)
            # The work began from the files as they were then, so a save asks before it replaces another version.
            began = copy.fingerprints if len(copy.fingerprints) == len(self._read) else ("unknown", "unknown")
            if began != self._read and not copy.orphaned:
                self.work.notify(f"{self.name} has changed since, so your changes were put on it as it is now")
            self._read = (self._read[0], began[1]) if level.imported else began

        self._leaving(take) if copy.orphaned else take()

    def back_up(self) -> None:
        if self.unsaved:
            self.recovery.keep(self.work.session.level, self.work.session.saved, self._read)
        else:  # Every edit has been undone, so this window's own copy holds nothing that the file lacks.
            self.recovery.discard()

    # Watching

    def update(self, seconds: float) -> bool:
        """Watch the file, and keep a copy of unsaved work. Returns whether there is news to draw."""
        work, session = self.work, self.work.session
        self._waited += seconds
        if self._waited < _LOOK_EVERY or session.in_gesture or work.ui.held:
            return False
        self._waited = 0.0
        self.back_up()
        if self.recovery.error != self._backup_error:
            shown = work.problem == self._backup_error
            self._backup_error = self.recovery.error
            work.problem = self._backup_error or ("" if shown else work.problem)
            return True
        if self._move_files.watch():
            return True
        if work.analysis.background.busy == "learn":
            return False  # It writes the game file, and a reload would stop it before it could report.
        # It is read once it has stayed the same for two looks, so that a slow writer can finish.
        before, self._seen = self._seen, user_folder.stamp_of(self.inputs)
        if self.path is None or self._seen != before or self._seen == self._answered or work.dialog:
            return False
        stamps = zip(self.inputs, self._seen, self._answered)
        changed = next((path for path, now, was in stamps if now != was), self.path)
        self._answered, self._missing = self._seen, self._seen[0] is None
        if self._missing:
            work.problem = (
                f"{self.path} has been deleted or moved. This window holds the only copy until you save it."
            )
        elif session.dirty:
            text = f"{changed.name} has changed on disk, and you have unsaved changes here. "
            keep: Action = partial(setattr, self, "_read", fingerprints_of(self.path))
            if changed in (self.path, sidecar_of(self.path)):
                text += "If you keep yours, your next save replaces that version."
            else:
                text, keep = (
                    text + "If you keep yours, they are put on the level as it is now.",
                    self.reload_keeping_changes,
                )
            work.dialog = Dialog("Reload?", text, [("Keep mine", keep), ("Reload", self._reload)])
        else:
            self._reload()
        return True

    # Leaving a level

    def _leaving(self, then: Action) -> None:
        if self.unsaved:
            choices: Choices = [("Save", partial(self.save, then)), ("Discard", then), ("Cancel", lambda: None)]
            why = (
                "has unsaved changes"
                if self.work.session.dirty
                else "is gone from the disk, and this is the only copy"
            )
            self.work.dialog = Dialog("Save your changes?", f"{self.name} {why}.", choices)
        else:
            then()

    def _discard_recovery(self) -> None:
        """Work that is still unsaved at this point is work that the user chose to discard."""
        self.recovery.discard(adopted=self.unsaved)

    def quit(self) -> None:
        def close() -> None:
            self._discard_recovery()
            self.closed = True

        self._leaving(close)

    def new(self) -> None:
        def show() -> None:
            self._show(empty_level())
            self.work.problem = ""

        self._leaving(show)

    def reload(self) -> None:
        self._leaving(self._reload)

    def ask_to_open(self) -> None:
        text = "Choose a level, a recording or an engine's trace. You can also drop one on the window."
        folder = os.path.join(self.path.parent, "") if self.path and not user_folder.is_bundled(self.path) else ""
        self.work.dialog = Dialog(
            "Open", text, entry=(folder, lambda name: self.open(typed_path(name))), listing="files"
        )

    def open(self, path: Path) -> None:
        """A level, a script, a recording or a trace. It is read first, so that a bad one changes nothing."""
        if take_dropped_godot(self.work, path):
            return
        if path.suffix.lower() in _TRACES:
            self.work.analysis.load_trace(path, self.work.axes)
            return
        root = _script_in(path)
        if root and (names := missing_moves(moves_named(root.members().get("moves")), self.work.sim.moves)):
            self._move_files.ask_to_run(names, path.parent, partial(self.open, path))
            return
        try:
            level, script = self._read_file(path, root)
        except NeedsEngine:
            if godot_project(path):
                ask_to_run(self.work, path, partial(self.open, path))
            raise
        except NoGodot as error:
            ask_for_godot(self.work, partial(self.open, path), error.cause)
            return
        if level is None:
            self._play_from_the_start(script or Script())
            return
        asked = self.unsaved

        def show() -> None:
            # While the question stood, the file may have been saved over, by this window or by another program.
            fresh, recording = self._read_file(path, _script_in(path)) if asked else (level, script)
            self._show(fresh or level, recording.rule if recording else None)
            self.load_recording(recording) if recording else self.on_opened()

        self._leaving(show)

    def _read_file(self, path: Path, root: JsonNode | None) -> tuple[Level | None, Script | None]:
        if root:
            script = read_script(root, self.work.sim.moves)
            return script.level, script
        return self._read_level(self._loader.for_another_level(), path), None

    def _read_level(self, loader: LevelLoader, path: Path) -> Level:
        loader, news = replace(loader, moves=self.work.sim.moves), list[str]()
        if loader.engine or may_run(self.work.preferences, path):
            loader = replace(loader, engine=EngineReader(chosen_godot(self.work), news.append))
        return while_showing(self.work.ui, f"Reading {path.name}", partial(loader.open, path), news)

    def _show(self, level: Level, rule: Rule | None = None) -> None:
        sim = self._build(replace(level, moves=self.work.sim.moves), rule or self.work.sim.edges.rule)
        self._discard_recovery()
        self._loader = self._loader.for_another_level()
        self.work.open(sim)
        self._attach(level)

    def _play_from_the_start(self, script: Script) -> None:
        """A script brings no level, so the open one stays, with its unsaved work and its undo stack."""
        work, older = self.work, self.work.session
        older.level.settings.changed(script.player)
        work.open(self._build(replace(older.level, moves=work.sim.moves), work.sim.edges.rule))
        work.session.inherit(older)
        work.session.play("play a script", script)
        work.playback.replay()

    def load_recording(self, script: Script) -> None:
        work = self.work
        wrong = work.session.play("the recording's edits", script)
        work.session.saved = work.session.level
        work.problem = f"This run diverges from the recording at tick {wrong}." if wrong else ""
        work.playback.replay()

    def reload_keeping_changes(self) -> None:
        """Read the files again. What is unsaved is put on the new reading, as one edit."""
        older, adopted, self.recovery.adopted = self.work.session, self.recovery.adopted, []
        self._reload()
        session, self.recovery.adopted = self.work.session, adopted
        if session is not older and older.dirty:
            level = rebased(older.level, changes_between(older.saved, older.level), session.saved)
            session.do("your unsaved changes", session.sim.edit_toward(level))
            self.back_up()

    def _reload(self) -> None:
        if self.path is None:
            return
        try:
            level = self._read_level(self._loader, self.path)
        except NoGodot as error:
            self.work.problem = f"{error.cause}. {_STILL_RUNNING}"
            ask_for_godot(self.work, self.reload_keeping_changes, error.cause)
            return
        except InputError as error:
            self.work.problem = f"{error}. {_STILL_RUNNING}"
            return
        sim = self._build(level, self.work.sim.edges.rule)
        self._discard_recovery()
        self.work.reopen(sim)
        self.work.problem = _warnings_of(level)
        self.work.notify(f"Reloaded {self.path.name}")
        self._attach(level)

    # Saving

    def save(self, then: Action | None = None) -> None:
        """An imported or bundled file is never written."""
        session, path, elsewhere = self.work.session, self.path, partial(self.save_as, then)
        if path is None or user_folder.is_bundled(path):
            elsewhere()
        elif path.suffix.lower() == ".json":
            write_with_consent(self.work, path, self._read[0], partial(self._write, path, then), elsewhere)
        elif (
            session.level.contents != session.saved.contents
            or not keeps_imported_markers(session.level)
            or not os.path.isfile(path)
        ):
            elsewhere()
        else:
            write = partial(self._write_sidecar, path, then)
            write_with_consent(self.work, sidecar_of(path), self._read[1], write, elsewhere)

    def save_as(self, then: Action | None = None) -> None:
        def chosen(path: Path) -> None:
            if user_folder.is_bundled(path):
                raise InputError(f"{path}: is a bundled level; choose another name")
            if path.suffix.lower() != ".json":
                raise InputError(f"{path}: levels are saved as .json")
            if any(same_file(path, each) for each in self._sources):
                raise InputError(f"{path}: the open level is read from this file; choose another name")
            write_with_consent(self.work, path, None, partial(self._write, path, then), partial(self.save_as, then))

        own = self.path and not user_folder.is_bundled(self.path)
        usual = self.path if own and self.path else Path(self.path.name if self.path else "level")
        text = "Type a path for the level."
        if self.path and (not own or self.path.suffix.lower() != ".json"):
            text = "Imported and bundled levels are never overwritten, so this is saved as a level of your own."
        ask_path(self.work, "Save as", text, usual.with_suffix(".json"), chosen)

    def _write(self, path: Path, then: Action | None) -> None:
        level, backup = self.work.session.level, keep_remarks(path)
        save_level(level.without_command_line(), path)
        user_folder.note_recent(path)
        self.recovery.discard(adopted=True)
        if path != self.path:
            self._loader = replace(self._loader, scale=None, up=None)
        sources = self._sources if path == self.path else tuple(game_candidates(path)[-1:])
        self._attach(level.with_origin(path=path, sources=sources, fingerprints=()))
        self._saved(level, path, backup, then)

    def _write_sidecar(self, path: Path, then: Action | None) -> None:
        level, backup = self.work.session.level, keep_remarks(sidecar_of(path))
        sidecar = save_sidecar(level.without_command_line())
        self.recovery.discard(adopted=True)
        # Only the sidecar is news to nobody. If the imported file has changed too, it is still to be reloaded.
        self._read = (self._read[0], fingerprint(sidecar))
        stamp = user_folder.stamp_of(self.inputs)
        self._answered = stamp if fingerprint(path) == self._read[0] and stamp[2:] == self._answered[2:] else ()
        self._saved(level, sidecar, backup, then)

    def _saved(self, level: Level, path: Path, backup: Path | None, then: Action | None) -> None:
        self.work.session.saved, self.work.problem = level, ""
        self.work.notify(f"Saved {path.name}" + (f" (its comments are in {backup.name})" if backup else ""))
        if then:
            then()
