"""The window on a game's own player, in real Godot, and on its recordings with none."""

import json
import math
import os
import time
from contextlib import closing
from pathlib import Path

import pygame
import pytest
from helpers.driver import User
from helpers.godot_games import change, files_in, needs_godot
from helpers.trial_games import TrialGame

from sandbox.app.display import open_display
from sandbox.cli.options import parse
from sandbox.cli.window import game_window
from sandbox.engine.live.runner import GameRunner
from sandbox.view.ui import Ui

pytestmark = [needs_godot, pytest.mark.slow]


@pytest.fixture
def launch():
    """Opens the window on a command line, paused at tick zero."""
    with closing(GameRunner()) as runner:

        def start(*words):
            ui = Ui(open_display((1280, 720)))
            pygame.event.clear()
            user = User.at(game_window(ui, parse([str(word) for word in words]), runner))
            user.work.playback.paused = True
            return user

        yield start


@pytest.fixture
def scene():
    """A yard with a coin 3 m to the east, a ferry to the north, and an exit to the west."""
    game = TrialGame(is_turned=False)
    game.add("Near", "coin", (3, 0.8, 0))
    game.add_box("Ferry", (0, -0.5, -8), (2, 1, 2), "AnimatableBody3D", "ferry")
    game.add_box("Crate", (0, 0.5, 3), (1, 1, 1))
    game.add_portal("Arch", (-3, 1, 0), (1, 2, 1), "dawn")
    return game.write()


def step(user, ticks, *keys):
    """Step with some keys held, as far as the game will go."""
    with user.holding(*keys):
        for _ in range(ticks):
            user.press(".")
            user.wait_for(lambda: not user.work.source.busy_with)
    user.wait()


def line_of(user):
    source = user.work.source
    return source.log.line(source.tick)


def body_named(user, name):
    return next(body for body in user.sim.world.bodies.values() if body.source.startswith(f"node {name}"))


def save_script(user, path, old, new):
    """Change a script as an editor would, and wait until the same input has run again."""
    log = user.work.source.log
    change(path, old, new)
    os.utime(path, (time.time() + 2, time.time() + 2))
    user.wait_for(lambda: user.work.source.log is not log or user.work.notices.problem)


def test_the_games_own_keys_steer_and_the_past_shows_as_it_was(launch, scene):
    user = launch(scene, "--live")
    source = user.work.source
    assert ("hop", "Space") in source.key_help()
    ferry = body_named(user, "Ferry")
    step(user, 20)
    early_pose = user.sim.poses.pose(ferry.id).transform
    step(user, 40, "d")
    assert line_of(user).hv == pytest.approx((5, 0, 0))
    assert source.sights().floor_normal == pytest.approx((0, 1, 0), abs=0.01)
    assert source.sights().collectables == []
    assert user.sim.poses.pose(ferry.id).transform.position[0] == pytest.approx(2 * math.sin(1), abs=0.25)

    user.work.playback.seek(20)
    assert source.sights().collectables == [pytest.approx((3, 0.8, 0), abs=0.01)]
    assert user.sim.poses.pose(ferry.id).transform == early_pose
    assert user.sim.player.position == pytest.approx((0, 0, 0), abs=0.02)


def test_playing_on_from_the_past_gives_what_a_straight_play_does(launch, scene):
    user = launch(scene, "--live")
    step(user, 20)
    step(user, 10, "d", "space")
    step(user, 10, "w")
    straight = [user.work.source.log.line(tick) for tick in range(41)]
    user.work.playback.seek(25)
    step(user, 5, "d", "space")
    assert user.work.source.log.last == 30
    step(user, 10, "w")
    assert [user.work.source.log.line(tick) for tick in range(41)] == straight


def test_a_breakpoint_pauses_on_a_pickup(launch, scene):
    user = launch(scene, "--live")
    user.click("debug tab", "break on collected")
    user.press("p")
    with user.holding("d"):
        user.wait_for(lambda: user.work.playback.paused)
    assert line_of(user).event == "collected"


def test_a_saved_script_runs_the_same_input_beside_a_ghost(launch, scene):
    user = launch(scene, "--live")
    step(user, 20)
    step(user, 12, "d")
    save_script(user, scene.with_name("player.gd"), "SPEED := 5.0", "SPEED := 7.5")
    assert (user.work.source.tick, line_of(user).position[0]) == (32, pytest.approx(1.5, abs=0.01))
    (ghost,) = user.work.source.ghosts()
    assert ghost.path[-1][0] == pytest.approx(1.0, abs=0.01)


