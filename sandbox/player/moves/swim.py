"""Swimming. Jump swims up, Walk swims down, and with neither it drifts up to the surface."""

from sandbox.geometry.vec import ZERO, lerp, norm, sub
from sandbox.player.ability import Ability, Actor
from sandbox.settings import STEP_SLACK, Settings

# How deep the foot is, in heights of the capsule.
WADING = 0.5  # It stands up.
SWIMMING = 0.6  # It starts to swim.
AFLOAT = 0.7  # It rests at the surface.
DRAG = 8.0  # how quickly it takes up a new velocity, in top speeds a second
BUOYANCY = 0.3  # of its top speed
_AT_SURFACE = 0.1  # metres


def highest_bank(settings: Settings) -> float:
    """Return how far above the water a bank may be, with slack for one that is built exactly at the limit."""
    return settings.swim_bank + STEP_SLACK


def _upward_share(me: Actor) -> float:
    """Return the vertical speed that the swimmer wishes for, as a share of its top speed."""
    if me.held("jump") and me.held("walk"):
        return 0.0
    if me.held("jump"):
        return 1.0
    if me.held("walk"):
        return -1.0
    return BUOYANCY


class Swim(Ability):
    """Movement in deep water, which ends in the shallows or by climbing onto a bank."""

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
        settings = me.settings
        if me.depth < WADING * settings.height:
            me.finish()
            me.fall()
            return
        below_surface = me.depth - AFLOAT * settings.height
        wants_out = below_surface < _AT_SURFACE and me.input != ZERO and not me.held("walk")
        if wants_out and me.mantle(me.input, me.depth + highest_bank(settings)):
            return
        speed = settings.swim_speed
        velocity = (me.hv[0], me.vv, me.hv[2])
        wish = (me.input[0] * speed, _upward_share(me) * speed, me.input[2] * speed)
        # Water stops a dive as soon as it stops a stroke.
        change = DRAG * max(speed, norm(velocity)) * settings.dt
        gap = max(norm(sub(wish, velocity)), 1e-9)
        velocity = lerp(velocity, wish, min(1.0, change / gap))
        fastest_rise = max(below_surface / settings.dt, -BUOYANCY * speed)
        me.hv = velocity
        me.vv = min(velocity[1], fastest_rise)
        me.move()
        if me.grounded:
            me.vv = 0.0

    def status(self, me: Actor) -> tuple[str, str] | None:
        return ("under water", f"{me.depth:.1f} m") if me.depth else None
