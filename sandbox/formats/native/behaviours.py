"""Reads and writes what a body does: its motion, its logic, and its effect if it is a volume."""

from dataclasses import replace
from typing import Any

from sandbox.formats.json_document import Fields, JsonNode, flag_in, text_in, without_empty
from sandbox.geometry.vec import Vec
from sandbox.physics.counts import MOST_COUNT, Amounts, flag_test
from sandbox.physics.effects import VOLUME_KINDS, Effect, VolumeKind
from sandbox.physics.logic import Condition, Crumble, Signal
from sandbox.physics.motion import STARTS, Keyframe, Motion
from sandbox.records import field_values

EFFECTS = tuple(VOLUME_KINDS)
SLOWEST = 1e-3  # metres a second
FASTEST = 1e4  # metres a second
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
CHANGE_KEYS = ("sets", "clears", "gives", "takes")
SIGNAL_KEYS = (*CHANGE_KEYS, "for", "delay")
DEATHS = ("continue", "restart")
EFFECT_KEYS = (*EFFECTS, "clears", "gives", "takes", "facing", "for", "delay", "relay", "assumed")
_MOST_NAMES = 10_000
_MOST_PATH_POINTS = 10_000
_MOST_KEYFRAMES = 100_000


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


def condition_in(fields: Fields) -> Condition | None:
    """Read the condition among an object's members, if it names any flag."""
    when = read_names(fields.get("when"))
    unless = read_names(fields.get("unless"))
    at_least = fields["at_least"].integer(1, max(len(when), 1)) if "at_least" in fields else 0
    if not when and not unless:
        return None
    return Condition(when, unless, at_least)


def write_condition(condition: Condition | None) -> dict[str, Any]:
    """Return the members that a condition adds to an object."""
    return without_empty(field_values(condition)) if condition else {}


def _seconds_in(fields: Fields, key: str) -> float | None:
    return fields[key].number(0, LONGEST_WAIT) if key in fields else None


def _read_amounts(node: JsonNode | None) -> Amounts:
    """Read an object that gives a number for each count."""
    amounts = []
    for name, amount in (node.named_values() if node else {}).items():
        if not name.strip() or flag_test(name).subject != name:
            amount.fail("a count needs a plain name")
        amounts.append((name.strip(), amount.integer(1, MOST_COUNT)))
    return tuple(amounts)


def read_death(node: JsonNode) -> str:
    """Read what a death does."""
    if node.value not in DEATHS:
        node.expected(" or ".join(map(repr, DEATHS)))
    return node.text()


def signal_in(fields: Fields) -> Signal | None:
    """Read the signal among an object's members, if it changes any flag or count."""
    signal = Signal(
        flags=read_names(fields.get("sets")),
        lasts=_seconds_in(fields, "for"),
        delay=_seconds_in(fields, "delay") or 0.0,
        clears=read_names(fields.get("clears")),
        gives=_read_amounts(fields.get("gives")),
        takes=_read_amounts(fields.get("takes")),
    )
    if "for" in fields and not signal.flags:
        fields["for"].fail("this needs a flag in 'sets'")
    if "delay" in fields and not signal.subjects:
        fields["delay"].fail("this needs a flag in 'sets'")
    return signal if signal.subjects else None


def write_signal(signal: Signal | None) -> dict[str, Any]:
    """Return the members that a signal adds to an object."""
    if not signal:
        return {}
    written: dict[str, Any] = {}
    for key, flags in (("sets", signal.flags), ("clears", signal.clears)):
        if flags:
            written[key] = flags if len(flags) > 1 else flags[0]
    written |= without_empty({"gives": dict(signal.gives), "takes": dict(signal.takes)})
    if signal.lasts is not None and signal.flags:
        written["for"] = signal.lasts
    if signal.delay:
        written["delay"] = signal.delay
    return written


def read_crumble(node: JsonNode) -> Crumble:
    """Read a `crumble` object."""
    fields = node.fields(("after", "back", "group"), required=("after",))
    back = _seconds_in(fields, "back")
    return Crumble(fields["after"].number(0, LONGEST_WAIT), back, text_in(fields, "group"))


def write_crumble(crumble: Crumble) -> dict[str, Any]:
    """Return a `crumble` object."""
    return {key: value for key, value in field_values(crumble).items() if value not in (None, "")}


def read_motion(node: JsonNode) -> Motion:
    """Read a body's `motion` object."""
    fields = node.fields((*MOTION_KEYS, *CONDITION_KEYS, "group", "parked", "keys", "repeat_from"))
    if not fields.keys() & {"path", "spin", "keys"}:
        node.fail("a motion needs a 'path', a 'spin' or both, or else 'keys'")
    motion = replace(motion_in(fields), group=text_in(fields, "group"), power=condition_in(fields))
    if motion.start == "held" and not motion.power:
        fields["start"].fail("a held motion needs the flags that hold it, in 'when'")
    if flag_in(fields, "parked"):
        if not (motion.power and motion.path and motion.start == "ridden"):
            fields["parked"].fail("only a ridden motion with a 'path' and a 'when' can be parked")
        motion = replace(motion, parked=True)
    if "keys" in fields or "repeat_from" in fields:
        return _with_keys(motion, node, fields)
    return motion


