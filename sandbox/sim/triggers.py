"""What a character touched during a tick: hazards and volumes."""

import math
from collections.abc import Iterable, Sequence

from sandbox.geometry.vec import DOWN, UP, Vec, bounds_of, centre_of, raised, sub, unit
from sandbox.kcc.controller import Kcc
from sandbox.kcc.record import Move
from sandbox.kcc.tolerances import TOUCHING
from sandbox.level.spawns import standing_near
from sandbox.physics.body import Body
from sandbox.physics.logic import Flags
from sandbox.physics.obstacle import Obstacle
from sandbox.physics.piece import pieces_in
from sandbox.physics.world import World, first_hit, shell_holds

_FAR = 1e7  # metres


def hazard_touched(kcc: Kcc, move: Move | None) -> Body | None:
    contacts = [*move.contacts] if move else []
    for foot in (move.start, *move.waypoints, kcc.position) if move else (kcc.position,):
        contacts += kcc.space.contacts(foot, TOUCHING)
    return next((body for contact in contacts if (body := contact.obstacle.piece.body).hazard), None)


def volumes_on(
    world: World, size: tuple[float, float], path: Sequence[Vec], flags: Flags = frozenset()
) -> list[tuple[Body, bool]]:
    """The volumes that a capsule touches along a path, the earliest first, and whether it ends in each."""
    (x0, y0, z0, x1, y1, z1), (radius, height) = bounds_of(path), size
    box, found = (x0 - radius, y0, z0 - radius, x1 + radius, y1 + height, z1 + radius), []
    for number in world.volumes.touching(box):
        body = world.bodies[number]
        if number in world.relays or (body.exists and not body.exists.holds(flags)):
            continue
        obstacles = [Obstacle.of(piece, size) for piece in pieces_in(world.pieces[number], box)]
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


def water_columns(world: World, x: float, z: float, flags: Flags | None) -> list[tuple[float, float]]:
    """The bottom and the top of each stretch of water over a point. Volumes that are stacked count as one.

    With no flags, it is all the water that there ever is.
    """
    spans: list[tuple[float, float]] = []
    for body in (world.bodies[number] for number in world.volumes.touching((x, -_FAR, z, x, _FAR, z))):
        if body.effect and body.effect.water and (not body.exists or flags is None or body.exists.holds(flags)):
            low, high = world.volumes[body.id][1] - 1, world.volumes[body.id][4] + 1
            pieces = pieces_in(world.pieces[body.id], (x, low, z, x, high, z))
            up, down = (
                first_hit(pieces, (x, low, z), UP, high - low),
                first_hit(pieces, (x, high, z), DOWN, high - low),
            )
            spans += [(up.point[1], down.point[1])] if up and down else []
    return _joined(sorted(spans))


def _joined(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    found: list[tuple[float, float]] = []
    for low, high in spans:
        if found and low <= found[-1][1] + TOUCHING:
            found[-1] = found[-1][0], max(found[-1][1], high)
        else:
            found.append((low, high))
    return found


def surface_over(world: World, foot: Vec, height: float, flags: Flags) -> float | None:
    """The height of the water that the lower half of a capsule is in."""
    columns = water_columns(world, foot[0], foot[2], flags)
    return next((top for bottom, top in columns if bottom <= foot[1] + height / 2 and top > foot[1]), None)


def ground_under(kcc: Kcc, checkpoint: Body) -> Vec:
    """Where the capsule stands under the middle of a volume, or that middle if there is no such place."""
    box = checkpoint.bounds()
    x, y, z = middle = centre_of(box)
    for start in (middle, (x, box[4], z)):
        hit = kcc.space.ray(start, DOWN, max(start[1] - kcc.world.lowest(), 0.0) + 1)
        if hit and hit.distance:
            return standing_near(kcc.space, kcc.settings, hit.point) or hit.point
    return x, y, z
