"""Making and reshaping bodies. Each function returns new ones."""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import mul

import numpy as np

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.geometry.polyhedron import DegenerateError, from_planes
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import (
    Bounds,
    Vec,
    add,
    advance,
    around,
    bounds_of,
    centre_of,
    dot,
    raised,
    size_of,
    sub,
    union,
    vec,
)
from sandbox.physics.body import Body, Box, Hull, Mesh, Sphere

THINNEST = 0.01  # metres: a drag never makes a body thinner


def tidy(point: Vec) -> Vec:
    """Round away the noise of arithmetic, so that files hold the numbers that the user meant."""
    return vec(round(value, 9) + 0.0 for value in point)


def axis_vector(axis: int, length: float = 1.0) -> Vec:
    """Return a vector along one axis, where 0 is x, 1 is y and 2 is z."""
    components = [0.0, 0.0, 0.0]
    components[axis] = length
    return vec(components)


def new_body(shape: str, base: Vec, number: int) -> Body:
    """Return a new box, ramp or sphere that stands on a point."""
    if shape == "ramp":
        profile = ((-1.5, 0.0), (1.5, 0.0), (1.5, 1.0))
        wedge = Hull.of([(x, y, z) for x, y in profile for z in (-1.0, 1.0)])
        return Body(number, wedge, Transform(base), shape)
    solid = Box((2.0, 1.0, 2.0)) if shape == "box" else Sphere(0.5)
    return Body(number, solid, Transform(raised(base, 0.5)), shape)


def bounds_of_all(bodies: Sequence[Body]) -> Bounds:
    """Return the box round some bodies, in world space."""
    return union(body.bounds() for body in bodies)


def local_bounds(body: Body) -> Bounds:
    """Return the box round a body's shape, in the body's own space."""
    if isinstance(body.shape, Sphere):
        return around((0.0, 0.0, 0.0), body.shape.radius)
    if isinstance(body.shape, Mesh):
        return body.shape.bounds
    return bounds_of(vertex for part in body.shape.parts for vertex in part.vertices)


def centre(body: Body) -> Vec:
    """Return the middle of a body's shape, in world space."""
    return body.transform.apply(centre_of(local_bounds(body)))


def shifted(body: Body, by: Vec) -> Body:
    """Return a body moved by an offset. Raises InputError if it would be too far from the origin."""
    return _placed(body, body.shifted(by).transform) if any(by) else body


def turned(body: Body, pivot: Vec, degrees: Vec) -> Body:
    """Return a body rotated about a pivot. Raises InputError if it would be too far from the origin."""
    return _placed(body, body.transform.turned_about(pivot, degrees)) if any(degrees) else body


def turned_point(point: Vec, pivot: Vec, degrees: Vec) -> Vec:
    """Return a point rotated about a pivot."""
    return Transform(pivot, degrees).apply(sub(point, pivot))


def with_rotation(body: Body, degrees: Vec) -> Body:
    """Return a body with another rotation, and with its centre where it was."""
    spun = replace(body, transform=Transform(body.transform.position, degrees))
    return shifted(spun, sub(centre(body), centre(spun)))


def with_size(body: Body, size: Vec) -> Body:
    """Return a body stretched along its own axes, about its centre. Raises InputError."""
    box = local_bounds(body)
    if not all(new == old or limits.THINNEST <= new <= limits.COORDINATE for new, old in zip(size, size_of(box))):
        raise InputError(f"a size must be from {limits.THINNEST:g} to {limits.COORDINATE:,.0f} m")
    middle = centre_of(box)
    factors = [new / old if old else 1.0 for new, old in zip(size, size_of(box))]

    def stretched(points: Sequence[Vec]) -> tuple[Vec, ...]:
        return tuple(tidy(add(middle, vec(map(mul, sub(point, middle), factors)))) for point in points)

    match body.shape:
        case Box():
            return replace(body, shape=Box(size))
        case Sphere(radius):
            return replace(body, shape=Sphere(max(size, key=lambda value: abs(value - 2 * radius)) / 2))
        case Mesh() as mesh:
            points = np.round(middle + (mesh.points - middle) * factors, 9) + 0.0
            resized = Mesh(points, mesh.corners, mesh.sizes)
            if not resized.parts:
                raise InputError("that would leave the mesh with no area")
            return replace(body, shape=resized)
        case Hull(solid):
            try:
                return replace(body, shape=Hull.of(stretched(solid.vertices)))
            except DegenerateError:
                raise InputError("that would leave the hull flat") from None


def with_size_on_base(body: Body, size: Vec) -> Body:
    """Return a body stretched along its own axes, with its lowest point as high as it was. Raises InputError."""
    resized = with_size(body, size)
    return shifted(resized, (0.0, body.bounds()[1] - resized.bounds()[1], 0.0))


def face_direction(body: Body, normal: Vec) -> Vec:
    """Return the direction in which a face is dragged. A box or a mesh stretches along its nearest axis."""
    if not isinstance(body.shape, Box | Mesh):
        return normal
    local = body.transform.unturn(normal)
    axis = _longest_axis(local)
    return body.transform.turn(axis_vector(axis, math.copysign(1.0, local[axis])))


def with_face_moved(body: Body, direction: Vec, by: float) -> Body | None:
    """Return a body with the face that points in a direction moved outward, or None if no thickness is left."""
    if not by:
        return body
    local_direction = body.transform.unturn(direction)
    size = size_of(local_bounds(body))
    if isinstance(body.shape, Sphere):
        if size[0] + 2 * by < THINNEST:
            return None
        return with_size(body, tidy(vec(side + 2 * by for side in size)))
    if isinstance(body.shape, Hull):
        planes = list(body.shape.solid.planes)
        face = max(range(len(planes)), key=lambda index: dot(planes[index][:3], local_direction))
        x, y, z, offset = planes[face]
        planes[face] = (x, y, z, offset + by)
        try:
            return replace(body, shape=Hull(from_planes(planes)))
        except DegenerateError:
            return None
    axis = _longest_axis(local_direction)
    if min(size[axis], size[axis] + by) < THINNEST:
        return None
    new_size = vec(max(side, limits.THINNEST) for side in add(size, axis_vector(axis, by)))
    return shifted(with_size(body, tidy(new_size)), advance((0.0, 0.0, 0.0), direction, by / 2))


def _placed(body: Body, transform: Transform) -> Body:
    if max(map(abs, transform.position)) > limits.COORDINATE:
        raise InputError(f"a body must stay within {limits.COORDINATE:,.0f} m of the origin")
    return replace(body, transform=Transform(tidy(transform.position), transform.rotation))


def _longest_axis(direction: Vec) -> int:
    return max(range(3), key=lambda axis: abs(direction[axis]))
