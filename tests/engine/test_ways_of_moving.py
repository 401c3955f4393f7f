"""`verify` in real Godot, on levels that need more than a leap: walls, ladders, doors, lifts and ways back."""

import json

import pytest
from helpers.godot_games import change, needs_godot
from helpers.trial_games import (
    TrialGame,
    add_island,
    add_tower,
    add_vault,
    coins_taken_by,
    node_of,
    verdicts,
    verify,
    yard_game,
)

pytestmark = [needs_godot, pytest.mark.slow]


def assert_all_are_proved(cli, scene, *names):
    """Check that just these markers are listed and verified, and that the last one's proof plays blindly."""
    status, report = verify(cli, scene, seconds=40)
    assert (status, verdicts(report)) == (0, dict.fromkeys(names, True)), report["kinds"]
    (proof,) = (marker["proof"] for marker in report["markers"] if node_of(marker) == names[-1])
    assert names[-1] in coins_taken_by(scene, proof)
    return report


def evidence_for(report, name):
    (kind,) = (kind for kind in report["kinds"] if kind["name"] == name)
    return kind["role"], kind["evidence"]


def test_a_wall_is_climbed_by_a_player_that_can_and_by_no_other(cli):
    game = yard_game(knack="scale", seed=1)
    add_tower(game)
    assert_all_are_proved(cli, game.write(), "Near", "Top")
    game.knack = "none"
    assert verdicts(verify(cli, game.write("weaker"))[1]) == {"Near": True, "Top": False}


@pytest.mark.parametrize("seed", [2, 3])
def test_a_ladder_is_climbed(cli, seed):
    game = yard_game(seed=seed)
    add_tower(game)
    game.add_box("Ladder", (4.85, 3, 0), (0.3, 6, 1), "Area3D", "ladder")
    assert_all_are_proved(cli, game.write(), "Near", "Top")


def test_a_lift_that_waits_for_the_player_is_ridden(cli):
    game = yard_game(seed=4)
    add_tower(game)
    game.add_box("Lift", (3.9, 0.1, 0), (2, 0.2, 2), "AnimatableBody3D", "lift")
    report = assert_all_are_proved(cli, game.write(), "Near", "Top")
    assert "carries the player" in evidence_for(report, "lift")[1]


@pytest.mark.parametrize("goes_back", [False, True])
def test_a_lift_that_waits_for_a_button_is_ridden(cli, goes_back):
    game = yard_game(seed=16)
    add_tower(game)
    game.add_box("Lift", (3.9, 0.1, 0), (2, 0.2, 2), "AnimatableBody3D", "lift")
    game.shapes.append('[sub_resource type="BoxShape3D" id="Call"]\nsize = Vector3(1.8, 0.4, 1.8)')
    game.nodes[-1] += (
        '\n[node name="Call" type="Area3D" parent="Lift"]\nposition = Vector3(0, 0.3, 0)'
        '\n[node name="Shape" type="CollisionShape3D" parent="Lift/Call"]\nshape = SubResource("Call")'
    )
    scene = game.write()
    standing = "(collision.get_collider() == self and collision.get_normal().y > 0.9)"
    change(
        scene.with_name("lift.gd"), standing, '($Call.overlaps_body(player) and Input.is_action_pressed("knack"))'
    )
    if goes_back:  # A press at the top sends the player back down.
        moving = "\tif _has_started and _left > 0:"
        putting_back = (
            '\tif _left <= 0 and Input.is_action_just_pressed("knack"):\n\t\tplayer.position = Vector3.UP\n'
        )
        change(scene.with_name("lift.gd"), moving, putting_back + moving)
    report = assert_all_are_proved(cli, scene, "Near", "Top")
    assert evidence_for(report, "lift")[1].startswith("when knack was pressed, it carries the player")


@pytest.mark.parametrize("seed", [17, 18])
def test_a_gap_that_needs_a_boost_and_then_a_jump_is_crossed(cli, seed):
    game = yard_game(seed=seed)
    game.add_box("Runway", (11, -0.5, 0), (12, 1, 3))
    game.add_box("Booster", (11, 0.1, 0), (12, 0.2, 3), "Area3D", "booster")
    game.add_box("Island", (27.5, -0.5, 0), (8, 1, 8))
    game.add("Across", "coin", (29, 0.8, 2))
    assert_all_are_proved(cli, game.write(), "Near", "Across")


