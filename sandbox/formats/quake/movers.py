"""Works out how the doors, lifts and trains of Quake, Quake 2 and Quake 3 move.

Lengths are in the map's own units and axes.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sandbox.formats.native.behaviours import FASTEST, FASTEST_SPIN, LONGEST_WAIT, SLOWEST
from sandbox.formats.quake.keys import class_of, direction_of, has_flag, number_of, numbers, origin_of
from sandbox.formats.quake.spawn_flags import Bobbing, Door, Rotating, SecretDoor, Train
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

# The defaults of each game, in units a second and in seconds.
_DOOR_SPEEDS = {1: 100.0, 2: 100.0, 3: 400.0}
_DOOR_WAITS = {1: 3.0, 2: 3.0, 3: 2.0}
_LIFT_SPEEDS = {1: 150.0, 2: 200.0, 3: 200.0}
_LIFT_WAITS = {1: 3.0, 2: 3.0, 3: 1.0}
_KEYS_IN_A_SWING = 48
_PLAYER_HEIGHT = 56.0


@dataclass(frozen=True, slots=True)
class Moving:
    """How an entity moves, if it does, and the reason that is shown for it."""

    why: str
    motion: Motion | None
    shift: Vec = ZERO  # from where it was built to where the game starts it


@dataclass(frozen=True, slots=True)
class _Route:
    """The corners that a train goes through."""

    points: list[Vec]
    waits: list[float]  # seconds at each corner. At a negative one the train stops for good.
    repeat_from: int | None  # the corner that it goes to after the last, if any


class Movers:
    """Works out the motions of one map's entities. `kinds` has a method for each class that moves."""

    def __init__(
        self,
        wiring: EntityWiring,
        game: int,
        to_world: Callable[[Vec], Vec],
        target_of: Callable[[Entity], Entity | None],
        deathmatch: bool,
        world_boxes: Sequence[Bounds],
    ) -> None:
        """Take the map's wiring and conventions, and in `world_boxes` the box round each brush of the world."""
        self._world_boxes = world_boxes
        self._deathmatch = deathmatch
        self._wiring = wiring
        self._game = game
        self._to_world = to_world
        self._target_of = target_of
        self.kinds = {
            "func_door": self._door,
            "func_door_secret": self._secret_door,
            "func_plat": self._lift,
            "func_train": self._train,
            "func_rotating": self._rotating,
            "func_bobbing": self._bobbing,
        }

    def _motion(self, entity: Entity, path: Sequence[Vec], speed: float, wait: float, **more: Any) -> Motion:
        """Make a motion from a path and a speed in the map's units. A negative wait lasts for good."""
        return Motion(
            tuple(map(self._to_world, path)),
            clamp(norm(self._to_world((speed, 0.0, 0.0))), SLOWEST, FASTEST),
            wait=LONGEST_WAIT if wait < 0 else min(wait, LONGEST_WAIT),
            group=f"line {entity.line}",
            **more,
        )

    def _lip(self, entity: Entity, usual: float = 8.0) -> float:
        """Return how much of a mover stays showing when it is open. Only Quake 3 tells a lip of zero from none."""
        given = numbers(entity.properties.get("lip", ""))
        return given[0] if given and (given[0] or self._game == 3) else usual

    def travel(self, entity: Entity, box: Bounds, lip: float = 8.0) -> Vec:
        """Return how far a door or a button slides: its own depth along its angle, less its lip."""
        direction = direction_of(entity)
        size = size_of(box)
        depth = abs(dot(direction, size)) if self._game == 1 else dot(vec(map(abs, direction)), size)
        return scale(direction, depth - self._lip(entity, lip))

    def toggles(self, door: Entity) -> bool:
        """Tell whether a door stays open until it is fired again. The first of the linked doors decides."""
        if class_of(door) != "func_door" or self._game == 3:
            return False
        return has_flag(self._wiring.linked(door)[0], Door.TOGGLE)

    def opening(self, door: Entity, box: Bounds) -> Moving:
        """Return a door's motion, as if it opened for anyone."""
        if class_of(door) != "func_door":
            return self._secret_opening(door, box)
        travel = self.travel(door, box)
        stays_open = self.toggles(door) or self._wiring.key_of(door)
        wait = -1 if stays_open else number_of(door, "wait", _DOOR_WAITS[self._game])
        speed = number_of(door, "speed", _DOOR_SPEEDS[self._game])
        if self._game == 2 and self._deathmatch:
            speed *= 2
        if has_flag(door, Door.START_OPEN):
            return Moving("a door", self._motion(door, [scale(travel, -1.0)], speed, wait, start="near"), travel)
        return Moving("a door", self._motion(door, [travel], speed, wait, start="near"))

    def _secret_opening(self, door: Entity, box: Bounds) -> Moving:
        """Return the motion of a door that draws back to its right, to its left or down, and then slides."""
        ahead = direction_of(door)
        size = size_of(box)
        aside = (ahead[1], -ahead[0], 0.0)
        if has_flag(door, SecretDoor.FIRST_DOWN):
            aside = (0.0, 0.0, -1.0)
        elif has_flag(door, SecretDoor.FIRST_LEFT):
            aside = scale(aside, -1)
        drawn_back = scale(aside, number_of(door, "t_width", abs(dot(aside, size))))
        opened = advance(drawn_back, ahead, number_of(door, "t_length", abs(dot(ahead, size))))
        stays_open = self._game == 1 and has_flag(door, SecretDoor.OPEN_ONCE)
        wait = -1 if stays_open else number_of(door, "wait", 5.0)
        return Moving("a secret door", self._motion(door, [drawn_back, opened], 50.0, wait, start="near"))

    def _door(self, door: Entity, box: Bounds) -> Moving:
        """Return a door's motion, with what it waits for: a key, a firing, its field or a shot."""
        wiring = self._wiring
        moving = self.opening(door, box)
        motion = moving.motion
        assert motion
        starts_open = has_flag(door, Door.START_OPEN)
        if wiring.key_of(door):
            power = Condition((wiring.unlocked(door),))
            if wiring.name_of(door):
                power = Condition((wiring.unlocked(door), wiring.fired(door)), at_least=1)
            return replace(moving, motion=replace(motion, power=power))
        if wiring.name_of(door) and (starts_open or not wiring.is_shootable(door)):
            stays_open = motion.wait >= LONGEST_WAIT
            power = wiring.toggled(door) if self.toggles(door) else Condition((wiring.fired(door, stays_open),))
            return replace(moving, motion=replace(motion, start="held", wait=0.0, power=power))
        if starts_open and class_of(door) == "func_door":
            return replace(moving, why="a door that starts open, and is left so", motion=None)
        if flag := self.field_flag(door):
            return replace(moving, motion=replace(motion, power=Condition((flag,))))
        if wiring.is_shootable(door):
            return self._opened_by_shot(door, moving)
        if not wiring.opens_for_anyone(door):
            return replace(moving, why="a door that is not linked has no field, so nothing opens it", motion=None)
        return moving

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
        if has_flag(door, Door.START_OPEN) or not self._wiring.opens_for_anyone(door):
            return ""
        _, _, height = size_of(self._wiring.linked_box(door))
        is_hatch = height < _PLAYER_HEIGHT and self._game < 3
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
        if self._wiring.is_shootable(door):
            return self._opened_by_shot(door, self.opening(door, box))
        return self._door(door, box)

    def _opened_by_shot(self, door: Entity, moving: Moving) -> Moving:
        assert moving.motion
        return replace(moving, motion=replace(moving.motion, power=Condition((self._wiring.shot(door),))))

    def _lift(self, entity: Entity, box: Bounds) -> Moving:
        """Read a lift, which is built at the top and waits at the bottom. One with a name stays up until fired."""
        lip = 8.0 if self._game == 1 else self._lip(entity)
        height = number_of(entity, "height", size_of(box)[2] - lip)
        speed = number_of(entity, "speed", _LIFT_SPEEDS[self._game])
        motion = self._motion(entity, [(0.0, 0.0, height)], speed, _LIFT_WAITS[self._game], start="ridden")
        if flag := self._wiring.fired(entity):
            motion = replace(motion, power=Condition((flag,)), parked=self._game < 3)
        return Moving("a lift", motion, (0.0, 0.0, -height))

    def _route(self, train: Entity) -> _Route:
        """Follow a train's targets until they end, stop it for good, or come back to a corner."""
        visited: dict[int, int] = {}  # each corner's place in the route, by its identity
        points: list[Vec] = []
        waits: list[float] = []
        corner = self._target_of(train)
        while corner and id(corner) not in visited and (origin := origin_of(corner)):
            visited[id(corner)] = len(points)
            points.append(origin)
            waits.append(number_of(corner, "wait"))
            is_last = waits[-1] < 0 and len(points) > 1
            corner = None if is_last else self._target_of(corner)
        repeat_from = visited.get(id(corner))
        if repeat_from == 0 and waits[0] < 0 and len(points) > 1:  # It stops for good when it is back.
            return _Route([*points, points[0]], [*waits, -1], None)
        return _Route(points, waits, repeat_from)

    def _train(self, entity: Entity, box: Bounds) -> Moving:
        """Read a train. Its least corner goes from one path_corner to the next, or in Quake 3 its origin does."""
        route = self._route(entity)
        if not route.points:
            return Moving("a train with no path", None)
        start, *stops = route.points
        anchor = (origin_of(entity) or ZERO) if self._game == 3 else box[:3]
        shift = sub(start, anchor)
        if not stops:
            return Moving("a train with one stop", None, shift)
        motion = self._motion(entity, [sub(stop, start) for stop in stops], number_of(entity, "speed", 100.0), 0.0)
        starts_on = self._game == 3 or (self._game == 2 and has_flag(entity, Train.START_ON))
        if not starts_on and (flag := self._wiring.fired(entity)):
            motion = replace(motion, power=Condition((flag,)))
        if route.repeat_from == 0 and not any(route.waits):
            return Moving("a train", replace(motion, loop=True), shift)
        if route.repeat_from is None and motion.power and not any(route.waits[1:-1]):
            return Moving("a train that runs once", replace(motion, start="held"), shift)
        return Moving("a train", _timetable(motion, route), shift)

    def _rotating(self, entity: Entity, box: Bounds) -> Moving:
        """Read a body that spins. Only a spin about the vertical is modelled."""
        starts_off = self._game == 2 and not has_flag(entity, Rotating.START_ON)
        flag = self._wiring.fired(entity) if starts_off else ""
        if has_flag(entity, Rotating.X_AXIS | Rotating.Y_AXIS) or (starts_off and not flag):
            return Moving("it is switched off, or does not turn about the vertical", None)
        spin = clamp(number_of(entity, "speed", 100.0), -FASTEST_SPIN, FASTEST_SPIN)
        if self._game == 2 and has_flag(entity, Rotating.REVERSE):
            spin = -spin
        return Moving("it rotates", Motion(spin=spin, power=Condition((flag,)) if flag else None))

    def _bobbing(self, entity: Entity, box: Bounds) -> Moving:
        """Read a body that swings along one axis as a sine does. Its `speed` is the seconds that a swing takes."""
        seconds = clamp(number_of(entity, "speed", 4.0), 0.1, LONGEST_WAIT)
        height = number_of(entity, "height", 32.0)
        phase = number_of(entity, "phase")
        if has_flag(entity, Bobbing.X_AXIS):
            axis = (1.0, 0.0, 0.0)
        elif has_flag(entity, Bobbing.Y_AXIS):
            axis = (0.0, 1.0, 0.0)
        else:
            axis = (0.0, 0.0, 1.0)
        keys = []
        for step in range(_KEYS_IN_A_SWING + 1):
            share = step / _KEYS_IN_A_SWING
            offset = scale(axis, round(height * math.sin(math.tau * (share - phase)), 6))
            keys.append(Keyframe(seconds * share, self._to_world(offset)))
        return Moving("it bobs", Motion(keys=tuple(keys), group=f"line {entity.line}"))


def _timetable(motion: Motion, route: _Route) -> Motion:
    """Turn a train's path into keyframes, with a wait at each corner."""
    points = (ZERO, *motion.path)
    keys = [Keyframe(0.0, ZERO)]
    departures = [0.0]

    def add_key(seconds: float, point: Vec) -> None:
        if seconds > 0 and keys[-1].time < LONGEST_WAIT:
            keys.append(Keyframe(min(keys[-1].time + seconds, LONGEST_WAIT), point))

    corners = list(range(1, len(points)))
    if route.repeat_from is not None:
        corners.append(route.repeat_from)
    for corner in corners:
        add_key(math.dist(keys[-1].offset, points[corner]) / motion.speed, points[corner])
        add_key(route.waits[corner], points[corner])
        departures.append(keys[-1].time)
    repeat_from = departures[-1] if route.repeat_from is None else departures[route.repeat_from]
    return replace(motion, path=(), speed=1.0, keys=tuple(keys), repeat_from=repeat_from)
