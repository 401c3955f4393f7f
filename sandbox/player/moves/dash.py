"""A burst of horizontal speed, with no gravity."""

from sandbox.geometry.vec import ZERO, norm, scale, unit
from sandbox.player.ability import Ability, Actor
from sandbox.settings import Settings


class Dash(Ability):
    """A level dash along the input, or along the facing if there is none."""

    state = "Dashing"
    colour = (60, 225, 235)
    buttons = ("dash",)
    poses = (
        {
            "lean": 48,
            "drop": 0.07,
            "left_hip": 55,
            "left_knee": 80,
            "right_hip": -40,
            "right_knee": 25,
            "left_shoulder": -65,
            "right_shoulder": -65,
            "spread": 14,
        },
    )
    memory = 0  # how many have been used
    refills = True

    def enabled(self, settings: Settings) -> bool:
        return settings.dashes > 0

    def can_start(self, me: Actor) -> bool:
        return me.pressed("dash") and me.memory < me.settings.dashes

    def start(self, me: Actor) -> None:
        me.memory += 1
        direction = unit(me.input) if me.input != ZERO else me.facing
        me.hv = scale(direction, me.settings.dash_speed)
        me.vv = 0.0

    def tick(self, me: Actor) -> None:
        settings = me.settings
        time_left = settings.dash_time - me.time
        # The last tick may be a part of one, so that the length is exact at any rate.
        me.move(time_left + settings.dt)
        if time_left < 1e-9:
            me.hv = scale(unit(me.hv), min(norm(me.hv), settings.run_speed))
            me.finish()

    def status(self, me: Actor) -> tuple[str, str]:
        return "dashes", f"{max(0, me.settings.dashes - me.memory):g} of {me.settings.dashes:g}"
