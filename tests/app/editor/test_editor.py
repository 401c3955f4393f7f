"""Whole editing jobs, through the real event loop."""

import json
import shutil

import pygame
import pytest
from helpers.scenes import FLOOR, ROOT, block, level_of

from sandbox import find_ledges, load_level
from sandbox.app.files.reading import empty_level

CRATE = block(2, 0, -1, 4, 1, 1)


def paused(user, level):
    me = user(level)
    me.press("p")
    return me


def box_of(me, number):
    return pytest.approx(me.sim.world.bodies[number].bounds(), abs=1e-7)


def write(path, bodies, **more):
    path.write_text(json.dumps({"format": 1, "bodies": bodies, **more}))
    return path


def test_build_a_level_from_nothing_save_it_and_open_it_again(user, tmp_path):
    me = paused(user, "yard")
    me.click("Level", "menu new")
    assert me.sim.level().bodies == empty_level().bodies
    me.press("p")
    for what, where in [("box", (3, 0, 0)), ("ramp", (-4, 0, 3)), ("stairs", (0, 0, -4)), ("sphere", (3, 0, 4))]:
        me.click("Add", f"menu {what}", where)
    me.click("Add", "menu marker", (3, 1, 0))
    me.fill("name", "goal")
    me.click("Add", "menu spawn", (-2, 0, 0), "Add", "menu npc", (5, 0, -4))
    assert len(me.sim.world.bodies) == 10
    assert box_of(me, 1) == (2, 0, -1, 4, 1, 1)
    assert me.window.files.title == "untitled *"
    me.press("ctrl+s")
    me.type("course")
    saved = load_level(tmp_path / "course.json")
    assert [body.bounds() for body in saved.bodies] == [body.bounds() for body in me.sim.level().bodies]
    assert (saved.markers[0].name, saved.spawn, len(saved.npcs)) == ("goal", me.sim.spawn, 1)
    assert me.window.files.title == "course.json"

    before = (tmp_path / "course.json").read_text().splitlines()
    me.drag((3.5, 1, 0.5), (4.5, 1, 0.5))
    me.press("ctrl+s")
    assert (
        sum(a != b for a, b in zip(before, (tmp_path / "course.json").read_text().splitlines(), strict=True)) == 2
    ), "the box, and the marker that stands on it"
    me.click(
        "Level", f"menu open {ROOT / 'levels' / 'gallery.json'}", "Level", f"menu open {tmp_path / 'course.json'}"
    )
    assert box_of(me, 1) == (3, 0, -1, 5, 1, 1)


def test_every_gesture_is_one_undo_and_escape_cancels_it(user):
    me = paused(user, level_of([FLOOR, CRATE]))
    levels = [me.sim.level()]
    for tool, keys, start, end in [
        ("move", (), (3, 1, 0), (3, 1, 2)),
        ("move", ("alt",), (3, 1, 2), (3, 2, 2)),
        ("move", ("shift",), (4, 1.5, 2), (5, 1.5, 2)),
        ("rotate", (), (4.8, 2, 2), (3.5, 2, 0.7)),
    ]:
        me.click(tool)
        with me.holding(*keys), me.pressing(start):
            me.move(end)
            assert me.sim.level() != levels[-1]
            me.press("escape")
            me.move(start)
        assert me.sim.level() == levels[-1]
        with me.holding(*keys):
            me.drag(start, end)
        levels.append(me.sim.level())
        assert list(me.sim.edges) == list(find_ledges(levels[-1]))
    assert box_of(me, 1) == (2.5, 1, 0.5, 4.5, 2, 3.5)
    for level in levels[-2::-1]:
        me.press("ctrl+z")
        assert me.sim.level() == level
    assert not me.work.session.dirty
    me.press(*["ctrl+y"] * 6)
    assert me.sim.level() == levels[-1]


def test_many_bodies_are_selected_duplicated_nudged_and_deleted(user):
    me = paused(user, level_of([block(-1, -1, -1, 1, 0, 1), CRATE, block(2, 0, 2, 3, 1, 3)]))
    me.press("2")
    with me.holding("ctrl"):
        me.drag((1.5, 0, -2), (5, 0, 4))
    assert me.work.editor.selection.ids == [1, 2]
    me.press("ctrl+d", "ctrl+right", "ctrl+up", "page up")
    assert box_of(me, 3) == (4.25, 0.25, -1.25, 6.25, 1.25, 0.75)
    with me.holding("ctrl"):
        me.click((5, 1, 0), (3, 1, 0))
    me.press("delete")
    assert sorted(me.sim.world.bodies) == [0, 2, 3]


