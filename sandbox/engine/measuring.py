"""Measures a character on test ground, and fits Ledgelab's settings to it.

Every measurement takes any bench, so the game's player and Ledgelab's own are measured by the very same code.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from sandbox.engine.play.bench import BenchRun, GameBench
from sandbox.engine.play.game import WIDE_FLOOR, Block
from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, clamp
from sandbox.level.model import Level, Spawn
from sandbox.physics.body import Body, Box
from sandbox.player.data import Controls
from sandbox.settings import SETTINGS, Settings
from sandbox.sim.simulation import Simulation

EAST = (1.0, 0.0, 0.0)
_MOST_AIR_JUMPS = 4
_LONGEST_COYOTE = 0.25  # seconds. A game that allows more is taken to allow this, which is on the safe side.
_TAP = 0.05  # seconds
_FLIGHT = 2.5  # seconds that are allowed for one jump
_CLIFF = 40.0  # metres
_ZERO = 0.005  # A measurement below this prints as 0.00.
_BAD_SHARE = 0.1
_BAD_DIFFERENCE = 0.05  # in the measurement's unit, so that a large share of next to nothing is no bad fit
_NO_MOVES = {
    "can_grab": False,
    "can_mantle": False,
    "dashes": 0,
    "wall_jump_speed": 0,
    "climb_speed": 0,
    "swim_speed": 0,
}


class Bench(Protocol):
    @property
    def rate(self) -> int: ...

    def play(self, runs: Sequence[BenchRun], blocks: Sequence[Block] = ()) -> Floats:
        """Rows (N, 4) of the foot before each tick, and whether it stands."""


class Model:
    """Ledgelab's character as a bench."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.rate = settings, round(settings.tick_rate)

    def play(self, runs: Sequence[BenchRun], blocks: Sequence[Block] = ()) -> Floats:
        placed = enumerate(blocks or [WIDE_FLOOR])
        bodies = tuple(
            Body(n, Box(block.size), Transform(block.middle, (0.0, 0.0, math.degrees(block.tilt))))
            for n, block in placed
        )
        me, rows = Simulation(Level(bodies, spawn=Spawn(ZERO, 90), settings=self.settings)).player, []
        for run in runs:
            for _ in range(round(run.seconds * self.rate)):
                if run.until_airborne and not me.kcc.floor:
                    break
                rows.append((*me.position, bool(me.kcc.floor)))
                me.tick(Controls(run.move[::2], jump=run.jump))
        return np.array(rows, float)


@dataclass(frozen=True)
class Measurement:
    name: str
    unit: str
    game: float
    ledgelab: float

    @property
    def error(self) -> float:
        """The difference as a share of the game's value. Where that is zero, all of Ledgelab's value is error."""
        difference = self.ledgelab - self.game
        if abs(self.game) >= _ZERO:
            return difference / abs(self.game)
        if abs(self.ledgelab) >= _ZERO:
            return math.copysign(1.0, difference)
        return 0.0

    @property
    def is_bad_fit(self) -> bool:
        """Whether the two differ by enough to change what can be reached."""
        return abs(self.error) > _BAD_SHARE and abs(self.ledgelab - self.game) > _BAD_DIFFERENCE


def _speeds(bench: Bench, rows: Floats) -> Floats:
    return np.asarray(np.hypot(*np.diff(rows[:, [0, 2]], axis=0).T) * bench.rate)


def _flight(rows: Floats) -> Floats:
    """From the last tick on the ground to the landing."""
    first = max(int(np.argmax(rows[:, 1] > rows[0, 1] + 1e-3)) - 1, 0)
    peak = first + int(np.argmax(np.diff(rows[first:, 1]) < 0))
    landed = np.flatnonzero(rows[peak:, 1] <= rows[0, 1] + 5e-3)
    return rows[first : peak + int(landed[0]) + 1 if len(landed) else None]


def _height(rows: Floats) -> float:
    return float(rows[:, 1].max() - rows[0, 1])


def _kicks(bench: Bench, rows: Floats) -> int:
    """How many times it was thrown up in the air or from the ground."""
    rises = np.diff(rows[:, 1]) * bench.rate
    return int(((np.diff(rises, prepend=0.0) > 1.0) & (rises > 1.0)).sum())


def _presses(bench: Bench, count: int, apart: float, move: tuple[float, float, float] = ZERO) -> list[BenchRun]:
    gap = 2 / bench.rate
    return [BenchRun(apart - gap, move, True), BenchRun(gap, move)] * (count - 1) + [
        BenchRun(apart, move, True),
        BenchRun(_FLIGHT, move),
    ]


def _most(works: Callable[[float], bool], low: float, high: float, rounds: int) -> float:
    for _ in range(rounds):
        middle = (low + high) / 2
        low, high = (middle, high) if works(middle) else (low, middle)
    return low


