"""Reading a level into the window, for the first time or again."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from sandbox.analysis.dismissals import standing_warnings
from sandbox.analysis.findings import entry_of_warning
from sandbox.app.files.engine_access import (
    may_run,
)
from sandbox.app.files.level_file import LevelFile
from sandbox.app.loading_screen import build, while_showing
from sandbox.app.sources.source import TickSource
from sandbox.edges.model import Rule
from sandbox.engine.program import NoGodot
from sandbox.engine.reading import EngineReader
from sandbox.errors import InputError
from sandbox.formats.loading import LevelLoader
from sandbox.geometry.transform import Transform
from sandbox.level.changes import changes_between, rebased
from sandbox.level.model import Level, Spawn
from sandbox.physics.body import Body, Box

_STILL_RUNNING = "The last good level is still running."
_MOST_WARNINGS = 4


def empty_level() -> Level:
    """Return a new level with one slab, so that the player has somewhere to stand."""
    floor = Body(0, Box((16.0, 0.5, 16.0)), Transform((0.0, -0.25, 0.0)), "floor")
    return Level((floor,), spawn=Spawn((0.0, 0.0, 0.0)))


def warnings_text(level: Level) -> str:
    """Return the first few of a level's standing warnings, one to a line."""
    entries = [entry_of_warning(level, warning) for warning in standing_warnings(level)]
    lines = [f"{entry.title}: {entry.reason}" for entry in entries[:_MOST_WARNINGS]]
    if len(entries) > _MOST_WARNINGS:
        lines.append(f"The Findings tab has {len(entries) - _MOST_WARNINGS} more.")
    return "\n".join(lines)


def read_with_progress(file: LevelFile, loader: LevelLoader, path: Path) -> Level:
    """Read a level behind the loading screen, through Godot where that is allowed."""
    work = file.work
    notices: list[str] = []
    loader = replace(loader, moves=work.sim.moves)
    if loader.engine or may_run(work.preferences, path):
        loader = replace(loader, engine=EngineReader(file.godot.program, notices.append))
    return while_showing(work.ui, f"Reading {path.name}", partial(loader.open, path), notices)


def show_level(file: LevelFile, level: Level, rule: Rule | None = None, source: TickSource | None = None) -> None:
    """Replace the open level with another, without asking."""
    work = file.work
    sim = build(work.ui, replace(level, moves=work.sim.moves), rule or work.sim.edges.rule)
    file.discard_recovery()
    file.loader = file.loader.for_another_level()
    work.open(sim, source)
    file.attach(level)


def reload(file: LevelFile) -> bool:
    """Read the level's files again, dropping unsaved work. Return whether they could be read."""
    work = file.work
    if file.path is None:
        return False
    try:
        level = read_with_progress(file, file.loader, file.path)
        if work.source.plays_files_on_disk:
            notices: list[str] = []
            while_showing(work.ui, "Starting the game", partial(work.source.refresh, notices.append), notices)
    except NoGodot as error:
        work.notices.problem = f"{error.cause}. {_STILL_RUNNING}"
        file.godot.ask_where(partial(reload_keeping_changes, file), error.cause)
        return False
    except InputError as error:
        work.notices.problem = f"{error}. {_STILL_RUNNING}"
        return False
    level = work.source.fitted(level)
    sim = build(work.ui, level, work.sim.edges.rule)
    file.discard_recovery()
    work.reopen(sim)
    work.notices.problem = warnings_text(level)
    work.notices.notify(f"Reloaded {file.path.name}")
    file.attach(level)
    return True


def reload_keeping_changes(file: LevelFile) -> bool:
    """Read the files again, and put what is unsaved on them as one edit. Return whether they could be read."""
    older = file.work.session
    adopted = file.recovery.adopted
    file.recovery.adopted = []  # The reload must not delete copies whose work lives on.
    reloaded = reload(file)
    file.recovery.adopted = adopted
    if reloaded and older.dirty:
        session = file.work.session
        level = rebased(older.level, changes_between(older.saved, older.level), session.saved)
        session.do("your unsaved changes", session.sim.edit_toward(level))
        file.back_up()
    return reloaded


def reload_for_new_rules(file: LevelFile) -> None:
    """Read the level again after a kind was settled, and go on showing what was found in the game."""
    work = file.work
    older_analysis = work.analysis
    older_findings = work.findings
    message = work.notices.message
    verified = older_analysis.reach if older_analysis.shown_game and older_analysis.is_current else None
    if not reload_keeping_changes(file) or verified is None:
        return
    work.analysis.show_reach(verified)
    work.findings.folded = older_findings.folded
    work.findings.choose(older_findings.chosen)
    work.notices.notify(message)
