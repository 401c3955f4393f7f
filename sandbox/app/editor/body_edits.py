"""Making and reshaping bodies. Each function returns new ones."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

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
from sandbox.settings import Settings

SHAPES = ("box", "ramp", "stairs", "sphere")
THINNEST = 0.01  # metres: a drag never makes a body thinner
_STAIRS = 6


def tidy(point: Vec) -> Vec:
    """Without the noise of arithmetic, so that files hold the numbers that the user meant."""
    return vec(round(value, 9) + 0.0 for value in point)


def new_bodies(shape: str, base: Vec, settings: Settings, new_id: Callable[[], int]) -> list[Body]:
    """Standing on a point."""
    if shape == "stairs":
        rise = 0.25 if settings.step_height >= 0.25 else max(round(settings.step_height * 0.8, 2), THINNEST)
        sizes = [(0.5, round(rise * (n + 1), 9), 2.0) for n in range(_STAIRS)]
        places = [tidy(add(base, (0.5 * n - 1.25, size[1] / 2, 0.0))) for n, size in enumerate(sizes)]
        return [Body(new_id(), Box(size), Transform(place), "stair") for size, place in zip(sizes, places)]
    if shape == "ramp":
        wedge = Hull.of([(x, y, z) for x, y in ((-1.5, 0.0), (1.5, 0.0), (1.5, 1.0)) for z in (-1.0, 1.0)])
        return [Body(new_id(), wedge, Transform(base), shape)]
    return [
        Body(new_id(), Box((2.0, 1.0, 2.0)) if shape == "box" else Sphere(0.5), Transform(raised(base, 0.5)), shape)
    ]


def bounds_of_all(bodies: Sequence[Body]) -> Bounds:
    return union(body.bounds() for body in bodies)


def local_bounds(body: Body) -> Bounds:
    if isinstance(body.shape, Sphere):
        return around((0.0, 0.0, 0.0), body.shape.radius)
    if isinstance(body.shape, Mesh):
        return body.shape.bounds
    return bounds_of(vertex for part in body.shape.parts for vertex in part.vertices)


def centre(body: Body) -> Vec:
    return body.transform.apply(centre_of(local_bounds(body)))


def shifted(body: Body, by: Vec) -> Body:
    return _placed(body, body.shifted(by).transform) if any(by) else body


def turned(body: Body, pivot: Vec, degrees: Vec) -> Body:
    return _placed(body, body.transform.turned_about(pivot, degrees)) if any(degrees) else body


def with_rotation(body: Body, degrees: Vec) -> Body:
    """Turned where it is, about its centre."""
    spun = replace(body, transform=Transform(body.transform.position, degrees))
    return shifted(spun, sub(centre(body), centre(spun)))


def with_size(body: Body, size: Vec) -> Body:
    """Stretched along its own axes, about its centre. Raises InputError."""
    box = local_bounds(body)
    if not all(new == old or limits.THINNEST <= new <= limits.COORDINATE for new, old in zip(size, size_of(box))):
        raise InputError(f"a size must be from {limits.THINNEST:g} to {limits.COORDINATE:,.0f} m")
    middle, factors = centre_of(box), [new / old if old else 1.0 for new, old in zip(size, size_of(box))]

    def stretched(points: Sequence[Vec]) -> tuple[Vec, ...]:
        return tuple(tidy(vec(m + (p - m) * f for p, m, f in zip(point, middle, factors))) for point in points)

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


def face_direction(body: Body, normal: Vec) -> Vec:
    """The direction in which a face with this normal is dragged. A mesh stretches along its nearest axis."""
    if not isinstance(body.shape, Box | Mesh):
        return normal
    local = body.transform.unturn(normal)
    axis = max(range(3), key=lambda k: abs(local[k]))
    return body.transform.turn(vec(math.copysign(1.0, local[k]) * (k == axis) for k in range(3)))


def with_face_moved(body: Body, direction: Vec, by: float) -> Body | None:
    """None if the body would be left with no thickness."""
    local, size = body.transform.unturn(direction), size_of(local_bounds(body))
    if not by:
        return body
    if isinstance(body.shape, Sphere):
        return with_size(body, tidy(vec(each + 2 * by for each in size))) if size[0] + 2 * by >= THINNEST else None
    if isinstance(body.shape, Hull):
        planes = list(body.shape.solid.planes)
        face = max(range(len(planes)), key=lambda n: dot(planes[n][:3], local))
        planes[face] = (*planes[face][:3], planes[face][3] + by)
        try:
            return replace(body, shape=Hull(from_planes(planes)))
        except DegenerateError:
            return None
    axis = max(range(3), key=lambda k: abs(local[k]))
    if min(size[axis], size[axis] + by) < THINNEST:
        return None
    grown = with_size(body, tidy(vec(max(size[k] + by * (k == axis), limits.THINNEST) for k in range(3))))
    return shifted(grown, advance((0.0, 0.0, 0.0), direction, by / 2))


def _placed(body: Body, transform: Transform) -> Body:
    if max(map(abs, transform.position)) > limits.COORDINATE:
        raise InputError(f"a body must stay within {limits.COORDINATE:,.0f} m of the origin")
    return replace(body, transform=Transform(tidy(transform.position), transform.rotation))
