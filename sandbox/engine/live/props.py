"""Chooses the nodes of a level whose places are followed while it is played."""

import math

from sandbox.engine.live.profile import LevelProfile
from sandbox.engine.play.roles import Role
from sandbox.engine.play.things import Part
from sandbox.engine.session import Answer
from sandbox.engine.shapes import matrix_of
from sandbox.geometry.vec import around, vec
from sandbox.sim.game_log import NodePose, Prop, PropKind


def props_of(profile: LevelProfile, dump: Answer) -> tuple[Prop, ...]:
    """Return the collectables, the enemies, and each body that moves or that a script may move or take away.

    `dump` is the scene as it was read for the sandbox.
    """
    poses = {node["path"]: _pose_of(node["place"]) for node in dump["nodes"] if node["place"]}
    parts: dict[str, tuple[PropKind, Part]] = {}
    for kind in profile.kinds:
        for thing, acting_part in zip(kind.kind.things, kind.parts()):
            if kind.role is Role.COLLECTABLE:
                parts[acting_part.path] = PropKind.COLLECTABLE, acting_part
            for part in thing.parts:
                if part.is_character or part.is_loose:
                    parts.setdefault(part.path, (PropKind.ROAMER, part))
                elif part.is_solid:
                    parts.setdefault(part.path, (PropKind.PLATFORM, part))
    props = [Prop(path, kind, poses[path], part.box) for path, (kind, part) in parts.items() if path in poses]
    bodies = {node["path"] for node in dump["nodes"] if node["type"].endswith("Body3D")}
    moving_bodies = bodies & {*dump["motions"], *profile.doors}
    for path in sorted(moving_bodies - parts.keys()):
        props.append(Prop(path, PropKind.PLATFORM, poses[path], around(vec(poses[path][:3]), 0.0)))
    return tuple(props)


def _pose_of(place: list[float]) -> NodePose:
    matrix = matrix_of(place, 1.0)
    x, y, z = matrix[:3, 3].tolist()
    return x, y, z, math.degrees(math.atan2(-matrix[2, 0], matrix[0, 0]))
