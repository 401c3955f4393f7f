"""Reads and updates ledgelab.game.json, which holds a game's character, import options and roles."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from glob import escape
from pathlib import Path
from typing import Any

from filelock import FileLock

from sandbox.errors import did_you_mean, excerpt
from sandbox.formats import limits
from sandbox.formats.files import read_text, write_file
from sandbox.formats.home import cache_folder
from sandbox.formats.json_document import (
    FORMAT,
    Fields,
    JsonNode,
    dumps,
    flag_in,
    keep_remarks,
    parse_json,
    read_json,
)
from sandbox.formats.json_rewriting import rewritten
from sandbox.formats.native.behaviours import (
    CHANGE_KEYS,
    CONDITION_KEYS,
    MOTION_KEYS,
    SIGNAL_KEYS,
    condition_in,
    motion_in,
    read_crumble,
    read_death,
    read_names,
    signal_in,
)
from sandbox.formats.native.learning_record import MOST_RULES, Record, is_learnt, read_record
from sandbox.level.game import PATTERNS, ROLES, GameFile, RoleRule
from sandbox.physics.effects import VOLUME_KINDS, VOLUME_ROLES

GAME_FILE = "ledgelab.game.json"
_LOGIC_KEYS = (*SIGNAL_KEYS, *CONDITION_KEYS, "crumble", "after", "finish", "required", "forbidden")
_RULE_KEYS = ("scene", *PATTERNS, "keys", "role", "size", "velocity", "to", *MOTION_KEYS, *_LOGIC_KEYS)
_ROLES_BY_KEY: dict[str, tuple[str, ...]] = {  # the keys of a rule that only some roles may have
    "velocity": ("launch",),
    "to": ("teleport",),
    "after": ("marker",),
    **dict.fromkeys(("finish", "required", "forbidden"), ("marker",)),
    "crumble": ("solid", "mover"),
    **dict.fromkeys(MOTION_KEYS, ("mover",)),
    **dict.fromkeys(CHANGE_KEYS, ("marker", *VOLUME_ROLES)),
}
_SPREAD = ("godot", "learned", "scenes")  # objects that are written with a line for each member
_FIRST_VALUES: dict[str, dict[str, object]] = {  # what a new rule needs besides its role
    "launch": {"velocity": VOLUME_KINDS["launch"].example},
    "switch": {"sets": "{name}"},
    "mover": {"path": [[0, 2, 0]], "speed": 2},
}


def game_candidates(level: Path) -> list[Path]:
    """Return the places where a game file is looked for, from the level's folder up to the first that has one."""
    candidates = []
    for folder in Path(os.path.abspath(level)).parents:
        candidate = folder / GAME_FILE
        candidates.append(candidate)
        if os.path.isfile(candidate):
            break
    return candidates


def scene_name(level: Path | None) -> str:
    """Return the `res://` path of a level, or "" if it is in no Godot project."""
    if level is None:
        return ""
    absolute = Path(os.path.abspath(level))
    for folder in absolute.parents:
        if os.path.isfile(folder / "project.godot"):
            return f"res://{absolute.relative_to(folder).as_posix()}"
    return ""


def read_game(path: Path | None, level: Path | None = None) -> GameFile:
    """Read a game file. Given a level, it has only the rules for that level, and the settings that it taught."""
    if path is None:
        return GameFile()
    fields = game_fields(read_json(path))
    rules = read_rules(fields.get("roles"))
    record = read_record(fields)
    if level is None:
        return GameFile(path, rules, fields)
    scene = scene_name(level)
    return GameFile(path, _rules_for(scene, rules, fields, record), _fields_for(scene, fields, record))


def game_fields(root: JsonNode) -> dict[str, JsonNode]:
    """Return the members of a game file, after checking its format and its keys."""
    root.check_format(required=False)
    fields = root.fields(("format", "character", "player", "import", "roles", "moves", "godot", "death"))
    if "death" in fields:
        read_death(fields["death"])
    if "godot" in fields:
        section = fields["godot"].fields(
            ("player", "actions", "ignore_actions", "start", "state", "levels", "learned")
        )
        if "actions" in section:
            section["actions"].members()
    if "player" in fields:
        fields["player"].members()
    return fields


