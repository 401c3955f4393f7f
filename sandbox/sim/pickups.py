"""Decides whether a capsule touches a marker, and indexes the markers that set flags."""

import math
from collections.abc import Iterator, Sequence

from sandbox.geometry.vec import Bounds, Vec, around, centre_of, clamp, grown, raised, sub, unit
from sandbox.kcc.controller import Kcc
from sandbox.level.marker import Marker
from sandbox.physics.body import Body
from sandbox.physics.bounds_index import BoundsIndex
from sandbox.physics.logic import Flags, Signal
from sandbox.physics.obstacle import Obstacle
from sandbox.physics.piece import pieces_of
from sandbox.settings import Settings

TOUCH = 0.5  # metres from the capsule at which a marker with no shape is touched
_OFF_THE_WALL = 0.01  # metres by which a marker may lie in the surface that it was put on


def rounded_box(marker: Marker) -> tuple[Bounds, float]:
    """Return the shape that must be touched, as a box and the radius by which it is rounded out."""
    if marker.bounds:
        return marker.bounds, 0.0
    return around(marker.position, 0.0), marker.traits.sphere or TOUCH


def gap_to(box: Bounds, foot: Vec, settings: Settings) -> float:
    """Return the distance from the capsule to a box, which is negative where they overlap."""
    x, y, z = foot
    x0, y0, z0, x1, y1, z1 = box
    radius = settings.radius
    rise = max(y0 - (y + settings.height - radius), y + radius - y1, 0.0)
    return math.hypot(max(x0 - x, x - x1, 0.0), rise, max(z0 - z, z - z1, 0.0)) - radius


def nearest_on_axis(point: Vec, foot: Vec, settings: Settings) -> Vec:
    """Return the point of the capsule's axis that is nearest to a point."""
    x, y, z = foot
    return x, clamp(point[1], y + settings.radius, y + settings.height - settings.radius), z


def touches_solid(kcc: Kcc, foot: Vec, solid: Body) -> bool:
    """Return whether the capsule overlaps a body that need not be in the world."""
    return any(Obstacle.of(piece, kcc.space.size).contact(foot, 0.0) for piece in pieces_of(solid))


def is_behind_a_wall(kcc: Kcc, foot: Vec, centre: Vec) -> bool:
    """Return whether a body stands between the capsule's axis and a point."""
    point = raised(centre, _OFF_THE_WALL)
    eye = nearest_on_axis(centre, foot, kcc.settings)
    length = math.dist(eye, point) - 5 * _OFF_THE_WALL
    return length > 0 and kcc.space.ray(eye, unit(sub(point, eye)), length) is not None


def touches(kcc: Kcc, foot: Vec, marker: Marker) -> bool:
    """Return whether a capsule that stands here touches a marker."""
    box, radius = rounded_box(marker)
    if gap_to(box, foot, kcc.settings) - radius > 0:
        return False
    solid = marker.solid
    if solid:
        return touches_solid(kcc, foot, solid)
    if marker.bounds or marker.traits.sphere:
        return True
    return not is_behind_a_wall(kcc, foot, centre_of(box))


class Pickups(BoundsIndex):
    """The markers that set flags. All the characters of a simulation share one."""

    def fill(self, markers: Sequence[Marker]) -> None:
        """Replace the markers with those among these that set flags."""
        self._markers = markers
        self.clear()
        self.update(
            {index: grown(*rounded_box(marker)) for index, marker in enumerate(markers) if marker.traits.sets}
        )
        self.changed()

    def touched(self, kcc: Kcc, flags: Flags) -> Iterator[Signal]:
        """Yield the signal of each marker that exists under these flags and that the capsule touches."""
        for index in self.touching(around(kcc.position, kcc.settings.height)):
            marker = self._markers[index]
            traits = marker.traits
            exists = not traits.exists or traits.exists.holds(flags)
            if marker.signal and exists and touches(kcc, kcc.position, marker):
                yield marker.signal
