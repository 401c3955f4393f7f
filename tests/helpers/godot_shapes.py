"""Writes Godot scenes of randomly turned, scaled and mirrored shapes, and drops a real character on them."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np

from helpers.godot_games import GODOT
from helpers.scenes import DATA

ENGINES = ("GodotPhysics3D", "Jolt Physics")
DROP_HEIGHT = 8.0
SPACING = 25.0
_SHEET = "-2, 0, -2, 2, 0, -2, 2, 0, 2, -2, 0, -2, 2, 0, 2, -2, 0, 2"
_HEIGHTS = (
    "map_width = 4\nmap_depth = 4\nmap_data = PackedFloat32Array(0,0,0,{corner}, 0,0.2,0.1,0, 0,0.1,0.3,0, 0,0,0,0)"
)
SHAPES = {
    "box": ("BoxShape3D", "size = Vector3(3, 1, 2)"),
    "sphere": ("SphereShape3D", "radius = 1.2"),
    "capsule": ("CapsuleShape3D", "radius = 0.8\nheight = 2.6"),
    "cylinder": ("CylinderShape3D", "radius = 1.2\nheight = 1.5"),
    "hull": ("ConvexPolygonShape3D", "points = PackedVector3Array(-2,0,-2, 2,0,-2, 2,0,2, -2,0,2, 1,1,0, 0,-1,0)"),
    "sheet": ("ConcavePolygonShape3D", f"data = PackedVector3Array({_SHEET})"),
    "two_sided": ("ConcavePolygonShape3D", f"data = PackedVector3Array({_SHEET})\nbackface_collision = true"),
    "heights": ("HeightMapShape3D", _HEIGHTS.format(corner="0")),
    "holed": ("HeightMapShape3D", _HEIGHTS.format(corner="nan")),
}


def copy_case(name, engine=None, is_threaded=False):
    """Copy one of the small games, and return the path of its level."""
    folder = Path(shutil.copytree(DATA / "godot-cases" / name, name))
    settings = (folder / "project.godot").read_text()
    if engine:
        settings = settings.partition("[physics]")[0] + f'[physics]\n3d/physics_engine="{engine}"\n'
        settings += f"3d/run_on_separate_thread={json.dumps(is_threaded)}\n"
    (folder / "project.godot").write_text(settings)
    (folder / ".godot").mkdir()  # It holds nothing that needs importing.
    (folder / ".godot" / "global_script_class_cache.cfg").write_text("list=[]\n")
    return folder / "level.tscn"


def _turn(axis, angle):
    first, second = (index for index in range(3) if index != axis)
    basis = np.eye(3)
    basis[first, first] = basis[second, second] = np.cos(angle)
    basis[first, second] = np.sin(angle)
    basis[second, first] = -np.sin(angle)
    return basis


def _random_transform(rng, origin):
    yaw = rng.choice([0, np.pi / 2, rng.uniform(0, 6)])
    pitch = rng.choice([0, 0, np.pi, rng.uniform(-0.3, 0.3)])
    scale = np.ones(3) * rng.choice([1, rng.uniform(0.7, 1.4)])
    if rng.random() < 0.5:
        scale = np.array([rng.uniform(0.6, 1.7) for _ in range(3)])
    if rng.random() < 0.25:
        scale[rng.randrange(3)] *= -1
    basis = _turn(1, yaw) @ _turn(0, pitch) * scale
    return f"transform = Transform3D({', '.join(f'{value:.9f}' for value in (*basis.ravel(), *origin))})"


def write_shapes(scene, seed, kinds, count):
    """Write a scene with bodies of these kinds in turn. Return the kind and a point to drop at, for each drop."""
    rng = random.Random(seed)
    lines = ["[gd_scene format=3]"]
    for name, (shape_class, values) in SHAPES.items():
        lines += [f'[sub_resource type="{shape_class}" id="{name}"]', values]
    lines.append('[node name="Level" type="Node3D"]')
    drops = []
    for number in range(count):
        kind = kinds[number % len(kinds)]
        x = (number % 16 - 5) * SPACING + rng.random()
        z = (number // 16 - 3) * SPACING + rng.random()
        place = _random_transform(rng, (x, rng.uniform(-1, 1), z))
        if kind == "csg":
            lines += [f'[node name="B{number}" type="CSGBox3D" parent="."]', place]
            lines += ["use_collision = true", "size = Vector3(4, 1, 4)"]
        else:
            lines += [f'[node name="B{number}" type="StaticBody3D" parent="."]', place]
            lines += [f'[node name="Shape" type="CollisionShape3D" parent="B{number}"]']
            lines += [_random_transform(rng, (0, rng.uniform(-0.5, 0.5), 0)), f'shape = SubResource("{kind}")']
            if rng.random() < 0.3:
                lines += [f'[node name="Other" type="CollisionShape3D" parent="B{number}"]']
                lines += ["position = Vector3(8, 0, 0)", 'shape = SubResource("box")']
        drops.append((kind, (x + rng.uniform(-0.2, 0.2), DROP_HEIGHT, z + rng.uniform(-0.2, 0.2))))
    scene.write_text("\n".join(lines) + "\n")
    return drops


def heights_in_godot(scene, points):
    """Return the height at which a real capsule stops under each point, or None where it falls on."""
    folder = scene.parent.resolve()
    points_file = folder.parent / "points.json"
    heights_file = folder.parent / "heights.json"
    points_file.write_text(json.dumps(points))
    words = [GODOT, "--headless", "--path", folder, "--fixed-fps", "60", "--log-file", folder.parent / "godot.log"]
    words += ["-s", DATA / "games" / "dropper" / "drop.gd"]
    words += ["--", f"res://{scene.name}", points_file, heights_file]
    subprocess.run(words, check=True, capture_output=True, timeout=200)
    return json.loads(heights_file.read_text())
