"""Playing, looking and stepping, through the real event loop."""

import itertools
import math

import numpy as np
import pygame
import pytest
from helpers.scenes import FLOOR, block, level_of, random_bodies, sample

from sandbox import Edit, find_ledges
from sandbox.geometry.vec import raised
from sandbox.view import theme
from sandbox.view.figure import skeleton

TWO = [FLOOR, block(2, 0, -1, 4, 1, 1), block(4, 0, -1, 6, 1, 1)]


def pixels(me):
    return pygame.surfarray.array3d(me.screen.subsurface(me.work.panes.main.camera.rect))


def count(me, colour):
    return int((pixels(me) == colour).all(axis=2).sum())


def test_keys_move_relative_to_the_camera_by_position_on_the_keyboard(user):
    me = user(level_of([FLOOR]))
    me.press("2")
    me.post(pygame.KEYDOWN, key=pygame.K_z, scancode=pygame.KSCAN_W, mod=0)  # as on a French keyboard
    me.wait(60)
    x, _, z = me.sim.player.position
    assert abs(x) < 1e-9
    assert z < -3
    me.post(pygame.WINDOWFOCUSLOST)
    me.wait(40)
    assert me.sim.player.state.name == "Idle"
    assert math.dist(me.pixel(raised(me.sim.player.position, 0.9)), me.work.panes.main.camera.rect.center) < 10


def test_a_tap_between_ticks_is_held_until_one_sees_it(user):
    me = user(level_of([FLOOR]))
    me.press("f2", "f2", "f2", "space")
    me.wait(40)
    assert me.sim.player.state.name == "BeginJump"
    assert me.sim.tick < 8


def test_stepping_uses_the_keys_held_even_shift(user):
    me = user(level_of([FLOOR]))
    me.press("2", "p")
    tick = me.sim.tick
    with me.holding("d", "shift"):
        me.wait(5)
        assert me.sim.tick == tick
        me.press(".", ".", ".")
    assert (me.sim.tick, me.sim.player.state.name) == (tick + 3, "Walking")
    assert me.sim.player.position == pytest.approx((0.06, 0, 0))


def test_slow_frames_change_no_tick(user):
    def played(seconds):
        me = user(level_of(random_bodies(3) + [FLOOR], spawn=(0, 4, 0)))
        with me.holding("d", "space"):
            while me.sim.tick < 200:
                me.window.frame(seconds)
        return [me.work.session.history.log.line(tick) for tick in range(200)]

    assert played(1 / 90) == played(0.7)


def test_a_drag_with_alt_held_lifts_a_body(user):
    me = user(level_of(TWO))
    me.drag((5, 1, 0), (5, 1, 1.5))
    with me.holding("alt"):
        me.drag((5, 1, 1.5), (5, 2, 1.5))
    assert me.sim.world.bodies[2].transform.position == (5, 1.5, 1.5)


def test_the_cached_picture_equals_a_fresh_one_after_pans_and_drags(user):
    me = user(level_of(TWO + random_bodies(1, spread=7)))
    me.press("p")
    me.drag((700, 300), (500, 380), button=2)
    me.drag((5, 1, 0), (4, 1, 3))
    me.press("n", "delete", "ctrl+z")
    me.settle()
    kept = pixels(me)
    me.work.panes.adopt(type(me.work.scene)(me.sim, me.work.shown.edges))
    me.settle()
    assert (kept != pixels(me)).any(axis=2).mean() < 2e-4


def test_a_drag_along_a_long_ledge_redraws_only_what_changed(user):
    me = user(level_of([block(-30, -1, -2, 30, 0, 1), block(1, 0, 0, 2, 1, 1), block(-30, -2, 1, 30, -1.5, 3)]))
    me.press("p")
    me.sim.apply(Edit((me.sim.world.bodies[1].shifted((0.5, 0, 0)),)))
    boxes = me.work.scene.sync()
    assert boxes
    assert all(box[0] >= 0 and box[3] <= 3.5 for box in boxes)
    me.work.panes.main.picture.show_edit(boxes)
    for start, end in (((2, 1, 0.5), (4, 1, 1.5)), ((4, 1, 1.5), (-3, 1, 0.5))):
        me.drag(start, end)
    me.settle()
    assert me.sim.world.bodies[1].transform.position[0] < -2
    me.press("escape")
    me.settle()
    kept = pixels(me)
    fresh = type(me.work.scene)(me.sim, me.work.shown.edges)
    fresh.grid = me.work.scene.grid
    me.work.panes.adopt(fresh)
    me.settle()
    assert (kept != pixels(me)).any(axis=2).sum() < 20


@pytest.mark.parametrize("view", "1234")
def test_what_is_drawn_at_a_pixel_is_what_a_ray_meets(user, view):
    me = user(level_of(random_bodies(5, count=25, spheres=False), spawn=(0, 4, 0)))
    me.press("p", view, "h", "h")
    me.settle()
    pane, agreed = me.work.panes.main, []
    for pixel in itertools.product(range(420, 820, 11), range(200, 600, 11)):
        start = pane.camera.unproject((pixel[0] + 0.5, pixel[1] + 0.5), 30)
        hit = me.sim.world.ray(start, tuple(-value for value in pane.camera.projection.toward), 60)
        depth, body = pane.depth_at(pixel)
        agreed.append(abs(depth - 30 + hit.distance) < 0.002 if hit else body == -1)
    assert np.mean(agreed) > 0.998


