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
    return [shared] if (shared := _solid((*a.planes, *b.planes))) else []


def difference(a: Polyhedron, b: Polyhedron) -> list[Polyhedron]:
    """What is left of one convex solid outside another, as convex solids."""
    if not intersection(a, b):
        return [a]
    parts = (_solid((*a.planes, *b.planes[:n], (-x, -y, -z, -d))) for n, (x, y, z, d) in enumerate(b.planes))
    return [part for part in parts if part]
