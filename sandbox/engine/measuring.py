"""Fits Ledgelab's settings to the trials of a game's player, and compares the two characters."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sandbox.engine.play.bench import BenchRun, GameBench
from sandbox.engine.play.game import Block
from sandbox.engine.trials import (
    EAST,
    STEER_DELAY,
    TAP_TIME,
    SimulatedBench,
    Trials,
    count_jumps,
    flight_in,
    greatest_that_works,
    ground_speeds,
    height_of,
    highest_step,
    jump_presses,
    uphill_speed,
)
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import clamp
from sandbox.settings import SETTINGS, Settings

_MOST_AIR_JUMPS = 4
_LONGEST_COYOTE = 0.25  # seconds. A game that allows more is taken to allow this, which is on the safe side.
_USUAL_GRAVITY = 25.0  # m/s2, for a jump that is too brief to show its own
_UNLIMITED_FALL = 200.0  # m/s, for a fall that was not seen to stop gaining speed
_EASING_MARGIN = 0.8  # An easing is chosen only if its error is below this share of that of constant rates.
_LEAST_BRAKING = 0.05  # m/s2, below which a character is taken not to brake
_STEEPEST_TRIAL = 42.0  # degrees of the slope on which the uphill speed is measured, at the most
_CLIFF_HEIGHT = 40.0  # metres
_CLIFF = (
    Block((8.0, 2.0, 40.0), (0.0, -1.0, 0.0)),
    Block((400.0, 2.0, 400.0), (0.0, -_CLIFF_HEIGHT - 1, 0.0)),
)
_RUN_OFF_CLIFF = BenchRun(6.0, EAST, until_airborne=True)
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


@dataclass(frozen=True)
class Measurement:
    """One figure of the game's player, beside the same figure of Ledgelab's character."""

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


@dataclass(frozen=True)
class _Response:
    """How the speed follows the stick: at constant rates, or else by easing. No acceleration means at once."""

    acceleration: float | None = None
    braking: float | None = None
    easing: float | None = None


@dataclass(frozen=True)
class _Climbing:
    """What the game's player did at steps and on slopes."""

    step_limit: float  # the height below which steps were tried
    step_height: float
    max_slope: float  # degrees
    trial_slope: float  # degrees
    trial_speed: float  # horizontally, up that slope


def learnt_settings(
    game: GameBench, on_progress: Callable[[float], object]
) -> tuple[dict[str, Any], Callable[[Settings], list[Measurement]]]:
    """Return the fitted values, and a function that sets the game's figures beside those of any settings."""
    trials = Trials(game)
    values = _fit_body(game)
    values |= _fit_running(trials, game.rate)
    on_progress(0.3)
    values |= _fit_jumps(game, trials)
    values["fall_speed"] = _measure_fall_speed(game)
    values["coyote_time"] = _measure_coyote_time(game, trials, values["air_jumps"])
    on_progress(0.6)
    climbing = _measure_climbing(game)
    values |= _fit_climbing(climbing, trials.run_speed)

    for name, value in values.items():
        if isinstance(value, float):
            values[name] = clamp(round(value, 3), SETTINGS[name].least, SETTINGS[name].most)
    values["height"] = max(values["height"], 2 * values["radius"])

    def compare(settings: Settings) -> list[Measurement]:
        return _compare(trials, climbing, settings, has_air_jump=values["air_jumps"] > 0)

    return values, compare


def _compare(trials: Trials, climbing: _Climbing, settings: Settings, has_air_jump: bool) -> list[Measurement]:
    """Put a character with these settings through the trials that the game's player went through."""
    bench = SimulatedBench(settings)
    simulated_figures = Trials(bench, trials.hold_time).figures(has_air_jump)
    measurements = []
    for figure, simulated in zip(trials.figures(has_air_jump), simulated_figures):
        measurements.append(Measurement(figure.name, figure.unit, figure.value, simulated.value))
    slope_name = f"speed up a slope of {climbing.trial_slope:.0f} degrees"
    slope_speed = uphill_speed(bench, climbing.trial_slope)
    measurements.append(Measurement(slope_name, "m/s", climbing.trial_speed, slope_speed))
    step_height = highest_step(bench, climbing.step_limit)
    measurements.append(Measurement("highest step", "m", climbing.step_height, step_height))
    return measurements


