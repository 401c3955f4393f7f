"""Applies one tick of the movers to a capsule: one may carry it, and the others push it."""

import math

from sandbox.geometry.vec import DOWN, Bounds, Vec, advance, around, dot, grown, raised, sub, touching, union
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
    """The outcome of one tick of the movers for one capsule."""

    foot: Vec
    crushed: bool
    pushers: tuple[int, ...]  # the movers that touched it, the carrier first


def ride(
    space: CapsuleQueries, poses: MoverPoses, start: Vec, floor: Support | None, carrier: int | None
) -> CarryResult | None:
    """Return where the movers carry and push the capsule, or None if no mover that moved touches it."""
    radius, height = space.size
    goal = start
    moved: dict[int, tuple[Pose, Pose]] = {}
    pushers = []
    if carrier is not None and carrier in poses.world.movers:
        was = poses.earlier(carrier)
        now = poses.pose(carrier)
        if was.transform != now.transform and now.present:
            goal = was.transform.carry(start, now.transform)
            moved[carrier] = was, now
    x, y, z = start
    reach = radius + math.dist(start, goal) + OVERLAP
    box = (x - reach, y + radius - reach, z - reach, x + reach, y + height - radius + reach, z + reach)
    for mover in poses.world.movers.touching(box):
        was = poses.earlier(mover)
        now = poses.pose(mover)
        if was is not now and _swept_through(was, now, box, radius):
            moved[mover] = was, now
    if not moved:
        return None

    space.leave_out(moved)
    foot = slide_3d(space, start, goal, radius / 2) if goal != start else start
    if carrier is not None and carrier in moved:
        pushers.append(carrier)
    crushed = floor is not None and goal[1] - foot[1] > radius
    for mover, (was, now) in moved.items():
        if mover == carrier:
            continue
        push = push_of(space.size, start, foot, Change(was.body, now.body, was.pieces, ()))
        if push:
            goal = advance(foot, push.direction, push.distance)
            foot = slide_3d(space, foot, goal, radius / 2)
            shortfall = dot(sub(goal, foot), push.direction)
            crushed = crushed or shortfall > radius
            pushers.append(mover)
    space.leave_out(())

    if not crushed and not space.fits(foot, OVERLAP):
        pushers += [contact.body for contact in space.contacts(foot, -OVERLAP) if contact.body in moved]
        free_place = resolve_overlap(space, foot, max(radius, 2 * math.dist(start, foot)))
        crushed = free_place is None
        foot = free_place or foot
    return CarryResult(foot, crushed, tuple(dict.fromkeys(pushers))) if pushers else None


def _swept_through(was: Pose, now: Pose, box: Bounds, radius: float) -> bool:
    """Return whether a mover may have passed through a box on its way between two poses."""
    if was.transform == now.transform or not (was.present and now.present):
        return False
    # A corner that turns bulges out between its two places.
    bulge = 0.0 if was.transform.rotation == now.transform.rotation else radius
    return touching(grown(union((was.bounds, now.bounds)), bulge), box)


def leave_rim(
    space: CapsuleQueries, settings: Settings, poses: MoverPoses, foot: Vec, rim: Support
) -> tuple[Vec, Support | None]:
    """Return the foot and support of a capsule on a rim, once the tread in front of the rim may have moved.

    A rim bears the capsule only because of that tread. The capsule goes down with a tread that sinks, and falls if
    the tread has gone.
    """
    depth = settings.step_height + 2 * settings.radius
    moved = [mover for mover in poses.world.movers.touching(around(foot, depth)) if poses.has_moved(mover)]
    if not moved or moved == [rim.body]:
        return foot, rim
    hit = space.ray(raised(foot, settings.radius), DOWN, depth)
    tread = hit.piece.body.id if hit else rim.body
    if tread != rim.body and tread in moved and poses.rise(tread) < 0:
        landed = slip_down_to(space, settings, foot, tread)
        if landed:
            return landed
    if rim.slipping or find_support(space, settings, foot, rim.anchor):
        return foot, rim
    return foot, None
