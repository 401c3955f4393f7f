"""The Kcc: an upright capsule that is moved through a world without being a body in it."""

import math
from dataclasses import replace

from sandbox.edges.index import EdgeIndex
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import DOWN, ZERO, Vec, add, horizontal_distance, raised, sub, vec
from sandbox.kcc.carrying import CarryResult, leave_rim, ride
from sandbox.kcc.depenetration import depenetrate, push_by_body
from sandbox.kcc.fences import Fences
from sandbox.kcc.ground import GroundState, SubstepContext, walk_substep
from sandbox.kcc.nearby import NearbyLedges
from sandbox.kcc.record import Move, MoveFlags, Stop, StopKind, Support
from sandbox.kcc.slide import move_up, slide_3d, slide_horizontal
from sandbox.kcc.support import find_support, is_past_brink, move_down, stick_to_floor
from sandbox.kcc.tolerances import ARRIVED, MAX_SUBSTEP, MOVED, ROUNDING, SNAP_DISTANCE
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.mover_poses import MoverPoses
from sandbox.physics.world import World
from sandbox.records import tick_record
from sandbox.settings import Settings

_STAY_ON_EDGES, _DUCK = int(MoveFlags.STAY_ON_EDGES), int(MoveFlags.SLIDE_ON_CEILINGS)  # An enum's `&` is slow.


@tick_record
class KccState:
    """All that decides what a Kcc does next."""

    position: Vec
    floor: Support | None
    crushed: bool


