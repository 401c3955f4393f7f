"""`run` and `replay`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox.cli.common import counted, guard, loader, moves_for, open_level, overrides, print_json, simulate
from sandbox.cli.streams import say, stdout_is_closed
from sandbox.errors import InputError
from sandbox.formats.export.replacing import back_up_other_play
from sandbox.formats.export.trace_csv import save_trace
from sandbox.formats.native.script import load_script, save_script, write_script
from sandbox.geometry.vec import show
from sandbox.level.model import Level
from sandbox.level.script import Script
from sandbox.presets import with_preset
from sandbox.settings import Settings, all_values
from sandbox.sim.history import History, diverges
from sandbox.sim.simulation import Simulation


def preset_values(args: Namespace) -> dict[str, Any]:
    """For `replay`, --character replaces the whole of the recorded character."""
    return (
        all_values(with_preset(Settings(), args.character)) if args.character and args.command == "replay" else {}
    )


def script_for(args: Namespace, level: Level, path: Path) -> Script:
    """A script to play on this level. What the command line sets wins over what the script does."""
    script, values = load_script(path, moves_for(args)), preset_values(args) | overrides(args)
    guard(args, args.output)
    carried = (
        script.level.settings.differences(level.settings)
        if script.level and args.command != "replay" and not args.character
        else {}
    )
    player = {**carried, **script.player, **values} if carried or script.player else {}
    try:
        level.settings.changed(player)
        edits = [(tick, replace(e, settings=e.settings and e.settings.changed(values))) for tick, e in script.edits]
    except InputError as error:
        raise InputError(f"{path}: player: {error}") from None
    return replace(script, player=player, edits=tuple(edits), rule=getattr(args, "rule", None) or script.rule)


def recording_for(args: Namespace) -> tuple[Level, Script]:
    level = load_script(args.recording, moves_for(args)).level
    if level is None:
        raise InputError(
            f"{args.recording}: top level: 'level' is missing, so this is a script; play it with `run`"
        )
    level = loader(args).adjusted(replace(level, settings=level.settings.changed(preset_values(args))))
    return level, script_for(args, level, args.recording)


def run(args: Namespace) -> int:
    level = open_level(args)
    script = script_for(args, level, args.script)
    _play(args, simulate(args, level), script)
    return 0


def replay(args: Namespace) -> int:
    if args.trace:
        raise InputError("--trace draws an overlay, so it needs --open")
    level, recording = recording_for(args)
    first = _play(args, Simulation(level, recording.rule or "solid"), recording)
    if first is None and len(recording.checksums) > recording.ticks:
        first = recording.ticks + 1
    if first is not None:
        say(
            f"{args.recording}: diverges from the recording at tick {first}",
            to_stderr=args.json,
        )
        return 1
    if not args.json:
        say("every tick matches the recording" if recording.checksums else "it holds no checksums to compare with")
    return 0


def _play(args: Namespace, sim: Simulation, script: Script) -> int | None:
    """Returns the first tick that differs from the script's checksums."""
    suffix = args.output.suffix.lower() if args.output else None
    if suffix not in (None, ".csv", ".json"):
        raise InputError(f"{args.output}: write a trace as .csv, or a recording as .json")
    history = History(sim) if args.output else None
    first, line = None, sim.player.trace(0)
    for line in (history or sim).play(script):
        change = sim.player.machine.transition
        if args.json:
            print_json(line.as_json())
        elif change and change.source != sim.player.state:
            refused = f"{change.target.name} refused: " if change.refused else ""
            say(f"tick {line.tick:5}  {line.state:9}  at {show(line.position)}  ({refused}{change.cause})")
        if first is None and diverges(script, line):
            first = line.tick
        if args.command == "run" and not history and stdout_is_closed():
            break
    if not args.json:
        say(f"after {counted(line.tick, 'tick')}: {line.state} at {show(line.position)}")
    if history and suffix == ".csv":
        save_trace(map(history.log.line, range(1, history.log.last + 1)), args.output)
    elif history:
        _save_recording(history.recording(), args.output)
    return first


def _save_recording(recording: Script, path: Path) -> None:
    """Write a recording, and keep a copy of any different play that it replaces."""
    if copy := back_up_other_play(path, write_script(recording)):
        say(f"warning: {path} holds other inputs or edits, so it is kept as {copy}", to_stderr=True)
    save_script(recording, path)
