"""Intersection and subtraction of convex solids."""

from collections.abc import Sequence

from sandbox.geometry.polyhedron import DegenerateError, Polyhedron, from_planes
from sandbox.geometry.vec import Plane


def _solid(planes: Sequence[Plane]) -> Polyhedron | None:
    try:
        return from_planes(list(dict.fromkeys(planes)))
    except DegenerateError:
        return None


def intersection(a: Polyhedron, b: Polyhedron) -> list[Polyhedron]:
    """Return the solid that two convex solids share, in a list that is empty if they share no volume."""
    shared = _solid((*a.planes, *b.planes))
    return [shared] if shared else []


def difference(a: Polyhedron, b: Polyhedron) -> list[Polyhedron]:
    """Return what is left of one convex solid outside another, as convex solids."""
    if not intersection(a, b):
        return [a]
    parts = []
    for index, (nx, ny, nz, offset) in enumerate(b.planes):
        # This part is in front of one plane of b, and behind all the earlier ones.
        part = _solid((*a.planes, *b.planes[:index], (-nx, -ny, -nz, -offset)))
        if part:
            parts.append(part)
    return parts
