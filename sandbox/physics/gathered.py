"""What a capsule's queries keep about the region that it is in, so that the next query has less to do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter

import numpy as np

from sandbox.geometry.arrays import Floats, limits_of, reach_of
from sandbox.geometry.vec import Bounds, Vec, advance, grown, sub
from sandbox.physics.dense import DensePatch
from sandbox.physics.obstacle import Contact
from sandbox.physics.piece import Piece

SIFT_MARGIN = 1e-6  # metres by which sifting errs on the side of keeping a piece
_CLOSE = 0.35  # metres past a query that the shorter list of pieces reaches
_MOST_ANSWERS = 1000  # of each kind, for one region

PieceEntry = tuple[float, float, float, float, float, float, Piece]
MoverEntry = tuple[float, float, float, float, float, float, int]


class QueryCache:
    """The answers to the latest queries in a region where nothing moves.

    A query among the triangles of a mesh is slow, and a search plays many moves that begin or end alike.
    """

    def __init__(self) -> None:
        self.contacts: dict[tuple[Vec, float], tuple[Contact, ...]] = {}  # by foot and reach
        self.casts: dict[tuple[Vec, Vec, float], float | None] = {}  # by foot, direction and length

    def keep_contacts(self, foot: Vec, within: float, contacts: list[Contact]) -> None:
        if len(self.contacts) == _MOST_ANSWERS:
            self.contacts.clear()
        self.contacts[foot, within] = tuple(contacts)

    def keep_cast(self, foot: Vec, direction: Vec, length: float, travelled: float | None) -> None:
        if len(self.casts) == _MOST_ANSWERS:
            self.casts.clear()
        self.casts[foot, direction, length] = travelled


@dataclass(slots=True)
class Gathered:
    """Everything that a query inside a region can meet.

    Each piece and mover follows its own bounds in one flat tuple, since these lists are sifted many times a tick.
    """

    region: Bounds = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    pieces: list[PieceEntry] = field(default_factory=list)
    movers: list[MoverEntry] = field(default_factory=list)  # all that ever enter the region
    dense_patches: list[DensePatch] = field(default_factory=list)
    cache: QueryCache | None = None  # It is kept only where there is a mesh, and no mover.
    _close_region: Bounds = (0.0, 0.0, 0.0, -1.0, -1.0, -1.0)  # It starts empty.
    _close_pieces: Sequence[PieceEntry] = ()
    _limits: Floats | None = None  # (6, N) of the pieces, as least and minus greatest, so one `<=` tests overlap

    def pieces_close_to(self, box: Bounds) -> Sequence[PieceEntry]:
        """Return a shorter list that has all the pieces which touch a box. It serves the next few queries too."""
        x0, y0, z0, x1, y1, z1 = box
        left, bottom, back, right, top, front = self._close_region
        if x0 < left or y0 < bottom or z0 < back or x1 > right or y1 > top or z1 > front:
            self._close_region = grown(box, _CLOSE)
            self._close_pieces = self._pieces_touching(self._close_region)
        return self._close_pieces

    def _pieces_touching(self, box: Bounds) -> list[PieceEntry]:
        if self._limits is None:
            bounds = chain.from_iterable([entry[6].bounds for entry in self.pieces])
            self._limits = limits_of(np.fromiter(bounds, float).reshape(-1, 6)).copy()
        touches = np.logical_and.reduce(self._limits <= reach_of(np.array([box])))
        return [self.pieces[row] for row in touches.nonzero()[0].tolist()]


@dataclass(slots=True)
class NearbyContacts:
    """The contacts that one query found among many pieces. They tell which pieces matter to a query nearby."""

    foot: Vec
    reach: float
    contacts: list[Contact]

    def covers(self, foot: Vec, reach: float) -> bool:
        """Return whether every piece within reach of a foot has one of these contacts."""
        return math.dist(foot, self.foot) + reach + SIFT_MARGIN <= self.reach

    def pieces_near(self, foot: Vec, reach: float) -> list[Piece]:
        """Return the pieces that may be within reach of a foot.

        A piece is convex, so the distance to the plane of its contact is a lower bound on its gap.
        """
        dx, dy, dz = sub(foot, self.foot)
        limit = reach + SIFT_MARGIN
        pieces = [
            contact.obstacle.piece
            for contact in self.contacts
            if contact.gap + contact.nx * dx + contact.ny * dy + contact.nz * dz <= limit
        ]
        return sorted(pieces, key=attrgetter("key"))

    def pieces_along(self, foot: Vec, direction: Vec, length: float) -> list[Piece]:
        """Return the pieces that a cast may meet, which are those whose planes it gets to."""
        start_x, start_y, start_z = sub(foot, self.foot)
        end_x, end_y, end_z = advance((start_x, start_y, start_z), direction, length)
        pieces = [
            contact.obstacle.piece
            for contact in self.contacts
            if contact.gap + contact.nx * end_x + contact.ny * end_y + contact.nz * end_z <= SIFT_MARGIN
            or contact.gap + contact.nx * start_x + contact.ny * start_y + contact.nz * start_z <= SIFT_MARGIN
        ]
        return sorted(pieces, key=attrgetter("key"))
