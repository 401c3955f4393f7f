"""The records that the stages of the edge pipeline hand to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.intervals import Span, Spans
from sandbox.geometry.vec import Bounds, Vec, advance, bounds_between, clamp

Rule = Literal["solid", "classic"]
Kind = Literal["step", "grab", "drop"]
RULES: tuple[Rule, ...] = ("solid", "classic")
KINDS: tuple[Kind, ...] = ("step", "grab", "drop")

SHORTEST = 0.001  # pieces of an edge no longer than this are dropped
HOOK = 0.01  # the size of the solid rule's hook: gaps and lips smaller than this are not ledges
HANG_GAP = 0.01  # the air between a hanging capsule and the edge

PieceKey = tuple[int, int]  # body id, part of the body
EdgeKey = tuple[int, int, int]  # body id, part of the body, edge of the part


class Removal(Enum):
    """Why a range of an edge is no ledge. The values are only for showing."""

    SHARED = "shared with an edge on the same line"
    COVERED = "a body stands on it or buries it"
    CONTINUES = "the floor continues"
    RIDGE = "a ridge between walkable faces"
    INSIDE = "inside a closed mesh"
    DUPLICATE = "the same ledge is kept once"
    STUB = "the stub of a slanting seam"


class KindReason(Enum):
    """What decided the kind of a ledge. The values are only for showing."""

    WALL = "there is a wall within a radius"
    GROUND = "there is ground within a step"
    TILTED = "it slopes more than 30 degrees"
    NO_FINGERS = "there is no room for fingers"
    NO_ROOM = "the hanging capsule does not fit"
    FREE = "the hands and the hanging capsule fit"


@dataclass(frozen=True, slots=True)
class Edge:
    """A side of a walkable face, in world space. Seen from above, the face lies to the left of a -> b."""

    key: EdgeKey
    a: Vec
    b: Vec
    along: Vec  # unit, from a to b
    out: Vec  # unit and horizontal, square to the edge, away from the face
    length: float
    normal: Vec  # unit, in the face's plane, away from the face

    @property
    def body(self) -> int:
        return self.key[0]

    @property
    def piece(self) -> PieceKey:
        return self.key[:2]

    def at(self, distance: float) -> Vec:
        """Return the point that is this many metres from the start. The end is returned exactly."""
        return self.b if distance == self.length else advance(self.a, self.along, distance)


@dataclass(frozen=True, slots=True)
class Cut:
    """A removed range of an edge, in metres from its start, with why and by which body."""

    start: float
    end: float
    cause: Removal
    body: int

    @property
    def reason(self) -> str:
        """The cause of the removal, in words for the user."""
        return self.cause.value


@dataclass(frozen=True, slots=True)
class Ledge:
    """A kept range of an edge, of one kind.

    `start` and `end` are metres along the edge, which is how the range is held in its body's own space.
    """

    edge: Edge
    start: float
    end: float
    a: Vec
    b: Vec
    kind: Kind
    verdict: KindReason

    @property
    def why(self) -> str:
        """The reason for the ledge's kind, in words for the user."""
        return self.verdict.value

    @property
    def has_handhold(self) -> bool:
        """Whether a hand can hold it, even if the capsule cannot hang right there."""
        return self.verdict in (KindReason.FREE, KindReason.NO_ROOM)

    @property
    def body(self) -> int:
        return self.edge.key[0]

    @property
    def normal(self) -> Vec:
        return self.edge.normal

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def bounds(self) -> Bounds:
        return bounds_between(self.a, self.b)

    def nearest(self, point: Vec) -> float:
        """Return the distance along the edge of the place on this ledge nearest to a point, seen from above."""
        ax, _, az = self.edge.a
        dx, _, dz = self.edge.along
        distance = ((point[0] - ax) * dx + (point[2] - az) * dz) / (dx * dx + dz * dz)
        return clamp(distance, self.start, self.end)


@dataclass(frozen=True, slots=True)
class Clipped:
    """An initial edge and what became of it."""

    edge: Edge
    removed: list[Cut]
    ledges: list[Ledge]

    @property
    def kept(self) -> list[Span]:
        """The ranges of the edge that are ledges."""
        return kept_spans(self.ledges)


def kept_spans(ledges: Sequence[Ledge]) -> list[Span]:
    """Return the ranges that one edge's ledges cover, whatever their kinds."""
    spans: list[Span] = []
    previous_end = None
    for ledge in ledges:
        start = ledge.start
        if start == previous_end:
            start, _ = spans.pop()
        spans.append((start, ledge.end))
        previous_end = ledge.end
    return spans


@dataclass(frozen=True, slots=True)
class EdgeArrays:
    """N edges, or ranges of edges, as arrays."""

    side: Ints  # (N,) the row of each edge in the world's store
    a: Floats  # (N, 3)
    b: Floats  # (N, 3)
    along: Floats  # (N, 3)
    out: Floats  # (N, 3)
    length: Floats  # (N,)

    def take(self, which: Ints) -> "EdgeArrays":
        """Return the edges at these indices."""
        return EdgeArrays(
            side=self.side[which],
            a=self.a.take(which, axis=0),
            b=self.b.take(which, axis=0),
            along=self.along.take(which, axis=0),
            out=self.out.take(which, axis=0),
            length=self.length[which],
        )

    def parts(self, spans: Spans) -> "EdgeArrays":
        """Return ranges of these edges as edges in their own right."""
        origin = self.a.take(spans.owner, axis=0)
        along = self.along.take(spans.owner, axis=0)
        return EdgeArrays(
            side=self.side[spans.owner],
            a=origin + along * spans.start[:, None],
            b=origin + along * spans.end[:, None],
            along=along,
            out=self.out.take(spans.owner, axis=0),
            length=spans.end - spans.start,
        )


def in_order(ledge: Ledge) -> tuple[EdgeKey, float]:
    """Return the key that sorts ledges by body, part, edge and start."""
    return ledge.edge.key, ledge.start
