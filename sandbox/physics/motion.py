"""How a body moves. Its pose is a function of the time, and of when it was last set off."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import Literal

from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Vec, add, lerp
from sandbox.physics.logic import Condition
from sandbox.records import tick_record

Start = Literal["always", "ridden", "near", "held"]
STARTS: tuple[Start, ...] = ("always", "ridden", "near", "held")
NEAR = 2.0  # metres from the player within which a `near` body sets off
_ON_TIME = 1e-9  # seconds of rounding in a clock that adds up ticks
_time_of = attrgetter("time")


@tick_record
class Trip:
    """The state of a body that waits for the player or for flags. Times are in seconds."""

    first: float  # when it first set off, since when it has been spinning
    set_off: float
    last_cause: float  # infinite while flags hold it


@dataclass(frozen=True, slots=True)
class Keyframe:
    time: float
    offset: Vec
    yaw: float = 0.0  # degrees


@dataclass(frozen=True)
class Motion:
    path: tuple[Vec, ...] = ()  # offsets from where the body was built
    speed: float = 1.0  # metres a second
    loop: bool = False
    wait: float = 0.0
    start: Start = "always"
    delay: float = 0.0
    spin: float = 0.0  # degrees a second
    group: str = ""  # Bodies of one group set off together, as the brushes of a door do.
    power: Condition | None = None  # It does not set off unless this holds.
    parked: bool = False  # Until it has power it waits at the far end, and then it comes home.
    keys: tuple[Keyframe, ...] = ()  # in place of a path
    repeat_from: float = 0.0  # the time to which it goes back after the last key

    @property
    def course(self) -> tuple[Vec, ...]:
        """The offsets that it passes in turn, from where it was built, and back to there if it loops."""
        return tuple(key.offset for key in self.keys) or (ZERO, *self.path, *((ZERO,) * self.loop))

    @cached_property
    def turns(self) -> bool:
        return bool(self.spin) or any(key.yaw for key in self.keys)

    @cached_property
    def by_clock(self) -> bool:
        """Whether its pose depends on the time alone."""
        return self.start == "always" and not self.power

    @cached_property
    def has_two_rests(self) -> bool:
        """Whether flags take it from one place to another, and leave it there."""
        return self.start == "held" or bool(self.power and self.keys and not self.period)

    @cached_property
    def _marks(self) -> list[float]:
        """The seconds after setting off at which it passes each point, from where it was built."""
        points = (ZERO, *self.path)
        return [0.0, *accumulate(math.dist(a, b) / self.speed for a, b in zip(points, points[1:]))]

    @cached_property
    def legs(self) -> tuple[float, float]:
        """The seconds that the way out takes, and the way back."""
        if self.keys:
            return self.keys[-1].time, 0.0
        out = self._marks[-1]
        return out, math.dist(self.path[-1], ZERO) / self.speed if self.loop and self.path else out

    @cached_property
    def period(self) -> float:
        return self.keys[-1].time - self.repeat_from if self.keys else sum(self.legs) + 2 * self.wait

    def pose(self, built: Transform, time: float, trip: Trip | None) -> Transform:
        yaw = 0.0
        if self.start == "always" and (trip or not self.power):
            since = spun = max(0.0, time - (trip.first if trip and self.power else self.delay))
            if self.keys:
                offset, yaw = self._keyed(since)
            else:
                offset = self._offset(since % self.period if self.period else 0.0, self.wait)
        elif trip and self.start == "held":
            spun, offset = self._spun(time, trip), self._along(self._progress(time, trip))
        elif trip:
            spun, offset = max(0.0, time - trip.first), self._offset(time - trip.set_off, self._stay(trip))
        elif self.parked or self.keys:
            spun, (offset, yaw) = 0.0, self._keyed(0.0) if self.keys else (self.path[-1], 0.0)
        else:
            return built
        x, y, z = built.rotation
        yaw += self.spin * spun
        return Transform(add(built.position, offset), (x, (y + yaw) % 360 if self.turns else y, z))

    def caused(self, time: float, trip: Trip | None) -> Trip:
        """The trip after the player has been on it, or near it, at this time."""
        if trip is None:
            return Trip(time + self.delay, time + self.delay, time)
        (out, back), door = self.legs, self.start == "near"
        returning = time - trip.set_off - out - self._stay(trip)
        if returning + _ON_TIME >= back + (0.0 if door else self.wait):
            return Trip(trip.first, time + self.delay, time)
        if not door or (returning > 0 and self.loop):
            return trip
        # A door that is closing opens again from where it is.
        return Trip(trip.first, time - (out - returning) if returning > 0 else trip.set_off, time)

    def powered(self, on: bool, time: float, trip: Trip | None) -> Trip | None:
        """The trip once its power is on, or off."""
        if self.start != "held":
            if trip or not on or not (self.parked or self.start == "always"):
                return trip
            began = time + self.delay - (self.legs[0] + self.wait) * self.parked
            return Trip(time + self.delay, began, began)
        if on == bool(trip and trip.last_cause == math.inf):
            return trip
        if trip and not on:
            return replace(trip, last_cause=time)
        gone = self._progress(time, trip) if trip else 0.0
        spun = self._spun(time, trip) if trip else 0.0
        start = time if gone else time + self.delay
        return Trip(start - spun, start - gone, math.inf)

    def rests_from(self, trip: Trip | None) -> float:
        """The time from which one that flags drive stands still, if they stay as they are."""
        if not trip or not (self.has_two_rests or self.parked):
            return 0.0
        if self.start != "held":
            return trip.first + self.legs[self.parked]
        if trip.last_cause == math.inf:
            return trip.set_off + self.legs[0]
        released = trip.last_cause + self.wait
        return released + self._progress(released, trip)

    def _spun(self, time: float, trip: Trip) -> float:
        return max(0.0, min(time, trip.last_cause + self.wait) - trip.first)

    def _progress(self, time: float, trip: Trip) -> float:
        """The seconds of the way out that a held body has behind it."""
        released = min(time, trip.last_cause + self.wait)
        return max(0.0, min(released - trip.set_off, self.legs[0]) - (time - released))

    def _stay(self, trip: Trip) -> float:
        """The seconds for which it rests at the far end."""
        held = trip.last_cause - trip.set_off - self.legs[0]
        return max(self.wait, held) if self.start == "near" else self.wait

    def _offset(self, since: float, stay: float) -> Vec:
        out, back = self.legs
        returning = since - out - stay
        if since <= _ON_TIME or returning + _ON_TIME >= back:
            return ZERO
        if since + _ON_TIME >= out and returning <= _ON_TIME:
            return self.path[-1]
        if returning > 0 and self.loop:
            return lerp(self.path[-1], ZERO, returning / back)
        return self._between(out - returning if returning > 0 else since)

    def _along(self, seconds: float) -> Vec:
        if seconds <= _ON_TIME:
            return ZERO
        return self.path[-1] if seconds + _ON_TIME >= self.legs[0] else self._between(seconds)

    def _between(self, along: float) -> Vec:
        marks = self._marks
        leg = bisect_right(marks, along) - 1
        share = (along - marks[leg]) / (marks[leg + 1] - marks[leg])
        return lerp(self.path[leg - 1] if leg else ZERO, self.path[leg], share)

    def _keyed(self, since: float) -> tuple[Vec, float]:
        keys = self.keys
        if since >= keys[-1].time:
            since = self.repeat_from + ((since - self.repeat_from) % self.period if self.period else 0.0)
        at = bisect_right(keys, since, key=_time_of)
        if at in (0, len(keys)):
            end = keys[0] if at == 0 else keys[-1]
            return end.offset, end.yaw
        a, b = keys[at - 1], keys[at]
        share = (since - a.time) / (b.time - a.time)
        return a.offset if a.offset == b.offset else lerp(a.offset, b.offset, share), a.yaw + (
            b.yaw - a.yaw
        ) * share
