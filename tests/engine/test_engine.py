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


def widgets(me):
    me.settle()
    return {hit_area.name for hit_area in me.work.ui.hit_areas}


def give_role(me, row, role):
    """Click a kind's row and a role, and wait until the level has been read again."""
    older = me.work.analysis
    me.click(row, f"settle as {role}")
    me.wait_for(lambda: me.work.analysis is not older)


@needs_godot
@pytest.mark.slow
def test_the_window_verifies_with_no_game_file_and_settles_a_kind(user):
    scene = game("hopper")
    change(scene.parent / "player.gd", "TAKEOFF := 7.0", "TAKEOFF := 2.0")
    me = user(scene)
    assert not any(body.motion for body in me.sim.world.bodies.values())
    me.click("dialog Use Godot")
    assert any(body.motion for body in me.sim.world.bodies.values())
    me.window.files.open(scene)
    assert not me.work.modes.dialog
    me.window.commands["verify"].run()
    me.wait_for(lambda: me.work.analysis.shown_game)
    assert me.work.analysis.shown_game.is_partial
    assert me.work.analysis.reach.area("reachable") > 0
    assert "unverified" not in me.work.findings.groups()
    me.wait_for(lambda: me.work.analysis.is_current)
    low, high = me.work.analysis.reach.markers
    assert (low.verdict.verified, high.verdict.verified) == (True, False)
    me.work.navigator.frame_level()
    assert not me.sim.setup.markers
    assert {"game marker 0", "game marker 1"} <= widgets(me)

    me.click(f"verified {low.marker.name}")
    assert "play finding" not in widgets(me)
    me.click("show ghost")
    assert tuple(me.work.analysis.trace.positions[-1]) == low.verdict.path[-1]

    give_role(me, "kind apple (2): collectable", "collectable")
    game_file = scene.parent / "ledgelab.game.json"
    assert json.loads(game_file.read_text())["roles"] == [{"class": "apple", "role": "marker"}]
    assert [me.work.findings.result_of(number) for number in range(2)] == [low, high]
    assert not me.work.analysis.shown_game.is_outdated

    give_role(me, "kind apple (2): collectable, by your rule", "nothing")
    assert json.loads(game_file.read_text())["roles"] == [{"class": "apple", "role": "ignore"}]
    assert not me.sim.setup.markers
    assert not me.work.findings.game_markers
    assert me.work.analysis.shown_game.is_outdated


@needs_godot
@pytest.mark.slow
def test_the_window_learns(user):
    me = user(game("hopper"))
    me.click("dialog Use Godot")
    me.window.commands["learn"].run()
    me.wait_for(lambda: me.work.modes.dialog)
    assert len(me.sim.setup.markers) == 2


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
@pytest.mark.slow
def test_a_script_error_in_a_game_that_goes_on_running_is_a_warning(cli):
    scene = with_script(game("hopper"), "func _ready():\n\tget_node_or_null('X').free()")
    status, out, err = cli("info", scene, "--engine")
    assert status == 0, err
    assert "a script failed" in out + err
    assert "null" in out + err
