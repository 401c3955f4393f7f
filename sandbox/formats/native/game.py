"""ledgelab.game.json: the character, the import options and the roles for all of a game's levels."""

import json
import os
from glob import escape
from pathlib import Path
from typing import Any

from sandbox.errors import did_you_mean, excerpt
from sandbox.formats import limits
from sandbox.formats.files import write_file
from sandbox.formats.json_document import FORMAT, Node, dumps, keep_remarks, read_json
from sandbox.formats.native.behaviours import (
    CONDITION_KEYS,
    MOTION_KEYS,
    SIGNAL_KEYS,
    condition_in,
    motion_in,
    read_crumble,
    read_names,
    signal_in,
)
from sandbox.level.game import PATTERNS, ROLES, Game, RoleRule
from sandbox.physics.effects import VOLUME_KINDS, VOLUME_ROLES

GAME_FILE = "ledgelab.game.json"
_LOGIC_KEYS = (*SIGNAL_KEYS, *CONDITION_KEYS, "crumble", "after", "finish")
_FIRST_VALUES: dict[str, dict[str, object]] = {
    "launch": {"velocity": VOLUME_KINDS["launch"].example},
    "switch": {"sets": "{name}"},
    "mover": {"path": [[0, 2, 0]], "speed": 2},
}


def game_candidates(level: Path) -> list[Path]:
    """Where a game file is looked for, from the level's own folder up to the first that has one."""
    found = []
    for folder in Path(os.path.abspath(level)).parents:
        found.append(folder / GAME_FILE)
        if os.path.isfile(found[-1]):
            break
    return found


def read_game(path: Path | None) -> Game:
    if path is None:
        return Game()
    root = read_json(path)
    root.check_format(required=False)
    fields = root.fields(("format", "character", "player", "import", "roles", "moves", "godot"))
    if "godot" in fields:
        fields["godot"].fields(("player", "actions", "learned"))
    return Game(path, read_rules(fields.get("roles")), fields)


def read_rules(node: Node | None, in_sidecar: bool = False) -> tuple[RoleRule, ...]:
    return tuple(_read_rule(each, in_sidecar) for each in node.items(10_000)) if node else ()


def _read_rule(node: Node, in_sidecar: bool) -> RoleRule:
    fields = node.fields(
        (*PATTERNS, "keys", "role", "size", "velocity", "to", *MOTION_KEYS, *_LOGIC_KEYS), ("role",)
    )
    role = fields["role"].text().lower()
    if role not in ROLES:
        fields["role"].fail(f"unknown role {excerpt(role)}; {did_you_mean(role, ROLES)}")
    if not any(key in fields for key in (*PATTERNS, "keys")):
        node.fail("a rule needs at least one of class, name, texture and keys")
    if role == "launch" and "velocity" not in fields:
        node.fail("a launch needs a 'velocity'")
    if role == "switch" and "sets" not in fields:
        node.fail("a switch needs a flag in 'sets'")
    if "start" in fields and fields["start"].value == "held" and not fields.keys() & {"when", "unless"}:
        fields["start"].fail("a held motion needs the flags that hold it, in 'when'")
    owners: dict[str, tuple[str, ...]] = {
        "velocity": ("launch",),
        "to": ("teleport",),
        "after": ("marker",),
        "finish": ("marker",),
        "crumble": ("solid", "mover"),
    }
    owners |= {key: ("mover",) for key in MOTION_KEYS if key != "delay" or "sets" not in fields}
    for key, roles in (owners | {"sets": ("marker", *VOLUME_ROLES)}).items():
        if key in fields and role not in roles:
            fields[key].fail(f"this is only for the role {' or '.join(map(repr, roles))}")
    keys = fields["keys"].members() if "keys" in fields else {}
    keys |= {
        k: Node(v, node.file) for k, v in (fields["keys"].value if "keys" in fields else {}).items() if k[:1] == "_"
    }
    return RoleRule(
        f"{node.file}: {node.place}",
        role,
        {key: fields[key].text() for key in PATTERNS if key in fields},
        {key: as_text(each.value) for key, each in keys.items()},
        fields["size"].vector(limits.THINNEST) if "size" in fields else (1.0, 1.0, 1.0),
        fields["velocity"].vector() if "velocity" in fields else None,
        motion_in(fields),
        in_sidecar,
        signal_in({key: fields[key] for key in fields if key != "delay" or "sets" in fields}),
        condition_in(fields),
        read_crumble(fields["crumble"]) if "crumble" in fields else None,
        read_names(fields.get("after")),
        "finish" in fields and fields["finish"].flag(),
        fields["to"].vector() if "to" in fields else None,
    )


def as_text(value: object) -> str:
    """A key's value as a pattern sees it."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value) if isinstance(value, bool | int | float) else ""


def add_rule(path: Path, kind: str, value: str, role: str) -> Path | None:
    """Give a role to everything of one class, name or texture, with a rule that comes first in this file.

    The file is a game file or a sidecar. Returns the copy that keeps its comments, if it had any.
    """
    document: dict[str, Any] = {"format": FORMAT}
    if path.exists():
        root = read_json(path)
        read_rules(root.members().get("roles"))
        document = root.value
    pattern, rules = {kind: escape(value)}, document.get("roles") or []
    alike = [old for old in rules if {key: old[key] for key in (*PATTERNS, "keys") if key in old} == pattern]
    fresh = {**pattern, "role": role, **_FIRST_VALUES.get(role, {})}
    fresh |= {key: value for old in alike[:1] for key, value in old.items() if key == "size"}
    rule = next((old for old in alike if old["role"].lower() == role), fresh)
    backup = keep_remarks(path)
    write_file(path, dumps({**document, "roles": [rule, *(old for old in rules if old not in alike)]}))
    return backup
