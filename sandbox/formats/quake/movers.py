"""How the doors, lifts and trains of Quake, Quake 2 and Quake 3 move.

Lengths are in the map's own units and axes.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sandbox.formats.native.behaviours import FASTEST, FASTEST_SPIN, LONGEST_WAIT, SLOWEST
from sandbox.formats.quake.keys import class_of, direction_of, has_flag, number_of, numbers, origin_of
from sandbox.formats.quake.syntax import Entity
from sandbox.formats.quake.wiring import EntityWiring
from sandbox.geometry.vec import (
    ZERO,
    Bounds,
    Vec,
    add,
    advance,
    clamp,
    dot,
    norm,
    scale,
    size_of,
    sub,
    touching,
    vec,
)
from sandbox.physics.logic import Condition
from sandbox.physics.motion import Keyframe, Motion

_DOOR_SPEEDS, _DOOR_WAITS, _LIFT_SPEEDS = {3: 400.0}, {3: 2.0}, {1: 150.0, 2: 200.0, 3: 200.0}
_KEYS_IN_A_SWING = 48
_PLAYER_HEIGHT = 56.0


@dataclass(frozen=True, slots=True)
class Moving:
    why: str
    motion: Motion | None
    shift: Vec = ZERO  # from where it was built to where the game starts it


class Movers:
    def __init__(
        self,
        wiring: EntityWiring,
        game: int,
        to_world: Callable[[Vec], Vec],
        target_of: Callable[[Entity], Entity | None],
        deathmatch: bool,
        world_boxes: Sequence[Bounds],
    ) -> None:
        """`world_boxes` are round the brushes of the world."""
        self._world_boxes = world_boxes
        self._deathmatch = deathmatch
        self._wiring, self._game, self._to_world, self._target_of = wiring, game, to_world, target_of
        self.kinds = {"func_door": self._door, "func_door_secret": self._secret_door, "func_plat": self._lift}
        self.kinds |= {"func_train": self._train, "func_rotating": self._rotating, "func_bobbing": self._bobbing}

    def _motion(self, entity: Entity, path: Sequence[Vec], speed: float, wait: float, **more: Any) -> Motion:
        return Motion(
            tuple(map(self._to_world, path)),
            clamp(norm(self._to_world((speed, 0.0, 0.0))), SLOWEST, FASTEST),
            wait=LONGEST_WAIT if wait < 0 else min(wait, LONGEST_WAIT),
            group=f"line {entity.line}",
            **more,
        )

    def _lip(self, entity: Entity, usual: float = 8.0) -> float:
        """Only Quake 3 tells a lip of zero from none."""
        given = numbers(entity.properties.get("lip", ""))
        return given[0] if given and (given[0] or self._game == 3) else usual

    def travel(self, entity: Entity, box: Bounds, lip: float = 8.0) -> Vec:
        way, size = direction_of(entity), size_of(box)
        depth = abs(dot(way, size)) if self._game == 1 else dot(vec(map(abs, way)), size)
        return scale(way, depth - self._lip(entity, lip))

    def _toggles(self, door: Entity) -> bool:
        return class_of(door) == "func_door" and self._game < 3 and has_flag(self._wiring.linked(door)[0], 32)

    def opening(self, door: Entity, box: Bounds) -> Moving:
        """A door's motion, as if it opened for anyone."""
        if class_of(door) == "func_door":
            travel, open_first = self.travel(door, box), has_flag(door, 1)
            path = [scale(travel, -1.0) if open_first else travel]
            stays = self._toggles(door) or self._wiring.key_of(door)
            wait = -1 if stays else number_of(door, "wait", _DOOR_WAITS.get(self._game, 3.0))
            speed = number_of(door, "speed", _DOOR_SPEEDS.get(self._game, 100.0))
            if self._game == 2 and self._deathmatch:
                speed *= 2
            return Moving(
                "a door", self._motion(door, path, speed, wait, start="near"), travel if open_first else ZERO
            )
        # A secret door draws back to its right, to its left or down, and then slides along its angle.
        way, size = direction_of(door), size_of(box)
        first = (0.0, 0.0, -1.0) if has_flag(door, 4) else scale((way[1], -way[0], 0.0), 1 - 2 * has_flag(door, 2))
        back = scale(first, number_of(door, "t_width", abs(dot(first, size))))
        path = [back, advance(back, way, number_of(door, "t_length", abs(dot(way, size))))]
        wait = -1 if self._game == 1 and has_flag(door, 1) else number_of(door, "wait", 5.0)
        return Moving("a secret door", self._motion(door, path, 50.0, wait, start="near"))

    def _door(self, door: Entity, box: Bounds) -> Moving:
        found, wiring = self.opening(door, box), self._wiring
        assert found.motion
        if key := wiring.key_of(door):
            power = Condition((key,))
            if wiring.name_of(door):
                power = Condition((key, wiring.fired(door)), at_least=1)
            return replace(found, motion=replace(found.motion, power=power))
        if wiring.name_of(door) and not (wiring.is_shootable(door) and not has_flag(door, 1)):
            stays = found.motion.wait >= LONGEST_WAIT
            power = wiring.toggled(door) if self._toggles(door) else Condition((wiring.fired(door, stays),))
            return replace(found, motion=replace(found.motion, start="held", wait=0.0, power=power))
        if has_flag(door, 1) and class_of(door) == "func_door":
            return replace(found, why="a door that starts open, and is left so", motion=None)
        if flag := self.field_flag(door):
            return replace(found, motion=replace(found.motion, power=Condition((flag,))))
        if not wiring.opens_for_anyone(door) and not wiring.is_shootable(door):
            return replace(found, why="a door that is not linked has no field, so nothing opens it", motion=None)
        return self._shootable(door, found)

    def door_field(self, door: Entity) -> Bounds:
        """Return the box that a player must touch to open a door that opens for anyone."""
        box = self._wiring.linked_box(door)
        if self._game == 3:
            size = size_of(box)
            thinnest = size.index(min(size))
            margin = vec(120.0 if axis == thinnest else 0.0 for axis in range(3))
        else:
            margin = (60.0, 60.0, 8.0 if self._game == 1 else 0.0)
        return (*sub(box[:3], margin), *add(box[3:], margin))

    def field_flag(self, door: Entity) -> str:
        """Name the flag that a door's field sets, or nothing if the door needs none.

        A motion that starts `near` matches the field from the side, but reaches much farther up and down. So a
        door that is met from above or below also waits for its field: a hatch, or one with no floor beside it.
        """
        if has_flag(door, 1) or not self._wiring.opens_for_anyone(door):
            return ""
        is_hatch = size_of(self._wiring.linked_box(door))[2] < _PLAYER_HEIGHT and self._game < 3
        if not is_hatch and self._has_floor_in(self.door_field(door)):
            return ""
        return f"the door at line {self._wiring.linked(door)[0].line} is approached"

    def _has_floor_in(self, field: Bounds) -> bool:
        """Tell whether a player who stood on some brush of the world would touch a field."""
        for x0, y0, _, x1, y1, top in self._world_boxes:
            if touching(field, (x0, y0, top, x1, y1, top + _PLAYER_HEIGHT)):
                return True
        return False

    def _secret_door(self, door: Entity, box: Bounds) -> Moving:
        return (
            self._shootable(door, self.opening(door, box))
            if self._wiring.is_shootable(door)
            else self._door(door, box)
        )

    def _shootable(self, door: Entity, found: Moving) -> Moving:
        assert found.motion
        power = Condition((self._wiring.shot(door),)) if self._wiring.is_shootable(door) else None
        return replace(found, motion=replace(found.motion, power=power))

    def _lift(self, entity: Entity, box: Bounds) -> Moving:
        """It is built at the top, and waits at the bottom. One with a name stays up until it is fired."""
        height = number_of(entity, "height", size_of(box)[2] - (8.0 if self._game == 1 else self._lip(entity)))
        speed, wait = number_of(entity, "speed", _LIFT_SPEEDS[self._game]), 1.0 if self._game == 3 else 3.0
        motion = self._motion(entity, [(0.0, 0.0, height)], speed, wait, start="ridden")
        if flag := self._wiring.fired(entity):
            motion = replace(motion, power=Condition((flag,)), parked=self._game < 3)
        return Moving("a lift", motion, (0.0, 0.0, -height))

    def _train(self, entity: Entity, box: Bounds) -> Moving:
        """Its least corner goes from one path_corner to the next. In Quake 3 it is its origin."""
        corners: dict[int, tuple[Vec, float]] = {}
        at = self._target_of(entity)
        while at and id(at) not in corners and (origin := origin_of(at)):
            corners[id(at)] = origin, number_of(at, "wait")
            at = None if number_of(at, "wait") < 0 and len(corners) > 1 else self._target_of(at)
        if not corners:
            return Moving("a train with no path", None)
        (points, waits), again = zip(*corners.values()), list(corners).index(id(at)) if id(at) in corners else None
        shift = sub(points[0], (origin_of(entity) or ZERO) if self._game == 3 else box[:3])
        if len(points) == 1:
            return Moving("a train with one stop", None, shift)
        if again == 0 and waits[0] < 0:  # It stops for good when it is back.
            points, waits, again = (*points, points[0]), (*waits, -1), None
        motion = self._motion(
            entity, [sub(each, points[0]) for each in points[1:]], number_of(entity, "speed", 100.0), 0.0
        )
        starts_on = self._game == 3 or (self._game == 2 and has_flag(entity, 1))
        if not starts_on and (flag := self._wiring.fired(entity)):
            motion = replace(motion, power=Condition((flag,)))
        if again == 0 and not any(waits):
            return Moving("a train", replace(motion, loop=True), shift)
        if again is None and motion.power and not any(waits[1:-1]):
            return Moving("a train that runs once", replace(motion, start="held"), shift)
        return Moving("a train", _timetable(motion, waits, again), shift)

    def _rotating(self, entity: Entity, box: Bounds) -> Moving:
        flag = self._wiring.fired(entity) if (off := self._game == 2 and not has_flag(entity, 1)) else ""
        if has_flag(entity, 4 | 8) or (off and not flag):
            return Moving("it is switched off, or does not turn about the vertical", None)
        spin = number_of(entity, "speed", 100.0) * (-1 if self._game == 2 and has_flag(entity, 2) else 1)
        return Moving(
            "it rotates",
            Motion(spin=clamp(spin, -FASTEST_SPIN, FASTEST_SPIN), power=Condition((flag,)) if flag else None),
        )

    def _bobbing(self, entity: Entity, box: Bounds) -> Moving:
        seconds, height = (
            clamp(number_of(entity, "speed", 4.0), 0.1, LONGEST_WAIT),
            number_of(entity, "height", 32.0),
        )
        axis = (
            (1.0, 0.0, 0.0) if has_flag(entity, 1) else (0.0, 1.0, 0.0) if has_flag(entity, 2) else (0.0, 0.0, 1.0)
        )
        shares, phase = [n / _KEYS_IN_A_SWING for n in range(_KEYS_IN_A_SWING + 1)], number_of(entity, "phase")
        offsets = (scale(axis, round(height * math.sin(math.tau * (each - phase)), 6)) for each in shares)
        keys = tuple(Keyframe(seconds * share, self._to_world(by)) for share, by in zip(shares, offsets))
        return Moving("it bobs", Motion(keys=keys, group=f"line {entity.line}"))


def _timetable(motion: Motion, waits: Sequence[float], again: int | None) -> Motion:
    """With a wait at each corner. After the last it goes to the corner numbered `again`, or else it stops."""
    points, keys, arrivals = (ZERO, *motion.path), [Keyframe(0.0, ZERO)], [0.0]

    def hold(seconds: float, point: Vec) -> None:
        keys.extend(
            [Keyframe(min(keys[-1].time + seconds, LONGEST_WAIT), point)]
            * (seconds > 0 and keys[-1].time < LONGEST_WAIT)
        )

    for number in (*range(1, len(points)), *(() if again is None else (again,))):
        hold(math.dist(keys[-1].offset, points[number]) / motion.speed, points[number])
        hold(waits[number], points[number])
        arrivals.append(keys[-1].time)
    return replace(
        motion, path=(), speed=1.0, keys=tuple(keys), repeat_from=arrivals[-1 if again is None else again]
    )
