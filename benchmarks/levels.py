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

MEDIUM, LARGE = ("lqdm2.map", 582), ("lqdm3.map", 2166)  # with their counts of bodies
RUN_TICKS = 600  # ticks


@dataclass(frozen=True, slots=True)
class BotRun:
    start: Spawn
    controls: list[Controls]


def scratch() -> Path:
    """The folder for generated levels, which goes when the run ends."""
    return Path(os.environ["LEDGELAB_HOME"])


def find(maps: Path, wanted: tuple[str, int], scratch: Path) -> Path:
    """A map or, where that is absent, a generated town of as many bodies."""
    name, count = wanted
    if (maps / name).is_file():
        return maps / name
    path = scratch / f"town-{count}.json"
    save_level(_town(count), path)
    return path


def _town(count: int) -> Level:
    rng, side = random.Random(count), round((count / 2) ** 0.5)
    boxes = [((3.0, 1.0, 3.0), (3.0 * x, -0.5, 3.0 * z)) for x in range(side) for z in range(side)]
    while len(boxes) < count:
        size = (rng.randint(1, 3) * 1.0, rng.choice((0.25, 0.5, 1.0, 2.5)), rng.randint(1, 3) * 1.0)
        boxes.append((size, (rng.randrange(3 * side) * 1.0, size[1] / 2, rng.randrange(3 * side) * 1.0)))
    bodies = tuple(Body(n, Box(size), Transform(place)) for n, (size, place) in enumerate(boxes))
    return Level(bodies, spawn=Spawn((1.5 * side, 3.0, 1.5 * side)))


@cache
def loaded(path: Path, character: str | None = None) -> Level:
    return load_level(path, character=character)


def tenfold(level: Level) -> Level:
    """The level among nine copies of itself."""
    wide, _, deep = size_of(union(body.bounds() for body in level.bodies))
    shifts = [
        (round(wide + 2) * x * 1.0, 0.0, round(deep + 2) * z * 1.0) for z in (0, 1) for x in (0, 1, -1, 2, -2)
    ]
    copies = (body.shifted(by) for by in shifts for body in level.bodies)
    return replace(level, bodies=tuple(replace(body, id=number) for number, body in enumerate(copies)))


@cache
def roaming(path: Path, count: int = 30, character: str | None = None) -> list[BotRun]:
    """What a seeded bot presses in outings that start, in turn, at the spawn and at each marker."""
    level = loaded(path, character)
    sim, bot_runs = Simulation(level), []
    starts = [sim.spawn, *(Spawn(marker.position) for marker in level.markers)]
    for number in range(count):
        sim.player.place(start := starts[number % len(starts)])
        bot_runs.append(BotRun(replace(start, position=sim.player.position), []))
        bot = Bot(sim.player, number)
        for _ in range(RUN_TICKS):
            bot_runs[-1].controls.append(bot.controls())
            sim.step(bot_runs[-1].controls[-1])
    return bot_runs
