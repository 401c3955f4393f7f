"""Reads and writes the scripts and the recordings of real games. They are data, and opening one runs nothing."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sandbox.formats import limits
from sandbox.formats.export.replacing import back_up_other_play
from sandbox.formats.json_document import FORMAT, Fields, JsonNode, flag_in, without_empty
from sandbox.formats.native.level import read_level, write_level
from sandbox.formats.native.readable import write_readable
from sandbox.geometry.vec import Vec2
from sandbox.level.game_script import GameInput, GameScript, NodeShift
from sandbox.level.layers import Layers
from sandbox.level.model import Level
from sandbox.settings import Settings
from sandbox.sim.character import TraceLine
from sandbox.sim.game_log import GAME_EVENTS, GameLog, GameSetup, GameTick, Prop, PropKind

# A script for Ledgelab's own character may have `player` and `rule`, which mean nothing to a real game.
_SCRIPT_KEYS = ("format", "inputs", "seed", "ready", "shifts", "player", "rule")
_RECORDING_KEYS = ("game", "level", "trace", "variables", "poses", "errors")
_PROOF_KEYS = ("scene", "proves", "steps")
_GAME_KEYS = ("scene", "project", "player", "tick_rate", "radius", "height", "jump", "directions", "props")
_MOST_NAMES = 1000  # of states, of actions and of variables
_MOST_PROPS = 100_000
_MOST_CONTACT_NUMBERS = 63
_LARGEST = 1e9  # of a speed, a time or a motion of the mouse
_DECIMALS = 5


@dataclass(frozen=True)
class GameRecording:
    """A play of a real game, with the level as it was."""

    level: Level
    play: GameLog
    project: Path  # the game's folder, where it was when this was written


def is_game_recording(root: JsonNode) -> bool:
    """Return whether some JSON is meant for a recording of a real game."""
    return isinstance(root.value, dict) and "game" in root.value and "inputs" in root.value


def read_game_script(root: JsonNode) -> GameScript:
    """Read a script for a real game, or the script that a recording or a kept proof holds."""
    root.check_format()
    fields = root.fields((*_SCRIPT_KEYS, *_RECORDING_KEYS, *_PROOF_KEYS), required=("inputs",))
    inputs = tuple(_read_run(item) for item in fields["inputs"].items(limits.SCRIPT_TICKS))
    ticks = sum(count for count, _ in inputs)
    if ticks > limits.SCRIPT_TICKS:
        fields["inputs"].fail(f"the script is {ticks:,} ticks long, and the limit is {limits.SCRIPT_TICKS:,}")
    shifts = [_read_shift(item, ticks) for item in _items(fields, "shifts", limits.SCRIPT_TICKS)]
    return GameScript(
        inputs,
        fields["seed"].integer(-(2**53), 2**53) if "seed" in fields else 0,
        fields["ready"].integer(0, limits.READY_FRAMES) if "ready" in fields else None,
        tuple(sorted(shifts, key=lambda shift: shift.tick)),
    )


def read_game_recording(root: JsonNode) -> GameRecording:
    """Read a recording of a real game. Raises InputError."""
    script = read_game_script(root)
    fields = root.fields((*_SCRIPT_KEYS, *_RECORDING_KEYS), required=("game", "level", "trace"))
    game = fields["game"].fields((*_GAME_KEYS, "tuned"), required=_GAME_KEYS)
    setup = GameSetup(
        game["scene"].text(),
        game["player"].text(),
        game["tick_rate"].integer(1, 10_000),
        game["radius"].number(0),
        game["height"].number(0),
        game["jump"].text(),
        tuple(action.text() for action in game["directions"].items(_MOST_NAMES)),
        script.seed,
        script.ready or 0,
        tuple(_read_prop(item) for item in game["props"].items(_MOST_PROPS)),
        tuple(item.text() for item in _items(game, "tuned", _MOST_NAMES)),
    )
    rows = list(fields["trace"].items(limits.RECORDED_TICKS + 1, least=1))
    if len(rows) != script.ticks + 1:
        fields["trace"].fail(
            f"it has {len(rows):,} rows, and {script.ticks:,} ticks of input need one more than that"
        )
    play = _read_play(setup, script, rows, fields)
    play.shifts = list(script.shifts)
    level = read_level(fields["level"], Layers(Settings()))
    return GameRecording(level, play, Path(root.file).parent / game["project"].text())


def save_game_recording(recording: GameRecording, path: Path) -> Path | None:
    """Write a recording, unless it could not be read again. Return the copy of any other play that it replaces."""
    document = _write_recording(recording, path)
    copy = back_up_other_play(path, document)
    write_readable(path, document, read_game_recording)
    return copy


def write_runs(script: GameScript) -> list[dict[str, Any]]:
    """Return the `inputs` of a script whose runs hold the game's own actions."""
    runs = []
    for count, held in script.inputs:
        mouse = held.mouse if any(held.mouse) else None
        runs.append({"ticks": count, **without_empty({"actions": dict(held.actions), "mouse": mouse})})
    return runs


