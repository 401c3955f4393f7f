"""Further jumps before landing."""

from sandbox.player.ability import Ability, Actor
from sandbox.settings import Settings


class AirJump(Ability):
    """A jump from the air, of which there are `air_jumps` before each landing."""

    state = "AirJump"
    colour = (255, 170, 60)
    poses = (
        {
            "lean": 25,
            "drop": 0.05,
            "left_hip": 95,
            "right_hip": 95,
            "left_knee": 125,
            "right_knee": 125,
            "left_elbow": 40,
            "right_elbow": 40,
            "spread": 55,
        },
    )
    memory = 0  # how many have been used
    refills = True
    restarts = True

    def enabled(self, settings: Settings) -> bool:
        return settings.air_jumps > 0

    def can_start(self, me: Actor) -> bool:
        return me.pressed("jump") and not me.grounded and me.memory < me.settings.air_jumps

    def start(self, me: Actor) -> None:
        me.memory += 1
        me.begin_jump(me.settings.air_jump_height)

    def tick(self, me: Actor) -> None:
        me.steer()
        me.rise()

    def status(self, me: Actor) -> tuple[str, str]:
        return "air jumps", f"{max(0, me.settings.air_jumps - me.memory):g} of {me.settings.air_jumps:g}"
