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
    """Return the edit that makes one level into another."""
    old_bodies = {body.id: body for body in old.contents}
    new_ids = {body.id for body in new.contents}
    put = []
    for body in new.contents:
        old_body = old_bodies.get(body.id)
        if old_body is not body and old_body != body:  # Most are the same object, which is quicker to test.
            put.append(body)
    return Edit(
        put=tuple(put),
        remove=tuple(body_id for body_id in old_bodies if body_id not in new_ids),
        settings=None if new.settings == old.settings else new.settings,
        spawn=None if new.spawn == old.spawn else new.spawn,
        markers=None if new.markers == old.markers else new.markers,
        npcs=None if new.npcs == old.npcs else new.npcs,
        dismissed=None if new.dismissed == old.dismissed else new.dismissed,
    )