def _fit_body(game: GameBench) -> dict[str, Any]:
    """Return the settings of a capsule that has the player's size, and no extra moves."""
    width, height, depth = game.facts.size
    defaults = Settings()
    return {
        "responsive": True,
        "tick_rate": game.rate,
        "radius": min(max(width, depth), height) / 2,
        "height": height,
        "hand_height": height * defaults.hand_height / defaults.height,
        **_NO_MOVES,
    }


def _fit_running(trials: Trials, rate: int) -> dict[str, Any]:
    """Return the settings for horizontal speed, on the ground and in the air."""
    speeds = ground_speeds(trials.running, rate)
    ground = _fit_response(speeds[:rate], speeds[trials.stop_tick :], trials.run_speed, 1 / rate)
    # The last two ticks of a jump are left out, since the ground may act in them.
    steering_ticks = slice(round(STEER_DELAY * rate), -2)
    steered = ground_speeds(trials.steered_jump, rate)[steering_ticks]
    coasted = ground_speeds(trials.coasted_jump, rate)[steering_ticks]
    air = _fit_response(steered, coasted, trials.run_speed, 1 / rate)
    return {
        "run_speed": trials.run_speed,
        "walk_speed": trials.run_speed / 2,
        "acceleration": ground.acceleration,
        "braking": ground.braking,
        "ground_easing": ground.easing,
        "air_acceleration": air.acceleration,
        "air_braking": air.braking,
        "air_easing": air.easing,
    }


def _fit_response(speeding: Floats, slowing: Floats, top_speed: float, dt: float) -> _Response:
    """Return the response that best fits the speeds in each tick from rest (N,), and from the top speed (M,)."""
    candidates = np.geomspace(0.02, 4000, 1500)
    rates = candidates[:, None]  # Each curve below has a row for each candidate, and a column for each tick.
    speeding_ticks = np.arange(1, len(speeding) + 1)
    slowing_ticks = np.arange(1, len(slowing) + 1)

    share_left = 1 - np.minimum(rates * dt, 1)  # of the difference in speed, after one tick of easing
    easing_errors = _squared_errors(top_speed * (1 - share_left**speeding_ticks), speeding)
    easing_errors += _squared_errors(top_speed * share_left**slowing_ticks, slowing)
    acceleration_errors = _squared_errors(np.minimum(rates * speeding_ticks * dt, top_speed), speeding)
    braking_errors = _squared_errors(np.maximum(top_speed - rates * slowing_ticks * dt, 0), slowing)

    easing = float(candidates[easing_errors.argmin()])
    is_eased = easing_errors.min() < _EASING_MARGIN * (acceleration_errors.min() + braking_errors.min())
    is_gradual = easing * dt < 0.9
    if is_eased and is_gradual:
        return _Response(easing=easing)

    braking = float(candidates[braking_errors.argmin()])
    if braking <= _LEAST_BRAKING:
        braking = 0.0
    acceleration = float(candidates[acceleration_errors.argmin()])
    if acceleration * dt >= top_speed:
        return _Response(braking=braking)
    return _Response(acceleration, braking)


def _squared_errors(curves: Floats, speeds: Floats) -> Floats:
    """Return the sum of squares (C,) by which each of some curves (C, N) misses the speeds (N,)."""
    return np.asarray(((curves - speeds) ** 2).sum(axis=1))


def _fit_jumps(game: GameBench, trials: Trials) -> dict[str, Any]:
    """Return the settings for the arc of a jump, and for jumps in the air."""
    heights = trials.held_jump[:, 1]
    peak_tick = int(heights.argmax())
    jump_height = height_of(trials.held_jump)
    gravity = _fit_gravity(heights[1 : peak_tick + 1], game.rate) or _USUAL_GRAVITY
    fall_gravity = _fit_gravity(heights[peak_tick:-1], game.rate) or gravity
    falls_alike = abs(fall_gravity / gravity - 1) < 0.02

    many_presses = game.play(jump_presses(game, _MOST_AIR_JUMPS + 1, trials.hold_time))
    air_jumps = max(count_jumps(flight_in(many_presses), game.rate) - 1, 0)
    second_press_tick = min(round(trials.hold_time * game.rate), len(heights) - 1)
    air_jump_height = height_of(trials.double_jump) - float(heights[second_press_tick] - heights[0])
    air_jump_differs = air_jumps > 0 and abs(air_jump_height / jump_height - 1) > 0.03
    return {
        "jump_height": jump_height,
        "gravity": gravity,
        "fall_gravity": None if falls_alike else fall_gravity,
        "jump_cut": _fit_jump_cut(trials, gravity, game.rate),
        "air_jumps": air_jumps,
        "air_jump_height": air_jump_height if air_jump_differs else None,
    }