def test_a_drag_snaps_to_a_neighbours_face_before_the_grid(user):
    me = paused(user, level_of([FLOOR, CRATE, block(5.37, 0, -2, 7, 1.62, 2)]))
    me.press("2")
    me.drag((3, 1, 0), (4.3, 1, 0))
    assert box_of(me, 1) == (3.37, 0, -1, 5.37, 1, 1)
    me.press("3")
    with me.holding("shift"):
        me.drag((4, 1.1, 0), (4, 1.65, 0))
    assert box_of(me, 1) == (3.37, 0, -1, 5.37, 1.62, 1)


def test_four_panes_share_one_selection_and_each_edits(user):
    me = paused(user, level_of([block(-1, -1, -1, 1, 0, 1), block(2, 0, 2, 4, 1, 4)]))
    me.press("5")
    for pane, start, end in [
        (0, (3, 1, 3), (4, 1, 3)),
        (2, (4, 0.5, 4), (4, 1.5, 4)),
        (3, (5, 1.5, 3), (5, 1.5, 4)),
    ]:
        me.drag(start, end, pane=pane)
    assert box_of(me, 1) == (3, 1, 3, 5, 2, 5)
    assert me.work.editor.selection.ids == [1]
    me.press("f")
    assert all(
        me.pixel((4, 1.5, 4), n) == pytest.approx(pane.camera.rect.center, abs=1)
        for n, pane in enumerate(me.work.panes.shown)
    )


def test_exact_numbers_are_typed_and_bad_ones_are_refused(user):
    me = paused(user, level_of([FLOOR, CRATE]))
    me.click((3, 1, 0), "centre x")
    me.type("3,125", then="tab")
    me.type("2")
    me.fill("size z", "4")
    me.fill("turn y", "90")
    assert box_of(me, 1) == (1.125, 1.5, -1, 5.125, 2.5, 1)
    assert me.sim.player.position == (0, 0, 0)
    for bad in ("-1", "wide", "nan"):
        me.fill("size x", bad)
        assert me.work.notices.problem
        assert len(me.work.session.done) == 4
        me.click("problem")


def test_a_hull_a_sphere_and_a_mesh_resize(user):
    sheet = {"mesh": {"vertices": [[-5, 1, 0], [-5, 1, 2], [-3, 1, 2], [-3, 1, 0]], "faces": [[0, 1, 2, 3]]}}
    ramp = {"hull": [[x, y, z] for x, y in ((2, 0), (4, 0), (4, 2)) for z in (-1, 1)]}
    me = paused(user, level_of([FLOOR, ramp, {"sphere": 1, "position": [0, 1, 4]}, sheet]))
    with me.holding("shift"):
        me.drag((4, 0.7, 0), (5, 0.7, 0))
        me.drag((0, 2, 4), (0, 2.5, 4))
    assert box_of(me, 1) == (2, 0, -1, 5, 3, 1)
    assert me.sim.world.bodies[2].shape.radius == 1.5
    me.click((-4, 1, 1))
    me.fill("size x", "4")
    assert box_of(me, 3) == (-6, 1, 0, -2, 1, 2)


def test_the_ruler_measures_from_ledge_to_ledge(user):
    me = paused(user, level_of([block(-2, -1, -2, 1, 0, 2), block(3.3, -1, -2, 6, 0.75, 2)]))
    me.click("ruler")
    me.drag((0.97, 0, 0.5), (3.33, 0.75, 0.6))
    assert me.work.notices.message == "gap 2.30 m, rise +0.75 m"


def test_clicking_a_removed_edge_names_the_reason_and_the_body(user):
    me = paused(user, level_of([FLOOR, CRATE, block(4, 0, -1, 6, 1, 0, source="line 12")]))
    me.click((4, 1, -0.5))
    clipped = me.work.editor.selection.live_edge(me.sim)
    assert [cut.reason for cut in clipped.removed] == ["the floor continues"]
    other = 3 - clipped.edge.body
    me.click(f"culprit {other}")
    assert me.work.editor.selection.ids == [other]


def test_the_diff_overlay_totals_follow_edits(user):
    me = paused(user, level_of([FLOOR, CRATE, block(4, 0, -1, 6, 3, 1)]))
    me.click("Show", "menu diff")
    assert me.work.scene.disagreement() == pytest.approx((2, 0))
    me.drag((5, 3, 0), (5, 3, 1.5))
    assert me.work.scene.disagreement() == pytest.approx((0.5, 0))
    me.press("c")
    assert me.work.scene.disagreement() == pytest.approx((0.5, 0))


