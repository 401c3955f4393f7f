"""Checks that the parts of a level could be saved and read again, quickly enough for each frame of a drag."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.json_document import JsonNode
from sandbox.formats.native.bodies import read_body, write_body
from sandbox.formats.native.level import (
    read_dismissal,
    read_marker,
    read_npc,
    read_spawn,
    write_dismissed,
    write_markers,
    write_npcs,
)
from sandbox.formats.native.readable import read_back
from sandbox.level.edit import Edit
from sandbox.level.model import Level, Scenery
from sandbox.physics.body import Body, Box, Hull, Mesh
from sandbox.records import field_values

_STAND_IN = Box((1.0, 1.0, 1.0))  # takes the place of a shape that need not be read


def require_storable_edit(edit: Edit, setup: Level, bodies: Mapping[int, Body]) -> None:
    """Raise InputError if an edit adds anything that a file cannot hold to a level with this setup and bodies."""
    for body in edit.put:
        earlier = bodies.get(body.id)
        require_storable_body(body, body.label, earlier)
        if earlier and earlier.shape is not body.shape and isinstance(body.shape, Hull):
            # A level holds only the points of a hull, from which it must be built again.
            read_body(read_back(write_body(body, exact=False), body.label), body.id, body.effect is not None)
    if edit.markers:
        known = set(setup.markers)
        for marker in edit.markers:
            if marker not in known:
                read_marker(read_back(write_markers([marker])[0], marker.name or "marker"), 0)
    for npc in edit.npcs or ():
        if npc not in setup.npcs:
            read_npc(read_back(write_npcs([npc])[0], npc.name or "character"), 0)
    for dismissal in write_dismissed(edit.dismissed or ()):
        read_dismissal(read_back(dismissal, "the dismissed finding"))
    if edit.spawn:
        read_spawn(read_back(field_values(edit.spawn), "spawn"))
    if edit.place:
        read_spawn(read_back(field_values(edit.place), "player"))


def require_storable_body(body: Body, label: str, earlier: Body | None = None) -> None:
    """Raise InputError if a recording cannot hold a body. A shape that `earlier` has too is not checked."""
    if earlier and earlier.shape is body.shape:
        body = replace(body, shape=_STAND_IN)
    elif isinstance(body.shape, Mesh):
        _require_storable_mesh(body.shape, label)
        body = replace(body, shape=_STAND_IN)
    read_body(read_back(write_body(body, exact=True), label), body.id, body.effect is not None)


def require_storable_scenery(scenery: Scenery, label: str) -> None:
    """Raise InputError if a file cannot hold these triangles."""
    furthest = float(np.abs(scenery.vertices).max(initial=0.0))
    JsonNode(furthest, label, "scenery").number()
    if len(scenery.triangles) > limits.MESH_FACES or len(scenery.vertices) > 3 * limits.MESH_FACES:
        raise InputError(f"{label}: scenery: it has more than {limits.MESH_FACES:,} triangles")


def _require_storable_mesh(mesh: Mesh, label: str) -> None:
    """Apply the reader's limits to the mesh's arrays, since reading a large mesh takes seconds."""
    furthest = float(np.abs(mesh.points).max(initial=0.0))
    JsonNode(furthest, label, "mesh").number()
    if len(mesh.sizes) > limits.MESH_FACES or len(mesh.points) > 3 * limits.MESH_FACES:
        raise InputError(f"{label}: mesh: it has more than {limits.MESH_FACES:,} faces")
    if not mesh.parts:
        raise InputError(f"{label}: mesh: it has no face with any area")
    if mesh.sizes.min() < 3 or mesh.sizes.max() > limits.CONVEX_FACES:
        raise InputError(f"{label}: mesh: each face needs from 3 to {limits.CONVEX_FACES:,} corners")
