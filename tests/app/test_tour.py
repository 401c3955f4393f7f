"""The tour's steps, done in the window as it words them."""

import pytest

from sandbox.formats.loading import bundled_levels
from sandbox.level.marker import is_finish


def test_the_nearer_crate_is_dragged_clear_and_over_the_hole(user):
    me = user()
    crates = [body for body in me.sim.world.bodies.values() if body.name == "crate"]
    crate = max(crates, key=lambda body: body.bounds()[0])
    me.drag((-2.25, 1, 3.25), (-0.75, 1, 3.25))
    assert len([ledge for ledge in me.sim.edges.ledges() if ledge.body == crate.id]) >= 4
    me.press("ctrl+z")
    assert me.sim.world.bodies[crate.id] == crate


def test_a_jump_at_the_tower_ends_in_a_hang(user):
    me = user()
    me.press("shift+f")
    me.settle()
    me.move((-3.5, 1.5, -7.5))
    me.press("t")
    with me.holding("w", "a"):
        me.wait(25)
        with me.holding("space"):
            me.wait(5)
        me.wait(70)
    assert me.sim.player.data.grip.point[1] == 4
    assert me.sim.player.position[1] == pytest.approx(2.1)


def test_a_second_press_at_the_top_of_a_jump_is_marked_as_ignored(user):
    me = user()
    me.wait(10)
    for _ in range(2):
        with me.holding("space"):
            me.wait(5)
        me.wait(15)
    (press,) = me.work.source.ignored_presses(0, me.sim.tick)
    assert press.words.startswith("Jump ignored")


def test_a_row_of_boxes_with_coins_and_a_finish_is_built_and_exported(user):
    me = user()
    me.press("ctrl+n", "p")
    me.work.panes.frame((7, 0, -5, 17, 3, 5))
    me.settle()
    me.drag((9.5, 0, -1), (12, 0, 1.5))
    me.move((10.75, 1, 0.25))
    me.press("l")
    me.click((10, 1, -0.5))
    me.press("ctrl+d", *["ctrl+right"] * 4, "ctrl+d", "ctrl+d")
    lefts = [body.bounds()[0] for body in me.sim.level().bodies[1:]]
    assert lefts == pytest.approx([lefts[0] + number * (lefts[1] - lefts[0]) for number in range(4)])
    me.press("f")
    me.settle()
    me.click("Add", "menu finish", (lefts[-1] + 2, 1, 1))
    assert [is_finish(marker) for marker in me.sim.setup.markers] == [False] * 4 + [True]
    me.press("ctrl+e")
    me.click("export level")
    me.type("course.tscn")
    assert "Read back, it has the same" in me.work.modes.dialog.text


@pytest.mark.parametrize("name", ["gallery", "vault"])
def test_a_level_from_the_menu_fills_the_view(user, name):
    me = user()
    me.click("Level", f"menu open {bundled_levels()[name]}")
    me.settle()
    assert me.sim.level().path.stem == name
    camera = me.work.panes.main.camera
    across = [camera.project(body.bounds()[:3])[0] for body in me.sim.level().bodies]
    assert camera.rect.width / 3 < max(across) - min(across) < camera.rect.width


@pytest.mark.slow
def test_the_vaults_trap_and_skip_are_found_and_mended(user):
    me = user("vault")

    def findings():
        me.wait()
        me.wait_for(lambda: me.work.analysis.is_current)
        me.settle()
        return set(me.work.findings.groups()) - {"route"}

    me.press("p", "f7")
    assert findings() == {"trap", "skip"}
    me.click("skip treasure", "outliner tab", "outline body 21", "inspect tab")
    assert me.sim.world.bodies[21].name == "bridge switch"
    for axis, text in zip("xyz", ("24", "-4.9", "3")):
        me.fill(f"centre {axis}", text)
    assert findings() == {"skip"}
    me.click("outliner tab")
    me.fill("outliner search", "gate wall")
    me.click("select rows")
    me.press(*["page up"] * 6)
    assert findings() == set()
    assert me.work.analysis.reach.markers[1].needs == ("bridge", "red key")
