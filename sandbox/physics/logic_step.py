"""One step of a level's logic: timers run out, signals arrive, relays fire, and bodies come and go."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from sandbox.physics.body import Body
from sandbox.physics.logic import GroupKey, LogicState, Signal
from sandbox.physics.motion import Trip
from sandbox.physics.world import World

ON_TIME = 1e-9  # seconds of rounding in a clock that adds up ticks


def trip_key(body: Body) -> GroupKey:
    """Return the key of a body's trip, which the bodies of one group share."""
    if body.motion and body.motion.group:
        return body.motion.group
    return body.id


def crumble_key(body: Body) -> GroupKey:
    """Return the key under which a body crumbles, which the bodies of one group share."""
    if body.crumble and body.crumble.group:
        return body.crumble.group
    return body.id


def is_present(body: Body, logic: LogicState) -> bool:
    """Return whether a body is there in this state of the logic."""
    if body.exists and not body.exists.holds(logic.flags):
        return False
    return body.id not in logic.waiting and not (body.crumble and crumble_key(body) in logic.fallen)


def trodden(logic: LogicState, body: Body, time: float) -> LogicState:
    """Return the logic after the player has stood on a body, or hung from it."""
    if not body.crumble or crumble_key(body) in logic.trodden:
        return logic
    goes = time + body.crumble.after
    returns = math.inf if body.crumble.back is None else goes + body.crumble.back
    return replace(logic, trodden={**logic.trodden, crumble_key(body): (goes, returns)}, due=min(logic.due, goes))


def step_logic(world: World, before: LogicState, time: float, is_in_the_way: Callable[[Body], bool]) -> LogicState:
    """Return the logic after one step.

    A relay passes a change on by one link in each step, so that a cycle of them can never hang.
    """
    now = time + ON_TIME
    timers = {flag: ends for flag, ends in before.timers.items() if ends > now}
    expired = before.timers.keys() - timers.keys()
    flags = set(before.flags) - expired
    pending = []
    for arrival, signal in before.pending:
        if arrival <= now:
            _deliver(signal, arrival, flags, timers)
        else:
            pending.append((arrival, signal))

    fired = _active_relays(world, flags)
    for relay, signal in fired.items():
        if relay not in before.fired:
            pending.append((time + signal.delay, signal))

    crumbling = {key: (goes, returns) for key, (goes, returns) in before.trodden.items() if returns > now}
    logic = LogicState(
        flags=before.flags if flags == before.flags else frozenset(flags),
        timers=timers,
        pending=tuple(pending),
        fired=frozenset(fired),
        trodden=crumbling,
        fallen=frozenset(key for key, (goes, _) in crumbling.items() if goes <= now),
        checkpoint=before.checkpoint,
    )
    bodies = [world.bodies[number] for number in world.conditional]
    appearing = [body for body in bodies if is_present(body, logic) and not is_present(body, before)]
    waiting = frozenset(body.id for body in appearing if is_in_the_way(body))
    return replace(logic, waiting=waiting, due=time if waiting else _next_event(logic, now))


def _deliver(signal: Signal, arrival: float, flags: set[str], timers: dict[str, float]) -> None:
    """Let a signal act, and set the timers of its flags. A flag that is on for good gets no timer."""
    if not signal.can_act(flags):
        return
    for flag in signal.clears:
        flags.discard(flag)
        timers.pop(flag, None)
    for flag in signal.flags:
        if signal.lasts is None:
            timers.pop(flag, None)
        elif flag in timers or flag not in flags:
            timers[flag] = max(arrival + signal.lasts, timers.get(flag, 0.0))
    signal.act_on(flags)


def _active_relays(world: World, flags: set[str]) -> dict[int, Signal]:
    """Return the signal of each relay whose condition holds, in order of id."""
    signals = {}
    for number in sorted(world.relays):
        relay = world.bodies[number]
        if relay.effect and relay.effect.sets and (not relay.exists or relay.exists.holds(flags)):
            signals[number] = relay.effect.sets.sent_by(number)
    return signals


def _next_event(logic: LogicState, now: float) -> float:
    """Return the next time at which a timer runs out, a signal arrives, or a body crumbles or returns."""
    times = list(logic.timers.values())
    times += [arrival for arrival, _ in logic.pending]
    for goes, returns in logic.trodden.values():
        times += [time for time in (goes, returns) if time > now]
    return min(times, default=math.inf)


def powered_trips(
    world: World, logic: LogicState, time: float, trips: Mapping[GroupKey, Trip]
) -> Mapping[GroupKey, Trip]:
    """Return the trips after the movers that flags drive have been set off or released."""
    for number in world.powered:
        body = world.bodies[number]
        assert body.motion and body.motion.power
        old_trip = trips.get(trip_key(body))
        trip = body.motion.powered(body.motion.power.holds(logic.flags), time, old_trip)
        if trip and trip != old_trip:
            trips = {**trips, trip_key(body): trip}
    return trips