def test_toggles_and_the_rule_change_what_is_drawn(user):
    me = user(level_of([block(-2, -3, -2, 2, 0, 2), block(-1, -3, 2, 1, 1, 3), block(-5, -3, -2, -2, 0, 2)]))
    me.press("p", "ctrl+1")
    before = count(me, theme.YELLOW)
    assert before > 500
    assert count(me, theme.PRE_CLIPPED) > 100
    me.press("i", "o")
    me.settle()
    assert count(me, theme.YELLOW) == 0
    assert count(me, theme.PRE_CLIPPED) < 60
    me.press("c")
    assert me.sim.edges.rule == "classic"


def test_indoors_the_roof_is_cut_away_and_the_player_shows_through_walls(user):
    me = user("keep")
    me.press("p")
    assert me.work.panes.main.cut[3] == pytest.approx(2.51)
    me.press("9")
    assert me.work.panes.main.cut[3] == pytest.approx(3.01)
    hidden = user(level_of([FLOOR, block(1, 0, -5, 1.5, 9, 5)]))
    x, y = hidden.pixel((0, 1.2, 0))
    assert hidden.work.panes.main.cut is None
    assert hidden.screen.get_at((x, y)).r > 170


def test_orbit_and_zoom_at_the_pointer(user):
    me = user()
    me.press("p")
    camera, pixel = me.work.panes.main.camera, me.pixel((3, 0, 3))
    me.move(pixel)
    me.post(pygame.MOUSEWHEEL, x=0, y=3)
    me.wait()
    assert camera.zoom == pytest.approx(40 * 1.15**3)
    assert math.dist(me.pixel((3, 0, 3)), pixel) < 3
    me.drag((600, 300), (700, 300), button=3)
    assert (camera.view, camera.yaw) == ("orbit", pytest.approx(3))


def test_drop_reset_screenshot_and_help(user, tmp_path):
    me = user(level_of(TWO))
    me.move((3, 1, 0))
    me.press("t")
    assert me.sim.player.position == pytest.approx((3, 1, 0), abs=0.05)
    me.press("f3", "f12", "f1")
    assert me.sim.player.position == (0, 0, 0)
    assert me.pixel("help")
    assert [pygame.image.load(path).get_size() for path in tmp_path.glob("*.png")] == [(1280, 720)]


def test_paused_and_untouched_nothing_is_drawn(user):
    me = user()
    me.press("p")
    me.wait(120)
    assert not any(me.window.frame(0.04) for _ in range(20))


def test_selecting_a_character_shows_its_hud(user):
    me = user()
    me.wait(30)
    me.press("p")
    me.click(raised(me.sim.entities[1].position, 1))
    assert me.work.editor.watched.name == "guard"
    assert me.work.editor.watched.recent[-1][1].target.name == "Walking"


def test_clips_pose_the_figure(user):
    clips = user().sim.clips

    def highest(clip, time):
        return max(bone.b[1] for bone in skeleton(clips[clip].pose(time), theme.RED))

    assert highest("begin_jump", 0.15) < highest("idle", 0) - 0.1 < highest("hang", 0) - 0.2


@pytest.mark.parametrize("size", [(1024, 640), (1280, 720), (1920, 1080), (3840, 2160)])
def test_every_command_runs_and_no_widgets_overlap(user, size):
    me = user("keep", size)
    for tab in ("inspect", "settings", "debug", "findings", "outliner", "import"):
        me.click(f"{tab} tab")
        widgets = [
            hit_area.rect
            for hit_area in me.work.ui.hit_areas
            if (hit_area.press or hit_area.drag) and hit_area.rect
        ]
        assert all(
            me.screen.get_rect().contains(rect) and len(rect.collidelistall(widgets)) == 1 for rect in widgets
        )
    for command in itertools.chain(*me.window.commands.groups.values()) if size[0] < 1200 else ():
        if command.name not in ("quit", "run check", "show reach") and command.enabled():
            command.run()
            me.press("escape")
            assert not me.work.notices.problem, command.name


def test_the_toolbar_is_one_row_in_the_smallest_window(user):
    me = user(size=(1024, 640))
    assert me.pixel("help")[1] == me.pixel("Level")[1]


def test_no_key_has_two_commands(user):
    keys = [key for group in user().window.commands.groups.values() for each in group for key in each.keys]
    assert len(keys) == len(set(keys))
    assert not set(keys) & set("wasd")


def test_a_real_map(user):
    me = user(sample("lqdm2.map"))
    me.press("2")
    with me.holding("d"):
        me.wait(60)
    with me.holding("s", "shift"):
        me.wait(300)
        assert "ledge" in me.sim.player.machine.transition.cause
    me.press("space")
    me.wait(15)
    assert me.sim.player.state.name == "Jumping"
    me.wait(90)
    x, y, z = me.sim.player.position
    me.drag((x + 1, y, z - 1), (x + 1, y, z + 2))
    assert len(me.work.session.done) == 1
    assert list(me.sim.edges) == list(find_ledges(me.sim.level()))
