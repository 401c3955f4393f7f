"""One strip on plain floats, for batches too small to repay numpy's overhead. Its bits are those of `strips`."""

import math
from collections.abc import Sequence

from sandbox.geometry.intervals import Span
from sandbox.geometry.strips import TOUCH
from sandbox.geometry.vec import Bounds, Plane, Vec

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
