"""The sandbox itself, and `shot`."""

import os
from argparse import Namespace
from contextlib import closing
from functools import partial
from pathlib import Path

from sandbox.analysis.check import check
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.roofs import find_roofs
from sandbox.analysis.workers import Workers
from sandbox.cli.common import loader, open_level, progress_bar, simulate
from sandbox.cli.live import input_of, prepare, scene_of
from sandbox.cli.playing import recording_for, script_for
from sandbox.cli.streams import say
from sandbox.engine.live.runner import GameRunner
from sandbox.engine.program import NoGodot
from sandbox.engine.project import Project, Say
from sandbox.engine.proof_shelf import ProofShelf
from sandbox.errors import InputError, NeedsEngine
from sandbox.formats.json_document import read_json
from sandbox.formats.loading import find_level
from sandbox.formats.native.game_recording import is_game_recording, read_game_recording, read_game_script

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

from sandbox.app.display import close_display, open_display, require_a_screen
from sandbox.app.files.engine_access import godot_project, may_run
from sandbox.app.files.exports import save_png
from sandbox.app.files.preferences import Preferences
from sandbox.app.files.reading import empty_level
from sandbox.app.loading_screen import build, while_showing
from sandbox.app.sources.live import LiveSource
from sandbox.app.sources.recorded import RecordedSource
from sandbox.app.sources.source import TickSource
from sandbox.app.switches import Tab
from sandbox.app.window import Window
from sandbox.level.game_script import GameScript
from sandbox.level.model import Level
from sandbox.level.script import Script
from sandbox.view.ui import Ui


def open_window(args: Namespace) -> int:
    """Open a level or a recording in the window, and run until the user quits."""
    if not args.command and args.proof and not args.live:
        raise InputError("--proof needs --live, since only the game can play a proof")
    try:
        ui = Ui(open_display(getattr(args, "size", None)))
        if args.live or (args.command == "replay" and is_game_recording(read_json(args.recording))):
            require_a_screen()
            with closing(GameRunner()) as runner:
                game_window(ui, args, runner).run()
            return 0
        path = None if args.command == "replay" else find_level(args.level)
        level, recording = _read(ui, args, path)
        require_a_screen()
        rule = recording.rule if recording else args.rule
        window = Window(ui, build(ui, level, rule or "solid"), loader(args), getattr(args, "view", "iso"))
        _apply_options(window, args)
        if recording:
            window.files.load_recording(recording)
        elif path and not level.path:
            window.guarded(partial(window.files.open, path))
        else:
            window.guarded(window.files.on_opened)
        if not args.command and args.script:
            window.guarded(partial(window.files.open, args.script))
        _look_as_asked(window, args)
        window.run()
    finally:
        close_display()
    return 0


def game_window(ui: Ui, args: Namespace, runner: GameRunner) -> Window:
    """Return the window on a real game's player: live in the runner, or from a recording."""
    args.godot = args.godot or Preferences.load().godot or None
    news: list[str] = []
    level, source = while_showing(ui, "Starting the game", partial(_open_game, args, runner, news.append), news)
    sim = build(ui, source.fitted(level), getattr(args, "rule", None) or "solid")
    window = Window(ui, sim, loader(args), getattr(args, "view", "iso"), source)
    _apply_options(window, args)
    work = window.work
    work.shown.kcc = False
    work.shown.trail = True
    work.navigator.look_along(source.sights().forward)
    if source.log.last:
        work.playback.replay()
    _look_as_asked(window, args)
    return window


def _look_as_asked(window: Window, args: Namespace) -> None:
    """Go to the place of --at. With `--panel reach`, search too, and then go to the finding that is there."""
    if args.command or not args.at:
        return
    window.work.navigator.look_at(args.at)
    if args.panel == "reach":
        window.work.analysis.toggle_reach()


