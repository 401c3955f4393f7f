"""Reading, learning and verifying in the real Godot."""

import json
import math
import os
from pathlib import Path

import pytest
from helpers.godot_games import change, files_in, game, needs_godot, with_script

from sandbox import Simulation, load_level
from sandbox.engine.reading import EngineReader


@needs_godot
@pytest.mark.slow
def test_a_project_that_was_never_imported_is_read_and_left_as_it_was():
    scene = game("hopper", 'it\'s "my" game; $HOME' if os.name == "posix" else "my game")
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
@pytest.mark.slow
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
@pytest.mark.slow
def test_the_window_asks_once_and_then_learns_and_verifies(user):
    scene = game("hopper")
    me = user(scene)
    assert not any(body.motion for body in me.sim.world.bodies.values())
    me.click("dialog Use Godot")
    assert any(body.motion for body in me.sim.world.bodies.values())
    me.window.commands["learn"].run()
    me.wait_for(lambda: me.work.modes.dialog)
    me.press("return")
    change(scene.parent / "player.gd", "TAKEOFF := 7.0", "TAKEOFF := 4.0")
    me.window.files.open(scene)
    assert not me.work.modes.dialog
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
