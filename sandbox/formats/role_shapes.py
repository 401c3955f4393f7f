"""Turns the shapes of imported nodes into what their roles need: markers, scenery and bodies that spin."""

import math
from collections.abc import Sequence
from dataclasses import replace

from sandbox.formats.imported import ImportedNode
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Bounds, Vec, bounds_of, centre_of, sub, union
from sandbox.level.marker import Marker
from sandbox.level.model import Scenery
from sandbox.physics.body import Body, Box, Hull, Mesh, Shape, Sphere

SPHERE_PREFIX = "USP_"  # This is how Unreal names a mesh that collides as a sphere.
_ROUND_ENOUGH = 0.98  # the least share of the radius at which a vertex of such a mesh may lie
_CORNER_TOLERANCE = 1e-6  # metres by which rounding may move a vertex from the corner of its bounds


def bounds_of_nodes(nodes: Sequence[ImportedNode]) -> Bounds:
    """Return the bounds of the nodes' shapes, in the world."""
    return union(Body(0, node.shape, node.transform).bounds() for node in nodes if node.shape)


def shaped_marker(marker: Marker, nodes: Sequence[ImportedNode], box: Bounds) -> Marker:
    """Return a marker with the shape of these nodes, whose bounds are `box`.

    A sphere stays a sphere, and a convex shape keeps its faces. Several shapes count as the hull round them.
    """
    shaped = [node for node in nodes if node.shape]
    if len(shaped) == 1 and isinstance(shaped[0].shape, Sphere):
        centred = replace(marker, position=shaped[0].transform.position)
        return centred.with_traits(sphere=shaped[0].shape.radius)
    points: list[Vec] = []
    for node in shaped:
        if not isinstance(node.shape, Box | Hull):
            return marker.with_bounds(box)
        points += [node.transform.apply(vertex) for vertex in node.shape.parts[0].vertices]
    if len(points) % 8 == 0 and all(_is_corner(point, box) for point in points):
        return marker.with_bounds(box)
    return marker.with_hull([sub(point, marker.position) for point in points])


def _is_corner(point: Vec, box: Bounds) -> bool:
    gaps = (min(abs(point[axis] - box[axis]), abs(point[axis] - box[axis + 3])) for axis in range(3))
    return all(gap < _CORNER_TOLERANCE for gap in gaps)


def with_pivot(body: Body, pivot: Vec) -> Body:
    """Return the same body with its position at a pivot, which is what it spins about."""
    if isinstance(body.shape, Sphere):
        return body
    shift = Transform(sub(body.transform.position, pivot), body.transform.rotation)
    shape: Shape
    if isinstance(body.shape, Mesh):
        shape = Mesh([shift.apply(vertex) for vertex in body.shape.vertices], body.shape.faces)
    else:
        shape = Hull(body.shape.parts[0].placed(shift))
    return replace(body, shape=shape, transform=Transform(pivot))


def as_named(body: Body) -> Body:
    """Return a body as a true sphere if its name says that it stands for one, and it is as round as one."""
    if not body.name.startswith(SPHERE_PREFIX) or not isinstance(body.shape, Hull | Mesh):
        return body
    vertices = body.shape.vertices if isinstance(body.shape, Mesh) else body.shape.solid.vertices
    middle = centre_of(bounds_of(vertices))
    radii = [math.dist(vertex, middle) for vertex in vertices]
    if min(radii) < _ROUND_ENOUGH * max(radii):
        return body
    return replace(body, shape=Sphere(round(max(radii), 6)), transform=Transform(body.transform.apply(middle)))


def scenery_of(node: ImportedNode) -> list[Scenery]:
    """Return a node's shape as triangles in the world. A sphere gives none."""
    shape = node.shape
    if shape is None or isinstance(shape, Sphere):
        return []
    solid = shape if isinstance(shape, Mesh) else shape.parts[0]
    vertices = tuple(map(node.transform.apply, solid.vertices))
    triangles = tuple((face[0], second, third) for face in solid.faces for second, third in zip(face[1:], face[2:]))
    return [Scenery(vertices, triangles)]