class Trials:
    """The runs that the figures come from. Each is played once."""

    def __init__(self, bench: Bench, apex: float | None = None) -> None:
        self.bench = bench
        self.running = bench.play([BenchRun(2.5, EAST), BenchRun(1.5)])
        self.held = _flight(bench.play([BenchRun(_FLIGHT / 2, jump=True), BenchRun(_FLIGHT / 2)]))
        self.apex = apex or (int(self.held[:, 1].argmax()) + 3) / bench.rate
        self.tapped = _flight(bench.play([BenchRun(_TAP, jump=True), BenchRun(_FLIGHT)]))
        self.leap = _flight(bench.play([BenchRun(1.5, EAST), *_presses(bench, 1, self.apex, EAST)]))
        self.steered = _flight(
            bench.play([BenchRun(0.1, jump=True), BenchRun(self.apex - 0.1, EAST, True), BenchRun(_FLIGHT, EAST)])
        )
        self.coasted = _flight(
            bench.play(
                [
                    BenchRun(1.5, EAST),
                    BenchRun(0.1, EAST, True),
                    BenchRun(self.apex - 0.1, jump=True),
                    BenchRun(_FLIGHT / 2),
                ]
            )
        )
        self.double = bench.play([BenchRun(1.5, EAST), *_presses(bench, 2, self.apex, EAST)])
        self.speed = float(_speeds(bench, self.running)[2 * bench.rate : round(2.5 * bench.rate) - 1].mean())

    def figures(self, has_air_jump: bool) -> dict[str, tuple[str, float]]:
        rate, stop = self.bench.rate, round(2.5 * self.bench.rate)

        def length(rows: Floats) -> float:
            return float(np.hypot(*(rows[-1] - rows[0])[[0, 2]]))

        found = {
            "running speed": ("m/s", self.speed),
            "run in the first half second": ("m", length(self.running[: rate // 2 + 1])),
            "stopping distance": ("m", length(self.running[stop:])),
            "jump height": ("m", _height(self.held)),
            "time in the air": ("s", (len(self.held) - 1) / rate),
            "tapped jump height": ("m", _height(self.tapped)),
            "running jump": ("m", length(self.leap)),
            "standing jump, steered": ("m", length(self.steered)),
            "running jump, let go": ("m", length(self.coasted)),
        }
        double = _flight(self.double)
        return found | (
            {"double jump height": ("m", _height(double)), "double jump": ("m", length(double))}
            if has_air_jump
            else {}
        )


def _rates(
    speeding: Floats, slowing: Floats, top: float, dt: float
) -> tuple[float | None, float | None, float | None]:
    """An acceleration and a braking, or else an easing, whichever fits two curves of speed better."""
    rates, ticks = (
        np.geomspace(0.02, 4000, 1500)[:, None],
        (np.arange(1, len(each) + 1) for each in (speeding, slowing)),
    )
    up, down = ticks
    linear = [
        ((np.minimum(rates * up * dt, top) - speeding) ** 2).sum(axis=1),
        ((np.maximum(top - rates * down * dt, 0) - slowing) ** 2).sum(axis=1),
    ]
    kept = 1 - np.minimum(rates * dt, 1)
    eased = ((top * (1 - kept**up) - speeding) ** 2).sum(axis=1) + ((top * kept**down - slowing) ** 2).sum(axis=1)
    acceleration, braking = (float(rates[each.argmin(), 0]) for each in linear)
    if eased.min() < 0.8 * sum(each.min() for each in linear) and rates[eased.argmin(), 0] * dt < 0.9:
        return None, None, float(rates[eased.argmin(), 0])
    return (None if acceleration * dt >= top else acceleration), (braking if braking > 0.05 else 0.0), None


def _gravity(bench: Bench, heights: Floats) -> float | None:
    return float(-2 * np.polyfit(np.arange(len(heights)) / bench.rate, heights, 2)[0]) if len(heights) > 3 else None


def _jumps(game: GameBench, trials: Trials) -> dict[str, Any]:
    held, rate = trials.held[:, 1], game.rate
    peak, height = int(held.argmax()), _height(trials.held)
    gravity = _gravity(game, held[1 : peak + 1]) or 25.0
    falling = _gravity(game, held[peak:-1]) or gravity
    # Released, it has gone so far and keeps a share of its speed.
    seconds = round(_TAP * rate) / rate
    speed = math.sqrt(2 * gravity * height)
    risen, left = speed * seconds - gravity * seconds**2 / 2, max(speed - gravity * seconds, 1e-6)
    cut = math.sqrt(2 * gravity * max(_height(trials.tapped) - risen, 0.0)) / left
    count = _kicks(game, _flight(game.play(_presses(game, _MOST_AIR_JUMPS + 1, trials.apex)))) - 1
    second = _height(_flight(trials.double)) - float(held[min(round(trials.apex * rate), len(held) - 1)] - held[0])
    return {
        "jump_height": height,
        "gravity": gravity,
        "fall_gravity": None if abs(falling / gravity - 1) < 0.02 else falling,
        "jump_cut": 1.0 if cut > 0.98 else cut,
        "air_jumps": max(count, 0),
        "air_jump_height": second if count > 0 and abs(second / height - 1) > 0.03 else None,
    }


def _falls(game: GameBench, trials: Trials, air_jumps: int) -> dict[str, Any]:
    cliff: list[Block] = [
        Block((8.0, 2.0, 40.0), (0.0, -1.0, 0.0), 0.0),
        Block((400.0, 2.0, 400.0), (0.0, -_CLIFF - 1, 0.0), 0.0),
    ]
    off = BenchRun(6.0, EAST, until_airborne=True)
    drops = -np.diff(game.play([off, BenchRun(1.6, EAST)], cliff)[:, 1]) * game.rate
    is_limited = (drops > drops.max() - 0.02).sum() > 4

    def is_forgiven(late: float) -> bool:
        presses = _presses(game, air_jumps + 1, max(trials.apex / 2, 0.1), EAST)[:-1]
        return _kicks(game, game.play([off, BenchRun(late, EAST), *presses], cliff)) > air_jumps

    coyote = _LONGEST_COYOTE if is_forgiven(_LONGEST_COYOTE) else _most(is_forgiven, 0.0, _LONGEST_COYOTE, 4)
    return {"fall_speed": float(drops.max()) if is_limited else 200.0, "coyote_time": coyote}


def _ramp(degrees: float) -> list[Block]:
    tilt = math.radians(degrees)
    return [
        WIDE_FLOOR,
        Block(
            (60.0, 2.0, 40.0),
            (1.5 + 30 * math.cos(tilt) + math.sin(tilt), 30 * math.sin(tilt) - math.cos(tilt), 0.0),
            tilt,
        ),
    ]


def uphill(bench: Bench, degrees: float) -> float:
    """The horizontal speed straight up a slope, or zero if it cannot stand there."""
    rows = bench.play([BenchRun(2.2, EAST)], _ramp(degrees))[-bench.rate // 3 :]
    return (
        float(_speeds(bench, rows).mean()) if rows[:, 3].mean() > 0.5 and rows[-1, 1] - rows[0, 1] > 0.03 else 0.0
    )


def highest_step(bench: Bench, most: float) -> float:
    def climbs(height: float) -> bool:
        return bool(
            bench.play(
                [BenchRun(1.5, EAST)], [WIDE_FLOOR, Block((40.0, height, 40.0), (21.5, height / 2, 0.0), 0.0)]
            )[-1, 1]
            > height - 0.01
        )

    return _most(climbs, 0.0, most, 5)


def learnt_settings(
    game: GameBench, on_progress: Callable[[float], object]
) -> tuple[dict[str, Any], Callable[[Settings], list[Measurement]]]:
    """The values, and what sets the game's figures beside those of any settings."""
    (wide, height, deep), dt, trials = game.facts.size, 1 / game.rate, Trials(game)
    radius, speed, stop, turn = (
        min(max(wide, deep), height) / 2,
        trials.speed,
        round(2.5 * game.rate),
        round(0.1 * game.rate),
    )
    values: dict[str, Any] = {
        "responsive": True,
        "tick_rate": game.rate,
        "radius": radius,
        "height": height,
        "hand_height": height * Settings().hand_height / Settings().height,
        **_NO_MOVES,
    }
    values |= {"run_speed": speed, "walk_speed": speed / 2}
    ground = _speeds(game, trials.running)
    values |= zip(
        ("acceleration", "braking", "ground_easing"), _rates(ground[: game.rate], ground[stop:], speed, dt)
    )
    steered, coasted = (_speeds(game, each)[turn:-2] for each in (trials.steered, trials.coasted))
    values |= zip(("air_acceleration", "air_braking", "air_easing"), _rates(steered, coasted, speed, dt))
    on_progress(0.3)
    values |= _jumps(game, trials)
    values |= _falls(game, trials, values["air_jumps"])
    on_progress(0.6)
    step, stated = highest_step(game, min(0.8, height * 0.8)), game.facts.max_slope
    honest = stated and uphill(game, stated - 2) and not uphill(game, stated + 2)
    slope = stated if honest else _most(lambda degrees: uphill(game, degrees) > 0, 5.0, 85.0, 6)
    steep = min(slope - 3, 42.0)
    climbing = uphill(game, steep)
    share = 1 - (1 - climbing / speed) / (2 * math.sin(math.radians(steep)) ** 2)
    values |= {"step_height": step, "max_slope": slope, "uphill_speed": 1.0 if share > 0.97 else share}
    for name, value in values.items():
        if isinstance(value, float):
            values[name] = clamp(round(value, 3), SETTINGS[name].least, SETTINGS[name].most)
    values["height"] = max(values["height"], 2 * values["radius"])

    def compared(settings: Settings) -> list[Measurement]:
        model, has_air_jump = Model(settings), values["air_jumps"] > 0
        ours = Trials(model, trials.apex).figures(has_air_jump)
        found = [
            Measurement(name, unit, value, ours[name][1])
            for name, (unit, value) in trials.figures(has_air_jump).items()
        ]
        found.append(Measurement(f"speed up a slope of {steep:.0f} degrees", "m/s", climbing, uphill(model, steep)))
        return [*found, Measurement("highest step", "m", step, highest_step(model, min(0.8, height * 0.8)))]

    return values, compared
