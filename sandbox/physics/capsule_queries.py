"""Queries for one capsule, answered from the pieces around it."""

from collections import deque
from collections.abc import Collection, Sequence
from operator import attrgetter

from sandbox.geometry.vec import Bounds, Vec, advance, bounds_between, grown, raised, touching
from sandbox.physics.dense import DensePatch, FineTriangles
from sandbox.physics.gathered import SIFT_MARGIN, Gathered, NearbyContacts, PieceEntry, QueryCache
from sandbox.physics.mover_poses import MoverPoses
from sandbox.physics.obstacle import Contact, Obstacle
from sandbox.physics.piece import Piece, bounds_of_pieces, pieces_in
from sandbox.physics.world import Change, RayHit, World, first_hit

_MARGIN = 1.0  # how far past a query pieces are gathered: larger asks pymunk less often, and sifts more each time
_LOOK_AHEAD = 0.12  # contacts are found at least this far out, so that the next tick can start from them
_FINE = 0.5  # in radii: triangles that are smaller than this are too many to try one by one
_CROWD = 12  # pieces near the capsule, from which it pays to sift them further before the exact queries
_LEAST_REACH = 1e-4  # in a crowd, contacts are found at least this far out, since that is what is most asked for
_MANY = 60  # gathered pieces, from which it pays to keep a shorter list of the closest
_SHORT_CAST = 0.03  # In a crowd, a cast first tries this length, since the floor is mostly that near.
_RECENT = 16  # regions that are kept
_by_gap = attrgetter("gap")
_by_key = attrgetter("key")


