"""Reads and writes bodies in Ledgelab's own JSON."""

import re
from typing import Any

from sandbox.formats import limits
from sandbox.formats.json_document import JsonNode, flag_in, text_in, without_empty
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
from sandbox.physics.body import Body, Box, Colour, Hull, Mesh, Shape, Sphere

_SHAPES = ("box", "hull", "sphere", "mesh", "solid")
_KEYS = (*_SHAPES, "id", "name", "position", "rotation", "source", "colour", "group", *CONDITION_KEYS)
_SOLID_BODY_KEYS = ("ghost", "motion", "hazard", "crumble")
_LAST_ID = 2**31
_NORMAL_TOLERANCE = 1e-9  # by which rounding may change the length of a stored plane's normal
_PLANE_TOLERANCE = 1e-2  # metres by which a face's vertex may lie off its stored plane
_MOST_HULL_POINTS = 4 * limits.CONVEX_FACES  # An imported hull may have this many, and must be able to be saved.


def read_bodies(node: JsonNode, volumes: JsonNode | None = None) -> tuple[Body, ...]:
    """Read a list of bodies and one of volumes, in order of id. A volume with no id comes after the bodies."""
    bodies: dict[int, Body] = {}
    lists = [node, volumes] if volumes else [node]
    for listed in lists:
        first_id = max(bodies, default=-1) + 1
        for default_id, item in enumerate(listed.items(limits.BODIES), first_id):
            body = read_body(item, default_id, volume=listed is volumes)
            if body.id in bodies:
                item.fail(f"another body has the id {body.id}")
            bodies[body.id] = body
    return tuple(bodies[number] for number in sorted(bodies))


def read_ids(node: JsonNode) -> tuple[int, ...]:
    """Read a list of body ids."""
    return tuple(item.integer(0, _LAST_ID) for item in node.items(limits.BODIES))


def read_body(node: JsonNode, index: int, volume: bool) -> Body:
    """Read a body or a volume. Its id is `index` unless it gives one."""
    extra_keys = EFFECT_KEYS if volume else _SOLID_BODY_KEYS
    fields = node.fields((*_KEYS, *extra_keys))
    kinds = [kind for kind in _SHAPES if kind in fields]
    if len(kinds) != 1:
        given = " and ".join(kinds) or "none"
        node.fail(f"a body needs exactly one of box, hull, sphere and mesh; this has {given}")
    position = fields["position"].vector() if "position" in fields else ZERO
    rotation = fields["rotation"].vector() if "rotation" in fields else ZERO
    return Body(
        id=fields["id"].integer(0, _LAST_ID) if "id" in fields else index,
        shape=_read_shape(kinds[0], fields[kinds[0]]),
        transform=Transform(position, rotation),
        name=text_in(fields, "name"),
        source=text_in(fields, "source"),
        ghost=flag_in(fields, "ghost"),
        motion=read_motion(fields["motion"]) if "motion" in fields else None,
        hazard=flag_in(fields, "hazard"),
        effect=read_effect(node, fields) if volume else None,
        exists=condition_in(fields),
        crumble=read_crumble(fields["crumble"]) if "crumble" in fields else None,
        colour=_read_colour(fields["colour"]) if "colour" in fields else None,
        group=text_in(fields, "group"),
    )


def _read_colour(node: JsonNode) -> Colour:
    if not re.fullmatch("#[0-9a-fA-F]{6}", node.text()):
        node.expected('a colour such as "#8090a0"')
    red, green, blue = bytes.fromhex(node.text()[1:])
    return red, green, blue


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
    """Read a list of vertices, and a list of faces that index it."""
    vertices = tuple(point.vector() for point in points.items(3 * limits.MESH_FACES))
    polygons = []
    for face in faces.items(limits.MESH_FACES):
        corners = face.items(most_corners, 3)
        polygons.append(tuple(corner.integer(0, len(vertices) - 1) for corner in corners))
    return vertices, tuple(polygons)


def _read_solid(node: JsonNode) -> Polyhedron:
    """Read a hull as a recording holds it: finished, since building it again could change its last bits."""
    fields = node.fields(("vertices", "faces", "planes"), ("vertices", "faces", "planes"))
    vertices, faces = read_polygons(fields["vertices"], fields["faces"], limits.CONVEX_FACES)
    planes: list[Plane] = []
    for face, item in zip(faces, fields["planes"].items(len(faces), max(len(faces), 4))):
        nx, ny, nz, offset = item.numbers(4, -2 * limits.COORDINATE, 2 * limits.COORDINATE)
        normal = (nx, ny, nz)
        distances = [abs(dot(normal, vertices[index]) - offset) for index in face]
        if abs(norm(normal) - 1) > _NORMAL_TOLERANCE or max(distances) > _PLANE_TOLERANCE:
            item.fail("this is not the plane of its face")
        planes.append((nx, ny, nz, offset))
    return Polyhedron(vertices, faces, tuple(planes))


def write_body(body: Body, exact: bool) -> dict[str, Any]:
    """Return a body or a volume as JSON values. With `exact`, it reads back with the same id and the same bits."""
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
            used = {index for face in solid.faces for index in face}
            written["hull"] = [solid.vertices[index] for index in sorted(used)]
        case Mesh() as mesh:
            written["mesh"] = {"vertices": mesh.vertices, "faces": mesh.faces}
    placed = {"position": body.transform.position, "rotation": body.transform.rotation}
    written.update({key: value for key, value in placed.items() if value != ZERO})
    traits = {"source": body.source, "ghost": body.ghost, "hazard": body.hazard, "group": body.group}
    written.update(without_empty(traits))
    if body.colour:
        written["colour"] = f"#{bytes(body.colour).hex()}"
    if body.motion:
        written["motion"] = write_motion(body.motion)
    if body.crumble:
        written["crumble"] = write_crumble(body.crumble)
    if body.effect:
        written.update(write_effect(body.effect))
    return written | write_condition(body.exists)
