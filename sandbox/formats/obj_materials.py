"""Reads the plain colours of an OBJ file's materials."""

import contextlib
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.colours import from_linear
from sandbox.formats.files import read_linked_text
from sandbox.physics.body import Colour


def read_colours(library: Path) -> dict[str, Colour]:
    """Return the diffuse colour of each untextured material. A colour is not worth an error, so none is raised."""
    try:
        lines = read_linked_text(library).splitlines()
    except InputError:
        return {}
    colours = {}
    textured = set()
    material = ""
    for keyword, *words in filter(None, map(str.split, lines)):
        if keyword == "newmtl":
            material = " ".join(words)
        elif keyword == "map_Kd":
            textured.add(material)
        elif keyword == "Kd":
            with contextlib.suppress(ValueError):
                colours[material] = from_linear([float(word) for word in words[:3]])
    return {name: colour for name, colour in colours.items() if name not in textured}
