"""Other engines' character controllers, given the same bodies, capsule and keys. Each returns seconds a tick."""

import time

import numpy as np

from benchmarks.levels import RUN_TICKS, BotRun
from sandbox import Controls, Level, Settings, World
from sandbox.geometry.vec import Vec, mean, raised, scale, sub


def _hulls(level: Level) -> list[tuple[Vec, list[Vec]]]:
    """The middle of each piece, and its corners from there."""
    solids = [piece.solid for pieces in World(level.bodies).pieces.values() for piece in pieces]
    middles = [mean(solid.vertices) for solid in solids]
    return [(middle, [sub(each, middle) for each in solid.vertices]) for middle, solid in zip(middles, solids)]


def _velocity(held: Controls, settings: Settings) -> Vec:
    return scale(held.input, settings.walk_speed if held.walk else settings.run_speed)


def _launch_speed(settings: Settings) -> float:
    return float((2 * settings.gravity * 1.2) ** 0.5)  # for a jump as high as the default one


def bullet(level: Level, bot_runs: list[BotRun]) -> float:
    from panda3d import bullet as bt
    from panda3d.core import NodePath, Vec3

    def z_up(point: Vec) -> Vec3:
        return Vec3(point[0], -point[2], point[1])

    settings, world, root = level.settings, bt.BulletWorld(), NodePath("level")
    for middle, corners in _hulls(level):
        shape, node = bt.BulletConvexHullShape(), bt.BulletRigidBodyNode("brush")
        for corner in corners:
            shape.add_point(z_up(corner))
        node.add_shape(shape)
        root.attach_new_node(node).set_pos(z_up(middle))
        world.attach(node)
    total = 0.0
    for bot_run in bot_runs:
        start = bot_run.start
        controls = bot_run.controls
        capsule = bt.BulletCapsuleShape(settings.radius, settings.height - 2 * settings.radius, bt.ZUp)
        player = bt.BulletCharacterControllerNode(capsule, settings.step_height, "player")
        player.set_gravity(settings.gravity)
        player.set_max_slope(settings.max_slope)
        player.set_jump_speed(_launch_speed(settings))
        root.attach_new_node(player).set_pos(z_up(raised(start.position, settings.height / 2 + 0.05)))
        world.attach(player)
        moves = [(z_up(_velocity(held, settings)), held.jump) for held in controls]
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
    import culverin

    settings, world = level.settings, culverin.PhysicsWorld()
    for middle, corners in _hulls(level):
        world.create_convex_hull(
            middle, (0, 0, 0, 1), np.array(corners, np.float32).tobytes(), culverin.MOTION_STATIC
        )
    world.step(settings.dt)
    player = world.create_character(
        (0, 0, 0), settings.height, settings.radius, settings.step_height, settings.max_slope
    )
    total = 0.0
    for bot_run in bot_runs:
        start = bot_run.start
        controls = bot_run.controls
        player.set_position(raised(start.position, settings.height / 2 + 0.05))
        moves, rising = [(_velocity(held, settings), held.jump) for held in controls], 0.0
        began = time.perf_counter()
        for (x, _, z), jump in moves:
            if rising <= 0 and player.is_grounded():
                rising = _launch_speed(settings) * jump
            rising = max(rising - settings.gravity * settings.dt, -settings.fall_speed)
            player.move((x, rising, z), settings.dt)
        total += time.perf_counter() - began
    return total / (len(bot_runs) * RUN_TICKS)
