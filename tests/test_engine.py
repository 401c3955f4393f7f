"""Reading, learning and verifying in the real Godot."""

import json
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from godot_games import GODOT, change, game, needs_godot
from scenes import ROOT

from sandbox import Simulation, load_level
from sandbox.engine.reading import EngineReader
from sandbox.engine.session import Session

on_posix = pytest.mark.skipif(os.name != "posix", reason="it uses a shell script or signals")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def with_script(scene, text):
    (scene.parent / "level.gd").write_text(f"extends Node3D\n{text}\n")
    change(
        scene,
        '[sub_resource type="Capsule',
        '[ext_resource type="Script" path="res://level.gd" id="9"]\n[sub_resource type="Capsule',
    )
    change(scene, 'name="Level" type="Node3D"]\n', 'name="Level" type="Node3D"]\nscript = ExtResource("9")\n')
    return scene


@needs_godot
@pytest.mark.slow
def test_a_project_that_was_never_imported_is_read_and_left_as_it_was():
    scene = game("hopper", 'it\'s "my" game; $HOME' if os.name == "posix" else "my game", imported=False)
    before = files_in(scene.parent)
    sim = Simulation(load_level(scene, engine=EngineReader()))
    assert files_in(scene.parent) == before
    assert {body.source for body in sim.world.bodies.values()} == {"node Ground", "node Shelf", "node Lift/Shape"}
    lift = next(body for body in sim.world.bodies.values() if body.motion)
    for at in (0.5, 2, 7.3, 41):
        assert sim.poses.state.transform_of(lift, at).position[1] - lift.transform.position[1] == pytest.approx(
            1 - math.cos(at * math.tau / 4), abs=0.05
        )


@needs_godot
def test_a_reading_is_kept_until_a_file_changes(tmp_path):
    count = tmp_path / "runs"
    count.write_text("")
    script = f"func _ready():\n\tvar f = FileAccess.open({json.dumps(str(count))}, FileAccess.READ_WRITE)"
    script += "\n\tf.seek_end()\n\tf.store_8(46)"
    scene = with_script(game("hopper"), script)
    load_level(scene)
    assert count.read_text() == ""
    for _ in range(2):
        load_level(scene, engine=EngineReader())
    assert count.read_text() == "."
    change(scene, "Vector3(3, 1, 3)", "Vector3(3, 1, 5.0)")
    assert (
        max(each.bounds()[5] for each in load_level(scene, engine=EngineReader()).bodies if each.name == "Shelf")
        == 2.5
    )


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
    assert all(abs(each["error"]) < 0.05 for each in learnt["measurements"] if "jump" in each["name"])
    status, out, _ = cli("verify", scene, "--json", "--jobs", 1)
    assert (status, [each["verified"] for each in json.loads(out)["markers"]]) == (0, [True] * markers)


@needs_godot
def test_a_player_that_coasts_stops_on_a_post_and_collects_a_cluster_in_one_run(cli, monkeypatch):
    scene, requests, ask = game("skater"), [], Session.ask
    cli("learn", scene)

    def noted(session, do, **request):
        requests.extend([request] * (do == "follow"))
        return ask(session, do, **request)

    monkeypatch.setattr(Session, "ask", noted)
    status, out, _ = cli("verify", scene, "--json", "--jobs", 1)
    assert (status, [each["verified"] for each in json.loads(out)["markers"]]) == (0, [True] * 4)
    assert len(requests) > 1
    assert [each["tick"] for each in requests].count(0) == 1


@needs_godot
def test_what_the_game_can_no_longer_reach_is_not_verified(cli, user):
    scene = game("hopper")
    cli("learn", scene)
    change(scene.parent / "player.gd", "TAKEOFF := 7.0", "TAKEOFF := 4.0")
    status, out, _ = cli("verify", scene, "--json", "--jobs", 1)
    low, high = json.loads(out)["markers"]
    assert (status, low["verified"], high["reachable"], high["verified"]) == (1, True, True, False)
    assert "the jump from" in high["failure"]


