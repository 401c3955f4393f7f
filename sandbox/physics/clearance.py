"""How far a capsule is from the pieces around it, measured directly.

It shares nothing with the stretched shapes that the Kcc moves against, so that it can be their judge.
"""

import math
from collections.abc import Iterable

from sandbox.geometry.polygons import sides
from sandbox.geometry.vec import UP, Vec, clamp, cross, dot, lerp, nearest_on_segment, raised, sub
from sandbox.physics.piece import Piece


def sunk_into(
    pieces: Iterable[Piece], foot: Vec, radius: float, height: float, least: float
) -> list[tuple[float, int]]:
    """The depth and body of each piece that the capsule is deeper in than `least`, deepest first.

    A piece that its axis touches counts as one radius deep.
    """
    low, high = raised(foot, radius), raised(foot, height - radius)
    found = []
    for piece in pieces:
        for nx, ny, nz, offset in piece.solid.planes:
            if nx * low[0] + ny * (low if ny > 0 else high)[1] + nz * low[2] - offset >= radius - least:
                break
        else:
            depth = radius - _axis_distance(piece, low, high)
            if depth > least:
                found.append((depth, piece.body.id))
    return sorted(found, reverse=True)


def _axis_distance(piece: Piece, low: Vec, high: Vec) -> float:
    solid = piece.solid
    if piece.radius:
        return max(
            0.0, math.dist(solid.vertices[0], nearest_on_segment(solid.vertices[0], low, high)) - piece.radius
        )
    if piece.ray(low, UP, high[1] - low[1]):
        return 0.0
    nearest = math.inf
    for face, plane in zip(solid.faces, solid.planes):
        rim = [(solid.vertices[i], solid.vertices[j]) for i, j in sides(face)]
        for end in (low, high):
            if all(dot(cross(sub(b, a), sub(end, a)), plane[:3]) >= 0 for a, b in rim):
                nearest = min(nearest, abs(dot(plane[:3], end) - plane[3]))
        nearest = min(nearest, *(_segment_distance(a, b, low, high) for a, b in rim))
    return nearest


def _segment_distance(a: Vec, b: Vec, low: Vec, high: Vec) -> float:
    """From any segment to an upright one: the nearest point is by an end of that, or nearest seen from above."""
    dx, dz = b[0] - a[0], b[2] - a[2]
    share = ((low[0] - a[0]) * dx + (low[2] - a[2]) * dz) / (dx * dx + dz * dz) if dx or dz else 0.0
    points = (lerp(a, b, clamp(share, 0.0, 1.0)), nearest_on_segment(low, a, b), nearest_on_segment(high, a, b))
    return min(math.dist(point, (low[0], clamp(point[1], low[1], high[1]), low[2])) for point in points)
