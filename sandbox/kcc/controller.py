"""The Kcc: an upright capsule that is moved through a world without being a body in it."""

import math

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
from sandbox.physics.world import Change, World
from sandbox.records import tick_record
from sandbox.settings import Settings

# These are plain integers because an enum's `&` is slow.
_STAY_ON_EDGES = int(MoveFlags.STAY_ON_EDGES)
_SLIDE_ON_CEILINGS = int(MoveFlags.SLIDE_ON_CEILINGS)


@tick_record
class KccState:
    """The saved state of a Kcc, which is all that decides what it does next."""

    position: Vec
    floor: Support | None
    crushed: bool


class Kcc:
    """A kinematic character controller, which moves an upright capsule and knows nothing of keys or states.

    Positions are of the foot, the lowest point of the capsule. `ledges` is needed only for STAY_ON_EDGES to keep a
    margin. Without it, a walker stops at the very brink.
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
        self._previewed: Move | None = None
        self._preview_key: object = None  # all that the previewed move depends on
        self.place(position)

    @property
    def grounded(self) -> bool:
        return self.floor is not None

    def place(self, position: Vec) -> None:
        """Put the capsule here, or in the nearest free place if this one is taken."""
        self.position = vec(position)
        self.floor = None
        self._cursor = self.world.cursor
        self._recover()

    def suspend(self, position: Vec) -> None:
        """Hold the capsule off the ground, at a place that is known to be free, as hanging and climbing do."""
        self.position = position
        self.floor = None

    def can_slide_to(self, goal: Vec, within: float = 0.0) -> bool:
        """Return whether the capsule could get to a point through the air, sliding round what it meets."""
        return math.dist(slide_3d(self.space, self.position, goal, self.settings.radius), goal) <= within

    def configure(self, settings: Settings) -> None:
        """Take new settings, and get clear of anything that the new capsule overlaps."""
        self.settings = settings
        self.space = CapsuleQueries(self.world, settings.radius, settings.height, poses=self.poses)
        self._previewed = None
        if not self._cursor.next:  # Otherwise the world's changes come first, and `follow_world` recovers.
            self._recover()

    def move(self, step: Vec, flags: int = MoveFlags.NONE) -> Move:
        """Move by a step in metres. On the ground, a downward part only matters once the ground runs out."""
        if self._cursor.next:
            self.follow_world()
        move = self._previewed
        self._previewed = None
        if move is None or self._preview_key != self._cache_key(step, flags):
            move = self._solve(step, flags)
        self.last_move = move
        self.position = move.end
        self.floor = move.floor
        move.correction = self._correction
        self._correction = ZERO
        return move

    def can_move(self, step: Vec, flags: int = MoveFlags.NONE) -> bool:
        """Return whether `move` would cover more than 5% of the horizontal step, and change nothing."""
        if self._cursor.next:
            return self.preview(step, flags).moved
        return self._solve_ahead(step, flags).moved

    def preview(self, step: Vec, flags: int = MoveFlags.NONE) -> Move:
        """Return a copy of the record that `move` would give, without making the move."""
        if self._cursor.next:
            return self._preview_in_changed_world(step, flags)
        move = self._solve_ahead(step, flags).copy()
        move.correction = self._correction
        return move

    def _preview_in_changed_world(self, step: Vec, flags: int) -> Move:
        """Follow the world's changes, preview a move from there, and put everything back."""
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

    def _solve_ahead(self, step: Vec, flags: int) -> Move:
        """Solve a move and keep it, since a state machine asks whether it can move just before it does."""
        key = self._cache_key(step, flags)
        if self._previewed is None or self._preview_key != key:
            self._previewed = self._solve(step, flags)
            self._preview_key = key
        return self._previewed

    def _cache_key(self, step: Vec, flags: int) -> object:
        """Return all that the result of a move depends on."""
        ledge_revision = self.ledges.revision if self.ledges else None
        return self.position, self.floor, step, flags, self.world.revision, ledge_revision, self.poses.stamp

    def follow_movers(self, carrier: int | None = None) -> CarryResult | None:
        """Let one tick of the movers push the capsule, and carry it by its floor or by `carrier`."""
        start = self.position
        floor = self.floor
        holds_on = carrier is not None
        if floor and not holds_on:
            carrier = floor.body
        result = ride(self.space, self.poses, start, floor, carrier)
        if result and not result.crushed:
            offset = sub(result.foot, start)
            self.position = result.foot
            if floor:
                self.floor = floor.shifted(offset)
            self._correction = add(self._correction, offset)
            if not holds_on:  # A character that hangs or climbs stays off the ground.
                self._recover()
        if self.floor and is_past_brink(self.floor):
            start = self.position
            self.position, self.floor = leave_rim(self.space, self.settings, self.poses, start, self.floor)
            self._correction = add(self._correction, sub(self.position, start))
        return result

    def follow_world(self, carrier: int | None = None) -> tuple[Transform, Transform]:
        """Let each change of the world since the last call carry or push the capsule, and then get it clear.

        It is carried by its floor, or by the body `carrier`. Return that body's transform before and after.
        """
        start = self.position
        batches = list(self._cursor.unread())
        self._cursor = self.world.cursor
        if carrier is None and self.floor:
            carrier = self.floor.body
        changed = {change.body for batch in batches for change in batch}
        unchanged_space = CapsuleQueries(self.world, *self.space.size, changed, poses=self.poses)
        self.space.keep_if_unaffected(batches)
        transforms: list[Transform] = []
        for batch in batches:
            changes = [change for change in batch if self._is_of_static_body(change)]
            origin = self.position
            for change in changes:
                before = change.before
                after = change.after
                if before and after and after.id == carrier and before.shape == after.shape:
                    transforms += [before.transform, after.transform]
                    self._ride(unchanged_space, before.transform, after.transform)
            for change in changes:
                if change.body != carrier:
                    self.position = push_by_body(unchanged_space, origin, self.position, change)
        self._recover()
        self._correction = add(self._correction, sub(self.position, start))
        if not transforms:
            return Transform(), Transform()
        return transforms[0], transforms[-1]

    def _is_of_static_body(self, change: Change) -> bool:
        """Return whether a change can carry or push.

        An edit puts a mover elsewhere on its path, and nobody is carried or pushed all the way there.
        """
        return all(self.world.is_static(body) for body in (change.before, change.after) if body)

    def _ride(self, unchanged_space: CapsuleQueries, was: Transform, now: Transform) -> None:
        """Go along with a body, as far as the bodies that did not move allow."""
        start = self.position
        self.position = slide_3d(unchanged_space, start, was.carry(start, now), self.settings.radius / 2)
        if self.floor:
            self.floor = self.floor.shifted(sub(self.position, start))

    def save(self) -> KccState:
        """Return the state that `restore` goes back to."""
        return KccState(self.position, self.floor, self.crushed)

    def restore(self, state: KccState) -> None:
        """Go back to a saved state, in the world as it was then."""
        self.position = state.position
        self.floor = state.floor
        self.crushed = state.crushed
        self.last_move = None
        self._cursor = self.world.cursor
        self._correction = ZERO

    def _recover(self) -> None:
        """Get out of whatever the capsule overlaps, and find its floor again."""
        foot = depenetrate(self.space, self.position)
        self.crushed = foot is None
        if foot is None:
            return
        old_floor = self.floor
        self.position = foot
        self.floor = find_support(self.space, self.settings, foot, old_floor.anchor if old_floor else None)
        if self.floor:
            return
        if old_floor:
            landed = stick_to_floor(self.space, self.settings, foot, old_floor, ZERO, Move(foot, ZERO))
            if landed:
                lower_foot, support = landed
                if foot[1] - lower_foot[1] <= self.settings.step_height:
                    self.position = lower_foot
                    self.floor = support
            return
        gap = self.space.cast(foot, DOWN, SNAP_DISTANCE)
        if gap is not None:
            lower_foot = raised(foot, -gap)
            self.floor = find_support(self.space, self.settings, lower_foot)
            if self.floor:
                self.position = lower_foot

    def _solve(self, step: Vec, flags: int) -> Move:
        """Work out a move without making it: first up, then across, then down."""
        foot = self.position
        floor = self.floor
        move = Move(foot, step, flags, foot, floor)
        dx, dy, dz = step
        if not math.isfinite(dx + dy + dz):
            raise ValueError(f"a step must be finite, not {step}")
        if self.crushed:
            move.forced_stop = Stop(StopKind.CRUSHED)
            return move
        if not dx and not dz and dy <= 0 and floor:
            return move
        if dy > 0 and not (floor and int(flags) & _STAY_ON_EDGES):
            foot = move_up(self.space, self.settings, foot, dy, move)
            floor = None
        length = math.hypot(dx, dz)
        if length > ROUNDING:
            foot, floor = self._move_horizontal(foot, floor, length, move)
        if dy <= 0 and not floor:
            foot, floor = move_down(self.space, self.settings, foot, -dy, move)
        move.end = foot
        move.floor = floor
        move.moved = length > 0 and horizontal_distance(foot, move.start) > MOVED * length
        if move.fences and not (move.contacts or move.forced_stop):
            ledge = move.fences[0]
            move.forced_stop = Stop(StopKind.LEDGE, self.world.bodies[ledge.body], ledge.kind)
        return move

    def _move_horizontal(self, foot: Vec, floor: Support | None, length: float, move: Move) -> GroundState:
        """Make the horizontal part of a move in substeps, and stop at the first that gains nothing."""
        space = self.space
        settings = self.settings
        flags = int(move.flags)
        count = math.ceil(length / (settings.radius * MAX_SUBSTEP))
        step = (move.asked[0] / count, move.asked[2] / count)
        waypoints = [foot]
        for _ in range(count):
            start = foot
            if floor is None:
                target = (foot[0] + step[0], foot[2] + step[1])
                duck = bool(flags & _SLIDE_ON_CEILINGS)
                foot, blockers = slide_horizontal(space, settings, foot, target, None, None, move, duck)
                move.contacts += blockers
            else:
                fences = None
                if flags & _STAY_ON_EDGES:
                    fences = Fences(self.nearby, settings, foot, floor.point[1], length / count)
                foot, floor = walk_substep(SubstepContext(space, settings, fences, move), foot, floor, step)
            if horizontal_distance(start, foot) < ARRIVED:
                break
            waypoints.append(foot)
        if count > 1:
            move.waypoints = tuple(waypoints)
        return foot, floor
