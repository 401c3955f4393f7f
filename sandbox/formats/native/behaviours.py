"""What a body does, in JSON: its motion, or its effect if it is a volume."""

from collections.abc import Mapping
from dataclasses import fields as fields_of
from dataclasses import replace
from typing import Any

from sandbox.formats.json_document import Node
from sandbox.physics.effects import VOLUME_KINDS, Effect
from sandbox.physics.motion import STARTS, Motion

EFFECTS = tuple(VOLUME_KINDS)
SLOWEST, FASTEST = 1e-3, 1e4  # metres a second
LONGEST_WAIT = 1e6  # seconds
FASTEST_SPIN = 3600.0  # degrees a second
_RANGES = {
    "speed": (SLOWEST, FASTEST),
    "wait": (0.0, LONGEST_WAIT),
    "delay": (0.0, LONGEST_WAIT),
    "spin": (-FASTEST_SPIN, FASTEST_SPIN),
}


MOTION_KEYS = ("path", "loop", "start", *_RANGES)


def read_motion(node: Node) -> Motion:
    fields = node.fields((*MOTION_KEYS, "group"))
    if "path" not in fields and "spin" not in fields:
        node.fail("a motion needs a 'path', a 'spin' or both")
    return replace(motion_in(fields), group=fields["group"].text() if "group" in fields else "")


def motion_in(fields: Mapping[str, Node]) -> Motion:
    if "path" in fields and fields["path"].value == []:
        fields["path"].fail("the path is empty; give at least one offset, or leave 'path' out")
    if "speed" in fields and fields["speed"].value == 0:
        fields["speed"].fail("a body with a speed of zero would never arrive; give a speed above zero")
    values: dict[str, Any] = {key: fields[key].number(*_RANGES[key]) for key in _RANGES if key in fields}
    if "start" in fields and (start := values.setdefault("start", fields["start"].text())) not in STARTS:
        fields["start"].fail(f"expected one of {', '.join(STARTS)}, not {start!r}")
    path = tuple(point.vector() for point in fields["path"].items(10_000)) if "path" in fields else ()
    return Motion(path, loop="loop" in fields and fields["loop"].flag(), **values)


def write_motion(motion: Motion) -> dict[str, Any]:
    kept = ("speed",) if motion.path else ("spin",)
    values = {each.name: (getattr(motion, each.name), each.default) for each in fields_of(Motion)}
    return {key: value for key, (value, usual) in values.items() if value != usual or key in kept}


def read_effect(node: Node, fields: Mapping[str, Node]) -> Effect:
    if "facing" in fields and "teleport" not in fields:
        fields["facing"].fail("only a teleporter has a facing")
    values: dict[str, Any] = {"facing": fields["facing"].number()} if "facing" in fields else {}
    for key, kind in VOLUME_KINDS.items():
        if key in fields and isinstance(kind.example, tuple):
            values[key] = fields[key].vector() if kind.is_point else fields[key].vector(-FASTEST)
        elif key in fields:
            values[key] = fields[key].text() if isinstance(kind.example, str) else fields[key].flag()
    effect = Effect(**values)
    if effect.launch and max(effect.launch) > FASTEST:
        fields["launch"].fail(f"a launch may be no faster than {FASTEST:g} m/s along any axis")
    if not any(key in fields for key in EFFECTS):
        node.fail(f"a volume needs one of {', '.join(EFFECTS)}")
    return effect


def write_effect(effect: Effect) -> dict[str, Any]:
    written = {
        key: value for key, value in effect._asdict().items() if value or (key == "facing" and value is not None)
    }
    return written or {"tag": ""}