def test_an_imported_file_is_never_overwritten(user, tmp_path):
    path = shutil.copy(ROOT / "levels" / "keep.map", tmp_path / "keep.map")
    original = path.read_bytes()
    me = paused(user, path)
    me.click("Add", "menu marker", (1, 0, 0), "settings tab")
    me.fill("run_speed", "7")
    me.press("ctrl+s")
    again = load_level(path)
    assert (again.settings.run_speed, again.settings.step_height, len(again.markers)) == (7, 0.57, 3)
    me.drag((6, 1, 2), (6, 1, 3))
    me.press("ctrl+s", "return")
    assert load_level(tmp_path / "keep.json").settings == again.settings
    assert path.read_bytes() == original


def test_unsaved_work_is_asked_about(user, tmp_path):
    path = write(tmp_path / "level.json", [FLOOR, CRATE])
    me = paused(user, path)
    me.drag((3, 1, 0), (3, 1, 2))
    for leave in (lambda: me.post(pygame.QUIT), lambda: me.press("f5"), lambda: me.press("ctrl+n")):
        leave()
        me.wait()
        me.click("dialog Cancel")
        assert me.work.session.dirty
        assert not me.window.files.closed
    me.post(pygame.QUIT)
    me.press("return")
    assert me.window.files.closed
    assert load_level(path).bodies[1].transform.position == (3, 0.5, 2)


def test_a_failed_save_says_why_and_loses_nothing(user, tmp_path, monkeypatch):
    path = write(tmp_path / "level.json", [FLOOR, CRATE])
    before, me = path.read_bytes(), paused(user, path)
    me.drag((3, 1, 0), (3, 1, 2))

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    me.post(pygame.QUIT)
    me.press("return")
    assert "level.json: cannot be written: No space left" in me.work.notices.problem
    assert me.work.session.dirty
    assert not me.window.files.closed
    assert path.read_bytes() == before
    assert not list(tmp_path.glob(".*"))


def test_saving_over_comments_keeps_a_copy(user, tmp_path):
    path = tmp_path / "level.json"
    path.write_text("// mine\n" + json.dumps({"format": 1, "bodies": [FLOOR]}))
    paused(user, path).press("ctrl+s")
    assert (tmp_path / "level.json.bak").read_text().startswith("// mine")


@pytest.mark.parametrize("named", [True, False])
def test_work_is_recovered_after_a_crash(user, tmp_path, named):
    path = write(tmp_path / "level.json", [FLOOR])
    me = paused(user, path if named else empty_level())
    me.click("Add", "menu box", (3, 0, 0))
    me.wait(20)
    me.window.files.recovery.release()
    later = user(path)
    later.click("dialog Recover")
    assert later.work.modes.dialog is None
    assert later.sim.level().bodies == me.sim.level().bodies
    assert later.work.session.dirty


def test_a_changed_file_reloads_and_a_broken_one_leaves_the_level_running(user, tmp_path):
    path = write(tmp_path / "level.json", [FLOOR])
    me = user(path)
    with me.holding("d"):
        me.wait(30)
    me.wait(60)
    me.drag((600, 300), (650, 300), button=3)
    place, yaw = me.sim.player.position, me.work.panes.main.camera.yaw
    path.write_text('{"format": 1, "bodies": [{"box"')
    me.wait(40)
    assert "level.json: line 1" in me.work.notices.problem
    assert len(me.sim.world.bodies) == 1
    write(path, [FLOOR, block(9, 0, 9, 10, 1, 10)])
    me.wait(40)
    assert not me.work.notices.problem
    assert len(me.sim.world.bodies) == 2
    assert (me.sim.player.position, me.work.panes.main.camera.yaw) == (place, yaw)
    me.press("ctrl+a", "page down")
    write(path, [FLOOR])
    me.wait(40)
    me.click("dialog Keep mine")
    assert len(me.sim.world.bodies) == 2


def test_a_dropped_file_opens_and_a_bad_one_does_not(user, tmp_path):
    me = user()
    (tmp_path / "bad.map").write_text("{ oops")
    for path, name in ((tmp_path / "bad.map", "Yard"), (ROOT / "levels" / "keep.map", "Keep")):
        me.post(pygame.DROPFILE, file=str(path))
        me.wait()
        assert (me.sim.setup.name, bool(me.work.notices.problem)) == (name, name == "Yard")
