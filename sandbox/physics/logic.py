"""A level's logic: the flags, what sets them, and what depends on them."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from sandbox.physics.counts import USED, Amounts, add_to_count, can_pay, flag_test
from sandbox.records import tick_record

Flags = frozenset[str]  # those that are on
GroupKey = int | str  # a body's id, or the group that it shares with others


@dataclass(frozen=True, slots=True)
class Condition:
    """A test of the flags: the items in `when` must hold, and those in `unless` must not.

    An item is a flag, or a comparison of a count such as "coin >= 50".
    """

    when: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    at_least: int = 0  # of `when` that must hold, if not all of them

    def holds(self, flags: Collection[str]) -> bool:
        """Return whether the condition is met while these flags are on."""
        if any(flag_test(item).holds(flags) for item in self.unless):
            return False
        needed = self.at_least or len(self.when)
        return sum(flag_test(item).holds(flags) for item in self.when) >= needed

    @property
    def flags(self) -> tuple[str, ...]:
        """The flags on which it depends, with those that stand for counts."""
        tests = map(flag_test, self.when + self.unless)
        return tuple(flag for test in tests for flag in (test.on, test.off) if flag)

    @property
    def subjects(self) -> tuple[str, ...]:
        """The flags and the counts that it names."""
        return tuple(flag_test(item).subject for item in self.when + self.unless)


ALWAYS = Condition()


@dataclass(frozen=True, slots=True)
class Signal:
    """What a switch, a key or a relay does to the flags and the counts, and its timing."""

    flags: tuple[str, ...]  # that it turns on
    lasts: float | None = None  # seconds after the last touch, or for good
    delay: float = 0.0
    clears: tuple[str, ...] = ()
    gives: Amounts = ()  # on the first touch
    takes: Amounts = ()  # With these, it acts once, and only when the player holds them.
    used_flag: str = ""  # It is on once the counts have been given or taken. `sent_by` names it.

    @property
    def subjects(self) -> tuple[str, ...]:
        """The flags and the counts that it changes."""
        return (*self.flags, *(name for name, _ in (*self.gives, *self.takes)), *self.clears)

    def sent_by(self, sender: object) -> "Signal":
        """Return the signal of one thing, which is told by `sender` from others that give or take the same."""
        if not (self.gives or self.takes):
            return self
        return replace(self, used_flag=f"{USED}{sender}")

    def can_act(self, flags: Collection[str]) -> bool:
        """Return whether it does anything at all. One that takes counts needs them, and acts once."""
        return not self.takes or (self.used_flag not in flags and can_pay(self.takes, flags))

    def changes(self, flags: Collection[str]) -> bool:
        """Return whether it would change these flags."""
        if not self.can_act(flags):
            return False
        is_unused = bool(self.used_flag) and self.used_flag not in flags
        turns_on = any(flag not in flags for flag in self.flags)
        return is_unused or turns_on or any(flag in flags and flag not in self.flags for flag in self.clears)

    def act_on(self, flags: set[str]) -> None:
        """Change a set of flags, if it can act. A flag that it both clears and sets is left on."""
        if not self.can_act(flags):
            return
        if self.used_flag and self.used_flag not in flags:
            flags.add(self.used_flag)
            for name, amount in self.takes:
                add_to_count(name, -amount, flags)
            for name, amount in self.gives:
                add_to_count(name, amount, flags)
        flags.difference_update(self.clears)
        flags.update(self.flags)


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
    flags: Flags = frozenset()  # that a death puts back, in a level where it restarts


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
        resets_timer = bool(signal.lasts) or not self.timers.keys().isdisjoint(signal.flags)
        if not (signal.changes(self.flags) or (resets_timer and signal.can_act(self.flags))):
            return self
        if signal.delay and any(pending == signal for _, pending in self.pending):
            return self
        arrival = time + signal.delay
        return replace(self, pending=(*self.pending, (arrival, signal)), due=min(self.due, arrival))

    def restarted(self) -> "LogicState":
        """Return the state with the flags and the counts as they were at the last checkpoint, or at the start."""
        return LogicState(self.checkpoint.flags if self.checkpoint else frozenset(), checkpoint=self.checkpoint)

    def after_death(self) -> "LogicState":
        """Return the state with whatever has crumbled for good back in place."""
        kept = {key: (goes, returns) for key, (goes, returns) in self.trodden.items() if returns < math.inf}
        return replace(self, trodden=kept, fallen=self.fallen.intersection(kept))
