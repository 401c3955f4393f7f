"""A change to a level, as plain data."""

from dataclasses import dataclass

from sandbox.edges.model import Rule
from sandbox.level.marker import Marker
from sandbox.level.model import Dismissal, Level, Npc, Spawn
from sandbox.physics.body import Body
from sandbox.settings import Settings


@dataclass(frozen=True, slots=True)
class Edit:
    """A change to a running level. It states results, not differences, so it means the same whenever applied."""

    put: tuple[Body, ...] = ()  # added, or replacing the body with the same id
    remove: tuple[int, ...] = ()
    settings: Settings | None = None
    rule: Rule | None = None
    spawn: Spawn | None = None
    markers: tuple[Marker, ...] | None = None
    npcs: tuple[Npc, ...] | None = None
    place: Spawn | None = None  # where to put the player
    restart: bool = False  # the movers and the flags start again as at the first tick
    dismissed: tuple[Dismissal, ...] | None = None


def edit_between(old: Level, new: Level) -> Edit:
    """The edit that makes one level into another."""
    before, after = {body.id: body for body in old.contents}, {body.id for body in new.contents}
    return Edit(
        tuple(body for body in new.contents if before.get(body.id) is not body and before.get(body.id) != body),
        tuple(number for number in before if number not in after),
        None if new.settings == old.settings else new.settings,
        None,
        None if new.spawn == old.spawn else new.spawn,
        None if new.markers == old.markers else new.markers,
        None if new.npcs == old.npcs else new.npcs,
        dismissed=None if new.dismissed == old.dismissed else new.dismissed,
    )
