"""What it takes to touch a marker, and the markers that set flags."""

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
    """A box, and the radius by which it is rounded out."""
    return (marker.bounds, 0.0) if marker.bounds else (around(marker.position, 0.0), marker.traits.sphere or TOUCH)


def gap_to(box: Bounds, foot: Vec, settings: Settings) -> float:
    """From the capsule to a box. It is negative where they overlap."""
    (x, y, z), (x0, y0, z0, x1, y1, z1), radius = foot, box, settings.radius
    rise = max(y0 - (y + settings.height - radius), y + radius - y1, 0.0)
    return math.hypot(max(x0 - x, x - x1, 0.0), rise, max(z0 - z, z - z1, 0.0)) - radius


def nearest_on_axis(point: Vec, foot: Vec, settings: Settings) -> Vec:
    return foot[0], clamp(point[1], foot[1] + settings.radius, foot[1] + settings.height - settings.radius), foot[2]


def touches_solid(kcc: Kcc, foot: Vec, solid: Body) -> bool:
    return any(Obstacle.of(each, kcc.space.size).contact(foot, 0.0) for each in pieces_of(solid))


def is_behind_a_wall(kcc: Kcc, foot: Vec, centre: Vec) -> bool:
    point, eye = raised(centre, _OFF_THE_WALL), nearest_on_axis(centre, foot, kcc.settings)
    length = math.dist(eye, point) - 5 * _OFF_THE_WALL
    return length > 0 and kcc.space.ray(eye, unit(sub(point, eye)), length) is not None


def touches(kcc: Kcc, foot: Vec, marker: Marker) -> bool:
    box, radius = rounded_box(marker)
    if gap_to(box, foot, kcc.settings) - radius > 0:
        return False
    if solid := marker.solid:
        return touches_solid(kcc, foot, solid)
    return bool(marker.bounds or marker.traits.sphere) or not is_behind_a_wall(kcc, foot, centre_of(box))


class Pickups(BoundsIndex):
    """The markers that set flags. All the characters of a simulation share one."""

    def fill(self, markers: Sequence[Marker]) -> None:
        self._markers = markers
        self.clear()
        self.update({at: grown(*rounded_box(each)) for at, each in enumerate(markers) if each.traits.sets})
        self.changed()

    def touched(self, kcc: Kcc, flags: Flags) -> Iterator[Signal]:
        for marker in (self._markers[at] for at in self.touching(around(kcc.position, kcc.settings.height))):
            traits = marker.traits
            if (
                traits.sets
                and (not traits.exists or traits.exists.holds(flags))
                and touches(kcc, kcc.position, marker)
            ):
                yield traits.sets
