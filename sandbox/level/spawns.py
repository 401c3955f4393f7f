"""Finding places where the capsule can stand."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sandbox.geometry.vec import DOWN, ZERO, Vec, around, mean, raised, touching
from sandbox.kcc.controller import Kcc
from sandbox.kcc.support import find_support
from sandbox.kcc.tolerances import OVERLAP
from sandbox.level.model import Level, Spawn
from sandbox.physics.body import at_start
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.world import World
from sandbox.settings import Settings

_CLEARANCE = 0.01  # metres above and below the ground, between which the capsule is lowered
_NEARBY = 8.0  # metres round a rough spawn, seen from above, in which bodies can bear on it


def standing_near(space: CapsuleQueries, settings: Settings, point: Vec) -> Vec | None:
    """Return where the capsule stands when it is lowered onto a point of the ground, if it fits there."""
    # On a slope the foot rests above the point that is under it, and most of all on the steepest.
    lift = settings.radius * (1 / settings.walkable_y - 1) + _CLEARANCE
    gap = space.cast(raised(point, lift), DOWN, lift + _CLEARANCE)
    if gap is None:
        return None
    foot = raised(point, lift - gap)
    if space.fits(foot, OVERLAP) and find_support(space, settings, foot):
        return foot
    return None


def open_ground(world: World, settings: Settings) -> Iterator[Vec]:
    """Yield a place on each walkable face on which the capsule can stand, the largest face first."""
    space = CapsuleQueries(world, settings.radius, settings.height)
    store = world.store
    _, faces = store.faces(store.slots(), settings.walkable_y)
    ghost_ids = [body.id for body in world.bodies.values() if body.ghost]
    is_ghost = np.isin(store.body[store.piece_of[faces]], ghost_ids)
    order = np.lexsort((-store.areas(faces).round(6), is_ghost))  # The faces of ghosts come last.
    for face in faces[order].tolist():
        corners = store.outline(face)
        middle = mean(corners)
        for point in (middle, *(mean([middle, corner]) for corner in corners)):
            foot = standing_near(space, settings, point)
            if foot:
                yield foot
                break


def default_spawn(world: World, settings: Settings) -> Spawn:
    """Return a spawn at the origin if the capsule can stand there, or else on open ground."""
    origin = standing_near(CapsuleQueries(world, settings.radius, settings.height), settings, ZERO)
    _, _, _, _, highest, _ = world.bounds()
    above = (0.0, highest, 0.0)
    return Spawn(origin or next(open_ground(world, settings), above))


def with_spawn_set_down(level: Level) -> Level:
    """Lower a spawn that marks the middle of a player to the ground below it, and nudge it clear of walls."""
    if level.spawn is None:
        return level
    start = level.spawn.position
    x0, _, z0, x1, _, z1 = around(start, _NEARBY + level.settings.height)
    column = (x0, -float("inf"), z0, x1, float("inf"), z1)
    world = World(body for body in at_start(level.bodies) if touching(body.bounds(), column))
    _, lowest, _, _, _, _ = world.bounds()
    depth = max(start[1] - lowest, 0.0) + 1
    ground = world.ray(start, DOWN, depth)
    kcc = Kcc(world, level.settings, ground.point if ground else start)
    if ground:
        kcc.move((0.0, -depth, 0.0))
    return replace(level, spawn=replace(level.spawn, position=kcc.position if kcc.grounded else start))
