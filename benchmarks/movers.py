"""A real level with a hundred movers in it."""

import random
import statistics
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.levels import RUN_TICKS, loaded, roaming
from benchmarks.report import Line, best_of, seconds
from benchmarks.ticks import ours, size_of
from sandbox import Edit, Level, Simulation
from sandbox.app.display import close_display, open_display
from sandbox.app.window import Window
from sandbox.formats.loading import LevelLoader
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import raised
from sandbox.level.spawns import open_ground
from sandbox.physics.body import Body, Box
from sandbox.physics.motion import Motion
from sandbox.sim.history import History
from sandbox.view.ui import Ui

_MOTIONS = (
    Motion(((0.0, 3.0, 0.0),), 2.0, wait=1.0),
    Motion(((4.0, 0.0, 0.0),), 2.0, wait=0.5),
    Motion(((0.0, 0.0, 3.0), (3.0, 1.0, 3.0)), 1.5, loop=True),
    Motion(((0.0, 2.5, 0.0),), 3.0, wait=1.0, start="near"),
    Motion(spin=45.0),
)


def with_movers(level: Level) -> Level:
    """Twenty of each kind, on ground all over the level."""
    sim, first = Simulation(level), len(level.contents)
    ground = list(open_ground(sim.world, sim.settings))
    places = random.Random(0).choices(ground, k=100) if len(ground) < 100 else random.Random(0).sample(ground, 100)
    movers = (
        Body(first + n, Box((2.0, 0.2, 2.0)), Transform(raised(place, 0.15)), motion=_MOTIONS[n % 5])
        for n, place in enumerate(places)
    )
    return replace(level, bodies=(*level.bodies, *movers))


def measure_movers(medium: Path, large: Path) -> Iterator[Line]:
    level, bot_runs = with_movers(loaded(medium)), roaming(medium)
    still, moving = best_of(5, partial(ours, loaded(medium), bot_runs), partial(ours, level, bot_runs))
    measured = f"{moving * 1e6:.0f} us, {moving / still:.2f} times"
    yield Line("The tick with 100 movers", measured, "2 times", moving <= 2 * still)

    ui = Ui(open_display((1280, 720)))
    window, times = Window(ui, Simulation(level), LevelLoader()), []
    for bot_run in bot_runs[:4]:
        start = bot_run.start
        controls = bot_run.controls
        window.work.session.apply(Edit(place=start))
        window.work.panes.follow_player(start.position, 60.0)
        window.draw(finish=True)
        window.work.playback.route.extend(controls)
        times += [1000 * seconds(partial(window.frame, 1 / 60)) for _ in controls]
    close_display()
    worst = statistics.quantiles(times, n=20)[18]
    yield Line("A frame with them", f"{statistics.median(times):.1f} ms; p95 {worst:.1f}", "16.7 ms", worst <= 16.7)

    history = History(sim := Simulation(level))
    while sim.tick < 3600 * sim.settings.tick_rate:
        bot_run = bot_runs[sim.tick // RUN_TICKS % len(bot_runs)]
        start = bot_run.start
        controls = bot_run.controls
        history.apply(Edit(place=start))
        for held in controls:
            history.step(held)
    used = size_of(history, sim) / 1e6
    yield Line("An hour of history with them", f"{used:.0f} MB", "100 MB", used < 100)
