"""The triangles of a glTF file's meshes, with their morph targets, skins and instances applied."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sandbox.formats import limits
from sandbox.formats.gltf.accessors import Accessors, listed, needed
from sandbox.formats.json_document import JsonNode
from sandbox.formats.meshes import MeshObject
from sandbox.geometry.arrays import Floats, Ints

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
INSTANCING = "EXT_mesh_gpu_instancing"


def composed(
    shift: Sequence[float] | None, rotation: Sequence[float] | None, size: Sequence[float] | None
) -> Floats:
    matrix = np.eye(4)
    if rotation:
        *axis, w = rotation
        spin = np.cross(np.eye(3), axis)
        matrix[:3, :3] += 2 * (w * spin + spin @ spin) / (w * w + float(np.dot(axis, axis)) or 1.0)
    matrix[:3, :3] *= size or 1.0
    matrix[:3, 3] = shift or 0.0
    return matrix


class Meshes:
    def __init__(
        self, root: JsonNode, accessors: Accessors, worlds: dict[int, Floats], warnings: list[str]
    ) -> None:
        self._accessors, self._worlds, self._warnings = accessors, worlds, warnings
        self._meshes, self._skins = listed(root, "meshes"), listed(root, "skins")
        names = (each.members().get("name") for each in listed(root, "materials"))
        self._materials = [name.text() if name else "" for name in names]
        self._known: dict[object, MeshObject | None] = {}

    def of(self, node: JsonNode, name: str) -> MeshObject | None:
        """Its triangles, with its default morph weights and its skin applied."""
        fields = node.members()
        mesh = self._meshes[fields["mesh"].integer(0, len(self._meshes) - 1)]
        weights = tuple(each.number() for each in listed(node, "weights") or listed(mesh, "weights"))
        skin = self._skins[fields["skin"].integer(0, len(self._skins) - 1)] if "skin" in fields else None
        key = (mesh.place, weights, skin and skin.place)
        if key not in self._known:
            self._known[key] = self._decode(mesh, weights, skin)
        known = self._known[key]
        return known and replace(known, name=name, source=f"node {name}")

    def instances(self, node: JsonNode) -> list[Floats | None]:
        extensions = node.members().get("extensions")
        instancing = extensions and extensions.members().get(INSTANCING)
        if not instancing:
            return [None]
        given = needed(instancing, "attributes").members()
        kinds = {"TRANSLATION": "VEC3", "ROTATION": "VEC4", "SCALE": "VEC3"}
        columns = [
            self._accessors.read(given[key], kind).tolist() if key in given else None for key, kind in kinds.items()
        ]
        counts = {len(each) for each in columns if each}
        if len(counts) != 1 or max(counts) > limits.BODIES:
            instancing.fail(f"its attributes must all have one count, of at most {limits.BODIES:,}")
        with np.errstate(all="ignore"):
            return [composed(*(each and each[n] for each in columns)) for n in range(max(counts))]

    def _decode(self, mesh: JsonNode, weights: tuple[float, ...], skin: JsonNode | None) -> MeshObject | None:
        vertices, faces, materials = list[Floats](), list[Ints](), list[tuple[str, int]]()
        for primitive in listed(mesh, "primitives"):
            fields = primitive.members()
            mode = fields["mode"].integer(0, _FAN) if "mode" in fields else _TRIANGLES
            attributes = fields["attributes"].members() if "attributes" in fields else {}
            if mode < _TRIANGLES or "POSITION" not in attributes:
                self._warnings.append(f"{mesh.file}: {primitive.place}: skipped, as it holds no triangles")
                continue
            points = self._accessors.read(attributes["POSITION"], "VEC3")
            for weight, target in zip(weights, listed(primitive, "targets")):
                if weight and (moves := target.members().get("POSITION")):
                    points = points + weight * self._matching(moves, "VEC3", len(points))
            if skin and "JOINTS_0" in attributes and "WEIGHTS_0" in attributes:
                points = self._posed(points, attributes, skin)
            order = (
                self._accessors.read(fields["indices"], "SCALAR").ravel()
                if "indices" in fields
                else np.arange(len(points))
            )
            if not 0 <= order.min() <= order.max() < len(points):
                primitive.fail("its triangles name vertices that it does not have")
            faces.append(_triangles(order.astype(np.int64), mode) + sum(map(len, vertices)))
            vertices.append(points)
            number = fields["material"].integer(0, limits.BODIES) if "material" in fields else len(self._materials)
            materials.append(("".join(self._materials[number : number + 1]), len(faces[-1])))
        count = sum(map(len, faces))
        if not count:
            return None
        return MeshObject(
            "", "", np.concatenate(vertices), np.concatenate(faces).ravel(), np.full(count, 3), materials
        )

    def _matching(self, link: JsonNode, kind: str, count: int) -> Floats:
        values = self._accessors.read(link, kind)
        return (
            values if len(values) == count else link.fail(f"it has {len(values):,} elements, and needs {count:,}")
        )

    def _posed(self, points: Floats, attributes: dict[str, JsonNode], skin: JsonNode) -> Floats:
        joints = np.array(
            [self._worlds.get(each.integer(0, limits.BODIES), np.eye(4)) for each in listed(skin, "joints")]
        )
        if binds := skin.members().get("inverseBindMatrices"):
            matrices = self._accessors.read(binds, "MAT4")  # There may be more of them than joints.
            if len(matrices) < len(joints):
                binds.fail(f"it has {len(matrices):,} elements, and needs at least {len(joints):,}")
            joints = joints @ matrices[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1)
        numbers, weights = (
            self._matching(attributes[key], "VEC4", len(points)) for key in ("JOINTS_0", "WEIGHTS_0")
        )
        if not 0 <= numbers.min() <= numbers.max() < len(joints):
            skin.fail("a vertex names a joint that the skin does not have")
        with np.errstate(all="ignore"):
            weights = weights / weights.sum(axis=1, keepdims=True)
            blended = np.einsum("vj,vjab->vab", weights, joints[numbers.astype(np.int64)])
            return np.asarray(np.einsum("vab,vb->va", blended[:, :3, :3], points) + blended[:, :3, 3])


def _triangles(order: Ints, mode: int) -> Ints:
    if mode == _TRIANGLES:
        return order[: len(order) // 3 * 3].reshape(-1, 3)
    triangles = np.column_stack((order[:-2], order[1:-1], order[2:]))
    if mode == _FAN:
        triangles[:, 0] = order[0]
    else:
        triangles[1::2] = triangles[1::2, ::-1]
    return triangles
