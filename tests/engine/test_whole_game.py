"""`verify` and `learn` on a whole game in real Godot, with kept proofs."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.godot_games import GODOT, change, files_in, needs_godot, on_posix
from helpers.pages import page_data
from helpers.scenes import DATA, ROOT
from helpers.trial_games import (
    TrialGame,
    add_vault,
    coins_taken_by,
    node_of,
    verdicts,
    verify,
    write_game_file,
    yard_game,
)

from sandbox.engine.levels import find_levels
from sandbox.engine.project import Project
from sandbox.engine.reading import quiet
from sandbox.engine.verifying import Verifier
from sandbox.level.game import GameFile

pytestmark = [needs_godot, pytest.mark.slow]


def add_level(scene, name, game):
    """Write another level into a scene's project, and return its path."""
    shutil.rmtree("other", ignore_errors=True)
    path = scene.parent / name
    path.parent.mkdir(exist_ok=True)
    return Path(shutil.copy(game.write("other"), path))


def write_scene(scene, name, part, *nodes):
    head = f'[gd_scene format=3]\n[ext_resource type="PackedScene" path="res://{part}" id="1"]'
    scene.with_name(name).write_text("\n".join((head, *nodes)) + "\n")


def stepping_game():
    """Return a game whose coin `Far` is on a platform that is a jump away."""
    game = yard_game()
    game.add_box("Step", (9, -0.5, 0), (4, 1, 4))
    game.add("Far", "coin", (9, 0.8, 0))
    return game


def changes_in(report):
    return {node_of(change): change["change"] for change in report["changes"]}


def test_levels_are_told_from_menus_props_and_bases():
    scene = yard_game().write()
    add_level(scene, "worlds/spawned.tscn", yard_game("spawned"))
    add_level(scene, "base.tscn", TrialGame())
    add_level(scene, "addons/demo.tscn", yard_game())
    write_scene(scene, "heir.tscn", "base.tscn", '[node name="Heir" instance=ExtResource("1")]')
    backdrop = ['[node name="Title" type="Node"]', '[node name="View" parent="." instance=ExtResource("1")]']
    write_scene(scene, "title.tscn", "level.tscn", *backdrop, '[node name="Go" type="Button" parent="."]')
    write_scene(scene, "ledge.tscn", "coin.tscn", '[node name="Ledge" type="StaticBody3D"]')
    change(add_level(scene, "torn.tscn", yard_game()), "res://coin.tscn", "res://missing.tscn")
    levels = find_levels(Project.of(scene, None), GameFile(), quiet)
    assert levels.levels == ["heir.tscn", "level.tscn", "torn.tscn", "worlds/spawned.tscn"]
    assert levels.passed_over.keys() == {"base.tscn", "title.tscn"}


def test_a_menu_whose_backdrop_has_props_that_read_the_input_is_no_level():
    scene = yard_game().write()
    scene.with_name("block.gd").write_text('extends CharacterBody3D\nvar is_hit = Input.is_action_pressed("hop")\n')
    nodes = ["[gd_scene format=3]", '[ext_resource type="Script" path="res://block.gd" id="1"]']
    nodes += ['[node name="Menu" type="Node3D"]', '[node name="Floor" type="StaticBody3D" parent="."]']
    nodes += [f'[node name="{name}" type="CharacterBody3D" parent="."]\nscript = ExtResource("1")' for name in "AB"]
    scene.with_name("menu.tscn").write_text("\n".join([*nodes, '[node name="Go" type="Button" parent="."]\n']))
    assert find_levels(Project.of(scene, None), GameFile(), quiet).levels == ["level.tscn"]


def test_a_second_run_plays_the_proofs_and_searches_for_nothing(cli, monkeypatch):
    game = stepping_game()
    game.add("High", "coin", (0, 8, 3))
    game.add_portal("Pit", (0, -9, 0), (200, 4, 200), "ash")
    game.add_portal("Arch", (-3, 1, -3), (1, 2, 1), "dawn")
    scene = game.write()
    proofs = scene.parent / "proofs"
    _, first = verify(cli, scene, "--proofs", proofs)
    kept = files_in(proofs)
    add_level(scene, "notes.md", game)
    monkeypatch.setattr(Verifier, "_search", None)
    _, second = verify(cli, scene, "--proofs", proofs)
    assert verdicts(first) == verdicts(second) == {"Near": True, "Far": True, "High": False, "Arch": True}
    assert (second["kept"], second["changes"], second["regions"]) == (3, [], first["regions"])
    assert files_in(proofs) == kept
    taken = [coins_taken_by(scene, json.loads(path.read_text())) for path in proofs.rglob("*.proof.json")]
    assert {coin for coins in taken for coin in coins} == {"Near", "Far"}


