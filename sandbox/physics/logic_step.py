"""One step of a level's logic: timers run out, signals arrive, relays fire, and bodies come and go."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from sandbox.physics.body import Body
from sandbox.physics.logic import GroupKey, LogicState
from sandbox.physics.motion import Trip
from sandbox.physics.world import World

ON_TIME = 1e-9  # seconds of rounding in a clock that adds up ticks


def trip_key(body: Body) -> GroupKey:
    return (body.motion and body.motion.group) or body.id


def crumble_key(body: Body) -> GroupKey:
    return (body.crumble and body.crumble.group) or body.id


def is_present(body: Body, logic: LogicState) -> bool:
    if body.exists and not body.exists.holds(logic.flags):
        return False
    return body.id not in logic.waiting and not (body.crumble and crumble_key(body) in logic.fallen)


def trodden(logic: LogicState, body: Body, time: float) -> LogicState:
    """After the player has stood on a body, or hung from it."""
    if not body.crumble or crumble_key(body) in logic.trodden:
        return logic
    goes = time + body.crumble.after
    times = goes, math.inf if body.crumble.back is None else goes + body.crumble.back
    return replace(logic, trodden={**logic.trodden, crumble_key(body): times}, due=min(logic.due, goes))


def stepped(world: World, before: LogicState, time: float, is_in_the_way: Callable[[Body], bool]) -> LogicState:
    """A relay passes a change on by one link in each step, so that a cycle of them can never hang."""
    now = time + ON_TIME
    timers = {flag: ends for flag, ends in before.timers.items() if ends > now}
    flags = set(before.flags).difference(before.timers.keys() - timers.keys())
    for at, signal in (each for each in before.pending if each[0] <= now):
        for flag in signal.flags:
            if signal.lasts is None:
                timers.pop(flag, None)
            elif flag in timers or flag not in flags:
                timers[flag] = max(at + signal.lasts, timers.get(flag, 0.0))
            flags.add(flag)
    pending, fired = [each for each in before.pending if each[0] > now], set()
    for body in (world.bodies[number] for number in sorted(world.relays)):
        if body.effect and body.effect.sets and (not body.exists or body.exists.holds(flags)):
            fired.add(body.id)
            pending += [(time + body.effect.sets.delay, body.effect.sets)] * (body.id not in before.fired)
    crumbling = {key: times for key, times in before.trodden.items() if times[1] > now}
    logic = LogicState(
        before.flags if flags == before.flags else frozenset(flags),
        timers,
        tuple(pending),
        frozenset(fired),
        crumbling,
        frozenset(key for key, (goes, _) in crumbling.items() if goes <= now),
        checkpoint=before.checkpoint,
    )
    bodies = (world.bodies[number] for number in world.fleeting)
    appearing = (body for body in bodies if is_present(body, logic) and not is_present(body, before))
    waiting = frozenset(body.id for body in appearing if is_in_the_way(body))
    events = [
        *timers.values(),
        *(at for at, _ in pending),
        *(t for each in crumbling.values() for t in each if t > now),
    ]
    return replace(logic, waiting=waiting, due=time if waiting else min(events, default=math.inf))


def powered_trips(
    world: World, logic: LogicState, time: float, trips: Mapping[GroupKey, Trip]
) -> Mapping[GroupKey, Trip]:
    """Set off and release the movers that flags drive."""
    for body in (world.bodies[number] for number in world.powered):
        assert body.motion and body.motion.power
        known = trips.get(trip_key(body))
        if (trip := body.motion.powered(body.motion.power.holds(logic.flags), time, known)) and trip != known:
            trips = {**trips, trip_key(body): trip}
    return trips