def _rules_for(scene: str, rules: tuple[RoleRule, ...], fields: Fields, record: Record) -> tuple[RoleRule, ...]:
    """Leave out the rules that are for other scenes, and mark those that only other scenes taught."""
    if not rules:
        return ()
    taught_here = record.scenes[scene].roles if scene in record.scenes else []
    chosen = []
    for rule, written in zip(rules, fields["roles"].value):
        is_from_learn = written in record.roles
        if written.get("scene") is None:
            is_shared = is_from_learn and written not in taught_here
            chosen.append(replace(rule, is_learnt=is_from_learn, is_shared=is_shared))
        elif written["scene"] == scene:
            chosen.append(replace(rule, is_learnt=is_from_learn))
    return tuple(chosen)


def _fields_for(scene: str, fields: dict[str, JsonNode], record: Record) -> dict[str, JsonNode]:
    """Give the settings that are still as `learn` wrote them the values that were measured in this scene."""
    if not scene or scene not in record.scenes or "player" not in fields:
        return fields
    node = fields["player"]
    settings = dict(node.value)
    for name, value in record.scenes[scene].player.items():
        if is_learnt(name, node.value, record.player):
            settings[name] = value
    return {**fields, "player": JsonNode(settings, node.file, node.place)}


def read_rules(node: JsonNode | None, in_sidecar: bool = False) -> tuple[RoleRule, ...]:
    """Read the `roles` list of a game file or a sidecar."""
    if node is None:
        return ()
    return tuple(_read_rule(item, in_sidecar) for item in node.items(MOST_RULES))


def _read_rule(node: JsonNode, in_sidecar: bool) -> RoleRule:
    fields = node.fields(_RULE_KEYS, required=("role",))
    if "scene" in fields and in_sidecar:
        fields["scene"].fail("this is only for the game file, since a sidecar is for one level")
    if "scene" in fields and not fields["scene"].text().startswith("res://"):
        fields["scene"].expected("a path that starts with res://")
    role = fields["role"].text().lower()
    if role not in ROLES:
        fields["role"].fail(f"unknown role {excerpt(role)}; {did_you_mean(role, ROLES)}")
    _refuse_missing_keys(node, fields, role)
    _refuse_keys_of_other_roles(fields, role)
    key_patterns = _read_key_patterns(fields["keys"]) if "keys" in fields else {}
    signal_fields = dict(fields)
    if fields.keys().isdisjoint(CHANGE_KEYS):  # The delay is then the motion's.
        signal_fields.pop("delay", None)
    return RoleRule(
        place=f"{node.file}: {node.place}",
        role=role,
        patterns={key: fields[key].text() for key in PATTERNS if key in fields},
        keys=key_patterns,
        size=fields["size"].vector(limits.THINNEST) if "size" in fields else (1.0, 1.0, 1.0),
        velocity=fields["velocity"].vector() if "velocity" in fields else None,
        motion=motion_in(fields),
        in_sidecar=in_sidecar,
        sets=signal_in(signal_fields),
        exists=condition_in(fields),
        crumble=read_crumble(fields["crumble"]) if "crumble" in fields else None,
        after=read_names(fields.get("after")),
        finish=flag_in(fields, "finish"),
        is_no_finish="finish" in fields and not flag_in(fields, "finish"),
        required=flag_in(fields, "required"),
        forbidden=flag_in(fields, "forbidden"),
        to=fields["to"].vector() if "to" in fields else None,
    )


def _refuse_missing_keys(node: JsonNode, fields: Fields, role: str) -> None:
    if not any(key in fields for key in (*PATTERNS, "keys")):
        node.fail("a rule needs at least one of class, name, texture and keys")
    if role == "launch" and "velocity" not in fields:
        node.fail("a launch needs a 'velocity'")
    if role == "switch" and fields.keys().isdisjoint(CHANGE_KEYS):
        node.fail("a switch needs a flag in 'sets'")
    is_held = "start" in fields and fields["start"].value == "held"
    if is_held and "when" not in fields and "unless" not in fields:
        fields["start"].fail("a held motion needs the flags that hold it, in 'when'")


def _refuse_keys_of_other_roles(fields: Fields, role: str) -> None:
    for key, roles in _ROLES_BY_KEY.items():
        if key == "delay" and not fields.keys().isdisjoint(CHANGE_KEYS):  # The delay is then the signal's.
            continue
        if key in fields and role not in roles:
            fields[key].fail(f"this is only for the role {' or '.join(map(repr, roles))}")


