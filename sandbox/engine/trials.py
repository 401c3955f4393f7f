"""Plays a character on test ground, and reads figures from what it does.

Every trial takes any bench, so the game's player and Ledgelab's own are measured by the very same code. A bench
answers with rows (N, 4): the foot before each tick, and whether it stands.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sandbox.engine.play.bench import BenchRun
from sandbox.engine.play.game import WIDE_FLOOR, Block
from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Vec
from sandbox.level.model import Level, Spawn
from sandbox.physics.body import Body, Box
from sandbox.player.data import Controls
from sandbox.settings import Settings
from sandbox.sim.simulation import Simulation

EAST = (1.0, 0.0, 0.0)
TAP_TIME = 0.05  # seconds for which a tapped button is down
RUN_TIME = 2.5  # seconds of running, before the stick is let go
STEER_DELAY = 0.1  # seconds into a jump at which the stick is pushed or let go
_RUN_UP_TIME = 1.5  # seconds
_STOP_TIME = 1.5  # seconds that are allowed for coming to rest
_FLIGHT_TIME = 2.5  # seconds that are allowed for one jump
_TAKEOFF_HEIGHT = 1e-3  # metres above its start at which a foot has left the ground
_LANDING_HEIGHT = 5e-3  # metres above its start at which a foot is down again
_KICK_SPEED = 1.0  # m/s of upward speed that a jump adds in one tick, at the least
_OBSTACLE_DISTANCE = 1.5  # metres from the start to a step or to the foot of a ramp
_LEAST_CLIMB = 0.03  # metres that a character which gets up a slope gains in a third of a second


class Bench(Protocol):
    """A character that can be played from rest on test ground."""

    @property
    def rate(self) -> int:
        """The number of ticks in a second."""

    def play(self, runs: Sequence[BenchRun], blocks: Sequence[Block] = ()) -> Floats:
        """Return rows (N, 4) of the foot before each tick, and whether it stands."""


class SimulatedBench:
    """Ledgelab's character as a bench."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.rate = round(settings.tick_rate)

    def play(self, runs: Sequence[BenchRun], blocks: Sequence[Block] = ()) -> Floats:
        bodies = []
        for number, block in enumerate(blocks or [WIDE_FLOOR]):
            transform = Transform(block.middle, (0.0, 0.0, math.degrees(block.tilt)))
            bodies.append(Body(number, Box(block.size), transform))
        player = Simulation(Level(tuple(bodies), spawn=Spawn(ZERO, 90), settings=self._settings)).player
        rows = []
        for run in runs:
            x, _, z = run.move
            for _ in range(round(run.seconds * self.rate)):
                if run.until_airborne and not player.kcc.floor:
                    break
                rows.append((*player.position, bool(player.kcc.floor)))
                player.tick(Controls((x, z), jump=run.jump))
        return np.array(rows, float)


@dataclass(frozen=True)
class Figure:
    """One number that describes how a character moves."""

    name: str
    unit: str
    value: float


