"""The timeline: the transport buttons, and a page of the history that can be scrubbed."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter

import pygame

from sandbox.analysis.findings import Entry, entry_of_finding
from sandbox.app.input.commands import Commands
from sandbox.app.jobs.analysis_jobs import AnalysisJobs
from sandbox.app.panels.timeline_plot import LANES, STICK, Page, Plot, plot
from sandbox.app.panels.widgets import command_button, state_of
from sandbox.app.playback import Playback
from sandbox.app.sources.source import TickSource
from sandbox.edges.stepping import Steps
from sandbox.formats.engine_trace import EngineTrace
from sandbox.geometry.vec import clamp
from sandbox.sim.breakpoints import flag_changes
from sandbox.sim.faults import Finding
from sandbox.sim.ignored_presses import IgnoredPress
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.icons import icon
from sandbox.view.retained import Retained
from sandbox.view.surfaces import opaque_surface
from sandbox.view.ui import SMALL, HitArea, Pixel, Ui

_MOST_FLAGS = 200  # No more changes of flags than this are marked on a page.
_SPANS = (1.0, 7200.0)  # These are the fewest and the most seconds on a page.
_GUTTER = 92  # The curves' names and values have this many pixels, at an interface scale of 1.
# These are the commands of the first row, each with its icon, and those of the second.
_ICONS = {"first": "|<", "earlier": "<<", "back": "<|", "pause": "||", "step": "|>", "later": ">>", "last": ">|"}
_LABELLED = ("slow", "replay", "retry", "reset")


class Timeline:
    """The panel under the view. A new page is plotted at once, and new ticks on the same page by `step`."""

    def __init__(self, ui: Ui, commands: Commands) -> None:
        self._ui = ui
        self._commands = commands
        self._transport = Retained(ui)
        self.seconds = 20.0  # A page is this long.
        self._first = 0  # This tick is at the left end.
        self._scrubbing = False
        self._page_stamp: object = None  # It says which page of which history the plot is for.
        self._history_stamp: object = None  # It says how much of that history is in the plot, or soon will be.
        self._plot = Plot(opaque_surface((0, 0)))
        self._steps: Steps[Plot] | None = None

    @property
    def plotting(self) -> bool:
        """Whether a newer plot is under way."""
        return self._steps is not None

    def step(self) -> bool:
        """Take one step of the plot that is under way, and return whether there was one."""
        if self._steps is None:
            return False
        try:
            next(self._steps)
        except StopIteration as end:
            self._plot = end.value
            self._steps = None
        return True

    def draw(
        self,
        playback: Playback,
        analysis: AnalysisJobs,
        visit: Callable[[Entry], object],
        rect: pygame.Rect,
        left: int,
        finish: bool,
    ) -> None:
        """Draw the panel, with `left` pixels for the buttons. With `finish`, the plot is brought up to date."""
        ui = self._ui
        source = playback.source
        ui.panel("timeline panel", rect)
        buttons = pygame.Rect(rect.x + ui.px(9), rect.y + ui.px(6), left - ui.px(18), rect.height)
        self._draw_transport(Column(ui, buttons), playback)
        width = rect.width - left - ui.px(_GUTTER)
        area = pygame.Rect(rect.x + left, rect.y + ui.px(5), width, rect.height - ui.px(8))
        page = self._turn_page(source, area)
        scrub = partial(self._scrub, playback, area, page)
        zoom = partial(self._zoom, source, page)
        ui.add(HitArea("timeline", area, drag=scrub, release=self._stop_scrubbing, wheel=zoom))
        self._update_plot(playback, analysis.trace, page, finish)
        ui.screen.blit(self._plot.surface, area)
        ui.screen.set_clip(area)
        _draw_snags(ui, area, page, playback, analysis.snags, visit)
        _draw_flags(ui, area, page, playback)
        _draw_marks(ui, area, page, playback)
        _draw_ignored_presses(ui, area, page, playback, self._plot.ignored_presses)
        ui.screen.fill(theme.WHITE, (_x_of(source.tick, area, page), area.y, ui.px(1), area.height))
        ui.screen.set_clip(None)
        _draw_values(ui, area, page, source)

    def _draw_transport(self, column: Column, playback: Playback) -> None:
        """Draw the buttons, and under them the time."""
        cells = [*column.cells(1, 1, 1, 1.3, 1, 1, 1, height=24), *column.cells(0.85, 1.15, 1, 1)]
        states = [state_of(self._commands[name]) for name in (*_ICONS, *_LABELLED)]
        draw = partial(_draw_buttons, self._ui, cells, self._commands, playback)
        self._transport.draw(cells[0].unionall(cells), (states, playback.paused, playback.speed), draw)
        _draw_time(column, playback)

    def _turn_page(self, source: TickSource, area: pygame.Rect) -> Page:
        """Return the page, turned if the present has run off it. One that slid on every tick could not be read."""
        now = source.tick
        span = max(2, round(self.seconds * source.tick_rate))
        if not self._scrubbing:
            if now < self._first:
                self._first = max(0, now - span // 3)
            elif now >= self._first + span:
                self._first = max(0, now - span * 2 // 3)
        return Page(self._first, span, area.width, area.height, source.buttons())

    def _update_plot(self, playback: Playback, trace: EngineTrace | None, page: Page, finish: bool) -> None:
        log = playback.source.log
        page_stamp = (log, log.cuts, page, id(trace))
        history_stamp = (log.last, playback.session.history.revision)
        at_once = finish or page_stamp != self._page_stamp
        outdated = page_stamp != self._page_stamp or history_stamp != self._history_stamp
        if outdated and (at_once or not self.plotting):
            self._page_stamp = page_stamp
            self._history_stamp = history_stamp
            self._steps = plot(self._ui, playback.source, trace, page)
        while at_once and self.plotting:
            self.step()

    def _scrub(self, playback: Playback, area: pygame.Rect, page: Page, pixel: Pixel) -> None:
        self._scrubbing = True
        playback.seek(self._first + round((pixel[0] - area.x) * page.span / area.width))

    def _stop_scrubbing(self) -> None:
        self._scrubbing = False

    def _zoom(self, source: TickSource, page: Page, notches: float) -> None:
        """Show more or fewer seconds, keeping the present where it is on the page."""
        self.seconds = clamp(self.seconds * 0.8**notches, *_SPANS)
        ticks_before = (source.tick - self._first) * self.seconds * source.tick_rate / page.span
        self._first = max(0, source.tick - round(ticks_before))


def _x_of(tick: float, area: pygame.Rect, page: Page) -> int:
    return area.x + round((tick - page.first) * area.width / page.span)


def _draw_snags(
    ui: Ui,
    area: pygame.Rect,
    page: Page,
    playback: Playback,
    snags: Sequence[tuple[float, Finding]],
    visit: Callable[[Entry], object],
) -> None:
    """Mark the snags of another engine's trace, each of which is given with its time in seconds."""

    def go_to(tick: float, finding: Finding) -> None:
        playback.seek(round(tick))
        visit(entry_of_finding(finding, "fault"))

    for seconds, finding in snags:
        tick = seconds * playback.source.tick_rate
        mark = pygame.Rect(_x_of(tick, area, page) - ui.px(3), area.bottom - ui.px(9), ui.px(7), ui.px(9))
        pygame.draw.polygon(ui.screen, theme.RED, (mark.midtop, mark.bottomleft, mark.bottomright))
        ui.add(HitArea(f"snag {seconds}", mark, f"{finding.kind}: {finding.detail}", partial(go_to, tick, finding)))


