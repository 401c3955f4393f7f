"""What was held and what came of it, for every tick, packed so that hours fit in memory."""

from array import array
from bisect import bisect_right
from operator import itemgetter

import numpy as np

from sandbox.geometry.arrays import Floats, Ints
from sandbox.player.data import Controls
from sandbox.player.state_machine import State, Transition
from sandbox.sim.character import STATES, TraceLine

# The numbers kept for a tick. TIME is the seconds since the start, which the tick rate may have changed on the way.
X, Y, Z, FACING, HVX, HVZ, VV, TS, MOVE_X, MOVE_Z, TIME = range(11)
_WIDTH = 11
# The bits of its flags, above the number of its state.
STATE_BITS, GROUNDED, WALK, JUMP, EVENT = 0xF, 0x10, 0x20, 0x40, 0x80

_STATE_NUMBERS = {state.name: number for number, state in enumerate(STATES)}
_first = itemgetter(0)


class Tape:
    """Row 0 is the start, and row n the end of tick n."""

    def __init__(self, start: TraceLine) -> None:
        self._numbers = array("d")
        self._flags = bytearray()
        self.transitions: list[tuple[int, Transition]] = []
        self.cuts = 0  # how often rows have been forgotten
        self.append(start, Controls(), 0.0, None, False)

    @property
    def last(self) -> int:
        return len(self._flags) - 1

    def append(self, line: TraceLine, held: Controls, dt: float, change: Transition | None, event: bool) -> None:
        time = self._numbers[TIME - _WIDTH] + dt if self._numbers else 0.0
        self._numbers.extend(
            (*line.position, line.facing, line.hv[0], line.hv[2], line.vv, line.ts, *held.move, time)
        )
        flags = GROUNDED * line.grounded | WALK * held.walk | JUMP * held.jump | EVENT * event
        self._flags.append(_STATE_NUMBERS[line.state] | flags)
        # A key held against a wall is refused on every tick. Once says it.
        if change and not (change.refused and self.transitions and self.transitions[-1][1] == change):
            self.transitions.append((line.tick, change))

    def cut(self, tick: int) -> None:
        """Forget everything after this tick."""
        self.cuts += tick < self.last
        del self._numbers[(tick + 1) * _WIDTH :]
        del self._flags[tick + 1 :]
        del self.transitions[self.transitions_by(tick) :]

    def transitions_by(self, tick: int) -> int:
        """How many transitions had happened by the end of a tick."""
        return bisect_right(self.transitions, tick, key=_first)

    def controls(self, tick: int) -> Controls:
        at, flags = tick * _WIDTH, self._flags[tick]
        return Controls(
            (self._numbers[at + MOVE_X], self._numbers[at + MOVE_Z]), bool(flags & WALK), bool(flags & JUMP)
        )

    def state(self, tick: int) -> State:
        return STATES[self._flags[tick] & STATE_BITS]

    def time(self, tick: int) -> float:
        return self._numbers[tick * _WIDTH + TIME]

    def line(self, tick: int) -> TraceLine:
        x, y, z, facing, hvx, hvz, vv, ts = self._numbers[tick * _WIDTH : tick * _WIDTH + MOVE_X]
        grounded = bool(self._flags[tick] & GROUNDED)
        return TraceLine(tick, self.state(tick).name, (x, y, z), facing, (hvx, 0.0, hvz), vv, ts, grounded)

    def rows(self, ticks: Ints) -> tuple[Floats, Ints]:
        """Copies of the numbers (N, 11) and flags (N,) of these ticks."""
        numbers = np.frombuffer(self._numbers).reshape(-1, _WIDTH)[ticks]
        return numbers, np.frombuffer(self._flags, np.uint8)[ticks].astype(np.int64)