def test_a_ferry_that_is_back_when_a_watch_ends_makes_no_switch_of_other_things(cli):
    game = yard_game(seed=19)
    game.add_box("Ferry", (0, 3, -9), (2, 0.2, 2), "AnimatableBody3D", "ferry")
    game.add_box("Stone", (-3, 0.25, -3), (1, 0.5, 1), script="door")
    scene = game.write()
    change(scene.with_name("ferry.gd"), "cos(_seconds)", "cos(_seconds * TAU / 9.2)")
    report = assert_all_are_proved(cli, scene, "Near")
    assert "switch" not in {kind["role"] for kind in report["kinds"]}


def test_the_search_goes_on_after_something_has_taken_the_controls_away(cli):
    game = yard_game(seed=20)
    add_island(game, gap=2)
    game.add_box("Cutscene", (-3, 1, -3), (1, 2, 1), "Area3D", "hatch")
    game.add("High", "coin", (-3, 8, -3))
    game.add_box("FarIsland", (16.5, -0.5, 0), (5, 1, 5))
    game.add("Far", "coin", (17, 0.8, 0))
    scene = game.write()
    scene.with_name("hatch.gd").write_text(
        "extends Area3D\n"
        "func _physics_process(_delta):\n"
        '\tvar player = get_parent().get_node("Player")\n'
        "\tif overlaps_body(player):\n"
        "\t\tplayer.set_physics_process(false)\n"
    )
    assert verdicts(verify(cli, scene)[1]) == {"Near": True, "Across": True, "Far": True, "High": False}


def test_a_tunnel_is_crawled_through(cli):
    game = yard_game(knack="duck", seed=5)
    game.add_box("TunnelFloor", (9, -0.5, 0), (8, 1, 3))
    game.add_box("TunnelRoof", (9, 3.1, 0), (8, 4, 3))
    game.add("Deep", "coin", (11, 0.5, 0))
    assert_all_are_proved(cli, game.write(), "Near", "Deep")


def test_a_door_is_opened_with_its_button(cli):
    game = yard_game(seed=6)
    add_vault(game, door_script="door")
    status, report = verify(cli, game.write())
    assert (status, verdicts(report)) == (0, {"Near": True, "Locked": True})
    assert evidence_for(report, "door") == ("nothing", "it is a door, which opens with knack")


def test_an_exit_that_needs_a_button_is_a_finish(cli):
    game = yard_game(seed=7)
    game.add_box("Hatch", (-3, 1, -3), (1.5, 2, 1.5), "Area3D", "hatch")
    game.add_portal("Pit", (0, -9, 0), (200, 4, 200), "ash")
    status, report = verify(cli, game.write())
    assert (status, verdicts(report)) == (0, {"Near": True, "Hatch": True})
    assert evidence_for(report, "hatch")[1].startswith("when knack was pressed")


def test_a_jump_that_works_only_in_a_zone_is_used(cli):
    game = yard_game(seed=15)
    add_island(game, gap=6)
    game.add_box("Zone", (3.5, 0.5, 0), (3, 1, 3), "Area3D", "hatch")
    scene = game.write()
    leaving = 'get_tree().change_scene_to_file.call_deferred("res://dawn.tscn")'
    change(scene.with_name("hatch.gd"), leaving, 'get_parent().get_node("Player").velocity.y = 15')
    report = assert_all_are_proved(cli, scene, "Near", "Across")
    assert evidence_for(report, "hatch")[0] == "launch"


def test_what_kills_only_after_several_touches_is_a_death(cli):
    game = yard_game(seed=8)
    game.add_box("Thorns", (-3, 0.5, -3), (1, 1, 1), "Area3D", "thorns")
    status, report = verify(cli, game.write())
    assert status == 0
    assert evidence_for(report, "thorns") == (
        "death",
        "it hurts, and after several touches the level started again",
    )


