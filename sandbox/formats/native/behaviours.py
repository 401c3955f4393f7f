"""What a body does, in JSON: its motion, its logic, and its effect if it is a volume."""

from collections.abc import Mapping
from dataclasses import fields as fields_of
from dataclasses import replace
from typing import Any

from sandbox.formats.json_document import JsonNode
from sandbox.physics.effects import VOLUME_KINDS, Effect
from sandbox.physics.logic import Condition, Crumble, Signal
from sandbox.physics.motion import STARTS, Keyframe, Motion
from sandbox.records import field_values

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
CONDITION_KEYS = ("when", "unless", "at_least")
SIGNAL_KEYS = ("sets", "for", "delay")
EFFECT_KEYS = (*EFFECTS, "facing", "for", "delay", "relay", "assumed")
_MOST_NAMES = 10_000


def name_nodes(node: JsonNode | None) -> list[JsonNode]:
    """Return the nodes of a value that is one name or a list of names."""
    if node is None:
        return []
    if isinstance(node.value, str):
        return [node]
    return list(node.items(_MOST_NAMES))


def read_names(node: JsonNode | None) -> tuple[str, ...]:
    """Read one name or a list of names, none of which may be blank."""
    items = name_nodes(node)
    for item in items:
        if not item.text().strip():
            item.fail("the name is empty")
    return tuple(dict.fromkeys(item.text() for item in items))


def condition_in(fields: Mapping[str, JsonNode]) -> Condition | None:
    when, unless = read_names(fields.get("when")), read_names(fields.get("unless"))
    least = fields["at_least"].integer(1, max(len(when), 1)) if "at_least" in fields else 0
    return Condition(when, unless, least) if when or unless else None


def write_condition(condition: Condition | None) -> dict[str, Any]:
    return {key: value for key, value in field_values(condition).items() if value} if condition else {}


def signal_in(fields: Mapping[str, JsonNode]) -> Signal | None:
    flags = read_names(fields.get("sets"))
    for key in (key for key in ("for", "delay") if key in fields and not flags):
        fields[key].fail("this needs a flag in 'sets'")
    lasts = fields["for"].number(0, LONGEST_WAIT) if "for" in fields else None
    return (
        Signal(flags, lasts, fields["delay"].number(0, LONGEST_WAIT) if "delay" in fields else 0.0)
        if flags
        else None
    )


def write_signal(signal: Signal | None) -> dict[str, Any]:
    if not signal:
        return {}
    written = {
        "sets": signal.flags if signal.flags[1:] else signal.flags[0],
        "for": signal.lasts,
        "delay": signal.delay or None,
    }
    return {key: value for key, value in written.items() if value is not None}


def read_crumble(node: JsonNode) -> Crumble:
    fields = node.fields(("after", "back", "group"), ("after",))
    back = fields["back"].number(0, LONGEST_WAIT) if "back" in fields else None
    return Crumble(
        fields["after"].number(0, LONGEST_WAIT), back, fields["group"].text() if "group" in fields else ""
    )


def write_crumble(crumble: Crumble) -> dict[str, Any]:
    return {key: value for key, value in field_values(crumble).items() if value not in (None, "")}


def read_motion(node: JsonNode) -> Motion:
    fields = node.fields((*MOTION_KEYS, *CONDITION_KEYS, "group", "parked", "keys", "repeat_from"))
    if not fields.keys() & {"path", "spin", "keys"}:
        node.fail("a motion needs a 'path', a 'spin' or both, or else 'keys'")
    motion = replace(
        motion_in(fields), group=fields["group"].text() if "group" in fields else "", power=condition_in(fields)
    )
    if motion.start == "held" and not motion.power:
        fields["start"].fail("a held motion needs the flags that hold it, in 'when'")
    if "parked" in fields and fields["parked"].flag():
        if not (motion.power and motion.path and motion.start == "ridden"):
            fields["parked"].fail("only a ridden motion with a 'path' and a 'when' can be parked")
        motion = replace(motion, parked=True)
    if "keys" in fields or "repeat_from" in fields:
        return _with_keys(motion, node, fields)
    return motion


def _with_keys(motion: Motion, node: JsonNode, fields: Mapping[str, JsonNode]) -> Motion:
    if "keys" not in fields or "path" in fields or motion.start != "always":
        node.fail("a motion with 'keys' has no 'path' and starts always, and only such a motion has 'repeat_from'")
    keys: list[Keyframe] = []
    for item in fields["keys"].items(100_000, 1):
        time, x, y, z, yaw = item.numbers(5, -LONGEST_WAIT, LONGEST_WAIT)
        if time < 0 or (keys and time <= keys[-1].time):
            item.fail("the keys' seconds must begin at 0 or later, and rise")
        keys.append(Keyframe(time, (x, y, z), yaw))
    again = fields["repeat_from"].number(0, keys[-1].time) if "repeat_from" in fields else 0.0
    return replace(motion, keys=tuple(keys), repeat_from=again)


def motion_in(fields: Mapping[str, JsonNode]) -> Motion:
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
    kept = () if motion.keys else ("speed",) if motion.path else ("spin",)
    values = {
        each.name: (getattr(motion, each.name), each.default) for each in fields_of(Motion) if each.name != "power"
    }
    written = {key: value for key, (value, usual) in values.items() if value != usual or key in kept}
    keys = {"keys": [(key.time, *key.offset, key.yaw) for key in motion.keys]} if motion.keys else {}
    return written | keys | write_condition(motion.power)


def read_effect(node: JsonNode, fields: Mapping[str, JsonNode]) -> Effect:
    for key, owner, name in (
        ("facing", "teleport", "teleporter"),
        ("relay", "sets", "switch"),
        ("assumed", "relay", "relay"),
    ):
        if key in fields and owner not in fields:
            fields[key].fail(f"only a {name} has {'a facing' if key == 'facing' else 'this'}")
    values: dict[str, Any] = {"sets": signal_in(fields)}
    for key, read in (("facing", JsonNode.number), ("relay", JsonNode.flag), ("assumed", JsonNode.text)):
        values |= {key: read(fields[key])} if key in fields else {}
    for key, kind in ((key, kind) for key, kind in VOLUME_KINDS.items() if key in fields and key != "sets"):
        if isinstance(kind.example, tuple):
            values[key] = fields[key].vector() if kind.is_point else fields[key].vector(-FASTEST)
        else:
            values[key] = fields[key].text() if isinstance(kind.example, str) else fields[key].flag()
    effect = Effect(**values)
    if effect.launch and max(effect.launch) > FASTEST:
        fields["launch"].fail(f"a launch may be no faster than {FASTEST:g} m/s along any axis")
    if not any(key in fields for key in EFFECTS):
        node.fail(f"a volume needs one of {', '.join(EFFECTS)}")
    return effect


def write_effect(effect: Effect) -> dict[str, Any]:
    written = {
        key: value
        for key, value in field_values(effect).items()
        if value or (key == "facing" and value is not None)
    }
    return (written | write_signal(effect.sets)) or {"tag": ""}
