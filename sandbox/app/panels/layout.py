"""Drawing a whole frame."""

import math
import time
from collections.abc import Callable
from functools import partial

import pygame

from sandbox.app.backlog import Pace
from sandbox.app.editor.gestures import Gesture
from sandbox.app.editor.handles import selection_box
from sandbox.app.files.documents import Documents
from sandbox.app.input.commands import Commands
from sandbox.app.panels import dialogs, toolbar
from sandbox.app.panels.debug_tab import draw_debugging
from sandbox.app.panels.findings_tab import draw_findings
from sandbox.app.panels.hud_dock import draw_hud_dock
from sandbox.app.panels.import_tab import draw_import
from sandbox.app.panels.inspect_tab import draw_inspector
from sandbox.app.panels.keys_dialog import draw_keys
from sandbox.app.panels.legend import draw_legend
from sandbox.app.panels.outliner_tab import OutlinerTab
from sandbox.app.panels.settings_tab import TuningTab
from sandbox.app.panels.timeline import Timeline
from sandbox.app.panels.viewport import draw_pane
from sandbox.app.workspace import Workspace
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.ui import SMALL, Action, HitArea

# At an interface scale of 1.
_HUD_WIDTH, _DOCK_WIDTH, _TIMELINE_HEIGHT, _STATUS_HEIGHT = 212, 256, 78, 20
_PATIENCE = 0.001  # seconds that a frame which is not steady gives to each kind of work that can wait


