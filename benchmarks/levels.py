"""The levels that are measured, and the input that is played on them."""

import os
import random
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from sandbox import Controls, Level, Simulation, load_level, save_level
from sandbox.analysis.bots import Bot
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import size_of, union
from sandbox.level.model import Spawn
from sandbox.physics.body import Body, Box

RUN_TICKS = 600  # the length of one of a bot's runs


@dataclass(frozen=True, slots=True)
class SampleMap:
    """A real map that is measured, but is not bundled."""

    file_name: str
    body_count: int


MEDIUM = SampleMap("lqdm2.map", 582)
LARGE = SampleMap("lqdm3.map", 2166)


@dataclass(frozen=True, slots=True)
class BotRun:
    """Where a bot started, and what it pressed on each tick."""

    start: Spawn
    controls: list[Controls]


def scratch() -> Path:
    """Return the folder for generated levels, which is removed when the benchmarks end."""
    return Path(os.environ["LEDGELAB_HOME"])


def find(folder: Path, sample: SampleMap) -> Path:
    """Return the path of a map or, if it is absent, of a generated town of as many bodies."""
    map_path = folder / sample.file_name
    if map_path.is_file():
        return map_path
    town_path = scratch() / f"town-{sample.body_count}.json"
    save_level(_town(sample.body_count), town_path)
    return town_path


def _town(body_count: int) -> Level:
    """Return a level in which about half of the bodies are floor tiles, and the rest are boxes on them."""
    rng = random.Random(body_count)
    side = round((body_count / 2) ** 0.5)
    bodies: list[Body] = []
    for column in range(side):
        for row in range(side):
            bodies.append(Body(len(bodies), Box((3.0, 1.0, 3.0)), Transform((3.0 * column, -0.5, 3.0 * row))))
    while len(bodies) < body_count:
        width = float(rng.randint(1, 3))
        height = rng.choice((0.25, 0.5, 1.0, 2.5))
        depth = float(rng.randint(1, 3))
        x = float(rng.randrange(3 * side))
        z = float(rng.randrange(3 * side))
        bodies.append(Body(len(bodies), Box((width, height, depth)), Transform((x, height / 2, z))))
    return Level(tuple(bodies), spawn=Spawn((1.5 * side, 3.0, 1.5 * side)))


@cache
def loaded(path: Path, character: str | None = None) -> Level:
    """Return the level at a path, which is read only once."""
    return load_level(path, character=character)


def tenfold(level: Level) -> Level:
    """Return the level among nine copies of itself."""
    width, _, depth = size_of(union(body.bounds() for body in level.bodies))
    bodies: list[Body] = []
    for row in (0, 1):
        for column in (0, 1, -1, 2, -2):
            shift = (float(round(width + 2) * column), 0.0, float(round(depth + 2) * row))
            for body in level.bodies:
                bodies.append(replace(body.shifted(shift), id=len(bodies)))
    return replace(level, bodies=tuple(bodies))


@cache
def roaming(path: Path, count: int = 30, character: str | None = None) -> list[BotRun]:
    """Record the runs of a seeded bot, which start in turn at the spawn and at each marker."""
    level = loaded(path, character)
    sim = Simulation(level)
    starts = [sim.spawn, *(Spawn(marker.position) for marker in level.markers)]
    bot_runs = []
    for number in range(count):
        start = starts[number % len(starts)]
        sim.player.place(start)
        bot_run = BotRun(replace(start, position=sim.player.position), [])
        bot = Bot(sim.player, number)
        for _ in range(RUN_TICKS):
            controls = bot.controls()
            bot_run.controls.append(controls)
            sim.step(controls)
        bot_runs.append(bot_run)
    return bot_runs
