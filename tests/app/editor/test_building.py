"""Copying, grouping, aligning and placing, as a designer does them."""

import shutil
from pathlib import Path

import pygame
import pytest
from helpers.scenes import block, level_of

from sandbox import load_level, save_level
from sandbox.app.editor.selection import PointEntity, PointKind, Selection
from sandbox.app.panels import timeline_plot
from sandbox.player.data import Controls
from sandbox.view import theme

FLOOR = block(-10, -1, -10, 10, 0, 10)
PLATFORM = block(2, 0, -1, 4, 1, 1)
COIN = {"name": "coin 1", "position": [3.5, 1.5, 0.5], "gives": {"coin": 1}}
PAD = {"box": [0.5, 0.2, 0.5], "position": [2.5, 1.1, -0.5], "launch": [0, 9, 0]}
TOP = (2.6, 1, 0.5)  # of the platform, clear of its riders


def paused(user, bodies=(FLOOR, PLATFORM), **more):
    me = user(level_of(list(bodies), **more))
    me.press("p")
    return me


def corners(me):
    return [body.bounds()[:3] for body in me.sim.level().bodies[1:]]


def places(me):
    level = me.sim.level()
    return [marker.position for marker in level.markers], [volume.transform.position for volume in level.volumes]


def test_a_marker_and_a_volume_ride_their_platform_but_a_pool_stays(user):
    pool = {"box": [6, 1, 6], "position": [3, 1.7, 0], "water": True}
    me = paused(user, markers=[COIN], volumes=[PAD, pool])
    me.work.editor.select(Selection([1]))
    me.press("page up")
    assert places(me) == ([(3.5, 1.75, 0.5)], [(2.5, 1.35, -0.5), (3, 1.7, 0)])
    me.press("shift+r")
    assert places(me) == ([(3.5, 1.75, -0.5)], [(2.5, 1.35, 0.5), (3, 1.7, 0)])


def test_a_duplicate_repeats_its_last_offset_with_its_riders(user):
    me = paused(user, markers=[COIN], volumes=[PAD])
    me.click(TOP)
    me.press("ctrl+d", "ctrl+right", "page up", "ctrl+d", "ctrl+d")
    assert corners(me) == [(2, 0, -1), (4.25, 0.25, -1), (6.5, 0.5, -1), (8.75, 0.75, -1)]
    markers, volumes = places(me)
    assert markers[-1] == (10.25, 2.25, 0.5)
    assert volumes[-1] == (9.25, 1.85, -0.5)
    assert [marker.name for marker in me.sim.setup.markers] == ["coin 1", "coin 2", "coin 3", "coin 4"]
    me.press(*["ctrl+z"] * 5)
    assert not me.work.session.dirty


def test_a_copy_is_pasted_at_the_pointer_and_into_another_level(user):
    me = paused(user, markers=[COIN])
    me.click(TOP)
    me.press("ctrl+c")
    me.move((-3, 0, 3))
    me.press("ctrl+v")
    assert corners(me)[-1] == (-4, 0, 2)
    assert places(me)[0][-1] == (-2.5, 1.5, 3.5)
    me.press("ctrl+x")
    assert (len(corners(me)), len(me.sim.setup.markers)) == (1, 1)
    me.press("ctrl+z", "ctrl+z", "ctrl+n")
    me.settle()
    me.move((2, 0, 2))
    me.press("ctrl+v")
    assert corners(me) == [(1, 0, 1)]
    assert me.sim.setup.markers[0].is_coin


def test_a_group_is_selected_dragged_saved_and_taken_apart(user, tmp_path):
    flag = {"name": "flag", "position": [-3, 0, 3]}
    me = paused(user, (FLOOR, PLATFORM, block(2, 0, 3, 4, 1, 5)), markers=[flag])
    me.click(TOP)
    with me.holding("ctrl"):
        me.click((3, 1, 4), (-3, 0, 3))
    me.press("ctrl+g", "escape")
    me.drag(TOP, (3.6, 1, 0.5))
    assert corners(me) == [(3, 0, -1), (3, 0, 3)]
    assert places(me)[0] == [(-2, 0, 3)]
    me.press("escape")
    me.drag((-2, 0, 3), (-3, 0, 3))
    assert corners(me) == [(2, 0, -1), (2, 0, 3)]
    save_level(me.sim.level(), tmp_path / "a.json")
    saved = load_level(tmp_path / "a.json")
    assert [body.group for body in saved.bodies] == ["", "group 1", "group 1"]
    assert saved.markers[0].traits.group == "group 1"
    me.click(TOP)
    assert me.work.editor.selection == Selection([1])
    me.press("escape")
    me.click(TOP)
    me.press("ctrl+shift+g", "escape")
    me.click(TOP)
    assert me.work.editor.selection == Selection([1])


