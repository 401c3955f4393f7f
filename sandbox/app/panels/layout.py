"""Where the panels go, and drawing a whole frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pygame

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
from sandbox.view.ui import SMALL, HitArea

# These are pixels at an interface scale of 1.
_HUD_WIDTH = 212
_DOCK_WIDTH = 256
_TIMELINE_HEIGHT = 78
_STATUS_HEIGHT = 20


@dataclass(frozen=True, slots=True)
class Regions:
    """The parts of the window under the toolbar. That of a folded panel is empty."""

    viewport: pygame.Rect
    hud: pygame.Rect
    dock: pygame.Rect
    timeline: pygame.Rect
    status: pygame.Rect


class Layout:
    """The panels of the window. All of them are drawn in every frame."""

    def __init__(self, work: Workspace, commands: Commands, files: Documents) -> None:
        self._work = work
        self._commands = commands
        self._files = files
        self.timeline = Timeline()
        self._tabs: dict[str, Callable[[Workspace, Commands, Column], None]] = {
            "inspect": draw_inspector,
            "settings": TuningTab(),
            "debug": draw_debugging,
            "findings": draw_findings,
            "outliner": OutlinerTab(),
            "import": draw_import,
        }

    def begin(self, screen: pygame.Surface) -> Regions:
        """Start a frame by drawing the toolbar, whose height depends on its rows, and sharing out the rest."""
        work = self._work
        ui = work.ui
        ui.begin(screen)
        width, height = screen.get_size()
        top = toolbar.draw_toolbar(work, self._commands, width).bottom
        hud_width = ui.px(_HUD_WIDTH) if work.preferences.hud else 0
        dock_width = ui.px(_DOCK_WIDTH) if work.preferences.dock else 0
        timeline_height = ui.px(_TIMELINE_HEIGHT) if work.preferences.timeline else 0
        status = pygame.Rect(0, height - ui.px(_STATUS_HEIGHT), width, ui.px(_STATUS_HEIGHT))
        timeline = pygame.Rect(0, status.y - timeline_height, width, timeline_height)
        viewport = pygame.Rect(hud_width, top, max(8, width - hud_width - dock_width), max(8, timeline.y - top))
        work.scene.weight = ui.scale
        work.panes.lay_out(viewport)
        hud = pygame.Rect(0, top, hud_width, viewport.height)
        dock = pygame.Rect(viewport.right, top, dock_width, viewport.height)
        return Regions(viewport, hud, dock, timeline, status)

    def draw(self, regions: Regions, gesture: Gesture | None, finish: bool) -> None:
        """Draw the rest of the frame. With `finish`, the timeline's plot is not left to the queue."""
        work = self._work
        self._draw_viewport(regions.viewport, gesture)
        if work.preferences.timeline:
            self.timeline.draw(work, self._commands, regions.timeline, work.ui.px(_HUD_WIDTH), finish)
        if work.preferences.hud:
            draw_hud_dock(work, self._commands, regions.hud)
        if work.preferences.dock:
            self._draw_dock(regions.dock)
        dialogs.draw_status(work, self._files, regions.status)
        self._draw_popups(regions.viewport)
        if gesture is None:
            work.ui.tooltip()

    def _draw_viewport(self, viewport: pygame.Rect, gesture: Gesture | None) -> None:
        work = self._work
        selected = selection_box(work)
        if work.panes.quad:  # This shows as the lines between the panes.
            work.ui.screen.fill(theme.HOVER, viewport)
        for pane in work.panes.shown:
            sketch = draw_pane(work, pane, selected)
            if gesture and gesture.pane is pane:
                gesture.draw(sketch)
        if work.shown.legend:
            draw_legend(work, viewport)
        if work.sim.edges.rule == "classic":
            self._draw_rule_banner(viewport)
        self._draw_fold_handles(viewport)

    def _draw_popups(self, viewport: pygame.Rect) -> None:
        work = self._work
        if work.problem:
            dialogs.draw_problem(work, viewport)
        if work.menu:
            toolbar.draw_menu(work, self._commands, self._files)
        if work.helping:
            draw_keys(work, self._commands)
        if work.dialog:
            dialogs.draw_dialog(work, self._commands, work.dialog)

    def _draw_rule_banner(self, viewport: pygame.Rect) -> None:
        ui = self._work.ui
        words = "Ledges are clipped by the classic rule. Click here for the solid rule."
        rect = pygame.Rect(0, 0, min(ui.width(words, SMALL, True) + ui.px(24), viewport.width), ui.px(22))
        rect.midbottom = viewport.centerx, viewport.bottom - ui.px(16)
        ui.add(HitArea("rule banner", rect, press=self._commands["rule"].run))
        pygame.draw.rect(ui.screen, theme.AMBER, rect, border_radius=ui.px(4))
        ui.text(words, rect, theme.INK, "centre", SMALL, bold=True)

    def _draw_fold_handles(self, viewport: pygame.Rect) -> None:
        """Draw a small tab on each side of the view, which folds the panel beside it."""
        ui = self._work.ui
        preferences = self._work.preferences
        left = pygame.Rect(0, 0, ui.px(10), ui.px(32))
        left.midleft = viewport.midleft
        right = left.copy()
        right.midright = viewport.midright
        bottom = pygame.Rect(0, 0, ui.px(32), ui.px(10))
        bottom.midbottom = viewport.midbottom
        self._draw_fold_handle("fold hud", left, pygame.Vector2(-1, 0), preferences.hud)
        self._draw_fold_handle("fold dock", right, pygame.Vector2(1, 0), preferences.dock)
        self._draw_fold_handle("fold timeline", bottom, pygame.Vector2(0, 1), preferences.timeline)

    def _draw_fold_handle(self, name: str, rect: pygame.Rect, outward: pygame.Vector2, unfolded: bool) -> None:
        ui = self._work.ui
        command = self._commands[name]
        ui.button(command.name, rect, "", command.run, command.tooltip)
        tip = outward * ui.px(3 if unfolded else -3)
        arrow = [tip, tip.rotate(120) * 1.4, tip.rotate(-120) * 1.4]
        pygame.draw.polygon(ui.screen, theme.FAINT, [rect.center + corner for corner in arrow])

    def _draw_dock(self, rect: pygame.Rect) -> None:
        work = self._work
        ui = work.ui
        ui.panel("dock", rect)
        header = Column(ui, rect.inflate(-ui.px(12), -ui.px(6)))
        cells = [*header.cells(1, 1, 1, height=21, gap=2), *header.cells(1, 1, 1, height=21)]
        for name, cell in zip(self._tabs, cells):
            choose = partial(setattr, work, "tab", name)
            ui.button(f"{name} tab", cell, name.capitalize(), choose, on=work.tab == name)
        top = header.y + ui.px(3)
        body = pygame.Rect(rect.x + ui.px(9), top, rect.width - ui.px(18), rect.bottom - header.y - ui.px(6))
        with Column(ui, body, work.tab) as column:
            self._tabs[work.tab](work, self._commands, column)
