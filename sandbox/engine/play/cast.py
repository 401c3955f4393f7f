"""Sorts a level's judged things by what a search and a proof do with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sandbox.analysis.explore.seam import Goal
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.roles import Role
from sandbox.engine.play.things import Part, Thing
from sandbox.engine.session import Answer
from sandbox.geometry.vec import horizontal, norm

_SAFE_SHARE = 0.4  # of the time in which a floor gives way, for which a search may stand on it
_LEAST_BOOST = 2.5  # m/s
_BRIEFEST_STAND = 0.07  # seconds


@dataclass(frozen=True, eq=False)
class Member:
    """One thing, with the part of it that acts."""

    thing: Thing
    part: Part
    kind: JudgedKind


class Cast:
    """Every thing of a level that has been judged, by the index of the part that acts."""

    def __init__(self, kinds: Sequence[JudgedKind]) -> None:
        members = [
            Member(thing, part, kind) for kind in kinds for thing, part in zip(kind.kind.things, kind.parts())
        ]
        self.members = {
            member.part.index: member for member in sorted(members, key=lambda member: member.part.index)
        }
        self._judgements = {part.index: member.kind.judgement for member in members for part in member.thing.parts}

    def of(self, *roles: Role) -> list[Member]:
        """Return the things that have any of some roles, in the order of the scene."""
        return [member for member in self.members.values() if member.kind.role in roles]

    def indices(self, *roles: Role) -> list[int]:
        """Return the indices of the parts that act, of the things that have any of some roles."""
        return [member.part.index for member in self.of(*roles)]

    def all_indices(self, *roles: Role) -> list[int]:
        """Return the indices of all the parts of the things that have any of some roles."""
        return [part.index for member in self.of(*roles) for part in member.thing.parts]

    def goals(self) -> list[Goal]:
        """Return what the explorer must get to: the markers, and the switches that may open a way."""
        return [member.part.goal() for member in self.of(Role.COLLECTABLE, Role.FINISH, Role.SWITCH)]

    def finishes(self) -> dict[int, frozenset[int]]:
        """Return each finish, with the collectables that it may be waiting for."""
        collectables = frozenset(self.indices(Role.COLLECTABLE))
        finishes = {}
        for member in self.of(Role.FINISH):
            finishes[member.part.index] = collectables if member.kind.judgement.needs_all else frozenset()
        return finishes

    def lifts(self) -> list[Part]:
        """Return the bodies of the platforms that set off when they are stood on."""
        things = [member.thing for member in self.members.values() if member.kind.judgement.is_lift]
        return [part for thing in things for part in thing.parts if part.is_solid]

    def doors(self) -> list[int]:
        """Return the doors that the player can open. A search leaves them out, and a proof opens them."""
        return [index for index, member in self.members.items() if member.kind.judgement.is_door]

    def aids(self) -> list[Goal]:
        """Return what may carry the player on: pads, teleporters, lifts, crumbling floors, refills and ladders."""
        props = [member for member in self.of(Role.NOTHING) if _may_help(member)]
        enemies = self.enemies()
        pads = [member for member in self.of(Role.LAUNCH, Role.TELEPORT) if member.part.index not in enemies]
        aids = [_as_pad(member) for member in pads]
        aids += [replace(part.floor(), is_lift=True) for part in self.lifts()]
        aids += [replace(member.part.goal(), is_doubtful=True) for member in props]
        return aids + [member.part.floor() for member in self.of(Role.CRUMBLE) if not member.part.is_area]

    def refills(self) -> list[int]:
        """Return the things that a touch uses up for a while, and that then come back."""
        return [member.part.index for member in self.of(Role.NOTHING) if member.kind.judgement.reaction.comes_back]

    def enemies(self) -> list[int]:
        """Return the enemies. A search leaves them out, and a proof must get past them."""
        enemies = []
        for member in self.of(Role.DEATH, Role.LAUNCH, Role.NOTHING):
            parts = member.thing.parts
            hunts = any(part.is_character for part in parts) and any(part.is_area for part in parts)
            is_deadly = member.kind.role is Role.DEATH
            if hunts or (is_deadly and any(part.is_character or part.is_loose for part in parts)):
                enemies.append(member.part.index)
        return enemies

    def lookout_targets(self, is_proving: bool) -> list[Answer]:
        """Return the things whose touch the agent is to report, each with what shows that the game has taken it."""
        uses = dict.fromkeys(self.indices(Role.COLLECTABLE, Role.SWITCH), "goal")
        uses |= dict.fromkeys(self.indices(Role.FINISH), "finish")
        uses |= {aid.thing: "aid" for aid in self.aids()}
        if is_proving:
            uses |= dict.fromkeys(self.doors(), "door")
        # In a proof, what is deadly is left to the game, which may let the player stamp on an enemy.
        enemies = self.enemies()
        uses |= {index: "death" for index in self.indices(Role.DEATH) if index not in enemies}
        targets = []
        for index, use in uses.items():
            judgement = self._judgements[index]
            is_counted = is_proving and judgement.role is Role.COLLECTABLE
            signs = judgement.signs if is_counted else ()
            lasts = 0.0
            if judgement.role is Role.CRUMBLE and not is_proving:
                sunk_after = judgement.reaction.sunk_after or 0.0
                lasts = max(_SAFE_SHARE * sunk_after, _BRIEFEST_STAND)
            kept = judgement.kept if is_counted else ()
            targets.append(
                {
                    "index": index,
                    "use": use,
                    "signs": signs,
                    "kept": kept,
                    "lasts": lasts,
                    "button": judgement.button,
                }
            )
        return targets


def _may_help(member: Member) -> bool:
    """Return whether a thing that has no role might be a refill or a ladder. A sign that stays as it is cannot."""
    is_sign = member.thing.has_text and not member.kind.judgement.reaction.comes_back
    return not is_sign and all(part.is_area for part in member.thing.parts)


def _as_pad(member: Member) -> Goal:
    judgement = member.kind.judgement
    thrown = judgement.reaction.thrown
    # Others of its kind may be tilted, so only half of the upward speed that was seen is sure.
    lift_speed = max(thrown[1], 0.0) / 2 if thrown else 0.0
    is_booster = thrown is not None and norm(horizontal(thrown)) > _LEAST_BOOST
    return replace(
        member.part.goal(), lift_speed=lift_speed, is_booster=is_booster, has_button=bool(judgement.button)
    )
