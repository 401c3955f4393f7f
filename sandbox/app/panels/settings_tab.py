"""The Settings tab: the preset, every setting that applies, and the jump that they add up to."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pygame

from sandbox.analysis.jumps import settings_for_height, settings_for_length
from sandbox.app.input.commands import Commands
from sandbox.app.jobs.analysis_jobs import AnalysisJobs
from sandbox.app.panels.fields import number_text, typed_number
from sandbox.app.panels.widgets import command_button
from sandbox.app.playback import Playback
from sandbox.app.sources.source import Tunable
from sandbox.app.work_queue import seconds_taken
from sandbox.errors import InputError
from sandbox.presets import PRESETS
from sandbox.settings import SETTINGS, Setting, Settings
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import SMALL, HitArea, Ui

_LIVE = 0.08  # seconds. A change that takes longer than this waits until the slider is let go.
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
_UNITS = {"m/s2": "m/s\u00b2", "deg": "\u00b0", "share": ""}
_WORDS_FOR_NONE = ("", "none", "null", "off")


@dataclass
class _Slide:
    """A slider that is being dragged."""

    name: str  # of its setting
    value: Any
    is_live: bool = True  # Each value is tried at once, since that has been quick so far.


def _draw_tunables(column: Column, tunables: Sequence[Tunable]) -> None:
    """Draw the values that a game's own player exports, above the settings of Ledgelab's character."""
    if not tunables:
        return

    def typed(tunable: Tunable, text: str) -> None:
        tunable.change(typed_number(text))

    column.heading("the game's player")
    for tunable in tunables:
        label, field = column.cells(2.4, 1, height=19, gap=2)
        name = f"exported {tunable.label}"
        if isinstance(tunable.value, bool):
            flip = partial(tunable.change, not tunable.value)
            column.ui.checkbox(name, label.union(field), tunable.label, tunable.value, flip)
        else:
            column.ui.text(tunable.label, label, theme.AMBER if tunable.is_changed else theme.TEXT, size=SMALL)
            column.ui.field(name, field, f"{tunable.value:g}", partial(typed, tunable))
    column.note("Change one, and the same input runs again beside a ghost of the old path. No file is changed.")
    column.heading("Ledgelab's character")


class SettingsTab:
    """Draws the character's settings, and remembers the slider that is being dragged."""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._slide: _Slide | None = None

    def draw(self, column: Column, playback: Playback, analysis: AnalysisJobs) -> None:
        sim = playback.session.sim
        settings = sim.settings
        _draw_tunables(column, playback.source.tunables())
        for name, cell in zip(PRESETS, column.cells(*(len(name) + 3 for name in PRESETS))):
            command_button(column.ui, self._commands[f"character {name}"], cell)
        self._draw_measurements(column, playback, analysis)
        preset = sim.setup.origin.stored.layers.preset(settings.character)
        for group, names in {**GROUPS, "your moves": tuple(settings.declared)}.items():
            if names:
                column.heading(group)
            for name in names:
                if _applies(name, settings):
                    setting = SETTINGS.get(name) or settings.declared[name]
                    self._draw_setting(column, playback, name, setting, getattr(preset, name, setting.default))
        column.row(4)
        column.note("Change one while paused, and the recorded input runs again beside a ghost of the old path.")

    def _draw_measurements(self, column: Column, playback: Playback, analysis: AnalysisJobs) -> None:
        settings = playback.session.sim.settings

        def row(name: str, words: str, metres: float, solve: Callable[[Settings, float], dict[str, float]]) -> None:
            def typed(text: str) -> None:
                playback.change_settings(solve(settings, typed_number(text)))

            label, cell = column.cells(2.4, 1, height=19, gap=2)
            column.ui.text(f"{words} (m)", label)
            tip = f"Type the {name} of your game's running jump, and the setting for it is found."
            column.ui.field(f"jump {name}", cell, f"{metres:.2f}", typed, tip)

        jump, highest_ledge = analysis.measured(fresh=self._slide is None)
        column.heading("measured by simulation")
        row("height", "top of a jump", jump.height, settings_for_height)
        row("length", "length of a jump", jump.length, settings_for_length)
        column.pair("highest ledge (m)", f"{highest_ledge:.2f}")

    def _draw_setting(self, column: Column, playback: Playback, name: str, setting: Setting, usual: Any) -> None:
        """Draw a setting's row. `usual` is the value that the preset gives it."""
        ui = column.ui

        def change(value: Any) -> None:
            playback.change_settings({name: value})

        def typed(text: str) -> None:
            change(None if text.strip().lower() in _WORDS_FOR_NONE else typed_number(text))

        value = playback.session.sim.settings.value(name)
        if self._slide and self._slide.name == name:
            value = self._slide.value
        dot, label, slider, field, unit = column.cells(0.3, 2.25, 1.2, 1.15, 0.8, height=19, gap=2)
        tip = f"{name}: {setting.tip}"
        if value != usual:
            _draw_reset(ui, dot, name, usual, change)
        if isinstance(value, bool):
            ui.checkbox(name, label.union(unit), _label_of(name), value, partial(change, not value), tip)
            return
        ui.add(HitArea(f"{name} label", label, tip))
        ui.text(_label_of(name), label, theme.TEXT if value == usual else theme.AMBER, size=SMALL)
        drag = partial(self._drag, playback, name, setting)
        ui.slider(f"{name} slider", slider, _share_of(setting, value), drag, partial(self._release, playback))
        ui.field(name, field, _field_text(value), typed, tip)
        ui.text(_UNITS.get(setting.unit, setting.unit), unit, theme.FAINT, size=SMALL - 1)

    def _drag(self, playback: Playback, name: str, setting: Setting, share: float) -> None:
        settings = playback.session.sim.settings
        value = _value_at(setting, share)
        if self._slide is None:
            self._slide = _Slide(name, settings.value(name))
        slide = self._slide
        with contextlib.suppress(InputError):  # The slider stops where another setting forbids more.
            settings.changed({name: value})
            slide.value = value
            if slide.is_live:
                tune = partial(playback.session.tune, {name: value}, rerun=playback.paused)
                slide.is_live = seconds_taken(tune) < _LIVE

    def _release(self, playback: Playback) -> None:
        slide = self._slide
        self._slide = None
        if slide is None:
            return
        try:
            playback.session.tune({slide.name: slide.value}, rerun=playback.paused)
        finally:
            playback.session.commit(f"change {slide.name}")


