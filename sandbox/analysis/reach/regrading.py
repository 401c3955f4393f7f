"""The grades of the jumps beside an edit, without a survey or a search, so that they can follow a drag."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sandbox.analysis.reach import config
from sandbox.analysis.reach.attempts import Attempt, attempt
from sandbox.analysis.reach.graph import End, Way
from sandbox.analysis.reach.places import Lip
from sandbox.analysis.reach.result import RegionLink
from sandbox.collector import collector_paused
from sandbox.geometry.vec import around, bounds_of, grown, touching
from sandbox.physics.body import Body
from sandbox.sim.simulation import Simulation


def regraded(sim: Simulation, links: Sequence[RegionLink], built: Mapping[int, Body]) -> list[RegionLink]:
    """`built` has the bodies as they were when the links were proved. Links over movers and volumes stay."""
    now, radius, height = sim.world.bodies, sim.settings.radius, sim.settings.height
    moved = [(old, now[number]) for number, old in built.items() if number in now and now[number] != old]
    changed = [
        body
        for number in {*built, *now}
        if built.get(number) != now.get(number)
        for body in (built.get(number), now.get(number))
    ]
    boxes = [grown(body.bounds(), radius / 4) for body in changed if body]

    def carried(end: End) -> End:
        for old, new in moved:
            if touching(old.bounds(), around(end.foot, radius / 4)):
                was, to, lip = old.transform, new.transform, end.lip
                span = lip and lip.span and (was.carry(lip.span[0], to), was.carry(lip.span[1], to))
                return End(
                    was.carry(end.foot, to),
                    lip and Lip(was.carry(lip.point, to), was.carry_direction(lip.out, to), span),
                )
        return end

    def is_touched(way: Way) -> bool:
        """Whether its run-up, its flight or its landing meets a body that has changed."""
        feet = [*way.path, *(end.foot for end in way.crossing[:2] if end)] + [
            each.point for each in way.leap[:1] if each
        ]
        near = [box for box in boxes if touching(grown(box, height), bounds_of(feet))]
        capsules = ((x - radius, y, z - radius, x + radius, y + height, z + radius) for x, y, z in feet if near)
        return any(touching(box, capsule) for capsule in capsules for box in near)

    def again(link: RegionLink) -> RegionLink:
        if len(link.ways) != 1 or not is_touched(link.ways[0]):
            return link
        crossing = link.ways[0].crossing
        if not (crossing.start and crossing.goal):
            return link
        crossing = crossing._replace(start=carried(crossing.start), goal=carried(crossing.goal), leap=None)
        if not (way := attempt(sim, Attempt((crossing,), seed=config.SEED)).way):
            return replace(link, broken=True)
        return replace(link, kind=way.kind, start=way.path[0], end=way.path[-1], ways=(way,))

    with collector_paused():
        return list(map(again, links))
