"""Measures how Ledgelab's character runs, stops and leaps, on a cliff of test ground."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from helpers.stand_in.pilot import DASH, JUMP, Pilot
from sandbox.analysis.explore.seam import Abilities, Anchor, Flight, Leap, Press, Technique
from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO
from sandbox.level.model import Level, Spawn
from sandbox.physics.body import Body, Box
from sandbox.player.data import Controls
from sandbox.sim.simulation import Simulation

_EAST = (1.0, 0.0)
_WEST = (-1.0, 0.0)
_FACING_EAST = 90.0
_CLIFF_LENGTH = 1000.0  # metres. Its edge is at the origin, and faces east.
_DEPTH = 6.0  # metres of a fall that are measured
_RUN_TIME = 2.0  # seconds in which a character reaches its running speed
_TURN_TIME = 1.5  # seconds in which it turns back
_TAP = 0.1  # seconds
_RELEASE_TICKS = 2  # for which Jump is let go between two presses
_WHOLE_FLIGHT = 8.0  # seconds
_LONGEST_RUN_UP = 8.0  # metres
_MOST_AIR_JUMPS = 3


def measure_abilities(level: Level) -> Abilities:
    """Measure the character of a level. Its techniques are a drop, a jump, its air jumps and a dash."""
    settings = level.settings
    cliff = Body(0, Box((_CLIFF_LENGTH, 2.0, 20.0)), Transform((-_CLIFF_LENGTH / 2, -1.0, 0.0)))
    sim = Simulation(Level((cliff,), spawn=Spawn(ZERO), settings=settings, clips=level.clips, moves=level.moves))
    rate = round(settings.tick_rate)

    run = [Controls(_EAST)] * round(_RUN_TIME * rate)
    distances = _distances_run(sim, run)
    speeds = np.diff(distances) * rate
    run_speed = float(speeds[-1])
    distance_to_speed = float(distances[np.argmax(speeds > 0.93 * run_speed)])
    run_up = min(1.5 * distance_to_speed + 1.0, _LONGEST_RUN_UP)

    def brake_after(inputs: list[Controls]) -> float:
        """Return the stopping distance over the speed, when the stick is pulled back after some input."""
        turn = [replace(inputs[-1], move=_WEST)] * round(_TURN_TIME * rate)
        braking = _distances_run(sim, inputs + turn)[len(inputs) :]
        return float(braking.max() - braking[0]) / run_speed

    takeoff = [Controls(_EAST, jump=True)] * round(_TAP * rate)
    return Abilities(
        techniques=_measure_techniques(sim, run_up),
        spare_buttons=(),
        jump=JUMP,
        tick_rate=rate,
        height=settings.height,
        radius=settings.radius,
        run_speed=run_speed,
        run_up=run_up,
        ground_brake=brake_after(run),
        air_brake=brake_after(run + takeoff),
    )


def _distances_run(sim: Simulation, inputs: Sequence[Controls]) -> Floats:
    """Return how far east (N + 1,) a character is at rest, and after each tick, far from the cliff's edge."""
    start = -_CLIFF_LENGTH / 2
    character = sim.character("runner", Spawn((start, 0.0, 0.0), _FACING_EAST))
    distances = [0.0]
    for controls in inputs:
        character.tick(controls)
        distances.append(character.position[0] - start)
    return np.array(distances)


def _measure_techniques(sim: Simulation, run_up: float) -> tuple[Technique, ...]:
    """Return the techniques, the plainest first. Each adds one press, at the peak of the one before."""
    settings = sim.settings

    def peak_time(technique: Technique) -> float:
        return int(technique.arc[:, 1].argmax()) * settings.dt

    jump = _measure_leap(sim, run_up, "jump", [Press(JUMP, 0.0, _WHOLE_FLIGHT)])
    techniques = [_measure_leap(sim, run_up, "drop", []), jump]
    for count in range(min(round(settings.air_jumps), _MOST_AIR_JUMPS)):
        *earlier, last = jump.presses
        release = max(peak_time(jump), last.start + _TAP)
        again = Press(JUMP, release + _RELEASE_TICKS * settings.dt, _WHOLE_FLIGHT)
        presses = [*earlier, replace(last, seconds=release - last.start), again]
        jump = _measure_leap(sim, run_up, f"{count + 2} jumps", presses)
        techniques.append(jump)
    if settings.dashes:
        presses = [*jump.presses, Press(DASH, peak_time(jump), _TAP)]
        techniques.append(_measure_leap(sim, run_up, f"{jump.name} with dash", presses))
    return tuple(techniques)


def _measure_leap(sim: Simulation, run_up: float, name: str, presses: Sequence[Press]) -> Technique:
    """Leap off the cliff with some presses, and return them as a technique with its arc."""
    start = (-run_up - 1.0, 0.0, 0.0)
    pilot = Pilot(sim.character("jumper", Spawn(start, _FACING_EAST)), (), ground_brake=0.0, lowest=-_DEPTH)
    pilot.come_down()
    flight = Flight((Anchor((_CLIFF_LENGTH, 0.0, 0.0)),), tuple(presses))
    outcome = pilot.leap(Leap(Anchor(start), Anchor(ZERO), (flight,), overshoot=0.5))
    trail = outcome.trail[max(outcome.takeoff_tick - 1, 0) : outcome.landing_tick]
    arc = np.column_stack((trail[:, 0] - trail[0, 0], trail[:, 1]))
    return Technique(name, tuple(presses), (), arc)