def test_an_exit_that_wants_the_coins_of_two_side_islands_is_proved(cli):
    game = yard_game(seed=9)
    add_island(game, gap=2)
    game.add_box("OtherIsland", (-9.5, -0.5, 0), (5, 1, 5))
    game.add("Other", "coin", (-10, 0.8, 0))
    game.add_portal("Arch", (0, 1, -4), (1, 2, 1), "dawn")
    unsure_scene = game.write("no pit")  # Nothing then shows whether the exit's scene is a victory.
    game.add_portal("Pit", (0, -9, 0), (200, 4, 200), "ash")
    scene = game.write()
    for level in (scene, unsure_scene):
        change(
            level.with_name("portal.gd"),
            "is CharacterBody3D:",
            'is CharacterBody3D and (name == "Pit" or Game.coins == 3):',
        )
    status, report = verify(cli, scene)
    assert (status, verdicts(report)) == (0, dict.fromkeys(("Near", "Across", "Other", "Arch"), True))
    status, report = verify(cli, unsure_scene)
    assert (status, evidence_for(report, "portal")[0]) == (1, "unsure")


def test_a_key_on_a_side_island_is_brought_back_to_its_door(cli):
    game = yard_game(seed=10)
    add_island(game, gap=2)
    add_vault(game)
    scene = game.write()
    change(scene, "Vector3(3.5, 0.8, -3.5)", "Vector3(11, 0.8, 1.5)")
    assert_all_are_proved(cli, scene, "Near", "Across", "Key", "Locked")


def test_a_move_that_a_count_unlocks_is_found(cli):
    game = yard_game(knack="stilts", seed=11)
    game.add("Second", "coin", (-3, 0.8, -3))
    add_island(game)
    scene = game.write()
    change(scene.with_name("player.gd"), 'knack == "stilts"', 'Game.coins >= 2 and knack == "stilts"')
    assert_all_are_proved(cli, scene, "Near", "Second", "Across")


def test_posts_that_are_narrower_than_the_survey_are_stood_on(cli):
    game = TrialGame(seed=12)
    game.add_box("Post", (7.6, -0.5, 0), (0.3, 1, 0.3))
    add_island(game, gap=5.2)
    scene = game.write()
    change(scene, "Vector3(0, 0.95, 0)", "Vector3(7.6, 0.95, 0)")
    assert_all_are_proved(cli, scene, "Across")


@pytest.mark.parametrize(("knack", "needs_rest"), [("stilts", False), ("lunge", True)])
def test_a_player_that_awaits_is_given_time_to_come_to_rest(cli, knack, needs_rest):
    game = yard_game(knack=knack, seed=13)
    add_island(game, gap=4.6)
    report = assert_all_are_proved(cli, game.write(), "Near", "Across")
    assert report["restoring"]["error"] <= 0.01
    assert (report["restoring"]["rest"] > 0) == needs_rest


def test_a_player_with_the_ledge_grabber_hangs_and_climbs_and_learn_sees_that(cli):
    game = yard_game(seed=14)
    add_tower(game, height=2.7)
    scene = game.write()
    assert cli("addon", scene.parent)[0] == 0
    assert cli("edges", scene, "--engine", "-o", scene.with_name("ledges.tscn"))[0] == 0
    with open(scene.with_name("player.gd"), "a") as script:
        script.write("func _ready():\n\tadd_child(_grabber)\n")
        script.write("\tget_tree().current_scene.add_child.call_deferred(_ledges())\n")
        script.write('func _ledges():\n\tvar ledges = load("res://ledges.tscn").instantiate()\n')
        script.write("\tledges.top_level = true\n\treturn ledges\n")
        script.write('var _grabber = load("res://addons/ledgelab/ledge_grabber.gd").new()\n')
    grabbing = (
        '\tvar stick := Input.get_vector("west", "east", "north", "south")\n'
        '\tif _grabber.update(delta, Vector3(stick.x, 0, stick.y), Input.is_action_pressed("hop"), false):\n'
        "\t\tvelocity = Vector3.ZERO\n\t\treturn\n"
    )
    change(scene.with_name("player.gd"), "\tvelocity.y -= GRAVITY", f"{grabbing}\tvelocity.y -= GRAVITY")
    assert_all_are_proved(cli, scene, "Near", "Top")
    status, out, err = cli("learn", scene)
    assert status == 0, err
    assert "hangs from baked ledges" in out
    settings = json.loads(scene.with_name("ledgelab.game.json").read_text())["player"]
    assert settings["can_grab"]
    assert settings["hand_height"] == pytest.approx(1.9, abs=0.1)
