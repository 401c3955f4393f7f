"""Drawing a whole frame."""

from collections.abc import Callable
from functools import partial

import pygame

from sandbox.app.commands import Commands
from sandbox.app.documents import Documents
from sandbox.app.gestures import Gesture
from sandbox.app.panels import dialogs, toolbar
from sandbox.app.panels.debugging import draw_debugging
from sandbox.app.panels.findings import draw_check, draw_reach
from sandbox.app.panels.hud_dock import draw_hud_dock
from sandbox.app.panels.inspector import draw_inspector
from sandbox.app.panels.timeline import Timeline
from sandbox.app.panels.tuning import TuningTab
from sandbox.app.viewport import draw_pane
from sandbox.app.workspace import Workspace
from sandbox.view import theme
from sandbox.view.ui import Column

# At an interface scale of 1.
_HUD_WIDTH, _DOCK_WIDTH, _TIMELINE_HEIGHT, _STATUS_HEIGHT = 212, 256, 78, 20


class Layout:
    def __init__(self, work: Workspace, commands: Commands, files: Documents) -> None:
        self._work, self._commands, self._files = work, commands, files
        self._timeline = Timeline()
        self._tabs: dict[str, Callable[[Workspace, Commands, Column], None]] = {
            "inspect": draw_inspector,
            "settings": TuningTab(),
            "debug": draw_debugging,
            "check": draw_check,
            "reach": draw_reach,
        }

    def draw(self, screen: pygame.Surface, gesture: Gesture | None = None, finish: bool = False) -> None:
        work, ui, commands = self._work, self._work.ui, self._commands
        ui.begin(screen)
        width, height = screen.get_size()
        top = toolbar.draw_toolbar(work, commands, width).bottom
        status = pygame.Rect(0, height - ui.px(_STATUS_HEIGHT), width, ui.px(_STATUS_HEIGHT))
        timeline = pygame.Rect(0, status.y - ui.px(_TIMELINE_HEIGHT), width, ui.px(_TIMELINE_HEIGHT))
        left, right = (ui.px(each) * work.shown.docks for each in (_HUD_WIDTH, _DOCK_WIDTH))
        viewport = pygame.Rect(left, top, max(8, width - left - right), max(8, timeline.y - top))

        work.scene.weight = ui.scale
        work.panes.lay_out(viewport)
        work.panes.update()
        if work.panes.quad:
            screen.fill(theme.HOVER, viewport)
        for pane in work.panes.shown:
            sketch = draw_pane(work, pane, finish)
            if gesture and gesture.pane is pane:
                gesture.draw(sketch)
        if work.shown.docks:
            draw_hud_dock(work, commands, pygame.Rect(0, top, left, viewport.height))
            self._draw_dock(pygame.Rect(viewport.right, top, right, viewport.height))
        self._timeline.draw(work, commands, timeline, ui.px(_HUD_WIDTH))
        dialogs.draw_status(work, self._files.title, status)
        if work.problem:
            dialogs.draw_problem(work, viewport)
        if work.menu:
            toolbar.draw_menu(work, commands, self._files)
        if work.helping:
            dialogs.draw_help(work, commands)
        if work.dialog:
            dialogs.draw_dialog(work, work.dialog)
        if gesture is None:
            ui.tooltip()

    def _draw_dock(self, rect: pygame.Rect) -> None:
        work, ui = self._work, self._work.ui
        ui.panel("dock", rect)
        header = Column(ui, rect.inflate(-ui.px(12), -ui.px(6)))
        for name, cell in zip(self._tabs, header.cells(*(len(name) + 2 for name in self._tabs), height=23)):
            ui.button(
                f"{name} tab", cell, name.capitalize(), partial(setattr, work, "tab", name), on=work.tab == name
            )
        body = pygame.Rect(
            rect.x + ui.px(9), header.y + ui.px(3), rect.width - ui.px(18), rect.bottom - header.y - ui.px(6)
        )
        with Column(ui, body, work.tab) as column:
            self._tabs[work.tab](work, self._commands, column)