def _items(fields: Fields, key: str, most: int) -> list[JsonNode]:
    return list(fields[key].items(most)) if key in fields else []


def _pair(fields: Fields, key: str) -> Vec2:
    first, second = fields[key].numbers(2) if key in fields else (0.0, 0.0)
    return first, second


def _read_run(node: JsonNode) -> tuple[int, GameInput]:
    fields = node.fields(("ticks", "move", "jump", "actions", "mouse"), ("ticks",))
    if fields.keys() & {"move", "jump"} and fields.keys() & {"actions", "mouse"}:
        node.fail("a run holds either move and jump, or else actions and mouse")
    strengths = fields["actions"].named_values() if "actions" in fields else {}
    actions = sorted((action, _read_strength(strength)) for action, strength in strengths.items())
    pressed = tuple((action, strength) for action, strength in actions if strength)
    held = GameInput(pressed, _pair(fields, "mouse"), _pair(fields, "move"), flag_in(fields, "jump"))
    return fields["ticks"].integer(0, limits.SCRIPT_TICKS), held


def _read_strength(node: JsonNode) -> float:
    return float(node.value) if isinstance(node.value, bool) else node.number(0, 1)


def _read_shift(node: JsonNode, ticks: int) -> NodeShift:
    keys = ("tick", "node", "offset", "yaw")
    fields = node.fields(keys, keys)
    tick = fields["tick"].integer(0, ticks)
    return NodeShift(tick, fields["node"].text(), fields["offset"].vector(), fields["yaw"].number())


def _read_prop(node: JsonNode) -> Prop:
    keys = ("node", "kind", "pose", "box")
    fields = node.fields(keys, keys)
    if fields["kind"].value not in list(PropKind):
        fields["kind"].expected(" or ".join(PropKind))
    x, y, z, yaw = fields["pose"].numbers(4)
    x0, y0, z0, x1, y1, z1 = fields["box"].numbers(6)
    return Prop(fields["node"].text(), PropKind(fields["kind"].value), (x, y, z, yaw), (x0, y0, z0, x1, y1, z1))


