"""A glTF model as Godot's importer makes it, as far as its usual options go."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.formats.files import read_text
from sandbox.formats.gltf.reader import GltfNode, read_nodes, suffix_of, without_suffix
from sandbox.formats.godot.nodes import SceneNode
from sandbox.formats.godot.syntax import parse_sections
from sandbox.formats.imported import ImportedScene

_NOT_IN_NAMES = re.compile(r'[.:@/"%]')
_ANY_HINT = re.compile(r"\$(conv)?col|[-_](rigid|vehicle)[\d._ ]*$", re.IGNORECASE)
_OPTIONS = "it has import options that may change its colliders"
# The values of each option that are read as Godot reads them.
_PLAIN: dict[str, tuple[object, ...]] = {
    "nodes/root_type": ("", "Node3D"),
    "nodes/apply_root_scale": (True,),
    "nodes/use_name_suffixes": (True,),
    "nodes/use_node_type_suffixes": (True,),
    "import_script/path": ("",),
    "import/skip_import": (False,),
    "physics/body_type": (0,),
    "physics/shape_type": (1, 2, 7),
    "physics/layer": (1,),
}


def read_model(path: Path, found: ImportedScene) -> tuple[SceneNode, int]:
    """With the count of its nodes."""
    beside = path.with_name(path.name + ".import")
    found.sources.append(beside)
    sections = parse_sections(read_text(beside), str(beside)) if os.path.isfile(beside) else []
    settings = next((each.values for each in sections if each.tag == "params"), {})
    size = settings.get("nodes/root_scale")
    scaling = np.diag([size, size, size, 1.0]) if isinstance(size, float) else np.eye(4)
    root = SceneNode(path.stem, "Node3D", str(path), doubt=_OPTIONS * _is_unusual(settings))
    made, parts = list[tuple[SceneNode, str]](), read_nodes(path, found)
    for each, name in zip(parts, _names(parts, root.name)):
        hint = suffix_of(each.name, "-$_")
        parent, above = (root, "") if each.parent is None else made[each.parent]
        local = np.linalg.pinv(np.nan_to_num(each.world)) @ each.local if each.skinned else each.local
        values: dict[str, Any] = {"transform": scaling @ local if each.parent is None else local, **each.extras}
        own = _at(settings, "_subresources", "nodes", f"PATH:{above}{name}")
        doubt = _OPTIONS if _is_unusual(own) else "Godot's importer may give it physics" * _has_hint(each, hint)
        if _at(own, "generate/physics") is True and not _at(own, "physics/body_type"):
            hint = "convcol" if _at(own, "physics/shape_type") == 1 else "col"
        node = SceneNode(name, "MeshInstance3D" if each.meshes else "Node3D", str(path), values, meshes=each.meshes)
        node.hint, node.is_imported, node.doubt = hint, True, doubt
        made.append((node, f"{above}{name}/"))
        if hint not in ("noimp", "navmesh"):
            parent.children[name + "'" * (name in parent.children)] = node
    return root, len(made) + 1


def _names(parts: list[GltfNode], root: str) -> list[str]:
    """They are made unique across the whole model, in the file's order, before the hints are taken off."""
    taken, twins, names = set[str](), Counter[str](), [""] * len(parts)
    for at, each in sorted(enumerate(parts), key=lambda pair: pair[1].number):
        name = stem = _NOT_IN_NAMES.sub("_", each.name)
        while name in taken or (each.parent is None and name == root):
            twins[stem] += 1
            name = f"{stem}{twins[stem] + 1}"
        taken.add(name)
        names[at] = without_suffix(name)
    return names


def _has_hint(node: GltfNode, read: str) -> bool:
    """Whether it asks for physics in a way that is not read here."""
    asks = _ANY_HINT.search(node.name) or "col" in suffix_of(node.mesh_name, "-$_")
    return bool(
        ("col" in read and not node.meshes) or (asks and not read) or any("physics" in e for e in node.extensions)
    )


def _is_unusual(options: object) -> bool:
    return isinstance(options, dict) and any(
        options.get(key, usual[0]) not in usual for key, usual in _PLAIN.items()
    )


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
