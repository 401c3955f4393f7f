"""Reads and writes scripts and recordings as JSON."""

import base64
import struct
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox.edges.model import RULES, Rule
from sandbox.formats import limits
from sandbox.formats.json_document import FORMAT, JsonNode, flag_in, read_json, without_empty
from sandbox.formats.moves import missing_moves, moves_named
from sandbox.formats.native.bodies import read_bodies, read_ids, write_body
from sandbox.formats.native.level import (
    read_dismissed,
    read_level,
    read_markers,
    read_npcs,
    read_spawn,
    write_dismissed,
    write_level,
    write_markers,
    write_npcs,
)
from sandbox.formats.native.readable import write_readable
from sandbox.formats.native.settings import read_settings, read_values, write_settings, write_values
from sandbox.level.edit import Edit
from sandbox.level.layers import Layers
from sandbox.level.script import Script
from sandbox.player.data import BUTTONS, Controls
from sandbox.player.moveset import BUNDLED_MOVES, MoveSet
from sandbox.records import field_values
from sandbox.settings import Settings

_SCRIPT_KEYS = ("format", "inputs", "start", "player", "rule", "edits", "level", "checksums", "moves")
_EDIT_KEYS = (
    "tick",
    "put",
    "volumes",
    "remove",
    "character",
    "player",
    "rule",
    "spawn",
    "markers",
    "npcs",
    "place",
    "restart",
    "dismissed",
)


def load_script(path: str | Path, moves: MoveSet = BUNDLED_MOVES) -> Script:
    """Read a script or a recording. Raises InputError."""
    return read_script(read_json(Path(path)), moves)


def read_script(root: JsonNode, moves: MoveSet = BUNDLED_MOVES) -> Script:
    """Read a script or a recording, and refuse one that needs moves which are not loaded."""
    root.check_format()
    members = root.members()
    missing = missing_moves(moves_named(members.get("moves")), moves)
    if missing:
        name = missing[0]
        members["moves"].fail(f"it was played with the moves in {name}; if you trust that file, add --moves {name}")
    return _read_contents(root, moves, (*BUTTONS, *moves.buttons))


def _read_contents(root: JsonNode, moves: MoveSet, buttons: Sequence[str]) -> Script:
    """Read a script that may hold these buttons, without asking whether the files of its moves are loaded."""
    base = Settings(declared=moves.settings)
    if "bodies" in root.value and "inputs" not in root.value:
        root.fail("this is a level, not a script")
    fields = root.fields(_SCRIPT_KEYS, required=("inputs",))
    inputs = tuple(_read_run(item, buttons) for item in fields["inputs"].items(limits.SCRIPT_TICKS))
    ticks = sum(count for count, _ in inputs)
    if ticks > limits.SCRIPT_TICKS:
        fields["inputs"].fail(f"the script is {ticks:,} ticks long, and the limit is {limits.SCRIPT_TICKS:,}")
    player = read_values(fields["player"], moves.settings) if "player" in fields else {}
    edits = []
    if "edits" in fields:
        edits = [_read_edit(item, ticks, base) for item in fields["edits"].items(limits.SCRIPT_TICKS)]
    return Script(
        inputs=inputs,
        start=read_spawn(fields["start"]) if "start" in fields else None,
        player=player,
        rule=_read_rule(fields["rule"]) if "rule" in fields else None,
        edits=tuple(sorted(edits, key=lambda tick_and_edit: tick_and_edit[0])),
        level=replace(read_level(fields["level"], Layers(base)), moves=moves) if "level" in fields else None,
        checksums=_read_checksums(fields["checksums"]) if "checksums" in fields else (),
        moves=moves_named(fields.get("moves")),
    )


def _read_run(node: JsonNode, buttons: Sequence[str]) -> tuple[int, Controls]:
    """Read a number of ticks, and the controls that are held for them."""
    fields = node.fields(("ticks", "move", *buttons), ("ticks",))
    x, z = fields["move"].numbers(2) if "move" in fields else (0.0, 0.0)
    held = [name for name in buttons if flag_in(fields, name)]
    return fields["ticks"].integer(0, limits.SCRIPT_TICKS), Controls((x, z)).with_buttons(held)


