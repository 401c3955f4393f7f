"""Reads a glTF model as the tree of nodes that Godot's importer would make.

A collider is read only where the importer makes it straight from a mesh: its triangles, or the hull round them.
Whatever else the importer would do to the physics is marked on the node, so that the scene is refused.
"""

import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.formats.files import read_text
from sandbox.formats.gltf.accessors import listed
from sandbox.formats.gltf.container import unpack
from sandbox.formats.gltf.reader import GltfNode, read_nodes
from sandbox.formats.godot.nodes import Collider, SceneNode
from sandbox.formats.godot.syntax import parse_sections
from sandbox.formats.imported import ImportedScene

Options = dict[str, Any]

_NOT_IN_NAMES = re.compile(r'[.:@/"%]')
_NUMBERING = "0123456789_ "  # what may follow a hint at the end of a name
# In the order in which the importer looks for them.
_HINTS = ("noimp", "colonly", "convcolonly", "rigid", "col", "convcol", "navmesh", "occonly", "vehicle")
_HINTED_COLLIDERS = {
    "col": Collider.TRIANGLES,
    "colonly": Collider.TRIANGLES,
    "convcol": Collider.HULL,
    "convcolonly": Collider.HULL,
}
_STATIC_BODY = 0  # a physics/body_type
_AUTOMATIC = 7  # a physics/shape_type, which gives a static body the mesh's triangles
_SHAPE_TYPES: dict[float, Collider] = {1: Collider.HULL, 2: Collider.TRIANGLES, _AUTOMATIC: Collider.TRIANGLES}
_ROOT_TYPES = ("Node3D", "StaticBody3D", "AnimatableBody3D", "Area3D", "CharacterBody3D", "RigidBody3D")


@dataclass(frozen=True, slots=True)
class NodeTree:
    """A scene or a model, with the count of its nodes."""

    root: SceneNode
    size: int


def read_model(path: Path, scene: ImportedScene) -> NodeTree:
    """Read a model with the options of its .import file. Its warnings and its files are added to `scene`."""
    options = _import_options(path, scene)
    document, buffers = unpack(path, scene.sources)
    gltf_nodes = read_nodes(document, buffers, scene.warnings)
    root = _root(path, options)
    if any(extension.value == "GODOT_single_root" for extension in listed(document, "extensionsUsed")):
        root.unknown_place = f"{path.name} uses GODOT_single_root, so the importer rearranges its nodes"
    unclaimed_options = dict(_section(_section(options, "_subresources"), "nodes"))
    nodes: list[SceneNode] = []
    paths: list[str] = []
    for gltf_node, unique_name in zip(gltf_nodes, _unique_names(gltf_nodes, root.name)):
        hint = _hint_of(unique_name, gltf_node, options)
        node = _placed_node(gltf_node, _without_hint(unique_name, hint), path, options)
        parent = root if gltf_node.parent is None else nodes[gltf_node.parent]
        node_path = node.name if gltf_node.parent is None else f"{paths[gltf_node.parent]}/{node.name}"
        node_options = _section(unclaimed_options, f"PATH:{node_path}")
        unclaimed_options.pop(f"PATH:{node_path}", None)
        _add_collider(node, gltf_node, hint, options, node_options)
        nodes.append(node)
        paths.append(node_path)
        if hint not in ("noimp", "occonly") and node_options.get("import/skip_import") is not True:
            _adopt(parent, node)
    _mark_shared_meshes(gltf_nodes, nodes)
    for key in unclaimed_options:
        node_options = _section(unclaimed_options, key)
        may_skip_a_solid = node_options.get("import/skip_import") and root.holds_a_solid()
        if node_options.get("generate/physics") or may_skip_a_solid:
            root.unknown_contents = f"{path.name} has import options for {key}, which only the importer can find"
    return NodeTree(root, len(nodes) + 1)


def _import_options(path: Path, scene: ImportedScene) -> Options:
    import_file = path.with_name(path.name + ".import")
    scene.sources.append(import_file)
    if not os.path.isfile(import_file):
        return {}
    sections = parse_sections(read_text(import_file), str(import_file))
    return next((section.values for section in sections if section.tag == "params"), {})


def _section(options: Options, key: str) -> Options:
    """Return the options that are nested under a key, or none."""
    value = options.get(key)
    return value if isinstance(value, dict) else {}


def _root_scale(options: Options) -> float:
    scale = options.get("nodes/root_scale")
    return scale if isinstance(scale, float) else 1.0


def _root(path: Path, options: Options) -> SceneNode:
    """Make a model's root, and mark it if the import options make it more than a plain node."""
    root = SceneNode(path.stem, str(options.get("nodes/root_type") or "Node3D"), str(path))
    if root.type not in _ROOT_TYPES:
        root.unknown_contents = f"{path.name} is imported as a {root.type}, which may be a body"
    if options.get("import_script/path"):
        root.unknown_contents = f"{path.name} has an import script, which may give it colliders"
    if options.get("nodes/apply_root_scale") is False and _root_scale(options) != 1:
        root.unknown_place = f"{path.name} is imported with a root scale that is not applied to its meshes"
    return root


