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
    """The change to one body. An added body has no `before`, and a removed one has no `after`."""

    before: Body | None
    after: Body | None
    old_pieces: Sequence[Piece]
    new_pieces: Sequence[Piece]

    @property
    def body(self) -> int:
        """The id of the body that changed."""
        body = self.after or self.before
        return body.id if body else -1


class ChangeCursor:
    """A place in a world's list of changes. Whoever follows the world keeps one, and so can never miss a change.

    The list is linked forward only, so changes are freed once every follower has read them.
    """

    __slots__ = ("changes", "next")

    def __init__(self) -> None:
        self.changes: list[Change] = []  # of the call that came after this place
        self.next: ChangeCursor | None = None

    def unread(self) -> Iterator[list[Change]]:
        """Yield the changes of each later call, in order."""
        cursor = self
        while cursor.next:
            yield cursor.changes
            cursor = cursor.next

    def net_changes(self) -> list[Change]:
        """Return what has become of each body since this place, as one change."""
        net: dict[int, Change] = {}
        for change in chain.from_iterable(self.unread()):
            first = net.get(change.body, change)
            net[change.body] = Change(first.before, change.after, first.old_pieces, change.new_pieces)
        return [change for change in net.values() if change.before or change.after]


@tick_record
class RayHit:
    """The place at which a ray enters a piece."""

    distance: float
    point: Vec
    normal: Vec
    piece: Piece


def first_hit(pieces: Iterable[Piece], origin: Vec, direction: Vec, length: float) -> RayHit | None:
    """Return where a ray with a unit direction first meets one of these pieces."""
    nearest = None
    for piece in pieces:
        hit = piece.ray(origin, direction, length)
        if hit is None:
            continue
        distance, normal = hit
        if nearest is None or distance < length:
            length = distance
            nearest = (normal, piece)
    if nearest is None:
        return None
    return RayHit(length, advance(origin, direction, length), *nearest)


