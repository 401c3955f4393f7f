"""The commands that play stored input: `run` and `replay`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox.cli.common import loader, moves_for, open_level, overrides, simulate
from sandbox.cli.live import replay_game, run_live
from sandbox.cli.outputs import guard
from sandbox.cli.streams import counted, print_json, say, stdout_is_closed
from sandbox.errors import InputError
from sandbox.formats.export.replacing import back_up_other_play
from sandbox.formats.export.trace_csv import save_trace
from sandbox.formats.json_document import read_json
from sandbox.formats.native.game_recording import is_game_recording
from sandbox.formats.native.script import load_script, save_script, write_script
from sandbox.geometry.vec import show
from sandbox.level.edit import Edit
from sandbox.level.model import Level
from sandbox.level.script import Script
from sandbox.presets import with_preset
from sandbox.settings import Settings, all_values
from sandbox.sim.character import TraceLine
from sandbox.sim.history import History, diverges
from sandbox.sim.simulation import Simulation


def run_script(args: Namespace) -> int:
    """Play a script on a level, and print each change of state or the whole trace."""
    if args.live:
        return run_live(args)
    level = open_level(args)
    script = script_for(args, level, args.script)
    _play(args, simulate(args, level), script)
    return 0


def run_replay(args: Namespace) -> int:
    """Play a recording on its own level. Return 1 if any tick differs from what was recorded."""
    if args.trace:
        raise InputError("--trace draws an overlay, so it needs --open")
    if is_game_recording(read_json(args.recording)):
        return replay_game(args)
    if args.live:
        raise InputError(f"{args.recording}: --live needs a recording of a real game, as `record` writes")
    level, recording = recording_for(args)
    first_difference = _play(args, Simulation(level, recording.rule or "solid"), recording)
    if first_difference is None and len(recording.checksums) > recording.ticks:
        first_difference = recording.ticks + 1  # The inputs end before the recorded run did.
    if first_difference is not None:
        say(f"{args.recording}: diverges from the recording at tick {first_difference}", to_stderr=args.json)
        return 1
    if not args.json:
        say("every tick matches the recording" if recording.checksums else "it holds no checksums to compare with")
    return 0


def script_for(args: Namespace, level: Level, path: Path) -> Script:
    """Read a script to play on this level. What the command line sets wins over what the script does."""
    script = load_script(path, moves_for(args))
    forced = _preset_values(args) | overrides(args)
    guard(args, args.output)
    player: dict[str, Any] = {}
    if script.level and args.command != "replay" and not args.character:
        # A recording that is played on another level brings its character along.
        player.update(script.level.settings.differences(level.settings))
    player.update(script.player)
    if player:
        player.update(forced)
    try:
        level.settings.changed(player)  # This raises if the settings do not fit together.
        edits = tuple((tick, _with_settings(edit, forced)) for tick, edit in script.edits)
    except InputError as error:
        raise InputError(f"{path}: player: {error}") from None
    rule = getattr(args, "rule", None) or script.rule
    return replace(script, player=player, edits=edits, rule=rule)


def recording_for(args: Namespace) -> tuple[Level, Script]:
    """Read the recording that `replay` was given, and return its level and its script."""
    level = load_script(args.recording, moves_for(args)).level
    if level is None:
        raise InputError(
            f"{args.recording}: top level: 'level' is missing, so this is a script; play it with `run`"
        )
    settings = level.settings.changed(_preset_values(args))
    level = loader(args).adjusted(replace(level, settings=settings))
    return level, script_for(args, level, args.recording)


def _preset_values(args: Namespace) -> dict[str, Any]:
    """Return every setting of the preset for `replay --character`, which replaces the whole recorded character."""
    if args.character and args.command == "replay":
        return all_values(with_preset(Settings(), args.character))
    return {}


def _with_settings(edit: Edit, values: dict[str, Any]) -> Edit:
    """Return an edit that keeps these values, if it is one that changes the settings."""
    if edit.settings is None:
        return edit
    return replace(edit, settings=edit.settings.changed(values))


def _play(args: Namespace, sim: Simulation, script: Script) -> int | None:
    """Play a script, print and write its trace, and return the first tick that differs from its checksums."""
    if args.output and args.output.suffix.lower() not in (".csv", ".json"):
        raise InputError(f"{args.output}: write a trace as .csv, or a recording as .json")
    history = History(sim) if args.output else None
    lines = history.play(script) if history else sim.play(script)
    only_prints = args.command == "run" and not history
    first_difference = None
    line = sim.player.trace(0)
    for line in lines:
        if args.json:
            print_json(line.as_json())
        else:
            _print_change_of_state(sim, line)
        if first_difference is None and diverges(script, line):
            first_difference = line.tick
        if only_prints and stdout_is_closed():
            break
    if not args.json:
        say(f"after {counted(line.tick, 'tick')}: {line.state} at {show(line.position)}")
    if history:
        _save_history(history, args.output)
    return first_difference


def _print_change_of_state(sim: Simulation, line: TraceLine) -> None:
    """Print the player's new state and its cause, if the last tick changed it."""
    change = sim.player.machine.transition
    if not change or change.source == sim.player.state:
        return
    refusal = f"{change.target.name} refused: " if change.refused else ""
    say(f"tick {line.tick:5}  {line.state:9}  at {show(line.position)}  ({refusal}{change.cause})")


def _save_history(history: History, path: Path) -> None:
    """Write what was played: as a trace to a .csv file, or else as a recording."""
    if path.suffix.lower() == ".csv":
        ticks = range(1, history.log.last + 1)
        save_trace(map(history.log.line, ticks), path)
    else:
        _save_recording(history.recording(), path)


def _save_recording(recording: Script, path: Path) -> None:
    """Write a recording, and keep a copy of any different play that it replaces."""
    if copy := back_up_other_play(path, write_script(recording)):
        say(f"warning: {path} holds other inputs or edits, so it is kept as {copy}", to_stderr=True)
    save_script(recording, path)
