"""The Settings tab: the preset, every setting that applies, and the jump that they add up to."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pygame

from sandbox.analysis.jumps import settings_for_height, settings_for_length
from sandbox.app.input.commands import Commands
from sandbox.app.panels.fields import number_text, typed_number
from sandbox.app.panels.toolbar import command_button
from sandbox.app.workspace import Workspace
from sandbox.errors import InputError
from sandbox.presets import PRESETS
from sandbox.settings import SETTINGS, Setting, Settings
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import SMALL, HitArea

_LIVE = 0.08  # seconds: a change that takes longer than this waits until the slider is let go
GROUPS = {
    "ground": ("responsive", "run_speed", "walk_speed", "acceleration", "braking", "ground_easing", "uphill_speed"),
    "jump": ("jump_height", "jump_rate", "jump_speed", "jump_time", "jump_cut", "jump_buffer", "coyote_time"),
    "air": ("gravity", "fall_gravity", "fall_speed", "air_acceleration", "air_braking", "air_easing"),
    "moves": (
        "air_jumps",
        "air_jump_height",
        "dashes",
        "dash_speed",
        "dash_time",
        "wall_jump_speed",
        "climb_speed",
        "swim_speed",
        "swim_bank",
    ),
    "ledges": ("can_grab", "can_mantle", "hand_height", "hang_reach", "shimmy_speed"),
    "capsule and tick": ("radius", "height", "step_height", "max_slope", "tick_rate"),
}
_APPLIES: dict[str, Callable[[Settings], object]] = {
    **dict.fromkeys(("jump_rate", "jump_speed", "jump_time"), lambda settings: settings.jump_height is None),
    **dict.fromkeys(("dash_speed", "dash_time"), lambda settings: settings.dashes),
    **dict.fromkeys(("hand_height", "shimmy_speed"), lambda settings: settings.can_grab),
    "air_jump_height": lambda settings: settings.air_jumps,
    "hang_reach": lambda settings: settings.can_grab or settings.can_mantle or settings.climb_speed,
}
_UNITS = {"m/s2": "m/s\u00b2", "deg": "\u00b0", "share": ""}


@dataclass
class _Slide:
    name: str
    value: Any
    live: bool = True


class TuningTab:
    def __init__(self) -> None:
        self._slide: _Slide | None = None

    def __call__(self, work: Workspace, commands: Commands, column: Column) -> None:
        settings = work.sim.settings
        for name, cell in zip(PRESETS, column.cells(*(len(name) + 3 for name in PRESETS))):
            command_button(work.ui, commands[f"character {name}"], cell)
        self._measured(work, column)
        preset = work.sim.setup.origin.stored.layers.preset(settings.character)
        for group, names in {**GROUPS, "your moves": tuple(settings.declared)}.items():
            if names:
                column.heading(group)
            for name in (name for name in names if _APPLIES.get(name, bool)(settings)):
                setting = SETTINGS.get(name) or settings.declared[name]
                self._row(work, column, name, setting, getattr(preset, name, setting.default))
        column.row(4)
        column.note("Change one while paused, and the recorded input runs again beside a ghost of the old path.")

    def _measured(self, work: Workspace, column: Column) -> None:
        ui, settings = work.ui, work.sim.settings
        jump, ledge = work.analysis.measured(fresh=self._slide is None)
        column.heading("measured by simulation")

        def wanted(find: Callable[[Settings, float], dict[str, float]], text: str) -> None:
            work.playback.change_settings(find(settings, typed_number(text)))

        for name, words, value, find in (
            ("height", "top of a jump", jump.height, settings_for_height),
            ("length", "length of a jump", jump.length, settings_for_length),
        ):
            label, cell = column.cells(2.4, 1, height=19, gap=2)
            ui.text(f"{words} (m)", label)
            tip = f"Type the {name} of your game's running jump, and the setting for it is found."
            ui.field(f"jump {name}", cell, f"{value:.2f}", partial(wanted, find), tip)
        column.pair("highest ledge (m)", f"{ledge:.2f}")

    def _row(self, work: Workspace, column: Column, name: str, setting: Setting, usual: Any) -> None:
        ui, words = (
            work.ui,
            name.replace("_", " ").replace("acceleration", "accel." if "air" in name else "acceleration"),
        )
        value = self._slide.value if self._slide and self._slide.name == name else work.sim.settings.value(name)
        mark, label, slider, cell, unit = column.cells(0.3, 2.25, 1.2, 1.15, 0.8, height=19, gap=2)
        tip = f"{name}: {setting.tip}"
        if value != usual:
            shown = "none" if usual is None else str(usual).lower() if isinstance(usual, bool) else f"{usual:.4g}"
            reset = partial(work.playback.change_settings, {name: usual})
            hovered = ui.add(HitArea(f"reset {name}", mark, f"Reset to the preset's {shown}", reset))
            pygame.draw.circle(ui.screen, theme.WHITE if hovered else theme.AMBER, mark.center, ui.px(4))
        if isinstance(value, bool):
            ui.checkbox(
                name,
                label.union(unit),
                words,
                value,
                partial(work.playback.change_settings, {name: not value}),
                tip,
            )
            return
        ui.add(HitArea(f"{name} label", label, tip))
        ui.text(words, label, theme.TEXT if value == usual else theme.AMBER, size=SMALL)
        low, high = setting.slider or (setting.least, setting.most)
        share = 0.0 if value is None else (value - low) / ((high - low) or 1)
        ui.slider(
            f"{name} slider", slider, share, partial(self._drag, work, name, setting), partial(self._release, work)
        )
        text = "none" if value is None else number_text(round(value, 2 if value >= 10 else 3))
        ui.field(name, cell, text, partial(self._typed, work, name), tip)
        ui.text(_UNITS.get(setting.unit, setting.unit), unit, theme.FAINT, size=SMALL - 1)

    @staticmethod
    def _typed(work: Workspace, name: str, text: str) -> None:
        off = text.strip().lower() in ("", "none", "null", "off")
        work.playback.change_settings({name: None if off else typed_number(text)})

    def _drag(self, work: Workspace, name: str, setting: Setting, share: float) -> None:
        low, high = setting.slider or (setting.least, setting.most)
        value = round(low + share * (high - low), 0 if high > 50 or setting.whole else 1 if high > 10 else 2)
        slide = self._slide = self._slide or _Slide(name, work.sim.settings.value(name))
        with contextlib.suppress(InputError):  # The slider stops where another setting forbids more.
            work.sim.settings.changed({name: value})
            slide.value, began = value, time.perf_counter()
            if slide.live:
                work.session.tune({name: value}, rerun=work.playback.paused)
                slide.live = time.perf_counter() - began < _LIVE

    def _release(self, work: Workspace) -> None:
        slide, self._slide = self._slide, None
        if slide:
            try:
                work.session.tune({slide.name: slide.value}, rerun=work.playback.paused)
            finally:
                work.session.commit(f"change {slide.name}")
