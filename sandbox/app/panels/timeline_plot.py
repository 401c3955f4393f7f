"""The timeline's plot: states and inputs as bands, events and edits as marks, and hv, vv and height as curves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from sandbox.app.sources.source import TickSource
from sandbox.edges.stepping import Steps
from sandbox.formats.engine_trace import EngineTrace
from sandbox.geometry.arrays import Floats, Ints
from sandbox.player.data import Controls
from sandbox.sim import tick_log as columns
from sandbox.sim.ignored_presses import IgnoredPress
from sandbox.view import theme
from sandbox.view.surfaces import opaque_surface
from sandbox.view.ui import Ui

LANES = {"hv": theme.GREEN, "vv": theme.RED, "height": theme.BLUE}
STICK = "stick"

# These are in pixels, at an interface scale of 1.
_INPUTS_TOP = 24
_INPUT_HEIGHT = 11
_LANE_HEIGHT = 14
_MARGINS = 8
_TURN = 0.35  # the change of the stick from one sample to the next that is marked as a turn
_PIXELS_PER_SAMPLE = 3
_MOST_TICKS_PER_PIXEL = 8  # On a page that is more crowded, animation events and ignored presses are not marked.


@dataclass(frozen=True, slots=True)
class Page:
    """The ticks that the timeline shows, and the pixels that it has for them."""

    first: int
    span: int
    width: int
    height: int
    buttons: Sequence[str]

    @property
    def pixels_per_tick(self) -> float:
        return self.width / self.span

    def lane(self, ui: Ui, index: int) -> pygame.Rect:
        """Return the part of the plot that one curve has."""
        top = self.input_lane(ui, self.inputs[-1]).bottom
        height = (self.height - top) // len(LANES)
        return pygame.Rect(0, top + index * height, self.width, height)

    @property
    def inputs(self) -> list[str]:
        return [STICK, *self.buttons]

    def input_lane(self, ui: Ui, name: str) -> pygame.Rect:
        """Return the part of the plot that the stick or a button has. Any other button shares the last."""
        index = self.inputs.index(name) if name in self.inputs else len(self.buttons)
        return pygame.Rect(0, ui.px(_INPUTS_TOP) + index * ui.px(_INPUT_HEIGHT), self.width, ui.px(_INPUT_HEIGHT))


@dataclass(frozen=True, slots=True)
class Plot:
    """A drawn page, and the presses on it that did nothing."""

    surface: pygame.Surface
    ignored_presses: Sequence[IgnoredPress] = ()


def height_for(ui: Ui, button_count: int) -> int:
    """Return the height of the timeline, for a player with this many buttons."""
    return ui.px(_INPUTS_TOP + _MARGINS + len(LANES) * _LANE_HEIGHT) + (button_count + 1) * ui.px(_INPUT_HEIGHT)


@dataclass(frozen=True, slots=True)
class _Curves:
    """The N samples of one run."""

    x: Floats  # (N,)
    values: list[Floats]  # There is one (N,) for each lane.
    colours: list[theme.Colour]


def plot(ui: Ui, source: TickSource, trace: EngineTrace | None, page: Page) -> Steps[Plot]:
    """Draw a page of the history, over another engine's trace if there is one."""
    surface = opaque_surface((page.width, page.height))
    surface.fill(theme.WELL)
    last = min(source.log.last, page.first + page.span)
    runs = [_trace_curves(trace, source.tick_rate, page)] if trace else []
    if page.first < last:
        runs.append(_draw_states(surface, ui, source, page, last))
        _draw_events(surface, ui, source, page, last)
        yield
        last_logged = min(last, source.log.last)  # The log may have been cut during the yield.
        _draw_stick(surface, ui, source.log, page, last_logged)
        _draw_buttons(surface, ui, source.log, page, last_logged)
    yield
    for index in range(len(LANES)):
        _draw_lane(surface, ui, page, index, [run for run in runs if len(run.x) > 1])
    yield
    _draw_edits(surface, ui, source, page, last)
    is_crowded = page.span > _MOST_TICKS_PER_PIXEL * page.width
    return Plot(surface, [] if is_crowded else source.ignored_presses(page.first, last))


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
        for tick in ticks[(flags & columns.EVENT) != 0].tolist():
            x = (tick - page.first) * page.pixels_per_tick
            surface.fill(theme.YELLOW, (x - 1, ui.px(20), ui.px(2), ui.px(3)))
    half = ui.px(4)
    for tick, event in log.events.items():
        if page.first <= tick <= last:
            x = (tick - page.first) * page.pixels_per_tick
            pygame.draw.polygon(surface, theme.EVENTS[event], ((x - half, 0), (x + half, 0), (x, 2 * half)))
            surface.fill(theme.INK, (x, 2 * half, 1, ui.px(11)))


def _draw_stick(surface: pygame.Surface, ui: Ui, log: columns.TickLog, page: Page, last: int) -> None:
    """Draw a band that is as bright as the stick is pushed far, with a gap wherever it turns."""
    lane = page.input_lane(ui, STICK).inflate(0, -ui.px(3))
    width = max(1, round((last - page.first) * page.pixels_per_tick))
    numbers, _ = log.rows(np.linspace(min(page.first + 1, last), last, width).round().astype(np.int64))
    moves = numbers[:, [columns.MOVE_X, columns.MOVE_Z]]
    strength = np.minimum(np.hypot(*moves.T), 1.0)
    strength[1:][np.hypot(*np.diff(moves, axis=0).T) > _TURN] = 0.0
    colours = theme.WELL + strength[:, None] * np.subtract(theme.FAINT, theme.WELL)
    band = pygame.surfarray.make_surface(colours.astype(np.uint8)[:, None])
    surface.blit(pygame.transform.scale(band, (width, lane.height)), lane)


def _draw_buttons(surface: pygame.Surface, ui: Ui, log: columns.TickLog, page: Page, last: int) -> None:
    """Draw a bar in each button's lane for as long as it was held. The shortest tap shows."""
    first = min(page.first, last)
    offsets, run_buttons = log.button_runs(first, last)
    run_edges = (np.append(offsets, last - first + 1) * page.pixels_per_tick).astype(np.int64)
    for button in page.buttons:
        holds = np.array([Controls((0.0, 0.0), *buttons).holds(button) for buttons in log.button_sets])
        lane = page.input_lane(ui, button).inflate(0, -ui.px(3))
        surface.fill(theme.PANEL, (0, lane.top - ui.px(2), page.width, 1))
        change_indices = np.flatnonzero(np.diff(holds[run_buttons], prepend=False, append=False))
        lefts, rights = run_edges[change_indices].reshape(-1, 2).T
        for left, right in _joined_bars(lefts, np.maximum(rights, lefts + ui.px(2))):
            surface.fill(theme.TEXT, (left, lane.top, right - left, lane.height))


def _joined_bars(lefts: Ints, rights: Ints) -> list[tuple[int, int]]:
    """Return the left and right ends of ordered bars, with those that touch joined, so that few are drawn."""
    has_gap = lefts[1:] > rights[:-1]
    return list(
        zip(lefts[:1].tolist() + lefts[1:][has_gap].tolist(), rights[:-1][has_gap].tolist() + rights[-1:].tolist())
    )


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
