"""Widgets that are kept between frames look and answer as those that are drawn afresh."""

import random

import pygame
from helpers.scenes import FLOOR, block, level_of

from sandbox.app.panels.layout import Layout
from sandbox.app.switches import Tab
from sandbox.view.retained import Retained
from sandbox.view.ui import Ui


def test_widgets_are_drawn_again_only_when_what_they_show_or_the_hover_changes(user):
    ui = Ui(user(level_of([FLOOR])).screen)
    retained = Retained(ui)
    rect = pygame.Rect(10, 10, 80, 20)

    def is_drawn(label, pointer):
        calls = []
        ui.pointer = pointer
        ui.begin(ui.screen)
        retained.draw(rect, label, lambda: calls.append(ui.button("button", rect, label, print)))
        assert ui.at(rect.center).name == "button"
        return bool(calls)

    frames = [("a", (0, 0)), ("a", (1, 1)), ("b", (1, 1)), ("b", (20, 20)), ("b", (21, 20)), ("b", (0, 0))]
    assert [is_drawn(*frame) for frame in frames] == [True, False, True, True, False, True]


def test_after_any_input_the_toolbar_the_transport_and_the_outliner_are_as_fresh_ones(user):
    me = user(level_of([FLOOR, block(2, 0, -1, 4, 1, 1)]))
    window = me.window
    rng = random.Random(0)
    names = [
        "undo",
        "redo",
        "rotate",
        "move",
        "grid",
        "top",
        "iso",
        "pause",
        "slow",
        "first",
        "last",
        "step",
        "box",
    ]

    def drawn_by(layout):
        window.layout = layout
        window.draw()
        width, height = me.screen.get_size()
        parts = [
            (0, 0, width, 34),
            (0, height - 127, 212, 107),
            (width - 460, 42, 196, 110),
            (width - 256, 34, 256, 300),
        ]
        pixels = [pygame.image.tobytes(me.screen.subsurface(part), "RGB") for part in parts]
        return pixels, [(area.name, area.rect, area.tip, bool(area.press)) for area in me.work.ui.hit_areas]

    me.work.shown.tab = Tab.OUTLINER
    kept = window.layout
    for name in names * 2:
        window.layout = kept
        if window.commands[name].enabled():
            window.guarded(window.commands[name].run)
        if rng.random() < 0.4:
            me.move(rng.choice([area for area in me.work.ui.hit_areas if area.name in names]).rect.center)
        me.wait(2)
        assert drawn_by(kept) == drawn_by(Layout(me.work, window.commands, window.files)), name
    for name in ["outline body 1", "locked body 0", "hidden body 1", "outline body 0", "locked body 0"]:
        window.layout = kept
        area = next(area for area in me.work.ui.hit_areas if area.name == name)
        me.move(area.rect.center)
        area.press()
        assert drawn_by(kept) == drawn_by(Layout(me.work, window.commands, window.files)), name
