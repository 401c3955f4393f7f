"""Which body Godot's scene gives as its player, and how large that is."""

import json
from pathlib import Path

import pytest
from helpers.godot_games import change, needs_godot
from helpers.godot_shapes import copy_case

from sandbox.engine.project import Project
from sandbox.engine.reading import quiet, scene_dump

pytestmark = [needs_godot, pytest.mark.slow]


def test_a_path_that_names_no_body_falls_back_to_the_likeliest_player():
    project = Project.of(copy_case("ray-feet"), None)
    paths = ["World/Hero", "Step", "Coin", "Step", ""]
    players = [scene_dump(project, path, quiet)["player"] for path in paths]
    assert players == ["Player", "Step", "Player", "Step", "Player"]


@pytest.mark.parametrize(("length", "height"), [(0.3, 1.8), (0.8, 2.1)])
def test_a_ray_adds_no_width_and_adds_height_only_if_it_holds_the_body_up(length, height):
    scene = copy_case("ray-feet")
    change(scene, "length = 0.5", f"length = {length}")
    change(scene, "0, 0.95, 0)", "0, 1.25, 0)")
    change(scene, 'shape = SubResource("s2")', 'rotation = Vector3(0, 0.7, 0)\nshape = SubResource("s2")')
    dump = scene_dump(Project.of(scene, None), "", quiet)
    assert dump["size"] == pytest.approx([0.8, height, 0.8], abs=1e-3)
    assert dump["foot"] == pytest.approx([0, 2.15 - height, 0], abs=0.03)


def test_learn_finds_the_radius_of_a_capsule_with_a_ray_for_stairs(cli):
    status, _, errors = cli("learn", copy_case("ray-feet"), "-o", "game.json")
    assert status == 0, errors
    assert json.loads(Path("game.json").read_text())["player"]["radius"] == pytest.approx(0.4)