def _draw_marks(ui: Ui, area: pygame.Rect, page: Page, playback: Playback) -> None:
    """Draw a line through each tick that the source points out, with a handle that seeks to it."""
    for mark in playback.source.marks():
        handle = pygame.Rect(_x_of(mark.tick, area, page) - ui.px(4), area.bottom - ui.px(10), ui.px(9), ui.px(10))
        ui.screen.fill(mark.colour, (handle.centerx, area.y, ui.px(1), area.height))
        pygame.draw.polygon(ui.screen, mark.colour, (handle.midtop, handle.bottomleft, handle.bottomright))
        if area.colliderect(handle):
            ui.add(HitArea(f"mark {mark.tick}", handle, mark.words, partial(playback.seek, mark.tick)))


def _draw_ignored_presses(
    ui: Ui, area: pygame.Rect, page: Page, playback: Playback, presses: Sequence[IgnoredPress]
) -> None:
    """Draw a cross on each press that did nothing. It says why, and seeks to it."""
    cross = icon("cross", theme.RED, ui.px(15))
    for press in presses:
        middle = (_x_of(press.tick, area, page), area.y + page.input_lane(ui, press.button).centery)
        covered = ui.screen.blit(cross, cross.get_rect(center=middle))
        ui.add(HitArea(f"ignored {press.tick}", covered, press.words, partial(playback.seek, press.tick)))


