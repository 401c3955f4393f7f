"""Swimming. Jump swims up, Walk swims down, and with neither it drifts up to the surface."""

from sandbox.geometry.vec import ZERO, lerp, norm, scale, sub
from sandbox.player.ability import Ability, Actor
from sandbox.settings import STEP_SLACK, Settings

# How deep the foot is, in heights of the capsule.
WADING, AFLOAT, SWIMMING = 0.5, 0.7, 0.6  # It stands up, rests at the surface, and starts to swim.
DRAG = 8.0  # how quickly it takes up a new velocity, in top speeds a second
BUOYANCY = 0.3  # of its top speed
_AT_SURFACE = 0.1  # metres


def highest_bank(settings: Settings) -> float:
    """Return how far above the water a bank may be, with slack for one that is built exactly at the limit."""
    return settings.swim_bank + STEP_SLACK


class Swim(Ability):
    state = "Swimming"
    colour = (70, 150, 255)
    exclusive = True
    clip_length = 1.1
    poses = (
        {"lean": 50, "left_shoulder": 165, "right_shoulder": 165, "left_hip": -25, "right_hip": -5, "spread": 8},
        {"lean": 45, "left_shoulder": 95, "right_shoulder": 95, "left_hip": -5, "right_hip": -25, "spread": 60},
        {"lean": 45, "left_elbow": 110, "right_elbow": 110, "left_knee": 70, "right_knee": 70, "spread": 20},
    )

    def enabled(self, settings: Settings) -> bool:
        return settings.swim_speed > 0

    def can_start(self, me: Actor) -> bool:
        return me.depth >= SWIMMING * me.settings.height

    def tick(self, me: Actor) -> None:
        settings, speed = me.settings, me.settings.swim_speed
        if me.depth < WADING * settings.height:
            me.finish()
            me.fall()
            return
        below = me.depth - AFLOAT * settings.height
        if (
            below < _AT_SURFACE
            and me.input != ZERO
            and not me.held("walk")
            and me.mantle(me.input, me.depth + highest_bank(settings))
        ):
            return
        up = me.held("jump") - me.held("walk") if me.held("jump") or me.held("walk") else BUOYANCY
        x, _, z = scale(me.input, speed)
        now, wish = (me.hv[0], me.vv, me.hv[2]), (x, up * speed, z)
        # Water stops a dive as soon as it stops a stroke.
        change = DRAG * max(speed, norm(now)) * settings.dt
        velocity = lerp(now, wish, min(1.0, change / max(norm(sub(wish, now)), 1e-9)))
        me.hv, me.vv = velocity, min(velocity[1], max(below / settings.dt, -BUOYANCY * speed))
        me.move()
        if me.grounded:
            me.vv = 0.0

    def status(self, me: Actor) -> tuple[str, str] | None:
        return ("under water", f"{me.depth:.1f} m") if me.depth else None
