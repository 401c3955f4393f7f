"""Describes how a body moves. Its pose is a function of the time, and of when it was last set off."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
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
    """The offset and yaw of a body at one time, in seconds."""

    time: float
    offset: Vec
    yaw: float = 0.0  # degrees


@dataclass(frozen=True)
class Motion:
    """The way in which a body moves: along a path or through keyframes, perhaps while it spins."""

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
        """The offsets that the body passes in turn, from where it was built, and back to there if it loops."""
        if self.keys:
            return tuple(key.offset for key in self.keys)
        return (ZERO, *self.path, ZERO) if self.loop else (ZERO, *self.path)

    @cached_property
    def turns(self) -> bool:
        """Whether the body's yaw ever changes."""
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
        return [0.0, *accumulate(math.dist(a, b) / self.speed for a, b in pairwise(points))]

    @cached_property
    def legs(self) -> tuple[float, float]:
        """The seconds that the way out takes, and the way back."""
        if self.keys:
            return self.keys[-1].time, 0.0
        out = self._marks[-1]
        if self.loop and self.path:
            return out, math.dist(self.path[-1], ZERO) / self.speed
        return out, out

    @cached_property
    def _out_time(self) -> float:
        """The seconds that the way out takes."""
        out, _ = self.legs
        return out

    @cached_property
    def period(self) -> float:
        """The seconds after which the motion repeats."""
        return self.keys[-1].time - self.repeat_from if self.keys else sum(self.legs) + 2 * self.wait

    def pose(self, built: Transform, time: float, trip: Trip | None) -> Transform:
        """Return the transform at this time of a body that was built at `built`."""
        yaw = 0.0
        spin_time = 0.0
        if self.start == "always" and (trip or not self.power):
            began = trip.first if trip and self.power else self.delay
            elapsed = max(0.0, time - began)
            spin_time = elapsed
            if self.keys:
                offset, yaw = self._keyed(elapsed)
            else:
                offset = self._offset(elapsed % self.period if self.period else 0.0, self.wait)
        elif trip and self.start == "held":
            spin_time = self._spin_time(time, trip)
            offset = self._along(self._progress(time, trip))
        elif trip:
            spin_time = max(0.0, time - trip.first)
            offset = self._offset(time - trip.set_off, self._stay(trip))
        elif self.keys:
            offset, yaw = self._keyed(0.0)
        elif self.parked:
            offset = self.path[-1]
        else:
            return built
        x, y, z = built.rotation
        if self.turns:
            yaw += self.spin * spin_time
            y = (y + yaw) % 360
        return Transform(add(built.position, offset), (x, y, z))

    def caused(self, time: float, trip: Trip | None) -> Trip:
        """Return the trip after the player has been on the body, or near it, at this time."""
        if trip is None:
            return Trip(time + self.delay, time + self.delay, time)
        out, back = self.legs
        is_door = self.start == "near"
        returning_for = time - trip.set_off - out - self._stay(trip)
        rest_at_home = 0.0 if is_door else self.wait
        if returning_for + _ON_TIME >= back + rest_at_home:
            return Trip(trip.first, time + self.delay, time)
        if not is_door or (returning_for > 0 and self.loop):
            return trip
        if returning_for > 0:  # A door that is closing opens again from where it is.
            return Trip(trip.first, time - (out - returning_for), time)
        return Trip(trip.first, trip.set_off, time)

    def powered(self, on: bool, time: float, trip: Trip | None) -> Trip | None:
        """Return the trip once the body's power is on, or off."""
        if self.start == "held":
            return self._held(on, time, trip)
        if trip or not on or not (self.parked or self.start == "always"):
            return trip
        set_off = time + self.delay
        if self.parked:  # It is as if the body had already gone out and waited there.
            set_off -= self._out_time + self.wait
        return Trip(time + self.delay, set_off, set_off)

    def _held(self, on: bool, time: float, trip: Trip | None) -> Trip | None:
        """Return the trip of a body that goes out while it has power, and comes back when it has none."""
        was_on = trip is not None and trip.last_cause == math.inf
        if on == was_on:
            return trip
        if trip and not on:
            return replace(trip, last_cause=time)
        progress = self._progress(time, trip) if trip else 0.0
        spin_time = self._spin_time(time, trip) if trip else 0.0
        start = time if progress else time + self.delay
        return Trip(start - spin_time, start - progress, math.inf)

    def rests_from(self, trip: Trip | None) -> float:
        """Return the time from which a body that flags drive stands still, if they stay as they are."""
        if not trip or not (self.has_two_rests or self.parked):
            return 0.0
        out, back = self.legs
        if self.start != "held":
            return trip.first + (back if self.parked else out)
        if trip.last_cause == math.inf:
            return trip.set_off + out
        released = trip.last_cause + self.wait
        return released + self._progress(released, trip)

    def _spin_time(self, time: float, trip: Trip) -> float:
        """Return the seconds for which a held body has spun."""
        return max(0.0, min(time, trip.last_cause + self.wait) - trip.first)

    def _progress(self, time: float, trip: Trip) -> float:
        """Return the seconds of the way out that a held body has behind it."""
        released = min(time, trip.last_cause + self.wait)
        return max(0.0, min(released - trip.set_off, self._out_time) - (time - released))

    def _stay(self, trip: Trip) -> float:
        """Return the seconds for which the body rests at the far end."""
        held = trip.last_cause - trip.set_off - self._out_time
        return max(self.wait, held) if self.start == "near" else self.wait

    def _offset(self, since: float, stay: float) -> Vec:
        """Return the offset `since` seconds into a round trip that rests for `stay` seconds at the far end."""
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
        """Return the offset this many seconds into the way out, or the nearer end if that is outside it."""
        if seconds <= _ON_TIME:
            return ZERO
        return self.path[-1] if seconds + _ON_TIME >= self._out_time else self._between(seconds)

    def _between(self, along: float) -> Vec:
        """Return the offset at a time that lies strictly within the way out."""
        marks = self._marks
        leg = bisect_right(marks, along) - 1
        share = (along - marks[leg]) / (marks[leg + 1] - marks[leg])
        return lerp(self.path[leg - 1] if leg else ZERO, self.path[leg], share)

    def _keyed(self, elapsed: float) -> tuple[Vec, float]:
        """Return the offset and the yaw that the keyframes give, this many seconds after setting off."""
        keys = self.keys
        if elapsed >= keys[-1].time:
            into_repeat = (elapsed - self.repeat_from) % self.period if self.period else 0.0
            elapsed = self.repeat_from + into_repeat
        index = bisect_right(keys, elapsed, key=_time_of)
        if index == 0:
            return keys[0].offset, keys[0].yaw
        before = keys[index - 1]
        if index == len(keys):
            return before.offset, before.yaw
        after = keys[index]
        share = (elapsed - before.time) / (after.time - before.time)
        offset = before.offset if before.offset == after.offset else lerp(before.offset, after.offset, share)
        return offset, before.yaw + (after.yaw - before.yaw) * share
