"""A sphere as flat faces, for whatever cannot hold a true one."""

import math
from functools import cache

from sandbox.geometry.hull import convex_hull
from sandbox.geometry.polyhedron import Polyhedron
from sandbox.geometry.vec import Vec, advance, dot


def ball(centre: Vec, radius: float, rings: int) -> Polyhedron:
    """Return a solid whose corners lie on a sphere. It has an even number of `rings` of faces from pole to pole."""
    unit = _unit_ball(rings)
    vertices = tuple(advance(centre, vertex, radius) for vertex in unit.vertices)
    planes = tuple((*plane[:3], plane[3] * radius + dot(plane[:3], centre)) for plane in unit.planes)
    return Polyhedron(vertices, unit.faces, planes)


@cache
def _unit_ball(rings: int) -> Polyhedron:
    points: list[Vec] = [(0, 1, 0), (0, -1, 0)]
    for ring in range(1, rings):
        radius = math.sin(math.pi * ring / rings)
        y = math.cos(math.pi * ring / rings)
        for segment in range(2 * rings):
            angle = math.pi * segment / rings
            points.append((radius * math.sin(angle), y, radius * math.cos(angle)))
    return convex_hull(points)
