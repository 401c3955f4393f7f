"""Finds the place to hang from one point of a ledge, or what is in the way where there is none."""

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
    """The things that leave no room to hang from a ledge."""

    foot: Vec  # of the capsule that would hang nearest
    points: list[tuple[Vec, int]]  # where something is in the way, and of which body


def find_standoff(space: CapsuleQueries, settings: Settings, point: Vec, out: Vec) -> float | None:
    """Return how far out from a point the nearest place to hang is, or None if there is none."""
    standoff, most = standoffs(settings)
    for _ in range(_MAX_TRIES):
        foot = hanging_foot(point, out, settings, standoff)
        inside = space.contacts(foot, -OVERLAP)
        if not inside and not _in_the_way(space, settings, point, out, standoff):
            return standoff
        if standoff >= most:
            break
        # Each piece blocks one range of standoffs, and a cast inward from the greatest finds where that ends.
        furthest = hanging_foot(point, out, settings, most)
        room = most - standoff
        if any(contact.obstacle.contact(furthest, -OVERLAP) for contact in inside):
            break
        casts = [contact.obstacle.cast(furthest, scale(out, -1.0), room) for contact in inside]
        range_ends = [most - travelled for travelled in casts if travelled is not None]
        clear = max(range_ends, default=standoff + PAST_A_SHEET)
        standoff = min(most, max(clear, standoff + OVERLAP))
    return None


def _in_the_way(space: CapsuleQueries, settings: Settings, point: Vec, out: Vec, standoff: float) -> RayHit | None:
    """Return what cuts the way from the hands out to the capsule's axis, or from there down to its crown."""
    hands = raised(point, hook_height(settings))
    hit = space.ray(hands, out, standoff)
    above_crown = hook_height(settings) + settings.hand_height - settings.height
    if hit is None and above_crown > 0:
        return space.ray(advance(hands, out, standoff), DOWN, above_crown)
    return hit


def obstruction(space: CapsuleQueries, settings: Settings, ledge: Ledge) -> Obstruction | None:
    """Return what is in the way at the middle of a ledge that has no room for the capsule or the fingers."""
    if ledge.verdict not in (KindReason.NO_ROOM, KindReason.NO_FINGERS):
        return None
    middle = lerp(ledge.a, ledge.b, 0.5)
    foot = hanging_foot(middle, ledge.edge.out, settings)
    points = []
    if ledge.verdict is KindReason.NO_FINGERS:
        inward = scale(ledge.normal, -1.0)
        hits = [
            space.ray(raised(middle, 2 * SHORTEST), UP, FINGERS),
            space.ray(raised(middle, FINGERS), inward, 2 * FINGERS),
        ]
    else:
        points = [(contact.point, contact.body) for contact in space.contacts(foot, 0.0)]
        least_standoff, _ = standoffs(settings)
        hits = [_in_the_way(space, settings, middle, ledge.edge.out, least_standoff)]
        # Where a piece runs right through the capsule, it is best shown where it crosses the axis.
        crossing = space.ray(raised(foot, settings.height), DOWN, settings.height)
        if crossing:
            points = [(point, body) for point, body in points if body != crossing.piece.body.id]
            points.insert(0, (crossing.point, crossing.piece.body.id))
    return Obstruction(foot, points + [(hit.point, hit.piece.body.id) for hit in hits if hit])
