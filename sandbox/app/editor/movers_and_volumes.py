"""Movers, hazards and volumes in the editor: new ones, and the points of theirs that can be dragged."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from sandbox.app.editor.body_edits import tidy
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Vec, add, advance, raised, scale, sub
from sandbox.physics.body import Body, Box, Sphere
from sandbox.physics.effects import VOLUME_KINDS, Effect
from sandbox.physics.logic import Condition, Crumble, Signal
from sandbox.physics.motion import Motion

# The menu item and the tip of each thing that can be added.
NEW = {
    "elevator": ("Lift", "Add a platform that goes up and down"),
    "ferry": ("Moving platform", "Add a platform that goes to and fro"),
    "turntable": ("Turntable", "Add a platform that spins"),
    "door": ("Door", "Add a door that opens as the player comes near"),
    "locked door": ("Locked door", "Add a door that waits for a key or a switch"),
    "crumbling tile": ("Crumbling tile", "Add a tile that goes when it is stood on"),
    "hazard": ("Hazard", "Add a body that kills at a touch"),
    **{kind.name: (kind.menu_item, f"Add a volume that {kind.tip}") for kind in VOLUME_KINDS.values()},
}
_LAUNCH_SHOWN = 0.25  # a pad's handle is as far away as its velocity goes in this many seconds


def new_body(what: str, base: Vec, number: int, fresh_flag: Callable[[str], str]) -> Body:
    """Return a new mover, hazard or volume that stands on a point."""

    def box(size: Vec, name: str = what) -> Body:
        return Body(number, Box(size), Transform(tidy(raised(base, size[1] / 2))), name)

    kind = next((kind for kind in VOLUME_KINDS.values() if kind.name == what), None)
    if kind:
        effect = Effect(**{kind.key: kind.first_value(tidy(base))})
        if effect.sets:
            effect = replace(effect, sets=Signal((fresh_flag(what),)))
        if isinstance(kind.size, tuple):
            return replace(box(kind.size), effect=effect)
        return Body(number, Sphere(kind.size), Transform(tidy(raised(base, 1.5))), what, effect=effect)
    return {
        "elevator": replace(box((2.0, 0.2, 2.0), "lift"), motion=Motion(((0.0, 3.0, 0.0),), 2.0, wait=1.0)),
        "ferry": replace(box((2.0, 0.2, 2.0), "platform"), motion=Motion(((4.0, 0.0, 0.0),), 2.0, wait=1.0)),
        "turntable": replace(box((4.0, 0.2, 4.0)), motion=Motion(spin=45.0)),
        "door": replace(box((2.0, 2.5, 0.2)), motion=Motion(((0.0, 2.4, 0.0),), 4.0, wait=0.5, start="near")),
        "locked door": replace(
            box((2.0, 2.5, 0.2)),
            motion=Motion(((0.0, 2.4, 0.0),), 4.0, start="held", power=Condition((fresh_flag("lock"),))),
        ),
        "crumbling tile": replace(box((2.0, 0.3, 2.0)), crumble=Crumble(0.6, 3.0)),
        "hazard": replace(box((2.0, 0.3, 2.0)), hazard=True),
    }[what]


@dataclass(frozen=True, slots=True)
class Handle:
    """A point of a body that can be dragged, with the function that gives the body for a new position."""

    name: str
    position: Vec
    moved_to: Callable[[Vec], Body]


def with_point(body: Body, index: int, offset: Vec) -> Body:
    """Return a mover with one point of its path at another offset from its origin."""
    assert body.motion
    path = (*body.motion.path[:index], tidy(offset), *body.motion.path[index + 1 :])
    return replace(body, motion=replace(body.motion, path=path))


def handles(body: Body) -> list[Handle]:
    """Return a body's handles: the points of its path, its destination and its launch velocity."""
    origin = body.transform.position
    effect = body.effect

    def point_to(index: int, place: Vec) -> Body:
        return with_point(body, index, sub(place, origin))

    path = body.motion.path if body.motion else ()
    points = [
        Handle(f"point {index + 1}", add(origin, offset), partial(point_to, index))
        for index, offset in enumerate(path)
    ]
    if effect and effect.teleport:
        points.append(
            Handle("destination", effect.teleport, lambda to: replace(body, effect=replace(effect, teleport=to)))
        )
    if effect and effect.launch:

        def aimed_at(place: Vec) -> Body:
            return replace(body, effect=replace(effect, launch=tidy(scale(sub(place, origin), 1 / _LAUNCH_SHOWN))))

        points.append(Handle("velocity", advance(origin, effect.launch, _LAUNCH_SHOWN), aimed_at))
    return points
