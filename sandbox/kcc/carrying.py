"""What one tick of the movers does to a capsule: one may carry it, and the others push it."""

import math

from sandbox.geometry.vec import DOWN, Vec, advance, around, dot, grown, raised, sub, touching, union
from sandbox.kcc.depenetration import push_of, resolve_overlap
from sandbox.kcc.record import Support
from sandbox.kcc.slide import slide_3d
from sandbox.kcc.support import find_support, slip_down_to
from sandbox.kcc.tolerances import OVERLAP
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.mover_poses import MoverPoses, Pose
from sandbox.physics.world import Change
from sandbox.records import tick_record
from sandbox.settings import Settings


@tick_record
class CarryResult:
    foot: Vec
    crushed: bool
    pushers: tuple[int, ...]  # the movers that touched it, the carrier first


def ride(
    space: CapsuleQueries, poses: MoverPoses, start: Vec, floor: Support | None, carrier: int | None
) -> CarryResult | None:
    """Where the capsule is once the movers have moved. None if no mover that moved is within its reach."""
    (radius, height), movers = space.size, poses.world.movers
    goal, moved = start, dict[int, tuple[Pose, Pose]]()
    if carrier is not None and carrier in movers:
        was, now = poses.earlier(carrier), poses.pose(carrier)
        if was.transform != now.transform and now.present:
            goal, moved[carrier] = was.transform.carry(start, now.transform), (was, now)
    (x, y, z), wide = start, radius + math.dist(start, goal) + OVERLAP
    box = (x - wide, y + radius - wide, z - wide, x + wide, y + height - radius + wide, z + wide)
    for number in movers.touching(box):
        was, now = poses.earlier(number), poses.pose(number)
        if was is not now and was.transform != now.transform and was.present and now.present:
            # A corner that turns bulges out between its two places.
            bulge = 0.0 if was.transform.rotation == now.transform.rotation else radius
            if touching(grown(union((was.bounds, now.bounds)), bulge), box):
                moved[number] = was, now
    if not moved:
        return None
    space.leave_out(moved)
    foot = slide_3d(space, start, goal, radius / 2) if goal != start else start
    pushers = [carrier] if carrier is not None and carrier in moved else []
    crushed = bool(floor) and goal[1] - foot[1] > radius
    for number, (was, now) in moved.items():
        if number != carrier and (
            push := push_of(space.size, start, foot, Change(was.body, now.body, was.pieces, ()))
        ):
            goal = advance(foot, *push)
            foot = slide_3d(space, foot, goal, radius / 2)
            crushed |= dot(sub(goal, foot), push[0]) > radius
            pushers.append(number)
    space.leave_out(())
    if not crushed and not space.fits(foot, OVERLAP):
        pushers += [contact.body for contact in space.contacts(foot, -OVERLAP) if contact.body in moved]
        free = resolve_overlap(space, foot, max(radius, 2 * math.dist(start, foot)))
        foot, crushed = free or foot, free is None
    return CarryResult(foot, crushed, tuple(dict.fromkeys(pushers))) if pushers else None


def leave_rim(
    space: CapsuleQueries, settings: Settings, poses: MoverPoses, foot: Vec, rim: Support
) -> tuple[Vec, Support | None]:
    """A rim bears the capsule only because of the tread in front of it, and that may be a mover's.

    The capsule goes down with a tread that sinks, and falls if the tread has gone.
    """
    depth = settings.step_height + 2 * settings.radius
    moved = [number for number in poses.world.movers.touching(around(foot, depth)) if poses.has_moved(number)]
    if not moved or moved == [rim.body]:
        return foot, rim
    hit = space.ray(raised(foot, settings.radius), DOWN, depth)
    if hit and (tread := hit.piece.body.id) in moved and tread != rim.body:
        sank = poses.pose(tread).transform.position[1] < poses.earlier(tread).transform.position[1]
        if sank and (landed := slip_down_to(space, settings, foot, tread)):
            return landed
    return foot, rim if rim.slipping or find_support(space, settings, foot, rim.anchor) else None
