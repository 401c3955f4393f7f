"""Plays single actions from the end of a route, and tells each as steps."""

from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Walk
from sandbox.analysis.reach.actions.flight import Flight
from sandbox.analysis.reach.actions.rollout import play
from sandbox.analysis.reach.actions.walking import await_cue, halt, is_at_ease, is_swimming, wait, walk
from sandbox.analysis.reach.result import Step
from sandbox.analysis.reach.routes.lookout import Lookout
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.player.data import Controls
from sandbox.sim.character import Character

# The phases of a flight that are told as steps of their own, each with the action that it is told as.
_PHASE_ACTIONS = {"shimmy": "shimmy", "climb": "climb", "let go": "drop"}

_Pilot = Generator[Controls, None, bool] | Iterator[Controls]  # It returns False if it has failed.


class _Phase(NamedTuple):
    tick: int  # its first, counted from the start of the leap
    action: str


class Actor:
    """The actor has the one character on which every action of a route is played."""

    def __init__(self, me: Character, lookout: Lookout) -> None:
        self.me = me
        self.latest: RouteState | None = None  # the route that an action last went on from
        self._lookout = lookout

    def act(self, route: RouteState, action: str, make_pilot: Callable[[], _Pilot]) -> RouteState | None:
        """Play a pilot as one step, and return the longer route, or None if it fails."""
        end, succeeded = self._play_pilot(route, action, make_pilot)
        return end if succeeded else None

    def _play_pilot(
        self, route: RouteState, action: str, make_pilot: Callable[[], _Pilot]
    ) -> tuple[RouteState, bool]:
        """Return where a pilot ends, and whether it has succeeded."""
        me = self.me
        me.restore(route.state)
        controls, gave_up = _run_to_end(me, make_pilot())
        end = route
        if controls:
            if action == "walk" and is_swimming(me):
                action = "swim"
            step = Step(action, start=route.position, end=me.position, tick=route.tick, window=None)
            end = RouteState(
                before=route, controls=controls, state=me.save(), steps=[step], tick=route.tick + len(controls)
            )
        if me.respawned:
            end.died = True
        return end, not (gave_up or me.respawned or me.event)

    def walk(self, route: RouteState, action: Walk) -> RouteState | None:
        """Play a straight walk, or recall what came of it. Raises Overtaken."""
        self.latest = route
        if action not in route.onward:
            end, succeeded = self._play_pilot(route, "walk", lambda: walk(self.me, action))
            if succeeded:
                route.onward[action] = end
            else:
                route.onward[action] = None
                route.mishaps[action] = end
        if not route.onward[action]:
            self._lookout.check(route.mishaps[action])
        return route.onward[action]

    def halt(self, route: RouteState, action: str) -> RouteState | None:
        """Brake to a stop, and tell that as this action."""
        return self.act(route, action, lambda: halt(self.me))

    def wait(self, route: RouteState, seconds: float) -> RouteState | None:
        """Stand for some seconds."""
        return self.act(route, "wait", lambda: wait(self.me, seconds))

    def await_death(self, route: RouteState) -> RouteState | None:
        """Let a fall go on to its end, and return the start of the next life, or None if the player lives."""
        end = route if route.died else self._play_pilot(route, "drop", self._falling)[0]
        if not end.died:
            return None
        step = Step("die", start=end.steps[-1].end, end=end.position, tick=end.tick, window=None)
        return RouteState(before=end, controls=[], state=end.state, steps=[step], tick=end.tick, is_new_life=True)

    def _falling(self) -> Iterator[Controls]:
        me = self.me
        for _ in range(round(config.LONGEST_FALL * me.kcc.settings.tick_rate)):
            yield Controls()
            if me.respawned or is_at_ease(me):
                return

    def rest_after(self, route: RouteState, leap: Leap) -> RouteState | None:
        """Pause after a landing, unless the leap was for a target or the ground crumbles."""
        if leap.via or self.is_on_crumbling_ground(route):
            return route
        return self.act(route, "rest", lambda: wait(self.me, config.PAUSE))

    def is_on_crumbling_ground(self, route: RouteState) -> bool:
        """Return whether a route ends on a body that crumbles."""
        floor = route.state.kcc.floor
        return bool(floor and self.me.kcc.world.bodies[floor.body].crumble)

    def get_ready(self, route: RouteState, leap: Leap) -> RouteState | None:
        """Walk to a leap's start, face its way, and wait for its cue."""
        if not leap.start:
            return route
        arrival = self.walk(route, Walk(leap.start))
        if not arrival:
            return None
        if not leap.cue and not leap.dwell:
            action = "walk"
        elif leap.start.mover is None:
            action = "wait"
        else:
            action = "ride"
        return self.act(arrival, action, lambda: await_cue(self.me, leap))

    def fly(self, route: RouteState, leap: Leap, window: float | None) -> tuple[RouteState, Flight]:
        """Play a leap, and return the longer route and the flight, however that ends."""
        self.latest = route
        self.me.restore(route.state)
        flight = play(self.me, leap)
        end = RouteState(
            before=route,
            controls=flight.controls,
            state=self.me.save(),
            steps=_steps_of(route, leap, flight, window),
            tick=route.tick + len(flight.controls),
            touch=None if flight.touch is None else route.tick + flight.touch + 1,
            died=self.me.respawned,
        )
        return end, flight


def _run_to_end(me: Character, pilot: _Pilot) -> tuple[list[Controls], bool]:
    """Tick a character until its pilot ends, and return the controls and whether the pilot gave up."""
    played: list[Controls] = []
    while True:
        try:
            controls = next(pilot)
        except StopIteration as stop:
            return played, stop.value is False
        played.append(controls)
        me.tick(controls)


def _steps_of(route: RouteState, leap: Leap, flight: Flight, window: float | None) -> list[Step]:
    """Return a flight from the end of a route as steps. The window goes to the step that leaves the ground."""
    takeoff = _takeoff_of(route, leap, flight)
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
    return [
        Step(
            phase.action,
            start=flight.path[phase.tick],
            end=flight.path[end_tick],
            tick=route.tick + phase.tick,
            window=window if phase.tick == takeoff.tick else None,
        )
        for phase, end_tick in zip(phases, end_ticks)
    ]


def _takeoff_of(route: RouteState, leap: Leap, flight: Flight) -> _Phase:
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
    return _Phase(0, "fly" if route.before else "drop")
