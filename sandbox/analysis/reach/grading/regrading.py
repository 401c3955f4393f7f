"""The grades of the jumps beside an edit, without a survey or a search, so that they can follow a drag."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import aim
from sandbox.analysis.reach.actions.envelope import envelope_of
from sandbox.analysis.reach.actions.sight import wall_depth
from sandbox.analysis.reach.grading.slack import LEAST_SHORTFALL, shortfall
from sandbox.analysis.reach.result import ReachMap, RegionLink
from sandbox.analysis.reach.search.attempts import QUICK_TRY, THOROUGH_TRY, Attempt, attempt
from sandbox.analysis.reach.search.graph import Crossing, End
from sandbox.analysis.reach.survey.places import Lip
from sandbox.collector import collector_paused
from sandbox.geometry.vec import (
    Bounds,
    Vec,
    advance,
    around,
    bounds_of,
    grown,
    horizontal,
    horizontal_distance,
    raised,
    scale,
    sub,
    touching,
    unit,
    vec,
)
from sandbox.physics.body import Body, Box
from sandbox.settings import Settings
from sandbox.sim.simulation import Simulation

Changes = Sequence[tuple[Body | None, Body | None]]  # each body as it was when the links were proved, and as it is

_CONTACT = 0.25  # radii within which a body counts as touching the capsule or its foot
_NO_REGION = -1  # stands for the regions of a jump that no search has proved


def crossing_of(link: RegionLink) -> Crossing | None:
    """Return a link's crossing, or None if it cannot be tried by itself, as over a mover or through a volume."""
    crossing = link.ways[0].crossing if len(link.ways) == 1 else link.crossing
    if crossing and crossing.start and crossing.goal:
        return crossing
    return None


def reach_of(link: RegionLink, settings: Settings) -> Bounds:
    """Return the box outside which no edit bears on a link."""
    x0, y0, z0, x1, y1, z1 = grown(bounds_of(_feet(link)), 2 * settings.radius)
    return x0, y0, z0, x1, y1 + settings.height, z1


def _feet(link: RegionLink) -> list[Vec]:
    """Return the points that the foot passes in a link's run-ups, flights and landings."""
    feet = [link.start, link.end]
    crossing = crossing_of(link)
    if crossing:
        feet += [end.foot for end in (crossing.start, crossing.goal) if end]
    for way in link.ways:
        feet += way.path
        if way.leap.start:
            feet.append(way.leap.start.point)
    return feet


def regraded(sim: Simulation, links: Sequence[RegionLink], changes: Changes) -> list[RegionLink]:
    """Return the links with those that the changes touch tried again. The others are the very same objects."""
    contact = sim.settings.radius * _CONTACT
    changed_boxes = [grown(body.bounds(), contact) for change in changes for body in change if body]

    def regrade(link: RegionLink) -> RegionLink:
        crossing = crossing_of(link)
        if not (crossing and crossing.start and crossing.goal and _is_touched(link, changed_boxes, sim.settings)):
            return link
        start = _carry_end(crossing.start, changes, contact)
        goal = _carry_end(crossing.goal, changes, contact)
        return _try_again(sim, link, crossing._replace(start=start, goal=goal, leap=None))

    with collector_paused():
        return [regrade(link) for link in links]


def _is_touched(link: RegionLink, changed_boxes: Sequence[Bounds], settings: Settings) -> bool:
    """Return whether a link's run-up, its flight or its landing meets a body that has changed."""
    link_box = reach_of(link, settings)
    near_boxes = [box for box in changed_boxes if touching(box, link_box)]
    if not near_boxes:
        return False
    if link.broken:
        return True
    radius = settings.radius
    height = settings.height
    capsules = ((x - radius, y, z - radius, x + radius, y + height, z + radius) for x, y, z in _feet(link))
    return any(touching(box, capsule) for capsule in capsules for box in near_boxes)


def _carry_end(end: End, changes: Changes, contact: float) -> End:
    """Return an end of a crossing, moved along with the first changed body that it stood on."""
    for old, new in changes:
        if old and new and touching(old.bounds(), around(end.foot, contact)):
            lip = _carry_lip(end.lip, old, new) if end.lip else None
            return End(_carry_point(end.foot, old, new), lip)
    return end


def _carry_lip(lip: Lip, old: Body, new: Body) -> Lip:
    span = None
    if lip.span:
        first, last = lip.span
        span = (_carry_point(first, old, new), _carry_point(last, old, new))
    out = old.transform.carry_direction(lip.out, new.transform)
    return Lip(_carry_point(lip.point, old, new), out, span)


