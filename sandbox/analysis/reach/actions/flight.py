"""The record of one play of a leap."""

import math
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sandbox.analysis.reach.actions.data import Spot
from sandbox.geometry.vec import Vec
from sandbox.player.data import Controls

# A leap has `strayed` if the character is at rest and alive, but not where it meant to be.
Ending = Literal["arrived", "strayed", "died", "failed"]
Play = Generator[Controls, None, Ending | None]  # the controls of a part of a leap, and its ending if it ends that


class Phase(NamedTuple):
    """A catch, a climb or an event in the course of a leap."""

    tick: int
    name: str


@dataclass
class Flight:
    """The record of one play of a leap."""

    ending: Ending = "failed"
    controls: list[Controls] = field(default_factory=list)
    path: list[Vec] = field(default_factory=list)  # the foot at the start, and after each tick
    pressed: list[int] = field(default_factory=list)  # the tick of each press
    phases: list[Phase] = field(default_factory=list)
    takeoff: int | None = None  # the first tick after which it was in the air
    touch: int | None = None  # the tick after which it was deepest in the leap's `via`
    miss: float = math.inf  # how near it came to `via` or, after that, to the goal
    ceiling: float | None = None  # the height of the foot when the head hit something
    rest: Spot | None = None  # where it came to rest
    caught: bool = False  # It grabbed or mantled a ledge.
    used_a_move: bool = False  # A press of Jump that comes after the brink is an air jump.

    @property
    def arrived(self) -> bool:
        """Whether the leap succeeded."""
        return self.ending == "arrived"

    @property
    def landed(self) -> bool:
        """Whether the leap succeeded on the feet, with no ledge caught."""
        return self.arrived and not self.caught

    def begin_phase(self, name: str) -> None:
        """Note that a phase begins with the next tick."""
        self.phases.append(Phase(len(self.controls), name))