def _applies(name: str, settings: Settings) -> bool:
    """Return whether a setting has any effect, given the others."""
    if name in ("jump_rate", "jump_speed", "jump_time"):
        return settings.jump_height is None
    if name in ("dash_speed", "dash_time"):
        return bool(settings.dashes)
    if name in ("hand_height", "shimmy_speed"):
        return settings.can_grab
    if name == "air_jump_height":
        return bool(settings.air_jumps)
    if name == "hang_reach":
        return settings.can_grab or settings.can_mantle or bool(settings.climb_speed)
    return True


def _draw_reset(ui: Ui, rect: pygame.Rect, name: str, usual: Any, change: Callable[[Any], object]) -> None:
    """Draw the dot that marks a changed setting, and puts it back."""
    words = str(usual).lower() if usual is None or isinstance(usual, bool) else f"{usual:.4g}"
    hovered = ui.add(HitArea(f"reset {name}", rect, f"Reset to the preset's {words}", partial(change, usual)))
    pygame.draw.circle(ui.screen, theme.WHITE if hovered else theme.AMBER, rect.center, ui.px(4))


def _label_of(name: str) -> str:
    return name.replace("air_acceleration", "air_accel.").replace("_", " ")


def _field_text(value: float | None) -> str:
    if value is None:
        return "none"
    return number_text(round(value, 2 if value >= 10 else 3))


def _slider_range(setting: Setting) -> tuple[float, float]:
    return setting.slider or (setting.least, setting.most)


def _share_of(setting: Setting, value: float | None) -> float:
    """Return how far along its slider a value lies."""
    if value is None:
        return 0.0
    low, high = _slider_range(setting)
    return (value - low) / ((high - low) or 1)


def _value_at(setting: Setting, share: float) -> float:
    """Return the value at a place on a slider. The larger its numbers are, the more coarsely they are rounded."""
    low, high = _slider_range(setting)
    if setting.whole or high > 50:
        decimals = 0
    elif high > 10:
        decimals = 1
    else:
        decimals = 2
    return round(low + share * (high - low), decimals)
