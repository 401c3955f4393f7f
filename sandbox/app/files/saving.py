"""Saving the level, and asking before unsaved work is left behind."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from sandbox.app.dialog import Choice, Dialog
from sandbox.app.files import user_folder
from sandbox.app.files.level_file import LevelFile
from sandbox.app.files.save_prompts import ask_path, write_with_consent
from sandbox.errors import InputError
from sandbox.formats.files import same_file
from sandbox.formats.json_document import keep_remarks
from sandbox.formats.native.game import game_candidates
from sandbox.formats.native.level import save_level
from sandbox.formats.native.sidecar import keeps_imported_markers, save_sidecar, sidecar_of
from sandbox.level.model import Level
from sandbox.view.ui import Action


def ask_before_leaving(file: LevelFile, then: Action) -> None:
    """Call `then` once any unsaved work has been saved or knowingly discarded."""
    if not file.unsaved:
        then()
        return
    if file.work.session.dirty:
        text = f"{file.name} has unsaved changes."
    else:
        text = f"{file.name} is gone from the disk, and this is the only copy."
    choices = [Choice("Save", partial(save, file, then)), Choice("Discard", then), Choice("Cancel")]
    file.work.modes.push(Dialog("Save your changes?", text, choices))


def save(file: LevelFile, then: Action | None = None) -> None:
    """Save the level to its file or its sidecar. An imported or bundled file is never written."""
    path = file.users_path
    save_elsewhere = partial(save_as, file, then)
    if path is None:
        save_elsewhere()
    elif path.suffix.lower() == ".json":
        write = partial(_write_level, file, path, then)
        write_with_consent(file.work.modes, path, file.replaceable.level, write, save_elsewhere)
    elif _fits_in_sidecar(file.work.session.level, file.work.session.saved) and os.path.isfile(path):
        write = partial(_write_sidecar, file, path, then)
        write_with_consent(file.work.modes, sidecar_of(path), file.replaceable.sidecar, write, save_elsewhere)
    else:
        save_elsewhere()


def save_as(file: LevelFile, then: Action | None = None) -> None:
    """Ask for a path, and save the level there as a native level."""

    def save_to(path: Path) -> None:
        if user_folder.is_bundled(path):
            raise InputError(f"{path}: is a bundled level; choose another name")
        if path.suffix.lower() != ".json":
            raise InputError(f"{path}: levels are saved as .json")
        if any(same_file(path, source) for source in file.sources):
            raise InputError(f"{path}: the open level is read from this file; choose another name")
        write = partial(_write_level, file, path, then)
        write_with_consent(file.work.modes, path, None, write, partial(save_as, file, then))

    suggestion = file.users_path or Path(file.path.name if file.path else "level")
    text = "Type a path for the level."
    if file.path and (not file.users_path or file.path.suffix.lower() != ".json"):
        text = "Imported and bundled levels are never overwritten, so this is saved as a level of your own."
    ask_path(file.work.modes, "Save as", text, suggestion.with_suffix(".json"), save_to)


def _fits_in_sidecar(level: Level, saved: Level) -> bool:
    return level.contents == saved.contents and keeps_imported_markers(level)


def _write_level(file: LevelFile, path: Path, then: Action | None) -> None:
    level = file.work.session.level
    backup = keep_remarks(path)
    save_level(file.work.source.unfitted(level).without_command_line(), path)
    user_folder.note_recent(path)
    file.recovery.discard(adopted=True)
    if file.work.source.plays_files_on_disk:  # It is a copy, and the window stays with the game's own files.
        _finish_saving(file, level, path, backup, then)
        return
    sources = file.sources
    if path != file.path:
        file.loader = replace(file.loader, scale=None, up=None)
        sources = tuple(game_candidates(path)[-1:])
    file.attach(level.with_origin(path=path, sources=sources, fingerprints=()))
    _finish_saving(file, level, path, backup, then)


def _write_sidecar(file: LevelFile, path: Path, then: Action | None) -> None:
    level = file.work.session.level
    backup = keep_remarks(sidecar_of(path))
    sidecar = save_sidecar(level.without_command_line())
    file.recovery.discard(adopted=True)
    file.note_sidecar_saved(path, sidecar)
    _finish_saving(file, level, sidecar, backup, then)


def _finish_saving(file: LevelFile, level: Level, path: Path, backup: Path | None, then: Action | None) -> None:
    work = file.work
    work.session.saved = level
    work.notices.clear_problem()
    remark = f" (its comments are in {backup.name})" if backup else ""
    work.notices.notify(f"Saved {path.name}{remark}")
    if then:
        then()
