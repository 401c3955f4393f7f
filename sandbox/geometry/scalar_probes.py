"""What `strips` and `sweeps` work out, for one shape on plain floats. A small batch cannot repay numpy's overhead.

Every result has the very bits that theirs has, so the order of each sum must stay as it is there.
"""

import math
from collections.abc import Sequence

from sandbox.geometry.intervals import Span
from sandbox.geometry.polyhedron import Polyhedron
from sandbox.geometry.strips import TOUCH
from sandbox.geometry.sweeps import PARALLEL, SEAM
from sandbox.geometry.vec import Bounds, Plane, Vec

_SURE = 1e-4  # metres by which a line must miss a corner or a side, for that to go untested

Strip = tuple[Vec, Vec, float, Vec, float]  # the origin, `along`, the length, `across` and the width


def strip_of(origin: Vec, along: Vec, length: float, leg: Vec) -> tuple[Bounds, Strip]:
    """The strip that a leg fills as it slides, with the box round it."""
    (x, y, z), (ax, ay, az), (bx, by, bz) = origin, along, leg
    width = math.sqrt(bx * bx + by * by + bz * bz)
    across = bx, by, bz = bx / width, by / width, bz / width
    ax, ay, az, bx, by, bz = ax * length, ay * length, az * length, bx * width, by * width, bz * width
    x0, x1 = (x + ax, x) if ax < 0.0 else (x, x + ax)
    y0, y1 = (y + ay, y) if ay < 0.0 else (y, y + ay)
    z0, z1 = (z + az, z) if az < 0.0 else (z, z + az)
    x0, x1 = (x0 + bx, x1) if bx < 0.0 else (x0, x1 + bx)
    y0, y1 = (y0 + by, y1) if by < 0.0 else (y0, y1 + by)
    z0, z1 = (z0 + bz, z1) if bz < 0.0 else (z0, z1 + bz)
    box = x0 - TOUCH, y0 - TOUCH, z0 - TOUCH, x1 + TOUCH, y1 + TOUCH, z1 + TOUCH
    return box, (origin, along, length, across, width)


def touching_range(strip: Strip, planes: Sequence[Plane]) -> Span | None:
    """The range of t over which a strip touches a polyhedron."""
    (x, y, z), (ax, ay, az), length, (bx, by, bz), width = strip
    bounds, upper, lower = [], list[Vec](), list[Vec]()
    for nx, ny, nz, offset in planes:
        a, b, c = nx * ax + ny * ay + nz * az, nx * bx + ny * by + nz * bz, offset - (nx * x + ny * y + nz * z)
        p, q = a * length, b * width
        least, most = (p, 0.0) if p < 0.0 else (0.0, p)
        if (least + q if q < 0.0 else least) > c + TOUCH:
            return None
        if (most if q < 0.0 else most + q) > c:
            bounds.append((a, c - q if q < 0.0 else c))
            if b:
                (upper if b > 0.0 else lower).append((a, b, c))
    for a, b, c in upper:
        for other_a, other_b, other_c in lower:
            share = b / (b - other_b)
            bounds.append((a + (other_a - a) * share, c + (other_c - c) * share))
    low, high = 0.0, length
    for rate, room in bounds:
        if rate > TOUCH:
            high = min(high, room / rate)
        elif rate < -TOUCH:
            low = max(low, room / rate)
        elif room < -TOUCH:
            return None
    return (min(low, high), high) if low <= high + TOUCH else None


