"""Rigid transforms."""

import math
from dataclasses import dataclass
from functools import lru_cache

from sandbox.geometry.vec import ZERO, Bounds, Vec, add, centre_of, dot, sub, vec

Matrix = tuple[Vec, Vec, Vec]  # rows

_QUARTER_TURNS = ((0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0))


def _sin_cos(degrees: float) -> tuple[float, float]:
    """Return the sine and cosine, exactly at right angles, so that a turned box still abuts its neighbours."""
    if degrees % 90 == 0:
        return _QUARTER_TURNS[int(degrees // 90) % 4]
    return math.sin(math.radians(degrees)), math.cos(math.radians(degrees))


@lru_cache(maxsize=1024)
def rotation_matrix(degrees: Vec) -> Matrix:
    """Return the matrix of the rotation about Z, then X, then Y."""
    (sx, cx), (sy, cy), (sz, cz) = map(_sin_cos, degrees)
    return (
        (cy * cz + sy * sx * sz, sy * sx * cz - cy * sz, sy * cx),
        (cx * sz, cx * cz, -sx),
        (cy * sx * sz - sy * cz, sy * sz + cy * sx * cz, cy * cx),
    )


def _angles(matrix: Matrix) -> Vec:
    """Return the angles in degrees that give this rotation."""
    cos_x = math.hypot(matrix[1][0], matrix[1][1])
    about_x = math.atan2(-matrix[1][2], cos_x)
    if cos_x > 1e-9:
        about_y = math.atan2(matrix[0][2], matrix[2][2])
        about_z = math.atan2(matrix[1][0], matrix[1][1])
    else:  # Y and Z turn about the same axis here, so Y takes all of it.
        about_y = math.atan2(-matrix[2][0], matrix[0][0])
        about_z = 0.0
    return vec(round(math.degrees(angle), 9) + 0.0 for angle in (about_x, about_y, about_z))


@dataclass(frozen=True, slots=True)
class Transform:
    """A rotation in degrees (about Z, then X, then Y), followed by a shift."""

    position: Vec = ZERO
    rotation: Vec = ZERO

    @staticmethod
    def of(position: Vec, rotation: Matrix) -> "Transform":
        """Make a transform from a position and a rotation matrix."""
        return Transform(position, _angles(rotation))

    def turn(self, direction: Vec) -> Vec:
        """Return a local direction in world space."""
        if self.rotation == ZERO:
            return direction
        x, y, z = rotation_matrix(self.rotation)
        return dot(x, direction), dot(y, direction), dot(z, direction)

    def unturn(self, direction: Vec) -> Vec:
        """Return a world direction in local space."""
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = rotation_matrix(self.rotation)
        x, y, z = direction
        return ax * x + bx * y + cx * z, ay * x + by * y + cy * z, az * x + bz * y + cz * z

    def apply(self, point: Vec) -> Vec:
        """Return a local point in world space."""
        return add(self.turn(point), self.position)

    def invert(self, point: Vec) -> Vec:
        """Return a world point in local space."""
        return self.unturn(sub(point, self.position))

    def carry(self, point: Vec, to: "Transform") -> Vec:
        """Return where a world point ends up if it rides along from this transform to another."""
        if self.rotation == to.rotation:
            return add(point, sub(to.position, self.position))
        return to.apply(self.invert(point))

    def carry_box(self, box: Bounds, to: "Transform") -> Bounds:
        """Return the box round a box that rides along. The two transforms may differ only by a turn about Y."""
        x0, y0, z0, x1, y1, z1 = box
        if self.rotation == to.rotation:
            x, y, z = sub(to.position, self.position)
            return x0 + x, y0 + y, z0 + z, x1 + x, y1 + y, z1 + z
        turn = math.radians(to.rotation[1] - self.rotation[1])
        sin = math.sin(turn)
        cos = math.cos(turn)
        dx, dy, dz = sub(centre_of(box), self.position)
        x, y, z = add(to.position, (dx * cos + dz * sin, dy, dz * cos - dx * sin))
        half_x = (x1 - x0) / 2
        half_y = (y1 - y0) / 2
        half_z = (z1 - z0) / 2
        reach_x = abs(cos) * half_x + abs(sin) * half_z
        reach_z = abs(sin) * half_x + abs(cos) * half_z
        return x - reach_x, y - half_y, z - reach_z, x + reach_x, y + half_y, z + reach_z

    def carry_direction(self, direction: Vec, to: "Transform") -> Vec:
        """Return where a world direction points if it rides along from this transform to another."""
        return direction if self.rotation == to.rotation else to.turn(self.unturn(direction))

    def turned_about(self, pivot: Vec, degrees: Vec) -> "Transform":
        """Return this transform followed by a rotation about a world point."""
        spin = Transform(pivot, degrees)
        columns = [spin.turn(column) for column in zip(*rotation_matrix(self.rotation))]
        x, y, z = zip(*columns)
        return Transform(spin.apply(sub(self.position, pivot)), _angles((x, y, z)))