def test_align_moves_groups_as_one_and_takes_riders_along(user):
    pair = [{**block(-6, 0, 0, -5, 3, 1), "group": "tower"}, {**block(-5, 0, 0, -4, 2, 1), "group": "tower"}]
    lone = {"name": "lone", "position": [0, 0, 4]}
    me = paused(user, (FLOOR, PLATFORM, *pair), markers=[COIN, lone])
    me.work.editor.select(Selection([1, 2, 3], markers=[0, 1]))
    me.click("align Y high")
    assert corners(me) == [(2, 2, -1), (-6, 0, 0), (-5, 0, 0)]
    assert places(me)[0] == [(3.5, 3.5, 0.5), (0, 3, 4)]
    me.press("delete")
    assert (corners(me), places(me)[0]) == ([], [])


def test_stairs_have_a_count_a_rise_and_a_width(user):
    me = paused(user, (FLOOR,))
    me.click("Add", "menu stairs", (0, 0, -4))
    me.press("shift+r")
    first_step = corners(me)[0]
    for field, text in (("count", "9"), ("rise", "0.2"), ("width", "2")):
        me.fill(field, text)
    assert [body.bounds()[4] for body in me.sim.level().bodies[1:]] == pytest.approx(
        [0.2 * n for n in range(1, 10)]
    )
    assert corners(me)[0] == first_step
    me.fill("count", "3")
    me.fill("width", "4")
    assert [body.shape.size[2] for body in me.sim.level().bodies[1:]] == [4, 4, 4]
    me.fill("count", "0.5")
    assert "from 2 to 200 steps" in me.work.notices.problem


def test_typing_a_size_keeps_the_base(user):
    me = paused(user)
    me.click(TOP)
    me.fill("size y", "3")
    assert me.sim.world.bodies[1].bounds() == (2, 0, -1, 4, 3, 1)


def test_in_a_new_level_a_drag_on_the_floor_draws_a_box_until_the_floor_is_selected(user):
    me = paused(user)
    me.click("outliner tab")
    me.fill("outliner search", "nothing")
    me.press("ctrl+n")
    floor = me.sim.world.bodies[0]
    assert me.work.editor.outline.search == ""
    me.drag((2, 0, 2), (4, 0, 3))
    assert me.sim.level().bodies[0] == floor
    assert me.sim.level().bodies[1].bounds() == (2, 0, 2, 4, 1, 3)
    me.click((-3, 0, 2))
    me.drag((-3, 0, 2), (-4, 0, 2))
    assert me.sim.world.bodies[0].transform.position == (-1, -0.25, 0)


def test_what_is_being_placed_shows_as_a_ghost_and_changes_nothing(user):
    me = paused(user, (FLOOR,))
    me.move((3, 0, 3))
    me.settle()
    pixel = me.pixel((3, 1, 3))
    plain = me.screen.get_at(pixel)
    me.click("Add", "menu box")
    me.move((3, 0, 3))
    me.wait()
    assert me.screen.get_at(pixel).b - plain.b > (theme.SELECTED[2] - plain.b) / 3
    assert not me.work.session.dirty


def test_a_mover_that_is_added_after_some_play_is_at_its_start(user):
    me = user(level_of([FLOOR]))
    me.wait(70)
    me.press("p")
    me.click("Add", "menu ferry", (3, 0, 3))
    ferry = me.sim.world.bodies[1]
    assert me.sim.poses.pose(1).transform == ferry.transform
    assert ferry.motion.delay == 0


def test_finishing_shows_the_time_and_the_coins(user):
    me = paused(user, (FLOOR,), character="platformer")
    for what, where in (("coin", (2.1, 0, 0)), ("coin", (0, 0, 5)), ("finish", (5, 0, 0))):
        me.click("Add", f"menu {what}", where)
    assert me.sim.setup.markers[0].position == (2, 0.5, 0)
    me.press("2", "p")
    me.wait(100)
    with me.holding("d"):
        me.wait(70)
    (mark,) = me.work.source.marks()
    assert me.work.source.announcement() == mark.words
    assert mark.words.endswith("with 1 of 2 coins")
    assert 0.5 < float(mark.words.split()[2]) < 0.9
    me.press("home")
    assert me.work.source.announcement() == ""


def test_one_key_goes_back_to_the_run_up_and_keeps_later_edits(user):
    me = user(level_of([block(-3, -1, -2, 8, 0, 2), PLATFORM | {"position": [3, 0.5, 6]}], character="platformer"))
    me.press("2")
    with me.holding("d"):
        me.wait(100)
    me.wait(150)
    assert me.sim.player.position == (0, 0, 0)
    me.work.editor.select(Selection([1]))
    me.press("page up", "return")
    me.wait(2)
    assert me.sim.player.kcc.grounded
    assert 2 < me.sim.player.position[0] < 6
    assert not me.work.playback.paused
    assert me.sim.world.bodies[1].bounds()[1] == 0.25


def select_marker(me, number):
    me.work.editor.select(Selection(point_entity=PointEntity(PointKind.MARKER, number)))


def links(me):
    return {marker.name: marker.traits.after for marker in me.sim.setup.markers}


