"""The bodies of a level, indexed for queries."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from sandbox.collector import collector_paused
from sandbox.geometry.arrays import Floats, Ints, boxes_touch, dots, extent
from sandbox.geometry.transform import rotation_matrix
from sandbox.geometry.vec import Bounds, Vec, advance, bounds_of, grown, touching, union
from sandbox.physics.body import Body, Mesh
from sandbox.physics.bounds_index import BoundsIndex, swept_bounds
from sandbox.physics.broadphase import Broadphase
from sandbox.physics.piece import Piece, bounds_of_pieces, pieces_of
from sandbox.physics.store import PieceStore
from sandbox.records import tick_record


@dataclass(frozen=True, slots=True)
class Change:
    """What became of one body. An added one has no `before`, and a removed one no `after`."""

    before: Body | None
    after: Body | None
    old_pieces: Sequence[Piece]
    new_pieces: Sequence[Piece]

    @property
    def body(self) -> int:
        return self.after.id if self.after else self.before.id if self.before else -1


class ChangeCursor:
    """A place in a world's list of changes. Whoever follows the world keeps one, and so can never miss a change.

    The list is linked forward only, so changes are freed once every follower has read them.
    """

    __slots__ = ("changes", "next")

    def __init__(self) -> None:
        self.changes: list[Change] = []  # of the call that came after this place
        self.next: ChangeCursor | None = None

    def unread(self) -> Iterator[list[Change]]:
        """The changes of each later call, in order."""
        at = self
        while at.next:
            yield at.changes
            at = at.next

    def net_changes(self) -> list[Change]:
        """What has become of each body since this place, as one change."""
        net: dict[int, Change] = {}
        for change in chain.from_iterable(self.unread()):
            first = net.get(change.body, change)
            net[change.body] = Change(first.before, change.after, first.old_pieces, change.new_pieces)
        return [change for change in net.values() if change.before or change.after]


@tick_record
class RayHit:
    distance: float
    point: Vec
    normal: Vec
    piece: Piece


def first_hit(pieces: Iterable[Piece], origin: Vec, direction: Vec, length: float) -> RayHit | None:
    """Where a ray with a unit direction first meets one of these pieces."""
    best = None
    for piece in pieces:
        hit = piece.ray(origin, direction, length)
        if hit and (best is None or hit[0] < length):
            length, best = hit[0], (hit[1], piece)
    return RayHit(length, advance(origin, direction, length), *best) if best else None


def shell_holds(body: Body, point: Vec) -> bool:
    """Whether a body is a closed mesh with this point inside."""
    shell = body.shape.parts.shell if isinstance(body.shape, Mesh) else None
    return bool(shell and shell.contains(np.array([body.transform.invert(point)]))[0])


class World:
    """A set of bodies. `revision` goes up with every change, and `cursor` is the place after the latest.

    Volumes are listed, but no query meets them. In a `live` world the same goes for movers, whose places a
    `MoverPoses` knows. A body that comes and goes counts as a mover. In any other world they stand as built.
    """

    def __init__(self, bodies: Iterable[Body] = (), live: bool = False) -> None:
        self.live = live
        self.movers = BoundsIndex()  # each with the box round all the places that it takes
        self.triggered = BoundsIndex()  # those of them that wait for the player
        self.volumes = BoundsIndex()
        self.fleeting = BoundsIndex()  # the movers that come and go
        self.powered = BoundsIndex()  # the movers that wait for flags
        self.relays = BoundsIndex()
        self.has_logic = False
        self.bodies: dict[int, Body] = {}
        self.pieces: dict[int, Sequence[Piece]] = {}
        self.store = PieceStore()
        self.broadphase = Broadphase(self.store)
        self.revision = 0
        self.cursor = ChangeCursor()
        self._shelled: dict[int, Bounds] = {}
        self._extent: Bounds | None = None
        with collector_paused():
            self.change(bodies)

    def change(self, put: Iterable[Body] = (), remove: Iterable[int] = ()) -> list[Change]:
        """Add or replace the bodies in `put`, and take out those whose ids are in `remove`."""
        return self._change({**dict.fromkeys(remove), **{body.id: body for body in put}}, {})

    def mirror(self) -> "World":
        """Another world with the same bodies and pieces. It stays as it is until it is told to `repeat` changes."""
        twin = World(live=self.live)
        with collector_paused():
            twin._change(dict(self.bodies), self.pieces)
        return twin

    def repeat(self, changes: Sequence[Change]) -> None:
        """Make the changes that another world made, and share their pieces."""
        self._change({each.body: each.after for each in changes}, {each.body: each.new_pieces for each in changes})

    def _change(self, wanted: Mapping[int, Body | None], known: Mapping[int, Sequence[Piece]]) -> list[Change]:
        changes, reindexed = [], False
        indices = self.movers, self.triggered, self.volumes, self.fleeting, self.powered, self.relays
        for number, body in wanted.items():
            before = self.bodies.get(number)
            if before is body:
                continue
            pieces = known[number] if number in known else pieces_of(body) if body else []
            changes.append(Change(before, body, self.pieces.pop(number, []), pieces))
            self._shelled.pop(number, None)
            self.store.remove(number)
            self.broadphase.remove(number)
            self.store.hazards.discard(number)
            for index in indices if before else ():
                reindexed |= index.pop(number, None) is not None
            if body is None:
                del self.bodies[number]
                continue
            self.bodies[number], self.pieces[number] = body, pieces
            if body.hazard:
                self.store.hazards.add(number)
            if not self.holds_still(body):
                box, reindexed = swept_bounds(body), True
                for index in self._indices_of(body):
                    index[number] = box
            elif isinstance(body.shape, Mesh) and body.shape.parts.shell and pieces:
                self._shelled[number] = bounds_of_pieces(pieces)
        if reindexed:
            for index in indices:
                index.changed()
            effects = (self.bodies[number].effect for number in self.volumes)
            self.has_logic = bool(self.fleeting or self.powered) or any(each and each.sets for each in effects)
        if changes:
            added = {each.body: each.new_pieces for each in changes if each.after and self.holds_still(each.after)}
            self.store.add(added)
            self.broadphase.add(added)
            self.revision, self._extent = self.revision + 1, None
            last, self.cursor = self.cursor, ChangeCursor()
            last.changes, last.next = list(changes), self.cursor
        return changes

    def _indices_of(self, body: Body) -> list[BoundsIndex]:
        if body.effect:
            return [self.volumes, *[self.relays] * body.effect.relay]
        waits, powered = body.motion and body.motion.start in ("ridden", "near"), body.motion and body.motion.power
        wanted = (self.triggered, waits), (self.fleeting, body.is_fleeting), (self.powered, powered)
        return [self.movers, *(index for index, has in wanted if has)]

    def holds_still(self, body: Body) -> bool:
        """Whether a body is solid and stays where it is, so that the broadphase has it."""
        return not (body.effect or (self.live and (body.motion or body.is_fleeting)))

    def bounds(self) -> Bounds:
        """The box round all solid bodies, wherever they move. An empty world has a small one at the origin."""
        if self._extent is None:
            boxes = [box for box in (self.broadphase.extent(), *self.movers.values()) if box]
            self._extent = union(boxes) if boxes else (-1.0, 0.0, -1.0, 1.0, 0.0, 1.0)
        return self._extent

    def lowest(self) -> float:
        """The height under which there is no body and no volume."""
        return min(self.bounds()[1], self.volumes.lowest)

    def near(self, box: Bounds, without: Collection[int] = ()) -> list[Piece]:
        """The pieces whose bounds touch a box, in order of body id, leaving out those of some bodies."""
        return self.broadphase.query(box, without)

    def ray(self, origin: Vec, direction: Vec, length: float, without: Collection[int] = ()) -> RayHit | None:
        box = grown(bounds_of((origin, advance(origin, direction, length))), 1e-9)
        pieces, meshes = self.broadphase.entries(box, without)
        for mesh in meshes:
            pieces += mesh.along(origin, direction, length)
        pieces.sort(key=lambda piece: piece.key)
        return first_hit(pieces, origin, direction, length)

    @property
    def has_shells(self) -> bool:
        return bool(self._shelled)

    def shell_around(self, point: Vec) -> Body | None:
        """The mesh body, if any, whose closed shell holds this point. Its polygons alone cannot tell."""
        if not any(touching(box, (*point, *point)) for box in self._shelled.values()):
            return None
        return self.bodies.get(int(self.shells_around(np.array([point]))[0]))

    def shells_around(self, points: Floats) -> Ints:
        """For points (N, 3), the lowest id of a body whose closed shell holds each, or -1."""
        found = np.full(len(points), -1)
        if not len(points):
            return found
        whole = extent(boxes := np.hstack((points, points)))
        for number in sorted(
            (number for number, box in self._shelled.items() if touching(box, whole)), reverse=True
        ):
            body, rows = self.bodies[number], np.flatnonzero(boxes_touch(boxes, np.array(self._shelled[number])))
            assert isinstance(body.shape, Mesh) and body.shape.parts.shell
            axes = np.array(rotation_matrix(body.transform.rotation)).T
            local = dots(axes, (points[rows] - body.transform.position)[:, None])
            found[rows[body.shape.parts.shell.contains(local)]] = number
        return found
