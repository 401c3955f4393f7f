"""Blocking out a level in the window, and reading what was found in it."""

import json

import pygame
import pytest
from helpers.scenes import FLOOR, block, level_of

from sandbox import load_level, save_level
from sandbox.app.editor.handles import AxisHandle, handles_in, selection_box
from sandbox.app.editor.tools import Tool
from sandbox.app.modes import KeyList

CRATE = block(2, 0, -1, 4, 1, 1)


def bounds(me, number):
    return pytest.approx(me.sim.world.bodies[number].bounds(), abs=1e-6)


def paused(user, *bodies, **more):
    me = user(level_of(list(bodies), **more))
    me.press("p")
    return me


def with_reach(me):
    me.click("findings tab", "show reach")
    me.wait_for(lambda: me.work.analysis.reach and not me.work.analysis.grades.behind)
    return me


def test_a_drag_on_the_grid_draws_a_box_and_is_one_undo(user):
    me = paused(user, block(-1, -1, -1, 1, 0, 1))
    me.press("2")
    me.drag((2, 0, 2), (5, 0, 4))
    assert bounds(me, 1) == (2, 0, 2, 5, 1, 4)
    me.press("ctrl+z")
    assert list(me.sim.world.bodies) == [0]


@pytest.mark.parametrize("view", "12")
def test_an_arrow_moves_along_its_axis_and_a_square_moves_its_face(user, view):
    me = paused(user, FLOOR, CRATE)
    me.press(view)
    me.click((3, 1, 0))
    camera = me.work.panes.main.camera
    step = pygame.Vector2(camera.project((1, 0, 0))) - camera.project((0, 0, 0))

    def pull(pixel, more):
        me.drag(tuple(map(round, pixel)), tuple(map(round, pixel + step + more)))

    def handles():
        return handles_in(me.work.editor, Tool.MOVE, camera, selection_box(me.work.editor), me.work.ui.scale)

    arrow = handles()[0]
    pull(arrow.tip, step.rotate(90))
    assert bounds(me, 1) == (3, 0, -1, 5, 1, 1)
    square = next(handle for handle in handles() if not isinstance(handle, AxisHandle))
    pull(square.pixel, (0, 0))
    assert bounds(me, 1) == (3, 0, -1, 6, 1, 1)


def test_a_marker_goes_with_its_platform_and_can_be_dragged_while_reach_is_on(user):
    markers = [{"position": [2.5, 1.5, 0.5]}, {"position": [-2, 0.5, 0]}]
    me = with_reach(paused(user, block(-5, -1, -5, 8, 0, 5), CRATE, markers=markers))
    me.press("2")
    me.drag((3.5, 1, -0.5), (4.5, 1, -0.5))
    me.drag((-2, 0.5, 0), (-3, 0.5, 0))
    assert [marker.position for marker in me.sim.setup.markers] == [(3.5, 1.5, 0.5), (-3, 0.5, 0)]
    assert not me.work.playback.route
    me.press("ctrl+z", "ctrl+z")
    assert [list(marker.position) for marker in me.sim.setup.markers] == [marker["position"] for marker in markers]


def test_the_outliner_finds_locks_and_hides(user):
    many = [block(20 + n, 0, 0, 20.5 + n, 1, 1, name=f"post {n}") for n in range(300)]
    me = paused(user, FLOOR, *many, {**CRATE, "name": "Old crate"})
    me.click("outliner tab")
    assert 5 < sum(area.name.startswith("outline body") for area in me.work.ui.hit_areas) < 40
    me.fill("outliner search", "CRATE box")
    me.click("outline body 301")
    assert me.work.editor.selection.ids == [301]
    me.click("locked body 301")
    me.drag((3, 1, 0), (3, 1, 2))
    assert bounds(me, 301) == (2, 0, -1, 4, 1, 1)
    me.press("ctrl+z")  # The drag drew a box on it.
    me.click("hidden body 301")
    me.settle()
    assert me.work.panes.main.depth_at(me.pixel((3, 1, 0)))[1] == 0
    assert len(me.sim.level().bodies) == 302


