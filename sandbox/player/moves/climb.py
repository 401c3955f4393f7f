"""Climbing a wall while Climb is held."""

from sandbox.geometry.vec import ZERO, advance, dot, scale
from sandbox.player.ability import Ability, Actor
from sandbox.settings import Settings

CLING = 2.0  # m/s at which it presses toward the wall, so that it follows one that leans or bends away


class Climb(Ability):
    """A climb up, down or along a wall, which ends by mantling onto its top."""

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
        if not me.held("climb"):
            return False
        wall = me.wall(me.input if me.input != ZERO else me.facing)
        if wall is None:
            return False
        is_jumping_off = dot(me.hv, wall) >= 0.1
        means_to_go_up = dot(me.input, wall) < -0.5
        return not is_jumping_off and (means_to_go_up or not me.grounded)

    def start(self, me: Actor) -> None:
        me.cling()

    def tick(self, me: Actor) -> None:
        wall = me.wall(me.facing) or me.wall()
        if wall is None or not me.held("climb"):
            me.finish()
            me.steer()
            me.fall()
            return
        speed = me.settings.climb_speed
        up = -dot(me.input, wall)
        sideways = scale(advance(me.input, wall, up), speed)
        me.hv = advance(sideways, wall, -max(CLING, speed))
        me.vv = up * speed
        me.move()
        me.hv = sideways
        me.facing = scale(wall, -1.0)
        if up > 0 and me.mantle(me.facing):
            return
        me.cling(me.facing)
        if me.grounded:
            me.finish()