class Trials:
    """The runs and jumps on flat ground that the figures come from. Each is played once."""

    def __init__(self, bench: Bench, hold_time: float | None = None) -> None:
        """Play the trials. Jump is held for `hold_time`, or else until just after the peak of a jump."""
        self._rate = bench.rate
        self.running = bench.play([BenchRun(RUN_TIME, EAST), BenchRun(_STOP_TIME)])
        self.stop_tick = round(RUN_TIME * bench.rate)  # at which the runner lets go
        # The top speed is taken once the runner has had two seconds to reach it.
        self.run_speed = float(ground_speeds(self.running, bench.rate)[2 * bench.rate : self.stop_tick - 1].mean())

        self.held_jump = _play_flight(bench, BenchRun(_FLIGHT_TIME / 2, jump=True), BenchRun(_FLIGHT_TIME / 2))
        peak_tick = int(self.held_jump[:, 1].argmax())
        self.hold_time = hold_time or (peak_tick + 3) / bench.rate
        self.tapped_jump = _play_flight(bench, BenchRun(TAP_TIME, jump=True), BenchRun(_FLIGHT_TIME))

        run_up = BenchRun(_RUN_UP_TIME, EAST)
        self.running_jump = _play_flight(bench, run_up, *jump_presses(bench, 1, self.hold_time, EAST))
        self.steered_jump = _play_flight(
            bench,
            BenchRun(STEER_DELAY, jump=True),
            BenchRun(self.hold_time - STEER_DELAY, EAST, jump=True),
            BenchRun(_FLIGHT_TIME, EAST),
        )
        self.coasted_jump = _play_flight(
            bench,
            run_up,
            BenchRun(STEER_DELAY, EAST, jump=True),
            BenchRun(self.hold_time - STEER_DELAY, jump=True),
            BenchRun(_FLIGHT_TIME / 2),
        )
        self.double_jump = _play_flight(bench, run_up, *jump_presses(bench, 2, self.hold_time, EAST))

    def figures(self, has_air_jump: bool) -> list[Figure]:
        """Return the figures by which two characters are compared."""
        figures = [
            Figure("running speed", "m/s", self.run_speed),
            Figure("run in the first half second", "m", _length_of(self.running[: self._rate // 2 + 1])),
            Figure("stopping distance", "m", _length_of(self.running[self.stop_tick :])),
            Figure("jump height", "m", height_of(self.held_jump)),
            Figure("time in the air", "s", (len(self.held_jump) - 1) / self._rate),
            Figure("tapped jump height", "m", height_of(self.tapped_jump)),
            Figure("running jump", "m", _length_of(self.running_jump)),
            Figure("standing jump, steered", "m", _length_of(self.steered_jump)),
            Figure("running jump, let go", "m", _length_of(self.coasted_jump)),
        ]
        if has_air_jump:
            figures.append(Figure("double jump height", "m", height_of(self.double_jump)))
            figures.append(Figure("double jump", "m", _length_of(self.double_jump)))
        return figures


def ground_speeds(rows: Floats, rate: int) -> Floats:
    """Return the horizontal speed (N - 1,) in each tick."""
    steps = np.diff(rows, axis=0)
    return np.asarray(np.hypot(steps[:, 0], steps[:, 2]) * rate)


def height_of(rows: Floats) -> float:
    """Return the greatest height of the foot above where it began."""
    return float(rows[:, 1].max() - rows[0, 1])


def _length_of(rows: Floats) -> float:
    """Return the horizontal distance from the first row to the last."""
    offset = rows[-1] - rows[0]
    return float(np.hypot(offset[0], offset[2]))


def flight_in(rows: Floats) -> Floats:
    """Return the rows from the last tick on the ground to the landing, or to the end if there is none."""
    heights = rows[:, 1]
    first_in_air = int(np.argmax(heights > heights[0] + _TAKEOFF_HEIGHT))
    takeoff = max(first_in_air - 1, 0)
    peak = takeoff + int(np.argmax(np.diff(heights[takeoff:]) < 0))
    ticks_down = np.flatnonzero(heights[peak:] <= heights[0] + _LANDING_HEIGHT)
    if not len(ticks_down):
        return rows[takeoff:]
    landing = peak + int(ticks_down[0])
    return rows[takeoff : landing + 1]


def _play_flight(bench: Bench, *runs: BenchRun) -> Floats:
    return flight_in(bench.play(runs))


def count_jumps(rows: Floats, rate: int) -> int:
    """Return how many times the character was thrown upward, from the ground or in the air."""
    upward_speeds = np.diff(rows[:, 1]) * rate
    gains = np.diff(upward_speeds, prepend=0.0)
    return int(np.count_nonzero((gains > _KICK_SPEED) & (upward_speeds > _KICK_SPEED)))


def jump_presses(bench: Bench, count: int, interval: float, move: Vec = ZERO) -> list[BenchRun]:
    """Return runs that press Jump several times, so many seconds apart. The last run waits for the landing."""
    release_time = 2 / bench.rate
    runs = []
    for _ in range(count - 1):
        runs.append(BenchRun(interval - release_time, move, jump=True))
        runs.append(BenchRun(release_time, move))
    runs.append(BenchRun(interval, move, jump=True))
    runs.append(BenchRun(_FLIGHT_TIME, move))
    return runs


def greatest_that_works(works: Callable[[float], bool], low: float, high: float, rounds: int) -> float:
    """Return the greatest value that bisection finds to work, or `low` if it finds none."""
    for _ in range(rounds):
        middle = (low + high) / 2
        if works(middle):
            low = middle
        else:
            high = middle
    return low


def uphill_speed(bench: Bench, degrees: float) -> float:
    """Return the horizontal speed straight up a slope, or zero if the character cannot walk up it."""
    rows = bench.play([BenchRun(2.2, EAST)], [WIDE_FLOOR, _ramp(degrees)])
    last_rows = rows[-bench.rate // 3 :]
    is_standing = last_rows[:, 3].mean() > 0.5
    is_climbing = last_rows[-1, 1] - last_rows[0, 1] > _LEAST_CLIMB
    if is_standing and is_climbing:
        return float(ground_speeds(last_rows, bench.rate).mean())
    return 0.0


def _ramp(degrees: float) -> Block:
    """Return a slab, two metres thick, whose top rises eastward from the floor."""
    tilt = math.radians(degrees)
    half_length = 30.0
    x = _OBSTACLE_DISTANCE + half_length * math.cos(tilt) + math.sin(tilt)
    y = half_length * math.sin(tilt) - math.cos(tilt)
    return Block((2 * half_length, 2.0, 40.0), (x, y, 0.0), tilt)


def highest_step(bench: Bench, limit: float) -> float:
    """Return the height of the highest step, below a limit, that the character runs up."""

    def climbs(height: float) -> bool:
        step = Block((40.0, height, 40.0), (_OBSTACLE_DISTANCE + 20.0, height / 2, 0.0))
        rows = bench.play([BenchRun(_RUN_UP_TIME, EAST)], [WIDE_FLOOR, step])
        return bool(rows[-1, 1] > height - 0.01)

    return greatest_that_works(climbs, 0.0, limit, rounds=5)