def test_a_script_that_does_not_parse_keeps_the_timeline_until_it_is_mended(launch, scene):
    user = launch(scene, "--live")
    step(user, 20, "d")
    save_script(user, scene.with_name("player.gd"), "SPEED := 5.0", "SPEED := := 6.0")
    assert "player.gd" in user.work.notices.problem
    assert user.work.source.log.last == 20
    user.work.notices.problem = ""
    save_script(user, scene.with_name("player.gd"), ":= :=", ":=")
    assert line_of(user).position[0] == pytest.approx(2.0, abs=0.01)


def test_an_exported_value_is_changed_in_the_game_and_not_in_its_files(launch, scene):
    player = scene.with_name("player.gd")
    change(player, "const SPEED := 5.0", "@export var SPEED := 5.0")
    before = files_in(scene.parent)
    user = launch(scene, "--live")
    step(user, 12, "d")
    (speed,) = user.work.source.tunables()
    speed.change(2.5)
    user.wait_for(user.work.source.ghosts)
    assert line_of(user).position[0] == pytest.approx(0.5, abs=0.01)
    assert files_in(scene.parent) == before


def test_a_dragged_body_moves_in_the_game_and_undo_moves_it_back(launch, scene):
    user = launch(scene, "--live")
    step(user, 20)
    user.drag((0, 1, 3), (0, 1, 2))
    user.wait_for(lambda: "Crate: position = Vector3(" in user.work.notices.message)
    step(user, 40, "s")
    stopped_at = line_of(user).position[2]
    user.press("ctrl+z")
    step(user, 40, "s")
    assert line_of(user).position[2] - stopped_at == pytest.approx(1, abs=0.02)


def test_a_script_error_pauses_on_its_tick(launch, scene):
    fault = '\tif position.x > 1 and position.z > 1:\n\t\tget_node_or_null("Hat").hide()\n'
    change(scene.with_name("player.gd"), "\tmove_and_slide()\n", f"\tmove_and_slide()\n{fault}")
    user = launch(scene, "--live")
    user.press("p")
    with user.holding("d", "s"):
        user.wait_for(lambda: user.work.playback.paused)
    assert "player.gd:24" in user.work.notices.problem
    log = user.work.source.log
    assert log.line(user.work.source.tick - 1).position[0] <= 1 < line_of(user).position[0]


@pytest.mark.parametrize("ending", ["change of scene", "get_tree().quit()", "while true: pass"])
def test_a_game_that_ends_leaves_the_timeline_whole_and_one_key_starts_it_again(launch, scene, ending):
    if ending != "change of scene":
        fault = f"\tif position.x < -1 and position.x > -2 and velocity.y > 0 and velocity.y < 6:\n\t\t{ending}\n"
        change(scene.with_name("player.gd"), "\tmove_and_slide()\n", f"\tmove_and_slide()\n{fault}")
    user = launch(scene, "--live")
    step(user, 20)
    step(user, 13, "a")
    step(user, 1, "space")
    user.press("p")
    with user.holding("a"):  # A game that is merely slow is busy too, so the key stays down until the end.
        if ending.startswith("while"):
            user.wait_for(lambda: user.work.source.busy_with)
        else:
            user.wait_for(lambda: "The timeline is kept" in user.work.notices.problem)
    user.work.playback.seek(33)
    assert line_of(user).position[0] == pytest.approx(-13 / 12, abs=0.01)
    user.press("f3")
    user.wait_for(lambda: not user.work.source.busy_with)
    user.work.playback.paused = True
    step(user, 3, "d")
    assert line_of(user).hv[0] == pytest.approx(5)


def test_compare_marks_the_first_tick_at_which_the_two_part(launch, scene):
    user = launch(scene, "--live")
    step(user, 20)
    step(user, 30, "d")
    user.click("debug tab", "compare")
    user.wait_for(user.work.source.marks)
    (mark,) = user.work.source.marks()
    (ghost,) = user.work.source.ghosts()
    gaps = [math.dist(ghost.path[tick], user.work.source.log.line(tick).position) for tick in range(mark.tick + 1)]
    assert max(gaps[:-1]) <= 0.25 < gaps[-1]


