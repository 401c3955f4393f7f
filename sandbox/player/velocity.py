"""Changes a velocity toward a wish, under gravity, and against what the capsule meets."""

import math

from sandbox.geometry.solver import nearest_2d
from sandbox.geometry.vec import Vec, dot, lerp, unit
from sandbox.kcc.record import Move, Support
from sandbox.kcc.tolerances import CEILING_Y
from sandbox.settings import Settings

_CREEP = 0.02  # m/s from its wish, at which an eased velocity has arrived
_LEANS = 0.05  # a contact whose normal is less horizontal than this turns no horizontal velocity


def approach(velocity: Vec, wish: Vec, rate: float | None, dt: float) -> Vec:
    """Return a horizontal velocity after it has changed toward a wish for a tick. A rate of None is instant."""
    if rate is None:
        return wish
    dx = wish[0] - velocity[0]
    dz = wish[2] - velocity[2]
    gap = math.hypot(dx, dz)
    if gap <= rate * dt:
        return wish
    return velocity[0] + dx * rate * dt / gap, 0.0, velocity[2] + dz * rate * dt / gap


def ease(velocity: Vec, wish: Vec, rate: float, dt: float) -> Vec:
    """Return a velocity a tick later, in a game that calls lerp(velocity, wish, rate * delta)."""
    eased = lerp(velocity, wish, min(rate * dt, 1.0))
    return wish if math.dist(eased, wish) < _CREEP else eased


def uphill_share(settings: Settings, floor: Support | None, direction: Vec) -> float:
    """Return the share of its speed that a character keeps as it goes this way over its floor.

    The loss grows with the squared sine, as a slide along the slope's does.
    """
    climb = max(0.0, -dot(floor.normal, unit(direction))) if floor else 0.0
    return max(0.01, 1 - 2 * (1 - settings.uphill_speed) * climb**2)


def ballistic(vv: float, rising: float, falling: float, limit: float, dt: float) -> tuple[float, float]:
    """Return the exact rise in one tick under gravity, and the speed after it.

    `rising` and `falling` are the gravity on the way up and on the way down. A tick ends on the very peak.
    """
    if vv > rising * dt:
        return (vv - rising * dt / 2) * dt, vv - rising * dt
    if vv > 0:
        return vv * vv / (2 * rising), 0.0
    after = max(vv - falling * dt, -limit)
    return (max(vv, -limit) + after) / 2 * dt, after


def clip_velocity(velocity: Vec, move: Move) -> Vec:
    """Return a horizontal velocity, less what it has into the walls and ledges that blocked a move.

    In the air a ceiling ends a rise, and is no wall however it slopes.
    """
    normals = [(contact.nx, contact.nz) for contact in move.contacts if move.floor or contact.ny > CEILING_Y]
    normals += [(-ledge.edge.out[0], -ledge.edge.out[2]) for ledge in move.fences]
    lines = []
    for nx, nz in normals:
        length = math.hypot(nx, nz)
        if length > _LEANS:
            lines.append((nx / length, nz / length, 0.0))
    x, z = nearest_2d((velocity[0], velocity[2]), lines)
    return x, 0.0, z
