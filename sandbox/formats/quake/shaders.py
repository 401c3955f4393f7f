"""Reads what a Quake 3 game's shader scripts say about collision."""

import re
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.files import read_text
from sandbox.formats.imported import ImportedScene

SurfaceParms = dict[str, set[str]]  # the `surfaceparm` words of each shader, by its name as a map writes it

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TOKEN = re.compile(r"[{}]|[^\s{}]+")


def read_surface_parms(map_path: Path, scene: ImportedScene) -> SurfaceParms:
    """Read the scripts in the `scripts` folder beside the `maps` folder that holds a map, if it is in one."""
    maps = next((folder for folder in map_path.absolute().parents if folder.name.lower() == "maps"), None)
    if maps is None:
        return {}
    parms: SurfaceParms = {}
    for script in sorted((maps.parent / "scripts").glob("*.shader")):
        if not script.is_file():
            continue
        scene.sources.append(script)
        try:
            parms = _parse(read_text(script)) | parms
        except InputError as error:
            scene.warnings.append(f"{error}; patches with its shaders are taken as solid")
    return parms


def _parse(text: str) -> SurfaceParms:
    parms: SurfaceParms = {}
    name = ""
    previous = ""
    depth = 0
    for token in _TOKEN.findall(_COMMENT.sub(" ", text).lower()):
        if token == "{":
            depth += 1
        elif token == "}":
            depth = max(depth - 1, 0)
        elif depth == 0:
            name = token.removeprefix("textures/")
            parms.setdefault(name, set())
        elif depth == 1 and previous == "surfaceparm" and name:
            parms[name].add(token)
        previous = token
    return parms
