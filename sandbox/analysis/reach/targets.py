"""What it takes to touch a marker, a volume or a point."""

import math
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.geometry.vec import (
    UP,
    Bounds,
    Vec,
    advance,
    around,
    centre_of,
    clamp,
    corners_of,
    grown,
    raised,
    size_of,
)
from sandbox.level.marker import Marker
from sandbox.physics.body import Body
from sandbox.physics.logic import ALWAYS, Condition
from sandbox.physics.piece import pieces_in
from sandbox.physics.world import World
from sandbox.settings import Settings
from sandbox.sim.character import Character
from sandbox.sim.pickups import gap_to, is_behind_a_wall, nearest_on_axis, rounded_box, touches_solid

AXES = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))
_UNTOUCHED_GAP = 0.01  # metres that are given for a target which is near enough, but not touched
_SAMPLE_INSET = 0.01  # metres, which keep a sample out of a body that the target only rests against
_PROBE_LENGTH = 1e-6  # metres of a ray that only asks whether it starts inside a body


class Target(NamedTuple):
    """A rounded box to be touched, and the rules for what counts as touching it."""

    box: Bounds
    radius: float = 0.0  # by which the box is rounded out
    in_sight: bool = False  # The radius does not reach through a wall.
    by_foot: bool = False  # The foot must get there, and not just any part of the capsule.
    solid: Body | None = None  # the shape itself, if the box only surrounds it
    volume: int | None = None  # The target counts as touched when this volume acts.
    exists: Condition = ALWAYS

    @staticmethod
    def of(marker: Marker) -> "Target":
        """Return the target that stands for a marker."""
        box, radius = rounded_box(marker)
        has_shape = marker.bounds or marker.traits.sphere
        return Target(
            box, radius, in_sight=not has_shape, solid=marker.solid, exists=marker.traits.exists or ALWAYS
        )

    @property
    def centre(self) -> Vec:
        """The centre of the box."""
        return centre_of(self.box)

    def samples(self) -> list[Vec]:
        """Return the target's middle, and points all round the inside of its shape."""
        points = [raised(self.centre, 2 * _SAMPLE_INSET)]
        if any(size_of(self.box)):
            points += corners_of(grown(self.box, -_SAMPLE_INSET))
        elif not self.in_sight:
            points += [advance(self.centre, direction, self.radius - _SAMPLE_INSET) for direction in AXES]
        return points

    def aim_from(self, point: Vec) -> Vec:
        """Return where to aim: the middle, or for a large box the nearest point that is well inside."""
        x0, y0, z0, x1, y1, z1 = self.box
        x, y, z = point
        return _well_inside(x, x0, x1), _well_inside(y, y0, y1), _well_inside(z, z0, z1)

    def gap(self, foot: Vec, settings: Settings) -> float:
        """Return how much nearer the capsule must come to the rounded box. Zero or less is a touch."""
        if self.by_foot:
            x, y, z, _, _, _ = self.box  # The box of such a target is a single point.
            return math.dist(foot, (x, y, z)) - self.radius
        return gap_to(self.box, foot, settings) - self.radius

    def gap_from(self, me: Character, foot: Vec | None = None) -> float:
        """Return how much nearer a character must come to the target itself. Zero or less is a touch.

        With a `foot`, the gap is measured from there, and the target is taken to exist whatever the flags.
        """
        point = foot or me.position
        kcc = me.kcc
        gap = self.gap(point, kcc.settings)
        if self.volume is not None:
            return 0.0 if me.acted_on_by == self.volume else max(gap, _UNTOUCHED_GAP)
        if gap > 0:
            return gap
        if self.solid and not touches_solid(kcc, point, self.solid):
            return _UNTOUCHED_GAP
        if self.in_sight and is_behind_a_wall(kcc, point, self.centre):
            return _UNTOUCHED_GAP
        if not foot and not self.exists.holds(me.flags):
            return _UNTOUCHED_GAP
        return gap

    def off_centre(self, foot: Vec, settings: Settings) -> float:
        """Return how far the capsule is from passing through the middle."""
        point = foot if self.by_foot else nearest_on_axis(self.centre, foot, settings)
        return math.dist(point, self.aim_from(point))


def _well_inside(coordinate: float, low: float, high: float) -> float:
    """Return the nearest coordinate that is well inside an interval, or the middle if the interval is short."""
    middle = (low + high) / 2
    return float(clamp(coordinate, min(low + config.INSIDE, middle), max(high - config.INSIDE, middle)))


def body_at(world: World, point: Vec) -> Body | None:
    """Return the solid body or the deadly volume that a point is in, if any."""
    box = around(point, 0.0)
    pieces = list(world.near(box))
    for number in world.volumes.touching(box):
        volume = world.bodies[number]
        if volume.effect and volume.effect.kill and not volume.exists:
            pieces += pieces_in(world.pieces[volume.id], box)
    for piece in pieces:
        hit = piece.ray(point, UP, _PROBE_LENGTH)
        if hit:
            distance, _ = hit
            if distance == 0:
                return piece.body
    return world.shell_around(point)


def holder_of(world: World, target: Target) -> Body | None:
    """Return the body that a target is in, if all of the target is in solid bodies and deadly volumes."""
    bodies = [body_at(world, point) for point in target.samples()]
    return bodies[0] if all(bodies) else None
