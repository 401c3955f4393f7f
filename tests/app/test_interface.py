"""Typing, choosing files and commands, the layout, and finding one's way round a level."""

import os
from pathlib import Path

import pygame
import pytest
from helpers.scenes import FLOOR, block, level_of

from sandbox import save_level
from sandbox.app import display


def test_a_field_has_a_caret_a_selection_and_the_clipboard(user):
    me = user(level_of([block(-2, -1, -2, 2, 0, 2, name="stone floor")]))
    me.click((1, 0, 1), "name")
    me.press("home", "ctrl+shift+right", "ctrl+x", "end", "ctrl+v", "backspace", "home", "delete")
    me.type("F")
    assert me.sim.world.bodies[0].name == "Floorstone"


def test_shortcuts_work_on_a_russian_layout(user):
    me = user(level_of([FLOOR]))
    me.move((3, 0, 3))
    me.post(pygame.KEYDOWN, key=ord("и"), scancode=pygame.KSCAN_B, mod=0)
    me.wait()
    assert len(me.sim.world.bodies) == 2
    me.post(pygame.KEYDOWN, key=ord("я"), scancode=pygame.KSCAN_Z, mod=pygame.KMOD_LCTRL)
    me.wait()
    assert len(me.sim.world.bodies) == 1


def test_text_input_is_on_only_inside_a_field(user, monkeypatch):
    me, calls = user(level_of([FLOOR])), []
    monkeypatch.setattr(pygame.key, "start_text_input", lambda: calls.append("on"))
    monkeypatch.setattr(pygame.key, "stop_text_input", lambda: calls.append("off"))
    me.press("d", "ctrl+o")
    assert calls[-1:] == ["on"]
    me.press("escape")
    assert calls[-2:] == ["on", "off"]


@pytest.mark.parametrize("by_keys", [False, True])
def test_a_level_is_opened_by_browsing(user, by_keys):
    Path("maps").mkdir()
    save_level(level_of([FLOOR, block(3, 0, 3, 4, 1, 4)]), "maps/castle.json")
    me = user(level_of([FLOOR]))
    me.press("ctrl+o")
    if by_keys:
        me.type("ma", then="tab")
        me.type("c", then="tab")
        me.press("return")
    else:
        me.click(f"choose maps{os.sep}", "choose castle.json", "dialog OK")
    assert len(me.sim.world.bodies) == 2


def test_a_command_is_found_by_its_words_and_the_layout_is_remembered(user):
    me = user(level_of([FLOOR]))
    me.press("ctrl+p")
    me.type("show timeline")
    me.press("ctrl+=")
    assert not any(hit_area.name == "replay" for hit_area in me.work.ui.hit_areas)
    again = user(level_of([FLOOR]))
    assert (again.work.preferences.timeline, again.work.preferences.hud, again.work.ui.scale) == (False, True, 1.25)


def test_framing_leaves_out_a_stray_and_names_it(user):
    bodies = [block(x, -1, 0, x + 1, 0, 1) for x in range(12)]
    me = user(level_of([*bodies, block(9000, 0, 0, 9001, 1, 1, name="lost")], (0.5, 0, 0.5)))
    me.press("shift+f")
    assert me.work.panes.main.camera.centre[0] == 6
    assert "lost (body 12)" in me.work.notices.message
    assert me.work.editor.selection.ids == [12]


def test_the_three_flat_panes_share_a_scale(user):
    me = user("yard")
    me.press("5", "shift+f")
    me.move(me.work.panes.shown[0].camera.rect.center)
    me.post(pygame.MOUSEWHEEL, x=0, y=3)
    me.wait(2)
    assert len({pane.camera.zoom for pane in me.work.panes.shown if pane.camera.view != "iso"}) == 1


def test_the_short_names_are_explained(user):
    tips = {hit_area.name: hit_area.tip for hit_area in user("yard").work.ui.hit_areas}
    assert all(tips[f"about {name}"].endswith(".") for name in ("hv", "vv", "ts", "pv", "grab", "drop", "step"))
    assert "hook" in tips["about the rule"]


@pytest.mark.parametrize(
    ("desktop", "size"), [((1366, 768), (1280, 720)), ((2560, 1440), (1600, 900)), ((3840, 2160), (2560, 1440))]
)
def test_a_larger_desktop_gets_a_larger_window(desktop, size):
    assert display.size_for(desktop) == size


def test_on_a_retina_display_a_click_in_points_lands_on_the_right_pixel(user, monkeypatch):
    me = user(level_of([FLOOR, block(2, 0, 2, 3, 1, 3)]), (2560, 1440))
    monkeypatch.setattr(display, "density", lambda: 2.0)
    me.settle()
    x, y = me.work.panes.main.camera.project((2.5, 1, 2.5))
    for kind in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
        me.post(kind, pos=(round(x / 2), round(y / 2)), button=1)
    me.wait()
    assert list(me.work.editor.selection.ids) == [1]


def test_four_panes_show_as_much_as_one_did(user):
    me = user("keep")
    me.press("shift+f")
    whole = me.work.panes.main.camera.zoom
    me.press("5")
    assert [pane.camera.zoom for pane in me.work.panes.shown] == [whole / 2] * 4
    me.press("1")
    assert me.work.panes.main.camera.zoom == whole
