"""The grades of the jumps beside an edit, without a survey or a search, so that they can follow a drag."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import aim
from sandbox.analysis.reach.actions.envelope import envelope_of
from sandbox.analysis.reach.actions.sight import wall_depth
from sandbox.analysis.reach.grading.slack import shortfall
from sandbox.analysis.reach.result import ReachMap, RegionLink
from sandbox.analysis.reach.search.attempts import Attempt, attempt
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


def crossing_of(link: RegionLink) -> Crossing | None:
    """None for a link that cannot be tried by itself, such as one over a mover or through a volume."""
    crossing = link.ways[0].crossing if len(link.ways) == 1 else link.crossing
    return crossing if crossing and crossing.start and crossing.goal else None


def _feet(link: RegionLink) -> list[Vec]:
    crossing = crossing_of(link)
    ends = [end.foot for end in crossing[:2] if end] if crossing else []
    return [
        link.start,
        link.end,
        *ends,
        *(p for way in link.ways for p in (*way.path, *(e.point for e in way.leap[:1] if e))),
    ]


def reach_of(link: RegionLink, settings: Settings) -> Bounds:
    """The box outside which no edit bears on a link."""
    x0, y0, z0, x1, y1, z1 = grown(bounds_of(_feet(link)), 2 * settings.radius)
    return x0, y0, z0, x1, y1 + settings.height, z1


def regraded(sim: Simulation, links: Sequence[RegionLink], changes: Changes) -> list[RegionLink]:
    radius, height = sim.settings.radius, sim.settings.height
    boxes = [grown(body.bounds(), radius / 4) for pair in changes for body in pair if body]

    def carried(end: End) -> End:
        for old, new in changes:
            if old and new and touching(old.bounds(), around(end.foot, radius / 4)):
                lip = end.lip
                span = lip and lip.span and (_carry(lip.span[0], old, new), _carry(lip.span[1], old, new))
                out = lip and old.transform.carry_direction(lip.out, new.transform)
                return End(_carry(end.foot, old, new), lip and out and Lip(_carry(lip.point, old, new), out, span))
        return end

    def is_touched(link: RegionLink) -> bool:
        """Whether its run-up, its flight or its landing meets a body that has changed."""
        near = [box for box in boxes if touching(box, reach_of(link, sim.settings))]
        capsules = ((x - radius, y, z - radius, x + radius, y + height, z + radius) for x, y, z in _feet(link))
        return bool(near) and (link.broken or any(touching(box, capsule) for capsule in capsules for box in near))

    def again(link: RegionLink) -> RegionLink:
        crossing = crossing_of(link)
        if not (crossing and crossing.start and crossing.goal and is_touched(link)):
            return link
        return _tried(
            sim, link, crossing._replace(start=carried(crossing.start), goal=carried(crossing.goal), leap=None)
        )

    with collector_paused():
        return list(map(again, links))


def _carry(point: Vec, old: Body, new: Body) -> Vec:
    """A point of a box that has been resized stays as far from the faces that are nearest to it."""
    if isinstance(old.shape, Box) and isinstance(new.shape, Box) and old.shape != new.shape:
        local = old.transform.unturn(sub(point, old.transform.position))
        sizes = zip(local, old.shape.size, new.shape.size)
        return new.transform.apply(
            vec(math.copysign(1, at) * max(0.0, abs(at) + (now - was) / 2) for at, was, now in sizes)
        )
    return old.transform.carry(point, new.transform)


def _tried(sim: Simulation, link: RegionLink, crossing: Crossing) -> RegionLink:
    """A quick try. If that fails though the jump seems to be in range, a thorough one follows."""
    assert crossing.start and crossing.goal
    failed = RegionLink(
        link.source, link.target, link.kind, crossing.start.foot, crossing.goal.foot, (), True, crossing
    )
    for depth in (0, 1):
        if way := attempt(sim, Attempt((crossing,), depth, config.SEED, slack=False)).way:
            return RegionLink(link.source, link.target, way.kind, way.path[0], way.path[-1], (way,))
        envelope = envelope_of(sim.settings, sim.moves)
        if not (aimed := aim(sim.character("pilot", sim.spawn), envelope, crossing, 0.0)):
            break
        wall = wall_depth(sim.world, aimed.edge, aimed.out, sim.settings.radius)
        failed = replace(
            failed, start=raised(advance(aimed.edge, aimed.ahead, -aimed.gap), -aimed.rise), end=aimed.edge
        )
        if 0 < (short := shortfall(envelope, aimed.gap, aimed.rise, wall)) < math.inf:
            high = aimed.rise > 0 and shortfall(envelope, aimed.gap - short - config.INSIDE, aimed.rise, wall) > 0
            return replace(failed, short_by=max(short, 0.01), too_high=high)
    # A drop that something now blocks is no news, so it is only left without a way.
    return failed if link.broken or link.window else replace(failed, broken=False)


def with_missed_jumps(found: ReachMap, earlier: Sequence[RegionLink], settings: Settings) -> list[RegionLink]:
    """A search's links, and the jumps that are only just impossible, which a drag may mend.

    Those are the ones that an edit broke, and the ones that are to blame for a marker with no route.
    """
    links, near = list(found.links), config.NEARLY * settings.height
    for link in (
        *(each for each in earlier if each.broken and (each.short_by or near) < near),
        *_blamed(found, settings),
    ):
        if not any(
            max(math.dist(link.start, e.start), math.dist(link.end, e.end)) < near
            for e in links
            if e.broken or e.window
        ):
            links.append(link)
    return links


def _blamed(found: ReachMap, settings: Settings) -> Iterator[RegionLink]:
    for each in found.markers:
        if each.blocked_at:
            start, end = each.blocked_at
            ahead, crossing = unit(horizontal(sub(end, start))), None
            if any(ahead) and math.dist(end, each.marker.position) > config.INSIDE:
                back = scale(ahead, -1.0)
                crossing = Crossing(
                    End(advance(start, back, settings.radius), Lip(start, ahead)),
                    End(advance(end, ahead, settings.radius), Lip(end, back)),
                )
            high = end[1] - start[1] > math.dist(start[::2], end[::2])
            yield RegionLink(-1, -1, "jump", start, end, (), True, crossing, each.short_by, high)