class Kcc:
    """It knows nothing of keys or states. Positions are of the foot, the lowest point of the capsule.

    `ledges` is needed only for STAY_ON_EDGES to keep a margin; without it a walker stops at the very brink.
    """

    def __init__(
        self,
        world: World,
        settings: Settings,
        position: Vec = ZERO,
        ledges: EdgeIndex | None = None,
        poses: MoverPoses | None = None,
    ) -> None:
        self.world = world
        self.settings = settings
        self.ledges = ledges
        self.poses = poses or MoverPoses(world)
        self.nearby = NearbyLedges(ledges, self.poses)
        self.space = CapsuleQueries(world, settings.radius, settings.height, poses=self.poses)
        self.position = ZERO
        self.floor: Support | None = None
        self.crushed = False  # it is inside something, and walled in with no free place
        self.last_move: Move | None = None
        self._cursor = world.cursor
        self._correction = ZERO
        self._previewed: tuple[object, Move] | None = None
        self.place(position)

    @property
    def grounded(self) -> bool:
        return self.floor is not None

    def place(self, position: Vec) -> None:
        """Put the capsule here, or in the nearest free place if this one is taken."""
        self.position, self.floor, self._cursor = vec(position), None, self.world.cursor
        self._recover()

    def suspend(self, position: Vec) -> None:
        """Hold the capsule off the ground, at a place that is known to be free, as hanging and climbing do."""
        self.position, self.floor = position, None

    def can_slide_to(self, goal: Vec, within: float = 0.0) -> bool:
        """Whether the capsule could get to a point through the air, sliding round what it meets."""
        return math.dist(slide_3d(self.space, self.position, goal, self.settings.radius), goal) <= within

    def configure(self, settings: Settings) -> None:
        self.settings, self.space = (
            settings,
            CapsuleQueries(self.world, settings.radius, settings.height, poses=self.poses),
        )
        self._previewed = None
        if not self._cursor.next:  # Otherwise the world's changes come first, and `follow_world` recovers.
            self._recover()

    def move(self, step: Vec, flags: int = MoveFlags.NONE) -> Move:
        """Move by a step in metres. On the ground, a downward part only matters once the ground runs out."""
        if self._cursor.next:
            self.follow_world()
        previewed, self._previewed = self._previewed, None
        known = previewed and previewed[0] == self._cache_key(step, flags)
        self.last_move = move = previewed[1] if previewed and known else self._solve(step, flags)
        self.position, self.floor = move.end, move.floor
        move.correction, self._correction = self._correction, ZERO
        return move

    def can_move(self, step: Vec, flags: int = MoveFlags.NONE) -> bool:
        """Whether `move` would cover more than 5% of the horizontal step. It changes nothing."""
        return self.preview(step, flags).moved

    def preview(self, step: Vec, flags: int = MoveFlags.NONE) -> Move:
        """The record that `move` would give, without making the move. It is the caller's own copy."""
        if self._cursor.next:
            state = self.save()
            cursor = self._cursor
            correction = self._correction
            self.follow_world()
            move = self.preview(step, flags)
            self.position = state.position
            self.floor = state.floor
            self.crushed = state.crushed
            self._cursor = cursor
            self._correction = correction
            return move
        # A state machine asks whether it can move just before it does, so the answer is kept for `move`.
        key = self._cache_key(step, flags)
        if not self._previewed or self._previewed[0] != key:
            self._previewed = key, self._solve(step, flags)
        move = self._previewed[1].copy()
        move.correction = self._correction
        return move

    def _cache_key(self, step: Vec, flags: int) -> object:
        revisions = self.world.revision, self.ledges and self.ledges.revision, self.poses.stamp
        return self.position, self.floor, step, flags, revisions

    def follow_movers(self, carrier: int | None = None) -> CarryResult | None:
        """Be carried by its floor, or by the body `carrier`, and be pushed, as the movers make one tick's move."""
        start, floor = self.position, self.floor
        found = ride(self.space, self.poses, start, floor, floor.body if carrier is None and floor else carrier)
        if found and not found.crushed:
            self.position, by = found.foot, sub(found.foot, start)
            self.floor = floor and replace(floor, point=add(floor.point, by))
            self._correction = add(self._correction, by)
            if carrier is None:  # One that hangs or climbs stays off the ground.
                self._recover()
        if self.floor and is_past_brink(self.floor):
            start = self.position
            self.position, self.floor = leave_rim(self.space, self.settings, self.poses, start, self.floor)
            self._correction = add(self._correction, sub(self.position, start))
        return found

    def follow_world(self, carrier: int | None = None) -> tuple[Transform, Transform]:
        """Answer every change of the world since the last call: be carried, be pushed, and then get clear.

        It is carried by its floor, or by the body `carrier`. Returns that body's transform before and after.
        """
        start, calls, self._cursor = self.position, list(self._cursor.unread()), self.world.cursor
        carrier = self.floor.body if carrier is None and self.floor else carrier
        still = CapsuleQueries(
            self.world, *self.space.size, {change.body for call in calls for change in call}, poses=self.poses
        )
        self.space.outlast(calls)
        transforms: list[Transform] = []
        for call in calls:
            # An edit puts a mover elsewhere on its path, and nobody is carried or pushed all the way there.
            changes = [c for c in call if all(self.world.holds_still(b) for b in (c.before, c.after) if b)]
            origin = self.position
            for change in changes:
                before = change.before
                after = change.after
                if before and after and after.id == carrier and before.shape == after.shape:
                    transforms += before.transform, after.transform
                    self._ride(still, before.transform, after.transform)
            for change in changes:
                if change.body != carrier:
                    self.position = push_by_body(still, origin, self.position, change)
        self._recover()
        self._correction = add(self._correction, sub(self.position, start))
        return (transforms[0], transforms[-1]) if transforms else (Transform(), Transform())

    def _ride(self, still: CapsuleQueries, was: Transform, now: Transform) -> None:
        """Go along with a body, as far as the bodies that did not move allow."""
        start = self.position
        self.position = slide_3d(still, start, was.carry(start, now), self.settings.radius / 2)
        if self.floor:
            self.floor = replace(self.floor, point=add(self.floor.point, sub(self.position, start)))

    def save(self) -> KccState:
        return KccState(self.position, self.floor, self.crushed)

    def restore(self, state: KccState) -> None:
        """Go back to a saved state, in the world as it was then."""
        self.position = state.position
        self.floor = state.floor
        self.crushed = state.crushed
        self._cursor, self._correction, self.last_move = self.world.cursor, ZERO, None

    def _recover(self) -> None:
        """Get out of whatever the capsule overlaps, and find its floor again."""
        free = depenetrate(self.space, self.position)
        self.crushed = free is None
        if free is None:
            return
        before, self.position = self.floor, free
        self.floor = find_support(self.space, self.settings, free, before.anchor if before else None)
        if self.floor:
            return
        if before:
            landed = stick_to_floor(self.space, self.settings, free, before, ZERO, Move(free, ZERO))
            if landed and free[1] - landed[0][1] <= self.settings.step_height:
                self.position, self.floor = landed
        elif (gap := self.space.cast(free, DOWN, SNAP_DISTANCE)) is not None:
            self.floor = find_support(self.space, self.settings, raised(free, -gap))
            self.position = raised(free, -gap) if self.floor else free

    def _solve(self, step: Vec, flags: int) -> Move:
        move = Move(self.position, step, flags, self.position, self.floor)
        dx, dy, dz = step
        if not math.isfinite(dx + dy + dz):
            raise ValueError(f"a step must be finite, not {step}")
        if self.crushed:
            move.forced_stop = Stop(StopKind.CRUSHED)
            return move
        if not dx and not dz and dy <= 0 and self.floor:
            return move
        foot, floor = self.position, self.floor
        if dy > 0 and not (floor and flags & MoveFlags.STAY_ON_EDGES):
            foot, floor = move_up(self.space, self.settings, foot, dy, move), None
        length = math.hypot(dx, dz)
        if length > ROUNDING:
            foot, floor = self._move_horizontal(foot, floor, length, move)
        if dy <= 0 and not floor:
            foot, floor = move_down(self.space, self.settings, foot, -dy, move)
        move.end, move.floor = foot, floor
        move.moved = length > 0 and horizontal_distance(foot, move.start) > MOVED * length
        if move.fences and not (move.contacts or move.forced_stop):
            move.forced_stop = Stop(StopKind.LEDGE, self.world.bodies[move.fences[0].body], move.fences[0].kind)
        return move

    def _move_horizontal(self, foot: Vec, floor: Support | None, length: float, move: Move) -> GroundState:
        space, settings = self.space, self.settings
        count = math.ceil(length / (settings.radius * MAX_SUBSTEP))
        step = (move.asked[0] / count, move.asked[2] / count)
        passed = [foot]
        for _ in range(count):
            start = foot
            if floor is None:
                target, duck = (foot[0] + step[0], foot[2] + step[1]), bool(int(move.flags) & _DUCK)
                foot, blockers = slide_horizontal(space, settings, foot, target, None, None, move, duck)
                move.contacts += blockers
            else:
                fences = None
                if int(move.flags) & _STAY_ON_EDGES:
                    fences = Fences(self.nearby, settings, foot, floor.point[1], length / count)
                foot, floor = walk_substep(SubstepContext(space, settings, fences, move), foot, floor, step)
            if horizontal_distance(start, foot) < ARRIVED:
                break
            passed.append(foot)
        if count > 1:
            move.waypoints = tuple(passed)
        return foot, floor
