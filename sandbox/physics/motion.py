"""How a body moves. Its pose is a function of the time, and of when it was last set off."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Vec, add, lerp

Start = Literal["always", "ridden", "near"]
STARTS: tuple[Start, ...] = ("always", "ridden", "near")
NEAR = 2.0  # metres from the player within which a `near` body sets off
_ON_TIME = 1e-9  # seconds of rounding in a clock that adds up ticks


class Trip(NamedTuple):
    """The state of a body that waits for the player. Times are in seconds."""

    first: float  # when it first set off, since when it has been spinning
    set_off: float
    last_cause: float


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

    @property
    def course(self) -> tuple[Vec, ...]:
        """The offsets that it passes in turn, from where it was built, and back to there if it loops."""
        return (ZERO, *self.path, *((ZERO,) * self.loop))

    @cached_property
    def _marks(self) -> list[float]:
        """The seconds after setting off at which it passes each point, from where it was built."""
        points = (ZERO, *self.path)
        return [0.0, *accumulate(math.dist(a, b) / self.speed for a, b in zip(points, points[1:]))]

    @cached_property
    def legs(self) -> tuple[float, float]:
        """The seconds that the way out takes, and the way back."""
        out = self._marks[-1]
        return out, math.dist(self.path[-1], ZERO) / self.speed if self.loop and self.path else out

    @cached_property
    def period(self) -> float:
        return sum(self.legs) + 2 * self.wait

    def pose(self, built: Transform, time: float, trip: Trip | None) -> Transform:
        if self.start == "always":
            since = spun = max(0.0, time - self.delay)
            offset = self._offset(since % self.period if self.period else 0.0, self.wait)
        elif trip:
            spun, offset = max(0.0, time - trip.first), self._offset(time - trip.set_off, self._stay(trip))
        else:
            return built
        x, y, z = built.rotation
        return Transform(add(built.position, offset), (x, (y + self.spin * spun) % 360 if self.spin else y, z))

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
        along, marks = out - returning if returning > 0 else since, self._marks
        leg = bisect_right(marks, along) - 1
        share = (along - marks[leg]) / (marks[leg + 1] - marks[leg])
        return lerp(self.path[leg - 1] if leg else ZERO, self.path[leg], share)
