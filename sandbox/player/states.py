"""The eleven states of every character, and the states that moves add."""

from dataclasses import dataclass
from enum import Enum

from sandbox.kcc.record import Stop
from sandbox.records import tick_record


class State(Enum):
    """The states that every character has. Each value names the state's clip."""

    Idle = "idle"
    Turning = "turn"
    Running = "run"
    Walking = "walk"
    BeginJump = "begin_jump"
    Jumping = "jump"
    Falling = "fall"
    Landing = "land"
    Hanging = "hang"
    Shimmying = "shimmy"
    Climbing = "climb"

    __hash__ = object.__hash__  # An enum's own is slow, and every tick looks its state up.


@dataclass(frozen=True, slots=True)
class MoveState:
    """The state of a move, which has a `name` and a `value` as the members of `State` do."""

    name: str
    value: str  # its clip


AnyState = State | MoveState

GROUND_STATES = (State.Idle, State.Turning, State.Running, State.Walking, State.BeginJump, State.Landing)
LEDGE_STATES = (State.Hanging, State.Shimmying, State.Climbing)


@tick_record
class Transition:
    """A state that was entered, or refused, and why."""

    source: AnyState | None
    target: AnyState
    reason: str | Stop
    refused: bool = False

    def completes(self, earlier: "Transition") -> bool:
        """Return whether this only enters the state that a respawn asked for, in the transition before it."""
        is_fresh_start = self.source is None and earlier.source is not None
        return is_fresh_start and self.target == earlier.target and self.reason == earlier.reason

    @property
    def cause(self) -> str:
        """The reason in words."""
        stopped = isinstance(self.reason, Stop) and not self.refused
        return f"stopped by {self.reason}" if stopped else str(self.reason)
