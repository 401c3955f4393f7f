"""Builds a Godot scene's tree of nodes, with its instanced and inherited scenes filled in. No script is run."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.files import read_linked_text, read_text
from sandbox.formats.godot.model import NodeTree, read_model
from sandbox.formats.godot.nodes import COLLISION_SHAPES, TRANSFORM_PARTS, Resource, SceneNode
from sandbox.formats.godot.syntax import Call, Section, parse_sections
from sandbox.formats.imported import ImportedScene

Links = dict[tuple[str, str], Resource]  # a file's resources, by ExtResource or SubResource and by id

_PHYSICAL = {
    *TRANSFORM_PARTS,
    "transform",
    "top_level",
    "disabled",
    "shape",
    "collision_layer",
    "process_mode",
    "disable_mode",
}
_MODELS = (".glb", ".gltf")
_STAND_IN = "it changes or is under a node that only Godot's importer makes"


class _FatalInstanceError(InputError):
    """A fault of an instance that spoils the whole scene."""


class ProjectFiles:
    """The scenes and resources of a project, each read once. Every file that is used is added to the sources."""

    def __init__(self, path: Path, scene: ImportedScene) -> None:
        self._folders = Path(os.path.abspath(path)).parents
        self._root = next((folder for folder in self._folders if os.path.isfile(folder / "project.godot")), None)
        self._scene = scene
        self._trees: dict[Path, NodeTree] = {}
        self._resources: dict[Path, Resource] = {}
        self._opening: list[Path] = []

    @cached_property
    def uses_jolt(self) -> bool:
        """Tell whether the project's settings name Jolt as its physics engine."""
        if self._root is None:
            return False
        settings = self._root / "project.godot"
        self._scene.sources.append(settings)
        return os.path.getsize(settings) > 0 and 'physics_engine="Jolt' in read_text(settings)

    def scene(self, path: Path) -> SceneNode:
        """Return the root node of a scene."""
        return self._tree(Path(os.path.abspath(path)), str(path)).root

    def resource(self, value: object) -> Resource | None:
        """Return the resource that a property holds, if any. Raises InputError if its file cannot be read."""
        if not isinstance(value, Resource):
            return None
        path = value.path
        if path is None:
            return value
        if path not in self._resources:
            self._scene.sources.append(path)
            if path.suffix.lower() != ".tres":
                raise InputError(f"its resource is a {path.suffix} file, which is not read as text")
            sections = parse_sections(read_linked_text(path), str(path))
            values = next((section.values for section in sections if section.tag == "resource"), {})
            kind = sections[0].heading.get("type", value.type) if sections else value.type
            self._resources[path] = Resource(str(kind), _linked(values, self._links(path, sections)))
        return self._resources[path]

    def _locate(self, link: str, beside: Path) -> Path:
        """Return the file that a link names. With no project file, the nearest folder that has it is the root."""
        if not link.startswith("res://"):
            return Path(os.path.normpath(beside.parent / link))
        inner = link.removeprefix("res://")
        holders = (folder for folder in self._folders if os.path.isfile(folder / inner))
        root = self._root or next(holders, self._folders[0])
        return Path(os.path.normpath(root / inner))

    def _links(self, path: Path, sections: list[Section]) -> Links:
        """Return the resources that a file lists, by the kind and the id that its properties refer to them with."""
        links: Links = {}
        for section in sections:
            kind = str(section.heading.get("type", ""))
            resource_id = _id(section.heading.get("id"))
            if section.tag == "ext_resource":
                target = self._locate(str(section.heading.get("path", "")), path)
                links["ExtResource", resource_id] = Resource(kind, path=target)
            elif section.tag == "sub_resource":
                links["SubResource", resource_id] = Resource(kind, _linked(section.values, links))
        return links

    def _tree(self, path: Path, shown_path: str) -> NodeTree:
        """Return a scene or a model, which is read only the first time. Errors name it as `shown_path`."""
        if path not in self._trees:
            self._opening.append(path)
            try:
                if path.suffix.lower() in _MODELS:
                    self._trees[path] = read_model(path, self._scene)
                else:
                    self._trees[path] = self._read_scene(path, shown_path)
            finally:
                self._opening.pop()
        return self._trees[path]

    def _read_scene(self, path: Path, shown_path: str) -> NodeTree:
        sections = parse_sections(read_text(Path(shown_path)), shown_path)
        if not sections or sections[0].tag != "gd_scene":
            raise InputError(f"{shown_path}: line 1: this is not a Godot scene, which begins with [gd_scene]")
        if sections[0].heading.get("format") in (1, 2):
            raise InputError(f"{shown_path}: line 1: this scene is from Godot 3; open it in Godot 4 and save it")
        links = self._links(path, sections)
        builder = _TreeBuilder(self._instance)
        for section in sections:
            if section.tag == "node":
                place = f"{shown_path}: line {section.line}"
                builder.add(_linked(section.heading, links), _linked(section.values, links), place)
        if builder.root is None:
            raise InputError(f"{shown_path}: line 1: the scene has no node")
        return NodeTree(builder.root, builder.size)

    def _instance(self, link: object, node: SceneNode) -> NodeTree:
        """Return the scene that a node is an instance of, or the node alone if that cannot be read."""
        if not isinstance(link, Resource) or link.path is None:
            return NodeTree(replace(node, unknown_contents="its scene is not listed in the file"), 1)
        path = link.path
        if path in self._opening or len(self._opening) > limits.NESTING:
            raise _FatalInstanceError(
                f"{node.place}: {path.name} is an instance of itself, or instances are nested too deep"
            )
        self._scene.sources.append(path)
        try:
            if path.suffix.lower() not in (".tscn", *_MODELS):
                raise InputError(f"{path.name} is not read as text")
            if not os.path.isfile(path):
                raise InputError(f"{path}: is missing, or is not an ordinary file")
            tree = self._tree(path, str(path))
        except _FatalInstanceError:
            raise
        except InputError as error:
            tree = NodeTree(replace(node, unknown_contents=str(error)), 1)
        root = replace(tree.root.copy(), name=node.name, place=node.place, scenes=(path.stem, *tree.root.scenes))
        return NodeTree(root, tree.size)


