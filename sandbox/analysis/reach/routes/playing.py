"""Plays one action from a saved state, and tells it as steps. Any core can do that, since it needs no route."""

from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.flight import Flight
from sandbox.analysis.reach.actions.rollout import play
from sandbox.analysis.reach.actions.walking import is_at_ease, is_swimming
from sandbox.analysis.reach.result import Step
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.player.data import Controls
from sandbox.sim.character import Character, CharacterState
from sandbox.sim.simulation import Simulation

# The phases of a flight that are told as steps of their own, each with the action that it is told as.
_PHASE_ACTIONS = {"shimmy": "shimmy", "climb": "climb", "let go": "drop"}
_AIRBORNE_ACTIONS = ("jump", "drop", "fly")

ControlStream = Generator[Controls, None, bool] | Iterator[Controls]  # It returns False if it has failed.


class Start(NamedTuple):
    """The end of a route, without the way there."""

    state: CharacterState
    tick: int

    @staticmethod
    def at(route: RouteState) -> "Start":
        """Return the start of whatever follows a route."""
        return Start(route.state, route.tick)

    def character(self, sim: Simulation) -> Character:
        """Return a new character in this state."""
        me = sim.character("pilot", sim.spawn)
        me.restore(self.state)
        return me


class Timing(NamedTuple):
    """What was measured of a leap, for its steps to tell."""

    window: float | None = None
    landing_window: float | None = None
    is_catch: bool = False


class Played(NamedTuple):
    """What came of an action."""

    end: RouteState  # which has yet to be joined to the state before it
    succeeded: bool
    flight: Flight | None = None  # if the action was a leap


class _Phase(NamedTuple):
    tick: int  # its first, counted from the start of the leap
    action: str


def play_pilot(
    sim: Simulation, start: Start, action: str, pilot: Callable[..., ControlStream], *arguments: Any
) -> Played:
    """Play the pilot that `pilot(character, *arguments)` makes, and tell it as one step of this action."""
    me = start.character(sim)
    return run_pilot(me, start, action, pilot(me, *arguments))


def run_pilot(me: Character, start: Start, action: str, pilot: ControlStream) -> Played:
    """Tick a character until its pilot ends, and tell that as one step of this action."""
    first_foot = me.position
    controls: list[Controls] = []
    while True:
        try:
            controls.append(next(pilot))
        except StopIteration as stop:
            gave_up = stop.value is False
            break
        me.tick(controls[-1])
    if action == "walk" and is_swimming(me):
        action = "swim"
    end = RouteState(
        before=None,
        controls=controls,
        state=me.save(),
        steps=[Step(action, start=first_foot, end=me.position, tick=start.tick, window=None)],
        tick=start.tick + len(controls),
        died=me.respawned,
    )
    return Played(end, succeeded=not (gave_up or me.respawned or me.event))


def fall(me: Character) -> Iterator[Controls]:
    """Give no input until the character dies, stands or floats."""
    for _ in range(round(config.LONGEST_FALL * me.kcc.settings.tick_rate)):
        yield Controls()
        if me.respawned or is_at_ease(me):
            return


def play_leap(sim: Simulation, start: Start, leap: Leap, timing: Timing) -> Played:
    """Play a leap, however that ends."""
    me = start.character(sim)
    flight = play(me, leap)
    end = RouteState(
        before=None,
        controls=flight.controls,
        state=me.save(),
        steps=list(_steps_of(start.tick, leap, flight, timing)),
        tick=start.tick + len(flight.controls),
        touch=None if flight.touch is None else start.tick + flight.touch + 1,
        died=me.respawned,
    )
    return Played(end, flight.arrived, flight)


def _steps_of(first_tick: int, leap: Leap, flight: Flight, timing: Timing) -> Iterator[Step]:
    """Yield a flight as steps. The window goes to the step that leaves the ground."""
    takeoff = _takeoff_of(leap, flight, is_from_spawn=first_tick == 0)
    phases = []
    if takeoff.tick:
        # The run-up is told as a walk.
        phases.append(_Phase(0, "walk"))
    phases.append(takeoff)
    for tick, name in flight.phases:
        if name in _PHASE_ACTIONS:
            phases.append(_Phase(tick, _PHASE_ACTIONS[name]))
    end_ticks = [phase.tick for phase in phases[1:]]
    end_ticks.append(len(flight.path) - 1)
    for phase, end_tick in zip(phases, end_ticks):
        is_airborne = phase.action in _AIRBORNE_ACTIONS
        yield Step(
            phase.action,
            start=flight.path[phase.tick],
            end=flight.path[end_tick],
            tick=first_tick + phase.tick,
            window=timing.window if phase.tick == takeoff.tick else None,
            landing_window=timing.landing_window if is_airborne else None,
            is_catch=timing.is_catch and is_airborne,
        )


def _takeoff_of(leap: Leap, flight: Flight, is_from_spawn: bool) -> _Phase:
    """Return the phase of a flight that follows its run-up. A leap with no start has no run-up."""
    first_press = flight.pressed[0] if leap.start and flight.pressed else 0
    if flight.pressed:
        return _Phase(first_press, "jump")
    if leap.manoeuvre.action:
        return _Phase(0, leap.manoeuvre.action)
    if flight.takeoff is None:
        return _Phase(0, "walk")
    if leap.start:
        return _Phase(flight.takeoff, "drop")
    # A fall from the spawn is a drop. Any other goes on from a volume.
    return _Phase(0, "drop" if is_from_spawn else "fly")
