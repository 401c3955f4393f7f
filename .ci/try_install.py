"""Use an installed `ledgelab` from an empty folder, on every format that it reads and writes."""

import base64
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

SQUARE = [(0, 0, 0), (0, 0, 4), (4, 0, 4), (4, 0, 0)]


def write_samples(folder: Path) -> None:
    """Write one square as an OBJ, a glTF and a GLB file, and a short script."""
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in SQUARE)
    (folder / "square.obj").write_text(vertices + "f 1 2 3 4\n")
    data = b"".join(struct.pack("<3f", *SQUARE[index]) for index in (0, 1, 2, 0, 2, 3))
    scene = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
    }
    embedded = {"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}
    (folder / "square.gltf").write_text(json.dumps({**scene, "buffers": [embedded]}))
    (folder / "square.glb").write_bytes(pack_glb({**scene, "buffers": [{"byteLength": len(data)}]}, data))
    (folder / "script.json").write_text('{"format": 1, "inputs": [{"ticks": 30, "move": [1, 0]}]}')


def pack_glb(scene: dict[str, object], data: bytes) -> bytes:
    """Return a GLB file that holds a glTF document and its one buffer."""
    text = json.dumps(scene).encode()
    text += b" " * (-len(text) % 4)  # A chunk's length is a multiple of four.
    json_chunk = struct.pack("<I4s", len(text), b"JSON") + text
    binary_chunk = struct.pack("<I4s", len(data), b"BIN") + data
    header = struct.pack("<4sII", b"glTF", 2, 12 + len(json_chunk) + len(binary_chunk))
    return header + json_chunk + binary_chunk


def main(programs: Path, folder: Path) -> None:
    """Run the commands that are installed in `programs`, working in `folder`, and raise if any fails."""

    def run(program: str, *words: str) -> str:
        return subprocess.check_output([programs / program, *words], cwd=folder, text=True)

    write_samples(folder)
    for level in ("square.obj", "square.gltf", "square.glb"):
        assert len(json.loads(run("ledgelab", "edges", level, "--json"))["edges"]) == 4, level
    for level in ("yard", "gallery", "climb", "keep"):
        run("ledgelab", "convert", level, "-o", "copy.json")
        assert json.loads(run("ledgelab", "edges", "copy.json", "--json"))["edges"], level
    for name in ("out.json", "out.csv", "out.obj", "out.gltf", "out.glb"):
        run("ledgelab", "edges", "keep", "-o", name)
        assert (folder / name).stat().st_size, name
    run("ledgelab", "run", "yard", "--script", "script.json", "-o", "recording.json")
    run("ledgelab", "replay", "recording.json")
    run("ledgelab", "check", "keep", "--ticks", "1000", "--jobs", "2")
    run("ledgelab", "reach", "keep")
    run("ledgelab", "shot", "yard", "-o", "yard.png")
    assert (folder / "yard.png").read_bytes().startswith(b"\x89PNG")
    typed = "import sandbox, sys, os; print('pygame' in sys.modules, 'py.typed' in os.listdir(sandbox.__path__[0]))"
    assert run("python", "-c", typed).split() == ["False", "True"]
    print("the installed package works on every format")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        main(Path(sys.argv[1]), Path(empty))
