"""A Godot scene as a tree of nodes, with its instanced and inherited scenes filled in. No script is run."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.files import read_linked_text, read_text
from sandbox.formats.godot.doubts import Doubts
from sandbox.formats.godot.model import read_model
from sandbox.formats.godot.nodes import PLACING, Resource, SceneNode
from sandbox.formats.godot.syntax import Call, Section, parse_sections
from sandbox.formats.imported import ImportedScene

_PHYSICAL = {*PLACING, "disabled", "shape", "collision_layer", "process_mode"}


class ProjectFiles:
    def __init__(self, scene: Path, found: ImportedScene) -> None:
        folders = Path(os.path.abspath(scene)).parents
        self._marked = next((each for each in folders if os.path.isfile(each / "project.godot")), None)
        self._folders, self._found, self.doubts = folders, found, Doubts()
        self._scenes: dict[Path, tuple[SceneNode, int]] = {}  # each with its count of nodes
        self._resources: dict[Path, Resource] = {}
        self._opening: list[Path] = []

    def scene(self, path: Path) -> SceneNode:
        return self._scene(Path(os.path.abspath(path)), str(path))[0]

    def resource(self, value: object) -> Resource | None:
        """Raises InputError for one in a file that cannot be read."""
        if not isinstance(value, Resource) or value.path is None:
            return value if isinstance(value, Resource) else None
        path = value.path
        if path not in self._resources:
            self._found.sources.append(path)
            if path.suffix.lower() != ".tres":
                raise InputError(f"its resource is a {path.suffix} file, which is not read as text")
            sections = parse_sections(read_linked_text(path), str(path))
            known = self._links(path, sections)
            own = next((each.values for each in sections if each.tag == "resource"), {})
            kind = sections[0].heading.get("type", value.type) if sections else value.type
            self._resources[path] = Resource(str(kind), _linked(own, known))
        return self._resources[path]

    def _locate(self, link: str, beside: Path) -> Path:
        if not link.startswith("res://"):
            return Path(os.path.normpath(beside.parent / link))
        inner = link.removeprefix("res://")
        root = self._marked or next(
            (each for each in self._folders if os.path.isfile(each / inner)), self._folders[0]
        )
        return Path(os.path.normpath(root / inner))

    def _links(self, path: Path, sections: list[Section]) -> dict[tuple[str, str], Resource]:
        known: dict[tuple[str, str], Resource] = {}
        for each in sections:
            kind, number = str(each.heading.get("type", "")), _id(each.heading.get("id"))
            if each.tag == "ext_resource":
                known["ExtResource", number] = Resource(
                    kind, path=self._locate(str(each.heading.get("path", "")), path)
                )
            elif each.tag == "sub_resource":
                known["SubResource", number] = Resource(kind, _linked(each.values, known))
        return known

    def _scene(self, path: Path, shown: str) -> tuple[SceneNode, int]:
        if path not in self._scenes:
            self._opening.append(path)
            try:
                self._scenes[path] = (
                    read_model(path, self._found)
                    if path.suffix.lower() in (".glb", ".gltf")
                    else self._text(path, shown)
                )
            finally:
                self._opening.pop()
        return self._scenes[path]

    def _text(self, path: Path, shown: str) -> tuple[SceneNode, int]:
        sections = parse_sections(read_text(Path(shown)), shown)
        if not sections or sections[0].tag != "gd_scene":
            raise InputError(f"{shown}: line 1: this is not a Godot scene, which begins with [gd_scene]")
        if sections[0].heading.get("format") in (1, 2):
            raise InputError(f"{shown}: line 1: this scene is from Godot 3; open it in Godot 4 and save it")
        known, root, count = self._links(path, sections), None, 0
        copied: dict[int, SceneNode] = {}  # by identity, the nodes that no other scene shares
        for section in (each for each in sections if each.tag == "node"):
            heading, place = _linked(section.heading, known), f"{shown}: line {section.line}"
            name, parent = str(heading.get("name", "")), root
            for step in str(heading.get("parent", ".")).split("/"):
                if parent and step != ".":
                    # A node that a model's importer made may not be known here. It then stands at its parent.
                    child = parent.children.get(step) or SceneNode(step, "Node3D", place, is_imported=True)
                    parent.children[step] = parent = child if id(child) in copied else child.copy()
                    copied[id(parent)] = parent
            node, size = SceneNode(name, str(heading.get("type", "Node3D")), place), 1
            node.doubt = "its scene is loaded later, by a script" * ("instance_placeholder" in heading)
            if "instance" in heading:
                node, size = self._instance(heading["instance"], node)
            elif parent and "type" not in heading and name in parent.children:
                node = parent.children[name].copy()
            is_edit = "type" not in heading and "instance" not in heading
            if parent and (node.is_imported or parent.is_imported or (is_edit and name not in parent.children)):
                matters = (
                    _PHYSICAL & section.values.keys() if is_edit else node.type.endswith("Body3D") or node.scenes
                )
                node.doubt = "it changes a part of an imported model" if matters else node.doubt
                node.place = place
            node.values |= _linked(section.values, known)
            node.groups += tuple(map(str, heading["groups"])) if isinstance(heading.get("groups"), list) else ()
            if (count := count + size) > limits.BODIES:
                raise _FatalInstanceError(
                    f"{place}: with its instances, the scene has more nodes than the limit of {limits.BODIES:,}"
                )
            if parent:
                parent.children[name] = node
                if not is_edit and str(heading.get("index", "")).isdecimal():
                    *others, own = parent.children.items()
                    others.insert(min(int(heading["index"][:9]), len(others)), own)
                    parent.children = dict(others)
            root = root or node
        if root is None:
            raise InputError(f"{shown}: line 1: the scene has no node")
        return root, count

    def _instance(self, link: object, node: SceneNode) -> tuple[SceneNode, int]:
        path = link.path if isinstance(link, Resource) else None
        if path is None:
            self.doubts.skip(node.place, node.name, "its scene is not listed in the file", may_be_solid=True)
            return node, 1
        if path in self._opening or len(self._opening) > limits.NESTING:
            raise _FatalInstanceError(
                f"{node.place}: {path.name} is an instance of itself, or instances are nested too deep"
            )
        self._found.sources.append(path)
        try:
            if path.suffix.lower() not in (".tscn", ".glb", ".gltf"):
                raise InputError(f"{path.name} is not read as text")
            if not os.path.isfile(path):
                raise InputError(f"{path}: is missing, or is not an ordinary file")
            inner, size = self._scene(path, str(path))
        except _FatalInstanceError:
            raise
        except InputError as error:
            self.doubts.skip(node.place, node.name, str(error), may_be_solid=True, kind=path.suffix)
            inner, size = node, 1
        return replace(inner.copy(), name=node.name, place=node.place, scenes=(path.stem, *inner.scenes)), size


class _FatalInstanceError(InputError):
    """A fault of an instance that spoils the whole scene."""


def _id(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _linked(values: dict[str, Any], known: dict[tuple[str, str], Resource]) -> dict[str, Any]:
    def link(value: Any) -> Any:
        is_link = isinstance(value, Call) and value.name in ("ExtResource", "SubResource") and len(value.arguments)
        return known.get((value.name, _id(value.arguments[0]))) if is_link else value

    return {key: link(value) for key, value in values.items()}