def _read_play(setup: GameSetup, script: GameScript, rows: Sequence[JsonNode], fields: Fields) -> GameLog:
    """Put the ticks of a recording together again, from its trace and its lists of changes."""
    variables: dict[int, dict[str, str]] = defaultdict(dict)
    for name, tick, values in _read_changes(fields, "variables", script.ticks):
        variables[tick][name] = values[0].text() if values else ""
    poses: dict[int, dict[str, Sequence[float]]] = defaultdict(dict)
    for node, tick, values in _read_changes(fields, "poses", script.ticks):
        poses[tick][node] = values[0].numbers(4) if values else ()
    errors: dict[int, tuple[str, ...]] = defaultdict(tuple)
    for error, tick, _ in _read_changes(fields, "errors", script.ticks):
        errors[tick] += (error,)

    def read_tick(number: int, held: GameInput) -> GameTick:
        state, event, numbers, contacts = rows[number].items(4, least=4)
        if event.text() and event.text() not in GAME_EVENTS:
            event.expected(f"nothing, or one of {', '.join(GAME_EVENTS)}")
        x, y, z, facing, hv_x, hv_z, vv, ts, grounded, move_x, move_z, forward = _numbers(numbers, 12, 12)
        line = TraceLine(
            number, state.text(), (x, y, z), facing, (hv_x, 0.0, hv_z), vv, ts, grounded > 0, event.text()
        )
        touching = _numbers(contacts, 0, _MOST_CONTACT_NUMBERS)
        if len(touching) % 3:
            contacts.expected("three numbers for each point and each normal")
        return GameTick(
            line,
            held,
            (move_x, move_z),
            forward,
            touching,
            variables=variables.get(number, {}),
            poses=poses.get(number, {}),
            errors=errors.get(number, ()),
        )

    play = GameLog(setup, read_tick(0, GameInput()))
    for number, held in enumerate(script.each_input(), 1):
        play.add(read_tick(number, held))
        if max(len(play.log.states), len(play.log.button_sets)) > _MOST_NAMES:
            rows[number].fail(f"there are more than {_MOST_NAMES:,} different states or sets of buttons")
    return play


def _numbers(node: JsonNode, least: int, most: int) -> list[float]:
    return [item.number(-_LARGEST, _LARGEST) for item in node.items(most, least)]


def _read_changes(fields: Fields, key: str, ticks: int) -> list[tuple[str, int, list[JsonNode]]]:
    """Read an object that lists, for each name, rows that are a tick and perhaps a value."""
    changes = []
    for name, rows in (fields[key].named_values() if key in fields else {}).items():
        for row in rows.items(ticks + 1):
            tick, *values = row.items(2, least=1)
            changes.append((name, tick.integer(0, ticks), values))
    return changes


def _rounded(numbers: Sequence[float]) -> list[float]:
    return [round(number, _DECIMALS) for number in numbers]


def _write_recording(recording: GameRecording, path: Path) -> dict[str, Any]:
    play = recording.play
    script = play.script()
    game = asdict(play.setup) | {"project": _way_to(recording.project, path)}
    errors = defaultdict(list)
    for tick, error in play.errors:
        errors[error].append([tick])
    poses = {}
    for node, series in play.poses.items():
        poses[node] = [[tick, _rounded(pose)] if pose else [tick] for tick, pose in series.changes()]
    return {
        "format": FORMAT,
        "game": {key: game[key] for key in _GAME_KEYS} | without_empty({"tuned": list(play.setup.tuned)}),
        "seed": script.seed,
        "ready": script.ready,
        "level": write_level(recording.level),
        "inputs": write_runs(script),
        **without_empty({"shifts": [asdict(shift) for shift in script.shifts], "errors": dict(errors)}),
        "trace": [_write_row(play, tick) for tick in range(play.last + 1)],
        "variables": {name: list(series.changes()) for name, series in play.variables.items()},
        "poses": poses,
    }


def _write_row(play: GameLog, tick: int) -> list[Any]:
    line = play.log.line(tick)
    hv_x, _, hv_z = line.hv
    motion = (line.facing, hv_x, hv_z, line.vv, line.ts, float(line.grounded))
    steering = (*play.log.controls(tick).move, *play.forward.at(tick))
    return [
        line.state,
        line.event,
        _rounded((*line.position, *motion, *steering)),
        _rounded(play.contacts.at(tick)),
    ]


def _way_to(project: Path, file: Path) -> str:
    """Return the project's folder as seen from a file, or just its name if it is on another drive."""
    try:
        return Path(os.path.relpath(project, file.resolve().parent)).as_posix()
    except ValueError:
        return project.name
