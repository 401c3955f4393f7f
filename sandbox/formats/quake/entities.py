"""What the entities of Quake, Quake 2 and Quake 3 do. Lengths here are in the map's own units and axes."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sandbox.formats.native.behaviours import FASTEST, LONGEST_WAIT
from sandbox.formats.quake.keys import (
    class_of,
    direction_of,
    has_flag,
    is_item,
    is_world,
    number_of,
    origin_of,
    yaw_of,
)
from sandbox.formats.quake.movers import Movers
from sandbox.formats.quake.syntax import Entity
from sandbox.formats.quake.wiring import MOST_REPEATS, PULSE, TRIGGERS, EntityWiring
from sandbox.geometry.vec import ZERO, Bounds, Vec, add, centre_of, clamp, grown, norm, scale, sub, vec
from sandbox.physics.effects import Effect
from sandbox.physics.logic import Condition, Signal
from sandbox.physics.motion import Motion

ITEM_DROP = {1: 256.0, 2: 8192.0, 3: 4096.0}  # how far an item may fall, by game
GRAVITY = 800.0
_FOOT = 24.0  # how far below a player's origin its feet are
_TOP_SPEED = 2000.0
_NOT_ON_NORMAL = 512  # the spawn flag that leaves a thing out of a new game, which is at normal skill
_NOT_IN_DEATHMATCH = 2048
_STEP = 18.0
_BUTTON_WAITS = {1: 1.0, 2: 3.0, 3: 1.0}
_TRIGGER_WAITS = {1: 0.2, 2: 0.2, 3: 0.5}
_TOUCH = 2.0  # within which a button or a locked door is touched
_BOXED_ITEMS = ("item_health", "item_shells", "item_spikes", "item_rockets", "item_cells", "item_weapon")
_SOLID = (
    "worldspawn", "func_group", "func_detail", "func_wall", "func_button", "func_static", "func_bossgate",
    "func_explosive", "func_breakable", "func_object", "func_conveyor", "func_pendulum", "func_geo",
)  # fmt: skip
_NOT_SOLID = ("trigger_", "func_areaportal", "func_killbox", "func_ladder", "func_mirror")
_PAD = (-32.0, -32.0, -24.0, 32.0, 32.0, -16.0)
_SOLID_POINTS = {
    (1, "misc_explobox"): (0.0, 0.0, 0.0, 32.0, 32.0, 64.0),
    (1, "misc_explobox2"): (0.0, 0.0, 0.0, 32.0, 32.0, 32.0),
    (2, "misc_explobox"): (-16.0, -16.0, 0.0, 16.0, 16.0, 40.0),
    (2, "misc_teleporter"): _PAD,
    (2, "misc_teleporter_dest"): _PAD,
}
_NOT_MODELLED = {
    "func_pendulum": "it swings in the game, and stands still here",
    "func_conveyor": "it carries the player along in the game, and not here",
    "func_object": "it falls in the game, and stays where it was built here",
    "func_ladder": "it cannot be climbed here",
    "trigger_gravity": "it does not change gravity here",
    "func_timer": "it fires nothing here",
}


@dataclass(frozen=True, slots=True)
class EntityRole:
    role: str
    why: str
    motion: Motion | None = None
    effect: Effect | None = None
    shift: Vec = ZERO  # from where it was built to where the game starts it
    box: Bounds | None = None  # what the player must touch, for a point
    assumed: str = ""  # what it waits for in the game, if no flag stands for that
    absent: bool = False  # it is not in the game at all, so that no rule brings it back
    exists: Condition | None = None
    sets: Signal | None = None  # for an item
    is_solid_box: bool = False  # the box round its brushes blocks the player, and is not drawn


@dataclass(frozen=True, slots=True)
class Part:
    """A box that an entity brings beside its brushes. With no effect it is solid."""

    box: Bounds
    effect: Effect | None = None
    exists: Condition | None = None


def _shot_away(trigger: Entity) -> str:
    """Name the flag that is on once a solid trigger has been shot out of the way."""
    return f"line {trigger.line} is shot"


class Entities:
    def __init__(
        self,
        entities: Sequence[Entity],
        boxes: Mapping[int, Bounds],
        world_boxes: Sequence[Bounds],
        game: int,
        to_world: Callable[[Vec], Vec],
    ) -> None:
        """`boxes` are round the entities' brushes, by their ids. `world_boxes` are round the world's."""
        self._game, self.to_world = game, to_world
        present = {class_of(each) for each in entities if not has_flag(each, _NOT_ON_NORMAL)}
        exits = {class_of(e) for e in entities if e.properties.get("map", "dm").lower().find("dm") < 0} & present
        adventure = exits or any(each.startswith("monster_") for each in present)
        self.deathmatch = "info_player_deathmatch" in present and not (adventure and "info_player_start" in present)
        self._all = [each for each in entities if not self._is_absent(each)]
        self._named = {self._text(each, "targetname"): each for each in reversed(self._all)}
        self.gravity = max(number_of(entities[0], "gravity", GRAVITY), 1.0) if entities and game > 1 else GRAVITY
        self.wiring = wiring = EntityWiring(self._all, boxes, game)
        self._movers = Movers(wiring, game, self.to_world, self._target_of, self.deathmatch, world_boxes)
        for entity in (each for each in self._all if id(each) in boxes and wiring.name_of(each)):
            if class_of(entity) == "trigger_teleport" and game == 1 and not wiring.is_for_monsters(entity):
                wiring.returns_after(entity, PULSE)
            elif class_of(entity) in ("func_door", "func_door_secret"):
                motion = self._movers.opening(entity, boxes[id(entity)]).motion
                if motion and motion.wait < LONGEST_WAIT:
                    wiring.returns_after(entity, motion.legs[0] + motion.wait)
        wiring.add_relays()

    def _text(self, entity: Entity, key: str) -> str:
        value = entity.properties.get(key, "")
        return value.lower() if self._game > 1 else value

    def _target_of(self, entity: Entity) -> Entity | None:
        return self._named.get(name) if (name := self._text(entity, "target")) else None

    def _is_absent(self, entity: Entity) -> bool:
        kind = class_of(entity)
        if is_world(entity):
            return False
        if kind == "func_episodegate" or (self._game == 3 and self._is_for_other_modes(entity)):
            return True
        if self.deathmatch:
            return self._is_removed_in_deathmatch(entity)
        if kind in ("info_player_deathmatch", "info_player_coop", "info_player_start2"):
            return True
        return self._game < 3 and has_flag(entity, _NOT_ON_NORMAL)

    def _is_for_other_modes(self, entity: Entity) -> bool:
        """Tell whether Quake 3 leaves an entity out of a free-for-all, or out of a single-player game."""
        mode = "ffa" if self.deathmatch else "single"
        if mode not in entity.properties.get("gametype", mode):
            return True
        if not self.deathmatch and number_of(entity, "notsingle"):
            return True
        return bool(number_of(entity, "notfree") or number_of(entity, "notq3a"))

    def _is_removed_in_deathmatch(self, entity: Entity) -> bool:
        kind = class_of(entity)
        if self._game == 3:
            return False
        if self._game == 2 and kind in ("func_explosive", "misc_explobox"):
            return True
        return has_flag(entity, _NOT_IN_DEATHMATCH) or kind.startswith("monster_")

    def entity_role(self, entity: Entity, box: Bounds | None) -> EntityRole | None:
        """`box` is round its brushes. None is for brushes of a class that is not known."""
        if self._is_absent(entity):
            mode = "deathmatch" if self.deathmatch else "a new single-player game"
            return EntityRole("ignore", f"it is absent from {mode}", absent=True)
        if entity.properties.get("_omitbrushes", "0") not in ("0", ""):
            return EntityRole("ignore", "it has _omitbrushes", absent=True)
        if class_of(entity) in ("trigger_teleport", "misc_teleporter"):
            found: EntityRole | None = self._teleporter(entity)
        else:
            found = self._brushes(entity, box) if box else self._point(entity)
        return found and replace(
            found, exists=self.wiring.survives(entity, found.exists) if found.role != "switch" else found.exists
        )

    def _brushes(self, entity: Entity, box: Bounds) -> EntityRole | None:
        kind = class_of(entity)
        if kind.startswith("trigger_") and (found := self._trigger(entity, box)):
            return found
        if kind == "func_door_rotating":
            return EntityRole("ignore", "a hinged door is taken as open", assumed="it turns on a hinge")
        if kind in self._movers.kinds:
            moving = self._movers.kinds[kind](entity, box)
            why = moving.why
            motion = moving.motion
            shift = moving.shift
            return EntityRole("mover" if motion else "solid", why, motion, shift=shift)
        if self._game == 2 and kind in ("func_wall", "func_explosive", "func_object"):
            return self._fleeting_wall(entity)
        if kind == "func_water":
            shift = self._movers.travel(entity, box, 0.0) if has_flag(entity, 1) else ZERO
            return EntityRole("water", "a liquid", effect=Effect(water=True), shift=shift)
        if "illusionary" in kind:
            return EntityRole("scenery", "it is drawn, but is not solid")
        if kind.startswith(_NOT_SOLID):
            return EntityRole("ignore", "it is not solid")
        return EntityRole("solid", "its brushes are solid") if kind.startswith(_SOLID) else None

    def _fleeting_wall(self, entity: Entity) -> EntityRole:
        kind, wiring, flag = class_of(entity), self.wiring, self.wiring.fired(entity)
        hidden = has_flag(entity, 1 | 2) and not has_flag(entity, 4) if kind == "func_wall" else has_flag(entity, 1)
        if hidden and not flag:
            return EntityRole("ignore", "it appears only when it is triggered, and has no name")
        if hidden:
            exists = wiring.toggled(entity) if kind == "func_wall" and has_flag(entity, 2) else Condition((flag,))
            return EntityRole("solid", "it appears when it is triggered", exists=exists)
        if kind == "func_explosive" or (kind == "func_wall" and has_flag(entity, 4) and flag):
            exists = Condition(unless=(flag or wiring.shot(entity),))
            return EntityRole("solid", "it stands until it is triggered or shot", exists=exists)
        return EntityRole("solid", "its brushes are solid")

    def _trigger(self, entity: Entity, box: Bounds) -> EntityRole | None:
        kind, wiring, name = class_of(entity), self.wiring, self._text(entity, "target")
        fired = {class_of(each): each for each in self._all if name and self._text(each, "targetname") == name}
        if kind == "trigger_changelevel" or "target_changelevel" in fired:
            return EntityRole("marker", "a level's exit")
        if kind == "trigger_hurt":
            off, flag = self._game > 1 and has_flag(entity, 1), wiring.fired(entity) if self._game > 1 else ""
            toggles = bool(flag) and (self._game == 3 or has_flag(entity, 2))
            exists = None if not toggles else Condition((flag,)) if off else Condition(unless=(flag,))
            return (
                None
                if off and not toggles
                else EntityRole("kill", "a hurt trigger", effect=Effect(kill=True), exists=exists)
            )
        if kind == "trigger_push":
            return self._push(entity, centre_of(box), 10.0)
        if "target_kill" in fired:
            return EntityRole("kill", "it fires a target_kill", effect=Effect(kill=True))
        if "target_teleporter" in fired:
            return self._teleporter(fired["target_teleporter"])
        if push := fired.get("target_push"):
            return self._push(push, origin_of(push) or ZERO, 1.0)
        if kind.startswith(TRIGGERS) and wiring.is_shootable(entity):
            return self._shootable_trigger(entity)
        if not kind.startswith(TRIGGERS) or not (sets := wiring.signal(entity)):
            return None
        if self._game < 3 and has_flag(entity, 1 if self._game == 1 else 2):
            return EntityRole("ignore", "a trigger that the player cannot touch")
        waits = (
            Condition((wiring.fired(entity),))
            if self._game == 2 and has_flag(entity, 4) and wiring.name_of(entity)
            else None
        )
        return EntityRole("switch", "a trigger", effect=Effect(sets=sets), exists=wiring.armed(entity, waits))

    def _shootable_trigger(self, entity: Entity) -> EntityRole:
        """Read a trigger with health, which is a solid box. One that fires only once goes when it is shot."""
        solid = EntityRole("solid", "a trigger with health is a solid box", is_solid_box=True)
        if class_of(entity) == "trigger_multiple" and number_of(entity, "wait") >= 0:
            return solid
        if self.wiring.signal(entity):
            return EntityRole("ignore", "it is taken as shot, which removes it")
        exists = Condition(unless=(_shot_away(entity),))
        return replace(solid, exists=exists, assumed="it must be shot if it is in the way")

    def parts(self, entity: Entity, box: Bounds | None) -> Iterator[Part]:
        kind, wiring, origin = class_of(entity), self.wiring, origin_of(entity)
        if origin and (solid := _SOLID_POINTS.get((self._game, kind))):
            yield Part((*add(origin, solid[:3]), *add(origin, solid[3:])), exists=wiring.survives(entity))
        if not box:
            return
        if wiring.is_shootable(entity):
            yield from self._shot_when_in_the_way(entity, box)
        elif kind == "func_button" and not (self._game == 2 and wiring.name_of(entity)):
            pressing = norm(self._movers.travel(entity, box, 4.0)) / abs(number_of(entity, "speed", 40.0))
            if sets := wiring.signal(entity, pressing):
                yield Part(grown(box, _TOUCH), Effect(sets=sets), wiring.armed(entity))
                rest = number_of(entity, "wait", _BUTTON_WAITS[self._game])
                yield from self._repeats(entity, grown(box, _TOUCH), rest, sets)
        elif kind == "func_door":
            yield from self._door_parts(entity, box)
        elif kind == "trigger_multiple":
            trigger = self._trigger(entity, box)
            if trigger and trigger.effect and trigger.effect.sets:
                rest = number_of(entity, "wait", _TRIGGER_WAITS[self._game])
                yield from self._repeats(entity, box, rest, trigger.effect.sets)

    def _shot_when_in_the_way(self, entity: Entity, box: Bounds) -> Iterator[Part]:
        """Yield a switch round the sides of a solid trigger that a shot removes. Its top can still be walked on."""
        if not class_of(entity).startswith(TRIGGERS) or not self._shootable_trigger(entity).exists:
            return
        x0, y0, _, x1, y1, _ = grown(box, _TOUCH)
        top = max(box[5] - _STEP, (box[2] + box[5]) / 2)
        yield Part((x0, y0, box[2], x1, y1, top), Effect(sets=Signal((_shot_away(entity),))))

    def _door_parts(self, door: Entity, box: Bounds) -> Iterator[Part]:
        """Yield the switches through which a door fires its target, and the one that stands for its field."""
        wiring = self.wiring
        field_flag = self._movers.field_flag(door)
        if field_flag and wiring.linked(door)[0] is door:
            yield Part(self._movers.door_field(door), Effect(sets=Signal((field_flag,))), wiring.survives(door))
        sets = wiring.signal(door)
        if not sets:
            return
        if key := wiring.key_of(door):
            touched = grown(wiring.linked_box(door), _TOUCH)
            yield Part(touched, Effect(sets=sets), wiring.armed(door, Condition((key,))))
        elif wiring.opens_for_anyone(door):
            field = self._movers.door_field(door)
            yield Part(field, Effect(sets=sets), wiring.armed(door))
            if motion := self._movers.opening(door, box).motion:
                yield from self._repeats(door, field, motion.legs[0] + motion.wait, sets)

    def _repeats(self, entity: Entity, touched: Bounds, rest: float, first: Signal) -> Iterator[Part]:
        for repeat in self.wiring.repeats(entity, rest, first.delay):
            yield Part(touched, Effect(sets=repeat.sets), repeat.exists)

    def not_modelled(self, entity: Entity) -> str:
        """How it differs from the game, if that could change where the player can get."""
        kind, name = class_of(entity), self.wiring.name_of(entity)
        if kind == "func_water" and name:
            return "it moves in the game when it is triggered, and stays here"
        if kind == "trigger_counter" and number_of(entity, "count") > MOST_REPEATS:
            return f"it counts at most {MOST_REPEATS} firings of one entity here"
        if kind == "func_rotating" and has_flag(entity, 4 | 8):
            return "it turns about a horizontal axis in the game, and stands still here"
        if kind == "trigger_push" and self._game < 3 and has_flag(entity, 1):
            return "it pushes once in the game, and every time here"
        if key := self.wiring.key_of(entity):
            doors = {id(self.wiring.linked(each)[0]) for each in self._all if self.wiring.key_of(each) == key}
            keys = sum(
                key in (sets.flags if is_item(each) and (sets := self.wiring.signal(each)) else ())
                for each in self._all
            )
            if len(doors) > keys > 0:
                return f"a door uses up the {key} in the game, and here it opens them all"
        return _NOT_MODELLED.get(kind, "")

    def _point(self, entity: Entity) -> EntityRole:
        kind = class_of(entity)
        if kind.startswith("info_player_") and "intermission" not in kind:
            return EntityRole("spawn", "a player start", box=(-16.0, -16.0, -_FOOT, 16.0, 16.0, 32.0))
        if not is_item(entity):
            return EntityRole("ignore", "a point that does not bear on movement")
        sets = self.wiring.signal(entity)
        if self._game > 1:
            flag = self.wiring.fired(entity) if self._game == 3 or has_flag(entity, 1) else ""
            box, exists = (-15.0, -15.0, -15.0, 15.0, 15.0, 15.0), Condition((flag,)) if flag else None
            return EntityRole("marker", "an item", box=box, exists=exists, sets=sets)
        low = -_FOOT if kind.startswith(("item_key", "item_artifact", "item_sigil")) else 0.0
        side = 0.0 if kind.startswith(_BOXED_ITEMS) else -16.0
        return EntityRole("marker", "an item", box=(side, side, low, side + 32, side + 32, low + 56), sets=sets)

    def floats(self, item: Entity) -> bool:
        return self._game == 3 and has_flag(item, 1)

    def _velocity(self, velocity: Vec) -> Vec:
        limited = self.to_world(vec(clamp(each, -_TOP_SPEED, _TOP_SPEED) for each in velocity))
        return vec(clamp(each, -FASTEST, FASTEST) for each in limited)

    def _push(self, entity: Entity, start: Vec, factor: float) -> EntityRole:
        """Only Quake 3 aims a push at a target, and its push triggers do nothing without one above them."""
        target = self._target_of(entity) if self._game == 3 else None
        apex = target and origin_of(target)
        if apex and (way := sub(apex, start))[2] > 0:
            time = math.sqrt(2 * way[2] / self.gravity)
            velocity = (way[0] / time, way[1] / time, self.gravity * time)
        elif self._game == 3 and class_of(entity) == "trigger_push":
            return EntityRole("ignore", "a push trigger with no target above it pushes no way")
        elif self._game < 3 and not yaw_of(entity) and direction_of(entity) == (1.0, 0.0, 0.0):
            return EntityRole("ignore", "a push trigger with no angle pushes no way")
        else:
            velocity = scale(direction_of(entity), factor * number_of(entity, "speed", 1000.0))
        return EntityRole("launch", "a push trigger", effect=Effect(launch=self._velocity(velocity)))

    def _teleporter(self, entity: Entity) -> EntityRole:
        target = self._target_of(entity)
        origin = target and origin_of(target)
        if not target or not origin:
            return EntityRole("ignore", "a teleporter whose target names nothing")
        if self._game == 3 and class_of(entity) == "trigger_teleport" and has_flag(entity, 1):
            return EntityRole("ignore", "a teleporter for spectators")
        lift = {1: 27.0 * (class_of(target) == "info_teleport_destination"), 2: 10.0, 3: 1.0}[self._game]
        speed = {1: 300.0, 2: 0.0, 3: 400.0}[self._game]
        effect = Effect(
            teleport=self.to_world(add(origin, (0.0, 0.0, lift - _FOOT))),
            facing=(90 + yaw_of(target)) % 360,
            launch=self._velocity(scale(direction_of(target), speed)) if speed else None,
            sets=self.wiring.signal(entity),
        )
        flag = self.wiring.name_of(entity) if self._game == 1 else ""
        box = (-8.0, -8.0, 8.0, 8.0, 8.0, 24.0)
        return EntityRole(
            "teleport", "a teleporter", effect=effect, box=box, exists=Condition((flag,)) if flag else None
        )
