"""Measures directly how far a capsule is from the pieces around it.

It shares nothing with the stretched shapes that the Kcc moves against, so that it can be their judge.
"""

import math
from collections.abc import Iterable

from sandbox.geometry.polygons import sides
from sandbox.geometry.vec import UP, Vec, clamp, cross, dot, lerp, nearest_on_segment, raised, sub
from sandbox.physics.piece import Piece


def penetrations(
    pieces: Iterable[Piece], foot: Vec, radius: float, height: float, least: float
) -> list[tuple[float, int]]:
    """Return the depth and body of each piece that the capsule is deeper in than `least`, deepest first.

    A piece that its axis touches counts as one radius deep.
    """
    low = raised(foot, radius)
    high = raised(foot, height - radius)
    overlaps = []
    for piece in pieces:
        for nx, ny, nz, offset in piece.solid.planes:
            x, y, z = low if ny > 0 else high
            if nx * x + ny * y + nz * z - offset >= radius - least:
                break  # The whole capsule is far enough outside this plane.
        else:
            depth = radius - _axis_distance(piece, low, high)
            if depth > least:
                overlaps.append((depth, piece.body.id))
    return sorted(overlaps, reverse=True)


def _axis_distance(piece: Piece, low: Vec, high: Vec) -> float:
    """Return the distance from a piece to the capsule's axis, which runs from `low` up to `high`."""
    solid = piece.solid
    if piece.radius:
        centre = solid.vertices[0]
        return max(0.0, math.dist(centre, nearest_on_segment(centre, low, high)) - piece.radius)
    if piece.ray(low, UP, high[1] - low[1]):
        return 0.0
    nearest = math.inf
    for face, (nx, ny, nz, offset) in zip(solid.faces, solid.planes):
        normal = (nx, ny, nz)
        rim = [(solid.vertices[i], solid.vertices[j]) for i, j in sides(face)]
        for end in (low, high):
            is_over_face = all(dot(cross(sub(b, a), sub(end, a)), normal) >= 0 for a, b in rim)
            if is_over_face:
                nearest = min(nearest, abs(dot(normal, end) - offset))
        for a, b in rim:
            nearest = min(nearest, _segment_distance(a, b, low, high))
    return nearest


def _segment_distance(a: Vec, b: Vec, low: Vec, high: Vec) -> float:
    """Return the distance from any segment to an upright one.

    The nearest point is either nearest to an end of the upright segment, or nearest as seen from above.
    """
    dx = b[0] - a[0]
    dz = b[2] - a[2]
    share = ((low[0] - a[0]) * dx + (low[2] - a[2]) * dz) / (dx * dx + dz * dz) if dx or dz else 0.0
    points = (lerp(a, b, clamp(share, 0.0, 1.0)), nearest_on_segment(low, a, b), nearest_on_segment(high, a, b))
    return min(math.dist(point, (low[0], clamp(point[1], low[1], high[1]), low[2])) for point in points)
