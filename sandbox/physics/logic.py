"""A level's logic: the flags, what sets them, and what depends on them."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from sandbox.records import tick_record

Flags = frozenset[str]  # those that are on
GroupKey = int | str  # a body's id, or the group that it shares with others


@dataclass(frozen=True, slots=True)
class Condition:
    when: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    at_least: int = 0  # of `when` that must be on, if not all of them

    def holds(self, flags: Collection[str]) -> bool:
        on = sum(each in flags for each in self.when)
        return on >= (self.at_least or len(self.when)) and not any(each in flags for each in self.unless)

    @property
    def flags(self) -> tuple[str, ...]:
        return self.when + self.unless


ALWAYS = Condition()


@dataclass(frozen=True, slots=True)
class Signal:
    """What a switch, a key or a relay turns on."""

    flags: tuple[str, ...]
    lasts: float | None = None  # seconds after the last touch, or for good
    delay: float = 0.0


@dataclass(frozen=True, slots=True)
class Crumble:
    after: float  # seconds from the first step on it
    back: float | None = None  # seconds for which it is gone, or until a death
    group: str = ""  # Bodies of one group go together.


@tick_record
class LogicState:
    """Times are in seconds. Nothing in it is ever changed in place, since snapshots hold it."""

    flags: Flags = frozenset()
    timers: Mapping[str, float] = field(default_factory=dict)  # when each flag that does not last goes off
    pending: tuple[tuple[float, Signal], ...] = ()
    fired: frozenset[int] = frozenset()  # the relays whose conditions hold
    # When each crumbling body goes, and when it is back.
    trodden: Mapping[GroupKey, tuple[float, float]] = field(default_factory=dict)
    fallen: frozenset[GroupKey] = frozenset()
    waiting: frozenset[int] = frozenset()  # bodies that would be there, but that the player is in the way of
    checkpoint: tuple[int, float] | None = None  # the volume, and the facing in degrees
    due: float = 0.0  # Nothing happens by itself before this.

    def signalled(self, signal: Signal, time: float) -> "LogicState":
        """After a touch. The flags change when the logic next runs."""
        if not signal.lasts and not self.timers.keys() & signal.flags and self.flags.issuperset(signal.flags):
            return self
        if signal.delay and any(each == signal for _, each in self.pending):
            return self
        at = time + signal.delay
        return replace(self, pending=(*self.pending, (at, signal)), due=min(self.due, at))

    def after_death(self) -> "LogicState":
        """With what has crumbled for good back in place."""
        kept = {key: times for key, times in self.trodden.items() if times[1] < math.inf}
        return replace(self, trodden=kept, fallen=self.fallen.intersection(kept))