def _placed_node(gltf_node: GltfNode, name: str, path: Path, options: Options) -> SceneNode:
    """Make a node with its transform and meshes. The importer bakes the root scale into positions and vertices."""
    scale = _root_scale(options)
    transform = gltf_node.local.copy()
    if gltf_node.skinned:
        transform = np.linalg.pinv(np.nan_to_num(gltf_node.world)) @ transform
    transform[:3, 3] *= scale
    node = SceneNode(name, "MeshInstance3D" if gltf_node.meshes else "Node3D", str(path), {"transform": transform})
    node.values |= {f"metadata/{key}": value for key, value in gltf_node.extras.items()}
    node.meshes = [replace(mesh, vertices=mesh.vertices * scale) for mesh in gltf_node.meshes]
    if gltf_node.is_deformed:
        node.unknown_place = f"its mesh in {path.name} is skinned, morphed or instanced"
    return node


def _adopt(parent: SceneNode, node: SceneNode) -> None:
    """Add a child. Names can clash once their hints are gone, and the importer then chooses others."""
    key = node.name
    while key in parent.children:
        key += "'"
    parent.children[key] = node


def _add_collider(node: SceneNode, gltf_node: GltfNode, hint: str, options: Options, node_options: Options) -> None:
    """Give a node the collider that its name, its mesh's name or its import options ask for."""
    if hint == "navmesh":
        node.meshes = []
    if not hint and options.get("nodes/use_node_type_suffixes") is not False:
        mesh_name = _NOT_IN_NAMES.sub("_", gltf_node.mesh_name)
        hint = next((word for word in ("col", "convcol") if _has_hint(mesh_name, word)), "")
    node.collider = _HINTED_COLLIDERS.get(hint)
    if hint in ("rigid", "vehicle") or any("physics" in extension for extension in gltf_node.extensions):
        node.unknown_contents = "Godot's importer makes a physics body of it"
    elif node.collider and not node.meshes:
        node.unknown_contents = "it is named as a collider, but has no mesh"
    elif node.collider and options.get("nodes/use_name_suffixes") is False:
        node.unknown_contents = "it is named as a collider, but nodes/use_name_suffixes is off"
    elif node_options.get("generate/physics") is True:
        _generate_physics(node, node_options)


def _generate_physics(node: SceneNode, node_options: Options) -> None:
    shape_type = node_options.get("physics/shape_type", _AUTOMATIC)
    collider = _SHAPE_TYPES.get(shape_type) if isinstance(shape_type, int | float) else None
    if node.collider or not collider or node_options.get("physics/body_type", _STATIC_BODY) != _STATIC_BODY:
        node.unknown_contents = "its import options ask for a collider that only Godot's importer can make"
        return
    node.collider = collider
    if "physics/layer" in node_options:
        node.values["collision_layer"] = node_options["physics/layer"]
    node.has_generated_physics = True


def _mark_shared_meshes(gltf_nodes: list[GltfNode], nodes: list[SceneNode]) -> None:
    """Mark nodes that share a mesh but not a hint. The importer reuses a mesh's first collider."""
    users: dict[int | None, list[SceneNode]] = defaultdict(list)
    for gltf_node, node in zip(gltf_nodes, nodes):
        if node.meshes:
            users[gltf_node.mesh_number].append(node)
    for sharing in users.values():
        hinted = {None if node.has_generated_physics else node.collider for node in sharing}
        if len(hinted) > 1:
            for node in sharing:
                node.unknown_contents = "it shares its mesh with a node whose name asks for another collider"


def _unique_names(gltf_nodes: list[GltfNode], root_name: str) -> list[str]:
    """Return the nodes' names, which the importer makes unique across the whole model, in the file's order."""
    taken: set[str] = set()
    twins: Counter[str] = Counter()
    names: dict[int, str] = {}
    for gltf_node in sorted(gltf_nodes, key=lambda node: node.number):
        stem = _NOT_IN_NAMES.sub("_", gltf_node.name)
        name = stem
        while name in taken or (gltf_node.parent is None and name == root_name):
            twins[stem] += 1
            name = f"{stem}{twins[stem] + 1}"
        taken.add(name)
        names[gltf_node.number] = name
    return [names[gltf_node.number] for gltf_node in gltf_nodes]


def _has_hint(name: str, hint: str) -> bool:
    """Tell whether a name ends in -hint or _hint, or holds $hint anywhere."""
    stem = name.lower().rstrip(_NUMBERING)
    return f"${hint}" in stem or stem.endswith((f"-{hint}", f"_{hint}"))


def _hint_of(name: str, gltf_node: GltfNode, options: Options) -> str:
    """Return the hint in a node's name that the importer acts on, or nothing."""
    hints: tuple[str, ...] = _HINTS
    if options.get("nodes/use_node_type_suffixes") is False:
        hints = ("noimp",)
    elif not gltf_node.meshes:
        hints = ("noimp", "colonly", "convcolonly", "vehicle")
    return next((hint for hint in hints if _has_hint(name, hint)), "")


def _without_hint(name: str, hint: str) -> str:
    if not hint:
        return name
    return re.sub(rf"\${hint}|[-_]{hint}(?=[{_NUMBERING}]*$)", "", name, flags=re.IGNORECASE)
