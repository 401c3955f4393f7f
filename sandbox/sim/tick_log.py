"""What was held and what came of it, for every tick, packed so that hours fit in memory."""

import struct
from array import array
from bisect import bisect_right
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

from sandbox.geometry.arrays import Floats, Ints
from sandbox.player.data import Controls
from sandbox.player.states import Transition
from sandbox.sim.character import TraceLine

# The numbers kept for a tick. TIME is the seconds since the start, which the tick rate may have changed on the way.
X, Y, Z, FACING, HVX, HVZ, VV, TS, MOVE_X, MOVE_Z, TIME = range(11)
_WIDTH = 11
_ROW = struct.Struct(f"{_WIDTH}d")
# The bits of its flags. Above them is the number of its state, and above that the number of its set of buttons.
GROUNDED, EVENT, _STATE_SHIFT, _BUTTONS_SHIFT = 1, 2, 2, 12
_Flags = TypeVar("_Flags", int, Ints)
_first = itemgetter(0)


class TickLog:
    """Row 0 is the start, and row n the end of tick n."""

    def __init__(self, start: TraceLine) -> None:
        self._numbers = array("d")
        self._flags = array("I")
        self.states: list[str] = []  # each name that has occurred
        self._buttons: list[tuple[Any, ...]] = []  # each set that has been held
        self._known: dict[object, int] = {}
        self.transitions: list[tuple[int, Transition]] = []
        self.events: dict[int, str] = {}  # by tick: deaths, teleports and launches
        self.flags: list[tuple[int, frozenset[str]]] = [(0, frozenset())]  # those that are on from each tick
        self.cuts = 0  # how often rows have been forgotten
        self.append(start, Controls(), 0.0, None, False)

    @property
    def last(self) -> int:
        return len(self._flags) - 1

    def append(self, line: TraceLine, held: Controls, dt: float, change: Transition | None, event: bool) -> None:
        time = self._numbers[TIME - _WIDTH] + dt if self._numbers else 0.0
        state = line.state
        self._numbers.frombytes(
            _ROW.pack(*line.position, line.facing, line.hv[0], line.hv[2], line.vv, line.ts, *held.move, time)
        )
        if (
            flags := self._known.get(key := (state, (held.walk, held.jump, held.dash, held.climb, held.others)))
        ) is None:
            flags = _number(self.states, state) << _STATE_SHIFT | _number(self._buttons, key[1]) << _BUTTONS_SHIFT
            self._known[key] = flags
        self._flags.append(flags | GROUNDED * line.grounded | EVENT * event)
        if line.event:
            self.events[line.tick] = line.event
        # A key held against a wall is refused on every tick. Once says it.
        if change and not (change.refused and self.transitions and self.transitions[-1][1] == change):
            self.transitions.append((line.tick, change))

    def note_flags(self, flags: frozenset[str]) -> None:
        """Those that are on after the latest tick."""
        if flags != self.flags[-1][1]:
            self.flags.append((self.last, flags))

    def cut(self, tick: int) -> None:
        """Forget everything after this tick."""
        self.cuts += tick < self.last
        del self._numbers[(tick + 1) * _WIDTH :]
        del self._flags[tick + 1 :]
        while self.events and next(reversed(self.events)) > tick:
            self.events.popitem()
        del self.flags[bisect_right(self.flags, tick, key=_first) :]
        del self.transitions[self.transitions_by(tick) :]

    def transitions_by(self, tick: int) -> int:
        """How many transitions had happened by the end of a tick."""
        return bisect_right(self.transitions, tick, key=_first)

    def controls(self, tick: int) -> Controls:
        at, flags = tick * _WIDTH, self._flags[tick]
        move = (self._numbers[at + MOVE_X], self._numbers[at + MOVE_Z])
        return Controls(move, *self._buttons[flags >> _BUTTONS_SHIFT])

    def state(self, tick: int) -> str:
        return self.states[state_numbers(self._flags[tick])]

    def time(self, tick: int) -> float:
        return self._numbers[tick * _WIDTH + TIME]

    def line(self, tick: int) -> TraceLine:
        x, y, z, facing, hvx, hvz, vv, ts = self._numbers[tick * _WIDTH : tick * _WIDTH + MOVE_X]
        grounded = bool(self._flags[tick] & GROUNDED)
        return TraceLine(
            tick, self.state(tick), (x, y, z), facing, (hvx, 0.0, hvz), vv, ts, grounded, self.events.get(tick, "")
        )

    def rows(self, ticks: Ints) -> tuple[Floats, Ints]:
        """Copies of the numbers (N, 11) and flags (N,) of these ticks."""
        numbers = np.frombuffer(self._numbers).reshape(-1, _WIDTH)[ticks]
        return numbers, np.frombuffer(self._flags, np.uint32)[ticks].astype(np.int64)


def state_numbers(flags: _Flags) -> _Flags:
    """Places in a tape's `states`."""
    return (flags & (1 << _BUTTONS_SHIFT) - 1) >> _STATE_SHIFT


def _number(known: list[Any], value: object) -> int:
    if value not in known:
        known.append(value)
    return known.index(value)
