"""What it takes to touch a marker, a volume or a point."""

import math
import re
from functools import lru_cache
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
    vec,
)
from sandbox.level.marker import Marker
from sandbox.physics.body import Body
from sandbox.physics.logic import ALWAYS, Condition
from sandbox.physics.piece import pieces_in
from sandbox.physics.world import World
from sandbox.settings import Settings
from sandbox.sim.character import Character
from sandbox.sim.pickups import gap_to, is_behind_a_wall, nearest_on_axis, rounded_box, touches_solid

_FINISH_WORDS = {"finish", "exit", "goal", "flag", "changelevel"}
AXES = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))
_HIDDEN = 0.01  # the gap that is given for a target which is near enough, but not touched


def is_finish(marker: Marker) -> bool:
    return marker.traits.finish or _names_a_finish(marker.name)


@lru_cache(maxsize=4096)
def _names_a_finish(name: str) -> bool:
    return not _FINISH_WORDS.isdisjoint(re.findall(r"[^\W\d_]+", name.lower()))


class Target(NamedTuple):
    box: Bounds
    radius: float = 0.0  # by which the box is rounded out
    in_sight: bool = False  # the radius does not reach through a wall
    by_foot: bool = False  # the foot must get there, and not just any part of the capsule
    solid: Body | None = None  # the shape itself, if the box only surrounds it
    volume: int | None = None  # it counts when this volume acts
    exists: Condition = ALWAYS

    @staticmethod
    def of(marker: Marker) -> "Target":
        box, radius = rounded_box(marker)
        in_sight = not (marker.bounds or marker.traits.sphere)
        return Target(box, radius, in_sight, solid=marker.solid, exists=marker.traits.exists or ALWAYS)

    @property
    def centre(self) -> Vec:
        return centre_of(self.box)

    def samples(self) -> list[Vec]:
        """Its middle, and points all round the inside of its shape."""
        points = [raised(self.centre, 2 * _HIDDEN)]
        if any(size_of(self.box)):
            return points + corners_of(grown(self.box, -_HIDDEN))
        return points + [advance(self.centre, way, self.radius - _HIDDEN) for way in AXES if not self.in_sight]

    def aim_from(self, point: Vec) -> Vec:
        """The middle, or for a large box the nearest point that is well inside."""
        box, inside = self.box, config.INSIDE
        return vec(
            clamp(point[k], min(box[k] + inside, middle), max(box[k + 3] - inside, middle))
            for k, middle in enumerate(self.centre)
        )

    def gap(self, foot: Vec, settings: Settings) -> float:
        """How much nearer the capsule must come to the rounded box. Zero or less is a touch."""
        return (math.dist(foot, self.box[:3]) if self.by_foot else gap_to(self.box, foot, settings)) - self.radius

    def gap_from(self, me: Character, foot: Vec | None = None) -> float:
        """The same, but for the target itself. With a `foot`, that is whatever the flags."""
        point, kcc = foot or me.position, me.kcc
        gap = self.gap(point, kcc.settings)
        if self.volume is not None:
            return 0.0 if me.acted_on_by == self.volume else max(gap, _HIDDEN)
        if gap > 0:
            return gap
        if self.solid and not touches_solid(kcc, point, self.solid):
            return _HIDDEN
        hidden = self.in_sight and is_behind_a_wall(kcc, point, self.centre)
        return _HIDDEN if hidden or not (foot or self.exists.holds(me.flags)) else gap

    def off_centre(self, foot: Vec, settings: Settings) -> float:
        """How far the capsule is from passing through the middle."""
        point = foot if self.by_foot else nearest_on_axis(self.centre, foot, settings)
        return math.dist(point, self.aim_from(point))


def body_at(world: World, point: Vec) -> Body | None:
    """The solid body or the deadly volume that a point is in."""
    box, volumes = (
        around(point, 0.0),
        (world.bodies[number] for number in world.volumes.touching(around(point, 0.0))),
    )
    deadly = [
        piece
        for each in volumes
        if each.effect and each.effect.kill and not each.exists
        for piece in pieces_in(world.pieces[each.id], box)
    ]
    inside = (
        piece.body for piece in (*world.near(box), *deadly) if (hit := piece.ray(point, UP, 1e-6)) and not hit[0]
    )
    return next(inside, None) or world.shell_around(point)


def holder_of(world: World, target: Target) -> Body | None:
    """The body that a target is in, if all of it is in solid bodies and deadly volumes."""
    bodies = [body_at(world, each) for each in target.samples()]
    return bodies[0] if all(bodies) else None
