"""Scenes whose floors were measured in Godot 4.6.3."""

import base64
import json
import struct
from pathlib import Path

import pytest
from helpers.godot_games import needs_godot
from helpers.godot_text import HEAD, body, opened
from helpers.scenes import DATA

from sandbox import InputError, Simulation, load_level
from sandbox.engine.reading import EngineReader

READERS = DATA / "readers"
EXPECTED = json.loads((READERS / "expected.json").read_text())
SCENES = [name for name in EXPECTED if name.endswith(".tscn")]
RIGHT_AS_TEXT = [
    *(
        "layer_not_in_player_mask",
        "position_key",
        "process_disabled",
        "gl_phys_dup_nested",
        "gl_edit_move_numbered",
    ),
    *(
        "under_timer",
        "top_level_shape",
        "csg_first_op2",
        "csg_emptied",
        "inst_child_index",
        "box_flat",
        "convex_flat",
    ),
]


def wrong_floors(level, name):
    space, wrong = Simulation(level).player.kcc.space, []
    for x, z, y in EXPECTED[name]["floors"]:
        start = y + 1 if "room" in name else 9
        hit = space.ray((x, start, z), (0, -1, 0), 20)
        if (hit and hit.point[1]) != (None if y is None else pytest.approx(y, abs=0.05)):
            wrong.append((x, z, y, hit))
    return wrong


@pytest.mark.parametrize("name", [*SCENES, "gltf_spare_bind_matrix.gltf"])
def test_the_text_reader_is_right_or_says_that_it_needs_the_engine(name):
    try:
        level = load_level(READERS / name)
        wrong, said = wrong_floors(level, name), " ".join(level.warnings)
    except InputError as error:
        wrong, said = True, str(error)
    assert not wrong or ("--engine" in said and Path(name).stem not in RIGHT_AS_TEXT)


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
    (warning,) = (each for each in opened(text).warnings if "spawn" not in each)
    assert "skipped G0 and 39 more like it" in warning
    assert ".tres" not in warning


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("flags", "layout"), [(1 << 35 | 1 << 29, "4H"), (7, "3fII"), (1 << 35, "3f")])
def test_meshes_in_each_of_godots_layouts(flags, layout):
    top = 65535 if "H" in layout else 1
    rest = {"4H": (65535,), "3fII": (0xFF800001,) * 2, "3f": ()}[layout]
    data = b"".join(struct.pack(f"<{layout}", *each, *rest) for each in ((0, 0, 0), (top, 0, 0), (0, top, top)))
    surface = f'"aabb": AABB(0, 0, 0, 1, 1, 1), "format": {flags}, "vertex_count": 3, '
    surface += f'"vertex_data": PackedByteArray("{base64.b64encode(data).decode()}")'
    text = f'{HEAD}[sub_resource type="ArrayMesh" id="m"]\n_surfaces = [{{{surface}}}]\n'
    level = opened(text + '[node name="M" type="CSGMesh3D"]\nuse_collision = true\nmesh = SubResource("m")\n')
    assert level.bodies[0].bounds() == pytest.approx((0, 0, 0, 1, 1, 1))
