"""Keeps the poses of a world's moving bodies.

Each timeline has its own, and only the bodies that are asked for are posed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace

from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Bounds, Vec, around, grown, raised, touching
from sandbox.physics.body import Body
from sandbox.physics.logic import GroupKey, LogicState
from sandbox.physics.logic_step import ON_TIME, is_present, powered_trips, step_logic, trip_key, trodden
from sandbox.physics.motion import NEAR, Trip
from sandbox.physics.obstacle import Obstacle
from sandbox.physics.piece import Piece, bounds_of_pieces, pieces_in, pieces_of
from sandbox.physics.world import World, shell_holds
from sandbox.records import tick_record

_LOOSE = 1e-9  # metres by which the box of a pose is too large, for rounding
_NOWHERE: Bounds = (1e30, 1e30, 1e30, -1e30, -1e30, -1e30)  # It touches no box.
_CLEAR = 0.005  # metres by which a body may overlap the player and still appear


@tick_record
class MoverState:
    """The state of a level's movers and of its logic. It is hashed by its time, so that it can be in a key."""

    time: float = 0.0  # seconds
    # It is replaced, and never changed, since snapshots hold it.
    trips: Mapping[GroupKey, Trip] = field(default_factory=dict, hash=False)
    logic: LogicState = field(default=LogicState(), hash=False)

    def restarted(self, world: World) -> "MoverState":
        """Return the state after a death that puts the flags back. Movers that those do not drive go back too."""
        logic = self.logic.restarted()
        trips = dict(self.trips)
        for body in (world.bodies[number] for number in world.powered):
            if body.motion and body.motion.power and not body.motion.power.holds(logic.flags):
                trips.pop(trip_key(body), None)
        return MoverState(self.time, trips, logic)

    def transform_of(self, body: Body, later: float = 0.0) -> Transform:
        """Return where a mover is, or will be some seconds later if nothing sets it off meanwhile."""
        if not body.motion:
            return body.transform
        return body.motion.pose(body.transform, self.time + later, self.trips.get(trip_key(body)))


class Pose:
    """A mover at one moment. Its body and its pieces are made when they are first asked for."""

    __slots__ = ("_body", "_built_bounds", "_built_pieces", "_pieces", "bounds", "built", "present", "transform")

    def __init__(
        self, built: Body, pieces: Sequence[Piece], box: Bounds, transform: Transform, present: bool
    ) -> None:
        self.built = built
        self.transform = transform
        self.present = present
        self._built_bounds = box
        self._built_pieces = pieces
        self._body: Body | None = None
        self._pieces: Sequence[Piece] | None = None
        if transform == built.transform:
            self._body = built
            self._pieces = pieces
        if not present:
            self._pieces = ()
        self.bounds = self.extent if present else _NOWHERE

    @property
    def extent(self) -> Bounds:
        """The mover's bounds, whether it is present or not."""
        return grown(self.built.transform.carry_box(self._built_bounds, self.transform), _LOOSE)

    def at(self, transform: Transform, present: bool) -> "Pose":
        """Return the same mover in another pose, or this pose if nothing differs."""
        if transform == self.transform and present == self.present:
            return self
        return Pose(self.built, self._built_pieces, self._built_bounds, transform, present)

    @property
    def body(self) -> Body:
        if self._body is None:
            self._body = self.built.placed(self.transform)
        return self._body

    @property
    def pieces(self) -> Sequence[Piece]:
        if self._pieces is None:
            self._pieces = pieces_of(self.body)
            if isinstance(self._pieces, list):  # A large mesh stays as arrays.
                for piece, origin in zip(self._pieces, self._built_pieces):
                    piece.origin = origin
        return self._pieces


