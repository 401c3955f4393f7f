"""The input of a real game's own player, and what else is needed to play it again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, repeat
from operator import itemgetter

from sandbox.geometry.vec import ZERO, Vec, Vec2


@dataclass(frozen=True, slots=True)
class GameInput:
    """What is held during one tick. It is the game's own actions, or else a direction and Jump."""

    actions: tuple[tuple[str, float], ...] = ()  # the strength of each that is down, in the order of their names
    mouse: Vec2 = (0.0, 0.0)  # pixels
    move: Vec2 = (0.0, 0.0)  # a direction of the world, X and Z
    jump: bool = False


@dataclass(frozen=True, slots=True)
class NodeShift:
    """A move of one node of the running game, as when its body is dragged in the sandbox."""

    tick: int  # It is made once this many ticks have passed.
    node: str
    offset: Vec = ZERO  # from where the scene has it
    yaw: float = 0.0  # degrees


@dataclass(frozen=True)
class Stretch:
    """A walk, a leap or a wait in a run."""

    action: str
    first_tick: int


@dataclass(frozen=True)
class GameScript:
    """A run of a real game. Its ticks count from when the level is ready."""

    inputs: tuple[tuple[int, GameInput], ...] = ()  # a count of ticks, and what is held through them
    seed: int = 0
    ready: int | None = None  # the frames until the level is ready, if they are not to be found by trial
    shifts: tuple[NodeShift, ...] = ()

    @property
    def ticks(self) -> int:
        """The length of the run."""
        return sum(count for count, _ in self.inputs)

    @property
    def actions(self) -> set[str]:
        """The names of all the actions that it presses."""
        return {action for _, held in self.inputs for action, _ in held.actions}

    def merged(self) -> "GameScript":
        """Return the same script, with no two runs in a row that hold the same input."""
        runs = groupby((run for run in self.inputs if run[0]), key=itemgetter(1))
        return replace(self, inputs=tuple((sum(count for count, _ in alike), held) for held, alike in runs))

    def begins_with(self, other: "GameScript") -> bool:
        """Return whether another script plays the start of this one. Both must be merged."""
        if (other.seed, other.ready) != (self.seed, self.ready) or len(other.inputs) > len(self.inputs):
            return False
        if not other.inputs:
            return True
        last = len(other.inputs) - 1
        count, held = self.inputs[last]
        other_count, other_held = other.inputs[last]
        return other_held == held and other_count <= count and other.inputs[:last] == self.inputs[:last]

    def each_input(self) -> Iterator[GameInput]:
        """Yield what is held on each tick."""
        for count, held in self.inputs:
            yield from repeat(held, count)
