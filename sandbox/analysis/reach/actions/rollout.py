"""Plays a leap in the real simulation, and says how it ended."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Literal

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot, Walk
from sandbox.analysis.reach.actions.leaping import Pilot, leave_ledge, shimmy
from sandbox.analysis.reach.actions.walking import halt, is_afloat_at, is_at_ease, is_swimming, wait, walk
from sandbox.analysis.reach.logic.gates import is_deck
from sandbox.analysis.reach.survey.platforms import deck_key
from sandbox.analysis.reach.survey.walks import walks_to
from sandbox.geometry.vec import Vec, dot, horizontal, horizontal_distance, norm, raised, sub
from sandbox.player.data import Controls
from sandbox.player.states import LEDGE_STATES, MoveState, State
from sandbox.sim.character import Character, CharacterState

# `strayed` is at rest and alive, but not where it meant to be.
Ending = Literal["arrived", "strayed", "died", "failed"]
_STILL = 0.001  # metres in a tick
_AT_GOAL = 0.1  # metres
_MOST_LAUNCHES = 8


@dataclass
class Flight:
    ending: Ending = "failed"
    controls: list[Controls] = field(default_factory=list)
    path: list[Vec] = field(default_factory=list)  # the foot at the start, and after each tick
    pressed: list[int] = field(default_factory=list)
    phases: list[tuple[int, str]] = field(default_factory=list)  # the tick of each catch, climb and event
    takeoff: int | None = None  # the first tick after which it was in the air
    touch: int | None = None  # the tick after which it was deepest in the leap's `via`
    miss: float = math.inf  # how near it came to `via` or, after that, to the goal
    ceiling: float | None = None  # the height of the foot when the head hit something
    rest: Spot | None = None
    used_a_move: bool = False  # A press of Jump that comes after the brink is an air jump.

    @property
    def arrived(self) -> bool:
        return self.ending == "arrived"


def play(
    me: Character, leap: Leap, clock: int = 0, brief: bool = False, run_up: list[CharacterState] | None = None
) -> Flight:
    """A `brief` play stops as soon as the result is plain. `run_up` is filled with the state before each tick."""
    pilot, flight, settings = Pilot(me, leap, clock), Flight(path=[me.position]), me.kcc.settings
    flight.pressed = pilot.pressed
    via, depth, steps = leap.via, math.inf, _steps(pilot, flight, brief)
    for tick in range(round(config.LONGEST_LEAP * settings.tick_rate)):
        try:
            controls = next(steps)
        except StopIteration as stop:
            flight.ending = stop.value
            break
        if run_up is not None and (flight.takeoff is None or tick <= flight.takeoff + settings.tick_rate):
            run_up.append(me.save())
        me.tick(controls)
        flight.controls.append(controls)
        if me.respawned:
            flight.ending = "arrived" if pilot.touched and not leap.goal else "died"
            break
        flight.path.append(me.position)
        flight.used_a_move |= type(me.machine.curr) is MoveState and not is_swimming(me)
        if me.event and flight.phases[-1:] != [(tick - 1, me.event)]:
            flight.phases.append((tick, me.event))
        elif me.event:
            flight.phases[-1] = (tick, me.event)
        if flight.takeoff is None and not me.kcc.floor and not (via and me.event):
            flight.takeoff = tick
        if me.machine.move and me.machine.move.hit_ceiling and flight.ceiling is None:
            flight.ceiling = me.position[1]
        if via and (gap := via.gap_from(me)) <= 0:
            if (off := via.off_centre(me.position, settings)) < depth:
                flight.touch, flight.miss, depth = tick, 0.0, off
            elif depth < math.inf:
                via = None
            pilot.touched = pilot.touched or leap.eager or not via or not leap.goal or off < settings.radius
        elif via and flight.touch is None:
            flight.miss = min(flight.miss, gap)
        elif leap.via:
            pilot.touched = True
        elif leap.goal:
            goal = leap.goal.at(me)
            short = max(0.0, horizontal_distance(goal, me.position) - config.INSIDE)
            flight.miss = min(flight.miss, math.hypot(short, max(0.0, goal[1] - me.position[1])))
    return flight


def _steps(pilot: Pilot, flight: Flight, brief: bool) -> Generator[Controls, None, Ending]:
    me, leap, settings = pilot.me, pilot.leap, pilot.me.kcc.settings
    stalled, nearest, flown, along = 0, math.inf, False, leap.shimmy
    if leap.swims:
        return (yield from _swim(pilot, flight))
    while len(flight.phases) < _MOST_LAUNCHES:
        before = me.position
        yield pilot.controls()
        point = pilot.heading_for()
        left = horizontal_distance(point, me.position) if point and me.kcc.floor and not pilot.has_presses else None
        moved = math.dist(before, me.position) >= _STILL if left is None else left < nearest - _STILL
        nearest = math.inf if left is None else min(nearest, left)
        stalled = 0 if moved or me.state in LEDGE_STATES else stalled + 1
        stuck = stalled > config.STALL * settings.tick_rate / (2 if me.kcc.floor else 1)
        if pilot.touched and not leap.goal:
            return "arrived"
        if me.event == "teleported":
            pilot.goal = None
        elif is_swimming(me):
            return (yield from _splash(pilot, flight))
        if me.state is State.Hanging and (grip := me.data.grip):
            climbs = along.climbs if along else not leap.landing or leap.landing.at(me)[1] > me.position[1]
            if along:
                flight.phases.append((len(flight.controls), "shimmy"))
                if brief:
                    return (
                        "arrived"
                        if leap.goal and math.dist(grip.point, leap.goal.point) < config.NEARBY
                        else "failed"
                    )
                if not (yield from shimmy(me, along)):
                    return "failed"
                along, pilot.goal = None, leap.landing
            flight.phases.append((len(flight.controls), "climb" if climbs else "let go"))
            if not (yield from leave_ledge(me, climbs)):
                return "failed"
        if me.state is State.Climbing:
            if brief and len(me.data.path) > 1 and not leap.via:
                me.kcc.place(me.data.path[-1])
                return _judge(pilot, flight)
            while me.state is State.Climbing and me.machine.next is None:
                yield Controls()
        if not me.kcc.floor:
            flown = flown or me.state is not State.Idle
            if stuck:
                return _judge(pilot, flight)
            if brief and _is_hopeless(pilot):
                return "failed"
        elif (stuck and not pilot.has_presses) or _has_landed(pilot, flight, flown):
            # There is no time to come to rest on what crumbles.
            if (brief and not settings.has_momentum) or me.kcc.world.bodies[me.kcc.floor.body].crumble:
                return _judge(pilot, flight)
            if flown and not leap.via and pilot.goal and _is_just_ahead(me, pilot.goal, flight.path[0]):
                yield from walk(me, Walk(pilot.goal))
            if (yield from halt(me, fenced=leap.eager)):
                return _judge(pilot, flight)
            flown = True
        elif not (leap.goal or leap.via) and pilot.clock > settings.tick_rate and not pilot.has_presses:
            return _judge(pilot, flight) if (yield from halt(me, fenced=True)) else "failed"
    return "failed"


def _swim(pilot: Pilot, flight: Flight) -> Generator[Controls, None, Ending]:
    me, leap = pilot.me, pilot.leap
    goal = leap.landing or Spot(raised(leap.via.centre if leap.via else me.position, -me.kcc.settings.height / 2))
    arrived = yield from walk(me, Walk(goal))
    flight.rest = Spot(me.position)
    return "arrived" if (pilot.touched if leap.via else arrived) else "failed"


def _splash(pilot: Pilot, flight: Flight) -> Generator[Controls, None, Ending]:
    """A leap has come down in water. If it was meant to, it swims on to its landing."""
    me, leap = pilot.me, pilot.leap
    if leap.landing and not leap.via and is_afloat_at(me, leap.landing.at(me)):
        return (yield from _swim(pilot, flight))
    yield from wait(me, config.STALL / 2)
    flight.rest = Spot(me.position) if is_at_ease(me) else None
    return "failed" if not flight.rest else "arrived" if flight.touch is not None else "strayed"


def _is_just_ahead(me: Character, goal: Spot, start: Vec) -> bool:
    """One that lands on the brink goes on in, and does not brake there."""
    offset, settings = sub(goal.at(me), me.position), me.kcc.settings
    near = abs(offset[1]) < settings.radius + settings.step_height and norm(offset) < 3 * config.INSIDE
    return near and dot(horizontal(offset), sub(me.position, start)) > 0


def _has_landed(pilot: Pilot, flight: Flight, flown: bool) -> bool:
    me, leap = pilot.me, pilot.leap
    if flown and pilot.pressed:
        return True
    if pilot.has_presses or (leap.via and not pilot.touched):
        # It may skip down a slope or a stair on its way, but a real fall is the end of a run-up.
        return flown and flight.path[0][1] - me.position[1] > me.kcc.settings.height and pilot.has_presses
    if not pilot.goal:
        return flown or not leap.start
    goal = pilot.goal.at(me)
    level = abs(goal[1] - me.position[1]) <= me.kcc.settings.step_height + _AT_GOAL
    dropped = flown and (
        level or not leap.start or flight.path[0][1] - me.position[1] > me.kcc.settings.step_height
    )
    return dropped or (level and horizontal_distance(goal, me.position) < _AT_GOAL)


def _is_hopeless(pilot: Pilot) -> bool:
    """Whether it has fallen too far to get there."""
    me, leap, settings = pilot.me, pilot.leap, pilot.me.kcc.settings
    if me.machine.vv >= 0 or leap.hold or leap.shimmy or (pilot.has_presses and pilot.pressed):
        return False
    if leap.via and not pilot.touched:
        return not pilot.has_presses and me.position[1] + settings.height < leap.via.box[1] - leap.via.radius
    if leap.via or not leap.landing or pilot.has_presses:
        return False
    hands = settings.hand_height if settings.can_grab or settings.can_mantle else settings.radius
    return me.position[1] + hands + settings.step_height < leap.landing.at(me)[1]


def _judge(pilot: Pilot, flight: Flight) -> Ending:
    """For a character that has come to rest."""
    me, leap, world = pilot.me, pilot.leap, pilot.me.kcc.world
    mover = me.kcc.floor.body if me.kcc.floor and is_deck(world.bodies[me.kcc.floor.body], me.flags) else None
    flight.rest, landing = Spot.fixed_to(me, me.position, mover), leap.landing
    if leap.via:
        return "arrived" if flight.touch is not None and me.kcc.floor else "failed"
    if landing and landing.mover is None and math.dist(me.position, landing.point) < _AT_GOAL:
        return "arrived"
    if not landing or (mover is None) != (landing.mover is None):
        return "strayed"
    if len({deck_key(world.bodies[each]) for each in (mover, landing.mover) if each is not None}) > 1:
        return "strayed"
    state = me.kcc.save()
    there = walks_to(me.kcc, me.position, landing.at(me))
    me.kcc.restore(state)
    return "arrived" if there else "strayed"
