"""Reads the nodes and the meshes of a glTF or GLB file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sandbox.formats import limits
from sandbox.formats.gltf.accessors import Accessors, listed, needed
from sandbox.formats.gltf.container import unpack
from sandbox.formats.gltf.meshes import INSTANCING, Meshes, composed
from sandbox.formats.imported import COLLIDER, VISUAL, ImportedNode, ImportedScene
from sandbox.formats.json_document import JsonNode
from sandbox.formats.meshes import MeshObject, as_hull, check_meshes, mesh_nodes, place_node, transformed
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
_SUFFIX = re.compile(r"[-$](col|colonly|convcol|convcolonly|noimp|navmesh)[\d._ ]*$", re.IGNORECASE)
_UNREAL = re.compile(r"(?:UCX|UBX|USP|UCP)_(.*?)(?:_\d+)?(?:\.\d+)?")
_HUGE = 1e12


@dataclass(frozen=True, slots=True)
class GltfNode:
    """A node of a glTF scene, with its transforms and its triangles."""

    name: str
    parent: int | None  # its place in the list
    local: Floats  # (4, 4)
    world: Floats
    extras: dict[str, str]
    meshes: list[MeshObject]  # in its own space, or in the scene's if it is skinned; one for each instance
    skinned: bool
    number: int  # in the file
    extensions: tuple[str, ...]
    mesh_number: int | None = None
    mesh_name: str = ""
    is_deformed: bool = False  # A skin, morph weights or instancing have changed its mesh.


@dataclass(frozen=True, slots=True)
class _Placement:
    """Where a node stands in the scene's tree."""

    number: int  # in the file
    parent: int | None  # its place in the list
    local: Floats  # (4, 4)
    world: Floats


@dataclass(frozen=True, slots=True)
class _Convention:
    """What a node's name says that its meshes are."""

    role: str
    why: str
    purpose: int


def _suffix_of(name: str) -> str:
    """Return the hint for Godot's importer that ends a node's name, or nothing."""
    match = _SUFFIX.search(name)
    return match[1].lower() if match else ""


def read_gltf(path: Path, options: ImportOptions, game: GameFile) -> ImportedScene:
    """Read a file's default scene. Every mesh is solid, unless some nodes are named as the colliders."""
    scene = ImportedScene([], expects_spawn=False)
    root, buffers = unpack(path, scene.sources)
    gltf_nodes = read_nodes(root, buffers, scene.warnings)
    nodes: list[ImportedNode] = []
    for gltf_node, convention in zip(gltf_nodes, _conventions(gltf_nodes)):
        name = gltf_node.name
        parent = None if gltf_node.parent is None else nodes[gltf_node.parent]
        node = ImportedNode(f"node {name}", name, labels={"name": (name,)}, keys=gltf_node.extras, parent=parent)
        place_node(node, gltf_node.world, options)
        if convention.role == "ignore":
            node.why = convention.why
            node.has_own_role = True
        nodes.append(node)
        scene.nodes.append(node)
        is_convex = "conv" in _suffix_of(name) or _UNREAL.fullmatch(name)
        matrix = np.eye(4) if gltf_node.skinned else gltf_node.world
        for mesh in gltf_node.meshes:
            for part in mesh_nodes(path, transformed(mesh, matrix), node, options, game, scene.warnings):
                part.role = convention.role
                part.why = convention.why
                part.purpose = convention.purpose
                if is_convex:
                    part.shape = as_hull(part.shape)
                scene.nodes.append(part)
    check_meshes(path, scene, options)
    return scene


def _conventions(gltf_nodes: list[GltfNode]) -> Iterator[_Convention]:
    """Yield what each node is, by Godot's suffixes and Unreal's prefixes."""
    has_colliders = any("col" in _suffix_of(node.name) for node in gltf_nodes)
    unreal_names = (_UNREAL.fullmatch(node.name) for node in gltf_nodes)
    replaced_names = {match[1] for match in unreal_names if match}
    unimported: set[int] = set()  # the places of those with -noimp, and of all under them
    for place, node in enumerate(gltf_nodes):
        suffix = _suffix_of(node.name)
        if suffix in ("noimp", "navmesh") or node.parent in unimported:
            if suffix != "navmesh":
                unimported.add(place)
            yield _Convention("ignore", f"Godot's -{suffix or 'noimp'} does not collide", VISUAL)
        elif suffix:
            yield _Convention("solid", f"Godot's -{suffix} collides", COLLIDER)
        elif _UNREAL.fullmatch(node.name):
            yield _Convention("solid", "it is one of Unreal's colliders", COLLIDER)
        elif has_colliders or node.name in replaced_names:
            yield _Convention("scenery", "other nodes are named as the colliders", VISUAL)
        else:
            yield _Convention("solid", "a mesh is solid", COLLIDER)


