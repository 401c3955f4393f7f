"""Logs the controls and the result of every tick, packed so that hours fit in memory."""

import struct
from array import array
from bisect import bisect_right
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np

from sandbox.geometry.arrays import Floats, Ints, run_starts
from sandbox.player.data import Controls
from sandbox.player.states import Transition
from sandbox.sim.character import TraceLine

# The numbers kept for a tick. TIME is the seconds since the start, which the tick rate may have changed on the way.
X, Y, Z, FACING, HVX, HVZ, VV, TS, MOVE_X, MOVE_Z, TIME = range(11)
_WIDTH = 11
_ROW = struct.Struct(f"{_WIDTH}d")
# The bits of its flags. Above them is the number of its state, and above that the number of its set of buttons.
GROUNDED = 1
EVENT = 2  # an animation event fired
_STATE_SHIFT = 2
_BUTTONS_SHIFT = 12
_STATE_MASK = (1 << _BUTTONS_SHIFT) - 1
_Flags = TypeVar("_Flags", int, Ints)
_tick_of = itemgetter(0)


class TickLog:
    """A table of ticks, in which row 0 is the start and row n is the end of tick n."""

    def __init__(self, start: TraceLine) -> None:
        self._numbers = array("d")
        self._flags = array("I")
        self.states: list[str] = []  # each name that has occurred
        self.button_sets: list[tuple[Any, ...]] = []  # each set that has been held
        self._packed: dict[object, int] = {}  # the bits for each state with each set of buttons
        self.transitions: list[tuple[int, Transition]] = []
        self.events: dict[int, str] = {}  # by tick: deaths, teleports and launches
        self.flags: list[tuple[int, frozenset[str]]] = [(0, frozenset())]  # those that are on from each tick
        self.cuts = 0  # how often rows have been forgotten
        self.append(start, Controls(), 0.0, None, False)

    @property
    def last(self) -> int:
        return len(self._flags) - 1

    def append(self, line: TraceLine, held: Controls, dt: float, change: Transition | None, event: bool) -> None:
        """Add a row for a tick that took `dt` seconds. `event` says whether an animation event fired in it."""
        time = self._numbers[TIME - _WIDTH] + dt if self._numbers else 0.0
        x, y, z = line.position
        hvx, _, hvz = line.hv
        move_x, move_z = held.move
        self._numbers.frombytes(_ROW.pack(x, y, z, line.facing, hvx, hvz, line.vv, line.ts, move_x, move_z, time))

        buttons = (held.walk, held.jump, held.dash, held.climb, held.others)
        flags = self._packed.get((line.state, buttons))
        if flags is None:
            flags = _number(self.states, line.state) << _STATE_SHIFT
            flags |= _number(self.button_sets, buttons) << _BUTTONS_SHIFT
            self._packed[line.state, buttons] = flags
        if line.grounded:
            flags |= GROUNDED
        if event:
            flags |= EVENT
        self._flags.append(flags)

        if line.event:
            self.events[line.tick] = line.event
        if change and not self._is_logged_already(change):
            self.transitions.append((line.tick, change))

    def _is_logged_already(self, change: Transition) -> bool:
        """Return whether this is the second half of a respawn, or the last refusal again.

        A key that is held against a wall is refused on every tick.
        """
        if not self.transitions:
            return False
        _, last_change = self.transitions[-1]
        return change.completes(last_change) or (change.refused and change == last_change)

    def note_flags(self, flags: frozenset[str]) -> None:
        """Record the level's flags that are on after the latest tick."""
        _, last_flags = self.flags[-1]
        if flags != last_flags:
            self.flags.append((self.last, flags))

    def cut(self, tick: int) -> None:
        """Forget everything after this tick."""
        if tick < self.last:
            self.cuts += 1
        del self._numbers[(tick + 1) * _WIDTH :]
        del self._flags[tick + 1 :]
        while self.events and next(reversed(self.events)) > tick:
            self.events.popitem()
        del self.flags[bisect_right(self.flags, tick, key=_tick_of) :]
        del self.transitions[self.transitions_by(tick) :]

    def transitions_by(self, tick: int) -> int:
        """Return how many transitions had happened by the end of a tick."""
        return bisect_right(self.transitions, tick, key=_tick_of)

    def controls(self, tick: int) -> Controls:
        """Return what was held during a tick."""
        row = tick * _WIDTH
        move = (self._numbers[row + MOVE_X], self._numbers[row + MOVE_Z])
        return Controls(move, *self.button_sets[self._flags[tick] >> _BUTTONS_SHIFT])

    def state(self, tick: int) -> str:
        """Return the name of the state at the end of a tick."""
        return self.states[state_numbers(self._flags[tick])]

    def time(self, tick: int) -> float:
        """Return the seconds from the start to the end of a tick."""
        return self._numbers[tick * _WIDTH + TIME]

    def line(self, tick: int) -> TraceLine:
        """Return the trace line of a tick."""
        x, y, z, facing, hvx, hvz, vv, ts = self._numbers[tick * _WIDTH : tick * _WIDTH + MOVE_X]
        grounded = bool(self._flags[tick] & GROUNDED)
        return TraceLine(
            tick, self.state(tick), (x, y, z), facing, (hvx, 0.0, hvz), vv, ts, grounded, self.events.get(tick, "")
        )

    def rows(self, ticks: Ints) -> tuple[Floats, Ints]:
        """Return copies of the numbers (N, 11) and the flags (N,) of these ticks."""
        numbers = np.frombuffer(self._numbers).reshape(-1, _WIDTH)[ticks]
        return numbers, np.frombuffer(self._flags, np.uint32)[ticks].astype(np.int64)

    def button_runs(self, first: int, last: int) -> tuple[Ints, Ints]:
        """Split a range of ticks into runs in which no flag changes. Return their offsets and their button sets."""
        flags = np.frombuffer(self._flags, np.uint32)[first : last + 1]
        starts = run_starts(flags)
        return starts, button_numbers(flags[starts].astype(np.int64))


def state_numbers(flags: _Flags) -> _Flags:
    """Return the indices into a log's `states` that these flags hold."""
    return (flags & _STATE_MASK) >> _STATE_SHIFT


def button_numbers(flags: Ints) -> Ints:
    """Return the indices into a log's `button_sets` that these flags hold."""
    return flags >> _BUTTONS_SHIFT


def _number(known: list[Any], value: object) -> int:
    """Return the index of a value in a list, adding it if it is new."""
    if value not in known:
        known.append(value)
    return known.index(value)
