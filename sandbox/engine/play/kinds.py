"""A kind of thing with its role, and the user's own rules that may change that role."""

import glob
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sandbox.engine.play.roles import Judgement, Role
from sandbox.engine.play.things import Kind, Part, Thing
from sandbox.formats.role_matching import rule_applies
from sandbox.level.game import RoleRule

WrittenRule = dict[str, Any]
_ROLES_OF_RULES = {
    "marker": Role.COLLECTABLE,
    "kill": Role.DEATH,
    "hazard": Role.DEATH,
    "teleport": Role.TELEPORT,
    "launch": Role.LAUNCH,
    "checkpoint": Role.CHECKPOINT,
    "switch": Role.SWITCH,
}


@dataclass(frozen=True, eq=False)
class JudgedKind:
    """A kind of thing with its role."""

    kind: Kind
    judgement: Judgement
    part_number: int  # which of each thing's parts acts
    is_alone: bool = True  # No kind of the same class has another role.
    is_ruled: bool = False  # A rule of the user's matches its things.

    @property
    def role(self) -> Role:
        """The role of its things."""
        return self.judgement.role

    def parts(self) -> list[Part]:
        """Return the part that acts, of each thing."""
        return [thing.parts[self.part_number] for thing in self.kind.things]

    def patterns(self) -> list[WrittenRule]:
        """Return the patterns of the fewest rules that match just its things."""
        if self.kind.class_name and self.is_alone:
            return [{"class": glob.escape(self.kind.class_name)}]
        return [pattern_for(thing.path) for thing in self.kind.things]


def with_users_rules(kinds: Sequence[JudgedKind], rules: Sequence[RoleRule]) -> list[JudgedKind]:
    """Return some kinds with the roles that the user's rules give them, which outrank what was seen."""
    return _mark_classes_with_one_role([piece for kind in kinds for piece in _with_rules(kind, rules)])


def _with_rules(result: JudgedKind, rules: Sequence[RoleRule]) -> list[JudgedKind]:
    """Split a kind by the roles that rules give to its things."""
    things_by_rule: dict[RoleRule | None, list[Thing]] = defaultdict(list)
    first_rules: dict[Role, RoleRule] = {}  # Rules that give the same role keep their things together.
    for thing in result.kind.things:
        matching = (rule for node in thing.nodes for rule in rules if rule_applies(rule, node))
        rule = next(matching, None)
        if rule:
            rule = first_rules.setdefault(_by_rule(result.judgement, rule).role, rule)
        things_by_rule[rule].append(thing)
    pieces = []
    for rule, things in things_by_rule.items():
        piece = replace(result, kind=replace(result.kind, things=tuple(things)))
        if rule:
            piece = replace(piece, judgement=_by_rule(result.judgement, rule), is_ruled=True)
        pieces.append(piece)
    return pieces


def _by_rule(judgement: Judgement, rule: RoleRule) -> Judgement:
    role = _ROLES_OF_RULES.get(rule.role, Role.NOTHING)
    if rule.finish or (role is Role.COLLECTABLE and judgement.role is Role.FINISH):
        role = Role.FINISH
    elif rule.crumble or (rule.role in ("solid", "mover") and judgement.role is Role.CRUMBLE):
        role = Role.CRUMBLE
    if role is judgement.role:
        return judgement
    return replace(judgement, role=role, evidence=f"{rule.place} says so; {judgement.evidence}")


def _mark_classes_with_one_role(kinds: Sequence[JudgedKind]) -> list[JudgedKind]:
    roles_by_class = defaultdict(set)
    for kind in kinds:
        roles_by_class[kind.kind.class_name].add(kind.role)
    return [replace(kind, is_alone=len(roles_by_class[kind.kind.class_name]) == 1) for kind in kinds]


def pattern_for(path: str) -> WrittenRule:
    """Return the pattern of a rule that matches the node with this path."""
    return {"keys": {"path": glob.escape(path)}}