def _fit_gravity(heights: Floats, rate: int) -> float | None:
    """Return the gravity of the parabola through the heights (N,) in each tick, or None if they are too few."""
    if len(heights) <= 3:
        return None
    times = np.arange(len(heights)) / rate
    return float(-2 * np.polyfit(times, heights, 2)[0])


def _fit_jump_cut(trials: Trials, gravity: float, rate: int) -> float:
    """Return the share of its upward speed that a jump keeps when the button is let go."""
    seconds_held = round(TAP_TIME * rate) / rate
    takeoff_speed = math.sqrt(2 * gravity * height_of(trials.held_jump))
    rise_while_held = takeoff_speed * seconds_held - gravity * seconds_held**2 / 2
    rise_afterward = max(height_of(trials.tapped_jump) - rise_while_held, 0.0)
    speed_before = max(takeoff_speed - gravity * seconds_held, 1e-6)
    speed_after = math.sqrt(2 * gravity * rise_afterward)
    share = speed_after / speed_before
    return 1.0 if share > 0.98 else share


def _measure_fall_speed(game: GameBench) -> float:
    """Return the speed at which a fall from a cliff stops growing faster."""
    rows = game.play([_RUN_OFF_CLIFF, BenchRun(1.6, EAST)], _CLIFF)
    speeds = -np.diff(rows[:, 1]) * game.rate
    fastest = float(speeds.max())
    ticks_at_fastest = np.count_nonzero(speeds > fastest - 0.02)
    return fastest if ticks_at_fastest > 4 else _UNLIMITED_FALL


def _measure_coyote_time(game: GameBench, trials: Trials, air_jumps: int) -> float:
    """Return how long after running off a cliff the player still has its jump from the ground."""
    interval = max(trials.hold_time / 2, 0.1)
    *presses, _wait_for_landing = jump_presses(game, air_jumps + 1, interval, EAST)

    def still_jumps(delay: float) -> bool:
        rows = game.play([_RUN_OFF_CLIFF, BenchRun(delay, EAST), *presses], _CLIFF)
        return count_jumps(rows, game.rate) > air_jumps

    if still_jumps(_LONGEST_COYOTE):
        return _LONGEST_COYOTE
    return greatest_that_works(still_jumps, 0.0, _LONGEST_COYOTE, rounds=4)


def _measure_climbing(game: GameBench) -> _Climbing:
    """Run the player at steps and up slopes."""
    _, height, _ = game.facts.size
    step_limit = min(0.8, height * 0.8)
    step_height = highest_step(game, step_limit)
    max_slope = _measure_max_slope(game)
    trial_slope = min(max_slope - 3, _STEEPEST_TRIAL)
    return _Climbing(step_limit, step_height, max_slope, trial_slope, uphill_speed(game, trial_slope))


def _measure_max_slope(game: GameBench) -> float:
    """Return the steepest slope that the player walks up. The one that its body states is tried first."""

    def climbs(degrees: float) -> bool:
        return uphill_speed(game, degrees) > 0

    stated = game.facts.max_slope
    if stated and climbs(stated - 2) and not climbs(stated + 2):
        return stated
    return greatest_that_works(climbs, 5.0, 85.0, rounds=6)


def _fit_climbing(climbing: _Climbing, run_speed: float) -> dict[str, Any]:
    """Return the settings for steps and slopes."""
    loss = 1 - climbing.trial_speed / run_speed
    # The setting is the share of speed that is kept at 45 degrees, and the loss goes with the square of the sine.
    loss_at_45 = loss / (2 * math.sin(math.radians(climbing.trial_slope)) ** 2)
    share = 1 - loss_at_45
    return {
        "step_height": climbing.step_height,
        "max_slope": climbing.max_slope,
        "uphill_speed": 1.0 if share > 0.97 else share,
    }
