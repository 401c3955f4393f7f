"""The flags that a move takes, and the records that it returns."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum, IntFlag, auto
from typing import Literal

from sandbox.edges.model import Ledge
from sandbox.geometry.vec import ZERO, Vec, add
from sandbox.physics.body import Body
from sandbox.physics.obstacle import Contact
from sandbox.records import tick_record


class MoveFlags(IntFlag):
    """The options of one move."""

    NONE = 0
    STAY_ON_EDGES = 1  # keep half a radius from every ledge that is not a step, and never leave the ground
    SLIDE_ON_CEILINGS = 2  # in the air, a sloping ceiling lowers the capsule and does not stop it


@tick_record
class Support:
    """The surface that a grounded capsule stands on."""

    kind: Literal["floor", "step", "held"]  # a walkable surface, the rim of a step, or wedged between slopes
    body: int
    point: Vec
    normal: Vec  # of the plane along which the capsule would walk
    anchor: float | None = None  # the height at which it was last held, while it is climbing out
    slipping: bool = False  # it is working its way off a rim that has become too high to be a step

    def shifted(self, offset: Vec) -> "Support":
        """Return the same support with its point moved by an offset."""
        return Support(self.kind, self.body, add(self.point, offset), self.normal, self.anchor, self.slipping)


class StopKind(Enum):
    """The kinds of thing that can turn or stop a move."""

    CRUSHED = auto()
    BRINK = auto()
    LEDGE = auto()
    CEILING = auto()
    SLOPE = auto()
    RISE = auto()
    WALL = auto()


@tick_record
class Stop:
    """The thing that turned or stopped a move. `str` describes it in words."""

    kind: StopKind
    body: Body | None = None
    measure: float | str = 0.0  # a slope's degrees, a rise's metres, or a ledge's kind

    @staticmethod
    def at(contact: Contact) -> "Stop":
        """Classify a contact as a ceiling, a slope, a low rise or a wall."""
        piece = contact.obstacle.piece
        if contact.ny < -0.1:
            return Stop(StopKind.CEILING, piece.body)
        if contact.ny > 0.01 and contact.on_face:
            return Stop(StopKind.SLOPE, piece.body, round(math.degrees(math.acos(min(contact.ny, 1.0)))))
        _, height = contact.obstacle.size
        rise = piece.bounds[4] - contact.foot[1]
        if rise < height / 2:
            return Stop(StopKind.RISE, piece.body, round(rise, 2))
        return Stop(StopKind.WALL, piece.body)

    def __str__(self) -> str:
        return _WORDS[self.kind].format(self.measure) + (f" of {self.body.label}" if self.body else "")


_WORDS = {
    StopKind.CRUSHED: "crushed, with no free place to go",
    StopKind.BRINK: "the brink: a walker never leaves the ground",
    StopKind.LEDGE: "a {} ledge",
    StopKind.CEILING: "a ceiling",
    StopKind.SLOPE: "a {} degree slope",
    StopKind.RISE: "a {:.2f} m rise",
    StopKind.WALL: "a wall",
}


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
    forced_stop: Stop | None = None  # one that its contacts do not explain
    iterations: int = 0
    waypoints: tuple[Vec, ...] = ()  # the places between its substeps, if it had several

    def copy(self) -> "Move":
        """Return a copy that shares no list with this record."""
        return replace(self, contacts=list(self.contacts), fences=list(self.fences))

    @property
    def stop(self) -> Stop | None:
        """The last thing that turned or stopped the move, if anything did."""
        if self.forced_stop:
            return self.forced_stop
        return Stop.at(self.contacts[-1]) if self.contacts else None

    @property
    def stopped_by(self) -> str:
        """The stop in words, or an empty string."""
        return str(self.stop or "")

    @property
    def grounded(self) -> bool:
        return self.floor is not None

    @property
    def made(self) -> Vec:
        """The step that was really made."""
        return self.end[0] - self.start[0], self.end[1] - self.start[1], self.end[2] - self.start[2]
