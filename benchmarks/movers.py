"""A real level with a hundred movers in it."""

import random
import statistics
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.frames import percentile, running
from benchmarks.levels import RUN_TICKS, BotRun, loaded, roaming
from benchmarks.report import Line, best_of
from benchmarks.ticks import ours, size_of
from benchmarks.window_loop import open_window, play
from sandbox import Edit, Level, Simulation
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import raised
from sandbox.level.spawns import open_ground
from sandbox.physics.body import Body, Box
from sandbox.physics.motion import Motion
from sandbox.sim.history import History

_MOVERS = 100
_MOTIONS = (
    Motion(((0.0, 3.0, 0.0),), 2.0, wait=1.0),
    Motion(((4.0, 0.0, 0.0),), 2.0, wait=0.5),
    Motion(((0.0, 0.0, 3.0), (3.0, 1.0, 3.0)), 1.5, loop=True),
    Motion(((0.0, 2.5, 0.0),), 3.0, wait=1.0, start="near"),
    Motion(spin=45.0),
)


def with_movers(level: Level) -> Level:
    """Return a level with twenty movers of each kind added, on ground all over it."""
    sim = Simulation(level)
    ground = list(open_ground(sim.world, sim.settings))
    rng = random.Random(0)
    places = rng.choices(ground, k=_MOVERS) if len(ground) < _MOVERS else rng.sample(ground, _MOVERS)
    movers = []
    for index, place in enumerate(places):
        number = len(level.contents) + index
        motion = _MOTIONS[index % len(_MOTIONS)]
        movers.append(Body(number, Box((2.0, 0.2, 2.0)), Transform(raised(place, 0.15)), motion=motion))
    return replace(level, bodies=(*level.bodies, *movers))


def measure_movers(medium: Path, large: Path) -> Iterator[Line]:
    """Measure the tick, the frame and the history of a level with movers."""
    level = with_movers(loaded(medium))
    bot_runs = roaming(medium)
    still, moving = best_of(5, partial(ours, loaded(medium), bot_runs), partial(ours, level, bot_runs))
    measured = f"{moving * 1e6:.0f} us, {moving / still:.2f} times"
    yield Line("The tick with 100 movers", measured, "2 times", moving <= 2 * still)

    frames = play(open_window(level), partial(running, bot_runs[:8])).frames
    slow = percentile(frames, 95)
    measured = f"{statistics.median(frames) * 1e3:.1f} ms; p95 {slow * 1e3:.1f}"
    yield Line("Frame to frame with them", measured, "16.7 ms", slow <= 1 / 60)

    used = _megabytes_of_an_hour(level, bot_runs)
    yield Line("An hour of history with them", f"{used:.0f} MB", "100 MB", used < 100)


def _megabytes_of_an_hour(level: Level, bot_runs: list[BotRun]) -> float:
    sim = Simulation(level)
    history = History(sim)
    while sim.tick < 3600 * sim.settings.tick_rate:
        bot_run = bot_runs[sim.tick // RUN_TICKS % len(bot_runs)]
        history.apply(Edit(place=bot_run.start))
        for controls in bot_run.controls:
            history.step(controls)
    return size_of(history, sim) / 1e6
