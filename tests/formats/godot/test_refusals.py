"""The text reader refuses a scene where it would have to guess at a solid, and only there."""

import json
from pathlib import Path

import pytest
from helpers.godot_text import HEAD, body, opened
from helpers.scenes import DATA

from sandbox.errors import NeedsEngine

FLOOR = body("BoxShape3D")
PLAYER = '[node name="Player" type="CharacterBody3D" parent="."]\n'
CSG = '[node name="X" type="{}" parent="."]\nuse_collision = true\n'
CUT = CSG.format("CSGBox3D") + '[node name="X" type="CSGBox3D" parent="X"]\noperation = {}\n'
SHEAR = "transform = Transform3D(1, 0.5, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0)\n"


def with_resource(text, path):
    return text.replace(HEAD, f'{HEAD}[ext_resource path="res://{path}" id="r"]\n')


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        (CUT.format(1), "subtract or intersect"),
        (CUT.format(2), "subtract or intersect"),
        (CSG.format("CSGTorus3D"), "facets"),
        (CSG.format("CSGCylinder3D") + "sides = 65\n", "facets"),
        (CSG.format("CSGPolygon3D") + "mode = 1\n", "spin"),
        (CSG.format("CSGBox3D") + "scale = Vector3(-1, 1, 1)\n", "mirrored"),
        (CSG.format("CSGBox3D") + "position = Vector3(1, 2)\n", "cannot be placed"),
        ('[node name="X" type="GridMap" parent="."]\n', "GridMap"),
        ('[node name="X" type="RigidBody3D" parent="."]\n', "rigid body"),
        ('[node name="X" type="RemoteTransform3D" parent="."]\nremote_path = NodePath("..")\n', "may move"),
        ('[node name="X" type="CollisionShape3D" parent="."]\nshape = ExtResource("r")\n', "a .res file"),
        ('[node name="X" parent="." instance=ExtResource("r")]\n', "not read as text"),
        ('[node name="X" parent="." instance=ExtResource("unlisted")]\n', "not listed"),
    ],
)
def test_one_unknown_solid_refuses_a_scene_that_has_others(nodes, cause):
    with pytest.raises(NeedsEngine, match=rf"^a.tscn: line \d+: X: .*{cause}.*--engine$"):
        opened(with_resource(FLOOR, "x.res") + nodes)


@pytest.mark.parametrize(
    "nodes",
    [
        CUT.format(2).replace("true", "false"),
        CUT.format(2).replace("true", "true\ncollision_layer = 2") + PLAYER,
        '[node name="X" type="GridMap" parent="."]\ncollision_layer = 0\n',
        '[node name="X" type="RigidBody3D" parent="."]\ncollision_layer = 4\n' + PLAYER,
        '[node name="Player" type="RigidBody3D" parent="."]\n',
        PLAYER + '[node name="X" parent="Player" instance=ExtResource("r")]\n',
        '[node name="X" type="MeshInstance3D" parent="."]\nmesh = ExtResource("r")\n',
    ],
)
def test_what_cannot_block_the_player_refuses_nothing(nodes):
    assert len(opened(with_resource(FLOOR, "x.res") + nodes).bodies) == 1


def test_an_unread_mesh_is_refused_if_a_rule_makes_it_solid():
    text = (
        with_resource(FLOOR, "x.obj")
        + '[node name="X" type="MeshInstance3D" parent="."]\nmesh = ExtResource("r")\n'
    )
    Path("ledgelab.game.json").write_text('{"roles": [{"name": "Body", "role": "solid"}]}')
    assert len(opened(text).bodies) == 1
    Path("ledgelab.game.json").write_text('{"roles": [{"name": "X", "role": "solid"}]}')
    with pytest.raises(NeedsEngine, match="X: a rule makes it a body"):
        opened(text)


def test_scales_that_depend_on_the_physics_engine_are_refused():
    with pytest.raises(NeedsEngine, match="unevenly scaled"):
        opened(body("SphereShape3D", more="scale = Vector3(1, 2, 1)\n"))
    assert opened(body("CylinderShape3D", more="scale = Vector3(1, 2, 1)\n")).bodies
    with pytest.raises(NeedsEngine, match="sheared"):
        opened(body("BoxShape3D", more=SHEAR))
    hull = body("ConvexPolygonShape3D", "points = PackedVector3Array(0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3)", SHEAR)
    assert opened(hull).bodies
    Path("project.godot").write_text('[physics]\n3d/physics_engine="Jolt Physics"\n')
    with pytest.raises(NeedsEngine, match="sheared"):
        opened(hull)


def test_an_animation_is_refused_only_if_it_plays_and_moves_a_solid():
    text = (
        DATA / "readers" / "animated_platform.tscn"
    ).read_text() + '[node name="Lamp" type="Node3D" parent="."]\n'
    assert opened(text.replace("Lift:position", "Lamp:position")).bodies
    assert "a script may move it" in opened(text.replace('autoplay = &"move"', "")).warnings[0]
    tree = '[node name="Tree" type="AnimationTree" parent="."]\nanim_player = NodePath("../AnimationPlayer")\n'
    for moving in (
        text.replace("Lift:position", "Lift/CollisionShape3D:disabled"),
        text.replace("Lift:position", ".:rotation"),
        text.replace('autoplay = &"move"', "") + tree,
    ):
        with pytest.raises(NeedsEngine, match="may move or change"):
            opened(moving)


def test_a_script_is_only_a_warning():
    level = opened(with_resource(body("BoxShape3D", more='script = ExtResource("r")\n'), "x.gd"))
    assert len(level.bodies) == 1
    assert "Body: its script may build, move or remove what is solid" in level.warnings[0]


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        (["A-rigid"], "", "physics body"),
        (["A-col", "B"], "", "shares its mesh"),
        (["A-col", "B-convcol"], "", "shares its mesh"),
        (["A"], 'import_script/path="res://x.gd"', "import script"),
        (["A"], 'nodes/root_type="Crate"', "may be a body"),
        (["A-col"], "nodes/apply_root_scale=false\nnodes/root_scale=2.0", "root scale"),
        (["A"], '_subresources={"nodes": {"PATH:Rig/A": {"generate/physics": true}}}', "PATH:Rig/A"),
    ],
)
def test_what_only_the_importer_can_make_is_refused(names, options, cause):
    model = json.loads((DATA / "readers" / "m_two.gltf").read_text())
    model["nodes"] = [{"name": name, "mesh": 0} for name in names]
    model["scenes"] = [{"nodes": list(range(len(names)))}]
    Path("m.gltf").write_text(json.dumps(model))
    Path("m.gltf.import").write_text(f"[params]\n{options}\n")
    with pytest.raises(NeedsEngine, match=cause):
        opened(with_resource(FLOOR, "m.gltf") + '[node name="M" parent="." instance=ExtResource("r")]\n')
