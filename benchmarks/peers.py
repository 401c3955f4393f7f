"""Other engines' character controllers, given the same bodies, capsule and keys as ours."""

import time
from dataclasses import dataclass

import numpy as np

from benchmarks.levels import RUN_TICKS, BotRun
from sandbox import Controls, Level, Settings, World
from sandbox.geometry.vec import Vec, mean, raised, scale, sub

_JUMP_HEIGHT = 1.2  # metres, as high as the default jump
_CLEARANCE = 0.05  # metres between a capsule and the floor at its start


@dataclass(frozen=True, slots=True)
class _Hull:
    """One convex piece of a level."""

    centre: Vec
    corners: list[Vec]  # relative to the centre


def _hulls(level: Level) -> list[_Hull]:
    hulls = []
    for pieces in World(level.bodies).pieces.values():
        for piece in pieces:
            centre = mean(piece.solid.vertices)
            hulls.append(_Hull(centre, [sub(vertex, centre) for vertex in piece.solid.vertices]))
    return hulls


def _velocity(controls: Controls, settings: Settings) -> Vec:
    return scale(controls.input, settings.walk_speed if controls.walk else settings.run_speed)


def _launch_speed(settings: Settings) -> float:
    return float((2 * settings.gravity * _JUMP_HEIGHT) ** 0.5)


def _capsule_centre(bot_run: BotRun, settings: Settings) -> Vec:
    return raised(bot_run.start.position, settings.height / 2 + _CLEARANCE)


def bullet(level: Level, bot_runs: list[BotRun]) -> float:
    """Return the mean seconds of a whole step of Bullet's world, which has one character in it."""
    from panda3d import bullet as bt
    from panda3d.core import NodePath, Vec3

    def z_up(point: Vec) -> Vec3:
        return Vec3(point[0], -point[2], point[1])

    settings = level.settings
    world = bt.BulletWorld()
    root = NodePath("level")
    for hull in _hulls(level):
        shape = bt.BulletConvexHullShape()
        for corner in hull.corners:
            shape.add_point(z_up(corner))
        node = bt.BulletRigidBodyNode("brush")
        node.add_shape(shape)
        root.attach_new_node(node).set_pos(z_up(hull.centre))
        world.attach(node)
    total = 0.0
    for bot_run in bot_runs:
        capsule = bt.BulletCapsuleShape(settings.radius, settings.height - 2 * settings.radius, bt.ZUp)
        player = bt.BulletCharacterControllerNode(capsule, settings.step_height, "player")
        player.set_gravity(settings.gravity)
        player.set_max_slope(settings.max_slope)
        player.set_jump_speed(_launch_speed(settings))
        root.attach_new_node(player).set_pos(z_up(_capsule_centre(bot_run, settings)))
        world.attach(player)
        moves = [(z_up(_velocity(controls, settings)), controls.jump) for controls in bot_run.controls]
        began = time.perf_counter()
        for velocity, jump in moves:
            player.set_linear_movement(velocity, False)
            if jump and player.is_on_ground():
                player.do_jump()
            world.do_physics(settings.dt, 0)
        total += time.perf_counter() - began
        world.remove(player)
    return total / (len(bot_runs) * RUN_TICKS)


def jolt(level: Level, bot_runs: list[BotRun]) -> float:
    """Return the mean seconds of a move of Jolt's character alone. Its world is not stepped."""
    import culverin

    settings = level.settings
    world = culverin.PhysicsWorld()
    for hull in _hulls(level):
        corner_bytes = np.array(hull.corners, np.float32).tobytes()
        world.create_convex_hull(hull.centre, (0, 0, 0, 1), corner_bytes, culverin.MOTION_STATIC)
    world.step(settings.dt)
    player = world.create_character(
        (0, 0, 0), settings.height, settings.radius, settings.step_height, settings.max_slope
    )
    total = 0.0
    for bot_run in bot_runs:
        player.set_position(_capsule_centre(bot_run, settings))
        moves = [(_velocity(controls, settings), controls.jump) for controls in bot_run.controls]
        vertical_speed = 0.0
        began = time.perf_counter()
        for (x, _, z), jump in moves:
            if vertical_speed <= 0 and player.is_grounded():
                vertical_speed = _launch_speed(settings) if jump else 0.0
            vertical_speed = max(vertical_speed - settings.gravity * settings.dt, -settings.fall_speed)
            player.move((x, vertical_speed, z), settings.dt)
        total += time.perf_counter() - began
    return total / (len(bot_runs) * RUN_TICKS)
