"""Learning a game, and verifying its routes, in real Godot."""

import json
import shutil
from pathlib import Path

import pytest
from helpers.godot_games import change, game, needs_godot
from helpers.scenes import DATA
from helpers.trial_games import verdicts, verify, whole_game

from sandbox import load_level
from sandbox.engine.learning import learn
from sandbox.engine.reading import EngineReader, quiet


@needs_godot
@pytest.mark.parametrize(
    ("name", "player", "jump", "speed", "air_jumps", "markers"),
    [("hopper", "Player", "ui_accept", 5, 0, 2), ("drifter", "Blob", "salta", 6, 1, 1)],
)
def test_two_commands_say_what_the_games_own_player_collects(cli, name, player, jump, speed, air_jumps, markers):
    scene = game(name)
    status, out, err = cli("learn", scene, "--json")
    assert status == 0, err
    learnt, settings = json.loads(out), load_level(scene, engine=EngineReader()).settings
    assert (learnt["player"], learnt["actions"]["jump"]) == (player, jump)
    assert settings.run_speed == pytest.approx(speed, rel=0.03)
    assert (settings.air_jumps, settings.dashes, settings.can_grab) == (air_jumps, 0, False)
    assert settings.height < settings.hand_height < 1.1 * settings.height
    assert all(abs(row["error"]) < 0.05 for row in learnt["measurements"] if "jump" in row["name"])
    status, out, _ = cli("verify", scene, "--json")
    assert (status, [marker["verified"] for marker in json.loads(out)["markers"]]) == (0, [True] * markers)


@pytest.mark.slow
@needs_godot
def test_a_player_that_coasts_stops_on_a_post_and_collects_a_cluster(cli):
    status, report = verify(cli, game("skater"))
    assert (status, list(verdicts(report).values())) == (0, [True] * 4)


@pytest.mark.slow
@needs_godot
def test_what_the_game_can_no_longer_reach_is_not_verified(cli):
    scene = game("hopper")
    cli("learn", scene)
    change(scene.parent / "player.gd", "TAKEOFF := 7.0", "TAKEOFF := 4.0")
    status, report = verify(cli, scene, seconds=3)
    low, high = report["markers"]
    assert (status, low["verified"], high["reachable"], high["verified"]) == (1, True, False, False)
    assert "came no nearer than" in high["failure"]


@pytest.mark.slow
@needs_godot
def test_learn_names_the_move_that_its_character_lacks_and_gives_each_portal_its_role(cli):
    scene = whole_game(1)[0].write()
    status, out, err = cli("learn", scene)
    assert status == 0, err
    assert "moves that Ledgelab's character lacks: jump with knack" in out
    level = load_level(scene, engine=EngineReader())
    assert level.settings.run_speed == pytest.approx(5, rel=0.03)  # No toggle was left on.
    finishes = {marker.source: marker.traits.finish for marker in level.markers}
    names = ("Near", "Across", "Key", "Locked", "Buried", "High", "Arch")
    assert finishes == {f"node {name}": name == "Arch" for name in names}


@needs_godot
def test_learning_again_keeps_what_was_set_by_hand(cli):
    scene = game("hopper")
    file = scene.with_name("ledgelab.game.json")
    file.write_text('{"player": {"run_speed": 3}, "roles": [{"name": "Shelf", "role": "hazard"}]}')
    for _ in range(2):
        assert "Your own run_speed is kept" in cli("learn", scene)[1]
    saved = json.loads(file.read_text())
    assert (saved["player"]["run_speed"], [rule["role"] for rule in saved["roles"]]) == (3, ["hazard", "marker"])


def second_level(first):
    """Write a level whose player is elsewhere, which has pears for apples, and a crate with the first's path."""
    for name in ("apple.tscn", "apple.gd"):
        text = first.with_name(name).read_text()
        first.with_name(name.replace("apple", "pear")).write_text(
            text.replace("apple", "pear").replace("Apple", "Pear")
        )
    text = first.read_text().replace("apple", "pear").replace('name="Player"', 'name="Hero"')
    text = text.replace('parent="Player"', 'parent="Hero"')
    text += '\n[node name="Player" type="StaticBody3D" parent="."]\nposition = Vector3(0, 0, 30)\n'
    text += '\n[node name="Shape" type="CollisionShape3D" parent="Player"]\nshape = SubResource("b")\n'
    second = first.with_name("second.tscn")
    second.write_text(text)
    return second


