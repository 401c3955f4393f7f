"""Scenes whose floors were measured in Godot 4.6.3."""

import base64
import json
import struct
from pathlib import Path

import pytest
from helpers.godot_games import needs_godot
from helpers.godot_text import HEAD, body, opened
from helpers.scenes import DATA

from sandbox import Simulation, load_level
from sandbox.engine.reading import EngineReader
from sandbox.errors import NeedsEngine

READERS = DATA / "readers"
EXPECTED = json.loads((READERS / "expected.json").read_text())
SCENES = [name for name in EXPECTED if name.endswith(".tscn")]
# The node that each refusal names, and some words of its cause. Every other scene is read.
REFUSED = {
    "animated_platform.tscn": ("AnimationPlayer", "may move or change something solid"),
    "concave_down.tscn": ("CollisionShape3D", "faces all look down"),
    "csg_emptied.tscn": ("CSGBox3D2", "subtract or intersect"),
    "csg_first_op2.tscn": ("CSGBox3D", "subtract or intersect"),
    "csg_room_flip_faces.tscn": ("CSGBox3D", "faces are flipped"),
    "csg_sphere_fine.tscn": ("CSGSphere3D", "facets"),
    "csgmesh_hexagon.tscn": ("CSGMesh3D", "CylinderMesh"),
    "csgmesh_sphere_squashed.tscn": ("CSGMesh3D", "SphereMesh"),
    "gl_edit_disable.tscn": ("CollisionShape3D", "only Godot's importer makes"),
    "gl_omi.tscn": ("P", "physics body"),
    "gl_phys_box_sized.tscn": ("A", "import options"),
    "gl_phys_shape0.tscn": ("A", "import options"),
    "gl_phys_shape4.tscn": ("A", "import options"),
    "gl_phys_shape6.tscn": ("A", "import options"),
    "gl_single_root_edit.tscn": ("A", "importer"),
    "inst_child_index.tscn": ("Cut", "subtract or intersect"),
    "stale_path.tscn": ("Model", "is missing"),
}


def wrong_floors(level, name):
    space = Simulation(level).player.kcc.space
    wrong = []
    for x, z, y in EXPECTED[name]["floors"]:
        start = y + 1 if "room" in name else 9
        hit = space.ray((x, start, z), (0, -1, 0), 20)
        if (hit and hit.point[1]) != (None if y is None else pytest.approx(y, abs=0.05)):
            wrong.append((x, z, y, hit))
    return wrong


@pytest.mark.parametrize("name", [*(name for name in SCENES if name not in REFUSED), "gltf_spare_bind_matrix.gltf"])
def test_a_plain_scene_has_the_floors_that_godot_has(name):
    level = load_level(READERS / name)
    assert wrong_floors(level, name) == []
    assert not any("--engine" in warning for warning in level.warnings)


@pytest.mark.parametrize("name", REFUSED)
def test_a_scene_that_would_need_a_guess_is_refused(name):
    node, cause = REFUSED[name]
    with pytest.raises(NeedsEngine, match=rf"{name}: .*\b{node}: .*{cause}.*; read the scene with --engine$"):
        load_level(READERS / name)


def test_a_refusal_is_one_line_and_exits_2(cli):
    status, out, err = cli("edges", READERS / "csg_part.tscn")
    assert (status, out) == (2, "")
    assert "csg_part.tscn: line 9: Cut: only Godot can subtract" in err
    assert len(err.splitlines()) == 1


@needs_godot
@pytest.mark.slow
def test_the_engine_is_right():
    levels = {name: load_level(READERS / name, engine=EngineReader()) for name in SCENES}
    assert {name: wrong for name, level in levels.items() if (wrong := wrong_floors(level, name))} == {}
    sim = Simulation(levels["animated_platform.tscn"])
    (lift,) = sim.world.bodies.values()
    shifts = [sim.poses.state.transform_of(lift, at).position[0] - lift.transform.position[0] for at in (2, 4, 15)]
    assert shifts == pytest.approx([1.5, 3, 0.75], abs=0.05)


def test_angles_and_scales_are_read_as_godot_loads_them():
    more = "position = Vector3(1, 2, 3)\nrotation_degrees = Vector3(90, 90, 0)\nscale = Vector3(2, 4, 6)\n"
    assert opened(body("BoxShape3D", more=more)).bodies[0].bounds() == pytest.approx((-1, -1, 2, 3, 5, 4))


def test_warnings_of_one_kind_are_one_warning():
    text = body("BoxShape3D").replace(HEAD, HEAD + '[ext_resource type="ArrayMesh" path="res://a.obj" id="m"]\n')
    text += "".join(
        f'[node name="G{n}" type="MeshInstance3D" parent="."]\nmesh = ExtResource("m")\n' for n in range(40)
    )
    (warning,) = (warning for warning in opened(text).warnings if "spawn" not in warning)
    assert "skipped G0 and 39 more like it" in warning
    assert ".tres" not in warning


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("flags", "layout"), [(1 << 35 | 1 << 29, "4H"), (7, "3fII"), (1 << 35, "3f")])
def test_meshes_in_each_of_godots_layouts(flags, layout):
    top = 65535 if "H" in layout else 1
    rest = {"4H": (65535,), "3fII": (0xFF800001,) * 2, "3f": ()}[layout]
    data = b"".join(struct.pack(f"<{layout}", *point, *rest) for point in ((0, 0, 0), (top, 0, 0), (0, top, top)))
    surface = f'"aabb": AABB(0, 0, 0, 1, 1, 1), "format": {flags}, "vertex_count": 3, '
    surface += f'"vertex_data": PackedByteArray("{base64.b64encode(data).decode()}")'
    text = f'{HEAD}[sub_resource type="ArrayMesh" id="m"]\n_surfaces = [{{{surface}}}]\n'
    Path("ledgelab.game.json").write_text('{"roles": [{"name": "M", "role": "solid"}]}')
    level = opened(text + '[node name="M" type="MeshInstance3D"]\nmesh = SubResource("m")\n')
    assert level.bodies[0].bounds() == pytest.approx((0, 0, 0, 1, 1, 1))