def _read_rule(node: JsonNode) -> Rule:
    if node.value not in RULES:
        node.expected(" or ".join(RULES))
    return RULES[RULES.index(node.value)]


def _read_edit(node: JsonNode, ticks: int, base: Settings) -> tuple[int, Edit]:
    """Read an edit, with its tick, in a script that is `ticks` long."""
    fields = node.fields(_EDIT_KEYS, required=("tick",))
    tick = fields["tick"].integer(0, ticks)
    edit = Edit(
        put=read_bodies(fields.get("put", JsonNode([], node.file)), fields.get("volumes")),
        remove=read_ids(fields["remove"]) if "remove" in fields else (),
        settings=read_settings(fields, base) if "player" in fields or "character" in fields else None,
        rule=_read_rule(fields["rule"]) if "rule" in fields else None,
        spawn=read_spawn(fields["spawn"]) if "spawn" in fields else None,
        markers=read_markers(fields["markers"]) if "markers" in fields else None,
        npcs=read_npcs(fields["npcs"]) if "npcs" in fields else None,
        place=read_spawn(fields["place"]) if "place" in fields else None,
        restart=flag_in(fields, "restart"),
        dismissed=read_dismissed(fields["dismissed"]) if "dismissed" in fields else None,
    )
    return tick, edit


def _read_checksums(node: JsonNode) -> Sequence[int]:
    text = node.text()
    try:
        return [value for (value,) in struct.iter_unpack("<I", base64.b64decode(text, validate=True))]
    except (ValueError, struct.error):
        node.fail("the checksums are damaged")


def _write_edit(tick: int, edit: Edit) -> dict[str, Any]:
    """Return an edit as JSON values. An empty list of markers, NPCs or dismissals is kept, as it clears them."""
    written = {
        "tick": tick,
        "put": [write_body(body, exact=True) for body in edit.put if not body.effect] or None,
        "volumes": [write_body(body, exact=True) for body in edit.put if body.effect] or None,
        "remove": edit.remove or None,
        **(write_settings(edit.settings) if edit.settings else {}),
        "rule": edit.rule,
        "spawn": field_values(edit.spawn) if edit.spawn else None,
        "markers": None if edit.markers is None else write_markers(edit.markers),
        "npcs": None if edit.npcs is None else write_npcs(edit.npcs),
        "place": field_values(edit.place) if edit.place else None,
        "restart": edit.restart or None,
        "dismissed": None if edit.dismissed is None else write_dismissed(edit.dismissed),
    }
    return {key: value for key, value in written.items() if value is not None}


def _write_run(ticks: int, controls: Controls) -> dict[str, Any]:
    written: dict[str, Any] = {"ticks": ticks}
    if any(controls.move):
        written["move"] = controls.move
    for button in controls.buttons:
        written[button] = True
    return written


def _write_checksums(checksums: Sequence[int]) -> str:
    return base64.b64encode(struct.pack(f"<{len(checksums)}I", *checksums)).decode()


def write_script(script: Script) -> dict[str, Any]:
    """Return a script or a recording as JSON values."""
    optional = {
        "start": field_values(script.start) if script.start else None,
        "moves": script.moves,
        "player": write_values(script.player),
        "rule": script.rule,
        "level": write_level(script.level) if script.level else None,
        "edits": [_write_edit(tick, edit) for tick, edit in script.edits],
        "checksums": _write_checksums(script.checksums),
    }
    inputs = [_write_run(ticks, controls) for ticks, controls in script.inputs]
    return {"format": FORMAT, **without_empty(optional), "inputs": inputs}


def save_script(script: Script, path: Path) -> None:
    """Write a script or a recording. Raises InputError, and writes nothing, if it could not be read again."""
    moves = script.level.moves if script.level else BUNDLED_MOVES
    buttons = sorted({button for _, held in script.inputs for button in held.buttons})
    write_readable(path, write_script(script), lambda root: _read_contents(root, moves, buttons))
