"""The ground on top of movers, and the moments at which it is worth stepping on or off."""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import LONG_AGO, is_deck
from sandbox.analysis.reach.survey.places import TILE, Place, cells_under, still_kcc, survey
from sandbox.geometry.vec import raised
from sandbox.kcc.tolerances import OVERLAP
from sandbox.level.model import Level, Spawn
from sandbox.physics.body import Body
from sandbox.physics.logic_step import trip_key
from sandbox.physics.motion import Trip
from sandbox.physics.mover_poses import MoverState
from sandbox.physics.world import World
from sandbox.sim.simulation import Simulation

_LEAD = 4.0  # seconds that are left before the first moment, so that a run-up can begin earlier


class MovingPlatform(NamedTuple):
    """Bodies that move as one."""

    mover: int  # one of them
    places: list[Place]  # as built
    times: list[float]  # at which there is room to stand on it


def deck_key(body: Body) -> Hashable:
    """It is the same for the bodies of one deck. A body that spins turns about its own middle."""
    assert body.motion
    return trip_key(body), body.motion, body.exists, body.transform.position[::2] if body.motion.turns else None


def deck_bodies(world: World) -> list[list[int]]:
    decks = defaultdict(list)
    for body in (world.bodies[number] for number in sorted(world.movers)):
        if is_deck(body) and not body.hazard:
            decks[deck_key(body)].append(body.id)
    return list(decks.values())


def cycle_of(body: Body) -> float:
    """The seconds in which it goes through all its poses."""
    assert body.motion
    return max(
        body.motion.period if body.motion.path or body.motion.keys else 0.0, 360 / abs(body.motion.spin or 360)
    )


def times_of(body: Body, count: int) -> list[float]:
    """Moments all through its cycle. Each of its two rests has one, in the middle."""
    motion = body.motion
    assert motion
    first = motion.delay + motion.repeat_from + _LEAD if motion.start == "always" else 0.0
    if motion.spin or not motion.path:
        return [first + cycle_of(body) * n / count for n in range(count)]
    out, back = motion.legs
    if motion.start == "near" and motion.wait >= config.LONGEST_WAIT:  # It moves once, and cannot be waited for.
        return [0.0, out + _LEAD]
    half = max(min(count // 2, math.ceil(2 * out * motion.speed / config.SPACING)), 2)
    times = [out * n / half for n in range(1, half)] + [out + min(motion.wait / 2, _LEAD)]
    times += [out + motion.wait + back * n / half for n in range(1, half) if motion.wait < config.LONGEST_WAIT]
    if motion.start != "always":
        return [0.0, *times]
    first = motion.delay + motion.period * (1 + _LEAD // motion.period) if motion.period else 0.0
    return [first + time for time in (-min(motion.wait / 2, _LEAD), *times)]


def movers_at(moments: list[tuple[Body, float]]) -> MoverState:
    """A state in which each of these movers is at its own moment."""
    now = next((time for body, time in moments if body.motion and body.motion.by_clock), _LEAD)
    times = ((body, body.motion, time) for body, time in moments if body.motion and not body.motion.by_clock)
    waiting = [(body, time or -LONG_AGO) for body, motion, time in times if time or motion.parked]
    return MoverState(now, {trip_key(body): Trip(now - time, now - time, now) for body, time in waiting})


def survey_deck(sim: Simulation, job: tuple[list[int], float]) -> MovingPlatform:
    numbers, cell = job
    bodies = [sim.world.bodies[number] for number in numbers]
    alone = Level(
        tuple(replace(body, motion=None, exists=None, crumble=None) for body in bodies),
        spawn=Spawn((0, 0, 0)),
        settings=sim.settings,
    )
    still = Simulation(alone, sim.edges.rule)
    places = [
        place for tile in cells_under(still.world.bounds(), TILE * cell) for place in survey(still, (tile, cell))
    ]
    rims, middle = [place for place in places if place.lips], [place for place in places if not place.lips]
    places = [each for listed in (rims, middle) for each in listed[:: 1 + len(listed) // config.DECK_SPOTS]]
    space, times = still_kcc(sim).space, []
    for time in times_of(bodies[0], config.PHASES) if places else ():
        pose = movers_at([(bodies[0], time)]).transform_of(bodies[0])
        feet = (bodies[0].transform.carry(place.foot, pose) for place in places[:: 1 + len(places) // 5])
        if any(space.fits(raised(foot, sim.settings.step_height), OVERLAP) for foot in feet):
            times.append(time)
    return MovingPlatform(numbers[0], places, times)
