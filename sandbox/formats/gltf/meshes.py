"""Decodes the triangles of a glTF file's meshes, with their morph targets, skins and instances applied."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from sandbox.formats import limits
from sandbox.formats.colours import commonest, from_linear
from sandbox.formats.gltf.accessors import Accessors, listed, needed
from sandbox.formats.json_document import JsonNode
from sandbox.formats.meshes import MeshObject
from sandbox.formats.native.game import as_text
from sandbox.geometry.arrays import Floats, Ints
from sandbox.physics.body import Colour

_TRIANGLES = 4  # a primitive's mode. Those below it are points and lines, and the next is a strip.
_FAN = 6
INSTANCING = "EXT_mesh_gpu_instancing"


def composed(
    shift: Sequence[float] | None, rotation: Sequence[float] | None, size: Sequence[float] | None
) -> Floats:
    """Return the matrix (4, 4) that scales, turns by a quaternion (x, y, z, w) and then shifts."""
    matrix = np.eye(4)
    if rotation:
        *axis, w = rotation
        spin = np.cross(np.eye(3), axis)
        squared_length = w * w + float(np.dot(axis, axis))
        matrix[:3, :3] += 2 * (w * spin + spin @ spin) / (squared_length or 1.0)
    if size:
        matrix[:3, :3] *= size
    if shift:
        matrix[:3, 3] = shift
    return matrix


def _colour_of(material: JsonNode) -> Colour | None:
    """Return a material's plain colour. That of a textured one only tints its texture, and is not used."""
    surface = material.members().get("pbrMetallicRoughness")
    fields = surface.members() if surface else {}
    if "baseColorFactor" not in fields or "baseColorTexture" in fields:
        return None
    return from_linear([share.number() for share in fields["baseColorFactor"].items(4, 3)])