@pytest.mark.slow
@needs_godot
def test_two_levels_of_one_project_are_both_learnt_and_verified(cli):
    first = game("hopper")
    second = second_level(first)
    assert json.loads(cli("learn", first, "--json")[1])["player"] == "Player"
    assert json.loads(cli("learn", second, "--json")[1])["player"] == "Hero"
    for scene in (first, second):
        status, out, _ = cli("verify", scene, "--json")
        assert (status, [marker["verified"] for marker in json.loads(out)["markers"]]) == (0, [True, True])


@pytest.mark.slow
@needs_godot
@pytest.mark.parametrize("path", ["Nobody", "Player"])
def test_learn_says_when_the_users_path_is_not_the_player(cli, path):
    scene = second_level(game("hopper"))
    file = scene.with_name("ledgelab.game.json")
    file.write_text(json.dumps({"godot": {"player": path}}))
    status, out, err = cli("learn", scene)
    assert status == 0, err
    assert f"godot.player names '{path}', which is no player in res://second.tscn, so 'Hero' is used." in out
    assert json.loads(file.read_text())["godot"]["player"] == path


@pytest.mark.slow
@needs_godot
def test_an_edit_that_is_saved_while_learn_runs_is_kept():
    scene = game("hopper")
    file = scene.with_name("ledgelab.game.json")

    def save_an_edit(share):
        if share > 0.3:
            file.write_text('{"player": {"run_speed": 16}, "roles": [{"name": "Shelf", "role": "hazard"}]}')

    learnt = learn(scene, None, None, quiet, save_an_edit)
    saved = json.loads(file.read_text())
    assert (saved["player"]["run_speed"], [rule["role"] for rule in saved["roles"]]) == (16, ["hazard", "marker"])
    assert learnt.measurements[0].error == pytest.approx(11 / 5, rel=0.01)
    assert "bad fit to the game's in: running speed" in learnt.notes[0]


@pytest.mark.slow
@needs_godot
@pytest.mark.parametrize(("name", "setting"), [("tick-override", "run_speed"), ("ray-feet", "radius")])
def test_a_small_game_is_measured_rightly(cli, name, setting):
    cases = DATA / "godot-cases"
    expected = json.loads((cases / "expected.json").read_text())[name][setting]
    shutil.copytree(cases / name, name)
    status, out, err = cli("learn", Path(name, "level.tscn"), "--json")
    assert status == 0, err
    assert json.loads(out)["settings"][setting] == pytest.approx(expected, rel=0.02)


@pytest.mark.slow
@needs_godot
def test_verify_steers_the_real_player_when_the_game_file_names_another_body(cli):
    scene = second_level(game("hopper"))
    change(scene, "Vector3(0, 0, 30)", "Vector3(2, 0.2, -2)")
    released = DATA / "released" / "064d7f6" / "ledgelab.game.json"
    file = Path(shutil.copy(released, scene.parent))
    change(file, '"apple"', '"pear"')
    status, report = verify(cli, scene)
    assert (status, report["character"]["player"]) == (0, "Hero")
    assert verdicts(report) == {"Low": True, "High": True}


@pytest.mark.slow
@needs_godot
def test_each_level_opens_with_its_own_character_and_launch_pad(cli):
    first = game("hopper")
    first.with_name("pad.gd").write_text(
        "extends Area3D\n@export var power := 0.0\nfunc _ready() -> void:\n"
        "\tbody_entered.connect(func(body: Node) -> void: if body is CharacterBody3D: body.velocity.y = power)\n"
    )
    change(
        first,
        '[sub_resource type="Cap',
        '[ext_resource type="Script" path="res://pad.gd" id="4"]\n[sub_resource type="Cap',
    )
    first.write_text(
        first.read_text()
        + '[node name="Pad" type="Area3D" parent="."]\nposition = Vector3(2, 0.2, 2)\nscript = ExtResource("4")\n'
        + 'power = 10.0\n[node name="Shape" type="CollisionShape3D" parent="Pad"]\nshape = SubResource("b")\n'
    )
    second = second_level(first)
    change(second, "power = 10.0", "power = 20.0")
    change(second, "player.gd", "fast.gd")
    change(Path(shutil.copy(first.with_name("player.gd"), first.with_name("fast.gd"))), "5.0", "8.0")
    first.with_name("ledgelab.game.json").write_text('{"godot": {"player": "Hero"}}')
    for scene in (first, second):
        assert cli("learn", scene)[0] == 0
    levels = [load_level(scene, engine=EngineReader()) for scene in (first, second)]
    assert [level.settings.run_speed for level in levels] == pytest.approx([5, 8], rel=0.01)
    launches = [volume.effect.launch[1] for level in levels for volume in level.volumes]
    assert launches == pytest.approx([10, 20], rel=0.1)
    assert ["godot.player names 'Hero'" in warning for warning in levels[0].warnings] == [True]
    assert levels[1].warnings == ()