def test_a_moved_platform_loses_or_reroutes_its_marker(cli):
    scene = stepping_game().write()
    original = scene.read_text()
    assert verify(cli, scene)[0] == 0

    scene.write_text(original.replace("(9, ", "(30, "))
    status, report = verify(cli, scene, "--html", "page.html")
    assert (status, changes_in(report)) == (1, {"Far": "lost"})
    (row,) = [row for row in page_data("page.html")["levels"][0]["rows"] if row["group"] == "lost"]
    assert row["route"]
    assert "--proof=Far" in row["command"]
    assert changes_in(verify(cli, scene)[1]) == {"Far": "lost"}

    scene.write_text(original.replace("(9, ", "(-9, "))
    status, report = verify(cli, scene)
    assert (status, changes_in(report)) == (0, {"Far": "rerouted"})
    change(scene, 'name="Far"', 'name="Renamed"')
    status, report = verify(cli, scene)
    assert (status, changes_in(report), verdicts(report)["Renamed"]) == (0, {"Far": "gone"}, True)
    assert verify(cli, scene)[1]["changes"] == []


def test_a_finish_that_stops_acting_and_a_level_that_loses_its_player_both_fail(cli):
    game = yard_game()
    game.add_portal("Pit", (0, -9, 0), (200, 4, 200), "ash")
    game.add_portal("Arch", (-3, 1, -3), (1, 2, 1), "dawn")
    scene = game.write()
    second = add_level(scene, "second.tscn", yard_game())
    assert verify(cli, scene.parent, "--proofs", "proofs")[0] == 0
    kept = files_in(Path("proofs"))
    change(scene.with_name("portal.gd"), "body_entered.connect", "visibility_changed.is_connected")
    change(second, 'instance=ExtResource("player")', 'type="Node3D"')
    status, report = verify(cli, scene.parent, "--proofs", "proofs", "--junit", "report.xml")
    assert (status, changes_in(report["levels"]["level.tscn"])) == (1, {"Arch": "inert"})
    assert "player" in report["levels"]["second.tscn"]["error"]
    assert 'failures="1" errors="1"' in Path("report.xml").read_text()
    assert files_in(Path("proofs")) == kept


def test_a_change_to_the_games_data_is_searched_again(cli):
    game = yard_game()
    game.add("High", "coin", (0, 5, 3))
    scene = game.write()
    change(
        scene.with_name("player.gd"),
        "const TAKEOFF := 7.0",
        'var TAKEOFF := float(FileAccess.get_file_as_string("jump.txt"))',
    )
    for takeoff in (7, 14.5):
        scene.with_name("jump.txt").write_text(str(takeoff))
        assert verdicts(verify(cli, scene)[1]) == {"Near": True, "High": takeoff > 7}


def test_a_new_route_may_need_a_key_whose_own_proof_still_holds(cli):
    game = yard_game()
    add_vault(game)
    scene = game.write()
    assert verify(cli, scene)[0] == 0
    change(scene, "Vector3(-7.5, 0.8, 0)", "Vector3(-8.1, 1.9, 1.1)")
    status, report = verify(cli, scene)
    assert (status, changes_in(report)) == (0, {"Locked": "rerouted"})


def test_a_kept_proof_does_not_count_once_its_action_is_forbidden(cli):
    game = yard_game(knack="skim")
    game.add_box("Island", (13, -0.5, 0), (5, 1, 5))
    game.add("Across", "coin", (13.5, 0.8, 0))
    scene = game.write()
    assert verify(cli, scene)[0] == 0
    write_game_file(scene, godot={"ignore_actions": ["knack"]})
    assert verdicts(verify(cli, scene, seconds=8)[1]) == {"Near": True, "Across": False}


