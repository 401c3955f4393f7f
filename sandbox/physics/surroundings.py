"""Queries for one capsule, answered from the pieces around it."""

from collections.abc import Collection
from operator import attrgetter

from sandbox.geometry.vec import Bounds, Vec, raised
from sandbox.physics.obstacle import Contact, Obstacle
from sandbox.physics.piece import Piece
from sandbox.physics.world import RayHit, World, first_hit

_MARGIN = 1.0  # how far past a query pieces are gathered: larger asks pymunk less often, and sifts more each time
_LOOK_AHEAD = 0.12  # contacts are found at least this far out, so that the next tick can start from them
_by_gap = attrgetter("gap")


class Surroundings:
    """Gathers pieces once, and again only when the capsule leaves or the world changes.

    Every answer is sifted from that list by the query's own bounds, so none depends on what was gathered when.
    """

    def __init__(self, world: World, radius: float, height: float, without: Collection[int] = ()) -> None:
        self.world = world
        self.size = (radius, height)
        self._without = without
        self._revision = -1
        self.region: Bounds = (0.0,) * 6  # what the broadphase was last asked
        self._gathered: list[tuple[float, float, float, float, float, float, Piece]] = []
        self._survey: tuple[Vec, float, int, list[Contact]] | None = None

    def pieces(self, x0: float, y0: float, z0: float, x1: float, y1: float, z1: float) -> list[Piece]:
        """The pieces whose bounds touch a box."""
        a0, b0, c0, a1, b1, c1 = self.region
        if self._revision != self.world.revision or x0 < a0 or y0 < b0 or z0 < c0 or x1 > a1 or y1 > b1 or z1 > c1:
            top = max(y1, y0 + self.size[1])
            self.region = (x0 - _MARGIN, y0 - _MARGIN, z0 - _MARGIN, x1 + _MARGIN, top + _MARGIN, z1 + _MARGIN)
            self._gathered = [(*piece.bounds, piece) for piece in self.world.near(self.region, self._without)]
            self._revision = self.world.revision
        return [
            piece
            for a0, b0, c0, a1, b1, c1, piece in self._gathered
            if a0 <= x1 and a1 >= x0 and c0 <= z1 and c1 >= z0 and b0 <= y1 and b1 >= y0
        ]

    def contacts(self, foot: Vec, within: float) -> list[Contact]:
        """One contact for each piece whose gap to the capsule is at most `within`, nearest first."""
        last = self._survey
        if last is None or last[0] != foot or last[1] < within or last[2] != self.world.revision:
            reach = max(within, _LOOK_AHEAD)
            (x, y, z), size = foot, self.size
            wide = size[0] + reach
            found = []
            for piece in self.pieces(x - wide, y - reach, z - wide, x + wide, y + size[1] + reach, z + wide):
                contact = Obstacle.of(piece, size).contact(foot, reach)
                if contact:
                    found.append(contact)
            found.sort(key=_by_gap)
            self._survey = last = (foot, reach, self.world.revision, found)
        return [contact for contact in last[3] if contact.gap <= within]

    def cast(self, foot: Vec, direction: Vec, length: float) -> float | None:
        """How far the capsule goes along a unit direction before it touches anything. None if it never does."""
        (x, y, z), (radius, height) = foot, self.size
        ex, ey, ez = x + direction[0] * length, y + direction[1] * length, z + direction[2] * length
        swept = self.pieces(
            min(x, ex) - radius,
            min(y, ey),
            min(z, ez) - radius,
            max(x, ex) + radius,
            max(y, ey) + height,
            max(z, ez) + radius,
        )
        first = None
        for piece in swept:
            gone = Obstacle.of(piece, self.size).cast(foot, direction, length)
            if gone is not None:
                first = length = gone
        return first

    def ray(self, origin: Vec, direction: Vec, length: float) -> RayHit | None:
        x, y, z = origin
        ex, ey, ez = x + direction[0] * length, y + direction[1] * length, z + direction[2] * length
        pieces = self.pieces(min(x, ex), min(y, ey), min(z, ez), max(x, ex), max(y, ey), max(z, ez))
        return first_hit(pieces, origin, direction, length) if pieces else None

    def fits(self, foot: Vec, slack: float) -> bool:
        """Whether the capsule is no deeper than `slack` in anything, closed meshes included."""
        return not self.contacts(foot, -slack) and not self.world.shell_around(raised(foot, self.size[1] / 2))
