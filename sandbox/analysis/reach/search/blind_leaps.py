"""Ground with no way back, and the blind leaps that look for ways in and out which no proposal names."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.climbing import climbing_with
from sandbox.analysis.reach.actions.data import Leap, Press, Spot
from sandbox.analysis.reach.actions.envelope import Envelope
from sandbox.analysis.reach.search.graph import Crossing, End, Graph, Node
from sandbox.analysis.reach.search.spots import Spots
from sandbox.analysis.reach.survey.navgrid import NavGrid
from sandbox.analysis.reach.survey.places import Place, compass_direction
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec, centre_of, from_heading, horizontal, sub, unit
from sandbox.sim.simulation import Simulation

_PROBE_PACE = 0.5  # the share of the stick in a step off a ledge, so that it lands near the face below
_HAZARD_PACE = 0.3  # the share of the stick in a jump at a hazard, so that it does not clear the hazard
_LEDGE_JUMP_DELAY = 2  # ticks of running before a jump off a ledge
_RUN_UP_DIVISOR = 3  # The run before the highest leap takes the ticks to the top of a jump, divided by this.
_MOST_HAZARDS = 2  # nearest deadly bodies that are leapt at


class _Hazard(NamedTuple):
    """A deadly body, as it is seen from a region. The nearest sorts first."""

    distance: float
    nearest_foot: Vec
    centre: Vec


def probes(spots: Spots, node: Node) -> tuple[Crossing, ...]:
    """Return steps off a region's ledges. Only those over a steep face, which may end in a wedge, are played."""
    crossings = {}
    for index in spots.of(node).tolist():
        if not spots.lipped[index]:
            continue
        row = spots.rows[index]
        cube = tuple(coordinate // config.PROBE_SPACING for coordinate in row.point)
        leap = Leap(start=Spot(row.end.foot), heading=row.out, pace=_PROBE_PACE)
        crossings[cube, compass_direction(row.out)] = Crossing(start=row.end, goal=None, leap=leap)
    return tuple(crossings.values())


def blind_leaps(sim: Simulation, grid: NavGrid, envelope: Envelope, region: int) -> tuple[Crossing, ...]:
    """Return leaps off a region's ledges, in all directions with every move, and toward what is deadly near it."""
    members = grid.members[region]
    places = [grid.places[index] for index in members]
    feet = grid.feet[members]
    leaps = [
        *_off_ledges(envelope, places),
        *_in_all_directions(envelope, places, feet),
        *_toward_hazards(sim, envelope, places, feet),
    ]
    return tuple(Crossing(start=End(leap.start.point), goal=None, leap=leap) for leap in leaps if leap.start)


def _off_ledges(envelope: Envelope, places: list[Place]) -> list[Leap]:
    """Return drops off a few of the places' lips, and then jumps off the same ones."""
    lips = [(place.foot, lip.out) for place in places for lip in place.lips]
    stride = 1 + len(lips) // config.FAN
    drops = [Leap(start=Spot(foot), heading=out) for foot, out in lips[::stride]]
    jumps = []
    for drop in drops:
        press = envelope.jump.presses[0]._replace(delay=_LEDGE_JUMP_DELAY)
        jumps.append(drop._replace(presses=(press,)))
    return drops + jumps


def _in_all_directions(envelope: Envelope, places: list[Place], feet: Floats) -> Iterator[Leap]:
    """Yield a run and the highest leap each way, from the place furthest that way. `feet` is (places, 3)."""
    presses = _highest_presses(envelope)
    for turn in range(config.FAN):
        heading = from_heading(2 * math.pi * turn / config.FAN)
        furthest = places[int((feet @ heading).argmax())]
        start = Spot(furthest.foot)
        yield Leap(start=start, heading=heading)
        yield Leap(start=start, presses=presses, heading=heading, manoeuvre=climbing_with(envelope.climb))


def _highest_presses(envelope: Envelope) -> tuple[Press, ...]:
    """Return the presses of the highest arc that uses the most moves, after a short run."""
    highest = max(envelope.techniques[-1], key=lambda arc: arc.path[:, 1].max())
    first, *later = highest.presses
    return first._replace(delay=envelope.apex // _RUN_UP_DIVISOR), *later


def _toward_hazards(sim: Simulation, envelope: Envelope, places: list[Place], feet: Floats) -> Iterator[Leap]:
    """Yield a run and a short jump at each of the nearest deadly bodies. `feet` is (places, 3)."""
    hazards = []
    for body in sim.world.bodies.values():
        if body.hazard or (body.effect and body.effect.kill):
            box = body.bounds()
            nearest_points = feet.clip(box[:3], box[3:])
            distances = np.linalg.norm(nearest_points - feet, axis=1)
            nearest = places[int(distances.argmin())]
            hazards.append(_Hazard(float(distances.min()), nearest.foot, centre_of(box)))
    for hazard in sorted(hazards)[:_MOST_HAZARDS]:
        start = Spot(hazard.nearest_foot)
        heading = unit(horizontal(sub(hazard.centre, hazard.nearest_foot)))
        yield Leap(start=start, heading=heading)
        yield Leap(start=start, presses=envelope.jump.presses, heading=heading, pace=_HAZARD_PACE)


def groups_of(graph: Graph, stuck: Collection[Node]) -> list[list[Node]]:
    """Return the stuck nodes in groups that links join, whichever way those go."""
    neighbours: dict[Node, list[Node]] = {node: [] for node in stuck}
    for link in graph:
        if link.source in neighbours and link.target in neighbours:
            neighbours[link.source].append(link.target)
            neighbours[link.target].append(link.source)
    groups = []
    ungrouped = set(stuck)
    while ungrouped:
        first = min(ungrouped)
        ungrouped.remove(first)
        group = [first]
        for node in group:  # The list grows as it is read.
            joined = sorted(ungrouped.intersection(neighbours[node]))
            group.extend(joined)
            ungrouped.difference_update(joined)
        groups.append(group)
    return groups
