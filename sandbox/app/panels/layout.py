"""Where the panels go, and drawing a whole frame."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import pygame

from sandbox.app.dialog import Dialog
from sandbox.app.editor.gestures import Gesture
from sandbox.app.editor.handles import selection_box
from sandbox.app.files.documents import Documents
from sandbox.app.files.preferences import FirstStep
from sandbox.app.input.commands import Commands
from sandbox.app.input.rebinding import KeyBindings
from sandbox.app.modes import KeyList, Menu, Overlay
from sandbox.app.panels.cards import EdgesCard, draw_hud
from sandbox.app.panels.debug_tab import draw_debug_tab
from sandbox.app.panels.dialogs import DialogPanel
from sandbox.app.panels.findings_tab import FindingRows, draw_findings_tab
from sandbox.app.panels.first_steps import FirstStepsCard
from sandbox.app.panels.import_tab import ImportTab
from sandbox.app.panels.inspect_tab import draw_inspect_tab
from sandbox.app.panels.keys_dialog import draw_keys
from sandbox.app.panels.legend import draw_legend
from sandbox.app.panels.outliner_tab import OutlinerTab
from sandbox.app.panels.player_rows import PlayerRows
from sandbox.app.panels.settings_tab import SettingsTab
from sandbox.app.panels.status import draw_problem, draw_status
from sandbox.app.panels.timeline import Timeline
from sandbox.app.panels.timeline_plot import height_for
from sandbox.app.panels.toolbar import Toolbar
from sandbox.app.panels.viewport import draw_pane
from sandbox.app.switches import Tab
from sandbox.app.workspace import Workspace
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.hud import Readout, readout_of
from sandbox.view.ui import LARGE, SMALL, HitArea

# These are pixels at an interface scale of 1.
_TRANSPORT_WIDTH = 212
_DOCK_WIDTH = 256
_STATUS_HEIGHT = 20


@dataclass(frozen=True, slots=True)
class Regions:
    """The parts of the window under the toolbar. That of a folded panel is empty."""

    viewport: pygame.Rect
    dock: pygame.Rect
    timeline: pygame.Rect
    status: pygame.Rect


class Layout:
    """The panels of the window. It hands each the parts that it uses, and draws all of them in every frame."""

    def __init__(self, work: Workspace, commands: Commands, files: Documents) -> None:
        self._work = work
        self._commands = commands
        self._files = files
        self._bindings = KeyBindings(commands, work.keys, work.preferences, work.modes)
        self.timeline = Timeline(work.ui, commands)
        self._edges_card = EdgesCard(work.ui, commands)
        self._first_steps = FirstStepsCard(work.ui, work.preferences, commands)
        self._toolbar = Toolbar(work.ui, commands, work.modes, work.editor.snap, files.open)
        self._settings_tab = SettingsTab(commands)
        self._outliner_tab = OutlinerTab(work.ui, work.editor, commands["frame"].run)
        self._import_tab = ImportTab(work.editor, files.reload_keeping_changes)

    def begin(self, screen: pygame.Surface) -> Regions:
        """Start a frame by drawing the toolbar, whose height depends on its rows, and sharing out the rest."""
        work = self._work
        ui = work.ui
        ui.begin(screen)
        width, height = screen.get_size()
        top = self._toolbar.draw().bottom
        dock_width = ui.px(_DOCK_WIDTH) if work.preferences.dock else 0
        timeline_height = height_for(ui, len(work.source.buttons())) if work.preferences.timeline else 0
        status = pygame.Rect(0, height - ui.px(_STATUS_HEIGHT), width, ui.px(_STATUS_HEIGHT))
        timeline = pygame.Rect(0, status.y - timeline_height, width, timeline_height)
        viewport = pygame.Rect(0, top, max(8, width - dock_width), max(8, timeline.y - top))
        work.scene.weight = ui.scale
        work.panes.lay_out(viewport)
        dock = pygame.Rect(viewport.right, top, dock_width, viewport.height)
        return Regions(viewport, dock, timeline, status)

    def draw(self, regions: Regions, gesture: Gesture | None, finish: bool) -> None:
        """Draw the rest of the frame. With `finish`, the timeline's plot is not left to the queue."""
        work = self._work
        key_names = work.keys.key_names()
        player_rows = self._player_rows(key_names)
        self._draw_viewport(regions.viewport, gesture)
        self._draw_cards(regions.viewport, player_rows, key_names)
        if work.preferences.timeline:
            left = work.ui.px(_TRANSPORT_WIDTH)
            self.timeline.draw(work.playback, work.analysis, work.navigator.visit, regions.timeline, left, finish)
        if work.preferences.dock:
            self._draw_dock(regions.dock, player_rows)
        self._draw_status(regions.status)
        if work.notices.problem:
            draw_problem(work.ui, work.notices, regions.viewport)
        for overlay in work.modes.overlays:
            self._draw_overlay(overlay)
        if gesture is None:
            work.ui.tooltip()

    def _draw_viewport(self, viewport: pygame.Rect, gesture: Gesture | None) -> None:
        work = self._work
        selected = selection_box(work.editor)
        marked_points = self._import_tab.points if work.shown.tab is Tab.IMPORT else ()
        if work.panes.quad:  # This shows as the lines between the panes.
            work.ui.screen.fill(theme.HOVER, viewport)
        for pane in work.panes.shown:
            sketch = draw_pane(work, pane, selected, marked_points)
            if gesture and gesture.pane is pane:
                gesture.draw(sketch)

    def _player_rows(self, key_names: Mapping[str, str]) -> PlayerRows | None:
        """Return the rows of the selected character or else of the player, or None if one of its moves fails."""
        work = self._work
        npc = None if work.editor.watched is work.sim.player else work.editor.watched
        readout: Readout | None
        if npc:
            readout = readout_of(npc, work.sim.tick, work.attempt(npc.moves.statuses) or ())
        else:
            readout = work.attempt(work.source.readout)
        return PlayerRows(work.playback, readout, npc, key_names) if readout else None

    def _draw_cards(
        self, viewport: pygame.Rect, player_rows: PlayerRows | None, key_names: Mapping[str, str]
    ) -> None:
        """Draw all that floats over the view."""
        work = self._work
        legend_top = viewport.top
        has_room = len(work.panes.shown) == 1  # The cards on the right would cover half of a small pane.
        if work.preferences.hud and player_rows:
            draw_hud(work.ui, viewport, player_rows.readout, None if player_rows.npc else work.source)
        if work.preferences.hud and has_room:
            legend_top = self._edges_card.draw(viewport, work.scene, work.reclip).bottom
        if work.shown.legend and has_room:
            room = pygame.Rect(viewport.x, legend_top, viewport.width, viewport.bottom - legend_top)
            shows_bots = work.shown.bots and work.analysis.report is not None
            groups = work.findings.groups()
            draw_legend(work.ui, room, work.sim.setup.markers, work.analysis.shown_reach, groups, shows_bots)
        if work.shown.first_steps and work.source.character and len(work.preferences.tried) < len(FirstStep):
            self._first_steps.draw(viewport, key_names)
        if announcement := work.source.announcement():
            self._draw_announcement(viewport, announcement)
        if work.sim.edges.rule == "classic":
            self._draw_rule_banner(viewport)
        if work.source.busy_with:
            self._draw_busy_banner(viewport, work.source.busy_with)
        self._draw_fold_handles(viewport)

    def _draw_overlay(self, overlay: Overlay) -> None:
        work = self._work
        if isinstance(overlay, Menu):
            self._toolbar.draw_menu(overlay)
        elif isinstance(overlay, KeyList):  # It also shows the row that is being rebound.
            draw_keys(work.ui, self._bindings, overlay)
        elif isinstance(overlay, Dialog):
            DialogPanel(work.ui, work.modes, self._commands, overlay).draw(work.sim)

    def _draw_rule_banner(self, viewport: pygame.Rect) -> None:
        ui = self._work.ui
        words = "Ledges are clipped by the classic rule. Click here for the solid rule."
        rect = pygame.Rect(0, 0, min(ui.width(words, SMALL, True) + ui.px(24), viewport.width), ui.px(22))
        rect.midbottom = viewport.centerx, viewport.bottom - ui.px(16)
        ui.add(HitArea("rule banner", rect, press=self._commands["rule"].run))
        pygame.draw.rect(ui.screen, theme.AMBER, rect, border_radius=ui.px(4))
        ui.text(words, rect, theme.INK, "centre", SMALL, bold=True)

    def _draw_announcement(self, viewport: pygame.Rect, words: str) -> None:
        ui = self._work.ui
        rect = pygame.Rect(0, 0, min(ui.width(words, LARGE, True) + ui.px(40), viewport.width), ui.px(44))
        rect.midtop = viewport.centerx, viewport.top + ui.px(28)
        pygame.draw.rect(ui.screen, theme.WHITE, rect, border_radius=ui.px(6))
        ui.text(words, rect, theme.INK, "centre", LARGE)

    def _draw_busy_banner(self, viewport: pygame.Rect, words: str) -> None:
        ui = self._work.ui
        rect = pygame.Rect(0, 0, min(max(ui.width(words) + ui.px(24), ui.px(280)), viewport.width), ui.px(26))
        rect.midbottom = viewport.centerx, viewport.bottom - ui.px(46)
        pygame.draw.rect(ui.screen, theme.BLUE, rect, border_radius=ui.px(4))
        ui.text(words, rect, theme.WHITE, "centre")

    def _draw_fold_handles(self, viewport: pygame.Rect) -> None:
        """Draw a small tab on two sides of the view, which folds the panel beside it."""
        ui = self._work.ui
        preferences = self._work.preferences
        right = pygame.Rect(0, 0, ui.px(10), ui.px(32))
        right.midright = viewport.midright
        bottom = pygame.Rect(0, 0, ui.px(32), ui.px(10))
        bottom.midbottom = viewport.midbottom
        self._draw_fold_handle("fold dock", right, pygame.Vector2(1, 0), preferences.dock)
        self._draw_fold_handle("fold timeline", bottom, pygame.Vector2(0, 1), preferences.timeline)

    def _draw_fold_handle(self, name: str, rect: pygame.Rect, outward: pygame.Vector2, unfolded: bool) -> None:
        ui = self._work.ui
        command = self._commands[name]
        ui.button(command.name, rect, "", command.run, command.tooltip)
        tip = outward * ui.px(3 if unfolded else -3)
        arrow = [tip, tip.rotate(120) * 1.4, tip.rotate(-120) * 1.4]
        pygame.draw.polygon(ui.screen, theme.FAINT, [rect.center + corner for corner in arrow])

    def _draw_dock(self, rect: pygame.Rect, player_rows: PlayerRows | None) -> None:
        ui = self._work.ui
        shown = self._work.shown

        def choose(tab: Tab) -> None:
            shown.tab = tab

        ui.panel("dock", rect)
        header = Column(ui, rect.inflate(-ui.px(12), -ui.px(6)))
        cells = [*header.cells(1, 1, 1, height=21, gap=2), *header.cells(1, 1, 1, height=21)]
        for tab, cell in zip(Tab, cells):
            ui.button(f"{tab.value} tab", cell, tab.value.capitalize(), partial(choose, tab), on=shown.tab is tab)
        top = header.y + ui.px(3)
        body = pygame.Rect(rect.x + ui.px(9), top, rect.width - ui.px(18), rect.bottom - header.y - ui.px(6))
        with Column(ui, body, shown.tab.value) as column:
            self._draw_tab(shown.tab, column, player_rows)

    def _draw_tab(self, tab: Tab, column: Column, player_rows: PlayerRows | None) -> None:
        work = self._work
        commands = self._commands
        finding_rows = FindingRows(work.findings, work.navigator)
        match tab:
            case Tab.INSPECT:
                jump = work.analysis.grades.link if work.analysis.showing_reach else None
                draw_inspect_tab(column, commands, work.editor, jump, finding_rows, player_rows)
            case Tab.SETTINGS:
                self._settings_tab.draw(column, work.playback, work.analysis)
            case Tab.DEBUG:
                draw_debug_tab(column, commands, work.source, work.playback.breakpoints)
            case Tab.FINDINGS:
                draw_findings_tab(column, commands, work.sim, work.analysis, work.shown, finding_rows)
            case Tab.OUTLINER:
                self._outliner_tab.draw(column, work.scene)
            case Tab.IMPORT:
                self._import_tab.draw(column)

    def _draw_status(self, rect: pygame.Rect) -> None:
        work = self._work
        worker = work.analysis.background
        draw_status(
            work.ui, rect, work.notices.message, work.modes.tool, worker, self._files.name, self._files.modified
        )
