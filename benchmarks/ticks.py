"""The cost of a tick, and of an hour of history."""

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
from benchmarks.report import Line, against_bullet, as_multiple, best_of, seconds
from sandbox import Edit, Level, Simulation
from sandbox.collector import freeze_garbage
from sandbox.sim.history import History

_HISTORY_MINUTES = 60
_UNEDITED_MINUTES = 50  # Each minute after these ends with a drag.
_DRAG_TICKS = 60


def ours(level: Level, bot_runs: list[BotRun]) -> float:
    """Return the mean seconds of our tick, from cold. As in the window, it includes animation and recording."""
    history = History(Simulation(level))
    total = 0.0
    for bot_run in bot_runs:
        history.apply(Edit(place=bot_run.start))
        began = time.perf_counter()
        for controls in bot_run.controls:
            history.step(controls)
        total += time.perf_counter() - began
    return total / (len(bot_runs) * RUN_TICKS)


def tick_of(engine: Callable[[Level, list[BotRun]], float], path: Path) -> float:
    """Return the mean seconds of an engine's tick on a level, or zero for a peer that is not installed."""
    try:
        return engine(loaded(path), roaming(path))
    except ImportError:
        return 0.0


def time_bullet_step(path: Path) -> float:
    """Return the mean seconds of Bullet's world step on a level, or zero if Bullet is not installed."""
    return tick_of(peers.bullet, path)


def _microseconds(took: float) -> str:
    return f"{took * 1e6:.0f} us" if took else "not installed"


def measure_ticks(medium: Path, large: Path) -> Iterator[Line]:
    """Compare our tick with the peers, and with itself on ten times the level."""
    tenfold_tick, tick, bullet_step, jolt_move = best_of(
        5,
        partial(ours, tenfold(loaded(medium)), roaming(medium)),
        partial(tick_of, ours, medium),
        partial(time_bullet_step, medium),
        partial(tick_of, peers.jolt, medium),
    )
    holds = tick <= bullet_step if bullet_step else None
    yield Line(f"One whole tick, {medium.name}", _microseconds(tick), "1 Bullet step", holds)
    yield Line("A Bullet step: a whole world step, with its character (panda3d)", _microseconds(bullet_step))
    yield Line("Jolt's character alone, with no world step (culverin)", _microseconds(jolt_move))
    yield as_multiple("The tick, ten times the level", _microseconds(tenfold_tick), tenfold_tick / tick, 1.2)


def measure_presets(medium: Path, large: Path) -> Iterator[Line]:
    """Compare the platformer's tick with the classic one. Each character plays what its own bot pressed."""
    classic, platformer = best_of(
        5,
        partial(ours, loaded(medium), roaming(medium)),
        partial(ours, loaded(medium, "platformer"), roaming(medium, character="platformer")),
    )
    yield as_multiple("The tick of `platformer`", _microseconds(platformer), platformer / classic, 1.5)


def size_of(root: object, shared: object) -> int:
    """Return the bytes of all that `root` holds and `shared` does not."""
    seen_ids: set[int] = set()
    _count_unseen_bytes(shared, seen_ids)
    return _count_unseen_bytes(root, seen_ids)


def _count_unseen_bytes(root: object, seen_ids: set[int]) -> int:
    """Return the bytes of the data that `root` holds and that was not yet seen, and mark it as seen."""
    total = 0
    waiting = [root]
    while waiting:
        value = waiting.pop()
        if id(value) in seen_ids or isinstance(value, type | ModuleType | FunctionType):
            continue
        seen_ids.add(id(value))
        total += sys.getsizeof(value)
        waiting += gc.get_referents(value)
    return total


def _roam_for_an_hour(sim: Simulation, path: Path, ticks_per_minute: int) -> History:
    """Record an hour of roaming, whose last minutes each end with a drag of one of the level's bodies."""
    bot_runs = roaming(path)
    rng = random.Random(0)
    history = History(sim)
    while sim.tick < _HISTORY_MINUTES * ticks_per_minute:
        bot_run = bot_runs[sim.tick // RUN_TICKS % len(bot_runs)]
        history.apply(Edit(place=bot_run.start))
        body = rng.choice(loaded(path).bodies)
        for controls in bot_run.controls:
            minute, tick_in_minute = divmod(sim.tick, ticks_per_minute)
            ticks_dragged = tick_in_minute - (ticks_per_minute - _DRAG_TICKS)
            if minute >= _UNEDITED_MINUTES and ticks_dragged >= 0:
                history.apply(Edit((body.shifted((ticks_dragged / 240, 0.0, 0.0)),)))
            history.step(controls)
    return history


def _slow_seek(history: History, ticks: range) -> float:
    """Return the 95th percentile of the seconds that it takes to seek to a random one of these ticks."""
    goals = random.Random(0).choices(ticks, k=200)
    history.seek(goals[-1])
    times = [seconds(partial(history.seek, goal)) for goal in goals]
    return statistics.quantiles(times, n=20)[-1]


def measure_history(medium: Path, large: Path) -> Iterator[Line]:
    """Measure the memory that an hour of history takes, and the time of a seek in it."""
    sim = Simulation(loaded(medium))
    ticks_per_minute = round(60 * sim.settings.tick_rate)
    history = _roam_for_an_hour(sim, medium, ticks_per_minute)
    megabytes = size_of(history, sim) / 1e6
    yield Line(f"An hour of history, {medium.name}", f"{megabytes:.0f} MB", "100 MB", megabytes < 100)
    (bullet_step,) = best_of(3, partial(time_bullet_step, medium))
    freeze_garbage()
    unedited = range(_UNEDITED_MINUTES * ticks_per_minute)
    edited = range(unedited.stop, _HISTORY_MINUTES * ticks_per_minute)
    for words, ticks in (("with no edit between", unedited), ("across up to ten moved bodies", edited)):
        yield against_bullet(f"Seeking in it, p95, {words}", _slow_seek(history, ticks), bullet_step, 60)