def read_nodes(root: JsonNode, buffers: list[bytes], warnings: list[str]) -> list[GltfNode]:
    """Return the nodes of the default scene, parents first, and add to `warnings` what was skipped."""
    _check_version(root)
    entries = listed(root, "nodes")
    placements = list(_placements(root))
    worlds = {placement.number: placement.world for placement in placements}
    meshes = Meshes(root, Accessors(root, buffers), worlds, warnings)
    nodes = []
    face_count = 0
    for placement in placements:
        entry = entries[placement.number]
        node = _bare_node(entry, placement)
        mesh = meshes.of(entry, node.name) if "mesh" in entry.members() else None
        if mesh:
            instances = meshes.instances(entry)
            face_count += len(mesh.sizes) * len(instances)
            if face_count > limits.MESH_FACES:
                root.fail(f"the scene has more faces than the limit of {limits.MESH_FACES:,}")
            node = replace(
                node,
                meshes=[mesh if matrix is None else transformed(mesh, matrix) for matrix in instances],
                mesh_number=meshes.number_of(entry),
                mesh_name=meshes.name_of(entry),
                is_deformed=node.skinned or INSTANCING in node.extensions or any(meshes.weights_of(entry)),
            )
        nodes.append(node)
    return nodes


def _bare_node(entry: JsonNode, placement: _Placement) -> GltfNode:
    """Read all of a node but its mesh."""
    fields = entry.members()
    extras = {}
    if "extras" in fields and isinstance(fields["extras"].value, dict):
        extras = {key: as_text(value) for key, value in fields["extras"].value.items()}
    return GltfNode(
        name=fields["name"].text() if "name" in fields else str(placement.number),
        parent=placement.parent,
        local=placement.local,
        world=placement.world,
        extras=extras,
        meshes=[],
        skinned="skin" in fields,
        number=placement.number,
        extensions=tuple(fields["extensions"].members()) if "extensions" in fields else (),
    )


def _check_version(root: JsonNode) -> None:
    """Refuse a file that is not glTF 2, or that requires an extension which would change its geometry."""
    asset = root.members().get("asset")
    if asset is None:
        root.fail("'asset' is missing, so this is not a glTF file")
    version = needed(asset, "version")
    if not version.text().startswith("2."):
        version.fail(f"this is glTF {version.value}, and Ledgelab reads version 2")
    for extension in listed(root, "extensionsRequired"):
        if not extension.text().startswith(_HARMLESS):
            without = "mesh compression" if "compression" in extension.value else "it"
            extension.fail(f"{extension.value} is not supported; export without {without}")


def _top_links(root: JsonNode) -> list[JsonNode]:
    """Return the numbers of the default scene's top nodes or, with no scene, of all that have no parent."""
    scenes = listed(root, "scenes")
    if scenes:
        chosen = root.members().get("scene")
        scene_number = chosen.integer(0, len(scenes) - 1) if chosen else 0
        return listed(scenes[scene_number], "nodes")
    entries = listed(root, "nodes")
    children = {link.integer(0, len(entries) - 1) for entry in entries for link in listed(entry, "children")}
    return [JsonNode(number, root.file) for number in range(len(entries)) if number not in children]


def _placements(root: JsonNode) -> Iterator[_Placement]:
    """Yield the nodes of the default scene, depth first."""
    entries = listed(root, "nodes")
    seen: set[int] = set()

    def descend(link: JsonNode, parent: int | None, parent_world: Floats, depth: int) -> Iterator[_Placement]:
        number = link.integer(0, len(entries) - 1)
        if number in seen:
            link.fail(f"node {number} is its own ancestor, or has two parents")
        if depth > limits.NESTING or len(seen) >= limits.BODIES:
            link.fail(f"the limits are {limits.BODIES:,} nodes, nested {limits.NESTING} deep")
        with np.errstate(all="ignore"):
            local = _matrix(entries[number].members())
            world = parent_world @ local
        place = len(seen)
        seen.add(number)
        yield _Placement(number, parent, local, world)
        for child in listed(entries[number], "children"):
            yield from descend(child, place, world, depth + 1)

    for top in _top_links(root):
        yield from descend(top, None, np.eye(4), 1)


def _matrix(fields: dict[str, JsonNode]) -> Floats:
    """Return a node's transform (4, 4) in its parent's space."""
    if "matrix" in fields:
        return np.array(fields["matrix"].numbers(16, -_HUGE, _HUGE)).reshape(4, 4).T
    rotation = fields["rotation"].numbers(4) if "rotation" in fields else None
    if rotation and not any(rotation):
        fields["rotation"].fail("a rotation cannot be all zeros")
    shift = fields["translation"].numbers(3, -_HUGE, _HUGE) if "translation" in fields else None
    size = fields["scale"].numbers(3, -_HUGE, _HUGE) if "scale" in fields else None
    return composed(shift, rotation, size)
