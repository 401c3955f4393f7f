"""The timeline's plot: states as bands, events and edits as marks, and hv, vv and height as curves."""

from dataclasses import dataclass

import numpy as np
import pygame

from sandbox.app.sources.source import TickSource
from sandbox.edges.stepping import Steps
from sandbox.formats.engine_trace import EngineTrace
from sandbox.geometry.arrays import Floats
from sandbox.sim import tick_log as columns
from sandbox.view import theme
from sandbox.view.surfaces import opaque_surface
from sandbox.view.ui import Ui

LANES = {"hv": theme.GREEN, "vv": theme.RED, "height": theme.BLUE}
_PIXELS_PER_SAMPLE = 3
_MOST_TICKS_PER_PIXEL = 8  # On a page that is more crowded, the ticks with animation events are not marked.


@dataclass(frozen=True, slots=True)
class Page:
    """The ticks that the timeline shows, and the pixels that it has for them."""

    first: int
    span: int
    width: int
    height: int

    @property
    def pixels_per_tick(self) -> float:
        return self.width / self.span

    def lane(self, ui: Ui, index: int) -> pygame.Rect:
        """Return the part of the plot that one curve has."""
        height = (self.height - ui.px(24)) // len(LANES)
        return pygame.Rect(0, ui.px(24) + index * height, self.width, height)


@dataclass(frozen=True, slots=True)
class _Curves:
    """The N samples of one run."""

    x: Floats  # (N,)
    values: list[Floats]  # There is one (N,) for each lane.
    colours: list[theme.Colour]


def plot(ui: Ui, source: TickSource, trace: EngineTrace | None, page: Page) -> Steps[pygame.Surface]:
    """Draw a page of the history, over another engine's trace if there is one."""
    surface = opaque_surface((page.width, page.height))
    surface.fill(theme.WELL)
    last = min(source.log.last, page.first + page.span)
    runs = [_trace_curves(trace, source.tick_rate, page)] if trace else []
    if page.first < last:
        runs.append(_draw_states(surface, ui, source, page, last))
        _draw_events(surface, ui, source, page, last)
    yield
    for index in range(len(LANES)):
        _draw_lane(surface, ui, page, index, [run for run in runs if len(run.x) > 1])
    yield
    _draw_edits(surface, ui, source, page, last)
    return surface


def _draw_states(surface: pygame.Surface, ui: Ui, source: TickSource, page: Page, last: int) -> _Curves:
    """Draw the band of states up to the `last` tick, and return the curves of the same samples."""
    log = source.log
    count = min(page.width // _PIXELS_PER_SAMPLE, last - page.first + 1)
    ticks = np.linspace(page.first, last, count).round().astype(np.int64)
    numbers, flags = log.rows(ticks)
    x = (ticks - page.first).astype(float) * page.pixels_per_tick
    colours = np.array([source.state_colour(name) for name in log.states], np.uint8)
    band = pygame.surfarray.make_surface(colours[columns.state_numbers(flags)][1:, None])
    surface.blit(pygame.transform.scale(band, (max(1, round(x[-1])), ui.px(12))), (0, ui.px(7)))
    speed = np.hypot(numbers[:, columns.HVX], numbers[:, columns.HVZ])
    return _Curves(x, [speed, numbers[:, columns.VV], numbers[:, columns.Y]], list(LANES.values()))


def _draw_events(surface: pygame.Surface, ui: Ui, source: TickSource, page: Page, last: int) -> None:
    log = source.log
    if page.span <= _MOST_TICKS_PER_PIXEL * page.width:
        ticks = np.arange(page.first, last + 1)
        _, flags = log.rows(ticks)
        for tick in ticks[flags & columns.EVENT > 0].tolist():
            x = (tick - page.first) * page.pixels_per_tick
            surface.fill(theme.YELLOW, (x - 1, ui.px(20), ui.px(2), ui.px(3)))
    _draw_presses(surface, ui, log, page, last)
    half = ui.px(4)
    for tick, event in log.events.items():
        if page.first <= tick <= last:
            x = (tick - page.first) * page.pixels_per_tick
            pygame.draw.polygon(surface, theme.EVENTS[event], ((x - half, 0), (x + half, 0), (x, 2 * half)))
            surface.fill(theme.INK, (x, 2 * half, 1, ui.px(11)))


def _draw_presses(surface: pygame.Surface, ui: Ui, log: columns.TickLog, page: Page, last: int) -> None:
    """Draw a line across the band of states at each tick on which a button went down."""
    if page.span > _MOST_TICKS_PER_PIXEL * page.width:
        return
    ticks = np.arange(max(page.first - 1, 0), last + 1)
    _, flags = log.rows(ticks)
    for tick in ticks[1:][np.diff(columns.button_numbers(flags)) != 0].tolist():
        if set(log.controls(tick).buttons) - set(log.controls(tick - 1).buttons) - {"walk"}:
            surface.fill(theme.WHITE, ((tick - page.first) * page.pixels_per_tick, ui.px(4), ui.px(2), ui.px(9)))


def _draw_edits(surface: pygame.Surface, ui: Ui, source: TickSource, page: Page, last: int) -> None:
    for x in {round((tick - page.first) * page.pixels_per_tick) for tick in source.edited_ticks(page.first, last)}:
        pygame.draw.polygon(surface, theme.WHITE, ((x - ui.px(3), 0), (x + ui.px(3), 0), (x, ui.px(5))))


def _trace_curves(trace: EngineTrace, tick_rate: float, page: Page) -> _Curves:
    """Return the curves of the part of another engine's trace that is on the page."""
    seconds = (page.first / tick_rate, (page.first + page.span) / tick_rate)
    start, end = np.searchsorted(trace.times, seconds).tolist()
    rows = np.arange(start, min(end + 1, len(trace.times)), max(1, (end - start) // page.width))
    times = trace.times[rows]
    positions = trace.positions[rows]
    velocities = np.diff(positions, axis=0) / np.maximum(np.diff(times), 1e-6)[:, None]
    x = (times[1:] * tick_rate - page.first) * page.width / page.span
    speed = np.hypot(velocities[:, 0], velocities[:, 2])
    return _Curves(x, [speed, velocities[:, 1], positions[1:, 1]], [theme.PINK] * len(LANES))


def _draw_lane(surface: pygame.Surface, ui: Ui, page: Page, index: int, runs: list[_Curves]) -> None:
    """Draw one quantity of each run, all to one scale."""
    lane = page.lane(ui, index)
    surface.fill(theme.PANEL, (lane.x, lane.y, lane.width, ui.px(1)))
    if not runs:
        return
    low = min(float(run.values[index].min()) for run in runs)
    high = max(float(run.values[index].max()) for run in runs)
    extent = max(high - low, 1.0)
    for run in runs:
        y = lane.bottom - 2 - (run.values[index] - low) / extent * (lane.height - 4)
        pygame.draw.lines(surface, run.colours[index], False, np.column_stack((run.x, y)).tolist(), ui.px(1))