@pytest.mark.parametrize("fault", ["OS.crash('ouch')", "while true: pass"])
def test_a_level_that_crashes_or_hangs_godot_leaves_the_others_and_its_own_proofs(cli, monkeypatch, fault):
    scene = yard_game().write()
    second = add_level(scene, "second.tscn", stepping_game())
    status, report = verify(cli, scene.parent, "--proofs", "proofs")
    assert (status, list(report["levels"])) == (0, ["level.tscn", "second.tscn"])
    kept = files_in(Path("proofs"))

    monkeypatch.setenv("LEDGELAB_GODOT_TIMEOUT", "5")
    scene.with_name("bomb.gd").write_text(f"extends Node\nfunc _ready() -> void:\n\t{fault}\n")
    change(
        second,
        "[gd_scene format=3]",
        '[gd_scene format=3]\n[ext_resource type="Script" path="res://bomb.gd" id="b"]',
    )
    second.write_text(f'{second.read_text()}[node name="Bomb" type="Node" parent="."]\nscript = ExtResource("b")\n')
    status, report = verify(cli, scene.parent, "--proofs", "proofs")
    assert (status, verdicts(report["levels"]["level.tscn"])) == (1, {"Near": True})
    assert "second.tscn" in report["levels"]["second.tscn"]["error"]
    assert files_in(Path("proofs")) == kept


@on_posix
def test_ctrl_c_keeps_what_has_been_found(cli):
    scene = yard_game().write()
    for name in ("second.tscn", "third.tscn"):
        add_level(scene, name, stepping_game())
    words = [sys.executable, ROOT / "main.py", "verify", scene.parent, "--jobs", "1", "-o", "report.json"]
    with subprocess.Popen([*words, "--proofs", "proofs"], stdout=subprocess.PIPE, text=True) as command:
        assert any(line.startswith("level.tscn") for line in command.stdout)
        command.send_signal(signal.SIGINT)
        assert "1 of 3 levels passed." in command.stdout.read()
    levels = json.loads(Path("report.json").read_text())["levels"]
    assert (command.returncode, verdicts(levels["level.tscn"])) == (130, {"Near": True})
    assert "stopped" in levels["third.tscn"]["error"]
    assert verify(cli, scene, "--proofs", "proofs")[1]["kept"] == 1


def test_learn_takes_each_level(cli):
    scene = yard_game().write()
    add_level(scene, "second.tscn", stepping_game())
    status, out, _ = cli("learn", scene.parent, "--json")
    assert (status, list(json.loads(out)["levels"])) == (0, ["level.tscn", "second.tscn"])
    status, out, _ = cli("reach", scene.parent, "--engine", "--json")
    assert [len(report["markers"]) for report in json.loads(out)["levels"].values()] == [1, 2]
    assert status == 0


def test_an_agent_crosses_the_exported_links_only_in_their_direction(cli):
    boxes = [((6, 1, 6), (0, -0.5, 0)), ((6, 1, 6), (9, -0.5, 0)), ((6, 1, 6), (15.5, -6.5, 0))]
    bodies = [{"box": size, "position": middle} for size, middle in boxes]
    Path("level.json").write_text(json.dumps({"format": 1, "spawn": {"position": [0, 0, 0]}, "bodies": bodies}))
    folder = Path(shutil.copytree(DATA / "games" / "navigator", "navigator")).resolve()
    assert cli("reach", "level.json", "-o", folder / "links.tscn")[0] == 0
    words = [
        GODOT,
        "--headless",
        "--path",
        folder,
        "--log-file",
        folder / "log",
        "-s",
        "paths.gd",
        "--",
        json.dumps(boxes),
    ]
    output = subprocess.run(words, check=True, capture_output=True, text=True, timeout=60).stdout
    paths = json.loads(output.splitlines()[-1])
    assert paths["0 to 1"] == paths["1 to 0"] == ["jump"]
    assert paths["0 to 2"] == ["jump", "drop"]
    assert paths["2 to 0"] is None

    assert cli("reach", "level.json", "-o", folder / "links.tscn")[0] == 0
    assert not list(folder.glob("*.bak"))
    change(folder / "links.tscn", "Jump1", "Leap")
    assert "kept as" in cli("reach", "level.json", "-o", folder / "links.tscn")[2]