class MoverPoses:
    """The poses of a world's movers on one timeline, both now and before the latest `advance`."""

    def __init__(self, world: World, state: MoverState | None = None) -> None:
        self.world = world
        self.state = state or MoverState()
        self._earlier = self.state
        self.stamp = 0  # goes up whenever a pose may have changed
        self._poses: dict[int, tuple[MoverState, Pose]] = {}
        self._poses_before: dict[int, tuple[MoverState, Pose]] = {}
        self._dictated: Mapping[int, Transform | None] = {}

    def restore(self, state: MoverState) -> None:
        """Jump to a saved state, with no motion leading up to it."""
        self.state = state
        self._earlier = state
        self.stamp += 1

    def dictate(self, transforms: Mapping[int, Transform | None]) -> None:
        """Put some movers where a real game has them, whatever their motions say. One with None is not there."""
        if transforms != self._dictated:
            self._dictated = transforms
            self.restore(replace(self.state))  # Poses are cached by the identity of their state.

    def advance(self, seconds: float, foot: Vec, size: tuple[float, float], carrier: int | None) -> None:
        """Set off the bodies that wait for a player who is here, and then let time pass."""
        world = self.world
        time = self.state.time
        trips = self.state.trips
        logic = self.state.logic
        if world.has_logic or logic.pending or logic.timers:
            if carrier is not None and carrier in world.conditional:
                logic = trodden(logic, world.bodies[carrier], time)
            if logic.due <= time + ON_TIME:
                logic = step_logic(world, logic, time, lambda body: self._overlaps(body, foot, size))
                trips = powered_trips(world, logic, time, trips)
        if world.triggered:
            for body in self._triggered_by(foot, size, carrier, logic):
                assert body.motion
                key = trip_key(body)
                trip = body.motion.caused(time, trips.get(key))
                if trip.last_cause == time:
                    # The cause lasts to the end of the tick, or a door would begin to close within it.
                    trip = replace(trip, last_cause=time + seconds)
                if trip != trips.get(key):
                    trips = {**trips, key: trip}
        self._earlier = self.state
        self.state = MoverState(time + seconds, trips, logic)
        self.stamp += 1

    def _triggered_by(
        self, foot: Vec, size: tuple[float, float], carrier: int | None, logic: LogicState
    ) -> list[Body]:
        """Return the movers that a player sets off by riding them or by being near them."""
        x, y, z = foot
        radius, height = size
        reach = radius + NEAR
        box = (x - reach, y - NEAR, z - reach, x + reach, y + height + NEAR, z + reach)
        bodies = []
        for number in self.world.triggered.touching(box):
            body = self.world.bodies[number]
            motion = body.motion
            assert motion
            if (motion.power and not motion.power.holds(logic.flags)) or not self.pose(number).present:
                continue
            if number == carrier or (motion.start == "near" and self._is_near(number, foot, size, box)):
                bodies.append(body)
        return bodies

    def note(self, logic: LogicState) -> None:
        """Take a change of the logic that moves nothing until the next `advance`."""
        if logic is not self.state.logic:
            self.state = replace(self.state, logic=logic)

    def _overlaps(self, body: Body, foot: Vec, size: tuple[float, float]) -> bool:
        """Return whether a body would overlap the player if it appeared now."""
        _, height = size
        pose = self.pose(body.id)
        pose = pose.at(pose.transform, present=True)
        for piece in pieces_in(pose.pieces, around(foot, height)):
            if Obstacle.of(piece, size).contact(foot, -_CLEAR):
                return True
        return shell_holds(pose.body, raised(foot, height / 2))

    @property
    def flags_then_and_now(self) -> tuple[frozenset[str], frozenset[str]]:
        """The flags that were on before the latest `advance`, and those that are on after it."""
        return self._earlier.logic.flags, self.state.logic.flags

    def came_or_went_in(self, box: Bounds) -> bool:
        """Return whether the latest `advance` brought or took a body that touches this box."""
        now = self.state.logic
        before = self._earlier.logic
        if now is before:
            return False
        bodies = (self.world.bodies[number] for number in self.world.conditional.touching(box))
        return any(is_present(body, now) != is_present(body, before) for body in bodies)

    def _is_near(self, number: int, foot: Vec, size: tuple[float, float], box: Bounds) -> bool:
        """Return whether the player is near a mover's doorway, which is where it was built, or near the mover."""

        def any_is_near(pieces: list[Piece]) -> bool:
            return any(Obstacle.of(piece, size).contact(foot, NEAR) for piece in pieces)

        return any_is_near(pieces_in(self.world.pieces[number], box)) or any_is_near(self.pieces([number], box))

    def pose(self, number: int) -> Pose:
        """Return a mover's present pose."""
        built = self.world.bodies[number]
        last_pose = None
        cached = self._poses.get(number)
        if cached:
            cached_state, cached_pose = cached
            if cached_pose.built is built:
                if cached_state is self.state:
                    return cached_pose
                self._poses_before[number] = cached
                last_pose = cached_pose
        pose = self._posed(built, self.state, last_pose)
        self._poses[number] = self.state, pose
        return pose

    def earlier(self, number: int) -> Pose:
        """Return a mover's pose before the latest `advance`."""
        now = self.pose(number)
        cached = self._poses_before.get(number)
        if cached:
            cached_state, cached_pose = cached
            if cached_state is self._earlier and cached_pose.built is now.built:
                return cached_pose
        pose = self._posed(now.built, self._earlier, now)
        self._poses_before[number] = self._earlier, pose
        return pose

    def has_moved(self, number: int) -> bool:
        """Return whether the latest `advance` moved a mover."""
        now = self.pose(number)
        return now.present and now.transform != self.earlier(number).transform

    def rise(self, number: int) -> float:
        """Return how far the latest `advance` lifted a mover. It is negative for one that sank."""
        return self.pose(number).transform.position[1] - self.earlier(number).transform.position[1]

    def moved_in(self, box: Bounds) -> bool:
        """Return whether the latest `advance` moved a body that now touches this box."""
        near = (number for number in self.world.movers.touching(box) if touching(self.pose(number).bounds, box))
        return any(map(self.has_moved, near))

    def between(self, number: int, share: float) -> Transform:
        """Return where a mover is, a share of the way through the latest `advance`."""
        if number in self._dictated:
            return self.pose(number).transform
        later = (self._earlier.time - self.state.time) * (1 - share)
        return self.state.transform_of(self.world.bodies[number], later)

    def _posed(self, built: Body, state: MoverState, other: Pose | None) -> Pose:
        """Return a mover's pose in a state. `other` is any other pose of it, whose work is reused."""
        present = not (built.exists or built.crumble) or is_present(built, state.logic)
        transform = state.transform_of(built)
        if built.id in self._dictated:
            present = self._dictated[built.id] is not None
            transform = self._dictated[built.id] or built.transform
        if other:
            return other.at(transform, present)
        pieces = self.world.pieces[built.id]
        return Pose(built, pieces, bounds_of_pieces(pieces), transform, present)

    def pieces(self, numbers: Iterable[int], box: Bounds) -> list[Piece]:
        """Return the pieces of these movers whose bounds touch a box."""
        pieces: list[Piece] = []
        for number in numbers:
            if touching(self.world.movers[number], box):
                pose = self.pose(number)
                if touching(pose.bounds, box):
                    pieces += pieces_in(pose.pieces, box)
        return pieces
