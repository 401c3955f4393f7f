"""The ground on top of movers, and the moments at which it is worth stepping on or off.

A deck is a group of bodies that move as one.
"""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import LONG_AGO, is_deck
from sandbox.analysis.reach.survey.places import Place, still_kcc, survey_tile
from sandbox.analysis.reach.survey.tiles import TILE, cells_under
from sandbox.geometry.vec import raised
from sandbox.kcc.tolerances import OVERLAP
from sandbox.level.model import Level, Spawn
from sandbox.physics.body import Body
from sandbox.physics.logic_step import trip_key
from sandbox.physics.motion import Motion, Trip
from sandbox.physics.mover_poses import MoverState
from sandbox.physics.world import World
from sandbox.sim.simulation import Simulation

_LEAD = 4.0  # seconds that are left before the first moment, so that a run-up can begin earlier
_FULL_TURN = 360  # degrees
_LEAST_LEG_STEPS = 2  # into which each leg of a trip is cut, so that even a short one has a moment in its middle
_MOST_ROOM_PROBES = 5  # places of a deck at which each moment is tested for room to stand


class MovingPlatform(NamedTuple):
    """The surveyed top of a group of bodies that move as one."""

    mover: int  # the id of one of the bodies
    places: list[Place]  # as built
    times: list[float]  # at which there is room to stand on it


def deck_key(body: Body) -> Hashable:
    """Return a key that is the same for all the bodies of one deck."""
    assert body.motion
    # A body that spins turns about its own middle, so it moves as one only with those on the same axis.
    x, _, z = body.transform.position
    axis = (x, z) if body.motion.turns else None
    return trip_key(body), body.motion, body.exists, axis


def deck_bodies(world: World) -> list[list[int]]:
    """Return the ids of the bodies of each deck that is safe to stand on."""
    decks = defaultdict(list)
    for body_id in sorted(world.movers):
        body = world.bodies[body_id]
        if is_deck(body) and not body.hazard:
            decks[deck_key(body)].append(body.id)
    return list(decks.values())


def cycle_of(body: Body) -> float:
    """Return the seconds in which a mover goes through all its poses."""
    motion = body.motion
    assert motion
    travel_time = motion.period if motion.path or motion.keys else 0.0
    turn_time = _FULL_TURN / abs(motion.spin) if motion.spin else 1.0
    return max(travel_time, turn_time)


def times_of(body: Body, count: int) -> list[float]:
    """Return up to `count` moments through a mover's cycle. Each of its two rests has one, in the middle."""
    motion = body.motion
    assert motion
    if motion.spin or not motion.path:
        first = motion.delay + motion.repeat_from + _LEAD if motion.start == "always" else 0.0
        return [first + cycle_of(body) * step / count for step in range(count)]
    if motion.start == "near" and motion.wait >= config.LONGEST_WAIT:  # It moves once, and cannot be waited for.
        outward_time, _ = motion.legs
        return [0.0, outward_time + _LEAD]
    times = _times_in_trip(motion, count)
    if motion.start != "always":
        return [0.0, *times]
    departure = motion.delay + motion.period * (1 + _LEAD // motion.period) if motion.period else 0.0
    at_home = -min(motion.wait / 2, _LEAD)
    return [departure + time for time in (at_home, *times)]


def _times_in_trip(motion: Motion, count: int) -> list[float]:
    """Return moments on the way out, at the far rest and on the way back, in seconds since setting off."""
    outward_time, return_time = motion.legs
    steps_for_spacing = math.ceil(2 * outward_time * motion.speed / config.SPACING)
    steps = max(min(count // 2, steps_for_spacing), _LEAST_LEG_STEPS)
    times = [outward_time * step / steps for step in range(1, steps)]
    times.append(outward_time + min(motion.wait / 2, _LEAD))
    if motion.wait < config.LONGEST_WAIT:
        times += [outward_time + motion.wait + return_time * step / steps for step in range(1, steps)]
    return times


def movers_at(moments: list[tuple[Body, float]]) -> MoverState:
    """Return a state in which each of these movers is at its own moment."""
    clock_times = (time for body, time in moments if body.motion and body.motion.by_clock)
    now = next(clock_times, _LEAD)
    trips = {}
    for body, time in moments:
        if not body.motion or body.motion.by_clock:
            continue
        if time or body.motion.parked:
            elapsed = time or -LONG_AGO
            trips[trip_key(body)] = Trip(now - elapsed, now - elapsed, now)
    return MoverState(now, trips)


def survey_deck(sim: Simulation, job: tuple[list[int], float]) -> MovingPlatform:
    """Survey one deck. The job holds the ids of its bodies, and the size of a cell."""
    body_ids, size = job
    bodies = [sim.world.bodies[body_id] for body_id in body_ids]
    places = _places_as_built(sim, bodies, size)
    rim = [place for place in places if place.lips]
    middle = [place for place in places if not place.lips]
    places = _thinned(rim, config.DECK_SPOTS) + _thinned(middle, config.DECK_SPOTS)
    return MovingPlatform(mover=body_ids[0], places=places, times=_times_with_room(sim, bodies[0], places))


def _places_as_built(sim: Simulation, bodies: list[Body], size: float) -> list[Place]:
    """Return the places on some movers, surveyed at rest in a level of their own."""
    still_bodies = tuple(replace(body, motion=None, exists=None, crumble=None) for body in bodies)
    level = Level(still_bodies, spawn=Spawn((0, 0, 0)), settings=sim.settings)
    still_sim = Simulation(level, sim.edges.rule)
    places = []
    for tile in cells_under(still_sim.world.bounds(), TILE * size):
        places += survey_tile(still_sim, tile, size)
    return places


def _times_with_room(sim: Simulation, body: Body, places: list[Place]) -> list[float]:
    """Return the moments at which the still ground leaves room to stand on some part of a deck."""
    if not places:
        return []
    space = still_kcc(sim).space
    probes = _thinned(places, _MOST_ROOM_PROBES)
    times = []
    for time in times_of(body, config.PHASES):
        pose = movers_at([(body, time)]).transform_of(body)
        feet = (body.transform.carry(place.foot, pose) for place in probes)
        if any(space.fits(raised(foot, sim.settings.step_height), OVERLAP) for foot in feet):
            times.append(time)
    return times


def _thinned(places: list[Place], most: int) -> list[Place]:
    """Return at most this many of the places, taken at even intervals."""
    stride = 1 + len(places) // most
    return places[::stride]
