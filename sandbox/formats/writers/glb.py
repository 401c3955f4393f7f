"""Writes a level as binary glTF. Its nodes are named so that Godot's importer gives them colliders."""

from typing import Any

import numpy as np

from sandbox.formats.colours import to_linear
from sandbox.formats.gltf.container import pack
from sandbox.formats.native.bodies import write_body
from sandbox.formats.native.level import write_markers
from sandbox.formats.writers.common import (
    SCENERY_COLOUR,
    SCENERY_LABEL,
    Names,
    WrittenLevel,
    colour_of,
    corner_normals,
    hazard_rules,
    loss_sentences,
    losses_of_a_still_level,
    material_name,
    scenery_rules,
    scenery_triangles,
    triangles_of,
)
from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform, rotation_matrix
from sandbox.geometry.vec import ZERO, vec
from sandbox.level.model import Level
from sandbox.physics.body import Body, Colour, Mesh, at_start

# glTF's codes.
_FLOAT = 5126
_VERTEX_BUFFER = 34962


class _Document:
    """The lists of a glTF file, and its buffer."""

    def __init__(self) -> None:
        self.nodes: list[dict[str, Any]] = []
        self._meshes: list[dict[str, Any]] = []
        self._materials: dict[str, dict[str, Any]] = {}
        self._accessors: list[dict[str, Any]] = []
        self._views: list[dict[str, Any]] = []
        self._buffer = bytearray()

    def add_mesh(self, name: str, triangles: Floats, transform: Transform, material: str, colour: Colour) -> None:
        """Add a node with triangles (T, 3, 3). They are stored round their middle, where floats are finest."""
        points = triangles.reshape(-1, 3)
        middle = ((points.min(axis=0) + points.max(axis=0)) / 2).round(3)
        attributes = {
            "POSITION": self._add_accessor(points - middle),
            "NORMAL": self._add_accessor(corner_normals(triangles)),
        }
        surface = {"baseColorFactor": [*to_linear(colour), 1.0], "metallicFactor": 0.0}
        self._materials.setdefault(material, {"name": material, "pbrMetallicRoughness": surface})
        primitive = {"attributes": attributes, "material": list(self._materials).index(material)}
        placed = Transform(transform.apply(vec(middle.tolist())), transform.rotation)
        self.nodes.append({"name": name, "mesh": len(self._meshes), **_placement(placed)})
        self._meshes.append({"primitives": [primitive]})

    def _add_accessor(self, vectors: Floats) -> int:
        singles = vectors.astype("<f4")
        view = {
            "buffer": 0,
            "byteOffset": len(self._buffer),
            "byteLength": singles.nbytes,
            "target": _VERTEX_BUFFER,
        }
        self._accessors.append(
            {
                "bufferView": len(self._views),
                "componentType": _FLOAT,
                "count": len(singles),
                "type": "VEC3",
                "min": singles.min(axis=0).tolist(),
                "max": singles.max(axis=0).tolist(),
            }
        )
        self._views.append(view)
        self._buffer += singles.tobytes()
        return len(self._accessors) - 1

    def packed(self) -> bytes:
        """Return the bytes of the file."""
        document = {
            "asset": {"version": "2.0", "generator": "Ledgelab's level writer"},
            "scene": 0,
            "scenes": [{"nodes": list(range(len(self.nodes)))}],
            "nodes": self.nodes,
            "meshes": self._meshes,
            "materials": list(self._materials.values()),
            "accessors": self._accessors,
            "bufferViews": self._views,
            "buffers": [{"byteLength": len(self._buffer)}],
        }
        return pack(document, bytes(self._buffer))


def write_glb(level: Level) -> WrittenLevel:
    """Return the level as it starts. The spawn, the markers and the volumes are empty nodes."""
    names = Names()
    document = _Document()
    for body in at_start(level.bodies):
        name = f"{names.claim_for_body(body)}-{_collision_hint(body)}"
        document.add_mesh(name, triangles_of(body), body.transform, material_name(body), colour_of(body))
    for scenery in level.scenery:
        if scenery.triangles:
            name = names.claim("scenery", "")
            document.add_mesh(name, scenery_triangles(scenery), Transform(), SCENERY_LABEL, SCENERY_COLOUR)
    if level.spawn:
        placement = _placement(Transform(level.spawn.position, (0.0, level.spawn.facing, 0.0)))
        document.nodes.append({"name": names.claim("spawn", ""), **placement})
    for marker, extras in zip(level.markers, write_markers(level.markers)):
        name = names.claim(marker.name, "marker")
        document.nodes.append({"name": name, "translation": marker.position, "extras": extras})
    for volume in level.volumes:
        name = names.claim(volume.name, "volume")
        document.nodes.append({"name": name, **_placement(volume.transform), "extras": write_body(volume, False)})
    losses = [
        *losses_of_a_still_level(level),
        *loss_sentences(len(level.volumes), "volume", "volumes", "empty nodes with extras, which do nothing"),
        *loss_sentences(len(level.markers), "marker", "markers", "empty nodes with extras, and in the sidecar"),
    ]
    return WrittenLevel(document.packed(), losses, hazard_rules(level, "texture") + scenery_rules(level))


def _collision_hint(body: Body) -> str:
    """Return the ending of a name by which Godot's importer makes the right collider."""
    hint = "col" if isinstance(body.shape, Mesh) else "convcol"
    return f"{hint}only" if body.ghost else hint


def _placement(transform: Transform) -> dict[str, Any]:
    """Return the members that place a node. A matrix is listed column by column."""
    if transform.rotation == ZERO:
        return {"translation": transform.position}
    matrix = np.eye(4)
    matrix[:3, :3] = rotation_matrix(transform.rotation)
    matrix[:3, 3] = transform.position
    return {"matrix": matrix.T.ravel().tolist()}