def test_a_jump_is_regraded_during_a_drag_and_says_how_far_short_it_is(user):
    me = with_reach(paused(user, block(-4, -1, -1.5, 1, 0, 1.5), block(2, -1, -1.5, 5, 0, 1.5)))
    grades = me.work.analysis.grades
    assert {link.grade for link in grades.links} == {"easy"}
    me.press("2")
    short = []
    with me.pressing((3, 0, 1)):
        for x in (8, 8.5):
            me.move((x, 0, 1))
            me.wait_for(lambda: not grades.behind)
            assert all(link.broken for link in grades.links)
            short.append(min(link.short_by for link in grades.links))
        me.move((3, 0, 1))
        me.wait_for(lambda: not grades.behind)
        assert not any(link.broken for link in grades.links)
    assert short[0] > 0
    assert short[1] - short[0] == pytest.approx(0.5, abs=0.1)


def test_only_ledges_that_the_search_saw_are_dimmed(user):
    boxes = block(-4, -1, -1.5, 1, 0, 1.5), block(2, -1, -1.5, 5, 0, 1.5), block(-4, 9, 4, -2, 10, 6)
    me = with_reach(paused(user, *boxes))

    def dimmed():
        ledges = me.sim.edges.ledges()
        return {ledge.edge.body for ledge, dim in zip(ledges, me.work.scene._dimmed(ledges)) if dim}

    assert dimmed() == {2}
    me.press("2")
    with me.pressing((3, 0, 1)):
        me.move((5, 0, 1))
        assert dimmed() == {2}


def test_a_dismissed_finding_is_saved_and_the_commands_honour_it(user, cli, tmp_path):
    markers = [{"name": "low", "position": [2, 0.5, 0]}, {"name": "high", "position": [0, 9, 2]}]
    save_level(level_of([block(-4, -1, -4, 4, 0, 4)], markers=markers), path := tmp_path / "a.json")
    assert cli("reach", path)[0] == 1
    me = with_reach(user(str(path)))
    assert list(me.work.findings.groups()) == ["unreached", "route"]
    me.click("route low")
    assert me.work.findings.route[-1] == pytest.approx((2, 0, 0), abs=0.8)
    me.click("unreached high", "dismiss finding")
    assert list(me.work.findings.groups()) == ["route", "dismissed"]
    me.press("ctrl+s")
    status, text, _ = cli("reach", path, "--json")
    assert (status, [row.get("dismissed", []) for row in json.loads(text)["markers"]]) == (0, [[], ["unreached"]])
    me.click("group dismissed", "unreached high", "restore finding")
    me.press("ctrl+s")
    assert not load_level(path).dismissed


def test_the_falls_from_a_floating_course_are_one_row(user):
    me = paused(user, block(-3, -1, -3, 3, 0, 3))
    me.click("findings tab", "run check")
    me.wait_for(lambda: me.work.analysis.report)
    (row,) = me.work.findings.groups()["remark"]
    assert len(row.places) > 3
    assert "no fault" in row.reason


def test_a_roof_is_hidden_once_the_ground_under_it_is_known(user):
    walls = [
        block(-5, 0, -5, -4, 5, 5),
        block(4, 0, -5, 5, 5, 5),
        block(-4, 0, 4, 4, 5, 5),
        block(-4, 0, -5, 4, 5, -4),
    ]
    me = paused(user, block(-5, -1, -5, 5, 0, 5), block(-5, 5, -5, 5, 6, 5), CRATE, *walls)
    me.press("x")
    me.wait_for(lambda: me.work.scene.hidden)
    assert me.work.scene.hidden == {1}
    me.press("x")
    assert not me.work.scene.hidden


def test_keys_are_rebound_and_remembered(user):
    me = paused(user, FLOOR)
    me.press("f1")
    me.click("rebind rule")
    me.press("w")
    assert "The player uses" in me.work.modes.find(KeyList).note
    me.press("f10")
    me.click("rebind control forward")
    me.press("u")
    me = user(level_of([FLOOR]))
    me.press("c")
    assert me.sim.edges.rule == "solid"
    me.press("f10")
    assert me.sim.edges.rule == "classic"
    me.click("rule banner")
    assert me.sim.edges.rule == "solid"
    for key, moves in (("w", False), ("u", True)):
        with me.holding(key):
            me.wait(20)
        assert (me.sim.player.position != (0, 0, 0)) == moves
