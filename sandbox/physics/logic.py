"""A level's logic: the flags, what sets them, and what depends on them."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from sandbox.records import tick_record

Flags = frozenset[str]  # those that are on
GroupKey = int | str  # a body's id, or the group that it shares with others


@dataclass(frozen=True, slots=True)
class Condition:
    """A test of the flags: those in `when` must be on, and those in `unless` must be off."""

    when: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    at_least: int = 0  # of `when` that must be on, if not all of them

    def holds(self, flags: Collection[str]) -> bool:
        """Return whether the condition is met while these flags are on."""
        if any(flag in flags for flag in self.unless):
            return False
        needed = self.at_least or len(self.when)
        return sum(flag in flags for flag in self.when) >= needed

    @property
    def flags(self) -> tuple[str, ...]:
        return self.when + self.unless


ALWAYS = Condition()


@dataclass(frozen=True, slots=True)
class Signal:
    """The flags that a switch, a key or a relay turns on, and their timing."""

    flags: tuple[str, ...]
    lasts: float | None = None  # seconds after the last touch, or for good
    delay: float = 0.0


@dataclass(frozen=True, slots=True)
class Crumble:
    """The timing of a body that falls away after it is stood on."""

    after: float  # seconds from the first step on it
    back: float | None = None  # seconds for which it is gone, or until a death
    group: str = ""  # Bodies of one group go together.


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """The checkpoint that the player touched last, from which it starts again after a death."""

    volume: int  # the id of its body
    facing: float  # degrees


@tick_record
class LogicState:
    """The state of a level's logic. Times are in seconds. Snapshots hold it, so it never changes in place."""

    flags: Flags = frozenset()
    timers: Mapping[str, float] = field(default_factory=dict)  # when each flag that does not last goes off
    pending: tuple[tuple[float, Signal], ...] = ()  # signals on their way, each after its time of arrival
    fired: frozenset[int] = frozenset()  # the relays whose conditions hold
    # When each crumbling body goes, and when it is back.
    trodden: Mapping[GroupKey, tuple[float, float]] = field(default_factory=dict)
    fallen: frozenset[GroupKey] = frozenset()
    waiting: frozenset[int] = frozenset()  # bodies that would be there, but that the player is in the way of
    checkpoint: Checkpoint | None = None
    due: float = 0.0  # Nothing happens by itself before this.

    def signalled(self, signal: Signal, time: float) -> "LogicState":
        """Return the state after a signal is sent. The flags change when the logic next runs."""
        on_for_good = self.flags.issuperset(signal.flags) and self.timers.keys().isdisjoint(signal.flags)
        if on_for_good and not signal.lasts:
            return self
        if signal.delay and any(pending == signal for _, pending in self.pending):
            return self
        arrival = time + signal.delay
        return replace(self, pending=(*self.pending, (arrival, signal)), due=min(self.due, arrival))

    def after_death(self) -> "LogicState":
        """Return the state with whatever has crumbled for good back in place."""
        kept = {key: (goes, returns) for key, (goes, returns) in self.trodden.items() if returns < math.inf}
        return replace(self, trodden=kept, fallen=self.fallen.intersection(kept))
