"""A jump away from a wall."""

from sandbox.geometry.vec import ZERO, advance, dot
from sandbox.player.ability import Ability, Actor
from sandbox.settings import Settings

LOCK = 0.15  # seconds for which the input cannot steer back


class WallJump(Ability):
    """A jump that pushes off a wall, and for a moment cannot be steered back to it."""

    state = "WallJump"
    colour = (250, 120, 150)
    poses = (
        {
            "lean": 20,
            "left_hip": 70,
            "left_knee": 95,
            "right_hip": -45,
            "right_knee": 15,
            "left_shoulder": 140,
            "right_shoulder": -30,
            "left_elbow": 20,
            "right_elbow": 30,
            "spread": 18,
        },
    )
    memory = ZERO  # the normal of the wall
    refills = True
    restarts = True

    def enabled(self, settings: Settings) -> bool:
        return settings.wall_jump_speed > 0

    def can_start(self, me: Actor) -> bool:
        return me.pressed("jump") and not me.grounded and me.wall() is not None

    def start(self, me: Actor) -> None:
        normal = me.wall() or ZERO
        me.memory = normal
        me.hv = advance(me.hv, normal, me.settings.wall_jump_speed - dot(me.hv, normal))
        me.begin_jump()

    def tick(self, me: Actor) -> None:
        normal = me.memory
        away = dot(me.hv, me.memory)
        locked = me.time <= LOCK + 1e-9
        me.steer()
        if locked:
            me.hv = advance(me.hv, normal, away - dot(me.hv, normal))
        me.rise(at_least=LOCK)
