"""The window explains itself: its first screen, its picture, its timeline and its routes."""

import sys
from dataclasses import replace

import numpy as np
import pygame
import pytest
from helpers.scenes import block, level_of

from sandbox import Controls, Edit, reach
from sandbox.app.editor.selection import Selection
from sandbox.app.files.preferences import FirstStep, Preferences
from sandbox.app.jobs.worker_process import JobKind
from sandbox.geometry.vec import corners_of
from sandbox.level.model import Spawn

FLOOR = block(-8, -1, -8, 8, 0, 8)
PLAIN = {"air_jumps": 0, "dashes": 0, "wall_jump_speed": 0, "can_grab": False, "can_mantle": False}


def names(me):
    return {area.name for area in me.work.ui.hit_areas}


def colour_at(me, point):
    return np.array(me.screen.get_at(me.pixel(point))[:3], float)


def test_the_whole_yard_shows_with_three_things_to_try_until_each_is_done(user):
    me = user(is_plain=False)
    view = me.work.panes.main.camera.rect
    assert view.width * view.height > 0.6 * 1280 * 720
    for body in me.sim.world.bodies.values():
        assert all(view.collidepoint(me.pixel(corner)) for corner in corners_of(body.bounds()))
    me.work.shown.polish = False
    me.drag((-2.25, 1, 3.25), (-0.75, 1, 3.25))
    me.press("w", "space", "p")
    assert "first steps" in names(me)
    me.press(",")
    assert "first steps" not in names(me)
    assert Preferences.load().tried == set(FirstStep)


def test_a_larger_window_gives_more_room(user):
    me = user(size=(1920, 1080))
    assert me.work.ui.scale == 1
    assert me.work.panes.main.camera.rect.width == 1920 - 256


def test_a_floating_body_has_a_shadow_that_follows_it(user):
    me = user(level_of([FLOOR, block(2, 2, -1, 4, 2.5, 1)]), size=(800, 500))
    me.work.shown.polish = True
    me.press("p", "tab")
    under, beside = (3.3, 0, 0.3), (3.3, 0, 2.3)
    me.window.draw(finish=True, polish=True)
    assert colour_at(me, under).sum() < 0.7 * colour_at(me, beside).sum()
    me.work.editor.select(Selection([1]))
    me.press(*["ctrl+down"] * 8, "escape")
    assert not all(me.window.frame(1 / 60) for _ in range(2000))
    assert colour_at(me, beside).sum() < 0.7 * colour_at(me, under).sum()
    shown = pygame.surfarray.array3d(me.screen)
    me.work.panes.main.adopt(me.work.scene)
    me.window.draw(finish=True, polish=True)
    assert (shown != pygame.surfarray.array3d(me.screen)).any(axis=2).mean() < 1e-4


def test_a_body_has_its_own_colour_and_water_is_blue_while_it_is_there(user):
    pool = {**block(-6, 0, 2, -2, 1, 6), "water": True, "unless": "drained"}
    drain = {**block(1, 0, 3, 2, 1, 4), "sets": "drained"}
    me = user(level_of([FLOOR, {**block(2, 0, -1, 4, 1, 1), "colour": "#c02020"}], volumes=[pool, drain]))
    red, green, blue = colour_at(me, (3.3, 1, 0.3))
    assert red > 2 * max(green, blue)
    red, _, blue = colour_at(me, (-3, 1, 5.2))
    assert blue > 1.6 * red
    me.move((1.5, 0, 3.5))
    me.press("t")
    me.wait(5)
    me.settle()
    red, _, blue = colour_at(me, (-3, 1, 5.2))
    assert blue < 1.3 * red


def test_a_late_jump_pauses_with_its_reason_and_its_mark_seeks_to_it(user):
    me = user(level_of([block(-3, -1, -2, 3, 0, 2)], character="platformer", player=PLAIN))
    me.click("debug tab", "break on ignored_press", "inspect tab")
    began = me.sim.tick
    me.work.playback.follow(Controls((1.0, 0.0), jump=tick == 55) for tick in range(90))
    me.wait(90)
    assert me.work.playback.paused
    assert "Jump ignored: left the ground" in me.work.notices.message
    me.click(f"ignored {began + 56}")
    assert me.sim.tick == began + 56
    fall = next(tick for tick, change in me.work.source.log.transitions if change.target.name == "Falling")
    me.click(f"transition {fall}")
    assert me.sim.tick == fall


