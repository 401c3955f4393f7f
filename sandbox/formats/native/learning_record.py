"""Reads and writes `godot.learned`, which says what each scene taught and what `learn` wrote itself."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sandbox.formats.json_document import JsonNode, text_in

Rule = dict[str, Any]
UNKNOWN_SCENE = ""  # stands for the scene of a file from Ledgelab 0.2, which did not record it
MOST_RULES = 10_000


@dataclass(frozen=True)
class Lesson:
    """What was learnt from one scene. The fields have the names that the file gives them."""

    node: str = ""  # the path of the scene's player
    asked: str = ""  # what `godot.player` said at the time
    actions: Mapping[str, str] = field(default_factory=dict)
    player: Mapping[str, Any] = field(default_factory=dict)  # the fitted settings
    roles: list[Rule] = field(default_factory=list)


@dataclass(frozen=True)
class Record:
    """What `learn` remembers. Whatever differs from its `actions`, `player` and `roles` is the user's."""

    actions: Mapping[str, str] = field(default_factory=dict)
    player: Mapping[str, Any] = field(default_factory=dict)
    roles: list[Rule] = field(default_factory=list)
    declined: list[Rule] = field(default_factory=list)  # patterns whose rule the user deleted, changed or wrote
    scenes: Mapping[str, Lesson] = field(default_factory=dict)  # by the scene's `res://` path


def read_record(fields: Mapping[str, JsonNode]) -> Record:
    """Return the record among the members of a game file, or an empty one if it has none."""
    if "godot" not in fields:
        return Record()
    node = fields["godot"].members().get("learned")
    if node is None:
        return Record()
    members = node.members()
    written = _read_lesson(node)
    if "scenes" in members:
        scenes = {name: _read_lesson(lesson) for name, lesson in members["scenes"].members().items()}
    else:
        scenes = {UNKNOWN_SCENE: replace(written, asked=written.node)}
    return Record(written.actions, written.player, written.roles, _read_objects(members.get("declined")), scenes)


def write_record(record: Record, old: Mapping[str, Any]) -> dict[str, Any]:
    """Return the record as JSON values, with any other keys that the `old` one had."""
    old_scenes = old.get("scenes") or {}
    scenes = dict(old_scenes)
    for name, lesson in record.scenes.items():
        scenes[name] = (old_scenes.get(name) or {}) | asdict(lesson)
    return {**old, **asdict(record), "scenes": scenes}


def is_learnt(name: str, present: Mapping[str, Any], written: Mapping[str, Any]) -> bool:
    """Return whether a setting or an action is still as `learn` wrote it."""
    return name in present and name in written and present[name] == written[name]


def _read_lesson(node: JsonNode) -> Lesson:
    members = node.members()
    actions = members["actions"].members() if "actions" in members else {}
    return Lesson(
        node=text_in(members, "node"),
        asked=text_in(members, "asked"),
        actions={name: action.text() for name, action in actions.items()},
        player=_read_object(members["player"]) if "player" in members else {},
        roles=_read_objects(members.get("roles")),
    )


def _read_objects(node: JsonNode | None) -> list[Rule]:
    if node is None:
        return []
    return [_read_object(item) for item in node.items(MOST_RULES)]


def _read_object(node: JsonNode) -> dict[str, Any]:
    if not isinstance(node.value, dict):
        node.expected("an object")
    return dict(node.value)
