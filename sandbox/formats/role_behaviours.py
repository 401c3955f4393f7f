"""Works out the flags, the effect and the motion that a rule gives to the node that it matched."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sandbox.formats.imported import ImportedNode
from sandbox.formats.role_matching import Matching
from sandbox.geometry.vec import sub
from sandbox.level.game import RoleRule
from sandbox.physics.counts import Amounts
from sandbox.physics.effects import VOLUME_ROLES, Effect
from sandbox.physics.logic import ALWAYS, Condition, Signal
from sandbox.physics.motion import Motion

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def filled_names(names: tuple[str, ...], owner: ImportedNode) -> tuple[str, ...]:
    """Return the names with each {key} replaced by the owner's value. One that needs a missing key is left out."""
    owner_name = next(iter(owner.labels.get("name", ())), owner.name)
    values = {"name": owner_name, **owner.keys}
    filled = []
    for name in names:
        if all(values.get(key) for key in _PLACEHOLDER.findall(name)):
            filled.append(_PLACEHOLDER.sub(lambda placeholder: values[placeholder[1]], name))
    return tuple(dict.fromkeys(filled))


def _filled_amounts(amounts: Amounts, owner: ImportedNode) -> Amounts:
    return tuple((filled, amount) for name, amount in amounts for filled in filled_names((name,), owner))


def condition_of(rule: RoleRule, owner: ImportedNode) -> Condition | None:
    """Return the condition that a rule puts on a node, if any."""
    template = rule.exists or ALWAYS
    when = filled_names(template.when, owner)
    unless = filled_names(template.unless, owner)
    if not when and not unless:
        return None
    return Condition(when, unless, min(template.at_least, len(when)))


class RuleBehaviours:
    """Makes the behaviours that rules ask for, and warns of those that a node lacks the keys for."""

    def __init__(self, matching: Matching, warn: Callable[[str], None]) -> None:
        self._matching = matching
        self._warn = warn
        self._motions: dict[ImportedNode, Motion | None] = {}

    def signal(self, rule: RoleRule, owner: ImportedNode) -> Signal | None:
        """Return the flags that a rule has a node set."""
        if not rule.sets:
            return None
        signal = replace(
            rule.sets,
            flags=filled_names(rule.sets.flags, owner),
            clears=filled_names(rule.sets.clears, owner),
            gives=_filled_amounts(rule.sets.gives, owner),
            takes=_filled_amounts(rule.sets.takes, owner),
        )
        if signal.subjects:
            return signal
        cause = f"it lacks a key that {rule.sets.subjects[0]!r} names"
        self._warn(f"{owner.source}: {owner.name} sets no flag, since {cause}")
        return None

    def effect(self, rule: RoleRule, owner: ImportedNode) -> Effect | None:
        """Return the effect of a rule whose role is a kind of volume, or None if it would do nothing."""
        if rule.role == "switch":
            signal = self.signal(rule, owner)
            return Effect(sets=signal) if signal else None
        if not VOLUME_ROLES[rule.role].is_point:
            values: dict[str, Any] = {rule.role: rule.velocity or True}
            return Effect(**values)
        if rule.to:
            return Effect(teleport=rule.to)
        target = self._matching.target_of(owner)
        destination = self._matching.point_of(target) if target else None
        if target and destination:
            return Effect(teleport=destination, facing=target.facing)
        self._warn(f"{owner.source}: skipped the teleporter {owner.name}, whose 'target' names nothing")
        return None

    def motion(self, rule: RoleRule, owner: ImportedNode) -> Motion | None:
        """Return the motion that all of a mover's shapes share, or None if it would never move."""
        if owner not in self._motions:
            self._motions[owner] = self._make_motion(rule, owner)
        return self._motions[owner]

    def _make_motion(self, rule: RoleRule, owner: ImportedNode) -> Motion | None:
        motion = replace(rule.motion, group=owner.source, power=condition_of(rule, owner))
        if not motion.path:
            motion = self._along_targets(motion, owner)
        if not motion.path and not motion.spin:
            self._warn(f"{owner.source}: {owner.name} stays still, since it has no 'path' and no 'target'")
            return None
        if motion.start == "held" and not motion.power:
            return None
        return motion

    def _along_targets(self, motion: Motion, owner: ImportedNode) -> Motion:
        """Give a motion the path that leads from target to target. It loops if the targets form a ring."""
        stops: dict[ImportedNode, None] = {}  # a set that keeps its order
        target = self._matching.target_of(owner)
        while target and target is not owner and target not in stops:
            stops[target] = None
            target = self._matching.target_of(target)
        start = self._matching.point_of(owner)
        if not stops or not start:
            return motion
        points = [self._matching.point_of(stop) for stop in stops]
        path = tuple(sub(point, start) for point in points if point)
        is_ring = target is not None and len(stops) > 1
        return replace(motion, path=path, loop=motion.loop or is_ring)
