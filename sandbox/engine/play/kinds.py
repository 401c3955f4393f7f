"""Gives each kind of thing its role, by experiment or by the user's own rule, and writes roles as rules."""

import glob
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sandbox.engine.play.game import RunningGame
from sandbox.engine.play.roles import Judgement, Role, judge
from sandbox.engine.play.things import Census, Kind, Part, Thing
from sandbox.engine.play.touches import Experiments, Reaction
from sandbox.formats.role_matching import rule_applies
from sandbox.geometry.vec import size_of
from sandbox.level.game import RoleRule

WrittenRule = dict[str, Any]
_WEIGHT = list(Role)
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
        return [_pattern_for(thing.path) for thing in self.kind.things]


def judge_kinds(
    game: RunningGame, census: Census, rules: Sequence[RoleRule], on_progress: Callable[[float], object]
) -> list[JudgedKind]:
    """Touch one thing of each kind. The user's `rules` outrank what is seen."""
    spawn = game.facts.foot
    experiments = Experiments(game)
    fall = experiments.fall()

    def judged(kind: Kind, first: Sequence[Part]) -> JudgedKind:
        thing = min(kind.things, key=lambda candidate: candidate.parts[0].is_buried)
        results = []
        for number, part in sorted(enumerate(thing.parts), key=lambda pair: max(size_of(pair[1].box))):
            reaction = experiments.touch(part, first)
            if part.index in experiments.restless:  # It moves with nobody on it too.
                reaction = replace(reaction, thrown=None, sunk_after=None, own_solids_went=False)
            results.append(JudgedKind(kind, judge(thing, part, reaction, fall, spawn), number))
        return min(results, key=_weight)

    kinds = []
    for number, kind in enumerate(census.kinds):
        on_progress(number / len(census.kinds))
        kinds.append(judged(kind, ()))
    # An exit or a door may act only once all has been collected.
    collectables = [part for kind in kinds if kind.role is Role.COLLECTABLE for part in kind.parts()]
    for number, result in enumerate(kinds):
        if collectables and _may_be_locked(result):
            again = judged(result.kind, collectables)
            if again.role is Role.FINISH and not _last_one_wins(experiments, collectables):
                evidence = f"once all was collected, {again.judgement.evidence}"
                kinds[number] = replace(again, judgement=replace(again.judgement, evidence=evidence))
    return _with_alone([piece for result in kinds for piece in _with_rules(result, rules)])


def _weight(result: JudgedKind) -> tuple[int, bool]:
    """Order the parts of a thing by their roles. Of a floor that crumbles, the body says more than its sensor."""
    return _WEIGHT.index(result.role), result.judgement.reaction.sunk_after is None


def _last_one_wins(experiments: Experiments, collectables: Sequence[Part]) -> bool:
    """Return whether the game ends or shows a new screen as soon as all has been collected."""
    reaction = experiments.touch(collectables[-1], collectables[:-1])
    return bool(reaction.ending or reaction.texts)


def _may_be_locked(result: JudgedKind) -> bool:
    is_lone_area = len(result.kind.things) == 1 and result.parts()[0].is_area
    return result.role is Role.NOTHING and is_lone_area and not result.kind.things[0].has_text


def _with_rules(result: JudgedKind, rules: Sequence[RoleRule]) -> list[JudgedKind]:
    """Split a kind by the rules that match its things, and give each part the role of its rule."""
    things_by_rule: dict[RoleRule | None, list[Thing]] = defaultdict(list)
    for thing in result.kind.things:
        matching = (rule for node in thing.nodes for rule in rules if rule_applies(rule, node))
        things_by_rule[next(matching, None)].append(thing)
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


def _with_alone(kinds: Sequence[JudgedKind]) -> list[JudgedKind]:
    roles_by_class = defaultdict(set)
    for kind in kinds:
        roles_by_class[kind.kind.class_name].add(kind.role)
    return [replace(kind, is_alone=len(roles_by_class[kind.kind.class_name]) == 1) for kind in kinds]


def _pattern_for(path: str) -> WrittenRule:
    return {"keys": {"path": glob.escape(path)}}


def settling_rule(kind: JudgedKind) -> WrittenRule:
    """Return a rule of the game file that would settle an unsure kind in its likeliest way."""
    judgement = kind.judgement
    if judgement.reaction.ending or (judgement.reaction.texts and not judgement.kept):
        return kind.patterns()[0] | {"role": "marker", "finish": True}
    return kind.patterns()[0] | {"role": "marker"}


def rules_for(game: RunningGame, kinds: Sequence[JudgedKind]) -> list[WrittenRule]:
    """Return the rules that give the sandbox's level the same roles. Those for one node come first."""
    rules: list[WrittenRule] = []
    aimed = [kind for kind in kinds if kind.role in (Role.LAUNCH, Role.TELEPORT)]
    experiments = Experiments(game) if any(len(kind.kind.things) > 1 for kind in aimed) else None
    for kind in aimed:
        for part in kind.parts():
            reaction = experiments.touch(part) if experiments else kind.judgement.reaction
            if values := _aimed_values(kind.role, reaction):
                rules.append(_pattern_for(part.path) | values)
    for kind in kinds:
        values = _role_values(kind)
        patterns = kind.patterns()
        part = kind.parts()[0]
        if (
            kind.role is not Role.CRUMBLE
            and part.is_area
            and any(other.is_solid for other in kind.kind.things[0].parts)
        ):
            patterns = [_pattern_for(area.path) for area in kind.parts()]  # Its body stays solid.
        rules += [pattern | values for pattern in patterns if values and pattern | values not in rules]
    return sorted(rules, key=lambda rule: "keys" not in rule)


def _aimed_values(role: Role, reaction: Reaction) -> WrittenRule:
    if role is Role.LAUNCH and reaction.thrown:
        return {"role": "launch", "velocity": [round(value, 2) + 0.0 for value in reaction.thrown]}
    if role is Role.TELEPORT and reaction.moved_to:
        return {"role": "teleport", "to": [round(value, 3) + 0.0 for value in reaction.moved_to]}
    return {}


def _role_values(kind: JudgedKind) -> WrittenRule:
    reaction = kind.judgement.reaction
    if kind.role is Role.COLLECTABLE:
        return {"role": "marker"}
    if kind.role is Role.FINISH:
        return {"role": "marker", "finish": True}
    if kind.role is Role.DEATH:
        return {"role": "kill" if kind.parts()[0].is_area else "hazard"}
    if kind.role is Role.CHECKPOINT:
        return {"role": "checkpoint"}
    if kind.role is Role.CRUMBLE and reaction.sunk_after is not None:
        crumble = {"after": round(reaction.sunk_after, 2)}
        if reaction.back_after is not None:
            crumble["back"] = round(reaction.back_after, 2)
        return {"role": "solid", "crumble": crumble}
    return {}
