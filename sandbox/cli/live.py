"""The commands that play a real game with no sandbox: `run --live`, `record`, and `replay` of its recordings."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from sandbox.cli.common import Notices, open_level
from sandbox.cli.outputs import guard
from sandbox.cli.streams import counted, print_json, say
from sandbox.engine.godot_section import player_named
from sandbox.engine.live.game import LiveGame, LiveLevel
from sandbox.engine.live.profile import load_profile
from sandbox.engine.live.props import props_of
from sandbox.engine.project import Project, Say, project_of
from sandbox.engine.reading import scene_dump
from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.export.trace_csv import save_trace
from sandbox.formats.json_document import read_json
from sandbox.formats.loading import find_level, load_annotations
from sandbox.formats.native.game_recording import (
    GameRecording,
    read_game_recording,
    read_game_script,
    save_game_recording,
)
from sandbox.geometry.vec import show
from sandbox.level.game_script import GameInput, GameScript
from sandbox.level.model import Level
from sandbox.sim.game_log import STRAY, GameLog, GameTick


def run_live(args: Namespace) -> int:
    """Play a script with the game's own player. Return 1 if a script of the game failed."""
    script = read_game_script(read_json(args.script))
    play = _play_script(args, script)
    return 1 if play.errors else 0


def run_record(args: Namespace) -> int:
    """Start the game in its own window, and write what a person plays there."""
    if args.output.suffix.lower() != ".json":
        raise InputError(f"{args.output}: record writes .json")
    level = open_level(args)
    live_level = prepare(args, Notices(), follows_props=True)
    with LiveGame(live_level, has_window=True) as game:
        start = game.begin(GameScript(), Notices())
        play = GameLog(game.setup, start)
        say("Recording. Close the game's window to stop.")
        try:
            while not game.end and play.last < limits.RECORDED_TICKS:
                tick = game.tick(GameInput())
                if tick.line.event or not game.has_quit:  # The tick in which the window is closed is never played.
                    play.add(tick)
        finally:  # What has been played is kept, even after Ctrl+C or a hang.
            game.close()
            _save_recording(args.output, level, play, live_level.project.folder)
    seconds = play.last / play.setup.tick_rate
    say(f"{game.end or 'The recording is full'}. Wrote {args.output}, with {seconds:.1f} s of play.")
    return 0


def replay_game(args: Namespace) -> int:
    """Print a game's recording or, with --live, play its input again. Return 1 if it strays or a script fails."""
    recording = read_game_recording(read_json(args.recording))
    recorded = recording.play
    if not args.live:
        _check_output(args)
        for tick in range(1, recorded.last + 1):
            _print_tick(args, recorded, tick)
        _print_end(args, recorded)
        _save_output(args, recording.level, recorded, recording.project)
        if not args.json:
            say("That is what was recorded. --live plays it in the game as it is now.")
        return 0
    args.level = str(scene_of(args, recording))
    say(f"Playing {args.level}", to_stderr=True)
    play = _play_script(args, input_of(recorded))
    stray_tick = next((tick for tick in range(play.last + 1) if play.has_strayed_from(recorded, tick)), None)
    if stray_tick is not None:
        places = (
            f"{show(play.log.line(stray_tick).position)}, and was at {show(recorded.log.line(stray_tick).position)}"
        )
        say(
            f"{args.recording}: diverges from the recording at tick {stray_tick}: the player is at {places}",
            to_stderr=args.json,
        )
        return 1
    if play.last < recorded.last:
        say(
            f"{args.recording}: diverges from the recording at tick {play.last + 1}: the game had ended",
            to_stderr=args.json,
        )
        return 1
    if not args.json:
        say(f"on every tick the player is within {100 * STRAY:g} cm of the recording")
    return 1 if play.errors else 0


def input_of(recorded: GameLog) -> GameScript:
    """Return a recording's input alone, and name the changes in the sandbox that it was played with."""
    changes = [*sorted({f"{shift.node} dragged" for shift in recorded.shifts}), *recorded.setup.tuned]
    if changes:
        words = f"It was recorded with {', '.join(changes)}, and is played in the game as its files have it."
        say(words, to_stderr=True)
    return replace(recorded.script(), shifts=())


