"""Gives the exported values by which the scripts of a written scene move its bodies and act on the player."""

from sandbox.formats.writers.godot_text import Value, constructor_value, points_value
from sandbox.physics.body import Body
from sandbox.physics.effects import Effect
from sandbox.physics.logic import Condition, Signal
from sandbox.physics.motion import Motion

Values = dict[str, Value]


def godot_heading(facing: float) -> float:
    """Return the rotation about Y, in degrees, of a node with this facing. Godot's nodes face along -Z."""
    return facing + 180.0


def condition_values(name: str, condition: Condition | None) -> Values:
    """Return the one value that holds a condition, or none if there is no condition."""
    if condition is None:
        return {}
    needed = condition.at_least or len(condition.when)
    return {name: {"when": condition.when, "unless": condition.unless, "needed": needed}}


def signal_values(signal: Signal | None) -> Values:
    """Return what a touch does to the flags and the counts."""
    if signal is None:
        return {}
    changes: Values = {"sets": signal.flags, "clears": signal.clears}
    changes |= {"gives": dict(signal.gives), "takes": dict(signal.takes)}
    values = {name: value for name, value in changes.items() if value}
    if signal.delay:
        values["delay"] = float(signal.delay)
    if signal.lasts is not None:
        values["lasts"] = float(signal.lasts)
    return values


def effect_values(effect: Effect) -> Values:
    """Return what a volume does."""
    values = signal_values(effect.sets)
    for name in ("kill", "refill", "checkpoint", "water", "relay", "tag"):
        if value := getattr(effect, name):
            values[name] = value
    if effect.teleport:
        values |= {"teleports": True, "destination": constructor_value("Vector3", effect.teleport)}
        if effect.facing is not None:
            values |= {"turns_player": True, "heading": godot_heading(effect.facing)}
    if effect.launch:
        values["launch"] = constructor_value("Vector3", effect.launch)
    return values


def body_values(body: Body) -> Values:
    """Return how a solid body moves, comes and goes. There are no values for one that does neither."""
    values = condition_values("exists", body.exists)
    if body.motion:
        values |= _motion_values(body.motion)
    if body.crumble:
        values["crumbles_after"] = float(body.crumble.after)
        values["returns_after"] = -1.0 if body.crumble.back is None else float(body.crumble.back)
        values["crumbles_with"] = body.crumble.group
    return values


def _motion_values(motion: Motion) -> Values:
    values: Values = {"start": motion.start, "delay": float(motion.delay), "spin": float(motion.spin)}
    if motion.keys:
        values["path"] = points_value([key.offset for key in motion.keys])
        values["times"] = constructor_value("PackedFloat64Array", [key.time for key in motion.keys])
        values["yaws"] = constructor_value("PackedFloat64Array", [key.yaw for key in motion.keys])
        values["repeat_from"] = float(motion.repeat_from)
    else:
        values["path"] = points_value(motion.path)
        values |= {"speed": float(motion.speed), "wait": float(motion.wait), "loop": motion.loop}
    if motion.parked:
        values["parked"] = True
    if motion.group:
        values["moves_with"] = motion.group
    return values | condition_values("power", motion.power)
