"""Tells the levels in a folder from its other files, without running anything."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from sandbox.errors import InputError
from sandbox.formats.files import read_bytes, read_text
from sandbox.formats.loading import SCENES

GROUND_WORDS = re.compile(rb"StaticBody3D|GridMap|use_collision")  # One of these is in a scene that has ground.
_MODELS = (".obj", ".gltf", ".glb")
_RESOURCE = re.compile(r'^\[ext_resource .*path="res://([^"]*)".* id="([^"]*)"', re.MULTILINE)
_INSTANCE = re.compile(r'^\[node .*instance=ExtResource\("([^"]*)"\)', re.MULTILINE)
_ROOT = re.compile(r'^\[node name="[^"]*"(?: type="([^"]*)")?.*', re.MULTILINE)
_PROP_OR_MENU_ROOT = re.compile(r"Body3D$|^Area3D$|^Control$|Container$|^CanvasLayer$|2D$")


@dataclass(frozen=True)
class _SceneText:
    """What the text of a Godot scene shows."""

    parts: frozenset[str] = frozenset()  # the scenes and models that it instances or inherits
    names_ground: bool = True
    is_prop_or_menu: bool = False
    base: str = ""  # the scene that it inherits


def own_scenes(names: Iterable[str]) -> list[str]:
    """Return those of a project's files that are its own scenes, and not an add-on's or ignored by Godot."""
    names = list(names)
    ignored = ("addons/", *(name.removesuffix(".gdignore") for name in names if name.endswith("/.gdignore")))
    return sorted(name for name in names if name.endswith(SCENES) and not name.startswith(ignored))


def level_files(folder: Path, names: Sequence[str], has_models: bool) -> list[str]:
    """Return the maps and the native levels among a folder's files and, if `has_models`, the OBJ and glTF files."""
    levels = []
    for name in names:
        path = PurePosixPath(name)
        suffix = path.suffix.lower()
        if "autosave" in path.parts:  # TrenchBroom keeps its copies there.
            continue
        is_model = has_models and suffix in _MODELS
        if is_model or suffix == ".map" or (suffix == ".json" and _is_native_level(folder / name)):
            levels.append(name)
    return levels


def level_scenes(project: Path, names: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Return the scenes whose text shows ground and which are no part of another, and why each base is left out."""
    scenes = {name: _read_scene(project / name) for name in own_scenes(names) if name.endswith(".tscn")}
    parts = {part for scene in scenes.values() for part in scene.parts}
    with_ground = {name for name, scene in scenes.items() if scene.names_ground}
    with_ground |= {part for part in parts if part not in scenes}  # A model may bring its own.
    while holders := {name for name in scenes.keys() - with_ground if scenes[name].parts & with_ground}:
        with_ground |= holders
    levels = [name for name in sorted(scenes.keys() & (with_ground - parts)) if not scenes[name].is_prop_or_menu]
    bases = {scenes[name].base: f"{name} inherits it" for name in levels if scenes[name].base in scenes}
    return levels, bases


def _is_native_level(path: Path) -> bool:
    """Return whether a JSON file is a level. A damaged one counts if it names bodies, to be reported."""
    try:
        text = read_text(path)
    except InputError:
        return False
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return '"bodies"' in text and '"inputs"' not in text
    return isinstance(document, dict) and isinstance(document.get("bodies"), list)


def _read_scene(path: Path) -> _SceneText:
    """Skim a scene. One that cannot be read is taken for a level, so that it is reported."""
    try:
        data = read_bytes(path)
    except InputError:
        return _SceneText()
    text = data.decode("utf-8", "replace")
    files = {identity: name for name, identity in _RESOURCE.findall(text)}
    parts = frozenset(files[identity] for identity in _INSTANCE.findall(text) if identity in files)
    root = _ROOT.search(text)
    if root is None:
        return _SceneText()
    base = _INSTANCE.match(root[0])
    return _SceneText(
        parts=parts,
        names_ground=bool(GROUND_WORDS.search(data)),
        is_prop_or_menu=bool(_PROP_OR_MENU_ROOT.search(root[1] or "")),
        base=files.get(base[1], "") if base else "",
    )