@needs_godot
def test_learning_again_keeps_what_was_set_by_hand(cli):
    scene = game("hopper")
    file = scene.with_name("ledgelab.game.json")
    file.write_text('{"player": {"run_speed": 3}, "roles": [{"name": "Shelf", "role": "hazard"}]}')
    for _ in range(2):
        assert "Your own run_speed is kept" in cli("learn", scene)[1]
    saved = json.loads(file.read_text())
    assert (saved["player"]["run_speed"], [each["role"] for each in saved["roles"]]) == (3, ["hazard", "marker"])


@needs_godot
@pytest.mark.slow
def test_the_window_asks_once_and_then_learns_and_verifies(user):
    scene = game("hopper")
    me = user(scene)
    assert not any(body.motion for body in me.sim.world.bodies.values())
    me.click("dialog Use Godot")
    assert any(body.motion for body in me.sim.world.bodies.values())
    me.window.commands["learn"].run()
    me.wait_for(lambda: me.work.dialog)
    me.press("return")
    change(scene.parent / "player.gd", "TAKEOFF := 7.0", "TAKEOFF := 4.0")
    me.window.files.open(scene)
    assert not me.work.dialog
    me.window.commands["verify"].run()
    me.wait_for(lambda: me.work.analysis.reach)
    low, high = me.work.analysis.reach.markers
    assert (low.verdict.verified, high.verdict.verified) == (True, False)
    me.settle()
    me.click(f"unverified {high.marker.name}")
    assert max(y for _, y, _ in me.work.findings.chosen.subject.verdict.path) < 0.6


def test_a_scene_that_only_godot_can_read_is_offered_to_it(user, cli):
    Path("project.godot").write_text("")
    Path("a.tscn").write_text('[gd_scene format=3]\n[node name="G" type="GridMap"]\n')
    status, _, err = cli("reach", "a.tscn")
    assert (status, "--engine" in err) == (2, True)
    me = user()
    me.window.guarded(lambda: me.window.files.open(Path("a.tscn")))
    me.click("dialog Text only")
    assert me.work.preferences.load().godot_projects == {str(Path.cwd()): False}


@on_posix
@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (None, "no such program"),
        ("echo 3.5.2.stable", "this is Godot 3.5.2"),
        ("echo hello", "does not answer as Godot"),
    ],
)
def test_a_godot_that_will_not_do(cli, program, cause):
    if program:
        Path("fake").write_text(f"#!/bin/sh\n{program}\n")
        Path("fake").chmod(0o755)
    status, _, err = cli("info", game("hopper"), "--engine", "--godot", "./fake")
    assert (status, cause in err) == (2, True)


@needs_godot
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("func _ready():\n\tnonsense(", "level.gd"),
        ("func _ready():\n\tget_node_or_null('X').free()", "null"),
        ("func _process(_d):\n\tget_tree().quit()", "the game quit"),
        (
            "func _ready():\n\tget_tree().change_scene_to_file.call_deferred('res://apple.tscn')",
            "changed to another",
        ),
        ("func _ready():\n\twhile true:\n\t\tOS.delay_msec(50)", "hung"),
    ],
)
@pytest.mark.slow
def test_a_game_that_fails(cli, monkeypatch, script, cause):
    monkeypatch.setenv("LEDGELAB_GODOT_TIMEOUT", "5" if cause == "hung" else "40")
    status, _, err = cli("info", with_script(game("hopper"), script), "--engine")
    assert (status, cause in err) == (2, True), err


@needs_godot
@on_posix
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_hung_godot_does_not_outlive_the_command(tmp_path, how):
    beat = tmp_path / "beat"
    script = f"func _ready():\n\twhile true:\n\t\tFileAccess.open({json.dumps(str(beat))}, FileAccess.WRITE)"
    script += "\n\t\tOS.delay_msec(20)"
    words = [
        sys.executable,
        ROOT / "main.py",
        "info",
        with_script(game("hopper"), script),
        "--engine",
        "--godot",
        GODOT,
    ]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as command:
        while not beat.exists():
            assert command.poll() is None
            time.sleep(0.05)
        command.send_signal(getattr(signal, how))
        assert "Traceback" not in command.communicate()[1]
    for _ in range(30):
        beat.unlink(missing_ok=True)
        time.sleep(0.3)
        if not beat.exists():
            break
    assert not beat.exists()