def _carry_point(point: Vec, old: Body, new: Body) -> Vec:
    """Return where a point of a body is after an edit. On a resized box it stays as far from its nearest faces."""
    if not (isinstance(old.shape, Box) and isinstance(new.shape, Box) and old.shape != new.shape):
        return old.transform.carry(point, new.transform)
    local = old.transform.unturn(sub(point, old.transform.position))
    resized = []
    for coordinate, old_size, new_size in zip(local, old.shape.size, new.shape.size):
        from_middle = max(0.0, abs(coordinate) + (new_size - old_size) / 2)
        resized.append(math.copysign(from_middle, coordinate))
    return new.transform.apply(vec(resized))


def _try_again(sim: Simulation, link: RegionLink, crossing: Crossing) -> RegionLink:
    """Return a link after a quick try. If that fails though the jump seems in range, a thorough one follows."""
    assert crossing.start and crossing.goal
    failed = RegionLink(
        source=link.source,
        target=link.target,
        kind=link.kind,
        start=crossing.start.foot,
        end=crossing.goal.foot,
        broken=True,
        crossing=crossing,
    )
    for depth in (QUICK_TRY, THOROUGH_TRY):
        way = attempt(sim, Attempt((crossing,), depth, config.SEED, slack=False)).way
        if way:
            return RegionLink(link.source, link.target, way.kind, start=way.path[0], end=way.path[-1], ways=(way,))
        envelope = envelope_of(sim.settings, sim.moves)
        aimed = aim(sim.character("pilot", sim.spawn), envelope, crossing, 0.0)
        if not aimed:
            break
        takeoff = raised(advance(aimed.edge, aimed.ahead, -aimed.gap), -aimed.rise)
        failed = replace(failed, start=takeoff, end=aimed.edge)
        wall = wall_depth(sim.world, aimed.edge, aimed.out, sim.settings.radius)
        short_by = shortfall(envelope, aimed.gap, aimed.rise, wall)
        if 0 < short_by < math.inf:
            # It is the height that is to blame if a much narrower gap would fail too.
            narrower_gap = aimed.gap - short_by - config.INSIDE
            too_high = aimed.rise > 0 and shortfall(envelope, narrower_gap, aimed.rise, wall) > 0
            return replace(failed, short_by=max(short_by, LEAST_SHORTFALL), too_high=too_high)
    if link.broken or link.window:
        return failed
    # A drop that something now blocks is no news, so it is only left without a way.
    return replace(failed, broken=False)


def with_missed_jumps(reach_map: ReachMap, earlier: Sequence[RegionLink], settings: Settings) -> list[RegionLink]:
    """Return a search's links, and the jumps that are only just impossible, which a drag may mend.

    Those are the ones that an edit broke, and the ones that are to blame for a marker with no route.
    """
    links = list(reach_map.links)
    near = config.NEARLY * settings.height
    missed_jumps = [link for link in earlier if link.broken and link.short_by and link.short_by < near]
    missed_jumps += _blamed_jumps(reach_map, settings)
    for missed in missed_jumps:
        jumps = (link for link in links if link.broken or link.window)
        if not any(_distance_between(missed, jump) < near for jump in jumps):
            links.append(missed)
    return links


def _distance_between(link: RegionLink, other: RegionLink) -> float:
    """Return how far apart two links start or end, whichever is more."""
    return max(math.dist(link.start, other.start), math.dist(link.end, other.end))


def _blamed_jumps(reach_map: ReachMap, settings: Settings) -> Iterator[RegionLink]:
    """Yield a broken link for each jump that is to blame for a marker with no route."""
    for marker_reach in reach_map.markers:
        if not marker_reach.blocked_at:
            continue
        start, end = marker_reach.blocked_at
        ends_at_a_ledge = math.dist(end, marker_reach.marker.position) > config.INSIDE
        yield RegionLink(
            source=_NO_REGION,
            target=_NO_REGION,
            kind="jump",
            start=start,
            end=end,
            broken=True,
            crossing=_crossing_between(start, end, settings) if ends_at_a_ledge else None,
            short_by=marker_reach.short_by,
            too_high=end[1] - start[1] > horizontal_distance(start, end),
        )


def _crossing_between(start: Vec, end: Vec, settings: Settings) -> Crossing | None:
    """Return the crossing between two ledges that face each other, or None if one is straight above the other."""
    ahead = unit(horizontal(sub(end, start)))
    if not any(ahead):
        return None
    back = scale(ahead, -1.0)
    return Crossing(
        start=End(advance(start, back, settings.radius), Lip(start, ahead)),
        goal=End(advance(end, ahead, settings.radius), Lip(end, back)),
    )