def scene_of(args: Namespace, recording: GameRecording) -> Path:
    """Return the scene that a recording was made in.

    It is looked for in --project, or else in the project that holds the file, the stored one and the present one.
    """
    name = recording.play.setup.scene.removeprefix("res://")
    folders = [args.project]
    if not args.project:
        folders = [project_of(args.recording), recording.project, project_of(Path.cwd() / name)]
    for folder in folders:
        if folder and (folder / "project.godot").is_file() and (folder / name).is_file():
            return Path(os.path.normpath(folder / name))
    raise InputError(f"{args.recording}: no Godot project with {name} was found; give its folder with --project")


def prepare(args: Namespace, notify: Say, follows_props: bool) -> LiveLevel:
    """Find out what is needed to play the command's level. Following its props takes a reading of the scene too."""
    scene = find_level(args.level)
    project = Project.of(scene, args.godot)
    game_file = load_annotations(scene, args.game).origin.game
    live_level = LiveLevel(project, load_profile(project, game_file, notify))
    if not follows_props:
        return live_level
    dump = scene_dump(project, player_named(game_file, project.scene), notify)
    return replace(live_level, props=props_of(live_level.profile, dump))


def _play_script(args: Namespace, script: GameScript) -> GameLog:
    """Play a script in the command's level, and print and write what comes of it."""
    _check_output(args)
    writes_recording = bool(args.output) and args.output.suffix.lower() == ".json"
    args.engine = True
    level = open_level(args) if writes_recording else Level(())
    live_level = prepare(args, Notices(), follows_props=writes_recording)
    with LiveGame(live_level) as game:
        start = game.begin(script, Notices())
        play = GameLog(game.setup, start)
        _print_errors(start)
        for tick in game.play(script):
            play.add(tick)
            _print_tick(args, play, play.last)
            _print_errors(tick)
        play.shifts = [shift for shift in script.shifts if shift.tick <= play.last]
        if play.last < script.ticks:
            say(f"{game.end} at tick {play.last} of {script.ticks}.", to_stderr=True)
    _print_end(args, play)
    _save_output(args, level, play, live_level.project.folder)
    return play


def _check_output(args: Namespace) -> None:
    if args.output and args.output.suffix.lower() not in (".csv", ".json"):
        raise InputError(f"{args.output}: write a trace as .csv, or a recording as .json")
    guard(args, args.output)


def _print_tick(args: Namespace, play: GameLog, tick: int) -> None:
    """Print a tick's trace line, or in words only a change of state or an event."""
    line = play.log.line(tick)
    if args.json:
        print_json(line.as_json())
        return
    count = play.log.transitions_by(tick)
    cause = line.event
    if count > play.log.transitions_by(tick - 1):
        _, transition = play.log.transitions[count - 1]
        cause = transition.cause or "the game changed it"
    if cause:
        say(f"tick {tick:5}  {line.state:9}  at {show(line.position)}  ({cause})")


def _print_errors(tick: GameTick) -> None:
    for error in tick.errors:
        say(f"A script failed at tick {tick.line.tick}: {error}", to_stderr=True)


def _print_end(args: Namespace, play: GameLog) -> None:
    line = play.log.line(play.last)
    if not args.json:
        say(f"after {counted(line.tick, 'tick')}: {line.state} at {show(line.position)}")


def _save_output(args: Namespace, level: Level, play: GameLog, project: Path) -> None:
    if args.output and args.output.suffix.lower() == ".csv":
        save_trace(map(play.log.line, range(1, play.last + 1)), args.output)
    elif args.output:
        _save_recording(args.output, level, play, project)


def _save_recording(path: Path, level: Level, play: GameLog, project: Path) -> None:
    if copy := save_game_recording(GameRecording(level, play, project), path):
        say(f"warning: {path} holds other input, so it is kept as {copy}", to_stderr=True)
