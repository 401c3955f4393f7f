"""The tick, and an hour of history."""

import gc
import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import FunctionType, ModuleType

from benchmarks import peers
from benchmarks.levels import RUN_TICKS, BotRun, loaded, roaming, tenfold
from benchmarks.report import Line, best_of, seconds
from sandbox import Edit, Level, Simulation
from sandbox.collector import freeze_garbage
from sandbox.sim.history import History


def tick_times(level: Level, bot_runs: list[BotRun]) -> Iterator[float]:
    """The mean of each outing, from cold. Like the window's, a tick includes animation and recording."""
    history = History(Simulation(level))
    for bot_run in bot_runs:
        start = bot_run.start
        controls = bot_run.controls
        history.apply(Edit(place=start))
        began = time.perf_counter()
        for held in controls:
            history.step(held)
        yield (time.perf_counter() - began) / RUN_TICKS


def ours(level: Level, bot_runs: list[BotRun]) -> float:
    return sum(tick_times(level, bot_runs)) / len(bot_runs)


def tick_of(engine: Callable[[Level, list[BotRun]], float], path: Path) -> float:
    """Zero for a peer that is not installed."""
    try:
        return engine(loaded(path), roaming(path))
    except ImportError:
        return 0.0


def _micro(value: float) -> str:
    return f"{value * 1e6:.0f} us" if value else "not installed"


def measure_ticks(medium: Path, large: Path) -> Iterator[Line]:
    engines = [partial(tick_of, engine, medium) for engine in (ours, peers.bullet, peers.jolt)]
    big, tick, bullet, jolt = best_of(5, partial(ours, tenfold(loaded(medium)), roaming(medium)), *engines)
    yield Line(
        f"One whole tick, {medium.name}", _micro(tick), "no slower than Bullet", tick <= bullet if bullet else None
    )
    yield Line("A whole step of Bullet's world, with its character (panda3d)", _micro(bullet))
    yield Line("Jolt's character (culverin)", _micro(jolt))
    yield Line(
        "The tick, ten times the level", f"{_micro(big)}, {big / tick:.2f} times", "1.2 times", big <= 1.2 * tick
    )


def measure_presets(medium: Path, large: Path) -> Iterator[Line]:
    """Each character plays what its own bot pressed."""
    runs = [partial(ours, loaded(medium, name), roaming(medium, 30, name)) for name in (None, "platformer")]
    classic, platformer = best_of(5, *runs)
    measured = f"{_micro(platformer)}, {platformer / classic:.2f} times"
    yield Line("The tick of `platformer`", measured, "1.5 times", platformer <= 1.5 * classic)


def size_of(root: object, shared: object) -> int:
    """The bytes of all that `root` holds and `shared` does not."""
    seen: set[int] = set()
    total = 0
    for start in (shared, root):
        total, waiting = 0, [start]
        while waiting:
            each = waiting.pop()
            if id(each) not in seen and not isinstance(each, type | ModuleType | FunctionType):
                seen.add(id(each))
                total += sys.getsizeof(each)
                waiting += gc.get_referents(each)
    return total


def _seeks(history: History, first: int, last: int, tick: float) -> tuple[str, float]:
    """What random seeks between two ticks cost, in words, and at the 95th percentile, as counts of ticks."""
    goals = random.Random(0).choices(range(first, last), k=200)
    history.seek(goals[-1])
    costs = statistics.quantiles([seconds(partial(history.seek, goal)) / tick for goal in goals], n=20)
    return f"{costs[9]:.0f} ticks' time; p95 {costs[18]:.0f}", costs[18]


def measure_history(medium: Path, large: Path) -> Iterator[Line]:
    """An hour of roaming. Its last ten minutes each end with a drag of one of the level's bodies for a second."""
    bot_runs, sim = roaming(medium), Simulation(loaded(medium))
    rng, minute, history = random.Random(0), round(60 * sim.settings.tick_rate), History(sim)
    while sim.tick < 60 * minute:
        bot_run = bot_runs[sim.tick // RUN_TICKS % len(bot_runs)]
        start = bot_run.start
        controls = bot_run.controls
        history.apply(Edit(place=start))
        body = rng.choice(loaded(medium).bodies)
        for held in controls:
            if sim.tick >= 50 * minute and (dragged := sim.tick % minute - (minute - 60)) >= 0:
                history.apply(Edit((body.shifted((dragged / 240, 0.0, 0.0)),)))
            history.step(held)
    used = size_of(history, sim) / 1e6
    yield Line(f"An hour of history, {medium.name}", f"{used:.0f} MB", "100 MB", used < 100)
    (tick,) = best_of(3, partial(tick_of, ours, medium))
    freeze_garbage()
    for words, first, last in (("with no edit between", 0, 50), ("across up to ten moved bodies", 50, 60)):
        measured, worst = _seeks(history, first * minute, last * minute, tick)
        yield Line(f"Seeking in it, {words}", measured, "60 ticks", worst <= 60)
