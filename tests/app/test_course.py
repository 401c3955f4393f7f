"""The tour's course: it is built in the window, tuned, exported, and finished in Godot by another player."""

from pathlib import Path

import pytest
from helpers.godot_games import needs_godot

from sandbox.analysis.reach.grading.windows import grade_of

# It runs at 7 m/s, and its jump is a little longer than that of the level's character.
PLAYER = """[gd_scene format=3]
[sub_resource type="GDScript" id="script"]
script/source = "extends CharacterBody3D
func _physics_process(delta: float) -> void:
	var stick := Input.get_vector('ui_left', 'ui_right', 'ui_up', 'ui_down')
	velocity = Vector3(stick.x * 7, velocity.y - 24 * delta, stick.y * 7)
	if is_on_floor() and Input.is_action_just_pressed('ui_accept'):
		velocity.y = 10
	move_and_slide()
"
[sub_resource type="CapsuleShape3D" id="capsule"]
radius = 0.35
height = 1.6
[node name="Hero" type="CharacterBody3D"]
script = SubResource("script")
[node name="Shape" type="CollisionShape3D" parent="."]
shape = SubResource("capsule")
"""
GAME = """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://course.tscn" id="course"]
[ext_resource type="PackedScene" path="res://hero.tscn" id="hero"]
[node name="Course" instance=ExtResource("course")]
player_scene = ExtResource("hero")
"""


def look_at(me, point):
    me.work.panes.frame((point[0] - 5, 0, point[2] - 5, point[0] + 5, 3, point[2] + 5))
    me.settle()


def add(me, what, point):
    look_at(me, point)
    me.click("Add", f"menu {what}", point)


def top_of(body):
    x0, _, z0, x1, y1, z1 = body.bounds()
    return (x0 + x1) / 2, y1, (z0 + z1) / 2


def searched(me):
    me.wait()
    me.wait_for(lambda: me.work.analysis.is_current)
    return me.work.analysis.reach


def build_course(me):
    """Make fifteen platforms with coins, a ferry, and a key that brings the bridge to the last two."""
    me.press("ctrl+n", "p")
    me.click("Player", "menu character platformer", "settings tab")
    plain = {"air_jumps": 0, "dashes": 0, "wall_jump_speed": 0, "can_grab": False, "can_mantle": False}
    me.work.playback.change_settings(plain)
    me.click("inspect tab")
    look_at(me, (8, 0, 0))
    me.drag((9.5, 0, -1), (12, 0, 1.5))
    add(me, "coin", (10.75, 1, 0.25))
    me.click((10, 1, -0.5))
    me.press("ctrl+d", *["ctrl+right"] * 6, "page up", *["ctrl+d"] * 5)
    seventh = top_of(me.sim.level().bodies[-1])
    me.press("ctrl+c")
    add(me, "ferry", (seventh[0] + 3, 0, 0.25))
    me.fill("centre y", str(seventh[1] - 0.1))
    me.fill("point 1 x", "6")
    look_at(me, (seventh[0] + 12, 0, 0))
    me.move((seventh[0] + 12, seventh[1] - 1, 0.25))
    me.press("ctrl+v")
    me.press("escape")
    x, y, z = top_of(me.sim.level().bodies[-1])
    me.click((x - 0.7, y, z - 0.7))
    me.press("ctrl+d", *["ctrl+right"] * 6, *["ctrl+d"] * 6)
    *_, keyed, before_bridge, bridge, before_last, last = me.sim.level().bodies
    x, y, z = top_of(keyed)
    add(me, "key", (x + 0.75, y, z + 0.75))
    key = me.sim.setup.markers[-1]
    look_at(me, top_of(before_bridge))
    me.click("link", key.position, (top_of(bridge)[0] - 0.7, y, z - 0.7))
    x, y, z = top_of(last)
    add(me, "finish", (x + 0.75, y, z + 0.75))
    me.press("escape")
    me.click((x - 0.7, y, z - 0.7))


def tune_last_jump_to_hard(me):
    me.press("f7")
    for _ in range(20):
        finish = searched(me).markers[-1]
        assert finish.reachable
        if finish.grade == "hard":
            return finish
        me.press(*["ctrl+right"] * (4 if finish.window > 0.6 else 1))
    raise AssertionError("the last jump never became hard")


@needs_godot
@pytest.mark.slow
def test_a_course_is_built_tuned_exported_and_finished_in_godot(user, cli):
    me = user()
    build_course(me)
    level = me.sim.level()
    assert len([body for body in level.bodies if body.name == "box"]) == 15
    finish = tune_last_jump_to_hard(me)
    assert grade_of([step for step in finish.steps if step.window][-1].window) == "hard"
    me.press("ctrl+e")
    me.click("export level")
    me.type("course.tscn")
    assert "Read back, it has the same" in me.work.modes.dialog.text
    Path("project.godot").write_text("config_version=5\n")
    Path("hero.tscn").write_text(PLAYER)
    Path("game.tscn").write_text(GAME)
    status, out, _ = cli("verify", "game.tscn")
    assert status == 0, out
    assert "the game's own player, Hero" in out
    assert f"{len(level.markers)} of {len(level.markers)} markers verified" in out
