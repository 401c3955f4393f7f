"""Running our own small Godot games."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from sandbox.cli.main import main
from sandbox.physics.body import Mesh

GODOT = os.environ.get("GODOT") or shutil.which("godot") or shutil.which("godot4")
needs_godot = pytest.mark.skipif(not GODOT, reason="Godot was not found; set GODOT to run the tests that need it")


def game(name, folder="my game", imported=True):
    """A copy of one, and the path of its level. They hold nothing that needs importing."""
    shutil.copytree(Path(__file__).parent / "games" / name, folder)
    if imported:
        Path(folder, ".godot").mkdir()
        Path(folder, ".godot", "global_script_class_cache.cfg").write_text("list=[]\n")
    return Path(folder, "level.tscn")


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def scene_text(bodies):
    """A Godot scene with a body for each of ours."""
    shapes, nodes = ["[gd_scene format=3]"], ['[node name="Level" type="Node3D"]']
    for body in bodies:
        if isinstance(body.shape, Mesh):
            corners = [
                at
                for face in body.shape.faces
                for k in range(1, len(face) - 1)
                for at in (face[0], face[k + 1], face[k])
            ]
            kind, key, points = "Concave", "data", body.shape.points[corners].tolist()
        else:
            kind, key, points = "Convex", "points", body.shape.parts[0].vertices
        numbers = ", ".join(f"{value:.7f}" for point in points for value in body.transform.apply(point))
        shapes.append(
            f'[sub_resource type="{kind}PolygonShape3D" id="s{body.id}"]\n{key} = PackedVector3Array({numbers})'
        )
        nodes.append(f'[node name="B{body.id}" type="StaticBody3D" parent="."]')
        nodes.append(
            f'[node name="Shape" type="CollisionShape3D" parent="B{body.id}"]\nshape = SubResource("s{body.id}")'
        )
    return "\n".join(shapes + nodes) + "\n"


def grabber_traces(folder, runs, physics="GodotPhysics3D"):
    """Each run has `bodies`, a `start` and `controls`. A trace has rows of x, y, z, state and microseconds."""
    shutil.copytree(Path(__file__).parent / "games" / "hanger", folder)
    change(folder / "project.godot", "DEFAULT", physics)
    assert main(["addon", str(folder)]) == 0
    for number, run in enumerate(runs):
        (folder / f"{number}.tscn").write_text(scene_text(run.pop("bodies")))
        assert main(["edges", str(folder / f"{number}.tscn"), "-o", str(folder / f"{number}_ledges.tscn")]) == 0
        run |= {"scene": f"res://{number}.tscn", "ledges": f"res://{number}_ledges.tscn"}
    (folder / "runs.json").write_text(json.dumps(runs))
    words = [GODOT, "--headless", "--path", folder, "--fixed-fps", "60", "--quit-after", "99999", "-s", "runner.gd"]
    done = subprocess.run([*words, "--", "runs.json", "traces.json"], capture_output=True, text=True, timeout=200)
    assert "ERROR" not in done.stderr, done.stderr[:2000]
    return json.loads((folder / "traces.json").read_text())
