"""What the entities of Quake, Quake 2 and Quake 3 do. Lengths here are in the map's own units and axes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sandbox.formats.native.behaviours import FASTEST, FASTEST_SPIN, LONGEST_WAIT, SLOWEST
from sandbox.formats.quake.syntax import Entity
from sandbox.geometry.vec import ZERO, Bounds, Vec, add, advance, centre_of, clamp, dot, scale, size_of, sub, vec
from sandbox.physics.effects import Effect
from sandbox.physics.motion import Motion

ITEM_DROP = 256.0
_FOOT = 24.0  # how far below a player's origin its feet are
_GRAVITY, _TOP_SPEED = 800.0, 2000.0
_NOT_ON_NORMAL = 512  # the spawn flag that leaves a thing out of a new game, which is at normal skill
_ITEMS = ("item_", "weapon_", "ammo_", "key_", "holdable_")
_BOXED_ITEMS = ("item_health", "item_shells", "item_spikes", "item_rockets", "item_cells", "item_weapon")
_SOLID = (
    "worldspawn", "func_group", "func_detail", "func_wall", "func_button", "func_static", "func_bossgate",
    "func_explosive", "func_breakable", "func_object", "func_conveyor", "func_bobbing", "func_pendulum", "func_geo",
)  # fmt: skip
_NOT_SOLID = ("trigger_", "func_areaportal", "func_killbox", "func_water", "func_ladder", "func_mirror")
_DOOR_SPEEDS, _DOOR_WAITS, _LIFT_SPEEDS = {3: 400.0}, {3: 2.0}, {1: 150.0, 2: 200.0, 3: 200.0}


class EntityRole(NamedTuple):
    role: str
    why: str
    motion: Motion | None = None
    effect: Effect | None = None
    shift: Vec = ZERO  # from where it was built to where the game starts it
    box: Bounds | None = None  # what the player must touch, for a point
    assumed: str = ""  # what it waits for in the game
    absent: bool = False  # it is not in the game at all, so that no rule brings it back


def numbers(text: str) -> list[float]:
    try:
        found = [float(word) for word in text.split()]
    except ValueError:
        return []
    return found if all(abs(each) < 1e12 for each in found) else []


def class_of(entity: Entity) -> str:
    return entity.properties.get("classname", "").lower()


def origin_of(entity: Entity) -> Vec | None:
    found = numbers(entity.properties.get("origin", ""))
    return vec(found) if len(found) == 3 else None


def yaw_of(entity: Entity) -> float:
    return (
        numbers(entity.properties.get("angle", "")) or numbers(entity.properties.get("angles", ""))[1:] or [0.0]
    )[0]


def is_item(entity: Entity) -> bool:
    return class_of(entity).startswith(_ITEMS)


def _number(entity: Entity, key: str, default: float = 0.0) -> float:
    """To the games, zero is the same as no value."""
    return (numbers(entity.properties.get(key, "")) or [0.0])[0] or default


def _flag(entity: Entity, bit: int) -> bool:
    return bool(int(_number(entity, "spawnflags")) & bit)


def _direction(entity: Entity) -> Vec:
    """An angle of -1 is up, and -2 is down."""
    yaw, angles = yaw_of(entity), numbers(entity.properties.get("angles", ""))
    if yaw in (-1, -2):
        return 0.0, 0.0, 1.0 if yaw == -1 else -1.0
    pitch, yaw = math.radians(angles[0] if angles else 0.0), math.radians(yaw)
    way = math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), -math.sin(pitch)
    return vec(round(each, 12) + 0.0 for each in way)


class Entities:
    def __init__(self, entities: Sequence[Entity], game: int, metres: float) -> None:
        """`metres` is the length of one unit."""
        self._game, self._metres = game, metres
        self._named = {e.properties["targetname"]: e for e in reversed(entities) if "targetname" in e.properties}
        self._targets = {
            v
            for e in entities
            for key, v in e.properties.items()
            if key.startswith("target") and key != "targetname"
        }
        self._removed = {each.properties["killtarget"] for each in entities if each.properties.get("killtarget")}
        present = {class_of(each) for each in entities if not _flag(each, _NOT_ON_NORMAL)}
        exits = {class_of(e) for e in entities if e.properties.get("map", "dm").lower().find("dm") < 0} & present
        adventure = exits or any(each.startswith("monster_") for each in present)
        self.deathmatch = "info_player_deathmatch" in present and not (adventure and "info_player_start" in present)

    def to_world(self, point: Vec) -> Vec:
        return point[0] * self._metres, point[2] * self._metres, 0.0 - point[1] * self._metres

    def entity_role(self, entity: Entity, box: Bounds | None) -> EntityRole | None:
        """`box` is round its brushes. None is for brushes of a class that is not known."""
        kind = class_of(entity)
        if kind == "func_episodegate" or (not self.deathmatch and self._absent(entity)):
            return EntityRole("ignore", "it is absent from a new single-player game", absent=True)
        if entity.properties.get("_omitbrushes", "0") not in ("0", ""):
            return EntityRole("ignore", "it has _omitbrushes", absent=True)
        if kind in ("trigger_teleport", "misc_teleporter"):
            return self._teleporter(entity)
        if box is None:
            return self._point(entity)
        if kind == "trigger_changelevel" or self._leads_out(entity):
            return EntityRole("marker", "a level's exit")
        if kind == "trigger_hurt" and not (self._game > 1 and _flag(entity, 1)):
            return EntityRole("kill", "a hurt trigger", effect=Effect(kill=True))
        if kind in ("func_wall", "func_explosive") and entity.properties.get("targetname") in self._removed:
            return EntityRole(
                "ignore", "a wall that the game removes is taken as gone", assumed="a trigger removes it"
            )
        if kind == "func_door_rotating":
            return EntityRole("ignore", "a hinged door is taken as open", assumed="it turns on a hinge")
        if kind == "func_wall" and self._game == 2 and _flag(entity, 1) and not _flag(entity, 4):
            return EntityRole("ignore", "it appears only when it is triggered")
        acting = {"func_door": self._door, "func_door_secret": self._secret_door, "func_plat": self._lift}
        acting |= {"func_train": self._train, "func_rotating": self._rotating, "trigger_push": self._push}
        if kind in acting:
            return acting[kind](entity, box)
        if "illusionary" in kind:
            return EntityRole("scenery", "it is drawn, but is not solid")
        if kind.startswith(_NOT_SOLID):
            return EntityRole("ignore", "it is not solid")
        return EntityRole("solid", "its brushes are solid") if kind.startswith(_SOLID) else None

    def _absent(self, entity: Entity) -> bool:
        others = class_of(entity) in ("info_player_deathmatch", "info_player_coop", "info_player_start2")
        return others or (_flag(entity, _NOT_ON_NORMAL) if self._game < 3 else bool(_number(entity, "notsingle")))

    def _leads_out(self, entity: Entity) -> bool:
        target = self._named.get(entity.properties.get("target", ""))
        return (
            class_of(entity).startswith("trigger_")
            and target is not None
            and class_of(target) == "target_changelevel"
        )

    def _point(self, entity: Entity) -> EntityRole:
        kind = class_of(entity)
        if kind.startswith("info_player_") and "intermission" not in kind:
            return EntityRole("spawn", "a player start", box=(-16.0, -16.0, -_FOOT, 16.0, 16.0, 32.0))
        if not is_item(entity):
            return EntityRole("ignore", "a point that does not bear on movement")
        if self._game > 1:
            return EntityRole("marker", "an item", box=(-15.0, -15.0, -15.0, 15.0, 15.0, 15.0))
        low = -_FOOT if kind.startswith(("item_key", "item_artifact", "item_sigil")) else 0.0
        side = 0.0 if kind.startswith(_BOXED_ITEMS) else -16.0
        return EntityRole("marker", "an item", box=(side, side, low, side + 32, side + 32, low + 56))

    def floats(self, item: Entity) -> bool:
        return self._game == 3 and _flag(item, 1)

    def _motion(self, entity: Entity, path: Sequence[Vec], speed: float, wait: float, **more: object) -> Motion:
        return Motion(
            tuple(map(self.to_world, path)),
            clamp(abs(speed) * self._metres, SLOWEST, FASTEST),
            wait=LONGEST_WAIT if wait < 0 else min(wait, LONGEST_WAIT),
            group=f"line {entity.line}",
            **more,  # type: ignore[arg-type]
        )

    def _awaits(self, door: Entity) -> str:
        if self._game == 1 and class_of(door) == "func_door" and _flag(door, 8 | 16):
            return "it needs a key"
        if door.properties.get("targetname"):
            return "it waits for a button or a trigger"
        return "it must be shot" if _number(door, "health") or class_of(door) == "func_door_secret" else ""

    def _door(self, entity: Entity, box: Bounds) -> EntityRole:
        way, size = _direction(entity), size_of(box)
        depth = abs(dot(way, size)) if self._game == 1 else dot(vec(map(abs, way)), size)
        travel = scale(way, depth - _number(entity, "lip", 8.0))
        if _flag(entity, 1):
            return EntityRole("solid", "a door that starts open, and is left so", shift=travel)
        speed = _number(entity, "speed", _DOOR_SPEEDS.get(self._game, 100.0))
        wait = (
            -1
            if _flag(entity, 32) and self._game < 3
            else _number(entity, "wait", _DOOR_WAITS.get(self._game, 3.0))
        )
        motion = self._motion(entity, [travel], speed, wait, start="near")
        return EntityRole("mover", "a door", motion, assumed=self._awaits(entity))

    def _secret_door(self, entity: Entity, box: Bounds) -> EntityRole:
        """It draws back to its right, to its left or down, and then slides along its angle."""
        way, size = _direction(entity), size_of(box)
        first = (
            (0.0, 0.0, -1.0)
            if _flag(entity, 4)
            else scale((way[1], -way[0], 0.0), -1.0 if _flag(entity, 2) else 1.0)
        )
        back = scale(first, _number(entity, "t_width", abs(dot(first, size))))
        path = back, advance(back, way, _number(entity, "t_length", abs(dot(way, size))))
        motion = self._motion(
            entity, path, 50.0, -1 if _flag(entity, 1) else _number(entity, "wait", 5.0), start="near"
        )
        return EntityRole("mover", "a secret door", motion, assumed=self._awaits(entity))

    def _lift(self, entity: Entity, box: Bounds) -> EntityRole:
        """It is built at the top, and waits at the bottom."""
        lip = 8.0 if self._game == 1 else _number(entity, "lip", 8.0)
        height = _number(entity, "height", size_of(box)[2] - lip)
        speed = _number(entity, "speed")
        motion = self._motion(
            entity,
            [(0.0, 0.0, height)],
            speed or _LIFT_SPEEDS[self._game],
            1.0 if self._game == 3 else 3.0,
            start="ridden",
        )
        assumed = "it waits to be lowered by a trigger" if entity.properties.get("targetname") else ""
        return EntityRole("mover", "a lift", motion, shift=(0.0, 0.0, -height), assumed=assumed)

    def _train(self, entity: Entity, box: Bounds) -> EntityRole:
        """Its least corner goes from one path_corner to the next. In Quake 3 it is its origin."""
        corners: dict[int, tuple[Vec, float]] = {}
        at = self._named.get(entity.properties.get("target", ""))
        while at and id(at) not in corners and (origin := origin_of(at)):
            corners[id(at)] = origin, _number(at, "wait")
            at = self._named.get(at.properties.get("target", ""))
        if not corners:
            return EntityRole("solid", "a train with no path")
        points, waits = zip(*corners.values())
        shift = sub(points[0], (origin_of(entity) or centre_of(box)) if self._game == 3 else box[:3])
        if len(points) == 1:
            return EntityRole("solid", "a train with one stop", shift=shift)
        path = [sub(point, points[0]) for point in points[1:]]
        motion = self._motion(entity, path, _number(entity, "speed", 100.0), max(0.0, *waits), loop=at is not None)
        assumed = "it waits for a button or a trigger" if entity.properties.get("targetname") else ""
        return EntityRole("mover", "a train", motion, shift=shift, assumed=assumed)

    def _rotating(self, entity: Entity, box: Bounds) -> EntityRole:
        if _flag(entity, 4 | 8) or (self._game == 2 and not _flag(entity, 1)):
            return EntityRole("solid", "it is switched off, or does not turn about the vertical")
        spin = _number(entity, "speed", 100.0) * (-1 if self._game == 2 and _flag(entity, 2) else 1)
        return EntityRole("mover", "it rotates", Motion(spin=clamp(spin, -FASTEST_SPIN, FASTEST_SPIN)))

    def _push(self, entity: Entity, box: Bounds) -> EntityRole:
        target = self._named.get(entity.properties.get("target", ""))
        apex = target and origin_of(target)
        if apex and (way := sub(apex, centre_of(box)))[2] > 0:
            time = math.sqrt(2 * way[2] / _GRAVITY)
            velocity = (way[0] / time, way[1] / time, _GRAVITY * time)
        else:
            velocity = scale(_direction(entity), 10 * _number(entity, "speed", 1000.0))
        limited = self.to_world(vec(clamp(each, -_TOP_SPEED, _TOP_SPEED) for each in velocity))
        return EntityRole(
            "launch", "a push trigger", effect=Effect(launch=vec(clamp(v, -FASTEST, FASTEST) for v in limited))
        )

    def _teleporter(self, entity: Entity) -> EntityRole:
        target = self._named.get(entity.properties.get("target", ""))
        origin = target and origin_of(target)
        if not target or not origin:
            return EntityRole("ignore", "a teleporter whose target names nothing")
        lift = {1: 27.0 * (class_of(target) == "info_teleport_destination"), 2: 10.0, 3: 1.0}[self._game]
        effect = Effect(
            teleport=self.to_world(add(origin, (0.0, 0.0, lift - _FOOT))), facing=(90 + yaw_of(target)) % 360
        )
        waits = entity.properties.get("targetname") in self._targets
        box = (-8.0, -8.0, 8.0, 8.0, 8.0, 24.0)
        return EntityRole(
            "teleport", "a teleporter", effect=effect, box=box, assumed="it waits for a trigger" * waits
        )