class CapsuleQueries:
    """The contacts, casts and rays of one capsule.

    Pieces are gathered once, and again only when the capsule leaves them or the world changes. Every answer is
    sifted from them by the query's own bounds, so none depends on what was gathered when.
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
        """Prepare to meet every body that is not in `without`. A live world's movers are met only with `poses`."""
        self.world = world
        self.size = (radius, height)
        self.poses = poses
        self._without = without
        self._left_out: Collection[int] = ()
        self._margin = margin
        self._revision = -1  # of the world, when the pieces were gathered
        self._gathered = Gathered()
        self._recent: deque[Gathered] = deque(maxlen=_RECENT)
        # These are the contacts that were found last, and the query that found them.
        self._static_contacts: list[Contact] = []
        self._contacts_at: Vec | None = None
        self._contacts_reach = 0.0
        self._all_contacts: list[Contact] = []  # the static ones and those of the movers
        self._nearby: NearbyContacts | None = None  # from the last query among many pieces of this region
        self._poses_stamp = -1  # when the movers' contacts were found

    @property
    def region(self) -> Bounds:
        """The box in which the pieces at hand were gathered."""
        return self._gathered.region

    def contacts(self, foot: Vec, within: float) -> list[Contact]:
        """Return one contact for each piece whose gap to the capsule is at most `within`, nearest first."""
        cache = self._gathered.cache
        if cache and self._revision == self.world.revision and (foot, within) in cache.contacts:
            return list(cache.contacts[foot, within])
        if self._contacts_at != foot or self._contacts_reach < within or self._revision != self.world.revision:
            self._find_static_contacts(foot, within)
        gathered = self._gathered
        candidates = self._static_contacts
        if gathered.movers and self.poses:
            if self._poses_stamp != self.poses.stamp:
                pieces = self._mover_pieces(self._box_round(foot, self._contacts_reach))
                if pieces:
                    candidates = self._add_contacts(list(candidates), pieces, foot, self._contacts_reach)
                self._all_contacts = candidates
                self._poses_stamp = self.poses.stamp
            candidates = self._all_contacts
        contacts = [contact for contact in candidates if contact.gap <= within]
        if gathered.dense_patches:
            for patch in gathered.dense_patches:
                contacts += patch.contacts(foot, within)
            contacts.sort(key=_by_gap)
        if gathered.cache:
            gathered.cache.keep_contacts(foot, within, contacts)
        return contacts

    def _find_static_contacts(self, foot: Vec, within: float) -> None:
        """Find and remember the contacts with the coarse pieces of static bodies, at least as far as `within`."""
        reach = max(within, _LEAST_REACH)
        nearby = self._nearby
        if nearby and nearby.covers(foot, reach) and self._revision == self.world.revision:
            self._static_contacts = self._add_contacts([], nearby.pieces_near(foot, reach), foot, reach)
            self._contacts_reach = reach
        else:
            look_ahead = within if within > _LOOK_AHEAD else _LOOK_AHEAD
            pieces = self._static_pieces(self._box_round(foot, look_ahead))
            if len(pieces) > _CROWD:  # Looking ahead would cost too much.
                self._static_contacts = self._add_contacts([], self._sifted(pieces, foot, reach), foot, reach)
                self._contacts_reach = reach
                self._nearby = NearbyContacts(foot, reach, self._static_contacts)
            else:
                self._static_contacts = self._add_contacts([], pieces, foot, look_ahead)
                self._contacts_reach = look_ahead
        self._contacts_at = foot
        self._poses_stamp = -1

    def cast(self, foot: Vec, direction: Vec, length: float) -> float | None:
        """Return how far the capsule goes along a unit direction before it touches, or None if it never does."""
        cache = self._gathered.cache
        if cache and self._revision == self.world.revision and (foot, direction, length) in cache.casts:
            return cache.casts[foot, direction, length]
        travelled = self._cast(foot, direction, length)
        if self._gathered.cache:
            self._gathered.cache.keep_cast(foot, direction, length, travelled)
        return travelled

    def _cast(self, foot: Vec, direction: Vec, length: float) -> float | None:
        radius, height = self.size
        x0, y0, z0, x1, y1, z1 = bounds_between(foot, advance(foot, direction, length))
        swept = (x0 - radius, y0, z0 - radius, x1 + radius, y1 + height, z1 + radius)
        first = None
        pieces = self._coarse_pieces(swept)
        if len(pieces) > _CROWD:
            if length > 2 * _SHORT_CAST:  # So the short cast makes no shorter one.
                short_hit = self._cast(foot, direction, _SHORT_CAST)
                if short_hit is not None:
                    return short_hit
            nearby = self._nearby
            if nearby and not self._gathered.movers and nearby.covers(foot, length):
                pieces = nearby.pieces_along(foot, direction, length)
            else:
                pieces = self._sifted(pieces, advance(foot, direction, length / 2), length / 2)
        for piece in pieces:
            travelled = Obstacle.of(piece, self.size).cast(foot, direction, length)
            if travelled is not None:
                first = travelled
                length = travelled
        for patch in self._gathered.dense_patches:
            travelled = patch.cast(foot, direction, length)
            if travelled is not None:
                first = travelled
                length = travelled
        return first

    def ray(self, origin: Vec, direction: Vec, length: float) -> RayHit | None:
        """Return where a ray with a unit direction first meets anything."""
        pieces = self._coarse_pieces(bounds_between(origin, advance(origin, direction, length)))
        for patch in self._gathered.dense_patches:
            pieces += patch.along(origin, direction, length)
        return first_hit(pieces, origin, direction, length) if pieces else None

    def fits(self, foot: Vec, slack: float) -> bool:
        """Return whether the capsule is no deeper than `slack` in anything, closed meshes included."""
        _, height = self.size
        return not self.contacts(foot, -slack) and not self.world.shell_around(raised(foot, height / 2))

    def pieces(self, x0: float, y0: float, z0: float, x1: float, y1: float, z1: float) -> list[Piece]:
        """Return the pieces whose bounds touch a box."""
        pieces = self._coarse_pieces((x0, y0, z0, x1, y1, z1))
        for patch in self._gathered.dense_patches:
            pieces += patch.pieces(x0, y0, z0, x1, y1, z1)
        return pieces

    def leave_out(self, movers: Collection[int]) -> None:
        """Meet none of these movers until the next call."""
        self._left_out = movers
        self._poses_stamp = -1

    def keep_if_unaffected(self, batches: list[list[Change]]) -> None:
        """Keep what was gathered, if these latest changes of the world were all elsewhere."""
        if self._revision + len(batches) != self.world.revision:
            return
        if all(self._is_elsewhere(change) for batch in batches for change in batch):
            self._revision = self.world.revision
            self._recent.clear()

    def _is_elsewhere(self, change: Change) -> bool:
        """Return whether a change is of a static body that stays outside the region."""
        for body, pieces in ((change.before, change.old_pieces), (change.after, change.new_pieces)):
            if body is None:
                continue
            if not pieces or not self.world.is_static(body) or touching(bounds_of_pieces(pieces), self.region):
                return False
        return True

    def _box_round(self, foot: Vec, reach: float) -> Bounds:
        x, y, z = foot
        radius, height = self.size
        half_width = radius + reach
        return x - half_width, y - reach, z - half_width, x + half_width, y + height + reach, z + half_width

    def _sifted(self, pieces: list[Piece], foot: Vec, reach: float) -> list[Piece]:
        """Return the pieces whose bounds are within reach of the capsule itself, and not just of its box."""
        radius, height = self.size
        x, y, z = foot
        low = y + radius
        high = y + height - radius
        limit = (radius + reach + SIFT_MARGIN) ** 2
        near = []
        for piece in pieces:
            left, bottom, back, right, top, front = piece.bounds
            squared = 0.0
            if x < left:
                squared = (left - x) * (left - x)
            elif x > right:
                squared = (x - right) * (x - right)
            if z < back:
                squared += (back - z) * (back - z)
            elif z > front:
                squared += (z - front) * (z - front)
            if top < low:
                squared += (low - top) * (low - top)
            elif bottom > high:
                squared += (bottom - high) * (bottom - high)
            if squared <= limit:
                near.append(piece)
        return near

    def _add_contacts(self, contacts: list[Contact], pieces: list[Piece], foot: Vec, reach: float) -> list[Contact]:
        """Add the contacts with these pieces to a list, and return that list sorted by gap."""
        size = self.size
        for piece in pieces:
            obstacle = piece.cache  # This is `Obstacle.of`, written out for the busiest loop of a tick.
            if obstacle is None or obstacle.size != size:
                obstacle = Obstacle.of(piece, size)
            contact = obstacle.contact(foot, reach)
            if contact:
                contacts.append(contact)
        if len(contacts) > 1:
            contacts.sort(key=_by_gap)
        return contacts

    def _coarse_pieces(self, box: Bounds) -> list[Piece]:
        """Return the pieces whose bounds touch a box, without the triangles of dense meshes."""
        pieces = self._static_pieces(box)
        if self._gathered.movers:
            pieces += self._mover_pieces(box)
        return pieces

    def _static_pieces(self, box: Bounds) -> list[Piece]:
        """Return the coarse pieces of static bodies whose bounds touch a box, after gathering them if need be."""
        x0, y0, z0, x1, y1, z1 = box
        left, bottom, back, right, top, front = self._gathered.region
        outside = x0 < left or y0 < bottom or z0 < back or x1 > right or y1 > top or z1 > front
        if outside or self._revision != self.world.revision:
            self._move_to(box)
        entries: Sequence[PieceEntry] = self._gathered.pieces
        if len(entries) > _MANY:
            entries = self._gathered.pieces_close_to(box)
        return [
            piece
            for left, bottom, back, right, top, front, piece in entries
            if top >= y0 and left <= x1 and right >= x0 and back <= z1 and front >= z0 and bottom <= y1
        ]

    def _mover_pieces(self, box: Bounds) -> list[Piece]:
        """Return the movers' pieces whose bounds touch a box, which must lie in the region."""
        assert self.poses
        x0, y0, z0, x1, y1, z1 = box
        pieces: list[Piece] = []
        for left, bottom, back, right, top, front, mover in self._gathered.movers:
            if left <= x1 and right >= x0 and back <= z1 and front >= z0 and bottom <= y1 and top >= y0:
                pose = self.poses.pose(mover)
                if touching(pose.bounds, box) and mover not in self._left_out:
                    pieces += pieces_in(pose.pieces, box)
        return pieces

    def _move_to(self, box: Bounds) -> None:
        """Take up a region that holds a box. Stair probes and replayed leaps often come back to a recent one."""
        if self._revision != self.world.revision:
            self._recent.clear()
        self._contacts_at = None
        self._nearby = None
        x0, y0, z0, x1, y1, z1 = box
        for gathered in self._recent:
            left, bottom, back, right, top, front = gathered.region
            if left <= x0 and x1 <= right and back <= z0 and z1 <= front and bottom <= y0 and y1 <= top:
                self._gathered = gathered
                return
        _, height = self.size
        self._gathered = self._gather(grown((x0, y0, z0, x1, max(y1, y0 + height), z1), self._margin))
        self._revision = self.world.revision
        self._recent.appendleft(self._gathered)

    def _gather(self, region: Bounds) -> Gathered:
        radius, _ = self.size
        pieces, meshes = self.world.broadphase.entries(region, self._without)
        dense_patches = []
        for mesh in sorted(meshes, key=lambda mesh: mesh.body.id):
            fine = FineTriangles.of(mesh, _FINE * radius)
            pieces += fine.other_pieces(region)
            if len(fine.rows_in(region)):
                dense_patches.append(DensePatch(fine, self.size))
        pieces.sort(key=_by_key)
        movers = []
        if self.poses:
            swept = self.world.movers
            movers = [(*swept[mover], mover) for mover in swept.touching(region) if mover not in self._without]
        cache = QueryCache() if meshes and not movers else None
        return Gathered(region, [(*piece.bounds, piece) for piece in pieces], movers, dense_patches, cache)