def test_a_fall_through_the_yards_hole_and_a_rewind_cut_nothing_away(user):
    me = user()
    me.work.session.apply(Edit(place=Spawn((1.0, 2.0, 2.2))))
    me.wait(60)
    assert me.sim.player.position[1] < -3
    for tick in range(me.sim.tick, 0, -7):
        me.work.playback.seek(tick)
        me.wait(2)
        assert me.work.panes.main.cut is None


def test_on_macos_the_keys_say_cmd_and_none_is_the_systems(user, monkeypatch):
    commands = user().window.commands
    monkeypatch.setattr(sys, "platform", "darwin")
    assert commands["save as"].shortcut == "Cmd+Shift+S"
    assert not any(commands.with_key(f"ctrl+{key}") for key in ("h", "m", "tab", "space"))


def test_the_hud_of_a_map_names_only_what_the_player_holds(user):
    me = user("keep")
    logic = me.sim.poses.state.logic
    me.sim.poses.note(replace(logic, flags=frozenset({"t12", "door at line 40"})))
    readout = me.work.source.readout()
    assert [row.name for row in readout.rows] == ["hv", "vv", "ts"]
    assert readout.details[-1].value == "2"


@pytest.fixture
def course(user):
    """A line of three platforms with a finish, and one to the side that no route needs."""
    bodies = [
        block(-2, -1, -2, 2, 0, 2),
        block(4, -1, -2, 7, 0, 2),
        block(11.5, -1, -2, 15, 0, 2),
        block(-2, -1, 4, 2, 0, 6),
    ]
    finish = {"name": "finish", "position": [14, 0, 0]}
    level = level_of(bodies, character="platformer", player=PLAIN, markers=[finish])
    me = user(level)
    me.press("p")
    me.work.analysis.show_reach(reach(level))
    me.click("findings tab")
    me.settle()
    return me


def drawn_gaps(me):
    me.settle()
    links = me.work.analysis.grades.links
    drawn = [link for number, link in enumerate(links) if len(me.work.scene.strokes.rows_of(("arc", number)))]
    return sorted(round(link.gap, 2) for link in drawn if link.gap)


def test_only_the_jumps_of_routes_are_drawn_until_a_grade_is_asked_for(course):
    assert drawn_gaps(course) == [2, 4.5]
    course.click("show easy")
    assert drawn_gaps(course).count(2) == 4


def test_a_chosen_route_dims_the_rest_and_its_hardest_jump_can_be_framed(course):
    me = course
    (entry,) = (entry for group in me.work.findings.groups().values() for entry in group if entry.steps)
    me.click(f"{entry.group} finish")
    me.settle()
    assert me.work.scene.is_dimmed
    assert len(me.work.arcs.live) == 2
    me.click("hardest step")
    assert me.work.analysis.grades.link.gap == pytest.approx(4.5)
    assert 7 < me.work.panes.main.camera.centre[0] < 12
    me.press("escape")
    assert not me.work.scene.is_dimmed


@pytest.mark.slow
def test_a_stale_search_is_dropped_and_a_waiting_window_seldom_draws(user):
    me = user("course")
    analysis = me.work.analysis
    me.press("p", "f7")
    me.wait_for(lambda: analysis.background.progress > 0.05)
    me.press("f7")
    me.wait_for(lambda: not analysis.background.busy)
    assert analysis.reach is None
    me.press("f7")
    assert analysis.background.kind is JobKind.REACH
    me.work.editor.select(Selection([0]))
    me.press("page down")
    drawn = []
    me.wait_for(lambda: drawn.append(me.window.frame(1 / 60)) or analysis.reach)
    assert analysis.is_current
    assert sum(drawn) < 120