class Meshes:
    """The meshes of one file, each decoded once for every pose that it is used in."""

    def __init__(
        self, root: JsonNode, accessors: Accessors, worlds: dict[int, Floats], warnings: list[str]
    ) -> None:
        """Take the nodes' world matrices (4, 4) by their numbers, and a list to add warnings to."""
        self._accessors = accessors
        self._worlds = worlds
        self._warnings = warnings
        self._meshes = listed(root, "meshes")
        self._skins = listed(root, "skins")
        names = (material.members().get("name") for material in listed(root, "materials"))
        self._materials = [name.text() if name else "" for name in names]
        self._colours = [_colour_of(material) for material in listed(root, "materials")]
        self._decoded: dict[object, MeshObject | None] = {}

    def number_of(self, node: JsonNode) -> int:
        """Return the number of a node's mesh."""
        return node.members()["mesh"].integer(0, len(self._meshes) - 1)

    def name_of(self, node: JsonNode) -> str:
        """Return the name of a node's mesh."""
        return as_text(self._meshes[self.number_of(node)].value.get("name", ""))

    def weights_of(self, node: JsonNode) -> tuple[float, ...]:
        """Return a node's morph weights, or else those of its mesh."""
        mesh = self._meshes[self.number_of(node)]
        return tuple(weight.number() for weight in listed(node, "weights") or listed(mesh, "weights"))

    def of(self, node: JsonNode, name: str) -> MeshObject | None:
        """Return a node's triangles, if it has any, with its default morph weights and its skin applied."""
        fields = node.members()
        mesh = self._meshes[self.number_of(node)]
        weights = self.weights_of(node)
        skin = self._skins[fields["skin"].integer(0, len(self._skins) - 1)] if "skin" in fields else None
        key = (mesh.place, weights, skin.place if skin else None)
        if key not in self._decoded:
            self._decoded[key] = self._decode(mesh, weights, skin)
        decoded = self._decoded[key]
        return replace(decoded, name=name, source=f"node {name}") if decoded else None

    def instances(self, node: JsonNode) -> list[Floats | None]:
        """Return the matrix (4, 4) of each instance of a node's mesh, or one None if it is not instanced."""
        extensions = node.members().get("extensions")
        instancing = extensions.members().get(INSTANCING) if extensions else None
        if not instancing:
            return [None]
        attributes = needed(instancing, "attributes").members()
        kinds = {"TRANSLATION": "VEC3", "ROTATION": "VEC4", "SCALE": "VEC3"}
        columns: list[list[list[float]]] = [
            self._accessors.read(attributes[key], kind).tolist() if key in attributes else []
            for key, kind in kinds.items()
        ]
        counts = {len(column) for column in columns if column}
        if len(counts) != 1 or max(counts) > limits.BODIES:
            instancing.fail(f"its attributes must all have one count, of at most {limits.BODIES:,}")
        with np.errstate(all="ignore"):
            return [composed(shift, rotation, size) for shift, rotation, size in zip_longest(*columns)]

    def _decode(self, mesh: JsonNode, weights: tuple[float, ...], skin: JsonNode | None) -> MeshObject | None:
        """Join the triangles of all of a mesh's primitives."""
        vertices: list[Floats] = []
        faces: list[Ints] = []
        materials: list[tuple[str, int]] = []
        colours: list[tuple[Colour | None, int]] = []
        for primitive in listed(mesh, "primitives"):
            fields = primitive.members()
            mode = fields["mode"].integer(0, _FAN) if "mode" in fields else _TRIANGLES
            attributes = fields["attributes"].members() if "attributes" in fields else {}
            if mode < _TRIANGLES or "POSITION" not in attributes:
                self._warnings.append(f"{mesh.file}: {primitive.place}: skipped, as it holds no triangles")
                continue
            targets = listed(primitive, "targets") if weights else []
            points = self._morphed(attributes["POSITION"], targets, weights)
            if skin and "JOINTS_0" in attributes and "WEIGHTS_0" in attributes:
                points = self._posed(points, attributes, skin)
            triangles = _triangles(self._indices(primitive, len(points)), mode)
            faces.append(triangles + sum(map(len, vertices)))
            vertices.append(points)
            material = self._material_of(primitive)
            materials.append(("" if material is None else self._materials[material], len(triangles)))
            colours.append((None if material is None else self._colours[material], len(triangles)))
        count = sum(map(len, faces))
        if not count:
            return None
        corners = np.concatenate(faces).ravel()
        return MeshObject(
            "", "", np.concatenate(vertices), corners, np.full(count, 3), materials, commonest(colours)
        )

    def _morphed(self, positions: JsonNode, targets: list[JsonNode], weights: tuple[float, ...]) -> Floats:
        """Return a primitive's points (N, 3), with each morph target added by its weight."""
        points = self._accessors.read(positions, "VEC3")
        for weight, target in zip(weights, targets):
            if weight and "POSITION" in target.members():
                points = points + weight * self._matching(target.members()["POSITION"], "VEC3", len(points))
        return points

    def _indices(self, primitive: JsonNode, point_count: int) -> Ints:
        link = primitive.members().get("indices")
        if link is None:
            return np.arange(point_count)
        indices = self._accessors.read(link, "SCALAR").ravel()
        if not 0 <= indices.min() <= indices.max() < point_count:
            primitive.fail("its triangles name vertices that it does not have")
        return indices.astype(np.int64)

    def _material_of(self, primitive: JsonNode) -> int | None:
        """Return the number of a primitive's material, if it has one."""
        link = primitive.members().get("material")
        if link is None:
            return None
        number = link.integer(0, limits.BODIES)
        return number if number < len(self._materials) else None

    def _matching(self, link: JsonNode, kind: str, count: int) -> Floats:
        """Read an accessor that must have one element for each of `count` points."""
        values = self._accessors.read(link, kind)
        if len(values) != count:
            link.fail(f"it has {len(values):,} elements, and needs {count:,}")
        return values

    def _posed(self, points: Floats, attributes: dict[str, JsonNode], skin: JsonNode) -> Floats:
        """Return points (N, 3) in the scene's space, where a skin's joints put them."""
        joints = np.array(
            [self._worlds.get(joint.integer(0, limits.BODIES), np.eye(4)) for joint in listed(skin, "joints")]
        )
        if binds := skin.members().get("inverseBindMatrices"):
            matrices = self._accessors.read(binds, "MAT4")  # There may be more of them than joints.
            if len(matrices) < len(joints):
                binds.fail(f"it has {len(matrices):,} elements, and needs at least {len(joints):,}")
            joints = joints @ matrices[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1)
        numbers = self._matching(attributes["JOINTS_0"], "VEC4", len(points))
        weights = self._matching(attributes["WEIGHTS_0"], "VEC4", len(points))
        if not 0 <= numbers.min() <= numbers.max() < len(joints):
            skin.fail("a vertex names a joint that the skin does not have")
        with np.errstate(all="ignore"):
            weights = weights / weights.sum(axis=1, keepdims=True)
            blended = np.einsum("vj,vjab->vab", weights, joints[numbers.astype(np.int64)])
            return np.asarray(np.einsum("vab,vb->va", blended[:, :3, :3], points) + blended[:, :3, 3])


def _triangles(order: Ints, mode: int) -> Ints:
    """Return the triangles (T, 3) of a list, a strip or a fan of indices."""
    if mode == _TRIANGLES:
        return order[: len(order) // 3 * 3].reshape(-1, 3)
    triangles = np.column_stack((order[:-2], order[1:-1], order[2:]))
    if mode == _FAN:
        triangles[:, 0] = order[0]
    else:
        triangles[1::2] = triangles[1::2, ::-1]  # Every second triangle of a strip runs the other way round.
    return triangles
