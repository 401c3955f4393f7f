"""The place to hang from one point of a ledge, and what is in the way where there is none."""

from sandbox.edges.hanging import hanging_foot, standoffs
from sandbox.edges.kinds import FINGERS
from sandbox.edges.model import SHORTEST, KindReason, Ledge
from sandbox.edges.solid import hook_height
from sandbox.geometry.vec import DOWN, UP, Vec, advance, lerp, raised, scale
from sandbox.kcc.tolerances import OVERLAP, PAST_A_SHEET
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.world import RayHit
from sandbox.records import tick_record
from sandbox.settings import Settings

_MAX_TRIES = 64


@tick_record
class Obstruction:
    foot: Vec  # of the capsule that would hang nearest
    points: list[tuple[Vec, int]]  # where something is in the way, and of which body


def find_standoff(space: CapsuleQueries, settings: Settings, point: Vec, out: Vec) -> float | None:
    """How far out from a point the nearest place to hang is, or None if there is none."""
    standoff, most = standoffs(settings)
    for _ in range(_MAX_TRIES):
        foot = hanging_foot(point, out, settings, standoff)
        inside = space.contacts(foot, -OVERLAP)
        if not inside and not _in_the_way(space, settings, point, out, standoff):
            return standoff
        if standoff >= most:
            break
        # Each piece blocks one range of standoffs, and a cast inward from the greatest finds where that ends.
        furthest, room = hanging_foot(point, out, settings, most), most - standoff
        if any(contact.obstacle.contact(furthest, -OVERLAP) for contact in inside):
            break
        casts = [contact.obstacle.cast(furthest, scale(out, -1.0), room) for contact in inside]
        clear = max(
            (most - travelled for travelled in casts if travelled is not None), default=standoff + PAST_A_SHEET
        )
        standoff = min(most, max(clear, standoff + OVERLAP))
    return None


def _in_the_way(space: CapsuleQueries, settings: Settings, point: Vec, out: Vec, standoff: float) -> RayHit | None:
    """What cuts the way from the hands out to the capsule's axis, or from there down to its crown."""
    hands = raised(point, hook_height(settings))
    above = hook_height(settings) + settings.hand_height - settings.height
    return space.ray(hands, out, standoff) or (
        space.ray(advance(hands, out, standoff), DOWN, above) if above > 0 else None
    )


def obstruction(space: CapsuleQueries, settings: Settings, ledge: Ledge) -> Obstruction | None:
    """For a ledge that has no room for the capsule or the fingers, what is in the way at its middle."""
    if ledge.verdict not in (KindReason.NO_ROOM, KindReason.NO_FINGERS):
        return None
    point, out = lerp(ledge.a, ledge.b, 0.5), ledge.edge.out
    foot, points = hanging_foot(point, out, settings), []
    if ledge.verdict is KindReason.NO_FINGERS:
        inward = scale(ledge.normal, -1.0)
        hits = [
            space.ray(raised(point, 2 * SHORTEST), UP, FINGERS),
            space.ray(raised(point, FINGERS), inward, 2 * FINGERS),
        ]
    else:
        points = [(contact.point, contact.body) for contact in space.contacts(foot, 0.0)]
        hits = [_in_the_way(space, settings, point, out, standoffs(settings)[0])]
        # Where a piece runs right through the capsule, it is best shown where it crosses the axis.
        if cut := space.ray(raised(foot, settings.height), DOWN, settings.height):
            points = [(cut.point, cut.piece.body.id), *(each for each in points if each[1] != cut.piece.body.id)]
    return Obstruction(foot, points + [(hit.point, hit.piece.body.id) for hit in hits if hit])
