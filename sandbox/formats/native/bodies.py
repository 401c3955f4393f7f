"""Bodies in Ledgelab's own JSON."""

from typing import Any

from sandbox.formats import limits
from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.behaviours import (
    CONDITION_KEYS,
    EFFECT_KEYS,
    condition_in,
    read_crumble,
    read_effect,
    read_motion,
    write_condition,
    write_crumble,
    write_effect,
    write_motion,
)
from sandbox.geometry.polygons import Face
from sandbox.geometry.polyhedron import DegenerateError, Polyhedron
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Plane, Vec, dot, norm
from sandbox.physics.body import Body, Box, Hull, Mesh, Shape, Sphere

_SHAPES = ("box", "hull", "sphere", "mesh", "solid")
_KEYS = (*_SHAPES, "id", "name", "position", "rotation", "source", *CONDITION_KEYS)
_LAST_ID = 2**31
_MOST_HULL_POINTS = 4 * limits.CONVEX_FACES  # An imported hull may have this many, and must be able to be saved.


def read_bodies(node: JsonNode, volumes: JsonNode | None = None) -> tuple[Body, ...]:
    """With `volumes`, those too. One with no id of its own is numbered after the bodies."""
    bodies: dict[int, Body] = {}
    for listed in (node, volumes) if volumes else (node,):
        first = max(bodies, default=-1) + 1
        for index, item in enumerate(listed.items(limits.BODIES)):
            body = read_body(item, first + index, listed is volumes)
            if bodies.setdefault(body.id, body) is not body:
                item.fail(f"another body has the id {body.id}")
    return tuple(bodies[number] for number in sorted(bodies))


def read_ids(node: JsonNode) -> tuple[int, ...]:
    return tuple(item.integer(0, _LAST_ID) for item in node.items(limits.BODIES))


def read_body(node: JsonNode, index: int, volume: bool) -> Body:
    """Read a body or a volume. Its id is `index` unless it gives one."""
    fields = node.fields((*_KEYS, *(EFFECT_KEYS if volume else ("ghost", "motion", "hazard", "crumble"))))
    kinds = [kind for kind in _SHAPES if kind in fields]
    if len(kinds) != 1:
        node.fail(
            f"a body needs exactly one of box, hull, sphere and mesh; this has {' and '.join(kinds) or 'none'}"
        )
    position, rotation = (fields[key].vector() if key in fields else ZERO for key in ("position", "rotation"))
    return Body(
        fields["id"].integer(0, _LAST_ID) if "id" in fields else index,
        _read_shape(kinds[0], fields[kinds[0]]),
        Transform(position, rotation),
        fields["name"].text() if "name" in fields else "",
        fields["source"].text() if "source" in fields else "",
        "ghost" in fields and fields["ghost"].flag(),
        read_motion(fields["motion"]) if "motion" in fields else None,
        "hazard" in fields and fields["hazard"].flag(),
        read_effect(node, fields) if volume else None,
        condition_in(fields),
        read_crumble(fields["crumble"]) if "crumble" in fields else None,
    )


def _read_shape(kind: str, node: JsonNode) -> Shape:
    if kind == "box":
        return Box(node.vector(limits.THINNEST))
    if kind == "sphere":
        return Sphere(node.number(limits.THINNEST))
    if kind == "hull":
        try:
            return Hull.of([point.vector() for point in node.items(_MOST_HULL_POINTS)])
        except DegenerateError as error:
            node.fail(f"the hull is flat: {error}")
    if kind == "solid":
        return Hull(_read_solid(node))
    fields = node.fields(("vertices", "faces"), ("vertices", "faces"))
    mesh = Mesh(*read_polygons(fields["vertices"], fields["faces"], limits.CONVEX_FACES))
    if not mesh.parts:
        node.fail("the mesh has no face with any area")
    return mesh


def read_polygons(points: JsonNode, faces: JsonNode, most_corners: int) -> tuple[tuple[Vec, ...], tuple[Face, ...]]:
    vertices = tuple(point.vector() for point in points.items(3 * limits.MESH_FACES))
    return vertices, tuple(
        tuple(corner.integer(0, len(vertices) - 1) for corner in face.items(most_corners, 3))
        for face in faces.items(limits.MESH_FACES)
    )


def _read_solid(node: JsonNode) -> Polyhedron:
    """A hull as a recording holds it: finished, since building it again could change its last bits."""
    fields = node.fields(("vertices", "faces", "planes"), ("vertices", "faces", "planes"))
    vertices, faces = read_polygons(fields["vertices"], fields["faces"], limits.CONVEX_FACES)
    planes: list[Plane] = []
    for face, item in zip(faces, fields["planes"].items(len(faces), max(len(faces), 4))):
        nx, ny, nz, offset = item.numbers(4, -2 * limits.COORDINATE, 2 * limits.COORDINATE)
        outliers = [abs(dot((nx, ny, nz), vertices[index]) - offset) for index in face]
        if abs(norm((nx, ny, nz)) - 1) > 1e-9 or max(outliers) > 1e-2:
            item.fail("this is not the plane of its face")
        planes.append((nx, ny, nz, offset))
    return Polyhedron(vertices, faces, tuple(planes))


def write_body(body: Body, exact: bool) -> dict[str, Any]:
    """With `exact`, the body reads back with the same id and the same bits."""
    written: dict[str, Any] = {"id": body.id} if exact else {}
    if body.name:
        written["name"] = body.name
    match body.shape:
        case Box(size):
            written["box"] = size
        case Sphere(radius):
            written["sphere"] = radius
        case Hull(solid) if exact:
            written["solid"] = {"vertices": solid.vertices, "faces": solid.faces, "planes": solid.planes}
        case Hull(solid):
            written["hull"] = [solid.vertices[index] for index in sorted({i for face in solid.faces for i in face})]
        case Mesh() as mesh:
            written["mesh"] = {"vertices": mesh.vertices, "faces": mesh.faces}
    placed = {"position": body.transform.position, "rotation": body.transform.rotation}
    written.update({key: value for key, value in placed.items() if value != ZERO})
    traits = {"source": body.source, "ghost": body.ghost, "hazard": body.hazard}
    written.update({key: value for key, value in traits.items() if value})
    written.update({"motion": write_motion(body.motion)} if body.motion else {})
    written.update({"crumble": write_crumble(body.crumble)} if body.crumble else {})
    return written | (write_effect(body.effect) if body.effect else {}) | write_condition(body.exists)