def test_locked_riders_are_neither_moved_nor_cut(user):
    me = paused(user, markers=[COIN], volumes=[PAD])
    locked = frozenset({me.sim.setup.markers[0], me.sim.level().volumes[0].id})
    me.work.editor.outline.locked = locked
    before = places(me)
    me.work.editor.select(Selection([1]))
    me.press("page down")
    assert (corners(me), places(me)) == ([(2, -0.25, -1)], before)
    me.press("ctrl+x")
    assert (corners(me), places(me)) == ([], before)
    assert me.work.editor.outline.locked == locked


def test_a_hidden_rider_stays_hidden_through_a_move_and_its_undo(user):
    me = paused(user, markers=[COIN])
    me.work.editor.outline.hidden = frozenset(me.sim.setup.markers)
    me.work.editor.select(Selection([1]))
    for key, height in (("page up", 1.75), ("ctrl+z", 1.5)):
        me.press(key)
        (coin,) = me.sim.setup.markers
        assert coin.position[1] == height
        assert me.work.editor.outline.hidden == {coin}


def test_the_markers_of_an_imported_file_do_not_ride(user, tmp_path):
    me = user(shutil.copy(Path(__file__).parents[3] / "levels" / "keep.map", tmp_path / "keep.map"))
    me.press("p")
    markers = me.sim.setup.markers
    me.work.editor.select(Selection([0]))
    me.press("page up")
    assert me.work.session.dirty
    assert me.sim.setup.markers == markers


def test_a_paste_restores_the_links_that_its_cut_broke(user):
    markers = [{"name": "k", "position": [3.5, 1, 0.5]}, {"name": "z", "position": [-5, 0, 0], "after": ["k"]}]
    me = paused(user, markers=markers)
    me.work.editor.select(Selection([1]))
    me.press("ctrl+x")
    assert links(me) == {"z": ()}
    me.move((-3, 0, 3))
    me.press("ctrl+v")
    assert links(me) == {"z": ("k",), "k": ()}
    assert me.work.editor.selection.markers == [1]
    me.press("ctrl+v")
    assert links(me) == {"z": ("k",), "k": (), "k 1": ()}


def test_duplicated_markers_come_after_each_other(user):
    markers = [{"name": "k", "position": [-3, 0, 0]}, {"name": "z", "position": [-5, 0, 0], "after": ["k"]}]
    me = paused(user, markers=markers)
    me.work.editor.select(Selection(markers=[0, 1]))
    me.press("ctrl+d")
    assert links(me) == {"k": (), "z": ("k",), "k 1": (), "z 1": ("k 1",)}


@pytest.mark.parametrize("key", ["ctrl+z", "delete"])
def test_a_duplicate_that_is_gone_leaves_no_offset_behind(user, key):
    me = paused(user, (FLOOR,), markers=[{"name": "marker 1", "position": [0, 0, 2]}])
    select_marker(me, 0)
    me.press("ctrl+d", key)
    me.click("Add", "menu marker", (-3, 0, 4))
    me.press("ctrl+d")
    assert places(me)[0] == [(0, 0, 2), (-3, 0, 4), (-2, 0, 4)]


def test_a_coin_rides_its_step_when_the_stairs_change(user):
    steps = [{**block(n, 0, 2, n + 1, 0.25 * (n + 1), 4), "group": "stairs 1"} for n in range(3)]
    me = paused(user, (FLOOR, *steps), markers=[{**COIN, "position": [2.5, 1.25, 3]}])
    me.work.editor.select(Selection([1, 2, 3]))
    me.click("inspect tab")
    me.fill("rise", "0.5")
    assert places(me)[0] == [(2.5, 2, 3)]
    me.fill("tread", "2")
    assert places(me)[0] == [(4.5, 2, 3)]


@pytest.mark.parametrize(("marker", "height"), [({"name": "plain", "position": [0, 0, 4]}, 0), (COIN, 0.5)])
def test_a_pasted_marker_floats_only_if_a_placed_one_would(user, marker, height):
    me = paused(user, markers=[marker])
    select_marker(me, 0)
    me.press("ctrl+c")
    me.move((-3, 0, 3))
    me.press("ctrl+v")
    assert places(me)[0][-1] == (-3, height, 3)


def test_a_tap_of_one_tick_shows_on_a_crowded_timeline(user):
    me = paused(user, (FLOOR,))
    taps = (101, 503, 907)
    for tick in range(1, 1001):
        me.work.session.step(Controls(jump=tick in taps))
    ui = me.work.ui
    page = timeline_plot.Page(0, 2000, 50, timeline_plot.height_for(ui, 1), ["jump"])
    surface = pygame.Surface((page.width, page.height))
    timeline_plot._draw_buttons(surface, ui, me.work.source.log, page, 1000)
    y = page.input_lane(ui, "jump").centery
    lit = [x for x in range(page.width) if surface.get_at((x, y))[:3] == theme.TEXT]
    assert lit == [2, 3, 12, 13, 22, 23]
