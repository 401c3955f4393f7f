"""The sandbox itself, and `shot`."""

import os
from argparse import Namespace
from functools import partial

from sandbox.analysis.check import check
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.roofs import find_roofs
from sandbox.analysis.workers import Workers
from sandbox.cli.common import loader, open_level, progress_bar, simulate
from sandbox.cli.playing import recording_for, script_for
from sandbox.cli.streams import say
from sandbox.engine.program import NoGodot
from sandbox.errors import InputError, NeedsEngine
from sandbox.formats.loading import find_level

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

from sandbox.app.display import close_display, open_display, require_a_screen
from sandbox.app.files.engine_access import godot_project, may_run
from sandbox.app.files.exports import save_png
from sandbox.app.files.preferences import Preferences
from sandbox.app.files.reading import empty_level
from sandbox.app.loading_screen import build, while_showing
from sandbox.app.window import Window
from sandbox.view.ui import Ui


def open_window(args: Namespace) -> int:
    replaying = args.command == "replay"
    try:
        ui = Ui(open_display(getattr(args, "size", None)))
        words = f"Reading {args.recording if replaying else args.level}"
        scene = None if replaying else find_level(args.level)
        preferences = Preferences.load()
        args.engine = bool(scene and (args.engine or may_run(preferences, scene)))
        args.godot = getattr(args, "godot", None) or preferences.godot or None
        try:
            level, recording = while_showing(
                ui, words, lambda: recording_for(args) if replaying else (open_level(args), None)
            )
        except NeedsEngine:
            if not godot_project(scene):
                raise
            level, recording = empty_level(), None
        except NoGodot:
            if not may_run(preferences, scene):
                raise
            level, recording = empty_level(), None  # The window opens the scene again, and asks where Godot is.
        require_a_screen()
        rule = (recording.rule if recording else args.rule) or "solid"
        window = Window(ui, build(ui, level, rule), loader(args), getattr(args, "view", "iso"))
        _apply_options(window, args)
        if recording:
            window.files.load_recording(recording)
        elif scene and not level.path:
            window.guarded(partial(window.files.open, scene))
        else:
            window.guarded(window.files.on_opened)
        window.run()
    finally:
        close_display()
    return 0


def shot(args: Namespace) -> int:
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
        work.playback.paused, work.shown.trail = True, script is not None
        for _ in work.session.history.play(script) if script else ():
            pass
        work.session.saved = work.session.level
        with progress_bar(args.panel or "") as progress:
            if args.panel in ("check", "findings"):
                work.analysis.take_report(check(Workers(sim), progress=progress))
            if args.panel in ("reach", "findings"):
                work.analysis.show_reach(Reach(sim).solve(Workers(sim), progress))
            elif script is None and work.is_large:
                work.analysis.roofs = find_roofs(Reach(sim), Workers(sim), progress)
        work.panes.follow_player(sim.player.position, seconds=60.0)
        if script is None:
            work.show_overview()
        window.draw(finish=True)
        save_png(ui.screen, args.output)
    finally:
        close_display()
    say(f"wrote {args.output}")
    return 0


def _apply_options(window: Window, args: Namespace) -> None:
    work = window.work
    work.axes, work.tab = args.axes, getattr(args, "panel", None) or work.tab
    work.tab = "findings" if work.tab in ("check", "reach") else work.tab
    work.godot = getattr(args, "godot", None)
    work.shown.kcc = work.tab == "debug"
    if args.trace:
        work.analysis.load_trace(args.trace, args.axes)
