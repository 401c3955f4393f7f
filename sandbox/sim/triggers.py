"""Finds the hazards and the volumes that a character touched during a tick."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from sandbox.geometry.vec import DOWN, UP, Vec, bounds_of, centre_of, raised, sub, unit
from sandbox.kcc.controller import Kcc
from sandbox.kcc.record import Move
from sandbox.kcc.tolerances import TOUCHING
from sandbox.level.spawns import standing_near
from sandbox.physics.body import Body
from sandbox.physics.logic import Condition, Flags
from sandbox.physics.obstacle import Obstacle
from sandbox.physics.piece import pieces_in
from sandbox.physics.world import World, first_hit, shell_holds
from sandbox.records import tick_record

_FAR = 1e7  # metres, which is above and below any level


@tick_record
class VolumeTouch:
    """A volume that a capsule touched on its path."""

    volume: Body
    ends_inside: bool  # The capsule is still in it at the end of the path.


def hazard_touched(kcc: Kcc, move: Move | None) -> Body | None:
    """Return a hazard that the capsule touched during a move or touches now, if there is one."""
    contacts = []
    feet = [kcc.position]
    if move:
        contacts = list(move.contacts)
        feet = [move.start, *move.waypoints, kcc.position]
    for foot in feet:
        contacts += kcc.space.contacts(foot, TOUCHING)
    for contact in contacts:
        body = contact.obstacle.piece.body
        if body.hazard:
            return body
    return None


def volumes_on(
    world: World, size: tuple[float, float], path: Sequence[Vec], flags: Flags = frozenset()
) -> list[VolumeTouch]:
    """Return the volumes that a capsule touches along a path, the earliest first."""
    x0, y0, z0, x1, y1, z1 = bounds_of(path)
    radius, height = size
    box = (x0 - radius, y0, z0 - radius, x1 + radius, y1 + height, z1 + radius)
    touches = []
    for body_id in world.volumes.touching(box):
        body = world.bodies[body_id]
        if body_id in world.relays or (body.exists and not body.exists.holds(flags)):
            continue
        obstacles = [Obstacle.of(piece, size) for piece in pieces_in(world.pieces[body_id], box)]
        begins_inside = _is_inside(body, obstacles, path[0], height)
        ends_inside = _is_inside(body, obstacles, path[-1], height)
        distance = 0.0 if begins_inside else _first_touch(obstacles, path)
        if ends_inside or distance < math.inf:
            touches.append((distance, body_id, ends_inside))
    return [VolumeTouch(world.bodies[body_id], ends_inside) for _, body_id, ends_inside in sorted(touches)]


def _is_inside(volume: Body, obstacles: Sequence[Obstacle], foot: Vec, height: float) -> bool:
    """Return whether a capsule overlaps a piece of a volume, or is enclosed by its shell."""
    if any(obstacle.contact(foot, 0.0) for obstacle in obstacles):
        return True
    return shell_holds(volume, raised(foot, height / 2))


def _first_touch(obstacles: Sequence[Obstacle], path: Sequence[Vec]) -> float:
    """Return the distance along a path at which it first touches an obstacle, or infinity."""
    travelled = 0.0
    for start, end in pairwise(path):
        length = math.dist(start, end)
        if not length:
            continue
        direction = unit(sub(end, start))
        casts = [obstacle.cast(start, direction, length) for obstacle in obstacles]
        hits = [distance for distance in casts if distance is not None]
        if hits:
            return travelled + min(hits)
        travelled += length
    return math.inf


def water_columns(
    world: World, x: float, z: float, is_there: Callable[[Condition], bool]
) -> list[tuple[float, float]]:
    """Return the bottom and the top of each stretch of water over a point. Stacked volumes count as one.

    Water that comes and goes counts if its condition passes `is_there`.
    """
    spans = []
    for body_id in world.volumes.touching((x, -_FAR, z, x, _FAR, z)):
        body = world.bodies[body_id]
        if not (body.effect and body.effect.water):
            continue
        if body.exists and not is_there(body.exists):
            continue
        _, lowest, _, _, highest, _ = world.volumes[body_id]
        below = lowest - 1
        above = highest + 1
        pieces = pieces_in(world.pieces[body_id], (x, below, z, x, above, z))
        bottom = first_hit(pieces, (x, below, z), UP, above - below)
        top = first_hit(pieces, (x, above, z), DOWN, above - below)
        if bottom and top:
            spans.append((bottom.point[1], top.point[1]))
    return _joined(sorted(spans))


def _joined(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """Join the sorted spans that touch or overlap."""
    joined: list[tuple[float, float]] = []
    for bottom, top in spans:
        if joined:
            last_bottom, last_top = joined[-1]
            if bottom <= last_top + TOUCHING:
                joined[-1] = (last_bottom, max(last_top, top))
                continue
        joined.append((bottom, top))
    return joined


def surface_over(world: World, foot: Vec, height: float, flags: Flags) -> float | None:
    """Return the height of the water that the lower half of a capsule is in, if it is in any."""
    columns = water_columns(world, foot[0], foot[2], lambda condition: condition.holds(flags))
    return next((top for bottom, top in columns if bottom <= foot[1] + height / 2 and top > foot[1]), None)


def ground_under(kcc: Kcc, checkpoint: Body) -> Vec:
    """Return where the capsule stands under the middle of a volume, or else that middle."""
    box = checkpoint.bounds()
    middle = centre_of(box)
    top = (middle[0], box[4], middle[2])
    for start in (middle, top):
        hit = kcc.space.ray(start, DOWN, max(start[1] - kcc.world.lowest(), 0.0) + 1)
        if hit and hit.distance:
            return standing_near(kcc.space, kcc.settings, hit.point) or hit.point
    return middle