def test_a_saved_recording_opens_with_no_godot_and_no_game(launch, scene, monkeypatch):
    user = launch(scene, "--live")
    step(user, 20)
    step(user, 40, "d")
    lines = [user.work.source.log.line(tick) for tick in range(61)]
    user.work.source.recording_writer()(scene.parent.with_name("run.json"))
    user.window.close()
    scene.parent.rename("elsewhere")
    monkeypatch.setenv("GODOT", "nowhere")

    user = launch("replay", "run.json", "--open")
    source = user.work.source
    for tick, line in enumerate(lines):
        assert source.log.line(tick).position == pytest.approx(line.position, abs=1e-4)
        assert (source.log.line(tick).state, source.log.line(tick).event) == (line.state, line.event)
    assert len(source.sights().collectables) == 1
    user.press("end")
    assert source.sights().collectables == []
    assert body_named(user, "Crate")


def test_a_script_that_is_saved_during_play_pauses_beside_the_ghost(launch, scene):
    user = launch(scene, "--live")
    step(user, 12, "d")
    user.press("p")
    save_script(user, scene.with_name("player.gd"), "SPEED := 5.0", "SPEED := 7.5")
    user.wait(5)
    assert user.work.playback.paused
    assert len(user.work.source.ghosts()) == 1


def test_input_is_kept_when_a_change_ends_the_game_early(launch, scene):
    user = launch(scene, "--live")
    step(user, 20, "a")
    step(user, 40)
    save_script(user, scene.with_name("player.gd"), "SPEED := 5.0", "SPEED := 10.0")
    assert user.work.source.log.last < 60
    user.work.notices.problem = ""
    save_script(user, scene.with_name("player.gd"), "SPEED := 10.0", "SPEED := 5.0")
    assert user.work.source.log.last == 60


def test_a_saved_scene_is_played_with_its_new_things(launch, scene):
    user = launch(scene, "--live")
    step(user, 60, "d")
    change(scene, "Vector3(0, -0.5, -8)", "Vector3(0, -0.5, -11)")
    sign = '[node name="Aa" parent="." instance=ExtResource("sign")]\nposition = Vector3(-3, 1, 4)\n'
    save_script(user, scene, 'opening = "placed"\n', f'opening = "placed"\n{sign}')
    user.wait_for(lambda: not user.work.source.busy_with)
    log = user.work.source.log
    assert [log.line(tick).event for tick in range(61) if log.line(tick).event] == ["collected"]
    assert user.sim.poses.pose(body_named(user, "Ferry").id).transform.position[2] == pytest.approx(-11)


def test_a_drag_that_is_copied_into_the_scene_is_not_made_twice(launch, scene):
    user = launch(scene, "--live")
    step(user, 20)
    user.drag((0, 1, 3), (0, 1, 2))
    user.wait_for(lambda: "Crate: position = " in user.work.notices.message)
    position = user.work.notices.message.partition(" = ")[2]
    step(user, 40, "s")
    stopped_at = line_of(user).position
    change(scene, "Vector3(0, 0.5, 3)", position)
    user.wait_for(lambda: user.work.modes.dialog)
    user.click("dialog Keep mine")
    user.wait_for(lambda: not user.work.source.busy_with)
    step(user, 20, "s")
    assert line_of(user).position == pytest.approx(stopped_at, abs=0.01)
    assert sum(body.source.startswith("node Crate") for body in user.sim.world.bodies.values()) == 1


def test_saving_keeps_what_is_only_for_show_out_and_goes_on_watching(launch, scene):
    change(scene.with_name("player.tscn"), "height = 1.8", "height = 1.2")
    user = launch(scene, "--live")
    step(user, 30)
    user.press("ctrl+s")
    assert "player" not in json.loads(next(scene.parent.glob("*.ledgelab.json")).read_text())
    user.drag((0, 1, 3), (0, 1, 2))
    user.press("ctrl+s")
    user.press("return")
    bodies = json.loads(scene.with_suffix(".json").read_text())["bodies"]
    assert all(len(body["motion"]["keys"]) > 2 for body in bodies if "motion" in body)
    save_script(user, scene.with_name("player.gd"), "SPEED := 5.0", "SPEED := 7.5")
    assert user.work.source.ghosts()


def test_a_script_is_played_from_the_command_line_and_reset_keeps_it(launch, scene):
    Path("walk.json").write_text(json.dumps({"format": 1, "inputs": [{"ticks": 24, "actions": {"east": 1}}]}))
    user = launch(scene, "--live", "--script", "walk.json")
    user.press("f3", "end")
    assert line_of(user).position[0] == pytest.approx(2, abs=0.01)
    user.press("t")
    user.click((2, 0, 2))
    assert "own character" in user.work.notices.problem