def _read_key_patterns(node: JsonNode) -> dict[str, str]:
    """Read a rule's `keys`. One that starts with an underscore is no remark here, as entities have such keys."""
    patterns = {key: as_text(member.value) for key, member in node.members().items()}
    for key, value in node.value.items():
        if key.startswith("_"):
            patterns[key] = as_text(value)
    return patterns


def as_text(value: object) -> str:
    """Return a key's value as the text that a pattern is matched against. A list or an object gives no text."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    return ""


def update_file(path: Path, change: Callable[[JsonNode], dict[str, Any]]) -> dict[str, Any]:
    """Replace a game file or a sidecar with what `change` makes of it, and return that. Its comments stay.

    A lock in the cache holds other Ledgelabs off meanwhile, so that neither overwrites what the other wrote.
    """
    name = hashlib.sha256(os.fsencode(os.path.realpath(path).casefold())).hexdigest()[:16]
    with FileLock(cache_folder() / "locks" / f"{name}.lock"):
        text = read_text(path) if path.exists() else dumps({"format": FORMAT})
        root = parse_json(text, str(path))
        document = change(root)
        if document != root.value:
            write_file(path, rewritten(text, document, _SPREAD))
    return document


def add_rule(path: Path, kind: str, value: str, role: str) -> Path | None:
    """Give a role to everything of one class, name or texture, with a rule that comes first in this file.

    The file is a game file or a sidecar. A rule that is replaced may hold remarks, so a file with any is copied
    first. Returns the copy.
    """
    pattern = {kind: escape(value)}
    backup = None

    def with_rule(root: JsonNode) -> dict[str, Any]:
        nonlocal backup
        read_rules(root.members().get("roles"))
        backup = keep_remarks(path)
        rules = root.value.get("roles") or []
        alike = [old for old in rules if _pattern_of(old) == pattern]
        fresh = {**pattern, "role": role, **_FIRST_VALUES.get(role, {})}
        if alike and "size" in alike[0]:
            fresh["size"] = alike[0]["size"]
        rule = next((old for old in alike if old["role"].lower() == role), fresh)
        return {**root.value, "roles": [rule, *(old for old in rules if old not in alike)]}

    update_file(path, with_rule)
    return backup


def put_rules_first(
    path: Path, rules: Sequence[Mapping[str, Any]], rivals: Sequence[Mapping[str, Any]]
) -> Path | None:
    """Put rules first in a game file, as the user's own, and remove those that have the pattern of a rival.

    A rule that already says the same keeps its other values. One that is removed may hold remarks, so a file with
    any is then copied first. Returns the copy.
    """
    patterns = [_pattern_of(rule) for rule in (*rules, *rivals)]
    backup = None

    def with_rules(root: JsonNode) -> dict[str, Any]:
        nonlocal backup
        fields = game_fields(root)
        read_rules(fields.get("roles"))
        learnt_rules = read_record(fields).roles
        old_rules = root.value.get("roles") or []
        first = [next((old for old in old_rules if _says_the_same(old, rule)), dict(rule)) for rule in rules]
        others = [old for old in old_rules if _pattern_of(old) not in patterns]
        document = {**root.value, "roles": first + others}
        read_rules(JsonNode(document, root.file).members()["roles"])
        if any(old not in document["roles"] for old in old_rules):
            backup = keep_remarks(path)
        if any(rule in learnt_rules for rule in first):  # `verify` heeds no rule that is on record as learnt.
            still_learnt = [rule for rule in learnt_rules if rule not in first]
            section = document["godot"]
            document["godot"] = {**section, "learned": {**section["learned"], "roles": still_learnt}}
        return document

    update_file(path, with_rules)
    return backup


def _pattern_of(rule: Mapping[str, Any]) -> dict[str, Any]:
    """Return the members of a rule that say what it applies to."""
    return {key: rule[key] for key in ("scene", *PATTERNS, "keys") if key in rule}


def _says_the_same(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Return whether two rules give the same things the same role."""
    if _pattern_of(old) != _pattern_of(new) or old["role"].lower() != new["role"]:
        return False
    return all(bool(old.get(key)) == bool(new.get(key)) for key in ("finish", "crumble"))
