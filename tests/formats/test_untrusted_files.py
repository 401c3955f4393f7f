"""A level is somebody else's file: its names stay text, and the files that it names are read with care."""

import cProfile
import json
import os
import pstats
from pathlib import Path

import pytest
from helpers.files import brush, entity, write
from helpers.scenes import DATA, FLOOR

from sandbox import InputError, World, load_level

FORGED = "a\nFORGED 9 of 9 markers\x1b[2J\x9b\r\u202e"


@pytest.mark.parametrize(
    "words", ["reach --effort 0.05", "edges", "info", "check --ticks 50", "run --script s.json"]
)
def test_a_name_cannot_forge_a_line_or_drive_the_terminal(cli, words):
    wall = {"box": [1, 9, 9], "position": [0, 0, 0], "name": FORGED, "source": FORGED, "hazard": True}
    markers = [{"name": FORGED, "position": [0, 1, 0], "source": FORGED}]
    level = {"format": 1, "name": FORGED, "bodies": [FLOOR, wall, wall], "markers": markers}
    write("s.json", '{"format": 1, "inputs": [{"ticks": 90, "move": [1, 0]}]}')
    write("a.json", json.dumps(level | {"spawn": {"position": [-2, 0, 0]}}))
    _, out, _ = cli(*words.split(), "a.json")
    assert "a\\nFORGED" in out
    assert all(line.isprintable() and not line.startswith("FORGED") for line in out.split("\n"))


def test_an_error_is_one_printable_line(cli):
    status, _, err = cli(
        "edges", write("a.json", json.dumps({"format": 1, "bodies": [], "player": {"moves": {FORGED: "x"}}}))
    )
    assert status == 2
    assert "FORGED" in err
    assert err[:-1].isprintable()


@pytest.mark.parametrize("name", ["secret.txt", "secret.map", "valid.txt", "pipe.map", "folder.map", "absent.map"])
def test_an_external_map_is_an_ordinary_map_and_is_never_quoted(name):
    for secret in ("secret.txt", "secret.map"):
        write(secret, "hunter2 " + entity(brush()))
    write("valid.txt", entity(brush()))
    Path("folder.map").mkdir()
    if hasattr(os, "mkfifo"):
        os.mkfifo("pipe.map")
    level = load_level(write("a.map", entity(brush()) + entity(classname="misc_external_map", _external_map=name)))
    assert len(level.bodies) == 1
    assert "skipped misc_external_map" in level.warnings[0]
    assert "hunter" not in " ".join(level.warnings)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no pipes here")
def test_a_scene_that_names_pipes_does_not_hang():
    text = '[gd_scene format=3]\n[node name="A" type="StaticBody3D"]\n'
    for name in ("a.tres", "a.tscn", "a.glb"):
        os.mkfifo(name)
        text += f'[ext_resource path="{name}" id="{name}"]\n'
    text += '[node name="B" type="CollisionShape3D" parent="."]\nshape = ExtResource("a.tres")\n'
    text += "".join(f'[node name="{n[2:]}" parent="." instance=ExtResource("{n}")]\n' for n in ("a.tscn", "a.glb"))
    with pytest.raises(InputError, match="not an ordinary file; read the scene with --engine"):
        load_level(write("main.tscn", text))


def test_the_scale_holds_under_a_plain_node():
    level = load_level(DATA / "imports" / "scale_under_node.tscn", scale=2)
    assert [body.bounds() for body in level.bodies] == [(19, -1, -1, 21, 1, 1)] * 2


def test_a_skin_may_have_spare_bind_matrices():
    world = World(load_level(DATA / "imports" / "gltf_spare_bind_matrix.gltf").bodies)
    assert world.ray((0.3, 9, 0.2), (0, -1, 0), 20).point[1] == pytest.approx(2)


def test_the_work_of_loading_shapes_under_one_spinning_parent_grows_linearly():
    write("ledgelab.game.json", '{"roles": [{"name": "Wheel", "role": "mover", "spin": 30}]}')

    def calls(count):
        text = '[gd_scene format=3]\n[sub_resource type="BoxShape3D" id="B"]\n[node name="A" type="Node3D"]\n'
        text += '[node name="Wheel" type="StaticBody3D" parent="."]\n'
        shape = '[node name="C{}" type="CollisionShape3D" parent="Wheel"]\nshape = SubResource("B")\n'
        with cProfile.Profile() as profile:
            level = load_level(write("a.tscn", text + "".join(map(shape.format, range(count)))))
        assert len(level.bodies) == count
        return pstats.Stats(profile).total_calls

    assert calls(160) < 4.2 * calls(40)
