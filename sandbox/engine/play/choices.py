"""The roles that a user may give to a kind of thing, each with the rules of the game file that say so."""

import glob
from collections.abc import Sequence
from dataclasses import replace

from sandbox.analysis.reach.result import RoleChoice
from sandbox.engine.play.kinds import JudgedKind, WrittenRule
from sandbox.engine.play.roles import Role
from sandbox.engine.play.things import Part, Thing

_OFFERED = (Role.COLLECTABLE, Role.FINISH, Role.DEATH, Role.CHECKPOINT, Role.NOTHING)


def choices_for(kind: JudgedKind, kinds: Sequence[JudgedKind]) -> tuple[RoleChoice, ...]:
    """Return the roles that a rule can give to one of a level's kinds, and to no other kind."""
    kind = _set_apart(kind, kinds)
    return tuple(RoleChoice(role.value, tuple(_rules(kind, role))) for role in _OFFERED if _can_give(kind, role))


def settling_rule(kind: JudgedKind, kinds: Sequence[JudgedKind]) -> WrittenRule:
    """Return a rule of the game file that would settle an unsure kind in its likeliest way."""
    judgement = kind.judgement
    is_finish = judgement.reaction.ending or (judgement.reaction.texts and not judgement.kept)
    return _rules(_set_apart(kind, kinds), Role.FINISH if is_finish else Role.COLLECTABLE)[0]


def _set_apart(kind: JudgedKind, kinds: Sequence[JudgedKind]) -> JudgedKind:
    """Return a kind whose patterns match no other kind of the same class."""
    namesakes = [other for other in kinds if other.kind.class_name == kind.kind.class_name]
    return replace(kind, is_alone=len(namesakes) == 1)


def _can_give(kind: JudgedKind, role: Role) -> bool:
    """Return whether a rule for this role would hold, and would do no harm."""
    if kind.is_ruled:
        return True
    if role is Role.COLLECTABLE:
        return kind.role is not Role.FINISH  # A marker that was seen to end the level is a finish.
    if role is Role.NOTHING and kind.parts()[0].is_solid:
        # A solid that was seen to give way still crumbles, and one that moves would be made to stand still.
        return kind.role not in (Role.CRUMBLE, Role.NOTHING)
    return True


def _rules(kind: JudgedKind, role: Role) -> list[WrittenRule]:
    values = _values(kind.kind.things[0], kind.parts()[0], role)
    return [pattern | values for pattern in _patterns(kind, role)]


def _patterns(kind: JudgedKind, role: Role) -> list[WrittenRule]:
    """Return patterns for the things, or for just their areas where the rest of each must stay as it is."""
    thing = kind.kind.things[0]
    part = kind.parts()[0]
    has_solid = any(other.is_solid for other in thing.parts)
    if part.is_area and part.path != thing.path and (has_solid or role is Role.NOTHING):
        return [{"keys": {"path": glob.escape(area.path)}} for area in kind.parts()]
    return kind.patterns()


def _values(thing: Thing, part: Part, role: Role) -> WrittenRule:
    if role is Role.COLLECTABLE:
        return {"role": "marker"}
    if role is Role.FINISH:
        return {"role": "marker", "finish": True}
    if role is Role.DEATH:
        return {"role": "kill" if part.is_area else "hazard"}
    if role is Role.CHECKPOINT:
        return {"role": "checkpoint"}
    return {"role": "solid" if _holds_solid(thing, part) else "ignore"}


def _holds_solid(thing: Thing, part: Part) -> bool:
    """Return whether a rule that ignored this part would take a solid body away with it."""
    solids = [other for other in thing.parts if other.is_solid]
    if not part.is_area:
        return bool(solids)
    return any(solid.path.startswith(f"{part.path}/") for solid in solids)
