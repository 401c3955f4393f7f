"""Ground with no way back, and the blind leaps that look for ways in and out which no proposal names."""

import math
from collections.abc import Collection

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot
from sandbox.analysis.reach.actions.envelope import Envelope
from sandbox.analysis.reach.search.graph import Crossing, End, Graph, Node
from sandbox.analysis.reach.search.spots import Spots
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.geometry.vec import Vec, centre_of, from_heading, horizontal, sub, unit
from sandbox.sim.simulation import Simulation


def probes(spots: Spots, node: Node) -> tuple[Crossing, ...]:
    """Steps off a region's ledges. Only those over a steep face are played, since that may end in a wedge."""
    found = {}
    for row in (spots.rows[at] for at in spots.of(node).tolist() if spots.lipped[at]):
        key = tuple(each // config.PROBE_SPACING for each in row.point), round(row.out[0]), round(row.out[2])
        found[key] = Crossing(row.end, None, leap=Leap(Spot(row.end.foot), heading=row.out, pace=0.5))
    return tuple(found.values())


def blind_leaps(sim: Simulation, grid: NavGrid, envelope: Envelope, region: int) -> tuple[Crossing, ...]:
    """Off a region's ledges, toward what is deadly near it, and in all directions with every move."""
    places = [grid.places[index] for index in grid.members[region]]
    lips = [(place.foot, lip.out) for place in places for lip in place.lips]
    most = max(envelope.techniques[-1], key=lambda arc: arc.path[:, 1].max()).presses
    most = (most[0]._replace(delay=envelope.apex // 3), *most[1:])
    leaps = [Leap(Spot(foot), heading=out) for foot, out in lips[:: 1 + len(lips) // config.FAN]]
    leaps += [leap._replace(presses=(envelope.jump.presses[0]._replace(delay=2),)) for leap in leaps]
    feet = grid.feet[grid.members[region]]
    for turn in range(config.FAN):
        way = from_heading(2 * math.pi * turn / config.FAN)
        foot = places[int((feet @ way).argmax())].foot
        leaps += [Leap(Spot(foot), heading=way), Leap(Spot(foot), presses=most, heading=way, hold=envelope.climb)]
    deadly: list[tuple[float, Vec, Vec]] = []
    for body in sim.world.bodies.values():
        if body.hazard or (body.effect and body.effect.kill):
            box = body.bounds()
            distances = np.linalg.norm(feet.clip(box[:3], box[3:]) - feet, axis=1)
            deadly.append((float(distances.min()), places[int(distances.argmin())].foot, centre_of(box)))
    for _, foot, point in sorted(deadly)[:2]:
        way = unit(horizontal(sub(point, foot)))
        leaps += [
            Leap(Spot(foot), heading=way),
            Leap(Spot(foot), presses=envelope.jump.presses, heading=way, pace=0.3),
        ]
    return tuple(Crossing(End(leap.start.point), None, leap=leap) for leap in leaps if leap.start)


def groups_of(graph: Graph, stuck: Collection[Node]) -> list[list[Node]]:
    """The stuck nodes that links join, whichever way those go."""
    beside: dict[Node, list[Node]] = {node: [] for node in stuck}
    for link in graph:
        if link.source in beside and link.target in beside:
            beside[link.source].append(link.target)
            beside[link.target].append(link.source)
    found, left = [], set(stuck)
    while left:
        group = [min(left)]
        left.remove(group[0])
        for node in group:
            group += (fresh := sorted(left.intersection(beside[node])))
            left.difference_update(fresh)
        found.append(group)
    return found
