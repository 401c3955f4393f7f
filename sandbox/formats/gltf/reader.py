"""The things in a glTF or GLB file: its nodes, and their meshes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sandbox.formats import limits
from sandbox.formats.gltf.accessors import Accessors, listed, needed
from sandbox.formats.gltf.container import unpack
from sandbox.formats.gltf.meshes import INSTANCING, Meshes, composed
from sandbox.formats.imported import COLLIDER, VISUAL, ImportedNode, ImportedScene
from sandbox.formats.json_document import JsonNode
from sandbox.formats.meshes import MeshObject, as_hull, check_meshes, mesh_nodes, placed_at, transformed
from sandbox.formats.native.game import as_text
from sandbox.geometry.arrays import Floats
from sandbox.level.game import GameFile
from sandbox.level.model import ImportOptions

# The first two are read. The others bear only on how a surface looks.
_HARMLESS = (
    INSTANCING,
    "KHR_mesh_quantization",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_lights_",
    "MSFT_texture_",
)
_SUFFIX = re.compile(r"([-$_])(col|colonly|convcol|convcolonly|noimp|navmesh)([\d._ ]*)$", re.IGNORECASE)
_UNREAL = re.compile(r"(?:UCX|UBX|USP|UCP)_(.*?)(?:_\d+)?(?:\.\d+)?")
_HUGE = 1e12


@dataclass(frozen=True, slots=True)
class GltfNode:
    name: str
    parent: int | None  # its place in the list
    local: Floats  # (4, 4)
    world: Floats
    extras: dict[str, str]
    meshes: list[MeshObject]  # in its own space, or in the scene's if it is skinned; one for each instance
    skinned: bool
    number: int  # in the file
    mesh_name: str
    extensions: tuple[str, ...]


def suffix_of(name: str, marks: str = "-$") -> str:
    """The hint that Godot's importer reads from the end of a node's name."""
    found = _SUFFIX.search(name)
    return found[2].lower() if found and found[1] in marks else ""


def without_suffix(name: str) -> str:
    return _SUFFIX.sub(r"\3", name)


def read_gltf(path: Path, options: ImportOptions, game: GameFile) -> ImportedScene:
    found = ImportedScene([], expects_spawn=False)
    gltf_nodes, nodes = read_nodes(path, found), list[ImportedNode]()
    hinted = any("col" in suffix_of(gltf_node.name) for gltf_node in gltf_nodes)
    replaced = {match[1] for gltf_node in gltf_nodes if (match := _UNREAL.fullmatch(gltf_node.name))}
    unimported: set[ImportedNode] = set()  # those with -noimp, and all under them
    for gltf_node in gltf_nodes:
        parent, suffix = None if gltf_node.parent is None else nodes[gltf_node.parent], suffix_of(gltf_node.name)
        node = ImportedNode(
            f"node {gltf_node.name}",
            gltf_node.name,
            labels={"name": (gltf_node.name,)},
            keys=gltf_node.extras,
            parent=parent,
        )
        placed_at(node, gltf_node.world, options)
        role, why, purpose = "solid", "a mesh is solid", COLLIDER
        if suffix in ("noimp", "navmesh") or parent in unimported:
            role, why, purpose = "ignore", f"Godot's -{suffix or 'noimp'} does not collide", VISUAL
            node.why, node.has_own_role = why, True
            unimported |= {node} if suffix != "navmesh" else set()
        elif suffix or _UNREAL.fullmatch(gltf_node.name):
            why = f"Godot's -{suffix} collides" if suffix else "it is one of Unreal's colliders"
        elif hinted or gltf_node.name in replaced:
            role, why, purpose = "scenery", "other nodes are named as the colliders", VISUAL
        nodes.append(node)
        found.nodes.append(node)
        for mesh in gltf_node.meshes:
            mesh = transformed(mesh, np.eye(4) if gltf_node.skinned else gltf_node.world)
            for part in mesh_nodes(path, mesh, node, options, game, found.warnings):
                part.role, part.why, part.purpose = role, why, purpose
                if "conv" in suffix or _UNREAL.fullmatch(gltf_node.name):
                    part.shape = as_hull(part.shape)
                found.nodes.append(part)
    check_meshes(path, found, options)
    return found


def read_nodes(path: Path, found: ImportedScene) -> list[GltfNode]:
    """The nodes of the default scene, parents first. Warnings and the other files that are read go to `found`."""
    root, buffers = unpack(path, found.sources)
    _check_version(root)
    gltf_nodes, tree = listed(root, "nodes"), list(_tree(root))
    meshes = Meshes(root, Accessors(root, buffers), {index: world for index, _, _, world in tree}, found.warnings)
    made, faces, mesh_list = [], 0, listed(root, "meshes")
    for index, parent, local, world in tree:
        fields = gltf_nodes[index].members()
        name = fields["name"].text() if "name" in fields else str(index)
        extras = fields["extras"].value if "extras" in fields and isinstance(fields["extras"].value, dict) else {}
        mesh = meshes.of(gltf_nodes[index], name) if "mesh" in fields else None
        instances = meshes.instances(gltf_nodes[index]) if mesh else []
        faces += len(mesh.sizes) * len(instances) if mesh else 0
        if faces > limits.MESH_FACES:
            root.fail(f"the scene has more faces than the limit of {limits.MESH_FACES:,}")
        own = [mesh if each is None else transformed(mesh, each) for each in instances if mesh]
        mesh_name = (
            as_text(mesh_list[fields["mesh"].integer(0, len(mesh_list) - 1)].value.get("name", "")) if mesh else ""
        )
        extensions = tuple(fields["extensions"].members()) if "extensions" in fields else ()
        keys = {key: as_text(value) for key, value in extras.items()}
        made.append(GltfNode(name, parent, local, world, keys, own, "skin" in fields, index, mesh_name, extensions))
    return made


def _check_version(root: JsonNode) -> None:
    asset = root.members().get("asset") or root.fail("'asset' is missing, so this is not a glTF file")
    version = needed(asset, "version")
    if not version.text().startswith("2."):
        version.fail(f"this is glTF {version.value}, and Ledgelab reads version 2")
    for extension in listed(root, "extensionsRequired"):
        if not extension.text().startswith(_HARMLESS):
            without = "mesh compression" if "compression" in extension.value else "it"
            extension.fail(f"{extension.value} is not supported; export without {without}")


def _tree(root: JsonNode) -> Iterator[tuple[int, int | None, Floats, Floats]]:
    """Each node's number, the place of its parent in this order, and its own and its world matrix (4, 4)."""
    gltf_nodes, scenes, chosen = listed(root, "nodes"), listed(root, "scenes"), root.members().get("scene")
    if scenes:
        tops = listed(scenes[chosen.integer(0, len(scenes) - 1) if chosen else 0], "nodes")
    else:
        children = {
            each.integer(0, len(gltf_nodes) - 1)
            for gltf_node in gltf_nodes
            for each in listed(gltf_node, "children")
        }
        tops = [JsonNode(index, root.file) for index in range(len(gltf_nodes)) if index not in children]
    seen: set[int] = set()
    stack: list[tuple[JsonNode, int | None, Floats, int]] = [(link, None, np.eye(4), 1) for link in reversed(tops)]
    while stack:
        link, parent, above, depth = stack.pop()
        index = link.integer(0, len(gltf_nodes) - 1)
        if index in seen:
            link.fail(f"node {index} is its own ancestor, or has two parents")
        if depth > limits.NESTING or len(seen) >= limits.BODIES:
            link.fail(f"the limits are {limits.BODIES:,} nodes, nested {limits.NESTING} deep")
        with np.errstate(all="ignore"):
            world = above @ (local := _matrix(gltf_nodes[index].members()))
        yield index, parent, local, world
        stack += [(child, len(seen), world, depth + 1) for child in reversed(listed(gltf_nodes[index], "children"))]
        seen.add(index)


def _matrix(fields: dict[str, JsonNode]) -> Floats:
    if "matrix" in fields:
        return np.array(fields["matrix"].numbers(16, -_HUGE, _HUGE)).reshape(4, 4).T
    rotation = fields["rotation"].numbers(4) if "rotation" in fields else None
    if rotation and not any(rotation):
        fields["rotation"].fail("a rotation cannot be all zeros")
    shift, size = (
        fields[key].numbers(3, -_HUGE, _HUGE) if key in fields else None for key in ("translation", "scale")
    )
    return composed(shift, rotation, size)
