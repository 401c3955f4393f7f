"""Scripts and recordings, as JSON."""

import base64
import struct
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox.edges.model import RULES, Rule
from sandbox.formats import limits
from sandbox.formats.json_document import FORMAT, JsonNode, read_json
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


def load_script(path: str | Path, moves: MoveSet = BUNDLED_MOVES) -> Script:
    """Read a script or a recording. Raises InputError."""
    return read_script(read_json(Path(path)), moves)


def read_script(root: JsonNode, moves: MoveSet = BUNDLED_MOVES) -> Script:
    root.check_format()
    for name in missing_moves(moves_named(root.members().get("moves")), moves):
        root.members()["moves"].fail(
            f"it was played with the moves in {name}; if you trust that file, add --moves {name}"
        )
    return _read_contents(root, moves, (*BUTTONS, *moves.buttons))


def _read_contents(root: JsonNode, moves: MoveSet, buttons: Sequence[str]) -> Script:
    base = Settings(declared=moves.settings)
    if "bodies" in root.value and "inputs" not in root.value:
        root.fail("this is a level, not a script")
    fields = root.fields(
        ("format", "inputs", "start", "player", "rule", "edits", "level", "checksums", "moves"), ("inputs",)
    )
    inputs = tuple(_read_run(each, buttons) for each in fields["inputs"].items(limits.SCRIPT_TICKS))
    ticks = sum(count for count, _ in inputs)
    if ticks > limits.SCRIPT_TICKS:
        fields["inputs"].fail(f"the script is {ticks:,} ticks long, and the limit is {limits.SCRIPT_TICKS:,}")
    player = read_values(fields["player"], moves.settings) if "player" in fields else {}
    edits = (
        [_read_edit(each, ticks, base) for each in fields["edits"].items(limits.SCRIPT_TICKS)]
        if "edits" in fields
        else []
    )
    return Script(
        inputs,
        read_spawn(fields["start"]) if "start" in fields else None,
        player,
        _read_rule(fields["rule"]) if "rule" in fields else None,
        tuple(sorted(edits, key=lambda each: each[0])),
        replace(read_level(fields["level"], Layers(base)), moves=moves) if "level" in fields else None,
        _read_checksums(fields["checksums"]) if "checksums" in fields else (),
        moves_named(root.members().get("moves")),
    )


def _read_run(node: JsonNode, buttons: Sequence[str]) -> tuple[int, Controls]:
    fields = node.fields(("ticks", "move", *buttons), ("ticks",))
    x, z = fields["move"].numbers(2) if "move" in fields else (0.0, 0.0)
    held = [name for name in buttons if name in fields and fields[name].flag()]
    return fields["ticks"].integer(0, limits.SCRIPT_TICKS), Controls((x, z)).with_buttons(held)


def _read_rule(node: JsonNode) -> Rule:
    return next((rule for rule in RULES if rule == node.value), None) or node.expected(" or ".join(RULES))


def _read_edit(node: JsonNode, ticks: int, base: Settings) -> tuple[int, Edit]:
    fields = node.fields(
        (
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
        ),
        ("tick",),
    )
    return fields["tick"].integer(0, ticks), Edit(
        read_bodies(fields.get("put", JsonNode([], node.file)), fields.get("volumes")),
        read_ids(fields["remove"]) if "remove" in fields else (),
        read_settings(fields, base) if "player" in fields or "character" in fields else None,
        _read_rule(fields["rule"]) if "rule" in fields else None,
        read_spawn(fields["spawn"]) if "spawn" in fields else None,
        read_markers(fields["markers"]) if "markers" in fields else None,
        read_npcs(fields["npcs"]) if "npcs" in fields else None,
        read_spawn(fields["place"]) if "place" in fields else None,
        "restart" in fields and fields["restart"].flag(),
        read_dismissed(fields["dismissed"]) if "dismissed" in fields else None,
    )


def _read_checksums(node: JsonNode) -> Sequence[int]:
    text = node.text()
    try:
        return [value for (value,) in struct.iter_unpack("<I", base64.b64decode(text, validate=True))]
    except (ValueError, struct.error):
        node.fail("the checksums are damaged")


def _write_edit(tick: int, edit: Edit) -> dict[str, Any]:
    written = {
        "tick": tick,
        "put": [write_body(body, exact=True) for body in edit.put if not body.effect] or None,
        "volumes": [write_body(body, exact=True) for body in edit.put if body.effect] or None,
        "remove": edit.remove or None,
        **(write_settings(edit.settings) if edit.settings else {}),
        "rule": edit.rule,
        "spawn": edit.spawn and field_values(edit.spawn),
        "markers": None if edit.markers is None else write_markers(edit.markers),
        "npcs": None if edit.npcs is None else write_npcs(edit.npcs),
        "place": edit.place and field_values(edit.place),
        "restart": edit.restart or None,
        "dismissed": None if edit.dismissed is None else write_dismissed(edit.dismissed),
    }
    return {key: value for key, value in written.items() if value is not None}


def write_script(script: Script) -> dict[str, Any]:
    written = {
        "start": script.start and field_values(script.start),
        "moves": script.moves,
        "player": write_values(script.player),
        "rule": script.rule,
        "level": script.level and write_level(script.level),
        "edits": [_write_edit(*each) for each in script.edits],
        "checksums": base64.b64encode(struct.pack(f"<{len(script.checksums)}I", *script.checksums)).decode(),
    }
    inputs = [
        {"ticks": count, **({"move": held.move} if any(held.move) else {}), **dict.fromkeys(held.buttons, True)}
        for count, held in script.inputs
    ]
    return {"format": FORMAT, **{key: value for key, value in written.items() if value}, "inputs": inputs}


def save_script(script: Script, path: Path) -> None:
    """Write a script or a recording. Raises InputError, and writes nothing, if it could not be read again."""
    moves = script.level.moves if script.level else BUNDLED_MOVES
    buttons = sorted({button for _, held in script.inputs for button in held.buttons})
    write_readable(path, write_script(script), lambda root: _read_contents(root, moves, buttons))