def _kept_script(args: Namespace) -> GameScript:
    """Return the kept proof of the marker that --proof names."""
    shelf = ProofShelf(args.proofs, Project.of(find_level(args.level), args.godot), seed=None)
    for proof in shelf.proofs:
        if args.proof in proof.nodes:
            return proof.script
    raise InputError(f"{args.level}: no proof of {args.proof!r} is kept; run verify, or give --proofs FOLDER")


def _open_game(args: Namespace, runner: GameRunner, notify: Say) -> tuple[Level, TickSource]:
    """Return the level and the source of ticks that the arguments ask for. A live one is started in the runner."""
    script = GameScript()
    if args.command != "replay" and args.script:
        script = read_game_script(read_json(args.script))
    elif args.command != "replay" and args.proof:
        script = _kept_script(args)
    elif args.command == "replay":
        recording = read_game_recording(read_json(args.recording))
        if not args.live:
            return recording.level, RecordedSource(recording.play, recording.project)
        args.level = str(scene_of(args, recording))
        script = input_of(recording.play)
    args.engine = True
    live_level = prepare(args, notify, follows_props=True)
    level = open_level(args)
    notify("Starting the game")
    play = runner.replay(live_level, script).result.result()
    return level, LiveSource(live_level, runner, play, partial(prepare, args, follows_props=True))


def _read(ui: Ui, args: Namespace, path: Path | None) -> tuple[Level, Script | None]:
    """Return the level at a path or, with no path, the recording that the arguments name along with its level.

    A scene that cannot be read until the user has answered a question about Godot gives an empty level.
    The window then opens the scene again, and asks.
    """
    preferences = Preferences.load()
    args.engine = bool(path and (args.engine or may_run(preferences, path)))
    args.godot = getattr(args, "godot", None) or preferences.godot or None
    try:
        if path is None:
            return while_showing(ui, f"Reading {args.recording}", partial(recording_for, args))
        return while_showing(ui, f"Reading {args.level}", partial(open_level, args)), None
    except NeedsEngine:
        if not godot_project(path):
            raise
    except NoGodot:
        if not may_run(preferences, path):
            raise
    return empty_level(), None


def shot(args: Namespace) -> int:
    """Draw the window to a PNG, without a display."""
    if args.output.suffix.lower() != ".png":
        raise InputError(f"{args.output}: shot writes .png")
    level = open_level(args)
    script = script_for(args, level, args.script) if args.script else None
    sim = simulate(args, level)
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    try:
        ui = Ui(open_display(args.size))
        window = Window(ui, sim, loader(args), args.view)
        work = window.work
        _apply_options(window, args)
        work.playback.paused = True
        work.shown.first_steps = False
        if script:
            work.shown.trail = True
            for _ in work.session.history.play(script):
                pass
        work.session.saved = work.session.level
        with progress_bar(args.panel or "") as progress:
            if args.panel in ("check", "findings"):
                work.analysis.take_report(check(Workers(sim), progress=progress))
            if args.panel in ("reach", "findings"):
                work.analysis.show_reach(Reach(sim).solve(Workers(sim), progress))
            elif script is None and work.navigator.is_large:
                work.analysis.roofs = find_roofs(Reach(sim), Workers(sim), progress)
        work.panes.follow_player(sim.player.position, seconds=60.0)
        if script is None:
            work.navigator.show_overview()
        window.draw(finish=True, polish=True)
        save_png(ui.screen, args.output)
    finally:
        close_display()
    say(f"wrote {args.output}")
    return 0


def _apply_options(window: Window, args: Namespace) -> None:
    shown = window.work.shown
    panel = getattr(args, "panel", None)
    if panel in ("check", "reach"):
        shown.tab = Tab.FINDINGS
    elif panel:
        shown.tab = Tab(panel)
    shown.kcc = shown.tab is Tab.DEBUG
    window.files.export_choices.axes = args.axes
    window.files.godot.named = getattr(args, "godot", None)
    if args.trace:
        window.work.analysis.load_trace(args.trace, args.axes)