def shell_holds(body: Body, point: Vec) -> bool:
    """Return whether a body is a closed mesh with this point inside."""
    shell = body.shape.parts.shell if isinstance(body.shape, Mesh) else None
    if not shell:
        return False
    (is_inside,) = shell.contains(np.array([body.transform.invert(point)]))
    return bool(is_inside)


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
        self.conditional = BoundsIndex()  # the movers that come and go
        self.powered = BoundsIndex()  # the movers that wait for flags
        self.relays = BoundsIndex()
        self._indices = (self.movers, self.triggered, self.volumes, self.conditional, self.powered, self.relays)
        self.has_logic = False
        self.bodies: dict[int, Body] = {}
        self.pieces: dict[int, Sequence[Piece]] = {}
        self.store = PieceStore()
        self.broadphase = Broadphase(self.store)
        self.revision = 0
        self.cursor = ChangeCursor()
        self._shelled: dict[int, Bounds] = {}  # the boxes of the static meshes that have a closed shell
        self._extent: Bounds | None = None
        with collector_paused():
            self.change(bodies)

    def change(self, put: Iterable[Body] = (), remove: Iterable[int] = ()) -> list[Change]:
        """Add or replace the bodies in `put`, and take out those whose ids are in `remove`."""
        wanted: dict[int, Body | None] = dict.fromkeys(remove)
        for body in put:
            wanted[body.id] = body
        return self._change(wanted, {})

    def mirror(self) -> "World":
        """Return another world with the same bodies and pieces, which changes only when told to `repeat`."""
        twin = World(live=self.live)
        with collector_paused():
            twin._change(dict(self.bodies), self.pieces)
        return twin

    def repeat(self, changes: Sequence[Change]) -> None:
        """Make the changes that another world made, and share their pieces."""
        wanted = {change.body: change.after for change in changes}
        shared_pieces = {change.body: change.new_pieces for change in changes}
        self._change(wanted, shared_pieces)

    def _change(
        self, wanted: Mapping[int, Body | None], shared_pieces: Mapping[int, Sequence[Piece]]
    ) -> list[Change]:
        """Give each id its wanted body, or none. Pieces are made only for the bodies that have no shared ones."""
        changes = []
        for number, body in wanted.items():
            before = self.bodies.get(number)
            if before is body:
                continue
            pieces = shared_pieces.get(number)
            if pieces is None:
                pieces = pieces_of(body) if body else []
            changes.append(Change(before, body, self.pieces.get(number, []), pieces))
            if before:
                self._unindex(number)
            if body:
                self._put(body, pieces)
            else:
                del self.bodies[number]
        if changes:
            self._commit(changes)
        return changes

    def _unindex(self, number: int) -> None:
        """Take a body out of everything but `bodies`, where one that is being replaced keeps its place."""
        del self.pieces[number]
        self._shelled.pop(number, None)
        self.store.remove(number)
        self.store.hazards.discard(number)
        self.broadphase.remove(number)
        for index in self._indices:
            index.pop(number, None)

    def _put(self, body: Body, pieces: Sequence[Piece]) -> None:
        """Enter a body everywhere but in the store and the broadphase, which take a whole batch at once."""
        self.bodies[body.id] = body
        self.pieces[body.id] = pieces
        if body.hazard:
            self.store.hazards.add(body.id)
        if not self.is_static(body):
            box = swept_bounds(body)
            for index in self._indices_of(body):
                index[body.id] = box
        elif isinstance(body.shape, Mesh) and body.shape.parts.shell and pieces:
            self._shelled[body.id] = bounds_of_pieces(pieces)

    def _commit(self, changes: list[Change]) -> None:
        """Bring the indices up to date with a batch of changes, and pass it on to the world's followers."""
        bodies = (body for change in changes for body in (change.before, change.after) if body)
        if not all(map(self.is_static, bodies)):
            for index in self._indices:
                index.changed()
            effects = (self.bodies[number].effect for number in self.volumes)
            has_switches = any(effect and effect.sets for effect in effects)
            self.has_logic = bool(self.conditional or self.powered or has_switches)
        added = {
            change.body: change.new_pieces for change in changes if change.after and self.is_static(change.after)
        }
        self.store.add(added)
        self.broadphase.add(added)
        self.revision += 1
        self._extent = None
        last_cursor = self.cursor
        self.cursor = ChangeCursor()
        last_cursor.changes = list(changes)
        last_cursor.next = self.cursor

    def _indices_of(self, body: Body) -> list[BoundsIndex]:
        """Return the indices in which a volume or a mover belongs."""
        if body.effect:
            return [self.volumes, self.relays] if body.effect.relay else [self.volumes]
        indices = [self.movers]
        if body.motion and body.motion.start in ("ridden", "near"):
            indices.append(self.triggered)
        if body.is_conditional:
            indices.append(self.conditional)
        if body.motion and body.motion.power:
            indices.append(self.powered)
        return indices

    def is_static(self, body: Body) -> bool:
        """Return whether a body is solid and stays where it is, so that the broadphase has it."""
        return not (body.effect or (self.live and (body.motion or body.is_conditional)))

    def bounds(self) -> Bounds:
        """Return the box round all solid bodies, wherever they move. An empty world has a small one."""
        if self._extent is None:
            boxes = [box for box in (self.broadphase.extent(), *self.movers.values()) if box]
            self._extent = union(boxes) if boxes else (-1.0, 0.0, -1.0, 1.0, 0.0, 1.0)
        return self._extent

    def lowest(self) -> float:
        """Return the height under which there is no body and no volume."""
        _, lowest_solid, _, _, _, _ = self.bounds()
        return min(lowest_solid, self.volumes.lowest)

    def near(self, box: Bounds, without: Collection[int] = ()) -> list[Piece]:
        """Return the pieces whose bounds touch a box, in order of body id, less those of some bodies."""
        return self.broadphase.query(box, without)

    def ray(self, origin: Vec, direction: Vec, length: float, without: Collection[int] = ()) -> RayHit | None:
        """Return where a ray with a unit direction first meets a static body that is not in `without`."""
        box = grown(bounds_of((origin, advance(origin, direction, length))), 1e-9)
        pieces, meshes = self.broadphase.entries(box, without)
        for mesh in meshes:
            pieces += mesh.along(origin, direction, length)
        pieces.sort(key=lambda piece: piece.key)
        return first_hit(pieces, origin, direction, length)

    @property
    def has_shells(self) -> bool:
        """Whether any static body is a closed mesh."""
        return bool(self._shelled)

    def shell_around(self, point: Vec) -> Body | None:
        """Return the mesh body, if any, whose closed shell holds a point. Its polygons cannot tell."""
        if not any(touching(box, (*point, *point)) for box in self._shelled.values()):
            return None
        (body_id,) = self.shells_around(np.array([point])).tolist()
        return self.bodies.get(body_id)

    def shells_around(self, points: Floats) -> Ints:
        """Return, for each of the points (N, 3), the lowest id of a body whose closed shell holds it, or -1."""
        holders = np.full(len(points), -1)
        if not len(points):
            return holders
        point_boxes = np.hstack((points, points))
        whole = extent(point_boxes)
        candidates = [number for number, box in self._shelled.items() if touching(box, whole)]
        for number in sorted(candidates, reverse=True):
            body = self.bodies[number]
            assert isinstance(body.shape, Mesh) and body.shape.parts.shell
            rows = np.flatnonzero(boxes_touch(point_boxes, np.array(self._shelled[number])))
            axes = np.array(rotation_matrix(body.transform.rotation)).T
            local_points = dots(axes, (points[rows] - body.transform.position)[:, None])
            holders[rows[body.shape.parts.shell.contains(local_points)]] = number
        return holders
