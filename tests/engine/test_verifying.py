"""`verify` in real Godot, with no `learn`, on small games whose right answers are known."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.godot_games import change, files_in, needs_godot, on_posix
from helpers.godot_shapes import copy_case
from helpers.scenes import DATA, ROOT
from helpers.trial_games import (
    TrialGame,
    add_island,
    coins_taken_by,
    node_of,
    verdicts,
    verify,
    whole_game,
    write_game_file,
    yard_game,
)

pytestmark = [needs_godot, pytest.mark.slow]
CASES = json.loads((DATA / "godot-cases" / "expected.json").read_text())


def roles_in(report):
    return sorted((kind["name"], kind["role"]) for kind in report["kinds"])


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.keys() & {"verified", "never"}])
def test_the_cases(cli, name):
    case = CASES[name]
    scene = copy_case(name)
    before = files_in(scene.parent)
    status, out, err = cli("verify", scene, "--json", "--seconds", 8 if "never" in case else 60)
    assert files_in(scene.parent) == before
    assert status == (1 if "never" in case else 0), err
    answers = dict.fromkeys(case.get("verified", ()), True) | dict.fromkeys(case.get("never", ()), False)
    assert {Path(node).name: verdict for node, verdict in verdicts(json.loads(out)).items()} == answers


@pytest.mark.parametrize("seed", range(3))
def test_a_generated_game_is_answered_rightly_and_its_proofs_play_blindly(cli, seed):
    game, answers = whole_game(seed)
    scene = game.write()
    status, report = verify(cli, scene, "--seed", seed + 5, seconds=30)
    assert roles_in(report) == [
        ("coin", "collectable"),
        ("key", "collectable"),
        ("portal", "death"),
        ("portal", "finish"),
        ("sign", "nothing"),
    ]
    assert (status, verdicts(report), report["errors"]) == (1, answers, [])
    markers = {node_of(marker): marker for marker in report["markers"]}
    assert "inside something solid" in markers["Buried"]["failure"]
    assert markers["High"]["proof"] is None
    for coin in ("Across", "Locked"):
        assert coin in coins_taken_by(scene, markers[coin]["proof"])


@pytest.mark.parametrize("opens_paused", [False, True])
def test_an_ignored_action_is_never_pressed(cli, tmp_path, opens_paused):
    game = yard_game(knack="stilts")
    add_island(game)
    scene = game.write()
    pressed = tmp_path / "pressed"
    with open(scene.with_name("game.gd"), "a") as script:
        script.write('func _input(event):\n\tif event.is_action_pressed("knack"):\n')
        script.write(f"\t\tFileAccess.open({json.dumps(str(pressed))}, FileAccess.WRITE)\n")
        script.write('\tif event.is_action_pressed("ui_cancel"):\n\t\tget_tree().paused = false\n')
        script.write("func _ready():\n\tprocess_mode = PROCESS_MODE_ALWAYS\n")
    if opens_paused:
        change(scene.with_name("level.gd"), "\tGame.coins = 0", "\tget_tree().paused = true")
    write_game_file(scene, godot={"ignore_actions": ["knack"]})
    status, report = verify(cli, scene, seconds=8)
    assert (status, verdicts(report)) == (1, {"Near": True, "Across": False})
    assert not pressed.exists()


def test_a_misspelt_ignored_action_is_refused(cli):
    scene = yard_game().write()
    write_game_file(scene, godot={"ignore_actions": ["knak"]})
    status, _, err = cli("verify", scene)
    assert status == 2
    assert "no action 'knak'" in err
    assert "knack" in err


def test_a_level_that_cannot_start_by_itself_is_started_by_the_games_own_method(cli):
    scene = yard_game("booted").write()
    status, _, err = cli("verify", scene)
    assert status == 2
    assert "godot.start" in err
    write_game_file(scene, godot={"start": {"scene": "menu.tscn", "node": "/root/Game", "method": "begin"}})
    status, report = verify(cli, scene)
    assert (status, verdicts(report)) == (0, {"Near": True})


def test_a_level_with_no_player_is_started_inside_the_main_scene_that_holds_one(cli):
    scene = yard_game("spawned").write()
    change(scene, 'opening = "spawned"', 'opening = "placed"')
    place = scene.read_text().partition("position = ")[2].partition("\n")[0]
    scene.with_name("host.gd").write_text(
        "extends Node3D\n@export var first: PackedScene\nfunc _ready():\n\tadd_child(first.instantiate())\n"
    )
    resources = (("Script", "host.gd"), ("PackedScene", "menu.tscn"), ("PackedScene", "player.tscn"))
    lines = ["[gd_scene format=3]"]
    lines += [f'[ext_resource type="{kind}" path="res://{name}" id="{name}"]' for kind, name in resources]
    lines += [
        '[node name="Host" type="Node3D"]',
        'script = ExtResource("host.gd")',
        'first = ExtResource("menu.tscn")',
    ]
    lines += ['[node name="Player" parent="." instance=ExtResource("player.tscn")]', f"position = {place}"]
    scene.with_name("host.tscn").write_text("\n".join(lines) + "\n")
    change(scene, "Vector3(0, -0.5, 0)", "Vector3(0, -1.5, 0)")  # The player's middle is at the level's origin.
    assert cli("verify", scene)[0] == 2
    write_game_file(scene, godot={"start": {"scene": "host.tscn", "property": "first"}})
    assert verdicts(verify(cli, scene)[1]) == {"Level/Near": True}
    write_game_file(scene)
    with open(scene.with_name("project.godot"), "a") as settings:
        settings.write('[application]\nrun/main_scene="res://host.tscn"\n')
    guard = '[node name="Guard" type="CharacterBody3D" parent="."]\nscript = ExtResource("ferry")\n'
    scene.write_text(scene.read_text() + guard)
    assert verdicts(verify(cli, scene)[1]) == {"Level/Near": True}


def test_a_script_error_is_a_finding_and_the_game_is_still_verified(cli):
    scene = yard_game().write()
    with open(scene.with_name("game.gd"), "a") as script:
        script.write("func _ready():\n\tvar nobody = null\n\tnobody.wave()\n")
    status, report = verify(cli, scene)
    assert (status, verdicts(report)) == (1, {"Near": True})
    (error,) = report["errors"]
    assert "wave" in error
    assert "game.gd" in error


def test_an_unsure_kind_fails_until_its_rule_settles_it(cli):
    game = yard_game()
    game.add("Bell", "bell", (-3, 0.8, 3))
    scene = game.write()
    status, report = verify(cli, scene)
    assert (status, verdicts(report)) == (1, {"Near": True})
    (unsure,) = (kind for kind in report["kinds"] if kind["role"] == "unsure")
    assert "Game.bells rose to 1" in unsure["evidence"]
    write_game_file(scene, roles=[json.loads(unsure["rule"]) | {"role": "ignore"}])
    status, report = verify(cli, scene)
    assert (status, verdicts(report)) == (0, {"Near": True})


@pytest.mark.parametrize(
    "deed", ["Game.bells += 1", 'var label := Label.new(); label.text = "Gewonnen"; $"..".add_child(label)']
)
def test_the_rule_that_is_offered_for_an_unsure_kind_lets_it_be_verified(cli, deed):
    game = yard_game()
    game.add("Bell", "bell", (-3, 0.8, 3))
    scene = game.write()
    change(scene.with_name("bell.gd"), "Game.bells += 1", deed)
    (rule,) = (kind["rule"] for kind in verify(cli, scene)[1]["kinds"] if kind["role"] == "unsure")
    write_game_file(scene, roles=[json.loads(rule)])
    status, report = verify(cli, scene, seconds=15)
    assert (status, verdicts(report)) == (0, {"Near": True, "Bell": True})


def test_a_level_with_only_a_sign_has_nothing_to_check(cli):
    game = TrialGame()
    game.add("Sign", "sign", (3, 0.9, 3))
    status, report = verify(cli, game.write())
    assert (status, report["markers"], roles_in(report)) == (1, [], [("sign", "nothing")])


def test_an_exit_that_fills_an_empty_label_is_a_finish(cli):
    game = yard_game()
    game.add("Arch", "bell", (-3, 0.8, 3))
    game.nodes.append('[node name="Banner" type="Label" parent="."]')
    scene = game.write()
    change(scene.with_name("bell.gd"), "Game.bells += 1", '$"../Banner".text = "You win!"')
    status, report = verify(cli, scene)
    assert (status, verdicts(report)) == (0, {"Near": True, "Arch": True})


def test_an_exit_that_rewords_a_label_is_a_finish(cli):
    game = yard_game()
    game.add("Arch", "bell", (-3, 0.8, 3))
    game.nodes.append('[node name="Banner" type="Label" parent="."]\ntext = "Reach the arch"')
    scene = game.write()
    change(scene.with_name("bell.gd"), "Game.bells += 1", '$"../Banner".text = "You win!"')
    status, report = verify(cli, scene)
    assert (status, verdicts(report)) == (0, {"Near": True, "Arch": True})


def test_a_coin_that_vanishes_with_another_is_not_verified(cli):
    game = yard_game()
    game.add("Under", "coin", (3.5, -2, 3))
    scene = game.write()
    change(scene.with_name("coin.gd"), "queue_free()", 'queue_free(); $"../Under".queue_free()')
    assert verdicts(verify(cli, scene, seconds=8)[1]) == {"Near": True, "Under": False}


def test_an_overlap_that_the_game_ignores_is_no_proof(cli):
    game = yard_game()
    scene = game.write()
    dud = '[node name="Dud" parent="." instance=ExtResource("coin")]\nposition = Vector3(-3, 0.8, 3)\n'
    scene.write_text(scene.read_text() + dud)
    change(scene.with_name("coin.gd"), "is CharacterBody3D:", 'is CharacterBody3D and name != "Dud":')
    status, report = verify(cli, scene, seconds=8)
    assert (status, verdicts(report)) == (1, {"Near": True, "Dud": False})


LEAVING = "get_tree().change_scene_to_file.call_deferred(target)"
RESTARTING = "get_tree().reload_current_scene.call_deferred()"
HABITS = {
    "a slow exit": [("portal.gd", LEAVING, f"await get_tree().create_timer(3).timeout; {LEAVING}")],
    "a pit that puts the player back": [
        ("portal.gd", LEAVING, f'if name == "Pit": body.position = Vector3.UP\n\t\telse: {LEAVING}')
    ],
    "coins that hide": [("coin.gd", "queue_free()", 'hide(); set_deferred("monitoring", false)')],
    "coins that go slowly": [("coin.gd", "queue_free()", "create_tween().tween_callback(queue_free).set_delay(2)")],
    "a last coin that wins": [
        (
            "coin.gd",
            "queue_free()",
            'queue_free()\n\t\tif Game.coins == 2: get_tree().change_scene_to_file.call_deferred("res://dawn.tscn")',
        )
    ],
    "an action that quits": [("player.gd", RESTARTING, "get_tree().quit()")],
    "an action that pauses": [("player.gd", RESTARTING, "get_tree().paused = true")],
    "a move that a coin gives": [
        ("player.gd", 'knack == "stilts"', 'Game.has_key and knack == "stilts"'),
        ("coin.gd", "Game.coins += 1", "Game.coins += 1; Game.has_key = true"),
    ],
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_game_with_another_habit_is_verified(cli, habit):
    game = yard_game(knack="stilts", seed=4)
    add_island(game)
    game.add_portal("Pit", (0, -9, 0), (200, 4, 200), "ash")
    game.add_portal("Arch", (-3, 1, -4), (1, 2, 1), "dawn")
    scene = game.write()
    for name, old, new in HABITS[habit]:
        change(scene.with_name(name), old, new)
    status, report = verify(cli, scene, seconds=15)
    assert (status, verdicts(report)) == (0, {"Near": True, "Across": True, "Arch": True}), report["kinds"]


@on_posix
def test_an_interrupted_run_still_writes_what_it_found():
    game, _ = whole_game(2)
    words = [sys.executable, ROOT / "main.py", "verify", game.write(), "-o", "report.json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as command:
        first_line = command.stdout.readline()
        command.send_signal(signal.SIGINT)
        out, err = command.communicate(timeout=100)
    assert first_line.startswith("verified: "), err
    assert (command.returncode, "Traceback" in err) == (130, False)
    assert "stopped before it had tried everything" in out
    markers = json.loads(Path("report.json").read_text())["markers"]
    assert len(markers) == 7
    assert any(marker["proof"] for marker in markers)
