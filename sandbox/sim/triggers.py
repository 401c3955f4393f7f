"""What a character touched during a tick: hazards and volumes."""

import math
from collections.abc import Sequence

from sandbox.geometry.vec import Vec, bounds_of, raised, sub, unit
from sandbox.kcc.controller import Kcc
from sandbox.kcc.record import Move
from sandbox.kcc.tolerances import TOUCHING
from sandbox.physics.body import Body
from sandbox.physics.obstacle import Obstacle
from sandbox.physics.piece import pieces_in
from sandbox.physics.world import World, shell_holds


def hazard_touched(kcc: Kcc, move: Move | None) -> Body | None:
    contacts = [*move.contacts] if move else []
    for foot in (move.start, *move.waypoints, kcc.position) if move else (kcc.position,):
        contacts += kcc.space.contacts(foot, TOUCHING)
    return next((body for contact in contacts if (body := contact.obstacle.piece.body).hazard), None)


def volumes_on(world: World, size: tuple[float, float], path: Sequence[Vec]) -> list[tuple[Body, bool]]:
    """The volumes that a capsule touches along a path, the earliest first, and whether it ends in each."""
    (x0, y0, z0, x1, y1, z1), (radius, height) = bounds_of(path), size
    box, found = (x0 - radius, y0, z0 - radius, x1 + radius, y1 + height, z1 + radius), []
    for number in world.volumes.touching(box):
        body, obstacles = world.bodies[number], [Obstacle.of(p, size) for p in pieces_in(world.pieces[number], box)]
        began, ends = (
            any(each.contact(foot, 0.0) for each in obstacles) or shell_holds(body, raised(foot, height / 2))
            for foot in (path[0], path[-1])
        )
        met = 0.0 if began else _first_touch(obstacles, path)
        if ends or met < math.inf:
            found.append((met, number, ends))
    return [(world.bodies[number], ends) for _, number, ends in sorted(found)]


def _first_touch(obstacles: Sequence[Obstacle], path: Sequence[Vec]) -> float:
    travelled = 0.0
    for a, b in zip(path, path[1:]):
        if length := math.dist(a, b):
            hits = [hit for each in obstacles if (hit := each.cast(a, unit(sub(b, a)), length)) is not None]
            if hits:
                return travelled + min(hits)
            travelled += length
    return math.inf
