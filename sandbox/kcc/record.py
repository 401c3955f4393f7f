"""What a move is asked, and what it tells."""

from dataclasses import dataclass, field, replace
from enum import IntFlag
from typing import Literal, NamedTuple

from sandbox.edges.model import Ledge
from sandbox.geometry.vec import ZERO, Vec
from sandbox.physics.obstacle import Contact


class Flags(IntFlag):
    NONE = 0
    STAY_ON_EDGES = 1  # keep half a radius from every ledge that is not a step, and never leave the ground
    SLIDE_ON_CEILINGS = 2  # in the air, a sloping ceiling lowers the capsule and does not stop it


class Support(NamedTuple):
    """What a grounded capsule stands on."""

    kind: Literal["floor", "step", "held"]  # a walkable surface, the rim of a step, or wedged between slopes
    body: int
    point: Vec
    normal: Vec  # of the plane along which the capsule would walk
    anchor: float | None = None  # the height at which it was last held, while it is climbing out
    slipping: bool = False  # it is working its way off a rim that has become too high to be a step


@dataclass(slots=True)
class Move:
    """The record of one move."""

    start: Vec
    asked: Vec
    flags: int = 0
    end: Vec = ZERO
    floor: Support | None = None
    moved: bool = False
    hit_ceiling: bool = False
    contacts: list[Contact] = field(default_factory=list)  # those that turned or stopped it
    fences: list[Ledge] = field(default_factory=list)  # the ledges that did
    probe: tuple[Vec, Vec] | None = None  # from where it last felt for the floor, and to where
    step_up: float = 0.0  # how far it was lifted to get onto a step
    ledge_push: Vec = ZERO
    correction: Vec = ZERO  # how far it was pushed out of bodies, or carried, before it set off
    stopped_by: str = ""  # in words, what turned or stopped it
    iterations: int = 0
    waypoints: tuple[Vec, ...] = ()  # the places between its substeps, if it had several

    def copy(self) -> "Move":
        return replace(self, contacts=list(self.contacts), fences=list(self.fences))

    @property
    def grounded(self) -> bool:
        return self.floor is not None

    @property
    def made(self) -> Vec:
        return self.end[0] - self.start[0], self.end[1] - self.start[1], self.end[2] - self.start[2]
