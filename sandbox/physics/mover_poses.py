"""Where a world's moving bodies are.

Each timeline has its own, and only the bodies that are asked for are posed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace

from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Bounds, Vec, around, grown, raised, touching
from sandbox.physics.body import Body
from sandbox.physics.logic import GroupKey, LogicState
from sandbox.physics.logic_step import ON_TIME, is_present, powered_trips, stepped, trip_key, trodden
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
    """The state of a level's movers and of its logic."""

    time: float = 0.0  # seconds
    trips: Mapping[GroupKey, Trip] = field(default_factory=dict)  # replaced, never changed: snapshots hold it
    logic: LogicState = LogicState()

    def transform_of(self, body: Body, later: float = 0.0) -> Transform:
        """Where a mover is, or will be some seconds later if nothing sets it off meanwhile."""
        if not body.motion:
            return body.transform
        return body.motion.pose(body.transform, self.time + later, self.trips.get(trip_key(body)))


class Pose:
    """A mover at one moment. Its body and its pieces are made when they are first asked for."""

    __slots__ = ("_body", "_built_bounds", "_built_pieces", "_pieces", "bounds", "built", "present", "transform")

    def __init__(
        self, built: Body, pieces: Sequence[Piece], box: Bounds, transform: Transform, present: bool
    ) -> None:
        self.built, self.transform, self._built_bounds, self._built_pieces = built, transform, box, pieces
        home, self.present = transform == built.transform, present
        self._body = built if home else None
        self._pieces = () if not present else pieces if home else None
        self.bounds = self.extent if present else _NOWHERE

    @property
    def extent(self) -> Bounds:
        """Its bounds, whether it is there or not."""
        return grown(self.built.transform.carry_box(self._built_bounds, self.transform), _LOOSE)

    def at(self, transform: Transform, present: bool) -> "Pose":
        if transform == self.transform and present == self.present:
            return self
        return Pose(self.built, self._built_pieces, self._built_bounds, transform, present)

    @property
    def body(self) -> Body:
        self._body = self._body or self.built.placed(self.transform)
        return self._body

    @property
    def pieces(self) -> Sequence[Piece]:
        if self._pieces is None:
            self._pieces = pieces = pieces_of(self.body)
            for piece, origin in zip(pieces, self._built_pieces) if isinstance(pieces, list) else ():
                piece.origin = origin
        return self._pieces


