"""Small files in other programs' formats."""

import base64
import json
import struct
from pathlib import Path

DIALECTS = {
    "standard": "{points} {texture} 0 0 0 1 1",
    "valve": "{points} {texture} [ 1 0 0 0 ] [ 0 -1 0 0 ] 0 1 1",
    "quake2": "{points} {texture} 0 0 0 1 1 {flags}",
    "quake2 valve": "{points} {texture} [ 1 0 0 0 ] [ 0 -1 0 0 ] 0 1 1 {flags}",
    "primitives": "{points} ( ( 0.03 0 0 ) ( 0 0.03 0 ) ) {texture} {flags}",
}
PATCH = (
    "{\npatchDef2\n{\n{curve\n( 3 3 0 0 0 )\n(\n"
    + "( ( 0 0 0 0 0 ) ( 1 0 0 0 0 ) ( 2 0 0 0 0 ) )\n" * 3
    + ")\n}\n}\n"
)
CUBE = [(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)]
CUBE_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def write(name, content):
    """Write text or bytes to a file, and return its path."""
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def brush(low=(0, 0, -32), high=(64, 96, 0), texture="stone", dialect="standard", flags="0 0 0"):
    """Return a box as a brush of a .map."""
    corners = [[(low, high)[side][axis] for axis, side in enumerate(corner)] for corner in CUBE]
    points = (" ".join("( {} {} {} )".format(*corners[i]) for i in face[2::-1]) for face in CUBE_FACES)
    faces = "".join(DIALECTS[dialect].format(points=plane, texture=texture, flags=flags) + "\n" for plane in points)
    return f"{{\nbrushDef\n{{\n{faces}}}\n}}\n" if dialect == "primitives" else f"{{\n{faces}}}\n"


def entity(*blocks, classname="worldspawn", **properties):
    """Return an entity of a .map, which holds these brushes or patches."""
    pairs = "".join(f'"{key}" "{value}"\n' for key, value in {"classname": classname, **properties}.items())
    return "{\n" + pairs + "".join(blocks) + "}\n"


def obj(vertices, faces, name="thing", first=1):
    """Return an OBJ object. `first` is the number that its first vertex has in the file."""
    lines = [f"o {name}", *("v {} {} {}".format(*vertex) for vertex in vertices)]
    return "\n".join(lines + ["f " + " ".join(str(first + i) for i in face) for face in faces]) + "\n"


def gltf(nodes=({"mesh": 0, "name": "cube"},), vertices=CUBE, indices=None, mode=4):
    """Return a glTF document and its buffer. It has a material whose texture is missing."""
    indices = indices or [i for a, b, c, d in CUBE_FACES for i in (a, b, c, a, c, d)]
    points = struct.pack(f"<{3 * len(vertices)}f", *(value for vertex in vertices for value in vertex))
    data = points + struct.pack(f"<{len(indices)}H", *indices)
    document = {
        "asset": {"version": "2.0"},
        "nodes": list(nodes),
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": mode, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "missing.png"}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": len(vertices), "type": "VEC3"},
            {"bufferView": 1, "componentType": 5123, "count": len(indices), "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": len(points)},
            {"buffer": 0, "byteOffset": len(points), "byteLength": 2 * len(indices)},
        ],
        "buffers": [{"byteLength": len(data)}],
    }
    return document, data


def embedded(document, data, uri=None):
    """Return glTF text with the buffer inside it, or else at `uri`."""
    uri = uri or "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    return json.dumps({**document, "buffers": [{"byteLength": len(data), "uri": uri}]})