class Layout:
    def __init__(self, work: Workspace, commands: Commands, files: Documents) -> None:
        self._work, self._commands, self._files = work, commands, files
        self.timeline, self._outliner = Timeline(), OutlinerTab()
        self._top = 0
        self._pace = Pace(0.75)
        self._hit_areas: dict[str, list[HitArea]] = {}  # of each panel. The one drawn longest ago comes first.
        self._outlined: object = None  # the outliner's stamp when it was last drawn
        self._intact: object = None  # the screen and its size, if nothing has been drawn over its panels
        self._tabs: dict[str, Callable[[Workspace, Commands, Column], None]] = {
            "inspect": draw_inspector,
            "settings": TuningTab(),
            "debug": draw_debugging,
            "findings": draw_findings,
            "outliner": self._outliner,
            "import": draw_import,
        }

    def draw(
        self, screen: pygame.Surface, gesture: Gesture | None, finish: bool = False, began: float | None = None
    ) -> None:
        """A steady frame is one of many, and says when it `began`. It leaves all that can wait, and draws one of
        the panels if it has been light so far.
        """
        work, ui, commands = self._work, self._work.ui, self._commands
        ui.begin(screen)
        width, height = size = screen.get_size()
        in_turns = began is not None and self._intact == (screen, size)
        seconds = math.inf if finish else _PATIENCE if began is None else 0.0
        if not in_turns:
            self._hit_areas.clear()
            self._draw_panel("toolbar", self._draw_toolbar)
        top = self._top
        status = pygame.Rect(0, height - ui.px(_STATUS_HEIGHT), width, ui.px(_STATUS_HEIGHT))
        unfolded = work.preferences
        tall = ui.px(_TIMELINE_HEIGHT) * unfolded.timeline
        timeline = pygame.Rect(0, status.y - tall, width, tall)
        left, right = ui.px(_HUD_WIDTH) * unfolded.hud, ui.px(_DOCK_WIDTH) * unfolded.dock
        viewport = pygame.Rect(left, top, max(8, width - left - right), max(8, timeline.y - top))

        work.scene.weight = ui.scale
        work.panes.lay_out(viewport)
        work.reclip.before_drawing(finish)
        work.set_apart()
        selected = selection_box(work)
        work.arcs.update(work.analysis.showing_reach, selected, seconds)
        work.arcs.show_bots(work.analysis.report if work.shown.bots else None)
        work.panes.update(bool(gesture) and not finish)
        if work.panes.quad:
            screen.fill(theme.HOVER, viewport)
        for pane in work.panes.shown:
            sketch = draw_pane(work, pane, selected, seconds)
            if gesture and gesture.pane is pane:
                gesture.draw(sketch)
        if work.shown.legend:
            draw_legend(work, viewport)
        if work.sim.edges.rule == "classic":
            self._draw_rule_banner(viewport)
        self._draw_handles(viewport)
        panels: dict[str, Action] = {
            "toolbar": self._draw_toolbar,
            "timeline": partial(self.timeline.draw, work, commands, timeline, ui.px(_HUD_WIDTH), in_turns),
            "hud": partial(draw_hud_dock, work, commands, pygame.Rect(0, top, left, viewport.height)),
            "dock": partial(self._draw_dock, pygame.Rect(viewport.right, top, right, viewport.height)),
        }
        docked = [name for name in ("timeline", "hud", "dock") if getattr(unfolded, name)]
        for name in self._due(time.perf_counter() - began) if began is not None and in_turns else docked:
            self._draw_panel(name, panels[name])
        ui.hit_areas[:0] = self._hit_areas["toolbar"]
        for name in docked:
            ui.hit_areas += self._hit_areas.get(name, ())
        dialogs.draw_status(work, self._files, status)
        if work.problem:
            dialogs.draw_problem(work, viewport)
        if work.menu:
            toolbar.draw_menu(work, commands, self._files)
        if work.helping:
            draw_keys(work, commands)
        if work.dialog:
            dialogs.draw_dialog(work, commands, work.dialog)
        covered = work.problem or work.menu or work.helping or work.dialog
        self._intact = None if (gesture is None and ui.tooltip()) or covered else (screen, size)

    def _due(self, seconds: float) -> list[str]:
        """The panels for a steady frame that has taken this long so far."""
        work, due = self._work, ["timeline"] * (self.timeline.scrubbing and self._work.preferences.timeline)
        if self._pace.is_light(seconds):
            same = work.tab == "outliner" and self._outlined == self._outliner.stamp(work)
            due += [name for name in self._hit_areas if name not in due and not (same and name == "dock")][:1]
        return due

    def _draw_panel(self, name: str, draw: Action) -> None:
        """Its hit areas are kept apart, since they outlast the frame."""
        ui, first = self._work.ui, len(self._work.ui.hit_areas)
        draw()
        self._hit_areas.pop(name, None)
        self._hit_areas[name], ui.hit_areas = ui.hit_areas[first:], ui.hit_areas[:first]

    def _draw_toolbar(self) -> None:
        self._top = toolbar.draw_toolbar(self._work, self._commands, self._work.ui.screen.get_width()).bottom

    def _draw_rule_banner(self, viewport: pygame.Rect) -> None:
        ui, words = self._work.ui, "Ledges are clipped by the classic rule. Click here for the solid rule."
        rect = pygame.Rect(0, 0, min(ui.width(words, SMALL, True) + ui.px(24), viewport.width), ui.px(22))
        rect.midbottom = viewport.centerx, viewport.bottom - ui.px(16)
        ui.add(HitArea("rule banner", rect, press=self._commands["rule"].run))
        pygame.draw.rect(ui.screen, theme.AMBER, rect, border_radius=ui.px(4))
        ui.text(words, rect, theme.INK, "centre", SMALL, bold=True)

    def _draw_handles(self, viewport: pygame.Rect) -> None:
        """A small tab on each side of the view folds the panel beside it."""
        ui = self._work.ui
        for name, side, way in (
            ("hud", "midleft", (-1, 0)),
            ("dock", "midright", (1, 0)),
            ("timeline", "midbottom", (0, 1)),
        ):
            command, rect = (
                self._commands[f"fold {name}"],
                pygame.Rect(0, 0, ui.px(32 if way[1] else 10), ui.px(10 if way[1] else 32)),
            )
            setattr(rect, side, getattr(viewport, side))
            ui.button(command.name, rect, "", command.run, command.tooltip)
            tip = pygame.Vector2(way) * ui.px(3 if getattr(self._work.preferences, name) else -3)
            pygame.draw.polygon(
                ui.screen,
                theme.FAINT,
                [rect.center + tip.rotate(turn) * (1.4 if turn else 1) for turn in (0, 120, -120)],
            )

    def _draw_dock(self, rect: pygame.Rect) -> None:
        work, ui = self._work, self._work.ui
        self._outlined = self._outliner.stamp(work) if work.tab == "outliner" else None
        ui.panel("dock", rect)
        header = Column(ui, rect.inflate(-ui.px(12), -ui.px(6)))
        for name, cell in zip(
            self._tabs, [*header.cells(1, 1, 1, height=21, gap=2), *header.cells(1, 1, 1, height=21)]
        ):
            ui.button(
                f"{name} tab", cell, name.capitalize(), partial(setattr, work, "tab", name), on=work.tab == name
            )
        body = pygame.Rect(
            rect.x + ui.px(9), header.y + ui.px(3), rect.width - ui.px(18), rect.bottom - header.y - ui.px(6)
        )
        with Column(ui, body, work.tab) as column:
            self._tabs[work.tab](work, self._commands, column)