def _with_keys(motion: Motion, node: JsonNode, fields: Fields) -> Motion:
    """Return a motion with the keyframes that these members give."""
    if "keys" not in fields or "path" in fields or motion.start != "always":
        node.fail("a motion with 'keys' has no 'path' and starts always, and only such a motion has 'repeat_from'")
    keys: list[Keyframe] = []
    for item in fields["keys"].items(_MOST_KEYFRAMES, 1):
        time, x, y, z, yaw = item.numbers(5, -LONGEST_WAIT, LONGEST_WAIT)
        if time < 0 or (keys and time <= keys[-1].time):
            item.fail("the keys' seconds must begin at 0 or later, and rise")
        keys.append(Keyframe(time, (x, y, z), yaw))
    repeat_from = fields["repeat_from"].number(0, keys[-1].time) if "repeat_from" in fields else 0.0
    return replace(motion, keys=tuple(keys), repeat_from=repeat_from)


def motion_in(fields: Fields) -> Motion:
    """Read the part of a motion that a body and a rule have in common."""
    if "path" in fields and fields["path"].value == []:
        fields["path"].fail("the path is empty; give at least one offset, or leave 'path' out")
    if "speed" in fields and fields["speed"].value == 0:
        fields["speed"].fail("a body with a speed of zero would never arrive; give a speed above zero")
    values: dict[str, Any] = {key: fields[key].number(*_RANGES[key]) for key in _RANGES if key in fields}
    if "start" in fields:
        start = fields["start"].text()
        if start not in STARTS:
            fields["start"].fail(f"expected one of {', '.join(STARTS)}, not {start!r}")
        values["start"] = start
    if "path" in fields:
        values["path"] = tuple(point.vector() for point in fields["path"].items(_MOST_PATH_POINTS))
    return Motion(loop=flag_in(fields, "loop"), **values)


def write_motion(motion: Motion) -> dict[str, Any]:
    """Return a `motion` object. It omits default values, except for the speed of a path or the rate of a spin."""
    if motion.keys:
        always_written = None
    elif motion.path:
        always_written = "speed"
    else:
        always_written = "spin"
    defaults = field_values(Motion())
    written = {}
    for key, value in field_values(motion).items():
        if key != "power" and (value != defaults[key] or key == always_written):
            written[key] = value
    if motion.keys:
        written["keys"] = [(keyframe.time, *keyframe.offset, keyframe.yaw) for keyframe in motion.keys]
    return written | write_condition(motion.power)


def read_effect(node: JsonNode, fields: Fields) -> Effect:
    """Read the effect among the members of a volume."""
    _refuse_stray_effect_keys(fields)
    values: dict[str, Any] = {"sets": signal_in(fields)}
    if "facing" in fields:
        values["facing"] = fields["facing"].number()
    values["relay"] = flag_in(fields, "relay")
    values["assumed"] = text_in(fields, "assumed")
    for key, kind in VOLUME_KINDS.items():
        if key in fields and key != "sets":
            values[key] = _read_volume_value(fields[key], kind)
    effect = Effect(**values)
    if effect.launch and max(effect.launch) > FASTEST:
        fields["launch"].fail(f"a launch may be no faster than {FASTEST:g} m/s along any axis")
    if not any(key in fields for key in (*EFFECTS, *CHANGE_KEYS)):
        node.fail(f"a volume needs one of {', '.join(EFFECTS)}")
    return effect


def _refuse_stray_effect_keys(fields: Fields) -> None:
    if "facing" in fields and "teleport" not in fields:
        fields["facing"].fail("only a teleporter has a facing")
    if "relay" in fields and fields.keys().isdisjoint(CHANGE_KEYS):
        fields["relay"].fail("only a switch has this")
    if "assumed" in fields and "relay" not in fields:
        fields["assumed"].fail("only a relay has this")


def _read_volume_value(node: JsonNode, kind: VolumeKind) -> Vec | str | bool:
    """Read a value of the same type as the example of its kind of volume."""
    if kind.is_point:
        return node.vector()
    if isinstance(kind.example, tuple):
        return node.vector(-FASTEST)
    if isinstance(kind.example, str):
        return node.text()
    return node.flag()


def write_effect(effect: Effect) -> dict[str, Any]:
    """Return the members that an effect adds to a volume. One that does nothing is written as an empty tag."""
    written = {}
    for key, value in field_values(effect).items():
        if (value and key != "sets") or (key == "facing" and value is not None):
            written[key] = value
    written.update(write_signal(effect.sets))
    return written or {"tag": ""}