def overlap_range(centre: Vec, direction: Vec, solid: Polyhedron, radius: float, axis: float) -> Span | None:
    """Where a capsule overlaps a solid, as the centre of its lower end goes along a line that is not upright."""
    (x, y, z), (dx, dy, dz), found = centre, direction, list[float]()
    flat = math.hypot(dx, dz)
    wide, tall = radius + _SURE, (radius + _SURE) / flat
    spokes = [(x - a, y - b, z - c) for a, b, c in solid.vertices]
    # How far the line passes to the side of each corner, and above it. That rules most crossings out.
    misses = [((a * dz - c * dx) / flat, b - (a * dx + c * dz) * dy / flat**2) for a, b, c in spokes]
    for (a, b, c), (aside, above) in zip(spokes, misses):
        if -wide <= aside <= wide and -axis - tall <= above <= tall:
            found += _ball((a, b, c), direction, radius) + _ball((a, b + axis, c), direction, radius)
            found += _tube((a, b, c), direction, (0.0, -max(axis, SEAM), 0.0), radius)
    for face, plane in zip(solid.faces, solid.planes):
        sides = []
        for first, last in zip(face, (*face[1:], face[0])):
            (x, y, z), (a, b, c) = solid.vertices[first], solid.vertices[last]
            sides.append((start := spokes[first], side := (a - x, b - y, c - z)))
            (left, low), (right, high) = misses[first], misses[last]
            low, high = (low, high) if low < high else (high, low)
            if (left > wide < right) or (left < -wide > right) or low > tall or high < -axis - tall:
                continue
            found += _curtain(start, direction, side, radius, axis)
            if high >= -tall:
                found += _tube(start, direction, side, radius)
            if low <= tall - axis:
                found += _tube((start[0], start[1] + axis, start[2]), direction, side, radius)
        found += _face(sides, direction, plane, radius, axis)
    return (min(found), max(found)) if found else None


def _ball(start: Vec, direction: Vec, radius: float) -> list[float]:
    (x, y, z), (dx, dy, dz) = start, direction
    middle = -(x * dx + y * dy + z * dz)
    x, y, z = x + dx * middle, y + dy * middle, z + dz * middle
    if (squared := radius**2 - (x * x + y * y + z * z)) < 0.0:
        return []
    return [middle - math.sqrt(squared), middle + math.sqrt(squared)]


def _tube(start: Vec, direction: Vec, side: Vec, radius: float) -> list[float]:
    (x, y, z), (dx, dy, dz), (a, b, c) = start, direction, side
    if not (squared := a * a + b * b + c * c):
        return []
    at, rate = (x * a + y * b + z * c) / squared, (dx * a + dy * b + dz * c) / squared
    dx, dy, dz = dx - a * rate, dy - b * rate, dz - c * rate
    if (speed := dx * dx + dy * dy + dz * dz) <= PARALLEL:
        return []
    speed = math.sqrt(speed)
    crossings = _ball((x - a * at, y - b * at, z - c * at), (dx / speed, dy / speed, dz / speed), radius)
    return [t for each in crossings if abs(at + rate * (t := each / speed) - 0.5) <= 0.5 + SEAM]


def _curtain(start: Vec, direction: Vec, side: Vec, radius: float, axis: float) -> list[float]:
    (x, y, z), (dx, dy, dz), (a, b, c), found = start, direction, side, []
    squared, rate = a * a + c * c, dx * c - dz * a
    for sign in (1.0, -1.0) if rate * rate > PARALLEL * squared else ():
        t = (sign * (radius * math.sqrt(squared)) - (x * c - z * a)) / rate
        share = ((x + dx * t) * a + (z + dz * t) * c) / squared
        if abs(share - 0.5) <= 0.5 + SEAM and -SEAM <= b * share - (y + dy * t) <= axis + SEAM:
            found.append(t)
    return found


def _face(sides: list[tuple[Vec, Vec]], direction: Vec, plane: Plane, radius: float, axis: float) -> list[float]:
    (dx, dy, dz), (nx, ny, nz, _), found = direction, plane, []
    rate = nx * dx + ny * dy + nz * dz
    for sign in (1.0, -1.0) if rate * rate > PARALLEL else ():
        for (x, y, z), (a, b, c) in reversed(sides):
            y += axis if sign * ny < 0.0 else 0.0
            t = (sign * radius - (nx * x + ny * y + nz * z)) / rate
            a, b, c = ny * c - nz * b, nz * a - nx * c, nx * b - ny * a
            if a * x + b * y + c * z + (a * dx + b * dy + c * dz) * t < -SEAM:
                break
        else:
            found.append(t)
    return found