class _TreeBuilder:
    """Builds one scene from its [node] sections, each of which adds a node or changes one of an instance's."""

    def __init__(self, instance: Callable[[object, SceneNode], NodeTree]) -> None:
        self.root: SceneNode | None = None
        self.size = 0
        self._instance = instance
        self._unshared: dict[int, SceneNode] = {}  # by identity, the nodes that no other scene shares

    def add(self, heading: dict[str, Any], values: dict[str, Any], place: str) -> None:
        """Apply one [node] section."""
        name = str(heading.get("name", ""))
        ancestors = self._ancestors(str(heading.get("parent", ".")), place)
        is_change = not heading.keys() & {"type", "instance", "instance_placeholder"}
        node = SceneNode(name, str(heading.get("type", "Node3D")), place)
        node.is_placeholder = "instance_placeholder" in heading
        if "instance" in heading:
            tree = self._instance(heading["instance"], node)
            node = tree.root
            self.size += tree.size
        else:
            self.size += 1
            if ancestors and is_change:
                node = _child_or_stand_in(ancestors[-1], name, place).copy()
        if self.size > limits.BODIES:
            raise _FatalInstanceError(
                f"{place}: with its instances, the scene has more nodes than the limit of {limits.BODIES:,}"
            )
        if "transform" in values:
            # A whole transform takes the place of the parts that an instance gave.
            node.values = {key: value for key, value in node.values.items() if key not in TRANSFORM_PARTS}
        node.values |= values
        if isinstance(heading.get("groups"), list):
            node.groups += tuple(map(str, heading["groups"]))
        if not ancestors:
            self.root = node
            return
        if _alters_an_unread_body(node, values, ancestors):
            node.unknown_contents = _STAND_IN
        ancestors[-1].children[name] = node
        index = str(heading.get("index", ""))
        if not is_change and index.isdecimal():
            _move_last_child(ancestors[-1], int(index[:9]))

    def _ancestors(self, parent_path: str, place: str) -> list[SceneNode]:
        """Return the nodes from the root down to a parent, having copied those that another scene shares."""
        if self.root is None:
            return []
        ancestors = [self.root]
        for name in parent_path.split("/"):
            if name == ".":
                continue
            child = _child_or_stand_in(ancestors[-1], name, place)
            if id(child) not in self._unshared:
                child = child.copy()
                self._unshared[id(child)] = child
            ancestors[-1].children[name] = child
            ancestors.append(child)
        return ancestors


def _child_or_stand_in(parent: SceneNode, name: str, place: str) -> SceneNode:
    """Return a child by its name. One that is not known, such as a model's skeleton, stands at its parent."""
    if name in parent.children:
        return parent.children[name]
    return SceneNode(name, "Node3D", place, is_stand_in=True, unknown_place=_STAND_IN)


def _alters_an_unread_body(node: SceneNode, values: dict[str, Any], ancestors: list[SceneNode]) -> bool:
    """Tell whether a section changes, or adds a shape to, what may be a body that a model's importer makes."""
    parent = ancestors[-1]
    if node.type in COLLISION_SHAPES:
        return parent.is_stand_in or parent.collider is not None
    if not node.is_stand_in or not values.keys() & _PHYSICAL:
        return False
    nearest_known = next(ancestor for ancestor in reversed(ancestors) if not ancestor.is_stand_in)
    return nearest_known.holds_a_solid()


def _move_last_child(parent: SceneNode, index: int) -> None:
    children = list(parent.children.items())
    last = children.pop()
    children.insert(index, last)
    parent.children = dict(children)


def _id(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _linked(values: dict[str, Any], links: Links) -> dict[str, Any]:
    """Return properties with each ExtResource or SubResource replaced by the resource that it names."""
    linked = dict(values)
    for key, value in values.items():
        if isinstance(value, dict):
            linked[key] = _linked(value, links)
        elif isinstance(value, Call) and value.name in ("ExtResource", "SubResource") and len(value.arguments):
            linked[key] = links.get((value.name, _id(value.arguments[0])))
    return linked
