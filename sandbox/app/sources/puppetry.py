"""Makes the sandbox's figure and movers show a tick of a real game. None of it is an edit, or can be undone."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from sandbox.errors import InputError
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Vec, add, norm, sub, vec
from sandbox.level.model import Level
from sandbox.physics.body import Body
from sandbox.physics.motion import Keyframe, Motion
from sandbox.player.animation import ClipPlayback
from sandbox.sim.character import Character, TraceLine
from sandbox.sim.game_log import GameSetup, NodePose, Prop, PropKind

_STANDING_STILL = (Keyframe(0.0, ZERO), Keyframe(1.0, ZERO))
_RUNNING = 0.3  # m/s, above which the figure runs
_OTHER_SIZE = 0.05  # the share by which Ledgelab's character must differ from the player, to be given its size


def node_of(body: Body) -> str:
    """Return the path of the node that a body was read from."""
    return body.source.removeprefix("node ")


def bodies_by_platform(bodies: Iterable[Body], props: Sequence[Prop]) -> dict[Prop, list[Body]]:
    """Return the solid bodies that belong to each platform. A body's node is the platform's, or lies under it."""
    platforms = {prop.node: prop for prop in props if prop.kind is PropKind.PLATFORM}
    owned = defaultdict(list)
    for body in bodies:
        path = node_of(body)
        while path and path not in platforms:
            path = path.rpartition("/")[0]
        if path and not body.effect:
            owned[platforms[path]].append(body)
    return owned


def fitted_level(level: Level, setup: GameSetup) -> Level:
    """Return a level in which every platform is a mover, and whose character has the size of the game's player."""
    movers: dict[int, Body] = {}
    for prop, bodies in bodies_by_platform(level.bodies, setup.props).items():
        motion = Motion(keys=_STANDING_STILL, group=f"node {prop.node}")
        movers |= {body.id: replace(body, motion=motion) for body in bodies if not body.motion}
    level = replace(level, bodies=tuple(movers.get(body.id, body) for body in level.bodies))
    settings = level.settings
    share = setup.height / settings.height
    if abs(share - 1) > _OTHER_SIZE:
        size = {"height": setup.height, "radius": setup.radius, "hand_height": settings.hand_height * share}
        with suppress(InputError):  # A player may be far smaller than any character can be.
            settings = settings.changed(size | {"step_height": settings.step_height * share})
            # As with the command line's settings, a save leaves these out.
            level = replace(level, settings=settings).with_origin(
                stored=replace(level.origin.stored, opened=settings)
            )
    return level


def without_stand_in_motions(level: Level) -> Level:
    """Return a fitted level whose platforms are again the plain bodies that they were."""
    bodies = []
    for body in level.bodies:
        has_stand_in = body.motion and body.motion.keys == _STANDING_STILL
        bodies.append(replace(body, motion=None) if has_stand_in else body)
    return replace(level, bodies=tuple(bodies))


def carried(transform: Transform, first: NodePose, now: Sequence[float]) -> Transform:
    """Return where a body is, if the node that carries it has gone from one pose to another."""
    turn = round(now[3] - first[3], 3)
    x, y, z = sub(transform.position, vec(first[:3]))
    sine = math.sin(math.radians(turn))
    cosine = math.cos(math.radians(turn))
    offset = (x * cosine + z * sine, y, z * cosine - x * sine)
    pitch, yaw, roll = transform.rotation
    return Transform(add(vec(now[:3]), offset), (pitch, (yaw + turn) % 360 if turn else yaw, roll))


def pose_figure(figure: Character, line: TraceLine, previous_foot: Vec, seconds: float) -> None:
    """Put a character where a trace line has the player, in a pose that suits its motion."""
    figure.kcc.suspend(line.position)
    figure.previous_position = previous_foot
    figure.drawn_facing = math.radians(line.facing)
    figure.previous_facing = figure.drawn_facing
    if line.grounded:
        clip = "run" if norm(line.hv) > _RUNNING else "idle"
    else:
        clip = "jump" if line.vv > 0 else "fall"
    figure.data.animation = ClipPlayback(clip, seconds % figure.data.clips[clip].length)
