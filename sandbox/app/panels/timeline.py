"""The timeline: transport buttons, states as bands, events and edits, and plots of hv, vv and height."""

import math
from bisect import bisect_left, bisect_right
from functools import partial
from operator import itemgetter

import numpy as np
import pygame

from sandbox.analysis.findings import of_finding
from sandbox.app.input.commands import Commands
from sandbox.app.panels.toolbar import command_button
from sandbox.app.workspace import Workspace
from sandbox.edges.stepping import Steps, finish
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import clamp
from sandbox.sim import tick_log as columns
from sandbox.sim.breakpoints import flag_changes
from sandbox.sim.faults import Finding
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.surfaces import opaque_surface
from sandbox.view.ui import SMALL, HitArea, Pixel, Ui

_PLOTS = (("hv", theme.GREEN), ("vv", theme.RED), ("height", theme.BLUE))
_MOST_FLAGS = 200  # changes that are marked
_SPANS = (1.0, 7200.0)  # seconds across


class Timeline:
    def __init__(self) -> None:
        self._first = 0  # the tick at the left end
        self.scrubbing = False
        self._page: object = None  # the ticks and the room that the plot is for
        self._plotted: object = None  # how much of the history is in it, or will be
        self._plot = opaque_surface((0, 0))
        self._plotting: Steps[None] | None = None

    def step(self) -> bool:
        """Returns whether a plot was under way."""
        if steps := self._plotting:
            self._plotting = None if next(steps, self) is self else steps
        return steps is not None

    def draw(self, work: Workspace, commands: Commands, rect: pygame.Rect, left: int, steady: bool) -> None:
        """In a `steady` frame, the latest ticks are left for `step` to plot."""
        ui, sim, tick_log = work.ui, work.sim, work.session.history.log
        ui.panel("timeline panel", rect)
        _transport(
            work,
            commands,
            Column(ui, pygame.Rect(rect.x + ui.px(9), rect.y + ui.px(6), left - ui.px(18), rect.height)),
        )
        gutter = ui.px(92)  # for the plots' names and values
        area = pygame.Rect(rect.x + left, rect.y + ui.px(5), rect.width - left - gutter, rect.height - ui.px(8))
        span = max(2, round(work.timeline_seconds * sim.settings.tick_rate))
        # It turns a page when the present runs off it. A strip that slid on every tick could not be read.
        if not self.scrubbing and not self._first <= sim.tick < self._first + span:
            self._first = max(0, sim.tick - span * (1 if sim.tick < self._first else 2) // 3)

        def x_of(tick: float) -> int:
            return area.x + round((tick - self._first) * area.width / span)

        def scrub(pixel: Pixel) -> None:
            self.scrubbing = True
            work.playback.seek(self._first + round((pixel[0] - area.x) * span / area.width))

        def zoom(notches: float) -> None:
            work.timeline_seconds = clamp(work.timeline_seconds * 0.8**notches, *_SPANS)
            self._first = max(
                0,
                sim.tick - round((sim.tick - self._first) * work.timeline_seconds * sim.settings.tick_rate / span),
            )

        ui.add(HitArea("timeline", area, drag=scrub, release=lambda: setattr(self, "scrubbing", False), wheel=zoom))
        page = tick_log, tick_log.cuts, self._first, span, area.size, id(work.analysis.trace)
        latest, at_once = (tick_log.last, work.session.history.revision), page != self._page or not steady
        if page != self._page or (latest != self._plotted and (at_once or not self._plotting)):
            self._page, self._plotted, self._plotting = page, latest, self._replot(work, area.size, span)
        if at_once and self._plotting:
            finish(self._plotting)
            self._plotting = None
        ui.screen.blit(self._plot, area)
        ui.screen.set_clip(area)
        for time, finding in work.analysis.snags:
            mark = pygame.Rect(
                x_of(time * sim.settings.tick_rate) - ui.px(3), area.bottom - ui.px(9), ui.px(7), ui.px(9)
            )
            pygame.draw.polygon(ui.screen, theme.RED, (mark.midtop, mark.bottomleft, mark.bottomright))
            ui.add(
                HitArea(
                    f"snag {time}",
                    mark,
                    f"{finding.kind}: {finding.detail}",
                    partial(_visit_snag, work, time, finding),
                )
            )
        changes = tick_log.flags
        first, last = (bisect_left(changes, tick, key=itemgetter(0)) for tick in (self._first, self._first + span))
        for at in range(max(first, 1), min(last, first + _MOST_FLAGS)):
            (_, before), (tick, after) = changes[at - 1], changes[at]
            mark, gained = pygame.Rect(x_of(tick), area.y, ui.px(8), ui.px(19)), bool(after - before)
            pennant = (mark.topleft, (mark.right, mark.y + ui.px(4)), (mark.x, mark.y + ui.px(8)))
            pygame.draw.polygon(ui.screen, theme.YELLOW, pennant, 0 if gained else 1)
            ui.screen.fill(theme.YELLOW, (mark.x, mark.y, ui.px(1), mark.height))
            ui.add(HitArea(f"flag {tick}", mark, flag_changes(before, after), partial(work.playback.seek, tick)))
        ui.screen.fill(theme.WHITE, (x_of(sim.tick), area.y, ui.px(1), area.height))
        ui.screen.set_clip(None)
        values = (math.hypot(*sim.player.machine.hv), sim.player.machine.vv, sim.player.position[1])
        for index, ((name, colour), value) in enumerate(zip(_PLOTS, values)):
            lane = _lane(ui, area.size, index).move(area.topleft)
            label = pygame.Rect(lane.right + ui.px(6), lane.y, gutter - ui.px(8), lane.height)
            ui.text(f"{name} {value:.2f}", label, colour, size=SMALL - 1)

    def _replot(self, work: Workspace, size: tuple[int, int], span: int) -> Steps[None]:
        ui, history, surface = work.ui, work.session.history, opaque_surface(size)
        surface.fill(theme.WELL)
        per_tick, first = size[0] / span, self._first
        last = min(history.log.last, first + span)
        ticks = np.linspace(first, last, min(size[0] // 3, max(last - first, 0) + 1)).round().astype(np.int64)
        if first < last:
            numbers, flags = history.log.rows(ticks)
            xs: Floats = (ticks - first).astype(float) * per_tick
            colours = np.array([theme.state_colour(name, work.sim.moves) for name in history.log.states], np.uint8)
            band = pygame.surfarray.make_surface(colours[columns.state_numbers(flags)][1:, None])
            surface.blit(pygame.transform.scale(band, (max(1, round(xs[-1])), ui.px(12))), (0, ui.px(7)))
            if span <= 8 * size[0]:
                every = np.arange(first, last + 1)
                for tick in every[history.log.rows(every)[1] & columns.EVENT > 0].tolist():
                    surface.fill(theme.YELLOW, ((tick - first) * per_tick - 1, ui.px(20), ui.px(2), ui.px(3)))
            for tick, event in history.log.events.items():
                if first <= tick <= last:
                    x, wide = (tick - first) * per_tick, ui.px(4)
                    pygame.draw.polygon(surface, theme.EVENTS[event], ((x - wide, 0), (x + wide, 0), (x, 2 * wide)))
                    surface.fill(theme.INK, (x, 2 * wide, 1, ui.px(11)))
            series = [
                np.hypot(numbers[:, columns.HVX], numbers[:, columns.HVZ]),
                numbers[:, columns.VV],
                numbers[:, columns.Y],
            ]
        else:
            xs, series = np.zeros(0), [np.zeros(0)] * 3
        ghosts = _ghost_series(work, first, span, size[0])
        yield
        for index, ((_, colour), values) in enumerate(zip(_PLOTS, series)):
            lines = [(ghost[0], ghost[index + 1], theme.PINK) for ghost in ghosts] + [(xs, values, colour)]
            _plot_lines(surface, _lane(ui, size, index), [line for line in lines if len(line[0]) > 1], ui.px(1))
        yield
        edits, key = history.edits, itemgetter(0)
        for x in {
            round((tick - first) * per_tick)
            for tick, _ in edits[bisect_left(edits, first, key=key) : bisect_right(edits, last, key=key)]
        }:
            pygame.draw.polygon(surface, theme.WHITE, ((x - ui.px(3), 0), (x + ui.px(3), 0), (x, ui.px(5))))
        self._plot = surface


def _visit_snag(work: Workspace, time: float, finding: Finding) -> None:
    work.playback.seek(round(time * work.sim.settings.tick_rate))
    work.visit(of_finding(finding, "fault"))


def _lane(ui: Ui, size: tuple[int, int], index: int) -> pygame.Rect:
    height = (size[1] - ui.px(24)) // len(_PLOTS)
    return pygame.Rect(0, ui.px(24) + index * height, size[0], height)


def _ghost_series(work: Workspace, first: int, span: int, width: int) -> list[tuple[Floats, ...]]:
    """x, hv, vv and height of the other engine's trace, where there is one in view."""
    trace, rate = work.analysis.trace, work.sim.settings.tick_rate
    if trace is None:
        return []
    low, high = np.searchsorted(trace.times, (first / rate, (first + span) / rate)).tolist()
    rows = np.arange(low, min(high + 1, len(trace.times)), max(1, (high - low) // width))
    times, places = trace.times[rows], trace.positions[rows]
    speeds = np.diff(places, axis=0) / np.maximum(np.diff(times), 1e-6)[:, None]
    return [
        (
            (times[1:] * rate - first) * width / span,
            np.hypot(speeds[:, 0], speeds[:, 2]),
            speeds[:, 1],
            places[1:, 1],
        )
    ]


def _plot_lines(
    surface: pygame.Surface, lane: pygame.Rect, lines: list[tuple[Floats, Floats, theme.Colour]], width: int
) -> None:
    surface.fill(theme.PANEL, (lane.x, lane.y, lane.width, width))
    if lines:
        low = min(float(values.min()) for _, values, _ in lines)
        extent = max(max(float(values.max()) for _, values, _ in lines) - low, 1.0)
        for xs, values, colour in lines:
            ys = lane.bottom - 2 - (values - low) / extent * (lane.height - 4)
            pygame.draw.lines(surface, colour, False, np.column_stack((xs, ys)).tolist(), width)


def _transport(work: Workspace, commands: Commands, column: Column) -> None:
    ui, playback, history = work.ui, work.playback, work.session.history
    # An icon is a row of shapes: triangles that point left or right, and bars.
    icons = {
        "first": "|<",
        "earlier": "<<",
        "back": "<|",
        "pause": ">" if playback.paused else "||",
        "step": "|>",
        "later": ">>",
        "last": ">|",
    }
    for (name, icon), cell in zip(icons.items(), column.cells(1, 1, 1, 1.3, 1, 1, 1, height=24)):
        command_button(ui, commands[name], cell, "")
        half, widths = ui.px(5), [ui.px(3 if part == "|" else 8 if len(icon) == 1 else 6) for part in icon]
        x = cell.centerx - (sum(widths) + ui.px(2) * (len(icon) - 1)) // 2
        for part, width in zip(icon, widths):
            base, tip = (x, x + width) if part == ">" else (x + width, x)
            if part == "|":
                ui.screen.fill(theme.TEXT, (x, cell.centery - half, width, 2 * half + 1))
            else:
                pygame.draw.polygon(
                    ui.screen,
                    theme.TEXT,
                    ((base, cell.centery - half), (base, cell.centery + half), (tip, cell.centery)),
                )
            x += width + ui.px(2)
    for name, cell in zip(("slow", "replay", "reset"), column.cells(1, 1, 1)):
        command_button(ui, commands[name], cell, f"{playback.speed:g}x" if name == "slow" else None)
    mode = "paused" if playback.paused else "replaying" if playback.replaying else "recording"
    column.pair(mode, f"{history.log.time(work.sim.tick):.1f} of {history.log.time(history.log.last):.1f} s")
