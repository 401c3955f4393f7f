"""The stack of modes: which one gets a key, and what is left when it ends."""

import pygame
from helpers.scenes import FLOOR, level_of

from sandbox.app.dialog import Dialog
from sandbox.app.editor.tools import Tool
from sandbox.app.modes import KeyList, Menu, Rebinding


def overlays(me):
    return [type(overlay) for overlay in me.work.modes.overlays]


def test_escape_backs_out_of_a_rebinding_the_key_list_the_tool_and_the_selection_in_turn(user):
    me = user(level_of([FLOOR]))
    me.click((3, 0, 3))
    me.press("r", "f1")
    me.click("rebind rule")
    assert overlays(me) == [KeyList, Rebinding]
    me.press("escape")
    assert overlays(me) == [KeyList]
    me.press("escape")
    assert overlays(me) == []
    assert me.work.modes.tool is Tool.ROTATE
    me.press("escape")
    assert me.work.modes.tool is Tool.MOVE
    assert me.work.editor.selection.ids == [0]
    me.press("escape")
    assert me.work.editor.selection.ids == []


def test_a_dialog_over_the_key_list_takes_the_keys_and_then_gives_them_back(user):
    me = user(level_of([FLOOR]))
    me.press("f1", "ctrl+o", "c")
    assert overlays(me) == [KeyList, Dialog]
    assert me.sim.edges.rule == "solid"
    me.click("dialog Cancel")
    me.press("c")
    assert overlays(me) == [KeyList]
    assert me.sim.edges.rule == "classic"


def test_a_question_that_interrupts_a_rebinding_gets_the_next_key(user):
    me = user(level_of([FLOOR]))
    me.move((3, 0, 3))
    me.press("b", "f1")
    me.click("rebind rule")
    me.post(pygame.QUIT)
    me.press("f10")
    assert overlays(me) == [KeyList, Rebinding, Dialog]
    assert not me.work.preferences.keys


def test_one_menu_takes_the_place_of_another_and_a_shortcut_closes_it(user):
    me = user(level_of([FLOOR]))
    me.click("Edit", "View")
    assert me.work.modes.overlays == [Menu.VIEW]
    me.press("c")
    assert overlays(me) == []


def test_the_wheel_scrolls_nothing_behind_a_menu(user):
    me = user("yard")
    me.click("settings tab")

    def scroll():
        me.move("run_speed label")
        me.post(pygame.MOUSEWHEEL, x=0, y=-1)
        me.wait()
        return me.work.ui.scrolled["settings"]

    me.click("Edit")
    assert scroll() == 0
    me.press("escape")
    assert scroll() > 0
