"""Writes the roles that were found as rules of the game file."""

from collections.abc import Sequence

from sandbox.engine.play.game import RunningGame
from sandbox.engine.play.kinds import JudgedKind, WrittenRule, pattern_for
from sandbox.engine.play.roles import Role
from sandbox.engine.play.touches import Experiments, Reaction


def rules_for(game: RunningGame, kinds: Sequence[JudgedKind]) -> list[WrittenRule]:
    """Return the rules that give the sandbox's level the same roles. Those for one node come first."""
    rules: list[WrittenRule] = []
    aimed = [kind for kind in kinds if kind.role in (Role.LAUNCH, Role.TELEPORT)]
    experiments = Experiments(game) if any(len(kind.kind.things) > 1 for kind in aimed) else None
    for kind in aimed:
        for part in kind.parts():
            reaction = experiments.touch(part) if experiments else kind.judgement.reaction
            if values := _aimed_values(kind.role, reaction):
                rules.append(pattern_for(part.path) | values)
    for kind in kinds:
        values = _role_values(kind)
        patterns = kind.patterns()
        part = kind.parts()[0]
        if (
            kind.role is not Role.CRUMBLE
            and part.is_area
            and any(other.is_solid for other in kind.kind.things[0].parts)
        ):
            patterns = [pattern_for(area.path) for area in kind.parts()]  # Its body stays solid.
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
