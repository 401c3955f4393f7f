"""Whatever the text reader keeps of CSG and of the importer gives the floors that Godot itself gives."""

import json
import random
from pathlib import Path

import pytest
from helpers.godot_games import needs_godot
from helpers.godot_text import HEAD
from helpers.scenes import DATA

from sandbox import load_level
from sandbox.engine.reading import EngineReader
from sandbox.physics.world import World

SPACING = 10
CSG = [
    ("CSGBox3D", "size = Vector3(3, 1, 2)"),
    ("CSGCylinder3D", "radius = 2.0\nsides = 5"),
    ("CSGCylinder3D", "radius = 2.0\ncone = true"),
    ("CSGPolygon3D", "polygon = PackedVector2Array(0, 0, 0, 2, 1, 1, 2, 2, 2, 0)\ndepth = 2.0"),
    ("CSGMesh3D", 'mesh = SubResource("prism")'),
]
# Each model's nodes, and its import options. Its second mesh is a step, which differs from its hull.
MODELS = [
    ([{"name": "A_col", "mesh": 1}], ""),
    ([{"name": "A-convcolonly.002", "mesh": 1}], ""),
    ([{"name": "A-colonly", "mesh": 1, "translation": [0.5, 0.5, 0]}], "nodes/root_scale=0.7"),
    ([{"name": "A-navmesh", "mesh": 0, "children": [1]}, {"name": "B-col", "mesh": 1}], ""),
    ([{"name": "A-col", "children": [1]}, {"name": "B-convcol", "mesh": 1}], ""),
    ([{"name": "A", "mesh": 1}], '_subresources={"nodes": {"PATH:A": {"generate/physics": true}}}'),
    (
        [{"name": "A", "mesh": 1}],
        '_subresources={"nodes": {"PATH:A": {"generate/physics": true, "physics/shape_type": 1}}}',
    ),
]


def placed(rng, slot):
    angles = ", ".join(f"{rng.uniform(-0.5, 0.5):.3f}" for _ in range(3))
    return f"position = Vector3({slot * SPACING}, 0, 0)\nrotation = Vector3({angles})\n"


def write_model(name, nodes, options):
    model = json.loads((DATA / "readers" / "m_two.gltf").read_text())
    model["nodes"] = nodes
    model["scenes"] = [{"nodes": [0]}]
    Path(name).write_text(json.dumps(model))
    Path(f"{name}.import").write_text(f'[remap]\nimporter="scene"\nimporter_version=1\n[params]\n{options}\n')


def floor_at(world, x, z):
    hit = world.ray((x, 9, z), (0, -1, 0), 20)
    return hit.point[1] if hit else None


@needs_godot
@pytest.mark.slow
def test_joined_csg_and_plain_colliders_are_as_godot_has_them():
    rng = random.Random(1)
    Path("project.godot").write_text("config_version=5\n")
    resources = ""
    nodes = '[node name="Level" type="Node3D"]\n'
    for slot, (gltf_nodes, options) in enumerate(MODELS):
        write_model(f"m{slot}.gltf", gltf_nodes, options)
        resources += f'[ext_resource type="PackedScene" path="res://m{slot}.gltf" id="{slot}"]\n'
        nodes += f'[node name="N{slot}" parent="." instance=ExtResource("{slot}")]\n{placed(rng, slot)}'
    resources += '[sub_resource type="PrismMesh" id="prism"]\nsize = Vector3(3, 2, 2)\nleft_to_right = 0.2\n'
    for slot, (kind, values) in enumerate(CSG, len(MODELS)):
        nodes += (
            f'[node name="N{slot}" type="{kind}" parent="."]\nuse_collision = true\n{values}\n{placed(rng, slot)}'
        )
        nodes += f'[node name="Joined" type="CSGBox3D" parent="N{slot}"]\nposition = Vector3(1, 0.4, 1)\n'
        nodes += (
            f'[node name="Hidden" type="CSGBox3D" parent="N{slot}"]\nvisible = false\nsize = Vector3(5, 5, 5)\n'
        )
    Path("a.tscn").write_text(HEAD + resources + nodes)
    as_text = World(load_level("a.tscn").bodies)
    in_godot = World(load_level("a.tscn", engine=EngineReader()).bodies)
    for slot in range(len(MODELS) + len(CSG)):
        points = [(slot * SPACING + rng.uniform(-2.5, 2.5), rng.uniform(-2.5, 2.5)) for _ in range(100)]
        floors = [floor_at(in_godot, x, z) for x, z in points]
        assert any(floors), slot
        assert [floor_at(as_text, x, z) for x, z in points] == pytest.approx(floors, abs=0.01), slot
