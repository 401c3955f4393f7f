"""Queries for one capsule, answered from the pieces around it."""

from collections import deque
from collections.abc import Collection
from operator import attrgetter

from sandbox.geometry.vec import Bounds, Vec, advance, bounds_between, grown, raised, touching
from sandbox.physics.dense import DensePatch, FineTriangles
from sandbox.physics.mover_poses import MoverPoses
from sandbox.physics.obstacle import Contact, Obstacle
from sandbox.physics.piece import Piece, bounds_of_pieces, pieces_in
from sandbox.physics.world import Change, RayHit, World, first_hit

_MARGIN = 1.0  # how far past a query pieces are gathered: larger asks pymunk less often, and sifts more each time
_LOOK_AHEAD = 0.12  # contacts are found at least this far out, so that the next tick can start from them
_FINE = 0.5  # in radii: triangles that are smaller than this are too many to try one by one
_RECENT = 16  # regions that are kept
_by_gap, _by_key = attrgetter("gap"), attrgetter("key")
_Pieces = list[tuple[float, float, float, float, float, float, Piece]]  # each after its bounds
_Movers = list[tuple[float, float, float, float, float, float, int]]


class CapsuleQueries:
    """Gathers pieces once, and again only when the capsule leaves or the world changes.

    Every answer is sifted from that list by the query's own bounds, so none depends on what was gathered when.
    """

    def __init__(
        self,
        world: World,
        radius: float,
        height: float,
        without: Collection[int] = (),
        margin: float = _MARGIN,
        poses: MoverPoses | None = None,
    ) -> None:
        """Without `poses`, it meets none of a live world's movers."""
        self.poses = poses
        self._movers: _Movers = []  # that ever enter the region
        self._left_out: Collection[int] = ()
        self._cached_at = -1  # the traffic's stamp when `_with_movers` was found
        self._with_movers: list[Contact] = []  # the survey's contacts, and those of the movers
        self.world = world
        self.size = (radius, height)
        self._without = without
        self._margin = margin
        self._revision = -1
        self.region: Bounds = (0.0,) * 6  # in which the pieces at hand were gathered
        self._gathered: _Pieces = []
        self._dense: list[DensePatch] = []
        self._recent: deque[tuple[Bounds, _Pieces, _Movers, list[DensePatch]]] = deque(maxlen=_RECENT)
        self._cached: tuple[Vec, float, int, list[Contact]] | None = None

    def pieces(self, x0: float, y0: float, z0: float, x1: float, y1: float, z1: float) -> list[Piece]:
        """The pieces whose bounds touch a box."""
        pieces = self._cull(x0, y0, z0, x1, y1, z1)
        return pieces + [piece for patch in self._dense for piece in patch.pieces(x0, y0, z0, x1, y1, z1)]

    def _cull(
        self, x0: float, y0: float, z0: float, x1: float, y1: float, z1: float, movers: bool = True
    ) -> list[Piece]:
        """The same, without the triangles of dense meshes."""
        a0, b0, c0, a1, b1, c1 = self.region
        if self._revision != self.world.revision or x0 < a0 or y0 < b0 or z0 < c0 or x1 > a1 or y1 > b1 or z1 > c1:
            self._move_to(x0, y0, z0, x1, y1, z1)
        found = [
            piece
            for a0, b0, c0, a1, b1, c1, piece in self._gathered
            if a0 <= x1 and a1 >= x0 and c0 <= z1 and c1 >= z0 and b0 <= y1 and b1 >= y0
        ]
        return found + self._moving(x0, y0, z0, x1, y1, z1) if self._movers and movers else found

    def _moving(self, x0: float, y0: float, z0: float, x1: float, y1: float, z1: float) -> list[Piece]:
        """The movers' pieces whose bounds touch a box, which must lie in the region."""
        found: list[Piece] = []
        for a0, b0, c0, a1, b1, c1, number in self._movers:
            if a0 <= x1 and a1 >= x0 and c0 <= z1 and c1 >= z0 and b0 <= y1 and b1 >= y0 and self.poses:
                a0, b0, c0, a1, b1, c1 = (pose := self.poses.pose(number)).bounds
                near = a0 <= x1 and a1 >= x0 and c0 <= z1 and c1 >= z0 and b0 <= y1 and b1 >= y0
                if near and number not in self._left_out:
                    found += pieces_in(pose.pieces, (x0, y0, z0, x1, y1, z1))
        return found

    def leave_out(self, movers: Collection[int]) -> None:
        """Meet none of these movers until the next call."""
        self._left_out, self._cached_at = movers, -1

    def _move_to(self, x0: float, y0: float, z0: float, x1: float, y1: float, z1: float) -> None:
        """Take up a region that holds this box. Stair probes and replayed leaps come back to one."""
        if self._revision != self.world.revision:
            self._recent.clear()
        for each in self._recent:
            a0, b0, c0, a1, b1, c1 = each[0]
            if a0 <= x0 and x1 <= a1 and c0 <= z0 and z1 <= c1 and b0 <= y0 and y1 <= b1:
                (self.region, self._gathered, self._movers, self._dense), self._cached = each, None
                return
        self._gather(grown((x0, y0, z0, x1, max(y1, y0 + self.size[1]), z1), self._margin))
        self._recent.appendleft((self.region, self._gathered, self._movers, self._dense))

    def outlast(self, calls: list[list[Change]]) -> None:
        """Keep what was gathered, if these latest changes of the world were all elsewhere."""
        world = self.world
        if self._revision + len(calls) != world.revision:
            return
        for change in (change for call in calls for change in call):
            for body, pieces in ((change.before, change.old_pieces), (change.after, change.new_pieces)):
                if body and (
                    not (pieces and world.holds_still(body)) or touching(bounds_of_pieces(pieces), self.region)
                ):
                    return
        if (last := self._cached) and last[2] == self._revision:
            self._cached = last[0], last[1], world.revision, last[3]
        self._revision = world.revision
        self._recent.clear()

    def _gather(self, region: Bounds) -> None:
        pieces, meshes = self.world.broadphase.entries(region, self._without)
        self.region, self._revision, self._dense, self._cached = region, self.world.revision, [], None
        for mesh in sorted(meshes, key=lambda each: each.body.id):
            fine = FineTriangles.of(mesh, _FINE * self.size[0])
            pieces += fine.other_pieces(region)
            if len(fine.numbers):
                self._dense.append(DensePatch(fine, self.size))
        pieces.sort(key=_by_key)
        swept = self.world.movers
        self._movers = [(*swept[n], n) for n in swept.touching(region) if self.poses and n not in self._without]
        self._gathered = [(*piece.bounds, piece) for piece in pieces]

    def contacts(self, foot: Vec, within: float) -> list[Contact]:
        """One contact for each piece whose gap to the capsule is at most `within`, nearest first."""
        last = self._cached
        if last is None or last[0] != foot or last[1] < within or last[2] != self.world.revision:
            reach = within if within > _LOOK_AHEAD else _LOOK_AHEAD
            found = self._contacts_of(self._cull(*self._box_round(foot, reach), False), foot, reach, [])
            self._cached = last = (foot, reach, self.world.revision, found)
            self._cached_at = -1
        found = last[3]
        if self._movers and self.poses:
            if self._cached_at != self.poses.stamp:
                pieces = self._moving(*self._box_round(foot, last[1]))
                self._with_movers = self._contacts_of(pieces, foot, last[1], list(found)) if pieces else found
                self._cached_at = self.poses.stamp
            found = self._with_movers
        found = [contact for contact in found if contact.gap <= within]
        if self._dense:
            found = sorted(
                found + [each for patch in self._dense for each in patch.contacts(foot, within)], key=_by_gap
            )
        return found

    def _box_round(self, foot: Vec, reach: float) -> Bounds:
        (x, y, z), wide = foot, self.size[0] + reach
        return x - wide, y - reach, z - wide, x + wide, y + self.size[1] + reach, z + wide

    def _contacts_of(self, pieces: list[Piece], foot: Vec, reach: float, found: list[Contact]) -> list[Contact]:
        """Adds to `found`, and sorts it."""
        size = self.size
        for piece in pieces:
            obstacle = piece.cache  # This is `Obstacle.of`, written out for the busiest loop of a tick.
            if obstacle is None or obstacle.size != size:
                obstacle = Obstacle.of(piece, size)
            if contact := obstacle.contact(foot, reach):
                found.append(contact)
        found.sort(key=_by_gap)
        return found

    def cast(self, foot: Vec, direction: Vec, length: float) -> float | None:
        """How far the capsule goes along a unit direction before it touches anything. None if it never does."""
        radius, height = self.size
        x0, y0, z0, x1, y1, z1 = bounds_between(foot, advance(foot, direction, length))
        swept = self._cull(x0 - radius, y0, z0 - radius, x1 + radius, y1 + height, z1 + radius)
        first = None
        for piece in swept:
            travelled = Obstacle.of(piece, self.size).cast(foot, direction, length)
            if travelled is not None:
                first = length = travelled
        for patch in self._dense:
            travelled = patch.cast(foot, direction, length)
            if travelled is not None:
                first = length = travelled
        return first

    def ray(self, origin: Vec, direction: Vec, length: float) -> RayHit | None:
        pieces = self._cull(*bounds_between(origin, advance(origin, direction, length)))
        for patch in self._dense:
            pieces += patch.along(origin, direction, length)
        return first_hit(pieces, origin, direction, length) if pieces else None

    def fits(self, foot: Vec, slack: float) -> bool:
        """Whether the capsule is no deeper than `slack` in anything, closed meshes included."""
        return not self.contacts(foot, -slack) and not self.world.shell_around(raised(foot, self.size[1] / 2))
