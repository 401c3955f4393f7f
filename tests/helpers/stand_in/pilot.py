"""Steers Ledgelab's character along a path or through a leap, by input alone, and reports what happened."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from sandbox.analysis.explore.seam import Anchor, Event, Fate, Flight, Leap, Outcome
from sandbox.geometry.vec import (
    DOWN,
    ZERO,
    Vec,
    advance,
    dot,
    horizontal,
    horizontal_distance,
    norm,
    raised,
    scale,
    sub,
    unit,
)
from sandbox.level.marker import Marker
from sandbox.player.data import Controls
from sandbox.sim.character import Character
from sandbox.sim.pickups import touches

JUMP = "jump"
DASH = "dash"
_LOOK_AHEAD = 0.7  # metres from a point of a path at which a walker turns to the next
_ARRIVED = 0.15  # metres from a point within which the stick is let go
_NEAR = 0.45  # metres from a point within which a walk or a landing may end
_PROGRESS = 0.02  # metres by which a walker must get nearer, not to be stalled
_STILL = 0.25  # m/s
_STALL = 0.3  # seconds without progress, after which a walker hops
_LONGEST_STALL = 1.8  # seconds
_LONGEST_SETTLE = 1.5  # seconds
_LONGEST_RUN_UP = 4.0  # seconds
_LONGEST_FLIGHT = 8.0  # seconds
_EDGE_TICKS = 2.5  # ticks ahead at which a runner feels for the edge
_EDGE_DEPTH = 0.5  # metres above and below the foot within which it feels for ground


class Pilot:
    """A `Life` of Ledgelab's character. A thing is a marker, by its index.

    It does not wait for platforms, and it knows no aids, so each flight ends with a landing.
    """

    def __init__(self, character: Character, markers: Sequence[Marker], ground_brake: float, lowest: float) -> None:
        """Take over a character. It has fallen out of the level once it is below `lowest`."""
        self._character = character
        self._markers = markers
        self._ground_brake = ground_brake
        self._lowest = lowest
        self._rate = character.kcc.settings.tick_rate
        self._foot = character.position
        self._velocity = ZERO
        self._fate = Fate.NONE
        self._trail: list[Vec] = []  # of the present stretch of play
        self._touch_ticks: dict[int, int] = {}  # at which each marker was first touched in that stretch
        self.inputs: list[Controls] = []  # of every tick so far, which replay the life
        self.touched: set[int] = set()  # the markers of the whole life

    @property
    def is_over(self) -> bool:
        """Whether the character has died, fallen or finished."""
        return self._fate not in (Fate.NONE, Fate.STUCK)

    def position(self) -> Anchor:
        """Return where the foot is."""
        return Anchor(self._foot)

    def walk(self, path: Sequence[Anchor], settles: bool, pace: float) -> Outcome:
        """Walk through some points, hopping where it is stopped, and come to rest at the last if `settles`."""
        self._begin_stretch()
        for anchor in path[:-1]:
            self._walk_to(anchor.point, _LOOK_AHEAD, pace)
        self._walk_to(path[-1].point, _NEAR, pace)
        if settles:
            self._settle(path[-1].point)
        return self._outcome()

    def leap(self, leap: Leap) -> Outcome:
        """Run up from where the character is, fly, and come to rest."""
        self._begin_stretch()
        self._run_up(leap)
        takeoff_tick = len(self._trail)
        for flight in leap.flights:
            last_flight_tick = len(self._trail)
            self._fly(flight)
        landing_tick = len(self._trail)
        self._land(leap.flights[-1].aims[-1].point)
        outcome = self._outcome()
        return replace(
            outcome, takeoff_tick=takeoff_tick, last_flight_tick=last_flight_tick, landing_tick=landing_tick
        )

    def pause(self, seconds: float) -> None:
        """Give no input for a while."""
        self._begin_stretch()
        for _ in self._ticks_in(seconds):
            if self.is_over:
                return
            self._tick(ZERO)

    def come_down(self) -> None:
        """Give no input until the character stands."""
        for _ in self._ticks_in(_LONGEST_FLIGHT):
            if self.is_over or self._is_grounded():
                return
            self._tick(ZERO)

    def _begin_stretch(self) -> None:
        self._trail = []
        self._touch_ticks = {}
        if self._fate is Fate.STUCK:
            self._fate = Fate.NONE

    def _outcome(self) -> Outcome:
        trail = np.array(self._trail, float).reshape(-1, 3)
        events = tuple(Event(thing, tick) for thing, tick in self._touch_ticks.items())
        is_grounded = not self.is_over and self._is_grounded()
        return Outcome(self._fate, self.position(), is_grounded, trail, events)

    def _ticks_in(self, seconds: float) -> range:
        return range(round(seconds * self._rate))

    def _is_grounded(self) -> bool:
        return self._character.kcc.floor is not None

    def _tick(self, push: Vec, buttons: Collection[str] = ()) -> None:
        """Play one tick with the stick pushed in a direction, and note what came of it."""
        character = self._character
        controls = Controls((push[0], push[2])).with_buttons(buttons)
        self.inputs.append(controls)
        character.tick(controls)
        if character.respawned:
            self._fate = Fate.DIED if character.event == "died" else Fate.FELL
        else:
            self._velocity = scale(sub(character.position, self._foot), self._rate)
            self._foot = character.position
            if self._foot[1] < self._lowest:
                self._fate = Fate.FELL
            self._note_touches()
        self._trail.append(self._foot)

    def _note_touches(self) -> None:
        for thing, marker in enumerate(self._markers):
            condition = marker.traits.exists
            if condition and not condition.holds(self._character.flags):
                continue
            if touches(self._character.kcc, self._foot, marker):
                self._touch_ticks.setdefault(thing, len(self._trail))
                self.touched.add(thing)
                if marker.traits.finish:
                    self._fate = Fate.FINISHED

    def _push_toward(self, point: Vec, brake: float) -> Vec:
        """Return the push that brings the character to rest on a point. It stops in `brake` times its speed."""
        stopping_point = advance(self._foot, self._velocity, brake)
        offset = horizontal(sub(point, stopping_point))
        return ZERO if norm(offset) < _ARRIVED else unit(offset)

    def _walk_to(self, point: Vec, within: float, pace: float) -> None:
        """Walk with the stick pushed so far, until a point is within a distance, or until it gets no nearer."""
        nearest = math.inf
        stalled_ticks = 0
        while self._fate is Fate.NONE:
            distance = horizontal_distance(point, self._foot)
            if distance < within:
                return
            stalled_ticks += 1
            if distance < nearest - _PROGRESS:
                nearest = distance
                stalled_ticks = 0
            stalled_seconds = stalled_ticks / self._rate
            if stalled_seconds > _LONGEST_STALL:
                self._fate = Fate.STUCK
                return
            is_hopping = _STALL < stalled_seconds < 2 * _STALL
            self._tick(scale(self._push_toward(point, self._ground_brake), pace), [JUMP] if is_hopping else [])

    def _settle(self, point: Vec) -> None:
        """Come to rest on a point."""
        for _ in self._ticks_in(_LONGEST_SETTLE):
            is_at_rest = self._is_grounded() and norm(self._velocity) < _STILL
            if self._fate is not Fate.NONE or (is_at_rest and horizontal_distance(point, self._foot) < _NEAR):
                return
            self._tick(self._push_toward(point, self._ground_brake))

    def _run_up(self, leap: Leap) -> None:
        """Run until the character is past the takeoff by the overshoot, or at the edge, or stopped."""
        flight = leap.flights[0]
        takeoff = leap.takeoff.point
        ahead = takeoff
        if horizontal_distance(takeoff, self._foot) < _NEAR:
            ahead = flight.aims[0].point
        direction = unit(horizontal(sub(ahead, self._foot)))
        stalled_ticks = 0
        for _ in self._ticks_in(_LONGEST_RUN_UP):
            is_past = dot(sub(self._foot, takeoff), direction) >= leap.overshoot
            if self.is_over or is_past or self._is_at_edge() or stalled_ticks > _STALL * self._rate:
                return
            self._tick(direction, flight.held)
            stalled_ticks = stalled_ticks + 1 if norm(self._velocity) < _STILL else 0

    def _is_at_edge(self) -> bool:
        """Return whether the ground ends within the next few ticks of running."""
        ahead = advance(self._foot, horizontal(self._velocity), _EDGE_TICKS / self._rate)
        return self._character.kcc.space.ray(raised(ahead, _EDGE_DEPTH), DOWN, 2 * _EDGE_DEPTH) is None

    def _fly(self, flight: Flight) -> None:
        """Press by the clock, and steer at each aim in turn, until the character lands or stops."""
        aims = list(flight.aims)
        last_press = max((press.start for press in flight.presses), default=0.0)
        has_flown = False
        still_ticks = 0
        for tick in self._ticks_in(_LONGEST_FLIGHT):
            if self.is_over:
                return
            seconds = tick / self._rate
            has_pressed_all = seconds > last_press
            is_missed = has_pressed_all and self._has_fallen_past(aims[0].point)
            if len(aims) > 1 and (is_missed or aims[0].carrier in self._touch_ticks):
                aims.pop(0)
            push = ZERO
            if seconds >= flight.coast:
                push = self._push_toward(aims[0].point, flight.brake)
            self._tick(push, _buttons_at(flight, seconds))

            has_flown = has_flown or not self._is_grounded()
            still_ticks = still_ticks + 1 if has_pressed_all and norm(self._velocity) < _STILL else 0
            if (has_flown and self._is_grounded()) or still_ticks > _STALL * self._rate:
                return

    def _has_fallen_past(self, point: Vec) -> bool:
        """Return whether the character is falling, with its head well below a point."""
        head = self._foot[1] + self._character.kcc.settings.height
        return self._velocity[1] < 0 and head < point[1] - 1.0

    def _land(self, aim: Vec) -> None:
        """Step on to the aim if it is near and level, and otherwise stop where the character came down."""
        is_near = math.dist(aim, self._foot) < 3.0 and abs(aim[1] - self._foot[1]) < 0.6
        self._settle(aim if is_near else self._foot)
        self.come_down()


def _buttons_at(flight: Flight, seconds: float) -> list[str]:
    """Return the buttons that are down at a time in a flight."""
    pressed = [press.action for press in flight.presses if press.start <= seconds < press.start + press.seconds]
    return [*flight.held, *pressed]
