"""Opening whatever file the user chooses: a level, a script, a recording or a trace."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from sandbox.app.files import user_folder
from sandbox.app.files.engine_access import (
    godot_project,
    may_run,
)
from sandbox.app.files.level_file import LevelFile
from sandbox.app.files.move_files import MoveFiles
from sandbox.app.files.reading import read_with_progress, reload_keeping_changes, show_level, warnings_text
from sandbox.app.files.recovering import offer_recovery
from sandbox.app.files.saving import ask_before_leaving
from sandbox.app.loading_screen import build
from sandbox.app.sources.recorded import RecordedSource
from sandbox.engine.program import NoGodot
from sandbox.errors import NeedsEngine
from sandbox.formats.json_document import JsonNode, read_json
from sandbox.formats.moves import missing_moves, moves_named
from sandbox.formats.native.game_recording import GameRecording, is_game_recording, read_game_recording
from sandbox.formats.native.script import read_script
from sandbox.level.model import Level
from sandbox.level.script import Script

_TRACE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")


def open_file(file: LevelFile, move_files: MoveFiles, path: Path, trace_axes: str) -> None:
    """Open a file of any kind. It is read first, so that a bad one changes nothing."""
    work = file.work
    if path.suffix.lower() in _TRACE_SUFFIXES:
        work.analysis.load_trace(path, trace_axes)
        return
    try_again = partial(open_file, file, move_files, path, trace_axes)
    root = _script_json(path)
    if root and is_game_recording(root):
        ask_before_leaving(file, partial(_show_game_recording, file, read_game_recording(root)))
        return
    if root and not work.source.character and "level" not in root.members():
        work.source.play_script(root)
        return
    if root:
        missing = missing_moves(moves_named(root.members().get("moves")), work.sim.moves)
        if missing:
            move_files.ask_to_run(missing, path.parent, try_again)
            return
    try:
        level, script = _read_file(file, path, root)
    except NeedsEngine:
        if godot_project(path):
            file.godot.ask_to_run(path, try_again)
        raise
    except NoGodot as error:
        file.godot.ask_where(try_again, error.cause)
        return
    if level is None:
        _play_from_the_start(file, script or Script())
    elif file.unsaved:
        ask_before_leaving(file, partial(_read_again_and_show, file, path, level))
    else:
        _show(file, level, script)


def announce_level(file: LevelFile) -> None:
    """Show the warnings and ask the questions that a newly opened level calls for."""
    work = file.work
    if file.users_path:
        user_folder.note_recent(file.users_path)
    work.notices.problem = warnings_text(work.sim.setup)
    work.navigator.show_overview()
    if work.navigator.is_large:
        work.analysis.find_roofs()
    if offer_recovery(file):
        return
    if not file.loader.engine and may_run(work.preferences, file.path) is None:
        offer_godot(file)


def offer_godot(file: LevelFile) -> None:
    """Ask whether Godot may read the open scene, and read it again if so."""
    if file.path:
        file.godot.ask_to_run(file.path, partial(reload_keeping_changes, file))


def load_recording(file: LevelFile, script: Script) -> None:
    """Play a recording on its own level, which is already open."""
    work = file.work
    diverging_tick = work.session.play("the recording's edits", script)
    work.session.saved = work.session.level
    work.notices.problem = (
        f"This run diverges from the recording at tick {diverging_tick}." if diverging_tick else ""
    )
    work.playback.replay()


def _show_game_recording(file: LevelFile, recording: GameRecording) -> None:
    source = RecordedSource(recording.play, recording.project)
    show_level(file, source.fitted(recording.level), source=source)
    file.work.playback.replay()


def _script_json(path: Path) -> JsonNode | None:
    """Return the JSON of a script or a recording, or None for any other file."""
    if path.suffix.lower() != ".json" or not os.path.isfile(path):
        return None
    root = read_json(path)
    return root if "inputs" in root.members() else None


def _read_file(file: LevelFile, path: Path, root: JsonNode | None) -> tuple[Level | None, Script | None]:
    """Return the level and the script that a file holds. Only a recording has both."""
    if root:
        script = read_script(root, file.work.sim.moves)
        return script.level, script
    return read_with_progress(file, file.loader.for_another_level(), path), None


def _read_again_and_show(file: LevelFile, path: Path, first_reading: Level) -> None:
    """Show a file as it is now, since it may have been saved over while a question stood."""
    level, recording = _read_file(file, path, _script_json(path))
    _show(file, level or first_reading, recording)


def _show(file: LevelFile, level: Level, recording: Script | None) -> None:
    if recording:
        show_level(file, level, recording.rule)
        load_recording(file, recording)
    else:
        show_level(file, level)
        announce_level(file)


def _play_from_the_start(file: LevelFile, script: Script) -> None:
    """Play a script on the open level, which keeps its unsaved work and its undo stack."""
    work = file.work
    older = work.session
    older.level.settings.changed(script.player)  # Refuse bad settings before anything is replaced.
    work.open(build(work.ui, replace(older.level, moves=work.sim.moves), work.sim.edges.rule))
    work.session.inherit(older)
    work.session.play("play a script", script)
    work.playback.replay()
