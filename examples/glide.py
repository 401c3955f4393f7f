"""A glide: hold its button in the air to sink slowly.

Try it with `ledgelab yard --moves examples/glide.py`. Change a number below and save, and your last run is played
again.
"""

from sandbox import Ability, Actor, Setting


class Glide(Ability):
    """A slow descent, which lasts for a limited time before each landing."""

    state = "Gliding"
    colour = (190, 160, 255)
    buttons = ("glide",)
    settings = {
        "glide_speed": Setting(7.0, "m/s", 0.1, 20, "How fast a glide goes forward."),
        "glide_sink": Setting(1.5, "m/s", 0.1, 10, "How fast a glide loses height."),
        "glide_time": Setting(3.0, "s", 0.1, 20, "How long it can glide before it must land."),
    }
    poses = ({"lean": 55, "left_hip": -40, "right_hip": -40, "left_knee": 15, "right_knee": 15, "spread": 85},)
    memory = 0.0  # seconds glided since it last landed
    refills = True

    def can_start(self, me: Actor) -> bool:
        return me.held("glide") and me.state == "Falling" and me.vv <= 0 and self.time_left(me) > 0

    def tick(self, me: Actor) -> None:
        me.memory += me.settings.dt
        me.steer(me.setting("glide_speed"))
        me.fall(limit=me.setting("glide_sink"))
        if not me.held("glide") or self.time_left(me) <= 0:
            me.finish()

    def status(self, me: Actor) -> tuple[str, str]:
        return "glide", f"{self.time_left(me):.1f} s"

    def time_left(self, me: Actor) -> float:
        """Return the seconds of gliding that remain."""
        return max(0.0, float(me.setting("glide_time") - me.memory))