class MoverPoses:
    def __init__(self, world: World, state: MoverState | None = None) -> None:
        self.world = world
        self.state = self._earlier = state or MoverState()
        self.stamp = 0  # goes up whenever a pose may have changed
        self._poses: dict[int, tuple[MoverState, Pose]] = {}
        self._poses_before: dict[int, tuple[MoverState, Pose]] = {}

    def restore(self, state: MoverState) -> None:
        self.state = self._earlier = state
        self.stamp += 1

    def advance(self, seconds: float, foot: Vec, size: tuple[float, float], carrier: int | None) -> None:
        """Set off the bodies that wait for a player who is here, and then let time pass."""
        time = self.state.time
        trips = self.state.trips
        logic = self.state.logic
        if self.world.has_logic or logic.pending or logic.timers:
            logic = (
                trodden(logic, self.world.bodies[carrier], time)
                if carrier is not None and carrier in self.world.fleeting
                else logic
            )
            if logic.due <= time + ON_TIME:
                logic = stepped(self.world, logic, time, lambda body: self._overlaps(body, foot, size))
                trips = powered_trips(self.world, logic, time, trips)
        if self.world.triggered:
            (x, y, z), wide = foot, size[0] + NEAR
            box = (x - wide, y - NEAR, z - wide, x + wide, y + size[1] + NEAR, z + wide)
            for number in self.world.triggered.touching(box):
                motion = self.world.bodies[number].motion
                assert motion
                if (motion.power and not motion.power.holds(logic.flags)) or not self.pose(number).present:
                    continue
                if number == carrier or (motion.start == "near" and self._is_near(number, foot, size, box)):
                    # The cause lasts to the end of the tick, or a door would begin to close within it.
                    key = trip_key(self.world.bodies[number])
                    trip = motion.caused(time, trips.get(key))
                    trip = replace(trip, last_cause=time + seconds) if trip.last_cause == time else trip
                    trips = trips if trip == trips.get(key) else {**trips, key: trip}
        self._earlier, self.state = self.state, MoverState(time + seconds, trips, logic)
        self.stamp += 1

    def note(self, logic: LogicState) -> None:
        """Take a change of the logic that moves nothing until the next `advance`."""
        if logic is not self.state.logic:
            self.state = replace(self.state, logic=logic)

    def _overlaps(self, body: Body, foot: Vec, size: tuple[float, float]) -> bool:
        pose = self.pose(body.id)
        pose = pose.at(pose.transform, True)
        touched = (
            Obstacle.of(each, size).contact(foot, -_CLEAR) for each in pieces_in(pose.pieces, around(foot, size[1]))
        )
        return any(touched) or shell_holds(pose.body, raised(foot, size[1] / 2))

    @property
    def flags_then_and_now(self) -> tuple[frozenset[str], frozenset[str]]:
        """Before the latest `advance`, and after it."""
        return self._earlier.logic.flags, self.state.logic.flags

    def came_or_went_in(self, box: Bounds) -> bool:
        """Whether the latest `advance` brought or took a body that touches this box."""
        now, before = self.state.logic, self._earlier.logic
        bodies = (
            self.world.bodies[number] for number in (() if now is before else self.world.fleeting.touching(box))
        )
        return any(is_present(body, now) != is_present(body, before) for body in bodies)

    def _is_near(self, number: int, foot: Vec, size: tuple[float, float], box: Bounds) -> bool:
        """Near it, or near its doorway."""
        near = (Obstacle.of(piece, size).contact(foot, NEAR) for piece in pieces_in(self.world.pieces[number], box))
        return any(near) or any(Obstacle.of(p, size).contact(foot, NEAR) for p in self.pieces([number], box))

    def pose(self, number: int) -> Pose:
        state, built, known = self.state, self.world.bodies[number], self._poses.get(number)
        if known and known[1].built is not built:
            known = None
        if known and known[0] is state:
            return known[1]
        if known:
            self._poses_before[number] = known
        pose = self._posed(built, state, known[1] if known else None)
        self._poses[number] = state, pose
        return pose

    def earlier(self, number: int) -> Pose:
        """Its pose before the latest `advance`."""
        now, known = self.pose(number), self._poses_before.get(number)
        if not known or known[0] is not self._earlier or known[1].built is not now.built:
            known = self._poses_before[number] = self._earlier, self._posed(now.built, self._earlier, now)
        return known[1]

    def has_moved(self, number: int) -> bool:
        """Whether the latest `advance` moved it."""
        return self.pose(number).present and self.pose(number).transform != self.earlier(number).transform

    def moved_in(self, box: Bounds) -> bool:
        """Whether the latest `advance` moved a body that now touches this box."""
        near = (number for number in self.world.movers.touching(box) if touching(self.pose(number).bounds, box))
        return any(map(self.has_moved, near))

    def between(self, number: int, share: float) -> Transform:
        """Where it is, a share of the way through the latest `advance`."""
        return self.state.transform_of(
            self.world.bodies[number], (self._earlier.time - self.state.time) * (1 - share)
        )

    def _posed(self, built: Body, state: MoverState, other: Pose | None) -> Pose:
        present = not (built.exists or built.crumble) or is_present(built, state.logic)
        if other:
            return other.at(state.transform_of(built), present)
        pieces = self.world.pieces[built.id]
        return Pose(built, pieces, bounds_of_pieces(pieces), state.transform_of(built), present)

    def pieces(self, numbers: Iterable[int], box: Bounds) -> list[Piece]:
        """The pieces of these movers whose bounds touch a box."""
        found: list[Piece] = []
        for number in numbers:
            if touching(self.world.movers[number], box) and touching((pose := self.pose(number)).bounds, box):
                found += pieces_in(pose.pieces, box)
        return found
