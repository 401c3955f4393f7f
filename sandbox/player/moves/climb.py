"""Climbing a wall while Climb is held."""

from sandbox.geometry.vec import ZERO, advance, dot, scale
from sandbox.player.ability import Ability, Actor
from sandbox.settings import Settings

CLING = 2.0  # m/s at which it presses toward the wall, so that it follows one that leans or bends away


class Climb(Ability):
    state = "WallClimb"
    colour = (150, 205, 70)
    buttons = ("climb",)
    poses = (
        {
            "left_shoulder": 165,
            "right_shoulder": 95,
            "right_elbow": 65,
            "left_hip": 15,
            "left_knee": 25,
            "right_hip": 75,
            "right_knee": 100,
            "spread": 14,
        },
        {
            "right_shoulder": 165,
            "left_shoulder": 95,
            "left_elbow": 65,
            "right_hip": 15,
            "right_knee": 25,
            "left_hip": 75,
            "left_knee": 100,
            "spread": 14,
        },
    )

    def enabled(self, settings: Settings) -> bool:
        return settings.climb_speed > 0

    def can_start(self, me: Actor) -> bool:
        wall = me.wall(me.input if me.input != ZERO else me.facing) if me.held("climb") else None
        # It does not take hold again as it jumps off, nor from the ground unless it means to go up.
        return wall is not None and dot(me.hv, wall) < 0.1 and (not me.grounded or dot(me.input, wall) < -0.5)

    def start(self, me: Actor) -> None:
        me.cling()

    def tick(self, me: Actor) -> None:
        wall = me.wall(me.facing) or me.wall()
        if wall is None or not me.held("climb"):
            me.finish()
            me.steer()
            me.fall()
            return
        speed, up = me.settings.climb_speed, -dot(me.input, wall)
        sideways = scale(advance(me.input, wall, up), speed)
        me.hv, me.vv = advance(sideways, wall, -max(CLING, speed)), up * speed
        me.move()
        me.hv, me.facing = sideways, scale(wall, -1.0)
        if up > 0 and me.mantle(me.facing):
            return
        me.cling(me.facing)
        if me.grounded:
            me.finish()