def _draw_flags(ui: Ui, area: pygame.Rect, page: Page, playback: Playback) -> None:
    """Draw a pennant wherever the level's flags changed. It is filled if any was gained."""
    changes = playback.source.log.flags
    start = bisect_left(changes, page.first, key=itemgetter(0))
    end = bisect_left(changes, page.first + page.span, key=itemgetter(0))
    for index in range(max(start, 1), min(end, start + _MOST_FLAGS)):
        _, before = changes[index - 1]
        tick, after = changes[index]
        mark = pygame.Rect(_x_of(tick, area, page), area.y, ui.px(8), ui.px(19))
        pennant = (mark.topleft, (mark.right, mark.y + ui.px(4)), (mark.x, mark.y + ui.px(8)))
        pygame.draw.polygon(ui.screen, theme.YELLOW, pennant, 0 if after - before else 1)
        ui.screen.fill(theme.YELLOW, (mark.x, mark.y, ui.px(1), mark.height))
        ui.add(HitArea(f"flag {tick}", mark, flag_changes(before, after), partial(playback.seek, tick)))


def _draw_values(ui: Ui, area: pygame.Rect, page: Page, source: TickSource) -> None:
    """Write the name of each input and each curve beside it, with its present value. What is held is bright."""
    held = source.log.controls(source.tick)
    for name in page.inputs:
        lane = page.input_lane(ui, name).move(area.topleft)
        label = pygame.Rect(lane.right + ui.px(6), lane.y, ui.px(_GUTTER) - ui.px(8), lane.height)
        words = name
        is_held = held.holds(name)
        if name == STICK and any(held.move):
            words = f"{name} {held.move[0] + 0.0:.1f}, {held.move[1] + 0.0:.1f}"
            is_held = True
        ui.text(words, label, theme.WHITE if is_held else theme.FAINT, size=SMALL - 3)
    line = source.log.line(source.tick)
    values = (math.hypot(*line.hv), line.vv, line.position[1])
    for index, (name, colour) in enumerate(LANES.items()):
        lane = page.lane(ui, index).move(area.topleft)
        label = pygame.Rect(lane.right + ui.px(6), lane.y, ui.px(_GUTTER) - ui.px(8), lane.height)
        ui.text(f"{name} {values[index]:z.2f}", label, colour, size=SMALL - 1)


def _draw_buttons(ui: Ui, cells: list[pygame.Rect], commands: Commands, playback: Playback) -> None:
    icons = _ICONS | {"pause": ">"} if playback.paused else _ICONS
    for (name, shapes), cell in zip(icons.items(), cells):
        command_button(ui, commands[name], cell, "")
        _draw_icon(ui, shapes, cell)
    for name, cell in zip(_LABELLED, cells[len(icons) :]):
        command_button(ui, commands[name], cell, f"{playback.speed:g}x" if name == "slow" else None)


def _draw_time(column: Column, playback: Playback) -> None:
    log = playback.source.log
    if playback.paused:
        mode = "paused"
    elif playback.replaying:
        mode = "replaying"
    else:
        mode = "recording"
    column.pair(mode, f"{log.time(playback.source.tick):.1f} of {log.time(log.last):.1f} s")


def _draw_icon(ui: Ui, shapes: str, cell: pygame.Rect) -> None:
    """Draw a row of shapes: a triangle for each "<" or ">", and a bar for each "|"."""
    triangle_width = ui.px(8 if len(shapes) == 1 else 6)
    widths = [ui.px(3) if shape == "|" else triangle_width for shape in shapes]
    top = cell.centery - ui.px(5)
    bottom = cell.centery + ui.px(5)
    left = cell.centerx - (sum(widths) + ui.px(2) * (len(shapes) - 1)) // 2
    for shape, width in zip(shapes, widths):
        right = left + width
        if shape == "|":
            ui.screen.fill(theme.TEXT, (left, top, width, bottom - top + 1))
        elif shape == ">":
            pygame.draw.polygon(ui.screen, theme.TEXT, ((left, top), (left, bottom), (right, cell.centery)))
        else:
            pygame.draw.polygon(ui.screen, theme.TEXT, ((right, top), (right, bottom), (left, cell.centery)))
        left = right + ui.px(2)
