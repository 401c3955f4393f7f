"""Turns a wanted velocity into stick input, and finds the speed from which the character can still stop."""

import math

from sandbox.analysis.reach import config
from sandbox.geometry.vec import Vec, Vec2, norm, scale
from sandbox.sim.character import Character

NO_INPUT: Vec2 = (0.0, 0.0)
_FEATHER = 1e-20  # a push of the stick that counts as input, and moves nothing
_STICK_DECIMALS = 4  # to which input is rounded, so that scripts have runs of equal ticks


def stick(velocity: Vec, top_speed: float) -> Vec2:
    """Return the stick input that asks for a velocity."""
    x, _, z = scale(velocity, 1 / max(top_speed, norm(velocity)))
    # Adding zero turns -0.0 into 0.0.
    return round(x, _STICK_DECIMALS) + 0.0, round(z, _STICK_DECIMALS) + 0.0


def feather(direction: Vec) -> Vec2:
    """Return a stick input that has a direction, but is too slight to move the character."""
    return direction[0] * _FEATHER, direction[2] * _FEATHER


def stopping_speed(distance: float, rate: float | None, dt: float) -> float:
    """Return the greatest speed from which braking at a rate stops within a distance. A rate of None is instant."""
    if rate is None:
        return distance / dt
    loss = config.CAUTION * rate * dt  # of speed, in each tick
    speed = math.sqrt(loss * loss / 4 + 2 * loss * distance / dt) - loss / 2 + loss / 8
    return min(distance / dt, speed)


def approach_speed(me: Character, distance: float) -> float:
    """Return the speed to ask for, so as to come to rest after a distance."""
    settings = me.kcc.settings
    if me.kcc.floor:
        easing = settings.ground_easing
        acceleration = settings.acceleration
    else:
        easing = settings.air_easing
        acceleration = settings.air_acceleration
    if easing:
        # Left to itself, the character would slide on by its speed divided by the rate of easing.
        slide = norm(me.machine.hv) * max(1 / easing - settings.dt, 0.0)
        return (distance - slide) / settings.dt
    return stopping_speed(distance, acceleration, settings.dt)
